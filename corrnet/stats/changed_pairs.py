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
from corrnet._kernels.session import Session
from corrnet._threads import one_thread
from corrnet.stats._retest import half_sizes, summed
from corrnet.stats.controls import ControlledField
from corrnet.stats.halves import halves_of
from corrnet.stats.measures import MEASURES
from corrnet.stats.unit import Unit, Value

FALSE_POSITIVES = 0.05
MIN_PAIRS = 20  # of which 5% is one


def changed_pairs_values(unit: Unit) -> Iterator[Value]:
    """For SC and NC, the share of a unit's pairs that changed, beyond the false positives."""
    session = lru_cache(2)(lambda field, day: unit.fields[field].about_means.in_time(day))

    @lru_cache(2)  # a day serves two intervals, mostly with the same trials
    def halves(field: int, day: int, sizes: tuple[int, ...]) -> np.ndarray:
        equal = session(field, day).thinned(2 * np.array(sizes))
        return half_correlations(unit.fields[field], day, equal)

    def counts(field: int, day: int) -> np.ndarray:
        sessions = session(field, day), session(field, day + 1)
        sizes = half_sizes(*(each.counts for each in sessions))
        if not sizes.any():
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


@one_thread()
def half_correlations(field: ControlledField, day: int, session: Session) -> np.ndarray:
    """Pair values (measure, half, pair) of a session's early and late half."""
    runs = field.runs(day, session, halves_of(session, 1))
    halves = [next(runs.pairs(half)) for half in (0, 1)]
    return field.only_allowed(
        np.array(
            [
                [expand(half[measure], runs.neurons, len(session.seen)) for half in halves]
                for measure in range(len(MEASURES))
            ]
        )
    )
