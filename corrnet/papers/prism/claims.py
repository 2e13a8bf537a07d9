"""PRISM's claims. Each criterion is ours, and judges one seed of an experiment or its control."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.papers.claims import Claim, over_seeds
from corrnet.papers.points import DIVERGED, shown
from corrnet.papers.prism.cases import (
    CONTROL,
    EXPERIMENT,
    FREQUENCIES,
    LATE,
    LONG_HOLD,
    SHORT_HOLD,
    series_of,
)
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

SOLVED, UNSOLVED = 0.01, 0.5  # losses, where doing nothing scores 1
INTEGRATED = 0.3  # an MSE over the target's power, where a dead output scores 1
FOLLOWED = 0.03  # an MSE against a circle, where a dead output scores 0.5
NO_SIGNAL = "no instructive signal"
REPEATED = "further impulses repeat the same 3 states"


class Finding(NamedTuple):
    """A criterion, and the (seed, value) arrays whose rows it judges."""

    claim: str
    measure: str
    criterion: Callable[[np.ndarray], object]
    control: str
    values: np.ndarray
    control_values: np.ndarray

    def holds(self, values: np.ndarray) -> list[bool]:
        """Whether each seed meets the criterion; one that diverged never does."""
        return [bool(self.criterion(row) and (row < DIVERGED).all()) for row in values]


def judge(tables: Tables, analysis: Analysis | None = None) -> list[Claim]:
    """Every claim, with the medians over seeds; no recording bears on them."""
    return [
        over_seeds(
            each.claim,
            each.measure,
            shown(np.median(each.values, axis=0)),
            each.holds(each.values),
            each.control,
            each.holds(each.control_values),
        )
        for each in findings(tables["points"])
    ]


def findings(points: pd.DataFrame) -> list[Finding]:
    """Every claim's criterion and values."""
    topics = _kernels, _attractors, _line_attractor, _oscillator, _hold
    return [finding for topic in topics for finding in topic(points)]


def _values(points: pd.DataFrame, panel: str, series: list, x: list, variant: str) -> np.ndarray:
    """A row for each seed, with every `x` of the first series, then of the next."""
    rows = points[(points["panel"] == panel) & (points["variant"] == variant)]
    table = rows.pivot(index="part", columns=["series", "x"], values="value")
    return table[[(name, each) for name in series for each in x]].to_numpy()


def _both(points: pd.DataFrame, panel: str, series: list, x: list) -> tuple[np.ndarray, np.ndarray]:
    """`_values` of the experiment and of its control."""
    return _values(points, panel, series, x, EXPERIMENT), _values(points, panel, series, x, CONTROL)


def _kernels(points: pd.DataFrame) -> Iterator[Finding]:
    yield Finding(
        "With many features and a large gain, the kernel nears 1 - angle / π",
        "RMS difference at 100 and 5,000 features, with 2 and then 10 base units; under 0.05 at "
        "5,000, and lower on average than at 100",
        lambda rms: rms[1::2].max() < 0.05 and rms[1::2].mean() < rms[::2].mean(),
        "a gain of 1",
        *_both(
            points, "RMS from the infinite kernel", ["2 base units", "10 base units"], [100, 5000]
        ),
    )
    panel, targets = "R² of a target function", ["of direction", "of height"]
    yield Finding(
        "Supports can make a flow that depends on direction",
        "R² of such a target; over 0.9",
        lambda explained: explained[0] > 0.9,
        "the target's values shuffled",
        *_both(points, panel, ["rand_sig"], targets[:1]),
    )
    yield Finding(
        "Biases let the flow depend on more than direction",
        "R² of a target that depends on direction, and of one that depends on height; over 0.9",
        lambda explained: explained.min() > 0.9,
        "no biases",
        _values(points, panel, ["biased"], targets, EXPERIMENT),
        _values(points, panel, ["rand_sig"], targets, EXPERIMENT),
    )


def _attractors(points: pd.DataFrame) -> Iterator[Finding]:
    yield Finding(
        "One support makes a new fixed point",
        "final distance from the origin, and movement in the last 0.1 s; over 0.5, and under 0.05",
        lambda state: state[0] > 0.5 and state[1] < 0.05,
        NO_SIGNAL,
        *_both(points, "After one impulse", ["kwta"], ["distance", "movement"]),
    )
    yield Finding(
        "Two impulses make a one-bit memory",
        "the state 0.1 s after each pulse; within 0.2 of 1 and -1",
        lambda bits: np.allclose(bits, [1, -1], atol=0.2),
        NO_SIGNAL,
        *_both(points, "Stored state", ["rand_sig"], ["bit set", "bit cleared"]),
    )
    yield Finding(
        "Five impulses make a stable limit cycle",
        "frequency and radius after a kick, over those wanted, at 4 and then 1.5 Hz; within 5%",
        lambda ratios: np.allclose(ratios, 1, atol=0.05),
        NO_SIGNAL,
        *_both(points, "Achieved over wanted", ["4 Hz", "1.5 Hz"], ["frequency", "radius"]),
    )
    series = [series_of(n) for n in (1, 3, 5, 15)]
    bands, repeated = (
        (errors.reshape(len(errors), len(series), -1) < FOLLOWED).sum(axis=2)
        for errors in _both(points, "MSE over three periods", series, [*FREQUENCIES])
    )
    yield Finding(
        "More supports widen the range of frequencies",
        f"frequencies with an MSE under {FOLLOWED}, for 1, 3, 5 and 15 supports; never fewer, and "
        "more for 15 than for 3",
        lambda counts: (np.diff(counts) >= 0).all() and counts[3] > counts[1],
        REPEATED,
        bands,
        repeated,
    )


