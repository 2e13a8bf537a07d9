"""The fit of circuit models in the report: the answer, the section and the methods.

No sentence claims more than the verdict that the fit was given.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.fit.background import SAME_DAY, TREND
from corrnet.fit.comparison import CLEARLY_WORSE, LEADING, conclusion
from corrnet.fit.objective import PRICE
from corrnet.fit.recording import ALLOWANCE
from corrnet.fit.scenario_tables import FIT_ALPHA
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
    shown_scenarios,
    where,
)
from corrnet.presenting.words import (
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
from corrnet.report.mechanisms import described, in_plain_words
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.measures import ARROWS

SMALL_SHARE = 0.5
N_RANKED = 5  # scenarios in the table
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
    "plasticity or a fading disturbance": "But SC is not shown to lead NC, and the same pattern "
    "arises if a passing event moves tuning and noise together, and tuning forgets it faster.",
}
DECIDED = (*LIMITS, "no plasticity needed")  # the conclusions that give the rates a meaning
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
    "Simulated circuits, called scenarios, were fitted to the curves of how alike SC and NC stay "
    "over days. A scenario's name gives its family of networks, which the methods describe, and "
    "what changes in it: random drift of the inputs or of the connections (network drift), and "
    "learning, or plasticity. “Hebb” strengthens connections between cells that are active "
    "together. A contender is a scenario that is not clearly worse than the best."
)


def models(analysis: Analysis) -> Iterator[Block]:
    """The section on the fit: each period's findings and the head of its ranking."""
    periods = scored_periods(analysis)
    if not list(rankings(analysis)):
        yield Paragraph(without_ranking(analysis))
    elif periods:
        yield Paragraph(INTRODUCTION)
    for period, ranking in rankings(analysis):
        yield from _findings(analysis, period, ranking)
    for period, scenarios in periods.items():
        yield _ranking(period, scenarios)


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


def _limits_of_best(analysis: Analysis, ranking: pd.DataFrame) -> Iterator[str]:
    """A caution if the best plastic scenario explains little of NC, or has close rivals."""
    if conclusion(ranking) not in LIMITS:
        return
    scenarios, limits = scored(ranking), []
    rows = rows_of(analysis, "shares", best_of(scenarios))
    if (of_noise := where(rows, measure="noise", part="circuit")["best"].iloc[0]) < SMALL_SHARE:
        limits.append(f"explains {of_noise:.0%} of NC's variance")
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
    best, among = best_of(scenarios), f"Of {counted(len(scenarios), 'simulated circuit')}"
    if outcome == "no model fits":
        yield f"{among}, the closest is {in_plain_words(best)}, and it does not fit."
        yield "This is no evidence for or against plasticity."
        return
    yield f"{among}, the best that fits is {in_plain_words(best)}."
    if best.label != scenarios["label"].iloc[0]:
        yield "Another scores at least as well, but does not fit."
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
        yield "Too few mice have usable data, so no scenario was ranked."
    else:
        yield from unscored(ranking)


def _plasticity(ranking: pd.DataFrame, outcome: str) -> Iterator[str]:
    # Twins count on both sides here, as they do in the conclusion.
    rows = ranking.dropna(subset="score")
    plastic, contends = rows["plastic"].astype(bool), rows["contender"].astype(bool)
    verdict = ranking["verdict"].iloc[0]
    if not plastic[contends].any():
        yield (
            "All with plasticity (learning) are clearly worse."
            if plastic.any()
            else "No circuit that learns was ranked against it."
        )
    elif not plastic[contends].all():
        yield _both_kinds(scored(ranking))
        yield "So plasticity is neither shown nor excluded."
    elif plastic.all():
        yield "No circuit without plasticity was ranked, so this does not show that it is needed."
    else:
        yield "All without plasticity (learning) are clearly worse."
    if verdict not in LEADING and plastic[contends].all():
        yield (
            "But SC is not shown to lead NC. Slow trends or movements can make a circuit that "
            "learns fit, so the data do not show plasticity."
        )
    elif outcome in LIMITS:
        yield LIMITS[outcome]


