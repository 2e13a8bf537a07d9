"""How much correlations change across days, and how much they seem to within one.

volatility(a, b) = Spearman correlation, over pairs, of a correlation on day a and on day b
noise floor      = the same between two halves of one day's trials
"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import xarray as xr

from corrnet._kernels.pairs import upper
from corrnet._kernels.ranks import pooled_spearman, spearman
from corrnet._keywords import BlockKeywords
from corrnet._threads import one_thread
from corrnet.settings import Center, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.blocks import batches, mean_of
from corrnet.stats.controls import ControlledField, Responses, controlled_days, only
from corrnet.stats.correlations import in_order, interval_coords
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import lagged_days
from corrnet.study import label_of

Members = list[tuple[int, int, int]]  # the indices of a field and of two of its days


def volatility(correlation: xr.DataArray, *, max_lag: int = 8) -> xr.DataArray:
    """Spearman correlation, over pairs, between every two days up to `max_lag` sessions apart.

    It is 1 if the pairs keep their order. Measurement noise alone lowers it to `noise_floor`.

    Parameters
    ----------
    correlation
        (day, neuron_i, neuron_j), as `correlations` gives.
    max_lag
        The most sessions between the two days.

    Returns
    -------
    xarray.DataArray
        (interval,), with the coordinates `day`, `next_day`, `gap` in days and `lag` in sessions.

    Examples
    --------
    >>> import corrnet
    >>> volatility(corrnet.noise_correlation(corrnet.synthetic.responses())).lag.values.tolist()
    [1, 1, 1, 2, 2, 3]
    """
    max_lag = Settings.check({"max_lag": max_lag}, "options").max_lag
    matrices = in_order(correlation, "correlation")
    pairs = [upper(matrix) for matrix in matrices.values]
    days = matrices["day"].values
    members = [group for (a, b), group in compared_days([days], max_lag).items() if a != b]
    _, first, second = np.array([group[0] for group in members]).T
    values = [spearman(pairs[a], pairs[b]) for a, b in zip(first, second, strict=True)]
    coords = interval_coords(days, first, second) | {"lag": ("interval", second - first)}
    return xr.DataArray(values, coords, ["interval"], "spearman", correlation.attrs)


def noise_floor(
    responses: Responses,
    *,
    n_halvings: int | None = None,
    n_resamples: int | None = None,
    center: Center = "auto",
    **controls: Unpack[BlockKeywords],
) -> xr.Dataset:
    """Spearman correlation, over pairs, between the estimates from two halves of one day.

    Measurement noise alone takes agreement down to this, so compare `volatility` with it.

    Parameters
    ----------
    responses
        As for `correlations`.
    n_halvings, n_resamples
        How often the trials are split into halves, 10 by default. Here every resample is a
        halving, so give either name.
    center
        As for `correlations`.
    **controls
        Those of `correlations` that choose cells, pairs and trials, and `block_size`: a larger
        field is split into equal random blocks, and neurons are paired within those.

    Returns
    -------
    xarray.Dataset
        `signal` and `noise`, each (day,).

    Examples
    --------
    >>> from corrnet import synthetic
    >>> bool((noise_floor(synthetic.responses(n_neurons=30)).noise > 0.5).all())
    True
    """
    field = controlled_days(
        responses, n_halvings, n_resamples, **only(BlockKeywords, controls), center=center, least=1
    )
    days = range(len(field.days))
    floors = np.transpose(
        [half_agreement([(field, day)], field.settings.n_halvings) for day in days]
    )
    variables = {name: ("day", floor) for name, floor in zip(MEASURES, floors, strict=True)}
    return xr.Dataset(variables, {"day": field.data["day"]}, label_of(field.data))


def compared_days(days: Sequence[np.ndarray], max_lag: int) -> dict[tuple[float, float], Members]:
    """Which of some fields have each two days, given each field's days; a day with itself too."""
    members: dict[tuple[float, float], Members] = {}
    for field, own in enumerate(days):
        same_day = ((day, day) for day in range(len(own)))
        for first, second in (*same_day, *lagged_days(len(own), max_lag)):
            members.setdefault((own[first], own[second]), []).append((field, first, second))
    return members


@one_thread()
def half_agreement(days: Sequence[tuple[ControlledField, int]], n_halvings: int) -> np.ndarray:
    """The noise floor of each measure, over the pooled pairs of some fields' days."""
    dealt = batches([field.blocks for field, _ in days])
    floors = [
        _half_agreement([(days[f][0].block(b), days[f][1]) for f, b in batch.places], n_halvings)
        for batch in dealt
    ]
    return mean_of(floors, [batch.n_pairs for batch in dealt])


def _half_agreement(days: Sequence[tuple[ControlledField, int]], n_halvings: int) -> np.ndarray:
    streams = [field.in_time(day).halves(n_halvings) for field, day in days]
    floors = []
    for samples in zip(*streams, strict=True):
        by_field = [
            zip(*map(field.correlations, halves), strict=True)
            for (field, _), halves in zip(days, samples, strict=True)
        ]
        floors.append([pooled_spearman(parts) for parts in zip(*by_field, strict=True)])
    return defined_mean(np.array(floors), axis=0)
