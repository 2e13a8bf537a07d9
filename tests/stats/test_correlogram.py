from itertools import product

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from known_truths import FROZEN, timeless
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic
from corrnet.stats.controls import controlled_field
from corrnet.stats.correlogram import FieldSums, correlogram_table, scaled

import auditory
import calcium
import plain_correlogram as plain
import truths
import worlds
from helpers import EASY, labelled, session


def sums_of(field, **options):
    return FieldSums(controlled_field(field, n_halvings=5, **options))


def next_day(fields, kind="as_recorded", **options):
    """The correlations of S0, N0, S1 and N1, over the intervals of some fields."""
    sums = [getattr(sums_of(field, **options), kind) for field in fields]
    return scaled(sum(own[day, day + 1].covariance for own in sums for day in range(3)))


def assert_equals_the_plain_version(values):
    sums = sums_of(timeless(values), min_active_trials=0)
    for lag, kind in product(range(1, len(values)), ["as_recorded", "without_gain"]):
        with np.errstate(all="ignore"):
            expected = plain.covariances(values, lag=lag, without_gain=kind == "without_gain")
        found = [getattr(sums, kind)[day, day + lag].covariance for day in range(len(expected))]
        assert_allclose(found, expected, atol=1e-5 * abs(expected).max())


def test_it_equals_the_plain_version_on_sparse_events_with_missing_cells_and_trials():
    assert_equals_the_plain_version(calcium.responses(1, n_neurons=60, **calcium.MESSY))


@given(st.integers(5, 40), st.integers(3, 9), st.integers(4, 13), st.integers(0, 100))
def test_it_equals_the_plain_version_at_any_size(n_neurons, n_stimuli, n_trials, seed):
    rng = np.random.default_rng(seed)
    values = np.array([session(rng, (n_neurons, n_stimuli, n_trials)) for _ in range(3)])
    values[1, 0] = values[2, :, 0, 4:] = np.nan
    assert_equals_the_plain_version(values)


def test_weak_frozen_tuning_loses_nothing_and_holds_no_noise(rng):
    found = next_day(labelled(truths.weak(rng, keep=1, rate=0.6)) for _ in range(3))
    assert (found[0, 2], found[0, 1]) == pytest.approx((1, 0), abs=0.06)


@pytest.mark.parametrize("slow", [{"carry_over": 0.3}, {"slow_gain": 0.3, "slow_drift": 0.3}])
def test_slow_noise_is_no_change_of_frozen_noise_correlations(rng, slow):
    found = next_day(worlds.imaged(rng, **slow) for _ in range(4))
    assert found[1, 3] == pytest.approx(1, abs=0.06)


def test_what_happens_early_in_every_session_gives_no_correlation_above_one(rng):
    assert next_day([labelled(truths.runs_early(rng))])[1, 3] == pytest.approx(1, abs=0.05)


def test_removing_the_gain_leaves_independent_sparse_cells_uncorrelated(rng):
    values = rng.poisson(rng.gamma(0.3, 1, (25, 12, 1)), (4, 25, 12, 200))
    _, crossed, measured = sums_of(labelled(values)).without_gain[0, 1]
    assert abs(crossed[0, 1]) < 0.1 * np.sqrt(measured[0, 0] * measured[1, 1])


def test_real_cortex_in_which_nothing_changes(real_data):
    study = auditory.study_of(real_data / "auditory-cortex", 0)
    days = [sums_of(study[key]).as_recorded[0, 1].covariance for key in study]
    found = scaled(np.array(days)).mean(axis=0)
    assert (found[0, 2], found[1, 3]) == pytest.approx((1, 1), abs=0.06)
    assert found[0, 1] == pytest.approx(0.27, abs=0.05)


def test_trials_are_halved_in_the_order_of_time_and_not_as_stored(rng):
    field = worlds.imaged(rng, n_neurons=40, carry_over=0.3)
    mixed = field.isel(trial=rng.permutation(20))
    for statistic in corrnet.correlogram, corrnet.noise_floor, corrnet.drift:
        xr.testing.assert_allclose(statistic(mixed), statistic(field), atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"regress": ["running"]}])
def test_cells_that_are_silent_for_half_a_day_are_left_out(options):
    field = synthetic.study(n_neurons=30, lost=0)["mouse01", "field1"]
    field.responses[:, :2, :, 10:] = 0  # a line or a covariate would give both the same shape
    found, expected = (
        corrnet.correlogram(each, **options) for each in (field, field.isel(neuron=slice(2, None)))
    )
    xr.testing.assert_allclose(found, expected, atol=1e-4)


