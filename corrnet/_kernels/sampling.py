"""Kernels that take tuning and residuals from some of a `Session`'s trials."""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.vectors import LANES, aligned, cast, full, load, sqrt, store, where

# A tuning curve is flat if it varies less than the rounding of float32 residuals can explain.
FLAT_TOLERANCE = 1e-6


@kernel
def _sorting_network(n_rows: int) -> np.ndarray:
    """Batcher's merge exchange: its comparisons ignore the data, so all lanes sort at once."""
    top, levels = 1, int(np.log2(n_rows)) + 2
    comparisons, step = np.empty((n_rows * levels * levels // 4, 2), np.int32), 0
    while 2 * top < n_rows:
        top *= 2
    bit = top
    while bit:
        span, wanted, distance = top, 0, bit
        while distance:
            for row in range(n_rows - distance):
                if row & bit == wanted:
                    comparisons[step, 0], comparisons[step, 1] = row, row + distance
                    step += 1
            span, wanted, distance = span // 2, bit, span - bit
        bit //= 2
    return comparisons[:step]


@kernel
def _sort(rows: np.ndarray, network: np.ndarray) -> None:
    for step in range(len(network)):
        lower, upper = network[step, 0], network[step, 1]
        for block in range(rows.shape[1]):
            a, b = load(rows, (lower, block)), load(rows, (upper, block))
            store(rows, (lower, block), where(a < b, a, b))
            store(rows, (upper, block), where(a > b, a, b))


@kernel
def draw_sample(
    values: np.ndarray,
    offsets: np.ndarray,
    trials: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    median: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The two parts of a `Sample`, as `Session.sample` describes it."""
    n_stimuli, n_rows, n_blocks = 0, 0, values.shape[2]
    for stimulus in range(len(start)):
        n_stimuli += stop[stimulus] > start[stimulus]
        n_rows += stop[stimulus] - start[stimulus]
    tuning = np.empty((n_stimuli, n_blocks, LANES), np.float32)
    centers = np.empty((n_stimuli, n_blocks, LANES), np.float32)
    residuals = aligned((n_rows, n_blocks, LANES), np.float32)
    rows = aligned((trials.shape[1], n_blocks, LANES), np.float32)
    network, network_size, index, first_row = np.empty((0, 2), np.int32), 0, 0, 0
    for stimulus in range(len(start)):
        chosen = trials[stimulus, start[stimulus] : stop[stimulus]]
        size = len(chosen)
        if size == 0:
            continue
        if median:
            if size != network_size:
                network, network_size = _sorting_network(size), size
            for row in range(size):
                for block in range(n_blocks):
                    value = load(values, (stimulus, load(chosen, row), block))
                    store(rows, (row, block), where(value == value, value, np.inf))
            _sort(rows, network)
        for block in range(n_blocks):
            if median:
                center = _middle(rows, size, block)
            else:
                center = _mean(values, stimulus, chosen, block)
            store(centers, (index, block), center)
            store(tuning, (index, block), load(offsets, (stimulus, block)) + center)
        for row in range(size):
            for block in range(n_blocks):
                value = load(values, (stimulus, load(chosen, row), block))
                store(residuals, (first_row + row, block), value - load(centers, (index, block)))
        index, first_row = index + 1, first_row + size
    _level_flat(tuning, centers)
    return tuning, residuals


@inlined
def _middle(rows: np.ndarray, size: int, block: int) -> Any:
    """The median of sorted rows, in which missing trials are infinite; NaN under two trials."""
    lower = upper = full(np.nan, np.float32)
    for count in range(2, size + 1):
        reached = load(rows, (count - 1, block)) < np.inf
        lower = where(reached, load(rows, ((count - 1) >> 1, block)), lower)
        upper = where(reached, load(rows, (count >> 1, block)), upper)
    return (lower + upper) * 0.5


@inlined
def _mean(values: np.ndarray, stimulus: int, chosen: np.ndarray, block: int) -> Any:
    count, total = full(0, np.int32), full(0, np.float64)
    for row in range(len(chosen)):
        value = load(values, (stimulus, load(chosen, row), block))
        count += value == value
        total += where(value == value, value, 0)
    return where(count > 1, cast(total / count, np.float32), np.nan)


@kernel
def _level_flat(tuning: np.ndarray, centers: np.ndarray) -> None:
    """Make curves that vary by rounding alone exactly flat."""
    for block in range(tuning.shape[1]):
        low, high, size = full(np.inf, np.float32), full(-np.inf, np.float32), full(0, np.float32)
        for stimulus in range(len(tuning)):
            value, center = load(tuning, (stimulus, block)), load(centers, (stimulus, block))
            low, high = where(value < low, value, low), where(value > high, value, high)
            size = where(center * center > size, center * center, size)
        varies = high - low > sqrt(size) * FLAT_TOLERANCE
        for stimulus in range(len(tuning)):
            value = load(tuning, (stimulus, block))
            store(tuning, (stimulus, block), where(varies, value, where(value > low, low, value)))
