"""Pearson correlations of all neuron pairs, averaged over samples."""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel, summing
from corrnet._kernels.pairs import count_pairs
from corrnet._kernels.vectors import (
    LANES,
    aligned,
    cast,
    count_vectors,
    full,
    load,
    sqrt,
    store,
    where,
)

# The moments of a sample's (observation, block, lane) columns, whole and where they overlap.


# Columns have unit norm, so a smaller sum of squares over an overlap is rounding: flat.
FLAT_SQUARES = 1e-13


@kernel
def standardize(columns: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, int, bool]:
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
    n_varying, is_complete = 0, True
    for block in range(n_blocks):
        for lane in range(LANES):
            n_varying += varies[block, lane] > 0
            is_complete &= counts[block, lane] == n_rows
    return varies.ravel(), n_varying, is_complete


@kernel
def merge_repeats(columns: np.ndarray) -> int:
    """Replace each run of equal rows by one that has the same products, and count those left."""
    rows = columns.reshape(len(columns), columns[0].size)
    n_kept, start = 0, 0
    for stop in range(1, len(rows) + 1):
        if stop < len(rows) and _are_equal(rows, start, stop):
            continue
        if stop - start > 1 or n_kept < start:
            factor = np.float32(np.sqrt(stop - start))
            for block in range(columns.shape[1]):
                store(columns, (n_kept, block), load(columns, (start, block)) * factor)
        n_kept, start = n_kept + 1, stop
    return n_kept


@inlined
def _are_equal(rows: np.ndarray, first: int, second: int) -> bool:
    column = 0
    while column < rows.shape[1] and rows[first, column] == rows[second, column]:
        column += 1
    return column == rows.shape[1]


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
def split_missing(columns: np.ndarray) -> tuple[np.ndarray, tuple]:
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
def add_overlapping(
    left: tuple,
    right: tuple,
    first: int,
    products: np.ndarray,
    total: np.ndarray,
    count: np.ndarray,
) -> None:
    """Add pairwise-complete correlations to the band from block `first`, one tile at a time."""
    tile, turned = np.empty((2, LANES, LANES)), np.empty((2, LANES, LANES))
    for row_block in range(len(products) // LANES):
        for block in range(row_block, products.shape[1]):
            for lane in range(LANES):
                _, mean, spread = _overlap(
                    left, first + row_block, right, (first + block) * LANES + lane
                )
                store(tile, (0, lane), mean)
                store(tile, (1, lane), spread)
            for lane in range(LANES):
                for other in range(LANES):
                    store(turned, (0, lane, other), load(tile, (0, other, lane)))
                    store(turned, (1, lane, other), load(tile, (1, other, lane)))
            for lane in range(LANES):
                cell = row_block * LANES + lane, block
                summed, _, spread = _overlap(right, first + block, left, first * LANES + cell[0])
                product = cast(load(products, cell), np.float64)
                covariance = product - summed * load(turned, (0, lane))
                norm = sqrt(cast(spread * load(turned, (1, lane)), np.float32))
                value = cast(covariance, np.float32) / norm
                store(total, cell, load(total, cell) + where(value == value, value, 0))
                store(count, cell, load(count, cell) + (value == value))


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
        flags = np.array(self.flags, np.float32).reshape(len(self.flags), 2, self.width)
        for top in self.tops:
            self._multiply_stacks(top)
            total, count = self.totals.pop(top) if top in self.totals else self._zeros(top), None
            if uneven:
                count = flags[:, 0, top : top + BAND].T @ flags[:, 1, top:]
                count = count + self.counts.pop(top) if top in self.counts else count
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
        """A band of `left.T @ right`."""
        a, b = (side.reshape(len(side), -1)[:, top:] for side in (left, right))
        product = np.empty((min(BAND, a.shape[1]), a.shape[1]), left.dtype)
        # Apart from the rest, because NumPy halves the work where both sides are the same.
        np.matmul(a[:, :BAND].T, b[:, :BAND], out=product[:, :BAND])
        if a.shape[1] > BAND:
            np.matmul(a[:, :BAND].T, b[:, BAND:], out=product[:, BAND:])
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
