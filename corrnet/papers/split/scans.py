"""SPLiT's experiments on sines, attractors, reaches and replay; `tracing` has those on digits.

`RUNS` says which experiments are run under each control.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from corrnet._seeds import generator
from corrnet.models.split.network import SplitNetwork
from corrnet.models.split.options import RATES
from corrnet.papers.points import Point, as_table, trace
from corrnet.papers.split import tracing
from corrnet.papers.split.bench import (
    RIVALS,
    Bench,
    Control,
    activity_basis,
    attractor,
    errors,
    mean_angle,
    reaches,
    scored,
    sine,
)
from corrnet.papers.split.tracing import some_digits
from corrnet.results.tables import Tables, combine

MAIN_TARGETS = "2 Hz", "Lorenz", "Rössler"  # those of Fig. 8
SPEEDS, TURNS = (9, 45), (25, 50, 80)  # degrees a second, and degrees
BASES = {"adaptive": True, "fixed": "decoder"}  # what learns

PERTURBATIONS = {"within": 0, "outside 45°": 45, "outside 90°": 90}
STARTS = 30, 60, 90  # degrees between the first basis and the manifold

# These were tuned: a fast decoder chases its target, and so cannot replay it.
REPLAY_RATE, REPLAY_NOISE = 0.03, 0.001
CYCLES = {"sine": 55, "digit": 6}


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


def _reaches(bench: Bench) -> np.ndarray:
    """A target of ten seconds of reaches."""
    return reaches(50, generator(bench.seed, "reaches"))


def _recovery(network: SplitNetwork, target: np.ndarray) -> dict[str, float]:
    """Pause the output weights for 1.6 s, and score the rest of the target."""
    paused, after = np.split(target, [1600])
    network.run(paused, learn="basis" if network.options.rule == "split" else False)
    return {"frozen": network.copy().run(after, learn=False).mse, "online": network.run(after).mse}


def reaching(bench: Bench) -> Iterator[Point]:
    """Fig. 3: SPLiT's decoder is perturbed halfway through."""
    before, after = np.split(_reaches(bench), 2)
    for kind in bench.kinds:
        trained = bench.network(kind, n_outputs=2)
        trained.run(before)
        yield from scored("reaching", "MSE", kind, "none", _recovery(trained.copy(), after))
        for number, (name, degrees) in enumerate(PERTURBATIONS.items()):
            network = trained.copy()
            if degrees and bench.control != Control.ALL_WITHIN:
                network.perturb_outside(degrees)
            else:
                for _ in range(number + 1):  # copies draw the same rotations, in the same order
                    network.perturb_within()
            yield from scored("reaching", "MSE", kind, name, _recovery(network, after))


def reaching_rivals(bench: Bench) -> Iterator[Point]:
    """S10, whose caption calls the constrained network "within" and the other "outside"."""
    before, after = np.split(_reaches(bench), 2)
    for kind, rule in product(bench.kinds, RIVALS):
        trained = bench.network(kind, rule, n_outputs=2)
        trained.run(before)
        for degrees in (45, 90) if bench.full else (90,):
            network = trained.copy()
            network.perturb_outside(degrees)
            values = _recovery(network, after)
            yield from scored("reaching_rules", f"MSE, {kind}", rule, f"{degrees}°", values)


def finding(bench: Bench) -> Iterator[Point]:
    """S2: a basis that starts at an angle to the manifold."""
    targets = {"reaches": _reaches(bench), "sine": sine(2, 10)}
    for (task, target), degrees in product(targets.items(), STARTS):
        network, series = bench.network(n_outputs=target.shape[1]), f"from {degrees}°"
        network.perturb_outside(degrees)
        yield from scored("finding", "MSE", series, task, errors(network.copy(), target))
        for second in range(11):
            if second:
                network.run(target[1000 * (second - 1) : 1000 * second])
            angle = mean_angle(network.basis, network.manifold)
            yield Point("finding", f"Angle of V to U, {task} (°)", series, second, angle)


def replay(bench: Bench) -> Iterator[Point]:
    """Fig. 7: after 10 s of training, each cycle's error over that of a silent output."""
    targets = {"sine": sine(2, 0.5), "digit": some_digits(bench.part, 1)[0]}
    for kind, (name, cycle) in product(bench.kinds, targets.items()):
        network = bench.network(
            kind, n_outputs=cycle.shape[1], noise=REPLAY_NOISE, rate=REPLAY_RATE
        )
        network.run(cycle, repeats=10_000 // len(cycle))
        for number in range(1, CYCLES[name] + 1):
            error = network.replay(cycle).mse / np.mean(cycle**2)
            yield Point("replay", f"Relative error, {name}", kind, number, error)


def _on_a_sine(*chosen: str) -> Callable[[Bench], Iterator[Point]]:
    return partial(rules, chosen=chosen, names=["2 Hz"])


# What is run under each control: only what some claim reads.
RUNS: dict[Control, list[Callable[[Bench], Iterator[Point]]]] = {
    Control.NONE: [
        sines,
        confinement,
        reaching,
        finding,
        tracing.tracing,
        tracing.dimensions,
        tracing.force_dimensions,
        tracing.sweeps,
        tracing.spectra,
        tracing.gain,
        tracing.gain_and_feedback,
        tracing.learning_rate,
        tracing.noisy_targets,
        tracing.noisy_dimensions,
        tracing.feedback_rank,
        tracing.deviation,
        replay,
        rules,
        taught_rules,
        drift,
        drifting_rules,
        reaching_rivals,
        drifting_basis,
        step_rotation,
    ],
    Control.NO_LEARNING: [
        sines,
        tracing.dimensions,
        replay,
        partial(rules, chosen=["split"], names=MAIN_TARGETS),
        partial(taught_rules, chosen=["split"]),
    ],
    Control.DEAD_OUTPUT: [replay],
    Control.NO_FEEDBACK: [
        tracing.gain_and_feedback,
        tracing.feedback_rank,
        tracing.deviation,
        _on_a_sine("predictive_coding"),
    ],
    Control.WITH_FEEDBACK: [sines, drift],
    Control.NO_CONSTRAINT: [
        sines,
        confinement,
        tracing.tracing,
        tracing.force_dimensions,
        tracing.spectra,
        tracing.gain,
        tracing.gain_and_feedback,
        tracing.learning_rate,
        tracing.noisy_targets,
        _on_a_sine("ideal_observer", "olms", "bayesian", "continuous"),
        reaching_rivals,
    ],
    Control.MATCHED: [tracing.learning_rate],
    Control.FIXED_BASIS: [finding],
    Control.STILL: [drifting_basis, step_rotation],
    Control.ALL_WITHIN: [reaching],
    Control.CLEAN: [tracing.noisy_dimensions],
    Control.TAUGHT: [drifting_rules],
    Control.SPLIT_INSTEAD: [_on_a_sine("associative_memory", "ideal_observer")],
}


def run_part(size: str, part: int, seed: int) -> Tables:
    """Run every experiment and control with the seed of one `part`, and return `points`.

    A run that diverges is marked as such, and the others go on.
    """
    own_seed = int(generator(seed, "split experiments", part).integers(2**31))
    tables = []
    for control, experiments in RUNS.items():
        bench = Bench(own_seed, part, size == "full", control)
        points = (point for experiment in experiments for point in experiment(bench))
        tables.append({"points": as_table(points, control=control.value, part=part)})
    return combine(tables)
