"""The prediction index, and the subgroups that it summarises."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet.analysis.result import Analysis
from corrnet.report.panels import (
    Drawing,
    against_shuffles,
    bin_axis,
    key_bar,
    legend_below,
    letter,
    new_figure,
    row_of,
    say_empty,
    shuffle_key,
    stack,
    zero_line,
)
from corrnet.report.selection import main_periods, pooled_curves, where
from corrnet.report.style import COLORS
from corrnet.report.volatility import across_interval, bin_means
from corrnet.report.words import ARROWS, SHORT, shortened
from corrnet.stats.bins import bin_names
from corrnet.stats.prediction import DIRECTIONS

N_SHOWN = 3


def draw_prediction(analysis: Analysis) -> Drawing | None:
    """Subgroups of the highest filled bins, and the baseline period's index by bin."""
    periods = main_periods(analysis)
    if not periods:
        return None
    curves = where(pooled_curves(analysis, periods[0]), statistic="prediction_index")
    if curves.empty:
        return None
    bins, figure = bin_names(analysis.settings.bins), new_figure(6.2)
    grid = figure.add_gridspec(3, 1, height_ratios=[1, 1, 1.1])
    rows = [row_of(grid[row], [1] * N_SHOWN) for row in (0, 1)]
    last = row_of(grid[2], [1, 1], sharey=True)
    parts = {}
    for direction, row, axes, names in zip(DIRECTIONS, rows, last, ("AC", "BD"), strict=True):
        predictor, target = (SHORT[measure] for measure in DIRECTIONS[direction])
        parts[names[0]] = _subgroups(analysis, direction, row, bins)
        key_bar(figure, row[-1], bins, f"{predictor} bin on the first day", "viridis")
        parts[names[1]] = by_bin = where(curves, direction=direction)
        axes.set_title(titled(analysis, direction, periods[0]))
        _index(axes, by_bin, bins, COLORS[direction])
        bin_axis(axes, bins, f"{target} bin on the first day")
    last[0].set_ylabel("Prediction index")
    letter([rows[0][0], rows[1][0], *last])
    legend_below(figure, direction_key() | shuffle_key())
    return Drawing(figure, stack(dict(sorted(parts.items()))))


def titled(analysis: Analysis, direction: str, period: str) -> str:
    """A direction's title, with the period where the study names any."""
    return ARROWS[direction] + (f", {shortened(period)}" if analysis.settings.periods else "")


def direction_key() -> dict[str, Line2D]:
    """The legend entries of the two directions."""
    return {ARROWS[name]: Line2D([], [], color=color, marker="o") for name, color in COLORS.items()}


def _index(axes: Axes, rows: pd.DataFrame, bins: list[str], color: str) -> None:
    zero_line(axes)
    against_shuffles(axes, range(len(bins)), rows.set_index("bin").reindex(bins), color)


def _subgroups(
    analysis: Analysis, direction: str, panels: list[Axes], bins: list[str]
) -> pd.DataFrame:
    target = SHORT[DIRECTIONS[direction][1]]
    cells = where(analysis.tables["subgroups"], direction=direction).drop(columns="n_pairs")
    cells = bin_means(cells[cells["count"] >= analysis.settings.min_pairs])
    shown = [name for name in bins if (cells["bin"] == name).sum() >= 2][-N_SHOWN:]
    for axes, name in zip(panels, shown, strict=False):
        across_interval(axes, where(cells, bin=name), "predictor_bin", bins)
        axes.set_title(f"{target} in {name}")
    for axes in panels[len(shown) :]:
        say_empty(axes)
    panels[0].set_ylabel(f"Mean {target}")
    return cells[cells["bin"].isin(shown)]
