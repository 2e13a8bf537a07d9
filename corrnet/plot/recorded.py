"""The figure of what was recorded: the same cells on two days."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.plot.layout import Panel, Theme, UnavailableError, UndrawnFigure, grid
from corrnet.plot.registry import report_figure
from corrnet.presenting.rows import where
from corrnet.presenting.words import SHORT, counted, shortened
from corrnet.results.analysis import Analysis

TUNING = (
    "Tuning curves, each scaled to its own range. Cells are sorted by their peak in half the "
    "trials; the other half is shown."
)
MATRICES = "Their correlations, with cells sorted as in the first panel."
PERCENTILE = 99  # of the correlations' sizes, where the colour scale ends


@report_figure("The same cells on two days", "recorded")
def same_cells(analysis: Analysis) -> UndrawnFigure:
    """Draw the tuning and correlations of one field's cells on two days, in the same order.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. Its example field is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    why_not = (
        "These results hold no cells on two days. The figure needs 3 cells that the first field "
        "has in two sessions."
    )
    if "same_cells_tuning" not in analysis.tables:
        raise UnavailableError(why_not)
    tuning, pairs = (analysis.tables[f"same_cells_{name}"] for name in ("tuning", "pairs"))
    origin = analysis.tables["same_cells"].iloc[0]
    days = sorted(tuning["day"].unique())
    orders = {day: _by_peak(where(tuning, day=day)) for day in days}
    order = orders[days[0]]
    rows: list[list[Panel | None]] = [
        [
            _tuning(where(tuning, day=day), orders[by], by, bar=day == by == days[1])
            for by in days
            for day in days
        ],
        [_matrix(pairs, day, order, measure) for measure in SHORT for day in days],
    ]
    chosen = counted(len(order), "cell")
    if len(order) < origin["n_shared"]:
        chosen = f"{len(order)} cells drawn at random from {origin['n_shared']:,}"
    place = f"mouse “{shortened(origin['mouse'], 30)}”, field “{shortened(origin['field'], 30)}”"
    return grid(rows, why_not, f"Shown: {chosen} seen on both days in {place}.", height=1.7)


def _wide(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows.pivot(index="neuron", columns="stimulus", values=name)[rows["stimulus"].unique()]


def _by_peak(rows: pd.DataFrame) -> pd.Index:
    curves = _wide(rows, "sorting_half").fillna(-np.inf)
    return curves.index[np.argsort(curves.to_numpy().argmax(axis=1), kind="stable")]


def _image(axes: Axes, values: pd.DataFrame, label: str, **style: Any) -> None:
    """Draw a matrix, with a colour bar unless `label` is empty."""
    extent = 0.5, values.shape[1] + 0.5, len(values) + 0.5, 0.5
    image = axes.imshow(values, extent=extent, aspect="auto", interpolation="none", **style)
    axes.set_yticks([1, len(values)])
    if label:
        ends = [style["vmin"], style["vmax"]]
        bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.05, 1)), ticks=ends)
        bar.set_label(label, labelpad=-4)


def _tuning(rows: pd.DataFrame, order: pd.Index, sorted_on: float, *, bar: bool) -> Panel:
    def draw(axes: Axes, theme: Theme) -> None:
        curves = _wide(rows, "shown_half").loc[order]
        curves = curves.sub(curves.min(axis=1), axis=0)
        curves = curves.div(curves.max(axis=1), axis=0)
        _image(axes, curves, "Scaled response" if bar else "", cmap=theme["amount"], vmin=0, vmax=1)
        axes.set_xticks([1, curves.shape[1]])
        axes.set_title(f"Tuning, day {rows['day'].iloc[0]:g}")
        axes.set_xlabel("Stimulus number", labelpad=0)
        axes.set_ylabel(f"Cell, sorted on day {sorted_on:g}", labelpad=-6)

    return Panel(rows.assign(place=order.get_indexer(pd.Index(rows["neuron"])) + 1), draw, TUNING)


def _matrix(pairs: pd.DataFrame, day: float, order: pd.Index, measure: str) -> Panel | None:
    rows = where(pairs, day=day)[["day", "neuron_i", "neuron_j", measure]]

    def draw(axes: Axes, theme: Theme) -> None:
        half = rows.pivot(index="neuron_i", columns="neuron_j", values=measure)
        half = half.reindex(index=order, columns=order)
        end = max(0.1, np.ceil(10 * np.nanpercentile(pairs[measure].abs(), PERCENTILE)) / 10)
        label = SHORT[measure] if day == pairs["day"].max() else ""
        _image(axes, half.fillna(half.T), label, cmap=theme["correlation"], vmin=-end, vmax=end)
        axes.set(title=f"{SHORT[measure]}, day {day:g}", xticks=[1, len(order)])
        axes.set_xlabel("Cell", labelpad=-4)
        axes.set_ylabel("Cell", labelpad=-6)

    return Panel(rows, draw, MATRICES) if rows[measure].notna().any() else None
