"""The paper's flow fields, reference system and task."""

from typing import Any

import numpy as np

from corrnet.models.prism.network import PrismNetwork
from corrnet.models.prism.supports import Supports, fit_flow
from corrnet.models.prism.training import Task

N_SAMPLES = 96
VAN_DER_POL_PERIOD = 7.6299
HOLD_STEPS, HOLD_CUES = 1100, np.array([1, 551])


def circle(count: int, first: float = 0) -> np.ndarray:
    """Points evenly spaced on the unit circle."""
    angles = first + 2 * np.pi * np.arange(count) / count
    return np.c_[np.cos(angles), np.sin(angles)]


def limit_cycle(
    network: PrismNetwork,
    hertz: float = 4,
    radius: float = 1.3,
    n_supports: int = 5,
    **options: Any,
) -> Supports:
    """Supports for a counterclockwise cycle."""
    states = radius * circle(N_SAMPLES)
    velocities = 2 * np.pi * hertz * states[:, ::-1] * [-1, 1]
    return fit_flow(network, states, velocities, circle(n_supports, -np.pi), **options)


def line_attractor(network: PrismNetwork, n_supports: int = 11, **options: Any) -> Supports:
    """Supports for a line of fixed points at a height of 1, under a constant upward input."""
    states, supports = (
        np.c_[np.linspace(-1.5, 1.5, n), np.ones(n)] for n in (N_SAMPLES, n_supports)
    )
    return fit_flow(network, states, 0 * states, supports, inputs=[0, 1], **options)


def van_der_pol(z: np.ndarray) -> tuple[float, float]:
    """The reference oscillator."""
    return z[1], 2 * (1 - z[0] ** 2) * z[1] - z[0]


def bistable(x: np.ndarray) -> np.ndarray:
    """A learner's own field with two attractors."""
    return x[::-1] - x.sum() ** 3 / 8


def imitator(**options: Any) -> PrismNetwork:
    """The network that learns the oscillator."""
    return PrismNetwork(features="tanh", n_features=75, gain=1, tau=1, **options)


def period(signal: np.ndarray, step: float, least: float = 0.5) -> float:
    """The mean time between upward zero crossings; 0 without a cycle of amplitude over `least`."""
    before = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    crossings = before - signal[before] / np.diff(signal)[before]
    return (
        float(np.diff(crossings).mean() * step)
        if len(before) > 2 and abs(signal).max() > least
        else 0.0
    )


def hold_task(delay: int) -> Task:
    """Hold the sign of each of two cues for `delay` steps."""
    inputs, targets = np.tile([0.0, 1.0], (HOLD_STEPS, 1)), np.full((HOLD_STEPS, 2), np.nan)
    inputs[HOLD_CUES, 0], targets[HOLD_CUES + delay, 0] = (-20, 20), (-1, 1)
    return Task(inputs, targets, (1, 1))


def after_cues(lag: int) -> np.ndarray:
    """Where the hold task's instructor may act."""
    allowed = np.zeros((HOLD_STEPS, 2), bool)
    allowed[HOLD_CUES + lag, 0] = True
    return allowed
