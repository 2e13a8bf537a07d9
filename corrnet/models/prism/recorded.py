"""PRISM as a contender in the fit: each stimulus's input is taught to be a fixed point."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy.linalg import blas

from corrnet.models._inputs import keep
from corrnet.models._synapses import RANGES
from corrnet.models.interface import Design, Learning, Parameters, UnstableError, learning_scenarios
from corrnet.models.prism._dynamics import Features, activate, activate_rows
from corrnet.models.prism.network import PrismNetwork
from corrnet.settings import Fraction

N_FEATURES, CLAMP = 1000, 5
CLAMPED_STEPS = 2  # under the clamp, each brings the state about ten times nearer its rest
TOLERANCE, MAX_STEPS = 0.005, 200  # the first is a share of a typical input


class PrismParameters(Learning):
    """Parameters of PRISM on recorded inputs."""

    learning_rate: Fraction = 0.5
    """The share of a stimulus's error that its impulse carries."""
    strength: float = Field(0.5, ge=0, lt=1)
    """The share of each input that the network learns to supply."""


class Prism:
    """The steady state of base units that get part of each input, and learn to supply the rest."""

    name = "prism"
    parameters = {name: RANGES[name] for name in ("input_drift", "network_drift")} | {
        "learning_rate": (0.1, 0.9),
        "strength": (0.2, 0.8),
    }
    scenarios = learning_scenarios("PRISM", list(parameters))

    def simulate(
        self, inputs: np.ndarray, design: Design, parameters: Parameters, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield each recorded day, on the inputs' own scale."""
        rates, n = PrismParameters.check(dict(parameters), "prism"), len(inputs)
        for_inputs, for_trials = rng.spawn(2)
        features = PrismNetwork(n_base=1, n_features=N_FEATURES).circuit.features
        features = features._replace(projection=design.normal((n, N_FEATURES), rng).copy())
        weights, scale = np.zeros((n, N_FEATURES), np.float32), np.float32(n**-0.5)  # to unit norm
        given = scale * (1 - rates.strength)
        for today, lessons, recorded in rates.days(design, inputs, for_inputs):
            if rates.network_drift:
                features.projection[:] *= (kept := keep(rates.network_drift))
                features.projection[:] += (1 - kept**2) ** 0.5 * design.normal((n, N_FEATURES), rng)
            _learn(features, weights, scale * lessons, rates)
            if recorded:
                drive = design.trials(today, for_trials)
                states = steady_state(features, weights, drive.reshape(n, -1).T * given)
                yield states.T.reshape(drive.shape) / scale


def _learn(
    features: Features, weights: np.ndarray, lessons: np.ndarray, rates: PrismParameters
) -> None:
    """Let the state come to rest while it is pulled toward a stimulus, then deliver one impulse."""
    for wanted, psi in zip(
        lessons, activate_rows(features, lessons @ features.projection), strict=True
    ):
        for _ in range(CLAMPED_STEPS):
            x = (weights @ psi + (1 - rates.strength + CLAMP) * wanted) / (1 + CLAMP)
            activate(features, psi := x @ features.projection)
        blas.sger(rates.learning_rate * (1 + CLAMP), psi, wanted - x, a=weights.T, overwrite_a=True)


def steady_state(features: Features, weights: np.ndarray, drive: np.ndarray) -> np.ndarray:
    """The states x = Wᵀψ(x) + u for each row u of `drive`."""
    states, moving = drive.copy(), np.arange(len(drive))
    for _ in range(MAX_STEPS):
        psi = activate_rows(features, states[moving] @ features.projection)
        new = psi @ weights.T + drive[moving]
        settled = np.linalg.norm(new - states[moving], axis=1) < TOLERANCE
        states[moving], moving = new, moving[~settled]
        if not len(moving):
            return states
    raise UnstableError(
        "The PRISM network did not reach a steady state. Lower `strength` or `learning_rate`."
    )
