"""The same-day control: what a statistic gives when no time has passed."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from corrnet.settings import Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import MEASURES
from corrnet.stats._means import defined_mean
from corrnet._kernels.pairs import complete
from corrnet.stats._pair_table import DIRECTIONS, PairTable, Statistics
from corrnet._kernels.session import Session

TARGETS = ("next_day", "same_day")

# Each measure's pair values from one half of an interval's first day, from a half of the next day,
# and from the first day's other half. The last two have equally many trials of each stimulus.
Halves = tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]


def interval_halves(field: Prepared, n_halvings: int) -> Iterator[list[Halves]]:
    """For each halving, the `Halves` of each interval."""
    sessions = [field.session(values) for values in field.responses]
    streams = [
        session.permutations(n_halvings, field.generator("same day", day))
        for day, session in enumerate(sessions)
    ]
    return (_halving(field, sessions, orders) for orders in zip(*streams, strict=True))


def _halving(field: Prepared, sessions: list[Session], orders: tuple) -> list[Halves]:
    @cache  # with equal trial counts, a day's second half serves both of its intervals
    def estimate(day: int, start: tuple, size: tuple) -> list[np.ndarray]:
        sample = sessions[day].sample(orders[day], np.array(start), np.add(start, size))
        return field.correlations(sessions[day], sample)

    intervals = []
    for day in range(len(sessions) - 1):
        counts = np.array([sessions[day].counts, sessions[day + 1].counts])
        middles = [tuple(row) for row in counts // 2]
        size = tuple((counts - counts // 2).min(axis=0))
        first = estimate(day, (0,) * len(size), middles[0])
        intervals.append(
            (first, estimate(day + 1, middles[1], size), estimate(day, middles[0], size))
        )
    return intervals


def twin_tables(
    intervals: Sequence[Halves], direction: str, settings: Settings
) -> Iterator[PairTable]:
    """The pooled pairs of some intervals, with each of `TARGETS` as their later value."""
    predictor, target = (MEASURES.index(measure) for measure in DIRECTIONS[direction])
    parts = [[halves[0][predictor], *(half[target] for half in halves)] for halves in intervals]
    (*columns, same_day), _ = complete(parts, sum(len(part[0]) for part in parts))
    table = PairTable(columns, settings.bins, min_pairs=settings.min_pairs)
    yield table
    yield table.with_later(same_day)


def twin_statistics(intervals: Sequence[Halves], direction: str, settings: Settings) -> Statistics:
    """One halving's statistics, each stacked over `TARGETS`."""
    next_day, same_day = (table.estimate() for table in twin_tables(intervals, direction, settings))
    return {name: np.array([next_day[name], same_day[name]]) for name in next_day}


def average_halvings(halvings: list[Statistics]) -> dict[str, Statistics]:
    """The `next_day` and `same_day` statistics and their difference, the `excess`.

    Statistics are taken within each halving first: averaging the halves would bring back the bias
    that the control removes. A value needs half of the halvings.
    """
    result: dict[str, Statistics] = {kind: {} for kind in (*TARGETS, "excess")}
    for name in halvings[0].keys() - {"predictor_mean"}:
        values = np.array([halving[name] for halving in halvings])
        both = np.isfinite(values).all(axis=1, keepdims=True)
        enough = both.mean(axis=0) >= 0.5
        means = np.where(enough, defined_mean(np.where(both, values, np.nan), axis=0), np.nan)
        for kind, mean in zip(result, (*means, means[0] - means[1]), strict=True):
            result[kind][name] = np.asarray(mean)
    return {kind: dict(sorted(statistics.items())) for kind, statistics in result.items()}
