"""Online learning of a reference system, of which only the state is seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from corrnet.models.prism.dynamics import activate
from corrnet.models.prism.network import PrismNetwork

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

    Their difference pulls the network along with the gain `feedback`, and is its instructive signal
    at `rate`. With both at zero this tests what was learnt. `own` replaces the network's leak.
    States and weights are integrated together by fourth-order Runge-Kutta.
    """
    n, output, features = network.options.n_base, network.circuit.output, network.circuit.features
    own, tau = own or network.leak, network.options.tau

    def change(packed: np.ndarray) -> np.ndarray:
        x, z, weights = (
            packed[:n],
            packed[n : 2 * n],
            packed[2 * n :].reshape(network.weights.shape),
        )
        error = z - x
        activate(features, psi := x @ features.projection)
        learner = (own(x) + output @ (weights @ psi) + feedback * error) / tau
        return np.concatenate(
            [
                learner,
                np.divide(reference(z), tau),
                (rate * (error @ output)[:, None] * psi).ravel(),
            ]
        )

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
