"""The figure of each field's quality on each day."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba

from corrnet.plot.layout import Panel, Theme, UndrawnFigure, day_axis, grid, wrapped
from corrnet.plot.registry import report_figure
from corrnet.plot.style import MARKERS
from corrnet.presenting.rows import where
from corrnet.presenting.words import response_unit, told_apart
from corrnet.results.analysis import Analysis

BY_DAY = {
    "n_kept": ("Cells kept", "Cells kept."),
    "n_tracked": ("Cells tracked", "Those also kept in the next session."),
    "tuning_reliability": (
        "Tuning reliability",
        "The correlation of tuning curves between halves of the trials.",
    ),
    "signal_strength": ("Signal strength\n({unit})", "The SD of tuning without measurement noise."),
    "signal_floor": ("Ceiling of SC", "The Spearman correlation of SC between the halves."),
    "noise_floor": ("Ceiling of NC", "The Spearman correlation of NC between the halves."),
    "match_score": (
        "Match score",
        "The share of other cells that resemble a cell less than its match in the next session "
        "does; near chance, cells are mismatched or tuning remapped fully.",
    ),
}
TRACKED = (
    "Tuning reliability of the cells that were tracked into the next session, against those lost."
)
CHANCE = 0.5
MAX_OPAQUE = 24  # fields


@report_figure("Quality of each field on each day", "quality", folded=True)
def quality(analysis: Analysis) -> UndrawnFigure:
    """Draw each field's cells, reliability and matching on each day.

    Parameters
    ----------
    analysis
        A finished analysis.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    table = analysis.tables["quality"]
    mice, name = list(table["mouse"].unique()), response_unit(analysis)
    panels = [_by_day(table, column, mice, name) for column in BY_DAY]
    several_days = table.duplicated(["mouse", "field"]).any()
    return grid(
        wrapped([*panels, _tracked(table, mice)]),
        "No field has a day with cells; see `exclusions.csv`.",
        f"Each {'line' if several_days else 'dot'} is a field.",
        height=1.7,
    )


def _dots(
    axes: Axes, theme: Theme, rows: pd.DataFrame, x: str, y: str, mice: list[str]
) -> list[Any]:
    """Draw the rows, and return the colour of each."""
    # Many fields fade, so that their density shows, but never so far that an outlier is lost.
    opacity = float(np.clip(MAX_OPAQUE / rows.groupby(["mouse", "field"]).ngroups, 0.12, 1))
    if len(mice) > len(MARKERS):
        axes.plot(rows[x], rows[y], ".", color=theme["other"], alpha=opacity, markeredgewidth=0)
        return [to_rgba(theme["other"], opacity)] * len(rows)
    colors = dict(zip(mice, theme.ordered(len(mice)), strict=True))
    for mouse, name, marker in zip(mice, told_apart(mice), MARKERS, strict=False):
        own = where(rows, mouse=mouse)
        axes.plot(own[x], own[y], marker, color=colors[mouse], markersize=2, alpha=opacity)
        theme.key(name, color=colors[mouse], marker=marker)
    return [to_rgba(colors[mouse], opacity) for mouse in rows["mouse"]]


def _by_day(table: pd.DataFrame, name: str, mice: list[str], unit_name: str) -> Panel | None:
    rows, (label, words) = table.dropna(subset=name), BY_DAY[name]

    def draw(axes: Axes, theme: Theme) -> None:
        colors, points = (
            _dots(axes, theme, rows, "day", name, mice),
            rows[["day", name]].to_numpy(float),
        )
        fields = rows.groupby(["mouse", "field"]).indices.values()
        lines, shades = [points[own] for own in fields], [colors[own[0]] for own in fields]
        axes.add_collection(LineCollection(lines, colors=shades, linewidths=0.6))
        axes.set_ylim(min(0, axes.get_ylim()[0]), 1.08 * max(rows[name].max(), 0) or 1)
        axes.set_ylabel(label.format(unit=unit_name))
        day_axis(axes, rows["day"], "Day")
        if name == "match_score":
            axes.axhline(CHANCE, color=theme["control"], linestyle=":")
            axes.set_ylim(min(0.4, rows[name].min() - 0.05), 1.03)
            theme.key("Chance", "control", linestyle=":")
            if len(doubtful := where(rows, match_doubtful=True)):
                axes.plot(doubtful["day"], doubtful[name], "x", color=theme["other"], markersize=4)
                theme.key("Doubtful match", marker="x")

    return Panel(rows[["mouse", "field", "day", name]], draw, words) if len(rows) else None


def _tracked(table: pd.DataFrame, mice: list[str]) -> Panel | None:
    names = ["lost_reliability", "tracked_reliability"]
    rows = table.dropna(subset=names)

    def draw(axes: Axes, theme: Theme) -> None:
        both = rows[names].to_numpy()
        axes.plot(*[[both.min(), both.max()]] * 2, color=theme["control"], linewidth=0.5)
        _dots(axes, theme, rows, names[0], names[1], mice)
        axes.set(xlabel="Reliability, lost cells", ylabel="Reliability, tracked cells")
        axes.locator_params(nbins=4)

    return Panel(rows[["mouse", "field", "day", *names]], draw, TRACKED) if len(rows) else None
