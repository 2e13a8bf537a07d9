"""Online learning of a reference system, of which only the state is seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from corrnet.errors import InputError
from corrnet.models.prism._dynamics import activate
from corrnet.models.prism.network import PrismNetwork, spread

Field = Callable[[np.ndarray], ArrayLike]  # τ times the velocity at one state


def imitate(
    network: PrismNetwork,
    reference: Field,
    start: ArrayLike,
    duration: float,
    *,
    feedback: float = 5,
    rate: float = 1,
    own: Field | None = None,
    step: float = 0.02,
) -> tuple[np.ndarray, np.ndarray]:
    """Run the network beside a reference, and return the states of each, (step, base unit).

    States and weights are integrated together by fourth-order Runge-Kutta.

    Parameters
    ----------
    network
        The learner, whose weights change.
    reference
        Gives τ times the reference's velocity at one state.
    start
        The first state of both, (base unit,).
    duration, step
        The length of the run and of one step, in the unit of the network's `tau`.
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

    def change(packed: np.ndarray) -> np.ndarray:
        x, z = packed[:n], packed[n : 2 * n]
        weights = packed[2 * n :].reshape(network.weights.shape)
        error = z - x
        activate(features, psi := x @ features.projection)
        learner = (own(x) + output @ (weights @ psi) + feedback * error) / tau
        learning = rate * (error @ output)[:, None] * psi
        return np.concatenate([learner, np.divide(reference(z), tau), learning.ravel()])

    start = spread(start, (n,), "start")
    packed = np.concatenate([start, start, network.weights.ravel()], dtype=float)
    states = np.empty((round(duration / step) + 1, 2 * n))
    states[0] = packed[: 2 * n]
    for row in states[1:]:
        first = change(packed)
        second = change(packed + step / 2 * first)
        third = change(packed + step / 2 * second)
        packed += step / 6 * (first + 2 * (second + third) + change(packed + step * third))
        row[:] = packed[: 2 * n]
    network.weights[:] = packed[2 * n :].reshape(network.weights.shape)
    return states[:, :n], states[:, n:]
