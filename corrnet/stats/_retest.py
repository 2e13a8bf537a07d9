"""Equal trials from different days, for statistics that compare a change with a retest."""

from collections.abc import Callable, Iterator

import numpy as np

from corrnet.stats.controls import ControlledField
from corrnet.stats.periods import IntervalSet
from corrnet.stats.unit import Unit

MIN_TRIALS = 4  # of a stimulus on a day: two in each half


def uncontrolled(field: ControlledField) -> np.ndarray:
    """The responses before `regress` and `responsive_only`, which both know each trial's stimulus.

    After them, the stimuli could be told apart even in pure noise.
    """
    return field.data.responses.values


def half_sizes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The trials of each stimulus in each half of two days, from those days' counts."""
    fewer = np.minimum(first, second)
    return np.where(fewer >= MIN_TRIALS, fewer // 2, 0)


def spread_ranks(counts: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Which `wanted` of each stimulus's trials to take, (stimulus, trial), padded with the last.

    They span the day. The first few would come earlier for a common stimulus than for a rare one,
    and a slow change would pose as tuning.
    """
    ranks = (np.arange(wanted.max()) + 0.5) * (counts / wanted.clip(1))[:, None]
    return np.minimum(ranks.astype(np.int64), (counts - 1).clip(0)[:, None])


def spread_trials(values: np.ndarray, present: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A day's (neuron, stimulus, trial) values at the `spread_ranks` of its `present` trials."""
    order = np.argsort(~present, axis=1, kind="stable")
    trials = np.take_along_axis(order, spread_ranks(present.sum(axis=1), wanted), axis=1)
    return values[:, np.arange(len(trials))[:, None], trials]


def summed(
    unit: Unit, of_interval: Callable[[int, int], np.ndarray]
) -> Iterator[tuple[IntervalSet, np.ndarray]]:
    """Each set of intervals with the sum of its members' counts, each of which is made once."""
    members = sorted({each for intervals in unit.interval_sets for each in intervals.members})
    counts = {each: of_interval(*each) for each in members}
    for intervals in unit.interval_sets:
        yield intervals, np.sum([counts[each] for each in intervals.members], axis=0)
