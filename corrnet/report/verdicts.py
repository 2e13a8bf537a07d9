"""The verdicts in words, saying no more than each one allows."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from corrnet.analysis.control_names import SPLITS, kind_of
from corrnet.plot._table_rows import groups, main_periods, where
from corrnet.plot._words import MISSING, SHORT, extent, in_period, joined, quoted
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.controls import robustness
from corrnet.report.findings import Findings, n_mice
from corrnet.report.reasons import (
    THREE_DAYS,
    how_to_read,
    lacks_days,
    movement_remedy,
    ruled_out,
    steps,
    values,
)
from corrnet.report.recorded import no_interval
from corrnet.report.undetermined import mice_behind, why_undetermined
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.measures import ARROWS, DIRECTIONS
from corrnet.stats.verdict import MARGIN

FOUND = {
    "undetermined": "Too few mice have usable data for a verdict",
    "none": "No link above {2:g} is shown from {0} to the next session's {1}",
    "coupled": "{0} is linked to the next session's {1}, but is not shown to lead it in time",
    "asymmetric": "{0} is linked to the next session's {1} more than to the previous one's, but is "
    "not shown to lead it",
    "directional": "{0} predicts the next session's {1}",
}
REPLIES = {
    "undetermined": "Undetermined",
    "none": "Not shown (“none”)",
    "coupled": "Not shown (“coupled”)",
    "asymmetric": "Perhaps (“asymmetric”)",
    "directional": "Yes (“directional”)",
}
LIMITS = {
    "undetermined": "Nothing is ruled in or out.",
    "coupled": "A fixed common cause gives this result too, and learning is not excluded.",
    "asymmetric": "One disturbance that fades from SC and NC at different speeds gives this too.",
    "directional": "That is no proof of a synaptic cause.",
}
BOTH = "Does one lead the other?"


def verdict_answer(analysis: Analysis) -> Iterator[Paragraph]:
    """For the answer: each direction, with the number that decides it."""
    if not main_periods(analysis):
        text = "A verdict, like a test of mechanisms, needs two sessions of the same cells."
        yield Paragraph(text, lead=f"{BOTH} Undetermined.")
        return
    rows = _rows(analysis)
    if all(row.verdict == "undetermined" for row in rows):
        first = "" if len(main_periods(analysis)) == 1 else f"In “{rows[0].period}”: "
        text = f"{first}{why_undetermined(analysis, rows[0])} {LIMITS['undetermined']}"
        yield Paragraph(text, lead=f"{BOTH} Undetermined.")
    else:
        for direction in dict.fromkeys(row.direction for row in rows):
            yield _in_brief(analysis, [row for row in rows if row.direction == direction])
    yield from _other_verdicts(analysis)


def lead(analysis: Analysis) -> Iterator[Block]:
    """The section: every step of the rule. Later periods and the groups start folded."""
    if not (periods := main_periods(analysis)):
        yield Paragraph(f"This cannot be said, because {no_interval(analysis)}")
        return
    if (_shown(analysis)["verdict"] == "undetermined").all():
        for row in {row.period: row for row in _rows(analysis)}.values():
            heading = f"Undetermined{in_period(row.period)}."
            text = why_undetermined(analysis, row)
            yield Paragraph(text, lead=heading, minor=row.period != periods[0])
        return
    yield Paragraph(how_to_read(analysis))
    for group, row in ((g, row) for g in ("all", *groups(analysis)) for row in _rows(analysis, g)):
        who = "" if group == "all" else f", group “{group}”"
        heading = f"{ARROWS[row.direction]}{who}{in_period(row.period)}: {row.verdict}."
        is_minor = group != "all" or row.period != periods[0]
        yield Paragraph(" ".join(_in_full(analysis, row)), lead=heading, minor=is_minor)
    yield Paragraph(" ".join([robustness(analysis), *movement_remedy(analysis)]), lead="Controls.")
    yield from overview(analysis)


def _rows(analysis: Analysis, group: str = "all") -> list[Any]:
    table = where(analysis.tables["verdicts"], group=group, control="none")
    return [
        row
        for period, direction in product(main_periods(analysis), ARROWS)
        for row in where(table, period=period, direction=direction).itertuples()
    ]


def _shown(analysis: Analysis) -> pd.DataFrame:
    """The verdicts of all mice, of each group, and of each condition or class of trial."""
    table = analysis.tables["verdicts"]
    is_part = table["control"].map(kind_of).isin(SPLITS) & (table["group"] == "all")
    return table[(table["control"] == "none") | is_part]


def _found(verdict: str, direction: str) -> str:
    return FOUND[verdict].format(*(SHORT[name] for name in DIRECTIONS[direction]), MARGIN)


def _in_brief(analysis: Analysis, rows: list[Any]) -> Paragraph:
    row = rows[0]
    source, target = (SHORT[name] for name in DIRECTIONS[row.direction])
    question = f"Does {source} lead {target}"
    if len(rows) > 1:
        return Paragraph(" ".join(_by_verdict(analysis, rows)), lead=f"{question}?")
    heading = f"{question}{in_period(row.period)}? {REPLIES[row.verdict]}."
    if row.verdict == "undetermined":
        return Paragraph(why_undetermined(analysis, row), lead=heading)
    found = _found(row.verdict, row.direction)
    if row.verdict == "directional":
        found = (
            f"With population-wide gain removed, {source} matches the next session's {target} "
            f"better than the same session's, by {values(row, 'lead_over_first_day')}"
        )
    elif row.verdict == "none":
        found = (
            f"The link from {source} to the next session's {target}, {values(row, 'forward')}, is "
            f"not clearly above the required {MARGIN:g}"
        )
    elif row.verdict == "asymmetric":
        found += f": the asymmetry is {values(row, 'charged_arrow')}"
    else:
        found += f": the link is {values(row, 'forward')}"
    is_whole = row.n_usable == n_mice(analysis)
    found += "." if is_whole else f", with {mice_behind(analysis, row)}."
    if row.verdict == "coupled" and row.stopped_by != "arrows":
        found += " It is stronger forwards in time, but that fails a further check."
    if lacks_days(row):
        found += f" {THREE_DAYS}"
    sentences = [found, *ruled_out(row), LIMITS.get(row.verdict, "")]
    return Paragraph(" ".join(filter(None, sentences)), lead=heading)


def _by_verdict(analysis: Analysis, rows: list[Any]) -> Iterator[str]:
    """Several periods of one direction, with each verdict explained once."""
    for verdict in dict.fromkeys(row.verdict for row in rows):
        own = [row for row in rows if row.verdict == verdict]
        yield f"{REPLIES[verdict]} in {joined(quoted(row.period for row in own))}."
        mice = f"{extent(row.n_usable for row in own)} of {n_mice(analysis)} mice usable"
        yield f"{_found(verdict, own[0].direction)} ({mice})."
        if all(map(lacks_days, own)):
            yield THREE_DAYS
        yield from ruled_out(max(own, key=lambda row: row.rules_out))
        if verdict in LIMITS:
            yield LIMITS[verdict]


def _other_verdicts(analysis: Analysis) -> Iterator[Paragraph]:
    table = _shown(analysis)
    is_main = (table["group"] == "all") & (table["control"] == "none")
    both = table[~is_main].merge(table[is_main], on=["direction", "period"], suffixes=("", "_main"))
    differing = both[both["verdict"] != both["verdict_main"]]
    each = [
        f"{ARROWS[row.direction]} is “{row.verdict}” in {_who(row)}{in_period(row.period)}"
        for row in differing.itertuples()
    ]
    if len(differing) > 3:
        each = [f"{len(differing)} of {len(both)} verdicts differ from those above"]
    if each:
        yield Paragraph(
            f"{'; '.join(each)}. A different verdict alone does not show a real difference.",
            lead="In parts of the study:",
        )


def _who(row: Any) -> str:
    if row.control != "none":
        return f"“{row.control}”"
    return "all mice" if row.group == "all" else f"group “{row.group}”"


def overview(analysis: Analysis) -> Iterator[Table]:
    """A table of the verdicts, if there are more than one for each direction."""
    if len(table := _shown(analysis)) <= len(ARROWS):
        return
    rows = []
    for _, own in table.groupby(["period", "group", "control"], sort=False):
        found = {row.direction: row for row in own.itertuples()}
        first = next(iter(found.values()))
        cells = [found[d].verdict if d in found else MISSING for d in ARROWS]
        who = _who(first) + in_period(first.period)
        rows.append((who[0].upper() + who[1:], *cells, str(first.n_usable)))
    caption = (
        "Every verdict. Different verdicts do not show that two rows differ; “Comparisons” tests "
        "differences"
    )
    yield Table(caption, ("Data", *ARROWS.values(), "Usable mice"), rows, 3)


def _in_full(analysis: Analysis, row: Any) -> Iterator[str]:
    if row.verdict == "undetermined":
        yield f"{why_undetermined(analysis, row)} {LIMITS[row.verdict]}"
        return
    yield f"{_found(row.verdict, row.direction)} ({mice_behind(analysis, row)})."
    yield from steps(analysis, row)
    yield from ruled_out(row)
    if row.verdict in LIMITS:
        yield LIMITS[row.verdict]
    if row.verdict == "none":
        return
    using = "using only what two earlier sessions share"
    if row.persistent:
        yield f"The link is persistent: it holds {using}, so it is no artefact of a single day."
    elif row.group == "all":
        lasting = Findings(analysis, row.period).get("cross_lag_persistent", row.direction)
        if lasting and lasting.is_tested:
            yield f"The link is not shown {using}, so it may be an artefact of single days."
        else:
            yield (
                "An artefact of single days is not ruled out: that test needs three successive "
                f"sessions in a period, in {MIN_MICE} mice."
            )
