"""Tuning curves across days: the usual measures of drift, and whether cells are matched."""

from collections.abc import Callable, Iterator

import numpy as np

from corrnet.stats.controls import Prepared
from corrnet.stats._means import defined_mean
from corrnet._kernels.pearson import BAND, column_correlations, row_correlations
from corrnet.stats.volatility import lagged_days

MIN_NEURONS = 3
MATCH_Z = 2.33  # one-sided, p = 0.01


def half_curves(field: Prepared, day: int, n_halvings: int) -> np.ndarray:
    """Tuning curves from each half of a day's trials, (halving, half, neuron, stimulus)."""
    session = field.session(field.responses[day])
    halvings = session.halves(n_halvings, field.generator("tuning", day))
    return np.array([[session.tuning_curves(half) for half in halves] for halves in halvings])


def _by_neuron(curves: np.ndarray) -> np.ndarray:
    return curves.reshape(-1, curves.shape[-1])


def _by_stimulus(curves: np.ndarray) -> np.ndarray:
    return _by_neuron(curves.swapaxes(-1, -2))


def _similarities(curves: np.ndarray) -> np.ndarray:
    return np.array([column_correlations(halving) for halving in curves])


# Each measure turns (halving, neuron, stimulus) curves into the rows that are correlated.
DRIFT_MEASURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tuning_curve": _by_neuron,
    "population_vector": _by_stimulus,
    "representational_similarity": _similarities,
}


def drift_measures(curves: list[np.ndarray], max_lag: int) -> Iterator[tuple]:
    """(measure, first day, second day, correlation, ceiling), from each day's `half_curves`.

    The correlation is between a half of each day, and the ceiling between the halves of one day,
    averaged over the two days. Both use the neurons and stimuli of both days.
    """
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
            values = np.full(4, np.nan)
            if neurons.sum() >= MIN_NEURONS:
                rows = [rows_of(half) for half in halves]
                for index, (left, right) in enumerate([(0, 3), (1, 2), (0, 1), (2, 3)]):
                    values[index] = defined_mean(row_correlations(rows[left], rows[right]), axis=0)
            yield measure, first, second, values[:2].mean(), values[2:].mean()


def reliability(curves: np.ndarray) -> np.ndarray:
    """Each neuron's correlation between the tuning curves of a day's halves."""
    values = row_correlations(_by_neuron(curves[:, 0]), _by_neuron(curves[:, 1]))
    return defined_mean(values.reshape(len(curves), -1), axis=0)


def signal_strength(curves: np.ndarray) -> float:
    """The root mean square over neurons of the SD of tuning, without measurement noise."""
    centred = curves - defined_mean(curves, axis=-1)[..., None]
    variance = defined_mean((centred[:, 0] * centred[:, 1]).ravel(), axis=0)
    return float(np.sqrt(variance)) if variance > 0 else np.nan


def match_check(today: np.ndarray, tomorrow: np.ndarray) -> tuple[float, bool]:
    """Whether a cell resembles itself on the next day more than it resembles the others.

    From two (neuron, stimulus) tunings, returns the mean share of other cells that resemble a cell
    less than its match does (0.5 is chance), and whether that is doubtfully close to chance.
    """
    days = np.array([today, tomorrow])
    days = np.nan_to_num(days - defined_mean(days, axis=2)[..., None])
    norms = np.linalg.norm(days, axis=2, keepdims=True)
    tuned = (norms > 0).all(axis=(0, 2))
    if (n := tuned.sum()) < MIN_NEURONS:
        return np.nan, False
    a, b = (days[:, tuned] / norms[:, tuned]).astype(np.float32)
    beaten = -n / 2  # a tie counts half, but not that of a match with itself
    for top in range(0, n, BAND):
        similarity = a[top : top + BAND] @ b.T
        own = similarity.diagonal(top)[:, None]
        beaten += np.count_nonzero(similarity < own) + np.count_nonzero(similarity == own) / 2
    score = float(beaten / (n * (n - 1)))
    return score, bool((score - 0.5) * np.sqrt(12 * n) < MATCH_Z)
