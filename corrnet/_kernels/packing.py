"""Kernels that turn a day's responses into the arrays of a `Session`."""

from typing import Any

import numpy as np

from corrnet._kernels.compiling import inlined, kernel
from corrnet._kernels.vectors import LANES, aligned, count_vectors, full, load, store, where


@kernel
def _is_active(responses: np.ndarray, min_active_trials: int) -> bool:
    """Whether enough responses differ from the commonest one.

    If too few do, the commonest is among the first `min_active_trials`: only those are tried.
    """
    tried = 0
    for candidate in responses:
        if tried == min_active_trials:
            break
        if np.isfinite(candidate):
            tried += 1
            different = 0
            for value in responses:
                different += np.isfinite(value) and value != candidate
                if different == min_active_trials:
                    break
            if different < min_active_trials:
                return False
    return True


@kernel
def find_usable(responses: np.ndarray, min_active_trials: int) -> tuple[np.ndarray, ...]:
    """Which neurons are seen, which are active, and which trials any active one has."""
    n_neurons, n_stimuli, n_trials = responses.shape
    seen, active = np.zeros(n_neurons, np.bool_), np.zeros(n_neurons, np.bool_)
    present = np.zeros(n_stimuli * n_trials, np.bool_)
    for neuron in range(n_neurons):
        trials = responses[neuron].ravel()
        for value in trials:
            if np.isfinite(value):
                seen[neuron] = True
                break
        if seen[neuron] and _is_active(trials, min_active_trials):
            active[neuron] = True
            for trial in range(len(trials)):
                present[trial] |= np.isfinite(trials[trial])
    return seen, active, present.reshape(n_stimuli, n_trials)


@inlined
def _typical(rows: np.ndarray) -> Any:
    """Each lane's median of its first three responses: an offset that one outlier cannot move."""
    a = b = c = full(np.nan, np.float64)
    for row in range(len(rows) - 1, -1, -1):
        value = load(rows, row)
        finite = value * 0 == 0
        a, b, c = where(finite, value, a), where(finite, a, b), where(finite, b, c)
    low, high = where(b < a, b, a), where(b > a, b, a)
    return where(c < low, low, where(c > high, high, where(c == c, c, a)))


@kernel
def _scale(responses: np.ndarray) -> float:
    """A power of two, which rounds nothing, that brings responses in any unit near 1."""
    first = np.nan
    for value in responses:
        if 0 < abs(value - first) < np.inf:
            return 2.0 ** -np.ceil(np.log2(abs(value - first)))
        first = first if np.isfinite(first) else value
    return 1.0


@kernel
def pack_values(responses: np.ndarray, neurons: np.ndarray, present: np.ndarray) -> tuple:
    """The values, offsets, baselines and scales of some neurons' `present` trials."""
    (n_stimuli, n_trials), n_blocks = present.shape, count_vectors(len(neurons))
    values = aligned((n_stimuli, n_trials, n_blocks, LANES), np.float32)
    offsets, rows = np.zeros((n_stimuli, n_blocks, LANES)), np.zeros((n_trials, LANES))
    baselines, scales = np.zeros((n_blocks, LANES)), np.ones((n_blocks, LANES))
    for column, neuron in enumerate(neurons):
        scales[divmod(column, LANES)] = _scale(responses[neuron].ravel())
    for block in range(n_blocks):
        baseline = full(np.nan, np.float64)
        for stimulus in range(n_stimuli):
            rows[:] = 0
            for lane in range(min(LANES, len(neurons) - block * LANES)):
                for trial in range(n_trials):
                    cell = load(neurons, block * LANES + lane), stimulus, trial
                    store(rows, (trial, lane), load(responses, cell))
            offset, scale, slot = _typical(rows), load(scales, block), 0
            baseline = where(baseline == baseline, baseline, offset)
            store(offsets, (stimulus, block), (offset - baseline) * scale)
            store(baselines, block, baseline)
            for trial in range(n_trials):
                if present[stimulus, trial]:
                    value = (load(rows, trial) - offset) * scale
                    store(values, (stimulus, slot, block), value + value * 0)  # infinite to NaN
                    slot += 1
    return values, offsets, baselines.ravel()[: len(neurons)], scales.ravel()[: len(neurons)]
