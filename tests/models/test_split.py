from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

import corrnet
from corrnet import SplitNetwork
from corrnet.models._algebra import tanh
from corrnet.models.split.options import RATES
from corrnet.models.split.recorded import BASIS_RATE, STEPS_A_STIMULUS, learn, steady_outputs

from helpers import EASY
from plain_split import plain_run

TIME = np.arange(1000) / 1000
SINE = np.sin(4 * np.pi * TIME)
EIGHT = np.c_[SINE / 2, np.cos(2 * np.pi * TIME)]


@given(st.floats(-1e300, 1e300))
def test_the_fast_tanh_is_numpys(x):
    assert tanh(x) == pytest.approx(np.tanh(x), rel=1e-14, abs=1e-300)


@pytest.mark.parametrize("constrained", [True, False])
@pytest.mark.parametrize(
    "options",
    [{"rule": rule} for rule in RATES] + [{"feedback_form": "decoder"}],
    ids=[*RATES, "decoder feedback"],
)
@pytest.mark.parametrize("teacher", [None, True, False])
def test_the_fast_step_equals_plain_numpy_given_the_same_noise(options, constrained, teacher):
    drift = {"drift": 30} if constrained else {}
    network = SplitNetwork(
        n_units=40, n_dimensions=4, n_outputs=2, constrained=constrained, **drift, **options
    )
    expected = plain_run(deepcopy(network), EIGHT[:150], teacher=teacher)
    run = network.run(EIGHT[:150], teacher=teacher, record="output")
    assert_allclose(run.output, expected, rtol=1e-7, atol=1e-9)
    assert run.mse == pytest.approx(np.mean((expected - EIGHT[:150]) ** 2))


@pytest.mark.parametrize("constrained", [True, False])
def test_a_sine_is_learnt_and_the_basis_stays_orthonormal(constrained):
    network = SplitNetwork(constrained=constrained)
    network.run(SINE, repeats=8)
    assert network.run(SINE, repeats=2).mse < 1e-4
    run = network.run(SINE, repeats=90)
    assert run.output is None and run.activity is None
    assert_allclose(network.basis.T @ network.basis, np.eye(3), atol=1e-12)


def test_it_finds_the_principal_subspace_and_the_least_squares_decoder(rng):
    network = SplitNetwork(
        n_outputs=3,
        n_dimensions=3,
        constrained=False,
        gain=0.3,
        noise=0.3,
        tau=0.001,
        rate=0.002,
        basis_rate=2e-5,
    )
    targets = np.repeat(rng.standard_normal((30_000, 3)), 4, axis=0)
    network.run(targets)
    run = network.run(targets[:8000], learn=False, record="activity")
    centred = run.activity - run.activity.mean(axis=1, keepdims=True)
    assert (
        np.degrees(subspace_angles(network.basis, np.linalg.svd(centred, False)[2][:3].T)).max() < 2
    )
    best = np.linalg.lstsq(centred @ network.basis, targets[:8000])[1].sum() / 24_000
    assert best < run.mse < 1.05 * best


@pytest.mark.parametrize("drift", [0, 45])
def test_constrained_activity_stays_in_the_manifold_noise_and_all(drift):
    network = SplitNetwork(noise=1, drift=drift)
    assert np.array_equal(network.basis, network.manifold)
    network.run(SINE)
    manifold = network.manifold
    network.run(SINE[:1])
    assert_allclose(manifold @ (manifold.T @ network.state), network.state, atol=1e-12)


def test_projected_noise_is_as_strong_in_each_dimension_as_a_units_own():
    for constrained in True, False:
        network = SplitNetwork(constrained=constrained, gain=0, feedback=0, noise=2, tau=0.001)
        activity = network.run(SINE, repeats=3, record="activity").activity
        assert_allclose(np.cov((activity @ network.manifold).T), 4 * np.eye(3), atol=0.4)


def test_a_manifold_may_fill_the_network_but_then_cannot_turn():
    network = SplitNetwork(n_units=12, n_dimensions=12)
    assert network.run(SINE).mse < 0.01
    for turn in network.turn_manifold, network.perturb_outside:
        with pytest.raises(corrnet.InputError, match="room for a turn"):
            turn(10)
    for options in {"n_dimensions": 13}, {"n_dimensions": 7, "drift": 1}:
        with pytest.raises(corrnet.InputError, match="raise `n_units`"):
            SplitNetwork(n_units=12, **options)


