"""The prediction index and stability that a model predicts, under a recording's measurement noise.

Both depend on that noise and on the number of pairs in each bin. So a model's pairs are measured as
the same pairs of the recording were, and compared with those.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet._kernels.bins import bin_names
from corrnet.analysis.correlate import correlate_controlled
from corrnet.models.catalog import N_UNITS
from corrnet.stats._pair_table import PairTable
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.periods import gaps
from corrnet.stats.published import BOTH, by_bin

N_INTERVALS = 3
KEY = ["statistic", "direction", "bin"]


class Interval(NamedTuple):
    """The pairs of two successive days. Each array is (S0, N0, S1 or N1; pair)."""

    pairs: np.ndarray  # their places among a model's pairs
    amplitudes: np.ndarray  # the SD of the true value, which is small for weakly driven neurons
    errors: np.ndarray
    ordered: np.ndarray  # the recorded values, sorted


class Measurement:
    """How the pairs of a field of at most `N_UNITS` cells were measured on its first intervals."""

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
                parts = _parts(both[..., kept], values, first[kept], second[kept])
                self.intervals.append(Interval(places[kept], *parts, np.sort(values)))
        self.recorded = self._statistics(recorded)

    def misses(self, intervals: Iterable[np.ndarray]) -> pd.Series:
        """Each statistic by `KEY`, less the recorded, from a model's values of unit variance."""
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


def _halves(field: ControlledField, day: int) -> np.ndarray:
    """The (half, measure, pair) of a halving such as the published statistics rest on."""
    session = field.session(field.responses[day])
    halves = next(session.random_halves(1, field.generator("fit", day)))
    return np.array([field.correlations(session, half) for half in halves])


def _parts(
    halves: np.ndarray, recorded: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What two halves share gives each neuron's amplitude; what they do not is the error."""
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
