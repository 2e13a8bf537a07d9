"""Histograms: what the figures need of the pairs, small enough to save."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.binned import N_STEPS, count_pairs_by_value
from corrnet._kernels.bins import Bins, bin_names
from corrnet.results.tables import Tables
from corrnet.settings import Settings
from corrnet.stats._pair_table import PairTable
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.same_day import TARGETS, Halves, target_tables

# Their names in stored results.
SAME_DAY_TABLES = {name: f"twin_{name}" for name in ("transitions", "scatter", "subgroups")}
CENTERS = ((np.arange(N_STEPS) + 0.5) * 2 / N_STEPS - 1).round(6)


def day_histograms(stored: xr.Dataset) -> Tables:
    """A field's distribution of each measure by day, and of both together on its first day."""
    days = stored["day"].values.astype(float)
    counts = [
        [
            count_pairs_by_value(None, 1, pairs_of(stored, measure, day), None)[0]
            for day in range(len(days))
        ]
        for measure in MEASURES
    ]
    joint = count_pairs_by_value(None, 1, *(pairs_of(stored, measure, 0) for measure in MEASURES))[
        0
    ]
    return {
        "distributions": _long(
            np.array(counts)[..., 0], measure=MEASURES, day=days, correlation=CENTERS
        ),
        "joint": _long(joint, signal=CENTERS, noise=CENTERS),
    }


def same_day_histograms(intervals: list[Halves], settings: Settings) -> Iterator[Tables]:
    """`interval_histograms` of one halving, to the next day and within the day."""
    for direction in DIRECTIONS:
        tables = target_tables(intervals, direction, settings)
        for target, table in zip(TARGETS, tables, strict=True):
            yield {
                SAME_DAY_TABLES[name]: counts.assign(direction=direction, target=target)
                for name, counts in interval_histograms(table, settings.bins).items()
            }


def add_up(tables: Tables) -> Tables:
    """Sum the stacked histograms of several fields or mice."""
    names = tables.keys() & {"distributions", "joint", *SAME_DAY_TABLES.values()}
    return tables | {name: summed(tables[name]) for name in names}


def summed(table: pd.DataFrame) -> pd.DataFrame:
    """One histogram from several that are stacked."""
    keys = [key for key in table if not key.endswith(("count", "_sum", "_squares"))]
    return table.groupby(keys, as_index=False).sum()


def interval_histograms(pairs: PairTable, bins: Bins) -> Tables:
    """Where the pairs of one interval start and end, by the target's and the predictor's bins."""
    names = bin_names(bins)
    both = count_pairs_by_value(pairs.groups, len(names), pairs.now, pairs.later)
    by_group = np.array([both.sum(axis=2), both.sum(axis=1)])
    scatter = count_pairs_by_value(pairs.labels, len(names), pairs.now, pairs.later)
    cells = pd.DataFrame(product(names, names), columns=["bin", "predictor_bin"])
    for when in ("now", "later"):
        values = getattr(pairs, when)
        cells["count"], cells[f"{when}_sum"] = (part.ravel() for part in pairs.cells(values))
        cells[f"{when}_squares"] = pairs.cells(np.square(values, dtype=float))[1].ravel()
    return {
        "transitions": _long(by_group, when=["now", "later"], bin=names, correlation=CENTERS),
        "scatter": _long(scatter, predictor_bin=names, now=CENTERS, later=CENTERS),
        "subgroups": cells[cells["count"] > 0].reset_index(drop=True),
    }


def _long(counts: np.ndarray, **axes: object) -> pd.DataFrame:
    """The cells of a histogram that are not empty."""
    filled = counts.nonzero()
    columns = {name: np.asarray(axes[name])[at] for name, at in zip(axes, filled, strict=True)}
    return pd.DataFrame(columns | {"count": counts[filled]})
