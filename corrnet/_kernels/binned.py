"""Sums and rank correlations within bins of pairs, for the data or for a batch of replicates.

The pairs' bin `labels` and their `weights` come in three forms:

==========  ============  ============
what        labels        weights
==========  ============  ============
the data    (pair,)       None
bootstraps  (pair,)       (pair, lane)
shuffles    (pair, lane)  None
==========  ============  ============

Results have a last axis of lanes if either does.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.ranks import Ranking
from corrnet._kernels.vectors import LANES, aligned, cast, full, load, prefetch, store, where

AHEAD = 16  # pairs between asking for a scattered row and needing it


def cell_sums(
    groups: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None,
    values: np.ndarray,
    n_bins: int,
    less: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The number of pairs, and the sum of `values` `less` others, in each (group, label) cell."""
    shape = n_bins, n_bins, *(labels if weights is None else weights).shape[1:]
    counts, sums = aligned(shape, np.int32), aligned(shape, np.float64)
    counts[:], sums[:] = 0, 0
    _add_to_cells(groups, labels, weights, values, less, counts, sums)
    return counts, sums


def replicated_spearman(
    first: Ranking,
    second: Ranking,
    labels: np.ndarray,
    weights: np.ndarray | None,
    sizes: np.ndarray,
) -> np.ndarray:
    """What `ranks.spearman_in_bins` gives, without sorting again; for a batch of replicates too."""
    ranks = aligned((len(labels), *sizes.shape[1:]), np.int32)
    balance, sums = aligned(sizes.shape, np.int32), aligned((3, *sizes.shape), np.float64)
    balance[:], sums[:] = -sizes, 0
    _walk(*first, labels, weights, balance, ranks, sums[0], None)
    balance[:] = -sizes
    _walk(*second, labels, weights, balance, ranks, sums[1], sums[2])
    with np.errstate(invalid="ignore"):  # constant values have no correlation
        return sums[2] / np.sqrt(sums[0] * sums[1])


@inlined
def _possible_bins(labels: np.ndarray, pair: int, n_bins: int) -> range:
    if labels.ndim == 1:
        return range(np.int64(load(labels, pair)), np.int64(load(labels, pair)) + 1)
    return range(n_bins)


def _weight(labels: np.ndarray, weights: np.ndarray | None, pair: int, label: int) -> Any:
    """How often a pair counts in one of its possible bins; compiled for each form below."""


@overload(_weight, jit_options={"forceinline": True})
def _weight_by_form(labels, weights, pair, label):  # type: ignore[no-untyped-def]
    if weights == types.none:
        return lambda labels, weights, pair, label: cast(load(labels, pair) == label, np.int32)
    return lambda labels, weights, pair, label: cast(load(weights, pair), np.int32)


