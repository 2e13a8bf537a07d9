"""Figures that compare areas, conditions, groups, and classes of trials, pairs or stimuli."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.control_names import (
    LEVELS,
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    TRIAL_CLASSES,
    in_order,
    subject_of,
)
from corrnet.plot.controls import LABEL_WIDTH, Row, forest_plot
from corrnet.plot.layout import (
    Panel,
    Theme,
    UnavailableError,
    UndrawnFigure,
    bin_axis,
    grid,
    wrapped,
    zero_line,
)
from corrnet.plot.published import periods_of
from corrnet.plot.registry import report_figure
from corrnet.presenting.rows import controls, main_periods, starred, unit, unit_values, where
from corrnet.presenting.rows import groups as group_names
from corrnet.presenting.words import STAR, counted, shortened, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import STATISTICS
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
    *("drift_rate_tuning_curve", "drift_rate_population_vector"),
)
MAX_LEVEL = 16  # characters that fit along an axis without slanting
DISTANCE = "noise_distance_slope"
OF_MEASURE = {"mean_signal_correlation": "signal", "mean_noise_correlation": "noise"}


@report_figure("Areas and conditions within mice", "comparisons")
def levels(analysis: Analysis) -> UndrawnFigure:
    """Draw the main statistics of each mouse in each of its areas or conditions.

    Parameters
    ----------
    analysis
        Made with the setting `compare`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return _paired(analysis, LEVELS, "compare")


@report_figure("Classes of trial", "comparisons")
def trial_classes(analysis: Analysis) -> UndrawnFigure:
    """Draw the main statistics of each mouse in each class of trial.

    Parameters
    ----------
    analysis
        Made with the setting `trial_classes`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return _paired(analysis, TRIAL_CLASSES, "trial_classes")


def _paired(analysis: Analysis, kind: str, setting: str) -> UndrawnFigure:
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
        title = counted(len(units), noun)
        label = STATISTICS[statistic].label + " (per 100 units)" * (statistic == DISTANCE)
        if len(periods) > 1:
            title = f"{shortened(period, 18)}\n{title}"

        def draw(axes: Axes, theme: Theme) -> None:
            _lines(
                axes,
                theme,
                units * (100 if statistic == DISTANCE else 1),
                OF_MEASURE.get(statistic, direction),
            )
            bin_axis(axes, labels, column)
            axes.set_xticks(range(len(labels)), labels)  # every one, where bins would be thinned
            if len(labels) * max(map(len, labels)) <= MAX_LEVEL:
                axes.set_xticks(range(len(labels)), labels, rotation=0, ha="center")
            _stars(axes, theme, contrasts[starred(contrasts)], names)
            axes.set_ylabel(fill(label, 21))
            axes.set_title(title)

        return Panel(rows, draw, scale=statistic)

    return grid(
        wrapped(panel(place, rows) for place, rows in panels),
        "No part of the study has enough cells and trials for a value; see `exclusions.csv`.",
        f"Each line is a {noun}, and the bar is their mean. All parts use equally many trials.",
        height=1.7 + 0.03 * max(map(len, labels)) + 0.1 * (len(periods) > 1),
    )


def _lines(axes: Axes, theme: Theme, units: pd.DataFrame, meaning: str) -> None:
    color = theme[meaning]
    for row in units.to_numpy():
        known = ~np.isnan(row)
        axes.plot(np.flatnonzero(known), row[known], ".-", color=color, linewidth=0.5, alpha=0.4)
    axes.plot(units.mean().to_numpy(), "_", color=color, markersize=14, markeredgewidth=1.5)
    zero_line(axes)


def _part_names(controls: list[str]) -> tuple[str, list[str]]:
    """The label of the x axis and those of its ticks: "area: V1" gives "area" and "V1"."""
    names = [subject_of(name) for name in controls]
    column = names[0].partition(": ")[0]
    if all(name.startswith(f"{column}: ") and name.count(": ") == 1 for name in names):
        label = shortened(column[0].upper() + column[1:], 24)
        return label, told_apart([name.partition(": ")[2] for name in names], 24)
    return "", told_apart(names, 24)


def _stars(axes: Axes, theme: Theme, contrasts: pd.DataFrame, names: list[str]) -> None:
    """A starred bar for each level that differs from the first."""
    axes.margins(y=0.25)
    for rank, name in enumerate(contrasts["control"]):
        y, end, place = 0.97 - 0.04 * rank, names.index(name), axes.get_xaxis_transform()
        axes.plot([0, end], [y, y], color=theme["other"], linewidth=0.5, transform=place)
        axes.text(end + 0.05, y, STAR, transform=place, va="center")
        theme.key(f"{STAR} Differs from the first part, corrected p < 0.05")


SUBSET_WIDTH = 40  # a class of pairs holds two of the user's names


@report_figure("Groups of mice", "comparisons")
def groups(analysis: Analysis) -> UndrawnFigure:
    """Draw the main statistics and the verdicts in each group of mice.

    Parameters
    ----------
    analysis
        Of a study with groups, and two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    if not group_names(analysis):
        raise UnavailableError("The study has no groups of mice. Name them in a column `group`.")
    rows = [Row(group, "", group=group) for group in group_names(analysis)]
    return forest_plot(analysis, _in_each_period(analysis, rows))


@report_figure("Classes of pairs", "comparisons", folded=True)
def pair_classes(analysis: Analysis) -> UndrawnFigure:
    """Draw the main statistics and the verdicts in each class of pairs.

    Parameters
    ----------
    analysis
        Made with the setting `pair_label`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return _subsets(analysis, PAIR_CLASSES, "all pairs", "`pair_label`")


@report_figure("Subsets of stimuli", "comparisons", folded=True)
def stimulus_subsets(analysis: Analysis) -> UndrawnFigure:
    """Draw the main statistics and the verdicts for each subset of stimuli.

    Parameters
    ----------
    analysis
        Made with the setting `stimulus_subsets`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    words = "NC comes from the named stimuli, and SC always from all."
    return _subsets(analysis, STIMULUS_SUBSETS, "main analysis", "`stimulus_subsets`", words)


def _subsets(
    analysis: Analysis, kind: str, whole: str, setting: str, words: str = ""
) -> UndrawnFigure:
    names = {name: subject_of(name) for name in controls(analysis, kind)}
    if not names:
        raise UnavailableError(f"This figure needs an analysis made with the setting {setting}.")
    rows = [Row(label, "", (name,)) for name, label in ({"none": whole} | names).items()]
    return forest_plot(analysis, _in_each_period(analysis, rows), words)


def _in_each_period(analysis: Analysis, rows: list[Row]) -> list[Row]:
    """Repeat the rows for each period, under a heading if there are several periods."""
    labels, repeated = told_apart([row.label for row in rows], SUBSET_WIDTH), []
    for period in periods_of(analysis):
        if len(main_periods(analysis)) > 1:
            repeated.append(Row(shortened(period, LABEL_WIDTH), period, controls=()))
        for row, label in zip(rows, labels, strict=True):
            repeated.append(row._replace(label=label, period=period))
    return repeated
