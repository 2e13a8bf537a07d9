"""What SPLiT's experiments share: the readings of the paper, and how a network is scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

from corrnet.models.split.network import DT, SplitNetwork
from corrnet.papers.points import Point

NETWORKS = {"constrained": True, "unconstrained": False}
# Where the prose allows two readings: the options of each rule under the second.
READINGS: dict[str, dict[str, dict[str, Any]]] = {
    "first": {},
    "second": {
        "split": {"feedback_form": "decoder"},
        "olms": {"reads_rates": True},
        "predictive_coding": {"rate": 1},
        "bayesian": {"temperature": 1e-4},
        "continuous": {"weight_noise": 0.05 * DT**0.5},
    },
}


@dataclass(frozen=True)
class Bench:
    """One seed of one reading, at one size."""

    reading: str
    seed: int
    part: int
    full: bool

    @property
    def seconds(self) -> int:
        """How long a periodic target is trained."""
        return 8 if self.full else 3

    def network(
        self, kind: str = "constrained", rule: str = "split", **options: Any
    ) -> SplitNetwork:
        """A new network of one of `NETWORKS`."""
        chosen: dict[str, Any] = READINGS[self.reading].get(rule, {}) | options | {"rule": rule}
        return SplitNetwork(constrained=NETWORKS[kind], seed=self.seed, **chosen)


def errors(
    network: SplitNetwork, target: np.ndarray, clean: np.ndarray | None = None, **options: Any
) -> dict[str, float]:
    """Train on all but the last quarter of a target; score that online, and frozen on a copy.

    Low online error alone is no proof of learning: a fast decoder can chase any slow target.
    """
    split = len(target) * 3 // 4
    network.run(target[:split], **options)
    wanted = target if clean is None else clean
    frozen = network.copy().run(target[split:], **options | {"learn": False}, record="output")
    online = network.run(target[split:], **options, record="output")
    with np.errstate(over="ignore"):
        return {
            name: float(np.mean((run.output - wanted[split:]) ** 2))
            for name, run in (("online", online), ("frozen", frozen))
        }


def scored(
    figure: str, panel: str, series: str, x: float | str, values: dict[str, float]
) -> Iterator[Point]:
    """A point for each of `errors`."""
    return (Point(figure, panel, series, x, value, variant) for variant, value in values.items())


def mean_angle(first: np.ndarray, second: np.ndarray) -> float:
    """The mean principal angle between two sets of columns, in degrees."""
    finite = np.isfinite(first).all() and np.isfinite(second).all()
    return float(np.degrees(subspace_angles(first, second)).mean()) if finite else np.nan


def activity_basis(activity: Any, n_dimensions: int = 10) -> np.ndarray:
    """The leading directions of a window of (step, unit) activity."""
    if not np.isfinite(activity).all():
        return np.full((activity.shape[1], n_dimensions), np.nan)
    return np.linalg.svd(activity - activity.mean(axis=0), full_matrices=False)[2][:n_dimensions].T
