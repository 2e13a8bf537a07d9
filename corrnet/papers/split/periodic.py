"""Experiments on sines and attractors."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from corrnet.models.split.network import RATES
from corrnet.papers.points import Point, trace
from corrnet.papers.split.bench import Bench, Control, activity_basis, errors, mean_angle, scored
from corrnet.papers.split.targets import attractor, sine

MAIN_TARGETS = "2 Hz", "Lorenz", "Rössler"  # those of Fig. 8
SPEEDS, TURNS = (9, 45), (25, 50, 80)  # degrees a second, and degrees
BASES = {"adaptive": True, "fixed": "decoder"}  # what learns


def sines(bench: Bench) -> Iterator[Point]:
    """Fig. 2: a sine, with and without feedback, against FORCE."""
    target, times = sine(2, bench.seconds), np.arange(1000) / 1000
    for kind in bench.kinds:
        network = bench.network(kind)
        cases = {
            "SPLiT": errors(network, target),
            "no feedback": errors(bench.network(kind, feedback=0), target),
            "FORCE": errors(bench.network(kind, "force"), target),
        }
        for name, values in cases.items():
            yield from scored("sine", "MSE", kind, name, values)
        if bench.is_example:
            output = np.asarray(network.run(target[:1000], learn=False, record="output").output)
            yield from trace("sine", "Frozen output", kind, times, output[:, 0], step=10)
    if bench.is_example:
        yield from trace("sine", "Frozen output", "target", times, target[:1000, 0], step=10)


def confinement(bench: Bench) -> Iterator[Point]:
    """Fig. 2: whether activity stays in one subspace."""
    for kind in bench.kinds:
        network = bench.network(kind)
        windows = np.split(np.asarray(network.run(sine(2, 2), record="activity").activity), 20)
        first, *later = (activity_basis(each, network.options.n_dimensions) for each in windows)
        for window, basis in enumerate(later, 1):
            angle = mean_angle(first, basis)
            yield Point("confinement", "Angle to the first 100 ms (°)", kind, window / 10, angle)


def rules(
    bench: Bench, chosen: Sequence[str] = tuple(RATES), names: Sequence[str] | None = None
) -> Iterator[Point]:
    """Fig. 8 and S7: each rule on each target."""
    names = names or MAIN_TARGETS + (("1 Hz", "5 Hz", "10 Hz") if bench.full else ())
    for kind, rule, name in product(bench.kinds, chosen, names):
        values = errors(bench.network(kind, rule), _target(name, bench.seconds))
        yield from scored("rules", f"MSE, {kind}", rule, name, values)


def taught_rules(bench: Bench, chosen: Sequence[str] = tuple(RATES)) -> Iterator[Point]:
    """Fig. 8 as an equal contest, in which every rule's network is fed the target."""
    for rule, name in product(chosen, MAIN_TARGETS):
        values = errors(bench.network(rule=rule), _target(name, bench.seconds), teacher=True)
        yield from scored("rules", "MSE, constrained, all taught", rule, name, values)


def _target(name: str, seconds: int) -> np.ndarray:
    hertz = name.removesuffix(" Hz")
    return sine(int(hertz), seconds) if hertz.isdigit() else attractor(name, seconds)


def drift(bench: Bench) -> Iterator[Point]:
    """S8: a turning manifold, by the strength of the feedback."""
    for feedback in 0, 0.1, 1:
        values = errors(bench.network(drift=SPEEDS[0], feedback=feedback), sine(1, bench.seconds))
        yield from scored("drift", "MSE by feedback", "split", f"{feedback:g}", values)


def drifting_rules(bench: Bench) -> Iterator[Point]:
    """S9: a turning manifold, under each rule."""
    options: dict[str, Any] = {"teacher": True} if bench.control == Control.TAUGHT else {}
    for rule in RATES:
        network = bench.network(rule=rule, drift=SPEEDS[0])
        values = errors(network, sine(1, bench.seconds), **options)
        yield from scored("drift", "MSE by rule", rule, f"{SPEEDS[0]}°/s", values)


def drifting_basis(bench: Bench) -> Iterator[Point]:
    """S11: a turning manifold, with the basis adaptive or fixed."""
    target = sine(1, bench.seconds)
    for speed, (basis, learn) in product(SPEEDS, BASES.items()):
        network, x = bench.network(drift=speed), f"{speed}°/s"
        yield from scored(
            "basis", "MSE under drift", basis, x, errors(network, target, learn=learn)
        )
        activity = network.run(target[:100], learn=False, record="activity").activity
        angle = mean_angle(activity_basis(activity, 1), network.basis)
        yield Point("basis", "Angle of activity to V (°)", basis, x, angle)


def step_rotation(bench: Bench) -> Iterator[Point]:
    """S12: the manifold turns at once, after training."""
    trained = bench.network()
    trained.run(sine(1, bench.seconds))
    for degrees, (basis, learn) in product(TURNS, BASES.items()):
        network = trained.copy()
        network.turn_manifold(0 if bench.control == Control.STILL else degrees)
        values = errors(network, sine(1, 2), learn=learn)
        yield from scored("basis", "MSE after a turn", basis, f"{degrees}°", values)