def test_low_online_error_is_no_proof_of_learning():
    network = SplitNetwork(constrained=False, feedback=0)
    assert network.run(SINE, repeats=4).mse < 0.01
    assert network.run(SINE, learn=False).mse > 0.2


def test_divergence_is_reported_and_not_raised():
    run = SplitNetwork(rule="olms", constrained=False, rate=1).run(SINE, record="output")
    assert run.diverged and np.isnan(run.mse) and np.isnan(run.output[-1]).all()


def test_freezing_copying_and_perturbing():
    network = SplitNetwork()
    network.run(SINE, repeats=4)
    twin, basis, decoder = network.copy(), network.basis, network.rule.weights.copy()
    assert twin.replay(SINE).mse == network.copy().replay(SINE).mse
    twin.run(SINE, learn="basis")
    assert np.array_equal(twin.rule.weights, decoder) and not np.array_equal(twin.basis, basis)
    network.perturb_outside(30)
    assert_allclose(np.degrees(subspace_angles(network.basis, basis)), 30)
    frozen = twin.copy().run(SINE, learn=False).mse
    twin.perturb_within()
    assert twin.run(SINE, learn=False).mse > 100 * frozen


@pytest.mark.parametrize(("n_outputs", "n_dimensions"), [(3, 1), (60, 10), (60, 20)])
def test_learning_in_the_span_is_learning_step_by_step(rng, n_outputs, n_dimensions):
    options = {"noise": 0, "feedback": 0.2, "gain": 2.5, "rate": 0.02, "basis_rate": BASIS_RATE}
    fast = SplitNetwork(n_outputs=n_outputs, n_dimensions=n_dimensions, **options)
    plain = fast.copy()
    for _ in range(3):
        stimuli, order = rng.standard_normal((8, n_outputs)), rng.integers(8, size=20)
        learn(fast, stimuli, order)
        plain.run(stimuli[order], hold=STEPS_A_STIMULUS, restart=True)
        fast.turn_manifold(20), plain.turn_manifold(20)
    assert_allclose(fast.basis, plain.basis, atol=1e-5)
    assert_allclose(fast.rule.weights, plain.rule.weights, rtol=1e-4, atol=1e-4)


def test_a_decoder_that_diverges_on_recorded_inputs_is_refused():
    with pytest.raises(corrnet.UnstableError, match="Lower `learning_rate`"):
        corrnet.simulate("split", n_neurons=20, learning_rate=3)


@pytest.mark.parametrize("gain", [1.5, 2.5])
def test_steady_outputs_are_where_the_dynamics_settle(rng, gain):
    network, targets = SplitNetwork(n_outputs=5, noise=0, gain=gain), rng.standard_normal((3, 5))
    network.run(targets, hold=25, restart=True, repeats=20)
    settled = network.run(targets, hold=2000, learn=False, record="output").output[1999::2000]
    assert_allclose(steady_outputs(network, targets.T.astype(np.float32)).T, settled, atol=1e-4)


def test_outputs_on_recorded_inputs_follow_them_only_while_learning():
    recording = corrnet.synthetic.responses(n_neurons=250, lost=0, **EASY)
    inputs = corrnet.simulate(inputs=recording, strength=0, noise=0)[0, :, :, 0].values.ravel()

    def agreement(**options):
        result = corrnet.simulate("split", inputs=recording, noise=0, network_drift=0.8, **options)
        return np.corrcoef(inputs, result[-1, :, :, 0].values.ravel())[0, 1]

    assert agreement() > 0.5  # ten dimensions allow little more
    assert agreement(learning=False) < agreement() - 0.03


def test_bad_targets_and_options_name_the_cause():
    with pytest.raises(corrnet.InputError, match="Set `n_outputs`"):
        SplitNetwork().run(EIGHT)
    with pytest.raises(corrnet.InputError, match="Did you mean `gain`"):
        SplitNetwork(gane=1)


@pytest.mark.parametrize(
    "options", [{"learn": "both"}, {"record": "states"}, {"repeats": 1.5}, {"hold": 0}]
)
def test_bad_options_of_a_run_are_named(options):
    with pytest.raises(corrnet.InputError, match=f"`{next(iter(options))}"):
        SplitNetwork().run(SINE, **options)


def test_a_diverged_decoder_gives_no_responses():
    with pytest.raises(corrnet.UnstableError, match="learning_rate"):
        corrnet.simulate("split", n_neurons=20, learning_rate=5)
