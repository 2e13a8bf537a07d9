"""Bootstrap counts and shuffled labels for millions of pairs, many replicates side by side.

Each replicate is a *lane*, the last axis, so that one vector instruction serves several. The
random bits are SplitMix64 (Steele, Lea and Flood 2014), seeded from the caller's generator: it
inlines and vectorises, where calling NumPy for each draw would take most of the time.
"""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.vectors import LANES, cast, full, load, store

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
