import numpy as np
import pytest
import xarray as xr
from corrnet.prism import PrismNetwork
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import corrnet
from corrnet import prism
from corrnet.models.prism import recorded
from corrnet.papers.prism import cases
from corrnet.papers.prism.scans import STEP

from lab import read

FEATURES = ["rand_sig", "biased", "kwta", "tanh"]
STILL = np.zeros((2000, 2))


def general(rng, features, **options):
    matrices = {"recurrent": (3, 3), "output": (3, 2), "input_weights": (3, 4)}
    network = PrismNetwork(
        n_base=3,
        n_features=30,
        n_winners=8,
        gain=1,
        features=features,
        **{name: rng.standard_normal(shape) for name, shape in matrices.items()},
        **options,
    )
    network.weights[:] = rng.standard_normal((2, 30))
    return network


@pytest.mark.parametrize("features", FEATURES)
def test_a_run_equals_the_equations_in_plain_numpy(rng, features):
    network, inputs, instruction = (
        general(rng, features),
        rng.standard_normal((40, 4)),
        50 * rng.standard_normal((40, 2)),
    )
    circuit, weights, states = network.circuit, network.weights.T.copy(), [np.ones(3)]

    def psi(x):
        h = x @ circuit.features.projection
        return {
            "rand_sig": (1 + np.tanh(h)) / np.sqrt(60),
            "biased": (1 + np.tanh(h + circuit.features.bias)) / (2 * np.sqrt(30)),
            "kwta": np.tanh(h) * (h >= np.sort(h)[-8]) / np.sqrt(8),
            "tanh": np.tanh(h) / np.sqrt(30),
        }[features]

    for u, signal in zip(inputs[1:], instruction[1:], strict=True):
        x = states[-1]
        states.append(
            x
            + 0.1
            * (
                -x
                + circuit.recurrent @ np.tanh(x)
                + circuit.output @ weights.T @ psi(x)
                + network.input_weights @ u
            )
        )
        weights += 0.001 * np.outer(psi(states[-1]), signal)
    assert_allclose(network.run(inputs, start=1, instruction=instruction), states, atol=1e-12)
    assert_allclose(network.weights.T, weights, atol=1e-12)


@pytest.mark.parametrize("features", FEATURES)
def test_gradients_agree_with_finite_differences(rng, features):
    network, instruction = (
        general(rng, features),
        50 * rng.standard_normal((20, 2)) * (rng.random((20, 1)) < 0.5),
    )
    task = prism.Task(
        rng.standard_normal((20, 4)), np.where(rng.random((20, 3)) < 0.3, 1, np.nan), 0.5
    )
    found = prism.gradients(network, task, instruction)
    by_weights, by_instruction = rng.standard_normal((2, 30)), 100 * rng.standard_normal((20, 2))

    def loss(step):
        moved = network.copy()
        moved.weights += step * by_weights
        return (
            np.sum(
                task.errors(
                    moved.run(
                        task.inputs, start=0.5, instruction=instruction + step * by_instruction
                    )
                )
                ** 2
            )
            / 2
        )

    expected = np.sum(found.weights * by_weights) + np.sum(found.instruction * by_instruction)
    assert (loss(1e-6) - loss(-1e-6)) / 2e-6 == pytest.approx(expected, rel=1e-6)


def test_eprop_is_the_leaky_trace_times_the_direct_error(rng):
    network, task = PrismNetwork(n_features=20, gain=1), cases.hold_task(60)
    network.weights[:] = rng.standard_normal((2, 20))
    states, trace, expected = network.run(task.inputs, start=task.start), 0, 0
    for psi, error in zip(network.features(states), task.errors(states)[1:], strict=False):
        trace = 0.9 * trace + 0.1 * psi
        expected += np.outer(error, trace)
    assert_allclose(prism.gradients(network, task, eprop=True).weights, expected, atol=1e-12)


@pytest.mark.parametrize(
    "window", [prism.exponential_window(20), prism.finite_window([3, 2, 1], [2, 1])]
)
def test_a_window_lays_its_supports_along_the_path(rng, window):
    primal, dual, (inputs, instruction) = (
        PrismNetwork(gain=1),
        PrismNetwork(gain=1),
        rng.standard_normal((2, 60, 2)),
    )
    supports = prism.supports_of(
        dual, primal.run(inputs, instruction=instruction, window=window), instruction, window
    )
    dual.add_supports(*supports)
    assert_allclose(dual.weights, primal.weights, atol=1e-15)
    assert_allclose(supports.density().loadings.sum(axis=0), supports.loadings.sum(axis=0))


