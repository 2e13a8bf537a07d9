"""Fig. 6 of Eppler et al.: a statistic of each mechanism, over its parameters."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.lines import Line2D

from corrnet.papers.eppler._panels import (
    LABELS,
    both_directions,
    curve,
    footnote,
    sentence_case,
    study_bands,
    study_key,
)
from corrnet.papers.eppler.agreement import Observed, agreeing_share, observe, on_grid, region
from corrnet.papers.eppler.grids import GRIDS, PANELS, RANDOM_STARTS
from corrnet.papers.eppler.summaries import averaged, rows_of
from corrnet.plot._panels import Drawing, direction_key, new_figure, stack, zero_line
from corrnet.plot._style import COLORS, GREY, INK, MEASURE_COLORS
from corrnet.plot._table_rows import where
from corrnet.plot._words import SHORT
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables
from corrnet.stats.measures import ARROWS

# The letters are the paper's; a lower-case one is its panel's second part.
LAYOUT = [
    ["B", "C", "D", "key"],
    ["E", "e", "F", "f"],
    ["G", "g", "H", "h"],
    ["I", "i", "J", "bar"],
]
COLOR_MAP = "PRGn"  # neither of the two directions' colours
START_LINES = ("--", "-")  # for each of RANDOM_STARTS


def draw_scenarios(tables: Tables, analysis: Analysis, statistic: str) -> Drawing:
    """The `index` or the `nonnegative_slope`; in both, the contour is where the indices agree."""
    means, updates = averaged(tables["points"]), averaged(tables["updates"], "update")
    updates = where(updates, scenario="Hebb alone")
    observed, figure = observe(analysis), new_figure(7.4)
    panels: dict[str, Axes] = figure.subplot_mosaic(LAYOUT)  # type: ignore[arg-type]
    values = where(means, scan="scenarios")[[f"{statistic}_{name}" for name in COLORS]]
    scale = CenteredNorm(0, values.abs().max(axis=None))
    parts = {"B": _study(panels["B"], observed, statistic, analysis.simulated)}
    agreeing = {p.letter: agreeing_share(means, name, observed) > 0 for name, p in PANELS.items()}
    for scenario, (letter, names, network_drift) in PANELS.items():
        rows = rows_of(means, "scenarios", scenario)
        parts[letter] = rows.assign(agrees=observed.agrees(rows))
        first, second = panels[letter], panels.get(letter.lower(), panels[letter])
        if len(names) == 1:
            both_directions(first, rows, names[0], statistic)
            study_bands(first, observed, statistic)
            first.set(xlabel=LABELS[names[0]], ylabel=LABELS[statistic])
            first.set_xticks(GRIDS[names[0]][1::2])
            _outline_range(first, *region(means, scenario, observed))
        else:
            for axes, direction in zip((first, second), COLORS, strict=True):
                _map(axes, on_grid(means, scenario, f"{statistic}_{direction}"), names, scale)
                axes.set_title(ARROWS[direction])
                if agreeing[letter]:
                    _outline_region(axes, *region(means, scenario, observed))
        fixed = f", network drift {network_drift}" if network_drift else ""
        _heading(first, letter, sentence_case(scenario) + fixed)
    _random_start(panels["f"], panels["J"], updates, statistic)
    parts["F from random weights, J"] = updates
    for letter in "CDFf":  # one scale, so that a flat curve looks flat
        panels[letter].sharey(panels["B"])
    panels["B"].autoscale(axis="y")
    _key(panels["key"], observed)
    panels["bar"].set_axis_off()
    bar = panels["bar"].inset_axes((0.1, 0, 0.08, 1))
    shades = ScalarMappable(scale, COLOR_MAP)
    figure.colorbar(shades, bar, label=f"{LABELS[statistic]}\nin E, G, H and I")
    footnote(figure, tables, analysis, "Black outlines", agreeing)
    return Drawing(figure, stack(parts))


def _heading(axes: Axes, letter: str, title: str) -> None:
    place = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(letter, xytext=(-26, 15), size=9, weight="bold", **place)  # type: ignore[arg-type]
    # A title may run on over the panel's second part, so it must not widen the first.
    text = axes.annotate(title, xytext=(-14, 15), weight="bold", **place)  # type: ignore[arg-type]
    text.set_in_layout(False)


def _study(axes: Axes, observed: Observed, statistic: str, simulated: bool) -> pd.DataFrame:
    tests = [observed.tests[f"{statistic}_{direction}"] for direction in COLORS]
    rows = pd.DataFrame(tests).assign(direction=list(COLORS), study_simulated=simulated)
    _heading(axes, "B", "The simulated study" if simulated else "The study")
    zero_line(axes)
    axes.set_ylabel(LABELS[statistic])
    if observed.obstacle:
        axes.text(0.5, 0.9, "Not comparable", transform=axes.transAxes, ha="center", color=GREY)
        axes.set_xticks([])
        return rows.iloc[:0]
    axes.bar(list(ARROWS.values()), rows["estimate"], 0.6, color=list(COLORS.values()))
    axes.vlines([0, 1], rows["ci_low"], rows["ci_high"], color=INK)
    return rows


def _map(axes: Axes, values: np.ndarray, names: tuple[str, ...], scale: CenteredNorm) -> None:
    x, y = (GRIDS[name] for name in names)
    axes.pcolormesh(x, y, values.T, norm=scale, cmap=COLOR_MAP)
    for column, row in np.argwhere(np.isnan(values)):
        axes.plot(x[column], y[row], "kx")
    axes.set(xlabel=LABELS[names[0]], ylabel=LABELS[names[1]], xticks=x[1::2], yticks=y[1::2])


def _outline_region(axes: Axes, fine: list[np.ndarray], margin: np.ndarray) -> None:
    """A contour that closes along the scan's edge, so that its inside is plain."""
    x, y = (np.pad(each, 1, "reflect", reflect_type="odd") for each in fine)
    closed = np.pad(np.nan_to_num(margin, nan=-1), 1, constant_values=-1)
    axes.contour(x, y, closed.T, [0], colors=INK, linewidths=1)


