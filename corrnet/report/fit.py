"""The fit of circuit models in the report: the answer, the section and the methods.

No sentence claims more than the verdict that the fit was given.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.fit.background import SAME_DAY, TREND, Background
from corrnet.fit.comparison import CLEARLY_WORSE, LEADING, conclusion
from corrnet.fit.objective import PRICE
from corrnet.fit.recording import ALLOWANCE
from corrnet.fit.scenario_tables import FIT_ALPHA, MISSED
from corrnet.presenting.rows import (
    LEARNING_RATES,
    best_of,
    distinct_scenarios,
    fitting,
    parameter_name,
    rankings,
    rows_of,
    scored,
    scored_periods,
    where,
)
from corrnet.presenting.words import (
    MISSING,
    SHORT,
    counted,
    in_days,
    in_period,
    joined,
    listed,
    number,
    p_value,
    quoted,
)
from corrnet.report.findings import Block, Paragraph, Table
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.measures import ARROWS

SMALL_SHARE = 0.5
PARTS = {
    "circuit": "the circuit's",
    "fixed": "fixed",
    "daily": "new each day",
    "outside": "from outside the circuit",
    "gain": "due to a shared gain",
}
STATUSES = {
    "needed": "Among the scenarios ranked, the data need {}.",
    "allowed": "The data allow {}, without showing that {} needed.",
    "ruled out": "The data rule out {} in the circuit, at rates within the range searched.",
    "not tested": "The scenarios ranked do not test {}.",
}
FEATURES = {
    SAME_DAY: "the same-day correlation of SC with NC",
    TREND: "the change in the same-day correlation of SC with NC over the period",
    "fall of SC": "how fast SC changes",
    "fall of NC": "how fast NC changes",
    "fall of SC with NC": "how fast the link between SC and NC fades",
    "asymmetry": "how far SC leads NC",
    "index": "the prediction index",
    "slope": "the stability slope",
}

UNSTABLE = "no steady state"
TOO_MANY_PARAMETERS = "more parameters than the design can determine"
TOO_FEW_RUNS = "too few simulations"
REMEDIES = {
    TOO_MANY_PARAMETERS: "Recording on more days would help.",
    TOO_FEW_RUNS: "Raise the setting fit_effort.",
}
LIMITS = {
    "plasticity": "An untried mechanism could do as well.",
    "plasticity or a fading disturbance": "But SC → NC is only asymmetric, which needs no "
    "plasticity if one disturbance moves tuning and noise together, and tuning forgets it faster.",
}
MEANINGS = {
    "undetermined": "no simulated circuit could be ranked",
    "no model fits": "no simulated circuit fits, which is no evidence for or against plasticity",
    **dict.fromkeys(
        LIMITS, "a simulated circuit with plasticity fits, and all without it are clearly worse"
    ),
    "no plasticity needed": "a simulated circuit without plasticity fits, and no plastic one "
    "comes close",
    "cannot be told apart": "a simulated circuit fits, but the data neither show nor exclude "
    "plasticity",
}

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


def mechanism(analysis: Analysis) -> Iterator[Paragraph]:
    """Each period's conclusion, for the report's opening."""
    periods = dict(rankings(analysis))
    if len(periods) > 1:
        yield Paragraph(" ".join(_by_conclusion(periods)), lead="Which mechanism?")
        return
    for period, ranking in periods.items():
        lead = f"Which mechanism{in_period(period)}? {conclusion(ranking).capitalize()}."
        sentences = [*concluded(ranking), *_limits_of_best(analysis, ranking)]
        yield Paragraph(" ".join(sentences), lead=lead)


def ingredients(analysis: Analysis, best: Any) -> Iterator[str]:
    """What the data need, allow and rule out."""
    table = where(analysis.tables["fit_ingredients"], period=best.period)
    for status, sentence in STATUSES.items():
        if names := list(where(table, status=status)["ingredient"]):
            yield sentence.format(joined(names), "it is" if len(names) == 1 else "any one is")


def rates(analysis: Analysis, best: Any) -> Iterator[str]:
    """The half-lives of one scenario, and any learning rate that has none."""
    rows = rows_of(analysis, "regions", best)
    if not best.plastic:  # its rate acted only before the recording
        rows = rows[~rows["parameter"].isin(LEARNING_RATES)]
    timed = rows.dropna(subset="half_life")
    if lives := [f"{half_life(row)} for {_process(row.parameter)}" for row in timed.itertuples()]:
        yield f"In “{best.label}”, the half-life (with its 90% region) is {joined(lives)}."
    for row in rows[rows["parameter"].isin(LEARNING_RATES) & rows["half_life"].isna()].itertuples():
        yield f"Its {parameter_name(row.parameter)} is {with_region(row)}, in the model's units."


def shares(analysis: Analysis, best: Any) -> Iterator[str]:
    """How much of SC and of NC each part of one scenario accounts for."""
    table = rows_of(analysis, "shares", best)
    for measure, name in SHORT.items():
        own = where(table, measure=measure)
        own = own[(own["best"] > 0) | (own["part"] == "circuit")]
        parts = [f"{share(row)} is {PARTS[row.part]}" for row in own.itertuples()]
        yield f"Of the variance of {name} over pairs, {joined(parts)}."


def small_share(analysis: Analysis, best: Any) -> Iterator[str]:
    """A caution that a scenario's rates describe little, if its circuit's share is small."""
    circuit = where(rows_of(analysis, "shares", best), part="circuit")
    rows = circuit[circuit["best"] < SMALL_SHARE].itertuples()
    if small := [f"{row.best:.0%} of {SHORT[row.measure]}" for row in rows]:
        yield f"The circuit accounts for {joined(small)}, and its rates describe only that share."


def among_contenders(analysis: Analysis, contenders: pd.DataFrame) -> Iterator[str]:
    """How far the best scenario's numbers depend on choosing it among those that fit."""
    if len(contenders) < 2:
        return
    table = pd.concat(rows_of(analysis, "shares", row) for row in contenders.itertuples())
    circuit = where(table, measure="noise", part="circuit")["best"]
    low, high = (f"{value:.0%}" for value in (circuit.min(), circuit.max()))
    yield f"These numbers hold for that scenario, one of {len(contenders)} contenders that fit."
    if low != high:
        yield f"Among them, the circuit's share of NC runs from {low} to {high}."


