"""Many small bounded least-squares problems at once; SciPy's solver takes one at a time."""

from collections.abc import Callable

import numpy as np

STEP = 1e-5  # of a finite difference


def solve(
    residuals: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    n_steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Levenberg-Marquardt steps from `start` (problem, variable), whose ranges are near 1.

    `residuals` maps (problem, 1 + variable, variable) to (problem, 1 + variable, residual). It gets
    each point and then that point with each variable nudged. A variable whose `low` equals its
    `high` stays there. Returns the best points and their sums of squares.
    """
    n_problems, n_variables = start.shape
    identity = np.eye(n_variables)
    nudges = STEP * np.vstack([np.zeros(n_variables), identity])

    def linearized(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = residuals(points[:, None] + nudges)
        return found[:, 0], (found[:, 1:] - found[:, :1]) / STEP, (found[:, 0] ** 2).sum(axis=1)

    points, damping = start.clip(low, high), np.full(n_problems, 100.0)
    errors, slopes, costs = linearized(points)
    for _ in range(n_steps):
        gradient = (slopes @ errors[..., None])[..., 0]
        movable = ~((points <= low) & (gradient >= 0) | (points >= high) & (gradient <= 0))
        acting = slopes * movable[..., None]
        system = acting @ acting.swapaxes(1, 2)
        # Where a variance is nearly zero, slopes are so steep that rounding would lose the damping.
        system += np.maximum(damping, 1e-12 * system.max(axis=(1, 2)))[:, None, None] * identity
        step = np.linalg.solve(system, (gradient * movable)[..., None])[..., 0]
        tried = (points - step).clip(low, high)
        found = linearized(tried)
        better = found[2] < costs
        for kept, new in zip((points, errors, slopes, costs), (tried, *found), strict=True):
            kept[better] = new[better]
        damping = np.where(better, damping / 4, damping * 6).clip(0.01, 1e8)
    return points, costs
