"""Pearson correlations of all neuron pairs, averaged over samples."""

import numpy as np

from corrnet._kernels.columns import add_overlapping, merge_repeats, split_missing, standardize
from corrnet._kernels.compiling import kernel, summing
from corrnet._kernels.pairs import count_pairs
from corrnet._kernels.vectors import LANES, aligned, count_vectors, full, load, store, where

# Products over this few observations are cheap enough for float64, and small overlaps need it.
FEW_OBSERVATIONS = 128
# A stack has this many rows or more. A narrow one then stays in the cache, and a wide one is made
# taller, up to `STACK_VALUES`, so that its product outweighs adding that to the sums.
LEAST_ROWS, STACK_VALUES = 1400, 6_000_000
BAND = 1040  # neurons whose pairs with all later ones are worked on at once


class MeanCorrelation:
    """A running mean of correlation matrices, over the samples in which each pair is defined.

    A pair is undefined in a sample if either neuron is flat over the observations that both have.
    Complete samples are standardised and stacked, so that one matrix product sums several. Sums
    are kept in bands of rows from the diagonal on, so no square matrix is ever made.
    """

    def __init__(self, n_neurons: int, *, stacking: bool = True) -> None:
        self.n_neurons, self.n_samples = n_neurons, 0
        self.width = count_vectors(n_neurons) * LANES
        tall = min(6 * self.width, STACK_VALUES // max(self.width, 1))
        self.stacked_rows = max(LEAST_ROWS, tall) if stacking else 0
        self.tops = range(0, self.width, BAND)
        self.totals: dict[int, np.ndarray] = {}
        self.stacks: list[np.ndarray] = []
        self.n_stacked = 0
        # Complete samples count a pair as the product of two flags; others count it directly.
        self.flags: list[tuple[np.ndarray, np.ndarray]] = []
        self.counts: dict[int, np.ndarray] = {}
        self.all_vary = True

    def add(self, left: np.ndarray, right: np.ndarray | None = None) -> None:
        """Add the correlations of a sample's (observation, block, lane) array.

        With `right`, add those of `left` with `right` and of `right` with `left`: two samples.
        """
        self.n_samples += 1 if right is None else 2
        if not left.size:
            return
        start, stop = self.n_stacked, self.n_stacked + len(left)
        if not self.stacks or stop > len(self.stacks[0]):
            self._make_room(left.shape, 1 if right is None else 2)
            start, stop = 0, len(left)
        first = second = self.stacks[0][start:stop]
        varies, n_varying, complete = also = standardize(left, first)
        if right is not None:
            second = self.stacks[1][start:stop]
            also = standardize(right, second)
        also_varies, also_n_varying, also_complete = also
        if complete and also_complete:
            self.all_vary &= n_varying == also_n_varying == self.n_neurons
            self.n_stacked = start + merge_repeats(first) if right is None else stop
            self.flags.append((varies, also_varies))
            if right is not None:
                self.flags.append((also_varies, varies))
        else:
            self._add_pairwise(first, second)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Finish, with the pair values in the order of `np.triu_indices`, and the diagonal.

        NaN where under half of the samples define the pair.
        """
        pairs = np.empty(count_pairs(self.n_neurons), np.float32)
        diagonal = np.empty(self.n_neurons, np.float32)
        uneven = len(self.flags) < self.n_samples or not self.all_vary
        flags = np.reshape(self.flags, (len(self.flags), 2, self.width)) if uneven else None
        for top in self.tops:
            self._multiply_stacks(top)
            total, count = self.totals.pop(top) if top in self.totals else self._zeros(top), None
            if flags is not None:
                count = flags[:, 0, top : top + BAND].T @ flags[:, 1, top:]
                count = (count + self.counts.pop(top, 0)).astype(np.float32, copy=False)
            _finish_band(total, count, top, self.n_samples, pairs, diagonal)
        return pairs, diagonal

    def _make_room(self, shape: tuple[int, ...], n_sides: int) -> None:
        for top in self.tops:
            self._multiply_stacks(top)
        self.n_stacked = 0
        if not self.stacks or shape[0] > len(self.stacks[0]):
            n_rows = max(shape[0], self.stacked_rows)
            self.stacks = [aligned((n_rows, *shape[1:]), np.float32) for _ in range(n_sides)]

    def _zeros(self, top: int) -> np.ndarray:
        return np.zeros((min(BAND, self.width - top), self.width - top), np.float32)

    def _product(self, left: np.ndarray, right: np.ndarray, top: int) -> np.ndarray:
        """A band of `left.T @ right`, padded like the samples."""
        a, b = (side.reshape(len(side), -1)[:, top : self.n_neurons] for side in (left, right))
        product = np.empty((min(BAND, self.width - top), self.width - top), left.dtype)
        n_rows, n_columns = min(BAND, a.shape[1]), a.shape[1]
        product[:, n_columns:], product[n_rows:] = 0, 0
        # Apart from the rest, because NumPy halves the work where both sides are the same.
        np.matmul(a[:, :BAND].T, b[:, :BAND], out=product[:n_rows, :n_rows])
        if n_columns > BAND:
            np.matmul(a[:, :BAND].T, b[:, BAND:], out=product[:, BAND:n_columns])
        return product

    def _both_ways(self, left: np.ndarray, right: np.ndarray, top: int) -> list[np.ndarray]:
        product = self._product(left, right, top)
        return [product, product.T if top == self.tops[-1] else self._product(right, left, top)]

    def _multiply_stacks(self, top: int) -> None:
        if not self.n_stacked:
            return
        left, *right = (stack[: self.n_stacked] for stack in self.stacks)
        if right:
            product = np.add(*self._both_ways(left, right[0], top), order="C")
        else:
            product = self._product(left, left, top)
        if top in self.totals:
            self.totals[top] += product
        else:
            self.totals[top] = product

    def _add_pairwise(self, left: np.ndarray, right: np.ndarray) -> None:
        dtype = np.float64 if len(left) <= FEW_OBSERVATIONS else np.float32
        split = [split_missing(side) for side in ([left] if right is left else [left, right])]
        filled = [values.astype(dtype, copy=False) for values, _ in split]
        sides = [side for _, side in split]
        for top in self.tops:
            for sums in self.totals, self.counts:
                if top not in sums:
                    sums[top] = self._zeros(top)
            if right is left:
                products = [self._product(filled[0], filled[0], top)]
            else:
                products = self._both_ways(filled[0], filled[1], top)
            for product, side, other in zip(products, sides, sides[::-1], strict=True):
                bands = np.ascontiguousarray(product), self.totals[top], self.counts[top]
                blocks = (band.reshape(len(band), -1, LANES) for band in bands)
                add_overlapping(side, other, top // LANES, *blocks)


def pair_correlations(observations: np.ndarray, n_neurons: int) -> np.ndarray:
    """The pair values of one sample."""
    correlation = MeanCorrelation(n_neurons, stacking=False)
    correlation.add(observations)
    return correlation.result()[0]


def column_correlations(matrix: np.ndarray) -> np.ndarray:
    """The pair values of the columns of any matrix; NaN is missing."""
    n_rows, n_columns = matrix.shape
    blocks = np.zeros((n_rows, count_vectors(n_columns), LANES), np.float32)
    first = matrix[np.isfinite(matrix).argmax(axis=0), np.arange(n_columns)]
    blocks.reshape(n_rows, -1)[:, :n_columns] = matrix - first  # an offset would cost digits
    return pair_correlations(blocks, n_columns)


@summing
def row_correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each row's correlation with the same row of `right`, over the values that both have."""
    result = np.empty(len(left))
    for row in range(len(left)):
        count = sum_a = sum_b = squares_a = squares_b = products = first_a = first_b = 0.0
        for column in range(left.shape[1]):
            first_a, first_b = left[row, column], right[row, column]
            if np.isfinite(first_a + first_b):
                break
        for column in range(left.shape[1]):
            # From the first values, so that an offset costs no digits and a flat row is all zero.
            a, b = left[row, column] - first_a, right[row, column] - first_b
            both = abs(a) + abs(b) < np.inf
            a, b, count = a if both else 0.0, b if both else 0.0, count + both
            sum_a, sum_b, products = sum_a + a, sum_b + b, products + a * b
            squares_a, squares_b = squares_a + a * a, squares_b + b * b
        spreads = (squares_a - sum_a * sum_a / count) * (squares_b - sum_b * sum_b / count)
        result[row] = (products - sum_a * sum_b / count) / np.sqrt(spreads)
    return result


@kernel
def _finish_band(
    total: np.ndarray,
    count: np.ndarray | None,
    top: int,
    n_samples: int,
    pairs: np.ndarray,
    diagonal: np.ndarray,
) -> None:
    """Divide by each pair's `count`, or by `n_samples` without one, and keep the upper triangle."""
    n, n_blocks = len(diagonal), total.shape[1] // LANES
    totals = total.reshape(len(total), n_blocks, LANES)
    blocks = np.empty((n_blocks, LANES), np.float32)
    row, start, divisor = (
        blocks.reshape(-1),
        top * (2 * n - top - 1) // 2,
        full(n_samples, np.float32),
    )
    if count is not None:
        counts = count.reshape(totals.shape)
    for i in range(min(len(total), n - top)):
        for block in range(i // LANES, n_blocks):
            if count is not None:
                divisor = load(counts, (i, block))
            value = load(totals, (i, block)) / divisor
            value = where(value > 1, 1, where(value < -1, -1, value))
            store(blocks, block, where(divisor < n_samples / 2, np.nan, value))
        diagonal[top + i] = row[i]
        for j in range(n - top - i - 1):
            store(pairs, start + j, load(row, i + 1 + j))
        start += n - top - i - 1
