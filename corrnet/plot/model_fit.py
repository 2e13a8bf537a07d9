"""Figures of the best few models beside the data: correlogram, summaries, index and stability."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from corrnet._kernels.bins import bin_names
from corrnet.plot._fit_rows import fits_correlogram, rows_of, scored_periods, shown_scenarios
from corrnet.plot._panels import Drawing, bin_axis, new_figure, say_empty, zero_line
from corrnet.plot._style import INK, SCENARIO_STYLES
from corrnet.plot._table_rows import where
from corrnet.plot._words import ARROWS, SHORT, shortened
from corrnet.plot.correlogram import PANELS, WIDTHS, curve_panel, finish_axes, means_over_mice
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS

MAX_PERIODS = 4
BY_BIN = {"prediction_index": "Prediction index", "stability_spearman": "Stability of"}

# Fills one period's part of a figure, given its scored scenarios, and returns the numbers shown.
Part = Callable[[SubFigure, pd.DataFrame], pd.DataFrame]


def by_period(
    periods: dict[str, pd.DataFrame], height: Callable[[pd.DataFrame], float], draw: Part
) -> Drawing | None:
    """A figure with a part for each of the first few periods, one below the other."""
    if not (periods := dict(islice(periods.items(), MAX_PERIODS))):
        return None
    heights = [height(rows) + 0.2 * (period != "all") for period, rows in periods.items()]
    figure, tables = new_figure(sum(heights)), []
    parts = figure.subfigures(len(periods), squeeze=False, height_ratios=heights)
    for part, (period, rows) in zip(np.ravel(parts), periods.items(), strict=True):
        part.set_facecolor("none")  # or it would hide the mark of simulated data
        if period != "all":
            part.suptitle(f"Period “{shortened(period, 40)}”", size=7, weight="bold")
        tables.append(draw(part, rows))
    return Drawing(figure, pd.concat(tables, ignore_index=True))


def draw_fitted_correlogram(analysis: Analysis) -> Drawing | None:
    """The recorded correlogram, with the best few scenarios' curves through it."""
    periods = scored_periods(analysis) if fits_correlogram(analysis) else {}
    return by_period(periods, lambda _: 2.8, partial(_correlogram, analysis))


def draw_summaries(analysis: Analysis) -> Drawing | None:
    """Each value that counts in the score, for the data and for the best few scenarios."""

    def height(scenarios: pd.DataFrame) -> float:
        return 1.1 + 0.15 * len(rows_of(analysis, "summaries", next(scenarios.itertuples())))

    return by_period(scored_periods(analysis), height, partial(_summaries, analysis))


def draw_published(analysis: Analysis) -> Drawing | None:
    """The index and stability in each bin, as recorded and as the best few scenarios predict."""
    if not fits_correlogram(analysis):
        return None
    table = analysis.tables["fit_published"]
    periods = {
        period: rows
        for period, rows in scored_periods(analysis).items()
        if len(where(table, period=period))
    }
    return by_period(periods, lambda _: 2.7, partial(_published, analysis))


def _styled(scenarios: pd.DataFrame) -> Iterator[tuple[Any, dict[str, Any]]]:
    yield from zip(shown_scenarios(scenarios).itertuples(), SCENARIO_STYLES, strict=False)


def _legend(part: SubFigure, scenarios: pd.DataFrame, data: str, **look: Any) -> None:
    """The data, and each scenario with what `look` leaves of its style."""
    handles, labels = [Line2D([], [], color=INK, marker="o", linestyle="")], [data]
    for row, style in _styled(scenarios):
        handles.append(Line2D([], [], **(style | look)))
        labels.append(shortened(row.label, 56) + ("" if row.fits else " (does not fit)"))
    part.legend(handles, labels, loc="outside lower center", ncols=2, handlelength=3)


