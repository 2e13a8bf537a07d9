"""The verdicts in words and tables, saying no more than each one allows."""

import math
from collections.abc import Iterator
from typing import Any

from corrnet.plot._table_rows import (
    groups,
    main_periods,
    sharing_a_row,
    tally,
    unit,
    unit_tests,
    where,
)
from corrnet.plot._words import (
    ARROWS,
    MISSING,
    SHORT,
    counted,
    extent,
    in_period,
    interval,
    number,
    plural,
    verdict_name,
)
from corrnet.report.blocks import Paragraph, Table
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.measures import DIRECTIONS

FOUND = {
    "none": "There is no evidence that {0} bears on the next session's {1}",
    "coupled": "{0} is linked to the next session's {1} beyond measurement noise, but is not shown "
    "to lead it in time",
    "asymmetric": "{0} is linked to the next session's {1}, and time has an arrow",
    "directional": "{0} leads {1} in time: it predicts the next session's {1}",
}
LIMITS = {
    "undetermined": "Estimates can be read, but they rule nothing in or out.",
    "none": "That is not evidence of absence.",
    "coupled": (
        "A fixed common cause gives this result too, and it does not exclude Hebbian plasticity."
    ),
    "asymmetric": "One disturbance that fades from the two at different speeds gives this too.",
    "directional": "That is no proof of a synaptic cause.",
}


def stated_verdicts(analysis: Analysis) -> Iterator[Paragraph]:
    """A paragraph for each period and direction."""
    table = where(analysis.tables["verdicts"], group="all", control="none")
    for period in main_periods(analysis):
        rows = [
            row for d in ARROWS for row in where(table, period=period, direction=d).itertuples()
        ]
        if rows and all(row.verdict == "undetermined" for row in rows):  # for the same reason
            lead = f"Both directions{in_period(period)}: undetermined."
            yield Paragraph(f"{_why(rows[0])} {LIMITS['undetermined']}", lead=lead)
            continue
        for row in rows:
            lead = f"{ARROWS[row.direction]}{in_period(period)}: {row.verdict}."
            yield Paragraph(" ".join(_sentences(analysis, row)), lead=lead)


def group_verdicts(analysis: Analysis) -> Iterator[Paragraph]:
    """A paragraph for each group, with the limits of any verdict that is new to the reader."""
    table = where(analysis.tables["verdicts"], control="none")
    explained = set(where(table, group="all")["verdict"])
    for group in groups(analysis):
        sentences, limits = [], []
        for period in main_periods(analysis):
            rows = list(where(table, group=group, period=period).itertuples())
            if not rows:
                continue
            found = "; ".join(
                f"{ARROWS[r.direction]} {verdict_name(r.verdict, r.persistent)}" for r in rows
            )
            start = "" if period == "all" else f"Period “{period}”: "
            sentences.append(f"{start}{found} ({_usable(rows[0])}).")
            for row in rows:
                if row.verdict not in explained:
                    explained.add(row.verdict)
                    meaning = _why(row) if row.verdict == "undetermined" else f"{_found(row)}."
                    limits.append(f"“{row.verdict.title()}” here: {meaning} {LIMITS[row.verdict]}")
        yield Paragraph(" ".join(sentences + limits), lead=f"Group “{group}”.")


def control_verdicts(analysis: Analysis) -> Iterator[Table]:
    """Each period's verdicts under every control, class of pairs and subset of stimuli."""
    for period in main_periods(analysis):
        table = where(analysis.tables["verdicts"], period=period, group="all")
        shared = sharing_a_row(table["control"].unique())
        names = dict.fromkeys(shared, f"without each of {len(shared)} mice")
        names["none"] = "main analysis"
        rows = []
        for name, own in table.groupby(table["control"].replace(names), sort=False):
            found = {direction: tally(each) for direction, each in own.groupby("direction")}
            first = where(own, direction=own["direction"].iloc[0])
            usable = f"{extent(first['n_usable'])} of {extent(first['n_mice'])}"
            rows.append((name, *(found.get(d, MISSING) for d in ARROWS), usable))
        if len(rows) > 1:
            columns = "Control", *ARROWS.values(), "Usable mice"
            yield Table(f"Verdicts by control{in_period(period)}", columns, rows, 3)


def with_interval(test: Any) -> str:
    """A test's estimate, with its interval if it has one."""
    if not math.isfinite(test.ci_low):
        return number(test.estimate)
    return f"{number(test.estimate)}, 95% interval {interval(test.ci_low, test.ci_high)}"


def _sentences(analysis: Analysis, row: Any) -> Iterator[str]:
    rows = unit_tests(analysis, period=row.period, direction=row.direction, against="zero")
    tests = {test.statistic: test for test in where(rows, bin="all").itertuples()}
    if row.verdict == "undetermined":
        yield f"{_why(row)} {LIMITS[row.verdict]}"
        return
    forward = tests.get("cross_lag")
    weight = f"forward weight {with_interval(forward)}; " if forward else ""
    yield f"{_found(row)} ({weight}{_usable(row)})."
    yield LIMITS[row.verdict]
    if row.verdict != "none":
        lasting = tests.get("cross_lag_persistent")
        if row.persistent:
            yield "The link is persistent, so it is no artefact of a single day."
        elif lasting and math.isfinite(lasting.ci_low):
            yield "The link is not shown to be persistent, so it may be an artefact of single days."
        else:
            yield (
                "Whether it is persistent is untested: that needs 3 days in a period, in "
                f"{MIN_MICE} {plural(unit(analysis))}."
            )
    if row.verdict == "none" and forward and forward.ci_high < 0:
        yield "A negative weight gets no verdict: mismatched cells and fading signal produce one."


def _found(row: Any) -> str:
    return FOUND[row.verdict].format(*(SHORT[measure] for measure in DIRECTIONS[row.direction]))


def _usable(row: Any) -> str:
    return f"{row.n_usable} of {counted(row.n_mice, 'mouse')} usable"


def _why(row: Any) -> str:
    if row.n_mice < MIN_MICE:
        return (
            f"There are too few animals ({_usable(row)}): a verdict needs {MIN_MICE} usable mice."
        )
    return (
        f"The data are too noisy or have too few pairs ({_usable(row)}): a verdict needs at least "
        f"{MIN_MICE} mice, and half of all, in which two halves of a day's trials agree."
    )
