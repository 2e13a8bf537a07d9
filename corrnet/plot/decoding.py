"""Decoding: across days, retrained on each day, and without noise correlations."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._by_mouse import (
    Curve,
    by_day,
    parts_of,
    pooled_lags,
    values_of,
)
from corrnet.plot._panels import day_axis, zero_line
from corrnet.plot._plan import (
    Colors,
    Look,
    Panel,
    Plan,
    Size,
    grid,
    render,
)
from corrnet.presenting.rows import unit, where
from corrnet.results.analysis import Analysis
from corrnet.stats.decay import GAP

ACROSS = (
    "A decoder trained on one day and tested on another; its ceiling is "
    "its accuracy on the training day."
)
DAILY = "A decoder trained and tested within each day."
SHUFFLED = "The change in accuracy when shuffling removes noise correlations."


def decoding(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw how well the stimulus is decoded, across days and within each.

    Parameters
    ----------
    analysis
        A finished analysis. Each period and group gets a row.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """Accuracy against the gap, that of each day's own decoder, and what shuffling adds to it."""
    values, noun = values_of(analysis), unit(analysis)
    names = "by_gap", "ceiling", "chance", "accuracy", "shuffle_gain"
    values = values[values["statistic"].isin([f"decoding_{name}" for name in names])]
    parts, days = parts_of(analysis, values), by_day(where(values, statistic="decoding_accuracy"))
    rows = []
    for own in parts.values():
        span = analysis.settings.periods.get(own["period"].iloc[0], (-np.inf, np.inf))
        daily = days[days["x"].between(*span) & days["unit"].isin(own["unit"])]
        rows.append([_across(own, noun), _daily(daily, noun), _shuffled(own, noun)])
    return grid(
        rows,
        "These results hold no decoding. It needs repeated trials of two stimuli or more.",
        widths=(2, 2, 1.2),
        names=list(parts),
    )


def _across(rows: pd.DataFrame, noun: str) -> Panel | None:
    curves = {}
    for name in "ceiling", "by_gap":
        own = where(rows, statistic=f"decoding_{name}")
        own = own.assign(x=own["bin"].str.removeprefix(GAP).astype(float))
        if not own["x"].any():
            return None
        curves[name] = Curve(own, noun, pooled_lags(own["x"]))

    def draw(axes: Axes, look: Look) -> None:
        curves["ceiling"].draw(axes, look, "control", "s--")
        curves["by_gap"].draw(axes, look, "other")
        chance = where(rows, statistic="decoding_chance")["value"].mean()
        axes.axhline(chance, color=look["control"], linestyle=":", linewidth=0.8)
        look.key("Same-day ceiling", "control", marker="s", linestyle="--")
        look.key("Chance", "control", linestyle=":")
        day_axis(axes, own["x"], "Days between training and test")
        axes.set(title=f"Trained on one day ({curves['by_gap'].count})", ylim=(0, 1.02))
        axes.set_ylabel("Share of trials correct")

    return Panel(pd.concat(curve.table for curve in curves.values()), draw, ACROSS)


def _daily(rows: pd.DataFrame, noun: str) -> Panel | None:
    if rows.empty:
        return None
    curve = Curve(rows, noun)

    def draw(axes: Axes, look: Look) -> None:
        zero_line(axes)
        curve.draw(axes, look, "other")
        day_axis(axes, rows["x"], "Day")
        axes.set(title=f"Trained each day ({curve.count})", ylabel="Share correct,\nminus chance")
        axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)

    return Panel(curve.table, draw, DAILY, "daily")


def _shuffled(rows: pd.DataFrame, noun: str) -> Panel | None:
    if (rows := where(rows, statistic="decoding_shuffle_gain")).empty:
        return None
    curve = Curve(rows.assign(x=0.0), noun)

    def draw(axes: Axes, look: Look) -> None:
        zero_line(axes)
        curve.draw(axes, look, "other", "o", aside=0.2)
        axes.set_xlim(-0.4, 0.6)
        axes.set(
            title=f"Without NC ({curve.count})", ylabel="Change in the\nshare correct", xticks=[]
        )

    return Panel(curve.table, draw, SHUFFLED, "shuffled")
