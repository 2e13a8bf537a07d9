"""Stability to the next day beside stability within a day, by bin and by period."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from corrnet._kernels.bins import bin_names
from corrnet.analysis.histograms import SAME_DAY_TABLES
from corrnet.plot._pair_bins import bins_with_pairs
from corrnet.plot._panels import (
    Drawing,
    bin_axis,
    count_bar,
    density,
    legend_below,
    letter,
    new_figure,
    period_axis,
    period_styles,
    row_of,
    say_empty,
    stack,
)
from corrnet.plot._same_day_panels import (
    all_three,
    excess,
    in_bins,
    same_day_comparison,
    same_day_key,
    side_by_side,
)
from corrnet.plot._style import COLORS
from corrnet.plot._table_rows import main_periods, titled, where
from corrnet.plot._words import ARROWS, SHORT, TARGETS, told_apart
from corrnet.plot.stability import SUMMARIES, stability_axes
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS, OVERALL_BINS


def draw_same_day_stability(analysis: Analysis) -> Drawing | None:
    """Clouds of pairs, and the first period's stability, to the next day and within the day."""
    periods = main_periods(analysis)[:1]
    values = same_day_comparison(analysis, periods)
    if where(values, statistic="stability_spearman").empty:
        return None
    bins, figure, parts = bin_names(analysis.settings.bins), new_figure(7.6), {}
    grid, lettered, x = figure.add_gridspec(4, 1), [], np.arange(len(bins))
    for index, direction, names in zip((0, 2), DIRECTIONS, ("ABCD", "EFGH"), strict=True):
        clouds = row_of(grid[index], [1] * 4)
        both, difference, slope = row_of(grid[index + 1], [1.3, 1.3, 1])
        lettered += [clouds[0], both, difference, slope]
        parts[names[0]] = _clouds(analysis, direction, figure, clouds, bins)
        own = where(values, direction=direction)
        parts[f"{names[1]}-{names[2]}"] = spearman = where(own, statistic="stability_spearman")
        side_by_side(both, x, in_bins(spearman, bins), COLORS[direction])
        excess(difference, x, in_bins(spearman, bins))
        for axes in (both, difference):
            stability_axes(axes, direction, bins)
        difference.set_ylabel("Excess stability")
        both.set_title(titled(analysis, direction, periods[0]))
        parts[names[3]] = slopes = where(own, statistic="stability_slope")
        slope.set_ylabel("Stability slope")
        if slopes.empty:
            say_empty(slope, "Under 3 filled bins")
        else:
            all_three(slope, in_bins(slopes, list(OVERALL_BINS)), COLORS[direction])
            bin_axis(slope, ["All bins", "Non-negative"], "")
    letter(lettered)
    legend_below(figure, same_day_key())
    return Drawing(figure, stack(parts))


def draw_same_day_periods(analysis: Analysis) -> Drawing | None:
    """Stability by bin, its slopes and the index in each period, each with its same-day control."""
    periods = main_periods(analysis)
    if len(periods) < 2 or (values := same_day_comparison(analysis, periods)).empty:
        return None
    bins, figure, parts = bin_names(analysis.settings.bins), new_figure(4.8), {}
    panels = figure.subplots(2, 4, width_ratios=[1.7, 1, 1, 1])
    styles = period_styles(periods)
    for direction, row, names in zip(DIRECTIONS, panels, ("ABCD", "EFGH"), strict=True):
        own = where(values, direction=direction)
        parts[names[0]] = spearman = where(own, statistic="stability_spearman")
        for period, style in styles.items():
            rows = in_bins(spearman, bins, period=period)
            for target, line in zip(TARGETS, ("-", "--"), strict=True):
                means, errors = rows[target], rows[f"{target}_sem"]
                row[0].errorbar(range(len(bins)), means, errors, linestyle=line, **style)
        stability_axes(row[0], direction, bins)
        row[0].set_title(ARROWS[direction])
        for axes, name, (label, key) in zip(row[1:], names[1:], SUMMARIES.items(), strict=True):
            parts[name] = rows = where(own, **key)
            axes.set_ylabel(label)
            if rows.empty:
                say_empty(axes, "Too few\npairs")
            else:
                all_three(axes, rows.set_index("period").reindex(periods), COLORS[direction])
                period_axis(axes, periods)
    letter(panels.ravel())
    named = zip(told_apart(periods), styles.values(), strict=True)
    lines = {f"A, E: {name}": Line2D([], [], **style) for name, style in named}
    legend_below(figure, lines | same_day_key())
    return Drawing(figure, stack(parts))


def _clouds(
    analysis: Analysis, direction: str, figure: Figure, panels: list[Axes], bins: list[str]
) -> pd.DataFrame:
    predictor, measure = (SHORT[name] for name in DIRECTIONS[direction])
    cells = where(analysis.tables[SAME_DAY_TABLES["scatter"]], direction=direction)
    filled = bins_with_pairs(where(cells, target="next_day"), bins, analysis.settings.min_pairs)
    shown = list(dict.fromkeys(filled[:1] + filled[-1:]))
    cells = cells[cells["predictor_bin"].isin(shown)]
    for axes, (name, target) in zip(panels, product(shown, TARGETS), strict=False):
        own = where(cells, predictor_bin=name, target=target)
        image = density(axes, own, "now", "later", cells["count"].max())
        axes.set(title=f"{predictor} in {name}", xlabel=f"{measure}, start")
        axes.set_ylabel(f"{measure}, {TARGETS[target].lower()}")
    for axes in panels[len(TARGETS) * len(shown) :]:
        say_empty(axes)
    if shown:
        count_bar(figure, image, panels[-1])
    return cells