def _line_attractor(points: pd.DataFrame) -> Iterator[Finding]:
    panel, series = "MSE over the target's power", [series_of(11)]
    middling, untaught = _both(points, panel, series, [0.5])
    yield Finding(
        "A line attractor integrates for much longer than the leak's time constant",
        f"relative MSE over 50 time constants, for inputs of SD 0.5; under {INTEGRATED}",
        lambda error: error[0] < INTEGRATED,
        NO_SIGNAL,
        middling,
        untaught,
    )
    for size, spread in {"weak": 0.05, "strong": 2}.items():
        yield Finding(
            f"It does not integrate inputs that are too {size}",
            f"relative MSE for inputs of SD {spread}; over {INTEGRATED}",
            lambda error: error[0] > INTEGRATED,
            "inputs of SD 0.5",
            _values(points, panel, series, [spread], EXPERIMENT),
            middling,
        )
    yield Finding(
        "It is stable against pushes across the line",
        "share left of the push, and of the spread along the line, after 10 time constants; under "
        "0.2, and over 0.5",
        lambda left: left[0] < 0.2 and left[1] > 0.5,
        "a network fitted to stand still beside the line too",
        *_both(points, "Share left after a push", series, ["across the line", "along the line"]),
    )
    yield Finding(
        "It integrates better with more than a few supports",
        "MSE at 2 s for 3, 11 and 21 supports; the last two under 0.8 of the first",
        lambda errors: errors[1:].max() < 0.8 * errors[0],
        REPEATED,
        *_both(points, "MSE", [series_of(n) for n in (3, 11, 21)], [2]),
    )


def _oscillator(points: pd.DataFrame) -> Iterator[Finding]:
    for name in "leaky", "bistable":
        yield Finding(
            f"A {name} network learns a cycle like Van der Pol's online",
            "period and peak of its free run, over the true ones; within a factor of 1.5",
            lambda ratios: ratios.min() > 1 / 1.5 and ratios.max() < 1.5,
            NO_SIGNAL,
            *_both(points, "Learnt over true", [name], ["period", "peak"]),
        )


def _hold(points: pd.DataFrame) -> Iterator[Finding]:
    rules, short, long = ["BPTT", "e-prop"], f"hold {SHORT_HOLD}", f"hold {LONG_HOLD}"
    learnt = _values(points, "Loss", rules, [400], short)
    yield Finding(
        f"BPTT and e-prop both learn a hold of {SHORT_HOLD} steps",
        f"their losses; under {SOLVED}",
        lambda losses: losses.max() < SOLVED,
        "no training",
        learnt,
        _values(points, "Loss", rules, [0], short),
    )
    yield Finding(
        f"Neither learns a hold of {LONG_HOLD} steps",
        f"their losses; over {UNSOLVED}",
        lambda losses: losses.min() > UNSOLVED,
        f"a hold of {SHORT_HOLD} steps",
        _values(points, "Loss", rules, [400], long),
        learnt,
    )
    prompt, late = ["prompt signals"], ["late signals"]
    taught = _values(points, "Test loss", prompt, [8], long)
    yield Finding(
        f"An instructor teaches the hold of {LONG_HOLD} steps",
        f"loss in a test without signals; under {SOLVED}",
        lambda loss: loss[0] < SOLVED,
        NO_SIGNAL,
        taught,
        _values(points, "Test loss", prompt, [0], long),
    )
    yield Finding(
        "Its signals shrink over trials",
        "largest amplitude in trials 1 and 8; it falls tenfold",
        lambda amplitudes: amplitudes[1] < amplitudes[0] / 10,
        f"signals {LATE} steps after the cues",
        _values(points, "Largest amplitude", prompt, [1, 8], long),
        _values(points, "Largest amplitude", late, [1, 8], long),
    )
    yield Finding(
        "It fails unless its signals come soon after the cues",
        f"test loss with signals {LATE} steps after the cues; over {UNSOLVED}",
        lambda loss: loss[0] > UNSOLVED,
        "signals at the cues",
        _values(points, "Test loss", late, [8], long),
        taught,
    )
