"""Tables with a header, as people save them: with titles, totals and several worksheets."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, holds_arrays
from corrnet.io.labels import column_name
from corrnet.io.recording import Note
from corrnet.io.tables.cells import grids, table_kind
from corrnet.io.tables.grid import Cells, Grid, Rows
from corrnet.io.tables.parquet import parquet_table, plain_column
from corrnet.io.tables.text import read_text
from corrnet.io.tables.values import is_number, numbers
from corrnet.io.tables.vectors import vector_groups, vector_tables

__all__ = ["has_header", "numbers", "read_table", "read_text"]

SUMMARY = re.compile(
    r"((grand_|sub)?totals?|sum|summary|mean|average|avg|median|sd|std|stdev|sem|count)(_\d+)?"
)
EXTREMES = ("min", "max", "minimum", "maximum", "n")  # these can be names too

Fits = Callable[[list[str]], bool]
Part = tuple[str, pd.DataFrame, list[Note]]  # a worksheet's name and table, and what is left out


def read_table(
    path: Path,
    required: Sequence[str],
    fits: Fits | None = None,
    *,
    as_text: bool = False,
    advice: str = "Add or rename them.",
) -> pd.DataFrame:
    """Read text, a workbook, Parquet or vectors, with `column_name`s and line numbers as the index.

    The header is the first row that has the `required` columns, or that `fits`. Cells are text, or
    numbers if the format stores them so; `as_text` makes them all Python strings. `advice` ends
    the message if there is no such header.

    Several worksheets or structs with such a header are stacked. They get the column `worksheet`,
    and an index such as `2 of worksheet 'm1'`. `attrs` has the `path`, and `notes` on whatever in
    the file was not used.
    """
    fits = fits or (lambda header: set(required) <= set(header))
    kind, separator, wanted = table_kind(path), "", ", ".join(required)
    if kind is None and path.is_file():
        parts = list(vector_tables(path, wanted, fits))
    else:
        found = grids(path, lambda rows: _header_row(rows, fits) is not None)
        if all(_header_row(grid.head, fits) is None for grid in found):
            first = ",".join(found[0].head[0][1])[:80] if found else ""
            raise InputError(
                f"{path}: found no header with the columns {wanted}. "
                + (f"The file begins {first!r}. {advice}" if found else "It is empty.")
            )
        parts = [_parquet_part(path)] if kind == "Parquet" else _grid_parts(found, fits)
        separator = found[0].separator
    tables = [(name, _as_text(table) if as_text else table) for name, table, _ in parts]
    table = tables[0][1] if len(tables) == 1 else _stacked(tables)
    notes = [note for _, _, own in parts for note in own]
    table.attrs |= {"path": path, "separator": separator, "notes": notes}
    if len(tables) == 1 and tables[0][0]:
        table.attrs["worksheet"] = tables[0][0]
    return table


def has_header(path: Path, fits: Fits) -> bool:
    """Whether `read_table` would find a header that `fits`, judged from the file's beginning."""
    if table_kind(path) is None:
        return path.is_file() and holds_arrays(path) and bool(vector_groups(arrays_in(path), fits))

    def is_found(rows: Rows) -> bool:
        return _header_row(rows, fits) is not None

    return any(is_found(grid.head) for grid in grids(path, is_found))


def unused(what: str, reason: str, ids: Sequence[object], among: int) -> list[Note]:
    """A note of the rows, columns or worksheets that were not used, if there are any."""
    shown = "; ".join(map(str, ids[:1000])) + ("; ..." if len(ids) > 1000 else "")
    return [Note(what, reason, len(ids), among, shown)] if len(ids) else []


def without_footer(cells: Cells, path: Path) -> tuple[Cells, list[Note]]:
    """The rows of a table without the totals and remarks under it."""
    last = cells.take(slice(-20, None)).rows()
    end = n_rows = len(cells.lines)
    for _, row in last[:0:-1]:
        column, word = next(((at, cell) for at, cell in enumerate(row) if cell), (0, ""))
        if not word or is_number(word):
            break
        name, above = column_name(word), cells.take(slice(end - 1)).block([column])
        is_alone = sum(map(bool, row)) == 1 < cells.widths[0]
        is_apart = cells.lines[end - 1] > cells.lines[end - 2] + 1
        is_among_numbers = is_number(above[0].as_py())
        is_footer = (
            SUMMARY.fullmatch(name)
            or (name in EXTREMES and (is_among_numbers or end < n_rows))
            or word.split()[0] == "#"
            or (is_alone and (is_apart or is_among_numbers or len(word.split()) > 2))
        )
        if not is_footer or pc.index(above, word).as_py() >= 0:
            break
        end -= 1
    reason = f"not used: a summary or remark under the table in {path.name}"
    return cells.take(slice(end)), unused("row", reason, cells.lines[end:].tolist(), n_rows)


def _header_row(rows: Rows, fits: Fits) -> int | None:
    for start, (_, cells) in enumerate(rows):
        # A row of thousands of numbers is no header, and would be slow to spell.
        is_data = len(cells) > 200 and all(map(is_number, cells[:50] + cells[-50:]))
        if not is_data and fits([column_name(cell) for cell in cells]):
            return start
    return None


