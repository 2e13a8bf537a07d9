"""The best parameters and background of one scenario, given a surface through its simulations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corrnet.fit.background import CHOICES, RANGES, Background
from corrnet.fit.least_squares import solve
from corrnet.fit.recording import Recording
from corrnet.fit.surface import Surface
from corrnet.fit.values import fitted_values

PRICE = 2.5  # of a parameter, in units of chi-square
WIDENING_TOLERANCE = 0.05
MOST_LOSS = 4  # of a value that ranks scenarios, and that no model is required to match
N_STARTS = 3  # for each choice of background, in the first search
UNIFORM_SD = 12**-0.5


def bounded(residuals: np.ndarray) -> np.ndarray:
    """Residuals whose squares level off at `MOST_LOSS`."""
    return residuals / np.sqrt(1 + residuals**2 / MOST_LOSS)


def count_values(recording: Recording) -> int:
    """How many values of the correlogram are fitted; the trend is not one of them."""
    return int(np.isfinite(recording.variance[:-1]).sum())


class Solutions(NamedTuple):
    """A row for each: the circuit's parameters and then the background's, each from 0 to 1."""

    points: np.ndarray
    present: np.ndarray  # which of the background's parameters it has
    scores: np.ndarray

    def take(self, rows: np.ndarray | int) -> "Solutions":
        """Some of them, or one."""
        return Solutions(*(part[rows] for part in self))

    @property
    def best(self) -> "Solutions":
        """The one with the lowest score."""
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
        return Background(*np.moveaxis(values, -1, 0))


class Objective:
    """A scenario's misfit to a recording, plus the price of its parameters.

    The surface gives a flattened correlogram and then the widening. The whitening, which is the
    last of the circuit's parameters, is set by the widening, and so pays no price.
    """

    def __init__(self, surface: Surface, recording: Recording, rng: np.random.Generator) -> None:
        self.surface, self.recording, self.rng = surface, recording, rng
        self.n_circuit = surface.points.shape[1]

    def n_parameters(self, present: np.ndarray) -> np.ndarray:
        """How many parameters pay the price."""
        return self.n_circuit - 1 + present.sum(axis=-1)

    def circuit(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The circuit's own correlogram and its widening, at points (..., parameter)."""
        return _split(self.surface.at(points))

    def search(self, earlier: Solutions | None = None, reach: float = 1) -> Solutions:
        """The best solution for each choice of background that leaves a value to test it on.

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

    def draws(self, found: Solutions, variance: np.ndarray, count: int) -> Solutions:
        """Plausible solutions: the best for the recorded values plus errors of this `variance`.

        Each draws its choice of background by how well that scores. Each is also pulled weakly
        toward a random point, so that what the data leave open spreads over its whole range.
        """
        weights = np.exp((found.scores.min() - found.scores) / 2)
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
            circuit, widening = _split(
                self.surface.at(own.circuit[:, : 1 + self.n_circuit])[:, same]
            )
            values = fitted_values(own.background.apply(circuit, self.recording.lags))
            widening = bounded(widening / WIDENING_TOLERANCE)
            return np.concatenate([(values - wanted) / np.sqrt(variance), widening[..., None]], -1)

        return residuals


def _split(results: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    correlograms = results[..., :-1].reshape(*results.shape[:-1], 4, -1)
    return np.moveaxis(correlograms, -2, 0), results[..., -1]
