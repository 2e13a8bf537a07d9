"""The report's tables of estimates and tests."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.analysis.result import Analysis
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.selection import main_periods, other_gaps, overall, unit, unit_values, where
from corrnet.report.words import (
    ARROWS,
    OVERALL,
    PUBLISHED_MARK,
    interval,
    number,
    p_value,
    percent,
    plural,
)

COMPARISONS = {
    "zero": "zero",
    "label_shuffle": "label shuffle",
    "trial_shuffle": "trial shuffle",
    **ARROWS,
}


def estimates(analysis: Analysis, period: str) -> Iterator[Table]:
    """A period's overall estimates over animals, each with the share of pairs behind it."""
    name = unit(analysis)
    values = where(unit_values(analysis), period=period, statistic="prediction_index", bin="all")
    kept = values.groupby("direction")["pairs_kept"].mean()
    rows = [
        (*_labels(row), *_estimate(row), str(row.n), percent(kept[row.direction]))
        for row in _rows(where(analysis.tests, unit=name, period=period, against="zero"))
    ]
    columns = "Statistic", "Direction", "Estimate", "95% interval", plural(name).title()
    if rows:
        caption = f"Estimates over {plural(name)}{_in_period(period)}"
        yield Table(caption, (*columns, "Pairs kept"), rows, 2)


def evidence(analysis: Analysis) -> Iterator[Block]:
    """The tests over animals, for each main period."""
    name = unit(analysis)
    for period in main_periods(analysis):
        rows = [
            (
                *_labels(row),
                COMPARISONS.get(row.against, row.against),
                *_estimate(row),
                str(row.n),
                p_value(row.p),
                p_value(row.p_bonferroni),
            )
            for row in _rows(where(analysis.tests, unit=name, period=period))
        ]
        columns = "Statistic", "Direction", "Against", "Difference", "95% interval"
        if rows:
            caption = (
                f"Tests over {plural(name)}{_in_period(period)}. "
                "tests.csv also has each bin and interval, and names each Bonferroni family"
            )
            yield Table(caption, (*columns, plural(name).title(), "p", "Corrected p"), rows, 3)
    for label in other_gaps(analysis):
        yield from estimates(analysis, label)


def published(analysis: Analysis) -> Iterator[Block]:
    """The paper's tests on pooled pairs, labelled as a reproduction."""
    tests = where(analysis.tests, unit="pair")
    if tests.empty:
        yield Paragraph("Too few pairs were followed across days to reproduce these tests.")
        return
    yield Paragraph(
        "This section is a reproduction of the analysis of Eppler et al. (2026), for comparison "
        "with the paper. No conclusion is drawn from it. Its tests treat resamples of the pooled "
        "pairs as independent observations, which they are not, so their p-values can be tiny "
        f"where there is no effect. They are marked {PUBLISHED_MARK}.",
        "caution",
    )
    columns = "Statistic", "Direction", "Against", "Estimate", "Bootstrap 95% range", "Pairs"
    for period in main_periods(analysis):
        rows = [
            (
                *_labels(row),
                COMPARISONS.get(row.against, row.against),
                *_estimate(row),
                f"{row.n:,}",
                p_value(row.p_bonferroni),
            )
            for row in _rows(where(tests, period=period))
        ]
        if rows:
            caption = (
                f"Published pooled tests (reproduction){_in_period(period)}. A pair counts once in "
                "each interval; against a period, the estimate is the difference"
            )
            yield Table(caption, (*columns, f"Corrected p {PUBLISHED_MARK}"), rows, 3)


def _rows(tests: pd.DataFrame) -> list[Any]:
    """The overall tests, statistic by statistic."""
    order = list(OVERALL)
    return sorted(
        overall(tests).itertuples(), key=lambda row: order.index((row.statistic, row.bin))
    )


def _labels(row: Any) -> tuple[str, str]:
    return OVERALL[row.statistic, row.bin], ARROWS[row.direction]


def _estimate(row: Any) -> tuple[str, str]:
    return number(row.estimate), interval(row.ci_low, row.ci_high)


def _in_period(period: str) -> str:
    return "" if period == "all" else f", period “{period}”"
