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
from corrnet._kernels.vectors import aligned, cast, load, prefetch, store, where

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
