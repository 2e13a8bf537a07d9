"""Experiments on tracing handwritten digits."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from corrnet._seeds import generator
from corrnet.models.split.network import SplitNetwork
from corrnet.papers.points import Point, trace
from corrnet.papers.split.bench import NETWORKS, Bench, errors, scored
from corrnet.papers.split.targets import DIGIT_STEPS, digits

N_DIGITS = 100  # in each part: 1,000 in all at full size
RATES = 0.003, 0.01, 0.03, 0.1, 0.3, 1.0
SWEEPS: dict[str, tuple[str, tuple]] = {
    "MSE by dimensions": ("n_dimensions", (3, 10, 50)),
    "MSE by Oja rate": ("basis_rate", (1e-5, 1e-4, 1e-3)),
    "MSE by units": ("n_units", (50, 200, 400)),
}


@cache
def _few(part: int, full: bool) -> np.ndarray:
    """The digits of a sweep, which repeats them at every point."""
    return digits(part * N_DIGITS, 12 if full else 4)


def _network(bench: Bench, kind: str, rule: str = "split", **options: Any) -> SplitNetwork:
    return bench.network(kind, rule, n_outputs=2, **options)


def tracing(bench: Bench) -> Iterator[Point]:
    """Fig. 4 and S1: SPLiT against FORCE, and over its sizes and Oja rate."""
    few = _few(bench.part, bench.full)
    many = digits(bench.part * N_DIGITS, N_DIGITS) if bench.full else few
    for kind in NETWORKS:
        network = _network(bench, kind)
        yield from scored("digits", "MSE", kind, "SPLiT", errors(network, many))
        yield from scored(
            "digits",
            "MSE",
            kind,
            "FORCE",
            errors(_network(bench, kind, "force"), many, teacher=False),
        )
        if not bench.part:
            output = np.asarray(network.run(few[:DIGIT_STEPS], record="output").output)
            yield from trace("digits", "Online trace", kind, output[:, 0], output[:, 1], step=10)
        for panel, (option, values) in SWEEPS.items():
            for value in values:
                yield from scored(
                    "digits",
                    panel,
                    kind,
                    value,
                    errors(_network(bench, kind, **{option: value}), few),
                )
    if not bench.part:
        yield from trace(
            "digits", "Online trace", "target", few[:DIGIT_STEPS, 0], few[:DIGIT_STEPS, 1], step=10
        )


def gain(bench: Bench) -> Iterator[Point]:
    """Fig. 5A-B and S4."""
    few = _few(bench.part, bench.full)
    for kind, value in product(NETWORKS, (0.5, 1.0, 1.5)):
        network = _network(bench, kind, gain=value)
        yield from scored("gain", "MSE", kind, value, errors(network, few))
        yield Point(
            "gain",
            "Feedback over recurrent input",
            kind,
            value,
            network.run(few[:DIGIT_STEPS]).drive_ratio,
        )


def learning_rate(bench: Bench) -> Iterator[Point]:
    """Fig. 5C-D and S5. Matching scales gain and feedback to the constrained variance."""
    few = _few(bench.part, bench.full)

    def spread(kind: str, **options: Any) -> float:
        run = _network(bench, kind, **options).run(few[:2000], record="activity")
        return float(np.asarray(run.activity).std())

    scales = np.geomspace(0.05, 1, 8)
    spreads = [spread("unconstrained", gain=1.5 * scale, feedback=scale) for scale in scales]
    scale = float(np.interp(spread("constrained"), spreads, scales))
    cases: dict[str, tuple[str, dict]] = {kind: (kind, {}) for kind in NETWORKS}
    cases["matched variance"] = "unconstrained", {"gain": 1.5 * scale, "feedback": scale}
    for (name, (kind, options)), rate in product(cases.items(), RATES):
        network = _network(bench, kind, rate=rate, **options)
        yield from scored("learning_rate", "MSE", name, rate, errors(network, few))
        yield Point(
            "learning_rate", "Update size", name, rate, network.run(few[:DIGIT_STEPS]).update_size
        )


def noisy_targets(bench: Bench) -> Iterator[Point]:
    """Fig. 6, S3 and S6, scored against the clean digits."""
    few = _few(bench.part, bench.full)
    noise = generator(bench.seed, "target noise").standard_normal(few.shape)
    for kind, variance in product(NETWORKS, (0.001, 0.01, 0.1, 1.0)):
        values = errors(_network(bench, kind, n_dimensions=3), few + variance**0.5 * noise, few)
        yield from scored("noisy_targets", "MSE by noise", kind, variance, values)
    for size in (3, 10, 50):
        values = errors(_network(bench, "constrained", n_dimensions=size), few + noise, few)
        yield from scored("noisy_targets", "MSE by dimensions", "constrained", size, values)
    for kind, rank in product(NETWORKS, (1, 2)):
        values = errors(_network(bench, kind, n_dimensions=3, feedback_rank=rank), few + noise, few)
        yield from scored("noisy_targets", "MSE by feedback rank", kind, f"rank {rank}", values)
    for feedback in (0.1, 0.3, 1.0):
        clean, noisy, moved = (
            _network(bench, "unconstrained", feedback=feedback) for _ in range(3)
        )
        moved.state = generator(bench.seed, "another start").normal(0, 0.5, len(moved.state))
        runs = zip((clean, noisy, moved), (few, few + noise, few), strict=True)
        first, *others = (
            np.asarray(each.run(target[:DIGIT_STEPS], record="activity").activity)
            for each, target in runs
        )
        for name, other in zip(("noisy target", "another start"), others, strict=True):
            yield Point(
                "noisy_targets",
                "Deviation of activity",
                name,
                feedback,
                np.linalg.norm(other - first, axis=1).mean(),
            )


def replay(bench: Bench) -> Iterator[Point]:
    """Fig. 7: one digit, trained ten times and then replayed."""
    digit = _few(bench.part, bench.full)[:DIGIT_STEPS]
    for kind in NETWORKS:
        network = _network(bench, kind, noise=0.001, rate=0.1)
        network.run(digit, repeats=10)
        for cycle in range(1, 7):
            yield Point("replay", "MSE, digit", kind, cycle, network.replay(digit).mse, "frozen")


EXPERIMENTS = tracing, gain, learning_rate, noisy_targets, replay
