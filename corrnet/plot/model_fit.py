"""Figures of the model fit: its ranking, and each summary beside the data's."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from corrnet.plot._panels import Drawing, legend_below, new_figure
from corrnet.plot._style import INK, MEASURE_COLORS, sequential
from corrnet.plot._table_rows import distinct_scenarios, rankings, where
from corrnet.plot._words import ARROWS, in_period, shortened
from corrnet.results.analysis import Analysis

N_SHOWN = 3
KINDS = {
    "Plastic": (MEASURE_COLORS["signal"], "o"),
    "Not plastic": (MEASURE_COLORS["noise"], "s"),
    "Either": (INK, "D"),
}


def draw_ranking(analysis: Analysis) -> Drawing | None:
    """Each scenario's held-out score, for each period."""
    periods = {
        period: distinct_scenarios(ranking).dropna(subset="score")
        for period, ranking in rankings(analysis)
    }
    if not any(map(len, periods.values())):
        return None
    figure = new_figure(0.4 + sum(0.6 + 0.15 * len(rows) for rows in periods.values()))
    panels = figure.subplots(len(periods), squeeze=False)[:, 0]
    for axes, (period, rows) in zip(panels, periods.items(), strict=True):
        for y, row in enumerate(rows.itertuples()):
            color, marker = KINDS[row.kind]
            face = color if row.fits else "white"
            axes.errorbar(
                row.score, y, xerr=row.score_se, color=color, marker=marker, mfc=face, ms=4
            )
        axes.set_yticks(range(len(rows)), [shortened(label, 64) for label in rows["label"]])
        axes.set(xscale="log", xlabel=f"Held-out score{in_period(shortened(period))}")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(
            "{x:g}" if rows["score"].max() < 10 * rows["score"].min() else ""
        )
        axes.invert_yaxis()
    key = {name: Line2D([], [], color=c, marker=m, ls="") for name, (c, m) in KINDS.items()}
    key["Open: fails the absolute test"] = Line2D([], [], color=INK, marker="o", mfc="white", ls="")
    legend_below(figure, key)
    return Drawing(figure, analysis.tables["fit_ranking"])


def draw_summaries(analysis: Analysis) -> Drawing | None:
    """The baseline period's summaries, for the data and for the best few scenarios."""
    period, ranking = next(rankings(analysis), ("", pd.DataFrame()))
    if (
        ranking.empty
        or (best := distinct_scenarios(ranking).dropna(subset="score")[:N_SHOWN]).empty
    ):
        return None
    table = best[["model", "scenario", "label"]].merge(
        where(analysis.tables["fit_summaries"], period=period)
    )
    data = table.drop_duplicates("summary")
    figure, y = new_figure(1.1 + 0.17 * len(data)), np.arange(len(data))
    values, errors = figure.subplots(1, 2, sharey=True)
    values.errorbar(data["data"], y, xerr=2 * data["se"], color=INK, marker="|", ms=8, ls="")
    key = {"Data ± 2 SE": Line2D([], [], color=INK, marker="|", ms=8)}
    for index, (label, color) in enumerate(zip(best["label"], sequential(len(best)), strict=True)):
        rows, place = where(table, label=label), y + 0.2 * (index - 1)
        [key[shortened(label, 60)]] = values.plot(
            rows["simulated_value"], place, "os^"[index], color=color
        )
        errors.plot(
            (rows["simulated_value"] - rows["data"]) / rows["se"], place, "os^"[index], color=color
        )
    errors.axvspan(-2, 2, color="0.92", zorder=0)
    values.set_yticks(y, data["summary"].replace(ARROWS, regex=True))
    values.set(xlabel="Value", ylim=(len(data) - 0.5, -0.5))
    errors.set_xlabel("Simulation less data, in SE")
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=2)
    return Drawing(figure, table)
