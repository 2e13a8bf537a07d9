"""The figure and table of a power analysis."""

from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D

from corrnet.plot._panels import Drawing, legend_below, letter, new_figure
from corrnet.plot._saving import save
from corrnet.plot._style import INK, MARKERS, sequential, styled
from corrnet.plot._table_rows import where
from corrnet.plot._words import ARROWS, counted
from corrnet.stats.verdict import VERDICTS

LINES = ("-", "--", ":", "-.")


def write_power(table: pd.DataFrame, folder: str | Path) -> None:
    """Write `power.csv`, `power.png` and `power.pdf`.

    Parameters
    ----------
    table
        The result of `corrnet.power`.
    folder
        Gets the three files, each written whole; its other files stay.
    """
    with styled():
        save(draw_power(table), Path(folder, "power"), simulated=bool(table["simulated"].any()))


def draw_power(table: pd.DataFrame) -> Drawing:
    """The chance of each verdict against mice, a line for each number of neurons and trials."""
    neurons, trials = sorted(set(table["neurons"])), sorted(set(table["trials"]), reverse=True)
    colors = dict(zip(neurons, sequential(len(neurons)), strict=True))
    lines: dict[int, dict[str, Any]] = {
        count: {"linestyle": line, "marker": marker}
        for count, line, marker in zip(trials, cycle(LINES), cycle(MARKERS))
    }
    figure = new_figure(4)
    panels = figure.subplots(len(ARROWS), len(VERDICTS), sharex=True, sharey=True)
    for row, (direction, arrow) in zip(panels, ARROWS.items(), strict=True):
        sizes = where(table, direction=direction).sort_values("mice").groupby(["neurons", "trials"])
        for axes, verdict in zip(row, VERDICTS, strict=True):
            for (n_neurons, n_trials), own in sizes:
                axes.plot(own["mice"], own[verdict], color=colors[n_neurons], **lines[n_trials])
            axes.set(title=f"{arrow}: {verdict}", ylim=(-0.04, 1.04))
            axes.locator_params(axis="x", integer=True, nbins=5, min_n_ticks=1)
        row[0].set_ylabel("Chance of the verdict")
    for axes in panels[-1]:
        axes.set_xlabel("Mice")
    letter(panels[:, 0])
    key = {counted(n, "neuron"): Line2D([], [], color=color) for n, color in colors.items()}
    key |= {counted(n, "trial"): Line2D([], [], color=INK, **line) for n, line in lines.items()}
    legend_below(figure, key)
    return Drawing(figure, table)
