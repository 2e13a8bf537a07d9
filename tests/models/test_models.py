import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import corrnet
from corrnet.models import balanced, linear
from corrnet.models._algebra import tanh_in_place
from corrnet.models._inputs import batches
from corrnet.models._synapses import Synapses, largest_eigenvalue, recorded_weights
from corrnet.models.catalog import load_model, run_model
from corrnet.models.interface import Design

import reference
from helpers import EASY


def weights_by_day(rng, n=60, days=(0, 1), **rates):
    design = Design(days, np.ones(1), normal_inputs=True)
    return list(recorded_weights(rng.standard_normal((n, 34)), design, Synapses(**rates), rng))


def correlation(covariance):
    return covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))


@given(st.integers(2, 400), st.integers(0, 100))
def test_the_largest_eigenvalue_is_that_of_a_full_solver(n, seed):
    matrix = reference.symmetric_noise(n, np.random.default_rng(seed))
    found = largest_eigenvalue(matrix.astype(np.float32))
    assert found == pytest.approx(np.linalg.eigvalsh(matrix)[-1], rel=2e-3)


def test_correlations_converge_to_the_closed_forms(rng):
    [(inputs, weights)] = weights_by_day(rng, 30, [0], hebbian_rate=0.3, network_drift=0.4)
    gain = np.linalg.inv(np.eye(30) - 0.85 * weights / np.linalg.eigvalsh(weights)[-1])
    errors = []
    for n_trials in (30, 3000):
        drive = Design([0], np.ones(n_trials)).trials(inputs, rng)
        session = linear.steady_state(weights, drive, 0.85)
        signal, noise = (
            reference.signal_correlation(session, np.mean),
            reference.noise_correlation(session, np.mean),
        )
        errors.append(
            [
                abs(signal - np.corrcoef(gain @ inputs)).max(),
                abs(noise - correlation(gain @ gain.T)).max(),
            ]
        )
    assert np.all(np.array(errors[1]) < np.minimum(0.02, np.array(errors[0]) / 5))


def test_the_linear_model_has_the_references_statistics():
    rates = {"input_drift": 0.6, "network_drift": 0.4, "hebbian_rate": 0.3}

    def summary(days):
        pairs = [
            reference.upper(f(day))
            for day in days
            for f in (reference.signal_correlation, reference.noise_correlation)
        ]
        return [*reference.upper(np.corrcoef(pairs)), *np.std(pairs, axis=1)]

    ours = [
        summary(corrnet.simulate(n_neurons=80, n_days=2, seed=seed, **rates).values)
        for seed in range(25)
    ]
    models = (
        reference.linear_model(np.random.default_rng(seed), shape=(80, 34, 20), **rates)
        for seed in range(25)
    )
    assert stats.ttest_ind(ours, [summary([next(m), next(m)]) for m in models]).pvalue.min() > 0.001


def test_drift_keeps_the_inputs_distribution_and_the_first_day(rng):
    first = rng.exponential(size=(300, 30)) * (rng.random((300, 30)) < 0.3)
    path = Design([0, 1, 20], np.ones(1)).inputs(first, 0.6, rng)
    assert_array_equal(path[20], first.astype(np.float32))
    for far in path[0], path[-1]:
        assert (far == 0).mean() == pytest.approx((first == 0).mean(), abs=0.03)
        assert_allclose(np.quantile(far, [0.8, 0.95]), np.quantile(first, [0.8, 0.95]), rtol=0.12)
    back, forward = (np.corrcoef(first.ravel(), path[step].ravel())[0, 1] for step in (19, 21))
    assert back == pytest.approx(forward, abs=0.03) and 0.6 < back < np.exp(-0.18) + 0.02


