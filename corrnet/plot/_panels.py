"""Building blocks of the figures."""

from collections.abc import Sequence
from itertools import cycle
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from corrnet.analysis.histograms import CENTERS, N_STEPS
from corrnet.plot._style import COLORS, DENSITY_MAP, DPI, GREY, INK, MARKERS, WIDTH, sequential
from corrnet.plot._words import ARROWS, PUBLISHED_MARK, STAR, told_apart

MAX_TICKS, MAX_SLANTED = 10, 5


class Drawing(NamedTuple):
    """A figure and the numbers behind it."""

    figure: Figure
    table: pd.DataFrame


def new_figure(height: float, width: float = WIDTH) -> Figure:
    """An empty figure, in inches, that pyplot knows nothing of."""
    return Figure(figsize=(width, height), dpi=DPI, layout="constrained")


def row_of(place: SubplotSpec, widths: Sequence[float], *, sharey: bool = False) -> list[Axes]:
    """Panels side by side in one row of a grid, with these relative widths."""
    grid = place.subgridspec(1, len(widths), width_ratios=widths)
    return list(np.ravel(np.asarray(grid.subplots(sharey=sharey))))


def letter(panels: Sequence[Axes] | np.ndarray) -> None:
    """Letter panels in order."""
    for name, axes in zip(ascii_uppercase, panels, strict=False):
        axes.annotate(
            name, (0, 1), (-24, 7), "axes fraction", "offset points", size=9, weight="bold"
        )


def stack(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from those of the panels, which a first column names."""
    return pd.concat(parts, names=["panel"]).reset_index("panel").reset_index(drop=True)


def say_empty(axes: Axes, reason: str = "Too few pairs") -> None:
    """Say why a panel is empty; it keeps its place so that the caption's letters hold."""
    axes.text(0.5, 0.5, reason, transform=axes.transAxes, ha="center", va="center", color=GREY)
    axes.set(xticks=[], yticks=[])


def zero_line(axes: Axes) -> None:
    """A faint line at zero."""
    axes.axhline(0, color="0.85", linewidth=0.6, zorder=0)


def density(axes: Axes, cells: pd.DataFrame, x: str, y: str, most: float) -> AxesImage:
    """A saved two-dimensional histogram, on a logarithmic scale up to `most` pairs."""
    counts = np.full((N_STEPS, N_STEPS), np.nan)
    rows, columns = (np.abs(cells[[name]].to_numpy() - CENTERS).argmin(axis=1) for name in (y, x))
    counts[rows, columns] = cells["count"]
    axes.plot([-1, 1], [-1, 1], color=GREY, linewidth=0.5, linestyle=":")
    axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    return axes.imshow(
        counts,
        cmap=ListedColormap(sequential(256, DENSITY_MAP)[30:]),  # single pairs stay visible
        norm=LogNorm(1, max(most, 10)),
        extent=(-1, 1, -1, 1),
        origin="lower",
        interpolation="none",
    )


def count_bar(figure: Figure, image: AxesImage, beside: Any) -> None:
    """The colour bar of a `density`."""
    bar = figure.colorbar(image, ax=beside, label="Pairs", format="{x:,.0f}", shrink=0.8, pad=0.02)
    bar.ax.yaxis.set_minor_locator(NullLocator())


def key_bar(figure: Figure, beside: Any, names: list[str], label: str, palette: str) -> None:
    """A stepped colour bar for ordered names; unlike a legend it fits any number of them."""
    count = len(names)
    colors = ListedColormap(sequential(count, palette))
    steps = ScalarMappable(BoundaryNorm(np.arange(count + 1) - 0.5, count), colors)
    bar = figure.colorbar(steps, ax=beside, label=label, pad=0.02, aspect=16)
    bar.set_ticks(thinned(count), labels=[names[index] for index in thinned(count)])
    bar.ax.yaxis.set_minor_locator(NullLocator())


def bin_axis(axes: Axes, bins: list[str], label: str) -> None:
    """Name the bins along the x axis."""
    shown = thinned(len(bins))
    names = [bins[index] for index in shown]
    axes.set_xticks(shown, names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set(xlabel=label, xlim=(-0.5, len(bins) - 0.5))


def period_axis(axes: Axes, periods: list[str], width: int = 10) -> None:
    """Name the periods along a narrow panel's x axis, upright where slanted names would touch."""
    bin_axis(axes, told_apart(periods, width), "")
    if len(periods) > MAX_SLANTED:
        for label in axes.get_xticklabels():
            label.set(rotation=90, verticalalignment="center", size=5)


def against_shuffles(axes: Axes, x: Any, rows: pd.DataFrame, color: str, line: str = "-") -> None:
    """Rows of `selection.pooled_curves` with both shuffles and the published test's mark."""
    x = np.asarray(x, float)
    offset = 0.15  # side by side, so that equal values do not hide each other
    for name, shade, shift in (("label_shuffle", GREY, offset), ("bootstrap", color, 0)):
        mean, deviation = rows[f"{name}_mean"], rows[f"{name}_sd"]
        axes.errorbar(x + shift, mean, deviation, color=shade, marker="o", linestyle=line)
    axes.plot(x - offset, rows["trial_shuffle"], "x", color=INK, markeredgewidth=0.7, zorder=3)
    mark(axes, x[rows["marked"].eq(True).to_numpy()])


def mark(axes: Axes, positions: Sequence[float] | np.ndarray, sign: str = PUBLISHED_MARK) -> None:
    """Put a test's mark, by default the published one's, above these x positions."""
    axes.margins(y=0.2)
    for x in positions:
        axes.text(x, 1, sign, transform=axes.get_xaxis_transform(), ha="center", va="top")


def direction_key() -> dict[str, Line2D]:
    """The legend entries of the two directions."""
    return {ARROWS[name]: Line2D([], [], color=color, marker="o") for name, color in COLORS.items()}


def period_styles(periods: list[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each period."""
    styles = zip(periods, sequential(len(periods)), cycle(MARKERS))
    return {period: {"color": color, "marker": marker} for period, color, marker in styles}


def shuffle_key() -> dict[str, Line2D]:
    """The legend entries of `against_shuffles`."""
    return {
        "Label shuffle": Line2D([], [], color=GREY, marker="o"),
        "Trial shuffle": Line2D([], [], color=INK, marker="x", linestyle="", markeredgewidth=0.7),
        f"{PUBLISHED_MARK} published pooled test (reproduction)": Line2D([], [], linestyle=""),
    }


def star_key() -> dict[str, Line2D]:
    """The legend entry of the star."""
    return {f"{STAR} corrected p < 0.05": Line2D([], [], linestyle="")}


def legend_below(figure: Figure, entries: dict[str, Line2D]) -> None:
    """One legend under all panels, where it hides no data."""
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=5)


def thinned(count: int, most: int = MAX_TICKS) -> list[int]:
    """At most `most` evenly spaced indices below `count`."""
    return list(range(0, count, -(-count // most)))
