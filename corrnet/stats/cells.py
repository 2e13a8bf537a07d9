"""Single cells on each day, and how sure their matches are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.pearson import row_correlations
from corrnet.settings import BLOCK_SIZE
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField, Responses, controlled_days, is_tuned
from corrnet.stats.correlations import interval_coords
from corrnet.stats.drift import tuning_of
from corrnet.stats.matches import CONFIRMED, active_cells, most_wrong
from corrnet.stats.subject import Subject, Value
from corrnet.study import label_of

STATUSES = ("not seen", "silent", "untuned", "tuned")
CELL_COLUMNS = [
    *("day", "neuron", "status", "mean_response", "reliability", "preferred"),
    *("tuning_correlation", "match_confidence"),
]


def match_confidence(
    responses: Responses, *, min_active_trials: int = 8, block_size: int = BLOCK_SIZE, seed: int = 0
) -> xr.DataArray:
    """How sure it is that each neuron is the same cell on two successive days, from its noise.

    A cell's fingerprint is its noise correlations with the others, which do not rest on its tuning.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more.
    min_active_trials
        As for `correlations`.
    block_size, seed
        A larger field is split into equal random blocks, and cells are compared within those.

    Returns
    -------
    xarray.DataArray
        (interval, neuron): the share of the other cells whose fingerprints resemble this cell's
        less than its match's does. A wrong match lies anywhere from 0 to 1, and one above 0.8 is
        called confirmed. It is NaN unless the cell is active on both days.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> bool(match_confidence(synthetic.responses()).mean() > 0.8)
    True
    """
    options = {"min_active_trials": min_active_trials, "block_size": block_size, "seed": seed}
    field = controlled_days(responses, None, None, center="mean", **options)
    days = range(len(field.days))
    coords = interval_coords(field.days, days[:-1], days[1:]) | {"neuron": field.data["neuron"]}
    dims = "interval", "neuron"
    return xr.DataArray(field.confidence, coords, dims, "match_confidence", label_of(field.data))


def match_values(subject: Subject) -> Iterator[Value]:
    """The share of matches that is confirmed, and the most that may be wrong."""
    for intervals in subject.interval_sets:
        found = np.hstack([subject.fields[f].confidence[day] for f, day in intervals.members])
        confirmed = np.where(np.isnan(found), np.nan, found > CONFIRMED)
        yield Value(intervals, "confirmed_share", float(defined_mean(confirmed, axis=0)))
        yield Value(intervals, "wrong_matches_at_most", most_wrong(found))


def reliability_values(subject: Subject) -> Iterator[Value]:
    """The mean reliability of tuning, by which a contrast shows that its sides are unlike."""
    for days in subject.period_days:
        own = [tuning_of(subject.fields[field]).reliability[day] for field, day in days.members]
        yield Value(days, "tuning_reliability", float(defined_mean(np.hstack(own), axis=0)))


def cell_table(field: ControlledField) -> pd.DataFrame:
    """A row for each day and neuron. The last two columns compare it with the session before."""
    tables, before = [], None
    for day, values in enumerate(field.data.responses.values):
        finite = np.isfinite(values)
        curves = defined_mean(np.where(finite, values, np.nan), axis=2)
        active = active_cells(values, field.settings.min_active_trials)
        status = finite.any(axis=(1, 2)) + active * (1 + (is_tuned(values, finite) == 1))
        best = field.data["stimulus"].values[np.nan_to_num(curves, nan=-np.inf).argmax(axis=1)]
        tuning = np.where(active[:, None], curves, np.nan)
        columns = (
            field.days[day],
            field.data["neuron"].values,
            np.array(STATUSES)[status],
            defined_mean(curves, axis=1),
            tuning_of(field).reliability[day],
            np.where(active, best.astype(object), None),
            np.nan if before is None else row_correlations(before, tuning),
            field.confidence[day - 1] if day else np.nan,
        )
        tables.append(pd.DataFrame(dict(zip(CELL_COLUMNS, columns, strict=True))))
        before = tuning
    return pd.concat(tables, ignore_index=True)
