"""A lab's own match table: an array, or a table with a row for each cell, or each cell and day."""

import re
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name, labels, natural_key
from corrnet.io.matching.columns import LIKE_AN_ID, is_date, names_a_day
from corrnet.io.matching.entries import names_of, roi_names
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries
from corrnet.io.own_rows import own_rows
from corrnet.io.pickles import load_npy
from corrnet.io.stored import StoredArray
from corrnet.io.tables.cells import Grid
from corrnet.io.tables.headers import unused, without_footer
from corrnet.io.tables.kinds import grids, is_table
from corrnet.io.tables.values import MISSING as ABSENT
from corrnet.io.tables.values import is_number
from corrnet.settings import Reading

MAX_CELLS = 10**7  # far more than any match table, so it is probably a file of traces
PLAIN_OPTIONS = dict.fromkeys(("match_base", "match_among", "match_threshold"))
CELL_COLUMNS = ("cell", "cell_id", "neuron", "neuron_id")
OWNER_COLUMN = re.compile(r"(mouse|animal|subject|field|fov)(_?id|_name|_of_view)?")
LIKE_A_SESSION = re.compile(r"day|date|session(_id|_index)?|local_cellset_index")
LIKE_AN_ROI = re.compile(r"roi|(roi|unit|local|local_cell|session_cell)_(id|index)")


