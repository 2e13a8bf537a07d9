"""How well one correlation keeps its order across an interval, by the other's bin."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from corrnet._kernels.bins import bin_names
from corrnet.plot._pair_bins import bins_with_pairs
from corrnet.plot._panels import (
    Drawing,
    against_shuffles,
    bin_axis,
    count_bar,
    density,
    direction_key,
    legend_below,
    letter,
    mark,
    new_figure,
    period_axis,
    period_styles,
    row_of,
    say_empty,
    shuffle_key,
    stack,
    zero_line,
)
from corrnet.plot._style import COLORS
from corrnet.plot._table_rows import main_periods, pooled_curves, titled, where
from corrnet.plot._words import ALPHA, ARROWS, SHORT, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS, OVERALL_BINS

N_SHOWN = 4
SUMMARIES = {
    "Slope, all bins": {"statistic": "stability_slope", "bin": "all"},
    "Slope, non-negative bins": {"statistic": "stability_slope", "bin": "non-negative"},
    "Prediction index": {"statistic": "prediction_index", "bin": "all"},
}


def draw_stability(analysis: Analysis) -> Drawing | None:
    """Pairs on two days by the predictor's bin, with the baseline's stability and slope."""
    periods = main_periods(analysis)
    if not periods:
        return None
    curves = pooled_curves(analysis, periods[0])
    if where(curves, statistic="stability_spearman").empty:
        return None
    bins, figure = bin_names(analysis.settings.bins), new_figure(8)
    grid = figure.add_gridspec(4, 1)
    lettered, parts = [], {}
    for row, direction, names in zip((0, 2), DIRECTIONS, ("ABC", "DEF"), strict=True):
        clouds = row_of(grid[row], [1] * N_SHOWN)
        by_bin, slope = row_of(grid[row + 1], [2, 1])
        lettered += [clouds[0], by_bin, slope]
        parts[names[0]] = _clouds(analysis, direction, figure, clouds, bins)
        rows = where(curves, direction=direction)
        parts[names[1]] = spearman = where(rows, statistic="stability_spearman")
        ordered = spearman.set_index("bin").reindex(bins)
        against_shuffles(by_bin, range(len(bins)), ordered, COLORS[direction])
        stability_axes(by_bin, direction, bins)
        by_bin.set_title(titled(analysis, direction, periods[0]))
        parts[names[2]] = slopes = where(rows, statistic="stability_slope")
        _slopes(slope, slopes, COLORS[direction])
    letter(lettered)
    legend_below(figure, direction_key() | shuffle_key())
    return Drawing(figure, stack(parts))


def draw_periods(analysis: Analysis) -> Drawing | None:
    """Stability by bin, its slopes and the index in each period."""
    periods = main_periods(analysis)
    if len(periods) < 2:
        return None
    curves = pd.concat([pooled_curves(analysis, period) for period in periods])
    if curves.empty:
        return None
    bins, figure = bin_names(analysis.settings.bins), new_figure(4.6)
    panels = figure.subplots(2, 4, width_ratios=[2.2, 1, 1, 1])
    styles = period_styles(periods)
    tests = where(analysis.tests, unit="pair", against=periods[0])
    parts = {}
    for direction, row, names in zip(DIRECTIONS, panels, ("ABCD", "EFGH"), strict=True):
        rows = where(curves, direction=direction).drop(columns="marked")
        parts[names[0]] = spearman = where(rows, statistic="stability_spearman")
        for period, style in styles.items():
            own = where(spearman, period=period).set_index("bin").reindex(bins)
            row[0].errorbar(range(len(bins)), own["bootstrap_mean"], own["bootstrap_sd"], **style)
        stability_axes(row[0], direction, bins)
        row[0].set_title(ARROWS[direction])
        for axes, name, (label, key) in zip(row[1:], names[1:], SUMMARIES.items(), strict=True):
            contrasts = where(tests, direction=direction, **key)
            passed = contrasts[contrasts["p_bonferroni"] < ALPHA]["period"]
            own = where(rows, **key)
            parts[name] = own = own.assign(marked=own["period"].isin(passed))
            _by_period(axes, own, styles)
            axes.set_ylabel(label)
    letter(panels.ravel())
    handles = [Line2D([], [], **style) for style in styles.values()]
    # A leading space keeps matplotlib from hiding a name that starts with an underscore.
    labels = [f" {name}" for name in told_apart(periods)]
    figure.legend(handles, labels, loc="outside lower center", ncols=5)
    return Drawing(figure, stack(parts))


def stability_axes(axes: Axes, direction: str, bins: list[str]) -> None:
    """Label a panel of stability by bin."""
    predictor, target = (SHORT[measure] for measure in DIRECTIONS[direction])
    bin_axis(axes, bins, f"{predictor} bin on the first day")
    axes.set_ylabel(f"{target} stability\n(Spearman)")


def _slopes(axes: Axes, rows: pd.DataFrame, color: str) -> None:
    axes.set_ylabel("Stability slope")
    if rows.empty:
        say_empty(axes, "Under 3 filled bins")
        return
    zero_line(axes)
    against_shuffles(axes, [0, 1], rows.set_index("bin").reindex(list(OVERALL_BINS)), color, "")
    axes.set_xticks([0, 1], ["All bins", "Non-negative"])
    axes.set_xlim(-0.5, 1.5)


def _by_period(axes: Axes, rows: pd.DataFrame, styles: dict[str, dict]) -> None:
    if rows.empty:
        say_empty(axes, "Too few\npairs")
        return
    periods = list(styles)
    zero_line(axes)
    for row in rows.itertuples():
        x = periods.index(row.period)
        axes.errorbar(x, row.bootstrap_mean, row.bootstrap_sd, **styles[row.period])
    mark(axes, [periods.index(period) for period in where(rows, marked=True)["period"]])
    period_axis(axes, periods)


def _clouds(
    analysis: Analysis, direction: str, figure: Figure, panels: list[Axes], bins: list[str]
) -> pd.DataFrame:
    predictor, target = (SHORT[measure] for measure in DIRECTIONS[direction])
    cells = where(analysis.tables["scatter"], direction=direction).drop(columns="n_pairs")
    filled = bins_with_pairs(cells, bins, analysis.settings.min_pairs)
    evenly = np.linspace(0, len(filled) - 1, min(N_SHOWN, len(filled))).round().astype(int)
    shown = [filled[index] for index in evenly]
    cells = cells[cells["predictor_bin"].isin(shown)]
    for axes, name in zip(panels, shown, strict=False):
        own = where(cells, predictor_bin=name)
        image = density(axes, own, "now", "later", cells["count"].max())
        axes.set(title=f"{predictor} in {name}", xlabel=f"{target}, day {own['day'].iloc[0]:g}")
    for axes in panels[len(shown) :]:
        say_empty(axes)
    if shown:
        panels[0].set_ylabel(f"{target}, day {cells['next_day'].iloc[0]:g}")
        count_bar(figure, image, panels[-1])
    return cells
