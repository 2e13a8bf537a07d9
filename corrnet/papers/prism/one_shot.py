"""Experiments on kernels and one-shot learning. Each takes a seed, and whether to draw examples."""

from collections.abc import Iterator
from itertools import product
from typing import Literal

import numpy as np

from corrnet._seeds import generator
from corrnet.models.prism.network import INSTANT, PrismNetwork, exponential_window, finite_window
from corrnet.models.prism.supports import fit_flow, infinite_kernel, supports_of, teach
from corrnet.papers.points import Point, trace
from corrnet.papers.prism.cases import circle, limit_cycle, line_attractor, period

FREQUENCIES = 0.1, 0.5, 1, 2, 4, 10, 20, 50, 100


def kernels(seed: int, example: bool) -> Iterator[Point]:
    """The kernel's limit, and which functions each feature map can represent."""
    angles = np.linspace(0, np.pi, 46)
    for n_base, n_features in product((2, 10), (100, 500, 2000, 5000)):
        states = np.pad(np.c_[np.cos(angles), np.sin(angles)], ((0, 0), (0, n_base - 2)))
        network = PrismNetwork(n_base=n_base, n_features=n_features, seed=seed)
        error = network.kernel(states, states[:1]) - infinite_kernel(states, states[:1])
        yield Point(
            "kernels",
            "RMS from the infinite kernel",
            f"{n_base} base units",
            n_features,
            np.mean(error**2) ** 0.5,
        )
    grid = np.reshape(np.meshgrid(*[np.linspace(-1.5, 1.5, 12)] * 2), (2, -1)).T
    polar = np.arctan2(grid[:, 1], grid[:, 0])
    targets = {
        "of angle": 2 * np.cos(polar - np.pi / 4) + np.sin(5 * (polar - 2 * np.pi / 3)),
        "of height": np.cos(2 * grid[:, 1]),
    }
    for (features, nearest), (name, target) in product(
        {"rand_sig": 0.5, "biased": 0}.items(), targets.items()
    ):
        network = PrismNetwork(features=features, seed=seed)
        supports = circle(100) * generator(seed, "radii").uniform(nearest, 2, (100, 1))
        velocities = (target[:, None] - grid) / network.options.tau
        states, loadings = fit_flow(network, grid, velocities, supports, ridge=1e-8)
        error = network.kernel(grid, states) @ loadings[:, 0] - target
        yield Point(
            "kernels",
            "R² of a target function",
            features,
            name,
            1 - np.mean(error**2) / target.var(),
        )


def fixed_points(seed: int, example: bool) -> Iterator[Point]:
    """One support, three fixed points, and a one-bit memory."""
    network = PrismNetwork(features="kwta", gain=5, seed=seed)
    network.add_supports([[1, 0]], [[1.5, 0.4]])
    yield Point(
        "fixed_points",
        "Settled state",
        "kwta",
        "one support",
        network.run(np.zeros((500, 2)), start=[1, 0])[-1, 0],
    )
    features: Literal["rand_sig", "kwta"]
    for features, gain in ("rand_sig", 1), ("rand_sig", 100), ("kwta", 1):
        network = PrismNetwork(features=features, gain=gain, seed=seed)
        name = f"{features}, gain {gain}"
        network.add_supports(*fit_flow(network, circle(3), np.zeros((3, 2)), circle(3), ridge=1e-8))
        yield Point(
            "fixed_points",
            "Residual of three fixed points",
            name,
            "",
            abs(network.velocity(circle(3))).max() * network.options.tau,
        )
        paths = network.run(np.zeros((9, 300, 2)), start=1.6 * circle(9, 0.2)) if example else ()
        for index, path in enumerate(paths):
            points = trace("fixed_points", "Paths near them", name, path[:, 0], path[:, 1], step=5)
            yield from (point._replace(curve=index) for point in points)
    network, (inputs, instruction, test) = PrismNetwork(seed=seed), np.zeros((3, 250, 2))
    inputs[50:100, 1], inputs[150:200, 1] = 2, -2
    instruction[[99, 199], 1] = np.array([1, -1]) / network.options.dt
    test[[50, 150], 1] = 20, -20
    network.run(inputs, instruction=instruction)
    memory = network.run(test)[:, 1]
    yield from (
        Point("fixed_points", "Settled state", "rand_sig", name, memory[step])
        for name, step in (("bit set", 149), ("bit cleared", 249))
    )


