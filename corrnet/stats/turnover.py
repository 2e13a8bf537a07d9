"""The turnover of tuned cells: how many lose or gain their tuning from one session to the next.

A cell is tuned in the early or the late half of a day if an analysis of variance over stimuli gives
p < 0.05. Such a test misses cells, so even a retest on the same day loses some. Hence

    turnover = share of tuned cells that are not tuned in the other half of the other day
             - share of tuned cells that are not tuned in the other half of the same day

Both shares are of the cells seen on both days, with equal trials in all four halves.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from corrnet.stats._anova import is_tuned
from corrnet.stats._retest import half_sizes, spread_trials, summed, uncontrolled
from corrnet.stats.unit import Unit, Value

# The partner of each half, where they are in the order early, late, next early, next late.
OTHER_DAY, SAME_DAY = [3, 2, 1, 0], [1, 0, 3, 2]


def turnover_values(unit: Unit) -> Iterator[Value]:
    """The turnover, the two shares whose difference it is, and the share of cells that is tuned."""
    responses = [uncontrolled(field) for field in unit.fields]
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

    for intervals, (across, retest, n_tuned, n_tests) in summed(unit, counts):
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
