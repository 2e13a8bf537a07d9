"""PRISM's compiled steps: features, the forward pass, and the one backward pass."""

from typing import NamedTuple

import numpy as np

from corrnet._kernels.compiling import summing
from corrnet.models._algebra import add_outer, combine, multiply, tanh


class Features(NamedTuple):
    """ψ = scale (offset + tanh(Jx + bias)), for the `n_winners` largest inputs if that is not 0."""

    projection: np.ndarray  # J, transposed: (base unit, feature)
    bias: np.ndarray
    offset: float
    scale: float
    n_winners: int


class Circuit(NamedTuple):
    """The fixed part of a network."""

    features: Features
    recurrent: np.ndarray  # J_base
    output: np.ndarray  # C
    leak: float  # dt / τ
    dt: float


class Window(NamedTuple):
    """The weights of the states before and after an instructive signal."""

    past: np.ndarray  # from its own step backward
    future: np.ndarray  # from the next step onward
    decay: float  # if not 0, an exponential trace with this ratio replaces `past`


@summing
def activate(features: Features, values: np.ndarray) -> None:
    """Turn one state's Jx into ψ, in place."""
    offset, scale, bias = features.offset, features.scale, features.bias
    if features.n_winners:  # ranked before tanh, which saturates into ties
        losers = np.argpartition(-values, features.n_winners - 1)[features.n_winners :]
        values[losers] = 0
    for index in range(len(values)):
        values[index] = scale * (offset + tanh(values[index] + bias[index]))


@summing
def activate_rows(features: Features, values: np.ndarray) -> np.ndarray:
    """`activate` each row."""
    for row in range(len(values)):
        activate(features, values[row])
    return values


@summing
def _encode(features: Features, x: np.ndarray, psi: np.ndarray) -> None:
    combine(x, features.projection, psi)
    activate(features, psi)


@summing
def forward(
    circuit: Circuit,
    weights: np.ndarray,
    states: np.ndarray,
    drive: np.ndarray,
    instruction: np.ndarray,
    window: Window,
) -> None:
    """Fill `states` from its first row. The `weights` learn if there is an instruction."""
    n_base, (n_outputs, n_features) = states.shape[1], weights.shape
    psi, trace, earlier = np.empty(n_features), np.zeros(n_features), np.empty(n_features)
    read, fed, rates, recurrent = (
        np.empty(n_outputs),
        np.empty(n_base),
        np.empty(n_base),
        np.empty(n_base),
    )
    _encode(circuit.features, states[0], psi)
    for step in range(1, len(states)):
        multiply(weights, psi, read)
        multiply(circuit.output, read, fed)
        for unit in range(n_base):
            rates[unit] = tanh(states[step - 1, unit])
        multiply(circuit.recurrent, rates, recurrent)
        for unit in range(n_base):
            total = recurrent[unit] + fed[unit] + drive[step, unit] - states[step - 1, unit]
            states[step, unit] = states[step - 1, unit] + circuit.leak * total
        _encode(circuit.features, states[step], psi)  # plasticity sees the new state
        if not len(instruction):
            continue
        if window.decay:
            trace += (1 - window.decay) * (psi - trace)
        if instruction[step].any():
            if window.decay:
                add_outer(weights, circuit.dt, instruction[step], trace)
            for back in range(0 if window.decay else min(len(window.past), step)):
                _encode(circuit.features, states[step - back], earlier)
                add_outer(weights, circuit.dt * window.past[back], instruction[step], earlier)
        for ahead in range(1, min(len(window.future) + 1, step)):
            if instruction[step - ahead].any():
                add_outer(
                    weights, circuit.dt * window.future[ahead - 1], instruction[step - ahead], psi
                )


@summing
def backward(
    circuit: Circuit,
    weights: np.ndarray,
    states: np.ndarray,
    errors: np.ndarray,
    instruction: np.ndarray,
    through_feedback: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The loss's gradients by the first weights and by the instruction, from its `errors` by state.

    `weights` are those at the end, and are wound back. Without `through_feedback`, errors flow
    back through the leak alone, which is e-prop.
    """
    by_weights, by_instruction = np.zeros_like(weights), np.zeros_like(instruction)
    psi, upstream, by_read = (
        np.empty(weights.shape[1]),
        np.empty(weights.shape[1]),
        np.empty(len(weights)),
    )
    adjoint, pulled = errors[-1].copy(), np.empty(states.shape[1])
    _encode(circuit.features, states[-1], psi)
    for step in range(len(states) - 1, 0, -1):
        multiply(by_weights, psi, by_instruction[step])
        if instruction[step].any():
            combine(instruction[step] * circuit.dt, by_weights, upstream)
            _pull_back(circuit.features, psi, upstream, pulled)
            adjoint += pulled
            add_outer(weights, -circuit.dt, instruction[step], psi)
        _encode(circuit.features, states[step - 1], psi)
        combine(adjoint * circuit.leak, circuit.output, by_read)
        add_outer(by_weights, 1.0, by_read, psi)
        earlier = (1 - circuit.leak) * adjoint + errors[step - 1]
        if through_feedback:
            combine(adjoint, circuit.recurrent, pulled)
            earlier += circuit.leak * pulled * (1 - np.tanh(states[step - 1]) ** 2)
            combine(by_read, weights, upstream)
            _pull_back(circuit.features, psi, upstream, pulled)
            earlier += pulled
        adjoint = earlier
    return by_weights, by_instruction * circuit.dt


@summing
def _pull_back(features: Features, psi: np.ndarray, upstream: np.ndarray, out: np.ndarray) -> None:
    """A gradient by ψ, which is overwritten, as one by the state."""
    inverse = 1 / features.scale
    for index in range(len(psi)):
        value = psi[index] * inverse - features.offset
        silent = features.n_winners > 0 and psi[index] == 0
        upstream[index] *= 0.0 if silent else features.scale * (1 - value * value)
    multiply(features.projection, upstream, out)
