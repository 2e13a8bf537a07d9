"""Taking out the strongest patterns of shared noise, such as a movement or a brain state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corrnet._kernels.session import Session

N_MODES = 3


def without_modes(sessions: Sequence[Session]) -> list[Session]:
    """Each day less its part along the leading modes of the noise, pooled over days."""
    active = np.array([np.isin(np.arange(len(each.seen)), each.neurons) for each in sessions])
    neurons = np.flatnonzero(active.any(axis=0))
    places = [np.searchsorted(neurons, session.neurons) for session in sessions]
    if len(neurons) <= N_MODES + 1:  # nothing would be left
        return [
            replace(session, values=0 * session.offsets[:, None, :] * session.values)
            for session in sessions
        ]
    residuals = np.zeros((sum(each.counts.sum() for each in sessions), len(neurons)), np.float32)
    n_trials, start = np.zeros(len(neurons)), 0
    # Each day has its own scale for a neuron, and the first is taken for all.
    scales = np.ones(len(neurons))
    for session, own in zip(sessions[::-1], places[::-1], strict=True):
        scales[own] = session.scales
    for session, own in zip(sessions, places, strict=True):
        day = _by_neuron(session.whole().residuals)[:, : len(own)]
        known = np.isfinite(day)
        residuals[start : start + len(day), own] = np.where(known, day, 0) * (
            scales[own] / session.scales
        )
        n_trials[own] += known.sum(axis=0)
        start += len(day)
    spread = np.sqrt(np.einsum("tn,tn->n", residuals, residuals) / n_trials.clip(1))
    spread[spread == 0] = 1
    residuals /= spread.astype(np.float32)
    shared = active[:, neurons].astype(np.float32)
    counts = np.array([each.counts.sum() for each in sessions], np.float32)
    correlations = residuals.T @ residuals
    correlations /= (shared.T * counts @ shared).clip(1)
    modes = _leading(correlations)
    return [
        _projected(session, modes[own], scales[own] / session.scales / spread[own])
        for session, own in zip(sessions, places, strict=True)
    ]


def _leading(correlations: np.ndarray) -> np.ndarray:
    from scipy.sparse.linalg import eigsh  # slow to import

    start = np.cos(np.arange(len(correlations), dtype=np.float32))  # any that is always the same
    if not correlations.any():
        return np.zeros((len(start), N_MODES), np.float32)
    return eigsh(correlations, N_MODES, which="LA", v0=start, tol=1e-4)[1]


def _projected(session: Session, modes: np.ndarray, factors: np.ndarray) -> Session:
    """Responses in units of their noise, less their regression on the day's part of the modes."""
    if not len(modes):
        return session
    basis, width = np.linalg.qr(modes)[0], len(modes)

    def project(packed: np.ndarray) -> np.ndarray:
        result = packed.copy()
        rows = _by_neuron(result)[:, :width]
        rows *= factors.astype(packed.dtype)
        rows -= np.where(np.isfinite(rows), rows, 0) @ basis @ basis.T
        return result

    used = np.arange(session.values.shape[1]) < session.counts[:, None]
    values = np.where(used[..., None, None], session.values, 0)  # the other places hold anything
    offsets = session.offsets * (session.counts > 0)[:, None, None]
    return replace(session, values=project(values), offsets=project(offsets))


def _by_neuron(packed: np.ndarray) -> np.ndarray:
    """A view of (..., block, lane) as (row, neuron)."""
    return packed.reshape(int(np.prod(packed.shape[:-2])), packed.shape[-2] * packed.shape[-1])
