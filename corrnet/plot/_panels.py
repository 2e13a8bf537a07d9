"""Building blocks of the figures."""

from collections.abc import Sequence
from itertools import chain, islice, product
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from corrnet.plot._style import COLORS, DPI, WIDTH, StyledFigure
from corrnet.presenting.words import told_apart
from corrnet.stats.measures import ARROWS

MAX_TICKS, MAX_SLANTED = 10, 5


class Drawing(NamedTuple):
    """A figure and the numbers behind it."""

    figure: Figure
    table: pd.DataFrame


def new_figure(height: float, width: float = WIDTH) -> StyledFigure:
    """An empty figure, in inches, that pyplot knows nothing of."""
    return StyledFigure(figsize=(width, height), dpi=DPI, layout="constrained")


def row_of(place: SubplotSpec, widths: Sequence[float], *, sharey: bool = False) -> list[Axes]:
    """Panels side by side in one row of a grid, with these relative widths."""
    grid = place.subgridspec(1, len(widths), width_ratios=widths)
    return list(np.ravel(np.asarray(grid.subplots(sharey=sharey))))


def letters(count: int) -> list[str]:
    """The names of so many panels: A to Z, then AA and so on."""
    names = (product(ascii_uppercase, repeat=length) for length in range(1, 4))
    return ["".join(name) for name in islice(chain.from_iterable(names), count)]


def letter(panels: Sequence[Axes] | np.ndarray) -> None:
    """Letter panels in order."""
    for name, axes in zip(letters(len(panels)), panels, strict=True):
        axes.annotate(
            name, (0, 1), (-24, 7), "axes fraction", "offset points", size=9, weight="bold"
        )


def stack(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from those of the panels, which a first column names."""
    return pd.concat(parts, names=["panel"]).reset_index("panel").reset_index(drop=True)


def zero_line(axes: Axes) -> None:
    """A faint line at zero."""
    axes.axhline(0, color="0.85", linewidth=0.6, zorder=0)


def bin_axis(axes: Axes, bins: list[str], label: str) -> None:
    """Name the bins along the x axis."""
    shown = thinned(len(bins))
    names = [bins[index] for index in shown]
    axes.set_xticks(shown, names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set(xlabel=label, xlim=(-0.5, len(bins) - 0.5))


def period_axis(axes: Axes, periods: list[str], width: int = 10) -> None:
    """Name the periods along a narrow panel's x axis, upright where slanted names would touch."""
    bin_axis(axes, told_apart(periods, width), "")
    if periods == ["all"]:  # the study names none
        axes.set_xticks([])
    if len(periods) > MAX_SLANTED:
        for label in axes.get_xticklabels():
            label.set(rotation=90, verticalalignment="center", size=5)


def direction_key() -> dict[str, Line2D]:
    """The legend entries of the two directions."""
    return {ARROWS[name]: Line2D([], [], color=color, marker="o") for name, color in COLORS.items()}


def legend_below(figure: Figure, entries: dict[str, Line2D]) -> None:
    """One legend under all panels, where it hides no data."""
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=5)


def day_axis(axes: Axes, days: pd.Series, label: str) -> None:
    """Days along the x axis, with whole numbers if they all are."""
    whole = bool((days % 1 == 0).all())
    axes.locator_params(axis="x", integer=whole, nbins=6, steps=[1, 2, 5, 10], min_n_ticks=1)
    axes.set_xlabel(label)
    if days.nunique() == 1:
        axes.set_xticks(days.unique())


def thinned(count: int, most: int = MAX_TICKS) -> list[int]:
    """At most `most` evenly spaced indices below `count`."""
    return list(range(0, count, -(-count // most)))
