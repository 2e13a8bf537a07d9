"""The report's opening, which fits one screen: what was found, and how far it can be trusted."""

from collections.abc import Callable, Iterable, Iterator

from corrnet.plot._table_rows import main_periods, unit, unit_tests, where
from corrnet.plot._words import confidence, plural
from corrnet.report.blocks import Paragraph
from corrnet.report.cautions import cautions
from corrnet.report.comparisons import comparison_answer
from corrnet.report.drift import drift_answer
from corrnet.report.exposure import exposure_answer
from corrnet.report.fit_answer import mechanism, without_ranking
from corrnet.report.one_day import one_day_answer
from corrnet.report.recorded import recorded_answer
from corrnet.report.verdicts import verdict_answer
from corrnet.results.analysis import Analysis


def answer(
    analysis: Analysis, of_fit: Callable[[Analysis], Iterable[Paragraph]] = mechanism
) -> Iterator[Paragraph]:
    """The opening section; `of_fit` words the conclusion of any fit."""
    yield recorded_answer(analysis)
    yield one_day_answer(analysis)
    yield drift_answer(analysis)
    yield from verdict_answer(analysis)
    if main_periods(analysis):
        yield from exposure_answer(analysis)
        yield from list(of_fit(analysis)) or [
            Paragraph(without_ranking(analysis), lead="Which mechanism?")
        ]
    yield from comparison_answer(analysis)
    for text in cautions(analysis):
        yield Paragraph(text, "caution")
    if unit_tests(analysis)["ci_low"].notna().any():
        yield Paragraph(_brackets(analysis), "note")


def _brackets(analysis: Analysis) -> str:
    text = f"Brackets give 95% confidence intervals over {plural(unit(analysis))}"
    judged = where(analysis.tables["verdicts"], control="none").query("verdict != 'undetermined'")
    if len(judged) and judged["level"].max() > 0.951:
        text += f"; the verdicts use {confidence(judged['level'].max())}"
    return f"{text}."