def test_a_recording_sets_the_first_inputs_the_ids_and_the_design():
    recording = corrnet.synthetic.responses(n_neurons=240, days=[1, 3, 9], lost=0, **EASY)
    recording = recording.assign_coords(neuron=[f"c{index}" for index in range(240)])
    recording[0, 5], recording[1, :, 2, 15:] = 0, np.nan
    result = corrnet.simulate(inputs=recording, strength=0, noise=0, input_drift=0.5)
    tuning = stats.zscore(recording[0].drop_sel(neuron="c5").median("trial").values, axis=1)
    assert_allclose(result[0, :, :, 0], tuning, atol=1e-5)
    assert "c5" not in result.neuron and result[1, :, 2, 15:].isnull().all()
    steps = [
        np.corrcoef(result[day, ..., 0].values.ravel(), result[day + 1, ..., 0].values.ravel())[
            0, 1
        ]
        for day in (0, 1)
    ]
    assert steps[1] == pytest.approx(steps[0] ** 3, abs=0.08)


@pytest.mark.parametrize("rank", [3, 34])
def test_drifting_inputs_keep_the_width_of_their_signal_correlations(rank, rng):
    curves = rng.standard_normal((250, 34))
    curves[:, rank:] *= 0.2
    curves = stats.zscore(curves @ stats.ortho_group.rvs(34, random_state=rng), axis=1)
    path = corrnet.Design([0, 5], np.ones(1)).inputs(curves, 1.0, rng)
    past, first, later = (
        np.corrcoef(path[day])[np.triu_indices(250, 1)].std() for day in (0, 20, 25)
    )
    assert (past, later) == pytest.approx((first, first), rel=0.2)  # independent drift halves it


def test_only_existing_synapses_change_and_learning_can_stop(rng):
    rates = {"input_drift": 0.6, "hebbian_rate": 0.3}
    (_, first), (_, second) = weights_by_day(rng, connectivity=0.2, network_drift=0.3, **rates)
    assert_array_equal(first != 0, second != 0)
    assert (first != 0).mean() == pytest.approx(0.2, abs=0.03)
    (_, first), (_, second) = weights_by_day(rng, learning=False, **rates)
    assert_array_equal(first, second)


def test_lasting_fluctuation_is_network_drift_with_hebb(rng):
    def lagged(**rates):
        days = weights_by_day(rng, 200, (0, 1, 3), hebbian_rate=0.3, **rates)
        return np.corrcoef([reference.upper(weights) for _, weights in days])[0, 1:]

    plastic = lagged(network_drift=0.6)
    carried = np.sqrt((plastic[1] - plastic[0]) / (plastic[0] - 1) + 0.25) - 0.5
    share = (1 - plastic[0]) / (1 - carried)
    rival = lagged(learning=False, persistence=carried, fluctuation=np.sqrt(share / (1 - share)))
    assert_allclose(rival, plastic, atol=0.02)


def test_the_balanced_network_obeys_dale_is_balanced_and_settles(rng):
    [(inputs, latent)] = weights_by_day(rng, 200, [0], hebbian_rate=0.3, input_drift=0.6)
    weights = balanced.connect(latent, rng.normal(1, 0.1, (250, 250)).astype(np.float32), 0.85)
    drive = (1 + np.pad(inputs, ((0, 50), (0, 0))) + rng.standard_normal((250, 34))).astype(
        np.float32
    )
    rates = balanced.steady_state(weights, drive, 200)
    assert (weights[:, :200] >= 0).all() and (weights[:, 200:] <= 0).all()
    assert abs(np.maximum(weights @ rates + drive, 0) - rates).max() < 1.1 * balanced.TOLERANCE
    excitation = (weights[:200, :200] @ rates[:200]).mean()
    assert excitation > 8 and abs((weights @ rates)[:200].mean()) < 0.03 * excitation
    damped = np.zeros_like(drive)
    for _ in range(1000):
        damped += 0.08 * (np.maximum(weights @ damped + drive, 0) - damped)
    assert_allclose(rates, damped, atol=0.01)


