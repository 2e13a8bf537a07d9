"""One seed of every experiment, and of its controls."""

from collections.abc import Callable, Iterator
from functools import partial

from corrnet._seeds import generator
from corrnet.papers.points import Point, as_table
from corrnet.papers.split import periodic, perturbing, replaying, tracing
from corrnet.papers.split.bench import Bench, Control
from corrnet.results.tables import Tables, combine


def _on_a_sine(*chosen: str) -> Callable[[Bench], Iterator[Point]]:
    return partial(periodic.rules, chosen=chosen, names=["2 Hz"])


# What is run under each control: only what some claim reads.
RUNS: dict[Control, list[Callable[[Bench], Iterator[Point]]]] = {
    Control.NONE: [
        periodic.sines,
        periodic.confinement,
        perturbing.reaching,
        perturbing.finding,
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
        replaying.replay,
        periodic.rules,
        periodic.taught_rules,
        periodic.drift,
        periodic.drifting_rules,
        perturbing.reaching_rivals,
        periodic.drifting_basis,
        periodic.step_rotation,
    ],
    Control.NO_LEARNING: [
        periodic.sines,
        tracing.dimensions,
        replaying.replay,
        partial(periodic.rules, chosen=["split"], names=periodic.MAIN_TARGETS),
        partial(periodic.taught_rules, chosen=["split"]),
    ],
    Control.DEAD_OUTPUT: [replaying.replay],
    Control.NO_FEEDBACK: [
        tracing.gain_and_feedback,
        tracing.feedback_rank,
        tracing.deviation,
        _on_a_sine("predictive_coding"),
    ],
    Control.WITH_FEEDBACK: [periodic.sines, periodic.drift],
    Control.NO_CONSTRAINT: [
        periodic.sines,
        periodic.confinement,
        tracing.tracing,
        tracing.force_dimensions,
        tracing.spectra,
        tracing.gain,
        tracing.gain_and_feedback,
        tracing.learning_rate,
        tracing.noisy_targets,
        _on_a_sine("ideal_observer", "olms", "bayesian", "continuous"),
        perturbing.reaching_rivals,
    ],
    Control.MATCHED: [tracing.learning_rate],
    Control.FIXED_BASIS: [perturbing.finding],
    Control.STILL: [periodic.drifting_basis, periodic.step_rotation],
    Control.ALL_WITHIN: [perturbing.reaching],
    Control.CLEAN: [tracing.noisy_dimensions],
    Control.TAUGHT: [periodic.drifting_rules],
    Control.SPLIT_INSTEAD: [_on_a_sine("associative_memory", "ideal_observer")],
}


def run_part(size: str, part: int, seed: int) -> Tables:
    """The `points` of one part. A run that diverges is marked so, and stops nothing."""
    own_seed = int(generator(seed, "split experiments", part).integers(2**31))
    tables = []
    for control, experiments in RUNS.items():
        bench = Bench(own_seed, part, size == "full", control)
        points = (point for experiment in experiments for point in experiment(bench))
        tables.append({"points": as_table(points, control=control.value, part=part)})
    return combine(tables)
