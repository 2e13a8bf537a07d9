"""Sums over pairs of two values at once, and the distances between neurons."""

import numpy as np

from corrnet._kernels.compiling import kernel, summing


@summing
def joint_sums(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Over the pairs that have both: their number, the sum of y, and centred xx, yy and xy."""
    count = sum_x = sum_y = xx = yy = xy = 0.0
    for pair in range(len(x)):
        both = abs(x[pair]) + abs(y[pair]) < np.inf
        a, b = np.float64(x[pair]) if both else 0.0, np.float64(y[pair]) if both else 0.0
        count, sum_x, sum_y = count + both, sum_x + a, sum_y + b
        xx, yy, xy = xx + a * a, yy + b * b, xy + a * b
    n = max(count, 1.0)
    return np.array([count, sum_y, xx - sum_x**2 / n, yy - sum_y**2 / n, xy - sum_x * sum_y / n])


@kernel
def sums_in_bins(x: np.ndarray, y: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The number of pairs, and the sums of x and y, in each bin of x; the end bins are open."""
    sums = np.zeros((len(edges) - 1, 3))
    for pair in range(len(x)):
        if abs(x[pair]) + abs(y[pair]) < np.inf:
            index = 0
            for inner in range(1, len(edges) - 1):
                index += x[pair] >= edges[inner]
            sums[index, 0] += 1
            sums[index, 1] += x[pair]
            sums[index, 2] += y[pair]
    return sums


@kernel
def distances(positions: np.ndarray) -> np.ndarray:
    """Between each pair of (neuron, space) positions, at half the memory of SciPy's `pdist`."""
    n, start = len(positions), 0
    squares, axes = np.zeros(n * (n - 1) // 2, np.float32), positions.T.copy()
    for i in range(n):
        own = squares[start : start + n - i - 1]
        for axis in axes:
            later = axis[i + 1 :]
            for j in range(len(own)):
                own[j] += (later[j] - axis[i]) ** 2
        start += len(own)
    return np.sqrt(squares, squares)


# Running sums over resamples of pair values.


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
