"""Online learning of a reference system, of which only the state is seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from corrnet.errors import InputError
from corrnet.models.prism._dynamics import activate
from corrnet.models.prism.network import PrismNetwork, matrix, spread

Field = Callable[[np.ndarray], ArrayLike]  # τ times the velocity at one state
Inputs = ArrayLike | Callable[[float], ArrayLike]


def imitate(
    network: PrismNetwork,
    reference: Field,
    start: ArrayLike,
    duration: float,
    *,
    inputs: Inputs | None = None,
    feedback: float = 5,
    rate: float = 1,
    own: Field | None = None,
    step: float = 0.02,
) -> tuple[np.ndarray, np.ndarray]:
    """Run the network beside a reference, and return the states of each, (step, base unit).

    Both receive the same input Bu (the paper's Eqs. 8 and 9). States and weights are integrated
    together by fourth-order Runge-Kutta.

    Parameters
    ----------
    network
        The learner, whose weights change.
    reference
        Gives τ times the reference's velocity at one state, without the input.
    start
        The first state of both, (base unit,).
    duration, step
        The length of the run and of one step, in the unit of the network's `tau`.
    inputs
        The input u, which reaches both through the network's `input_weights`; none by default.
        Either a function of time that gives (input,), or an array (step, input) with a row for each
        returned state. As in `run`, a row acts during the step that leads to its state, so row 0
        is ignored.
    feedback, rate
        The difference between the two states pulls the network along with the gain `feedback`, and
        is its instructive signal at `rate`. With both at zero this tests what was learnt.
    own
        A field like `reference`, which replaces the network's leak.
    """
    if not (0 <= duration < np.inf and 0 < step < np.inf):
        raise InputError(f"`duration` is {duration} and `step` is {step}; expected positive times.")
    n, output, features = network.options.n_base, network.circuit.output, network.circuit.features
    own, tau = own or network.leak, network.options.tau

    def change(packed: np.ndarray, drive: np.ndarray) -> np.ndarray:
        x, z = packed[:n], packed[n : 2 * n]
        weights = packed[2 * n :].reshape(network.weights.shape)
        error = z - x
        activate(features, psi := x @ features.projection)
        learner = (own(x) + output @ (weights @ psi) + drive + feedback * error) / tau
        learning = rate * (error @ output)[:, None] * psi
        return np.concatenate([learner, (drive + reference(z)) / tau, learning.ravel()])

    start = spread(start, (n,), "start")
    packed = np.concatenate([start, start, network.weights.ravel()], dtype=float)
    states = np.empty((round(duration / step) + 1, 2 * n))
    states[0] = packed[: 2 * n]
    drives = _drives(network, inputs, len(states) - 1, step)
    with np.errstate(over="ignore", invalid="ignore"):
        for row, (early, middle, late) in zip(states[1:], drives, strict=True):
            first = change(packed, early)
            second = change(packed + step / 2 * first, middle)
            third = change(packed + step / 2 * second, middle)
            fourth = change(packed + step * third, late)
            packed += step / 6 * (first + 2 * (second + third) + fourth)
            row[:] = packed[: 2 * n]
    if not np.isfinite(packed).all():
        raise InputError(
            f"The run diverged with a `step` of {step} and a `tau` of {tau}, so nothing was "
            "learnt. Use a `step` well under `tau` / (1 + `feedback`), and a `reference` that "
            "stays finite."
        )
    network.weights[:] = packed[2 * n :].reshape(network.weights.shape)
    return states[:, :n], states[:, n:]


def _drives(network: PrismNetwork, inputs: Inputs | None, n_steps: int, step: float) -> np.ndarray:
    """Bu at the start, middle and end of each step, as (step, 3, base unit)."""
    n_inputs = network.input_weights.shape[1]
    if inputs is None:
        rows, which = np.zeros((1, n_inputs)), np.zeros((n_steps, 3), int)
    elif callable(inputs):
        values = [np.atleast_1d(inputs(half * step / 2)) for half in range(2 * n_steps + 1)]
        rows = matrix(values, (len(values), n_inputs), "inputs")
        which = 2 * np.arange(n_steps)[:, None] + [0, 1, 2]
    else:
        rows = matrix(inputs, (n_steps + 1, n_inputs), "inputs")
        which = np.arange(n_steps)[:, None] + [1, 1, 1]
    return (rows @ network.input_weights.T)[which]
