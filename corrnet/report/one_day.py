"""The correlations within a day in the report: the answer, the section and the methods."""

from collections.abc import Iterator

from corrnet.presenting.words import in_period, joined
from corrnet.report.findings import (
    Block,
    Finding,
    Findings,
    Paragraph,
    decimal,
    has_values,
    period_lead,
    recorded_periods,
    significant,
)
from corrnet.results.analysis import Analysis

SC = "similarity of two neurons' tuning (signal correlation, SC)"
NC = "shared trial-to-trial fluctuation (noise correlation, NC)"
NEUROPIL = "light from the neuropil that neighbouring cells share"
MEANS = {"SC": "mean_signal_correlation", "NC": "mean_noise_correlation"}


def one_day_answer(analysis: Analysis) -> Paragraph:
    """The two correlations, explained, in the first period that has them."""
    for found in _measured(analysis)[:1]:
        signal, noise = (
            f"averaged {decimal(mean.value)}" if mean else "could not be measured"
            for mean in map(found.get, MEANS.values())
        )
        text = f"The {SC} {signal}, and their {NC} {noise}."
        words, stated = _relation(found)
        lead = f"Correlations{in_period(found.period)}."
        return Paragraph(f"{text} {words}", lead=lead, findings=stated)
    text = f"This report is about the {SC} and their {NC}. {_why_none(analysis)}"
    return Paragraph(text, lead="Correlations.")


def one_day(analysis: Analysis) -> Iterator[Block]:
    """The section on the correlations within a day; later periods start folded."""
    if not (periods := _measured(analysis)):
        yield Paragraph(_why_none(analysis))
    for index, found in enumerate(periods):
        text = " ".join(_sentences(found))
        yield Paragraph(text, lead=period_lead(found.period), minor=index > 0)


def _measured(analysis: Analysis) -> list[Findings]:
    periods = (Findings(analysis, period) for period in recorded_periods(analysis))
    return [found for found in periods if any(map(found.get, MEANS.values()))]


def _why_none(analysis: Analysis) -> str:
    if not recorded_periods(analysis):
        return "No session lies within a period. Check the days in the setting periods."
    return (
        "No pair of neurons had enough active trials for a correlation. “Data quality” lists what "
        "was left out; more cells or trials would help."
    )


def _relation(found: Findings) -> tuple[str, list[Finding]]:
    if not (relation := found.checked("signal_noise_correlation")):
        return "SC and NC could not be related, as they do not both vary clearly over pairs.", []
    words = relation.choose(
        "Pairs with higher SC had higher NC",
        "Pairs with higher SC had lower NC",
        "SC and NC were not clearly related",
        "SC against NC, over pairs",
    )
    slope = found.get("noise_distance_slope")
    if relation.sign > 0 and slope and slope.sign < 0 and not relation.caution:
        relation = relation._replace(
            caution=f"NC also fell with distance, and {NEUROPIL} gives both"
        )
    return f"{words}: r = {relation.text()}.", [relation]


def _sentences(found: Findings) -> Iterator[str]:
    for name, statistic in MEANS.items():
        mean = found.get(statistic)
        yield f"The mean {name} was {mean.text()}." if mean else f"{name} could not be measured."
    words, stated = _relation(found)
    yield words + " This r is free of measurement noise." * bool(stated)
    if slope := found.get("noise_distance_slope"):
        words = slope.choose(
            "NC rose with the distance between two cells",
            f"NC fell with the distance between two cells, as {NEUROPIL} would make it too",
            "NC did not clearly depend on the distance between two cells",
            "NC against the distance between two cells",
        )
        size = slope.text(lambda value: significant(100 * value))
        yield f"{words}: the slope was {size} per 100 units of the cells' positions."
    elif found.get(MEANS["NC"]):
        yield "NC could not be related to distance; that needs the cells' positions."


def one_day_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on NC against SC and against distance."""
    names = {
        "signal_noise_correlation": "to SC (a correlation freed of measurement noise)",
        "noise_distance_slope": "to distance (a least-squares slope)",
    }
    if relations := [words for name, words in names.items() if has_values(analysis, name)]:
        yield f"Over pairs, centred within sessions, we related NC {joined(relations)}."
