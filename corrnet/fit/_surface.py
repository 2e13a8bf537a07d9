"""How a scenario's misfit depends on its parameters: a smooth surface through noisy simulations."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from sklearn.covariance import ledoit_wolf

ALLOWANCE = 0.07  # see `whitener_of`


@dataclass(frozen=True)
class Surface:
    """Simulated summaries as a polynomial in the parameters, plus an offset for each mouse.

    Points are scaled so that the searched box is -1 to 1. The last parameter, the whitening, is
    searched so narrowly that it needs no curvature.

    Attributes
    ----------
    coefficients : (term, summary)
    misfits : (mouse, summary)
        Each mouse's offset less its recorded summaries.
    errors : (simulation, summary)
        What the surface leaves unexplained, scaled up for the terms that it fitted.
    """

    coefficients: np.ndarray
    misfits: np.ndarray
    errors: np.ndarray

    @classmethod
    def through(
        cls,
        points: np.ndarray,
        mice: np.ndarray,
        simulated: np.ndarray,
        recorded: np.ndarray,
    ) -> "Surface":
        """Fit simulations (simulation, summary) of the numbered `mice` at `points`."""
        terms = _terms(points)
        design = np.hstack([terms, np.eye(len(recorded))[mice]])
        # A mouse has only a few simulations, so its offset is shrunk toward the others'.
        ridge = np.r_[1e-9, np.full(terms.shape[1] - 1, 0.01), np.ones(len(recorded))]
        solver = np.linalg.solve(design.T @ design + np.diag(ridge), design.T)
        solution = solver @ simulated
        coefficients, offsets = np.split(solution, [terms.shape[1]])
        leverage = np.einsum("ij,ji->i", design, solver)
        errors = (simulated - design @ solution) / np.sqrt(1 - leverage)[:, None]
        return cls(coefficients, offsets - recorded, errors)

    def distances(self, points: np.ndarray, whitener: np.ndarray) -> np.ndarray:
        """The squared distance of each mouse from the model at each point, (point, mouse)."""
        predicted, misfits = self.at(points) @ whitener, self.misfits @ whitener
        return (predicted**2).sum(1)[:, None] + 2 * predicted @ misfits.T + (misfits**2).sum(1)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The summaries of the average mouse, (point, summary)."""
        return _terms(points) @ self.coefficients


def n_terms(n_parameters: int) -> int:
    """How many coefficients a surface has for each summary."""
    return _terms(np.zeros((1, n_parameters))).shape[1]


def whitener_of(surfaces: list[Surface], recorded: np.ndarray) -> np.ndarray:
    """A matrix that puts misfits in units of their uncertainty in one mouse.

    That is the spread between mice plus the simulation error, each a shrunk covariance. A model
    runs on an estimate of the inputs, which more mice do not improve, so the mean of the `recorded`
    (mouse, summary) is also allowed a share of its distance from 0 or 1, whichever is nearer.
    """
    errors = np.vstack([surface.errors for surface in surfaces])
    mean = recorded.mean(axis=0)
    allowance = ALLOWANCE * np.minimum(abs(mean), abs(1 - mean))
    covariance = _shrunk(errors) + len(recorded) * np.diag(allowance**2)
    if (n_mice := len(surfaces[0].misfits)) > 1:
        between = np.mean([surface.misfits for surface in surfaces], axis=0)
        covariance += _shrunk(between - between.mean(axis=0)) * n_mice / (n_mice - 1)
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _shrunk(deviations: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.mean(deviations**2, axis=0)).clip(1e-6)
    correlation = ledoit_wolf(deviations / scale, assume_centered=True)[0]
    return (correlation + 0.01 * np.eye(len(scale))) * np.outer(scale, scale)


def _terms(points: np.ndarray) -> np.ndarray:
    pairs = combinations_with_replacement(points.T[:-1], 2)
    return np.column_stack([np.ones(len(points)), points, *(a * b for a, b in pairs)])
