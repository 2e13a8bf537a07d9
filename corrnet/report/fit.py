"""The model fit in the report: its conclusion and its ranking."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from corrnet.fit.comparison import conclusion
from corrnet.fit.run import Fit
from corrnet.plot._table_rows import distinct_scenarios, rankings, where
from corrnet.plot._words import counted, in_period, listed, number, p_value
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.results.analysis import Analysis

CONCLUSIONS = {
    "undetermined": "With under 3 mice, no scenario can be scored on animals held out.",
    "no model fits": (
        "Even the best scenario misses the data by far more than their uncertainty, so the ranking "
        "says only which is least wrong. It is no evidence for or against plasticity."
    ),
    "plasticity": (
        "Every scenario without plasticity is clearly worse. This holds among the "
        "models tried; another mechanism could do as well."
    ),
    "no plasticity needed": "Every plastic scenario is clearly worse.",
    "cannot be told apart": "Scenarios with and without plasticity fit about equally well.",
}


def with_fit(analysis: Analysis, fit: Fit | None) -> Analysis:
    """The analysis with the fit's tables among its own, where the report looks for them."""
    tables = {f"fit_{name}": table for name, table in fit.tables.items()} if fit else {}
    return replace(analysis, tables=analysis.tables | tables)


def mechanism(analysis: Analysis) -> Iterator[Paragraph]:
    """What each period's fit allows to be said."""
    for period, ranking in rankings(analysis):
        outcome, classes = conclusion(ranking), distinct_scenarios(ranking)
        lead = f"Which mechanism{in_period(period)}? {outcome.capitalize()}."
        count, closest = counted(len(classes), "scenario"), classes.iloc[0]
        if pd.isna(closest["score"]):
            yield Paragraph(f"Of {count}, none reached a steady state to be scored.", lead=lead)
            continue
        sentences = [f"Of {count}, the closest is “{closest['label']}”."]
        contenders = classes[classes["contender"].astype(bool)]
        if outcome not in ("undetermined", "no model fits"):
            sentences.append(_which_fits(contenders))
        sentences.append(CONCLUSIONS[outcome])
        if rivals := list(contenders["label"][1:]):
            sentences.append(f"Not clearly worse: {listed(rivals, 3)}.")
        yield Paragraph(" ".join(sentences), lead=lead)


def _which_fits(contenders: pd.DataFrame) -> str:
    """A conclusion needs one contender that fits, which need not be the closest."""
    if contenders["fits"].iloc[0]:
        return "It fits."
    fitting = contenders[contenders["fits"].astype(bool)]["label"].iloc[0]
    return f"It fails the absolute test, which “{fitting}” passes."


def models(analysis: Analysis) -> Iterator[Block]:
    """The section on the fit."""
    for index, (period, ranking) in enumerate(rankings(analysis)):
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
                "no steady state"
                if pd.isna(row.score)
                else _parameters(regions, row.model, row.scenario),
                f"{number(row.score, 2)} ± {number(row.score_se, 2)}",
                number(row.misfit, 1),
                p_value(row.p_fit),
            )
            for row in distinct_scenarios(ranking).itertuples()
        ]
        columns = "Scenario", "Kind", "Best parameters (90% region)", "Score", "Misfit", "p of fit"
        caption = f"Ranking over {counted(ranking['n_mice'].iloc[0], 'mouse')}{in_period(period)}"
        yield Table(
            f"{caption}. A region means little where the scenario misfits", columns, rows, 3
        )


def _parameters(regions: pd.DataFrame, model: str, scenario: str) -> str:
    rows = where(regions, model=model, scenario=scenario) if len(regions) else regions
    return "; ".join(
        f"{row.parameter.replace('_', ' ')} {row.best:.3g} ({row.low:.3g} to {row.high:.3g})"
        for row in rows.itertuples()
    )
