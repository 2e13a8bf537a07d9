"""A smooth surface through noisy simulations, which stands in for a model between them."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

# The start and the bounds of the results' variance, of each axis's length scale, and of the noise.
VARIANCE, SCALE, NOISE = (0.05, 1e-5, 10), (1, 0.2, 5), (1e-3, 1e-5, 1)
JITTER = 1e-10


class Surface:
    """A Gaussian process from points in the unit cube to results that are all near 1 in size.

    The process learns how fast the results change along each axis, and how noisy they are. Given an
    `earlier` surface of the same model, it keeps what that one learned. It equals scikit-learn's
    with the kernel `ConstantKernel * RBF + WhiteKernel`, whose overhead would be most of the cost.
    """

    logs: np.ndarray  # of the variance, the scales and the noise

    def __init__(
        self, points: np.ndarray, results: np.ndarray, earlier: "Surface | None" = None
    ) -> None:
        self.points, self.mean = points, results.mean(axis=0)
        centred = results - self.mean
        squares = (points[:, None] - points) ** 2
        if earlier:
            self.logs = earlier.logs
        else:
            table = np.log([VARIANCE, *[SCALE] * points.shape[1], NOISE])
            self.logs = minimize(
                _surprise, table[:, 0], (squares, centred), "L-BFGS-B", True, bounds=table[:, 1:]
            ).x
        self.scales = np.exp(self.logs[1:-1])
        self.weights = np.exp(self.logs[0]) * cho_solve(_covariance(self.logs, squares)[1], centred)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The results at (..., parameter)."""
        rows = points.reshape(-1, points.shape[-1])
        distances = cdist(rows / self.scales, self.points / self.scales, "sqeuclidean")
        return (self.mean + np.exp(-distances / 2) @ self.weights).reshape(*points.shape[:-1], -1)


def _covariance(logs: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, tuple]:
    """Its smooth part and the Cholesky factor of the whole, from squared distances by axis."""
    smooth = np.exp(logs[0] - squares @ np.exp(-2 * logs[1:-1]) / 2)
    return smooth, cho_factor(smooth + (np.exp(logs[-1]) + JITTER) * np.eye(len(smooth)))


def _surprise(
    logs: np.ndarray, squares: np.ndarray, results: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log of the results' marginal likelihood, and its gradient."""
    smooth, factor = _covariance(logs, squares)
    inverse, n_results = cho_solve(factor, np.eye(len(smooth))), results.shape[1]
    weights = inverse @ results
    volume = n_results * np.log(np.sqrt(2 * np.pi) * np.diag(factor[0])).sum()
    slopes = (n_results * inverse - weights @ weights.T) / 2  # by each entry of the covariance
    by_scale = np.tensordot(slopes * smooth, squares) * np.exp(-2 * logs[1:-1])
    gradient = [np.vdot(slopes, smooth), *by_scale, np.exp(logs[-1]) * slopes.trace()]
    return volume + np.vdot(results, weights) / 2, np.array(gradient)
