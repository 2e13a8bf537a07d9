"""Statistics across days that need the trials themselves, for one field's labelled responses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from corrnet.errors import InputError
from corrnet._kernels.bins import bin_names
from corrnet.stats.controls import Prepared
from corrnet.stats._matrices import INDEX_NAMES, STABILITY_NAMES, interval_coords
from corrnet.stats.cross_lag import field_moments, solve
from corrnet.stats.matrices import checked
from corrnet.stats._pair_table import DIRECTIONS
from corrnet.stats.same_day import average_halvings, interval_halves, twin_statistics
from corrnet.stats.drift import DRIFT_MEASURES, drift_measures, half_curves
from corrnet.study import label_of

Responses = xr.DataArray | xr.Dataset


def cross_lag(responses: Responses, *, n_resamples: int = 10, **options: Any) -> xr.Dataset:
    """The weight of one correlation on the other's next value, without measurement noise.

    The next day's (SC, NC) are regressed on this day's, over pairs and intervals, with one half of
    the trials as the instrument for the other. Each neuron's linear trend over the day is removed
    first, by `trial_time` if there is one.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more and equal gaps, unless `pool_gaps` is set.
    n_resamples
        Halvings of the trials.
    **options
        Settings such as `center`, `seed`, `min_active_trials`, and controls such as `regress`.

    Returns
    -------
    xarray.Dataset
        Standardised weights by `direction`: `forward`; `backward`, with time reversed; and
        `persistent`, with the day before as the instrument (NaN under three days). `usable` says
        whether the halves' `agreement` is enough to trust them. `signal_shift` and
        `alignment_shift` are as much as trends across days could add to forward less backward.
        `verdict` combines several mice.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> weights = cross_lag(synthetic.responses()).sel(direction="signal_to_noise")
    >>> bool(weights.forward > weights.backward)
    True
    """
    field = _prepared(responses, n_resamples, options)
    gaps = np.diff(field.days).round(6)
    if np.ptp(gaps) and not field.settings.pool_gaps:
        raise InputError(
            f"responses: the days are {gaps.tolist()} apart, and the weights pool intervals. "
            "Select days with equal gaps, or pass pool_gaps=True."
        )
    moments = field_moments(field, n_resamples)
    weights = solve({(0, day): each for day, each in enumerate(moments)})._asdict()
    variables = {
        name: ("direction", value[[0, 1], [1, 0]]) if np.ndim(value) else value
        for name, value in weights.items()
    }
    return xr.Dataset(variables, {"direction": list(DIRECTIONS)}, label_of(field.data))


def verdict(mice: Sequence[xr.Dataset]) -> dict[str, str]:
    """What the `cross_lag` results of several mice say about each direction.

    `undetermined`: under three mice, or under half, are usable. `none`: the forward weight's 95%
    interval is not above zero. `coupled`: it is. `directional`: that of forward less backward is
    above 0.02 plus the mean shifts too. Only the last may be called prediction.
    """
    from corrnet.stats.inference import EVIDENCE, verdict_of  # statsmodels is slow to import

    evidence = np.full((len(DIRECTIONS), len(mice), len(EVIDENCE)), np.nan)
    for index, mouse in enumerate(mice):
        if mouse.usable:
            forward, shifts = mouse.forward.values, (mouse.signal_shift, mouse.alignment_shift)
            columns = np.broadcast_arrays(forward, forward - mouse.backward.values, *shifts)
            evidence[:, index] = np.transpose(columns)
    return dict(zip(DIRECTIONS, map(verdict_of, evidence), strict=True))


def same_day_control(responses: Responses, *, n_resamples: int = 10, **options: Any) -> xr.Dataset:
    """The published statistics from half of a day to the next day, and to its own other half.

    The arguments are those of `cross_lag`; `bins` and `min_pairs` are options too.

    Returns
    -------
    xarray.Dataset
        `index` and `spearman` (target, direction, interval, bin), and `mean_index`, `slope` and
        `nonnegative_slope` without the bins. The targets are `next_day`, `same_day` and their
        difference, the `excess`, which is zero for a network that never changes.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> same_day_control(synthetic.responses(n_neurons=60)).slope.sel(target="excess").shape
    (2, 3)
    """
    field = _prepared(responses, n_resamples, options)
    intervals = range(len(field.days) - 1)
    halvings: dict[tuple[str, int], list] = {(d, i): [] for d in DIRECTIONS for i in intervals}
    for halves in interval_halves(field, n_resamples):
        for (direction, interval), results in halvings.items():
            results.append(twin_statistics([halves[interval]], direction, field.settings))
        del halves  # before the next are made
    averages = [average_halvings(results) for results in halvings.values()]
    variables = {}
    for name, statistic in (INDEX_NAMES | STABILITY_NAMES).items():
        if statistic in averages[0]["excess"]:
            values = np.array(
                [[each[kind][statistic] for each in averages] for kind in averages[0]]
            )
            values = values.reshape(3, len(DIRECTIONS), len(intervals), *values.shape[2:])
            variables[name] = ("target", "direction", "interval", "bin")[: values.ndim], values
    coords = interval_coords(field.days, intervals, range(1, len(field.days)))
    coords |= {"target": list(averages[0]), "direction": list(DIRECTIONS)}
    return xr.Dataset(
        variables, coords | {"bin": bin_names(field.settings.bins)}, label_of(field.data)
    )


def drift(responses: Responses, *, n_resamples: int = 10, **options: Any) -> xr.Dataset:
    """Tuning-curve, population-vector and representational-similarity correlations across days.

    The arguments are those of `cross_lag`; `max_lag` is an option too.

    Returns
    -------
    xarray.Dataset
        `correlation` (measure, interval), between a half of the trials of each day, and its
        `ceiling`, between the halves of one day. Both use the neurons active on both days.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> result = drift(synthetic.responses(n_neurons=40))
    >>> bool((result.correlation < result.ceiling).all())
    True
    """
    field = _prepared(responses, n_resamples, options)
    curves = [half_curves(field, day, n_resamples) for day in range(len(field.days))]
    _, first, second, *values = zip(*drift_measures(curves, field.settings.max_lag), strict=True)
    step = len(DRIFT_MEASURES)
    variables = {
        name: (("measure", "interval"), np.reshape(column, (-1, step)).T)
        for name, column in zip(("correlation", "ceiling"), values, strict=True)
    }
    coords = interval_coords(field.days, first[::step], second[::step])
    return xr.Dataset(variables, coords | {"measure": list(DRIFT_MEASURES)}, label_of(field.data))


def _prepared(responses: Responses, n_resamples: int, options: dict[str, Any]) -> Prepared:
    field = Prepared(*checked(responses, n_resamples=n_resamples, **options))
    if len(field.days) < 2:
        raise InputError("responses: found one day; a change across days needs two days or more.")
    return field
