"""Figures of the fitted models: their ranking, their parameters and their match to the data."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator

from corrnet._kernels.bins import bin_names
from corrnet.fit.comparison import DRIFTS
from corrnet.fit.simulation import WHITENING
from corrnet.plot.answer import LIMITS, TITLES, WIDTHS, curve_panels
from corrnet.plot.layout import (
    Drawing,
    Theme,
    UnavailableError,
    UndrawnFigure,
    bin_axis,
    letter,
    share_scales,
    zero_line,
)
from corrnet.plot.published import TOO_FEW
from corrnet.plot.registry import model_figure
from corrnet.plot.style import MODEL_COLORS
from corrnet.presenting.rows import (
    LEARNING_RATES,
    fitting,
    parameter_name,
    rows_of,
    scored_periods,
    shown_scenarios,
    where,
)
from corrnet.presenting.words import SHORT, in_period, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS, DIRECTIONS

MAX_PERIODS = 4

MARKS = (
    {"marker": "s", "linestyle": "-"},
    {"marker": "^", "linestyle": "--"},
    {"marker": "v", "linestyle": ":"},
)

# Fills one period's part of a figure, given its scored scenarios, and returns the numbers shown.
PeriodDrawer = Callable[[Theme, SubFigure, pd.DataFrame], pd.DataFrame]


def _ranked_periods(analysis: Analysis, table: str = "ranking") -> dict[str, pd.DataFrame]:
    """Each period's scored scenarios, for the periods that this table of the fit covers."""
    if "fit_ranking" not in analysis.tables:
        raise UnavailableError("This figure needs `fit`, the result of `corrnet.fit_models`.")
    if not (periods := scored_periods(analysis)):
        raise UnavailableError(
            "The fit ranked no scenario; the report's section on mechanisms says why."
        )
    known = set(analysis.tables[f"fit_{table}"]["period"])
    if not known & set(periods):
        raise UnavailableError(f"This figure needs the fit's table `{table}`, which is empty.")
    return {period: rows for period, rows in periods.items() if period in known}


def _by_period(
    periods: dict[str, pd.DataFrame],
    caption: str,
    height: Callable[[pd.DataFrame], float],
    draw_period: PeriodDrawer,
) -> UndrawnFigure:
    """A figure with a part for each of the first few periods, one below the other."""
    shown = dict(islice(periods.items(), MAX_PERIODS))

    def draw(theme: Theme) -> Drawing:
        heights = [height(rows) + 0.2 * (period != "all") for period, rows in shown.items()]
        figure, tables = theme.figure(sum(heights)), []
        parts = figure.subfigures(len(shown), squeeze=False, height_ratios=heights)
        for part, (period, rows) in zip(np.ravel(parts), shown.items(), strict=True):
            part.set_facecolor("none")  # or it would hide the mark of simulated data
            if period != "all":
                part.suptitle(f"Period “{shortened(period, 40)}”", size=7, weight="bold")
            tables.append(draw_period(theme, part, rows))
            theme.legend(part)
        letter(figure.axes)
        return Drawing(figure, pd.concat(tables, ignore_index=True))

    note = f" The first {MAX_PERIODS} periods are shown." * (len(periods) > MAX_PERIODS)
    return UndrawnFigure(caption + note, draw)


