"""A smooth surface through noisy simulations, which stands in for a model between them."""

import warnings

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, WhiteKernel


class Surface:
    """A Gaussian process from points in the unit cube to results that are all near 1 in size.

    The process learns how fast the results change along each axis, and how noisy they are. Given an
    `earlier` surface of the same model, it keeps what that one learned.
    """

    kernel: Kernel

    def __init__(
        self, points: np.ndarray, results: np.ndarray, earlier: "Surface | None" = None
    ) -> None:
        self.points, self.mean = points, results.mean(axis=0)
        if earlier:
            process = GaussianProcessRegressor(earlier.kernel, optimizer=None)
        else:
            smooth = ConstantKernel(0.05, (1e-5, 10)) * RBF(np.ones(points.shape[1]), (0.2, 5))
            process = GaussianProcessRegressor(smooth + WhiteKernel(1e-3, (1e-5, 1)))
        with warnings.catch_warnings():
            # A parameter without effect ends at the longest scale, which is no fault.
            warnings.simplefilter("ignore", ConvergenceWarning)
            process.fit(points, results - self.mean)
        self.kernel = process.kernel_
        self.scales = self.kernel.k1.k2.length_scale
        self.weights = self.kernel.k1.k1.constant_value * process.alpha_

    def at(self, points: np.ndarray) -> np.ndarray:
        """The results at (..., parameter). A search asks too often for `predict` and its checks."""
        rows = points.reshape(-1, points.shape[-1])
        distances = cdist(rows / self.scales, self.points / self.scales, "sqeuclidean")
        return (self.mean + np.exp(-distances / 2) @ self.weights).reshape(*points.shape[:-1], -1)
