"""The example neurons of the first figure."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.cluster import hierarchy

from corrnet.results.correlations import as_matrices
from corrnet.results.tables import Tables
from corrnet.settings import Settings
from corrnet.stats._sessions import pack
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import MEASURES

EXAMPLE_NEURONS = 50
EXAMPLE_STIMULI = 60  # along an x axis; more cannot be told apart


def example(data: xr.Dataset, stored: xr.Dataset, settings: Settings) -> Tables:
    """A field's first day with pairs: its most correlated neurons, and the best pair among them."""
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
    return {"example": origin, "example_matrix": matrix, "example_trials": trials}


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
