"""Symmetric recurrent weights under drift and the Hebbian rule."""

from collections.abc import Callable, Iterator

import numpy as np
from pydantic import Field
from scipy.linalg import blas, lapack

from corrnet._kernels.compiling import summing
from corrnet._kernels.pairs import count_pairs, square, upper
from corrnet.models._algebra import dot
from corrnet.models._inputs import keep
from corrnet.models.interface import Design, Scenario, UnstableError
from corrnet.settings import Fraction, NonNegative, Options

# Lower ends keep a scenario from becoming the simpler one without that mechanism.
RANGES = {
    "input_drift": (0.15, 1.2),
    "network_drift": (0.15, 1.2),
    "hebbian_rate": (0.05, 0.7),
    "strength": (0.2, 0.95),
}
SCENARIOS = (
    Scenario("input drift", ["input_drift", "strength"], False),
    Scenario("network drift", ["network_drift", "strength"], False),
    Scenario("input and network drift", ["input_drift", "network_drift", "strength"], False),
    # With nothing to track, any rate has converged by the first day.
    Scenario("Hebb alone", ["strength"], True, {"hebbian_rate": 0.3}, "frozen Hebb-shaped weights"),
    Scenario("input drift + Hebb", ["input_drift", "hebbian_rate", "strength"], True),
    Scenario(
        "network drift + Hebb",
        ["network_drift", "hebbian_rate", "strength"],
        True,
        twin="lasting fluctuation",
    ),
    Scenario("both drifts + Hebb", list(RANGES), True),
    Scenario("learning off after burn-in", list(RANGES), False, {"learning": False}),
)


class Synapses(Options):
    """The parameters that the linear and the balanced network share."""

    input_drift: NonNegative = 0
    """Drift of the inputs in one update, in units of their SD."""
    network_drift: NonNegative = 0
    """The same for the weights."""
    hebbian_rate: Fraction = 0
    """How far one update moves the weights toward the Hebbian term."""
    learning: bool = True
    """Whether the Hebbian rule goes on after the burn-in."""
    strength: NonNegative = 0.85
    """The largest eigenvalue of the weights; under 1."""
    connectivity: float = Field(1, gt=0, le=1)
    """The share of pairs with a synapse; only those change."""
    fluctuation: NonNegative = 0
    """SD, relative to the weights, of a fluctuation around them that leaves no trace in them."""
    persistence: Fraction = 0
    """That fluctuation's correlation across one update; 0 is new each day."""

    def check_stable(self) -> None:
        """Refuse a strength at which activity would grow without bound."""
        if self.strength >= 1:
            raise UnstableError(
                f"`strength` is {self.strength}: with an eigenvalue of 1 or more, activity grows "
                "without bound and there is no steady state. Use a value under 1."
            )


def recorded_weights(
    inputs: np.ndarray,
    design: Design,
    rates: Synapses,
    rng: np.random.Generator,
    activity: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each recorded day's inputs and weights, the latter with unit SD and no self-connections.

    An update is the Hebbian step, network drift and input drift, in that order. The Hebbian term
    is made of the inputs, or of `activity(weights, inputs)`. Neither step depends on the weights'
    scale, so the networks set their strength on recorded days only.
    """
    n, for_inputs = len(inputs), rng.spawn(1)[0]
    path = design.inputs(inputs, rates.input_drift, for_inputs)
    n_pairs, no_self = count_pairs(n), np.zeros(n, np.float32)
    synapses = (
        np.flatnonzero(rng.random(n_pairs) < rates.connectivity)
        if rates.connectivity < 1
        else slice(None)
    )
    all_pairs, products = np.zeros(n_pairs, np.float32), np.empty((n, n), np.float32)
    n_synapses = len(all_pairs[synapses])

    def noise() -> np.ndarray:
        return design.normal((n_synapses,), rng)

    def matrix(values: np.ndarray) -> np.ndarray:
        all_pairs[synapses] = values / _spread(values)
        return square(all_pairs, no_self, np.empty((n, n), np.float32))

    weights, fluctuation, imprint = noise().copy(), noise().copy(), None
    # Drift alone is stationary from the start, so it needs no burn-in.
    for step in range(0 if rates.hebbian_rate else design.burn_in, len(path)):
        if step and rates.hebbian_rate and (rates.learning or step <= design.burn_in):
            if imprint is None or rates.input_drift or activity:
                patterns = activity(matrix(weights), path[step - 1]) if activity else path[step - 1]
                blas.ssyrk(1, patterns.T, 0, products.T, trans=1, lower=1, overwrite_c=True)
                imprint = upper(products)[synapses]
            scale = rates.hebbian_rate * _spread(weights) / _spread(imprint)
            _mix(weights, 1 - rates.hebbian_rate, imprint, scale)
        if rates.network_drift:
            drift(weights, noise(), keep(rates.network_drift), _spread(weights))
        if rates.fluctuation and step > design.burn_in:
            drift(fluctuation, noise(), rates.persistence, 1.0)
        if step - design.burn_in in design.updates:
            size = rates.fluctuation * _spread(weights)
            yield path[step], matrix(weights + size * fluctuation if size else weights)


def largest_eigenvalue(matrix: np.ndarray) -> float:
    """Of a symmetric matrix, by Lanczos's method: a few dozen products, not a full solver."""
    n_steps = min(len(matrix), round(8 * len(matrix) ** (1 / 3)))
    start = np.cos(np.arange(len(matrix), dtype=np.float32) ** 2)  # any vector without structure
    vectors = np.array([np.zeros_like(start), start / np.linalg.norm(start), start])
    diagonal, beside = np.zeros((2, n_steps))
    count = _lanczos(matrix, *vectors, diagonal, beside)
    return float(lapack.dsterf(diagonal[:count], beside[: max(count - 1, 1)])[0][-1])


@summing
def _lanczos(
    matrix: np.ndarray,
    previous: np.ndarray,
    current: np.ndarray,
    following: np.ndarray,
    diagonal: np.ndarray,
    beside: np.ndarray,
) -> int:
    """Fill a tridiagonal matrix from the unit vector `current`, and return its size."""
    largest = 0.0
    for step in range(len(diagonal)):
        np.dot(matrix, current, following)
        _mix(following, 1.0, previous, -beside[step - 1])
        diagonal[step] = along = dot(following, current)
        _mix(following, 1.0, current, -along)
        beside[step] = length = np.sqrt(dot(following, following))
        largest = max(largest, abs(along))
        if length <= 1e-5 * largest:  # nothing is left to explore
            return step + 1
        _mix(previous, 0.0, following, 1 / length)
        previous, current = current, previous
    return len(diagonal)


@summing
def _spread(values: np.ndarray) -> float:
    """The SD, or 1 if there is none to divide by."""
    total = squares = 0.0
    for index in range(len(values)):
        value = np.float64(values[index])
        total += value
        squares += value * value
    count = max(len(values), 1)
    return np.sqrt(max(squares / count - (total / count) ** 2, 0)) or 1.0


@summing
def _mix(values: np.ndarray, own: float, others: np.ndarray, share: float) -> None:
    """`values = own * values + share * others`, in one pass."""
    first, second = np.float32(own), np.float32(share)
    for index in range(len(values)):
        values[index] = first * values[index] + second * others[index]


def drift(values: np.ndarray, fresh: np.ndarray, correlation: float, spread: float) -> None:
    """Move flat `values`, whose SD is `spread`, one step in place, with standard normal noise."""
    _mix(values, float(correlation), fresh, spread * (1 - correlation**2) ** 0.5)
