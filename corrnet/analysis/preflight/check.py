"""Reading everything before a long job, and saying all that is wrong at once."""

import json
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr
from tqdm.auto import tqdm

from corrnet._memory import GIB
from corrnet.analysis._notes import notes_of
from corrnet.analysis.preflight.copies import copies
from corrnet.analysis.preflight.cost import largest_step, require_room, stored_bytes
from corrnet.analysis.preflight.survey import doubts, resolve, survey_field
from corrnet.errors import InputError, refuse
from corrnet.io.levels import level_problems
from corrnet.io.rows import from_row
from corrnet.io.sheet import sort_rows
from corrnet.settings import Settings
from corrnet.study import Study


class Check(NamedTuple):
    """What `check_study` found."""

    fields: pd.DataFrame
    problems: list[str]  # these stop a run
    warnings: list[str]
    onsets: list[dict[str, Any]]  # the mean response around onset, for each field and day
    size: str  # the memory and disk that a run needs, in words


def check_study(sheet: Path, settings: Settings) -> Check:
    """Read every field of a sheet, going on after each problem."""
    rows, problems = sort_rows(sheet, settings.reading, settings.compare)
    problems = [f"{sheet}: {problem}" for problem in problems]
    fields = [from_row(row, with_onset=True) for row in rows]
    warnings: list[str] = []
    summary, onsets, surveys, size = [], [], [], ""
    for field in tqdm(fields, "Fields", delay=2, leave=False):
        names = {"mouse": field.mouse, "field": field.name}
        try:
            survey = survey_field(field, settings, fields)
            data = field.without(survey["duplicates"]).load()
        except InputError as error:
            problems.append(str(error))
            continue
        surveys.append(survey)
        warnings += doubts(survey)
        warnings += _left_out(field.mouse, field.name, data)
        label = {"simulated": "simulated" in data.attrs}
        onsets += [names | label | each for each in json.loads(data.attrs.get("onsets", "[]"))]
        tracked = min(survey["tracked"], default=0)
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
    except InputError as error:
        problems.append(str(error))
    try:
        if not problems:
            require_room(surveys, settings)
    except InputError as error:  # without a limit, the run may be meant for a cluster
        (problems if settings.memory_limit else warnings).append(str(error))
    return Check(pd.DataFrame(summary), problems, warnings, onsets, size)


def _size(surveys: list[dict[str, Any]], settings: Settings) -> str:
    memory, disk = largest_step(surveys, settings)[1], stored_bytes(surveys, settings)
    on_disk = f"{disk / GIB:,.1f} GiB" if disk > GIB else f"{ceil(disk / 2**20):,} MiB"
    return (
        f"The largest step needs about {memory / GIB:,.1f} GiB of memory, and the correlations "
        f"{on_disk} of disk."
    )


def _left_out(mouse: str, field: str, data: xr.Dataset) -> Iterator[str]:
    for day, what, reason, count, total, ids in notes_of(data):
        if what != "rate":  # already among the doubts
            shown = f" ({ids[:60]}{'...' * (len(ids) > 60)})" if ids else ""
            when = "" if day is None else f", day {day:g}"
            things = "stimuli" if what == "stimulus" else f"{what}s"
            yield (
                f"mouse {mouse}, field {field}{when}: {count} of {total} {things}: {reason}{shown}."
            )
