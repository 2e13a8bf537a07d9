"""Ranks, by sorting 64-bit words that hold a value above and what travels with it below.

That is three times faster than argsort, and nothing has to be looked up afterwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.pairs import complete

LOWER = 0xFFFFFFFF


class Ranking(NamedTuple):
    """The order that sorts some values, and which of the sorted values equal the next one."""

    order: np.ndarray
    tied: np.ndarray


def rank(values: np.ndarray) -> Ranking:
    """Sort finite values once, so that every replicate's ranks are running totals."""
    words, tied = np.empty(len(values), np.int64), np.zeros(len(values), bool)
    _with_positions(_bits(values), words)
    words.sort()
    _find_ties(words, tied)
    return Ranking(words.astype(np.uint32), tied)


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman correlation over the pairs that have both values."""
    return pooled_spearman([(first, second)])


def pooled_spearman(parts: Sequence[Sequence[np.ndarray]]) -> float:
    """`spearman` over the pairs of several parts, each with two columns."""
    (first, second), _ = complete(parts, sum(len(part[0]) for part in parts))
    one_bin = np.zeros(len(first), np.uint8), np.array([len(first)])
    return float(spearman_in_bins(first, second, *one_bin)[0])


def spearman_in_bins(
    first: np.ndarray, second: np.ndarray, labels: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Spearman correlation of finite values in each bin of `sizes` pairs; ties get mid-ranks."""
    words, ends = np.empty(len(labels), np.int64), np.cumsum(sizes)
    _by_bin(_bits(first), _bits(second), labels, ends - sizes, words)
    correlations = np.full(len(sizes), np.nan)  # constant values have none
    for label in np.flatnonzero(sizes):
        inside = words[ends[label] - sizes[label] : ends[label]]
        inside.sort()
        first_squares, _ = _swap_for_ranks(inside)
        inside.sort()
        second_squares, products = _swap_for_ranks(inside)
        if first_squares and second_squares:
            correlations[label] = products / np.sqrt(first_squares * second_squares)
    return correlations


def _bits(values: np.ndarray) -> np.ndarray:
    """32 bits for each value, which `_key` puts in the values' order."""
    if values.dtype == np.float32:
        return values.view(np.int32)
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


@inlined
def _key(bits: np.int32) -> np.int64:
    sign = np.int64(bits) >> 31
    return (bits & 0x7FFFFFFF ^ sign) - sign  # the size, negated if need be: -0 equals +0


@kernel
def _with_positions(bits: np.ndarray, words: np.ndarray) -> None:
    for index in range(len(bits)):
        words[index] = _key(bits[index]) << 32 | index


@kernel
def _find_ties(words: np.ndarray, tied: np.ndarray) -> None:
    for index in range(len(words) - 1):
        tied[index] = words[index] >> 32 == words[index + 1] >> 32


@kernel
def _by_bin(
    first: np.ndarray, second: np.ndarray, labels: np.ndarray, starts: np.ndarray, words: np.ndarray
) -> None:
    for pair, label in enumerate(labels):
        words[np.uint64(starts[label])] = _key(first[pair]) << 32 | _key(second[pair]) & LOWER
        starts[label] += 1


@kernel
def _swap_for_ranks(words: np.ndarray) -> tuple[float, float]:
    """Move the lower halves of sorted words up, and put the upper halves' ranks in their place.

    A rank is the number of values below less the number above: twice the centred mid-rank. Returns
    the sums of the ranks' squares, and of their products with the lower halves.
    """
    # Among millions of float32 values ties fall at random, so neither pass branches on them.
    n, start, previous = len(words), 0, 0
    for index in range(n):
        upper = words[index] >> 32
        start, previous = max(start, index * (upper != previous)), upper
        words[index] = start << 32 | words[index] & LOWER
    squares = products = 0.0
    stop = previous = n
    for step in range(n):
        at = np.uint64(n - 1 - step)
        start, lower = words[at] >> 32, words[at] << 32
        stop, previous = min(stop, n - step * (start != previous)), start
        own = start + stop - n
        squares, products = squares + own * own, products + own * (lower >> 32)
        words[at] = lower | own & LOWER
    return squares, products
