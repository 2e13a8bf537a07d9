"""A scenario's score against a recording, and the parameters that make it lowest.

Simulations are slow and noisy, so a smooth `Surface` through them stands in for the model. The
`Objective` adds a background to the surface's correlogram, and scores it by its chi-square plus a
price for each parameter. Each choice of background is a small bounded least-squares problem.
`solve` does them all at once, where SciPy's solver would take one at a time.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, WhiteKernel

from corrnet.fit.background import CHOICES, RANGES, TINY, Background, fitted_values
from corrnet.fit.recording import Recording
from corrnet.fit.simulation import Simulation

STEP = 1e-5  # of a finite difference

PRICE = 2.5  # of a parameter, in units of chi-square
MOST_LOSS = 4  # of a value that ranks scenarios, and that no model is required to match
WIDTH_TOLERANCE = 0.05  # of the log of an SD
# Private noise only narrows NC, so it is one more parameter. A circuit that is too weak to give its
# share of the recorded NC has no such excuse.
TOO_WIDE, TOO_NARROW = PRICE, 16
WIDTH_SCALE = 0.25  # makes the log widths' errors as large as the correlogram's, for the surface
N_STARTS = 3  # for each choice of background, in the first search
UNIFORM_SD = 12**-0.5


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


class Solutions(NamedTuple):
    """Candidate fits, one in each row.

    `points` has the circuit's parameters and then the background's, each scaled from 0 to 1.
    """

    points: np.ndarray
    present: np.ndarray  # which of the background's parameters it has
    scores: np.ndarray

    def take(self, rows: np.ndarray | int) -> "Solutions":
        """The solutions in these rows."""
        return Solutions(*(part[rows] for part in self))

    @property
    def best(self) -> "Solutions":
        """The solution with the lowest score."""
        return self.take(int(self.scores.argmin()))

    @property
    def circuit(self) -> np.ndarray:
        """The circuit's parameters, from 0 to 1."""
        return self.points[..., : -len(RANGES)]

    @property
    def background(self) -> Background:
        """The background's parameters, in their own units."""
        low, high = RANGES.T
        values = (low + self.points[..., -len(RANGES) :] * (high - low)) * self.present
        return Background(*np.moveaxis(values, -1, 0).copy())


