"""The dual form: what was learnt is a sum of kernels around support states."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from corrnet.errors import InputError
from corrnet.models.prism.dynamics import Window
from corrnet.models.prism.network import INSTANT, PrismNetwork, matrix

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]
TEACHING_INPUT, TEACHING_START = 1000, 10


class Supports(NamedTuple):
    """Support states (support, base unit) and their loadings (support, output)."""

    states: np.ndarray
    loadings: np.ndarray

    def density(self, width: float = 0.05) -> "Supports":
        """The loadings summed in square bins of state space, at the bins' centres."""
        sums = pd.DataFrame(self.loadings).groupby(list(np.floor(self.states / width).T)).sum()
        return Supports((sums.index.to_frame().to_numpy() + 0.5) * width, sums.to_numpy())


def infinite_kernel(states: np.ndarray, supports: np.ndarray) -> np.ndarray:
    """1 - angle / π: `rand_sig` with many features and a large gain. It is ½ at the origin."""
    norms = [np.linalg.norm(each, axis=1, keepdims=True) for each in (states, supports)]
    a, b = (
        each / np.where(norm, norm, 1) for each, norm in zip((states, supports), norms, strict=True)
    )
    return np.where(
        norms[0] * norms[1].T, 1 - 2 * np.arctan2(cdist(a, b), cdist(a, -b)) / np.pi, 0.5
    )


def supports_of(
    network: PrismNetwork, states: np.ndarray, instruction: np.ndarray, window: Window = INSTANT
) -> Supports:
    """The supports that an instruction laid down along the states of its run."""
    signal = network.options.dt * np.asarray(instruction, float)[1:]
    past = ([1 - window.decay], [1, -window.decay]) if window.decay else (window.past, [1])
    loadings = lfilter(*past, signal[::-1], axis=0)[::-1] + lfilter(
        [0, *window.future], [1], signal, axis=0
    )
    laid = loadings.any(axis=1)
    return Supports(states[1:][laid], loadings[laid])


def run_dual(
    network: PrismNetwork,
    supports: Supports,
    inputs: ArrayLike,
    *,
    start: ArrayLike = 0,
    kernel: Kernel | None = None,
) -> np.ndarray:
    """The states (step, base unit) with supports in place of the weights, under any kernel."""
    drive = np.asarray(inputs, float) @ network.input_weights.T
    states, fed = np.empty_like(drive), supports.loadings @ network.circuit.output.T
    states[0] = start
    for step in range(1, len(states)):
        x = states[step - 1 : step]
        total = network.leak(x) + (kernel or network.kernel)(x, supports.states) @ fed + drive[step]
        states[step] = x + network.circuit.leak * total
    return states


def fit_flow(
    network: PrismNetwork,
    states: ArrayLike,
    velocities: ArrayLike,
    supports: ArrayLike,
    *,
    inputs: ArrayLike = 0,
    ridge: float = 1e-10,
    kernel: Kernel | None = None,
) -> Supports:
    """The loadings at `supports` that give these velocities at these states, under these inputs.

    `network.add_supports(*result)` installs them, and `teach` lays them down through plasticity.
    """
    n_base = network.options.n_base
    if not all(
        np.array_equal(each, np.eye(n_base))
        for each in (network.circuit.output, network.input_weights)
    ):
        raise InputError("One-shot learning needs the default `output` and `input_weights`.")
    samples, anchors = (
        matrix(states, (None, n_base), "states"),
        matrix(supports, (None, n_base), "supports"),
    )
    wanted = (
        network.options.tau * matrix(velocities, (len(samples), n_base), "velocities")
        - network.leak(samples)
        - np.asarray(inputs)
    )
    left, values, right = np.linalg.svd(
        (kernel or network.kernel)(samples, anchors), full_matrices=False
    )
    return Supports(anchors, right.T * (values / (values**2 + ridge)) @ (left.T @ wanted))


def teach(
    network: PrismNetwork, supports: Supports, *, hold: int = 50, pause: int = 10
) -> Supports:
    """Drive the network toward each support in turn, and deliver its loading as one impulse.

    Only each support's direction is reached, so the kernel must ignore radius: a large gain and no
    bias. Returns the supports as they were actually visited.
    """
    n_steps = TEACHING_START + len(supports.states) * (hold + pause)
    inputs, instruction = np.zeros((2, n_steps, network.options.n_base))
    for index, (state, loading) in enumerate(zip(*supports, strict=True)):
        first = TEACHING_START + index * (hold + pause)
        inputs[first : first + hold] = TEACHING_INPUT * state
        instruction[first + hold - 1] = loading / network.options.dt
    return supports_of(network, network.run(inputs, instruction=instruction), instruction)
