"""Experiments on tracing handwritten digits, each with a new network."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from corrnet._seeds import generator
from corrnet.models.split.network import SplitNetwork
from corrnet.papers.points import Point, trace
from corrnet.papers.split.bench import Bench, Control, digits, scored

N_DIGITS = 100  # in each part: 1,000 in all at full size
RATES = 0.003, 0.01, 0.03, 0.1, 0.3, 1.0
DIMENSIONS, GAINS, FEEDBACKS = (3, 10, 50), (0.5, 1.0, 1.5), (0.0, 0.3, 1.0)
NEARLY_ALL = 190  # dimensions, of 200 units
VARIANCES = 0.001, 0.01, 0.1, 1.0


@cache
def some_digits(part: int, count: int) -> np.ndarray:
    """The first of a part's digits, (digit, step, 2)."""
    return digits(part * N_DIGITS, count).reshape(count, -1, 2)


def _few(bench: Bench) -> np.ndarray:
    """The digits of a sweep, which repeats them at every point."""
    return some_digits(bench.part, 12 if bench.full else 3)


def _network(bench: Bench, kind: str, **options: Any) -> SplitNetwork:
    return bench.network(kind, n_outputs=2, **options)


def _errors(
    bench: Bench, kind: str, paths: np.ndarray | None = None, variance: float = 0, **options: Any
) -> dict[str, float]:
    """The mean error over each digit's one second of learning, and over a second, frozen pass.

    The network is taught with noise of the given variance, and scored against the clean digit.
    """
    paths = _few(bench) if paths is None else paths
    spread = 0 if bench.control == Control.CLEAN else variance**0.5
    taught = generator(bench.seed, "target noise").normal(paths, spread)
    found = np.empty((len(paths), 2))
    for number, (clean, noisy) in enumerate(zip(paths, taught, strict=True)):
        network = _network(bench, kind, number=number, **options)
        outputs = [network.run(noisy, learn=on, record="output").output for on in (True, False)]
        found[number] = np.square(np.array(outputs) - clean).mean(axis=(1, 2))
    return dict(zip(("online", "frozen"), found.mean(axis=0), strict=True))


def _mean_of(measure: str, bench: Bench, kind: str, **options: Any) -> float:
    """The mean of one of a `Run`'s measures over the digits."""
    runs = (
        _network(bench, kind, number=number, **options).run(path)
        for number, path in enumerate(_few(bench))
    )
    return float(np.mean([getattr(run, measure) for run in runs]))


def tracing(bench: Bench) -> Iterator[Point]:
    """Fig. 4: SPLiT against FORCE, on all of a part's digits."""
    paths = some_digits(bench.part, N_DIGITS) if bench.full else _few(bench)
    for kind in bench.kinds:
        for name in "SPLiT", "FORCE":
            values = _errors(bench, kind, paths, rule=name.lower())
            yield from scored("digits", "MSE", kind, name, values)
        if bench.is_example:
            output = np.asarray(_network(bench, kind).run(paths[0], record="output").output)
            yield from trace("digits", "Online trace", kind, output[:, 0], output[:, 1], step=10)
    if bench.is_example:
        yield from trace(
            "digits", "Online trace", "target", paths[0, :, 0], paths[0, :, 1], step=10
        )


def dimensions(bench: Bench) -> Iterator[Point]:
    """Fig. 4B: SPLiT's error by the number of dimensions."""
    for kind, size in product(bench.kinds, DIMENSIONS):
        values = _errors(bench, kind, n_dimensions=size)
        yield from scored("digits", "MSE of SPLiT", kind, size, values)


def force_dimensions(bench: Bench) -> Iterator[Point]:
    """Fig. 4C-D: FORCE's error by the number of dimensions."""
    for kind, size in product(bench.kinds, (*DIMENSIONS, NEARLY_ALL)):
        values = _errors(bench, kind, rule="force", n_dimensions=size)
        yield from scored("digits", "MSE of FORCE", kind, size, values)


def sweeps(bench: Bench) -> Iterator[Point]:
    """S1: over the Oja rate and the number of units."""
    for kind in bench.kinds:
        for rate in 1e-4, 1e-3, 1e-2, 1e-1:
            values = _errors(bench, kind, basis_rate=rate)
            yield from scored("digits", "MSE by Oja rate", kind, rate, values)
        for size in 50, 200, 400:
            yield from scored(
                "digits", "MSE by units", kind, size, _errors(bench, kind, n_units=size)
            )


