"""Drift, turnover and decoding in the report: the answer, the section and the methods."""

import math
from collections.abc import Iterator

from corrnet.presenting.rows import main_periods, where
from corrnet.presenting.words import (
    MISSING,
    SHORT,
    in_days,
    in_period,
    joined,
    listed,
)
from corrnet.report.findings import (
    Block,
    Finding,
    Findings,
    Paragraph,
    Table,
    folded,
    has_values,
    in_percent,
    period_lead,
    points,
    recorded_periods,
    significant,
)
from corrnet.report.recorded import no_interval
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RATES
from corrnet.stats.controls import RESPONSIVE_ALPHA
from corrnet.stats.decay import MIN_ERRORS
from corrnet.stats.decoding import MAX_SIZE, N_FOLDS, SHRINKAGE
from corrnet.stats.drift import DRIFTING
from corrnet.stats.matches import CONFIRMED
from corrnet.stats.sessions import RETURN, WITHIN, returns
from corrnet.stats.turnover import FALSE_POSITIVES

MEASURES = {
    "population_vector": "the population's response",
    "tuning_curve": "each cell's tuning",
    "representational_similarity": "the pattern of similarities between stimuli",
    "mean_response": "the pattern of cells' mean responses",
    "signal": "SC",
    "noise": "NC",
    "decoding": "the accuracy of a fixed decoder",
}
UNMEASURED = (
    "Change across days could not be measured: too few cells were reliably tuned to the same "
    "stimuli in two successive sessions. More cells or trials would help."
)
NUISANCES = "changes of state or focus, and wrongly matched cells"
NEARLY_PERFECT = 0.99
MEASURES_IN_METHODS = {
    "tuning_curve": "tuning curves",
    "population_vector": "population vectors",
    "representational_similarity": "stimulus similarity matrices",
    "mean_response": "mean responses",
}


def drift_answer(analysis: Analysis) -> Paragraph:
    """The first period's drift or, if none is shown, its loss between sessions."""
    periods = [Findings(analysis, period) for period in recorded_periods(analysis)]
    for found in sorted(filter(_measures, periods), key=lambda each: not _rates(each))[:1]:
        text, stated = _drift(found)
        if not any(each.sign > 0 for each in stated):
            words, losses = _loss(analysis, found)
            text, stated = f"{text} {words}".strip(), stated + losses
        text = " ".join([text, *_returns(analysis)])
        return Paragraph(text, lead=f"Drift{in_period(found.period)}.", findings=stated)
    return Paragraph(_without_loss(analysis), lead="Drift.")


def drift(analysis: Analysis) -> Iterator[Block]:
    """The section on drift and decoding; later periods start folded."""
    periods = [Findings(analysis, period) for period in recorded_periods(analysis)]
    drifting = [found for found in periods if _measures(found)]
    if drifting:
        yield Paragraph(
            "Drift is change in the same cells' responses that grows with time. Each measure is "
            "a share of its ceiling, the agreement between two halves of one day's trials. A loss "
            f"between two sessions is not yet drift, because it also holds {NUISANCES}."
        )
    else:
        yield Paragraph(_without_loss(analysis))
    for index, found in enumerate(drifting):
        text, stated = _drift(found)
        lead = period_lead(found.period)
        blocks = Paragraph(text, lead=lead, findings=stated), _table(analysis, found)
        yield from folded(blocks, index > 0)
    details = {"Turnover": _turnover, "The same cells": _matches, "Within a day": _within_session}
    for found in periods:
        for heading, sentences in details.items():
            if text := " ".join(sentences(found)):
                yield Paragraph(text, lead=f"{heading}{in_period(found.period)}.", minor=True)
    decoded = [(found, text) for found in periods if (text := " ".join(_decoding(found)))]
    for index, (found, text) in enumerate(decoded):
        yield Paragraph(text, lead=f"Decoding{in_period(found.period)}.", minor=index > 0)
    if drifting and not decoded:
        yield Paragraph("The stimulus could not be decoded; more trials of each would help.")


def _rates(found: Findings) -> dict[str, Finding]:
    return {name: rate for name in MEASURES if (rate := found.get(RATES[name]))}


def _measures(found: Findings) -> list[str]:
    return [n for n in MEASURES if found.get(f"session_loss_{n}") or found.get(RATES[n])]


def _interval(analysis: Analysis, period: str) -> str:
    gap = where(analysis.tables["periods"], label=period)["gap"].iloc[0]
    return f"sessions {in_days(gap)} apart" if gap > 0 else "successive sessions"


