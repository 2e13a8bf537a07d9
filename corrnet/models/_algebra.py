"""Small matrix products, and fast forms of tanh, for SPLiT and PRISM."""

from math import factorial

import numba
import numpy as np

from corrnet._kernels.compiling import summing

SERIES = tuple(1 / factorial(order) for order in range(2, 14))
LOG_2_HIGH, LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # their sum is log 2

# Lambert's continued fraction, cut after nine terms, as polynomials in x² from the highest power.
ABOVE = tuple(np.array([1, 990, 135135, 4729725, 34459425], np.float32))
BELOW = tuple(np.array([45, 13860, 945945, 16216200, 34459425], np.float32))
LIMIT = np.float32(6.297)  # where the fraction reaches 1


@numba.njit(error_model="numpy", forceinline=True, fastmath={"contract"})
def tanh(x: float) -> float:
    """A tanh that the compiler can vectorise, unlike the C library's; accurate to about 1e-15.

    It writes exp(2x) as a power of 2 times a short series, whose terms are summed in pairs so that
    they do not wait for one another.
    """
    doubled = 2 * (20.0 if x > 20 else -20.0 if x < -20 else x)
    exponent = np.rint(doubled * (1 / np.log(2)))
    r = doubled - exponent * LOG_2_HIGH - exponent * LOG_2_LOW
    c, r2 = SERIES, r * r
    r4 = r2 * r2
    low = c[0] + c[1] * r + r2 * (c[2] + c[3] * r)
    middle = c[4] + c[5] * r + r2 * (c[6] + c[7] * r)
    high = c[8] + c[9] * r + r2 * (c[10] + c[11] * r)
    power = np.int64((np.int64(exponent) + 1023) << 52).view(np.float64)
    grown = power * (r + r2 * (low + r4 * (middle + r4 * high))) + (power - 1)  # exp(2x) - 1
    return float(grown / (grown + 2))


@summing
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """The inner product. At these sizes, calling BLAS would cost more than the work."""
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@summing
def multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """`out = matrix @ vector`."""
    for row in range(len(matrix)):
        total = 0.0
        for column in range(len(vector)):
            total += matrix[row, column] * vector[column]
        out[row] = total


@summing
def combine(vector: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    """`out = vector @ matrix`."""
    for column in range(len(out)):
        out[column] = 0
    for row in range(len(matrix)):
        weight = vector[row]
        for column in range(len(out)):
            out[column] += weight * matrix[row, column]


@summing
def add_outer(matrix: np.ndarray, scale: float, left: np.ndarray, right: np.ndarray) -> None:
    """`matrix += scale * outer(left, right)`."""
    for row in range(len(matrix)):
        weight = scale * left[row]
        for column in range(len(right)):
            matrix[row, column] += weight * right[column]


def tanh_in_place(values: np.ndarray, offset: float = 0, scale: float = 1) -> np.ndarray:
    """`scale * (offset + tanh(values))` of a C-contiguous float32 array.

    The tanh is within 1e-5 of NumPy's, and several times faster.
    """
    flat = values.reshape(-1)
    _tanh(flat, np.float32(offset), np.float32(scale))
    return flat.reshape(values.shape)


@summing
def _tanh(flat: np.ndarray, offset: np.float32, scale: np.float32) -> None:
    a, b = ABOVE, BELOW
    for index in range(len(flat)):
        x = flat[index]
        x = LIMIT if x > LIMIT else -LIMIT if x < -LIMIT else x
        y = x * x
        above = (((a[0] * y + a[1]) * y + a[2]) * y + a[3]) * y + a[4]
        below = (((b[0] * y + b[1]) * y + b[2]) * y + b[3]) * y + b[4]
        flat[index] = scale * (offset + x * above / below)
