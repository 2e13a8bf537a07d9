"""The moments of a sample's (observation, block, lane) columns, whole and where they overlap."""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.vectors import LANES, cast, full, load, sqrt, store, where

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
