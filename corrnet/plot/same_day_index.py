"""The same-day twins of the figures of volatility and of the prediction index."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet._kernels.bins import bin_names
from corrnet.plot._pair_bins import (
    N_SUBGROUP_PANELS,
    VIEWS,
    bin_means,
    highest_split_bins,
    histograms,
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
from corrnet.plot._same_day_panels import excess, in_bins, side_by_side, twin_key, twin_values
from corrnet.plot._style import COLORS, INK, MEASURE_COLORS, sequential
from corrnet.plot._table_rows import main_periods, titled, where
from corrnet.plot._words import SHORT, TARGETS
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS


def draw_same_day_volatility(analysis: Analysis) -> Drawing | None:
    """Where each bin's pairs lie on the next day, and in the other half of the same day."""
    if "twin_subgroups" not in analysis.tables:
        return None
    means = {measure: _means(analysis, VIEWS[measure], ["bin"]) for measure in SHORT}
    if all(rows.empty for rows in means.values()):
        return None
    bins, figure, parts = bin_names(analysis.settings.bins), new_figure(4.2), {}
    panels = figure.subplots(2, 4, width_ratios=[1, 1, 1.25, 1.25])
    for (measure, short), row, names in zip(SHORT.items(), panels, ("ABCD", "EFGH"), strict=True):
        if (own := means[measure]).empty:
            for axes in row:
                say_empty(axes)
            continue
        cells = where(analysis.tables["twin_transitions"], direction=VIEWS[measure], when="later")
        cells = cells[cells["bin"].isin(own["bin"])]
        for axes, name, (target, title) in zip(row, names, TARGETS.items(), strict=False):
            parts[name] = histograms(axes, where(cells, target=target), "bin", bins, "viridis")
            axes.set(xlabel=short, title=title)
        for axes in row[:2]:
            axes.set_ylim(0, max(each.get_ylim()[1] for each in row[:2]))
        row[0].set_ylabel("Share of the bin's pairs")
        wide, x = _wide(own, "bin", bins), np.arange(len(bins))
        row[2].scatter(x, wide["start"], 22, INK, marker="_", linewidths=1)
        side_by_side(row[2], x, wide, MEASURE_COLORS[measure])
        row[2].legend(
            [row[2].collections[0], *(c[0] for c in row[2].containers)],
            ["Start", *TARGETS.values()],
            loc="upper left",
            borderaxespad=0,
        )
        wide["excess"] = wide["next_day"] - wide["same_day"]
        zero_line(row[3])
        row[3].plot(x, wide["excess"], "D", color=INK)
        for axes, label in zip(row[2:], (f"Mean {short}", f"Excess of mean {short}"), strict=True):
            bin_axis(axes, bins, f"{short} bin at the start")
            axes.set_ylabel(label)
        key_bar(figure, row[3], bins, f"{short} bin at the start", "viridis")
        parts[f"{names[2]}-{names[3]}"] = wide.reset_index().assign(direction=VIEWS[measure])
    letter(panels.ravel())
    return Drawing(figure, stack(parts))


def draw_same_day_index(analysis: Analysis) -> Drawing | None:
    """Subgroups and the first period's index, to the next day and within the day."""
    periods = main_periods(analysis)[:1]
    values = where(twin_values(analysis, periods), statistic="prediction_index")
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
    legend_below(figure, twin_key())
    return Drawing(figure, stack(parts))


def _means(analysis: Analysis, direction: str, by: list[str]) -> pd.DataFrame:
    """The `bin_means` of each target, in the cells that have enough pairs."""
    cells = where(analysis.tables["twin_subgroups"], direction=direction)
    sums = ["count", *cells.filter(regex="_sum$|_squares$")]
    cells = cells.groupby(["direction", "target", *by], as_index=False)[sums].sum()
    return bin_means(cells[cells["count"] >= analysis.settings.min_pairs])


def _wide(means: pd.DataFrame, by: str, bins: list[str]) -> pd.DataFrame:
    """A row for each bin: the mean and SEM at the start, and at each target."""
    columns: dict[str, pd.Series] = {}
    for name, target, when in (("start", "next_day", "now"), *((t, t, "later") for t in TARGETS)):
        own = where(means, target=target).set_index(by).reindex(bins)
        columns |= {name: own[f"{when}_mean"], f"{name}_sem": own[f"{when}_sem"]}
    return pd.DataFrame(columns)


def _subgroups(
    analysis: Analysis, direction: str, panels: list[Axes], bins: list[str]
) -> pd.DataFrame:
    target, order = SHORT[DIRECTIONS[direction][1]], ["next_day", "start", "same_day"]
    cells = _means(analysis, direction, ["bin", "predictor_bin"])
    shown = highest_split_bins(where(cells, target="next_day"), bins)
    for axes, name in zip(panels, shown, strict=False):
        wide = _wide(where(cells, bin=name), "predictor_bin", bins)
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
