"""Representational drift, and the turnover of tuned cells and of pairs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._by_mouse import (
    Curve,
    columns,
    count_of,
    numbered,
    parts_of,
    pooled_lags,
    table_of,
    values_of,
)
from corrnet.plot._panels import day_axis, zero_line
from corrnet.plot._plan import Colors, Look, Panel, Plan, Size, grid, render
from corrnet.presenting.rows import unit, unit_tests, where
from corrnet.presenting.words import SHORT, shortened, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RATES
from corrnet.stats.periods import gaps, period_names

MEASURES = {
    "tuning_curve": ("Tuning curves", "Each cell's tuning curve."),
    "population_vector": ("Population vectors", "The population's response to each stimulus."),
    "representational_similarity": ("Stimulus similarities", "The similarities between stimuli."),
}
CEILING = (
    "Curves show the correlation between two sessions. The ceiling is the same between halves of "
    "one day's trials, and drift is a fall below it that grows with time."
)
BRIEF = {"tuning_curve": "Tuning", "population_vector": "Population"}
BRIEF |= {"representational_similarity": "Similarities", **SHORT, "decoding": "Decoder"}
MAX_PERIODS = 3
# The label of each panel's axis, its words, and the statistics in its columns.
TESTED = (
    (
        "Drift (share of the\nceiling lost a day)",
        "The rate of drift.",
        {RATES[name]: label for name, label in BRIEF.items()},
    ),
    (
        "Share of the ceiling lost\nby the next session",
        "The loss between successive sessions.",
        {f"session_loss_{name}": label for name, label in BRIEF.items()},
    ),
)
TURNOVER = (
    (
        "Share of tuned cells lost",
        "Tuned cells that are no longer tuned in a retest on the same day, and "
        "in the next session.",
        {"turnover_same_day": "Same day", "turnover_across_days": "Next session"},
    ),
    (
        "Turnover (share\nof tuned cells)",
        "Their difference.",
        {"turnover": "Next session\nminus same day"},
    ),
    (
        "Share of pairs, minus 5%",
        "Pairs that change by more than measurement noise, minus the 5% expected by chance.",
        {f"changed_pairs_{measure}": name for measure, name in SHORT.items()},
    ),
)


def drift(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw three measures of drift against the days between sessions, under their ceilings.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. Each group of mice gets a row.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def turnover(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the tuned cells that are lost and the pairs that change between sessions.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. Each period and group gets a row.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_turnover, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """A panel for each measure, and a row for each group."""
    rows = analysis.tables["drift"].dropna(subset=["correlation", "ceiling"])
    rows = numbered(where(rows[rows["gap"] > 0], reliable=True), analysis)
    rows = rows.assign(x=gaps(rows[["day", "next_day"]]).ravel())
    key = list(dict.fromkeys(["group", "measure", "mouse", unit(analysis), "unit", "x"]))
    by_group = dict(
        iter(rows.groupby(key, as_index=False)[["correlation", "ceiling"]].mean().groupby("group"))
    )
    panels = [
        [_measure(where(own, measure=name), name, unit(analysis)) for name in MEASURES]
        for own in by_group.values()
    ]
    names = told_apart([str(name or "No group" * (len(by_group) > 1)) for name in by_group], 24)
    for period in period_names(analysis.settings)[:MAX_PERIODS]:
        panels.append([_tested(analysis, period, *each) for each in TESTED])
        names.append("" if period == "all" else shortened(period, 24))
    return grid(
        panels,
        "Drift needs at least 3 cells whose tuning is reliable in two sessions, and this study has "
        "none.",
        CEILING,
        height=2,
        names=names,
    )


def _tested(
    analysis: Analysis, period: str, label: str, words: str, statistics: dict[str, str]
) -> Panel | None:
    """Each measure's values, from the very mice on which the report's sentences rest."""
    values = where(values_of(analysis), period=period, bin="all")
    tests = unit_tests(analysis, period=period, against="zero", bin="all")
    if not (names := [name for name in statistics if name in set(values["statistic"])]):
        return None
    values, tests = (rows[rows["statistic"].isin(names)] for rows in (values, tests))
    noun, ticks = unit(analysis), [statistics[name] for name in names]

    def draw(axes: Axes, look: Look) -> None:
        columns(axes, look, (values, tests), ("statistic", names), "other", noun)
        axes.set_xticks(range(len(names)), ticks, rotation=45, ha="right")
        axes.set(ylabel=label, title=count_of(values, tests, "statistic", noun))

    return Panel(table_of(values, tests, noun), draw, words, label)


def _measure(rows: pd.DataFrame, measure: str, noun: str) -> Panel | None:
    if rows.empty:
        return None
    title, words = MEASURES[measure]
    rest, places = rows.drop(columns=["ceiling", "correlation"]), pooled_lags(rows["x"])
    ceiling, across = (
        Curve(rest.assign(value=rows[name], statistic=name), noun, places)
        for name in ("ceiling", "correlation")
    )

    def draw(axes: Axes, look: Look) -> None:
        zero_line(axes)
        ceiling.draw(axes, look, "control", "s--")
        across.draw(axes, look, "other")
        look.key("Same-day ceiling", "control", marker="s", linestyle="--")
        day_axis(axes, rows["x"], "Days between sessions")
        axes.set(title=f"{title} ({across.count})", ylabel="Correlation", xlim=(0, None))
        axes.set_ylim(np.clip(axes.get_ylim()[0], -1, -0.03), 1.03)

    return Panel(pd.concat([across.table, ceiling.table]), draw, words, "correlation")


def plan_turnover(analysis: Analysis) -> Plan:
    """The panels of `TURNOVER`, and a row for each period and group."""
    values = values_of(analysis)
    names = [name for *_, labels in TURNOVER for name in labels]
    parts = parts_of(analysis, values[values["statistic"].isin(names)])
    return grid(
        [[_shares(rows, unit(analysis), *each) for each in TURNOVER] for rows in parts.values()],
        "These results hold no turnover. It needs two sessions in one period.",
        names=list(parts),
    )


def _shares(
    rows: pd.DataFrame, noun: str, label: str, words: str, labels: dict[str, str]
) -> Panel | None:
    names = [name for name in labels if name in set(rows["statistic"])]
    if not names:
        return None
    rows = rows[rows["statistic"].isin(names)]
    curve = Curve(rows.assign(x=rows["statistic"].map(names.index)), noun)

    def draw(axes: Axes, look: Look) -> None:
        zero_line(axes)
        curve.draw(axes, look, "other", "o", aside=0.1)
        axes.set_xticks(range(len(names)), [labels[name] for name in names])
        axes.set(title=curve.count, ylabel=label, xlim=(-0.5, len(names) - 0.5))

    table = curve.table
    return Panel(table.assign(statistic=[names[int(x)] for x in table["x"]]), draw, words, label)
