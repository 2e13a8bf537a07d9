"""What the report says of the correlations within a day."""

from collections.abc import Iterator

from corrnet.plot._table_rows import main_periods
from corrnet.plot._words import in_period
from corrnet.report.blocks import Block, Paragraph
from corrnet.report.findings import (
    Finding,
    Findings,
    decimal,
    period_lead,
    recorded_periods,
    significant,
)
from corrnet.results.analysis import Analysis

SC = "similarity of two neurons' tuning (signal correlation, SC)"
NC = "shared trial-to-trial fluctuation (noise correlation, NC)"
MEANS = {"SC": "mean_signal_correlation", "NC": "mean_noise_correlation"}


def one_day_answer(analysis: Analysis) -> Paragraph:
    """The two correlations, explained, in the first period that has them."""
    for found in _measured(analysis)[:1]:
        signal, noise = (
            f"averaged {decimal(mean.value)}" if mean else "could not be measured"
            for mean in map(found.get, MEANS.values())
        )
        text = f"The {SC} {signal}, and their {NC} {noise}."
        if relation := found.get("signal_noise_correlation"):
            text += f" {_relation(relation)}."
        return Paragraph(text, lead=f"Correlations{in_period(found.period)}.")
    text = f"This report is about the {SC} and their {NC}. {_why_none(analysis)}"
    return Paragraph(text, lead="Correlations.")


def one_day(analysis: Analysis) -> Iterator[Block]:
    """The section; later periods start folded."""
    if not (periods := _measured(analysis)):
        yield Paragraph(_why_none(analysis))
    for index, found in enumerate(periods):
        text = " ".join(_sentences(analysis, found))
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


def _relation(relation: Finding) -> str:
    words = relation.choose(
        "Pairs with higher SC had higher NC",
        "Pairs with higher SC had lower NC",
        "SC and NC were not clearly related",
        "SC against NC, over pairs",
    )
    return f"{words}: r = {relation.text()}"


def _sentences(analysis: Analysis, found: Findings) -> Iterator[str]:
    for name, statistic in MEANS.items():
        mean = found.get(statistic)
        yield f"The mean {name} was {mean.text()}." if mean else f"{name} could not be measured."
    if relation := found.get("signal_noise_correlation"):
        yield f"{_relation(relation)}."
        if analysis.settings.resampling != "halves":
            yield "Measurement noise shrinks this r, and shared noise in SC can raise it."
        else:
            but = ", but not the correlogram" * bool(main_periods(analysis))
            yield f"Measurement noise shrinks this r{but}."
    if slope := found.get("noise_distance_slope"):
        words = slope.choose(
            "NC rose with the distance between two cells",
            "NC fell with the distance between two cells",
            "NC did not clearly depend on the distance between two cells",
            "NC against the distance between two cells",
        )
        yield f"{words}: the slope was {slope.text(significant)} per unit of the cells' positions."
    elif found.get(MEANS["NC"]):
        yield "NC could not be related to distance; that needs the cells' positions."
