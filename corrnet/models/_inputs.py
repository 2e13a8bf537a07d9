"""Inputs that drift: an Ornstein-Uhlenbeck process, run both ways from the first day."""

import numpy as np
from scipy.special import ndtri

from corrnet._kernels.compiling import kernel

TABLE_STEPS = 1024


def keep(drift: float) -> float:
    """The correlation across one exact step, for a drift in units of the stationary SD."""
    return float(np.exp(-(drift**2) / 2))


def drifting_inputs(
    first_day: np.ndarray,
    drift: float,
    n_before: int,
    n_after: int,
    normal: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """Inputs at each update, with `first_day` at index `n_before`.

    Running forward from the recording through a burn-in would erase it. The process is reversible,
    so the past is drawn backward instead. Unless inputs are `normal`, what drifts is a normal score
    that maps through each unit's own quantiles, so that sparse curves stay sparse.
    """
    first_day = first_day.astype(np.float32)
    shape = n_before + 1 + n_after, *first_day.shape
    if not drift:
        return np.broadcast_to(first_day, shape)
    path = rng.standard_normal(shape, np.float32)
    path *= np.sqrt(1 - keep(drift) ** 2, dtype=np.float32)
    if normal:
        path[n_before] = first_day
    else:
        n_stimuli = first_day.shape[1]
        scores = ndtri((np.arange(n_stimuli) + 0.5) / n_stimuli)
        order = np.lexsort((rng.random(first_day.shape), first_day))  # ties fall at random
        np.put_along_axis(path[n_before], order, scores[None], axis=1)
    for later in range(n_before + 1, len(path)):
        path[later] += keep(drift) * path[later - 1]
    for earlier in reversed(range(n_before)):
        path[earlier] += keep(drift) * path[earlier + 1]
    if not normal:
        ranks = np.interp(
            np.linspace(scores[0], scores[-1], TABLE_STEPS + 1), scores, range(n_stimuli)
        )
        _to_quantiles(path, np.sort(first_day), ranks, scores[-1])
        path[n_before] = first_day
    return path


@kernel
def _to_quantiles(path: np.ndarray, quantiles: np.ndarray, ranks: np.ndarray, limit: float) -> None:
    last, scale = quantiles.shape[1] - 1, TABLE_STEPS / (2 * limit)
    for update in range(len(path)):
        for unit in range(path.shape[1]):
            for stimulus in range(last + 1):
                step = (min(max(path[update, unit, stimulus], -limit), limit) + limit) * scale
                rank = ranks[int(step + 0.5)]
                low = min(int(rank), last - 1)
                below, above = quantiles[unit, low], quantiles[unit, low + 1]
                path[update, unit, stimulus] = below + (rank - low) * (above - below)
