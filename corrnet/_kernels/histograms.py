"""Counts of pairs by their values."""

import numpy as np

from corrnet._kernels.compiling import inlined, kernel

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
