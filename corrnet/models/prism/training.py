"""Learning a task by gradients: of the instructive signal, or of the weights themselves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corrnet.errors import InputError
from corrnet.models.prism._dynamics import backward
from corrnet.models.prism.network import PrismNetwork, matrix


class Task(NamedTuple):
    """One trial to learn. The loss is half the sum of the squared errors.

    Attributes
    ----------
    inputs
        (step, input).
    targets
        The wanted states (step, base unit), NaN where any will do.
    start
        The state in row 0.
    """

    inputs: np.ndarray
    targets: np.ndarray
    start: ArrayLike = 0

    def loss(self, network: PrismNetwork) -> float:
        """The network's loss without any instruction."""
        return float(np.sum(self.errors(network.run(self.inputs, start=self.start)) ** 2) / 2)

    def errors(self, states: np.ndarray) -> np.ndarray:
        """The loss's gradient by each state."""
        if np.shape(self.targets) != states.shape:
            raise InputError(
                f"`targets` has the shape {np.shape(self.targets)}; expected {states.shape}."
            )
        return np.where(np.isnan(self.targets), 0, states - self.targets)


class Gradients(NamedTuple):
    """A trial's loss, and its gradients by the starting weights and by the instruction."""

    loss: float
    weights: np.ndarray
    instruction: np.ndarray


def gradients(
    network: PrismNetwork, task: Task, instruction: np.ndarray | None = None, *, eprop: bool = False
) -> Gradients:
    """Run a trial forward and backward, through states and plastic weights; nothing is learnt.

    Parameters
    ----------
    network, task
        The network, and its trial.
    instruction
        (step, output); none by default.
    eprop
        Let errors flow back through the leak alone, as e-prop does.

    Returns
    -------
    Gradients
        The `loss`, and its gradients by the starting `weights` and by the `instruction`.
    """
    inputs = matrix(task.inputs, (None, None), "inputs")  # one trial
    signal = (
        np.zeros((len(inputs), len(network.weights)))
        if instruction is None
        else np.ascontiguousarray(instruction, float)
    )
    before = network.weights.copy()
    try:
        states = network.run(inputs, start=task.start, instruction=instruction)
        errors = task.errors(states)
        both = backward(network.circuit, network.weights, states, errors, signal, not eprop)
    finally:
        network.weights = before
    return Gradients(float(np.sum(errors**2) / 2), *both)


def train_instructor(
    network: PrismNetwork,
    task: Task,
    allowed: np.ndarray,
    *,
    n_trials: int = 8,
    n_epochs: int = 100,
    rate: float = 2500,
) -> tuple[np.ndarray, np.ndarray]:
    """On each trial, find the best instruction where it is `allowed` (step, output), and apply it.

    Parameters
    ----------
    network, task
        The learner, whose weights change, and its trial.
    allowed
        True where the instruction may be other than zero.
    n_trials
        Times that an instruction is found and applied.
    n_epochs, rate
        Runs of gradient descent for each instruction, and its learning rate.

    Returns
    -------
    amplitudes
        (trial, allowed entry).
    losses
        The uninstructed loss after each trial.
    """
    amplitudes, losses = [], []
    for _ in range(n_trials):
        instruction = np.zeros(np.shape(allowed))
        for _ in range(n_epochs - 1):  # the last epoch's run is the one that is kept
            instruction -= rate * np.where(
                allowed, gradients(network, task, instruction).instruction, 0
            )
        network.run(task.inputs, start=task.start, instruction=instruction)
        amplitudes.append(instruction[np.asarray(allowed, bool)])
        losses.append(task.loss(network))
    return np.array(amplitudes), np.array(losses)


def train_weights(
    network: PrismNetwork,
    task: Task,
    *,
    eprop: bool = False,
    n_epochs: int = 400,
    rate: float = 0.01,
) -> np.ndarray:
    """Gradient descent on static weights, by BPTT or e-prop.

    Parameters
    ----------
    network, task
        The learner, whose weights change, and its trial.
    eprop
        Let errors flow back through the leak alone, as e-prop does.
    n_epochs, rate
        Steps of gradient descent, and its learning rate.

    Returns
    -------
    numpy.ndarray
        Each epoch's loss.
    """
    losses = []
    for _ in range(n_epochs):
        found = gradients(network, task, eprop=eprop)
        network.weights -= rate * found.weights
        losses.append(found.loss)
    return np.array(losses)
