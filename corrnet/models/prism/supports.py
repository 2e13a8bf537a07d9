"""The dual form: what was learnt is a sum of kernels around support states."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from corrnet.errors import InputError
from corrnet.models.prism._dynamics import Window
from corrnet.models.prism.network import INSTANT, PrismNetwork, matrix, spread

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]
TEACHING_INPUT, TEACHING_START = 1000, 10


class Supports(NamedTuple):
    """Support states (support, base unit) and their loadings (support, output).

    Attributes
    ----------
    states
        Where each impulse was delivered.
    loadings
        What each impulse carried.
    """

    states: np.ndarray
    loadings: np.ndarray

    def density(self, width: float = 0.05) -> "Supports":
        """The loadings summed in square bins of state space, at the bins' centres.

        Parameters
        ----------
        width
            The side of a bin.
        """
        if not width > 0:
            raise InputError(f"`width` is {width}; expected a positive number.")
        sums = pd.DataFrame(self.loadings).groupby(list(np.floor(self.states / width).T)).sum()
        return Supports((sums.index.to_frame().to_numpy() + 0.5) * width, sums.to_numpy())


def infinite_kernel(states: np.ndarray, supports: np.ndarray) -> np.ndarray:
    """1 - angle / π: `rand_sig` with many features and a large gain. It is ½ at the origin.

    Parameters
    ----------
    states, supports
        (state, base unit) and (support, base unit).

    Returns
    -------
    numpy.ndarray
        (state, support).
    """
    a, b = _directions(states), _directions(supports)
    angles = 2 * np.arctan2(cdist(a, b), cdist(a, -b))
    return np.where(np.outer(a.any(axis=1), b.any(axis=1)), 1 - angles / np.pi, 0.5)


def _directions(states: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(states, axis=1, keepdims=True)
    return states / np.where(norms, norms, 1)


def supports_of(
    network: PrismNetwork, states: np.ndarray, instruction: np.ndarray, window: Window = INSTANT
) -> Supports:
    """The supports that an instruction laid down along the states of its run.

    Parameters
    ----------
    network
        The network that ran.
    states
        What its `run` returned, (step, base unit).
    instruction, window
        What that run was given.
    """
    signal = network.options.dt * np.asarray(instruction, float)[1:]
    past = ([1 - window.decay], [1, -window.decay]) if window.decay else (window.past, [1])
    before = lfilter(*past, signal[::-1], axis=0)[::-1]
    loadings = before + lfilter([0, *window.future], [1], signal, axis=0)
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
    """The states (step, base unit) with supports in place of the weights, under any kernel.

    Parameters
    ----------
    network
        Gives the fixed dynamics; its `weights` are not used.
    supports
        What was learnt.
    inputs, start
        (step, input), and the state in row 0.
    kernel
        Takes states and supports, like `infinite_kernel`; by default the network's own.
    """
    input_weights = network.input_weights
    drive = matrix(inputs, (None, input_weights.shape[1]), "inputs") @ input_weights.T
    states, fed = np.empty_like(drive), supports.loadings @ network.circuit.output.T
    states[:1] = spread(start, states[:1].shape, "start")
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

    Parameters
    ----------
    network
        It needs the default `output` and `input_weights`, and is not changed.
    states, velocities
        Samples of the wanted flow, each (sample, base unit).
    supports
        (support, base unit).
    inputs
        The input at each sample, or one for all.
    ridge
        The penalty on the squared loadings.
    kernel
        Takes states and supports, like `infinite_kernel`; by default the network's own.
    """
    n_base = network.options.n_base
    fixed = network.circuit.output, network.input_weights
    if not all(np.array_equal(each, np.eye(n_base)) for each in fixed):
        raise InputError("One-shot learning needs the default `output` and `input_weights`.")
    samples = matrix(states, (None, n_base), "states")
    anchors = matrix(supports, (None, n_base), "supports")
    wanted = (
        network.options.tau * matrix(velocities, (len(samples), n_base), "velocities")
        - network.leak(samples)
        - spread(inputs, samples.shape, "inputs")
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
    bias.

    Parameters
    ----------
    network
        The learner, whose weights change.
    supports
        From `fit_flow`.
    hold, pause
        Steps of drive toward each support, and of rest after it.

    Returns
    -------
    Supports
        The supports as they were actually visited.
    """
    if hold < 1 or pause < 0:
        raise InputError(f"`hold` is {hold} and `pause` is {pause}; expected at least 1 and 0.")
    n_steps = TEACHING_START + len(supports.states) * (hold + pause)
    inputs, instruction = np.zeros((2, n_steps, network.options.n_base))
    for index, (state, loading) in enumerate(zip(*supports, strict=True)):
        first = TEACHING_START + index * (hold + pause)
        inputs[first : first + hold] = TEACHING_INPUT * state
        instruction[first + hold - 1] = loading / network.options.dt
    return supports_of(network, network.run(inputs, instruction=instruction), instruction)
