"""Sorting, done once so that every replicate's ranks are running totals."""

from typing import NamedTuple

import numpy as np

from corrnet.compiled import kernel


class Ranking(NamedTuple):
    """The order that sorts some values, and which of the sorted values equal the next one."""

    order: np.ndarray
    tied: np.ndarray


def rank(values: np.ndarray) -> Ranking:
    """Sort finite values."""
    if values.dtype == np.float32:
        # Sorting 64-bit words that hold both value and index is three times faster than argsort.
        words = _sortable_words((values + np.float32(0)).view(np.int32))  # -0 becomes +0
        words.sort()
        return Ranking(*_read_words(words))
    order = values.argsort().astype(np.uint32)
    ordered = values[order]
    return Ranking(order, np.append(ordered[1:] == ordered[:-1], False)[: len(values)])


@kernel
def _sortable_words(bits: np.ndarray) -> np.ndarray:
    words = np.empty(len(bits), np.int64)
    for index in range(len(bits)):
        key = bits[index] ^ ((bits[index] >> 31) & 0x7FFFFFFF)  # negative floats count downward
        words[index] = (np.int64(key) << 32) | index
    return words


@kernel
def _read_words(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tied = np.zeros(len(words), np.bool_)
    for index in range(len(words) - 1):
        tied[index] = words[index] >> 32 == words[index + 1] >> 32
    return words.astype(np.uint32), tied
