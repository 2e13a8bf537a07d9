"""The usual measures of representational drift.

Each is a Pearson correlation between half of the trials of one day and half of another: of each
neuron's tuning curve, of each stimulus's population vector, of the similarities of stimuli, or
of the neurons' mean responses.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Unpack
from weakref import WeakKeyDictionary

import numpy as np
import xarray as xr

from corrnet._kernels.pearson import column_correlations, row_correlations
from corrnet._keywords import CellKeywords
from corrnet.settings import Center
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField, Responses, controlled_days, only
from corrnet.stats.correlations import interval_coords
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.decay import MIN_ERRORS, Comparison, decay_values
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import lagged_days
from corrnet.stats.subject import Subject, Value
from corrnet.study import label_of

MIN_NEURONS = 3
FEW_STIMULI = 100  # up to here, one product for all halvings is quicker than the kernel
HALVINGS = 4  # in an analysis, where each value is already a mean over many neurons


def drift(
    responses: Responses,
    *,
    n_halvings: int | None = None,
    n_resamples: int | None = None,
    max_lag: int = 8,
    center: Center = "auto",
    **controls: Unpack[CellKeywords],
) -> xr.Dataset:
    """How alike days are in tuning curves, population vectors, stimulus similarities and rates.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more.
    n_halvings, n_resamples
        How often the trials are split into halves, 10 by default. Here every resample is a
        halving, so give either name.
    max_lag
        The most sessions between the two days.
    center
        "median", or "mean", which "auto" is too.
    **controls
        `seed`, `min_active_trials`, `regress` and `responsive_only`, as for `correlations`.

    Returns
    -------
    xarray.Dataset
        `correlation` (measure, interval), between a half of the trials of each day, and its
        `ceiling`, between the halves of one day. Both use the neurons active on both days.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> result = drift(synthetic.responses(n_neurons=40))
    >>> bool((result.correlation < result.ceiling).sel(measure="tuning_curve").all())
    True
    """
    field = controlled_days(
        responses,
        n_halvings,
        n_resamples,
        **only(CellKeywords, controls),
        max_lag=max_lag,
        center=center,
    )
    curves = [half_curves(field, day, field.settings.n_halvings) for day in range(len(field.days))]
    _, first, second, *values = zip(*drift_measures(curves, field.settings.max_lag), strict=True)
    step = len(DRIFT_MEASURES)
    variables = {
        name: (("measure", "interval"), np.reshape(column, (-1, step)).T)
        for name, column in zip(("correlation", "ceiling"), values, strict=True)
    }
    coords = interval_coords(field.days, first[::step], second[::step])
    return xr.Dataset(variables, coords | {"measure": list(DRIFT_MEASURES)}, label_of(field.data))


def half_curves(field: ControlledField, day: int, n_halvings: int) -> np.ndarray:
    """Tuning curves from each half of a day's trials, (halving, half, neuron, stimulus)."""
    session = field.for_own_statistics.in_time(day)
    halvings = session.halves(n_halvings)
    return np.array([[session.tuning_curves(half) for half in halves] for halves in halvings])


def by_neuron(curves: np.ndarray) -> np.ndarray:
    """Curves with a row for each neuron of each halving."""
    return curves.reshape(-1, curves.shape[-1])


def _by_stimulus(curves: np.ndarray) -> np.ndarray:
    return by_neuron(curves.swapaxes(-1, -2))


def _similarities(curves: np.ndarray) -> np.ndarray:
    n_stimuli = curves.shape[-1]
    if n_stimuli > FEW_STIMULI or not np.isfinite(curves).all():
        return np.array([column_correlations(halving) for halving in curves])
    curves = curves - curves[:, :1]  # so that a flat vector is all zero
    sums = np.ones(curves.shape[1]) @ curves
    products = curves.swapaxes(1, 2) @ curves - sums[..., None] * sums[:, None] / curves.shape[1]
    squares = products.diagonal(axis1=1, axis2=2)
    norms = np.sqrt(np.where(squares > 0, squares, np.nan))
    products = (products / norms[..., None] / norms[:, None]).reshape(len(curves), -1)
    return products.compress(~np.tri(n_stimuli, dtype=bool).ravel(), axis=1)


# Each measure turns (halving, neuron, stimulus) curves into the rows that are correlated.
DRIFT_MEASURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tuning_curve": by_neuron,
    "population_vector": _by_stimulus,
    "representational_similarity": _similarities,
    "mean_response": lambda curves: defined_mean(curves, axis=-1),
}


def drift_measures(curves: list[np.ndarray], max_lag: int) -> Iterator[tuple]:
    """(measure, first day, second day, correlation, ceiling), from each day's `half_curves`.

    The correlation is between a half of each day, and the ceiling between the halves of one day,
    averaged over the two days. Both use the neurons and stimuli of both days.
    """
    return (each.row for each in _similarities_of(curves, max_lag))


class Similarity(NamedTuple):
    """One measure between two days, given by their indices, and within each of them."""

    measure: str
    first: int
    second: int
    correlation: float
    ceilings: tuple[float, float]
    n_values: int  # that were correlated

    @property
    def row(self) -> tuple:
        """As `drift_measures` gives it."""
        return *self[:4], sum(self.ceilings) / 2


