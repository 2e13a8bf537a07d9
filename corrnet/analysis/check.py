"""Reading everything before a long job, and saying all that is wrong at once."""

import json
import re
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from tqdm.auto import tqdm

from corrnet._memory import GIB
from corrnet.analysis.cost import largest_step, require_room, stored_bytes
from corrnet.analysis.exclusions import notes_of
from corrnet.analysis.outlook import FieldCounts, Outlook, counts_of, outlooks
from corrnet.analysis.survey import as_analysed, copies, doubts, resolve, survey_field
from corrnet.errors import InputError, refuse
from corrnet.io.levels import level_problems, with_unified_levels
from corrnet.io.rows import from_row
from corrnet.io.sheet import sort_rows
from corrnet.settings import Settings
from corrnet.stats.periods import gaps
from corrnet.study import Study


class Check(NamedTuple):
    """What `check_study` found."""

    fields: pd.DataFrame
    problems: list[str]  # these stop a run
    warnings: list[str]
    onsets: list[dict[str, Any]]  # the mean response around onset, for each field and day
    size: str  # the memory and disk that a run needs, in words
    outlooks: list[Outlook]  # which results the design can give, if nothing stops a run
    has_doubts: bool  # some warnings are more than a list of what was left out

    @property
    def conclusion(self) -> str:
        """The last line, for a study with no `problems`."""
        [verdict] = (each for each in self.outlooks if each.result == "verdict")
        if verdict.answer != "yes":
            extent = "no verdict" if verdict.answer == "no" else "a verdict in only some periods"
            return f"The study can be run, but its design can give {extent}."
        asked = (each for each in self.outlooks if each.result.startswith("comparing"))
        if self.has_doubts or verdict.reason or any(each.reason for each in asked):
            return "The study can be run, but read the notes above first."
        return "No problems found."


def check_study(sheet: Path, settings: Settings) -> Check:
    """Read every field of a sheet, going on after each problem."""
    rows, problems = sort_rows(sheet, settings.reading, settings.compare)
    problems = [f"{sheet}: {problem}" for problem in problems]
    fields = [from_row(row, with_onset=True) for row in rows]
    warnings: list[str] = []
    designs: list[FieldCounts] = []
    possible, has_doubts = [], False
    notes: list[tuple] = []
    summary, onsets, surveys, size = [], [], [], ""
    for field in tqdm(fields, "Fields", delay=2, leave=False):
        names = {"mouse": field.mouse, "field": field.name}
        try:
            survey = survey_field(field, settings, fields)
            data = as_analysed(field, survey, settings).load()
        except InputError as error:
            problems.append(str(error))
            continue
        surveys.append(survey)
        designs.append(counts_of(field, data, settings))
        warnings += (own := list(doubts(survey)))
        has_doubts |= bool(own)
        notes += [(field.mouse, field.name, *note) for note in notes_of(data)]
        label = {"simulated": "simulated" in data.attrs}
        onsets += [names | label | each for each in json.loads(data.attrs.get("onsets", "[]"))]
        tracked = min(designs[-1].n_tracked, default=0)
        sizes = dict(zip(("cells", "stimuli", "trials"), survey["shape"][1:], strict=True))
        days = " ".join(f"{day:g}" for day in survey["days"])
        summary.append(names | {"days": days} | sizes | {"fewest tracked": tracked})
    try:
        if fields or not problems:
            Study(fields, sheet)
        if not problems:
            refuse(sheet, level_problems(fields, settings.compare))
            resolve(settings, surveys)
            refuse("The study", copies(surveys))
            surveys.sort(key=lambda survey: survey["mouse"])
            size = _size(surveys, settings)
            study = Study(with_unified_levels(fields, settings.compare))
            possible = list(outlooks(study, designs, settings))
    except InputError as error:
        problems.append(str(error))
    try:
        if not problems:
            require_room(surveys, settings)
    except InputError as error:  # without a limit, the run may be meant for a cluster
        (problems if settings.memory_limit else warnings).append(str(error))
        has_doubts = True
    between = list(_gaps_between_fields(surveys))
    has_doubts |= bool(between)
    table = pd.DataFrame(summary)
    warnings += [*between, *_left_out(notes)]
    return Check(table, problems, warnings, onsets, size, possible, has_doubts)


def _gaps_between_fields(surveys: list[dict[str, Any]]) -> Iterator[str]:
    """Unequal gaps that no single field shows; `doubts` has the others."""
    own = [set(gaps(survey["days"]).tolist()) for survey in surveys]
    if len(every := set().union(*own)) > 1 and every not in own:
        found = ", ".join(f"{gap:g}" for gap in sorted(every))
        yield f"the fields have unequal gaps of {found} days; see `pool_gaps`."


def _size(surveys: list[dict[str, Any]], settings: Settings) -> str:
    memory, disk = largest_step(surveys, settings)[1], stored_bytes(surveys, settings)
    on_disk = f"{disk / GIB:,.1f} GiB" if disk > GIB else f"{ceil(disk / 2**20):,} MiB"
    return (
        f"The largest step needs about {memory / GIB:,.1f} GiB of memory, and the correlations "
        f"{on_disk} of disk."
    )


def _left_out(notes: list[tuple]) -> Iterator[str]:
    """A line for each reason, from rows of (mouse, field, day, what, reason, n, of, ids)."""
    by_reason: dict[tuple[str, str], list[tuple]] = {}
    for mouse, field, day, what, reason, count, total, ids in notes:
        if what != "rate":  # already among the doubts
            # Reasons that differ only in a number or in a file's name are one reason.
            kind = re.sub(r"duplicate of .*|\S*(\d|\w\.\w)\S*", "#", reason)
            when = "" if day is None else f", day {day:g}"
            place = f"mouse {mouse}, field {field}{when}"
            by_reason.setdefault((what, kind), []).append((place, reason, count, total, ids))
    for (what, _), alike in by_reason.items():
        things = "stimuli" if what == "stimulus" else f"{what}s"
        place, reason, count, total, ids = max(alike, key=lambda note: note[2] / max(note[3], 1))
        shown = f" ({ids[:60]}{'...' * (len(ids) > 60)})" if ids else ""
        line = f"{place}: {count} of {total} {things}: {reason}{shown}."
        if len(alike) > 1:
            in_all = sum(note[2] for note in alike)
            line += (
                f" This is the largest share of {len(alike)} such notes, with {in_all:,} {things} "
                "in all; a run lists each in exclusions.csv."
            )
        yield line


# What is checked and estimated before a study is analysed.
