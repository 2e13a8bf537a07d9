import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_truths import Cuts
from numpy.testing import assert_allclose, assert_array_equal

import corrnet
from corrnet._kernels.session import shuffle_trials
from corrnet._seeds import generator

import reference
from helpers import labelled, session

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the reference's empty slices
CENTERS = {"median": np.nanmedian, "mean": np.nanmean}


def computed(values, **options):
    result = corrnet.correlations(labelled(values), **({"resampling": "none"} | options))
    return result.signal.values[0], result.noise.values[0]


@given(
    st.tuples(st.integers(2, 40), st.integers(4, 12), st.integers(3, 70)),
    st.sampled_from(list(CENTERS)),
    st.sampled_from([0, 0.02, 0.3]),
    st.integers(0, 1000),
)
def test_any_shape_and_gaps_agree_with_the_reference(shape, center, missing, seed):
    rng = np.random.default_rng(seed)
    values = session(rng, shape)
    values[rng.random(shape) < missing] = np.nan
    expected = reference.ragged_correlations(values, CENTERS[center])
    assert_allclose(computed(values, center=center, min_active_trials=0), expected, atol=1e-5)


@pytest.mark.parametrize("center", CENTERS)
def test_unequal_trials_and_unseen_cells_are_not_cut(rng, center):
    values = session(rng, (20, 6, 20))
    values[:, 1, 17:] = values[:, 2, 1:] = values[:, 3, ::2] = values[4] = values[7, 0, 3] = np.nan
    expected = reference.ragged_correlations(values, CENTERS[center])
    assert_allclose(computed(values, center=center), expected, atol=1e-5)


@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize("n_trials", [4, 11, 20])
def test_the_same_halvings_agree_with_the_reference(rng, center, n_trials):
    values = session(rng, (37, 9, n_trials))
    same = generator(3, "correlations", 0)
    expected = reference.crossvalidated_correlations(values, 60, same, CENTERS[center])
    result = computed(values, resampling="halves", n_resamples=60, center=center, seed=3)
    assert_allclose(result, expected, atol=1e-5)


def test_halves_with_scattered_gaps_are_pairwise_complete(rng):
    import pandas as pd

    values = session(rng, (19, 12, 10))
    values[rng.random(values.shape) < 0.2] = np.nan
    a, b = reference.halves(values, generator(0, "correlations", 0))
    tuning = [np.where(np.isfinite(x).sum(-1) > 1, np.nanmedian(x, -1), np.nan) for x in (a, b)]
    across = pd.DataFrame(np.vstack(tuning).T).corr().to_numpy()[:19, 19:]
    noise = np.mean([reference.ragged_correlations(half)[1] for half in (a, b)], axis=0)
    result = computed(values, resampling="halves", n_resamples=1)
    assert_allclose(result, [(across + across.T) / 2, noise], atol=1e-5)


def test_bootstrap_mean_and_sd_agree_with_a_loop(rng):
    values = session(rng, (6, 10, 12))
    draws = (np.take_along_axis(values, rng.integers(12, size=(1, 10, 12)), -1) for _ in range(800))
    naive = np.array([reference.noise_correlation(draw) for draw in draws])
    result = corrnet.correlations(labelled(values), resampling="bootstrap", n_resamples=800)
    assert_allclose(result.noise[0], naive.mean(axis=0), atol=0.02)
    assert_allclose(result.noise_sd[0], naive.std(axis=0), atol=0.015)


@pytest.mark.parametrize("center", CENTERS)
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x + 1e4,
        lambda x: x * 1e-30,
        lambda x: x * 1e30,
        lambda x: x + 1e4 * np.sin(np.arange(x.size // 12)).reshape(21, 9, 1),
        lambda x: np.where(np.arange(x.size).reshape(x.shape) == 0, 1e8, x),
    ],
    ids=["offset", "tiny", "huge", "strong tuning", "outlier"],
)
def test_offsets_and_units_cost_no_accuracy(rng, center, change):
    values = change(session(rng))
    expected = reference.ragged_correlations(values, CENTERS[center])
    assert_allclose(computed(values, center=center), expected, atol=1e-5)


def test_shared_noise_is_found_and_does_not_pose_as_tuning(rng):
    values = rng.standard_normal((40, 300, 12)) + rng.standard_normal((300, 12))
    signal, noise = (reference.upper(x).mean() for x in computed(values, center="mean"))
    assert (signal, noise) == pytest.approx((0.5, 0.5), abs=0.05)
    signal, noise = computed(values, resampling="halves", center="mean")
    assert reference.upper(signal).mean() == pytest.approx(0, abs=0.06)
    assert reference.upper(noise).mean() == pytest.approx(0.5, abs=0.02)


def test_trial_shuffle_keeps_tuning_and_gaps_and_removes_noise_correlation(rng):
    values = rng.standard_normal((30, 40, 12)) + rng.standard_normal((40, 12))
    values[:, 3, 8:] = np.nan
    shuffled = shuffle_trials(values, rng)
    assert_array_equal(np.sort(shuffled), np.sort(values))
    assert_array_equal(np.isnan(shuffled), np.isnan(values))
    assert abs(reference.upper(computed(shuffled, center="mean")[1]).mean()) < 0.01


