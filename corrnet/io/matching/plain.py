"""A lab's own match table: an array, or a table with a row for each cell, or each cell and day."""

from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name, labels, natural_key
from corrnet.io.matching.columns import day_in, is_date
from corrnet.io.matching.entries import names_of, roi_names
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries
from corrnet.io.own_rows import COLUMNS, own_rows
from corrnet.io.pickles import load_npy
from corrnet.io.recording import Note, Source
from corrnet.io.stored import StoredArray
from corrnet.io.tables import MISSING as ABSENT
from corrnet.io.tables import Grid, grids, is_number, is_table, numbers, unused, without_footer
from corrnet.settings import Reading

# The part of a typed match table that is one field's: its worksheet, and its rows.


FIELD_COLUMNS = (*COLUMNS["mouse"], *COLUMNS["field"])
MAX_CELLS = 10**7  # far more than any match table, so it is probably a file of traces


def top_rows(path: Path) -> list[list[str]]:
    """The first rows of every worksheet as `column_name`s; none if the file is no table."""
    found = grids(path) if is_table(path) else []
    return [
        [column_name(cell) for cell in row[:1000]] for grid in found for _, row in grid.head[:20]
    ]


def own_cells(path: Path, sessions: Sequence[Session]) -> pd.DataFrame:
    """The cells of a text file, or of the worksheet that is named for the field."""
    if not (found := grids(path)):
        raise InputError(f"{path}: is empty; expected a row for each cell.")
    # A worksheet of remarks has no row that is mostly numbers or short names such as `C01`.
    tables = [grid for grid in found if not grid.is_hidden and _has_entries(grid)] or found
    choice = pd.DataFrame({"worksheet": [grid.name for grid in tables]})
    choice.attrs["path"] = path
    grid = tables[own_rows(choice, sessions[0].source).index[0] if len(tables) > 1 else 0]
    cells = cells_of(grid, roi_names(sessions))
    others = [each.name for each in found if each is not grid]
    reason = f"not used: in {path.name}, it is not this field's match table"
    cells.attrs["notes"] += unused("worksheet", reason, others, len(found))
    return cells


def cells_of(grid: Grid, names: Set[str] = frozenset()) -> pd.DataFrame:
    """A grid's text by line and column number, without the totals and remarks under it."""
    cells, notes = without_footer(grid.cells, grid.path)
    footer = grid.cells.take(slice(len(cells.lines), None)).rows()
    if any(names & set(row) for _, row in footer):  # a cell seen on one day, and no remark
        cells, notes = grid.cells, []
    shape = len(cells.lines), int(cells.widths.max())
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"{grid.place}: has {shape[0]:,} rows of {shape[1]:,} cells; a match table may have "
            f"{MAX_CELLS:,} cells. Check that `match` names the right file."
        )
    text = np.array(cells.block(range(shape[1])).to_pylist(), object).reshape(shape)
    table = pd.DataFrame(text, cells.lines, dtype=object)
    table.attrs = {"path": grid.place, "separator": grid.separator, "notes": notes}
    table.attrs["n_titles"] = grid.n_titles
    return table


def rows_of_field(body: pd.DataFrame, columns: Mapping[str, int], source: Source) -> pd.DataFrame:
    """The rows that the table's `mouse` and `field`, if it has them, give to the sheet's field."""
    names = [name for name in columns if name in FIELD_COLUMNS]
    if not names:
        return body
    owners = body[[columns[name] for name in names]].set_axis(names, axis=1)
    owners.attrs["path"] = Path(body.attrs["path"])
    owners = own_rows(owners, source)
    own = body.loc[owners.index]
    own.attrs["notes"] = owners.attrs.get("notes", [])
    return own


def _has_entries(grid: Grid) -> bool:
    def is_entry(cell: str) -> bool:
        return is_number(cell) or (cell.isalnum() and cell[-1].isdigit())

    return any(
        2 * sum(map(is_entry, row)) > sum(map(bool, row)) or sum(map(is_entry, row)) > 1
        for _, row in grid.head
    )


# The header of a typed match table, which may be missing, or be numbers as its entries are.


ID_COLUMNS = (
    *("cell", "cell_id", "neuron", "neuron_id", "track", "track_id", "ucid", "global_id"),
    *("global_cell_index", "cluster", "id", "roi", "index", "row", "unnamed_0"),
)


def is_numeral(cell: str) -> bool:
    """Whether a cell is a number, and not a missing one."""
    return is_number(cell) and cell.lower() not in ABSENT


