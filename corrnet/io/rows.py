"""A field as plain values, which a job can be handed: its files, and how each is read."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import xarray as xr

from corrnet import synthetic
from corrnet.errors import reading
from corrnet.io.matching.formats import companions
from corrnet.io.readers.formats import FORMATS
from corrnet.io.readers.ready import READY
from corrnet.io.recording import Owner, Source
from corrnet.settings import Reading
from corrnet.study import Field, site_of

FILE_OPTIONS = ("trials", "frames", "match", "times")

Row = dict[str, Any]


def from_row(row: Row, *, with_onset: bool = False) -> Field:
    """The field of one row: simulated, a ready array in `file`, or a lab's `sessions`."""
    if "synthetic" in row:
        return synthetic.from_row(row)
    read: Callable[[], xr.Dataset] = partial(_read, row, with_onset)
    if "sessions" in row:  # traces are slow to read, and the responses are small enough to keep
        read = partial(_copy_of, cache(read))
    columns, mixed = row.get("columns", {}), tuple(row.get("mixed_columns", ()))
    return Field(row["mouse"], row["field"], read, tuple(files_of(row)), columns, mixed)


def sources_of(row: Row) -> list[Source]:
    """What a reader is told of each of a field's lines in the sheet."""
    sessions, site = row["sessions"], site_of(row["field"])
    owners = [Owner(row["mouse"], site, each["day"], each["date"]) for each in sessions]
    return [
        Source(
            Path(session["file"]),
            owner,
            Reading.check(session["options"]),
            session["typed"],
            owners,
            [Owner(*each) for each in session["sharing"]],
        )
        for session, owner in zip(sessions, owners, strict=True)
    ]


def files_of(row: Row) -> list[Path]:
    """Every file that a row's field may be read from."""
    if "sessions" not in row:
        return [Path(row["file"])] if "file" in row else []
    files: set[Path] = set()
    for session in row["sessions"]:
        recording = Path(session["file"])
        files |= {recording, *companions(recording)}
        for name in [session["format"]] if "format" in session else FORMATS:
            files.update(FORMATS[name].companions(recording))
        for name in set(FILE_OPTIONS) & set(session["options"]):
            # An option may name an array instead, even as `/group/times`.
            if (path := Path(session["options"][name])).is_absolute():
                files |= {path, *(companions(path) if name == "match" else ())}
    return sorted(filter(Path.is_file, files))


def locate(cell: str, folder: Path) -> Path:
    """The path in a cell of the sheet that lies in `folder`."""
    return (folder / Path(cell.replace("\\", "/")).expanduser()).resolve()


def _read(row: Row, with_onset: bool) -> xr.Dataset:
    if "file" in row:
        with reading(row["file"]):
            data = READY.read(
                Source(Path(row["file"]), Owner(row["mouse"], row["field"]), Reading())
            )
        assert isinstance(data, xr.Dataset)
    else:
        from corrnet.io.sessions import read_sessions  # ready arrays need no compiler

        formats = [FORMATS[session["format"]] for session in row["sessions"]]
        data = read_sessions(sources_of(row), formats, with_onset=with_onset)
    if "notes" in row:
        notes = [(None, *note) for note in row["notes"]] + json.loads(data.attrs.get("notes", "[]"))
        data = data.assign_attrs(notes=json.dumps(notes))
    is_marked = "simulated" in row and "simulated" not in data.attrs
    return data.assign_attrs(simulated="yes") if is_marked else data


def _copy_of(read: Callable[[], xr.Dataset]) -> xr.Dataset:
    return read().copy(deep=True)