def spectra(bench: Bench) -> Iterator[Point]:
    """Fig. 5A: the eigenvalues of the recurrent weights, without the constrained ones' zeros."""
    for kind, value in product(bench.kinds, GAINS):
        roots = np.linalg.eigvals(bench.network(kind, gain=value).circuit.recurrent)
        yield Point("spectra", "Spectral radius", kind, value, np.abs(roots).max())
        if bench.is_example:
            yield from trace(
                "spectra", f"Imaginary part, gain {value}", kind, roots.real, roots.imag
            )


def gain(bench: Bench) -> Iterator[Point]:
    """Fig. 5B and S4B: the error, and the feedback's weight in the input, by recurrent gain."""
    for kind, value in product(bench.kinds, GAINS):
        yield from scored("gain", "MSE", kind, value, _errors(bench, kind, gain=value))
        ratio = _mean_of("drive_ratio", bench, kind, gain=value)
        yield Point("gain", "Feedback over recurrent input", kind, value, ratio)


def gain_and_feedback(bench: Bench) -> Iterator[Point]:
    """S4A: the constrained network's error by recurrent gain and feedback."""
    for feedback, value in product(FEEDBACKS, GAINS):
        values = _errors(bench, "constrained", gain=value, feedback=feedback)
        yield from scored("gain", "MSE, constrained", f"feedback {feedback:g}", value, values)


def learning_rate(bench: Bench) -> Iterator[Point]:
    """Fig. 5C-D and S5: the error and the size of the updates, by learning rate."""
    cases: dict[str, tuple[str, dict]] = {kind: (kind, {}) for kind in bench.kinds}
    if not bench.control:
        cases["matched variance"] = "unconstrained", _matched(bench)
    elif bench.control == Control.MATCHED:
        cases = {"constrained": ("unconstrained", _matched(bench))}
    for (name, (kind, options)), rate in product(cases.items(), RATES):
        values = _errors(bench, kind, rate=rate, **options)
        yield from scored("learning_rate", "MSE", name, rate, values)
        size = _mean_of("update_size", bench, kind, rate=rate, **options)
        yield Point("learning_rate", "Update size", name, rate, size)


def _matched(bench: Bench) -> dict[str, float]:
    """Gain and feedback, scaled alike, that give unconstrained units the constrained variance."""

    def scaled(scale: float) -> dict[str, float]:
        return {"gain": 1.5 * scale, "feedback": scale}

    def spread(kind: str, **options: Any) -> float:
        run = _network(bench, kind, **options).run(_few(bench)[0], record="activity")
        return float(np.asarray(run.activity)[200:].std())  # once the first state has faded

    scales = np.geomspace(0.02, 1, 10)
    spreads = [spread("unconstrained", **scaled(scale)) for scale in scales]
    return scaled(float(np.interp(spread("constrained"), spreads, scales)))


def noisy_targets(bench: Bench) -> Iterator[Point]:
    """Fig. 6B: the error by the variance of the noise in the target."""
    for kind, variance in product(bench.kinds, VARIANCES):
        values = _errors(bench, kind, variance=variance)
        yield from scored("noisy_targets", "MSE by noise", kind, variance, values)


def noisy_dimensions(bench: Bench) -> Iterator[Point]:
    """Fig. 6C: the error on a noisy target, by the number of dimensions."""
    for size in DIMENSIONS:
        values = _errors(bench, "constrained", variance=1, n_dimensions=size)
        yield from scored("noisy_targets", "MSE by dimensions", "constrained", size, values)


def feedback_rank(bench: Bench) -> Iterator[Point]:
    """S6, in the unconstrained network. A digit has two coordinates, so the full rank is 2."""
    cases: dict[str, dict[str, Any]] = {f"rank {rank}": {"feedback_rank": rank} for rank in (1, 2)}
    cases["no feedback"] = {"feedback": 0}
    for (name, options), variance in product(cases.items(), VARIANCES):
        values = _errors(bench, "unconstrained", variance=variance, **options)
        yield from scored("feedback", "MSE, unconstrained", name, variance, values)


def deviation(bench: Bench) -> Iterator[Point]:
    """S3: how far activity is moved by noise in the target, and by another first state."""
    clean = _few(bench)[0]
    noisy = generator(bench.seed, "target noise").normal(clean)
    for feedback in 0.1, 0.3, 1.0:
        networks = [_network(bench, "unconstrained", feedback=feedback) for _ in range(3)]
        start = generator(bench.seed, "another start").normal(0, 0.5, len(networks[2].state))
        networks[2].state = start
        first, *others = (
            np.asarray(network.run(target, record="activity").activity)
            for network, target in zip(networks, (clean, noisy, clean), strict=True)
        )
        for name, other in zip(("noisy target", "another start"), others, strict=True):
            distance = np.linalg.norm(other - first, axis=1).mean()
            yield Point("feedback", "Deviation of activity", name, feedback, distance)
