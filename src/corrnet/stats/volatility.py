"""How much correlations change across days, and how much they seem to within one."""

from collections.abc import Iterator, Sequence

import numpy as np

from corrnet.stats.binned import spearman
from corrnet.stats.correlations import sample_correlations
from corrnet.stats.prediction import defined_mean
from corrnet.stats.session import Session


def lagged_days(n_days: int, max_lag: int) -> Iterator[tuple[int, int]]:
    """The indices of every two days that are at most `max_lag` sessions apart."""
    for lag in range(1, max_lag + 1):
        for first in range(n_days - lag):
            yield first, first + lag


def half_agreement(
    sessions: Sequence[Session], n_resamples: int, generators: Sequence[np.random.Generator]
) -> np.ndarray:
    """The noise floor of signal and noise correlations, over the pooled pairs of some fields."""
    streams = [
        half_estimates(session, n_resamples, rng)
        for session, rng in zip(sessions, generators, strict=True)
    ]
    floors = [
        [spearman(*halves) for halves in np.concatenate(fields, axis=-1).swapaxes(0, 1)]
        for fields in zip(*streams, strict=True)
    ]
    return defined_mean(np.array(floors), axis=0)


def half_estimates(
    session: Session, n_resamples: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """For each halving, the correlations within each half: (half, measure, pair)."""
    for halves in session.halves(n_resamples, rng):
        yield np.array([sample_correlations(session, half) for half in halves])
