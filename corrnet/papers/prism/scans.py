"""PRISM's experiments: kernels, one-shot learning, online learning and the instructor.

Each runs beside its control. Those in `EXPERIMENTS` take a seed, and whether to keep example traces
for the figures.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, product
from typing import Literal

import numpy as np

from corrnet._seeds import generator
from corrnet.models.prism.imitation import imitate
from corrnet.models.prism.network import INSTANT, PrismNetwork, exponential_window, finite_window
from corrnet.models.prism.supports import Supports, fit_flow, infinite_kernel, supports_of, teach
from corrnet.models.prism.training import train_instructor, train_weights
from corrnet.papers.points import Point, as_table, trace
from corrnet.papers.prism import cases
from corrnet.papers.prism.cases import (
    CONTROL,
    EXPERIMENT,
    FREQUENCIES,
    LATE,
    LONG_HOLD,
    PROMPT,
    SHORT_HOLD,
    circle,
    limit_cycle,
    line,
    line_attractor,
    period,
    series_of,
)
from corrnet.results.tables import Tables

LEARNING = {EXPERIMENT: 1, CONTROL: 0}  # the factor on every instructive signal
DISTINCT = {EXPERIMENT: None, CONTROL: 3}  # further impulses only repeat the first three states
PUSH = 0.3  # across the line attractor

STEP = 0.05
HOLD_FEATURES = {"quick": 300, "full": 2000}
SCANNED_LAGS = {"quick": (PROMPT, LATE), "full": (PROMPT, 1, 5, 10, 20, LATE, 150, 400)}


def kernels(seed: int, example: bool) -> Iterator[Point]:
    """How closely many features approach the infinite kernel; the control's gain is too small."""
    angles = np.linspace(0, np.pi, 46)
    for (variant, gain), n_base, n_features in product(
        {EXPERIMENT: 100, CONTROL: 1}.items(), (2, 10), (100, 500, 2000, 5000)
    ):
        states = np.pad(np.c_[np.cos(angles), np.sin(angles)], ((0, 0), (0, n_base - 2)))
        network = PrismNetwork(n_base=n_base, n_features=n_features, gain=gain, seed=seed)
        error = network.kernel(states, states[:1]) - infinite_kernel(states, states[:1])
        name, rms = f"{n_base} base units", np.mean(error**2) ** 0.5
        yield Point("kernels", "RMS from the infinite kernel", name, n_features, rms, variant)


def expressivity(seed: int, example: bool) -> Iterator[Point]:
    """Which functions each feature map can represent; the control shuffles their values."""
    grid = np.reshape(np.meshgrid(*[np.linspace(-1.5, 1.5, 12)] * 2), (2, -1)).T
    polar = np.arctan2(grid[:, 1], grid[:, 0])
    of_direction = 2 * np.cos(polar - np.pi / 4) + np.sin(5 * (polar - 2 * np.pi / 3))
    targets = (
        ("of direction", of_direction, EXPERIMENT),
        ("of height", np.cos(2 * grid[:, 1]), EXPERIMENT),
        ("of direction", generator(seed, "shuffled target").permutation(of_direction), CONTROL),
    )
    for (features, nearest), (name, target, variant) in product(
        {"rand_sig": 0.5, "biased": 0}.items(), targets
    ):
        network = PrismNetwork(features=features, seed=seed)
        supports = circle(100) * generator(seed, "radii").uniform(nearest, 2, (100, 1))
        velocities = (target[:, None] - grid) / network.options.tau
        states, loadings = fit_flow(network, grid, velocities, supports, ridge=1e-8)
        error = network.kernel(grid, states) @ loadings[:, 0] - target
        explained = 1 - np.mean(error**2) / target.var()
        yield Point("kernels", "R² of a target function", features, name, explained, variant)


