"""A step of PRISM with 2 base units and 2,000 features: python benchmarks/prism_speed.py."""

import timing  # isort: skip

import numpy as np

from corrnet import prism
from corrnet.papers.prism import cases

N_TRIALS = 30
network, task = prism.PrismNetwork(), cases.hold_task(500)
network.add_supports(*cases.line_attractor(network))


def plain() -> None:
    """One trial's forward steps in NumPy, with the weights frozen."""
    projection, weights = network.circuit.features.projection.T.copy(), network.weights.T.copy()
    x, base, identity = np.ones(2), np.zeros((2, 2)), np.eye(2)
    for u in task.inputs[1:]:
        psi = (1 + np.tanh(projection @ x)) / np.sqrt(2 * len(projection))
        x = x + 0.1 * (-x + base @ np.tanh(x) + identity @ (weights.T @ psi) + identity @ u)


if __name__ == "__main__":
    batch, instruction = np.tile(task.inputs, (N_TRIALS, 1, 1)), 100.0 * cases.after_cues(0)
    baseline, batched, training = np.divide(
        timing.seconds(
            plain,
            lambda: network.run(batch, start=1),
            lambda: prism.gradients(network, task, instruction),
        ),
        len(task.inputs),
    )
    print(timing.HEADER)
    timing.show("a step of each of 30 trajectories", batched / N_TRIALS, baseline, "4x")
    timing.show("a training step, forward and backward", training, baseline, "0.5x")