@kernel
def _add_to_cells(
    groups: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None,
    values: np.ndarray,
    less: np.ndarray | None,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    for pair in range(len(groups)):
        group, value = groups[pair], np.float64(values[pair])
        if less is not None:
            value -= less[pair]
        for label in _possible_bins(labels, pair, len(counts)):
            cell, weight = (group, label), _weight(labels, weights, pair, label)
            store(counts, cell, load(counts, cell) + weight)
            store(sums, cell, load(sums, cell) + cast(weight, np.float64) * value)


@kernel
def _walk(
    order: np.ndarray,
    tied: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None,
    balance: np.ndarray,
    ranks: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray | None,
) -> None:
    """Sum squared ranks in sorted order; keep the ranks, or sum `products` with those kept.

    A pair's rank is the weight below its value less the weight above it in its bin: twice the
    centred mid-rank, and an integer.
    """
    n_bins, start = len(balance), 0
    for stop in range(1, len(order) + 1):
        ahead = load(order, min(stop + AHEAD, len(order) - 1))
        prefetch(ranks, ahead)
        prefetch(labels, ahead)
        if weights is not None:
            prefetch(weights, ahead)
        if tied[stop - 1]:
            continue
        _pass_run(order, start, stop, labels, weights, balance)
        for position in range(start, stop):
            pair = load(order, position)
            own = load(balance, 0) * 0
            for label in _possible_bins(labels, pair, n_bins):
                weight = _weight(labels, weights, pair, label)
                own += where(weight > 0, load(balance, label), 0)
            wide = cast(own, np.float64)
            for label in _possible_bins(labels, pair, n_bins):
                weighted = wide * _weight(labels, weights, pair, label)
                store(squares, label, load(squares, label) + weighted * wide)
                if products is not None:
                    store(products, label, load(products, label) + weighted * load(ranks, pair))
            if products is None:
                store(ranks, pair, own)
        _pass_run(order, start, stop, labels, weights, balance)
        start = stop


@inlined
def _pass_run(
    order: np.ndarray,
    start: int,
    stop: int,
    labels: np.ndarray,
    weights: np.ndarray | None,
    balance: np.ndarray,
) -> None:
    """Move a run of equal values from above to level, or from level to below."""
    for position in range(start, stop):
        pair = load(order, position)
        for label in _possible_bins(labels, pair, len(balance)):
            store(balance, label, load(balance, label) + _weight(labels, weights, pair, label))


# Bootstrap counts and shuffled labels for millions of pairs, many replicates side by side.
#
# Each replicate is a *lane*, the last axis, so that one vector instruction serves several. The
# random bits are SplitMix64 (Steele, Lea and Flood 2014), seeded from the caller's generator: it
# inlines and vectorises, where calling NumPy for each draw would take most of the time.


BLOCK = 1024  # pairs whose counts stay in the fastest cache while they are drawn
LANE_NUMBERS = np.arange(LANES, dtype=np.int64)[None]


def bootstrap_counts(n_pairs: int, rng: np.random.Generator) -> np.ndarray:
    """How often each pair is drawn with replacement: exactly multinomial, (pair, lane)."""
    # Blocks are powers of two long, so a few random bits pick a pair without bias.
    rest = [1 << bit for bit in range(BLOCK.bit_length()) if n_pairs % BLOCK >> bit & 1]
    sizes = np.array([BLOCK] * (n_pairs // BLOCK) + rest, np.int64)
    counts = np.zeros((n_pairs, LANES), np.uint8)
    if n_pairs:
        totals = rng.multinomial(n_pairs, sizes / n_pairs, LANES)
        _scatter(sizes, totals, totals.max(), _seed(rng), counts)
    return counts


def shuffled_labels(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random permutations of `sizes[k]` copies of each label `k`, (pair, lane)."""
    labels = np.empty((sizes.sum(), LANES), np.uint8)
    below = np.cumsum(sizes[:-1], dtype=np.int32)[:, None].repeat(LANES, axis=1)
    _draw_from_urns(below, _seed(rng), labels)
    return labels


def _seed(rng: np.random.Generator) -> np.uint64:
    return rng.integers(2**64, dtype=np.uint64)


@inlined
def _random_bits(seed: np.uint64, position: Any) -> Any:
    bits = seed + cast(position, np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _scatter(
    sizes: np.ndarray, totals: np.ndarray, most: int, seed: np.uint64, counts: np.ndarray
) -> None:
    words = np.empty(most // 4 + 1, np.uint64)
    picks, start, position = words.view(np.uint16), 0, 0
    for block, size in enumerate(sizes):
        for lane in range(LANES):
            for word in range(totals[lane, block] // 4 + 1):
                words[word] = _random_bits(seed, position + word)
            position += len(words)
            for draw in range(totals[lane, block]):
                cell = start + (picks[draw] & (size - 1)), lane
                store(counts, cell, load(counts, cell) + 1)
        start += size


@kernel
def _draw_from_urns(below: np.ndarray, seed: np.uint64, labels: np.ndarray) -> None:
    """Draw labels without replacement; `below[k]` counts those left that are `k` or less."""
    n_pairs, lanes = len(labels), load(LANE_NUMBERS, 0)
    for pair in range(n_pairs):
        bits = _random_bits(seed, lanes + pair * LANES) >> 32
        pick, drawn = cast((bits * (n_pairs - pair)) >> 32, np.int32), full(len(below), np.int32)
        for label in range(len(below)):
            inside = cast(pick < load(below, label), np.int32)
            drawn -= inside
            store(below, label, load(below, label) - inside)
        store(labels, pair, drawn)


# Counts of pairs by their values.


N_STEPS = 50


@inlined
def _step(value: float) -> int:
    return min(max(int((value + np.float32(1)) * np.float32(N_STEPS / 2)), 0), N_STEPS - 1)


@kernel
def count_pairs_by_value(
    labels: np.ndarray | None, n_labels: int, first: np.ndarray, second: np.ndarray | None
) -> np.ndarray:
    """The pairs with finite values, by (label, step of `first`, step of `second`); 0 for None."""
    counts = np.zeros((n_labels, N_STEPS, N_STEPS), np.int64)
    for pair, value in enumerate(first):
        other = np.float32(-1) if second is None else second[pair]
        if np.isfinite(value + other):
            counts[0 if labels is None else labels[pair], _step(value), _step(other)] += 1
    return counts