def fixed_points(seed: int, example: bool) -> Iterator[Point]:
    """One support's attractor, a one-bit memory, and the flow around three fixed points."""
    for variant, factor in LEARNING.items():
        network = PrismNetwork(features="kwta", gain=5, seed=seed)
        network.add_supports([[1, 0]], factor * np.array([[1.5, 0.4]]))
        path = network.run(np.zeros((500, 2)), start=[1, 0])
        point = partial(Point, "fixed_points", "After one impulse", "kwta", variant=variant)
        yield point("distance", float(np.linalg.norm(path[-1])))
        yield point("movement", np.linalg.norm(path[-100:] - path[-1], axis=1).max())

        network, (inputs, instruction, test) = PrismNetwork(seed=seed), np.zeros((3, 250, 2))
        inputs[50:100, 1], inputs[150:200, 1] = 2, -2
        instruction[[99, 199], 1] = factor * np.array([1, -1]) / network.options.dt
        test[[50, 150], 1] = 20, -20
        network.run(inputs, instruction=instruction)
        memory = network.run(test)[:, 1]
        for name, step in ("bit set", 149), ("bit cleared", 249):
            yield Point("fixed_points", "Stored state", "rand_sig", name, memory[step], variant)
    if not example:
        return
    features: Literal["rand_sig", "kwta"]
    for features, gain in ("rand_sig", 1), ("rand_sig", 100), ("kwta", 1):
        network = PrismNetwork(features=features, gain=gain, seed=seed)
        name = f"{features}, gain {gain}"
        network.add_supports(*fit_flow(network, circle(3), np.zeros((3, 2)), circle(3), ridge=1e-8))
        for index, path in enumerate(
            network.run(np.zeros((9, 300, 2)), start=1.6 * circle(9, 0.2))
        ):
            x, y = path.T
            points = trace("fixed_points", "Paths near three fixed points", name, x, y, step=5)
            yield from (point._replace(curve=index) for point in points)


def cycles(seed: int, example: bool) -> Iterator[Point]:
    """The frequency and radius of a taught limit cycle, after a kick pushes the state off it."""
    inputs = np.zeros((4000, 2))
    inputs[500] = -5
    for (variant, factor), hertz in product(LEARNING.items(), (4, 1.5)):
        network, name = PrismNetwork(seed=seed), f"{hertz:g} Hz"
        states, loadings = limit_cycle(network, hertz)
        teach(network, Supports(states, factor * loadings))
        path = network.run(inputs, start=[1.3, 0])
        cycle = period(path[1000:, 0], network.options.dt)
        point = partial(Point, "limit_cycle", "Achieved over wanted", name, variant=variant)
        yield point("frequency", cycle and 1 / cycle / hertz)
        yield point("radius", np.linalg.norm(path[1000:], axis=1).mean() / 1.3)
        if example and variant == EXPERIMENT:
            x, y = path[:1500].T
            yield from trace("limit_cycle", "Path with a kick", name, x, y, step=3)


def frequencies(seed: int, example: bool) -> Iterator[Point]:
    """The frequencies that a few supports can make."""
    for (variant, n_distinct), n_supports, hertz in product(
        DISTINCT.items(), (1, 3, 5, 15), FREQUENCIES
    ):
        network, name = PrismNetwork(seed=seed), series_of(n_supports)
        teach(network, limit_cycle(network, hertz, 1, n_supports, n_distinct))
        angles = 2 * np.pi * hertz * network.options.dt * np.arange(round(3000 / hertz))
        path = network.run(np.zeros((len(angles), 2)), start=[1, 0])
        error = np.mean((path - np.c_[np.cos(angles), np.sin(angles)]) ** 2)
        yield Point("limit_cycle", "MSE over three periods", name, hertz, error, variant)


