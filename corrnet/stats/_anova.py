"""Whether a neuron's responses differ between stimuli, by an analysis of variance."""

import numpy as np

RESPONSIVE_ALPHA = 0.05


def is_tuned(values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """For (neuron, stimulus, trial) values in the trials `used`: 1, 0, or NaN if it is unseen.

    A silent cell was seen, and is not tuned.
    """
    from scipy.special import fdtrc  # slow to import, and plain correlations need none

    used = used & np.isfinite(values)
    # About one of the neuron's own values, so that a constant becomes exactly zero.
    first = used.reshape(len(used), -1).argmax(axis=1)
    origin = np.nan_to_num(values.reshape(len(used), -1)[np.arange(len(used)), first])
    values = np.where(used, values, origin[:, None, None]) - origin[:, None, None].astype(float)
    counts, sums = np.einsum("nst->ns", used, dtype=np.int64), np.einsum("nst->ns", values)
    n_trials, n_stimuli = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    explained = (sums**2 / counts.clip(1)).sum(axis=1)
    between = explained - sums.sum(axis=1) ** 2 / n_trials.clip(1)
    within = (np.einsum("nst,nst->n", values, values) - explained).clip(0)
    freedom = n_stimuli - 1, n_trials - n_stimuli
    with np.errstate(invalid="ignore", divide="ignore"):
        p = fdtrc(*freedom, between / freedom[0] / (within / freedom[1]))
    return np.where(np.minimum(*freedom) > 0, p < RESPONSIVE_ALPHA, np.nan)