class Objective:
    """A scenario's misfit to a recording, plus the price of its parameters.

    The widths of SC and NC count too, since they tell the strength of a circuit. The whitening,
    which is the last of the circuit's parameters, is set by SC's width, and so pays no price.
    """

    def __init__(self, surface: Surface, recording: Recording, rng: np.random.Generator) -> None:
        self.surface, self.recording, self.rng = surface, recording, rng
        self.n_circuit = surface.points.shape[1]

    def n_parameters(self, present: np.ndarray) -> np.ndarray:
        """How many parameters add their `PRICE` to the score, for each choice of background."""
        return self.n_circuit - 1 + present.sum(axis=-1)

    def circuit(self, points: np.ndarray) -> np.ndarray:
        """The circuit's own correlogram, at points (..., parameter)."""
        return _split(np.moveaxis(self.surface.at(points), -1, 0))[0]

    def search(self, earlier: Solutions | None = None, reach: float = 1) -> Solutions:
        """The best solution for each choice of background with fewer parameters than values.

        With `earlier` solutions, the circuit's parameters stay within `reach` of their best.
        """
        choices = CHOICES[self.n_parameters(CHOICES) < count_values(self.recording)]
        starts = self.rng.uniform(0.1, 0.9, (N_STARTS, len(choices), self.n_circuit + len(RANGES)))
        low, high = np.zeros(starts.shape[-1]), np.ones(starts.shape[-1])
        if earlier:
            best = earlier.best
            starts = np.array([earlier.points, earlier.points])
            shared = np.r_[np.ones(self.n_circuit, bool), best.present]
            starts[1][:, shared] = best.points[shared]
            low[: self.n_circuit] = (best.circuit - reach).clip(0)
            high[: self.n_circuit] = (best.circuit + reach).clip(max=1)
        present = np.tile(choices, (len(starts), 1))
        residuals = self._residuals(present, self.recording.mean, self.recording.variance)
        points, costs = solve(
            residuals, starts.reshape(len(present), -1), low, high, 10 if earlier else 16
        )
        found = Solutions(points, present, costs + PRICE * self.n_parameters(present))
        winners = costs.reshape(len(starts), -1).argmin(axis=0)
        return found.take(winners * len(choices) + np.arange(len(choices)))

    def draws(
        self, found: Solutions, variance: np.ndarray, count: int, spread: float = 1
    ) -> Solutions:
        """Plausible solutions: the best for the recorded values plus errors of this `variance`.

        Each draws its choice of background by how well that scores. Each is also pulled weakly
        toward a random point, so that what the data leave open spreads over its whole range.
        A `spread` multiplies the errors.
        """
        prices, variance = PRICE * self.n_parameters(found.present), variance * spread**2
        scores = (found.scores - prices) / spread**2 + prices
        weights = np.exp((scores.min() - scores) / 2)
        starts = found.take(self.rng.choice(len(weights), count, p=weights / weights.sum()))
        errors = self.rng.standard_normal((count, 1, len(variance)))
        wanted = self.recording.mean + errors * np.sqrt(np.nan_to_num(variance, posinf=0))
        misfits = self._residuals(starts.present, wanted, variance)
        anchors = self.rng.random((count, 1, starts.points.shape[1]))

        def residuals(points: np.ndarray) -> np.ndarray:
            return np.concatenate([misfits(points), (points - anchors) / UNIFORM_SD], axis=-1)

        points, costs = solve(residuals, starts.points, np.zeros(1), np.ones(1), 7)
        return Solutions(points, starts.present, costs)

    def _residuals(
        self, present: np.ndarray, wanted: np.ndarray, variance: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        # Nudging the background leaves the circuit as it is.
        same = np.r_[np.arange(1 + self.n_circuit), np.zeros(len(RANGES), int)]

        def residuals(points: np.ndarray) -> np.ndarray:
            own = Solutions(points, present[:, None], np.zeros(()))
            nudged = np.moveaxis(self.surface.at(own.circuit[:, : 1 + self.n_circuit]), -1, 0)
            (circuit, widths), background = _split(nudged.take(same, axis=-1)), own.background
            values = fitted_values(background.apply(circuit, self.recording.lags))
            share = background.shares(circuit)["noise", "circuit"].clip(TINY)
            widths[..., 1] -= np.log(self.recording.noise_sd * np.sqrt(share))
            most = np.where(widths > 0, [MOST_LOSS, TOO_WIDE], [MOST_LOSS, TOO_NARROW])
            widths = bounded(widths / WIDTH_TOLERANCE, most)
            return np.concatenate([(values - wanted) / np.sqrt(variance), widths], axis=-1)

        return residuals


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


def bounded(residuals: np.ndarray, most: np.ndarray | float = MOST_LOSS) -> np.ndarray:
    """Shrink large residuals, so that no square exceeds `most`."""
    return residuals / np.sqrt(1 + residuals**2 / most)


def flattened(run: Simulation) -> np.ndarray:
    """A run's correlogram and widths as one vector, which is what a `Surface` interpolates."""
    return np.r_[run.correlogram.ravel(), WIDTH_SCALE * run.log_widths]


def count_values(recording: Recording) -> int:
    """How many values of the correlogram are fitted; the trend is not one of them."""
    return int(np.isfinite(recording.variance[:-1]).sum())


def _split(results: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlograms and the widths (..., measure) in `flattened` results (value, ...)."""
    correlograms = results[:-2].reshape(4, -1, *results.shape[1:])
    return correlograms, np.moveaxis(results[-2:], 0, -1) / WIDTH_SCALE
