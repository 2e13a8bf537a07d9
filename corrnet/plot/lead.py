"""Figures of whether one correlation leads the other: verdicts, exposure and weights."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.verdicts import ENDS, NUMBERS, reached
from corrnet.plot._by_mouse import (
    Columns,
    values_of,
)
from corrnet.plot.layout import (
    Drawing,
    Panel,
    Theme,
    UnavailableError,
    UndrawnFigure,
    grid,
    letter,
    period_axis,
    wrapped,
)
from corrnet.plot.registry import report_figure
from corrnet.presenting.rows import groups, main_periods, titled, unit, unit_tests, where
from corrnet.presenting.words import WEIGHTS, confidence, counted, told_apart
from corrnet.results.analysis import Analysis
from corrnet.results.earlier import EARLIER
from corrnet.settings import MIN_MICE
from corrnet.stats.catalog import STATISTICS
from corrnet.stats.measures import ARROWS, DIRECTIONS
from corrnet.stats.verdict import MARGIN, TERMS

MAX_PERIODS = 6
VERDICT_CAPTION = "The tests run from the top down, until one does not exceed the dotted threshold."


@report_figure("The numbers that decide the verdicts", "lead")
def verdict(analysis: Analysis) -> UndrawnFigure:
    """Draw the numbers that decide each verdict, against the bounds that they must clear.

    Parameters
    ----------
    analysis
        Of a study with a verdict other than `undetermined`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    if EARLIER in analysis.tables:
        raise UnavailableError("These verdicts come from a retired rule. Analyse the study again.")
    verdicts = where(analysis.tables["verdicts"], group="all", control="none")
    judged = set(verdicts[verdicts["verdict"] != "undetermined"]["period"])
    if not (periods := [name for name in main_periods(analysis) if name in judged]):
        raise UnavailableError(
            f"Every verdict is undetermined. One needs {MIN_MICE} usable mice with two sessions."
        )
    caption = VERDICT_CAPTION
    if len(periods) > MAX_PERIODS:
        caption += f" The first {MAX_PERIODS} periods are shown."
    return UndrawnFigure(
        caption, partial(_draw_verdicts, analysis, verdicts, periods[:MAX_PERIODS])
    )


def _draw_verdicts(
    analysis: Analysis, verdicts: pd.DataFrame, periods: list[str], theme: Theme
) -> Drawing:
    evidence = where(analysis.tables["evidence"], control="none", usable=True)
    judged = verdicts[verdicts["period"].isin(periods)].itertuples()
    shown = {name for row in judged for name in reached(row)}
    steps = [name for name in NUMBERS if name in shown]
    figure, parts = theme.figure(0.9 + (0.3 + 0.2 * len(steps)) * len(periods)), []
    panels = figure.subplots(len(periods), len(ARROWS), sharex=True, sharey=True, squeeze=False)
    for line, period in zip(panels, periods, strict=True):
        for axes, direction in zip(line, ARROWS, strict=True):
            key = {"period": period, "direction": direction}
            [row] = where(verdicts, **key).itertuples()
            table = _deciding_numbers(row, where(evidence, **key))
            _verdict_panel(axes, table, steps, theme[direction], theme["other"])
            title = f"{titled(analysis, direction, period)}: {row.verdict}"
            axes.set_title(f"{title} ({counted(row.n_usable, 'mouse')})")
            parts.append(table.assign(**key))
    panels[0, 0].set_yticks(range(len(steps)), [NUMBERS[name].label for name in steps])
    panels[0, 0].set_ylim(len(steps) - 0.5, -0.5)
    for axes in panels[-1]:
        axes.set_xlabel("Effect size (correlation)")
    letter(panels.ravel())
    theme.key("One mouse", marker="o", markersize=2.5, alpha=0.5)
    theme.key(f"Mean and {confidence(verdicts['level'].max())} interval", marker="D", mfc="white")
    if any((part["low"] > part["bound"]).any() for part in parts):
        theme.key("Filled: passed", marker="D")
    theme.key(f"Threshold ({MARGIN:g} or 0)", linestyle=":")
    theme.legend(figure)
    return Drawing(figure, pd.concat(parts, ignore_index=True))


def _deciding_numbers(verdict: Any, evidence: pd.DataFrame) -> pd.DataFrame:
    """Each mouse's mean over intervals, then the estimates over mice."""
    names = reached(verdict)
    each = evidence.groupby("mouse")[[name for name in names if name in TERMS]].mean()
    mice = each.reset_index().melt("mouse", var_name="term").assign(row="mouse")
    means = pd.DataFrame(
        [
            (name, *(getattr(verdict, name + end) for end in ENDS), NUMBERS[name].bound)
            for name in names
        ],
        columns=["term", "value", "low", "high", "bound"],
    )
    return pd.concat([mice, means.assign(row="mean", level=verdict.level)], ignore_index=True)