def _drift(found: Findings) -> tuple[str, list[Finding]]:
    """Whether the loss grows with time, told by the first measure in which it clearly does."""
    if not (rates := _rates(found)):
        return "Drift is loss that grows with time, and showing it takes three sessions.", []
    rising = [name for name, rate in rates.items() if rate.sign > 0]
    tested = [name for name, rate in rates.items() if rate.is_tested]
    name = [*rising, *tested, *rates][0]
    rate = (rising and found.checked(RATES[name])) or rates[name]
    confirmed = found.is_confirmed(RATES[x] for x in ("tuning_curve", "population_vector", name))
    if rising and not confirmed:
        cautions = (
            "wrong matches could give this, as it is not clear on confirmed cells",
            rate.caution,
        )
        rate = rate._replace(caution=", and ".join(filter(None, cautions)))
    size = rate.text(in_percent, " of its similarity a day")
    if rising:
        among = f"{len(rising)} of {len(tested)} measures" if len(tested) > 1 else "the one measure"
        start = f"Similarity fell with time in {among}: {MEASURES[name]} lost"
    elif tested:
        start = f"No loss is shown to grow with time; the estimate for {MEASURES[name]} is"
    else:
        start = (
            f"Too few animals have a rate of drift to test; the estimate for {MEASURES[name]} is"
        )
    return f"{start} {size}.", [rate]


def _loss(analysis: Analysis, found: Findings) -> tuple[str, list[Finding]]:
    for name, subject in MEASURES.items():
        if loss := found.get(f"session_loss_{name}"):
            size = loss.text(in_percent)
            words = loss.choose(
                f"was {size} less alike than within a day, which also holds {NUISANCES}",
                f"was more alike than within a day: a loss of {size}",
                f"was not clearly less alike than within a day: a loss of {size}",
                f"showed a loss of {size}, which also holds {NUISANCES}",
            )
            return f"Between {_interval(analysis, found.period)}, {subject} {words}.", [loss]
    return "", []


def _without_loss(analysis: Analysis) -> str:
    if not main_periods(analysis):
        return f"Change across days cannot be measured, because {no_interval(analysis)}"
    return UNMEASURED


def _returns(analysis: Analysis) -> Iterator[str]:
    named = [
        f"mouse {mouse} ({', '.join(days)})"
        for mouse, table in analysis.tables["sessions"].groupby("mouse")
        if (days := [f"day {day:g} was like day {earlier:g}" for day, earlier in returns(table)])
    ]
    if named:
        yield (
            f"Responses returned to an earlier map in {listed(named)}. Switching between maps is "
            "not drift, but it is counted in these numbers."
        )


def _matches(found: Findings) -> Iterator[str]:
    if not math.isnan(bound := found.mean("wrong_matches_at_most")):
        yield (
            f"The cells' NC with each other confirms {in_percent(found.mean('confirmed_share'))} "
            f"of the matches, and at most {in_percent(bound)} are wrong. That bound is loose where "
            "NC is weak or changes quickly."
        )


def _within_session(found: Findings) -> Iterator[str]:
    for name in WITHIN:
        if loss := found.get(f"within_session_loss_{name}"):
            words = loss.choose(
                "changed", "did not change", "did not clearly change", "was compared"
            )
            yield (
                f"From the early trials to the late ones, {MEASURES[name]} {words}: a loss of "
                f"{loss.text(in_percent)}."
            )


def _turnover(found: Findings) -> Iterator[str]:
    if turnover := found.get("turnover"):
        words = turnover.choose(
            "More tuned cells lost their tuning across days than",
            "Fewer tuned cells lost their tuning across days than",
            "Cells did not clearly lose their tuning more often across days than",
            "The loss of tuned cells across days was compared with that",
        )
        yield (
            f"{words} in a retest on the same day; the difference (turnover) was "
            f"{turnover.text(in_percent)} of tuned cells."
        )
    changed = [
        f"{share.text(in_percent)} for {short}"
        for name, short in SHORT.items()
        if (share := found.get(f"changed_pairs_{name}"))
    ]
    if changed:
        yield (
            "The share of pairs that changed by more than noise, less its chance "
            f"level, was {joined(changed)}."
        )
    if turnover or changed:
        yield "Such shares miss small changes and do not show drift."


def _table(analysis: Analysis, found: Findings) -> Table:
    rows = []
    for name in _measures(found):
        rate, loss = found.checked(RATES[name]), found.get(f"session_loss_{name}")
        cells = [each.text(in_percent) if each else MISSING for each in (rate, loss)]
        life = _half_life(found, name) if rate and rate.sign > 0 else MISSING
        rows.append((MEASURES[name][0].upper() + MEASURES[name][1:], cells[0], life, cells[1]))
    columns = ["Measure", "Drift a day", "Half-life", "Loss between sessions"]
    caption = f"Share of the ceiling lost{in_period(found.period)}"
    if found.period in main_periods(analysis):
        caption += f". The last column is for {_interval(analysis, found.period)}"
    if any(row[2] != MISSING for row in rows):
        caption += ". The half-life is that of what survives the first interval"
    return Table(caption, columns, rows, 2)


