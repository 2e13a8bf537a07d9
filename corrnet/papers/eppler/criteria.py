"""What counts as an effect in one initialisation of a scan.

The paper's text gives no numbers for its networks, so the thresholds are ours. They are not to be
moved toward an outcome.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from corrnet.papers.claims import Claim, over_seeds, untestable
from corrnet.papers.eppler.grids import ONE_DRIFT
from corrnet.papers.eppler.scans import LOWEST_SLOPE
from corrnet.papers.eppler.summaries import FORWARD, REVERSE, line_slope
from corrnet.papers.points import shown

INDEX = 0.05  # a smaller index is near zero: half the width of a bin
SLOPE = 0.1  # a smaller slope is no effect
STABLE = 0.9  # correlations are volatile under this share of a frozen network's stability
EARLY, LATE = 5, 10  # the first and the last updates after a random start
SHARES = ["share_signal", "share_noise"]  # stabilities, as shares of a frozen network's
SLOPES = ["nonnegative_slope_signal_to_noise", "nonnegative_slope_noise_to_signal"]
EACH = "with input drift; with network drift"


class Criterion(NamedTuple):
    """What is measured in one initialisation's rows, and whether those values show the effect."""

    measure: str
    values: Callable[[pd.DataFrame], ArrayLike]
    holds: Callable[[np.ndarray], object]

    def claim(self, claim: str, rows: pd.DataFrame, control: str, others: pd.DataFrame) -> Claim:
        """Judge each initialisation of the experiment's `rows`, and of the control's `others`."""
        both = [
            np.array([np.ravel(self.values(own)) for _, own in each.groupby("part")], float)
            for each in (rows, others)
        ]
        if not all(np.isfinite(each).all() for each in both):
            reason = "a network has no steady state, or too few pairs"
            return untestable(claim, self.measure, reason)._replace(control=control)
        value = "{} (control: {})".format(*(shown(each.mean(axis=0).round(3) + 0) for each in both))
        held, controls = ([bool(self.holds(values)) for values in each] for each in both)
        return over_seeds(claim, self.measure, value, held, control, controls)


def _each_drift(
    value: Callable[[pd.DataFrame], float],
) -> Callable[[pd.DataFrame], list[float]]:
    return lambda rows: [value(rows[rows["scenario"] == name]) for name in ONE_DRIFT]


def _count(found: pd.Series, rows: pd.DataFrame) -> float:
    return found.sum() if rows[FORWARD].notna().any() else np.nan


def _predicting_and_volatile(rows: pd.DataFrame) -> float:
    predicts = (rows[FORWARD] >= INDEX) & (rows[FORWARD] > rows[REVERSE])
    return _count(predicts & (rows[SHARES] < STABLE).all(axis=1), rows)


def _one_sided(rows: pd.DataFrame) -> float:
    # Among many grid points, noise alone would lift some mean slopes over the threshold.
    return _count((rows[LOWEST_SLOPE] >= SLOPE) & (rows[SLOPES[1]].abs() < SLOPE), rows)


def _growth(name: str, column: str, least: float) -> Criterion:
    return Criterion(
        f"Rise of the {name} for each unit of strength ({EACH}): both at least {least}",
        _each_drift(lambda rows: line_slope(rows, "strength", column)),
        lambda rises: rises.min() >= least,
    )


_LOWEST = "as a share of a frozen network's"
SC_VOLATILE = Criterion(
    f"Lowest stability of SC, {_LOWEST}: under {STABLE}",
    lambda rows: rows[SHARES[0]].min(),
    lambda share: share.max() < STABLE,
)
BOTH_VOLATILE = SC_VOLATILE._replace(
    measure=f"Lowest stability of SC; of NC, {_LOWEST}: both under {STABLE}",
    values=lambda rows: rows[SHARES].min(),
)
SETTLES = Criterion(
    f"Stability of SC; of NC in the last {LATE} updates, {_LOWEST}: both at least {STABLE}",
    lambda rows: rows.nlargest(LATE, "update")[SHARES].mean(),
    lambda shares: shares.min() >= STABLE,
)

PREDICTS = Criterion(
    f"SC→NC index: at least {INDEX}", lambda rows: rows[FORWARD].mean(), lambda x: x[0] >= INDEX
)
PREDICTS_AT_FIRST = PREDICTS._replace(
    measure=f"SC→NC index in the first {EARLY} updates from random weights: at least {INDEX}",
    values=lambda rows: rows.nsmallest(EARLY, "update")[FORWARD].mean(),
)
NEVER_PREDICTS = Criterion(
    f"Largest SC→NC index: under {INDEX}", lambda rows: rows[FORWARD].max(), lambda x: x[0] < INDEX
)
_LARGEST = _each_drift(lambda rows: rows[FORWARD].max())
NEITHER_PREDICTS = Criterion(
    f"Largest SC→NC index ({EACH}): both under {INDEX}", _LARGEST, lambda x: x.max() < INDEX
)
SECOND_IS_WEAKER = Criterion(
    f"SC→NC index ({EACH}): the second is lower", _LARGEST, lambda x: x[1] < x[0]
)
TURNS_NEGATIVE = Criterion(
    f"SC→NC; NC→SC index: either at most \N{MINUS SIGN}{INDEX}",
    lambda rows: rows[[FORWARD, REVERSE]].mean(),
    lambda both: both.min() <= -INDEX,
)
REVERSE_MOVES = Criterion(
    f"Lowest; highest NC→SC index: either beyond ±{INDEX}",
    lambda rows: [rows[REVERSE].min(), rows[REVERSE].max()],
    lambda ends: abs(ends).max() >= INDEX,
)
PREDICTS_WHILE_VOLATILE = Criterion(
    f"Grid points with an SC→NC index of at least {INDEX} and above NC→SC, and both stabilities "
    f"under {STABLE} of a frozen network's: at least one",
    _predicting_and_volatile,
    np.any,
)

_ONE_SIDED = (
    f"Grid points where, without the negative bin, the SC→NC slope's interval is above {SLOPE} "
    f"and the NC→SC slope is within ±{SLOPE}"
)
STABILISES = Criterion(f"{_ONE_SIDED}: at least one", _one_sided, np.any)
NEVER_STABILISES = Criterion(f"{_ONE_SIDED}: none", _one_sided, lambda count: not count.any())

# The index grows a little with strength even without learning, so the rise must have a size.
INDEX_GROWS = _growth("SC→NC index", FORWARD, INDEX)
SLOPE_GROWS = _growth("SC→NC slope without the negative bin", SLOPES[0], SLOPE)

_OVER_BINS = "Change of the SC→NC index from one NC bin to the next"
GROWS_WITH_NC = Criterion(
    f"{_OVER_BINS}: above 0", lambda rows: line_slope(rows, "number", FORWARD), lambda x: x[0] > 0
)
DOES_NOT_GROW_WITH_NC = GROWS_WITH_NC._replace(
    measure=f"{_OVER_BINS}: not above 0", holds=lambda x: x[0] <= 0
)
