"""Levels and classes of trial side by side, with a line through the values of each mouse."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.analysis.control_names import LEVELS, TRIAL_CLASSES, in_order, subject_of
from corrnet.plot._panels import bin_axis, zero_line
from corrnet.plot._plan import (
    Colors,
    Look,
    Panel,
    Plan,
    Size,
    UnavailableError,
    grid,
    render,
    wrapped,
)
from corrnet.presenting.rows import controls, starred, unit, unit_values, where
from corrnet.presenting.words import STAR, counted, shortened, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import STATISTICS
from corrnet.stats.measures import ARROWS
from corrnet.stats.periods import period_names
from corrnet.study import field_of_view

SHOWN = (
    *("mean_signal_correlation", "mean_noise_correlation", "signal_noise_correlation"),
    *(
        "noise_correlation_sd",
        "noise_distance_slope",
        "tuning_reliability",
        "decoding_accuracy",
        "decoding_decay",
    ),
    *("drift_rate_tuning_curve", "drift_rate_population_vector", "cross_lag"),
)
OF_MEASURE = {"mean_signal_correlation": "signal", "mean_noise_correlation": "noise"}


def levels(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the main statistics of each mouse in each of its areas or conditions.

    Parameters
    ----------
    analysis
        Made with the setting `compare`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_levels, analysis, size, colors)


def trial_classes(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the main statistics of each mouse in each class of trial.

    Parameters
    ----------
    analysis
        Made with the setting `trial_classes`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_trial_classes, analysis, size, colors)


def plan_levels(analysis: Analysis) -> Plan:
    """Each mouse in each level of the columns that `compare` names."""
    return _paired(analysis, LEVELS, "compare")


def plan_trial_classes(analysis: Analysis) -> Plan:
    """Each mouse in each class of trial."""
    return _paired(analysis, TRIAL_CLASSES, "trial_classes")


def _paired(analysis: Analysis, kind: str, setting: str) -> Plan:
    if not (names := in_order(controls(analysis, kind))):
        raise UnavailableError(f"This figure needs an analysis made with the setting `{setting}`.")
    values = where(pd.concat(unit_values(analysis, name) for name in names), bin="all")
    periods = period_names(analysis.settings)
    values = values[values["statistic"].isin(SHOWN) & values["period"].isin(periods)]
    values = values.dropna(subset="value")
    sites = values["field"].map(field_of_view) if unit(analysis) == "field" else ""
    key = ["statistic", "direction", "period"]
    values = values.assign(field=sites)[[*key, "control", "mouse", "field", "value"]]
    panels = sorted(
        values.groupby(key), key=lambda each: (SHOWN.index(each[0][0]), periods.index(each[0][2]))
    )
    noun = unit(analysis)
    tests = where(analysis.tests, unit=noun, group="all", bin="all", against=names[0])
    column, labels = _part_names(names)

    def panel(place: tuple, rows: pd.DataFrame) -> Panel:
        statistic, direction, period = place
        units = rows.pivot_table("value", ["mouse", "field"], "control").reindex(columns=names)
        contrasts = where(tests, statistic=statistic, direction=direction, period=period)
        title = ", ".join(filter(None, [ARROWS.get(direction), counted(len(units), noun)]))
        if len(periods) > 1:
            title = f"{shortened(period, 18)}\n{title}"

        def draw(axes: Axes, look: Look) -> None:
            _lines(axes, look, units, OF_MEASURE.get(statistic, direction))
            bin_axis(axes, labels, column)
            axes.set_xticks(range(len(labels)), labels)  # every one, where bins would be thinned
            _stars(axes, look, contrasts[starred(contrasts)], names)
            axes.set_ylabel(fill(STATISTICS[statistic].label, 21))
            axes.set_title(title)

        return Panel(rows, draw, scale=statistic)

    return grid(
        wrapped(panel(place, rows) for place, rows in panels),
        "No part of the study has enough cells and trials for a value; see `exclusions.csv`.",
        f"Each line is a {noun}, and the bar is their mean. All parts use equally many trials.",
        height=1.7 + 0.03 * max(map(len, labels)) + 0.1 * (len(periods) > 1),
    )


def _lines(axes: Axes, look: Look, units: pd.DataFrame, meaning: str) -> None:
    color = look[meaning]
    for row in units.to_numpy():
        known = ~np.isnan(row)
        axes.plot(np.flatnonzero(known), row[known], ".-", color=color, linewidth=0.5, alpha=0.4)
    axes.plot(units.mean().to_numpy(), "_", color=color, markersize=14, markeredgewidth=1.5)
    zero_line(axes)


def _part_names(controls: list[str]) -> tuple[str, list[str]]:
    """The column that all parts name, such as `area`, and what is left of each one's name."""
    names = [subject_of(name) for name in controls]
    column = names[0].partition(": ")[0]
    if all(name.startswith(f"{column}: ") and name.count(": ") == 1 for name in names):
        return shortened(column, 24), told_apart([name.partition(": ")[2] for name in names], 24)
    return "", told_apart(names, 24)


def _stars(axes: Axes, look: Look, contrasts: pd.DataFrame, names: list[str]) -> None:
    """A starred bar for each level that differs from the first."""
    axes.margins(y=0.25)
    for rank, name in enumerate(contrasts["control"]):
        y, end, place = 0.97 - 0.04 * rank, names.index(name), axes.get_xaxis_transform()
        axes.plot([0, end], [y, y], color=look["other"], linewidth=0.5, transform=place)
        axes.text(end + 0.05, y, STAR, transform=place, va="center")
        look.key(f"{STAR} Differs from the first part, corrected p < 0.05")