def integration(seed: int, example: bool) -> Iterator[Point]:
    """A line attractor that integrates noise, by its supports and by the size of the noise."""
    noise = generator(seed, "integrated noise").standard_normal((30, 2001)) * (np.arange(2001) > 0)
    for (variant, n_distinct), n_supports in product(DISTINCT.items(), (3, 11, 21)):
        errors, _ = _integrate(_taught_line(seed, n_supports, n_distinct), 0.5 * noise)
        name, times = series_of(n_supports), np.arange(100, 2001) / 1000
        yield from trace("line_attractor", "MSE", name, times, errors[100:], variant, 100)
    networks = {EXPERIMENT: _taught_line(seed), CONTROL: PrismNetwork(seed=seed)}
    for (variant, network), spread in product(networks.items(), (0.05, 0.5, 2)):
        errors, power = _integrate(network, spread * noise[:, :501])
        panel, share = "MSE over the target's power", errors.mean() / power
        yield Point("line_attractor", panel, series_of(11), spread, share, variant)


def stability(seed: int, example: bool) -> Iterator[Point]:
    """Whether states that are pushed off the line attractor return to it.

    A network that has learnt nothing returns too, through its leak, so it is no control. The
    control has biased features, and is fitted to stand still beside the line as well as on it.
    """
    band = np.concatenate([line(20, height) for height in np.linspace(0.5, 1.5, 7)])
    neutral = PrismNetwork(features="biased", gain=1, seed=seed)
    neutral.add_supports(*fit_flow(neutral, band, 0 * band, band, inputs=[0, 1]))
    for variant, network in {EXPERIMENT: _taught_line(seed), CONTROL: neutral}.items():
        for name, share in pushed_off_the_line(network).items():
            panel = "Share left after a push"
            yield Point("line_attractor", panel, series_of(11), name, share, variant)


def pushed_off_the_line(network: PrismNetwork) -> dict[str, float]:
    """What is left, after ten time constants, of the push and of the spread along the line."""
    starts = np.array([*product(np.linspace(-1, 1, 5), (1 - PUSH, 1 + PUSH))])
    ends = network.run(np.tile([0, 1], (len(starts), 101, 1)), start=starts)[:, -1]
    return {
        "across the line": abs(ends[:, 1] - 1).max() / PUSH,
        "along the line": np.ptp(ends[:, 0]) / np.ptp(starts[:, 0]),
    }


def _taught_line(seed: int, n_supports: int = 11, n_distinct: int | None = None) -> PrismNetwork:
    network = PrismNetwork(seed=seed)
    teach(network, line_attractor(network, n_supports, n_distinct), hold=100, pause=100)
    return network


def _integrate(network: PrismNetwork, noise: np.ndarray) -> tuple[np.ndarray, float]:
    """The MSE at each step of (run, step) noise, and the mean square of its true integral."""
    wanted = network.circuit.leak * noise.cumsum(axis=1)
    states = network.run(np.stack([noise, np.ones_like(noise)], axis=-1), start=[0, 1])
    return np.mean((states[..., 0] - wanted) ** 2, axis=0), float(np.mean(wanted**2))


def windows(seed: int, example: bool) -> Iterator[Point]:
    """The supports that one impulse lays under each plasticity window; only an illustration."""
    if not example:
        return
    inputs, instruction = np.zeros((2, 200, 2))
    inputs[:], instruction[100, 0] = np.c_[np.linspace(-1, 1, 200), np.ones(200)], 1000
    shapes = {
        "instant": INSTANT,
        "exponential": exponential_window(20),
        "two-sided": finite_window(np.arange(40, 0, -1), np.arange(39, 0, -1)),
    }
    for name, window in shapes.items():
        network = PrismNetwork(seed=seed)
        path = network.run(inputs, instruction=instruction, window=window)
        supports = supports_of(network, path, instruction, window)
        yield from trace("windows", "Loading", name, supports.states[:, 0], supports.loadings[:, 0])
        states, loadings = supports._replace(states=supports.states[:, :1]).density()
        yield from trace("windows", "Support density", name, states[:, 0], loadings[:, 0])


EXPERIMENTS = (
    kernels,
    expressivity,
    fixed_points,
    cycles,
    frequencies,
    integration,
    stability,
    windows,
)


