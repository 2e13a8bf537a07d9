"""One run of a model on a field's inputs, and its correlogram, free of trial noise."""

from collections.abc import Iterator
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, helmert

from corrnet._kernels.pairs import upper
from corrnet.errors import InputError
from corrnet.fit.background import Background, by_lag
from corrnet.fit.inputs import RecordedField
from corrnet.models.catalog import run_model
from corrnet.models.interface import Design, Model, UnstableError

WHITENING = "input_whitening"
N_SAMPLES = 64  # of the noise in each half of a day's trials; 31,000 pairs make up for so few
LEAST_VARIANCE = 1e-5  # keeps the log of a width finite
LARGEST = 1e15  # the squares of larger responses would overflow
CHANCE = 4  # standard errors by which the halves must agree for a model to have any NC


class Simulation(NamedTuple):
    """A circuit's correlations on each recorded day.

    Attributes
    ----------
    pairs : (day, measure, pair)
        Scaled so that the true values have unit variance.
    errors : (day, measure)
        The variance that sampling adds to the `pairs`, in a model that is run on trials.
    correlogram
        Laid out as in `background`. If the circuit has no NC, all of NC's entries are zero.
    log_widths
        The log of the SD of the first day's SC over that of the recorded tuning curves, and the log
        of the SD of NC.
    """

    pairs: np.ndarray
    errors: np.ndarray
    correlogram: np.ndarray
    log_widths: np.ndarray

    def with_background(
        self,
        background: Background,
        lags: np.ndarray,
        places: list[np.ndarray],
        rng: np.random.Generator,
    ) -> Iterator[np.ndarray]:
        """Yield each interval's true SC and NC with the background, for the pairs at `places`.

        Each array is (SC and NC of each day in turn, pair).
        """
        starts = np.flatnonzero(np.diff(lags) == 1)
        weights = np.kron(np.eye(2), background.weights(self.correlogram, lags))
        wanted = _two_days(background.apply(self.correlogram, lags))
        for index, own in enumerate(places):
            start = starts[index % len(starts)]
            given = _two_days(self.correlogram) + np.diag(self.errors[start : start + 2].ravel())
            mixing = _mixing(weights, weights @ given @ weights.T, wanted).astype(np.float32)
            circuit = self.pairs[start : start + 2].reshape(4, -1)[:, own]
            yield mixing @ np.vstack([circuit, rng.standard_normal(circuit.shape, np.float32)])


def simulate(
    model: Model,
    field: RecordedField,
    lags: np.ndarray,
    parameters: dict[str, Any],
    rng: np.random.Generator,
) -> Simulation:
    """Run a model with a day at each of the `lags`; `parameters` has the `WHITENING` too."""
    parameters = dict(parameters)
    inputs = field.inputs(parameters.pop(WHITENING))
    days = list(_days(model, inputs, field.noise, lags.tolist(), parameters, rng))
    pairs = np.array([[_pairs(tuning), noise] for tuning, noise, _ in days])
    pairs -= pairs.mean(axis=-1, keepdims=True)
    rows = pairs.reshape(-1, pairs.shape[-1])
    covariance = (rows @ rows.T).astype(float) / rows.shape[1]
    errors = np.ravel([(0, error) for *_, error in days])
    true = np.diag(covariance) - errors
    # The standard error of a covariance between two halves, each with twice the error.
    is_there = true > 1e-12 + CHANCE * 2 * errors / np.sqrt(rows.shape[1])
    scales = np.where(is_there, true, np.inf) ** -0.5
    correlations = (covariance - np.diag(errors)) * np.outer(scales, scales)
    first, later = np.triu_indices(len(lags))
    entries = correlations[2 * first[:, None] + [0, 1, 0, 1], 2 * later[:, None] + [0, 1, 1, 0]]
    recorded = _pairs(_centred(field.inputs(0)))
    return Simulation(
        pairs * scales.reshape(-1, 2, 1).astype(np.float32),
        (errors * scales**2).reshape(-1, 2),
        by_lag(lags[first].astype(float), lags[later] - lags[first], entries, lags),
        np.log(np.maximum([true[0] / recorded.var(), true[1::2].mean()], LEAST_VARIANCE)) / 2,
    )


