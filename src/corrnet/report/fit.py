"""The model fit in the report: its conclusion, its ranking, and each summary beside the data's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from corrnet.analysis.result import Analysis
from corrnet.fit.comparison import conclusion
from corrnet.fit.run import Fit
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.panels import Drawing, legend_below, new_figure
from corrnet.report.selection import where
from corrnet.report.style import INK, MEASURE_COLORS, sequential
from corrnet.report.words import ARROWS, counted, in_period, listed, number, p_value, shortened

N_SHOWN = 3
KINDS = {
    "Plastic": (MEASURE_COLORS["signal"], "o"),
    "Not plastic": (MEASURE_COLORS["noise"], "s"),
    "Either": (INK, "D"),
}
CONCLUSIONS = {
    "undetermined": "With under 3 mice, no scenario can be scored on animals held out.",
    "no model fits": (
        "Even the best scenario misses the data by far more than their uncertainty, so the ranking "
        "says only which is least wrong. It is no evidence for or against plasticity."
    ),
    "plasticity": (
        "It fits, and every scenario without plasticity is clearly worse. This holds among the "
        "models tried; another mechanism could do as well."
    ),
    "no plasticity needed": "It fits, and every plastic scenario is clearly worse.",
    "cannot be told apart": "Scenarios with and without plasticity fit about equally well.",
}


def with_fit(analysis: Analysis, fit: Fit | None) -> Analysis:
    """The analysis with the fit's tables among its own, where the report looks for them."""
    tables = {f"fit_{name}": table for name, table in fit.tables.items()} if fit else {}
    return replace(analysis, tables=analysis.tables | tables)


def mechanism(analysis: Analysis) -> Iterator[Paragraph]:
    """What each period's fit allows to be said."""
    for period, ranking in _periods(analysis):
        outcome, classes = conclusion(ranking), _classes(ranking)
        rivals = list(classes[classes["contender"].astype(bool)]["label"][1:])
        others = f" Not clearly worse: {listed(rivals, 3)}." if rivals else ""
        yield Paragraph(
            f"Of {counted(len(classes), 'scenario')}, the closest is “{classes['label'].iloc[0]}”. "
            f"{CONCLUSIONS[outcome]}{others}",
            lead=f"Which mechanism{in_period(period)}? {outcome.capitalize()}.",
        )


def models(analysis: Analysis) -> Iterator[Block]:
    """The section on the fit."""
    for index, (period, ranking) in enumerate(_periods(analysis)):
        if not index:
            yield Paragraph(
                "Each network was simulated on each field's first-day tuning, with the field's "
                "trials, days and measurement noise, and summarised as the data were. The score is "
                "the squared distance per summary, in units of its uncertainty, for a mouse that "
                "did not choose the parameters. A misfit near 1 is a good absolute fit."
            )
        regions = where(analysis.tables["fit_regions"], period=period)
        rows = [
            (
                row.label,
                row.kind,
                _parameters(regions, row.model, row.scenario) or "no steady state",
                f"{number(row.score, 2)} ± {number(row.score_se, 2)}",
                number(row.misfit, 1),
                p_value(row.p_fit),
            )
            for row in _classes(ranking).itertuples()
        ]
        columns = "Scenario", "Kind", "Best parameters (90% region)", "Score", "Misfit", "p of fit"
        caption = f"Ranking over {counted(ranking['n_mice'].iloc[0], 'mouse')}{in_period(period)}"
        yield Table(
            f"{caption}. A region means little where the scenario misfits", columns, rows, 3
        )


def draw_ranking(analysis: Analysis) -> Drawing | None:
    """Each scenario's held-out score, for each period."""
    periods = {
        period: _classes(ranking).dropna(subset="score") for period, ranking in _periods(analysis)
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
    period, ranking = next(_periods(analysis), ("", pd.DataFrame()))
    if ranking.empty or (best := _classes(ranking).dropna(subset="score")[:N_SHOWN]).empty:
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


def _periods(analysis: Analysis) -> Iterator[tuple[str, pd.DataFrame]]:
    if "fit_ranking" in analysis.tables:
        yield from analysis.tables["fit_ranking"].groupby("period", sort=False)


def _classes(ranking: pd.DataFrame) -> pd.DataFrame:
    """One row for scenarios that no data can tell apart: the one that was simulated."""
    own = ranking[
        [
            name.startswith(each)
            for name, each in zip(ranking["class"], ranking["scenario"], strict=True)
        ]
    ]
    kind = np.where(
        own["class"] != own["scenario"],
        "Either",
        np.where(own["plastic"], "Plastic", "Not plastic"),
    )
    return own.assign(label=own["model"] + ": " + own["class"], kind=kind)


def _parameters(regions: pd.DataFrame, model: str, scenario: str) -> str:
    rows = where(regions, model=model, scenario=scenario) if len(regions) else regions
    return "; ".join(
        f"{row.parameter.replace('_', ' ')} {row.best:.2f} ({row.low:.2f} to {row.high:.2f})"
        for row in rows.itertuples()
    )
