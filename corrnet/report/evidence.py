"""What leads from each statement of the answer to its figure, and to its rows in one table."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from corrnet.analysis.control_names import LEVELS, SPLITS, kind_of
from corrnet.analysis.verdicts import NUMBERS, verdict_tests
from corrnet.presenting.rows import where
from corrnet.presenting.words import MISSING, counted, in_period, p_value
from corrnet.report.estimates import estimate_cells, label_cells
from corrnet.report.findings import Link, Paragraph, Table
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import DECODING, DRIFT, ONE_DAY, SESSIONS, STATISTICS
from corrnet.stats.measures import ARROWS

LABELS = {number.statistic: number.label for number in NUMBERS.values()}
FIGURE_OF_QUESTION = {ONE_DAY: "one_day", DRIFT: "drift", SESSIONS: "drift", DECODING: "decoding"}
COLUMNS = "Row", "Statistic", "Test", "Estimate", "Interval", "n", "Corrected p"
CAPTION = "The numbers in the answer. Intervals are 95% unless the test says otherwise"


def with_evidence(
    analysis: Analysis, paragraphs: Iterable[Paragraph]
) -> tuple[list[Paragraph], list[Table]]:
    """The paragraphs, each with its figure and links to its rows; and any table of those rows."""
    linked: list[Paragraph] = []
    rows: list[tuple[str, ...]] = []
    for paragraph in paragraphs:
        if tests := list(tests_of(analysis, paragraph)):
            first = len(rows) + 1
            rows += [(str(index), *_cells(test)) for index, test in enumerate(tests, first)]
            text = f"row {first}" if len(tests) == 1 else f"rows {first} to {len(rows)}"
            figure = paragraph.figure or _figure(analysis, tests[0])
            links = [Link(text, f"#row-{first}"), *paragraph.links]
            linked.append(paragraph._replace(figure=figure, links=links))
        else:
            linked.append(paragraph)
    anchors = [f"row-{row[0]}" for row in rows]
    table = Table(CAPTION, COLUMNS, rows, 3, files=("tests.csv", "verdicts.csv"), anchors=anchors)
    return linked, [table] if rows else []


def tests_of(analysis: Analysis, paragraph: Paragraph) -> Iterator[Any]:
    """The rows of `tests.csv` that a paragraph states."""
    yield from analysis.tests.loc[list({each.row: 0 for each in paragraph.findings})].itertuples()
    if paragraph.verdicts:
        # Made afresh, because results of 0.3.0 have these numbers in `verdicts.csv` alone.
        main = where(analysis.tables["verdicts"], group="all", control="none")
        tests = pd.DataFrame(verdict_tests(main, analysis.tables["evidence"], {}))
        for period, direction, name in paragraph.verdicts if len(tests) else ():
            own = where(
                tests, period=period, direction=direction, statistic=NUMBERS[name].statistic
            )
            yield from own.assign(p_bonferroni=float("nan")).itertuples()


def _cells(test: Any) -> tuple[str, ...]:
    parts = [
        LABELS.get(test.statistic) or label_cells(test)[0],
        ARROWS.get(test.direction),
        test.group != "all" and f"group “{test.group}”",
        test.control != "none" and f"“{test.control}”",
    ]
    if test.statistic in LABELS:
        against = test.against.replace("no bound", "").replace("bound", " against")
    else:
        against = " against zero" if test.against == "zero" else f" against “{test.against}”"
    return (
        ", ".join(filter(None, parts)) + in_period(test.period),
        MISSING if test.test == "none" else test.test + against,
        *estimate_cells(test),
        counted(int(test.n), test.unit),
        p_value(test.p_bonferroni),
    )


def _figure(analysis: Analysis, test: Any) -> str:
    """The name of the figure that shows a row of `tests.csv`."""
    if (kind := kind_of(test.control)) in SPLITS:
        return "levels" if kind == LEVELS else "trial_classes"
    if test.statistic == "exposure":
        return "exposure"
    return FIGURE_OF_QUESTION.get(STATISTICS[test.statistic].question, "")
