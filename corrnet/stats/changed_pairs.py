"""The share of pairs whose signal or noise correlation changes by more than measurement noise.

A pair's correlation is measured in the early and late half of one day (a, b) and of the next
(c, d), with equal trials. Two contrasts have the same noise, and only the first holds a change:

    change = (c + d) - (a + b)            retest = (a - b) - (c - d)

The limit is the size that 5% of the retests exceed. The statistic is the share of changes that
exceed it, less that 5%. It is a lower bound, since more trials would reveal smaller changes.
Where the retests happen to be the larger, the two swap roles and the share is negative. That makes
it symmetric about zero without any change, although pairs that share a neuron are not independent.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from corrnet._kernels.pairs import expand
from corrnet._kernels.pearson import MeanCorrelation
from corrnet._kernels.session import Session
from corrnet.stats._retest import half_sizes, spread_ranks, summed
from corrnet.stats.measures import MEASURES
from corrnet.stats.unit import Unit, Value

FALSE_POSITIVES = 0.05
MIN_PAIRS = 20  # of which 5% is one


def changed_pairs_values(unit: Unit) -> Iterator[Value]:
    """For SC and NC, the share of a unit's pairs that changed, beyond the false positives."""

    @lru_cache(2)  # a day serves two intervals, mostly with the same trials
    def halves(field: int, day: int, sizes: tuple[int, ...]) -> np.ndarray:
        pairs = half_correlations(unit.fields[field].detrended[day], np.array(sizes))
        return unit.fields[field].only_allowed(pairs)

    def counts(field: int, day: int) -> np.ndarray:
        sessions = unit.fields[field].detrended[day : day + 2]
        sizes = half_sizes(*(session.counts for session in sessions))
        if not sizes.any() or min(len(session.neurons) for session in sessions) < 2:
            return np.zeros((len(MEASURES), 2))
        days = (halves(field, each, tuple(sizes)) for each in (day, day + 1))
        return np.array([count_changed(*own, *later) for own, later in zip(*days, strict=True)])

    for intervals, totals in summed(unit, counts):
        for measure, (n_changed, n_pairs) in zip(MEASURES, totals, strict=True):
            share = n_changed / n_pairs if n_pairs else np.nan
            yield Value(intervals, f"changed_pairs_{measure}", share, n_pairs=n_pairs)


def count_changed(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> tuple[int, int]:
    """How many more changes exceed the limit than noise explains, and the number of pairs."""
    change, retest = np.abs(c + d - a - b), np.abs(a - b - c + d)
    defined = np.isfinite(retest)
    if (n_pairs := int(np.count_nonzero(defined))) < MIN_PAIRS:
        return 0, 0
    change, retest, n_beyond = change[defined], retest[defined], round(FALSE_POSITIVES * n_pairs)
    limit = min(np.partition(each, -n_beyond - 1)[-n_beyond - 1] for each in (change, retest))
    return int(np.count_nonzero(change > limit) - np.count_nonzero(retest > limit)), n_pairs


def half_correlations(session: Session, sizes: np.ndarray) -> np.ndarray:
    """Pair values (measure, half, pair) of the early and the late `sizes` trials."""
    ranks, places = spread_ranks(session.counts, 2 * sizes), np.arange(sizes.max())
    start, n_neurons = np.zeros_like(sizes), len(session.neurons)
    halves = []
    for offset in start, sizes:
        trials = np.take_along_axis(ranks, places + offset[:, None], axis=1)
        even, odd = (np.ascontiguousarray(trials[:, parity::2]) for parity in (0, 1))
        signal, noise = (MeanCorrelation(n_neurons, stacking=False) for _ in MEASURES)
        # Across alternate trials, so that a change of shared noise cannot pose as one of tuning.
        signal.add(
            session.sample(even, start, sizes - sizes // 2).tuning,
            session.sample(odd, start, sizes // 2).tuning,
        )
        noise.add(session.sample(trials, start, sizes).residuals)
        means = signal.result()[0], noise.result()[0]
        halves.append([expand(pairs, session.neurons, len(session.seen)) for pairs in means])
    return np.swapaxes(halves, 0, 1)
