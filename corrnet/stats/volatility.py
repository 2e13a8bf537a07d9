"""How much correlations change across days, and how much they seem to within one."""

from collections.abc import Iterator, Sequence

import numpy as np

from corrnet.stats.controls import Prepared
from corrnet.stats._means import defined_mean
from corrnet._kernels.ranks import pooled_spearman


def lagged_days(n_days: int, max_lag: int) -> Iterator[tuple[int, int]]:
    """The indices of every two days that are at most `max_lag` sessions apart."""
    for lag in range(1, max_lag + 1):
        for first in range(n_days - lag):
            yield first, first + lag


def half_agreement(days: Sequence[tuple[Prepared, int]], n_halvings: int) -> np.ndarray:
    """The noise floor of each measure, over the pooled pairs of some fields' days."""
    sessions = [(field, field.session(field.responses[day]), day) for field, day in days]
    streams = [
        own.halves(n_halvings, field.generator("floor", day)) for field, own, day in sessions
    ]
    floors = []
    for samples in zip(*streams, strict=True):
        by_field = [
            zip(*(field.correlations(session, half) for half in halves), strict=True)
            for (field, session, _), halves in zip(sessions, samples, strict=True)
        ]
        floors.append([pooled_spearman(parts) for parts in zip(*by_field, strict=True)])
    return defined_mean(np.array(floors), axis=0)
