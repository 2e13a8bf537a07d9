"""Pair values as flat arrays, in the order of `np.triu_indices(n, k=1)`."""

from collections.abc import Iterable, Sequence

import numpy as np

from corrnet._kernels.compiling import kernel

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
    if len(neurons) == n_neurons:
        return pairs
    expanded = np.full(count_pairs(n_neurons), np.nan, pairs.dtype)
    _expand(pairs, neurons, n_neurons, expanded)
    return expanded


@kernel
def _expand(pairs: np.ndarray, neurons: np.ndarray, n: int, expanded: np.ndarray) -> None:
    source = 0
    for index, i in enumerate(neurons):
        row = i * (2 * n - i - 3) // 2 - 1
        for j in neurons[index + 1 :]:
            expanded[np.uint64(row + j)] = pairs[np.uint64(source)]
            source += 1


@kernel
def pairs_among(neurons: np.ndarray, chosen: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    """Which pairs of the sorted indices `neurons` are `allowed` and have both `chosen`."""
    result, start = np.zeros(len(neurons) * (len(neurons) - 1) // 2, np.bool_), 0
    own = np.zeros(len(neurons), np.bool_)
    for index, i in enumerate(neurons):
        own[index] = chosen[i]
    for index, i in enumerate(neurons):
        row = result[start : start + len(neurons) - index - 1]
        start += len(row)
        if own[index]:
            later, others = own[index + 1 :], neurons[index + 1 :]
            for j in range(len(row)):
                row[j] = later[j]
            if allowed is not None:
                before = i * (2 * len(chosen) - i - 3) // 2 - 1
                for j in range(len(row)):
                    row[j] &= allowed[before + others[j]]
    return result


def complete(
    parts: Iterable[Sequence[np.ndarray]], n_pairs: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Join the columns of some parts with `n_pairs` in all, keeping pairs with every value.

    Returns the columns, and how many pairs of each part they hold. Only one part need be in memory.
    """
    joined: list[np.ndarray] = []
    sizes, start = [], 0
    for columns in parts:
        kept = np.isfinite(columns[0])
        for column in columns[1:]:
            kept &= np.isfinite(column)
        sizes.append(int(np.count_nonzero(kept)))
        if not joined and sizes[0] == n_pairs:
            joined = [np.ascontiguousarray(column) for column in columns]
        elif sizes[-1] or not joined:
            joined = joined or [np.empty(n_pairs + 1, column.dtype) for column in columns]
            for column, out in zip(columns, joined, strict=True):
                _compress(column, kept, out[start:])
        start += sizes[-1]
    return [column[:start] for column in joined], np.array(sizes)


@kernel
def _compress(values: np.ndarray, kept: np.ndarray, out: np.ndarray) -> None:
    count = np.uint64(0)
    for index in range(len(values)):  # without a branch, so `out` needs one place to spare
        out[count] = values[index]
        count += np.uint64(kept[index])


@kernel
def square(pairs: np.ndarray, diagonal: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Fill and return the symmetric `matrix` with these pair values and this diagonal."""
    n = len(diagonal)
    for top in range(0, n, 16):  # a few rows at once, so that mirrored values share cache lines
        for j in range(top, n):
            for i in range(top, min(top + 16, j)):
                matrix[i, j] = matrix[j, i] = pairs[i * (2 * n - i - 3) // 2 - 1 + j]
    for i in range(n):
        matrix[i, i] = diagonal[i]
    return matrix
