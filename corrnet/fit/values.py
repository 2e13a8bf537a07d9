"""The values of a correlogram that are fitted, the same for recordings and models.

A correlogram is an array (entry, row, ...). Its entries are SC with later SC, NC with later NC, SC
with later NC, and NC with later SC. Its rows are the lags, from 0, and then the trend: how much the
same day's SC-NC correlation changes over the longest lag.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from corrnet.stats._means import defined_mean

SAME_DAY = "same-day SC-NC correlation"
TREND = "change in the same-day SC-NC correlation"
CURVE_COLUMNS = ["measure", "shift", "correlation"]


def by_lag(
    starts: np.ndarray, lags: np.ndarray, entries: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """A correlogram at the `wanted` lags, from the (pair of days, entry) values of some days.

    `starts` and `lags` are in updates; a day with itself has the lag 0.
    """
    rows = [defined_mean(entries[lags == lag], axis=0) for lag in wanted]
    own = (lags == 0) & np.isfinite(entries[:, 2])
    own &= starts <= starts[own].min(initial=np.inf) + wanted[-1]
    slope = np.polyfit(starts[own], entries[own, 2], 1)[0] if len(set(starts[own])) > 1 else np.nan
    return np.array([*rows, [0, 0, *[slope * wanted[-1]] * 2]]).T


def fitted_values(correlogram: np.ndarray) -> np.ndarray:
    """The values that `names_of` names, on a last axis.

    Errors are mostly shared between lags, so the fall from each lag to the next is fitted. They are
    also shared between the two sides of the SC-NC curve, so its asymmetry is fitted apart.
    """
    signal, noise, ahead, behind = correlogram[:, :-1]
    falls = [part[:-1] - part[1:] for part in (signal, noise, (ahead + behind) / 2)]
    asymmetry = (ahead - behind)[1:] / 2
    return np.moveaxis(np.concatenate([ahead[:1], *falls, asymmetry, correlogram[2, -1:]]), 0, -1)


def names_of(days: np.ndarray) -> list[str]:
    """The names of the `fitted_values`, given each lag in days."""
    steps = [f"lag {earlier:g} to {later:g}" for earlier, later in pairwise(days)]
    return [
        SAME_DAY,
        *(f"fall of {name}, {step}" for name in ("SC", "NC", "SC with NC") for step in steps),
        *(f"asymmetry, lag {lag:g}" for lag in days[1:]),
        TREND,
    ]


def curves(correlogram: np.ndarray, days: np.ndarray) -> pd.DataFrame:
    """A correlogram in the rows of `correlogram.csv`."""
    signal, noise, ahead, behind = correlogram[:, :-1]
    parts = {
        "signal": (days[1:], signal[1:]),
        "noise": (days[1:], noise[1:]),
        "cross": (np.r_[-days[:0:-1], days], np.r_[behind[:0:-1], ahead]),
    }
    rows = [(name, *point) for name, part in parts.items() for point in zip(*part, strict=True)]
    return pd.DataFrame(rows, columns=CURVE_COLUMNS)
