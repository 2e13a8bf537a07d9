"""The sheet that lists a study's fields."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.days import parse_dates, parse_days
from corrnet.io.matching.formats import usable_options
from corrnet.io.options import misspelt_columns, of_the_field, unusable
from corrnet.io.output import file_name, replacing
from corrnet.io.readers.format import SELECTING
from corrnet.io.readers.formats import format_of
from corrnet.io.readers.long_table import LONG_TABLE
from corrnet.io.readers.ready import READY
from corrnet.io.readers.trace_table import TRACE_TABLE, own_part
from corrnet.io.recording import Note
from corrnet.io.rows import FILE_OPTIONS, Row, from_row, sources_of
from corrnet.io.tables.table import read_table
from corrnet.settings import Reading
from corrnet.study import Study

COLUMNS = ("mouse", "field", "path")
NO = ("", "no", "n", "false", "0")  # under `simulated`; anything else is a yes
WITH_NEUROPIL = ("Suite2p", "NWB")  # the formats that can have one with no `neuropil_variable`


def read_study(path: str | Path, **reading: Any) -> Study:
    """Read a sheet with the columns `mouse`, `field` and `path`; fields load when they are used.

    Paths are relative to the sheet, every cell is text, and other columns are kept. A field with a
    file for each day has a row for each, with its `day`.

    Parameters
    ----------
    path
        The sheet: text, a workbook, Parquet or MATLAB.
    **reading
        Options of `corrnet.settings.Reading`, such as `rate` and `window`. A column of the same
        name overrides each. One that no row can use is an error.
    """
    return Study(map(from_row, read_rows(Path(path), Reading.check(reading, "options"))), path)


def write_study(study: Study, folder: str | Path) -> Path:
    """Write a NetCDF file for each field and a `fields.csv` into a new folder; return the sheet."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Choose a new folder.")
    paths = [f"{file_name(mouse)}/{file_name(name)}.nc" for mouse, name in study]
    with replacing(folder) as draft:
        for field, path in zip(study.fields, paths, strict=True):
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            field.load().to_netcdf(draft / path, engine="netcdf4")
        study.sheet.assign(path=paths).to_csv(draft / "fields.csv", index=False)
    return folder / "fields.csv"


def read_rows(path: Path, defaults: Reading) -> list[Row]:
    """Each field as plain values, from which `from_row` makes it."""
    rows, problems = sort_rows(path, defaults)
    refuse(path, problems)
    return rows


def sort_rows(path: Path, defaults: Reading) -> tuple[list[Row], list[str]]:
    """The fields whose lines of the sheet are in order, and the problems of the others."""
    table = read_table(path, COLUMNS, as_text=True)
    rows, problems = _fields(table, path)
    _mark_sharing(rows)
    for_all, used, usable = defaults.model_dump(exclude_defaults=True), set[str](), []
    for row in rows:
        try:
            used |= _settle_options(row, for_all, path.parent)
            usable.append(row)
        except InputError as error:
            problems.append(str(error))
    if usable and not problems:
        # With no window it describes nothing, and the starter settings have it.
        unused = set(for_all) - used - {"window_unit"}
        problems += unusable(unused, defaults, "the rows of this sheet")
    problems += [*misspelt_columns(table.to_dict("list")), *_counted_twice(usable)]
    if usable and (notes := table.attrs.get("notes")):
        usable[0]["notes"] = [
            Note(*note)._replace(reason=f"the sheet: {note[1]}") for note in notes
        ]
    for row in usable:
        _simplify(row, is_only_field=len(rows) == 1)
    return usable, problems


def _fields(table: pd.DataFrame, path: Path) -> tuple[list[Row], list[str]]:
    """The lines of each field as its `sessions`, with the options that are typed in them."""
    for name in {"mouse", "field", "group"} & set(table):  # accents as macOS and Windows store them
        table[name] = table[name].str.normalize("NFC")
    days = dates = np.full(len(table), np.nan)
    if "day" in table:
        days, found = (
            parse_days(table["day"], path, table["mouse"]),
            parse_dates(table["day"], path),
        )
        dates = dates if found is None else found
    fields: dict[tuple[str, str], Row] = {}
    problems, faulty = [], set()
    for line, cells, day, date in zip(
        table.index, table.to_dict("records"), days, dates, strict=True
    ):
        where = f"line {line}" + (f" of {cells['worksheet']!r}" if cells.get("worksheet") else "")
        key = cells["mouse"], cells["field"]
        row = fields.setdefault(
            key, {"mouse": key[0], "field": key[1], "sessions": [], "columns": {}}
        )
        try:
            session = _session(cells, path.parent, where)
            session["day"] = None if np.isnan(day) else float(day)
            session["date"] = None if np.isnan(date) else int(date)
            refuse(where, _conflicts(row, session, cells))
        except InputError as error:
            problems.append(str(error))
            faulty.add(key)
            continue
        row["sessions"].append(session)
        if cells.get("simulated", "").lower() not in NO:
            row["simulated"] = True
        own = {
            name: cell
            for name, cell in cells.items()
            if name not in ("mouse", "field", "day", *Reading.model_fields)
        }
        row["columns"] = own | {name: cell for name, cell in row["columns"].items() if cell}
    for row in fields.values():
        row["sessions"].sort(key=lambda session: session["day"] or 0)
    return [row for key, row in fields.items() if key not in faulty], problems


