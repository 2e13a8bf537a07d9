"""Histograms and examples: what the figures need of the pairs, small enough to save."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.cluster import hierarchy

from corrnet.analysis.fields import as_matrices
from corrnet.analysis.tables import Tables
from corrnet.settings import Settings
from corrnet.stats.bins import Bins, bin_names
from corrnet.stats.correlations import MEASURES, pack
from corrnet.stats.prediction import PairTable

N_STEPS = 50
CENTERS = ((np.arange(N_STEPS) + 0.5) * 2 / N_STEPS - 1).round(6)
EXAMPLE_NEURONS = 50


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
    return tables | {
        name: table.groupby(list(table.columns.drop("count")), as_index=False)["count"].sum()
        for name, table in tables.items()
        if name in ("distributions", "joint")
    }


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


def example(data: xr.Dataset, stored: xr.Dataset, settings: Settings) -> Tables:
    """A field's first day with pairs: its most correlated neurons, and the best pair among them."""
    has_pairs = np.isfinite(stored["signal"].values + stored["noise"].values).any(axis=1)
    if not has_pairs.any():
        return {}
    day = int(has_pairs.argmax())
    matrices = as_matrices(stored.isel(day=[day]))
    signal, noise = (matrices[measure].values[0] for measure in MEASURES)
    strength = np.nan_to_num(np.minimum(signal, noise), nan=-np.inf)
    np.fill_diagonal(strength, -np.inf)
    pair = np.unravel_index(strength.argmax(), strength.shape)
    best = strength.max(axis=1)
    shown = np.argsort(-best, kind="stable")[: min(EXAMPLE_NEURONS, np.isfinite(best).sum())]
    similarity = np.nan_to_num(signal[np.ix_(shown, shown)])
    distances = 1 - similarity[np.triu_indices(len(shown), k=1)]
    shown = shown[hierarchy.leaves_list(hierarchy.linkage(distances, "average"))]
    ids = data["neuron"].values[shown].astype(str)
    matrix = pd.MultiIndex.from_product([ids, ids], names=["neuron_i", "neuron_j"]).to_frame(False)
    for name, values in (("signal", signal), ("noise", noise)):
        matrix[name] = values[np.ix_(shown, shown)].ravel().astype(float)
    trials = _trials(data, day, shown, settings)
    trials["in_pair"] = trials["neuron"].isin(data["neuron"].values[list(pair)].astype(str))
    where = {name: stored.attrs[name] for name in ("mouse", "field")}
    origin = pd.DataFrame([where | {"day": float(data["day"].values[day])}])
    return {"example": origin, "example_matrix": matrix, "example_trials": trials}


def _trials(data: xr.Dataset, day: int, neurons: np.ndarray, settings: Settings) -> pd.DataFrame:
    values = data.responses.values[day, neurons].astype(float)
    values[:, pack(values, settings).counts == 0] = np.nan
    axes = data["neuron"].values[neurons].astype(str), data["stimulus"].values.astype(str)
    names = ["neuron", "stimulus", "trial"]
    table = pd.MultiIndex.from_product([*axes, range(values.shape[2])], names=names).to_frame(False)
    table = table.assign(response=values.ravel())[np.isfinite(values.ravel())]
    tuning = table.groupby(["neuron", "stimulus"])["response"].transform(settings.center)
    return table.assign(tuning=tuning).reset_index(drop=True)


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