def _days(
    model: Model,
    inputs: np.ndarray,
    noise: float,
    updates: list[int],
    parameters: dict[str, Any],
    rng: np.random.Generator,
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Each day's centred tuning, its NC, and the variance of the latter's sampling error."""
    if _is_exact(model):
        design = Design(updates, np.zeros(1), repeated=True)
        days = list(model.tuning_and_loadings(inputs, design, parameters, rng))  # type: ignore[attr-defined]
        shapes = [(np.shape(tuning), np.shape(loadings)[:-1]) for tuning, loadings in days]
        if shapes != [(inputs.shape, inputs.shape[:1])] * len(updates):
            raise InputError(
                f"Model `{model.name}`: `tuning_and_loadings` gave {len(days)} days; expected "
                f"{len(updates)}, each a tuning {inputs.shape} and a matrix with as many rows."
            )
        for tuning, loadings in days:
            yield _centred(_finite(tuning)), _pairs(_finite(loadings)), 0
        return
    n_trials = 1 + 2 * ceil(N_SAMPLES / inputs.shape[1])
    design = Design(updates, np.r_[0, np.full(n_trials, noise)], repeated=True)
    # Contrasts between a stimulus's trials are uncorrelated, and hold none of its mean response.
    contrasts = np.pad(helmert(n_trials).T, ((1, 0), (0, 0))).astype(np.float32)
    for day in _finite(run_model(model, inputs, design, parameters, rng)):
        residuals = (day.reshape(-1, 1 + n_trials) @ contrasts).reshape(len(day), -1, 2)
        first, second = (_pairs(np.ascontiguousarray(residuals[..., half])) for half in (0, 1))
        yield _centred(day[..., 0]), (first + second) / 2, float((first - second).var() / 4)


def _is_exact(model: Model) -> bool:
    """Whether the model gives its correlations exactly, so that no trials need be simulated.

    A subclass that has its own `simulate` must not use an inherited `tuning_and_loadings`.
    """
    for members in map(vars, type(model).__mro__):
        if members.keys() & {"simulate", "tuning_and_loadings"}:
            return "tuning_and_loadings" in members
    return False


def _finite(values: np.ndarray) -> np.ndarray:
    if not (abs(values) < LARGEST).all():
        raise UnstableError("The model's responses are not finite.")
    return values


def _centred(tuning: np.ndarray) -> np.ndarray:
    return (tuning - tuning.mean(axis=1, keepdims=True)).astype(np.float32)


def _pairs(rows: np.ndarray) -> np.ndarray:
    """The cosine of each pair of rows; a silent unit has 0 with every other."""
    rows = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-20)[:, None]
    # NumPy's product would spend as long again on mirroring this triangle.
    return upper(get_blas_funcs("syrk", [rows])(1, rows.T, trans=1, lower=1).T)


def _two_days(correlogram: np.ndarray) -> np.ndarray:
    """The correlation matrix of one day's SC and NC and the next day's SC and NC."""
    within, across = (correlogram[[0, 2, 3, 1], row].reshape(2, 2) for row in (0, 1))
    return np.block([[within, across], [across.T, within]])


def _mixing(weights: np.ndarray, given: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Weights of the circuit's values and of as many normal ones, for the `wanted` covariance.

    Under `weights`, the circuit has the covariance `given`. Noise adds what that lacks. Where its
    sampling error makes it too large, as in the change between days, the circuit is shrunk.
    """
    noise, root = _root(wanted - given), _root(given)
    change = (_root(wanted - noise @ noise) - root) @ np.linalg.pinv(root, 1e-3)
    return np.hstack([weights + change @ weights, noise])


def _root(covariance: np.ndarray) -> np.ndarray:
    """The symmetric square root, with any variance below zero taken as zero.

    Unlike other roots it does not depend on the signs of the axes, which rounding can flip.
    """
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(variances.clip(0)) @ axes.T
