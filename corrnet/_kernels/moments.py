"""Running sums over resamples of pair values."""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.vectors import LANES, cast, full, load, store, where


@kernel
def add_moments(
    values: np.ndarray, count: np.ndarray, mean: np.ndarray, squares: np.ndarray
) -> None:
    """Welford's update, which float32 can bear; NaN changes nothing."""
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(values)):
        defined = values[index] == values[index]
        seen = count[index] + (one if defined else zero)
        step = values[index] - mean[index] if defined else zero
        shift = step / max(seen, one)
        count[index] = seen
        mean[index] += shift
        squares[index] += step * (step - shift)


@kernel
def add_halving(
    estimates: np.ndarray, masks: np.ndarray, mean: np.ndarray, products: np.ndarray
) -> None:
    """Add the centred products of four rows, two measures by two halves, within each mask."""
    for row in range(4):
        _centre(estimates, row)
    for block in range(estimates.shape[1]):
        for measure in range(2):
            both = load(estimates, (measure, block)) + load(estimates, (measure + 2, block))
            store(mean, (measure, block), load(mean, (measure, block)) + both)
    sums = np.empty(4)
    for mask in range(len(masks)):
        for row in range(4):
            count = total = a = b = c = d = full(0, np.float64)
            for block in range(estimates.shape[1]):
                weight = cast(load(masks, (mask, block)), np.float64)
                value = weight * load(estimates, (row, block))
                count, total = count + weight, total + value
                a += value * load(estimates, (0, block))
                b += value * load(estimates, (1, block))
                c += value * load(estimates, (2, block))
                d += value * load(estimates, (3, block))
            sums[row] = _sum(total)
            for column, lanes in enumerate((a, b, c, d)):
                products[mask, row, column] += _sum(lanes)
        products[mask] -= np.outer(sums, sums) / max(_sum(count), 1)


@kernel
def _centre(estimates: np.ndarray, row: int) -> None:
    """Subtract a row's mean. A pair that this half cannot measure gets the mean: no evidence."""
    count = total = full(0, np.float64)
    for block in range(estimates.shape[1]):
        value = load(estimates, (row, block))
        count, total = count + (value == value), total + where(value == value, value, 0)
    mean = _sum(total) / max(_sum(count), 1)
    for block in range(estimates.shape[1]):
        value = load(estimates, (row, block))
        store(estimates, (row, block), where(value == value, value - mean, 0))


@inlined
def _sum(lanes: Any) -> float:
    spilled = np.empty((1, LANES))
    store(spilled, 0, lanes)
    return spilled.sum()