def _verdict_panel(axes: Axes, table: pd.DataFrame, steps: list[str], color: str, ink: str) -> None:
    table = table.assign(y=table["term"].map(steps.index).astype(float))
    mice, means = where(table, row="mouse"), where(table, row="mean")
    axes.axvline(0, color="0.85", linewidth=0.6, zorder=0)
    edges = (means["y"].to_numpy()[:, None] + [-0.5, 0.5]).ravel()
    axes.plot(np.repeat(means["bound"], 2), edges, ":", color=ink, linewidth=0.7)
    axes.scatter(mice["value"], mice["y"] - 0.2, 7, color=color, linewidth=0, alpha=0.7)
    axes.hlines(means["y"] + 0.1, means["low"], means["high"], color=ink)
    colors = [ink if holds else "white" for holds in means["low"] > means["bound"]]
    axes.scatter(means["value"], means["y"] + 0.1, 10, colors, marker="D", edgecolor=ink, zorder=3)


@report_figure("The exposure experiment", "lead")
def exposure(analysis: Analysis) -> UndrawnFigure:
    """Draw how far NC moved toward the SC of the exposed stimuli, in each mouse.

    Parameters
    ----------
    analysis
        Made with the setting `exposure`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    if not analysis.settings.exposure:
        raise UnavailableError("This figure needs an analysis made with the setting `exposure`.")
    periods, noun, tests = main_periods(analysis), unit(analysis), exposure_tests(analysis)
    values = where(values_of(analysis), statistic="exposure")

    def panel(group: str, title: str) -> Panel | None:
        own = values if group == "all" else where(values, group=group)
        shown = Columns(own, where(tests, group=group), "period", periods, noun)

        def draw(axes: Axes, theme: Theme) -> None:
            shown.draw(axes, theme, "signal_to_noise")
            period_axis(axes, periods, 20)
            axes.set(title=f"{title} ({shown.count})", ylabel=STATISTICS["exposure"].label)

        return Panel(shown.table, draw, scale="score") if len(shown.values) else None

    names = groups(analysis)
    panels = wrapped(map(panel, ["all", *names], ["All", *told_apart(names)]))
    caption = (
        "Above zero, NC on the probe stimuli moved toward the earlier SC of the exposed stimuli, "
        f"more than toward that of the withheld ones. Each dot is a {noun}."
    )
    if len(tests) > 1 and tests["ci_low"].notna().any():
        caption += " The intervals are not corrected for their number."
    return grid(panels, "The exposure score needs two sessions in one period.", caption, height=2)


def exposure_tests(analysis: Analysis) -> pd.DataFrame:
    """Each period's score against zero, in all mice and in each group."""
    tests = pd.concat(
        unit_tests(analysis, statistic="exposure", against="zero", group=group)
        for group in ("all", *groups(analysis))
    )
    return tests[tests["period"].isin(main_periods(analysis))]


WEIGHT_CAPTIONS = {
    "cross_lag": "The standardised weight of one correlation on the other in the next session.",
    "cross_lag_backward": "The weight with the days reversed.",
    "cross_lag_arrow": "Forward minus backward; a trend in the recording can move it.",
    "cross_lag_persistent": "The forward weight, using only what two earlier sessions share.",
}


@report_figure("Cross-lag weights", "lead", folded=True)
def cross_lag(analysis: Analysis) -> UndrawnFigure:
    """Draw the weight of each correlation on the other across days, in each usable mouse.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    periods, noun = main_periods(analysis), unit(analysis)
    values, tests = values_of(analysis), unit_tests(analysis, against="zero")

    def panel(direction: str, statistic: str, label: str) -> Panel | None:
        key = {"statistic": statistic, "direction": direction, "bin": "all"}
        shown = Columns(where(values, **key), where(tests, **key), "period", periods, noun)

        def draw(axes: Axes, theme: Theme) -> None:
            shown.draw(axes, theme, direction)
            period_axis(axes, periods, 16)
            axes.set(ylabel=label, title=f"{ARROWS[direction]} ({shown.count})")

        words = WEIGHT_CAPTIONS.get(statistic, "")
        return Panel(shown.table, draw, words, "weight") if len(shown.values) else None

    return grid(
        [[panel(each, name, label) for (name, _), label in WEIGHTS.items()] for each in DIRECTIONS],
        "Cross-lag weights need two sessions in one period, in each of which the correlations from "
        "two halves of the trials agree. This study has none.",
        f"Each dot is a usable {noun}.",
    )