def missed_features(analysis: Analysis, scenario: Any) -> list[str]:
    """The features that a scenario misses, worst first, each with its worst value."""
    summaries = rows_of(analysis, "summaries", scenario).set_index("summary")
    features: dict[str, str] = {}
    for name in filter(None, scenario.misses.split("; ")):
        kind, _, detail = name.partition(", ")
        feature = FEATURES[kind] + (f" for {ARROWS[detail]}" if detail in ARROWS else "")
        features.setdefault(feature, _compared(detail, summaries.loc[name]))
    return [f"{feature} ({values})" for feature, values in features.items()]


def _compared(detail: str, row: pd.Series) -> str:
    values = f"{number(row['simulated_value'], 2)} against the recorded {number(row['data'], 2)}"
    if step := re.fullmatch(r"lag (\S+) to (\S+)", detail):
        return f"from a lag of {step[1]} to {in_days(float(step[2]))}, a fall of {values}"
    if lag := re.fullmatch(r"lag (\S+)", detail):
        return f"at a lag of {in_days(float(lag[1]))}, {values}"
    return values


def _process(parameter: str) -> str:
    return "Hebbian learning" if parameter == "hebbian_rate" else parameter_name(parameter)


def half_life(row: Any) -> str:
    """A row of `regions` as a half-life in days, with its region."""
    best, low, high = (
        number(days, 1 if days < 10 else 0) if math.isfinite(days) else "infinite"
        for days in (row.half_life, row.half_life_low, row.half_life_high)
    )
    unit = " days" if math.isfinite(row.half_life) else ""
    # A rate at the end of the searched range may lie beyond it.
    low, high = low + " or less" * row.open_high, high + " or more" * row.open_low
    return f"{best}{unit} ({low} to {high})"


def with_region(row: Any) -> str:
    """A row of `regions` in the parameter's own units."""
    return f"{row.best:.3g} ({row.low:.3g} to {row.high:.3g})"


def share(row: Any) -> str:
    """A row of `shares` in percent, with its interval unless that has no width."""
    best, low, high = (f"{100 * value:.0f}" for value in (row.best, row.low, row.high))
    return f"{best}%" if low == high else f"{best}% ({low} to {high}%)"


