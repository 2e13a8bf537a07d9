"""tanh in single precision, for whole arrays."""

import numpy as np

from corrnet._kernels.compiling import summing

# Lambert's continued fraction, cut after nine terms, as polynomials in x² from the highest power.
ABOVE = tuple(np.array([1, 990, 135135, 4729725, 34459425], np.float32))
BELOW = tuple(np.array([45, 13860, 945945, 16216200, 34459425], np.float32))
LIMIT = np.float32(6.297)  # where the fraction reaches 1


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
