"""Pearson correlations of all neuron pairs, averaged over samples."""

from typing import Any

import numpy as np

from corrnet.compiled import inlined, kernel
from corrnet.stats.vectors import LANES, aligned, cast, full, load, sqrt, store, where

# Products over this few observations are cheap enough for float64, and small overlaps need it.
FEW_OBSERVATIONS = 128
# Columns have unit norm, so a smaller sum of squares over an overlap is rounding: flat.
FLAT_SQUARES = 1e-13
STACKED_ROWS = 1400  # enough for an efficient product, few enough to stay in the cache


class MeanCorrelation:
    """A running mean of correlation matrices, over the samples in which each pair is defined.

    A pair is undefined in a sample if either neuron is flat over the observations that both have.
    Complete samples are standardised and stacked, so that one matrix product sums several.
    """

    def __init__(self, n_neurons: int, stacked_rows: int = STACKED_ROWS) -> None:
        self.n_neurons, self.n_samples = n_neurons, 0
        self.stacked_rows = stacked_rows and max(stacked_rows, n_neurons)
        self.width = -(-n_neurons // LANES) * LANES
        self.total: np.ndarray | None = None
        self.stacks: list[np.ndarray] = []
        self.n_stacked = 0
        # Complete samples count a pair as the product of two flags; others count it directly.
        self.flags: list[tuple[np.ndarray, np.ndarray]] = []
        self.count: np.ndarray | None = None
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
        varies, n_varying, complete = also = _standardize(left, first)
        if right is not None:
            second = self.stacks[1][start:stop]
            also = _standardize(right, second)
        also_varies, also_n_varying, also_complete = also
        if complete and also_complete:
            self.all_vary &= n_varying == also_n_varying == self.n_neurons
            self.n_stacked = stop
            self.flags.append((varies, also_varies))
            if right is not None:
                self.flags.append((also_varies, varies))
        else:
            self._add_pairwise(first, second)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Pair values in the order of `np.triu_indices`, and the diagonal.

        NaN where under half of the samples define the pair.
        """
        self._multiply_stacks()
        count, total = self.count, self._zeros() if self.total is None else self.total
        if count is not None or len(self.flags) < self.n_samples or not self.all_vary:
            left, right = (
                np.reshape(self.flags, (len(self.flags), 2, self.width))
                .astype(np.float32)
                .swapaxes(0, 1)
            )
            count = np.dot(left.T, right) + (0 if count is None else count)
        return _triangle(total, count, self.n_neurons, self.n_samples)

    def _make_room(self, shape: tuple[int, ...], n_sides: int) -> None:
        self._multiply_stacks()
        if not self.stacks or shape[0] > len(self.stacks[0]):
            n_rows = max(shape[0], self.stacked_rows)
            self.stacks = [aligned((n_rows, *shape[1:]), np.float32) for _ in range(n_sides)]

    def _zeros(self) -> np.ndarray:
        return np.zeros((self.width, self.width), np.float32)

    def _product(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """`left.T @ right`, padded like the samples. NumPy halves the work if they are the same."""
        n, product = self.n_neurons, np.empty((self.width, self.width), left.dtype)
        product[:, n:], product[n:] = 0, 0
        a, b = (side.reshape(len(side), -1)[:, :n] for side in (left, right))
        np.matmul(a.T, b, out=product[:n, :n])
        return product

    def _multiply_stacks(self) -> None:
        if not self.n_stacked:
            return
        sides = [stack[: self.n_stacked] for stack in self.stacks]
        product = self._product(sides[0], sides[-1])
        if len(sides) == 2:
            product = product + product.T
        self.total = product if self.total is None else np.add(self.total, product, self.total)
        self.n_stacked = 0

    def _add_pairwise(self, left: np.ndarray, right: np.ndarray) -> None:
        self.total = self._zeros() if self.total is None else self.total
        self.count = self._zeros() if self.count is None else self.count
        dtype = np.float64 if len(left) <= FEW_OBSERVATIONS else np.float32
        filled, side = _split_missing(left)
        filled = filled.astype(dtype, copy=False)
        if right is left:
            passes = [(self._product(filled, filled), side, side)]
        else:
            other_filled, other = _split_missing(right)
            product = self._product(filled, other_filled.astype(dtype, copy=False))
            passes = [(product, side, other), (product.T.copy(), other, side)]
        for product, *sides in passes:
            squares = (a.reshape(self.width, -1, LANES) for a in (product, self.total, self.count))
            _add_overlapping(*sides, *squares)


def pair_correlations(observations: np.ndarray, n_neurons: int) -> np.ndarray:
    """The pair values of one sample."""
    correlation = MeanCorrelation(n_neurons, stacked_rows=0)
    correlation.add(observations)
    return correlation.result()[0]


def column_correlations(matrix: np.ndarray) -> np.ndarray:
    """The pair values of the columns of any matrix; NaN is missing."""
    n_rows, n_columns = matrix.shape
    blocks = np.zeros((n_rows, -(-n_columns // LANES), LANES), np.float32)
    first = matrix[np.isfinite(matrix).argmax(axis=0), np.arange(n_columns)]
    blocks.reshape(n_rows, -1)[:, :n_columns] = matrix - first  # an offset would cost digits
    return pair_correlations(blocks, n_columns)


@kernel
def row_correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each row's correlation with the same row of `right`, over the values that both have."""
    result = np.empty(len(left))
    for row in range(len(left)):
        count = sum_a = sum_b = squares_a = squares_b = products = first_a = first_b = 0.0
        for column in range(left.shape[1]):
            a, b = left[row, column], right[row, column]
            if np.isfinite(a + b):
                if not count:
                    first_a, first_b = a, b
                a, b, count = a - first_a, b - first_b, count + 1
                sum_a, sum_b, products = sum_a + a, sum_b + b, products + a * b
                squares_a, squares_b = squares_a + a * a, squares_b + b * b
        spreads = (squares_a - sum_a * sum_a / count) * (squares_b - sum_b * sum_b / count)
        result[row] = (products - sum_a * sum_b / count) / np.sqrt(spreads)
    return result


@kernel
def _standardize(columns: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """Give each neuron zero mean and unit norm; flat ones become zero, and NaN stays.

    Returns which neurons vary, how many, and whether nothing is missing. Residuals and tuning
    curves come roughly centred, so one pass of float64 sums is accurate.
    """
    n_rows, n_blocks = columns.shape[:2]
    varies, counts = np.empty((n_blocks, LANES), np.float32), np.empty((n_blocks, LANES))
    for block in range(n_blocks):
        count, total, squares = _moments(columns, block)
        spread = squares - total * total / count
        defined = spread > squares * FLAT_SQUARES
        mean = cast(where(defined, total / count, 0), np.float32)
        scale = cast(where(defined, 1 / sqrt(spread), 0), np.float32)
        for row in range(n_rows):
            store(out, (row, block), (load(columns, (row, block)) - mean) * scale)
        store(varies, block, defined)
        store(counts, block, count)
    return varies.ravel(), int(varies.sum()), counts.min() == n_rows


@kernel
def column_variances(columns: np.ndarray) -> np.ndarray:
    """The variance in each lane of a sample's (observation, block, lane) array."""
    variances = np.empty(columns.shape[1:])
    for block in range(len(variances)):
        count, total, squares = _moments(columns, block)
        spread = (squares - total * total / count) / count
        store(variances, block, where(spread < 0, 0, spread))
    return variances.ravel()


@inlined
def _moments(columns: np.ndarray, block: int) -> tuple:
    count, total, squares = full(0, np.int32), full(0, np.float64), full(0, np.float64)
    for row in range(len(columns)):
        count, total, squares = _add(load(columns, (row, block)), count, total, squares)
    return count, total, squares


@inlined
def _add(value: Any, count: Any, total: Any, squares: Any) -> tuple:
    wide = cast(where(value == value, value, 0), np.float64)
    return count + (value == value), total + wide, squares + wide * wide


@kernel
def _split_missing(columns: np.ndarray) -> tuple[np.ndarray, tuple]:
    """The columns with zero for NaN, and all that `_overlap` needs to know of them."""
    n_rows, n_blocks = columns.shape[:2]
    filled, by_block = np.empty_like(columns), np.empty((n_blocks, n_rows, LANES), np.float32)
    sums = np.empty((n_blocks, 3, LANES))
    lacking = np.empty(columns.size + 1, np.int32)  # each neuron's missing rows, end to end
    ends, n_lacking = np.zeros(n_blocks * LANES + 1, np.int64), 0
    for block in range(n_blocks):
        moments = full(0, np.int32), full(0, np.float64), full(0, np.float64)
        for row in range(n_rows):
            value = load(columns, (row, block))
            moments = _add(value, *moments)
            store(by_block, (block, row), value)
            store(filled, (row, block), where(value == value, value, 0))
        store(sums, (block, 0), moments[0])
        store(sums, (block, 1), moments[1])
        store(sums, (block, 2), moments[2])
        for lane in range(LANES):
            for row in range(n_rows):
                store(lacking, n_lacking, row)
                n_lacking += np.isnan(load(by_block, (block, row, lane)))
            ends[block * LANES + lane + 1] = n_lacking
    return filled, (by_block, sums, lacking, ends)


@inlined
def _overlap(side: tuple, block: int, other: tuple, neuron: int) -> tuple:
    """Total, mean and sum of squares of a block's neurons, over the rows that `neuron` has.

    Gaps are usually few, so each is the sum over all rows less those that `neuron` lacks.
    """
    (values, sums, _, _), (_, _, lacking, ends) = side, other
    count, total, squares = full(0, np.int32), full(0, np.float64), full(0, np.float64)
    for gap in range(load(ends, neuron), load(ends, neuron + 1)):
        count, total, squares = _add(
            load(values, (block, load(lacking, gap))), count, total, squares
        )
    total = load(sums, (block, 1)) - total
    mean = total / (load(sums, (block, 0)) - count)
    spread = load(sums, (block, 2)) - squares - total * mean
    return total, mean, where(spread > FLAT_SQUARES, spread, np.nan)


@kernel
def _add_overlapping(
    left: tuple, right: tuple, products: np.ndarray, total: np.ndarray, count: np.ndarray
) -> None:
    """Add pairwise-complete correlations to the upper triangle, one square tile at a time."""
    tile, turned = np.empty((2, LANES, LANES)), np.empty((2, LANES, LANES))
    for row_block in range(products.shape[1]):
        for block in range(row_block, products.shape[1]):
            for lane in range(LANES):
                _, mean, spread = _overlap(left, row_block, right, block * LANES + lane)
                store(tile, (0, lane), mean)
                store(tile, (1, lane), spread)
            for lane in range(LANES):
                for other in range(LANES):
                    store(turned, (0, lane, other), load(tile, (0, other, lane)))
                    store(turned, (1, lane, other), load(tile, (1, other, lane)))
            for lane in range(LANES):
                cell = row_block * LANES + lane, block
                summed, _, spread = _overlap(right, block, left, cell[0])
                covariance = cast(load(products, cell), np.float64) - summed * load(
                    turned, (0, lane)
                )
                norm = sqrt(cast(spread * load(turned, (1, lane)), np.float32))
                value = cast(covariance, np.float32) / norm
                store(total, cell, load(total, cell) + where(value == value, value, 0))
                store(count, cell, load(count, cell) + (value == value))


@kernel
def _triangle(total: np.ndarray, count: np.ndarray | None, n: int, n_samples: int) -> tuple:
    """Divide by each pair's `count`, or by `n_samples` without one, and keep the upper triangle."""
    n_blocks = len(total) // LANES
    totals, blocks = (
        total.reshape(len(total), n_blocks, LANES),
        np.empty((n_blocks, LANES), np.float32),
    )
    pairs, diagonal = np.empty(n * (n - 1) // 2, np.float32), np.empty(n, np.float32)
    row, start, divisor = blocks.reshape(-1), 0, full(n_samples, np.float32)
    if count is not None:
        counts = count.reshape(totals.shape)
    for i in range(n):
        for block in range(i // LANES, n_blocks):
            if count is not None:
                divisor = load(counts, (i, block))
            value = load(totals, (i, block)) / divisor
            value = where(value > 1, 1, where(value < -1, -1, value))
            store(blocks, block, where(divisor < n_samples / 2, np.nan, value))
        diagonal[i] = row[i]
        for j in range(n - i - 1):
            store(pairs, start + j, load(row, i + 1 + j))
        start += n - i - 1
    return pairs, diagonal
