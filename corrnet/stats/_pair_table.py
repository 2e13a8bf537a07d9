"""Pairs in bins, and their bootstraps, shuffles and jackknife, for statistics of an interval."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from corrnet._kernels.binned import bootstrap_counts, cell_sums, shuffled_labels
from corrnet._kernels.bins import MIN_PAIRS, Bins, bin_edges, bin_of
from corrnet._kernels.pairs import complete
from corrnet._kernels.ranks import Ranking, rank
from corrnet._kernels.vectors import LANES

# Replicates side by side take 90 bytes a pair, which a single batch of a larger table is spared.
MANY_PAIRS = 2**23

Statistics = dict[str, np.ndarray]  # by name: ([replicate,] [bin])


class PairTable:
    """The pairs that have all three columns: a `predictor`, and a target `now` and `later`.

    Each method returns the results of the functions in `statistics`.
    """

    def __init__(
        self,
        columns: Iterable[np.ndarray],
        bins: Bins,
        statistics: Sequence[Callable[["PairTable", np.ndarray, np.ndarray | None], Statistics]],
        *,
        min_pairs: int = MIN_PAIRS,
    ) -> None:
        columns = list(columns)
        self.predictor, self.now, self.later = complete([columns], len(columns[0]))[0]
        self.edges = bin_edges(bins, self.predictor)
        self.n_bins, self.min_pairs = len(self.edges) - 1, min_pairs
        self.labels = bin_of(self.predictor, self.edges)
        self.groups = bin_of(self.now, bin_edges(bins, self.now))
        self.statistics = statistics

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
        sizes = self.observed_bins[0]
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
        vars(other).pop("rankings", None)
        return other

    def cells(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of pairs and the sum of `values`, by (target bin, predictor bin)."""
        return cell_sums(self.groups, self.labels, None, values, self.n_bins)

    @cached_property
    def rankings(self) -> tuple[Ranking, Ranking]:
        """The orders of the target now and later."""
        return rank(self.now), rank(self.later)

    @cached_property
    def observed_bins(self) -> tuple[np.ndarray, ...]:
        """The number of pairs in each bin of the predictor, and the sum of its values."""
        return tuple(cells.sum(axis=0) for cells in self.cells(self.predictor))

    def _statistics(self, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
        with np.errstate(invalid="ignore", divide="ignore"):  # empty bins give NaN
            results = [function(self, labels, weights) for function in self.statistics]
        return {name: values for result in results for name, values in result.items()}


def _in_batches(statistics: Callable[[np.ndarray], Statistics], count: int) -> Statistics:
    """Join `count` replicates, from a function of the numbers of a batch's replicates."""
    starts = range(0, count, LANES)
    batches = [statistics(np.arange(start, start + LANES, dtype=np.int32)) for start in starts]
    return {name: np.concatenate([each[name] for each in batches])[:count] for name in batches[0]}
