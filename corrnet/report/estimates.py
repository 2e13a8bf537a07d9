"""The report's tables of estimates and tests."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.presenting.rows import (
    main_periods,
    other_gaps,
    overall,
    starred,
    unit,
    unit_tests,
    unit_values,
    where,
)
from corrnet.presenting.words import (
    EXCESSES,
    MISSING,
    OVERALL,
    PUBLISHED_MARK,
    STAR,
    Names,
    in_period,
    labelled,
    p_value,
    percent,
    plural,
)
from corrnet.report.findings import (
    Block,
    Link,
    Paragraph,
    Table,
    decimal,
    in_percent,
    recorded_periods,
    with_interval,
)
from corrnet.results.analysis import Analysis
from corrnet.results.earlier import EARLIER
from corrnet.stats.catalog import RATES, RECORDS
from corrnet.stats.measures import ARROWS

NULLS = "zero", "label_shuffle", "trial_shuffle"
COMPARISONS = {
    "zero": "zero",
    "label_shuffle": "label shuffle",
    "trial_shuffle": "trial shuffle",
    **ARROWS,
}
KEY = (
    f"{STAR} marks a corrected p below 0.05. The published index and slope get no star, because "
    "measurement noise alone can make them positive."
)
FILES = (
    "Every test is in tests.csv, which also says which were corrected together. Every verdict is "
    "in verdicts.csv, and each mouse's values are in mice.csv."
)
# The statistics that are shares, by how their names begin. The report gives them in percent.
SHARES = (
    *RATES.values(),
    "session_loss",
    "within_session",
    "decoding",
    "turnover",
    "changed_pairs",
)


def estimates(analysis: Analysis, period: str) -> Iterator[Table]:
    """A period's overall estimates over animals, each with the share of pairs behind it."""
    name = unit(analysis)
    values = where(unit_values(analysis), period=period, statistic="prediction_index", bin="all")
    kept = values.groupby("direction")["pairs_kept"].mean()
    rows = [
        (
            *label_cells(row),
            *estimate_cells(row),
            str(row.n),
            percent(kept.get(row.direction, math.nan)),
        )
        for row in in_order(unit_tests(analysis, period=period, against="zero"))
    ]
    columns = "Statistic", "Direction", "Estimate", "95% interval", plural(name).title()
    if rows:
        caption = (
            f"The published index and slope over {plural(name)}{in_period(period)}. “Pairs kept” "
            "is the mean share of all possible pairs that were usable on both days"
        )
        yield Table(caption, (*columns, "Pairs kept"), rows, 2)


def tables(analysis: Analysis) -> Iterator[Block]:
    """The section: the files, and the tests that no other section gives."""
    periods = [*recorded_periods(analysis) * (EARLIER in analysis.tables), *other_gaps(analysis)]
    found = [table for period in periods for table in _of_period(analysis, period)]
    found += further_tests(analysis)
    links = [Link(name, name) for name in ("tests.csv", "verdicts.csv", "mice.csv")]
    yield Paragraph(f"{FILES} {KEY}" if found else FILES, links=links)
    yield from found


def further_tests(analysis: Analysis) -> Iterator[Table]:
    """Every tested statistic that no section shows, even one that is no longer in the catalog."""
    shown = [record.name for record in RECORDS if record.has_own_section]
    for period in (*recorded_periods(analysis), *other_gaps(analysis)):
        tests = unit_tests(analysis, period=period)
        tests = tests[tests["against"].isin(NULLS) & ~tests["statistic"].isin(shown)]
        names = labelled(zip(tests["statistic"], tests["bin"], strict=True))
        yield from _tests(analysis, tests, names, "Further statistics", period)


def _of_period(analysis: Analysis, period: str) -> Iterator[Table]:
    tests = unit_tests(analysis, period=period)
    tests = tests[tests["against"].isin(NULLS)]
    names = labelled(
        (record.name, "all") for record in RECORDS if record.has_own_section and record.is_tested
    )
    title = "Correlations, drift and decoding"
    yield from _tests(analysis, where(tests, direction="none"), names, title, period)
    yield from _tests(analysis, tests, EXCESSES, "Excesses", period)
    yield from estimates(analysis, period)
    yield from _tests(analysis, tests, OVERALL, "Tests of the published statistics", period)


def _tests(
    analysis: Analysis, tests: pd.DataFrame, names: Names, title: str, period: str
) -> Iterator[Table]:
    units = plural(unit(analysis))
    rows = [
        (
            *label_cells(row),
            COMPARISONS[row.against],
            *estimate_cells(row),
            str(row.n),
            p_value(row.p),
            corrected(row),
        )
        for row in in_order(tests.assign(starred=starred(tests)), names)
    ]
    columns = "Statistic", "Direction", "Against", "Difference", "95% interval", units.title()
    if rows:
        caption = f"{title}, over {units}{in_period(period)}"
        yield Table(caption, (*columns, "p", "Corrected p"), rows, 3)


def corrected(row: Any) -> str:
    """A test's corrected p-value as text, with a star if its row is `starred`."""
    return p_value(row.p_bonferroni) + (f" {STAR}" if row.starred else "")


def pooled_tests(analysis: Analysis) -> Iterator[Block]:
    """The paper's tests on pooled pairs, labelled as a reproduction."""
    tests = where(analysis.tests, unit="pair")
    if not in_order(tests):
        return
    yield Paragraph(
        f"The paper's own tests, marked {PUBLISHED_MARK}, are a reproduction for comparison with "
        "it. No conclusion is drawn from them. They treat resamples of the pooled pairs as "
        "independent observations, which they are not, so their p-values can be tiny where there "
        "is no effect.",
        "caution",
    )
    columns = "Statistic", "Direction", "Against", "Estimate", "Bootstrap 95% range", "Pairs"
    for period in main_periods(analysis):
        rows = [
            (
                *label_cells(row),
                COMPARISONS.get(row.against, row.against),
                *estimate_cells(row),
                f"{row.n:,}",
                p_value(row.p_bonferroni),
            )
            for row in in_order(where(tests, period=period))
        ]
        if rows:
            caption = (
                f"Published pooled tests (reproduction){in_period(period)}. A pair counts once in "
                "each interval; against a period, the estimate is the difference"
            )
            yield Table(caption, (*columns, f"Corrected p {PUBLISHED_MARK}"), rows, 3)


def in_order(tests: pd.DataFrame, names: Names = OVERALL) -> list[Any]:
    """The overall tests, statistic by statistic."""
    order = list(names)
    rows = overall(tests, names).dropna(subset="estimate").itertuples()
    return sorted(rows, key=lambda row: order.index((row.statistic, row.bin)))


def label_cells(row: Any) -> tuple[str, str]:
    """The statistic and direction of a test."""
    key = row.statistic, row.bin
    direction = MISSING if row.direction == "none" else ARROWS.get(row.direction, row.direction)
    return labelled([key])[key], direction


def estimate_cells(row: Any) -> tuple[str, str]:
    """The estimate and interval of a test."""
    form = in_percent if row.statistic.startswith(SHARES) else decimal
    value, low, high = with_interval(row.estimate, row.ci_low, row.ci_high, form)
    return value, MISSING if math.isnan(row.ci_low) else f"{low} to {high}"
