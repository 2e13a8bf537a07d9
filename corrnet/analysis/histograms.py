"""Histograms: what the figures need of the pairs, small enough to save."""

from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.results.correlations import pairs_of
from corrnet.results.tables import Tables
from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.bins import Bins, bin_names
from corrnet.stats.correlations import MEASURES
from corrnet.stats._pair_table import PairTable

N_STEPS = 50
CENTERS = ((np.arange(N_STEPS) + 0.5) * 2 / N_STEPS - 1).round(6)


def day_histograms(stored: xr.Dataset) -> Tables:
    """A field's distribution of each measure by day, and of both together on its first day."""
    days = stored["day"].values.astype(float)
    counts = [
        [_count(None, 1, pairs_of(stored, measure, day), None)[0] for day in range(len(days))]
        for measure in MEASURES
    ]
    joint = _count(None, 1, *(pairs_of(stored, measure, 0) for measure in MEASURES))[0]
    return {
        "distributions": _long(
            np.array(counts)[..., 0], measure=MEASURES, day=days, correlation=CENTERS
        ),
        "joint": _long(joint, signal=CENTERS, noise=CENTERS),
    }


def add_up(tables: Tables) -> Tables:
    """Sum the stacked histograms of several fields or mice."""
    summed = {}
    for name, table in tables.items():
        if name.startswith(("distributions", "joint", "twin_")):
            keys = [key for key in table if not key.endswith(("count", "_sum", "_squares"))]
            summed[name] = table.groupby(keys, as_index=False).sum()
    return tables | summed


def interval_views(pairs: PairTable, bins: Bins) -> Tables:
    """Where the pairs of one interval start and end, by the target's and the predictor's bins."""
    names = bin_names(bins)
    both = _count(pairs.groups, len(names), pairs.now, pairs.later)
    by_group = np.array([both.sum(axis=2), both.sum(axis=1)])
    scatter = _count(pairs.labels, len(names), pairs.now, pairs.later)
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


@inlined
def _step(value: float) -> int:
    return min(max(int((value + np.float32(1)) * np.float32(N_STEPS / 2)), 0), N_STEPS - 1)


@kernel
def _count(
    labels: np.ndarray | None, n_labels: int, first: np.ndarray, second: np.ndarray | None
) -> np.ndarray:
    """The pairs with finite values, by (label, step of `first`, step of `second`); 0 for None."""
    counts = np.zeros((n_labels, N_STEPS, N_STEPS), np.int64)
    for pair, value in enumerate(first):
        other = np.float32(-1) if second is None else second[pair]
        if np.isfinite(value + other):
            counts[0 if labels is None else labels[pair], _step(value), _step(other)] += 1
    return counts


def _long(counts: np.ndarray, **axes: object) -> pd.DataFrame:
    """The cells of a histogram that are not empty."""
    filled = counts.nonzero()
    columns = {name: np.asarray(axes[name])[at] for name, at in zip(axes, filled, strict=True)}
    return pd.DataFrame(columns | {"count": counts[filled]})