class Tuning(NamedTuple):
    """What an analysis takes from the tuning curves of a field's halves."""

    similarities: list[Similarity]
    reliability: np.ndarray  # (day, neuron): the correlation between a day's halves
    active: np.ndarray  # (day, neuron)
    strength: list[float]  # of each day: the SD of tuning without measurement noise


_KNOWN: WeakKeyDictionary[ControlledField, Tuning] = WeakKeyDictionary()


def tuning_of(field: ControlledField) -> Tuning:
    """It is computed once, for the tables and for the rates."""
    if field not in _KNOWN:
        curves = [half_curves(field, day, HALVINGS) for day in range(len(field.days))]
        _KNOWN[field] = Tuning(
            list(_similarities_of(curves, field.settings.max_lag)),
            np.array(list(map(reliability, curves))),
            np.array([np.isfinite(day[0]).any(axis=(0, 2)) for day in curves]),
            list(map(signal_strength, curves)),
        )
    return _KNOWN[field]


def reliability(curves: np.ndarray) -> np.ndarray:
    """Each neuron's correlation between the tuning curves of a day's halves."""
    values = row_correlations(by_neuron(curves[:, 0]), by_neuron(curves[:, 1]))
    return defined_mean(values.reshape(len(curves), -1), axis=0)


def signal_strength(curves: np.ndarray) -> float:
    """The root mean square over neurons of the SD of tuning, without measurement noise."""
    centred = curves - defined_mean(curves, axis=-1)[..., None]
    variance = defined_mean((centred[:, 0] * centred[:, 1]).ravel(), axis=0)
    return float(np.sqrt(variance)) if variance > 0 else np.nan


def _similarities_of(curves: list[np.ndarray], max_lag: int) -> Iterator[Similarity]:
    for first, second in lagged_days(len(curves), max_lag):
        a, b = curves[first], curves[second]
        shared = np.isfinite(a[0, 0] + b[0, 0])
        neurons, stimuli = shared.any(axis=1), shared.any(axis=0)
        halves = [
            day[:, half].compress(neurons, 1).compress(stimuli, 2)
            for day in (a, b)
            for half in (0, 1)
        ]
        for measure, rows_of in DRIFT_MEASURES.items():
            values, n_values = np.full(4, np.nan), 0
            if neurons.sum() >= MIN_NEURONS:
                rows = [rows_of(half) for half in halves]
                n_values = rows[0].size // len(a)
                compared = [(0, 3), (1, 2), (0, 1), (2, 3)]
                found = [row_correlations(rows[left], rows[right]) for left, right in compared]
                values = defined_mean(np.array(found), axis=1)
            yield Similarity(measure, first, second, values[:2].mean(), tuple(values[2:]), n_values)


# The rate of drift: the share of its same-day ceiling that a measure loses in a day.
#
# The measures are those of `drift`, and SC and NC from the correlogram. The ceiling of two days is
# the geometric mean of theirs, which is what two days without drift reach even if one is noisier.
# `decay` has the fits.


DRIFTING = {
    "tuning_curve": "tuning curves",
    "population_vector": "population vectors",
    "representational_similarity": "representational similarity",
    "mean_response": "mean responses",
    "signal": "signal correlations",
    "noise": "noise correlations",
}


def drift_rate_values(subject: Subject) -> Iterator[Value]:
    """The rate, half-life, curve and loss between successive sessions of each usual measure."""
    similarities = [tuning_of(field).similarities for field in subject.fields]
    return _rates(subject, similarities, list(DRIFT_MEASURES))


def correlation_drift_values(subject: Subject) -> Iterator[Value]:
    """The same of SC and NC."""
    return _rates(subject, [list(_of_correlations(sums)) for sums in subject.sums], MEASURES)


def _rates(
    subject: Subject, fields: list[list[Similarity]], measures: Sequence[str]
) -> Iterator[Value]:
    for measure in measures:
        pairs = [
            Comparison(index, *each[1:4], np.sqrt(np.prod(each.ceilings)))
            for index, own in enumerate(fields)
            for each in own
            if each.measure == measure and is_reliable(each)
        ]
        yield from decay_values(subject, pairs, measure, f"drift_rate_{measure}")


def is_reliable(similarity: Similarity) -> bool:
    """Whether both days have a ceiling that is clearly above zero, and so something to lose."""
    least = np.tanh(MIN_ERRORS / np.sqrt(similarity.n_values or 1))
    return all(ceiling > least for ceiling in similarity.ceilings)


def _of_correlations(sums: FieldSums) -> Iterator[Similarity]:
    """SC and NC as correlations between halves, like the other measures."""
    recorded = sums.as_recorded
    for (first, second), both in recorded.items():
        if not (0 < second - first <= sums.field.settings.max_lag and both.n_pairs):
            continue
        for index, measure in enumerate(MEASURES):
            measured = both.measured.diagonal()[index::2] / both.n_pairs
            if (measured > 0).all():
                covariance = both.covariance[index::2, index::2] / both.n_pairs
                scaled = covariance / np.sqrt(np.outer(measured, measured))
                ceilings = tuple(scaled.diagonal())
                yield Similarity(measure, first, second, scaled[0, 1], ceilings, both.n_pairs)
