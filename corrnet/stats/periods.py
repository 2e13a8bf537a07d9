"""Which intervals are analysed together."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from corrnet.settings import Settings

MIXED_GAPS = 0.0  # the `gap` of a period under `pool_gaps`
NO_GAP = -1.0  # the `gap` of a set of days


class IntervalSet(NamedTuple):
    """One interval, or a period's intervals of one length, as (field, first day) indices.

    With `NO_GAP` it is one day, or all of a period's days, as (field, day) indices.
    """

    period: str
    gap: float
    members: tuple[tuple[int, int], ...]


def gaps(days: ArrayLike) -> np.ndarray:
    """The time from each day to the next, rounded so that 0.3 - 0.2 equals 0.1."""
    return np.diff(np.asarray(days, float)).round(6)


def interval_name(day: float, next_day: float) -> str:
    """An interval's label; `1-3` would turn into a date in a spreadsheet."""
    return f"day {day:.12g} to {next_day:.12g}"


def lagged_days(n_days: int, max_lag: int) -> Iterator[tuple[int, int]]:
    """The indices of every two days that are at most `max_lag` sessions apart."""
    for lag in range(1, max_lag + 1):
        for first in range(n_days - lag):
            yield first, first + lag


def period_names(settings: Settings) -> list[str]:
    """The periods, baseline first."""
    return list(settings.periods) or ["all"]


def periods_of(day: float, next_day: float, settings: Settings) -> Iterator[tuple[str, float]]:
    """The (period, gap) of each period that holds an interval, and then of the interval itself."""
    [gap] = gaps([day, next_day]).tolist()
    for name, (first, last) in (settings.periods or {"all": (-np.inf, np.inf)}).items():
        if first <= day and next_day <= last:
            yield name, MIXED_GAPS if settings.pool_gaps else gap
    yield interval_name(day, next_day), gap


def interval_sets_of(days: Sequence[np.ndarray], settings: Settings) -> list[IntervalSet]:
    """Every set of intervals of some fields, given each field's days."""
    members: dict[tuple[str, float], list[tuple[int, int]]] = {}
    for field, field_days in enumerate(days):
        for index, (day, next_day) in enumerate(pairwise(field_days)):
            for key in periods_of(day, next_day, settings):
                members.setdefault(key, []).append((field, index))
    return [IntervalSet(*key, tuple(indices)) for key, indices in members.items()]


def day_sets_of(days: Sequence[np.ndarray], settings: Settings) -> list[IntervalSet]:
    """The days of each period of some fields, and then each single day."""
    every = [(field, index, day) for field, own in enumerate(days) for index, day in enumerate(own)]
    spans = settings.periods or {"all": (-np.inf, np.inf)}
    spans = spans | {f"day {day:.12g}": (day, day) for day in np.unique(np.concatenate(days))}
    sets = (
        IntervalSet(name, NO_GAP, tuple(each[:2] for each in every if first <= each[2] <= last))
        for name, (first, last) in spans.items()
    )
    return [each for each in sets if each.members]


def label_periods(intervals: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Each (period, gap) of the study's intervals with its `label`, periods before intervals.

    Intervals of unequal length are never averaged silently: the commonest length keeps the
    period's name, and each other length gets a label of its own.
    """
    rows = [
        key
        for ends in intervals.itertuples(index=False)
        for key in periods_of(ends[0], ends[1], settings)
    ]
    counts = pd.DataFrame(rows, columns=["period", "gap"]).value_counts(sort=False)
    table = counts.rename("n_intervals").reset_index()
    named = period_names(settings)
    order = dict.fromkeys([*named, *(period for period, _ in rows)])
    table["order"] = table["period"].map(list(order).index)
    table = table.sort_values(["order", "n_intervals", "gap"], ascending=[True, False, True])
    table["main"] = table["period"].isin(named) & ~table["period"].duplicated()
    table["label"] = [
        f"{period} ({gap:g}-day gap)" if extra else period
        for period, gap, extra in zip(
            table["period"], table["gap"], table["period"].duplicated(), strict=True
        )
    ]
    return table.drop(columns="order").reset_index(drop=True)
