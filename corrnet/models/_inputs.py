"""What the models are fed: drifting inputs, batches of stimuli to learn, and noise.

Inputs drift as an Ornstein-Uhlenbeck process, which is run both ways from the first day. Normal
random numbers are cached when many simulations will draw the same ones.
"""

import pickle
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from scipy.special import ndtri

from corrnet._kernels.compiling import kernel

Drawn = tuple[np.ndarray, Mapping[str, Any]]  # the values, and the generator's state after them
SHARED_BYTES = 2**28
SHARED: LRUCache = LRUCache(SHARED_BYTES, getsizeof=lambda drawn: drawn[0].nbytes)

BATCH = 96  # the work on a batch grows with the square of its size

TABLE_STEPS = 1024


def drifting_inputs(
    first_day: np.ndarray,
    drift: float,
    n_before: int,
    n_after: int,
    normal: bool,
    rng: np.random.Generator,
    repeated: bool,
) -> np.ndarray:
    """Inputs at each update, with `first_day` at index `n_before`.

    Running forward from the recording through a burn-in would erase it. The process is reversible,
    so the past is drawn backward instead. Unless inputs are `normal`, what drifts is a normal score
    that maps through each unit's own quantiles, so that sparse curves stay sparse, and stimuli
    that are alike on the first day stay so.
    """
    first_day = first_day.astype(np.float32)
    shape = n_before + 1 + n_after, *first_day.shape
    if not drift:
        return np.broadcast_to(first_day, shape)
    kept = keep(drift)
    path = standard_normal(shape, rng, repeated) * np.sqrt(1 - kept**2, dtype=np.float32)
    if normal:
        path[n_before] = first_day
    else:
        n_stimuli = first_day.shape[1]
        scores = ndtri((np.arange(n_stimuli) + 0.5) / n_stimuli)
        order = np.lexsort((rng.random(first_day.shape), first_day))  # ties fall at random
        start = np.empty_like(first_day)
        np.put_along_axis(start, order, scores[None], axis=1)
        path = alike(path, start)
        path[n_before] = start
    for later in range(n_before + 1, len(path)):
        path[later] += kept * path[later - 1]
    for earlier in reversed(range(n_before)):
        path[earlier] += kept * path[earlier + 1]
    if not normal:
        ranks = np.interp(
            np.linspace(scores[0], scores[-1], TABLE_STEPS + 1), scores, range(n_stimuli)
        )
        lows = ranks.astype(np.uint32).clip(max=n_stimuli - 2)
        _to_quantiles(path, np.sort(first_day), lows, ranks - lows, scores[-1])
        path[n_before] = first_day
    return path


def keep(drift: float) -> float:
    """The correlation between values one update apart, for a drift in units of their SD."""
    return float(np.exp(-(drift**2) / 2))


def alike(normal: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Give independent `normal` values (..., stimulus) the stimulus covariance of `curves`.

    The curves must be centred.

    Only what exceeds chance is copied. Drawing from a sample would add its chance a second time.
    """
    n_curves, freedom = len(curves), curves.shape[1] - 1
    _, spreads, axes = np.linalg.svd(curves, full_matrices=False)
    spreads, axes = spreads[:freedom], axes[:freedom]
    variances = freedom * spreads**2 / (spreads**2).sum()
    unevenness = (variances**2).sum() - freedom
    share = max(1 - freedom**2 / n_curves / max(unevenness, 1e-9), 0) ** 0.5
    if not share:
        return normal
    kept, rows = (1 - share) ** 0.5, normal.reshape(-1, freedom + 1)
    result = rows @ axes.T
    result *= np.sqrt(1 - share + share * variances) - kept
    result = result @ axes
    result += kept * rows
    return result.reshape(normal.shape).astype(normal.dtype, copy=False)


@kernel
def _to_quantiles(
    path: np.ndarray, quantiles: np.ndarray, lows: np.ndarray, beyond: np.ndarray, limit: float
) -> None:
    """Replace each normal value in `path` by the matching quantile of its unit's inputs.

    Values from -`limit` to `limit` are looked up in a table of equal steps. `lows` has the quantile
    below each step, and `beyond` says how far the step lies toward the next quantile.
    """
    scale, steps = TABLE_STEPS / (2 * limit), np.empty(path.shape[2], np.uint32)
    for update in range(len(path)):
        for unit in range(path.shape[1]):
            for stimulus in range(len(steps)):  # apart from the look-ups, so that it vectorises
                score = path[update, unit, stimulus]
                score = limit if score > limit else score if score > -limit else -limit
                steps[stimulus] = np.int32((score + limit) * scale + 0.5)
            for stimulus in range(len(steps)):
                step = steps[stimulus]
                low = lows[step]
                below, above = quantiles[unit, low], quantiles[unit, low + np.uint32(1)]
                path[update, unit, stimulus] = below + beyond[step] * (above - below)


def batches(lessons: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Split the (lesson, unit) inputs of a day, in which stimuli recur, into batches.

    Yields each batch's distinct rows, and the order in which they are taught.
    """
    for start in range(0, len(lessons), BATCH):
        batch = np.ascontiguousarray(lessons[start : start + BATCH])
        whole_rows = batch.view(f"V{batch[0].nbytes}").ravel()
        _, first, order = np.unique(whole_rows, return_index=True, return_inverse=True)
        yield batch[first], order


def standard_normal(shape: tuple[int, ...], rng: np.random.Generator, repeated: bool) -> np.ndarray:
    """Read-only standard normal float32 values, which are cached if they will be `repeated`.

    Cached or not, `rng` is left as a fresh draw would leave it.
    """
    values, rng.bit_generator.state = (_shared_draw if repeated else _draw)(shape, rng)
    return values


def seeded_normal(shape: tuple[int, ...], seed: int, repeated: bool) -> np.ndarray:
    """Like `standard_normal`, but from a seed and with a faster generator."""
    return (_shared_seeded if repeated else _seeded)(shape, seed)[0]


def _draw(shape: tuple[int, ...], rng: np.random.Generator) -> Drawn:
    values = rng.standard_normal(shape, np.float32)
    values.flags.writeable = False
    return values, rng.bit_generator.state


def _seeded(shape: tuple[int, ...], seed: int) -> Drawn:
    return _draw(shape, np.random.Generator(np.random.SFC64(seed)))


def _key(shape: tuple[int, ...], rng: np.random.Generator) -> tuple:
    return shape, pickle.dumps(rng.bit_generator.state)


_shared_draw, _shared_seeded = cached(SHARED, _key)(_draw), cached(SHARED)(_seeded)
