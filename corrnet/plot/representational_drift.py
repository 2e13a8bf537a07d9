"""Figures of drift, of decoding across days, and of how cells and sessions change."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.control_names import LEVELS, in_order
from corrnet.plot._by_mouse import (
    Columns,
    Curve,
    by_day,
    group_labels,
    numbered,
    parts_of,
    pooled_lags,
    values_of,
)
from corrnet.plot.layout import Panel, Theme, UndrawnFigure, day_axis, grid, wrapped, zero_line
from corrnet.plot.registry import report_figure
from corrnet.presenting.rows import controls, unit, unit_tests, where
from corrnet.presenting.words import SHORT, counted, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RATES
from corrnet.stats.cells import STATUSES
from corrnet.stats.decay import GAP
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
SHORT_NAMES = {"tuning_curve": "Tuning", "population_vector": "Population"}
SHORT_NAMES |= {"representational_similarity": "Similarities", "mean_response": "Rates"}
SHORT_NAMES |= {**SHORT, "decoding": "Decoder"}
MAX_PERIODS, MAX_MICE = 3, 24
# The label of each panel's axis, its words, and the statistics in its columns.
RATE_PANELS = (
    (
        "Drift (share of the\nceiling lost a day)",
        "The rate of drift.",
        {RATES[name]: label for name, label in SHORT_NAMES.items()},
    ),
    (
        "Share of the ceiling lost\nby the next session",
        "The loss between successive sessions.",
        {f"session_loss_{name}": label for name, label in SHORT_NAMES.items()},
    ),
)


@report_figure("Representational drift", "drift")
def drift(analysis: Analysis) -> UndrawnFigure:
    """Draw three measures of drift against the days between sessions, under their ceilings.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. Each group of mice gets a row.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    rows = analysis.tables["drift"].dropna(subset=["correlation", "ceiling"])
    rows = numbered(where(rows[rows["gap"] > 0], reliable=True), analysis)
    rows = rows.assign(x=gaps(rows[["day", "next_day"]]).ravel())
    key = list(dict.fromkeys(["group", "measure", "mouse", unit(analysis), "unit", "x"]))
    by_group = dict(
        iter(rows.groupby(key, as_index=False)[["correlation", "ceiling"]].mean().groupby("group"))
    )
    panels = [
        [_drift_panel(where(own, measure=name), name, unit(analysis)) for name in MEASURES]
        for own in by_group.values()
    ]
    names = group_labels(by_group)
    for level in in_order(controls(analysis, LEVELS)):
        own = where(values_of(analysis, level), period=period_names(analysis.settings)[0])
        panels.append([_level_panel(own, name, unit(analysis)) for name in MEASURES])
        names.append(shortened(level, 24))
    for period in period_names(analysis.settings)[:MAX_PERIODS]:
        panels.append([*filter(None, (_rates_panel(analysis, period, *x) for x in RATE_PANELS))])
        names.append("" if period == "all" else shortened(period, 24))
    return grid(
        panels,
        "Drift needs at least 3 cells whose tuning is reliable in two sessions, and this study has "
        "none.",
        CEILING,
        height=2,
        names=names,
    )


def _rates_panel(
    analysis: Analysis, period: str, label: str, words: str, statistics: dict[str, str]
) -> Panel | None:
    """A panel of each measure's rate or loss, in the same mice as the report's text."""
    values = where(values_of(analysis), period=period, bin="all")
    tests = unit_tests(analysis, period=period, against="zero", bin="all")
    if not (names := [name for name in statistics if name in set(values["statistic"])]):
        return None
    shown = Columns(values, tests, "statistic", names, unit(analysis))
    ticks = [statistics[name] for name in names]

    def draw(axes: Axes, theme: Theme) -> None:
        shown.draw(axes, theme, "other")
        axes.set_xticks(range(len(names)), ticks, rotation=45, ha="right")
        axes.set(ylabel=label, title=shown.count)

    return Panel(shown.table, draw, words, label)


def _level_panel(values: pd.DataFrame, measure: str, noun: str) -> Panel | None:
    if (rows := where(values, statistic=f"retained_{measure}")).empty:
        return None
    rows = rows.assign(x=rows["bin"].str.removeprefix(GAP).astype(float))
    curve = Curve(rows, noun, pooled_lags(rows["x"]))

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        curve.draw(axes, theme, "other")
        day_axis(axes, rows["x"], "Days between sessions")
        axes.set(title=f"{MEASURES[measure][0]} ({curve.count})", xlim=(0, None))
        axes.set_ylabel("Share of the ceiling")

    return Panel(curve.table, draw, "One area or condition, as a share of its ceiling.", "retained")


