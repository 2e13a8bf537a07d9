"""The sheet that lists a study's fields."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from corrnet._keywords import ReadingKeywords
from corrnet.errors import InputError, refuse
from corrnet.io.days import parse_dates, parse_days
from corrnet.io.levels import compared, unified, unknown_columns
from corrnet.io.netcdf import write_netcdf
from corrnet.io.options import misspelt_columns, of_the_field
from corrnet.io.output import file_name, replacing
from corrnet.io.recording import SELECTING
from corrnet.io.rows import (
    FILE_OPTIONS,
    Row,
    counted_twice,
    from_row,
    identify,
    locate,
    simplified,
    unused_settings,
)
from corrnet.io.tables.headers import read_table
from corrnet.settings import Reading, Settings
from corrnet.study import Study, field_of_view, spelling, split_names

COLUMNS = ("mouse", "field", "path")
YES, NO = ("yes", "y", "true", "1"), ("", "no", "n", "false", "0")  # under `simulated`


def read_study(
    path: str | Path, *, compare: str | Sequence[str] = (), **reading: Unpack[ReadingKeywords]
) -> Study:
    """Read a sheet with the columns `mouse`, `field` and `path`; fields load when they are used.

    Paths are relative to the sheet, every cell is text, and other columns are kept. A field with a
    file for each day has a row for each, with its `day`.

    Parameters
    ----------
    path
        The sheet: text, a workbook, Parquet or MATLAB.
    compare
        Columns that vary within a mouse, such as `area` or `condition`. Rows of one field that
        differ in them are read as fields of their own, and `analyze` compares them within mice.
    **reading
        Options of `corrnet.settings.Reading`, such as `rate` and `window`. A column of the same
        name overrides each. One that no row can use is an error.
    """
    options = Reading.check(reading, "options")
    columns = Settings.check({"compare": compare}, "options").compare
    return Study(map(from_row, read_rows(Path(path), options, columns)), path, options, columns)


def write_study(study: Study, folder: str | Path) -> Path:
    """Write a NetCDF file for each field and a `fields.csv` into a new folder; return the sheet."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Choose a new folder.")
    paths = [f"{file_name(mouse)}/{file_name(name)}.nc" for mouse, name in study]
    with replacing(folder) as draft:
        for field, path in zip(study.fields, paths, strict=True):
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            write_netcdf(field.load(), draft / path)
        study.sheet.assign(path=paths).to_csv(draft / "fields.csv", index=False)
    return folder / "fields.csv"


def read_rows(path: Path, defaults: Reading, compare: Sequence[str] = ()) -> list[Row]:
    """Each field as plain values, from which `from_row` makes it."""
    rows, problems = sort_rows(path, defaults, compare)
    refuse(path, problems)
    return rows


def sort_rows(
    path: Path, defaults: Reading, compare: Sequence[str] = ()
) -> tuple[list[Row], list[str]]:
    """The fields whose lines of the sheet are in order, and the problems of the others."""
    listed, problems = list_rows(path, defaults, compare)
    rows, more = identify(listed, path.parent)
    problems += more
    problems += [] if problems else unused_settings(rows, defaults)
    return list(map(simplified, rows)), [*problems, *counted_twice(rows)]


def list_rows(
    path: Path, defaults: Reading, compare: Sequence[str] = ()
) -> tuple[list[Row], list[str]]:
    """`sort_rows` as far as the sheet alone can tell; no other file is opened."""
    table = read_table(path, COLUMNS, as_text=True)
    own = [name for name in table if name not in Reading.model_fields]
    if problems := list(unknown_columns(compare, own)):
        return [], problems
    fields, problems = _fields(table, path, [name for name in compared(compare) if name != "field"])
    _mark_sharing(fields)
    for_all, rows = _located(defaults.model_dump(exclude_defaults=True), path.parent), []
    for row in fields:
        try:
            rows.append(_with_options(row, for_all, is_only_field=len(fields) == 1))
        except InputError as error:
            problems.append(f"mouse {row['mouse']}, field {row['field']}: {error}")
    if rows and (notes := table.attrs.get("notes")):
        rows[0]["notes"] = [note._replace(reason=f"the sheet: {note.reason}") for note in notes]
    return rows, [*problems, *misspelt_columns(table.to_dict("list"))]