def _outline_range(axes: Axes, fine: list[np.ndarray], margin: np.ndarray) -> None:
    """A box around each stretch of a single parameter that agrees."""
    if (inside := margin >= 0).any():
        whole_height = axes.get_xaxis_transform()
        axes.fill_between(
            fine[0], 0.01, 0.99, inside, facecolor="none", edgecolor=INK, transform=whole_height
        )


def _random_start(left: Axes, right: Axes, updates: pd.DataFrame, statistic: str) -> None:
    key = {}
    for point, line in zip(RANDOM_STARTS, START_LINES, strict=True):
        rows = where(updates, hebbian_rate=point.hebbian_rate)
        both_directions(left, rows, "update", statistic, line)
        for measure, color in MEASURE_COLORS.items():
            curve(right, rows, "update", f"stability_{measure}", color, line)
            key[f"{SHORT[measure]}, rate {point.hebbian_rate}"] = Line2D([], [], c=color, ls=line)
    for axes in (left, right):
        axes.set(xscale="log", xlabel="Update")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title("From random weights")
    left.set_ylabel(LABELS[statistic])
    right.set(ylabel="Day-to-day stability", ylim=(0, 1))
    right.legend(key.values(), key.keys(), loc="lower right")
    _heading(right, "J", "Hebb alone")


def _key(axes: Axes, observed: Observed) -> None:
    key = direction_key()
    for point, line in zip(RANDOM_STARTS, START_LINES, strict=True):
        key[f"From random, rate {point.hebbian_rate}"] = Line2D([], [], color=GREY, ls=line)
    key |= study_key(observed)
    axes.set_axis_off()
    axes.legend(key.values(), key.keys(), loc="center right").set_in_layout(False)
