"""How a claim's criterion is applied to each seed of an experiment and of its control.

The paper's prose gives no errors, so the thresholds are ours.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.papers.claims import Claim, over_seeds
from corrnet.papers.points import shown
from corrnet.papers.split.bench import Control

LEARNT = 0.01  # an online MSE: a fiftieth of what a silent output scores on a sine
ALIKE = 2  # errors within this factor are alike
CLEARLY = 1.2  # the least factor that counts as a rise

Curves = dict[Any, dict]  # by part, control, figure, panel, series and variant: the value at each x


class Seed(NamedTuple):
    """One seed's results. What its control did not change is read from the experiment."""

    curves: Curves
    part: int
    control: Control
    variant: str

    def __call__(self, figure: str, panel: str, series: Sequence[str], *xs: object) -> np.ndarray:
        """The values (series, x), at every x unless some are given."""
        rows = []
        for name in series:
            keys = (
                (self.part, control, figure, panel, name, variant)
                for control in (self.control, Control.NONE)
                for variant in (self.variant, "")
            )
            curve = next(self.curves[key] for key in keys if key in self.curves)
            rows.append([curve[x] for x in xs or curve])
        return np.array(rows)


class Check(NamedTuple):
    """A claim, the values that it `reads` from a seed, and whether it `holds` for those values."""

    claim: str
    measure: str
    reads: Callable[[Seed], Any]
    holds: Callable[[np.ndarray], Any]
    control: Control

    def values(self, curves: Curves, control: Control, variant: str = "online") -> np.ndarray:
        """Those of every seed, (seed, value)."""
        parts = sorted({key[0] for key in curves})
        return np.array([np.ravel(self.reads(Seed(curves, p, control, variant))) for p in parts])

    def judge(self, curves: Curves) -> Claim:
        """Its row of the table, which shows the medians over seeds."""
        found, control = (self.values(curves, each) for each in (Control.NONE, self.control))
        frozen = self.values(curves, Control.NONE, "frozen")
        text = shown(np.median(found, axis=0))
        if not np.array_equal(frozen, found):
            text += f" (frozen {shown(np.median(frozen, axis=0))})"
        held, control_held = ([self.holds(row) for row in each] for each in (found, control))
        return over_seeds(self.claim, self.measure, text, held, self.control.value, control_held)


def curves_of(points: pd.DataFrame) -> Curves:
    """The table of points, for look-up."""
    curves: Curves = {}
    columns = ["part", "control", "figure", "panel", "series", "variant", "x", "value"]
    for *key, x, value in points[columns].itertuples(index=False):
        curves.setdefault(tuple(key), {})[x] = value
    return curves


def cells(figure: str, panel: str, series: Sequence[str], *xs: object) -> Callable[[Seed], Any]:
    """Read these values as they are."""
    return lambda at: at(figure, panel, series, *xs)


def all_learnt(errors: np.ndarray) -> bool:
    """Whether every error is low."""
    return errors.max() < LEARNT


def none_learnt(errors: np.ndarray) -> bool:
    """Whether no error is low."""
    return errors.min() > LEARNT


def only_last_learnt(errors: np.ndarray) -> bool:
    """Whether the last error is low, and no other."""
    return none_learnt(errors[:-1]) and all_learnt(errors[-1:])


def rising(values: np.ndarray) -> bool:
    """Whether each value exceeds the one before, and the last clearly exceeds the first."""
    return bool((np.diff(values) > 0).all() and values[-1] > CLEARLY * values[0])


def alike(rows: np.ndarray) -> bool:
    """Whether the errors in each row are alike."""
    return (rows.max(axis=-1) < ALIKE * rows.min(axis=-1)).all()