def _parquet_part(path: Path) -> Part:
    stored = parquet_table(path)
    _check_names(header := [column_name(name) for name in stored], path)
    columns = zip(header, stored.items(), strict=True)
    table = pd.DataFrame({name: plain_column(column) for name, (_, column) in columns if name})
    return "", table.set_axis(pd.RangeIndex(1, len(table) + 1)), []


def _grid_parts(found: list[Grid], fits: Fits) -> list[Part]:
    path, starts = found[0].path, {grid.name: _header_row(grid.head, fits) for grid in found}
    fitting = [grid for grid in found if starts[grid.name] is not None]
    shown = [grid for grid in fitting if not grid.is_hidden] or fitting
    parts = [_grid_part(grid, starts[grid.name] or 0) for grid in shown]
    parts = [part for part in parts if len(part[1])] or parts[:1]
    others = [grid.name for grid in found if grid.name not in [name for name, _, _ in parts]]
    reason = f"not used: in {path.name}, it is hidden or has no rows under the table's header"
    parts[0][2].extend(unused("worksheet", reason, others, len(found)))
    return parts


def _grid_part(grid: Grid, start: int) -> Part:
    header = [column_name(cell) for cell in grid.head[start][1]]
    file = f"{grid.path.name}, worksheet {grid.name!r}" if grid.name else grid.path.name
    cells, notes = without_footer(grid.cells.take(slice(start + 1, None)), grid.path)
    cells = without_headers(cells, grid.head[start][1], grid.place)
    above = [
        line
        for line, row in grid.head[grid.n_titles : start]
        if (n_filled := sum(map(bool, row))) > 1
        and (any(map(is_number, row)) or n_filled >= sum(map(bool, header)))
    ]
    notes += unused("row", f"not used: above the header in {file}", above, len(grid.cells.lines))
    table, more = _frame(header, cells, grid.place, file)
    table.attrs["header_line"] = grid.head[start][0]
    return grid.name, table, notes + more


def without_headers(cells: Cells, header: list[str], place: str) -> Cells:
    """The rows without the header, which tables that were pasted together repeat."""
    names = [column_name(cell) for cell in header]
    spellings = pa.array([cell.lower() for cell in header + names if cell], pa.large_string())
    column = cells.block([next(at for at, name in enumerate(names) if name)])
    suspects = np.flatnonzero(pc.is_in(pc.utf8_lower(column), spellings))
    is_kept = np.ones(len(cells.lines), bool)
    for row, (line, texts) in zip(suspects, cells.take(suspects).rows(), strict=True):
        own = [column_name(text) for text in texts]
        is_kept[row] = ",".join(own).rstrip(",") != ",".join(names).rstrip(",")
        if is_kept[row] and len({*own} & {*names} - {""}) > max(1, len({*names} - {""}) / 2):
            raise InputError(
                f"{place}, line {line}: a second header has other columns, or another order. "
                "Give all rows the same columns."
            )
    return cells if is_kept.all() else cells.take(is_kept)


def _check_names(header: list[str], place: object) -> None:
    counts = Counter(name for name in header if name)
    problems = [
        f"the column `{name}` occurs {n} times; keep one." for name, n in counts.items() if n > 1
    ]
    refuse(place, problems[:10])


def _frame(
    header: list[str], cells: Cells, place: object, file: str
) -> tuple[pd.DataFrame, list[Note]]:
    _check_names(header, place)
    width, long = len(header), cells.take(cells.widths > len(header))
    if len(long.lines):
        beyond = long.block(range(width, long.widths.max()))
        has_more = np.asarray(pc.not_equal(beyond, "")).reshape(len(long.lines), -1).any(axis=1)
        problems = [
            f"line {line} has {n} cells under {width} columns; quote any that holds the separator."
            for line, n in zip(long.lines[has_more][:10], long.widths[has_more], strict=False)
        ]
        refuse(place, problems)
    columns, unnamed = {}, []
    for at, name in enumerate(header):
        text = cells.block([at])
        if name:
            columns[name] = pd.arrays.ArrowStringArray(text)
        # pandas and R save their index as a first column of whole numbers.
        elif pc.any(pc.not_equal(text, "")).as_py() and (
            at or not pc.all(pc.ascii_is_decimal(text)).as_py()
        ):
            unnamed.append(at + 1)
    notes = unused("column", f"not used: it has values and no name in {file}", unnamed, width)
    return pd.DataFrame(columns, cells.lines), notes


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    def text(value: object) -> str:
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()

    cells = table.astype(object).where(table.notna(), "")
    columns = {name: [text(value) for value in column] for name, column in cells.items()}
    return pd.DataFrame(columns, table.index, dtype=object)


def _stacked(tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    names = dict.fromkeys(column for _, table in tables for column in table)
    parts = [
        table.reindex(columns=list(names), fill_value="")
        .assign(worksheet=name)
        .set_axis([f"{line} of worksheet {name!r}" for line in table.index])
        for name, table in tables
    ]
    return pd.concat(parts)
