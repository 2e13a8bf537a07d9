"""tanh in single precision, for whole arrays."""

import numpy as np

from corrnet._kernels.compiling import summing

# Lambert's continued fraction, cut after nine terms, as polynomials in x² from the highest power.
ABOVE = tuple(np.array([1, 990, 135135, 4729725, 34459425], np.float32))
BELOW = tuple(np.array([45, 13860, 945945, 16216200, 34459425], np.float32))
LIMIT = np.float32(6.297)  # where the fraction reaches 1


@summing
def tanh_in_place(values: np.ndarray) -> np.ndarray:
    """Of a contiguous float32 array, to within 1e-5, and several times faster than NumPy's."""
    flat, a, b = values.reshape(-1), ABOVE, BELOW
    for index in range(len(flat)):
        x = flat[index]
        x = LIMIT if x > LIMIT else -LIMIT if x < -LIMIT else x
        y = x * x
        above = (((a[0] * y + a[1]) * y + a[2]) * y + a[3]) * y + a[4]
        flat[index] = x * above / ((((b[0] * y + b[1]) * y + b[2]) * y + b[3]) * y + b[4])
    return values
