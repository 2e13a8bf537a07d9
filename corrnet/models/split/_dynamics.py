"""The learning rules, and the compiled loop that steps a network under any of them.

A rule is a named tuple, which holds its state, and one compiled `step`. A step reads the activity
`x` out into `y`, and then learns from `target` if asked to. It returns the norm of the change in
the output weights.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from corrnet._kernels.compiling import summing
from corrnet.models._algebra import add_outer, combine, dot, multiply, tanh

EPSILON = 1e-6
STEPS: dict[type, Callable] = {}


class Signals(NamedTuple):
    """What a rule may use in one step. `extra` is input that it adds to the next step."""

    x: np.ndarray
    previous: np.ndarray
    rates: np.ndarray
    target: np.ndarray
    y: np.ndarray
    extra: np.ndarray


def step(rule: Any, now: Signals, learn: bool, rng: np.random.Generator) -> float:
    """Run the step that is registered for the rule's type; only in compiled code."""
    raise NotImplementedError


@overload(step)
def _step_by_type(rule, now, learn, rng):  # type: ignore[no-untyped-def]
    chosen = STEPS[rule.instance_class]
    return lambda rule, now, learn, rng: chosen(rule, now, learn, rng)


def _step_of(kind: type) -> Callable[[Callable], Callable]:
    return lambda function: STEPS.setdefault(kind, summing(function))


class Split(NamedTuple):
    """Oja's rule tracks a basis of the activity, and normalised LMS decodes its coordinates."""

    weights: np.ndarray  # the decoder D, transposed: (dimension, output)
    basis: np.ndarray  # V, transposed: (dimension, unit)
    mixing: np.ndarray  # Q: the decoder reads Qz
    rate: float
    basis_rate: float
    feedback: float  # the amplitude of feedback through V and D, if that form is used
    own_output: bool  # whether that feedback carries the output, and not the target
    coordinates: np.ndarray  # scratch (2, dimension)
    vectors: np.ndarray  # scratch (2, unit)
    error: np.ndarray


@_step_of(Split)
def _split(rule: Split, now: Signals, learn: bool, rng: np.random.Generator) -> float:
    basis, (n_dimensions, n_units) = rule.basis, rule.basis.shape
    z, read, centred, inside = (
        rule.coordinates[0],
        rule.coordinates[1],
        rule.vectors[0],
        rule.vectors[1],
    )
    mean = now.x.sum() / n_units
    for unit in range(n_units):
        centred[unit] = now.x[unit] - mean
    multiply(basis, centred, z)
    multiply(rule.mixing, z, read)
    combine(read, rule.weights, now.y)
    change = 0.0
    if learn and rule.rate:
        for output in range(len(now.y)):
            rule.error[output] = now.target[output] - now.y[output]
        gain = rule.rate / (EPSILON + dot(read, read))
        add_outer(rule.weights, gain, read, rule.error)
        change = gain * np.sqrt(dot(read, read) * dot(rule.error, rule.error))
    if learn and rule.basis_rate:
        # The residual is orthogonal to V, so orthonormalising V + η p zᵀ is a rank-one change too.
        combine(z, basis, inside)
        for unit in range(n_units):
            centred[unit] -= inside[unit]
        pull = rule.basis_rate**2 * dot(centred, centred)
        stretch = np.sqrt(1 + pull * dot(z, z))
        outward, inward = rule.basis_rate / stretch, pull / (stretch * (1 + stretch))
        for unit in range(n_units):
            centred[unit] = outward * centred[unit] - inward * inside[unit]
        add_outer(basis, 1.0, z, centred)
    if rule.feedback:
        multiply(rule.weights, now.y if rule.own_output else now.target, z)
        for dimension in range(n_dimensions):
            z[dimension] *= rule.feedback
        combine(z, basis, now.extra)
    return change


class LeastSquares(NamedTuple):
    """Recursive least squares: FORCE, predictive coding, or the ideal observer."""

    weights: np.ndarray  # (output, unit)
    inverse: np.ndarray  # P; only its lower triangle is kept, one update behind
    vectors: np.ndarray  # (3, unit): the pending update's q and Pv, and scratch
    rate: float
    delayed: bool  # predictive coding reads the state of the step before
    readout: np.ndarray  # the ideal observer's fixed w; its `weights` correct the recurrent input
    injection: np.ndarray  # the pseudo-inverse of that, transposed


@_step_of(LeastSquares)
def _least_squares(
    rule: LeastSquares, now: Signals, learn: bool, rng: np.random.Generator
) -> float:
    observer = len(rule.readout) > 0
    inputs = now.rates if observer else now.previous if rule.delayed else now.x
    multiply(rule.readout if observer else rule.weights, now.x if observer else inputs, now.y)
    change = 0.0
    if learn:
        error, gain = now.target - now.y, _update_inverse(rule.inverse, rule.vectors, inputs)
        add_outer(rule.weights, rule.rate, error, gain)
        change = rule.rate * np.sqrt(dot(error, error) * dot(gain, gain))
    if observer:
        combine(rule.weights @ now.rates, rule.injection, now.extra)
    return change


@summing
def _update_inverse(inverse: np.ndarray, vectors: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Apply the last step's change to P while multiplying by it, in one pass over half of it."""
    gain, product, fresh = vectors[0], vectors[1], vectors[2]
    for row in range(len(inputs)):
        own, value, total = gain[row], inputs[row], 0.0
        for column in range(row):
            entry = inverse[row, column] - own * product[column]
            inverse[row, column] = entry
            total += entry * inputs[column]
            fresh[column] += entry * value
        inverse[row, row] -= own * product[row]
        fresh[row] = total + inverse[row, row] * value
    product[:] = fresh
    gain[:] = fresh / (1 + dot(inputs, fresh))
    return gain


class Delta(NamedTuple):
    """The delta rule, with decay and noise: O-LMS, Bayesian, or continuous learning."""

    weights: np.ndarray
    rate: float
    normalized: bool
    decay: float
    noise: float
    reads_rates: bool


@_step_of(Delta)
def _delta(rule: Delta, now: Signals, learn: bool, rng: np.random.Generator) -> float:
    inputs, squares = now.rates if rule.reads_rates else now.x, 0.0
    multiply(rule.weights, inputs, now.y)
    gain = rule.rate / (EPSILON + dot(inputs, inputs)) if rule.normalized else rule.rate
    for output in range(len(now.y) if learn else 0):
        error = gain * (now.target[output] - now.y[output])
        for unit in range(len(inputs)):
            change = error * inputs[unit] - rule.decay * rule.weights[output, unit]
            change += rule.noise * rng.standard_normal() if rule.noise else 0
            rule.weights[output, unit] += change
            squares += change * change
    return np.sqrt(squares)


class Associative(NamedTuple):
    """A covariance rule about running means, with each output's total strength held at 1."""

    weights: np.ndarray
    rate: float
    mean_state: np.ndarray
    mean_target: np.ndarray


@_step_of(Associative)
def _associative(rule: Associative, now: Signals, learn: bool, rng: np.random.Generator) -> float:
    multiply(rule.weights, now.x, now.y)
    if not learn:
        return 0.0
    before = rule.weights.copy()
    rule.mean_state[:] += rule.rate * (now.x - rule.mean_state)
    rule.mean_target[:] += rule.rate * (now.target - rule.mean_target)
    add_outer(rule.weights, rule.rate, now.target - rule.mean_target, now.x - rule.mean_state)
    for output in range(len(now.y)):
        rule.weights[output] /= np.abs(rule.weights[output]).sum() or 1.0
    return np.sqrt(np.sum((rule.weights - before) ** 2))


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
