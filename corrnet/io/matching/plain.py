"""A lab's own match table: an array, or a table with a row for each cell, or each cell and day."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray, arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name, labels, natural_key
from corrnet.io.matching.columns import day_in, is_date
from corrnet.io.matching.entries import roi_names
from corrnet.io.matching.header import ID_COLUMNS, headed, is_numeral
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries
from corrnet.io.matching.worksheets import FIELD_COLUMNS, own_cells, rows_of_field
from corrnet.io.pickles import load_npy
from corrnet.io.recording import Note
from corrnet.io.tables.cells import is_table
from corrnet.io.tables.values import MISSING as ABSENT
from corrnet.io.tables.values import numbers
from corrnet.settings import Reading

PLAIN_OPTIONS = dict.fromkeys(("match_base", "match_among", "match_threshold"))
# A table that has one of each has a row for each cell and session.
SESSION_COLUMNS = ("date", "day", "session", "session_index", "session_id", "local_cellset_index")
ROI_COLUMNS = (
    *("roi", "roi_id", "roi_index", "unit_id"),
    *("local_id", "local_index", "local_cell_index", "session_cell_id"),
)


def read_array(path: Path, variable: str | None) -> pd.DataFrame:
    """The entries in an array of numbers, which never has a header."""
    if _is_npy(path):
        values = load_npy(path)  # it may hold None for a missing cell
    else:
        values = pick(arrays_in(path), variable, path, "match_variable").read()
    if values.ndim != 2:
        raise InputError(f"{path}: found the shape {values.shape}; expected (cell, day).")
    return as_entries(values)


def from_table(
    body: pd.DataFrame, header: Sequence[str], sessions: Sequence[Session]
) -> list[Matches]:
    """The matches in a table's rows: for this field, and for each plane if it has a `plane`."""
    names = {column_name(name): column for column, name in zip(body, header, strict=False)}
    body = rows_of_field(body, names, sessions[0].source)
    titles = dict(zip(body, header, strict=False))
    planes: Iterable = [(None, body)]
    if "plane" in names:
        planes = body.groupby(_plane_numbers(body, names["plane"]))
    tables: list[Matches] = []
    for plane, rows in planes:
        own = {
            column: title
            for column, title in titles.items()
            if column_name(title) not in (*FIELD_COLUMNS, "plane")
        }
        layout = _long if {*names} & {*SESSION_COLUMNS} and {*names} & {*ROI_COLUMNS} else _wide
        table = layout(rows[[*own]] if header else rows, own, sessions)
        notes = [*table.notes, *body.attrs.get("notes", ())] if not tables else []
        tables.append(table._replace(plane=plane, notes=notes))
    return tables


