"""The report's section on the fit, and its sentences in the methods."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.fit.background import Background
from corrnet.fit.comparison import CLEARLY_WORSE, conclusion
from corrnet.fit.objective import PRICE
from corrnet.fit.recording import ALLOWANCE
from corrnet.fit.scenario_tables import FIT_ALPHA, MISSED
from corrnet.plot._fit_rows import (
    best_of,
    distinct_scenarios,
    fitting,
    parameter_name,
    rankings,
    rows_of,
    scored,
    scored_periods,
)
from corrnet.plot._table_rows import where
from corrnet.plot._words import MISSING, SHORT, counted, in_period, joined, listed, number, p_value
from corrnet.report import fit_findings as findings
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.fit_answer import concluded, families, unscored, why_unscored, without_ranking
from corrnet.results.analysis import Analysis

INTRODUCTION = (
    "Simulated circuits, called scenarios, were fitted to the correlogram: the curves of how alike "
    "SC and NC stay over days. A scenario may have random drift of its inputs, random drift of its "
    "connections (network drift), and plasticity such as Hebbian learning (“Hebb”), which "
    "strengthens connections between neurons that are active together. A contender is a scenario "
    "that is not clearly worse than the best."
)
HOW_TO_READ = (
    "Each scenario may add a background: parts of SC and NC that are fixed, new each day, from "
    "outside the circuit, or due to a gain that all neurons share. A scenario fits if it misses "
    "the correlogram by no more than the uncertainty explains. Its score adds up what it misses, "
    "and extra parameters are penalised, so lower is better. A half-life here is the time in which "
    "drift or learning alone would halve the likeness of the inputs or connections to what they "
    "were. A 90% region holds the plausible values, within the range that was searched."
)


def models(analysis: Analysis) -> Iterator[Block]:
    """The section on the fit: each period's findings, and after the figures its tables."""
    periods = scored_periods(analysis)
    if not list(rankings(analysis)):
        yield Paragraph(without_ranking(analysis))
    elif periods:
        yield Paragraph(INTRODUCTION)
        yield Paragraph(HOW_TO_READ, minor=True)
    for period, ranking in rankings(analysis):
        yield from _findings(analysis, period, ranking)
    for period, ranking in rankings(analysis):
        if period in periods:
            yield _ranking(analysis, period, ranking)
            yield _parameters(analysis, period, periods[period])
            yield from _shares(analysis, period, periods[period])
            yield from _misses(analysis, period, periods[period])


def _findings(analysis: Analysis, period: str, ranking: pd.DataFrame) -> Iterator[Paragraph]:
    outcome, scenarios = conclusion(ranking), scored(ranking)
    lead, sentences = f"Conclusion{in_period(period)}: {outcome}.", list(concluded(ranking))
    if outcome == "undetermined" or scenarios.empty:
        yield Paragraph(" ".join(sentences), lead=lead)
        return
    best, has_fit = best_of(scenarios), outcome != "no model fits"
    details: list[str] = []
    if has_fit:
        for describe in findings.ingredients, findings.rates, findings.small_share:
            sentences += describe(analysis, best)
        sentences += findings.among_contenders(analysis, fitting(scenarios))
        details += findings.shares(analysis, best)
        details += families(scenarios)
    yield Paragraph(" ".join(sentences), lead=lead)
    if details := [*details, *unscored(ranking)]:
        yield Paragraph(" ".join(details), lead=f"In detail{in_period(period)}.", minor=True)
    lead = f"What do the models miss{in_period(period)}?"
    yield Paragraph(" ".join(_missed(analysis, scenarios)), lead=lead, minor=has_fit)


def _missed(analysis: Analysis, scenarios: pd.DataFrame) -> Iterator[str]:
    best = best_of(scenarios)
    if features := findings.missed(analysis, best):
        how = "fits the correlogram as a whole, but misses" if best.fits else "misses"
        yield f"“{best.label}” {how} {listed(features, 3)}."
    else:
        yield f"“{best.label}” misses no scored value by more than {MISSED} standard errors."
    if best.kind == "Plastic" and len(fixed := where(scenarios, kind="Not plastic")):
        rival = next(fixed.itertuples())
        if features := findings.missed(analysis, rival):
            yield f"The closest without plasticity, “{rival.label}”, misses {listed(features, 3)}."


