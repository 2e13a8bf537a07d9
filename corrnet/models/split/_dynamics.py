"""The compiled loop that steps a network under any rule."""

from typing import Any, NamedTuple

import numpy as np

from corrnet._kernels.compiling import summing
from corrnet.models._algebra import combine, dot, multiply, tanh
from corrnet.models.split._rules import Signals, step

DIVERGED = 1e12  # a squared error or activity past which nothing recovers
SOURCES = "target", "output", "nothing"  # what can be fed back


class Circuit(NamedTuple):
    """A network's arrays. A constrained one keeps its weights in the manifold's coordinates."""

    constrained: bool
    recurrent: np.ndarray  # K = UᵀJU, or J
    feedback: np.ndarray  # UᵀB, or B, times the amplitude
    manifold: np.ndarray  # U, transposed
    complement: np.ndarray  # where U turns to
    turn: float  # radians a step
    leak: float  # dt / τ
    noise: float
    last: np.ndarray  # (source, output): each of `SOURCES` at the step before


class Protocol(NamedTuple):
    """What one run does."""

    n_steps: int
    hold: int
    restart: bool
    learn: bool
    source: int  # which of `SOURCES` is fed back


@summing
def advance(
    circuit: Circuit,
    rule: Any,
    now: Signals,
    targets: np.ndarray,
    protocol: Protocol,
    outputs: np.ndarray,
    states: np.ndarray,
    rng: np.random.Generator,
) -> tuple[int, float, float, float]:
    """Run, recording into `outputs` and `states` if they have rows.

    Returns the steps done, and the sums of squared error, update size and drive ratio.
    """
    x, n_rows = now.x, len(circuit.recurrent)
    recurrent, fed, state = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    squares = changes = ratios = 0.0
    adds_input, scratch = True, np.empty(n_rows)
    for index in range(protocol.n_steps):
        row = index // protocol.hold % len(targets)
        for output in range(len(now.target)):
            now.target[output] = targets[row, output]
        if protocol.restart and index % protocol.hold == 0:
            circuit.last[0] = now.target
            multiply(circuit.feedback, now.target, fed)
            _to_units(circuit, fed, x)
            _rates(x, now.rates)
        multiply(circuit.feedback, circuit.last[protocol.source], fed)
        if circuit.constrained:
            multiply(circuit.manifold, now.rates, scratch)
            multiply(circuit.recurrent, scratch, recurrent)
        else:
            np.dot(circuit.recurrent, now.rates, recurrent)
        if adds_input:
            _from_units(circuit, now.extra, scratch)
            fed += scratch
        ratios += np.sqrt(dot(fed, fed) / dot(recurrent, recurrent))
        # White noise projected on the manifold is white noise in its coordinates.
        for entry in range(n_rows if circuit.noise else 0):
            fed[entry] += circuit.noise * rng.standard_normal()
        _from_units(circuit, x, state)
        for entry in range(n_rows):
            state[entry] += circuit.leak * (recurrent[entry] + fed[entry] - state[entry])
        for unit in range(len(x)):
            now.previous[unit] = x[unit]
        _to_units(circuit, state, x)
        _rates(x, now.rates)
        changes += step(rule, now, protocol.learn, rng)
        adds_input = now.extra[0] != 0
        error = _finish(circuit, now)
        if not error + x[0] * x[0] < DIVERGED:
            return index, np.nan, np.nan, np.nan
        squares += error
        if len(outputs):
            outputs[index] = now.y
        if len(states):
            states[index] = x
    return protocol.n_steps, squares, changes, ratios


@summing
def _rates(x: np.ndarray, rates: np.ndarray) -> None:
    for unit in range(len(x)):
        rates[unit] = tanh(x[unit])


@summing
def _to_units(circuit: Circuit, values: np.ndarray, out: np.ndarray) -> None:
    if circuit.constrained:
        combine(values, circuit.manifold, out)
    else:
        for unit in range(len(out)):
            out[unit] = values[unit]


@summing
def _from_units(circuit: Circuit, values: np.ndarray, out: np.ndarray) -> None:
    if circuit.constrained:
        multiply(circuit.manifold, values, out)
    else:
        _to_units(circuit, values, out)


@summing
def _finish(circuit: Circuit, now: Signals) -> float:
    """Remember this step's target and output, turn the manifold, and return the squared error."""
    error = 0.0
    for output in range(len(now.y)):
        circuit.last[0, output], circuit.last[1, output] = now.target[output], now.y[output]
        error += (now.target[output] - now.y[output]) ** 2
    if circuit.turn:
        turn(circuit.manifold, circuit.complement, circuit.turn)
    return error


@summing
def turn(basis: np.ndarray, complement: np.ndarray, angle: float) -> None:
    """Rotate each row of `basis` toward the same row of `complement`, and that one onward."""
    cosine, sine = np.cos(angle), np.sin(angle)
    for row in range(len(basis)):
        for unit in range(basis.shape[1]):
            a, b = basis[row, unit], complement[row, unit]
            basis[row, unit], complement[row, unit] = a * cosine + b * sine, b * cosine - a * sine
