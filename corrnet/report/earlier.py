"""The report of results that an earlier release stored: their numbers, and none of our methods."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from corrnet.presenting.rows import main_periods, scored_periods, where
from corrnet.presenting.words import in_period, joined, number, p_value
from corrnet.report.answer import answer
from corrnet.report.comparisons import comparisons
from corrnet.report.controls import control_verdicts
from corrnet.report.estimates import pooled_tests
from corrnet.report.findings import Block, Paragraph, Table, folded
from corrnet.report.fit import mechanism
from corrnet.report.methods import methods
from corrnet.report.one_day import NC, SC
from corrnet.report.recorded import recorded_answer
from corrnet.report.verdicts import mice_behind, overview
from corrnet.results.analysis import Analysis
from corrnet.results.earlier import EARLIER
from corrnet.stats.measures import ARROWS

Writer = Callable[[Analysis], Iterable[Block]]
ANALYSE_AGAIN = (
    "An earlier release of corrnet made this analysis. Its rule for the verdict and its way of "
    "splitting a day's trials in two have been replaced, because they could mistake measurement "
    "noise for change across days, or for a link between SC and NC. This report shows the numbers "
    "as they were stored, without interpretation or methods. Analyse the study again before you "
    "rely on them."
)
FIT_AGAIN = (
    "An earlier release of corrnet made this fit of simulated circuits, by a method that has been "
    "replaced. It could conclude plasticity where a disturbance that fades would explain the data "
    "as well. Fit the models again before you rely on it."
)


def earlier_writers(analysis: Analysis) -> dict[str, Writer]:
    """What writes a section in place of its usual text, by name; nothing for current results."""
    writers: dict[str, Writer] = {}
    of_fit: Callable[[Analysis], Iterable[Paragraph]] = mechanism
    if f"fit_{EARLIER}" in analysis.tables:
        of_fit = _conclusions
        writers["answer"] = partial(answer, of_fit=of_fit)
        writers |= {"models": _rankings, "methods": _methods_without_fit}
    if EARLIER in analysis.tables:
        writers |= dict.fromkeys(("one_day", "drift", "glossary", "methods"), lambda _: ())
        writers |= {
            "answer": lambda own: (*_verdicts(own), *of_fit(own)),
            "published": lambda own: folded(pooled_tests(own)),
            "lead": overview,
            "comparisons": lambda own: (b for b in comparisons(own) if isinstance(b, Table)),
            "controls": control_verdicts,
        }
    return writers


def _verdicts(analysis: Analysis) -> Iterator[Paragraph]:
    yield Paragraph(ANALYSE_AGAIN, "caution")
    yield recorded_answer(analysis)
    yield Paragraph(f"This report is about the {SC} and their {NC}.", lead="Correlations.")
    table = where(analysis.tables["verdicts"], group="all", control="none")
    for direction, arrow in ARROWS.items():
        each = [
            f"“{row.verdict}”{in_period(period)} ({mice_behind(analysis, row)})"
            for period in main_periods(analysis)
            for row in where(table, direction=direction, period=period).itertuples()
        ]
        if each:
            lead = f"Does {arrow.replace('→', 'lead')}?"
            yield Paragraph(f"The stored verdict is {joined(each)}.", lead=lead)


def _conclusions(analysis: Analysis) -> Iterator[Paragraph]:
    rows = analysis.tables["fit_conclusions"].itertuples()
    if each := [f"“{row.conclusion}”{in_period(row.period)}" for row in rows]:
        yield Paragraph(f"The stored conclusion is {joined(each)}.", lead="Which mechanism?")
        yield Paragraph(FIT_AGAIN, "caution")


def _rankings(analysis: Analysis) -> Iterator[Table]:
    for period, scenarios in scored_periods(analysis).items():
        rows = [
            (row.label, row.kind, number(row.score, 2), p_value(row.p_fit))
            for row in scenarios.itertuples()
        ]
        caption = f"The stored ranking of simulated circuits, best first{in_period(period)}"
        yield Table(caption, ("Scenario", "Kind", "Score", "p of fit"), rows, 2)


def _methods_without_fit(analysis: Analysis) -> Iterator[Paragraph]:
    tables = {name: own for name, own in analysis.tables.items() if not name.startswith("fit_")}
    return methods(replace(analysis, tables=tables))
