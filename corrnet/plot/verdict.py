"""The numbers that decide each verdict, against the bounds that they must clear."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._panels import Drawing, letter
from corrnet.plot._plan import (
    Colors,
    Look,
    Plan,
    Size,
    UnavailableError,
    render,
)
from corrnet.presenting.rows import main_periods, titled, where
from corrnet.presenting.words import confidence, counted
from corrnet.results.analysis import Analysis
from corrnet.results.earlier import EARLIER
from corrnet.settings import MIN_MICE
from corrnet.stats.measures import ARROWS
from corrnet.stats.verdict import MARGIN, TERMS

MAX_PERIODS = 6
# In the rule's order: each number's label, and the bound that its interval must be above.
STEPS = {
    "forward": ("Link", MARGIN),
    "first_arrow": ("First arrow", MARGIN),
    "second_arrow": ("Second arrow", MARGIN),
    "charged_arrow": ("Weaker arrow, charged for growth", MARGIN),
    "arrow_without_one_interval": ("The same, without one pair of sessions", MARGIN),
    "lead_over_first_day": ("Lead over the earlier session", 0),
    "lead_over_later_day": ("Lead over the later session", 0),
    "change": ("One change foretells the next", 0),
}
QUESTIONS = {"Link?": range(1), "Arrow?": range(1, 5), "Lead?": range(5, 8)}  # and their rows
CAPTION = (
    "A number holds if its whole interval is to the right of the dotted line. “Coupled” needs the "
    "link, “asymmetric” also the four arrows, and “directional” every row. Rows 4 and 5 are the "
    "weakest of several cases, so they have no dots. The last row needs three successive sessions."
)


def verdict(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the numbers that decide each verdict, against the bounds that they must clear.

    Parameters
    ----------
    analysis
        Of a study with a verdict other than `undetermined`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """A panel for each direction, in each period that has a verdict."""
    if EARLIER in analysis.tables:
        raise UnavailableError("These verdicts come from a retired rule. Analyse the study again.")
    verdicts = where(analysis.tables["verdicts"], group="all", control="none")
    judged = set(verdicts[verdicts["verdict"] != "undetermined"]["period"])
    if not (periods := [name for name in main_periods(analysis) if name in judged]):
        raise UnavailableError(
            f"Every verdict is undetermined. One needs {MIN_MICE} usable mice with two sessions."
        )
    caption = CAPTION + f" The first {MAX_PERIODS} periods are shown." * (
        len(periods) > MAX_PERIODS
    )
    return Plan(caption, partial(_draw, analysis, verdicts, periods[:MAX_PERIODS]))


def _draw(analysis: Analysis, verdicts: pd.DataFrame, periods: list[str], look: Look) -> Drawing:
    evidence = where(analysis.tables["evidence"], control="none", usable=True)
    figure, parts = look.figure(0.9 + 1.7 * len(periods)), []
    panels = figure.subplots(len(periods), len(ARROWS), sharex=True, sharey=True, squeeze=False)
    for line, period in zip(panels, periods, strict=True):
        for axes, direction in zip(line, ARROWS, strict=True):
            key = {"period": period, "direction": direction}
            [row] = where(verdicts, **key).itertuples()
            table = _numbers(row, where(evidence, **key))
            _panel(axes, table, look[direction], look["other"])
            title = f"{titled(analysis, direction, period)}: {row.verdict}"
            axes.set_title(f"{title} ({counted(row.n_usable, 'mouse')})")
            parts.append(table.assign(**key))
        for question, rows in QUESTIONS.items():
            beside = line[-1].get_yaxis_transform()
            line[-1].text(1.02, np.mean(rows), question, transform=beside, va="center")
    panels[0, 0].set_yticks(range(len(STEPS)), [label for label, _ in STEPS.values()])
    panels[0, 0].set_ylim(len(STEPS) - 0.5, -0.5)
    for axes in panels[-1]:
        axes.set_xlabel("Size, in units of correlation")
    letter(panels.ravel())
    look.key("One mouse", marker="o", markersize=2.5, alpha=0.5)
    look.key(f"Mean and {confidence(verdicts['level'].max())} interval", marker="D", mfc="white")
    if any((part["low"] > part["bound"]).any() for part in parts):
        look.key("Filled: it holds", marker="D")
    look.key(f"Bound to clear ({MARGIN:g} or 0)", linestyle=":")
    look.legend(figure)
    return Drawing(figure, pd.concat(parts, ignore_index=True))


def _numbers(verdict: Any, evidence: pd.DataFrame) -> pd.DataFrame:
    """Each mouse's mean over intervals, then the estimates over mice."""
    each = evidence.groupby("mouse")[[name for name in STEPS if name in TERMS]].mean()
    mice = each.reset_index().melt("mouse", var_name="term").assign(row="mouse")
    means = pd.DataFrame(
        [
            (name, *(getattr(verdict, name + end) for end in ("", "_low", "_high")), bound)
            for name, (_, bound) in STEPS.items()
        ],
        columns=["term", "value", "low", "high", "bound"],
    )
    return pd.concat([mice, means.assign(row="mean", level=verdict.level)], ignore_index=True)


def _panel(axes: Axes, table: pd.DataFrame, color: str, ink: str) -> None:
    table = table.assign(y=table["term"].map(list(STEPS).index))
    mice, means = where(table, row="mouse"), where(table, row="mean")
    axes.axvline(0, color="0.85", linewidth=0.6, zorder=0)
    for rows in QUESTIONS.values():
        axes.axhline(rows.start - 0.5, color="0.85", linewidth=0.6, zorder=0)
    edges = (means["y"].to_numpy()[:, None] + [-0.5, 0.5]).ravel()
    axes.plot(np.repeat(means["bound"], 2), edges, ":", color=ink, linewidth=0.7)
    axes.scatter(mice["value"], mice["y"] - 0.2, 7, color=color, linewidth=0, alpha=0.7)
    axes.hlines(means["y"] + 0.1, means["low"], means["high"], color=ink)
    colors = [ink if holds else "white" for holds in means["low"] > means["bound"]]
    axes.scatter(means["value"], means["y"] + 0.1, 10, colors, marker="D", edgecolor=ink, zorder=3)
