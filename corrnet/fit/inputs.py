"""What a model takes from a recorded field: its inputs, and the noise of its measurement.

The inputs are made from the field's tuning curves. The prediction index and the stability slope
depend on measurement noise and on the number of pairs in each bin, so a model's pairs are given the
noise of the recorded pairs before the two are compared.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._seeds import generator
from corrnet.analysis.correlate import correlate_controlled
from corrnet.analysis.outlook import MIN_FIT_NEURONS
from corrnet.models.catalog import N_UNITS, recorded_inputs
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable
from corrnet.stats._sessions import pack
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.periods import gaps
from corrnet.stats.published import BOTH, by_bin
from corrnet.study import Field

N_INTERVALS = 3
KEY = ["statistic", "direction", "bin"]

N_FIELDS = 12  # a search makes only a few dozen simulations of a scenario
N_MEASURED = 6
PAIR_RULES = {"min_distance": 0, "pair_label": None, "pair_class": None}
RESPONSE_CONTROLS = {"regress": (), "responsive_only": False}


class Interval(NamedTuple):
    """The pairs of two successive days. Arrays are (SC and NC of each day in turn, pair)."""

    pairs: np.ndarray  # their places among a model's pairs
    amplitudes: np.ndarray  # the SD of the true value, which is small for weakly driven neurons
    errors: np.ndarray
    ordered: np.ndarray  # the recorded values, sorted


class Measurement:
    """The measurement noise of a field's pairs, on its first few intervals.

    The field must have at most `N_UNITS` cells.
    """

    def __init__(self, field: ControlledField, interval: float) -> None:
        self.settings, self.intervals = field.settings, []
        starts = np.flatnonzero((gaps(field.days) == interval) | field.settings.pool_gaps)[
            :N_INTERVALS
        ]
        days = np.union1d(starts, starts + 1)
        field = ControlledField(field.data.isel(day=days), field.settings, *field.identity)
        stored = correlate_controlled(field, extras=False)
        first, second = np.triu_indices(field.data.sizes["neuron"], 1)
        places = first * (2 * N_UNITS - first - 3) // 2 + second - 1
        halves, recorded = [_halves(field, day) for day in range(len(days))], []
        for start in np.searchsorted(days, starts).tolist():
            ends = start, start + 1
            values = np.array([pairs_of(stored, name, day) for day in ends for name in MEASURES])
            both = np.concatenate(halves[start : start + 2], axis=1)
            kept = np.isfinite(values + both.sum(axis=0)).all(axis=0)
            if kept.sum() >= self.settings.min_pairs:
                recorded.append(values := values[:, kept])
                parts = _amplitudes_and_errors(both[..., kept], values, first[kept], second[kept])
                self.intervals.append(Interval(places[kept], *parts, np.sort(values)))
        self.recorded = self._statistics(recorded)

    def misses(self, intervals: Iterable[np.ndarray]) -> pd.Series:
        """The model's published statistics less the recorded ones, indexed by `KEY`.

        `intervals` has the model's true SC and NC on each interval, scaled to unit variance.
        """
        measured = []
        for own, values in zip(self.intervals, intervals, strict=True):
            noisy = own.amplitudes * values + own.errors
            # The recorded values in the model's order fill the bins as the recording does.
            for row, ordered in zip(noisy, own.ordered, strict=True):
                row[row.argsort()] = ordered
            measured.append(noisy.astype(np.float32))
        return self._statistics(measured) - self.recorded

    def _statistics(self, intervals: list[np.ndarray]) -> pd.Series:
        rows = dict(self._rows(np.hstack(intervals))) if intervals else {}
        return pd.Series(rows.values(), pd.MultiIndex.from_tuples(rows, names=KEY), float)

    def _rows(self, values: np.ndarray) -> Iterator[tuple[tuple[str, str, str], float]]:
        settings = self.settings
        for direction, measures in DIRECTIONS.items():
            predictor, target = map(MEASURES.index, measures)
            columns = values[[predictor, target, 2 + target]]
            table = PairTable(columns, settings.bins, BOTH, min_pairs=settings.min_pairs)
            for name, label, value in by_bin(table.estimate(), bin_names(settings.bins)):
                yield (name, direction, label), value


class RecordedField(NamedTuple):
    """What a search keeps of one field in one period."""

    identity: tuple[str, ...]
    modes: tuple[np.ndarray, np.ndarray, np.ndarray]  # of the inputs (unit, stimulus)
    noise: float  # its SD over the tuning's, so that a model is driven about as hard
    measurement: Measurement | None

    def inputs(self, whitening: float) -> np.ndarray:
        """The inputs with their spectrum moved toward that of random ones; 0 leaves them.

        Tuning curves are a network's output. Fed in unchanged, their strongest modes would be
        amplified a second time.
        """
        left, values, right = self.modes
        flat = _random_spectrum(len(left), right.shape[1])
        inputs = (left * values * (flat / values) ** whitening) @ right
        return inputs / inputs.std(axis=1, keepdims=True)


def fields_of(
    mice: Sequence[list[Field]], settings: Settings, period: str, interval: float
) -> list[RecordedField]:
    """The fields that models run on, taken from the mice in turn.

    A field needs enough tuned neurons on the period's first day and on a later one. The first few
    fields also have their measurement noise, from sessions that are `interval` days apart.

    A few that have the usual interval come first, with their measurement noise.
    """
    order = generator(settings.seed, "mice").permutation(len(mice))
    turns = zip_longest(*(mice[index] for index in order))
    usable = _usable((field for turn in turns for field in turn if field), settings, period)
    n_measured, n_fields = (ceil(n * settings.fit_effort) for n in (N_MEASURED, N_FIELDS))
    measured: list[RecordedField] = []
    others: list[RecordedField] = []
    for field, inputs in islice(usable, n_fields):
        own = Measurement(field, interval) if len(measured) < n_measured else None
        recorded = RecordedField(
            field.identity, _modes(inputs), _noise_ratio(field.responses[0]), own
        )
        (measured if own and own.intervals else others).append(recorded)
    return measured + others


def has_inputs(fields: Iterable[Field], settings: Settings, period: str) -> bool:
    """Whether `fields_of` would find a field."""
    return any(_usable(fields, settings, period))


def _halves(field: ControlledField, day: int) -> np.ndarray:
    """SC and NC (half, measure, pair) from two random halves of one day's trials."""
    session = field.session(field.responses[day])
    halves = next(session.random_halves(1, field.generator("fit", day)))
    return np.array([field.correlations(half) for half in halves])