def run_part(size: str, part: int, seed: int) -> Tables:
    """Run every experiment with the seed of one `part`, and return the table `points`."""
    own_seed = int(generator(seed, "prism experiments", part).integers(2**31))
    points = chain(
        *(experiment(own_seed, not part) for experiment in (*EXPERIMENTS, _oscillator)),
        _descent(own_seed, HOLD_FEATURES[size]),
        _instructor(own_seed, HOLD_FEATURES[size], () if part else SCANNED_LAGS[size]),
    )
    return {"points": as_table(points, part=part)}


def _oscillator(seed: int, example: bool) -> Iterator[Point]:
    """Each learner's free run after online learning, and before it as the control."""
    for name, own in {"leaky": None, "bistable": cases.bistable}.items():
        output = generator(seed, "outputs").standard_normal((2, 10))
        trained, untrained = (cases.imitator(seed=seed, output=output) for _ in range(2))
        learner, reference = imitate(trained, cases.van_der_pol, [2, 0], 400, own=own, step=STEP)
        squares = np.sum((learner - reference)[1:] ** 2, axis=1)
        times, errors = 20 * np.arange(1, 21), squares.reshape(20, -1).mean(axis=1) ** 0.5
        yield from trace("van_der_pol", "RMS error while learning", name, times, errors)
        for variant, network in {EXPERIMENT: trained, CONTROL: untrained}.items():
            learner, reference = imitate(
                network, cases.van_der_pol, [1, 0], 200, feedback=0, rate=0, own=own, step=STEP
            )
            late = learner[len(learner) // 2 :, 0]
            point = partial(Point, "van_der_pol", "Learnt over true", name, variant=variant)
            yield point("period", cases.period(late, STEP) / cases.VAN_DER_POL_PERIOD)
            # Only the last 20 units, so that a dying oscillation does not count.
            yield point("peak", abs(late[-round(20 / STEP) :]).max() / cases.VAN_DER_POL_PEAK)
            if example and variant == EXPERIMENT:
                paths = {name: learner} if own else {name: learner, "target": reference}
                for series, path in paths.items():
                    x, y = path[: round(30 / STEP)].T
                    yield from trace("van_der_pol", "Path after learning", series, x, y)


def _descent(seed: int, n_features: int) -> Iterator[Point]:
    """BPTT and e-prop on a short and a long hold. Epoch 0 is the loss without learning."""
    rules = {"BPTT": (False, 2), "e-prop": (True, 1)}
    for delay, (name, (eprop, n_base)) in product((SHORT_HOLD, LONG_HOLD), rules.items()):
        network = cases.holder(n_base, n_features=n_features, seed=seed)
        task = cases.hold_task(delay, n_base)
        losses = np.append(train_weights(network, task, eprop=eprop), task.loss(network))
        yield from trace("hold", "Loss", name, np.arange(len(losses)), losses, f"hold {delay}", 20)


def _instructor(seed: int, n_features: int, scanned: tuple[int, ...]) -> Iterator[Point]:
    """The long hold, with prompt and with late signals, and its final loss at the `scanned` lags.

    Trial 0 is the loss without any signal.
    """
    task, names = cases.hold_task(LONG_HOLD, 1), {PROMPT: "prompt signals", LATE: "late signals"}
    for lag in sorted({*names, *scanned}):
        network = cases.holder(1, n_features=n_features, seed=seed)
        untrained = task.loss(network)
        amplitudes, losses = train_instructor(network, task, cases.after_cues(lag, 1))
        if lag in scanned:
            yield Point("hold", "Final test loss", "signals at each lag", lag, losses[-1])
        if not (name := names.get(lag)):
            continue
        trials, variant = np.arange(len(losses) + 1), f"hold {LONG_HOLD}"
        yield from trace("hold", "Test loss", name, trials, np.append(untrained, losses), variant)
        largest = abs(amplitudes).max(axis=1)
        yield from trace("hold", "Largest amplitude", name, trials[1:], largest, variant)