def _correlogram(analysis: Analysis, part: SubFigure, scenarios: pd.DataFrame) -> pd.DataFrame:
    period = scenarios["period"].iloc[0]
    mice = where(analysis.tables["fit_recorded_curves"], period=period)
    means = means_over_mice(mice, "period")
    panels = part.subplots(1, len(PANELS), squeeze=False, width_ratios=WIDTHS)
    tables = [mice.assign(row="mouse"), means.assign(row="mean")]
    for axes, measure in zip(panels[0], PANELS, strict=True):
        own = (where(table, measure=measure) for table in (mice, means))
        curve_panel(axes, measure, *own, joined=False)
    for row, style in _styled(scenarios):
        tables.append(curves := rows_of(analysis, "curves", row).assign(row="model"))
        for axes, measure in zip(panels[0], PANELS, strict=True):
            curve = where(curves, measure=measure)
            look = style | ({"marker": ""} if len(curve) > 1 else {"marker": "_", "ms": 12})
            axes.plot(curve["shift"], curve["correlation"], **look, linewidth=1.3, zorder=1.9)
    panels[0, 0].set_ylabel("Correlation over pairs")
    finish_axes(panels)
    _legend(part, scenarios, "Recorded: mean and 95% interval over mice", marker="")
    return pd.concat(tables)


def _summaries(analysis: Analysis, part: SubFigure, scenarios: pd.DataFrame) -> pd.DataFrame:
    shown = [
        (rows_of(analysis, "summaries", row).assign(label=row.label), style | {"linestyle": ""})
        for row, style in _styled(scenarios)
    ]
    table = pd.concat(rows for rows, _ in shown)
    data = table.drop_duplicates("summary")
    y = pd.Series(np.arange(len(data)), data["summary"])
    values, errors = part.subplots(1, 2, sharey=True)
    values.errorbar(data["data"], y, xerr=2 * data["se"], color=INK, marker="o", linestyle="")
    for index, (rows, style) in enumerate(shown):
        place = y[rows["summary"]] + 0.25 * (index - (len(shown) - 1) / 2)
        values.plot(rows["simulated_value"], place, **style, zorder=3)
        errors.plot((rows["simulated_value"] - rows["data"]) / rows["se"], place, **style)
    errors.axvspan(-2, 2, color="0.92", zorder=0)
    values.set_yticks(y, data["summary"].replace(ARROWS, regex=True))
    values.set(xlabel="Value", ylim=(len(data) - 0.4, -0.6))
    values.set_ylabel("Lags are in days" if fits_correlogram(analysis) else "")
    errors.set_xlabel("Model minus data, in standard errors")
    _legend(part, scenarios, "Recorded ± 2 standard errors", linestyle="")
    return table


def _published(analysis: Analysis, part: SubFigure, scenarios: pd.DataFrame) -> pd.DataFrame:
    shown = [(rows_of(analysis, "published", row), style) for row, style in _styled(scenarios)]
    table = pd.concat(rows for rows, _ in shown)
    panels = part.subplots(1, len(BY_BIN) * len(DIRECTIONS))
    for axes, (statistic, direction) in zip(panels, product(BY_BIN, DIRECTIONS), strict=True):
        predictor, target = (SHORT[measure] for measure in DIRECTIONS[direction])
        is_index = statistic == "prediction_index"
        axes.set_title(ARROWS[direction])
        axes.set_ylabel(BY_BIN[statistic] + ("" if is_index else f" {target}"))
        own = {"statistic": statistic, "direction": direction}
        data = where(table, **own).drop_duplicates("bin").set_index("bin")
        if not (bins := _in_order(data.index, analysis)):
            say_empty(axes)
            continue
        x, data = np.arange(len(bins)), data.loc[bins]
        axes.errorbar(x, data["data"], data["se"], color=INK, marker="o", linestyle="", zorder=3)
        for rows, style in shown:
            predicted = where(rows, **own).set_index("bin")["simulated_value"]
            axes.plot(x, predicted.reindex(bins), **style, markersize=2)
        zero_line(axes)
        bin_axis(axes, bins, f"{target if is_index else predictor} in the first session")
    for pair in panels.reshape(len(BY_BIN), -1):
        if len(filled := [axes for axes in pair if axes.lines]) > 1:
            filled[1].sharey(filled[0])
            filled[0].autoscale(axis="y")
    _legend(part, scenarios, "Recorded: mean ± SEM over mice")
    return table


def _in_order(bins: pd.Index, analysis: Analysis) -> list[str]:
    """Lowest first. A fit made with other bins than the analysis keeps its own order."""
    own, known = [name for name in bins if name != "all"], bin_names(analysis.settings.bins)
    return sorted(own, key=known.index) if set(own) <= set(known) else own
