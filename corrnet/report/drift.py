"""What the report says of drift, turnover and decoding."""

import math
from collections.abc import Iterator

from corrnet.plot._table_rows import main_periods, where
from corrnet.plot._words import MISSING, SHORT, in_days, in_period, joined
from corrnet.report.blocks import Block, Paragraph, Table, folded
from corrnet.report.findings import (
    Findings,
    in_percent,
    period_lead,
    points,
    recorded_periods,
    significant,
)
from corrnet.report.recorded import no_interval
from corrnet.results.analysis import Analysis
from corrnet.stats._decay import half_life

MEASURES = {
    "population_vector": "Population response to a stimulus",
    "tuning_curve": "Each cell's tuning curve",
    "representational_similarity": "Similarities between stimuli",
    "signal": "SC",
    "noise": "NC",
    "decoding": "Accuracy of a fixed decoder",
}
SUBJECTS = {"population_vector": "the population's response", "tuning_curve": "tuning"} | SHORT
UNMEASURED = (
    "Change across days could not be measured: too few cells were reliably tuned to the same "
    "stimuli in two successive sessions. More cells or trials would help."
)
NEARLY_PERFECT = 0.99


def drift_answer(analysis: Analysis) -> Paragraph:
    """The loss over one interval, in the first period that has one."""
    for period in main_periods(analysis):
        if text := _loss(analysis, Findings(analysis, period)):
            return Paragraph(text, lead=f"Drift{in_period(period)}.")
    return Paragraph(_without_loss(analysis), lead="Drift.")


def drift(analysis: Analysis) -> Iterator[Block]:
    """The section; it leaves one period's drift, and one's decoding, unfolded."""
    periods = [Findings(analysis, period) for period in recorded_periods(analysis)]
    drifting = [found for found in periods if _measures(found)]
    if drifting:
        yield Paragraph(
            "Drift is change in the same cells' responses over days. Each measure is compared with "
            "its ceiling, the agreement between two halves of one day's trials, so measurement "
            "noise does not count as loss. The loss in one interval includes whatever differs "
            "between any two sessions, such as arousal or focus; a further loss a day shows change "
            "that builds up."
        )
    else:
        yield Paragraph(_without_loss(analysis))
    for index, found in enumerate(drifting):
        text = " ".join([*_rates(found), *_turnover(found)])
        blocks = Paragraph(text, lead=period_lead(found.period)), _table(analysis, found)
        yield from folded(blocks, index > 0)
    decoded = [(found, text) for found in periods if (text := " ".join(_decoding(found)))]
    for index, (found, text) in enumerate(decoded):
        yield Paragraph(text, lead=f"Decoding{in_period(found.period)}.", minor=index > 0)
    if drifting and not decoded:
        yield Paragraph("The stimulus could not be decoded; more trials of each would help.")


def _rate(name: str) -> str:
    return "decoding_decay" if name == "decoding" else f"drift_rate_{name}"


def _measures(found: Findings) -> list[str]:
    return [n for n in MEASURES if found.get(f"session_loss_{n}") or found.get(_rate(n))]


def _interval(analysis: Analysis, period: str) -> str:
    gap = where(analysis.tables["periods"], label=period)["gap"].iloc[0]
    return f"sessions {in_days(gap)} apart" if gap > 0 else "successive sessions"


def _loss(analysis: Analysis, found: Findings) -> str:
    losses = {name: loss for name in SUBJECTS if (loss := found.get(f"session_loss_{name}"))}
    if not losses:
        return ""
    name, loss = next(iter(losses.items()))
    words = loss.choose(
        "{} lost {} of its same-day similarity",
        "{} was more alike than within a day: a loss of {}",
        "{} showed no clear loss of its same-day similarity: {}",
        "the estimated loss of same-day similarity in {} was {}",
    ).format(SUBJECTS[name], loss.text(in_percent))
    others = [
        f"{SHORT[other]} lost {in_percent(each.value)}"
        if each.sign > 0
        else f"{SHORT[other]}'s loss of {in_percent(each.value)} is not clear"
        for other, each in losses.items()
        if other in SHORT and other != name and each.is_tested and each.sign >= 0
    ]
    rest = f"; {joined(others)}" if others else ""
    return f"Between {_interval(analysis, found.period)}, {words}{rest}."


def _without_loss(analysis: Analysis) -> str:
    if not main_periods(analysis):
        return f"Change across days cannot be measured, because {no_interval(analysis)}"
    return UNMEASURED


def _rates(found: Findings) -> Iterator[str]:
    rates = [rate for name in MEASURES if (rate := found.get(_rate(name)))]
    tested = [rate for rate in rates if rate.is_tested]
    if not rates:
        yield "A rate of drift needs reliable responses on three days of a field, in one period."
    elif not tested:
        yield "Too few animals have a rate of drift to test whether change builds up."
    else:
        rising, falling = (sum(rate.sign == sign for rate in tested) for sign in (1, -1))
        among = f"{rising} of the {len(tested)} measures" if len(tested) > 1 else "the one measure"
        if rising:
            yield f"The loss grew with the time between sessions in {among} tested."
        else:
            yield "No loss is shown to grow with the time between sessions."
        if falling:
            yield f"It shrank in {falling}, which drift alone does not explain."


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
            "The share of pairs that changed by more than noise, less the share expected by "
            f"chance, was {joined(changed)}."
        )
    if turnover or changed:
        yield "Such shares are lower bounds, since small changes go undetected."


def _table(analysis: Analysis, found: Findings) -> Table:
    rows = []
    for name in _measures(found):
        loss, rate = found.get(f"session_loss_{name}"), found.get(_rate(name))
        cells = [each.text(in_percent) if each else MISSING for each in (loss, rate)]
        life = half_life(found.mean(f"decay_constant_{name}"))
        is_shown = rate and (rate.sign > 0 or not rate.is_tested) and math.isfinite(life)
        beyond = ", extrapolated" * bool(life > found.longest_gap(f"retained_{name}"))
        days = f"{significant(life)} days{beyond}" if is_shown else MISSING
        rows.append((MEASURES[name], *cells, days))
    columns = ["Measure", "Loss in one interval", "Further loss a day", "Half-life"]
    caption = f"Share of the ceiling lost{in_period(found.period)}"
    if found.period in main_periods(analysis):
        caption += f"; an interval is between {_interval(analysis, found.period)}"
    if any(row[-1] != MISSING for row in rows):
        caption += ". The loss a day is a straight-line fit, and the half-life an exponential one"
        caption += "; both are rough where the loss speeds up"
    return Table(caption, columns, rows)


def _decoding(found: Findings) -> Iterator[str]:
    if not (accuracy := found.get("decoding_accuracy")):
        return
    chance = found.mean("decoding_chance")
    words = accuracy.choose("clearly above", "clearly below", "not clearly above", "against")
    yield (
        "A linear decoder, trained and tested on different trials of one day, named the stimulus "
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
