"""The verdicts in words and tables, saying no more than each one allows."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from corrnet.plot._table_rows import (
    groups,
    has_evidence,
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
from corrnet.report.reasons import how_to_read, ruled_out, steps
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.verdict import MARGIN

FOUND = {
    "none": "No link above {2:g} is shown between {0} and the next session's {1}",
    "coupled": "{0} is linked to the next session's {1} beyond measurement noise, but is not shown "
    "to lead it in time",
    "asymmetric": "{0} is linked to the next session's {1}, and time has an arrow, as it would if "
    "{0} acted on {1}; but {0} is not shown to lead",
    "directional": "{0} leads {1} in time: it predicts the next session's {1}",
}
LIMITS = {
    "undetermined": "Estimates can be read, but they rule nothing in or out.",
    "coupled": (
        "A fixed common cause gives this result too, and it does not exclude Hebbian plasticity."
    ),
    "asymmetric": (
        "There is another reading: one disturbance that fades from SC and NC at different speeds."
    ),
    "directional": "That is no proof of a synaptic cause.",
}
OUTDATED = (
    "These verdicts come from the rule of corrnet 0.2.0, which has been replaced; run the analysis "
    "again to compute them anew."
)


def stated_verdicts(analysis: Analysis) -> Iterator[Paragraph]:
    """A paragraph for each period and direction."""
    table = where(analysis.tables["verdicts"], group="all", control="none")
    if not has_evidence(analysis):
        yield Paragraph(OUTDATED, "caution")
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
    """A paragraph for each group and period, which explains a verdict that is new to the reader."""
    table = where(analysis.tables["verdicts"], control="none")
    explained = set(where(table, group="all")["verdict"])
    for group, period in product(groups(analysis), main_periods(analysis)):
        sentences = []
        for row in where(table, group=group, period=period).itertuples():
            name = verdict_name(row.verdict, row.persistent)
            sentences.append(f"{ARROWS[row.direction]}: {name} ({_usable(row)}).")
            is_new = row.verdict not in explained
            explained.add(row.verdict)
            if row.verdict == "undetermined":
                sentences += [_why(row), LIMITS[row.verdict]] if is_new else []
            elif has_evidence(analysis):
                sentences += [f"{_found(row)}."] if is_new else []
                sentences += [*steps(analysis, row), *ruled_out(row)]
                sentences += [LIMITS[row.verdict]] if is_new and row.verdict in LIMITS else []
        if sentences:
            yield Paragraph(" ".join(sentences), lead=f"Group “{group}”{in_period(period)}.")


def key_to_numbers(analysis: Analysis) -> Iterator[Paragraph]:
    """What the verdicts' numbers are, if any are given."""
    verdicts = where(analysis.tables["verdicts"], control="none")["verdict"]
    if has_evidence(analysis) and (verdicts != "undetermined").any():
        yield Paragraph(how_to_read(analysis), "note", "How to read the numbers.")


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
    if not has_evidence(analysis):
        yield f"({_usable(row)})"
        return
    yield f"{_found(row)} ({_usable(row)})."
    yield from steps(analysis, row)
    yield from ruled_out(row)
    if row.verdict in LIMITS:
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


def _found(row: Any) -> str:
    return FOUND[row.verdict].format(*(SHORT[name] for name in DIRECTIONS[row.direction]), MARGIN)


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
