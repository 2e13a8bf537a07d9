"""What the figures of binned pairs share: their means, histograms and clouds."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.ticker import NullLocator

from corrnet._kernels.bins import bin_names
from corrnet.analysis.histograms import CENTERS, N_STEPS, SAME_DAY_TABLES
from corrnet.plot.layout import Panel, Theme
from corrnet.presenting.rows import where
from corrnet.results.analysis import Analysis

# How a measure changes across days is stored under the direction that predicts that measure.
VIEWS = {"signal": "noise_to_signal", "noise": "signal_to_noise"}
SUMS = ["count", "now_sum", "now_squares", "later_sum", "later_squares"]


def pair_cells(analysis: Analysis, name: str, direction: str, *, control: bool) -> pd.DataFrame:
    """One direction's rows of a table of binned pairs, as published or of the same-day control."""
    table = analysis.tables.get(SAME_DAY_TABLES[name] if control else name)
    if table is None or table.empty:
        return pd.DataFrame(columns=["bin", "predictor_bin", "target", "when", *SUMS])
    return where(table, direction=direction).drop(columns="n_pairs", errors="ignore")


def bin_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Turn the sums of the `subgroups` table into means and SEMs over pairs, now and later."""
    count = cells["count"]
    for when in ("now", "later"):
        mean = cells[f"{when}_sum"] / count
        spread = (cells[f"{when}_squares"] / count - mean**2).clip(lower=0)
        error = np.sqrt(spread / (count - 1).where(count > 1))
        cells = cells.assign(**{f"{when}_mean": mean, f"{when}_sem": error})
    return cells.drop(columns=cells.filter(regex="_sum$|_squares$").columns)


def filled_means(analysis: Analysis, cells: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Pool the rows by the columns `by`, and give the means of those with `min_pairs` pairs."""
    keys = [*cells.filter(["target", "day", "next_day"]), *by]
    cells = cells.groupby(keys, as_index=False)[SUMS].sum().astype(dict.fromkeys(SUMS, float))
    return bin_means(cells[cells["count"] >= analysis.settings.min_pairs])


def bin_colors(analysis: Analysis, theme: Theme, shown: pd.Series) -> dict[str, object]:
    """Each bin's colour, with a legend entry for those shown."""
    bins = bin_names(analysis.settings.bins)
    colors = dict(zip(bins, theme.ordered(len(bins)), strict=True))
    for name in filter(set(shown).__contains__, bins):
        theme.key(f"Bin {name}", color=colors[name], linestyle="-", linewidth=3)
    names = [f"Bin {name}" for name in bins]
    theme.entries |= {name: theme.entries.pop(name) for name in names if name in theme.entries}
    return colors


def followed(
    analysis: Analysis, means: pd.DataFrame, by: str, title: str, label: str, words: str
) -> Panel | None:
    """A panel that follows each bin's mean from the start to the later measurements."""
    if means.empty:
        return None
    if "target" in means:
        same, later = (where(means, target=name) for name in ("same_day", "next_day"))
        steps = {"Start": (later, "now"), "Same\nday": (same, "later")}
        steps["Next\nsession"] = later, "later"
    else:
        first, second = (f"Day {means[name].iloc[0]:g}" for name in ("day", "next_day"))
        steps = {first: (means, "now"), second: (means, "later")}

    def draw(axes: Axes, theme: Theme) -> None:
        colors = bin_colors(analysis, theme, means[by])
        values, errors = (
            pd.concat(
                [rows.set_index(by)[f"{when}_{kind}"] for rows, when in steps.values()], axis=1
            )
            for kind in ("mean", "sem")
        )
        x = np.arange(len(steps))
        for name, y, error in zip(values.index, values.to_numpy(), errors.to_numpy(), strict=True):
            axes.errorbar(x, y, error, color=colors[name], marker="o", markersize=2)
        axes.set_xticks(x, steps)
        axes.set(title=title, ylabel=label, xlim=(-0.3, len(steps) - 0.7))

    return Panel(means, draw, words, label)


def share_lines(axes: Axes, cells: pd.DataFrame, by: str, colors: dict) -> None:
    """A histogram for each value of the column `by`, as shares of its own pairs."""
    for name, group in cells.groupby(by):
        counts = group.set_index("correlation")["count"].reindex(CENTERS, fill_value=0)
        axes.plot(counts / counts.sum(), color=colors[name], linewidth=0.8)
    axes.set(xlim=(-1, 1), xticks=[-1, 0, 1], ylim=(0, None))


def density(axes: Axes, theme: Theme, cells: pd.DataFrame, x: str, y: str, *, bar: bool) -> None:
    """A saved two-dimensional histogram, on a logarithmic scale."""
    counts = np.full((N_STEPS, N_STEPS), np.nan)
    rows, columns = (np.abs(cells[[name]].to_numpy() - CENTERS).argmin(axis=1) for name in (y, x))
    counts[rows, columns] = cells["count"]
    axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    shades = mpl.colormaps[theme["amount"]](np.linspace(0.2, 1, 200))  # single pairs stay visible
    image = axes.imshow(
        counts,
        cmap=ListedColormap(shades),
        norm=LogNorm(1, max(cells["count"].max(), 10)),
        extent=(-1, 1, -1, 1),
        origin="lower",
        aspect="auto",
        interpolation="none",
    )
    if bar:
        place = axes.inset_axes((1.03, 0, 0.05, 1))
        axes.figure.colorbar(image, cax=place, label="Pairs", format="{x:,.0f}")
        place.yaxis.set_minor_locator(NullLocator())
