"""What the figures of binned pairs share: their means, histograms and clouds."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.histograms import CENTERS
from corrnet.plot._panels import say_empty
from corrnet.plot._style import sequential

# The direction whose saved views follow a measure across the interval: the one it is target of.
VIEWS = {"signal": "noise_to_signal", "noise": "signal_to_noise"}
N_SUBGROUP_PANELS = 3


def bins_with_pairs(cells: pd.DataFrame, bins: list[str], min_pairs: int) -> list[str]:
    """The predictor's bins that hold enough pairs, lowest first."""
    sizes = cells.groupby("predictor_bin")["count"].sum()
    return [name for name in bins if sizes.get(name, 0) >= min_pairs]


def highest_split_bins(cells: pd.DataFrame, bins: list[str]) -> list[str]:
    """The few highest bins that have two subgroups to compare."""
    subgroups = cells["bin"].value_counts()
    return [name for name in bins if subgroups.get(name, 0) >= 2][-N_SUBGROUP_PANELS:]


def bin_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Cells of the `subgroups` table with their mean and SEM over pairs, now and later."""
    count = cells["count"]
    for when in ("now", "later"):
        mean = cells[f"{when}_sum"] / count
        spread = (cells[f"{when}_squares"] / count - mean**2).clip(lower=0)
        error = np.sqrt(spread / (count - 1).where(count > 1))
        cells = cells.assign(**{f"{when}_mean": mean, f"{when}_sem": error})
    return cells.drop(columns=cells.filter(regex="_sum$|_squares$").columns)


def across_interval(axes: Axes, rows: pd.DataFrame, by: str, bins: list[str]) -> None:
    """A line from day to day for each row of `bin_means`, coloured by its bin in column `by`."""
    colors = dict(zip(bins, sequential(len(bins)), strict=True))
    for _, row in rows.iterrows():
        means, errors = ([row[f"now_{name}"], row[f"later_{name}"]] for name in ("mean", "sem"))
        axes.errorbar([0, 1], means, errors, color=colors[row[by]], marker="o", markersize=2)
    axes.set_xticks([0, 1], [f"Day {rows[name].iloc[0]:g}" for name in ("day", "next_day")])
    axes.set_xlim(-0.25, 1.25)


def histograms(axes: Axes, cells: pd.DataFrame, by: str, order: list, palette: str) -> pd.DataFrame:
    """A line for each group, as shares of its own pairs."""
    if cells.empty:
        say_empty(axes)
        return cells
    cells = cells.assign(share=cells["count"] / cells.groupby(by)["count"].transform("sum"))
    colors = dict(zip(order, sequential(len(order), palette), strict=True))
    for name, group in cells.groupby(by):
        shares = group.set_index("correlation")["share"].reindex(CENTERS, fill_value=0)
        axes.plot(shares, color=colors[name], linewidth=0.8)
    axes.set(xlim=(-1, 1), xticks=[-1, 0, 1], ylim=(0, None))
    return cells
