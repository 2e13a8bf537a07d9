"""The published statistics: whether one correlation predicts or stabilises the other."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property

import numpy as np

from corrnet._kernels.binned import cell_sums, replicated_spearman
from corrnet._kernels.bins import MIN_PAIRS, Bins, bin_edges, bin_of
from corrnet._kernels.draws import bootstrap_counts, shuffled_labels
from corrnet.stats._means import defined_mean
from corrnet._kernels.pairs import complete
from corrnet._kernels.ranks import Ranking, rank, spearman_in_bins
from corrnet._kernels.vectors import LANES

# The predictor and the target of each direction.
DIRECTIONS = {"signal_to_noise": ("signal", "noise"), "noise_to_signal": ("noise", "signal")}
INDEX = ("prediction_index", "mean_prediction_index")
STABILITY = ("spearman", "predictor_mean", "stability_slope", "nonnegative_stability_slope")

# Replicates side by side take 90 bytes a pair, which a single batch of a larger table is spared.
MANY_PAIRS = 2**23

Statistics = dict[str, np.ndarray]  # by name: ([replicate,] [bin])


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
        columns = list(columns)
        self.predictor, self.now, self.later = complete([columns], len(columns[0]))[0]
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
        return _in_batches(
            lambda _: self._statistics(self.labels, bootstrap_counts(len(self), rng)), n_resamples
        )

    def shuffle(self, n_resamples: int, rng: np.random.Generator) -> Statistics:
        """The statistics with the predictor's bin labels permuted over pairs."""
        sizes = self._observed_bins[0]
        if n_resamples <= LANES and len(self) > MANY_PAIRS:
            lanes = shuffled_labels(sizes, rng).T[:n_resamples]
            results = [self._statistics(lane.copy(), None) for lane in lanes]
            return {name: np.array([each[name] for each in results]) for name in results[0]}
        return _in_batches(
            lambda _: self._statistics(shuffled_labels(sizes, rng), None), n_resamples
        )

    def jackknife(self, units: np.ndarray, n_units: int) -> Statistics:
        """The statistics without each unit in turn; `units` numbers the table's pairs."""
        return _in_batches(
            lambda lanes: self._statistics(self.labels, (units[:, None] != lanes).view(np.uint8)),
            n_units,
        )

    def with_later(self, later: np.ndarray) -> "PairTable":
        """The same pairs and bins, with other finite `later` values."""
        other = copy(self)
        other.later = later
        vars(other).pop("_rankings", None)
        return other

    def cells(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of pairs and the sum of `values`, by (target bin, predictor bin)."""
        return cell_sums(self.groups, self.labels, None, values, self.n_bins)

    @cached_property
    def _rankings(self) -> tuple[Ranking, Ranking]:
        return rank(self.now), rank(self.later)

    @cached_property
    def _observed_bins(self) -> tuple[np.ndarray, ...]:
        return tuple(cells.sum(axis=0) for cells in self.cells(self.predictor))

    def _statistics(self, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
        with np.errstate(invalid="ignore", divide="ignore"):  # empty bins give NaN
            return (self._index(labels, weights) if self.index else {}) | (
                self._stability(labels, weights) if self.stability else {}
            )

    def _index(self, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
        counts, sums = cell_sums(self.groups, labels, weights, self.later, self.n_bins, self.now)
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
        if sizes.ndim == 1:
            spearman = spearman_in_bins(self.now, self.later, labels, sizes)
        else:
            spearman = replicated_spearman(*self._rankings, labels, weights, sizes)
        spearman, means = (
            np.where(sizes >= self.min_pairs, x, np.nan).T for x in (spearman, sums / sizes)
        )
        nonnegative = np.where(self.edges[:-1] >= 0, spearman, np.nan)
        values = spearman, means, _slope(means, spearman), _slope(means, nonnegative)
        return dict(zip(STABILITY, values, strict=True))


def _in_batches(statistics: Callable[[np.ndarray], Statistics], count: int) -> Statistics:
    """Join `count` replicates, from a function of the numbers of a batch's replicates."""
    starts = range(0, count, LANES)
    batches = [statistics(np.arange(start, start + LANES, dtype=np.int32)) for start in starts]
    return {name: np.concatenate([each[name] for each in batches])[:count] for name in batches[0]}


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least-squares slope along the last axis, through three defined points or more."""
    defined = np.isfinite(y)
    count = defined.sum(axis=-1)
    x, y = np.where(defined, x, 0), np.where(defined, y, 0)
    x = (x - (x.sum(axis=-1) / count)[..., None]) * defined
    return np.where(count >= 3, (x * y).sum(axis=-1) / (x * x).sum(axis=-1), np.nan)
