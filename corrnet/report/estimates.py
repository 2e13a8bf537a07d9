"""The report's tables of estimates and tests."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from corrnet.analysis.control_names import (
    SUBSETS,
    subject_of,
)
from corrnet.plot._labels import EXCESSES, NAMES, OVERALL, WEIGHTS, Names, labelled
from corrnet.plot._table_rows import (
    has_evidence,
    main_periods,
    other_gaps,
    overall,
    starred,
    unit,
    unit_tests,
    unit_values,
    volatility_by_gap,
    where,
)
from corrnet.plot._words import (
    ARROWS,
    MISSING,
    PUBLISHED_MARK,
    SHORT,
    STAR,
    in_period,
    interval,
    number,
    p_value,
    percent,
    plural,
)
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.verdicts import control_verdicts
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RECORDS

MAX_OPEN_GAPS = 2
NULLS = "zero", "label_shuffle", "trial_shuffle"
COMPARISONS = {
    "zero": "zero",
    "label_shuffle": "label shuffle",
    "trial_shuffle": "trial shuffle",
    **ARROWS,
}
# Each kind of contrast, and the column that names its first side.
CONTRASTS = {"directions": "direction", "periods": "period", "groups": "group"} | dict.fromkeys(
    SUBSETS, "control"
)
COMPARED = {
    key: name
    for key, name in NAMES.items()
    if key[1] == "all" and key[0] not in ("cross_lag_backward", "cross_lag_persistent")
}


def estimates(analysis: Analysis, period: str) -> Iterator[Table]:
    """A period's overall estimates over animals, each with the share of pairs behind it."""
    name = unit(analysis)
    values = where(unit_values(analysis), period=period, statistic="prediction_index", bin="all")
    kept = values.groupby("direction")["pairs_kept"].mean()
    rows = [
        (*_labels(row), *_estimate(row), str(row.n), percent(kept[row.direction]))
        for row in _rows(unit_tests(analysis, period=period, against="zero"))
    ]
    columns = "Statistic", "Direction", "Estimate", "95% interval", plural(name).title()
    if rows:
        caption = (
            f"The published index and slope over {plural(name)}{in_period(period)}. “Pairs kept” "
            "is the mean share of all possible pairs that were usable on both days"
        )
        yield Table(caption, (*columns, "Pairs kept"), rows, 2)


def evidence(analysis: Analysis) -> Iterator[Block]:
    """What the statistics are, then the tests over animals, the cross-lag weights first."""
    periods = main_periods(analysis)
    if periods and has_evidence(analysis):
        yield Paragraph(
            "The verdicts rest on the correlogram of successive sessions, after a gain that all "
            "neurons share has been removed. A forward link gives “coupled”. Two arrows of time "
            "that survive every check give “asymmetric”. If the match across sessions also exceeds "
            "that within each session, the verdict is “directional”. verdicts.csv has every number."
        )
    if periods:
        yield Paragraph(
            "The cross-lag weights describe successive sessions as recorded. For SC → NC, "
            "the forward weight says how much a pair's SC tells about its NC in the next session, "
            "beyond its present NC and free of measurement noise. The backward weight reverses the "
            "days, and NC → SC swaps the roles. A changing signal or movement can make the two "
            "weights differ, so their difference alone does not show that either correlation leads."
        )
        yield Paragraph(
            "The published prediction index asks whether, among pairs of similar NC, those with "
            "higher SC gain more NC; the stability slope, whether NC keeps its order better where "
            "SC is higher. A positive index or slope arises even when nothing changes, so it does "
            "not show prediction: SC and NC are related and measured with error, so one day's SC "
            "carries news about that same day's true NC. The same-day control measures this part, "
            "and the excess is what remains. It is conservative: it misses a pull that only "
            "balances drift."
        )
    if sentences := list(_volatility(analysis)):
        yield Paragraph(" ".join(sentences))
    if periods and overall(unit_tests(analysis)).empty:
        yield Paragraph(
            "There is no prediction index or stability slope: too few pairs of neurons were usable "
            "on consecutive days."
        )
    for period in periods:
        yield from _own_tests(analysis, period)
    yield from _for_other_gaps(analysis, _own_tests)
    yield from control_verdicts(analysis)
    yield from _comparisons(analysis)
    for period in periods:
        yield from estimates(analysis, period)
        tests = unit_tests(analysis, period=period)
        tests = tests[tests["against"].isin(NULLS)]
        yield from _tests(analysis, tests, OVERALL, "Tests of the published statistics", period)
    yield from _for_other_gaps(analysis, estimates)
    for period in periods:
        yield from _further_tests(analysis, period)
    yield from _for_other_gaps(analysis, _further_tests)


