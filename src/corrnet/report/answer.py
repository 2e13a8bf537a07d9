"""The report's opening: what was measured and found, in plain words."""

from collections.abc import Iterator

from corrnet.analysis.result import Analysis
from corrnet.report.blocks import Block, Paragraph
from corrnet.report.estimates import estimates
from corrnet.report.selection import main_periods, unit, volatility_by_gap, where
from corrnet.report.words import SHORT, counted, number, plural
from corrnet.settings import MIN_MICE


def answer(analysis: Analysis) -> Iterator[Block]:
    """The opening section, most important first."""
    yield Paragraph(
        f"The data are {recordings(analysis)}. For each pair of neurons in a field, the signal "
        "correlation (SC) says how alike their tuning is, and the noise correlation (NC) how much "
        "they fluctuate together from trial to trial."
    )
    if sentences := list(_volatility(analysis)):
        yield Paragraph(" ".join(sentences))
    tables = [table for period in main_periods(analysis) for table in estimates(analysis, period)]
    if not tables:
        yield Paragraph(f"There is no prediction index or stability slope: {_why_none(analysis)}.")
        return
    yield Paragraph(
        "Two statistics relate one correlation to the other's future. For SC → NC, the prediction "
        "index asks whether, among pairs of similar NC, those with higher SC gain more NC "
        "by the next session. The stability slope asks whether NC keeps its order better where SC "
        "is higher. NC → SC swaps the roles. “Pairs kept” is the share of all possible pairs that "
        f"were usable on both days of an interval, averaged over {plural(unit(analysis))}."
    )
    yield from tables
    yield Paragraph(
        "A positive index or slope arises even when nothing changes, so it does not show "
        "prediction. SC and NC are related and both are measured with error, so one day's SC "
        "carries news about that same day's true NC, and the next session reveals it.",
        "caution",
    )
    if unit(analysis) == "field":
        yield Paragraph(_reach(analysis), "caution")


def recordings(analysis: Analysis) -> str:
    """How many neurons, fields, mice and days."""
    fields = analysis.tables["fields"]
    days = {day for own in fields["days"] for day in own}
    span = f" (days {min(days):g} to {max(days):g})" if len(days) > 1 else ""
    return (
        f"{counted(fields['n_neurons'].sum(), 'neuron')} in {counted(len(fields), 'field')} of "
        f"{counted(fields['mouse'].nunique(), 'mouse')}, on {counted(len(days), 'day')}{span}"
    )


def _volatility(analysis: Analysis) -> Iterator[str]:
    table, shown = volatility_by_gap(analysis), False
    for measure, short in SHORT.items():
        means = where(table, measure=measure).set_index("gap")["mean"]
        across = means[means.index > 0]
        floor = f"a noise floor of {number(means[0], 2)}" if 0 in means.index else None
        shown |= bool(floor)
        if len(across):
            ends = [
                f"{number(across[gap], 2)} after {gap:g} day{'' if gap == 1 else 's'}"
                for gap in dict.fromkeys(across.index[[0, -1]])
            ]
            against = f"against {floor}" if floor else "with too few trials for a noise floor"
            yield (
                f"The rank correlation of the pairs' {short} between sessions was "
                f"{' and '.join(ends)}, {against}."
            )
        elif floor:
            yield f"{short} has {floor}."
    if shown:
        yield (
            "These are means over mice. The floor is the agreement between two halves of one day's "
            "trials. Agreement well below it points to change; agreement near or above it does not "
            "rule change out, because each half is noisier than a whole day."
        )


def _why_none(analysis: Analysis) -> str:
    if analysis.tables["periods"].empty:
        return "no field was recorded on two days"
    return "too few pairs of neurons were usable on consecutive days"


def _reach(analysis: Analysis) -> str:
    fields = analysis.tables["fields"]
    if len(fields) == 1:
        return "A single field gives estimates, but no interval and no p-value over animals."
    animals = "this animal" if fields["mouse"].nunique() == 1 else "these animals"
    return (
        f"With under {MIN_MICE} mice, the tests treat fields as the unit. "
        f"They reach no further than {animals}."
    )
