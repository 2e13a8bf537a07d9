"""A field as plain values, which a job can be handed: its files, and how each is read."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any

import xarray as xr

from corrnet import synthetic
from corrnet.errors import InputError, reading
from corrnet.io.matching.cells import companions, usable_options
from corrnet.io.options import OF_FRAMES, unusable
from corrnet.io.readers.formats import FORMATS, format_of
from corrnet.io.readers.long_table import LONG_TABLE
from corrnet.io.readers.ready import READY
from corrnet.io.readers.trace_table import TRACE_TABLE, own_part
from corrnet.io.recording import FieldDay, Source
from corrnet.io.tables.headers import read_table
from corrnet.settings import Reading
from corrnet.study import Field, field_of_view, spelling

FILE_OPTIONS = ("trials", "frames", "match", "times")
WITH_NEUROPIL = ("Suite2p", "NWB")  # the formats that can have one with no `neuropil_variable`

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
    sessions, site = row["sessions"], field_of_view(row["field"])
    owners = [FieldDay(row["mouse"], site, each["day"], each["date"]) for each in sessions]
    return [
        Source(
            Path(session["file"]),
            owner,
            Reading.check(session["options"]),
            session["typed"],
            owners,
            [FieldDay(*each) for each in session["sharing"]],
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
                Source(Path(row["file"]), FieldDay(row["mouse"], row["field"]), Reading())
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


def identify(rows: Sequence[Row], folder: Path) -> tuple[list[Row], list[str]]:
    """The rows whose sessions can be read, and the problems of the others.

    Each session gets its `format`, and keeps only the options that are usable with it.
    """
    identified, problems = [], []
    for row in map(deepcopy, rows):
        own: list[str] = []
        for session, source in zip(row["sessions"], sources_of(row), strict=True):
            try:
                own += [f"{session['line']}: {text}" for text in _identify(session, source, folder)]
            except InputError as error:
                own.append(str(error))
        problems += own
        identified += [] if own else [row]
    return identified, problems


def unused_settings(rows: Sequence[Row], defaults: Reading) -> list[str]:
    """A problem for each setting for all rows that none of a study's identified rows can use."""
    usable = {name for row in rows for session in row["sessions"] for name in session["usable"]}
    # With no window it describes nothing, and the starter settings have it.
    unused = set(defaults.model_dump(exclude_defaults=True)) - usable - {"window_unit"}
    return list(unusable(unused, defaults, "the rows of this sheet")) if rows else []


def counted_twice(rows: Sequence[Row]) -> Iterator[str]:
    """One recording under two fields. A long table can hold many, and says whose each row is."""
    first: dict[tuple, tuple[Row, str]] = {}
    for row in rows:
        for session in (each for each in row["sessions"] if each["format"] != LONG_TABLE.name):
            key = session["file"], session.get("own_part")
            key += tuple(map(session["options"].get, ("variable", "trials", "frames", "part")))
            other, line = first.setdefault(key, (row, session["line"]))
            if other is not row:
                yield f"{line} and {session['line']} name the same file, so it would count twice."
    yield from _not_told_apart(rows)


def _not_told_apart(rows: Sequence[Row]) -> Iterator[str]:
    """Two conditions of one field and day in a file from which each would not get its own part."""
    sessions: dict[tuple, list[tuple[Row, Row]]] = {}
    for row in rows:
        for session in row["sessions"]:
            key = row["mouse"], field_of_view(row["field"]), session["day"]
            sessions.setdefault(key, []).append((row, session))
    for (row, one), (other_row, other) in (
        pair for same_day in sessions.values() for pair in combinations(same_day, 2)
    ):
        both, options = f"{one['line']} and {other['line']}", (one["options"], other["options"])
        if one["file"] == other["file"] and len({each.get("variable") for each in options}) == 1:
            if one["format"] == LONG_TABLE.name:
                yield f"{both} name the same table. Save each condition in a file of its own."
            elif one["format"] == "Suite2p" and not all("part" in each for each in options):
                yield (
                    f"{both} name the same Suite2p run. Say which of its recordings each is, as "
                    "`part`; it is 1 for both if Suite2p was given one folder."
                )
        columns = row["columns"].items()
        differing = [name for name, cell in columns if cell != other_row["columns"][name]]
        for option in "trials", "frames":
            path, other_path = (Path(each.get(option, "")) for each in options)
            is_shared = path == other_path and path.is_file()
            if is_shared and (name := _column_with_both(path, differing, row, other_row)):
                yield (
                    f"{both} name the same `{option}`, whose `{name}` holds both of their "
                    "conditions. Save each condition's rows in a file of its own."
                )


def _column_with_both(path: Path, names: Sequence[str], *rows: Row) -> str | None:
    """The first of these columns in which a table has the value of each of the rows."""
    for name in names:
        with suppress(InputError):  # it has no such column
            found = set(map(spelling, read_table(path, [name], as_text=True)[name]))
            if all(spelling(row["columns"][name]) in found for row in rows):
                return name
    return None


def simplified(row: Row) -> Row:
    """A field that is one ready array, with no options, as just its `file`."""
    session, *others = row["sessions"]
    if (
        others
        or session["options"]
        or session["day"] is not None
        or session["format"] != READY.name
    ):
        return row
    return {name: each for name, each in row.items() if name != "sessions"} | {
        "file": session["file"]
    }


def _identify(session: Row, source: Source, folder: Path) -> list[str]:
    found, options = format_of(source), session["options"]
    usable = found.options | (frozenset() if found is LONG_TABLE else {"match"})
    usable |= OF_FRAMES if "frames" in usable and "frames" in options else frozenset()
    has_neuropil = "neuropil_variable" in options or found.name in WITH_NEUROPIL
    if options.get("neuropil") and not has_neuropil:
        usable -= {"neuropil"}
    if found is TRACE_TABLE and len({owner[:2] for owner in source.sharing}) > 1:
        session["own_part"] = repr(own_part(source))
    problems = list(_missing_files(options, usable, found.name, folder))
    if "match" in usable and not problems:
        usable |= usable_options(source.options)
    session["options"] = {name: value for name, value in options.items() if name in usable}
    session |= {"format": found.name, "usable": sorted(usable)}
    user = f"this row ({found.name})"
    return [*problems, *unusable(set(source.typed) - usable, source.options, user)]


def _missing_files(options: dict, usable: frozenset[str], kind: str, folder: Path) -> Iterator[str]:
    # `times`, and an NWB file's `trials`, may name something inside the recording's file.
    for name in (
        {"match", "trials", "frames"}
        & usable
        & set(options) - ({"trials"} if kind == "NWB" else set())
    ):
        found = locate(options[name], folder)
        if name == "trials" and found.is_dir():
            yield f"`{name}` is the folder {options[name]!r}; name the file in it."
        elif options[name] != "aligned" and not found.exists():
            yield f"`{name}` is {options[name]!r}, but there is no {found}."
