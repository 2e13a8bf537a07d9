"""The prediction index, and the subgroups that it summarises."""

import pandas as pd
from matplotlib.axes import Axes

from corrnet._kernels.bins import bin_names
from corrnet.plot._pair_bins import (
    N_SUBGROUP_PANELS,
    across_interval,
    bin_means,
    highest_split_bins,
)
from corrnet.plot._panels import (
    Drawing,
    against_shuffles,
    bin_axis,
    direction_key,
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
from corrnet.plot._style import COLORS
from corrnet.plot._table_rows import main_periods, pooled_curves, titled, where
from corrnet.plot._words import SHORT
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS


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
    rows = [row_of(grid[row], [1] * N_SUBGROUP_PANELS) for row in (0, 1)]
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


def _index(axes: Axes, rows: pd.DataFrame, bins: list[str], color: str) -> None:
    zero_line(axes)
    against_shuffles(axes, range(len(bins)), rows.set_index("bin").reindex(bins), color)


def _subgroups(
    analysis: Analysis, direction: str, panels: list[Axes], bins: list[str]
) -> pd.DataFrame:
    target = SHORT[DIRECTIONS[direction][1]]
    cells = where(analysis.tables["subgroups"], direction=direction).drop(columns="n_pairs")
    cells = bin_means(cells[cells["count"] >= analysis.settings.min_pairs])
    shown = highest_split_bins(cells, bins)
    for axes, name in zip(panels, shown, strict=False):
        across_interval(axes, where(cells, bin=name), "predictor_bin", bins)
        axes.set_title(f"{target} in {name}")
    for axes in panels[len(shown) :]:
        say_empty(axes)
    panels[0].set_ylabel(f"Mean {target}")
    return cells[cells["bin"].isin(shown)]