def read_typed(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    """The matches in a text file, workbook or Parquet file."""
    return from_table(*headed(own_cells(path, sessions), sessions), sessions)


def _read(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    variable = sessions[0].source.options.match_variable
    if not holds_arrays(path):
        return read_typed(path, sessions)
    if variable or _is_npy(path) or not (vectors := _vectors(arrays_in(path))):
        return [Matches(path, read_array(path, variable))]
    body = pd.DataFrame(dict(enumerate(labels(each.read()) for each in vectors.values())))
    body.index += 1
    body.attrs["path"] = path
    return from_table(body, [name.rpartition(".")[2] for name in vectors], sessions)


def _is_npy(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def _vectors(arrays: dict[str, StoredArray]) -> dict[str, StoredArray]:
    """The arrays, if they are a table's columns: several vectors of one length."""
    lengths = {name: [size for size in each.shape if size != 1] for name, each in arrays.items()}
    shapes = {tuple(shape) for shape in lengths.values() if shape}
    names = sorted((name for name in arrays if lengths[name]), key=natural_key)
    are_columns = len(names) > 1 and len(shapes) == 1 and len(shapes.pop()) == 1
    return {name: arrays[name] for name in names} if are_columns else {}


def _plane_numbers(body: pd.DataFrame, column: int) -> pd.Series:
    planes = pd.Series(labels(body[column].to_numpy()), body.index)
    planes = planes.str.replace(r"(?i)^plane\s*", "", regex=True)
    if not (known := planes.str.fullmatch(r"\d+")).all():
        raise InputError(
            f"{body.attrs['path']}, line {known.idxmin()}: `plane` is {planes[known.idxmin()]!r}; "
            "expected the number of a Suite2p plane."
        )
    return planes.astype(int)


def _wide(body: pd.DataFrame, titles: dict[int, str], sessions: Sequence[Session]) -> Matches:
    """A row for each cell, perhaps with columns of ids, scores and remarks."""
    path, known = body.attrs["path"], roi_names(sessions)
    used = [column for column in body if titles.get(column) or (body[column] != "").any()]
    names = {column: column_name(titles[column]) for column in used if titles}
    id_columns = sorted(
        (column for column, name in names.items() if name in ID_COLUMNS),
        key=lambda column: ID_COLUMNS.index(names[column]),
    )
    index = [column for column in used[:1] if names.get(column) == ""]
    ids = None
    if id_columns or (index and body[index[0]].is_unique):  # joined tables repeat pandas' index
        ids = labels(body[(id_columns + index)[0]].to_numpy())
        ids = np.where(ids == "", [f"row {line}" for line in body.index], ids)
    others = [column for column in used if column not in id_columns + index]
    days = [column for column in others if _is_session(body[column], titles.get(column), known)]
    if stray := [column for column in days if names.get(column) == ""]:
        line = (body[stray[0]] != "").idxmax()
        raise InputError(
            f"{path}, line {line}: has an entry in a column without a name. Name the column, or "
            "delete it."
        )
    entries = {
        number: _entries(body, column, titles.get(column), known)
        for number, column in enumerate(days)
    }
    return Matches(
        path,
        pd.DataFrame(entries, body.index),
        header=[titles[column] for column in days if titles],
        ids=ids,
        notes=_unused(titles, used, [column for column in others if column not in days]),
    )


def _long(body: pd.DataFrame, titles: dict[int, str], sessions: Sequence[Session]) -> Matches:
    """A row for each cell and session."""
    path, columns = body.attrs["path"], {column_name(name): each for each, name in titles.items()}
    has_dates = sessions[0].source.owner.date is not None
    for_session = SESSION_COLUMNS if has_dates else (*SESSION_COLUMNS[1:], "date")
    session_name = next(name for name in for_session if name in columns)
    roi = next(columns[name] for name in ROI_COLUMNS if name in columns)
    cell = next((columns[name] for name in ID_COLUMNS if columns.get(name, roi) != roi), None)
    if cell is None:
        raise InputError(
            f"{path}: has a row for each cell and session, but no column `cell` that says which "
            "rows are one cell. Add or rename it."
        )
    session = columns[session_name]
    keys = pd.DataFrame(
        {each: labels(body[each].to_numpy()) for each in (cell, session)}, body.index
    )
    if (empty := (keys == "").any(axis=1)).any():
        raise InputError(
            f"{path}, line {empty.idxmax()}: has no `{titles[cell]}` or no `{titles[session]}`. "
            "Fill it in, or delete the line."
        )
    if session_name in ("day", "date"):
        is_day = {
            text: day_in(text) is not None or is_date(text) for text in keys[session].unique()
        }
        if any(is_day.values()) and not all(is_day.values()):
            line = keys[session].map(is_day).idxmin()
            raise InputError(
                f"{path}, line {line}: `{titles[session]}` is {keys[session][line]!r}; expected a "
                "number or a date, as in the other lines."
            )
    long = keys.assign(roi=_entries(body, roi, titles[roi], roi_names(sessions)))
    long = long[long[cell] != "-1"]  # the ROIs that belong to no cell
    if (twice := long.duplicated([cell, session])).any():
        line = twice.idxmax()
        raise InputError(
            f"{path}, line {line}: the cell {keys[cell][line]!r} has a second row for the session "
            f"{keys[session][line]!r}. Keep one."
        )
    wide = long.pivot(index=cell, columns=session, values="roi")
    header, ids = sorted(wide.columns, key=natural_key), long[cell].drop_duplicates()
    return Matches(
        path,
        wide.loc[ids, header].set_axis(ids.index).set_axis(range(len(header)), axis=1),
        header=header if session_name in ("day", "date") else _as_sessions(header),
        header_is_days=session_name == "day",
        ids=ids.to_numpy(str),
        notes=_unused(
            titles,
            [*titles],
            [each for each in titles if titles[each] and each not in (cell, session, roi)],
        ),
    )


def _as_sessions(names: list[str]) -> list[str]:
    """Names that cannot be taken for days where they only number the sessions."""
    are_dates = all(map(is_date, names))
    return [f"session {name}" if name.isdecimal() and not are_dates else name for name in names]


def _is_session(cells: pd.Series, title: str | None, roi_names: set[str]) -> bool:
    """Whether a column names ROIs, and is no score or remark."""
    if title and (day_in(title) is not None or is_date(title)):
        return True
    written = cells[cells.map(is_numeral).astype(bool)]
    fractions = pd.to_numeric(written.str.replace(",", "."), errors="coerce") % 1 > 0
    is_empty = bool(cells.str.lower().isin(ABSENT[1:]).all())
    return is_empty or cells.isin(roi_names).any() or fractions.sum() < len(written) / 2


def _entries(body: pd.DataFrame, column: int, title: str | None, roi_names: set[str]) -> np.ndarray:
    """A column as the ROIs' names if it holds any, and otherwise as numbers."""
    cells = body[column]
    if cells.isin(roi_names).any():
        return labels(cells.mask(cells.str.lower().isin(ABSENT), "").to_numpy()).astype(object)
    name = title or f"column {column + 1}"
    return numbers(body[[column]].set_axis([name], axis=1), name)


def _unused(titles: dict[int, str], columns: list[int], unused: list[int]) -> list[Note]:
    names = np.array([titles.get(column) or str(column + 1) for column in columns])
    return Note.listing("match column", "holds no ROIs", np.isin(columns, unused), names)


def _options(path: Path, options: Reading) -> dict[str, object]:
    own: dict[str, object] = dict(PLAIN_OPTIONS)
    if options.match_among == "all":
        del own["match_threshold"]
    return own | ({"match_variable": None} if holds_arrays(path) and not _is_npy(path) else {})


PLAIN = MatchFormat("table", lambda path, _: holds_arrays(path) or is_table(path), _read, _options)
