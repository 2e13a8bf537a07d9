"""One unit's statistics for each period and interval, with pairs pooled over its fields."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.analysis import views
from corrnet.stats.periods import Span
from corrnet.analysis.pooled import pair_table
from corrnet.results.tables import Tables, by_bin, combine
from corrnet._seeds import generator
from corrnet.settings import Settings
from corrnet._kernels.bins import bin_names
from corrnet.stats.controls import Prepared
from corrnet.stats.cross_lag import field_moments, solve
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import DIRECTIONS
from corrnet.stats.same_day import (
    TARGETS,
    Halves,
    average_halvings,
    interval_halves,
    twin_statistics,
    twin_tables,
)
from corrnet._kernels.vectors import LANES

COLUMNS = ["period", "gap", "direction", "statistic", "bin", "value"]
DETAILS = {
    "label_shuffle": np.nan,
    "trial_shuffle": np.nan,
    "n_pairs": np.nan,
    "pairs_kept": np.nan,
}


def as_table(rows: list[tuple], *details: str) -> pd.DataFrame:
    """Rows of `COLUMNS` and the named details, with the other details filled in."""
    defaults = {name: x for name, x in (DETAILS | {"usable": True}).items() if name not in details}
    return pd.DataFrame(rows, columns=[*COLUMNS, *details]).assign(**defaults)


def published_values(
    stored: Sequence[xr.Dataset], spans: list[Span], settings: Settings, *identity: str
) -> pd.DataFrame:
    """The published statistics; with an `identity` to seed them, their two shuffles too."""
    bins = bin_names(settings.bins)

    @cache  # a period of one interval is that interval
    def rows(members: tuple, direction: str) -> list[tuple]:
        origins = [(stored[field], day) for field, day in members]
        pairs, _ = pair_table(origins, direction, settings)
        if not len(pairs):
            return []
        counts = len(pairs), len(pairs) / sum(each.sizes["pair"] for each, _ in origins)
        results = [pairs.estimate()]
        if identity:
            days = sorted({each["day"].values[day] for each, day in origins})
            shuffles = pairs.shuffle(
                LANES, generator(settings.seed, "labels", *identity, direction, *days)
            )
            results.append({name: defined_mean(x, axis=0) for name, x in shuffles.items()})
            results.append(pair_table(origins, direction, settings, "_shuffled")[0].estimate())
        return [
            (*observed, *(entry[2] for entry in shuffled), *counts)
            for observed, *shuffled in zip(*(by_bin(each, bins) for each in results), strict=True)
        ]

    records = [
        (span.period, span.gap, direction, *row)
        for span in spans
        for direction in DIRECTIONS
        for row in rows(span.members, direction)
    ]
    return as_table(records, *list(DETAILS)[0 if identity else 2 :])


def excess_values(
    fields: Sequence[Prepared], spans: list[Span], *, with_views: bool = False
) -> tuple[pd.DataFrame, Tables]:
    """The same-day control's statistics, and views of one halving of the first interval."""
    settings = fields[0].settings
    shown: list[Tables] = []
    bins = bin_names(settings.bins)
    halvings: dict[tuple, list] = {(s.members, d): [] for s in spans for d in DIRECTIONS}
    streams = [interval_halves(field, settings.n_halvings) for field in fields]
    for _ in range(settings.n_halvings if spans else 0):
        intervals = [next(stream) for stream in streams]
        for (members, direction), results in halvings.items():
            results.append(
                twin_statistics(
                    [intervals[field][day] for field, day in members], direction, settings
                )
            )
        if with_views and not shown:
            shown = list(_twin_views([each[0] for each in intervals if each], settings))
        del intervals  # before the next are made
    records = [
        (span.period, span.gap, direction, f"{kind}_{statistic}", *entry)
        for span in spans
        for direction in DIRECTIONS
        for kind, result in average_halvings(halvings[span.members, direction]).items()
        for statistic, *entry in by_bin(result, bins)
    ]
    return as_table(records), combine(shown)


def cross_lag_values(fields: Sequence[Prepared], spans: list[Span]) -> pd.DataFrame:
    """The cross-lag weights; `cross_lag` is forward, and its arrow is that less backward."""
    moments = [field_moments(field, field.settings.n_halvings) for field in fields]
    records = []
    for span in spans:
        intervals = {(field, day): moments[field][day] for field, day in span.members}
        weights, n_pairs = solve(intervals), sum(each.n_pairs for each in intervals.values())
        for direction, cell in zip(DIRECTIONS, [(0, 1), (1, 0)], strict=True):
            values = {
                "cross_lag": weights.forward[cell],
                "cross_lag_backward": weights.backward[cell],
                "cross_lag_arrow": weights.forward[cell] - weights.backward[cell],
                "cross_lag_persistent": weights.persistent[cell],
                "signal_shift": weights.signal_shift,
                "alignment_shift": weights.alignment_shift,
                "half_agreement": weights.agreement,
            }
            where = span.period, span.gap, direction
            records += [
                (*where, name, "all", x, n_pairs, weights.usable) for name, x in values.items()
            ]
    return as_table(records, "n_pairs", "usable")


def _twin_views(intervals: list[Halves], settings: Settings) -> Iterator[Tables]:
    for direction in DIRECTIONS:
        for target, table in zip(TARGETS, twin_tables(intervals, direction, settings), strict=True):
            yield {
                f"twin_{name}": view.assign(direction=direction, target=target)
                for name, view in views.interval_views(table, settings.bins).items()
            }
