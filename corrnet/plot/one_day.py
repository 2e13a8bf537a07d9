"""The correlations of single days: their means, and NC against SC and against distance."""

import pandas as pd
from matplotlib.axes import Axes

from corrnet.plot._panels import Drawing, letter, new_figure, stack, zero_line
from corrnet.plot._style import GREY, MEASURE_COLORS, WIDTH
from corrnet.plot._table_rows import unit, unit_tests, unit_values, where
from corrnet.plot._words import counted, in_period, number, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.periods import period_names

NOISE = MEASURE_COLORS["noise"]


def draw_one_day(analysis: Analysis) -> Drawing | None:
    """Each animal's mean SC and NC by day, and its NC in bins of SC and of distance."""
    values, period = unit_values(analysis), period_names(analysis.settings)[0]
    values = values.assign(own=values.groupby(["mouse", unit(analysis)]).ngroup())
    days = values[values["period"].str.fullmatch(r"day \S+")]
    days = days.assign(x=days["period"].str.removeprefix("day ").astype(float))
    parts = {name: where(days, statistic=f"mean_{name}_correlation") for name in MEASURE_COLORS}
    for name in "signal", "distance":
        noise, x = (
            where(values, statistic=each, period=period)
            for each in (f"noise_by_{name}", f"{name}_in_bin")
        )
        parts[f"by {name}"] = noise.assign(x=x["value"].to_numpy())
    if not (parts := {name: rows for name, rows in parts.items() if len(rows)}):
        return None
    figure = new_figure(2.0, WIDTH * max(len(parts), 2) / 4)
    panels = figure.subplots(1, len(parts), squeeze=False)[0]
    when = in_period(shortened(period))
    for axes, (name, rows) in zip(panels, parts.items(), strict=True):
        _panel(
            axes, rows, "x" if name in MEASURE_COLORS else "bin", MEASURE_COLORS.get(name, NOISE)
        )
        title = counted(rows["own"].nunique(), unit(analysis))
        if name in MEASURE_COLORS:
            axes.set(xlabel="Day", ylabel=f"Mean {'SC' if name == 'signal' else 'NC'}")
            axes.locator_params(axis="x", integer=True, nbins=5, min_n_ticks=1)
        elif name == "by signal":
            axes.set(xlabel=f"SC{when}", ylabel="Mean NC")
            tests = unit_tests(analysis, statistic="signal_noise_correlation", period=period)
            title += "".join(
                f", r = {number(r, 2)}" for r in where(tests, against="zero")["estimate"]
            )
        else:
            axes.set(xlabel="Distance (unit of the positions)", ylabel="Mean NC", xscale="log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        axes.set_title(title)
    letter(panels)
    columns = ["mouse", "statistic", "period", "bin", "x", "value", "n_pairs"]
    return Drawing(figure, stack({name: rows[columns] for name, rows in parts.items()}))


def _panel(axes: Axes, rows: pd.DataFrame, key: str, color: str) -> None:
    zero_line(axes)
    for _, own in rows.sort_values("x").groupby("own"):
        axes.plot(own["x"], own["value"], color=GREY, linewidth=0.5, marker=".", markersize=2)
    groups = rows.groupby(rows[key].rename("group"))
    means = groups[["x", "value"]].mean().assign(sem=groups["value"].sem()).sort_values("x")
    axes.errorbar(means["x"], means["value"], means["sem"], color=color, marker="o")