def cycles(seed: int, example: bool) -> Iterator[Point]:
    """A taught limit cycle that is kicked, and the frequencies that a few supports can make."""
    inputs = np.zeros((4000, 2))
    inputs[500] = -5
    for hertz in (4, 1.5):
        network, name = PrismNetwork(seed=seed), f"{hertz:g} Hz"
        teach(network, limit_cycle(network, hertz))
        path = network.run(inputs, start=[1.3, 0])
        cycle = period(path[1000:, 0], network.options.dt)
        yield Point(
            "limit_cycle", "Achieved over wanted", name, "frequency", cycle and 1 / cycle / hertz
        )
        yield Point(
            "limit_cycle",
            "Achieved over wanted",
            name,
            "radius",
            np.linalg.norm(path[1000:], axis=1).mean() / 1.3,
        )
        if example:
            x, y = path[:1500].T
            yield from trace("limit_cycle", "Path with a kick", name, x, y, step=3)
    for n_supports, hertz in product((1, 3, 5, 15), FREQUENCIES):
        network = PrismNetwork(seed=seed)
        teach(network, limit_cycle(network, hertz, 1, n_supports))
        angles = 2 * np.pi * hertz * network.options.dt * np.arange(round(3000 / hertz))
        error = (
            network.run(np.zeros((len(angles), 2)), start=[1, 0])
            - np.c_[np.cos(angles), np.sin(angles)]
        )
        yield Point(
            "limit_cycle",
            "MSE over three periods",
            f"{n_supports} supports",
            hertz,
            np.mean(error**2),
        )


def integration(seed: int, example: bool) -> Iterator[Point]:
    """A line attractor that integrates noise."""
    noise = generator(seed, "integrated noise").standard_normal((30, 2001)) * (np.arange(2001) > 0)
    for n_supports in (3, 11, 21):
        network, name = PrismNetwork(seed=seed), f"{n_supports} supports"
        teach(network, line_attractor(network, n_supports), hold=100, pause=100)
        lengths = {0.5: 2001, 0.05: 501, 2: 501} if n_supports == 11 else {0.5: 2001}
        for spread, n_steps in lengths.items():
            inputs = np.stack([spread * noise[:, :n_steps], np.ones((30, n_steps))], axis=-1)
            wanted = network.circuit.leak * inputs[..., 0].cumsum(axis=1)
            errors = np.mean((network.run(inputs, start=[0, 1])[..., 0] - wanted) ** 2, axis=0)
            if spread == 0.5:
                yield from trace(
                    "line_attractor",
                    "MSE",
                    name,
                    np.arange(100, n_steps) / 1000,
                    errors[100:],
                    step=100,
                )
            if n_supports == 11:
                yield Point(
                    "line_attractor",
                    "MSE over the target's power",
                    name,
                    spread,
                    errors[:501].mean() / np.mean(wanted[:, :501] ** 2),
                )


def windows(seed: int, example: bool) -> Iterator[Point]:
    """One impulse under each plasticity window lays supports along the path."""
    inputs, instruction = np.zeros((2, 200, 2))
    inputs[:], instruction[100, 0] = np.c_[np.linspace(-1, 1, 200), np.ones(200)], 1000
    shapes = {
        "instant": INSTANT,
        "exponential": exponential_window(20),
        "two-sided": finite_window(np.arange(40, 0, -1), np.arange(39, 0, -1)),
    }
    for name, window in shapes.items():
        primal, dual = PrismNetwork(seed=seed), PrismNetwork(seed=seed)
        supports = supports_of(
            dual, primal.run(inputs, instruction=instruction, window=window), instruction, window
        )
        dual.add_supports(*supports)
        yield Point(
            "windows",
            "Largest difference of primal and dual weights",
            name,
            "",
            abs(primal.weights - dual.weights).max(),
        )
        if example:
            yield from trace(
                "windows", "Loading", name, supports.states[:, 0], supports.loadings[:, 0]
            )
            states, loadings = supports._replace(states=supports.states[:, :1]).density()
            yield from trace("windows", "Support density", name, states[:, 0], loadings[:, 0])


EXPERIMENTS = kernels, fixed_points, cycles, integration, windows
