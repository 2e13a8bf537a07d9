"""How much correlations change across days, and how much they seem to within one."""

from collections.abc import Iterator, Sequence

import numpy as np

from corrnet.stats.binned import spearman
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import sample_correlations
from corrnet.stats.means import defined_mean


def lagged_days(n_days: int, max_lag: int) -> Iterator[tuple[int, int]]:
    """The indices of every two days that are at most `max_lag` sessions apart."""
    for lag in range(1, max_lag + 1):
        for first in range(n_days - lag):
            yield first, first + lag


def half_agreement(days: Sequence[tuple[Prepared, int]], n_halvings: int) -> np.ndarray:
    """The noise floor of each measure, over the pooled pairs of some fields' days."""
    streams = [_half_estimates(field, day, n_halvings) for field, day in days]
    floors = [
        [spearman(*halves) for halves in np.concatenate(fields, axis=-1).swapaxes(0, 1)]
        for fields in zip(*streams, strict=True)
    ]
    return defined_mean(np.array(floors), axis=0)


def _half_estimates(field: Prepared, day: int, n_halvings: int) -> Iterator[np.ndarray]:
    """For each halving, the correlations within each half: (half, measure, pair)."""
    session = field.session(field.responses[day])
    allowed = field.shared_pairs(session)
    for halves in session.halves(n_halvings, field.generator("floor", day)):
        yield np.array([sample_correlations(session, half) for half in halves]).compress(
            allowed, -1
        )