def _drift_panel(rows: pd.DataFrame, measure: str, noun: str) -> Panel | None:
    if rows.empty:
        return None
    title, words = MEASURES[measure]
    rest, places = rows.drop(columns=["ceiling", "correlation"]), pooled_lags(rows["x"])
    ceiling, across = (
        Curve(rest.assign(value=rows[name], statistic=name), noun, places)
        for name in ("ceiling", "correlation")
    )

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        ceiling.draw(axes, theme, "control", "s--")
        across.draw(axes, theme, "other")
        theme.key("Same-day ceiling", "control", marker="s", linestyle="--")
        day_axis(axes, rows["x"], "Days between sessions")
        axes.set(title=f"{title} ({across.count})", ylabel="Correlation", xlim=(0, None))
        axes.set_ylim(np.clip(axes.get_ylim()[0], -1, -0.03), 1.03)

    return Panel(pd.concat([across.table, ceiling.table]), draw, words, "correlation")


ACROSS = (
    "A decoder trained on one day and tested on another; its ceiling is "
    "its accuracy on the training day."
)
DAILY = "A decoder trained and tested within each day."
SHUFFLED = "The change in accuracy when shuffling removes noise correlations."


@report_figure("Decoding the stimulus", "drift")
def decoding(analysis: Analysis) -> UndrawnFigure:
    """Draw how well the stimulus is decoded, across days and within each.

    Parameters
    ----------
    analysis
        A finished analysis. Each period and group gets a row.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    values, noun = values_of(analysis), unit(analysis)
    names = "by_gap", "ceiling", "chance", "accuracy", "shuffle_gain"
    values = values[values["statistic"].isin([f"decoding_{name}" for name in names])]
    parts, days = parts_of(analysis, values), by_day(where(values, statistic="decoding_accuracy"))
    rows = []
    for own in parts.values():
        span = analysis.settings.periods.get(own["period"].iloc[0], (-np.inf, np.inf))
        daily = days[days["x"].between(*span) & days["unit"].isin(own["unit"])]
        rows.append(
            [
                _decoding_across_days(own, noun),
                _decoding_each_day(daily, noun),
                _decoding_shuffled(own, noun),
            ]
        )
    return grid(
        rows,
        "These results hold no decoding. It needs repeated trials of two stimuli or more.",
        widths=(2, 2, 1.2),
        names=list(parts),
    )


def _decoding_across_days(rows: pd.DataFrame, noun: str) -> Panel | None:
    curves = {}
    for name in "ceiling", "by_gap":
        own = where(rows, statistic=f"decoding_{name}")
        own = own.assign(x=own["bin"].str.removeprefix(GAP).astype(float))
        if not own["x"].any():
            return None
        curves[name] = Curve(own, noun, pooled_lags(own["x"]))

    def draw(axes: Axes, theme: Theme) -> None:
        curves["ceiling"].draw(axes, theme, "control", "s--")
        curves["by_gap"].draw(axes, theme, "other")
        chance = where(rows, statistic="decoding_chance")["value"].mean()
        axes.axhline(chance, color=theme["control"], linestyle=":", linewidth=0.8)
        theme.key("Same-day ceiling", "control", marker="s", linestyle="--")
        theme.key("Chance", "control", linestyle=":")
        day_axis(axes, own["x"], "Days between training and test")
        axes.set(title=f"Trained on one day ({curves['by_gap'].count})", ylim=(0, 1.02))
        axes.set_ylabel("Share of trials correct")

    return Panel(pd.concat(curve.table for curve in curves.values()), draw, ACROSS)


def _decoding_each_day(rows: pd.DataFrame, noun: str) -> Panel | None:
    if rows.empty:
        return None
    curve = Curve(rows, noun)

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        curve.draw(axes, theme, "other")
        day_axis(axes, rows["x"], "Day")
        axes.set(title=f"Trained each day ({curve.count})", ylabel="Share correct,\nminus chance")
        axes.set_ylim(min(0, axes.get_ylim()[0]), 1.02)

    return Panel(curve.table, draw, DAILY, "daily")


def _decoding_shuffled(rows: pd.DataFrame, noun: str) -> Panel | None:
    if (rows := where(rows, statistic="decoding_shuffle_gain")).empty:
        return None
    curve = Curve(rows.assign(x=0.0), noun)

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        curve.draw(axes, theme, "other", "o", aside=0.2)
        axes.set_xlim(-0.4, 0.6)
        axes.set(
            title=f"Without NC ({curve.count})", ylabel="Change in the\nshare correct", xticks=[]
        )

    return Panel(curve.table, draw, SHUFFLED, "shuffled")


@report_figure("How cells change between sessions", "drift", folded=True)
def turnover(analysis: Analysis) -> UndrawnFigure:
    """Draw how cells move between being not seen, silent, untuned and tuned.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. Each period and group gets a panel.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    cells, panels = analysis.tables["cells"], []
    if len(cells):
        later = cells.groupby(["mouse", "field", "neuron"], sort=False)[["day", "status"]].shift(-1)
        moves = numbered(cells.join(later.add_prefix("next_")).dropna(subset="next_day"), analysis)
        for period in period_names(analysis.settings):
            first, last = analysis.settings.periods.get(period, (-np.inf, np.inf))
            within = moves[(moves["day"] >= first) & (moves["next_day"] <= last)]
            for group, own in within.groupby("group"):
                title = ", ".join(filter(None, [period * (period != "all"), group]))
                panels.append(_moves_panel(own, shortened(title, 24), unit(analysis)))
    return grid(
        wrapped(panels, 2),
        "These results follow no cells. That needs two sessions in one period.",
        "Each row gives where the cells of one status are in the next session, in percent. The "
        "test of tuning misses cells, so some would move even if nothing changed.",
        height=2.4,
    )


