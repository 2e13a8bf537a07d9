"""What SPLiT's experiments share: their controls, and how a network is scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

from corrnet.models.split.network import RATES, SplitNetwork
from corrnet.papers.points import Point

NETWORKS = "constrained", "unconstrained"
OTHER_RULES = tuple(rule for rule in RATES if rule != "split")
RIVALS = tuple(rule for rule in OTHER_RULES if rule != "force")  # the six of Fig. 8


class Control(StrEnum):
    """What is changed when an experiment is run again without its effect."""

    NONE = ""
    NO_LEARNING = "no learning"
    DEAD_OUTPUT = "the constrained network's output is dead"
    NO_FEEDBACK = "no feedback"
    WITH_FEEDBACK = "the feedback is left on"
    NO_CONSTRAINT = "a second unconstrained network replaces the constrained one"
    MATCHED = "a second network of matched variance replaces the constrained one"
    FIXED_BASIS = "the basis is fixed"
    STILL = "the manifold does not move"
    ALL_WITHIN = "every perturbation stays within the manifold"
    CLEAN = "the targets have no noise"
    TAUGHT = "every rule is fed the target"
    SPLIT_INSTEAD = "SPLiT replaces the rule"


# The controls that only set a network's options; an experiment applies the others itself.
OVERRIDES: dict[Control, dict[str, Any]] = {
    Control.NO_LEARNING: {"rate": 0},
    Control.DEAD_OUTPUT: {"rate": 0},
    Control.NO_FEEDBACK: {"feedback": 0},
    Control.WITH_FEEDBACK: {"feedback": 1},
    Control.NO_CONSTRAINT: {"constrained": False},
    Control.FIXED_BASIS: {"basis_rate": 0},
    Control.STILL: {"drift": 0},
    Control.SPLIT_INSTEAD: {"rule": "split"},
}


@dataclass(frozen=True)
class Bench:
    """One seed at one size, as an experiment or as one of its controls."""

    seed: int
    part: int
    full: bool
    control: Control = Control.NONE

    @property
    def seconds(self) -> int:
        """How long a periodic target is trained."""
        return 8 if self.full else 3

    @property
    def kinds(self) -> tuple[str, ...]:
        """Which of `NETWORKS` to run; some controls leave the unconstrained one as it was."""
        one_sided = self.control in (Control.NO_CONSTRAINT, Control.DEAD_OUTPUT)
        return NETWORKS[:1] if one_sided else NETWORKS

    @property
    def is_example(self) -> bool:
        """Whether the figures show this run's traces."""
        return not self.part and not self.control

    def network(
        self, kind: str = "constrained", rule: str = "split", number: int = 0, **options: Any
    ) -> SplitNetwork:
        """A new network of one of `NETWORKS`; each `number` has weights of its own."""
        # A copy of the unconstrained network could not differ from it, and so would test nothing.
        seed = self.seed + 2 * number + (self.control in (Control.NO_CONSTRAINT, Control.MATCHED))
        options |= {"constrained": kind == "constrained", "rule": rule, "seed": seed}
        return SplitNetwork(**options | OVERRIDES.get(self.control, {}))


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


def activity_basis(activity: Any, n_dimensions: int) -> np.ndarray:
    """The leading directions of a window of (step, unit) activity."""
    if not np.isfinite(activity).all():
        return np.full((activity.shape[1], n_dimensions), np.nan)
    return np.linalg.svd(activity - activity.mean(axis=0), full_matrices=False)[2][:n_dimensions].T
