"""The prediction index to the next day, beside the index within a day."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet._kernels.bins import bin_names
from corrnet.plot._pair_bins import (
    N_SUBGROUP_PANELS,
    highest_split_bins,
)
from corrnet.plot._panels import (
    Drawing,
    bin_axis,
    key_bar,
    legend_below,
    letter,
    new_figure,
    row_of,
    say_empty,
    stack,
    zero_line,
)
from corrnet.plot._same_day_panels import (
    excess,
    in_bins,
    means_by_bin,
    same_day_comparison,
    same_day_key,
    side_by_side,
    target_means,
)
from corrnet.plot._style import COLORS, sequential
from corrnet.plot._table_rows import main_periods, titled, where
from corrnet.plot._words import SHORT
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS


def draw_same_day_index(analysis: Analysis) -> Drawing | None:
    """Subgroups and the first period's index, to the next day and within the day."""
    periods = main_periods(analysis)[:1]
    values = where(same_day_comparison(analysis, periods), statistic="prediction_index")
    if values.empty:
        return None
    bins, figure, parts = bin_names(analysis.settings.bins), new_figure(7.4), {}
    grid, lettered = figure.add_gridspec(4, 1), []
    shown, x = [*bins, "all"], np.arange(len(bins) + 1)
    for index, direction, names in zip((0, 2), DIRECTIONS, ("ABC", "DEF"), strict=True):
        predictor, target = (SHORT[measure] for measure in DIRECTIONS[direction])
        top, bottom = row_of(grid[index], [1] * N_SUBGROUP_PANELS), row_of(grid[index + 1], [1, 1])
        lettered += [top[0], *bottom]
        parts[names[0]] = _subgroups(analysis, direction, top, bins)
        key_bar(figure, top[-1], bins, f"{predictor} bin at the start", "viridis")
        parts[f"{names[1]}-{names[2]}"] = where(values, direction=direction)
        rows = in_bins(values, shown, direction=direction)
        zero_line(bottom[0])
        side_by_side(bottom[0], x[:-1], rows[:-1], COLORS[direction])
        side_by_side(bottom[0], x[-1:], rows[-1:], COLORS[direction])
        excess(bottom[1], x, rows)
        for axes, label in zip(bottom, ("Prediction index", "Excess index"), strict=True):
            bin_axis(axes, shown, f"{target} bin at the start")
            axes.set(ylabel=label, title=titled(analysis, direction, periods[0]))
    letter(lettered)
    legend_below(figure, same_day_key())
    return Drawing(figure, stack(parts))


def _subgroups(
    analysis: Analysis, direction: str, panels: list[Axes], bins: list[str]
) -> pd.DataFrame:
    target, order = SHORT[DIRECTIONS[direction][1]], ["next_day", "start", "same_day"]
    cells = target_means(analysis, direction, ["bin", "predictor_bin"])
    shown = highest_split_bins(where(cells, target="next_day"), bins)
    for axes, name in zip(panels, shown, strict=False):
        wide = means_by_bin(where(cells, bin=name), "predictor_bin", bins)
        for color, (_, row) in zip(sequential(len(bins)), wide.iterrows(), strict=True):
            if row[order].notna().any():
                errors = row[[f"{when}_sem" for when in order]].to_numpy()
                axes.errorbar(
                    range(3), row[order].to_numpy(), errors, color=color, marker="o", markersize=2
                )
        axes.set_xticks(range(3), ["Next day", "Start", "Same day"])
        axes.set(title=f"{target} in {name}", xlim=(-0.35, 2.35))
    for axes in panels[len(shown) :]:
        say_empty(axes)
    panels[0].set_ylabel(f"Mean {target}")
    return cells[cells["bin"].isin(shown)]
