"""The same-day control: what a statistic gives when no time has passed."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from corrnet.settings import Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import MEASURES, sample_correlations
from corrnet.stats.means import defined_mean
from corrnet.stats.prediction import DIRECTIONS, PairTable, Statistics

TARGETS = ("next_day", "same_day")


def interval_halves(field: Prepared, n_halvings: int) -> Iterator[list[np.ndarray]]:
    """For each halving and interval, (source, measure, pair) over the pairs of both days.

    The three sources are one half of the first day, a half of the next day, and the first day's
    other half. The last two have equally many trials of each stimulus.
    """
    sessions = [field.session(values) for values in field.responses]
    masks = [(field.shared_pairs(a, b), field.shared_pairs(b, a)) for a, b in pairwise(sessions)]
    streams = [
        session.permutations(n_halvings, field.generator("same day", day))
        for day, session in enumerate(sessions)
    ]
    for orders in zip(*streams, strict=True):

        @cache  # with equal trial counts, a day's second half serves both of its intervals
        def estimate(day: int, start: tuple, size: tuple, orders: tuple = orders) -> np.ndarray:
            sample = sessions[day].sample(orders[day], np.array(start), np.add(start, size))
            return sample_correlations(sessions[day], sample)

        columns = []
        for day, (today, tomorrow) in enumerate(masks):
            counts = np.array([sessions[day].counts, sessions[day + 1].counts])
            middles = [tuple(row) for row in counts // 2]
            size = tuple((counts - counts // 2).min(axis=0))
            sources = (
                estimate(day, (0,) * len(size), middles[0]).compress(today, axis=1),
                estimate(day + 1, middles[1], size).compress(tomorrow, axis=1),
                estimate(day, middles[0], size).compress(today, axis=1),
            )
            columns.append(np.array(sources))
        yield columns


def twin_tables(columns: np.ndarray, direction: str, settings: Settings) -> Iterator[PairTable]:
    """The same pairs with each of `TARGETS` as their later value."""
    predictor, target = (MEASURES.index(measure) for measure in DIRECTIONS[direction])
    now, next_day, same_day = columns[:, target]
    next_day = np.where(np.isfinite(same_day), next_day, np.float32(np.nan))
    table = PairTable(
        (columns[0, predictor], now, next_day), settings.bins, min_pairs=settings.min_pairs
    )
    yield table
    yield table.with_later(same_day)


def twin_statistics(columns: np.ndarray, direction: str, settings: Settings) -> Statistics:
    """One halving's statistics, each stacked over `TARGETS`."""
    next_day, same_day = (table.estimate() for table in twin_tables(columns, direction, settings))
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
