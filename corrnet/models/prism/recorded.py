"""PRISM as a contender in the fit: each stimulus's input is taught to be a fixed point."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy.linalg import blas

from corrnet.models._algebra import tanh_in_place
from corrnet.models._inputs import batches, keep
from corrnet.models._synapses import RANGES, drift
from corrnet.models.interface import Design, Learning, Parameters, UnstableError, learning_scenarios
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
        projection = design.normal((n, N_FEATURES), rng).copy()
        weights, scale = np.zeros((N_FEATURES, n), np.float32), n**-0.5  # to unit norm
        for today, lessons, recorded in rates.days(design, inputs, for_inputs):
            if rates.network_drift:
                fresh = design.normal((n, N_FEATURES), rng)
                drift(projection.ravel(), fresh.ravel(), keep(rates.network_drift), 1.0)
            for stimuli, order in batches(scale * lessons):
                learn(projection, weights, stimuli, order, rates)
            if recorded:
                drive = design.trials(today, for_trials)
                given = drive.reshape(n, -1).T.copy() * (scale * (1 - rates.strength))
                learnt = np.repeat(today.T * (scale * rates.strength), drive.shape[2], axis=0)
                states = steady_state(projection, weights, given, given + learnt)
                yield states.T.reshape(drive.shape) / scale


def features(projection: np.ndarray, states: np.ndarray) -> np.ndarray:
    """ψ of each row of `states`: the `rand_sig` features of a `PrismNetwork`, in float32."""
    return tanh_in_place(states @ projection, 1, (2 * projection.shape[1]) ** -0.5)


def learn(
    projection: np.ndarray,
    weights: np.ndarray,
    stimuli: np.ndarray,
    order: np.ndarray,
    rates: PrismParameters,
) -> None:
    """For each of `stimuli[order]`, let the state rest under the clamp, then give one impulse.

    At rest, (1 + κ)(s - x) = strength s - Wᵀψ(x), and W holds the impulses of all earlier lessons.
    Given the features, that is one triangular system for all lessons. The clamp holds x so near
    s that the features hardly depend on its solution, so solving it again with theirs suffices.
    """
    lessons, states = stimuli[order], stimuli
    for _ in range(CLAMPED_STEPS):
        psi = features(projection, states)
        missing = rates.strength * lessons - (psi @ weights)[order]
        overlaps = rates.learning_rate * (psi @ psi.T).take(order, 0).take(order, 1)
        errors = blas.strsm(1, overlaps.T, missing.T, side=1, diag=1, overwrite_b=True).T
        states, order = lessons - errors / (1 + CLAMP), np.arange(len(lessons))
    blas.sgemm(rates.learning_rate, errors.T, psi.T, 1, weights.T, trans_b=True, overwrite_c=True)


def steady_state(
    projection: np.ndarray, weights: np.ndarray, drive: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The states x = Wᵀψ(x) + u for each row u of `drive`, iterated from the rows of `start`."""
    rested, states, moving = np.empty(drive.shape, start.dtype), start, np.arange(len(drive))
    for _ in range(MAX_STEPS):
        before, states = states, features(projection, states) @ weights
        states += drive
        change = states - before
        settled = np.einsum("ij,ij->i", change, change) < TOLERANCE**2
        if settled.any():
            rested[moving[settled]] = states[settled]
            states, drive, moving = states[~settled], drive[~settled], moving[~settled]
        if not len(moving):
            return rested
    raise UnstableError(
        "The PRISM network did not reach a steady state. Lower `strength` or `learning_rate`."
    )
