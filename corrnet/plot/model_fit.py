"""Figures of the best few models beside the data: correlogram, summaries, index and stability."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from corrnet._kernels.bins import bin_names
from corrnet.fit.run import Fit
from corrnet.plot._panels import Drawing, bin_axis, zero_line
from corrnet.plot._plan import (
    Colors,
    Look,
    Plan,
    Size,
    UnavailableError,
    render,
    share_scales,
)
from corrnet.plot._published import TOO_FEW
from corrnet.plot._style import MODEL_COLORS
from corrnet.plot.correlogram import LIMITS, TITLES, WIDTHS, curve_panels
from corrnet.presenting.rows import rows_of, scored_periods, shown_scenarios, where, with_fit
from corrnet.presenting.words import SHORT, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS, DIRECTIONS

MAX_PERIODS = 4
BY_BIN = {"prediction_index": "Prediction index", "stability_spearman": "Stability of"}

MARKS = (
    {"marker": "s", "linestyle": "-"},
    {"marker": "^", "linestyle": "--"},
    {"marker": "v", "linestyle": ":"},
)

# Fills one period's part of a figure, given its scored scenarios, and returns the numbers shown.
Part = Callable[[Look, SubFigure, pd.DataFrame], pd.DataFrame]


def model_correlogram(
    analysis: Analysis, fit: Fit | None = None, *, size: Size = None, colors: Colors = None
) -> Figure:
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
    return render(plan_correlogram, with_fit(analysis, fit), size, colors)


def model_summaries(
    analysis: Analysis, fit: Fit | None = None, *, size: Size = None, colors: Colors = None
) -> Figure:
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
    return render(plan_summaries, with_fit(analysis, fit), size, colors)


def model_published(
    analysis: Analysis, fit: Fit | None = None, *, size: Size = None, colors: Colors = None
) -> Figure:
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
    return render(plan_published, with_fit(analysis, fit), size, colors)


def ranked_periods(analysis: Analysis, table: str = "ranking") -> dict[str, pd.DataFrame]:
    """The `scored_periods` that have rows in this table of the fit; there must be one."""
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


def by_period(
    periods: dict[str, pd.DataFrame],
    caption: str,
    height: Callable[[pd.DataFrame], float],
    fill: Part,
) -> Plan:
    """A figure with a part for each of the first few periods, one below the other."""
    shown = dict(islice(periods.items(), MAX_PERIODS))

    def draw(look: Look) -> Drawing:
        heights = [height(rows) + 0.2 * (period != "all") for period, rows in shown.items()]
        figure, tables = look.figure(sum(heights)), []
        parts = figure.subfigures(len(shown), squeeze=False, height_ratios=heights)
        for part, (period, rows) in zip(np.ravel(parts), shown.items(), strict=True):
            part.set_facecolor("none")  # or it would hide the mark of simulated data
            if period != "all":
                part.suptitle(f"Period “{shortened(period, 40)}”", size=7, weight="bold")
            tables.append(fill(look, part, rows))
            look.legend(part)
        return Drawing(figure, pd.concat(tables, ignore_index=True))

    note = f" The first {MAX_PERIODS} periods are shown." * (len(periods) > MAX_PERIODS)
    return Plan(caption + note, draw)


def plan_correlogram(analysis: Analysis) -> Plan:
    """The recorded correlogram, with the best few scenarios' curves through it."""
    periods = ranked_periods(analysis, "curves")
    caption = (
        "The usable mice, with the curves of the best scenarios, and of the best without "
        "plasticity if one was ranked. Falls between lags are fitted, so a curve can leave the "
        "means at long lags."
    )
    return by_period(periods, caption, lambda _: 2.8, partial(_correlogram, analysis))


def plan_summaries(analysis: Analysis) -> Plan:
    """Each value that counts in the score, for the data and for the best few scenarios."""

    def height(scenarios: pd.DataFrame) -> float:
        return 1.1 + 0.15 * len(rows_of(analysis, "summaries", next(scenarios.itertuples())))

    caption = (
        "The values that the scenarios are scored on, at each one's best parameters. The band is "
        "± 2 standard errors, which allow for the model's error as well as the spread over mice."
    )
    return by_period(ranked_periods(analysis), caption, height, partial(_summaries, analysis))


