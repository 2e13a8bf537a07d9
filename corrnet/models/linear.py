"""The linear network of Eppler et al.: r = (1 - M)⁻¹(s + ξ), and its rivals without plasticity."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import numpy as np
from scipy.linalg import blas, lapack

from corrnet.models import _synapses as synapses
from corrnet.models.interface import Design, Parameters, Scenario, UnstableError
from corrnet.settings import NonNegative


class LinearParameters(synapses.Synapses):
    """Parameters of the linear network."""

    hebbian_source: Literal["inputs", "responses"] = "inputs"
    """What drives the Hebbian rule: the inputs, or the steady-state responses to them."""
    excitability: NonNegative = 0
    """SD of the log of a factor on each unit's input, new each day."""


class Linear:
    """Steady-state responses of a linear recurrent network with symmetric weights."""

    name = "linear"
    parameters = synapses.RANGES | {"fluctuation": (0.15, 2.5), "excitability": (0.05, 1.0)}
    scenarios = (
        *synapses.SCENARIOS,
        Scenario(
            "daily fluctuation",
            ["fluctuation", "strength"],
            False,
            {"hebbian_rate": 0.3, "learning": False},
        ),
        Scenario("daily excitability, no network", ["excitability"], False, {"strength": 0}),
    )

    def simulate(
        self, inputs: np.ndarray, design: Design, parameters: Parameters, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield each recorded day."""
        for_trials, for_weights = rng.spawn(2)
        for today, respond in _days(inputs, design, parameters, for_trials, for_weights):
            yield respond(design.trials(today, for_trials))

    def tuning_and_loadings(
        self, inputs: np.ndarray, design: Design, parameters: Parameters, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each day's exact tuning, and each unit's response to each unit's input noise."""
        for today, respond in _days(inputs, design, parameters, *rng.spawn(2)):
            loadings = respond(None)
            yield loadings @ today.astype(np.float32), loadings


def _days(
    inputs: np.ndarray,
    design: Design,
    parameters: Parameters,
    for_trials: np.random.Generator,
    for_weights: np.random.Generator,
) -> Iterator[tuple[np.ndarray, Callable[[np.ndarray | None], np.ndarray]]]:
    """Each recorded day's inputs, and its network's `steady_state` as a function of the drive."""
    rates = LinearParameters.check(dict(parameters), "linear")
    rates.check_stable()
    respond = partial(steady_state, strength=rates.strength)
    activity = respond if rates.hebbian_source == "responses" else None
    for today, weights in synapses.recorded_weights(inputs, design, rates, for_weights, activity):
        if rates.excitability:
            today = today * for_trials.lognormal(0, rates.excitability, (len(today), 1))
        yield today, partial(respond, weights)


def steady_state(weights: np.ndarray, drive: np.ndarray | None, strength: float) -> np.ndarray:
    """(1 - M)⁻¹ drive, where M is `weights` scaled to the largest eigenvalue `strength`.

    Without a drive, it is the inverse itself.
    """
    if not strength or (top := synapses.largest_eigenvalue(weights)) <= 0:
        return np.eye(len(weights), dtype=np.float32) if drive is None else drive
    system = weights * np.float32(-strength / top)
    np.fill_diagonal(system, 1)
    factor, failed = lapack.spotrf(system.T, overwrite_a=True)
    if failed:
        raise UnstableError(f"`strength` is {strength}, too near 1 for a stable network. Lower it.")
    # Two products with the inverted Cholesky factor are faster than two triangular solves.
    inverse = lapack.strtri(factor, overwrite_c=True)[0]
    if drive is None:
        triangle = lapack.slauum(inverse, overwrite_c=True)[0]
        whole = triangle.T + triangle
        np.fill_diagonal(whole, triangle.diagonal())
        return whole
    half = blas.strmm(1, inverse, drive.reshape(len(drive), -1).T, side=1)
    return blas.strmm(1, inverse, half, side=1, trans_a=1, overwrite_b=True).T.reshape(drive.shape)
