"""Running sums over resamples of pair values."""

import numpy as np

from corrnet._kernels.compiling import kernel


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
