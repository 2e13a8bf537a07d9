"""Tables with a header, as people save them: with titles, totals and several worksheets."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, holds_arrays
from corrnet.io.labels import column_name
from corrnet.io.recording import Note
from corrnet.io.tables.cells import HEAD_ROWS, Cells, Grid, Rows
from corrnet.io.tables.kinds import grids, table_kind
from corrnet.io.tables.parquet import parquet_table, plain_column
from corrnet.io.tables.values import MISSING, is_number
from corrnet.io.tables.vectors import vector_groups, vector_tables

SUMMARY = re.compile(
    r"((grand_|sub)?totals?|sum|summary|mean|average|avg|median|sd|std|stdev|sem|count)(_\d+)?"
)
EXTREMES = ("min", "max", "minimum", "maximum", "n")  # these can be names too
# Spelled as `column_name` does. The first ones change what a time means, so they join its name.
TIME_UNIT = re.compile(
    r"ms|msecs?|[uμ]s|[uμ]secs?|ns|(milli|micro)seconds?|mins?|minutes?|h|hours?|frames?|samples?"
)
UNIT = re.compile(
    rf"{TIME_UNIT.pattern}|s|secs?|seconds?|days?|k?hz|fps|([cmuμ]?m|px|pixels?|deg|degrees?|rad)"
    r"(_s|_sec|2)?|m?v|db|db_spl|cpd|a_?u|units?|percent|"  # the empty one stands for % and °
)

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
    the message if there is no such header. A row of units under the header is no data, and
    DeepLabCut's rows of header give names such as `nose_x`.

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
            rows = (_pose_header(found[0].head) or found[0].head) if found else []
            first = ",".join(rows[0][1])[:80] if rows else ""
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
            or word.split()[0] in ("#", "```")
            or (is_alone and (is_apart or is_among_numbers or len(word.split()) > 2))
        )
        if not is_footer or pc.index(above, word).as_py() >= 0:
            break
        end -= 1
    reason = f"not used: a summary or remark under the table in {path.name}"
    return cells.take(slice(end)), unused("row", reason, cells.lines[end:].tolist(), n_rows)


def _header_row(rows: Rows, fits: Fits) -> tuple[int, list[str]] | None:
    """The position of the header's last row, and the header's cells."""
    pose = dict(_pose_header(rows))
    for start, (line, cells) in enumerate(rows):
        # A row of thousands of numbers is no header, and would be slow to spell.
        if len(cells) > 200 and all(map(is_number, cells[:50] + cells[-50:])):
            continue
        # `x` alone names a column only if there is one body part.
        choices = [cells] if line not in pose or len(set(cells)) == len(cells) else []
        for header in [*choices, pose[line]] if line in pose else choices:
            if fits([column_name(cell) for cell in header]):
                return start, header
    return None


def _pose_header(rows: Rows) -> Rows:
    """DeepLabCut's header as one row, with names such as `nose_x`; no row for any other file."""
    corners = [cells[0].lower() for _, cells in rows[:4]]
    if corners[:1] != ["scorer"] or "coords" not in corners:
        return []
    levels = rows[1 : corners.index("coords") + 1]
    names = ["_".join(parts) for parts in zip(*(cells for _, cells in levels), strict=False)]
    return [(levels[-1][0], ["coords", *names[1:]])]


def _parquet_part(path: Path) -> Part:
    stored = parquet_table(path)
    _check_names(header := [column_name(name) for name in stored], path)
    columns = zip(header, stored.items(), strict=True)
    table = pd.DataFrame({name: plain_column(column) for name, (_, column) in columns if name})
    return "", table.set_axis(pd.RangeIndex(1, len(table) + 1)), []


def _grid_parts(found: list[Grid], fits: Fits) -> list[Part]:
    path = found[0].path
    headers = {grid.name: header for grid in found if (header := _header_row(grid.head, fits))}
    fitting = [grid for grid in found if grid.name in headers]
    shown = [grid for grid in fitting if not grid.is_hidden] or fitting
    parts = [_grid_part(grid, *headers[grid.name], fits) for grid in shown]
    parts = [part for part in parts if len(part[1])] or parts[:1]
    others = [grid.name for grid in found if grid.name not in [name for name, _, _ in parts]]
    reason = f"not used: in {path.name}, it is hidden or has no rows under the table's header"
    parts[0][2].extend(unused("worksheet", reason, others, len(found)))
    return parts


def _grid_part(grid: Grid, start: int, titles: list[str], fits: Fits) -> Part:
    header = [column_name(cell) for cell in titles]
    file = f"{grid.path.name}, worksheet {grid.name!r}" if grid.name else grid.path.name
    cells, notes = without_footer(grid.cells.take(slice(start + 1, None)), grid.path)
    cells = without_headers(cells, grid.head[start][1], grid.place)
    if units := _units(cells, grid.place):
        header = [_with_unit(*each) for each in zip(header, chain(units, repeat("")), strict=False)]
        if not fits(header):
            raise InputError(
                f"{grid.place}, line {cells.lines[0]}: with these units, the columns are "
                f"{', '.join(header)}. Use those names, or give times in seconds."
            )
        cells = cells.take(slice(1, None))
    above = [
        line
        for line, row in grid.head[grid.n_titles : start]
        if not _pose_header(grid.head)
        and (n_filled := sum(map(bool, row))) > 1
        and (any(map(is_number, row)) or n_filled >= sum(map(bool, header)))
    ]
    notes += unused("row", f"not used: above the header in {file}", above, len(grid.cells.lines))
    table, more = _frame(header, cells, grid.place, file)
    table.attrs["header_line"] = grid.head[start][0]
    return grid.name, table, notes + more


def _units(cells: Cells, place: str) -> list[str]:
    """The first row if it holds units: it has no number, and has units above columns of them."""
    first, *others = [row for _, row in cells.take(slice(HEAD_ROWS)).rows()] or [[]]
    if any(map(is_number, first)):
        return []
    only_dashes = [set(row) <= {"", "-"} for row in (first, *others)]
    if others and only_dashes[0] and not any(only_dashes[1:]):
        raise InputError(
            f"{place}, line {cells.lines[0]}: has only dashes, and could be a row of units or of "
            "missing values. Delete it, or write NaN in its cells."
        )
    words = []
    for at, cell in enumerate(first):
        below = [row[at] for row in others if at < len(row) and row[at].lower() not in MISSING]
        if cell.lower() not in MISSING and below and all(map(is_number, below)):
            words.append(cell)
    if any(
        UNIT.fullmatch(column_name(word)) or word[0] + word[-1] in ("()", "[]") for word in words
    ):
        return first
    if len(set(words)) > 1:  # one word, such as `blank`, can be a stimulus among numbered ones
        raise InputError(
            f"{place}, line {cells.lines[0]}: has {', '.join(map(repr, words[:5]))} above columns "
            "of numbers, and could be units or data. Put units in brackets, or delete the row."
        )
    return []


def _with_unit(name: str, unit: str) -> str:
    """`start` above `ms` is the same column as `Start (ms)`."""
    unit = column_name(unit)
    is_named = {unit, unit.removesuffix("s")} & set(name.split("_"))
    return f"{name}_{unit}" if name and TIME_UNIT.fullmatch(unit) and not is_named else name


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
