"""How far each correlation moves between days."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from corrnet._kernels.bins import bin_names
from corrnet.analysis.histograms import N_STEPS
from corrnet.plot._pair_bins import VIEWS, across_interval, bin_means, histograms
from corrnet.plot._panels import (
    Drawing,
    key_bar,
    letter,
    new_figure,
    row_of,
    say_empty,
    stack,
)
from corrnet.plot._style import INK, MEASURE_COLORS, sequential
from corrnet.plot._table_rows import volatility_by_gap, where
from corrnet.plot._words import SHORT
from corrnet.results.analysis import Analysis

DAY_PALETTE = "flare"


def draw_volatility(analysis: Analysis) -> Drawing | None:
    """Distributions by day, bins across the first interval, and agreement against the gap."""
    if analysis.tables["distributions"].empty:
        return None
    bins, figure = bin_names(analysis.settings.bins), new_figure(6.6)
    grid = figure.add_gridspec(3, 1, height_ratios=[1, 1, 1.15])
    rows = [row_of(grid[row], [1, 1, 1]) for row in (0, 1)]
    last = row_of(grid[2], [1, 1.6, 1, 1.6])
    days = sorted(analysis.tables["distributions"]["day"].unique())
    parts = {}
    layout = zip(SHORT, rows, (last[:2], last[2:]), ("ABCGH", "DEFIJ"), strict=True)
    for measure, top, bottom, names in layout:
        by_day = where(analysis.tables["distributions"], measure=measure)
        parts[names[0]] = histograms(top[0], by_day, "day", days, DAY_PALETTE)
        top[0].set(xlabel=SHORT[measure], ylabel="Share of pairs", title="Every day")
        key_bar(figure, top[0], [f"{day:g}" for day in days], "Day", DAY_PALETTE)
        if "transitions" in analysis.tables:
            shown = _interval(analysis, measure, [top[1], top[2], bottom[0]], bins)
            parts |= dict(zip(names[1:4], shown, strict=True))
            key_bar(figure, top[2], bins, f"{SHORT[measure]} bin on the first day", "viridis")
        else:
            for axes in (top[1], top[2], bottom[0]):
                say_empty(axes, "No pair seen\non two days")
        parts[names[4]] = _against_gap(analysis, measure, bottom[1])
    letter([*rows[0], *rows[1], *last])
    return Drawing(figure, stack(dict(sorted(parts.items()))))


def _stacked(axes: Axes, cells: pd.DataFrame, bins: list[str]) -> pd.DataFrame:
    """One histogram coloured by bin; stacked, because a step can straddle the edge of a bin."""
    cells = cells.assign(share=cells["count"] / cells["count"].sum())
    sns.histplot(
        cells,
        x="correlation",
        weights="share",
        hue="bin",
        palette=dict(zip(bins, sequential(len(bins)), strict=True)),
        bins=N_STEPS,
        binrange=(-1, 1),
        multiple="stack",
        element="step",
        alpha=1,
        linewidth=0,
        legend=False,
        ax=axes,
    )
    axes.set(xlim=(-1, 1), xticks=[-1, 0, 1])
    return cells


def _interval(
    analysis: Analysis, measure: str, panels: list[Axes], bins: list[str]
) -> list[pd.DataFrame]:
    cells, sums = (
        where(analysis.tables[name], direction=VIEWS[measure])
        .drop(columns=["direction", "n_pairs"])
        .assign(measure=measure)
        for name in ("transitions", "subgroups")
    )
    key = ["measure", "day", "next_day", "bin"]
    means = bin_means(sums.drop(columns="predictor_bin").groupby(key, as_index=False).sum())
    means = means[means["count"] >= analysis.settings.min_pairs]
    if means.empty:
        for axes in panels:
            say_empty(axes)
        return [means] * 3
    cells, short = cells[cells["bin"].isin(means["bin"])], SHORT[measure]
    now = _stacked(panels[0], where(cells, when="now"), bins)
    later = histograms(panels[1], where(cells, when="later"), "bin", bins, "viridis")
    day, next_day = means[["day", "next_day"]].iloc[0]
    panels[0].set(xlabel=short, ylabel="Share of pairs", title=f"Day {day:g}")
    panels[1].set(xlabel=short, ylabel="Share of the bin's pairs", title=f"Day {next_day:g}")
    across_interval(panels[2], means, "bin", bins)
    panels[2].set_ylabel(f"Mean {short}")
    return [now, later, means]


def _against_gap(analysis: Analysis, measure: str, axes: Axes) -> pd.DataFrame:
    rows = where(volatility_by_gap(analysis), measure=measure)
    floor, across = where(rows, gap=0), rows[rows["gap"] > 0]
    color = MEASURE_COLORS[measure]
    axes.errorbar(across["gap"], across["mean"], across["sem"], color=color, marker="o")
    if floor.empty:
        axes.set_title("Too few trials for a noise floor", size=6)
    else:
        axes.errorbar(floor["gap"], floor["mean"], floor["sem"], color=INK, marker="s")
        level = floor["mean"].iloc[0]
        axes.axhline(level, color=INK, linestyle="--", linewidth=0.6, label="Noise floor")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    longest = max([1, *rows["gap"]])
    axes.set(xlabel="Days between sessions", ylabel=f"Spearman correlation of {SHORT[measure]}")
    axes.set(xlim=(-0.08 * longest, 1.08 * longest), ylim=(min(0, axes.get_ylim()[0]), 1))
    axes.locator_params(axis="x", integer=True, nbins=5)
    return rows.rename(columns={"count": "n_mice"})
