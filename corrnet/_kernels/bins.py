"""Bins of correlation values."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corrnet._kernels.compiling import kernel

Bins = Sequence[float] | int  # edges, or a number of quantile bins
MIN_PAIRS = 10


def bin_edges(bins: Bins, values: np.ndarray) -> np.ndarray:
    """The edges as given, or those that share `values` equally among the bins."""
    if not isinstance(bins, int):
        return np.asarray(bins, np.float64)
    if not len(values):
        return np.full(bins + 1, np.nan)
    # As `np.quantile`, whose repeated partitioning is slower than one sort.
    ordered, (share, index) = np.sort(values), np.modf(np.linspace(0, len(values) - 1, bins + 1))
    below, above = (ordered.take(index.astype(int) + step, mode="clip") for step in (0, 1))
    return below + share * np.subtract(above, below, dtype=np.float64)


def bin_names(bins: Bins) -> list[str]:
    """Labels that a spreadsheet takes for neither a date nor a formula.

    Examples
    --------
    >>> bin_names([-1, 0, 1])
    ['[-1, 0)', '[0, 1]']
    """
    if isinstance(bins, int):
        return [f"quantile {number + 1}" for number in range(bins)]
    return [f"[{low:g}, {high:g}{']' if high == bins[-1] else ')'}" for low, high in pairwise(bins)]


@kernel
def bin_of(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin: closed on the left, and the last one on both sides."""
    labels = np.zeros(len(values), np.uint8)
    for start in range(0, len(values), 4096):
        block, out = values[start : start + 4096], labels[start : start + 4096]
        for edge in edges[1:-1]:
            for index in range(len(block)):
                out[index] += block[index] >= edge
    return labels
