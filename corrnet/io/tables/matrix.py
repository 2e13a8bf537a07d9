"""A block of numbers in a table, apart from the names and labels around it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name
from corrnet.io.recording import Note
from corrnet.io.tables.grid import Grid
from corrnet.io.tables.table import unused, without_footer, without_headers
from corrnet.io.tables.text import read_text
from corrnet.io.tables.values import MISSING, as_numbers, is_number

SAMPLED_COLUMNS = 20  # at each end; those between them are taken to hold numbers


@dataclass
class Matrix:
    """The numbers (row, column), with the text above them and beside them."""

    values: np.ndarray
    lines: np.ndarray
    titles: list[list[str]]  # the rows of the header, with a cell for each column of `values`
    labels: pd.DataFrame  # the columns of text, under their names or else their numbers
    corners: list[str]  # the first cell of each row of the header
    notes: list[Note]


def first_data_row(grid: Grid) -> int | None:
    """The position in a grid's head of the first row of numbers, if it has any."""
    return _layout(grid)[0]


def read_matrix(grid: Grid, is_name: Callable[[str], bool]) -> Matrix:
    """A grid's numbers. A first row that mixes numbers with a word that `is_name` is a header."""
    start, width, text_columns = _layout(grid)
    if start is None:
        raise InputError(f"{grid.place}: found no rows of numbers; expected a matrix of traces.")
    columns = np.setdiff1d(np.arange(width), text_columns)
    if _is_mixed_header(_padded(grid.head[start][1], width), columns, text_columns, is_name):
        start += 1
    header, above = _header(grid, start, width, columns)
    cells, notes = without_footer(grid.cells.take(slice(start, None)), grid.path)
    notes += unused(
        "row", f"not used: above the header in {grid.path.name}", above, len(cells.lines)
    )
    if header and any(cell and not is_number(cell) for cell in header[0][:2]):
        cells = without_headers(cells, header[0], grid.place)
    # A separator at the end of a line adds no cell, but a line that stops early was cut off.
    odd = cells.take(np.flatnonzero(cells.widths != np.median(cells.widths))[:1000]).rows()
    problems = [
        f"line {line} has {len(row)} cells, and others have {width}. Complete it, or delete it."
        for line, row in odd
        if len(row) < width or any(row[width:])
    ]
    refuse(grid.place, problems[:5])
    if np.median(cells.widths) > width:  # a column whose first rows are empty
        rest = cells.block(range(width, cells.widths.max()))
        if len(rest.unique()) > 1:
            raise InputError(
                f"{grid.place}: has values beyond column {width}, with no name and none in the "
                "first rows. Name those columns, or delete them."
            )

    shape = len(cells.lines), len(columns)
    order: Literal["C", "F"] = "F" if cells.stride > 1 else "C"  # as they lie, which is quicker

    def place(index: int) -> str:
        row, column = np.unravel_index(index, shape, order)
        return f"{grid.place}, line {cells.lines[row]}: column {columns[column] + 1}"

    values = as_numbers(cells.block(columns, order), grid.separator, place).reshape(
        shape, order=order
    )
    names = [_name(header, column) or str(column + 1) for column in text_columns]
    texts = {
        name: pd.arrays.ArrowStringArray(cells.block([column]))
        for name, column in zip(names, text_columns, strict=True)
    }
    titles = [[row[column] for column in columns] for row in header]
    corners = [row[0] for row in header]
    return Matrix(values, cells.lines, titles, pd.DataFrame(texts, cells.lines), corners, notes)


def check_no_empty_rows(grid: Grid, matrix: Matrix, meaning: str) -> None:
    """Refuse empty rows among rows that nothing numbers: pandas saves a row of NaN as one."""
    lines = grid.cells.lines
    above = lines[lines < matrix.lines[0]]
    first = above[-1] + 1 if matrix.titles else 1 if grid.separator and not len(above) else None
    among = np.arange(first or matrix.lines[0], matrix.lines[-1])
    empty = among[~np.isin(among, lines)].tolist()
    if empty and grid.separator:  # a line without even a separator holds no cells
        text = read_text(grid.path).split("\n")
        empty = [line for line in empty if re.fullmatch(r'[,;|\t" ]*[,;|\t"] *', text[line - 1])]
    if empty:
        raise InputError(
            f"{grid.place}: line {empty[0]} is empty, and could be a {meaning} without values or "
            "only a gap. Write NaN in its cells, or delete it."
        )