def test_cells_that_lack_some_trials_do_not_look_like_change(rng):
    responses = synthetic.responses(**FROZEN, n_neurons=60, lost=0)
    chances = rng.choice([0, 0.4], (4, 60, 1, 1))
    found = corrnet.correlogram(responses.where(rng.random(responses.shape) >= chances))
    assert_allclose([found.signal, found.noise], 1, atol=0.015)


def test_successive_repeats_keep_lingering_tuning_out_of_the_noise(rng):
    fields = [labelled(truths.tuning_lingers(rng)) for _ in range(3)]
    usual, successive = (
        next_day(fields, "without_gain", successive_noise=flag) for flag in (False, True)
    )
    assert usual[0, 3] - usual[1, 2] > 0.06 > 2 * (successive[0, 3] - successive[1, 2])


def test_the_centre_has_no_bearing_even_after_a_regression():
    field = synthetic.study(n_neurons=30)["mouse01", "field1"]
    by_mean, by_median = (
        next_day([field], center=center, regress=["running"]) for center in ("mean", "median")
    )
    assert_allclose(by_median, by_mean)


def test_a_network_that_never_changes_is_flat_at_one_however_noisy():
    responses = synthetic.responses(**FROZEN | {"noise": 2, "gain": 0}, n_neurons=300)
    found = corrnet.correlogram(responses)
    assert corrnet.volatility(corrnet.signal_correlation(responses)).max() < 0.75
    assert_allclose([found.signal, found.noise], 1, atol=0.08)
    assert np.ptp(found.cross.values) < 0.08


def test_unrelated_days_give_zero(rng):
    days = [synthetic.responses(seed=seed, days=[1], **EASY).values[0] for seed in range(3)]
    found = corrnet.correlogram(labelled(days)).drop_sel(shift=0)
    assert max(abs(each).max() for each in found.data_vars.values()) < 0.05


def test_lags_are_days_and_unequal_gaps_are_kept_apart():
    responses = synthetic.responses(n_neurons=60, days=[1, 2, 3, 10])
    found = corrnet.correlogram(responses, max_lag=2)
    assert found.lag.values.tolist() == [1, 2, 7, 8]
    assert found["shift"].values.tolist() == [-8, -7, -2, -1, 0, 1, 2, 7, 8]
    alone = corrnet.correlogram(responses.sel(day=[3, 10]))
    assert_allclose(found.noise.sel(lag=7), alone.noise.sel(lag=7), atol=1e-5)


def test_a_mouses_fields_are_added_before_scaling():
    study = synthetic.study(n_mice=1, fields_per_mouse=2, n_neurons=40, days=[1, 3])
    fields = [FieldSums(controlled_field(study[key])) for key in study]
    total = sum(each.as_recorded[0, 1].covariance for each in fields)
    table = correlogram_table(fields).set_index(["measure", "shift"])
    assert table.correlation["cross", 2] == pytest.approx(
        total[0, 3] / (total[0, 0] * total[3, 3]) ** 0.5
    )
    assert table.n_pairs["cross", 2] == sum(each.as_recorded[0, 1].n_pairs for each in fields)


@given(st.integers(0, 1000))
def test_a_line_over_time_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    values, time = np.array([session(rng), session(rng)]), 1e4 + 50 * rng.random((2, 9, 12))
    values[:, :, 2, :3] = time[:, 2, :3] = np.nan
    lines = (
        rng.normal(0, 0.05, (2, 21, 1, 1)) * (time - np.nanmean(time, 2, keepdims=True))[:, None]
    )
    found, expected = (
        sums_of(timeless(each).assign(trial_time=(("day", "stimulus", "trial"), time)))
        for each in (values + lines, values)
    )
    assert_allclose(found.without_gain[0, 1][1], expected.without_gain[0, 1][1], atol=1e-3)


@pytest.mark.parametrize("shape", [(2, 1, 4, 8), (2, 4, 5, 8), (3, 30, 2, 8), (2, 30, 6, 3)])
def test_tiny_fields_give_numbers_or_nan_and_no_error(rng, shape):
    responses = labelled(rng.standard_normal(shape))
    assert corrnet.correlogram(responses).sizes["lag"] == shape[0] - 1
    assert set(corrnet.verdict([corrnet.cross_lag(responses)] * 3).values()) <= {
        "undetermined",
        "none",
    }


def test_a_day_without_cells_leaves_the_others_as_they_are():
    responses = synthetic.responses(n_neurons=40, lost=0)
    found = corrnet.correlogram(responses.where(responses.day != 7))
    expected = corrnet.correlogram(responses[:3])
    xr.testing.assert_allclose(found.sel(lag=[2, 4], shift=expected["shift"]), expected)
    assert found.signal.sel(lag=6).isnull()
    assert corrnet.cross_lag(responses.where(responses.day != 7)).evidence[:, 2].isnull().all()
