"""The scans over their initialisations."""

import numpy as np
import pandas as pd

from corrnet._kernels.bins import bin_names
from corrnet.papers.eppler.grids import Point
from corrnet.papers.eppler.scans import VALUES
from corrnet.plot._table_rows import where
from corrnet.settings import EDGES

FORWARD, REVERSE = "index_signal_to_noise", "index_noise_to_signal"
MIN_FILLED = 0.5  # a bin that has an index in fewer of the updates is left out


def averaged(table: pd.DataFrame, *also_by: str) -> pd.DataFrame:
    """Each network's mean and SEM over the initialisations in which it was stable."""
    groups = table.groupby([*Point._fields, *also_by], sort=False)
    values = groups[[name for name in VALUES if name in table]]
    columns = [values.mean(), values.sem().add_suffix("_sem")]
    if "unstable" in table:
        columns.append(groups["unstable"].sum().rename("n_unstable"))
    return pd.concat(columns, axis=1).reset_index()


def rows_of(table: pd.DataFrame, scan: str, scenario: str, **values: float) -> pd.DataFrame:
    """One scenario's rows of a scan, and among them those with these parameters."""
    return where(table, scan=scan, scenario=scenario, **values)


def filled_bins(bins: pd.DataFrame) -> pd.DataFrame:
    """The rows of the bins that mostly have an index, with each bin's `number`."""
    filled = bins.groupby([*Point._fields, "bin"])["filled"].transform("mean")
    rows = bins[filled >= MIN_FILLED]
    return rows.assign(number=rows["bin"].map(bin_names(EDGES).index))


def line_slope(rows: pd.DataFrame, x: str, y: str) -> float:
    """The slope of a line through the defined points; it needs three."""
    defined = rows[[x, y]].dropna().to_numpy(float)
    return np.polyfit(defined[:, 0], defined[:, 1], 1)[0] if len(defined) > 2 else np.nan
