"""A balanced network of rectified excitatory and inhibitory units: r = [W r + u]₊.

The paper's equations are in a supplement that we did not have, so this network is our own.
"""

from collections.abc import Iterator

import numpy as np

from corrnet.compiled import kernel
from corrnet.models import synapses
from corrnet.models.interface import Design, Parameters, UnstableError

INHIBITION = 1.2  # relative to the excitation that each unit receives
SPREAD = 0.1  # of the nearly uniform weights to, from and among inhibitory units
TOLERANCE = 1e-3  # the largest residual of any rate; inputs are near 1
MAX_STEPS = 300


class Balanced:
    """Steady-state responses of the excitatory units, whose weights drift and learn."""

    name = "balanced"
    parameters = synapses.RANGES
    scenarios = synapses.SCENARIOS

    def simulate(
        self, inputs: np.ndarray, design: Design, parameters: Parameters, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield each recorded day."""
        rates = synapses.Synapses.check(dict(parameters), "balanced")
        rates.check_stable()
        for_trials, for_weights = rng.spawn(2)
        n, total = len(inputs), len(inputs) + max(len(inputs) // 4, 1)
        template = (1 + SPREAD * rng.standard_normal((total, total), np.float32)).clip(0)
        for today, latent in synapses.recorded_weights(inputs, design, rates, for_weights):
            drive = design.trials(1 + np.pad(today, ((0, total - n), (0, 0))), for_trials)
            weights = connect(latent, template, rates.strength)
            yield steady_state(weights, drive.reshape(total, -1), n).reshape(drive.shape)[:n]


def connect(latent: np.ndarray, template: np.ndarray, strength: float) -> np.ndarray:
    """Weights that obey Dale's law, excitatory units first, from the latent symmetric weights."""
    n, weights = len(latent), template.copy()
    excitatory = np.maximum(0, 1 + latent / 2)
    centred = excitatory - excitatory.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    weights[:n, :n] = excitatory * (strength / synapses.largest_eigenvalue(centred))
    received = np.full(len(weights), weights[:n, :n].sum(axis=1).mean())
    received[:n] = weights[:n, :n].sum(axis=1)
    weights[n:, :n] *= (received[n:] / weights[n:, :n].sum(axis=1))[:, None]
    weights[:, n:] *= (-INHIBITION * received / weights[:, n:].sum(axis=1))[:, None]
    return weights


def steady_state(weights: np.ndarray, drive: np.ndarray, n_excitatory: int) -> np.ndarray:
    """The rates r = [W r + u]₊ for each column u of `drive`.

    The strong, uniform part of W is what forces plain iteration into tiny steps. It acts through
    one number a trial, the mean excitatory rate less 1.2 times the mean inhibitory one, so each
    step solves for that number by Newton's method. The rest of W is weak enough to iterate.
    """
    n, received = n_excitatory, weights[:, :n_excitatory].sum(axis=1)
    readout = np.full(len(weights), 1 / n, np.float32)
    readout[n:] = -INHIBITION / (len(weights) - n)
    weak = weights - np.outer(received, readout)
    rates, previous = np.zeros_like(drive), np.zeros_like(drive)
    balance, recurrent = np.zeros((2, drive.shape[1]), np.float32), np.zeros_like(drive)
    for _ in range(MAX_STEPS):
        residual = _relax(recurrent, drive, received, readout, balance, rates, previous)
        if residual < TOLERANCE:
            return previous
        if not np.isfinite(residual):
            break
        np.matmul(weak, rates, out=recurrent)
    raise UnstableError("The balanced network did not reach a steady state. Lower `strength`.")


@kernel
def _relax(
    recurrent: np.ndarray,
    drive: np.ndarray,
    received: np.ndarray,
    readout: np.ndarray,
    balance: np.ndarray,
    rates: np.ndarray,
    previous: np.ndarray,
) -> float:
    """Move `rates` to `previous` and take one step; return the largest residual of the former.

    `balance` holds Newton's running solution, and the readout of the rates themselves.
    """
    zero, n_columns = np.float32(0), drive.shape[1]
    value, slope = np.zeros(n_columns, np.float32), np.zeros(n_columns, np.float32)
    worst, solution, actual = np.zeros(n_columns, np.float32), balance[0], balance[1]
    for unit in range(len(drive)):
        gain, weight = received[unit], readout[unit]
        for column in range(n_columns):
            recurrent[unit, column] += drive[unit, column]
            total = recurrent[unit, column] + gain * actual[column]
            error = abs((total if total > zero else zero) - rates[unit, column])
            worst[column] = error if error > worst[column] else worst[column]
        for column in range(n_columns):
            total = recurrent[unit, column] + gain * solution[column]
            value[column] += weight * total if total > zero else zero
            slope[column] += weight * gain if total > zero else zero
    limit = 0.5 / received.mean()  # a longer step could silence the network and overshoot back
    for column in range(n_columns):
        step = (value[column] - solution[column]) / max(1 - slope[column], 1)
        solution[column] += min(max(step, -limit), limit)
        actual[column] = 0
    for unit in range(len(drive)):
        gain, weight = received[unit], readout[unit]
        for column in range(n_columns):
            previous[unit, column] = rates[unit, column]
        for column in range(n_columns):
            total = recurrent[unit, column] + gain * solution[column]
            rate = rates[unit, column] = total if total > zero else zero
            actual[column] += weight * rate
    return worst.max() if np.isfinite(actual.sum()) else np.inf
