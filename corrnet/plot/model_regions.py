"""The plausible drifts and learning rates of the scenarios that fit."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from math import ceil
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle

from corrnet.fit.comparison import DRIFTS
from corrnet.fit.run import Fit
from corrnet.fit.simulation import WHITENING
from corrnet.plot._plan import (
    Colors,
    Look,
    Plan,
    Size,
    UnavailableError,
    render,
)
from corrnet.plot.model_fit import by_period, ranked_periods
from corrnet.presenting.rows import LEARNING_RATES, fitting, parameter_name, rows_of, with_fit
from corrnet.presenting.words import shortened
from corrnet.results.analysis import Analysis

N_COLUMNS, MAX_PANELS = 4, 8
DRAW: dict[str, Any] = {"alpha": 0.4, "marker": ".", "markersize": 2.5, "linestyle": ""}
BEST: dict[str, Any] = {"marker": "+", "markersize": 8, "mew": 1.5, "linestyle": ""}
REGION: dict[str, Any] = {"linewidth": 0.6, "linestyle": "--"}

Plane = tuple[Any, str, str]  # a row of the ranking, and the parameters along x and y


def model_regions(
    analysis: Analysis, fit: Fit | None = None, *, size: Size = None, colors: Colors = None
) -> Figure:
    """Draw the plausible drifts and learning rates of the contenders that fit.

    Parameters
    ----------
    analysis
        The analysis that the fit belongs to.
    fit
        From `corrnet.fit_models` or `corrnet.Fit.load`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, with_fit(analysis, fit), size, colors)


def plan(analysis: Analysis) -> Plan:
    """Drift against learning rate for each contender that fits, or else the two drifts."""
    ranked = ranked_periods(analysis)
    if not (
        periods := {period: rows for period, rows in ranked.items() if _planes(analysis, rows)}
    ):
        raise UnavailableError("No contender with two free parameters fits the data.")
    return by_period(
        periods,
        "Two parameters of the best contenders that fit. Each dot is a fit to "
        "the data perturbed by "
        "their errors. Rates are in each model's own units, and cannot leave the range searched.",
        lambda rows: 0.4 + 1.9 * ceil(len(_planes(analysis, rows)) / N_COLUMNS),
        partial(_part, analysis),
    )


def _planes(analysis: Analysis, scenarios: pd.DataFrame) -> list[Plane]:
    free = [(row, _free(analysis, row)) for row in fitting(scenarios).itertuples()]
    for pairs in _drift_and_learning, _two_drifts, _first_two:
        planes = ((row, x, y) for row, names in free for x, y in pairs(row, names))
        if found := list(islice(planes, MAX_PANELS)):
            return found
    return []


def _free(analysis: Analysis, row: Any) -> list[str]:
    """The circuit's fitted parameters; the background's have no column among the draws."""
    names = rows_of(analysis, "regions", row)["parameter"]
    return [name for name in names if name in analysis.tables["fit_draws"] and name != WHITENING]


def _drift_and_learning(row: Any, names: list[str]) -> Iterator[tuple[str, str]]:
    # A control whose learning is switched off has a rate too, but does not learn.
    rates = [name for name in LEARNING_RATES if name in names and row.plastic]
    yield from ((drift, rate) for drift in DRIFTS.values() if drift in names for rate in rates)


def _two_drifts(row: Any, names: list[str]) -> Iterator[tuple[str, ...]]:
    if set(DRIFTS.values()) <= set(names):
        yield tuple(DRIFTS.values())


def _first_two(row: Any, names: list[str]) -> Iterator[tuple[str, ...]]:
    if len(names) > 1:
        yield tuple(names[:2])


def _part(analysis: Analysis, look: Look, part: SubFigure, scenarios: pd.DataFrame) -> pd.DataFrame:
    planes = _planes(analysis, scenarios)
    columns = min(len(planes), N_COLUMNS)
    grid = part.add_gridspec(ceil(len(planes) / columns), columns)
    scales: dict[tuple[str, str, str], Axes] = {}
    for index, (row, x, y) in enumerate(planes):
        # A rate means the same only within one model.
        keys = (row.model, "x", x), (row.model, "y", y)
        axes = part.add_subplot(grid[index], sharex=scales.get(keys[0]), sharey=scales.get(keys[1]))
        scales |= dict.fromkeys(keys, axes)
        _panel(axes, look["other"], analysis, row, x, y)
    for label, style in {
        "Plausible values": DRAW,
        "Best value": BEST,
        "90% region": REGION,
    }.items():
        look.key(label, **style)
    shown = {row.label: row for row, _, _ in planes}.values()
    return pd.concat(rows_of(analysis, "draws", row) for row in shown)


def _panel(axes: Axes, color: Any, analysis: Analysis, row: Any, x: str, y: str) -> None:
    draws = rows_of(analysis, "draws", row)
    regions = rows_of(analysis, "regions", row).set_index("parameter").loc[[x, y]]
    axes.plot(draws[x], draws[y], color=color, **DRAW)
    axes.plot(*regions["best"], color=color, **BEST)
    corner, (width, height) = tuple(regions["low"]), regions["high"] - regions["low"]
    axes.add_patch(Rectangle(corner, width, height, fill=False, color=color, **REGION))
    axes.update_datalim([(0, 0)])
    axes.autoscale()
    across, up = (shortened(parameter_name(name), 30) for name in (x, y))
    axes.set(xlabel=across[:1].upper() + across[1:], ylabel=up[:1].upper() + up[1:])
    axes.set_title(fill(shortened(row.label, 56), 30), size=6)