def _limits_of_best(analysis: Analysis, ranking: pd.DataFrame) -> Iterator[str]:
    """A caution if the best plastic scenario explains little of NC, or has close rivals."""
    if conclusion(ranking) not in LIMITS:
        return
    scenarios, limits = scored(ranking), []
    rows = rows_of(analysis, "shares", best_of(scenarios))
    if (of_noise := where(rows, measure="noise", part="circuit")["best"].iloc[0]) < SMALL_SHARE:
        limits.append(f"explains {of_noise:.0%} of NC")
    if n_rivals := len(fitting(scenarios)) - 1:
        limits.append(f"has {counted(n_rivals, 'close rival')}")
    if limits:
        yield f"The best {joined(limits)}."


def without_ranking(analysis: Analysis) -> str:
    """Why the report has no ranking of models, and what would help."""
    rows = where(analysis.tables["verdicts"], group="all", control="none")
    if (where(rows, direction="signal_to_noise")["verdict"] == "undetermined").all():
        return (
            f"Circuit models cannot be ranked without a verdict, which needs {MIN_MICE} usable "
            "mice with the same cells on two days."
        )
    return "No circuit model was fitted for this report; see the setting models, or fit_models."


def _by_conclusion(periods: dict[str, pd.DataFrame]) -> Iterator[str]:
    outcomes = {period: conclusion(ranking) for period, ranking in periods.items()}
    for outcome in dict.fromkeys(outcomes.values()):
        own = [period for period in periods if outcomes[period] == outcome]
        yield f"In {joined(quoted(own))}, {MEANINGS[outcome]}."
        if outcome in LIMITS:
            yield LIMITS[outcome]


def concluded(ranking: pd.DataFrame) -> Iterator[str]:
    """The best scenario of one period, and what follows for plasticity."""
    outcome, scenarios = conclusion(ranking), scored(ranking)
    if outcome == "undetermined":
        yield from _undetermined(ranking)
        return
    if scenarios.empty:
        yield from unscored(ranking)
        yield "This is no evidence for or against plasticity."
        return
    closest, best = scenarios["label"].iloc[0], best_of(scenarios).label
    among = f"Of {counted(len(scenarios), 'simulated circuit')}"
    if outcome == "no model fits":
        yield f"{among}, the closest is “{closest}”, and it does not fit."
        yield "The ranking says only which is least wrong."
        yield "It is no evidence for or against plasticity."
        return
    if best == closest:
        yield f"{among}, “{best}” is the best, and it fits."
    else:
        yield f"{among}, “{best}” is the best that fits."
        yield f"“{closest}” scores at least as well, but does not fit."
    yield from _plasticity(ranking, outcome)


def unscored(ranking: pd.DataFrame) -> Iterator[str]:
    """How many scenarios have no score, for each reason."""
    rows = distinct_scenarios(ranking)
    reasons = pd.Series([why_unscored(row) for _, row in rows[rows["score"].isna()].iterrows()])
    for reason, count in reasons.value_counts(sort=False).items():
        subject = "it" if count == 1 else "they"
        yield f"{counted(count, 'scenario')} could not be scored, because {subject} had {reason}."
        if reason in REMEDIES:
            yield REMEDIES[reason]


def why_unscored(row: pd.Series) -> str:
    """Why a scenario has no score, in a period that could be ranked."""
    if row["n_unstable"] > 0:
        return UNSTABLE
    return TOO_FEW_RUNS if row["n_simulations"] else TOO_MANY_PARAMETERS


def _undetermined(ranking: pd.DataFrame) -> Iterator[str]:
    if ranking["verdict"].iloc[0] == "undetermined":
        yield "The verdict on SC → NC is undetermined, so no scenario was ranked."
    else:
        yield from unscored(ranking)


def _plasticity(ranking: pd.DataFrame, outcome: str) -> Iterator[str]:
    # Twins count on both sides here, as they do in the conclusion.
    rows = ranking.dropna(subset="score")
    plastic, contends = rows["plastic"].astype(bool), rows["contender"].astype(bool)
    verdict = ranking["verdict"].iloc[0]
    if not plastic[contends].any():
        yield (
            "All with plasticity are clearly worse."
            if plastic.any()
            else "No plastic scenario was ranked against it."
        )
    elif not plastic[contends].all():
        yield _both_kinds(scored(ranking))
        yield "So plasticity is neither shown nor excluded."
    elif plastic.all():
        yield "No scenario without plasticity was ranked, so this does not show that it is needed."
    else:
        yield "All without plasticity are clearly worse."
    if verdict not in LEADING and plastic[contends].all():
        yield (
            f"But the verdict on SC → NC is “{verdict}”. Trends or movements can make a Hebbian "
            "scenario fit, so the data do not show plasticity."
        )
    elif outcome in LIMITS:
        yield LIMITS[outcome]


