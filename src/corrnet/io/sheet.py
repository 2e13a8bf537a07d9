"""The sheet that lists a study's fields."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from corrnet import synthetic
from corrnet.errors import InputError, refuse
from corrnet.io.days import parse_days
from corrnet.io.output import file_name, replacing
from corrnet.io.readers.ready import READERS, read_field
from corrnet.io.tables.table import TABLE_SUFFIXES, read_table
from corrnet.settings import Reading
from corrnet.study import Field, Study

COLUMNS = ("mouse", "field", "path")
FILE_OPTIONS = ("trials", "match", "times")
NO = ("", "no", "n", "false", "0")  # under `simulated`; anything else is a yes

Row = dict[str, Any]


def read_study(path: str | Path, **reading: Any) -> Study:
    """Read a sheet with the columns `mouse`, `field` and `path`; fields load when they are used.

    Paths are relative to the sheet, every cell is text, and other columns are kept. A field with a
    file for each day has a row for each, with its `day`.

    Parameters
    ----------
    path
        The sheet, CSV or XLSX.
    **reading
        Options of `corrnet.settings.Reading`, such as `rate` and `window`. A column of the same
        name overrides each.
    """
    return Study(map(from_row, read_rows(Path(path), Reading.check(reading, "options"))), path)


def read_rows(path: Path, defaults: Reading) -> list[Row]:
    """Each field as plain values, from which `from_row` makes it."""
    rows, problems = sort_rows(path, defaults)
    refuse(path, problems)
    return rows


def sort_rows(path: Path, defaults: Reading) -> tuple[list[Row], list[str]]:
    """The fields whose lines of the sheet are in order, and the problems of the others."""
    table = read_table(path, COLUMNS)
    for name in {"mouse", "field", "group"} & set(table):  # accents as macOS and Windows store them
        table[name] = table[name].str.normalize("NFC")
    days = np.full(len(table), np.nan)
    if "day" in table:
        days = parse_days(table["day"], path, table["mouse"])
    fields: dict[tuple[str, str], Row] = {}
    problems, faulty, first_lines = [], set(), dict[tuple, int]()
    for (line, cells), day in zip(table.to_dict("index").items(), days.tolist(), strict=True):
        key = cells["mouse"], cells["field"]
        row = fields.setdefault(
            key, {"mouse": key[0], "field": key[1], "sessions": [], "columns": {}}
        )
        try:
            session = _session(cells, day, defaults, path.parent, f"line {line}")
            refuse(f"line {line}", _conflicts(row, session, cells))
            if not _is_table(session):  # a table can hold many fields
                identity = session["file"], *map(session["options"].get, ("variable", "trials"))
                if (first := first_lines.setdefault(identity, line)) != line:
                    raise InputError(
                        f"lines {first} and {line} name the same file, which would count it twice."
                    )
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
    _mark_shared_tables(list(fields.values()))
    return [_simplified(row) for key, row in fields.items() if key not in faulty], problems


def from_row(row: Row, *, with_onset: bool = False) -> Field:
    """The field of one row: simulated, a ready array in `file`, or a lab's `sessions`."""
    if "synthetic" in row:
        return synthetic.from_row(row)
    read: Callable[[], xr.Dataset | xr.DataArray]
    if "file" in row:
        read = partial(read_field, Path(row["file"]))
    else:  # traces are slow to read, and the responses cut from them are small enough to keep
        read = partial(_copy_of, cache(partial(_read_sessions, row, with_onset)))
    if "simulated" in row:
        read = partial(_as_simulated, read)
    return Field(row["mouse"], row["field"], read, tuple(files_of(row)), row.get("columns", {}))


def files_of(row: Row) -> list[Path]:
    """Every file that a row's field may be read from."""
    if "sessions" not in row:
        return [Path(row["file"])] if "file" in row else []
    files: set[Path] = set()
    for session in row["sessions"]:
        for name in session["file"], *map(session["options"].get, FILE_OPTIONS):
            # An option may name an array instead, even as `/group/times`.
            if name and (path := Path(name)).is_absolute() and path.exists():
                files.update(_files_at(path))
    return sorted(files)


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


def _files_at(path: Path) -> list[Path]:
    """A file, or all of the Suite2p or Track2p result that it stands for."""
    if path.is_file():
        if path.name != "F.npy" and "match_mat" not in path.name:
            return [path]
        path = path.parent
    folders = "", "plane*/", "suite2p/plane*/", "track2p/"
    patterns = [f"{folder}*.{suffix}" for folder in folders for suffix in ("npy", "mat")]
    return [file for pattern in patterns for file in path.glob(pattern)]


