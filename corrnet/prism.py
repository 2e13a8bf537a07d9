"""PRISM's public names: `from corrnet import prism`."""

from corrnet.fit.flow import fit_trajectories
from corrnet.models.prism.imitation import imitate
from corrnet.models.prism.network import PrismNetwork, exponential_window, finite_window
from corrnet.models.prism.supports import (
    Supports,
    fit_flow,
    infinite_kernel,
    run_dual,
    supports_of,
    teach,
)
from corrnet.models.prism.training import Task, gradients, train_instructor, train_weights

__all__ = [
    "PrismNetwork",
    "Supports",
    "Task",
    "exponential_window",
    "finite_window",
    "fit_flow",
    "fit_trajectories",
    "gradients",
    "imitate",
    "infinite_kernel",
    "run_dual",
    "supports_of",
    "teach",
    "train_instructor",
    "train_weights",
]