def plan_published(analysis: Analysis) -> Plan:
    """The index and stability in each bin, as recorded and as the best few scenarios predict."""
    ranked = ranked_periods(analysis, "published")
    table = analysis.tables["fit_published"]
    known = set(table[table["bin"] != "all"]["period"])
    if not (periods := {period: rows for period, rows in ranked.items() if period in known}):
        raise UnavailableError(TOO_FEW)
    caption = (
        "The published statistics in each bin, as recorded and as the best scenarios predict them "
        "with the recording's own measurement noise. No parameter was fitted to them."
    )
    return by_period(periods, caption, lambda _: 2.7, partial(_published, analysis))


def _styled(
    look: Look, scenarios: pd.DataFrame, **changes: Any
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The best few scenarios with their styles, each of which gets a legend entry."""
    for row, name, marks in zip(
        shown_scenarios(scenarios).itertuples(), MODEL_COLORS, MARKS, strict=False
    ):
        style = {"color": look[name], **marks, **changes}
        look.key(shortened(row.label, 56) + ("" if row.fits else " (does not fit)"), **style)
        yield row, style


def _correlogram(
    analysis: Analysis, look: Look, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    mice = where(analysis.tables["fit_recorded_curves"], period=scenarios["period"].iloc[0])
    panels = {
        name: each for name, each in zip(TITLES, curve_panels(mice, "o"), strict=True) if each
    }
    widths = [width for name, width in zip(TITLES, WIDTHS, strict=True) if name in panels]
    drawn = part.subplots(1, len(panels), squeeze=False, width_ratios=widths)[0]
    for axes, panel in zip(drawn, panels.values(), strict=True):
        panel.draw(axes, look)
    tables = [panel.table for panel in panels.values()]
    for row, style in _styled(look, scenarios, marker=""):
        tables.append(curves := rows_of(analysis, "curves", row).assign(row="model"))
        for axes, measure in zip(drawn, panels, strict=True):
            curve = where(curves, measure=measure)
            own = style | ({} if len(curve) > 1 else {"marker": "_", "ms": 12})
            axes.plot(curve["shift"], curve["correlation"], **own, linewidth=1.3, zorder=1.9)
            ends = np.clip([*axes.get_ylim(), *(curve["correlation"].dropna() * 1.05)], *LIMITS)
            axes.set_ylim(ends.min(), ends.max())
    share_scales(drawn, panels.values())
    return pd.concat(tables)


def _summaries(
    analysis: Analysis, look: Look, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    shown = [
        (rows_of(analysis, "summaries", row).assign(label=row.label), style)
        for row, style in _styled(look, scenarios, linestyle="")
    ]
    table = pd.concat(rows for rows, _ in shown)
    data = table.drop_duplicates("summary")
    y = pd.Series(np.arange(len(data)), data["summary"])
    values, errors = part.subplots(1, 2, sharey=True)
    values.errorbar(
        data["data"], y, xerr=2 * data["se"], color=look["other"], marker="o", linestyle=""
    )
    for index, (rows, style) in enumerate(shown):
        place = y[rows["summary"]] + 0.25 * (index - (len(shown) - 1) / 2)
        values.plot(rows["simulated_value"], place, **style, zorder=3)
        errors.plot((rows["simulated_value"] - rows["data"]) / rows["se"], place, **style)
    errors.axvspan(-2, 2, color="0.92", zorder=0)
    values.set_yticks(y, data["summary"].replace(ARROWS, regex=True))
    values.set(xlabel="Value", ylabel="Lags are in days", ylim=(len(data) - 0.4, -0.6))
    errors.set_xlabel("Model minus data, in standard errors")
    look.key("Recorded ± 2 standard errors", marker="o")
    return table


def _published(
    analysis: Analysis, look: Look, part: SubFigure, scenarios: pd.DataFrame
) -> pd.DataFrame:
    shown = [
        (rows_of(analysis, "published", row), style) for row, style in _styled(look, scenarios)
    ]
    look.key("Recorded: mean ± SEM over mice", marker="o")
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
            x, data["data"], data["se"], color=look["other"], marker="o", linestyle="", zorder=3
        )
        for rows, style in shown:
            predicted = where(rows, **own).set_index("bin")["simulated_value"]
            axes.plot(x, predicted.reindex(bins), **style, markersize=2)
        zero_line(axes)
        bin_axis(axes, bins, f"{target if is_index else predictor} bin at the start")
    return table


def _in_order(bins: pd.Index, analysis: Analysis) -> list[str]:
    """Lowest first. A fit made with other bins than the analysis keeps its own order."""
    own, known = [name for name in bins if name != "all"], bin_names(analysis.settings.bins)
    return sorted(own, key=known.index) if set(own) <= set(known) else own
