"""The figure, table and conclusion of a power analysis."""

from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D

from corrnet.plot.layout import Drawing, legend_below, letter, new_figure
from corrnet.plot.saving import save
from corrnet.plot.style import INK, MARKERS, sequential, styled
from corrnet.presenting.rows import where
from corrnet.presenting.words import counted
from corrnet.results.manifest import Manifest
from corrnet.results.names import POWER_FILES
from corrnet.stats.measures import ARROWS
from corrnet.stats.verdict import MARGIN, VERDICTS

LINES = ("-", "--", ":", "-.")
ENOUGH = 0.8  # the chance that a study is usually planned for
SIZES = ["mice", "neurons", "trials"]
HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 0.6}
# Why more mice cannot give `directional`, by the verdict that they would tend to.
OBSTACLES = {
    "undetermined": "under half of the mice are usable",
    "none": f"the link across days is under the margin of {MARGIN}",
    "coupled": f"an arrow of time is under the margin of {MARGIN}",
    "asymmetric": "NC resembles the earlier SC no more than the same day's",
}


def write_power(table: pd.DataFrame, folder: str | Path) -> None:
    """Write `power.csv`, `power.png` and `power.pdf`.

    Parameters
    ----------
    table
        The result of `corrnet.power`.
    folder
        Gets the three files. An edited one is moved to `set-aside/`, and a file of your own under
        one of their names is an error.
    """
    manifest = Manifest(folder)
    with manifest.drafting() as draft, styled():
        save(draw_power(table), draft / "power", simulated=bool(table["simulated"].any()))
        manifest.put(draft, "power", POWER_FILES)


def draw_power(table: pd.DataFrame) -> Drawing:
    """The chance of each verdict against mice, a line for each number of neurons and trials."""
    neurons, trials = sorted(set(table["neurons"])), sorted(set(table["trials"]), reverse=True)
    colors = dict(zip(neurons, sequential(len(neurons)), strict=True))
    lines: dict[int, dict[str, Any]] = {
        count: {"linestyle": line, "marker": marker}
        for count, line, marker in zip(trials, cycle(LINES), cycle(MARKERS))
    }
    columns = [name for name in (*VERDICTS, "exposure") if name in table]
    beyond = table.get("extrapolated", pd.Series(False, table.index))
    figure = new_figure(4)
    panels = figure.subplots(len(ARROWS), len(columns), sharex=True, sharey=True, squeeze=False)
    for row, (direction, arrow) in zip(panels, ARROWS.items(), strict=True):
        rows = where(table.assign(beyond=beyond), direction=direction).sort_values("mice")
        for axes, name in zip(row, columns, strict=True):
            for (n_neurons, n_trials), own in rows.groupby(["neurons", "trials"]):
                style = lines[n_trials] | (HOLLOW if own["beyond"].any() else {})
                axes.plot(own["mice"], own[name], color=colors[n_neurons], **style)
            if name in ("directional", "exposure"):
                axes.axhline(ENOUGH, color=INK, linewidth=0.4, zorder=0)
            axes.set(title=f"{arrow}\n{name}", ylim=(-0.04, 1.04), visible=rows[name].notna().any())
            axes.locator_params(axis="x", integer=True, nbins=4, min_n_ticks=1)
        row[0].set_ylabel("Chance")
    for above, below in panels.T:
        lowest = below if below.get_visible() else above
        lowest.set_xlabel("Mice")
        lowest.tick_params(labelbottom=True)
    letter(panels[:, 0])
    key = {counted(n, "neuron"): Line2D([], [], color=color) for n, color in colors.items()}
    key |= {counted(n, "trial"): Line2D([], [], color=INK, **line) for n, line in lines.items()}
    if beyond.any():
        key["Hollow: beyond the pilot"] = Line2D([], [], color=INK, ls="", marker="o", **HOLLOW)
    legend_below(figure, key)
    return Drawing(figure, table)


def conclusion(table: pd.DataFrame) -> str:
    """In sentences, the smallest sizes tried that make SC → NC likely to be found."""
    rows = where(table, direction="signal_to_noise")
    goal = f"an {ENOUGH:.0%} chance of `directional` for {ARROWS['signal_to_noise']}"
    sentences = [_smallest(rows, "directional", goal)]
    if rows["directional"].max() < ENOUGH:
        best = max(rows["with_many_mice"], key=VERDICTS.index)
        sentences.append(
            f"More mice like these would not reach it at these sizes, since {OBSTACLES[best]}."
            if best in OBSTACLES
            else "More mice would reach it; try larger numbers with --mice."
        )
    if "exposure" in rows:
        goal = f"an {ENOUGH:.0%} chance of a positive exposure test"
        sentences.append(_smallest(rows, "exposure", goal))
    return " ".join(sentences)


def _smallest(rows: pd.DataFrame, column: str, goal: str) -> str:
    """A sentence naming the sizes that reach the goal, except where a smaller one does too."""
    enough = rows[rows[column] >= ENOUGH].drop_duplicates(SIZES)
    if enough.empty:
        return f"No size tried gives {goal}; the best gives {rows[column].max():.0%}."
    sizes = enough[SIZES].to_numpy()
    smallest = enough[(sizes[:, None] >= sizes).all(axis=2).sum(axis=1) == 1]
    names = [
        f"{counted(row['mice'], 'mouse')} with {counted(row['neurons'], 'neuron')} and "
        f"{counted(row['trials'], 'trial')}{' (extrapolated)' * row['extrapolated']}"
        for row in smallest.sort_values(SIZES, ascending=False).to_dict("records")
    ]
    start = "size tried that gives {} is" if len(names) == 1 else "sizes tried that give {} are"
    return f"The smallest {start.format(goal)} {'; or '.join(names)}."