def _ranking(analysis: Analysis, period: str, ranking: pd.DataFrame) -> Table:
    rows = []
    for _, row in distinct_scenarios(ranking).iterrows():
        if pd.isna(row["score"]):
            rows.append((row["label"], row["kind"], why_unscored(row), *[MISSING] * 3))
            continue
        error = f" ± {number(row['score_se'], 1)}" if pd.notna(row["score_se"]) else ""
        standing = ["fits" if row["fits"] else "does not fit", *["contender"] * row["contender"]]
        numbers = number(row["score"], 1) + error, number(row["misfit"], 1)
        rows.append(
            (row["label"], row["kind"], ", ".join(standing), *numbers, p_value(row["p_fit"]))
        )
    caption = (
        f"Ranking over {counted(ranking['n_mice'].iloc[0], 'mouse')}{in_period(period)}. The "
        f"misfit is chi-square per degree of freedom; a scenario fits if p ≥ {FIT_ALPHA:g}"
    )
    columns = "Scenario", "Kind", "Standing", "Score", "Misfit", "p of fit"
    return Table(caption, columns, rows, 3, minor=True)


def _parameters(analysis: Analysis, period: str, scenarios: pd.DataFrame) -> Table:
    rows = [
        (row.label, "; ".join(map(_parameter, _circuit(analysis, row).itertuples())))
        for row in scenarios.itertuples()
    ]
    caption = (
        f"The circuit's best parameters, with their 90% regions{in_period(period)}. They mean "
        "little where the scenario does not fit"
    )
    return Table(caption, ("Scenario", "Parameters"), rows, 2, minor=True)


def _circuit(analysis: Analysis, scenario: Any) -> pd.DataFrame:
    if analysis.tables["fit_regions"].empty:
        return analysis.tables["fit_regions"]
    rows = rows_of(analysis, "regions", scenario)
    return rows[~rows["parameter"].isin(Background._fields)]


def _parameter(row: Any) -> str:
    text = f"{parameter_name(row.parameter)} {findings.with_region(row)}"
    return f"{text}, a half-life of {findings.half_life(row)}" if pd.notna(row.half_life) else text


def _shares(analysis: Analysis, period: str, scenarios: pd.DataFrame) -> Iterator[Table]:
    rows = []
    for scenario in fitting(scenarios).itertuples():
        for measure, name in SHORT.items():
            own = where(rows_of(analysis, "shares", scenario), measure=measure)
            cells = {row.part: findings.share(row) for row in own.itertuples()}
            rows.append((scenario.label, name, *(cells.get(p, MISSING) for p in findings.PARTS)))
    if rows:
        caption = (
            "Shares of the variance over pairs, with 90% intervals, in each contender that "
            f"fits{in_period(period)}"
        )
        columns = "Scenario", "Measure", *(name.capitalize() for name in findings.PARTS.values())
        yield Table(caption, columns, rows, len(columns), minor=True)


def _misses(analysis: Analysis, period: str, scenarios: pd.DataFrame) -> Iterator[Table]:
    missed = {row.label: findings.missed(analysis, row) for row in scenarios.itertuples()}
    if rows := [(label, "; ".join(features)) for label, features in missed.items() if features]:
        caption = f"What each scenario misses, worst first{in_period(period)}"
        yield Table(caption, ("Scenario", "Features"), rows, 2, minor=True)


def fit_methods(analysis: Analysis) -> Iterator[str]:
    """How the models were fitted, if any was; sentences without their full stops."""
    if not (periods := scored_periods(analysis)):
        return
    names = pd.concat(periods.values())["model"].unique()
    fitted = (
        f"We fitted scenarios of the circuit model{'s' * (len(names) > 1)} {joined(list(names))}"
    )
    yield (
        f"{fitted} to the usable mice's correlogram, with any shared gain kept, by weighted least "
        "squares through a surface that stood in for simulations on the fields' first-day tuning. "
        "We fitted the same-day correlation of SC with NC, the fall of each curve between "
        "successive lags, and the asymmetry of the SC-NC curve. Each value's variance was its "
        f"squared standard error over mice plus {ALLOWANCE:g}². Each scenario could add a "
        "background that is reversible in time: fixed and daily shares of SC and NC, noise from "
        "outside the circuit, and a shared gain"
    )
    yield (
        f"The score was chi-square plus {PRICE:g} for each parameter, plus bounded losses for the "
        "widths of the correlations and for the predicted indices and stability slopes; it also "
        "counted any trend in the same-day correlation. A scenario fitted if its chi-square, with "
        f"the simulations' variance added, had p ≥ {FIT_ALPHA:g}. It was clearly worse than the "
        f"best that fitted if its score was over {CLEARLY_WORSE:g} higher and the 95% interval of "
        "that gap over mice was above 0. The 90% regions came from fitting again to values "
        "perturbed by their errors. We concluded plasticity only if a scenario fitted, all "
        "without plasticity were clearly worse, and SC → NC was directional. If it was "
        "asymmetric, the same ranking could not tell plasticity from a fading disturbance"
    )
