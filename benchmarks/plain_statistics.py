"""Plain NumPy versions of the public statistics that `reference.py` lacks, for one resample each.

`days` is (day, neuron, stimulus, trial), and `pairs` is (measure, day, pair).
"""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import stats

import reference

rng = np.random.default_rng(0)


def tuning(session: np.ndarray) -> np.ndarray:
    """Median responses; the slower NaN-aware median only if it is needed."""
    return (np.nanmedian if np.isnan(session).any() else np.median)(session, axis=-1)


def corrcoef(rows: np.ndarray) -> np.ndarray:
    """Pairwise-complete correlations of rows."""
    return pd.DataFrame(rows.T).corr().to_numpy() if np.isnan(rows).any() else np.corrcoef(rows)


def measures(session: np.ndarray) -> list[np.ndarray]:
    """The signal and the noise correlation matrix."""
    curves = tuning(session)
    return [corrcoef(curves), corrcoef((session - curves[..., None]).reshape(len(session), -1))]


def halved(days: np.ndarray, signal: bool = True, noise: bool = True) -> None:
    """Cross-validated correlations."""
    for session in days:
        halves = reference.halves(session, rng)
        curves = [tuning(half) for half in halves]
        if signal:
            corrcoef(np.vstack(curves))
        for half, own in zip(halves, curves, strict=True) if noise else ():
            corrcoef((half - own[..., None]).reshape(len(half), -1))


def bootstrapped(days: np.ndarray) -> None:
    """Correlations of trials drawn with replacement, and their squares for the SD."""
    for session in days:
        drawn = rng.integers(session.shape[2], size=session.shape[1:])
        np.square(measures(np.take_along_axis(session, drawn[None], axis=2)))


def half_pairs(session: np.ndarray) -> list[np.ndarray]:
    """Each half's (measure, pair)."""
    return [reference.upper(np.array(measures(half))) for half in reference.halves(session, rng)]


def noise_floor(days: np.ndarray) -> None:
    """Rank agreement between the halves."""
    for session in days:
        for both in zip(*half_pairs(session), strict=True):
            stats.spearmanr(*both)


def intervals(pairs: np.ndarray) -> list[np.ndarray]:
    """The (predictor, now, later) of each interval."""
    signal, noise = pairs
    tables = [np.array(columns) for columns in zip(signal, noise, noise[1:], strict=False)]
    return [table[:, np.isfinite(table).all(axis=0)] for table in tables]


def estimated(statistic, pairs: np.ndarray) -> None:
    """A statistic of the reference in each interval."""
    for table in intervals(pairs):
        statistic(*table)


def resampled(statistic, tables: list[np.ndarray]) -> None:
    """Its bootstrap and its shuffle."""
    for table in tables:
        statistic(*table[:, rng.integers(table.shape[1], size=table.shape[1])])
        statistic(rng.permutation(table[0]), *table[1:])


def volatility(matrices: np.ndarray) -> None:
    """Rank agreement between every two days of one measure."""
    for both in combinations(reference.upper(matrices), 2):
        stats.spearmanr(*both)


def same_day_control(days: np.ndarray) -> None:
    """Index and slope in both directions, to the next day and within the day."""
    for (first, second), (_, tomorrow) in pairwise(map(half_pairs, days)):
        for predictor, target in (0, 1), (1, 0):
            for later in tomorrow, second:
                reference.prediction_index(first[predictor], first[target], later[target])
                reference.stability(first[predictor], first[target], later[target])


def cross_lag(days: np.ndarray, n_resamples: int) -> None:
    """The reference's; with gaps, which it cannot take, only the correlations that it needs."""
    if np.isnan(days).any():
        for _ in range(n_resamples):
            list(map(half_pairs, days))
    else:
        reference.cross_lag(days, n_resamples, rng)


def drift(days: np.ndarray) -> None:
    """Three measures between halves, across days and within them."""

    def by_row(a: np.ndarray, b: np.ndarray) -> float:
        return np.nanmean(np.nanmean(np.prod(stats.zscore([a, b], axis=2), axis=0), axis=1))

    curves = [[tuning(half) for half in reference.halves(session, rng)] for session in days]
    rows = [[(c, c.T, reference.upper(corrcoef(c.T))[None]) for c in halves] for halves in curves]
    for (a, b), (c, d) in combinations(rows, 2):
        for left, right in (a, d), (b, c), (a, b), (c, d):
            list(map(by_row, left, right))
