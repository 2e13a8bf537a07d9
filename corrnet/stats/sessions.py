"""Sessions against each other, and the change within one.

    within_session_loss = 1 - r(early trials, late trials) / r(odd trials, even trials)

Both correlations are between halves of equal size, so they are equal if nothing changes.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from corrnet._kernels.pearson import row_correlations
from corrnet._threads import one_thread
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField
from corrnet.stats.drift import DRIFT_MEASURES, Similarity, is_reliable, tuning_of
from corrnet.stats.matches import MIN_CELLS, half_days
from corrnet.stats.subject import Subject, Value
from corrnet.stats.turnover import uncontrolled

WITHIN = ("tuning_curve", "population_vector", "mean_response")
SESSION_COLUMNS = ["day", "half", "other_day", "other_half", "correlation"]
HALVES = ("early", "late")
RETURN = 0.2  # by which a session must be more like a distant one than like its neighbour


def within_session_values(subject: Subject) -> Iterator[Value]:
    """Each measure's loss from the early to the late half of a session, pooled over sessions."""
    found = [list(map(_within, _half_curves(field))) for field in subject.fields]
    for days in subject.period_days:
        sums = np.nansum([found[field][day] for field, day in days.members], axis=0)
        for measure, (apart, mixed) in zip(WITHIN, sums, strict=True):
            loss = 1 - apart / mixed if mixed > 0 else np.nan
            yield Value(days, f"within_session_loss_{measure}", loss)


def _half_curves(field: ControlledField) -> Iterator[np.ndarray]:
    """Each day's mean tuning (early, late, odd, even; neuron; stimulus) of its active cells."""
    for values, active in zip(uncontrolled(field), tuning_of(field).active, strict=True):
        values = np.where(active[:, None, None] & np.isfinite(values), values, np.nan)
        halves = *half_days(values), *half_days(values, alternating=True)
        yield np.array([defined_mean(half, axis=2) for half in halves])


def _within(curves: np.ndarray) -> np.ndarray:
    """Each measure's correlation between early and late, and between odd and even."""
    curves = curves[:, np.isfinite(curves).any(axis=(0, 2))]
    found = np.full((len(WITHIN), 2), np.nan)
    for own, measure in zip(found, WITHIN, strict=True) if curves.shape[1] >= MIN_CELLS else ():
        rows = [DRIFT_MEASURES[measure](half[None]) for half in curves]
        both = [defined_mean(row_correlations(*rows[at : at + 2]), axis=0) for at in (0, 2)]
        # Judged by their mean, which favours neither.
        mean = float(np.mean(both))
        if is_reliable(Similarity(measure, 0, 0, mean, (mean, mean), rows[0].size)):
            own[:] = both
    return found


@one_thread()
def session_table(fields: Sequence[ControlledField]) -> pd.DataFrame:
    """The correlation of population vectors between all halves of a mouse's sessions.

    Each two halves use the cells that are active in both, and fields count by those cells.
    """
    tables = []
    for field in fields:
        curves = np.concatenate([day[:2] for day in _half_curves(field)])
        halves = [(day, half) for day in field.days for half in HALVES]
        rows = [(*first, *second) for first in halves for second in halves]
        by_stimulus = np.array([_correlations(each) for each in curves.transpose(2, 0, 1)])
        correlation, n_cells = defined_mean(by_stimulus, axis=0).reshape(2, -1)
        table = pd.DataFrame(rows, columns=SESSION_COLUMNS[:4])
        tables.append(table.assign(total=correlation * n_cells, n_cells=n_cells).dropna())
    sums = pd.concat(tables).groupby(SESSION_COLUMNS[:4]).sum()
    return (sums["total"] / sums["n_cells"]).rename("correlation").reset_index()


def _correlations(vectors: np.ndarray) -> np.ndarray:
    """Those of all rows, each two over the columns that both have; and the numbers of those."""
    has = np.isfinite(vectors).astype(float)
    values = np.nan_to_num(vectors - defined_mean(vectors, axis=1)[:, None])
    counts, sums = has @ has.T, values @ has.T
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = values**2 @ has.T - sums**2 / counts
        found = (values @ values.T - sums * sums.T / counts) / np.sqrt(squares * squares.T)
    return np.where((counts >= MIN_CELLS) & np.isfinite(found), [found, counts], np.nan)


def returns(table: pd.DataFrame) -> Iterator[tuple[float, float]]:
    """Each day of one mouse's `session_table` that returns to an earlier map, and that map's day.

    The margin must also hold relative to each day's own halves, or one noisy day would do.
    """
    crossed = table[table["half"] != table["other_half"]]
    matrix = crossed.pivot_table("correlation", "day", "other_day")
    days, values = matrix.index, matrix.reindex(columns=matrix.index).to_numpy()
    ceilings = np.sqrt(np.where(values.diagonal() > 0, values.diagonal(), np.nan))
    both = np.array([values, values / np.outer(ceilings, ceilings)])
    for day in range(2, len(days)):
        margin = np.nan_to_num((both[:, day, : day - 1] - both[:, day, [day - 1]]).min(axis=0))
        if margin.max() > RETURN:
            yield days[day], days[margin.argmax()]