def _amplitudes_and_errors(
    halves: np.ndarray, recorded: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The SD of each pair's true value, and the error with which it was measured.

    The SD comes from what two halves of the trials share, and the error from how they differ.
    """
    centred = halves - halves.mean(axis=-1, keepdims=True)
    shared, errors = centred[0] * centred[1], (centred[0] - centred[1]) / 2
    neurons = np.r_[first, second]
    counts = np.maximum(np.bincount(neurons), 1)
    by_neuron = np.array([np.bincount(neurons, np.tile(row, 2)) / counts for row in shared])
    variances = np.prod([by_neuron[:, each].clip(1e-9) for each in (first, second)], axis=0)
    true = shared.mean(axis=1, keepdims=True).clip(0)
    amplitudes = np.sqrt(true * variances / variances.mean(axis=1, keepdims=True))
    # A mean over many resamples can be less noisy than one halving suggests.
    left = recorded.var(axis=1, keepdims=True) - true
    scale = np.sqrt((left / errors.var(axis=1, keepdims=True).clip(1e-12)).clip(0, 1))
    return amplitudes.astype(np.float32), scale * errors


def _usable(
    fields: Iterable[Field], settings: Settings, period: str
) -> Iterator[tuple[ControlledField, np.ndarray]]:
    """Each field cut to the neurons that a model simulates, with its inputs."""
    first, last = settings.periods.get(period, (-np.inf, np.inf))
    # Pair rules wait for the sample of neurons: for a whole field they would fill a huge matrix.
    whole, sampled = (settings.model_copy(update=off) for off in (PAIR_RULES, RESPONSE_CONTROLS))
    for field in fields:
        data = _without_time_courses(field.load())
        data = data.isel(day=(first <= data["day"].values) & (data["day"].values <= last))
        if data.sizes["day"] < 2:
            continue
        data = ControlledField(data, whole, field.mouse, field.name).controlled()
        if not _has_neurons(data.responses.values[0], settings):
            continue
        rng = generator(settings.seed, "inputs", field.mouse, field.name)
        inputs, data = recorded_inputs(data, settings, N_UNITS, rng)
        if any(_has_neurons(day, settings) for day in data.responses.values[1:]):
            yield ControlledField(data, sampled, field.mouse, field.name), inputs


def _noise_ratio(responses: np.ndarray) -> float:
    values = np.where(np.isfinite(responses), responses, np.nan).astype(float)
    tuning = defined_mean(values, axis=2)
    ratios = np.nanvar(values - tuning[..., None], axis=(1, 2)) / np.nanvar(tuning, axis=1)
    return float(np.sqrt(np.nanmedian(ratios)).clip(0.05, 20))


def _modes(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The singular value decomposition, without the mode that z-scoring removed."""
    rank = min(len(inputs), inputs.shape[1] - 1)
    left, values, right = np.linalg.svd(inputs, full_matrices=False)
    return left[:, :rank], np.maximum(values[:rank], 1e-6 * values[0]), right[:rank]


@lru_cache
def _random_spectrum(n_units: int, n_stimuli: int) -> np.ndarray:
    """The mean singular values of random z-scored inputs."""
    random = generator(0, "spectrum").standard_normal((8, n_units, n_stimuli - 1))
    return np.linalg.svd(random, compute_uv=False).mean(axis=0)


def _without_time_courses(data: xr.Dataset) -> xr.Dataset:
    """The field without whatever else is as large as its responses."""
    large = [name for name in data.data_vars if {"neuron", "trial"} <= set(data[name].dims)]
    return data.drop_vars([name for name in large if name != "responses"])


def _has_neurons(responses: np.ndarray, settings: Settings) -> bool:
    return bool(pack(responses, settings, "halves").tuned().sum() >= MIN_FIT_NEURONS)