@pytest.mark.parametrize(("features", "gain"), [("rand_sig", 1), ("rand_sig", 100), ("kwta", 1)])
def test_three_supports_make_three_fixed_points(features, gain):
    network, states = PrismNetwork(features=features, gain=gain), cases.circle(3)
    assert_allclose(np.linalg.norm(network.velocity(states), axis=1), 100)
    network.add_supports(*prism.fit_flow(network, states, 0 * states, states, ridge=1e-8))
    assert_allclose(network.velocity(states), 0, atol=1e-3)


def test_a_long_window_spreads_one_impulse_back_along_the_path():
    network, instruction = PrismNetwork(), np.zeros((200, 2))
    instruction[100, 0] = 1 / network.options.dt
    path = network.run(
        cases.line(200), instruction=instruction, window=prism.exponential_window(20)
    )
    ratio = np.exp(-1 / 20)
    loadings = (1 - ratio) * ratio ** np.arange(100)
    assert_allclose(network.weights[0], loadings @ network.features(path[100:0:-1]), atol=1e-12)


def test_primal_and_dual_agree_on_a_taught_cycle():
    network = PrismNetwork()
    visited = prism.teach(network, cases.limit_cycle(network))
    assert_allclose(
        prism.run_dual(network, visited, STILL, start=[1.3, 0]),
        network.run(STILL, start=[1.3, 0]),
        rtol=0,
        atol=1e-9,
    )


def test_the_infinite_kernels_cycle_and_line():
    network, kernel = PrismNetwork(), prism.infinite_kernel
    supports = cases.limit_cycle(network, kernel=kernel)
    assert_allclose(supports.loadings[0], [-1.279553, -0.321587], atol=1e-5)
    assert_allclose(
        prism.run_dual(network, supports, STILL[:101], start=[1.3, 0], kernel=kernel)[100],
        [-1.049869, 0.774029],
        atol=1e-5,
    )
    inputs = np.tile([0.0, 1.0], (501, 1))
    inputs[1:21, 0] = 0.5
    states = prism.run_dual(
        network, cases.line_attractor(network, kernel=kernel), inputs, start=[0, 1], kernel=kernel
    )
    assert_allclose(states[[20, 100, 500], 0], [0.99954, 1.02463, 1.12231], atol=1e-4)
    assert kernel(np.zeros((1, 2)), np.ones((1, 2))) == 0.5


def imitator():
    index = np.arange(75)
    radius, angle = np.sqrt(-2 * np.log((index + 0.5) / 75)), index * np.pi * (3 - np.sqrt(5))
    return cases.imitator(
        projection=np.c_[radius * np.cos(angle), radius * np.sin(angle)],
        output=np.sqrt(10) * np.eye(2),
    )


