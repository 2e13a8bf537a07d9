"""The published statistics of a simulated network, from one day to the next.

Sorting is the largest cost of a scan. Each day's pairs are therefore sorted once here, and that
order serves every rank correlation of the intervals before and after the day.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corrnet._kernels.binned import replicated_spearman
from corrnet._kernels.ranks import Ranking, rank
from corrnet._kernels.session import Session
from corrnet.settings import EDGES
from corrnet.stats._pair_table import PairTable
from corrnet.stats._sessions import sample_correlations
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.prediction import indices
from corrnet.stats.stability import _slope


class Measured(NamedTuple):
    """The statistics of one update, or their means over the updates that define them.

    Attributes
    ----------
    prediction_index, slope : (direction,)
        The prediction index over all bins and the stability slope, SC to NC first.
    stability : (measure,)
        The Spearman correlation of SC, and of NC, from one day to the next.
    index_by_bin, filled : (direction, bin)
        The index in each bin of the target, and the share of updates in which that bin has one.
    nonnegative_slope : (direction,)
        The slope without the negative bin, which in a network pools the mirror image of the others.
    """

    prediction_index: np.ndarray
    slope: np.ndarray
    stability: np.ndarray
    index_by_bin: np.ndarray
    filled: np.ndarray
    nonnegative_slope: np.ndarray


class Pairs(NamedTuple):
    """One day's SC or NC of every pair, and their order."""

    values: np.ndarray
    ranking: Ranking


def measure_updates(days: Iterable[np.ndarray]) -> Iterator[Measured]:
    """The statistics of each interval, from all trials and in the published bins."""
    for today, tomorrow in pairwise(map(_correlations, days)):
        both = [_direction(today[x], today[y], tomorrow[y]) for x, y in DIRECTIONS.values()]
        index, by_bin, spearman, means = map(np.array, zip(*both, strict=True))
        with np.errstate(invalid="ignore", divide="ignore"):  # too few bins give NaN
            slope = _slope(means, spearman)
            nonnegative = _slope(means, np.where(np.array(EDGES[:-1]) >= 0, spearman, np.nan))
        stability = np.array([_stability(today[name], tomorrow[name]) for name in MEASURES])
        yield Measured(index, slope, stability, by_bin, np.isfinite(by_bin), nonnegative)


def _correlations(responses: np.ndarray) -> dict[str, Pairs]:
    # Even a silent neuron is kept; its pairs are undefined.
    session = Session.pack(responses, center="median", min_trials=2, min_active_trials=0)
    both = sample_correlations(session, session.whole())
    return {name: Pairs(each, rank(each)) for name, each in zip(MEASURES, both, strict=True)}


def _direction(predictor: Pairs, now: Pairs, later: Pairs) -> tuple[np.ndarray, ...]:
    """The index, and by bin the index, the target's stability and the predictor's mean."""
    table = PairTable((predictor.values, now.values, later.values), EDGES, [indices])
    found, (sizes, sums) = table.estimate(), table.observed_bins
    labels = np.full(len(now.values), table.n_bins, np.uint8)  # a last bin for undefined pairs
    labels[np.isfinite(predictor.values + now.values + later.values)] = table.labels
    spearman = _spearman(now.ranking, later.ranking, labels, sizes)
    spearman[sizes < table.min_pairs] = np.nan
    return found["mean_prediction_index"], found["prediction_index"], spearman, sums / sizes.clip(1)


def _stability(now: Pairs, later: Pairs) -> float:
    undefined = np.isnan(now.values + later.values)
    sizes = np.array([len(undefined) - np.count_nonzero(undefined)])
    return float(_spearman(now.ranking, later.ranking, undefined.view(np.uint8), sizes)[0])


def _spearman(first: Ranking, second: Ranking, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The rank correlation in each bin of `sizes` pairs. A label beyond those bins is left out."""
    return replicated_spearman(first, second, labels, None, np.append(sizes, 0))[:-1]