def _both_kinds(scenarios: pd.DataFrame) -> str:
    contenders, best = where(scenarios, contender=True), best_of(scenarios)
    if best.kind == "Either":
        return "It stands for a plastic and a fixed mechanism that no data can tell apart."
    others = contenders[contenders["kind"] != best.kind]
    rival = best_of(others)
    what = {
        "Plastic": "is plastic",
        "Not plastic": "has no plasticity",
        "Either": "may or may not be plastic",
    }[rival.kind]
    fails = "" if len(fitting(others)) else ", although it does not fit"
    return f"“{rival.label}”, which {what}, is not clearly worse{fails}."


def families(scenarios: pd.DataFrame) -> Iterator[str]:
    """Which models can be told apart, given the `scored` scenarios, of which one fits."""
    contends = scenarios.groupby("model", sort=False)["contender"].any()
    kept, worse = ([f"“{name}”" for name in contends.index[own]] for own in (contends, ~contends))
    if len(contends) == 1:
        yield f"Only the model {kept[0]} was ranked, so no families of networks were compared."
        return
    if len(kept) > 1:
        yield f"The models {joined(kept)} cannot be told apart: each has a contender."
    else:
        yield f"Only the model {kept[0]} has a contender."
    if worse:
        yield f"Every ranked scenario of {joined(worse)} is clearly worse."


def _findings(analysis: Analysis, period: str, ranking: pd.DataFrame) -> Iterator[Paragraph]:
    outcome, scenarios = conclusion(ranking), scored(ranking)
    lead, sentences = f"Conclusion{in_period(period)}: {outcome}.", list(concluded(ranking))
    if outcome == "undetermined" or scenarios.empty:
        yield Paragraph(" ".join(sentences), lead=lead)
        return
    best, has_fit = best_of(scenarios), outcome != "no model fits"
    details: list[str] = []
    if has_fit:
        for describe in ingredients, rates, small_share:
            sentences += describe(analysis, best)
        sentences += among_contenders(analysis, fitting(scenarios))
        details += shares(analysis, best)
        details += families(scenarios)
    yield Paragraph(" ".join(sentences), lead=lead)
    if details := [*details, *unscored(ranking)]:
        yield Paragraph(" ".join(details), lead=f"In detail{in_period(period)}.", minor=True)
    lead = f"What do the models miss{in_period(period)}?"
    yield Paragraph(" ".join(_missed(analysis, scenarios)), lead=lead, minor=has_fit)


def _missed(analysis: Analysis, scenarios: pd.DataFrame) -> Iterator[str]:
    best = best_of(scenarios)
    if features := missed_features(analysis, best):
        how = "fits the correlogram as a whole, but misses" if best.fits else "misses"
        yield f"“{best.label}” {how} {listed(features, 3)}."
    else:
        yield f"“{best.label}” misses no scored value by more than {MISSED} standard errors."
    if best.kind == "Plastic" and len(fixed := where(scenarios, kind="Not plastic")):
        rival = next(fixed.itertuples())
        if features := missed_features(analysis, rival):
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
    text = f"{parameter_name(row.parameter)} {with_region(row)}"
    return f"{text}, a half-life of {half_life(row)}" if pd.notna(row.half_life) else text


def _shares(analysis: Analysis, period: str, scenarios: pd.DataFrame) -> Iterator[Table]:
    rows = []
    for scenario in fitting(scenarios).itertuples():
        for measure, name in SHORT.items():
            own = where(rows_of(analysis, "shares", scenario), measure=measure)
            cells = {row.part: share(row) for row in own.itertuples()}
            rows.append((scenario.label, name, *(cells.get(p, MISSING) for p in PARTS)))
    if rows:
        caption = (
            "Shares of the variance over pairs, with 90% intervals, in each contender that "
            f"fits{in_period(period)}"
        )
        columns = "Scenario", "Measure", *(name.capitalize() for name in PARTS.values())
        yield Table(caption, columns, rows, len(columns), minor=True)


def _misses(analysis: Analysis, period: str, scenarios: pd.DataFrame) -> Iterator[Table]:
    by_label = {row.label: missed_features(analysis, row) for row in scenarios.itertuples()}
    if rows := [(label, "; ".join(features)) for label, features in by_label.items() if features]:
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
