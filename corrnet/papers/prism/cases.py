"""The paper's flow fields, reference system and task."""

from typing import Any

import numpy as np

from corrnet.models.prism.network import PrismNetwork
from corrnet.models.prism.supports import Supports, fit_flow
from corrnet.models.prism.training import Task

N_SAMPLES = 96
FREQUENCIES = 0.1, 0.5, 1, 2, 4, 10, 20, 50, 100
VAN_DER_POL_PERIOD, VAN_DER_POL_PEAK = 7.6299, 2.0199
HOLD_CUES, SHORT_HOLD, LONG_HOLD = np.array([1, 551]), 60, 500
PROMPT, LATE = 0, 50  # steps from a cue to the instructor's signal
EXPERIMENT, CONTROL = "experiment", "control"  # the variants of a measured point


def circle(count: int, first: float = 0) -> np.ndarray:
    """Points evenly spaced on the unit circle."""
    angles = first + 2 * np.pi * np.arange(count) / count
    return np.c_[np.cos(angles), np.sin(angles)]


def line(count: int, height: float = 1) -> np.ndarray:
    """Points evenly spaced along the line attractor, or along a parallel at another height."""
    return np.c_[np.linspace(-1.5, 1.5, count), np.full(count, height)]


def series_of(n_supports: int) -> str:
    """The name of the points that were measured with this many supports."""
    return f"{n_supports} support{'s' * (n_supports > 1)}"


def limit_cycle(
    network: PrismNetwork,
    hertz: float = 4,
    radius: float = 1.3,
    n_supports: int = 5,
    n_distinct: int | None = None,
    **options: Any,
) -> Supports:
    """Supports for a counterclockwise cycle; they repeat after `n_distinct` states."""
    states = radius * circle(N_SAMPLES)
    velocities = 2 * np.pi * hertz * states[:, ::-1] * [-1, 1]
    supports = np.resize(circle(n_distinct or n_supports, -np.pi), (n_supports, 2))
    return fit_flow(network, states, velocities, supports, **options)


def line_attractor(
    network: PrismNetwork, n_supports: int = 11, n_distinct: int | None = None, **options: Any
) -> Supports:
    """Supports for a line of fixed points at a height of 1, under a constant upward input."""
    states, supports = line(N_SAMPLES), np.resize(line(n_distinct or n_supports), (n_supports, 2))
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


def holder(n_base: int = 2, **options: Any) -> PrismNetwork:
    """The network that learns the hold task.

    Unless BPTT changes its weights, the second unit stays at 1 and only biases the features. One
    base unit with biased features is then the same network, and faster.
    """
    if n_base == 1:
        return PrismNetwork(n_base=1, features="biased", feature_scale=8**0.5, **options)
    return PrismNetwork(feature_scale=2, **options)


def hold_task(delay: int, n_base: int = 2) -> Task:
    """Hold the sign of each of two cues for `delay` steps. It ends with its last target."""
    n_steps = HOLD_CUES[-1] + delay + 1
    inputs, targets = np.tile([0.0, 1.0], (n_steps, 1)), np.full((n_steps, 2), np.nan)
    inputs[HOLD_CUES, 0], targets[HOLD_CUES + delay, 0] = (-20, 20), (-1, 1)
    return Task(inputs[:, :n_base], targets[:, :n_base], 1)


def after_cues(lag: int, n_base: int = 2) -> np.ndarray:
    """Where the instructor may act in the long hold, (step, output): `lag` steps after a cue."""
    allowed = np.zeros_like(hold_task(LONG_HOLD, n_base).targets, bool)
    allowed[HOLD_CUES + lag, 0] = True
    return allowed