def _fields(table: pd.DataFrame, path: Path, compare: list[str]) -> tuple[list[Row], list[str]]:
    """The lines of each field as its `sessions`, with the options that are typed in them."""
    for name in {"mouse", "field", "group"} & set(table):  # accents as macOS and Windows store them
        table[name] = table[name].str.normalize("NFC")
    for name in compare:
        table[name] = unified(table[name].tolist())
    lines = table.to_dict("records")
    names = split_names(
        [(cells["mouse"], cells["field"]) for cells in lines],
        [{name: cells[name] for name in compare} for cells in lines],
    )
    days = dates = np.full(len(table), np.nan)
    if "day" in table:
        days = parse_days(table["day"], path, table["mouse"])
        if (found := parse_dates(table["day"], path)) is not None:
            dates = found
    fields: dict[tuple[str, str], Row] = {}
    problems, faulty = [], set()
    for line, cells, field, day, date in zip(table.index, lines, names, days, dates, strict=True):
        where = f"line {line}" + (f" of {cells['worksheet']!r}" if cells.get("worksheet") else "")
        key = cells["mouse"], field
        row = fields.setdefault(
            key, {"mouse": key[0], "field": key[1], "sessions": [], "columns": {}}
        )
        try:
            session = _session(cells, path.parent, where, compare)
            session["day"] = None if np.isnan(day) else float(day)
            session["date"] = None if np.isnan(date) else int(date)
            refuse(where, _conflicts(row, session, cells))
        except InputError as error:
            problems.append(str(error))
            faulty.add(key)
            continue
        row["sessions"].append(session)
        if cells.get("simulated", "").lower() in YES:
            row["simulated"] = True
        own = {
            name: cell
            for name, cell in cells.items()
            if name not in ("mouse", "field", "day", *Reading.model_fields)
        }
        if mixed := _differing(row["columns"], own):
            row["mixed_columns"] = sorted({*row.get("mixed_columns", ()), *mixed})
        row["columns"] = own | {name: cell for name, cell in row["columns"].items() if cell}
    for row in fields.values():
        row["sessions"].sort(key=lambda session: session["day"] or 0)
    return [row for key, row in fields.items() if key not in faulty], problems


def _session(cells: dict[str, str], folder: Path, line: str, compare: list[str]) -> Row:
    if empty := [name for name in (*COLUMNS, *compare) if not cells[name]]:
        raise InputError(f"{line} has no {' or '.join(empty)}; fill it in, or delete the line.")
    if not (file := locate(cells["path"], folder)).exists():
        raise InputError(f"{line} names {cells['path']!r}, but there is no {file}.")
    if (simulated := cells.get("simulated", "")).lower() not in (*YES, *NO):
        raise InputError(f"{line} has {simulated!r} under `simulated`; write `yes` or `no`.")
    typed = {name: cell for name, cell in cells.items() if cell and name in Reading.model_fields}
    options = Reading.check(typed, line).model_dump(mode="json", include=set(typed))
    return {"file": str(file), "line": line, "options": _located(options, folder)}


def _conflicts(row: Row, session: Row, cells: dict[str, str]) -> Iterator[str]:
    if any(each["day"] == session["day"] for each in row["sessions"]):
        when = "" if session["day"] is None else f" on day {session['day']:g}"
        differing = " or ".join(f"`{name}`" for name in _differing(row["columns"], cells))
        yield (
            f"mouse {row['mouse']!r} has the field {row['field']!r} 2 times{when}; give each row "
            "its own `day`. If they are two conditions, name the column that tells them apart "
            f"under `compare`{f', here {differing}' if differing else ''}."
        )
    earlier, group = row["columns"].get("group"), cells.get("group")
    if earlier and group and earlier.casefold() != group.casefold():
        yield f"mouse {row['mouse']!r} is in two groups; choose one."


def _differing(earlier: dict[str, str], cells: dict[str, str]) -> list[str]:
    """The sheet's own columns in which a line differs from its field's earlier ones."""
    own = (name for name in earlier if name not in (*COLUMNS, "worksheet"))
    return [name for name in own if spelling(earlier[name]) != spelling(cells[name])]


def _mark_sharing(rows: list[Row]) -> None:
    """Tell the lines that name one recording about each other, so that each takes its own part."""
    users: dict[tuple, list[tuple[list, Row]]] = {}
    for row in sorted(rows, key=lambda row: (row["mouse"], row["field"])):
        for session in row["sessions"]:
            owner = [row["mouse"], field_of_view(row["field"]), session["day"], session["date"]]
            key = session["file"], session["options"].get("variable")
            users.setdefault(key, []).append((owner, session))
    for sharing in users.values():
        # In order of days, also where a field's days are split between conditions.
        owners = sorted((owner for owner, _ in sharing), key=lambda o: (*o[:2], o[2] or 0))
        for _, session in sharing:
            session["sharing"] = owners


def _with_options(row: Row, for_all: dict[str, Any], *, is_only_field: bool) -> Row:
    """Each session with all options that reach it, and the names of those that are its own."""
    shared = of_the_field([session["options"] for session in row["sessions"]])
    for session in row["sessions"]:
        typed = session["options"] | shared
        checked = Reading.check(for_all | typed, session["line"])
        session["options"] = checked.model_dump(mode="json", exclude_defaults=True)
        # No other field can have the stimuli that a setting names.
        own = {*typed, *(SELECTING if is_only_field else ())}
        session["typed"] = sorted(own & set(session["options"]))
    return row


def _located(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """With the full path of each file that an option names; a word stays the word that it is."""
    located = dict(options)
    for name in set(FILE_OPTIONS) & set(options):
        found = locate(options[name], folder)
        if name == "match" and options[name].lower() == "aligned":
            located[name] = "aligned"
        elif found.is_file() or (name == "match" and found.is_dir()):
            located[name] = str(found)
    return located
