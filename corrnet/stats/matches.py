"""How reliable tuning is, and whether cells are matched across days."""

from collections.abc import Iterator

import numpy as np

from corrnet._kernels.pearson import BAND
from corrnet.stats._means import defined_mean
from corrnet.stats.drift import MIN_NEURONS, tuning_of
from corrnet.stats.subject import Subject, Value

MATCH_Z = 2.33  # one-sided, p = 0.01
MOST_RIVALS = 2000  # in a larger field, a cell is compared with every so many others


def reliability_values(subject: Subject) -> Iterator[Value]:
    """The mean reliability of tuning, by which a contrast shows that its sides are unlike."""
    for days in subject.period_days:
        cells = np.hstack(
            [tuning_of(subject.fields[f]).reliability[day] for f, day in days.members]
        )
        yield Value(days, "tuning_reliability", float(defined_mean(cells, axis=0)))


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
    compared, n_parts = 0, -(-n // MOST_RIVALS)
    for part in range(n_parts):
        rivals = b[part::n_parts].T.copy()
        compared += rivals.shape[1] * (rivals.shape[1] - 1)
        for top in range(0, rivals.shape[1], BAND):
            similarity = a[part::n_parts][top : top + BAND] @ rivals
            own = similarity.diagonal(top)[:, None]
            beaten += np.count_nonzero(similarity < own) + np.count_nonzero(similarity == own) / 2
    score = float(beaten / compared)
    return score, bool((score - 0.5) * np.sqrt(12 * n) < MATCH_Z)
