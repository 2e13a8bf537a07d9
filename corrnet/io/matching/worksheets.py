"""The part of a typed match table that is one field's: its worksheet, and its rows."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.labels import column_name
from corrnet.io.matching.entries import roi_names
from corrnet.io.matching.matches import Session
from corrnet.io.recording import Source
from corrnet.io.tables.cells import Grid, grids, is_table
from corrnet.io.tables.owners import COLUMNS, own_rows
from corrnet.io.tables.table import unused, without_footer
from corrnet.io.tables.values import is_number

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
