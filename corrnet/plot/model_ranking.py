"""The ranking of the scenarios."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from corrnet.fit.run import Fit
from corrnet.plot._panels import Drawing
from corrnet.plot._plan import (
    Colors,
    Look,
    Plan,
    Size,
    render,
)
from corrnet.plot.model_fit import ranked_periods
from corrnet.presenting.rows import with_fit
from corrnet.presenting.words import in_period, shortened
from corrnet.results.analysis import Analysis

KINDS = {"Plastic": "o", "Not plastic": "s", "Either": "D"}
BAND = "0.92"


def model_ranking(
    analysis: Analysis, fit: Fit | None = None, *, size: Size = None, colors: Colors = None
) -> Figure:
    """Draw each scenario's score, with the contenders shaded.

    Parameters
    ----------
    analysis
        The analysis that the fit belongs to.
    fit
        From `corrnet.fit_models` or `corrnet.Fit.load`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, with_fit(analysis, fit), size, colors)


def plan(analysis: Analysis) -> Plan:
    """Each scenario's score, for each period."""
    periods = ranked_periods(analysis)
    caption = (
        "Each scenario's score, with its standard error over mice. Contenders are judged mouse by "
        "mouse, so bars that overlap do not make one."
    )
    if any((rows["kind"] == "Either").any() for rows in periods.values()):
        caption += " “Either” marks a plastic and a fixed mechanism that no data can tell apart."
    return Plan(caption, partial(_draw, analysis, periods))


def _draw(analysis: Analysis, periods: dict[str, pd.DataFrame], look: Look) -> Drawing:
    heights = [0.6 + 0.15 * len(rows) for rows in periods.values()]
    figure = look.figure(0.4 + sum(heights))
    panels = figure.subplots(len(periods), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (period, rows) in zip(panels, periods.items(), strict=True):
        _panel(axes, look, rows)
        axes.set_xlabel(f"Score (lower is better){in_period(shortened(period))}")
    look.legend(figure)
    return Drawing(figure, analysis.tables["fit_ranking"])


def _panel(axes: Axes, look: Look, rows: pd.DataFrame) -> None:
    axes.set_yticks(range(len(rows)), [shortened(label, 64) for label in rows["label"]])
    for y, (row, label) in enumerate(zip(rows.itertuples(), axes.get_yticklabels(), strict=True)):
        color = look["other"]
        look.key(row.kind, marker=KINDS[row.kind])
        if not row.fits:
            look.key("Open: does not fit", marker="o", mfc="white")
        marker, face = KINDS[row.kind], color if row.fits else "white"
        axes.errorbar(row.score, y, xerr=row.score_se, color=color, marker=marker, mfc=face, ms=4)
        if row.contender:
            axes.axhspan(y - 0.5, y + 0.5, color=BAND, linewidth=0, zorder=0)
            label.set_fontweight("bold")
            look.key("Contender", color=BAND, linestyle="-", linewidth=7, solid_capstyle="butt")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    if rows["score"].max() > 10 * rows["score"].min() > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