def _moves_panel(moves: pd.DataFrame, title: str, noun: str) -> Panel:
    shares = pd.crosstab([moves["unit"], moves["status"]], moves["next_status"], normalize="index")
    means = shares.groupby("status").mean().reindex(columns=STATUSES, fill_value=0)
    means = means.reindex(STATUSES)
    count = counted(moves["unit"].nunique(), noun)

    def draw(axes: Axes, theme: Theme) -> None:
        axes.imshow(means, cmap=theme["amount"], vmin=0, vmax=1, interpolation="none")
        for (row, column), share in np.ndenumerate(means.to_numpy()):
            if np.isfinite(share):
                color = "white" if share > 0.5 else "black"
                axes.text(column, row, f"{share:.0%}", color=color, ha="center", va="center")
        axes.set_xticks(range(len(STATUSES)), STATUSES, rotation=45, ha="right")
        axes.set_yticks(range(len(STATUSES)), STATUSES)
        axes.set(title=f"{title} ({count})" if title else count)
        axes.set(xlabel="Next session", ylabel="This session")

    table = means.reset_index().melt("status", var_name="next_status", value_name="share")
    return Panel(table, draw)


@report_figure("Each session against every other", "drift", folded=True)
def sessions(analysis: Analysis) -> UndrawnFigure:
    """Draw each mouse's correlations of population vectors between all halves of its sessions.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first 24 mice are shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    mice = [
        each for each in analysis.tables["sessions"].groupby("mouse") if each[1].day.nunique() > 1
    ]
    return grid(
        wrapped((_sessions_panel(*each) for each in mice[:MAX_MICE]), 3),
        "These results compare no sessions. That needs 3 cells that are active on two days.",
        "The correlation of population vectors between the early and late halves of all sessions. "
        "Drift fades with distance from the diagonal; a return to an earlier map does not."
        + f" The first {MAX_MICE} mice are shown."
        * (len(mice) > MAX_MICE),
        height=1.9,
    )


def _sessions_panel(mouse: str, rows: pd.DataFrame) -> Panel:
    matrix = rows.pivot_table("correlation", ["day", "half"], ["other_day", "other_half"])
    values = np.where(np.eye(len(matrix), dtype=bool), np.nan, matrix)
    starts = np.flatnonzero(~matrix.index.get_level_values("day").duplicated())
    starts = starts[:: -(-len(starts) // 6)]
    ticks = starts + 0.5, [f"{matrix.index[start][0]:g}" for start in starts]

    def draw(axes: Axes, theme: Theme) -> None:
        style = {"cmap": theme["correlation"], "interpolation": "none"}
        image = axes.imshow(values, vmin=-1, vmax=1, **style)
        place = axes.inset_axes((1.04, 0, 0.05, 1))
        axes.figure.colorbar(image, cax=place, ticks=[-1, 0, 1], label="Correlation")
        axes.set_xticks(*ticks)
        axes.set_yticks(*ticks)
        axes.set(title=shortened(mouse, 20), xlabel="Day", ylabel="Day")

    return Panel(rows, draw)