def _styled(
    theme: Theme, scenarios: pd.DataFrame, **changes: Any
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield the best few scenarios with their line styles, and add each to the legend."""
    for row, name, marks in zip(
        shown_scenarios(scenarios).itertuples(), MODEL_COLORS, MARKS, strict=False
    ):
        style = {"color": theme[name], **marks, **changes}
        theme.key(shortened(row.label, 56) + ("" if row.fits else " (does not fit)"), **style)
        yield row, style


@model_figure("The best models beside the correlogram")
def model_correlogram(analysis: Analysis) -> UndrawnFigure:
    """Draw the recorded correlogram with the curves of the best scenarios.

    Parameters
    ----------
    analysis
        The analysis that the fit belongs to.
    fit
        From `corrnet.fit_models` or `corrnet.Fit.load`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    periods = _ranked_periods(analysis, "curves")
    caption = (
        "The usable mice, with the curves of the best scenarios, and of the best without "
        "plasticity if one was ranked. Falls between lags are fitted, so a curve can leave the "
        "means at long lags."
    )
    return _by_period(periods, caption, lambda _: 2.8, partial(_draw_correlogram, analysis))


def _draw_correlogram(
    analysis: Analysis, theme: Theme, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    mice = where(analysis.tables["fit_recorded_curves"], period=scenarios["period"].iloc[0])
    panels = {
        name: each for name, each in zip(TITLES, curve_panels(mice, "o"), strict=True) if each
    }
    widths = [width for name, width in zip(TITLES, WIDTHS, strict=True) if name in panels]
    drawn = part.subplots(1, len(panels), squeeze=False, width_ratios=widths)[0]
    for axes, panel in zip(drawn, panels.values(), strict=True):
        panel.draw(axes, theme)
    tables = [panel.table for panel in panels.values()]
    for row, style in _styled(theme, scenarios, marker=""):
        tables.append(curves := rows_of(analysis, "curves", row).assign(row="model"))
        for axes, measure in zip(drawn, panels, strict=True):
            curve = where(curves, measure=measure)
            own = style | ({} if len(curve) > 1 else {"marker": "_", "ms": 12})
            axes.plot(curve["shift"], curve["correlation"], **own, linewidth=1.3, zorder=1.9)
            ends = np.clip([*axes.get_ylim(), *(curve["correlation"].dropna() * 1.05)], *LIMITS)
            axes.set_ylim(ends.min(), ends.max())
    share_scales(drawn, panels.values())
    return pd.concat(tables)


KINDS = {"Plastic": "o", "Not plastic": "s", "Either": "D"}
BAND = "0.92"


@model_figure("Which mechanism comes closest", folded=True)
def model_ranking(analysis: Analysis) -> UndrawnFigure:
    """Draw each scenario's score, with the contenders shaded.

    Parameters
    ----------
    analysis
        The analysis that the fit belongs to.
    fit
        From `corrnet.fit_models` or `corrnet.Fit.load`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    periods = _ranked_periods(analysis)
    caption = (
        "Each scenario's score, with its standard error over mice. Contenders are judged mouse by "
        "mouse, so bars that overlap do not make one."
    )
    if any((rows["kind"] == "Either").any() for rows in periods.values()):
        caption += " “Either” marks a plastic and a fixed mechanism that no data can tell apart."
    return UndrawnFigure(caption, partial(_draw_ranking, analysis, periods))


def _draw_ranking(analysis: Analysis, periods: dict[str, pd.DataFrame], theme: Theme) -> Drawing:
    heights = [0.6 + 0.15 * len(rows) for rows in periods.values()]
    figure = theme.figure(0.4 + sum(heights))
    panels = figure.subplots(len(periods), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (period, rows) in zip(panels, periods.items(), strict=True):
        _ranking_panel(axes, theme, rows)
        axes.set_xlabel(f"Score (lower is better){in_period(shortened(period))}")
    letter(panels)
    theme.legend(figure)
    return Drawing(figure, analysis.tables["fit_ranking"])


def _ranking_panel(axes: Axes, theme: Theme, rows: pd.DataFrame) -> None:
    axes.set_yticks(range(len(rows)), [shortened(label, 64) for label in rows["label"]])
    for y, (row, label) in enumerate(zip(rows.itertuples(), axes.get_yticklabels(), strict=True)):
        color = theme["other"]
        theme.key(row.kind, marker=KINDS[row.kind])
        if not row.fits:
            theme.key("Open: does not fit", marker="o", mfc="white")
        marker, face = KINDS[row.kind], color if row.fits else "white"
        axes.errorbar(row.score, y, xerr=row.score_se, color=color, marker=marker, mfc=face, ms=4)
        if row.contender:
            axes.axhspan(y - 0.5, y + 0.5, color=BAND, linewidth=0, zorder=0)
            label.set_fontweight("bold")
            theme.key("Contender", color=BAND, linestyle="-", linewidth=7, solid_capstyle="butt")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    if rows["score"].max() > 10 * rows["score"].min() > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")


N_COLUMNS, MAX_PANELS = 4, 8
PLAUSIBLE: dict[str, Any] = {"alpha": 0.4, "marker": ".", "markersize": 2.5, "linestyle": ""}
BEST: dict[str, Any] = {"marker": "+", "markersize": 8, "mew": 1.5, "linestyle": ""}
REGION: dict[str, Any] = {"linewidth": 0.6, "linestyle": "--"}

Plane = tuple[Any, str, str]  # a row of the ranking, and the parameters along x and y


@model_figure("Plausible parameters", folded=True)
def model_regions(analysis: Analysis) -> UndrawnFigure:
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
    ranked = _ranked_periods(analysis)
    if not (
        periods := {period: rows for period, rows in ranked.items() if _planes(analysis, rows)}
    ):
        raise UnavailableError("No contender with two free parameters fits the data.")
    return _by_period(
        periods,
        "Two parameters of the best contenders that fit. Each dot is a fit to "
        "the data perturbed by "
        "their errors. Rates are in each model's own units, and cannot leave the range searched.",
        lambda rows: 0.4 + 1.9 * ceil(len(_planes(analysis, rows)) / N_COLUMNS),
        partial(_draw_regions, analysis),
    )


def _planes(analysis: Analysis, scenarios: pd.DataFrame) -> list[Plane]:
    """The parameters to plot: drift against learning rate, else two drifts, else any two."""
    free = [(row, _free(analysis, row)) for row in fitting(scenarios).itertuples()]
    for pairs in _drift_and_learning, _two_drifts, _first_two:
        planes = ((row, x, y) for row, names in free for x, y in pairs(row, names))
        if found := list(islice(planes, MAX_PANELS)):
            return found
    return []


def _free(analysis: Analysis, row: Any) -> list[str]:
    """The names of the circuit's fitted parameters, without those of the background."""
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


def _draw_regions(
    analysis: Analysis, theme: Theme, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    planes = _planes(analysis, scenarios)
    columns = min(len(planes), N_COLUMNS)
    grid = part.add_gridspec(ceil(len(planes) / columns), columns)
    scales: dict[tuple[str, str, str], Axes] = {}
    for index, (row, x, y) in enumerate(planes):
        # A rate means the same only within one model.
        keys = (row.model, "x", x), (row.model, "y", y)
        axes = part.add_subplot(grid[index], sharex=scales.get(keys[0]), sharey=scales.get(keys[1]))
        scales |= dict.fromkeys(keys, axes)
        _region_panel(axes, theme["other"], analysis, row, x, y)
    for label, style in {
        "Plausible values": PLAUSIBLE,
        "Best value": BEST,
        "90% region": REGION,
    }.items():
        theme.key(label, **style)
    shown = {row.label: row for row, _, _ in planes}.values()
    return pd.concat(rows_of(analysis, "draws", row) for row in shown)


def _region_panel(axes: Axes, color: Any, analysis: Analysis, row: Any, x: str, y: str) -> None:
    draws = rows_of(analysis, "draws", row)
    regions = rows_of(analysis, "regions", row).set_index("parameter").loc[[x, y]]
    axes.plot(draws[x], draws[y], color=color, **PLAUSIBLE)
    axes.plot(*regions["best"], color=color, **BEST)
    corner, (width, height) = tuple(regions["low"]), regions["high"] - regions["low"]
    axes.add_patch(Rectangle(corner, width, height, fill=False, color=color, **REGION))
    axes.update_datalim([(0, 0)])
    axes.autoscale()
    across, up = (shortened(parameter_name(name), 30) for name in (x, y))
    axes.set(xlabel=across[:1].upper() + across[1:], ylabel=up[:1].upper() + up[1:])
    axes.set_title(fill(shortened(row.label, 56), 30), size=6)


@model_figure("Where the best models meet and miss the data", folded=True)
def model_summaries(analysis: Analysis) -> UndrawnFigure:
    """Draw each value that is scored, as recorded and in the best scenarios.

    Parameters
    ----------
    analysis
        The analysis that the fit belongs to.
    fit
        From `corrnet.fit_models` or `corrnet.Fit.load`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """

    def height(scenarios: pd.DataFrame) -> float:
        return 1.1 + 0.15 * len(rows_of(analysis, "summaries", next(scenarios.itertuples())))

    caption = (
        "The values that the scenarios are scored on, at each one's best parameters. The band is "
        "± 2 standard errors, which allow for the model's error as well as the spread over mice."
    )
    return _by_period(
        _ranked_periods(analysis), caption, height, partial(_draw_summaries, analysis)
    )


def _draw_summaries(
    analysis: Analysis, theme: Theme, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    shown = [
        (rows_of(analysis, "summaries", row).assign(label=row.label), style)
        for row, style in _styled(theme, scenarios, linestyle="")
    ]
    table = pd.concat(rows for rows, _ in shown)
    data = table.drop_duplicates("summary")
    y = pd.Series(np.arange(len(data)), data["summary"])
    values, errors = part.subplots(1, 2, sharey=True)
    values.errorbar(
        data["data"], y, xerr=2 * data["se"], color=theme["other"], marker="o", linestyle=""
    )
    for index, (rows, style) in enumerate(shown):
        place = y[rows["summary"]] + 0.25 * (index - (len(shown) - 1) / 2)
        values.plot(rows["simulated_value"], place, **style, zorder=3)
        errors.plot((rows["simulated_value"] - rows["data"]) / rows["se"], place, **style)
    errors.axvspan(-2, 2, color="0.92", zorder=0)
    values.set_yticks(y, data["summary"].replace(ARROWS, regex=True))
    values.set(xlabel="Value", ylabel="Lags are in days", ylim=(len(data) - 0.4, -0.6))
    errors.set_xlabel("Model minus data, in standard errors")
    theme.key("Recorded ± 2 standard errors", marker="o")
    return table


BY_BIN = {"prediction_index": "Prediction index", "stability_spearman": "Stability of"}


@model_figure("The published statistics, as the best models predict them", folded=True)
def model_published(analysis: Analysis) -> UndrawnFigure:
    """Draw the index and stability in each bin, as recorded and in the best scenarios.

    Parameters
    ----------
    analysis
        The analysis that the fit belongs to.
    fit
        From `corrnet.fit_models` or `corrnet.Fit.load`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    ranked = _ranked_periods(analysis, "published")
    table = analysis.tables["fit_published"]
    known = set(table[table["bin"] != "all"]["period"])
    if not (periods := {period: rows for period, rows in ranked.items() if period in known}):
        raise UnavailableError(TOO_FEW)
    caption = (
        "The published statistics in each bin, as recorded and as the best scenarios predict them "
        "with the recording's own measurement noise. No parameter was fitted to them."
    )
    return _by_period(periods, caption, lambda _: 2.7, partial(_draw_published, analysis))


def _draw_published(
    analysis: Analysis, theme: Theme, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    shown = [
        (rows_of(analysis, "published", row), style) for row, style in _styled(theme, scenarios)
    ]
    theme.key("Recorded: mean ± SEM over mice", marker="o")
    table = pd.concat(rows for rows, _ in shown)
    filled = set(table[table["bin"] != "all"][["statistic", "direction"]].itertuples(False, None))
    keys = [key for key in product(BY_BIN, DIRECTIONS) if key in filled]
    panels, scales = part.subplots(1, len(keys), squeeze=False)[0], dict[str, Axes]()
    for axes, (statistic, direction) in zip(panels, keys, strict=True):
        if scales.setdefault(statistic, axes) is not axes:
            axes.sharey(scales[statistic])
        predictor, target = (SHORT[measure] for measure in DIRECTIONS[direction])
        is_index = statistic == "prediction_index"
        axes.set_title(ARROWS[direction])
        axes.set_ylabel(BY_BIN[statistic] + ("" if is_index else f" {target}"))
        own = {"statistic": statistic, "direction": direction}
        data = where(table, **own).drop_duplicates("bin").set_index("bin")
        bins = _in_order(data.index, analysis)
        x, data = np.arange(len(bins)), data.loc[bins]
        axes.errorbar(
            x, data["data"], data["se"], color=theme["other"], marker="o", linestyle="", zorder=3
        )
        for rows, style in shown:
            predicted = where(rows, **own).set_index("bin")["simulated_value"]
            axes.plot(x, predicted.reindex(bins), **style, markersize=2)
        zero_line(axes)
        bin_axis(axes, bins, f"{target if is_index else predictor} bin at the start")
    return table


def _in_order(bins: pd.Index, analysis: Analysis) -> list[str]:
    """Sort the bins from low to high, unless the fit used other bins than the analysis."""
    own, known = [name for name in bins if name != "all"], bin_names(analysis.settings.bins)
    return sorted(own, key=known.index) if set(own) <= set(known) else own
