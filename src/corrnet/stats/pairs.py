"""Pair values as flat arrays, in the order of `np.triu_indices(n, k=1)`."""

import numpy as np

from corrnet.compiled import kernel

MATRIX_DIMS = ("day", "neuron_i", "neuron_j")


def count_pairs(n_neurons: int) -> int:
    """How many pairs `n_neurons` form."""
    return n_neurons * (n_neurons - 1) // 2


@kernel
def upper(matrix: np.ndarray) -> np.ndarray:
    """Each pair of a square matrix once."""
    n, start = len(matrix), 0
    pairs = np.empty(n * (n - 1) // 2, matrix.dtype)
    for i in range(n):
        row, out = matrix[i, i + 1 :], pairs[start:]
        for j in range(len(row)):
            out[j] = row[j]
        start += len(row)
    return pairs


def expand(pairs: np.ndarray, neurons: np.ndarray, n_neurons: int) -> np.ndarray:
    """Place the pairs of the sorted indices `neurons` among all pairs; the others are NaN."""
    return pairs if len(neurons) == n_neurons else _expand(pairs, neurons, n_neurons)


@kernel
def _expand(pairs: np.ndarray, neurons: np.ndarray, n: int) -> np.ndarray:
    expanded, source = np.full(n * (n - 1) // 2, np.nan, pairs.dtype), 0
    for index, i in enumerate(neurons):
        row = i * (2 * n - i - 3) // 2 - 1
        for j in neurons[index + 1 :]:
            expanded[row + j] = pairs[source]
            source += 1
    return expanded


@kernel
def square(pairs: np.ndarray, diagonal: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Fill and return the symmetric `matrix` with these pair values and this diagonal."""
    n = len(diagonal)
    for top in range(0, n, 16):  # a few rows at once, so that mirrored values share cache lines
        for j in range(top, n):
            for i in range(top, min(top + 16, j)):
                matrix[i, j] = matrix[j, i] = pairs[i * (2 * n - i - 3) // 2 - 1 + j]
    np.fill_diagonal(matrix, diagonal)
    return matrix
