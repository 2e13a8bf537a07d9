"""The correlogram: how alike SC and NC are across days."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.plot._by_mouse import (
    Curve,
    group_labels,
    pooled_lags,
)
from corrnet.plot.layout import Panel, Theme, UndrawnFigure, day_axis, grid, zero_line
from corrnet.plot.registry import report_figure
from corrnet.presenting.rows import where
from corrnet.results.analysis import Analysis

TITLES = {"signal": "SC with SC", "noise": "NC with NC", "cross": "SC with NC"}
WIDTHS = 1, 1, 1.9
LIMITS = -1.05, 1.25  # an estimate without noise has no bounds, and one wild mouse hides the rest
LABEL = "Correlation over pairs"


@report_figure("The correlogram", "lead")
def correlogram(analysis: Analysis) -> UndrawnFigure:
    """Draw how alike SC and NC are across days, in each mouse and over mice.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. Each group of mice gets a row.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    mice = analysis.tables["correlogram"].dropna(subset="correlation")
    by_group = dict(iter(mice.groupby("group")))
    rows = [curve_panels(own) if own["shift"].any() else [] for own in by_group.values()]
    caption = (
        "How alike two sessions' correlations are, without measurement noise but with "
        "population-wide gain, which the verdict removes."
    )
    if "cross" in set(mice["measure"]):
        caption += " If SC leads NC, “SC with NC” is higher on the right."
    return grid(
        rows,
        "The correlogram needs two sessions of a field, in each of which the correlations from two "
        "halves of the trials agree. This study has none.",
        caption,
        height=1.9,
        widths=WIDTHS,
        names=group_labels(by_group),
    )


def curve_panels(mice: pd.DataFrame, style: str = "o-") -> list[Panel | None]:
    """A panel for each of `TITLES`, from rows of `correlogram.csv`."""
    rows = mice.rename(columns={"shift": "x", "correlation": "value"}).assign(unit=mice["mouse"])
    return [_panel(where(rows, measure=measure), measure, style) for measure in TITLES]


def _panel(rows: pd.DataFrame, measure: str, style: str) -> Panel | None:
    if not rows["value"].between(*LIMITS).any():
        return None
    curve, is_cross = Curve(rows, "mouse", pooled_lags(rows["x"])), measure == "cross"

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        curve.draw(axes, theme, measure, style)
        low, high = np.clip(axes.get_ylim(), *LIMITS)
        if not rows["value"].between(*LIMITS).all():
            theme.key("Some noisy estimates lie beyond the axes")
        axes.set(title=f"{TITLES[measure]} ({curve.count})", ylabel=LABEL)
        axes.set_ylim(min(low, -0.02), max(high, 0.02))
        if is_cross:
            axes.axvline(0, color="0.85", linewidth=0.6, zorder=0)
            day_axis(axes, rows["x"], "← NC earlier      Days from SC to NC      NC later →")
        else:
            day_axis(axes, rows["x"], "Days between sessions")
            axes.set_xlim(0, None)

    table = curve.table.rename(columns={"x": "shift", "value": "correlation", "n": "n_mice"})
    same = {name: rows[name].iloc[0] for name in rows.filter(["group", "period"])}
    return Panel(table.assign(**same), draw, scale="cross" if is_cross else "own")
