"""Histograms: what the figures need of the pairs, small enough to save."""

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.analysis.tables import Tables
from corrnet.stats.bins import Bins, bin_names
from corrnet.stats.correlations import MEASURES
from corrnet.stats.prediction import PairTable

N_STEPS = 50
CENTERS = ((np.arange(N_STEPS) + 0.5) * 2 / N_STEPS - 1).round(6)


def day_histograms(stored: xr.Dataset) -> Tables:
    """A field's distribution of each measure by day, and of both together on its first day."""
    days = stored["day"].values.astype(float)
    counts = [[_count(_step(day[np.isfinite(day)])) for day in stored[m].values] for m in MEASURES]
    signal, noise = (stored[measure].values[0] for measure in MEASURES)
    both = np.isfinite(signal + noise)
    return {
        "distributions": _long(np.array(counts), measure=MEASURES, day=days, correlation=CENTERS),
        "joint": _long(
            _count(_step(signal[both]), _step(noise[both])), signal=CENTERS, noise=CENTERS
        ),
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
    names, steps = bin_names(bins), (_step(pairs.now), _step(pairs.later))
    by_group = np.array([_count(pairs.groups, step, first=len(names)) for step in steps])
    scatter = _count(pairs.labels, *steps, first=len(names))
    cells = pd.MultiIndex.from_product([names, names], names=["bin", "predictor_bin"]).to_frame(
        False
    )
    for when in ("now", "later"):
        values = getattr(pairs, when).astype(np.float64)
        cells["count"], cells[f"{when}_sum"] = (part.ravel() for part in pairs.cells(values))
        cells[f"{when}_squares"] = pairs.cells(values**2)[1].ravel()
    return {
        "transitions": _long(by_group, when=["now", "later"], bin=names, correlation=CENTERS),
        "scatter": _long(scatter, predictor_bin=names, now=CENTERS, later=CENTERS),
        "subgroups": cells[cells["count"] > 0].reset_index(drop=True),
    }


def _step(values: np.ndarray) -> np.ndarray:
    return ((values + 1) * (N_STEPS / 2)).astype(np.int32).clip(0, N_STEPS - 1)


def _count(*steps: np.ndarray, first: int = N_STEPS) -> np.ndarray:
    shape = first, *[N_STEPS] * (len(steps) - 1)
    return np.bincount(np.ravel_multi_index(steps, shape), minlength=np.prod(shape)).reshape(shape)


def _long(counts: np.ndarray, **axes: object) -> pd.DataFrame:
    """The cells of a histogram that are not empty."""
    filled = counts.nonzero()
    columns = {name: np.asarray(axes[name])[at] for name, at in zip(axes, filled, strict=True)}
    return pd.DataFrame(columns | {"count": counts[filled]})
