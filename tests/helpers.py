import numpy as np
import xarray as xr

from corrnet.study import DIMS

# Options of `corrnet.synthetic` for a strong, dense signal, which a small field can show.
EASY = {"noise": 0.8, "active_share": 1, "pull": 0.3}


def labelled(values, days=None):
    """A session or a stack of sessions as a DataArray."""
    values = np.asarray(values).reshape(-1, *np.shape(values)[-3:])
    return xr.DataArray(values, {"day": days or np.arange(len(values))}, DIMS)


def session(rng, shape=(21, 9, 12)):
    """Tuning, shared noise and private noise."""
    n, n_stimuli, n_trials = shape
    shared = rng.standard_normal((n, 1, 1)) * rng.standard_normal((n_stimuli, n_trials))
    return rng.standard_normal((n, n_stimuli, 1)) + shared + rng.standard_normal(shape)


def one(table, **where):
    """The only row with these values."""
    rows = table.loc[np.all([table[name] == value for name, value in where.items()], axis=0)]
    assert len(rows) == 1, rows
    return rows.iloc[0]