def test_trials_that_settle_early_keep_their_place_and_cost_no_more_work(rng, monkeypatch):
    [(_, latent)] = weights_by_day(rng, 120, [0], hebbian_rate=0.3, input_drift=0.6)
    weights = balanced.connect(latent, np.ones((150, 150), np.float32), 0.95)
    drive = (rng.normal(1, 1, (150, 40)) * rng.lognormal(0, 1, 40)).astype(np.float32)
    widths, relax = [], balanced._relax
    monkeypatch.setattr(balanced, "_relax", lambda *a: (widths.append(a[0].shape[1]), relax(*a)))
    rates = balanced.steady_state(weights, drive, 120, 0.95)
    assert abs(np.maximum(weights @ rates + drive, 0) - rates).max() < 2 * balanced.TOLERANCE
    assert sum(widths) < 0.7 * 40 * len(widths)


@pytest.mark.parametrize("model", ["linear", "balanced"])
def test_bad_parameters_are_refused_with_the_reason(model):
    with pytest.raises(corrnet.UnstableError, match="grows without bound"):
        corrnet.simulate(model, strength=1.2)
    with pytest.raises(corrnet.InputError, match="Did you mean `hebbian_rate`"):
        corrnet.simulate(model, hebian_rate=0.3)
    assert corrnet.simulate(model, n_neurons=100, seed=1).identical(
        corrnet.simulate(model, n_neurons=100, seed=1)
    )


@pytest.mark.parametrize(("strength", "share"), [(0.4, 0.95), (0.85, 0.7), (0.95, 0.7)])
def test_momentum_reaches_the_same_rates_in_fewer_steps(monkeypatch, strength, share):
    steps, relax = [], balanced._relax
    monkeypatch.setattr(balanced, "_relax", lambda *arrays: steps.append(relax(*arrays)))
    options = {"n_days": 1, "n_trials": 4, "input_drift": 0.5, "hebbian_rate": 0.3}
    options["strength"] = strength
    fast, n_fast = corrnet.simulate("balanced", **options), len(steps)
    monkeypatch.setattr(balanced, "REACH", 0)
    assert_allclose(fast, corrnet.simulate("balanced", **options), atol=0.01)
    assert n_fast < share * (len(steps) - n_fast)


@pytest.mark.parametrize("name", ["linear", "balanced", "split", "prism"])
def test_kept_noise_gives_the_same_responses(name, rng):
    inputs, model = rng.standard_normal((30, 9)), load_model(name)
    for seed, drift in (0, 0.3), (0, 0.6), (1, 0.6):
        rates = {"input_drift": drift, "network_drift": drift}
        fresh, kept = (
            run_model(model, inputs, design, rates, np.random.default_rng(seed))
            for design in (Design([0, 1], np.ones(2), repeated=flag) for flag in (False, True))
        )
        assert_array_equal(kept, fresh)


def test_the_fast_tanh_is_tanh():
    values = np.append(np.linspace(-12, 12, 9999), [np.inf, -np.inf, np.nan]).astype(np.float32)
    assert_allclose(tanh_in_place(values.copy()), np.tanh(values), atol=1e-5)


def test_batches_hold_every_lesson_in_order(rng):
    lessons = rng.standard_normal((7, 30)).T[rng.integers(30, size=250)]
    parts = list(batches(lessons))
    assert_array_equal(np.vstack([stimuli[order] for stimuli, order in parts]), lessons)
    assert len(parts) > 1 and all(len(stimuli) <= 30 for stimuli, _ in parts)
    assert not list(batches(lessons[:0]))


class Reusing(linear.Linear):
    def simulate(self, inputs, design, parameters, rng):
        day = np.zeros((*inputs.shape, len(design.noise)), np.float32)
        for update in design.updates:
            day[:] = update
            yield day[: parameters.get("last_size")] if update else day


def test_a_model_may_reuse_its_array_but_not_change_its_shape():
    assert corrnet.simulate(Reusing(), n_neurons=3)[:, 0, 0, 0].values.tolist() == [0, 1, 2, 3]
    with pytest.raises(corrnet.InputError, match="gave 4 days with the shapes"):
        corrnet.simulate(Reusing(), n_neurons=3, last_size=2)


@pytest.mark.parametrize("options", [{"seed": None}, {"n_stimuli": 10_000, "n_trials": 10_000}])
def test_a_bad_seed_or_size_is_refused(options):
    with pytest.raises(corrnet.InputError, match=r"`seed`|the limit"):
        corrnet.simulate(**options)