def _read_sessions(row: Row, with_onset: bool) -> xr.Dataset:
    from corrnet.io.recording import Source  # ready arrays need none of these readers
    from corrnet.io.sessions import read_sessions

    sources = [
        Source(
            Path(each["file"]), each["day"], Reading.check(each["options"]), each.get("apart", ())
        )
        for each in row["sessions"]
    ]
    return read_sessions(sources, row["mouse"], row["field"], with_onset=with_onset)


def _copy_of(read: Callable[[], xr.Dataset]) -> xr.Dataset:
    return read().copy(deep=True)


def _as_simulated(read: Callable[[], xr.Dataset | xr.DataArray]) -> xr.Dataset | xr.DataArray:
    data = read()
    return data if "simulated" in data.attrs else data.assign_attrs(simulated="yes")


def _session(cells: dict[str, str], day: float, defaults: Reading, folder: Path, line: str) -> Row:
    if empty := [name for name in COLUMNS if not cells[name]]:
        raise InputError(f"{line} has no {' or '.join(empty)}; fill it in, or delete the line.")
    if not (file := _locate(cells["path"], folder)).exists():
        raise InputError(f"{line} names {cells['path']!r}, but there is no {file}.")
    typed = {name: cell for name, cell in cells.items() if cell and name in Reading.model_fields}
    checked = Reading.check(defaults.model_dump(exclude_defaults=True) | typed, line)
    options = checked.model_dump(mode="json", exclude_defaults=True)
    ignored = [name for name in ("variable", "days", "window") if name in typed]
    if ignored and "axes" not in options and file.suffix.lower() in READERS:
        raise InputError(
            f"{line} sets `{ignored[0]}`, which needs `axes` too. Add them, or unset it."
        )
    for name in FILE_OPTIONS:
        if name in options:
            options[name] = _file_option(name, options[name], file, folder, line)
    return {"file": str(file), "day": None if np.isnan(day) else day, "options": options}


def _file_option(name: str, cell: str, recording: Path, folder: Path, line: str) -> str:
    """The full path that an option names, or else the word that it is."""
    if name == "match" and cell.lower() == "aligned":
        return "aligned"
    found = _locate(cell, folder)
    if found.is_file() or (name == "match" and found.is_dir()):
        return str(found)
    if name == "times" or (name == "trials" and recording.suffix.lower() == ".nwb"):
        return cell  # something inside the recording's file
    if found.is_dir():
        raise InputError(f"{line} names the folder {cell!r} as `{name}`; name the file in it.")
    raise InputError(f"{line} names {cell!r} as `{name}`, but there is no {found}.")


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


def _mark_shared_tables(rows: list[Row]) -> None:
    """A table named on several lines must say whose each row is, or they would be copies."""
    users: dict[tuple, list[tuple[tuple[str, str], Row]]] = {}
    for row in rows:
        for session in filter(_is_table, row["sessions"]):
            key = session["file"], session["options"].get("variable")
            users.setdefault(key, []).append(((row["mouse"], row["field"]), session))
    for sharing in users.values():
        lines = Counter(names for names, _ in sharing)
        n_mice = len({mouse for mouse, _ in lines})
        for names, session in sharing:
            needed = {"mouse": n_mice > 1, "field": len(lines) > n_mice, "day": lines[names] > 1}
            session["apart"] = [column for column in needed if needed[column]]


def _is_table(session: Row) -> bool:
    return Path(session["file"]).suffix.lower() in TABLE_SUFFIXES


def _simplified(row: Row) -> Row:
    """A field that is one ready array needs no reading options."""
    session, *others = sessions = row.pop("sessions")
    if (
        not others
        and Path(session["file"]).suffix.lower() in READERS
        and "axes" not in session["options"]
    ):
        return row | {"file": session["file"]}
    # Options of the match table are often typed on one row only.
    shared = {
        name: value
        for each in sessions
        for name, value in each["options"].items()
        if name in ("match_base", "match_among")
    }
    return row | {"sessions": [each | {"options": shared | each["options"]} for each in sessions]}


def _locate(cell: str, folder: Path) -> Path:
    return (folder / Path(cell.replace("\\", "/")).expanduser()).resolve()
