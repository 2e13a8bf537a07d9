"""The example neurons of the figures: a pair on one day, and the same cells on two."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.cluster import hierarchy

from corrnet._seeds import generator
from corrnet.results.correlations import as_matrices
from corrnet.results.tables import Tables
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats._sessions import pack
from corrnet.stats.blocks import stored_block, stored_blocks
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import MEASURES

EXAMPLE_NEURONS = 50
EXAMPLE_STIMULI = 60  # along an x axis; more cannot be told apart
MIN_SAME_CELLS, MAX_SAME_CELLS, MAX_TUNED_STIMULI = 3, 60, 120


def example(data: xr.Dataset, stored: xr.Dataset, settings: Settings) -> Tables:
    """A field's first day with pairs: its most correlated neurons, and the best pair among them.

    Those of a large field come from its first block.
    """
    is_kept = np.isfinite(stored["noise_diagonal"].values)
    data, stored = data.isel(neuron=stored_blocks(stored)[0]), stored_block(stored, 0)
    for day in range(stored.sizes["day"]):
        if np.isfinite(pairs_of(stored, "signal", day) + pairs_of(stored, "noise", day)).any():
            break
    else:
        return {}
    names = [measure + part for measure in MEASURES for part in ("", "_diagonal")]
    matrices = as_matrices(stored[names].isel(day=[day]))
    signal, noise = (matrices[measure].values[0] for measure in MEASURES)
    strength = np.minimum(signal, noise)
    strength[np.isnan(strength)] = -np.inf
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
    trials = _trials(data, day, shown, np.isin(shown, pair), settings)
    where = {name: stored.attrs[name] for name in ("mouse", "field")}
    origin = pd.DataFrame([where | {"day": float(data["day"].values[day])}])
    tables = {"example": origin, "example_matrix": matrix, "example_trials": trials}
    return tables | same_cells(data, stored, day, is_kept, settings)


def same_cells(
    data: xr.Dataset, stored: xr.Dataset, first: int, is_kept: np.ndarray, settings: Settings
) -> Tables:
    """Tuning and correlations of some cells on the day with index `first` and on a late day.

    That is the last day to share at least half as many cells as any does. Cells are drawn at
    random, since those chosen for their tuning on one day would look worse on the other.
    `is_kept` (day, neuron) is of the whole field, for its count.
    """
    kept = np.isfinite(stored["noise_diagonal"].values)
    counts = (kept[first] & kept[first + 1 :]).sum(axis=1)
    if counts.max(initial=0) < MIN_SAME_CELLS:
        return {}
    last = first + 1 + np.flatnonzero(counts >= max(counts.max() / 2, MIN_SAME_CELLS))[-1]
    shared = np.flatnonzero(kept[first] & kept[last])
    cells = np.sort(generator(settings.seed, "same cells").permutation(shared)[:MAX_SAME_CELLS])
    ids, values = data["neuron"].values[cells].astype(str), data.responses.values
    both = values[np.ix_(np.array([first, last]), cells)].astype(float)
    stimuli = np.flatnonzero((np.isfinite(both).sum(axis=3) > 1).any(axis=1).all(axis=0))
    if not len(stimuli):
        return {}
    stimuli = stimuli[:: -(-len(stimuli) // MAX_TUNED_STIMULI)]
    days = data["day"].values[[first, last]].astype(float)
    labels = days, ids, data["stimulus"].values[stimuli].astype(str)
    tuning = pd.MultiIndex.from_product(labels, names=["day", "neuron", "stimulus"]).to_frame(False)
    both = both[:, :, stimuli]
    is_odd = np.isfinite(both).cumsum(axis=3) % 2 == 1
    for name, half in (("sorting_half", is_odd), ("shown_half", ~is_odd)):
        tuning[name] = defined_mean(np.where(half, both, np.nan), axis=3).ravel()
    i, j = np.triu_indices(len(cells), k=1)
    pairs = []
    for day, index in zip(days, (first, last), strict=True):
        rows = pd.DataFrame({"day": day, "neuron_i": ids[i], "neuron_j": ids[j]})
        for measure in MEASURES:
            matrix = as_matrices(stored[[measure, f"{measure}_diagonal"]].isel(day=[index]))
            rows[measure] = matrix[measure].values[0, cells[i], cells[j]].astype(float)
        pairs.append(rows)
    origin = {name: stored.attrs[name] for name in ("mouse", "field")}
    origin["n_shared"] = int(np.sum(is_kept[first] & is_kept[last]))
    return {
        "same_cells": pd.DataFrame([origin]),
        "same_cells_tuning": tuning,
        "same_cells_pairs": pd.concat(pairs, ignore_index=True),
    }


def _trials(
    data: xr.Dataset, day: int, neurons: np.ndarray, in_pair: np.ndarray, settings: Settings
) -> pd.DataFrame:
    """Every trial of the pair, and the other neurons' trials of the first stimuli."""
    values = data.responses.values[day, neurons].astype(float)
    used = pack(values, settings).counts > 0
    kept = np.isfinite(values) & used[:, None]
    kept[np.ix_(~in_pair, used.cumsum() > EXAMPLE_STIMULI)] = False
    neuron, stimulus, trial = kept.nonzero()
    table = pd.DataFrame(
        {
            "neuron": data["neuron"].values[neurons].astype(str)[neuron],
            "stimulus": data["stimulus"].values.astype(str)[stimulus],
            "trial": trial,
            "response": values[kept],
        }
    )
    tuning = table.groupby([neuron, stimulus])["response"].transform(settings.center)
    return table.assign(tuning=tuning, in_pair=in_pair[neuron])
