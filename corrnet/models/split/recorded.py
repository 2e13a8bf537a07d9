"""SPLiT as a contender in the fit: its outputs learn to reproduce the inputs."""

from collections.abc import Callable, Iterator

import numpy as np
from pydantic import Field
from scipy.linalg import helmert

from corrnet._kernels.compiling import summing
from corrnet.models._algebra import tanh_in_place
from corrnet.models._inputs import batches, keep
from corrnet.models._synapses import RANGES
from corrnet.models.interface import Design, Learning, Parameters, UnstableError, learning_scenarios
from corrnet.models.split._dynamics import DIVERGED, Circuit, Signals, step
from corrnet.models.split._dynamics import Split as SplitRule
from corrnet.models.split.network import SplitNetwork, orthonormal_rows
from corrnet.settings import NonNegative

STEPS_A_STIMULUS = 25
TOLERANCE, MAX_STEPS = 1e-5, 300  # the first is a share of the largest feedback
# At the network's default, the basis would undo a day's turn within that day, which leaves
# `network_drift` no effect, and a stimulus that drives most neurons would unsettle Oja's rule.
BASIS_RATE = 0.001


class SplitParameters(Learning):
    """Parameters of SPLiT on recorded inputs."""

    learning_rate: NonNegative = 0.01
    """The decoder's rate."""
    strength: NonNegative = 1.5
    """The gain of the random recurrent weights."""
    n_dimensions: int = Field(10, ge=1, le=20)
    """Of the manifold; the outputs have no more, so the paper's 3 would be too few for a field."""


class Split:
    """The outputs of a constrained network that receives each stimulus as feedback."""

    name = "split"
    parameters = {name: RANGES[name] for name in ("input_drift", "network_drift")} | {
        "learning_rate": (0.002, 0.03),
        "strength": (0.5, 2.5),
    }
    scenarios = learning_scenarios("SPLiT", list(parameters))

    def simulate(
        self, inputs: np.ndarray, design: Design, parameters: Parameters, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield each recorded day."""
        rates = SplitParameters.check(dict(parameters), "split")
        for_inputs, for_trials = rng.spawn(2)
        network = SplitNetwork(
            n_outputs=len(inputs),
            n_dimensions=rates.n_dimensions,
            feedback=len(inputs) ** -0.5,  # as strong as that of one output, or Oja's rule diverges
            gain=rates.strength,
            noise=0,
            rate=rates.learning_rate,
            basis_rate=BASIS_RATE,
            seed=int(rng.integers(2**63)),
        )
        for today, lessons, recorded in rates.days(design, inputs, for_inputs):
            if rates.network_drift:
                network.turn_manifold(np.degrees(np.arccos(keep(rates.network_drift))))
            for stimuli, order in batches(lessons):
                learn(network, stimuli, order)
            if recorded:
                drive = design.trials(today, for_trials)
                yield steady_outputs(network, drive.reshape(len(drive), -1)).reshape(drive.shape)


def learn(network: SplitNetwork, stimuli: np.ndarray, order: np.ndarray) -> None:
    """Learn as `network.run(stimuli[order], hold=STEPS_A_STIMULUS, restart=True)` would.

    Without noise, activity does not depend on learning, so all stimuli run at once. The basis then
    moves only within the span of itself and the manifold, and the decoder within that of itself
    and the stimuli. The rule runs in the few coordinates of those spans.
    """
    circuit, rule, k = network.circuit, network.rule, network.options.n_dimensions
    fed, recurrent_input = (stimuli @ circuit.feedback.T).astype(np.float32), _input(circuit)
    path = [fed]
    for _ in range(STEPS_A_STIMULUS):
        path.append(path[-1] + circuit.leak * (recurrent_input(path[-1]) + fed - path[-1]))
    # The rule subtracts the units' mean, so the uniform pattern must be uniform in the span too.
    spanned = np.vstack([np.ones(network.options.n_units), rule.basis, circuit.manifold])
    span = helmert(len(spanned), full=True).T @ orthonormal_rows(spanned)
    activity = np.stack(path[1:], axis=1) @ (circuit.manifold @ span.T)
    outputs = np.vstack([rule.weights, stimuli])
    small = rule._replace(
        weights=np.eye(k, len(outputs)),
        basis=rule.basis @ span.T,
        vectors=np.empty((2, len(span))),
        error=np.empty(len(outputs)),
    )
    _teach(small, activity, np.eye(len(outputs))[k:], order)
    rule.weights[:], rule.basis[:] = small.weights @ outputs, small.basis @ span
    if not np.square(rule.weights).sum() < DIVERGED:
        raise UnstableError("SPLiT's decoder diverged. Lower `learning_rate`.")


@summing
def _teach(rule: SplitRule, activity: np.ndarray, targets: np.ndarray, order: np.ndarray) -> None:
    """Step the rule through the (stimulus, step, unit) `activity`, one stimulus after another."""
    x, y = np.empty(activity.shape[2]), np.empty(targets.shape[1])
    for stimulus in order:
        now = Signals(x, x, x, targets[stimulus], y, x)  # this rule reads x and the target
        for moment in range(activity.shape[1]):
            for unit in range(len(x)):
                x[unit] = activity[stimulus, moment, unit]
            step(rule, now, True, None)  # type: ignore[arg-type]  # nor any noise


def _input(circuit: Circuit) -> Callable[[np.ndarray], np.ndarray]:
    """The recurrent input as a function of rows of activity, both in the manifold's coordinates."""
    manifold = circuit.manifold.astype(np.float32)
    back = (circuit.manifold.T @ circuit.recurrent.T).astype(np.float32)
    return lambda coordinates: tanh_in_place(coordinates @ manifold) @ back


def steady_outputs(network: SplitNetwork, targets: np.ndarray) -> np.ndarray:
    """A constrained network's outputs once it has settled under each column of `targets`."""
    circuit, rule = network.circuit, network.rule
    coordinates = fed = targets.T @ circuit.feedback.T.astype(np.float32)
    recurrent_input, tolerance = _input(circuit), TOLERANCE * np.abs(fed).max()
    for _ in range(MAX_STEPS):
        before, coordinates = coordinates, recurrent_input(coordinates) + fed
        if np.abs(coordinates - before).max() <= tolerance:
            break
    else:
        raise UnstableError("The SPLiT network did not reach a steady state. Lower `strength`.")
    centred = circuit.manifold - circuit.manifold.mean(axis=1, keepdims=True)
    readout = rule.weights.T @ (rule.mixing @ rule.basis @ centred.T)
    return readout.astype(np.float32) @ coordinates.T