def _session(cells: dict[str, str], folder: Path, line: str) -> Row:
    if empty := [name for name in COLUMNS if not cells[name]]:
        raise InputError(f"{line} has no {' or '.join(empty)}; fill it in, or delete the line.")
    if not (file := _locate(cells["path"], folder)).exists():
        raise InputError(f"{line} names {cells['path']!r}, but there is no {file}.")
    typed = {name: cell for name, cell in cells.items() if cell and name in Reading.model_fields}
    options = Reading.check(typed, line).model_dump(mode="json", include=set(typed))
    return {"file": str(file), "line": line, "options": _located(options, folder)}


def _conflicts(row: Row, session: Row, cells: dict[str, str]) -> Iterator[str]:
    if any(each["day"] == session["day"] for each in row["sessions"]):
        when = "" if session["day"] is None else f" on day {session['day']:g}"
        yield (
            f"mouse {row['mouse']!r} has the field {row['field']!r} 2 times{when}; give each row "
            "its own `day`."
        )
    earlier, group = row["columns"].get("group"), cells.get("group")
    if earlier and group and earlier.casefold() != group.casefold():
        yield f"mouse {row['mouse']!r} is in two groups; choose one."


def _mark_sharing(rows: list[Row]) -> None:
    """Tell the lines that name one recording about each other, so that each takes its own part."""
    users: dict[tuple, list[tuple[list, Row]]] = {}
    for row in sorted(rows, key=lambda row: (row["mouse"], row["field"])):
        for session in row["sessions"]:
            owner = [row["mouse"], row["field"], session["day"], session["date"]]
            key = session["file"], session["options"].get("variable")
            users.setdefault(key, []).append((owner, session))
    for sharing in users.values():
        owners = [owner for owner, _ in sharing]
        for _, session in sharing:
            session["sharing"] = owners


def _settle_options(row: Row, for_all: dict[str, Any], folder: Path) -> set[str]:
    """Give each session its format and the options that it uses; return the names of all usable."""
    try:
        shared = of_the_field([session["options"] for session in row["sessions"]])
    except InputError as error:
        raise InputError(f"mouse {row['mouse']}, field {row['field']}: {error}") from None
    for session in row["sessions"]:
        typed = session["options"] | shared
        checked = Reading.check(_located(for_all, folder) | typed, session["line"])
        session["options"] = checked.model_dump(mode="json", exclude_defaults=True)
        session["typed"] = sorted(set(typed) & set(session["options"]))
    used, problems = set[str](), []
    for session, source in zip(row["sessions"], sources_of(row), strict=True):
        found, options = format_of(source), session["options"]
        usable = found.options | (frozenset() if found is LONG_TABLE else {"match"})
        if options.get("neuropil") and not (
            "neuropil_variable" in options or found.name in WITH_NEUROPIL
        ):
            usable -= {"neuropil"}
        if found is TRACE_TABLE and len({owner[:2] for owner in source.sharing}) > 1:
            session["own_part"] = own_part(source)
        lacking = list(_missing_files(options, usable, found.name, folder))
        if "match" in usable and not lacking:
            usable |= usable_options(source.options)
        lacking += unusable(set(source.typed) - usable, source.options, f"this row ({found.name})")
        problems += [f"{session['line']}: {problem}" for problem in lacking]
        session["format"] = found.name
        session["options"] = {name: value for name, value in options.items() if name in usable}
        used |= usable
    if problems:
        raise InputError("\n- ".join(problems))
    return used


def _located(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """With the full path of each file that an option names; a word stays the word that it is."""
    located = dict(options)
    for name in set(FILE_OPTIONS) & set(options):
        found = _locate(options[name], folder)
        if name == "match" and options[name].lower() == "aligned":
            located[name] = "aligned"
        elif found.is_file() or (name == "match" and found.is_dir()):
            located[name] = str(found)
    return located


def _missing_files(options: dict, usable: frozenset[str], kind: str, folder: Path) -> Iterator[str]:
    # `times`, and an NWB file's `trials`, may name something inside the recording's file.
    for name in (
        {"match", "trials"} & usable & set(options) - ({"trials"} if kind == "NWB" else set())
    ):
        found = _locate(options[name], folder)
        if name == "trials" and found.is_dir():
            yield f"`{name}` is the folder {options[name]!r}; name the file in it."
        elif options[name] != "aligned" and not found.exists():
            yield f"`{name}` is {options[name]!r}, but there is no {found}."


def _counted_twice(rows: list[Row]) -> Iterator[str]:
    """One recording under two fields. A long table can hold many, and says whose each row is."""
    first: dict[tuple, tuple[Row, str]] = {}
    for row in rows:
        for session in (each for each in row["sessions"] if each["format"] != LONG_TABLE.name):
            key = session["file"], *map(session["options"].get, ("variable", "trials", "part"))
            other, line = first.setdefault(
                (key, session.pop("own_part", ())), (row, session["line"])
            )
            if other is not row:
                yield f"{line} and {session['line']} name the same file, so it would count twice."


def _simplify(row: Row, *, is_only_field: bool) -> None:
    """Keep only what decides the field, so that an edit elsewhere in the sheet reruns nothing."""
    sessions = row["sessions"]
    for session in sessions:
        del session["line"]
        if is_only_field:  # no other field can have the stimuli that these name
            session["typed"] = sorted({*session["typed"], *SELECTING & set(session["options"])})
    is_plain = len(sessions) == 1 and not sessions[0]["options"] and sessions[0]["day"] is None
    if is_plain and sessions[0]["format"] == READY.name:
        row["file"] = row.pop("sessions")[0]["file"]


def _locate(cell: str, folder: Path) -> Path:
    return (folder / Path(cell.replace("\\", "/")).expanduser()).resolve()
