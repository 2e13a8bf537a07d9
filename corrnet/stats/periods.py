"""Which intervals are analysed together."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.settings import Settings
from corrnet.stats._matrices import interval_name

MIXED_GAPS = 0.0  # the `gap` of a period under `pool_gaps`


class Span(NamedTuple):
    """One interval, or a period's intervals of one length, as (field, first day) indices."""

    period: str
    gap: float
    members: tuple[tuple[int, int], ...]


def period_names(settings: Settings) -> list[str]:
    """The periods, baseline first."""
    return list(settings.periods) or ["all"]


def periods_of(day: float, next_day: float, settings: Settings) -> Iterator[tuple[str, float]]:
    """The (period, gap) of each period that holds an interval, and then of the interval itself."""
    gap = round(float(next_day - day), 6)
    for name, (first, last) in (settings.periods or {"all": (-np.inf, np.inf)}).items():
        if first <= day and next_day <= last:
            yield name, MIXED_GAPS if settings.pool_gaps else gap
    yield interval_name(day, next_day), gap


def spans(days: Sequence[np.ndarray], settings: Settings) -> list[Span]:
    """Every span of some fields, given each field's days."""
    members: dict[tuple[str, float], list[tuple[int, int]]] = {}
    for field, field_days in enumerate(days):
        for index, (day, next_day) in enumerate(pairwise(field_days)):
            for key in periods_of(day, next_day, settings):
                members.setdefault(key, []).append((field, index))
    return [Span(*key, tuple(indices)) for key, indices in members.items()]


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
