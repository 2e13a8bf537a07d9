"""The published statistics: whether one correlation predicts or stabilises the other."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property

import numpy as np

from corrnet.stats.binned import cell_sums, spearman_in_bins
from corrnet.stats.bins import MIN_PAIRS, Bins, bin_edges, bin_of
from corrnet.stats.draws import bootstrap_counts, shuffled_labels
from corrnet.stats.means import defined_mean
from corrnet.stats.ranks import Ranking, rank
from corrnet.stats.vectors import LANES

# The predictor and the target of each direction.
DIRECTIONS = {"signal_to_noise": ("signal", "noise"), "noise_to_signal": ("noise", "signal")}
INDEX = ("prediction_index", "mean_prediction_index")
STABILITY = ("spearman", "predictor_mean", "stability_slope", "nonnegative_stability_slope")

Statistics = dict[str, np.ndarray]  # by name: ([replicate,] [bin])
Draw = tuple[np.ndarray, np.ndarray | None]  # labels and weights, as `binned` takes them


class PairTable:
    """The pairs that have all three columns: a `predictor`, and a target `now` and `later`.

    Each method returns the statistics named in `INDEX` and in `STABILITY`, unless the table was
    made with one of the two switched off.
    """

    def __init__(
        self,
        columns: Iterable[np.ndarray],
        bins: Bins,
        *,
        min_pairs: int = MIN_PAIRS,
        index: bool = True,
        stability: bool = True,
    ) -> None:
        predictor, now, later = columns = tuple(columns)
        self.kept = np.isfinite(predictor + now + later)
        self.predictor, self.now, self.later = (
            np.ascontiguousarray(column) if self.kept.all() else column[self.kept]
            for column in columns
        )
        self.edges = bin_edges(bins, self.predictor)
        self.n_bins, self.min_pairs = len(self.edges) - 1, min_pairs
        self.labels = bin_of(self.predictor, self.edges)
        self.groups = bin_of(self.now, bin_edges(bins, self.now))
        self.index, self.stability = index, stability

    def __len__(self) -> int:
        return len(self.labels)

    def estimate(self) -> Statistics:
        """The statistics of the pairs as they are."""
        return self._statistics(self.labels, None)

    def bootstrap(self, n_resamples: int, rng: np.random.Generator) -> Statistics:
        """The statistics of pairs drawn with replacement."""
        draws = ((self.labels, bootstrap_counts(len(self), rng)) for _ in _batches(n_resamples))
        return self._replicates(draws, n_resamples)

    def shuffle(self, n_resamples: int, rng: np.random.Generator) -> Statistics:
        """The statistics with the predictor's bin labels permuted over pairs."""
        sizes = self._observed_bins[0]
        draws = ((shuffled_labels(sizes, rng), None) for _ in _batches(n_resamples))
        return self._replicates(draws, n_resamples)

    def jackknife(self, units: np.ndarray, n_units: int) -> Statistics:
        """The statistics without each unit in turn; `units` numbers the pairs as first given."""
        units = units[self.kept, None]
        draws = ((self.labels, (units != batch).view(np.uint8)) for batch in _batches(n_units))
        return self._replicates(draws, n_units)

    def with_later(self, later: np.ndarray) -> "PairTable":
        """The same pairs with other `later` values; bins and the ranks of `now` are reused."""
        other = copy(self)
        other.later = later[self.kept]
        for name in ("_change", "_later_ranking"):
            vars(other).pop(name, None)
        return other

    def cells(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of pairs and the sum of `values`, by (target bin, predictor bin)."""
        return cell_sums(self.groups, self.labels, None, values, self.n_bins)

    @cached_property
    def _change(self) -> np.ndarray:
        return np.subtract(self.later, self.now, dtype=np.float64)

    @cached_property
    def _now_ranking(self) -> Ranking:
        return rank(self.now)

    @cached_property
    def _later_ranking(self) -> Ranking:
        return rank(self.later)

    @cached_property
    def _observed_bins(self) -> tuple[np.ndarray, ...]:
        return tuple(cells.sum(axis=0) for cells in self.cells(self.predictor))

    def _replicates(self, draws: Iterable[Draw], count: int) -> Statistics:
        batches = [self._statistics(*draw) for draw in draws]
        return {
            name: np.concatenate([part[name] for part in batches])[:count] for name in batches[0]
        }

    def _statistics(self, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
        with np.errstate(invalid="ignore", divide="ignore"):  # empty bins give NaN
            return (self._index(labels, weights) if self.index else {}) | (
                self._stability(labels, weights) if self.stability else {}
            )

    def _index(self, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
        counts, sums = cell_sums(self.groups, labels, weights, self._change, self.n_bins)
        filled, change = counts >= self.min_pairs, sums / counts
        lowest = filled.argmax(axis=1, keepdims=True)
        highest = self.n_bins - 1 - filled[:, ::-1].argmax(axis=1, keepdims=True)
        growth = np.take_along_axis(change, highest, 1) - np.take_along_axis(change, lowest, 1)
        index = np.where(filled.sum(axis=1) >= 2, growth[:, 0], np.nan).T
        return dict(zip(INDEX, (index, defined_mean(index, axis=-1)), strict=True))

    def _stability(self, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
        if weights is not None:
            cells = cell_sums(self.groups, labels, weights, self.predictor, self.n_bins)
            sizes, sums = (values.sum(axis=0) for values in cells)
        elif labels.ndim == 2:  # a shuffle moves predictor values with their labels
            sizes, sums = (np.repeat(values[:, None], LANES, 1) for values in self._observed_bins)
        else:
            sizes, sums = self._observed_bins
        spearman = spearman_in_bins(self._now_ranking, self._later_ranking, labels, weights, sizes)
        spearman, means = (
            np.where(sizes >= self.min_pairs, x, np.nan).T for x in (spearman, sums / sizes)
        )
        nonnegative = np.where(self.edges[:-1] >= 0, spearman, np.nan)
        values = spearman, means, _slope(means, spearman), _slope(means, nonnegative)
        return dict(zip(STABILITY, values, strict=True))


def _batches(count: int) -> Iterator[np.ndarray]:
    return (np.arange(start, start + LANES) for start in range(0, count, LANES))


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least-squares slope along the last axis, through three defined points or more."""
    defined = np.isfinite(y)
    count = defined.sum(axis=-1)
    x, y = np.where(defined, x, 0), np.where(defined, y, 0)
    x = (x - (x.sum(axis=-1) / count)[..., None]) * defined
    return np.where(count >= 3, (x * y).sum(axis=-1) / (x * x).sum(axis=-1), np.nan)
