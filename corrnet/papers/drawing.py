"""Writing a paper's results folder, and drawing the figures of a table of `papers.points`.

Such a figure shows medians over seeds, with their quartiles.
"""

from collections.abc import Mapping
from importlib import import_module
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet.io.output import write_csv
from corrnet.papers.claims import Claim
from corrnet.plot.layout import Drawing, letter, new_figure
from corrnet.plot.saving import save
from corrnet.plot.style import GREY, INK, styled
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

LINES, MARKERS = ("-", "--", ":"), "os^Dv<>P"
MAX_MARKED = 15  # a curve of more points has no markers


def write_paper(paper: str, tables: Tables, analysis: Analysis, folder: Path) -> None:
    """Write a paper's figures as PDF, PNG and CSV, and `claims.csv`.

    Parameters
    ----------
    paper
        A name in `papers.catalog`.
    tables
        The stacked tables of its experiments.
    analysis
        The study that they are compared with.
    folder
        A folder that does not exist yet.
    """
    claims = import_module(f"corrnet.papers.{paper}.claims").judge(tables, analysis)
    draw = import_module(f"corrnet.papers.{paper}.figures").draw
    with styled():
        write_csv(pd.DataFrame(claims, columns=Claim._fields), folder / "claims.csv")
        for name, drawing in draw(tables, analysis).items():
            save(drawing, folder / name, simulated=True)


class Panel(NamedTuple):
    """How a panel is drawn. Its name is its y label; a `path` joins its points in order."""

    xlabel: str = ""
    logs: str = ""  # which of the axes "x" and "y" are logarithmic
    path: bool = False


def draw_points(points: pd.DataFrame, panels: Mapping[str, Panel]) -> Drawing:
    """One figure's rows, with a panel for each of `panels` and one legend."""
    n_columns = 2 if len(panels) == 4 else min(len(panels), 3)
    n_rows = -(-len(panels) // n_columns)
    names = [name for name in points["series"].unique() if name != "target"]
    palette = np.delete(sns.color_palette("colorblind"), 7, axis=0)  # grey is for the variants
    styles = {
        name: {"color": color, "marker": MARKERS[index % len(MARKERS)]}
        for index, (name, color) in enumerate(zip(names, cycle(palette)))
    }
    styles["target"] = {"color": INK, "marker": ""}
    variants = sorted(filter(None, points["variant"].unique()), key=lambda name: name != "online")
    lines: dict[str, Any] = dict(zip(variants, LINES, strict=False))
    figure = new_figure(0.5 + 2.1 * n_rows, 7 if n_columns > 1 else 4)
    grid = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    for axes, (name, panel) in zip(grid, panels.items(), strict=False):
        _panel(axes, points[points["panel"] == name], panel, styles, lines)
        axes.set(xlabel=panel.xlabel, ylabel=name)
    for axes in grid[len(panels) :]:
        axes.remove()
    letter(grid[: len(panels)])
    key = {
        name.replace("_", " "): Line2D([], [], **styles[name]) for name in points["series"].unique()
    }
    for name, line in lines.items():
        key[name] = Line2D(
            [], [], color=GREY, linestyle=line, marker="o", mfc=GREY if line == "-" else "white"
        )
    if points["diverged"].any():
        key["diverged"] = Line2D([], [], color=GREY, marker="x", linestyle="")
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=6)
    return Drawing(figure, points)


def _panel(axes: Axes, rows: pd.DataFrame, panel: Panel, styles: dict, lines: dict) -> None:
    labels = [x for x in rows["x"].unique() if isinstance(x, str)]
    series = list(rows["series"].unique())
    for (name, variant, _), own in rows.groupby(["series", "variant", "curve"], sort=False):
        line = lines.get(variant, "-")
        style = styles[name] | {
            "linestyle": line,
            "mfc": styles[name]["color"] if line == "-" else "white",
        }
        if panel.path:
            kept = own[~own["diverged"]]
            axes.plot(
                kept["x"].astype(float), kept["value"], **style | {"marker": "", "linewidth": 0.8}
            )
            continue
        by_x = own.groupby("x", sort=not labels)
        low, middle, high = (by_x["value"].quantile(share) for share in (0.25, 0.5, 0.75))
        lost = (by_x["diverged"].mean() >= 0.5).to_numpy()
        high = high.where(by_x["diverged"].mean() < 0.2, middle)
        if labels:  # categories side by side, not joined
            shift = 0.8 * ((series.index(name) + 0.5) / len(series) - 0.5)
            x = np.array([labels.index(each) + shift for each in middle.index])
            style["linestyle"] = ""
        else:
            x = middle.index.to_numpy(float)
            if len(middle) > MAX_MARKED:
                style["marker"] = ""
        errors = np.array([middle - low, high - middle]).clip(0)[:, ~lost]
        axes.errorbar(x[~lost], middle[~lost], errors, elinewidth=0.4, **style)
        axes.plot(
            x[lost],
            np.full(lost.sum(), 0.98),
            "x",
            color=style["color"],
            transform=axes.get_xaxis_transform(),
        )
    for axis in panel.logs:
        axes.set(**{f"{axis}scale": "log"})
        getattr(axes, f"{axis}axis").set_major_formatter("{x:g}")
        getattr(axes, f"{axis}axis").set_minor_formatter("")
    if "y" in panel.logs and np.ptp(np.log10(limits := axes.get_ylim())) < 1.5:
        axes.set_ylim(np.sqrt(np.prod(limits)) * np.array([0.15, 7]))  # at least one labelled tick
    if labels:
        axes.set_xticks(range(len(labels)), labels, rotation=20 * (len(labels) > 3))
        axes.set_xlim(-0.5, len(labels) - 0.5)
