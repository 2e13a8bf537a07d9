"""The ranking of the scenarios."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from corrnet.plot._fit_rows import fits_correlogram, scored_periods
from corrnet.plot._panels import Drawing, legend_below, new_figure
from corrnet.plot._style import GREY, INK
from corrnet.plot._words import in_period, shortened
from corrnet.results.analysis import Analysis

KINDS = {"Plastic": "o", "Not plastic": "s", "Either": "D"}
BAND = "0.92"


def draw_ranking(analysis: Analysis) -> Drawing | None:
    """Each scenario's score, for each period."""
    if not (periods := scored_periods(analysis)):
        return None
    heights = [0.6 + 0.15 * len(rows) for rows in periods.values()]
    figure = new_figure(0.4 + sum(heights))
    panels = figure.subplots(len(periods), squeeze=False, height_ratios=heights)[:, 0]
    name = "Score" if fits_correlogram(analysis) else "Score on mice held out"
    for axes, (period, rows) in zip(panels, periods.items(), strict=True):
        _panel(axes, rows)
        axes.set_xlabel(f"{name} (lower is better){in_period(shortened(period))}")
    key = {kind: Line2D([], [], color=INK, marker=marker, ls="") for kind, marker in KINDS.items()}
    key["Open: does not fit"] = Line2D([], [], color=INK, marker="o", mfc="white", ls="")
    key["Contender"] = Line2D([], [], color=BAND, linewidth=7, solid_capstyle="butt")
    legend_below(figure, key)
    return Drawing(figure, analysis.tables["fit_ranking"])


def _panel(axes: Axes, rows: pd.DataFrame) -> None:
    axes.set_yticks(range(len(rows)), [shortened(label, 64) for label in rows["label"]])
    for y, (row, label) in enumerate(zip(rows.itertuples(), axes.get_yticklabels(), strict=True)):
        color = INK if row.contender else GREY
        marker, face = KINDS[row.kind], color if row.fits else "white"
        axes.errorbar(row.score, y, xerr=row.score_se, color=color, marker=marker, mfc=face, ms=4)
        if row.contender:
            axes.axhspan(y - 0.5, y + 0.5, color=BAND, linewidth=0, zorder=0)
            label.set_fontweight("bold")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    if rows["score"].max() > 10 * rows["score"].min() > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
