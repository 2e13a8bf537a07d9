"""What a fit of the correlogram found: ingredients, rates, shares, and the features missed."""

import math
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.fit.values import SAME_DAY, TREND
from corrnet.plot._fit_rows import LEARNING_RATES, parameter_name, rows_of
from corrnet.plot._table_rows import where
from corrnet.plot._words import SHORT, in_days, joined, number
from corrnet.results.analysis import Analysis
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
    """A limit on a scenario's rates, if its circuit accounts for little."""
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


def missed(analysis: Analysis, scenario: Any) -> list[str]:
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