@pytest.mark.parametrize("baseline", [0, 0.1, 1e4])
def test_flat_and_sparse_neurons_are_nan_not_zero(rng, baseline):
    values = session(rng)
    values[:4] = baseline
    values[1, :7, 0] += rng.random(7)  # one active trial too few
    values[2, :8, 0] += rng.random(8)  # active, with a flat median
    values[3] = np.arange(9)[:, None] / 7  # no residuals
    signal, noise = computed(values, center="median")
    assert np.isnan(signal[:4, 10]).tolist() == [True, True, True, False]
    assert np.isnan(noise[:4, 10]).tolist() == [True, True, False, True]


def test_a_pair_needs_half_of_the_resamples(rng):
    values = session(rng, (3, 9, 12))
    values[0] = 0
    values[0, 0, 0] = 1  # in one half only, so exactly half of the samples define it
    options = {"resampling": "halves", "min_active_trials": 1}
    assert np.isfinite(computed(values, center="mean", **options)[1][0, 1])
    assert np.isnan(computed(values, center="mean", **options)[0][0, 0])


def test_auto_takes_the_mean_for_sparse_events(rng):
    assert corrnet.correlations(labelled(session(rng))).attrs["center"] == "median"
    events = rng.poisson(0.15, (20, 12, 20))
    assert corrnet.correlations(labelled(events)).attrs["center"] == "mean"


@pytest.mark.parametrize(("n_flat", "center"), [(2, "median"), (3, "mean")])
def test_auto_keeps_the_median_until_it_flattens_over_a_tenth(rng, n_flat, center):
    values = rng.random((20, 12, 20))
    values[:n_flat, :, 2:] = 0
    assert corrnet.correlations(labelled(values), n_resamples=1).attrs["center"] == center


def test_order_of_axes_and_days_does_not_matter(rng):
    responses = labelled([session(rng) for _ in range(3)], [1, 2, 10])
    scrambled = responses.isel(day=[2, 0, 1]).transpose("trial", "day", "stimulus", "neuron")
    both = corrnet.correlations(responses, n_resamples=5)
    assert both.identical(corrnet.correlations(scrambled, n_resamples=5))
    assert both.noise.identical(corrnet.noise_correlation(responses, n_resamples=5))
    assert not both.equals(corrnet.correlations(responses, n_resamples=5, seed=1))


def test_infinities_are_missing_and_inputs_are_untouched(rng):
    values = session(rng)
    values[0, 0, 0], values[3, 2, 5] = np.inf, -np.inf
    before = values.copy()
    with pytest.warns(UserWarning, match="2 infinite"):
        result = computed(values)
    assert_array_equal(result, computed(np.where(np.isinf(values), np.nan, values)))
    assert_array_equal(values, before)


@pytest.mark.parametrize("resampling", ["none", "halves", "bootstrap"])
@pytest.mark.parametrize("values", [np.full((3, 4, 6), np.nan), np.arange(36.0).reshape(3, 12, 1)])
def test_nothing_to_correlate_gives_nan(values, resampling):
    assert np.isnan(computed(values, resampling=resampling)).all()


def test_noise_floor_agrees_with_a_loop(rng):
    from scipy.stats import spearmanr

    values, same = session(rng), Cuts([0, 1, 3, 4])
    halves = [reference.half_estimates(values, same) for _ in range(4)]
    expected = np.mean([[spearmanr(a[:, k], b[:, k])[0] for k in (0, 1)] for a, b in halves], 0)
    floor = corrnet.noise_floor(labelled(values), n_resamples=4)
    assert_allclose([floor.signal[0], floor.noise[0]], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.rename(neuron="cell"), "found the axes.*cell"),
        (lambda x: x.values, "found a ndarray"),
        (lambda x: x.assign_coords(day=["a", "b"]), "expected numbers"),
        (lambda x: x.assign_coords(day=[1, 1]), "day 1 occurs twice"),
        (lambda x: x.isel(trial=[]), "`trial` axis is empty"),
        (lambda x: x.astype(str), "expected numbers"),
    ],
)
def test_bad_responses_name_the_cause(rng, change, message):
    with pytest.raises(corrnet.InputError, match=message):
        corrnet.correlations(change(labelled([session(rng)] * 2)))


@pytest.mark.parametrize("resampling", ["halves", "bootstrap", "none"])
@pytest.mark.parametrize("missing", [0, 0.05])
# The last band of 256 neurons holds only padding.
@pytest.mark.parametrize("design", [{"n_neurons": 90}, {"n_neurons": 256, "lost": 0}])
def test_bands_of_a_large_field_give_what_one_band_gives(
    rng, monkeypatch, resampling, missing, design
):
    responses = corrnet.synthetic.responses(**design, days=[1], event_rate=0.2)
    responses = responses.where(rng.random(responses.shape) >= missing)
    expected = corrnet.correlations(responses, resampling=resampling, n_resamples=6)
    monkeypatch.setattr("corrnet._kernels.pearson.BAND", 32)
    for name, values in corrnet.correlations(
        responses, resampling=resampling, n_resamples=6
    ).items():
        assert_allclose(values, expected[name], atol=1e-5)


@pytest.mark.parametrize("n_neurons", [20, 250])
def test_trials_that_repeat_count_as_often_as_they_occur(rng, n_neurons):
    trials = rng.normal(size=(n_neurons, 5, 4))
    trials[:-1, :, 1] = trials[:-1, :, 0]  # these differ in the last neuron alone
    trials = trials.repeat([1, 1, 3, 2], axis=2)
    found = corrnet.noise_correlation(
        labelled([trials]), resampling="none", center="mean", min_active_trials=2
    )
    residuals = trials - trials.mean(axis=2, keepdims=True)
    assert_allclose(found[0], np.corrcoef(residuals.reshape(n_neurons, -1)), atol=1e-5)
