"""The correlations of single days: their means, and NC against SC and against distance."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._by_mouse import Curve, by_day, columns, count_of, table_of, values_of
from corrnet.plot._pair_bins import (
    density,
)
from corrnet.plot._panels import day_axis, zero_line
from corrnet.plot._plan import Colors, Look, Panel, Plan, Size, grid, render, wrapped
from corrnet.presenting.rows import unit, unit_tests, where
from corrnet.presenting.words import SHORT, counted, in_period, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.periods import period_names


def one_day(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the mean SC and NC of each day, and NC against SC and against distance.

    Parameters
    ----------
    analysis
        A finished analysis. The panel of distance needs the cells' positions.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """Means by day, the cloud of pairs, and NC in bins of SC and of distance."""
    values = values_of(analysis)
    panels = [
        _means(by_day(values), unit(analysis)),
        _cloud(analysis.tables["joint"]),
        *(_binned(analysis, values, name) for name in ("signal", "distance")),
        _relation(analysis, values),
    ]
    return grid(
        wrapped(panels, 4 if sum(map(bool, panels)) < 5 else 3),
        "No pair of neurons has a correlation; see `exclusions.csv`.",
        height=1.9,
    )


def _means(days: pd.DataFrame, noun: str) -> Panel | None:
    parts = {name: where(days, statistic=f"mean_{name}_correlation") for name in SHORT}
    if not (curves := {name: Curve(rows, noun) for name, rows in parts.items() if len(rows)}):
        return None

    def draw(axes: Axes, look: Look) -> None:
        zero_line(axes)
        for name, curve in curves.items():
            curve.draw(axes, look, name)
            look.key(SHORT[name], name, marker="o", linestyle="-")
        day_axis(axes, curve.rows["x"], "Day")
        axes.set(ylabel="Mean over pairs", title=curve.count)

    table = pd.concat(curve.table for curve in curves.values())
    return Panel(table, draw, "The mean correlations of each day.")


def _cloud(cells: pd.DataFrame) -> Panel | None:
    def draw(axes: Axes, look: Look) -> None:
        density(axes, look, cells, "signal", "noise", bar=True)
        axes.set(xlabel="SC", ylabel="NC", title=counted(int(cells["count"].sum()), "pair"))

    return Panel(cells, draw, "The pairs of each field's first day.") if len(cells) else None


def _binned(analysis: Analysis, values: pd.DataFrame, name: str) -> Panel | None:
    period = period_names(analysis.settings)[0]
    noise, x = (
        where(values, statistic=each, period=period)
        for each in (f"noise_by_{name}", f"{name}_in_bin")
    )
    if (rows := noise.merge(x[["unit", "bin"]].assign(x=x["value"]))).empty:
        return None
    # The mean of a bin that few animals reach would stand out, and mean least.
    rows = rows[rows.groupby("bin")["unit"].transform("size") >= rows["unit"].nunique() / 2]
    if rows.empty:
        return None
    curve = Curve(rows, unit(analysis), rows["bin"])
    title, words = curve.count, "NC in bins of " + SHORT.get(name, "the distance between two cells")
    words += in_period(shortened(period))

    def draw(axes: Axes, look: Look) -> None:
        zero_line(axes)
        curve.draw(axes, look, "noise")
        axes.set(xlabel="SC", ylabel="Mean NC", title=title)
        if name == "distance":
            axes.set(xlabel="Distance (unit of\nthe positions)", xscale="log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")

    return Panel(curve.table, draw, f"{words}.", "binned")


def _relation(analysis: Analysis, values: pd.DataFrame) -> Panel | None:
    key = {"statistic": "signal_noise_correlation", "period": period_names(analysis.settings)[0]}
    values, tests = where(values, **key), unit_tests(analysis, against="zero", **key)
    noun = unit(analysis)

    def draw(axes: Axes, look: Look) -> None:
        columns(axes, look, (values, tests), ("period", [key["period"]]), "cross", noun)
        title = count_of(values, tests, "period", noun)
        axes.set(xticks=[], ylabel="Correlation of SC with NC", title=title)

    words = "The correlation of SC with NC over pairs."
    return Panel(table_of(values, tests, noun), draw, words) if len(values) else None