def _for_other_gaps(
    analysis: Analysis, tables_of: Callable[[Analysis, str], Iterator[Table]]
) -> Iterator[Table]:
    """The tables of the intervals that no verdict uses; an irregular schedule has dozens."""
    labels = other_gaps(analysis)
    for label in labels:
        for table in tables_of(analysis, label):
            yield table._replace(minor=len(labels) > MAX_OPEN_GAPS)


def _own_tests(analysis: Analysis, period: str) -> Iterator[Table]:
    tests = unit_tests(analysis, period=period, against="zero")
    return _tests(analysis, tests, WEIGHTS | EXCESSES, "Cross-lag and excess tests", period)


def _further_tests(analysis: Analysis, period: str) -> Iterator[Table]:
    """Every tested statistic that no section shows, even one that is no longer in the catalog."""
    shown = [record.name for record in RECORDS if record.has_own_section]
    tests = unit_tests(analysis, period=period)
    tests = tests[tests["against"].isin(NULLS) & ~tests["statistic"].isin(shown)]
    names = labelled(zip(tests["statistic"], tests["bin"], strict=True))
    return _tests(analysis, tests, names, "Further statistics", period)


def _tests(
    analysis: Analysis, tests: pd.DataFrame, names: Names, title: str, period: str
) -> Iterator[Table]:
    units = plural(unit(analysis))
    rows = [
        (
            *_labels(row),
            COMPARISONS[row.against],
            *_estimate(row),
            str(row.n),
            p_value(row.p),
            _corrected(row),
        )
        for row in _rows(tests.assign(starred=starred(tests)), names)
    ]
    columns = "Statistic", "Direction", "Against", "Difference", "95% interval", units.title()
    if rows:
        caption = (
            f"{title} over {units}{in_period(period)}. "
            "tests.csv also has each bin and interval, and names each Bonferroni family"
        )
        yield Table(caption, (*columns, "p", "Corrected p"), rows, 3)


def _comparisons(analysis: Analysis) -> Iterator[Table]:
    """A table for each kind of contrast, in which nothing else is varied."""
    table = analysis.tables["comparisons"]
    table = table[table["period"].isin(main_periods(analysis))]
    for kind, varied in CONTRASTS.items():
        fixed = {
            name: x for name, x in {"control": "none", "group": "all"}.items() if name != varied
        }
        own = where(table, kind=kind, **fixed)
        rows = []
        for row in _rows(own.assign(starred=starred(own)), COMPARED):
            sides = getattr(row, varied), row.against
            if varied == "direction":
                sides = ARROWS[row.direction], ARROWS[row.against]
            elif varied == "control":
                sides = subject_of(sides[0]), subject_of(sides[1])
            name, direction = _labels(row)
            name += "" if varied == "direction" else f", {direction}"
            name += "" if varied == "period" else in_period(row.period)
            effect = number(row.hedges_g, 2), interval(row.g_low, row.g_high, 2)
            rows.append(
                (name, " less ".join(sides), *_estimate(row), *effect, str(row.n), _corrected(row))
            )
        columns = "Statistic", "Contrast", "Difference", "95% interval", "Hedges' g", "95% interval"
        if rows:
            caption = f"Comparisons between {kind}. comparisons.csv has every statistic and bin"
            yield Table(caption, (*columns, plural(unit(analysis)).title(), "Corrected p"), rows, 2)


def _corrected(row: Any) -> str:
    return p_value(row.p_bonferroni) + (f" {STAR}" if row.starred else "")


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
                f"Published pooled tests (reproduction){in_period(period)}. A pair counts once in "
                "each interval; against a period, the estimate is the difference"
            )
            yield Table(caption, (*columns, f"Corrected p {PUBLISHED_MARK}"), rows, 3)


def _rows(tests: pd.DataFrame, names: Names = OVERALL) -> list[Any]:
    """The overall tests, statistic by statistic."""
    order = list(names)
    return sorted(
        overall(tests, names).itertuples(), key=lambda row: order.index((row.statistic, row.bin))
    )


def _labels(row: Any) -> tuple[str, str]:
    key = row.statistic, row.bin
    direction = MISSING if row.direction == "none" else ARROWS.get(row.direction, row.direction)
    return labelled([key])[key], direction


def _estimate(row: Any) -> tuple[str, str]:
    return number(row.estimate), interval(row.ci_low, row.ci_high)
