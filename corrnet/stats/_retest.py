"""Equal trials from different days, for statistics that compare a change with a retest."""

from collections.abc import Callable, Iterator

import numpy as np

from corrnet._kernels.session import spread_ranks
from corrnet.stats.controls import ControlledField
from corrnet.stats.periods import IntervalSet
from corrnet.stats.unit import Unit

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
    unit: Unit, of_interval: Callable[[int, int], np.ndarray]
) -> Iterator[tuple[IntervalSet, np.ndarray]]:
    """Each set of intervals with the sum of its members' counts, each of which is made once."""
    members = sorted({each for intervals in unit.interval_sets for each in intervals.members})
    counts = {each: of_interval(*each) for each in members}
    for intervals in unit.interval_sets:
        yield intervals, np.sum([counts[each] for each in intervals.members], axis=0)