def _both_kinds(scenarios: pd.DataFrame) -> str:
    contenders, best = where(scenarios, contender=True), best_of(scenarios)
    if best.kind == "Either":
        return "A circuit that does not learn gives exactly the same data."
    others = contenders[contenders["kind"] != best.kind]
    rival = best_of(others)
    what = {
        "Plastic": "learns",
        "Not plastic": "does not learn",
        "Either": "may or may not learn",
    }[rival.kind]
    fails = "" if len(fitting(others)) else ", although it does not fit"
    return f"A circuit that {what} is not clearly worse{fails}."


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
    """The conclusion, with only the detail that it supports."""
    outcome, scenarios = conclusion(ranking), scored(ranking)
    lead, sentences = f"Conclusion{in_period(period)}: {outcome}.", list(concluded(ranking))
    if outcome == "undetermined" or scenarios.empty:
        yield Paragraph(" ".join(sentences), lead=lead)
        return
    best, has_fit = best_of(scenarios), outcome != "no model fits"
    details = [*_missed(analysis, scenarios, is_decided=outcome in DECIDED), *unscored(ranking)]
    if has_fit:
        sentences += ingredients(analysis, best)
    if outcome in DECIDED:
        sentences += [*rates(analysis, best), *small_share(analysis, best)]
        sentences += among_contenders(analysis, fitting(scenarios))
        details += families(scenarios)
    yield Paragraph(" ".join(sentences), lead=lead)
    if details:
        yield Paragraph(" ".join(details), lead=f"In detail{in_period(period)}.", minor=has_fit)


def _missed(analysis: Analysis, scenarios: pd.DataFrame, *, is_decided: bool) -> Iterator[str]:
    best = best_of(scenarios)
    if features := missed_features(analysis, best):
        how = "fits the curves as a whole, but misses" if best.fits else "misses"
        yield f"“{best.label}” {how} {listed(features, 3)}."
    if is_decided and best.kind == "Plastic" and len(fixed := where(scenarios, kind="Not plastic")):
        rival = next(fixed.itertuples())
        if features := missed_features(analysis, rival):
            yield f"The closest without plasticity, “{rival.label}”, misses {listed(features, 2)}."


def _ranking(period: str, scenarios: pd.DataFrame) -> Table:
    """The first few scenarios, and any other that the figures show."""
    labels = {*scenarios["label"][:N_RANKED], *shown_scenarios(scenarios)["label"]}
    rows = []
    for _, row in scenarios[scenarios["label"].isin(labels)].iterrows():
        error = f" ± {number(row['score_se'], 1)}" if pd.notna(row["score_se"]) else ""
        standing = ["fits" if row["fits"] else "does not fit", *["contender"] * row["contender"]]
        numbers = number(row["score"], 1) + error, p_value(row["p_fit"])
        rows.append((row["label"], row["kind"], ", ".join(standing), *numbers))
    caption = (
        f"{len(rows)} of {counted(len(scenarios), 'ranked scenario')}{in_period(period)}. A lower "
        f"score is better, and a scenario fits if p ≥ {FIT_ALPHA:g}. The fit's ranking.csv has all"
    )
    return Table(
        caption, ("Scenario", "Kind", "Standing", "Score", "p of fit"), rows, 3, minor=True
    )


def fit_methods(analysis: Analysis) -> Iterator[str]:
    """How the models were fitted, if any was."""
    if not (periods := scored_periods(analysis)):
        return
    names = pd.concat(periods.values())["model"].unique()
    yield f"We simulated these circuits: {'; '.join(map(described, names))}."
    yield (
        "Each scenario, with an optional time-reversible background, was fitted to the usable "
        "mice's correlogram (shared gain kept) by weighted least squares on a surface fitted to "
        f"simulations, with {ALLOWANCE:g}² added to each variance. Its score was chi-square plus "
        f"{PRICE:g} for each parameter, plus losses for the correlations' widths, their trend and "
        f"the published statistics. It fitted if p ≥ {FIT_ALPHA:g}, and was clearly worse than the "
        f"best if its score was over {CLEARLY_WORSE:g} higher, with a 95% interval over mice above "
        "0. Refits to perturbed values gave 90% regions. We concluded plasticity only if a "
        "scenario fitted, all without plasticity were clearly worse, and SC → NC was directional."
    )