def free_run(network, **options):
    path, _ = prism.imitate(network, cases.van_der_pol, [1, 0], 200, feedback=0, rate=0, **options)
    return path[len(path) // 2 :]


@pytest.mark.parametrize("held", [False, True])
def test_imitation_with_an_input_equals_the_equations_under_another_solver(rng, held):
    network, rows = general(rng, "tanh", tau=2), rng.standard_normal((21, 4))
    output, weights = network.circuit.output, network.weights.copy()

    def waves(time):
        return np.sin(time * np.arange(1, 5))

    def change(time, packed, row):
        x, z, weights = packed[:3], packed[3:6], packed[6:].reshape(2, 30)
        drive, psi = (
            network.input_weights @ (row if held else waves(time)),
            network.features([x])[0],
        )
        own = -x + network.circuit.recurrent @ np.tanh(x)
        learner = own + output @ weights @ psi + drive + 3 * (z - x)
        learning = 0.5 * np.outer(output.T @ (z - x), psi)
        return np.r_[learner / 2, (np.cos(z) + drive) / 2, learning.ravel()]

    expected = [np.r_[np.ones(6), weights.ravel()]]
    for index, row in enumerate(rows[1:]):
        span = 0.02 * index, 0.02 * (index + 1)
        expected.append(solve_ivp(change, span, expected[-1], args=[row], rtol=1e-10).y[:, -1])
    found = prism.imitate(
        network, np.cos, 1, 0.4, inputs=rows if held else waves, feedback=3, rate=0.5
    )
    assert_allclose(np.hstack(found), np.array(expected)[:, :6], atol=1e-6)
    assert_allclose(network.weights.ravel(), expected[-1][6:], atol=1e-6)


def test_an_input_that_both_share_teaches_nothing_if_their_fields_agree():
    network = cases.imitator(input_weights=[[0], [2]])
    learner, reference = prism.imitate(network, np.negative, 0, 3, inputs=lambda time: 1.5)
    assert_allclose(reference[:, 1], 3 * (1 - np.exp(-0.02 * np.arange(151))), atol=1e-8)
    assert_allclose(learner, reference, atol=1e-12)
    assert_allclose(network.weights, 0, atol=1e-12)


def test_an_imitation_that_diverges_leaves_the_weights_alone():
    network = PrismNetwork(n_features=10)
    with pytest.raises(corrnet.InputError, match=r"diverged with a `step` of 0\.02"):
        prism.imitate(network, lambda z: (z[1], -z[0]), [1, 0], 5)
    assert not network.weights.any()


def test_a_leaky_network_learns_van_der_pol():
    network = imitator()
    squares = np.sum(
        np.subtract(*prism.imitate(network, cases.van_der_pol, [2, 0], 400)) ** 2, axis=1
    )
    assert_allclose(
        np.sqrt([squares[:1000].mean(), squares[-1000:].mean()]), [0.4348, 0.0903], atol=0.002
    )
    path = free_run(network)
    assert_allclose(
        [cases.period(path[:, 0], 0.02), *abs(path).max(axis=0)], [7.321, 2.048, 3.602], atol=0.002
    )


@pytest.mark.parametrize(("duration", "period"), [(400, 0), (2000, 7.657)])
def test_a_bistable_network_needs_longer(duration, period):
    network = imitator()
    prism.imitate(network, cases.van_der_pol, [2, 0], duration, own=cases.bistable, step=STEP)
    path = free_run(network, own=cases.bistable, step=STEP)
    assert cases.period(path[:, 0], STEP) == pytest.approx(period, abs=0.02)


@pytest.mark.parametrize("eprop", [False, True])
def test_the_hold_task_needs_only_one_base_unit_with_biases(rng, eprop):
    one = cases.holder(1, n_features=50)
    features = one.circuit.features
    two = cases.holder(n_features=50, projection=np.c_[features.projection.T, features.bias])
    one.weights[0] = two.weights[0] = rng.normal(0, 0.1, 50)
    found, expected = (
        prism.gradients(network, cases.hold_task(500, n), 100 * cases.after_cues(5, n), eprop=eprop)
        for n, network in ((1, one), (2, two))
    )
    assert found.loss == pytest.approx(expected.loss)
    assert_allclose(found.weights[0], expected.weights[0], atol=1e-9)
    assert_allclose(found.instruction[:, 0], expected.instruction[:, 0], atol=1e-9)


def test_the_instructor_solves_the_hold_task():
    network = cases.holder(n_features=1000, projection=100 * cases.circle(1000, np.pi / 1000))
    task, allowed = cases.hold_task(500), cases.after_cues(0)
    first = prism.gradients(network, task)
    assert_allclose(
        [first.loss, *first.instruction[allowed]], [1, 0, -0.00259033], rtol=0, atol=1e-7
    )
    amplitudes, losses = prism.train_instructor(network, task, allowed)
    assert_allclose(amplitudes[0], [-237.4, 365.6], atol=0.5)
    assert losses[-1] < 1e-5


@pytest.mark.parametrize(("strength", "rate"), [(0.2, 0.1), (0.5, 0.5), (0.8, 0.9)])
def test_a_batch_of_lessons_is_learnt_as_one_by_one(rng, strength, rate):
    network = PrismNetwork(n_base=40, n_features=500, gain=1)
    stimuli, order = rng.normal(0, 40**-0.5, (12, 40)), rng.integers(12, size=30)
    projection = network.circuit.features.projection.astype(np.float32)
    weights = np.zeros((500, 40), np.float32)
    rates = recorded.PrismParameters(strength=strength, learning_rate=rate)
    for _ in range(2):
        recorded.learn(projection, weights, stimuli.astype(np.float32), order, rates)
        for wanted in stimuli[order]:
            x = wanted
            for _ in range(10):
                x = (network.weights @ network.features([x])[0] + (6 - strength) * wanted) / 6
            network.add_supports([x], [rate * 6 * (wanted - x)])
    drive = (1 - strength) * stimuli.astype(np.float32)
    states = recorded.steady_state(projection, weights, drive, drive)
    residuals = network.features(states) @ network.weights.T + drive - states
    assert np.linalg.norm(residuals, axis=1).max() < recorded.TOLERANCE


def test_base_units_reproduce_recorded_inputs_only_while_learning():
    recording = corrnet.synthetic.responses(n_neurons=250, lost=0)
    inputs = corrnet.simulate(inputs=recording, strength=0, noise=0)[0, :, :, 0].values

    def gain(**options):
        result = corrnet.simulate("prism", inputs=recording, noise=0, network_drift=0.8, **options)
        return np.mean(result[-1, :, :, 0].values * inputs)

    assert 0.5 < gain(learning=False) < gain() - 0.1  # the input alone gives a half


def test_the_trajectory_fit_recovers_a_known_flow_and_its_change(rng, tmp_path):
    def flow(x, turn):
        return np.array([x[0] - turn * x[1], x[1] + turn * x[0]]) - x * np.sum(x**2, axis=0)

    times, mixing = np.linspace(0, 4, 41), np.linalg.qr(rng.standard_normal((30, 2)))[0]
    starts = cases.circle(12) * np.resize([0.2, 1.7], (12, 1))
    paths = np.array(
        [
            [
                solve_ivp(lambda _, x, w=turn: flow(x, w), (0, 4), start, t_eval=times, rtol=1e-8).y
                for start in starts
            ]
            for turn in (1, 1, -1)
        ]
    )
    values = np.einsum("nc,dsct->dnst", mixing, paths)[:, :, :, None] + 0.02 * rng.standard_normal(
        (3, 30, 12, 16, 41)
    )
    fit = prism.fit_trajectories(
        xr.DataArray(
            values,
            {"day": [1, 2, 3], "time": times},
            ("day", "neuron", "stimulus", "trial", "time"),
        )
    )
    assert (fit.score.sel(system="prism") > 0.95).all() and (
        fit.score.sel(system="linear") < 0.9
    ).all()
    to_true = np.linalg.lstsq(
        np.pad(fit.trajectories.values.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1),
        paths.swapaxes(2, 3).reshape(-1, 2),
    )[0]
    points = fit.points.values @ to_true[:2] + to_true[2]
    inside = np.linalg.norm(points, axis=1) < 1.3
    assert_allclose(
        (fit.flow.values[0] @ to_true[:2])[inside], flow(points.T, 1).T[inside], atol=0.25
    )
    assert fit.similarity[0, 1] > 0.98 and fit.similarity[0, 2] < 0
    corrnet.write_flow(fit, tmp_path / "flow")
    assert (tmp_path / "flow.pdf").exists()


def test_the_trajectory_fit_runs_on_the_visual_cortex(real_data, tmp_path):
    options = {
        "variable": "D.neuron*",
        "axes": "neuron trial time",
        "times": "t",
        "stimulus": "TE.direction",
    }
    field = read(
        tmp_path,
        list((real_data / "visual-cortex").glob("*.mat")),
        window=(0, 1),
        time_course=True,
        **options,
    )
    assert_allclose(field.time_course.sel(time=slice(0, 0.99)).mean("time"), field.responses)
    assert (abs(prism.fit_trajectories(field.time_course.sel(time=slice(0, 1))).score) < 1).all()


def test_wrong_shapes_name_the_cause():
    with pytest.raises(corrnet.InputError, match="`instruction` has the shape"):
        PrismNetwork().run(STILL, instruction=STILL[:5])


STEPS = np.zeros((5, 2))
CONSTANT = np.ones((1, 3, 2, 4, 3)), None, ("day", "neuron", "stimulus", "trial", "time")


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda network: network.run(np.zeros(2)), "inputs"),
        (lambda network: network.run(STEPS[:0]), "inputs"),
        (lambda network: network.run(STEPS, start=[1, 2, 3]), "start"),
        (lambda network: prism.exponential_window(0), "steps"),
        (lambda network: prism.finite_window([1], [-1]), "past"),
        (lambda network: prism.imitate(network, np.negative, [1, 2, 3], 1), "start"),
        (lambda network: prism.imitate(network, np.negative, [1, 2], 1, step=0), "step"),
        (lambda network: prism.imitate(network, np.negative, 1, 1, inputs=STEPS), "51, 2"),
        (lambda network: prism.imitate(network, np.negative, 1, 1, inputs=np.sin), "inputs"),
        (
            lambda network: prism.imitate(network, np.negative, 1, 0.08, inputs=STEPS * np.nan),
            "finite numbers",
        ),
        (lambda network: prism.teach(network, prism.Supports(STEPS, STEPS), hold=0), "hold"),
        (lambda network: prism.Supports(STEPS, STEPS).density(0), "width"),
        (lambda network: prism.gradients(network, prism.Task(STEPS[None], STEPS[None])), "inputs"),
        (lambda network: prism.fit_trajectories(STEPS), "DataArray"),
        (lambda network: prism.fit_trajectories(xr.DataArray(*CONSTANT)), "constant"),
        (
            lambda network: prism.fit_trajectories(
                xr.DataArray(*CONSTANT).assign_coords(time=[0, 1, 1])
            ),
            "repeats",
        ),
    ],
)
def test_bad_arguments_are_named(call, name):
    with pytest.raises(corrnet.InputError, match=name):
        call(PrismNetwork(n_features=10))