def headed(cells: pd.DataFrame, sessions: Sequence[Session]) -> tuple[pd.DataFrame, list[str]]:
    """The rows of entries, and their header, which is empty if there is none."""
    path, names, top = cells.attrs["path"], roi_names(sessions), cells.head(100).to_numpy().tolist()
    widths = [sum(map(bool, row)) for row in top]

    def is_entries(index: int) -> bool:
        is_title = widths[index] < max(widths) and any(map(_is_word, set(top[index]) - names))
        has_entry = any(is_numeral(cell) or cell in names for cell in top[index])
        return has_entry and not (is_title and any(map(_is_text, top[index + 1 : index + 6])))

    if (start := next(filter(is_entries, range(cells.attrs["n_titles"], len(top))), None)) is None:
        raise InputError(
            f"{path}: found no rows of numbers or of the ROIs' names; expected a row for each cell "
            "and a column for each day."
        )
    titles = [
        index
        for index in range(start)
        if widths[index] > min(1, max(widths[start:]) - 1)
        and set(map(str.lower, top[index])) - {*ABSENT}
    ]
    # A remark such as `Exported: 2026-03-01` can be as wide as the header.
    at = max(titles, key=lambda row: (not top[row][0].endswith(":"), widths[row]), default=None)
    names_columns = column_name(top[start][0]) in (*ID_COLUMNS, *FIELD_COLUMNS, "plane")
    if names_columns or (at is None and _is_header(cells.iloc[start:], names, sessions)):
        at, start = start, start + 1
    body, header = cells.iloc[start:], [] if at is None else top[at]
    skipped = [cells.index[index] for index in titles if index != at]
    body.attrs["notes"] += unused("row", "not used: above the matches", skipped, len(cells))
    if any(map(_is_word, header)):
        body = body[(body != header).any(axis=1)]  # pasted tables repeat it
    named = [column_name(name) for name in header if name]
    twice = dict.fromkeys(name for name in named if named.count(name) > 1)
    refuse(path, (f"the column `{name}` occurs twice; keep one." for name in twice))
    return body, header


def _is_word(cell: str) -> bool:
    return cell.lower() not in ABSENT and not is_number(cell)


def _is_text(row: list[str]) -> bool:
    return sum(map(_is_word, row)) > 1 and not any(map(is_numeral, row))


def _is_header(cells: pd.DataFrame, names: set[str], sessions: Sequence[Session]) -> bool:
    """Whether a first row that holds numbers is a header."""
    first, rest = cells.iloc[0], cells.iloc[1:]
    over_numbers = first[rest.map(is_numeral).any()]
    if rest.empty or over_numbers.empty:
        return False
    if any(_is_word(cell) and cell not in names for cell in over_numbers):
        # A word among numbers that could not head columns is a slip, and is refused as one later.
        beside = over_numbers[over_numbers.map(is_numeral)]
        return all(map(is_date, beside)) or (
            beside.str.isdecimal().all() and _looks_like_header(beside, sessions)
        )
    index, others = rest[over_numbers.index[0]], over_numbers.iloc[1:]
    if not over_numbers.iloc[0] and others.str.isdecimal().all():  # as pandas heads its index
        is_index = _is_index(index, is_spare=len(others) >= len(sessions))
        return is_index and (_looks_like_header(others, sessions) or all(map(is_date, others)))
    if not over_numbers.str.isdecimal().all():
        return False  # a header has no gaps, and no program writes one as `1.0e+00`
    return _numbers_are_header(over_numbers, rest[over_numbers.index], sessions)


def _is_index(column: pd.Series, *, is_spare: bool) -> bool:
    """Whether a column could be pandas' row numbers, of which some may have been dropped."""
    is_whole = column.tolist() == [str(number) for number in range(len(column))]
    return is_whole or (is_spare and (column != "").all())


def _looks_like_header(first: pd.Series, sessions: Sequence[Session]) -> bool:
    """Whether numbers count the columns, or are the days or the names of their folders."""
    row = first.astype(float).tolist()
    are_days = {day.day for day, _ in sessions} <= set(row)
    are_folders = all({*first} & {*source.path.parts, source.path.stem} for _, source in sessions)
    are_counts = row in ([*range(len(row))], [*range(1, len(row) + 1)])
    return len(set(row)) == len(row) > 1 and (are_days or are_folders or are_counts)


def _numbers_are_header(first: pd.Series, rest: pd.DataFrame, sessions: Sequence[Session]) -> bool:
    """Whether a first row of whole numbers is a header. If nothing settles it, it is refused."""
    row, sizes = first.astype(float).to_numpy(), [len(day.rois) for day, _ in sessions]
    below = np.column_stack([numbers(rest, column) for column in rest])
    base = sessions[0].source.options.match_base or 0
    ids = [own for day, _ in sessions if (own := names_of(day.rois)) is not None]
    is_outside = (row >= max(sizes) + base) & ~first.isin(np.concatenate([[""], *ids])).to_numpy()
    is_padded = first.str.match(r"0\d").any() and not rest.stack().str.match(r"0\d").any()
    # Entries that are all too large are of the wrong file, and are refused as such later.
    if is_padded or (is_outside.all() and first.is_unique and np.nanmax(below) < row.min()):
        return True
    if not _looks_like_header(first, sessions):
        return False
    is_twice = (below == row) & (row >= base)
    # One program writes all numbers of a column alike, so `1` above `3.0` is not one of them.
    is_unlike = rest.map(lambda cell: "." in cell or not is_numeral(cell)).all()
    if is_twice.any() or is_outside.any() or is_unlike.any():
        return True
    if ((below >= base).sum(axis=0) + (row >= base)).tolist() == sizes:
        return False  # with this row, every ROI of every day has its cell
    if (np.diff(row) < 0).any():
        return False  # sessions are listed in their order, and a cell's ROIs have none
    raise InputError(
        f"{rest.attrs['path']}: its first row, {', '.join(first)}, could be a header or a cell. "
        "Give the table a header such as `day1, day3`, in place of that row or above it."
    )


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
