"""The further scans: connection strength, Hebb driven by responses, balance and sparseness."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet._kernels.bins import bin_names
from corrnet.papers.eppler._panels import (
    LABELS,
    both_directions,
    curve,
    footnote,
    study_bands,
    study_key,
)
from corrnet.papers.eppler.agreement import Observed, observe
from corrnet.papers.eppler.grids import CONNECTIVITIES, DRIFT, ONE_DRIFT, RATE, STRONG, WEAK
from corrnet.papers.eppler.summaries import FORWARD, averaged, filled_bins, rows_of
from corrnet.plot._panels import (
    Drawing,
    bin_axis,
    direction_key,
    letter,
    new_figure,
    row_of,
    stack,
    zero_line,
)
from corrnet.plot._style import GREY, INK, sequential
from corrnet.plot._table_rows import where
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables
from corrnet.settings import EDGES
from corrnet.stats.measures import ARROWS

# Each pair of panels: its scan, its title, what is along x, and the statistic.
PAIRS = (
    ("strength", f"Hebbian rate {RATE}", "strength", "index"),
    ("strength", f"Hebbian rate {RATE}", "strength", "nonnegative_slope"),
    ("responses", "Hebb driven by responses", "hebbian_rate", "index"),
    ("balanced", "Balanced network", "hebbian_rate", "index"),
)
DRIFT_NAMES = dict(zip(ONE_DRIFT, (f"Input drift {DRIFT}", f"Network drift {DRIFT}"), strict=True))
LETTERS = "ABCDEFGHIJ"
LINES = {WEAK: "--", STRONG: "-"}


def draw_further(tables: Tables, analysis: Analysis) -> Drawing:
    """Each further scan, under input drift and under network drift."""
    means, observed, figure = averaged(tables["points"]), observe(analysis), new_figure(6.2)
    means["agrees"] = observed.agrees(means)
    grid = figure.add_gridspec(3, 1, height_ratios=[1, 1, 1.1])
    panels = [axes for row in range(3) for axes in row_of(grid[row], [1] * (4 if row < 2 else 3))]
    key_panel, parts = panels.pop(), []
    for index, (scan, title, x, statistic) in enumerate(PAIRS):
        pair = panels[2 * index : 2 * index + 2]
        pair[1].sharey(pair[0])
        pair[0].set_ylabel(LABELS[statistic])
        for axes, scenario in zip(pair, ONE_DRIFT, strict=True):
            parts.append(rows_of(means, scan, scenario))
            _scan(axes, parts[-1], x, statistic, observed)
            axes.set_title(f"{title}\n{DRIFT_NAMES[scenario]}")
    agreeing = {name: rows["agrees"].any() for name, rows in zip(LETTERS, parts, strict=False)}
    by_bin = averaged(filled_bins(tables["bins"]), "bin", "number")
    panels[-1].sharey(panels[-2])
    panels[-2].set_ylabel(f"{ARROWS['signal_to_noise']} index")
    for axes, scenario in zip(panels[-2:], ONE_DRIFT, strict=True):
        parts.append(rows_of(by_bin, "sparse", scenario))
        _sparse(axes, parts[-1])
        axes.set_title(f"Sparse connections, Hebbian rate {RATE}\n{DRIFT_NAMES[scenario]}")
    letter(panels)
    _key(key_panel, observed)
    footnote(figure, tables, analysis, "Black rings", agreeing)
    return Drawing(figure, stack(dict(zip(LETTERS, parts, strict=True))))


def _scan(axes: Axes, rows: pd.DataFrame, x: str, statistic: str, observed: Observed) -> None:
    if x == "strength":
        both_directions(axes, rows, x, statistic)
        axes.set_xlim(0, 1.05)
    else:
        for strength, line in LINES.items():
            both_directions(axes, where(rows, strength=strength), x, statistic, line)
        axes.set_xticks(rows[x].unique())
    study_bands(axes, observed, statistic)
    for direction in ARROWS:
        rings = rows.loc[rows["agrees"], [x, f"{statistic}_{direction}"]].to_numpy()
        axes.plot(*rings.T, "o", color=INK, markersize=6, markerfacecolor="none")
    axes.set_xlabel(LABELS[x])


def _sparse(axes: Axes, rows: pd.DataFrame) -> None:
    zero_line(axes)
    for share, color in zip(CONNECTIVITIES, sequential(len(CONNECTIVITIES)), strict=True):
        curve(axes, where(rows, connectivity=share).sort_values("number"), "number", FORWARD, color)
    bin_axis(axes, bin_names(EDGES), "NC bin on the first day")


def _key(axes: Axes, observed: Observed) -> None:
    key = direction_key()
    for strength, line in LINES.items():
        key[f"Strength {strength} (E-H)"] = Line2D([], [], color=GREY, ls=line)
    key["Unstable"] = Line2D([], [], color=INK, marker="x", linestyle="")
    key |= study_key(observed)
    for share, color in zip(CONNECTIVITIES, sequential(len(CONNECTIVITIES)), strict=True):
        key[f"{share:.0%} of pairs connected (I, J)"] = Line2D([], [], color=color)
    axes.set_axis_off()
    axes.legend(key.values(), key.keys(), loc="center")