def _read(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    variable = sessions[0].source.options.match_variable
    if not holds_arrays(path):
        return from_table(headed(own_cells(path, sessions), sessions), sessions)
    if variable or _is_npy(path) or not (vectors := _vectors(arrays_in(path))):
        return [Matches(path, read_array(path, variable))]
    body = pd.DataFrame({name: labels(each.read()) for name, each in vectors.items()})
    body = body.set_axis([name.rpartition(".")[2] for name in vectors], axis=1)
    body.index += 1
    body.attrs["path"] = path
    return from_table(body, sessions)


def read_array(path: Path, variable: str | None) -> pd.DataFrame:
    """The entries in an array of numbers, which never has a header."""
    if _is_npy(path):
        values = load_npy(path)  # it may hold None for a missing cell
    else:
        values = pick(arrays_in(path), variable, path, "match_variable").read()
    if values.ndim != 2:
        raise InputError(f"{path}: found the shape {values.shape}; expected (cell, day).")
    return as_entries(values)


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
    names = roi_names(sessions)
    tables = [
        grid
        for grid in found
        if not grid.is_hidden and any(_n_entries(row, names) for _, row in grid.head)
    ] or found
    choice = pd.DataFrame({"worksheet": [grid.name for grid in tables]})
    choice.attrs["path"] = path
    grid = tables[own_rows(choice, sessions[0].source).index[0] if len(tables) > 1 else 0]
    cells = cells_of(grid, names)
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


def headed(cells: pd.DataFrame, sessions: Sequence[Session]) -> pd.DataFrame:
    """The rows of entries under their header. Without one, the columns keep their numbers."""
    path, names, top = cells.attrs["path"], roi_names(sessions), cells.head(100).to_numpy().tolist()
    entries = [_n_entries(row, names) for row in top]
    entries[: cells.attrs["n_titles"]] = [0] * cells.attrs["n_titles"]
    if not any(entries):
        raise InputError(
            f"{path}: found no rows of numbers or of the ROIs' names; expected a row for each cell "
            "and a column for each day."
        )
    filled = [[cell for cell in row if cell.lower() not in ABSENT] for row in top]
    # A title may hold one number beside its words, as in `Mouse, 12`.
    end = next((at for at, n in enumerate(entries) if n > 1 or 0 < n == len(filled[at])), len(top))
    worded = [
        at for at in range(end) if not entries[at] and len(filled[at]) >= min(2, len(top[at]))
    ]

    def rank(at: int) -> tuple[bool, bool, int]:
        return sum(map(names_a_day, filled[at])) > 1, not top[at][0].endswith(":"), len(filled[at])

    at = max(worded, key=rank, default=None)
    start = next((row for row in range(at or 0, len(top)) if entries[row]), len(top))
    if at is None and _is_header(cells.iloc[start:], sessions):
        at, start = start, start + 1
    body = cells.iloc[start:]
    skipped = [cells.index[row] for row in range(start) if row != at and len(filled[row]) > 1]
    body.attrs["notes"] += unused("row", "not used: above the matches", skipped, len(cells))
    if at is None:
        return body
    if not entries[at]:
        body = body[(body != top[at]).any(axis=1)]  # pasted tables repeat their header
    return body.set_axis(top[at], axis=1)


def _n_entries(cells: Iterable[str], names: Set[str]) -> int:
    """How many cells hold a number, or the name of an ROI."""
    return sum(cell in names or (is_number(cell) and cell.lower() not in ABSENT) for cell in cells)


def _is_header(cells: pd.DataFrame, sessions: Sequence[Session]) -> bool:
    """Whether a first row with numbers is a header. It is refused if it could be a cell as well."""
    first, below = cells.iloc[0], cells.iloc[1:]
    corner = column_name(first.iloc[0])
    is_heading = OWNER_COLUMN.fullmatch(corner) or LIKE_AN_ID.fullmatch(corner)
    if is_heading or corner in (*CELL_COLUMNS, "unnamed_0", "plane"):
        return True
    first = first[first.str.isdecimal()]
    if below.empty or not _looks_like_a_header(first.tolist(), sessions):
        return False
    has_index = not corner and len(first) >= len(sessions) and (below[0] != "").all()
    row, base = first.astype(float), sessions[0].source.options.match_base or 0
    numbers = below[first.index].apply(pd.to_numeric, errors="coerce")
    is_twice = (numbers == row).any() & (row >= base)
    ids = {name for day, _ in sessions if (own := names_of(day.rois)) is not None for name in own}
    is_no_roi = (row >= max(len(day.rois) for day, _ in sessions) + base) & ~first.isin(ids)
    if has_index or is_twice.any() or is_no_roi.any():
        return True
    raise InputError(
        f"{cells.attrs['path']}, line {cells.index[0]}: its first row, {', '.join(first)}, could "
        "be a header or a cell. Head each column with its day or date, as in `day1, day3`: in "
        "place of that row if it is a header, and above it if it is a cell."
    )


def _looks_like_a_header(texts: list[str], sessions: Sequence[Session]) -> bool:
    """Whether whole numbers count the columns, or could be days, dates or the names of folders."""
    row = list(map(int, texts))
    return len(set(row)) == len(row) > 1 and (
        row in (list(range(len(row))), list(range(1, len(row) + 1)))
        or {day.day for day, _ in sessions} <= set(row)
        or all(map(is_date, texts))
        or any(re.match(r"0\d", text) for text in texts)
        or all({*texts} & {*source.path.parts, source.path.stem} for _, source in sessions)
    )


def from_table(body: pd.DataFrame, sessions: Sequence[Session]) -> list[Matches]:
    """The matches in a table's rows: for this field, and for each plane if it has a `plane`."""
    path, notes = body.attrs["path"], body.attrs.get("notes", [])
    names = pd.Index([column_name(str(title)) for title in body.columns])
    twice = names[names.duplicated() & (names != "")].unique()
    refuse(path, (f"the column `{name}` occurs twice; keep one." for name in twice))
    is_owner = np.array([bool(OWNER_COLUMN.fullmatch(name)) for name in names])
    if is_owner.any():
        owners = body.loc[:, is_owner].set_axis(names[is_owner], axis=1)
        owners.attrs["path"] = Path(path)
        owners = own_rows(owners, sessions[0].source)
        body, notes = body.loc[owners.index], owners.attrs.get("notes", [])
    planes: Iterable = [(None, body)]
    if "plane" in names:
        planes = body.groupby(_plane_numbers(body.iloc[:, names.get_loc("plane")], path))
    is_long = any(map(LIKE_A_SESSION.fullmatch, names)) and any(map(LIKE_AN_ROI.fullmatch, names))
    tables: list[Matches] = []
    for plane, rows in planes:
        table = (_long if is_long else _wide)(rows.loc[:, ~is_owner & (names != "plane")], sessions)
        table.entries.attrs = {"path": path, "separator": body.attrs.get("separator", "")}
        tables.append(table._replace(plane=plane, notes=[] if tables else [*table.notes, *notes]))
    return tables


def _plane_numbers(cells: pd.Series, path: Path) -> pd.Series:
    planes = pd.Series(labels(cells.to_numpy()), cells.index)
    planes = planes.str.replace(r"(?i)^plane\s*", "", regex=True)
    if not (known := planes.str.fullmatch(r"\d+")).all():
        raise InputError(
            f"{path}, line {known.idxmin()}: `plane` is {planes[known.idxmin()]!r}; expected the "
            "number of a Suite2p plane."
        )
    return planes.astype(int)


def _wide(body: pd.DataFrame, sessions: Sequence[Session]) -> Matches:
    """A row for each cell, perhaps with its id and with remarks."""
    path, known, has_header = (
        body.attrs["path"],
        roi_names(sessions),
        body.columns.dtype.kind != "i",
    )
    body = body.loc[:, (body != "").any().to_numpy() | (has_header & (body.columns != ""))]
    titles = [str(title) if has_header else f"column {title + 1}" for title in body.columns]
    names = list(map(column_name, titles))
    body = body.set_axis(range(len(names)), axis=1)
    id_columns = [names.index(name) for name in CELL_COLUMNS if name in names]
    # pandas and R leave their row numbers unnamed, and pandas reads them back as `Unnamed: 0`.
    index = [at for at in body if names[at] == "unnamed_0" or (at == 0 and not names[at])][::-1]
    # Tables that were joined repeat their row numbers.
    id_column = next(iter(id_columns + [at for at in index if body[at].is_unique]), None)
    ids = None
    if id_column is not None:
        ids = labels(body[id_column].to_numpy())
        ids = np.where(ids == "", [f"row {line}" for line in body.index], ids)
    others = [at for at in body if at not in id_columns + index]
    remarks = [at for at in others if not names_a_day(titles[at]) and _is_remark(body[at], known)]
    days = [at for at in others if at not in remarks]
    if stray := [at for at in days if not names[at]]:
        raise InputError(
            f"{path}, line {(body[stray[0]] != '').idxmax()}: has an entry in a column without a "
            "name. Name the column, or delete it."
        )
    header = [titles[at] for at in days]
    is_unnamed = not has_header or header == list(map(str, range(len(days))))  # as pandas saves it
    return Matches(
        path,
        body[days].set_axis(range(len(days)), axis=1),
        header=[] if is_unnamed else header,
        ids=ids,
        notes=unused("match column", "holds no ROIs", [titles[at] for at in remarks], len(titles)),
    )


def _is_remark(cells: pd.Series, names: Set[str]) -> bool:
    """Whether a column holds words, and nothing that could be an ROI."""
    texts = cells.unique()
    has_entry = any(_n_entries([text], names) for text in texts)
    return not has_entry and any(text.lower() not in ABSENT for text in texts)


def _long(body: pd.DataFrame, sessions: Sequence[Session]) -> Matches:
    """A row for each cell and day."""
    path, body = body.attrs["path"], body.rename(columns=column_name)
    by = ("date", "day") if sessions[0].source.field_day.date else ("day",)
    day = next((name for name in (*by, "session", "date") if name in body), None)
    cell = next((name for name in CELL_COLUMNS if name in body), None)
    if not (cell and day and "roi" in body):
        raise InputError(
            f"{path}: seems to have a row for each cell and session, with the columns "
            f"{', '.join(filter(None, body))}. Name them `cell`, `roi`, and `day` if that column "
            "holds the sheet's days, or else `session`."
        )
    long = pd.DataFrame({name: labels(body[name].to_numpy()) for name in (cell, day)}, body.index)
    if (empty := (long == "").any(axis=1)).any():
        raise InputError(
            f"{path}, line {empty.idxmax()}: has no `{cell}` or no `{day}`. Fill it in, or delete "
            "the line."
        )
    is_day = long[day].map({text: names_a_day(text) for text in long[day].unique()})
    if day != "session" and is_day.any() and not is_day.all():
        raise InputError(
            f"{path}, line {is_day.idxmin()}: `{day}` is {long[day][is_day.idxmin()]!r}; expected "
            "a number or a date, as in the other lines."
        )
    long = long.assign(roi=body["roi"])[long[cell] != "-1"]  # -1 marks an ROI that is in no cell
    if (twice := long.duplicated([cell, day])).any():
        line = twice.idxmax()
        raise InputError(
            f"{path}, line {line}: the cell {long[cell][line]!r} has a second row for the session "
            f"{long[day][line]!r}. Keep one."
        )
    wide = long.pivot(index=cell, columns=day, values="roi").fillna("")
    header, ids = sorted(wide.columns, key=natural_key), long[cell].drop_duplicates()
    entries = wide.loc[ids, header].set_axis(ids.index).set_axis(range(len(header)), axis=1)
    if day == "session" and not all(map(is_date, header)):  # its numbers are not days
        header = [f"session {name}" if name.isdecimal() else name for name in header]
    others = [name for name in body if name not in ("", cell, day, "roi")]
    return Matches(
        path,
        entries,
        header=header,
        header_is_days=day == "day",
        ids=ids.to_numpy(str),
        notes=unused("match column", "holds no ROIs", others, body.shape[1]),
    )


def _options(path: Path, options: Reading) -> dict[str, object]:
    own: dict[str, object] = dict(PLAIN_OPTIONS)
    if options.match_among == "all":
        del own["match_threshold"]
    return own | ({"match_variable": None} if holds_arrays(path) and not _is_npy(path) else {})


PLAIN = MatchFormat("table", lambda path, _: holds_arrays(path) or is_table(path), _read, _options)
