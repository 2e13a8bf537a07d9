"""Experiments' results as one long table of points, which figures and claims both read."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

DIVERGED = 1e12  # stands for the error of a run that diverged, so that it counts as the worst


class Point(NamedTuple):
    """One value in a figure's panel. A `series` has a colour, and a `variant` a line style."""

    figure: str
    panel: str
    series: str
    x: float | str
    value: float
    variant: str = ""
    curve: int = 0  # tells apart several paths of one series


def as_table(points: Iterable[Point], **constants: Any) -> pd.DataFrame:
    """The points, with a `diverged` column for those that have no finite value."""
    table = pd.DataFrame(points).astype({"value": float})
    diverged = ~(table["value"].abs() < DIVERGED)
    return table.assign(
        value=table["value"].mask(diverged, DIVERGED), diverged=diverged, **constants
    )


def trace(
    figure: str,
    panel: str,
    series: str,
    x: np.ndarray,
    y: np.ndarray,
    variant: str = "",
    step: int = 1,
) -> list[Point]:
    """Every `step`-th point of a curve."""
    return [
        Point(figure, panel, series, float(a), float(b), variant)
        for a, b in zip(x[::step], y[::step], strict=True)
    ]


def shown(values: Any) -> str:
    """Values for a table of claims, to three significant digits."""
    texts = ("diverged" if x >= DIVERGED / 2 else f"{x:.3g}" for x in np.ravel(values))
    return "; ".join(re.sub("^-", "\N{MINUS SIGN}", text) for text in texts)
