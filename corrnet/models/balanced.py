"""A balanced network of rectified excitatory and inhibitory units: r = [W r + u]₊.

The paper's equations are in a supplement that we did not have, so this network is our own.
"""

from collections.abc import Iterator

import numpy as np

from corrnet._kernels.compiling import kernel
from corrnet.models import _synapses as synapses
from corrnet.models._inputs import standard_normal
from corrnet.models.interface import Design, Parameters, UnstableError

INHIBITION = 1.2  # relative to the excitation that each unit receives
SPREAD = 0.1  # of the nearly uniform weights to, from and among inhibitory units
TOLERANCE = 1e-3  # the largest residual of any rate; inputs are near 1
MAX_STEPS = 300
REACH = 0.8 / 0.85  # the weak weights' eigenvalues reach about ± this times the strength
MOMENTUM_STEPS = 40  # a network that has not settled by then goes on with plain steps
STILL_MOVING = 0.6  # the share of columns at which setting the others aside repays the copying
MOMENTUM_UNITS = 100  # a tiny network can have several fixed points, and the path picks one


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
        template = (1 + SPREAD * standard_normal((total, total), rng, design.repeated)).clip(0)
        for today, latent in synapses.recorded_weights(inputs, design, rates, for_weights):
            drive = design.trials(1 + np.pad(today, ((0, total - n), (0, 0))), for_trials)
            weights = connect(latent, template, rates.strength)
            responses = steady_state(weights, drive.reshape(total, -1), n, rates.strength)
            yield responses.reshape(drive.shape)[:n]


def connect(latent: np.ndarray, template: np.ndarray, strength: float) -> np.ndarray:
    """Weights that obey Dale's law, excitatory units first, from the latent symmetric weights."""
    n, weights = len(latent), template.copy()
    excitatory = np.maximum(0, 1 + latent / 2)
    centred = excitatory - excitatory.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    weights[:n, :n] = excitatory * (strength / synapses.largest_eigenvalue(centred))
    own = weights[:n, :n].sum(axis=1)
    received = np.append(own, np.full(len(weights) - n, own.mean()))
    weights[n:, :n] *= (received[n:] / weights[n:, :n].sum(axis=1))[:, None]
    weights[:, n:] *= (-INHIBITION * received / weights[:, n:].sum(axis=1))[:, None]
    return weights


def steady_state(
    weights: np.ndarray, drive: np.ndarray, n_excitatory: int, strength: float = 0.85
) -> np.ndarray:
    """The rates r = [W r + u]₊ for each column u of `drive`.

    The strong, uniform part of W is what forces plain iteration into tiny steps. It acts through
    one number a trial, the mean excitatory rate less 1.2 times the mean inhibitory one, so each
    step solves for that number by Newton's method. The rest of W is weak enough to iterate,
    and momentum nearly halves the number of products with it. `strength` only sets the momentum.
    Most columns settle in under half the steps of the slowest, and are then set aside.
    """
    n, received = n_excitatory, weights[:, :n_excitatory].sum(axis=1)
    readout = np.full(len(weights), 1 / n, np.float32)
    readout[n:] = -INHIBITION / (len(weights) - n)
    weak = weights - np.outer(received, readout)
    best = 2 / (1 + np.sqrt(1 - (REACH * strength) ** 2)) - 1  # the limit of Chebyshev's method
    rates, total, result = np.zeros_like(drive), np.zeros_like(drive), np.empty_like(drive)
    latest, older, columns = drive.copy(), drive.copy(), np.arange(drive.shape[1])
    uniform, actual = np.zeros((2, drive.shape[1]), np.float32)
    limit = 0.5 / float(received.mean())  # a longer step could silence the network and overshoot
    for step in range(MAX_STEPS):
        if not np.isfinite(actual.sum()):
            break
        moving = _are_moving(total, drive, received, actual, rates)
        if np.count_nonzero(moving) <= STILL_MOVING * len(moving):
            result[:, columns[~moving]] = rates.compress(~moving, axis=1)
            if not moving.any():
                return result
            state = total, drive, latest, older, uniform, actual, columns
            total, drive, latest, older, uniform, actual, columns = (
                each.compress(moving, axis=-1) for each in state
            )
            rates = np.empty_like(drive)
        momentum = np.float32(best if step < MOMENTUM_STEPS and n >= MOMENTUM_UNITS else 0)
        _relax(total, drive, older, momentum, received, readout, limit, uniform, actual, rates)
        latest, older = older, latest
        np.matmul(weak, rates, out=total)
    raise UnstableError("The balanced network did not reach a steady state. Lower `strength`.")


@kernel
def _are_moving(
    total: np.ndarray,
    drive: np.ndarray,
    received: np.ndarray,
    actual: np.ndarray,
    rates: np.ndarray,
) -> np.ndarray:
    """For each column, whether a rate is beyond the tolerance from its input.

    `total` is the weak part of the inputs, and `actual` the readout of the rates, through which the
    uniform part of W acts.
    """
    zero, misses = np.float32(0), np.zeros(drive.shape[1], np.float32)
    for unit in range(len(drive)):
        gain = received[unit]
        for column in range(len(misses)):
            net = total[unit, column] + drive[unit, column] + gain * actual[column]
            miss = abs((net if net > zero else zero) - rates[unit, column])
            misses[column] = miss if miss > misses[column] else misses[column]
    return misses >= TOLERANCE


@kernel
def _relax(
    total: np.ndarray,
    drive: np.ndarray,
    inputs: np.ndarray,
    momentum: np.float32,
    received: np.ndarray,
    readout: np.ndarray,
    limit: float,
    uniform: np.ndarray,
    actual: np.ndarray,
    rates: np.ndarray,
) -> None:
    """Take one step, which renews `rates` and their `actual` readout.

    `inputs` come as those of two steps ago, and leave as this step's. `uniform` is Newton's running
    solution for the readout, and moves by at most `limit`.
    """
    zero, n_columns = np.float32(0), total.shape[1]
    value, slope = np.zeros(n_columns, np.float32), np.zeros(n_columns, np.float32)
    for unit in range(len(total)):
        gain, weight = received[unit], readout[unit]
        for column in range(n_columns):
            fresh = total[unit, column] + drive[unit, column]
            inputs[unit, column] = fresh + momentum * (fresh - inputs[unit, column])
        for column in range(n_columns):
            net = inputs[unit, column] + gain * uniform[column]
            value[column] += weight * net if net > zero else zero
            slope[column] += weight * gain if net > zero else zero
    for column in range(n_columns):
        step = (value[column] - uniform[column]) / max(1 - slope[column], 1)
        uniform[column] += min(max(step, -limit), limit)
        actual[column] = 0
    for unit in range(len(total)):
        gain, weight = received[unit], readout[unit]
        for column in range(n_columns):
            net = inputs[unit, column] + gain * uniform[column]
            rate = rates[unit, column] = net if net > zero else zero
            actual[column] += weight * rate
