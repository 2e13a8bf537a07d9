"""The turnover of tuned cells: how many lose or gain their tuning from one session to the next.

A cell is tuned in the early or the late half of a day if an analysis of variance over stimuli gives
p < 0.05. Such a test misses cells, so even a retest on the same day loses some. Hence

    turnover = share of tuned cells that are not tuned in the other half of the other day
             - share of tuned cells that are not tuned in the other half of the same day

Both shares are of the cells seen on both days, with equal trials in all four halves.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from corrnet._kernels.session import Session, spread_ranks
from corrnet._threads import one_thread
from corrnet.stats.controls import ControlledField, is_tuned
from corrnet.stats.halves import halves_of
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import IntervalSet
from corrnet.stats.subject import Subject, Value

# Equal trials from different days, for statistics that compare a change with a retest.


MIN_TRIALS = 4  # of a stimulus on a day: two in each half


def uncontrolled(field: ControlledField) -> np.ndarray:
    """The responses in the order of time, before `regress` and `responsive_only`.

    Both know each trial's stimulus. After them, the stimuli could be told apart even in pure noise.
    """
    values, times = field.data.responses.values, field.times
    if not (times < np.fmax.accumulate(times, axis=2)).any():
        return values
    return np.take_along_axis(values, times.argsort(axis=2, kind="stable")[:, None], axis=3)


def half_sizes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The trials of each stimulus in each half of two days, from those days' counts."""
    fewer = np.minimum(first, second)
    return np.where(fewer >= MIN_TRIALS, fewer // 2, 0)


def spread_trials(values: np.ndarray, present: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A day's (neuron, stimulus, trial) values at the `spread_ranks` of its `present` trials."""
    order = np.argsort(~present, axis=1, kind="stable")
    trials = np.take_along_axis(order, spread_ranks(present.sum(axis=1), wanted, wanted.max()), 1)
    return values[:, np.arange(len(trials))[:, None], trials]


def summed(
    subject: Subject, of_interval: Callable[[int, int], np.ndarray]
) -> Iterator[tuple[IntervalSet, np.ndarray]]:
    """Each set of intervals with the sum of its members' counts, each of which is made once."""
    members = sorted({each for intervals in subject.interval_sets for each in intervals.members})
    counts = {each: of_interval(*each) for each in members}
    for intervals in subject.interval_sets:
        yield intervals, np.sum([counts[each] for each in intervals.members], axis=0)


# The partner of each half, where they are in the order early, late, next early, next late.
OTHER_DAY, SAME_DAY = [3, 2, 1, 0], [1, 0, 3, 2]


def turnover_values(subject: Subject) -> Iterator[Value]:
    """The turnover, the two shares whose difference it is, and the share of cells that is tuned."""
    responses = [uncontrolled(field) for field in subject.fields]
    present = [np.isfinite(values).any(axis=1) for values in responses]

    @lru_cache(2)  # a day serves two intervals, mostly with the same trials
    def halves(field: int, day: int, sizes: tuple[int, ...]) -> np.ndarray:
        return tuned_halves(responses[field][day], present[field][day], np.array(sizes))

    def counts(field: int, day: int) -> np.ndarray:
        sizes = half_sizes(*present[field][day : day + 2].sum(axis=2))
        if np.count_nonzero(sizes) < 2:
            return np.zeros(4)
        tuned = np.concatenate([halves(field, each, tuple(sizes)) for each in (day, day + 1)])
        tuned = tuned[:, np.isfinite(tuned).all(axis=0)]
        across, retest = (np.sum(tuned != tuned[other]) / 2 for other in (OTHER_DAY, SAME_DAY))
        return np.array([across, retest, tuned.sum(), tuned.size])

    for intervals, (across, retest, n_tuned, n_tests) in summed(subject, counts):
        n_tuned = n_tuned if n_tests else np.nan
        yield Value(intervals, "tuned_share", n_tuned / max(n_tests, 1))
        n_tuned = n_tuned or np.nan
        yield Value(intervals, "turnover", (across - retest) / n_tuned)
        yield Value(intervals, "turnover_across_days", across / n_tuned)
        yield Value(intervals, "turnover_same_day", retest / n_tuned)


def tuned_halves(values: np.ndarray, present: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Whether each neuron is tuned in a day's (early, late) half: 1, 0, or NaN if it is unseen."""
    trials = spread_trials(values, present, 2 * sizes)
    places, rows = np.arange(sizes.max()), np.arange(len(sizes))[:, None]
    halves = trials[:, :, places], trials[:, rows, places + sizes[:, None]]
    return np.array([is_tuned(half, places < sizes[:, None]) for half in halves])


# The share of pairs whose signal or noise correlation changes by more than measurement noise.
#
# A pair's correlation is measured in the early and late half of one day (a, b) and of the next
# (c, d), with equal trials. Two contrasts have the same noise, and only the first holds a change:
#
#     change = (c + d) - (a + b)            retest = (a - b) - (c - d)
#
# The limit is the size that 5% of the retests exceed. The statistic is the share of changes that
# exceed it, less that 5%. It is a lower bound, since more trials would reveal smaller changes.
# Where the retests happen to be the larger, the two swap roles and the share is negative. That
# makes it symmetric about zero without any change, although pairs that share a neuron are not
# independent.


FALSE_POSITIVES = 0.05
MIN_PAIRS = 20  # of which 5% is one


def changed_pairs_values(subject: Subject) -> Iterator[Value]:
    """For SC and NC, the share of a unit's pairs that changed, beyond the false positives."""
    session = lru_cache(2)(lambda field, day: subject.fields[field].about_means.in_time(day))

    @lru_cache(2)  # a day serves two intervals, mostly with the same trials
    def halves(field: int, day: int, sizes: tuple[int, ...]) -> np.ndarray:
        equal = session(field, day).thinned(2 * np.array(sizes))
        return half_correlations(subject.fields[field], day, equal)

    def counts(field: int, day: int) -> np.ndarray:
        sessions = session(field, day), session(field, day + 1)
        sizes = half_sizes(*(each.counts for each in sessions))
        if not sizes.any():
            return np.zeros((len(MEASURES), 2))
        days = (halves(field, each, tuple(sizes)) for each in (day, day + 1))
        return np.array([count_changed(*own, *later) for own, later in zip(*days, strict=True)])

    for intervals, totals in summed(subject, counts):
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
    halves = field.runs(day, session, halves_of(session, 1)).first_pairs(len(session.seen))
    return field.only_allowed(halves.swapaxes(0, 1)[: len(MEASURES)])
