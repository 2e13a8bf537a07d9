"""What a fit allows to be said. No sentence goes beyond the verdict that the fit was given."""

from collections.abc import Iterator

import pandas as pd

from corrnet.fit.comparison import LEADING, conclusion
from corrnet.plot._fit_rows import (
    best_of,
    distinct_scenarios,
    fitting,
    rankings,
    rows_of,
    scored,
)
from corrnet.plot._table_rows import where
from corrnet.plot._words import counted, in_period, joined, quoted
from corrnet.report.blocks import Paragraph
from corrnet.report.fit_findings import SMALL_SHARE
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE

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


def mechanism(analysis: Analysis) -> Iterator[Paragraph]:
    """Each period's conclusion, for the report's opening."""
    periods = dict(rankings(analysis))
    if len(periods) > 1:
        yield Paragraph(" ".join(_by_conclusion(periods)), lead="Which mechanism?")
        return
    for period, ranking in periods.items():
        lead = f"Which mechanism{in_period(period)}? {conclusion(ranking).capitalize()}."
        sentences = [*concluded(ranking), *_how_far(analysis, ranking)]
        yield Paragraph(" ".join(sentences), lead=lead)


def _how_far(analysis: Analysis, ranking: pd.DataFrame) -> Iterator[str]:
    """What keeps `plasticity` from being read as one circuit that explains all of NC."""
    if conclusion(ranking) not in LIMITS:
        return
    scenarios, limits = scored(ranking), []
    shares = rows_of(analysis, "shares", best_of(scenarios))
    if (share := where(shares, measure="noise", part="circuit")["best"].iloc[0]) < SMALL_SHARE:
        limits.append(f"explains {share:.0%} of NC")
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
    """What a scenario without a score had, in a period that could be ranked."""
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