def _half_life(found: Findings, name: str) -> str:
    """A half-life and its interval in words, with no number beyond the longest gap measured."""
    life, longest = found.get(f"half_life_{name}"), found.longest_gap(f"retained_{name}")
    if not life or math.isnan(life.low):
        return MISSING
    value, low, high = (
        significant(days) if days <= longest else f"over {longest:g}"
        for days in (life.value, life.low, life.high)
    )
    if life.low > longest:
        return f"{value} days"
    return f"{value} days ({low} to {high})" if life.value <= longest else f"{low} days or more"


def _decoding(found: Findings) -> Iterator[str]:
    if not (accuracy := found.get("decoding_accuracy")):
        return
    chance = found.mean("decoding_chance")
    words = accuracy.choose("clearly above", "clearly below", "not clearly above", "against")
    yield (
        "Within a day, a linear decoder named the stimulus "
        f"on {in_percent(accuracy.value + chance)} of trials, {words} the {in_percent(chance)} "
        f"expected by chance; the difference was {accuracy.text(points)} percentage points."
    )
    if gain := found.get("decoding_shuffle_gain"):
        words = gain.choose(
            "raised the accuracy", "lowered the accuracy", "had no clear effect", "was also tried"
        )
        yield (
            f"Removing noise correlations by shuffling trials {words}: a change of "
            f"{gain.text(points)} points."
        )
        if accuracy.value + chance > NEARLY_PERFECT:
            yield "So high an accuracy leaves no room for a gain."


def drift_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on the similarity of two days, the drift rate, turnover and changed pairs."""
    lag = min(analysis.settings.max_lag, analysis.tables["fields"]["days"].map(len).max() - 1)
    reach = "successive sessions" if lag == 1 else f"days up to {lag} sessions apart"
    measured = set(analysis.tables["drift"].dropna(subset="correlation")["measure"])
    measures = [words for name, words in MEASURES_IN_METHODS.items() if name in measured]
    measures += [short for name, short in SHORT.items() if has_values(analysis, f"retained_{name}")]
    if measures:
        yield (
            f"For {reach}, we correlated {joined(measures)} between halves of the trials. We "
            "divided by the geometric mean of the two days' own split-half correlations (the "
            f"ceiling), leaving out days with a ceiling under about {MIN_ERRORS} standard errors."
        )
    if has_values(analysis, *(f"drift_rate_{name}" for name in DRIFTING)):
        yield (
            "The drift rate was this share's fall per day (a ceiling-weighted slope, with an "
            "intercept for each field)."
        )
    if has_values(analysis, *(f"decay_constant_{name}" for name in DRIFTING)):
        yield "An exponential fit gave the half-life."
    if has_values(analysis, *(f"within_session_loss_{name}" for name in WITHIN)):
        yield "Within sessions, we compared early with late trials, relative to odd with even."
    if has_values(analysis, "confirmed_share"):
        yield (
            "A match was confirmed if its NC with the other cells resembled the cell's more than "
            f"that of {CONFIRMED:.0%} of cells did."
        )
    if any(_returns(analysis)):
        yield (
            "A session returned to an earlier map if its population vectors correlated with an "
            f"earlier session's by over {RETURN:g} more than with the previous session's."
        )
    if has_values(analysis, "turnover"):
        yield (
            f"Turnover was the share of tuned cells (ANOVA, p < {RESPONSIVE_ALPHA:g}) that lost "
            "their tuning across sessions, less that within a session."
        )
    if has_values(analysis, "changed_pairs_signal", "changed_pairs_noise"):
        yield (
            f"A pair had changed if it differed more than {1 - FALSE_POSITIVES:.0%} of pairs did "
            "within sessions."
        )


def decoding_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on the decoder, as tested on its own day and on others."""
    if not has_values(analysis, "decoding_accuracy"):
        return
    is_large = analysis.tables["fields"].eval("n_stimuli * n_trials").max() > MAX_SIZE
    is_capped = is_large and analysis.tables["quality"]["n_seen"].max() > MAX_SIZE
    cap = f", and at most {MAX_SIZE:,} cells were used where a day had more trials than that"
    yield (
        f"We decoded single trials by linear discriminant analysis (shrinkage {SHRINKAGE:g}, up to "
        f"{N_FOLDS} folds of successive repeats, equally many trials of each stimulus, square "
        f"roots of responses if none was negative){cap * int(is_capped)}. We shuffled each cell's "
        "trials to remove NC."
    )
    if analysis.settings.regress or analysis.settings.responsive_only:
        yield "Decoding used the responses before any regression or choice of responsive neurons."
    if has_values(analysis, "retained_decoding"):
        yield "Each day's decoder was also tested on other days, with the cells seen on both."
