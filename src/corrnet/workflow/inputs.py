"""Reading a study's files once, for all of a run's jobs and for later runs."""

import hashlib
import json
from pathlib import Path
from typing import Any

from tqdm import tqdm

from corrnet.analysis.survey import survey_field
from corrnet.errors import InputError, refuse
from corrnet.io.output import checksum, replacing, write_text
from corrnet.io.rows import files_of, from_row
from corrnet.settings import Settings
from corrnet.workflow.sources import code_hash

Row = dict[str, Any]
SURVEY = {"min_active_trials", "duplicate_threshold", "regress", "min_distance", "pair_label"}


def survey_rows(rows: list[Row], settings: Settings, folder: Path) -> list[dict[str, Any]]:
    """Check the fields that have changed, and give each row what its jobs need to load it.

    That is any `duplicates` to leave out and, for a lab's files, the `file` of the cut responses.
    """
    path, code = folder / "survey.json", code_hash("analysis.survey", "io.sheet")
    known = json.loads(path.read_text()) if path.exists() else {}
    surveys, problems = {}, []
    for row in tqdm(rows, "Reading fields", delay=2, leave=False):
        try:
            if "sessions" in row:
                _cut(row, folder / "cut" / f"{state_of(row, code)}.nc")
            key = state_of(row, settings.model_dump(include=SURVEY), code)
            surveys[key] = known.get(key) or survey_field(from_row(row), settings)
            if duplicates := surveys[key]["duplicates"]:
                row["duplicates"] = duplicates
        except InputError as error:
            problems.append(str(error))
    refuse(settings.fields, problems)
    if surveys != known:
        write_text(json.dumps(surveys), path)
    return list(surveys.values())


def remove_unused(rows: list[Row], folder: Path) -> None:
    """Delete the responses that were cut for earlier versions of the rows."""
    in_use = {Path(row["file"]).name for row in rows if "file" in row}
    for path in folder.glob("cut/*.nc"):
        if path.name not in in_use:
            path.unlink()


def _cut(row: Row, path: Path) -> None:
    if not path.exists():
        field = from_row(row)
        with replacing(path) as draft:
            data = field.load().assign_attrs(sources_sha256=checksum(field.files))
            data.to_netcdf(draft, engine="netcdf4")
    del row["sessions"]
    row["file"] = str(path)


def state_of(row: Row, *more: object) -> str:
    """A hash that changes with a row and with any of its files."""
    states = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files_of(row)]
    return hashlib.sha256(repr((needed_to_load(row), states, more)).encode()).hexdigest()[:32]


def needed_to_load(row: Row) -> Row:
    """Without the sheet's other columns, so that editing a note recomputes nothing."""
    return {name: value for name, value in row.items() if name != "columns"}