def starts_with_ids(values: np.ndarray, place: str, line: str) -> bool:
    """Whether the first frame of (frame, cell) values is really the cells' numbers.

    `line` is what the file calls a frame: a row or a column.
    """
    first, rest = values[0], values[1:1001]
    is_whole = np.isfinite(first).all() and (first == first.round()).all() and first.min() >= 0
    if not (is_whole and len(np.unique(first)) == len(first) and len(rest) > 1):
        return False
    rest = rest[:, has_values := np.isfinite(rest).any(axis=0)]
    is_count = first[0] <= 1 and (np.diff(first) == 1).all()
    if not ((rest == rest.round()) | np.isnan(rest)).all(axis=1)[(rest != 0).any(axis=1)].any():
        # No other frame is whole numbers, so this one hardly is by chance.
        if len(first) > 2 or (is_count and len(first) == 2):
            return True
        if len(first) == 1 and not is_count:
            return False
    else:
        low, high, own = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0), first[has_values]
        margin = np.maximum((high - low) / 2, 1)
        is_outside = (own < low - margin) | (own > high + margin)
        stands_out = 2 * is_outside.sum() > len(own) and (np.diff(first) > 0).all()
        if not (is_count or stands_out) or len(first) == 1:
            return False
        if len(first) > 5 or (is_count and stands_out):
            return True
    shown = ", ".join(f"{value:g}" for value in first)
    raise InputError(
        f"{place}: its first {line}, {shown}, could be a header or a frame. Give the cells names "
        f"such as `cell1`, in place of that {line} or before it."
    )


def _is_text(cell: str) -> bool:
    return not (is_number(cell) or cell.lower() in MISSING or re.match(r"#[A-Z/0]+[!?]", cell))


def _padded(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))


def _filled_width(row: list[str]) -> int:
    return len(row) - next(at for at, cell in enumerate(reversed(row)) if cell)


def _sample(width: int) -> list[int]:
    every = range(width)
    return sorted({*every[:SAMPLED_COLUMNS], *every[-SAMPLED_COLUMNS:]})


def _layout(grid: Grid) -> tuple[int | None, int, list[int]]:
    """The first row of numbers, the number of columns, and the columns of text."""
    rows = [row for _, row in grid.head]
    numeric = [
        row
        for row in rows[grid.n_titles :]
        if 2 * sum(is_number(row[at]) for at in _sample(len(row)))
        > sum(map(bool, row[: 2 * SAMPLED_COLUMNS])) / 2
    ]
    if not numeric:
        return None, 0, []
    later = numeric[len(numeric) // 3 :]
    typical = int(np.median([len(row) for row in later]))
    width = min(typical, max(map(_filled_width, rows)))
    later = [_padded(row, width) for row in later]
    text_columns = [
        at
        for at in _sample(width)
        if sum(_is_text(row[at]) for row in later) > sum(is_number(row[at]) for row in later)
    ]
    columns = [at for at in _sample(width) if at not in text_columns]
    usual = np.median([sum(is_number(row[at]) for at in columns) for row in later])
    start = None
    for index in range(len(rows) - 1, grid.n_titles - 1, -1):
        row = _padded(rows[index], width)
        if 2 * sum(is_number(row[at]) for at in columns) > usual:
            # A setting such as `rate, 30` above a narrow table is no frame.
            is_setting = 0 in columns and _is_text(row[0]) and sum(map(bool, row)) == 2
            follows = _padded(rows[min(index + 1, len(rows) - 1)], width)
            if not (is_setting and any(_is_text(follows[at]) for at in columns)):
                start = index
    while start and start > grid.n_titles and len(rows[start - 1]) >= width:
        row = _padded(rows[start - 1], width)  # a first frame may be mostly empty
        if any(_is_text(row[at]) for at in columns) or {row[at] for at in columns} <= {"", "-"}:
            break
        start -= 1
    return start, width, text_columns


def _is_mixed_header(
    row: list[str], columns: np.ndarray, text_columns: list[int], is_name: Callable[[str], bool]
) -> bool:
    """Whether a row of numbers is a header, as `time,0,1,2` and `,0,1,2` are."""
    words = [row[at] for at in columns if _is_text(row[at])]
    ids = [row[at] for at in columns if is_number(row[at])]
    if len(set(ids)) < len(ids):
        return False
    if words:
        is_count = ids in ([str(first + at) for at in range(len(ids))] for first in (0, 1))
        return is_count or any(map(is_name, words))
    return bool(text_columns) and all(not row[at] or is_name(row[at]) for at in text_columns)


def _header(
    grid: Grid, start: int, width: int, columns: np.ndarray
) -> tuple[list[list[str]], list[int]]:
    """The rows just above the numbers that span them, and the lines of others with numbers."""
    header: list[list[str]] = []
    has_row_names = not grid.n_titles and (0 not in columns or grid.head[start][1][0] in ("0", "1"))
    while start:
        row = grid.head[start - 1][1]
        if has_row_names and len(row) == width - 1 > 1:  # R gives them no title
            row = ["", *row]
        if len(row) < width or 2 * sum(bool(row[at]) for at in columns) < len(columns):
            break
        if header and len(columns) < 3 and sum(map(bool, row)) < 2:
            break  # a title
        header.insert(0, row[:width])
        start -= 1
    above = grid.head[grid.n_titles : start]
    return header, [line for line, row in above if sum(map(bool, row)) > 1]


def _name(header: list[list[str]], column: int) -> str:
    return next((name for row in header if (name := column_name(row[column]))), "")
