"""SPLiT as a contender in the fit: its outputs learn to reproduce the inputs."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from corrnet.models._inputs import keep
from corrnet.models._synapses import RANGES
from corrnet.models.interface import Design, Learning, Parameters, UnstableError, learning_scenarios
from corrnet.models.split.network import SplitNetwork
from corrnet.settings import NonNegative

STEPS_A_STIMULUS = 25
TOLERANCE, MAX_STEPS = 1e-5, 300  # the first is a share of the largest feedback


class SplitParameters(Learning):
    """Parameters of SPLiT on recorded inputs."""

    learning_rate: NonNegative = 0.01
    """The decoder's rate."""
    strength: NonNegative = 1.5
    """The gain of the random recurrent weights."""
    n_dimensions: int = Field(10, ge=1, le=20)
    """Of the manifold; the outputs have no more."""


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
            seed=int(rng.integers(2**63)),
        )
        for today, lessons, recorded in rates.days(design, inputs, for_inputs):
            if rates.network_drift:
                network.turn_manifold(np.degrees(np.arccos(keep(rates.network_drift))))
            if len(lessons) and network.run(lessons, hold=STEPS_A_STIMULUS, restart=True).diverged:
                raise UnstableError("SPLiT's decoder diverged. Lower `learning_rate`.")
            if recorded:
                drive = design.trials(today, for_trials)
                yield steady_outputs(network, drive.reshape(len(drive), -1)).reshape(drive.shape)


def steady_outputs(network: SplitNetwork, targets: np.ndarray) -> np.ndarray:
    """A constrained network's outputs once it has settled under each column of `targets`."""
    circuit, rule = network.circuit, network.rule
    manifold, recurrent = circuit.manifold.astype(np.float32), circuit.recurrent.astype(np.float32)
    coordinates = fed = circuit.feedback.astype(np.float32) @ targets
    for _ in range(MAX_STEPS):
        before = coordinates
        coordinates = recurrent @ (manifold @ np.tanh(manifold.T @ coordinates)) + fed
        if np.abs(coordinates - before).max() <= TOLERANCE * np.abs(fed).max():
            break
    else:
        raise UnstableError("The SPLiT network did not reach a steady state. Lower `strength`.")
    centred = circuit.manifold - circuit.manifold.mean(axis=1, keepdims=True)
    return (rule.weights.T @ rule.mixing @ rule.basis @ centred.T).astype(np.float32) @ coordinates
