"""The form of a matrix in a table: its header, its columns of text and its numbers."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.recording import Note
from corrnet.io.tables.cells import Cells, Grid
from corrnet.io.tables.headers import unused, without_footer, without_headers
from corrnet.io.tables.text import read_text
from corrnet.io.tables.values import MISSING, as_numbers, is_number


class Matrix(NamedTuple):
    """The rows under a header, which may have several rows or none."""

    grid: Grid
    header: list[list[str]]
    cells: Cells
    is_text: np.ndarray  # for each column
    notes: list[Note]

    def numbers(self, columns: np.ndarray) -> np.ndarray:
        """The values (row, column) of these columns."""
        grid, lines = self.grid, self.cells.lines
        shape = len(lines), len(columns)
        order: Literal["C", "F"] = "F" if self.cells.stride > 1 else "C"  # as they lie: quicker

        def place(index: int) -> str:
            row, column = np.unravel_index(index, shape, order)
            return f"{grid.place}, line {lines[row]}: column {columns[column] + 1}"

        if not len(columns):
            return np.zeros(shape)
        values = as_numbers(self.cells.block(columns, order), grid.separator, place)
        return values.reshape(shape, order=order)

    def text(self, columns: dict[str, int]) -> pd.DataFrame:
        """These columns as a table, with the lines as its index."""
        texts = {name: self.cells.block([at]).to_pylist() for name, at in columns.items()}
        table = pd.DataFrame(texts, self.cells.lines)
        table.attrs = {"path": self.grid.path, "separator": self.grid.separator}
        return table

    def check_no_empty_rows(self, meaning: str) -> None:
        """Refuse empty rows among rows that nothing numbers: pandas saves a row of NaN as one."""
        grid, lines = self.grid, self.cells.lines
        above = grid.cells.lines[grid.cells.lines < lines[0]]
        first = above[-1] + 1 if self.header else 1 if grid.separator and not len(above) else None
        empty = np.setdiff1d(np.arange(first or lines[0], lines[-1]), grid.cells.lines).tolist()
        if empty and grid.separator:  # a line without even a separator holds no cells
            text = read_text(grid.path).split("\n")
            empty = [line for line in empty if text[line - 1].strip(" ")]
        if empty:
            raise InputError(
                f"{grid.place}: line {empty[0]} is empty, and could be a {meaning} without values "
                "or only a gap. Write NaN in its cells, or delete it."
            )


def read_matrix(grid: Grid, is_title: Callable[[str], bool]) -> Matrix:
    """A grid's matrix. `is_title` knows the words that can head a column of text."""
    if (start := first_data_row(grid)) is None:
        raise InputError(f"{grid.place}: found no rows of numbers; expected a matrix of traces.")
    rows = [row for _, row in grid.head]
    width = int(np.median([len(row) for row in rows[start:]]))
    while not any(len(row) >= width and row[width - 1] for row in rows):
        width -= 1  # a separator at the end of a line adds no cell
    header = _header(rows[: start + 1], width, has_titles=bool(grid.n_titles))
    above = [
        line
        for line, row in grid.head[grid.n_titles : start - len(header)]
        if sum(map(bool, row)) > 1
    ]
    if _is_header_of_numbers(rows[start:], bool(header), is_title):
        corner, *others = rows[start][:width]
        header, start = [["" if corner.lower() in MISSING else corner, *others]], start + 1
    cells, notes = without_footer(grid.cells.take(slice(start, None)), grid.path)
    reason = f"not used: above the header in {grid.path.name}"
    notes += unused("row", reason, above, len(grid.cells.lines))
    if header and any(map(_is_word, header[0][:2])):
        cells = without_headers(cells, header[0], grid.place)
    _check_widths(cells, width, grid.place)
    first, last = (row[:width] for _, row in cells.take(np.array([0, -1])).rows())
    is_text = np.zeros(width, bool)
    for at in (at for at in range(width) if not (_is_value(first[at]) or _is_value(last[at]))):
        distinct = cells.block([at]).unique()[:100].to_pylist()
        is_text[at] = any(map(_is_word, distinct)) and not any(map(_is_value, distinct))
    return Matrix(grid, header, cells, is_text, notes)


def first_data_row(grid: Grid) -> int | None:
    """The position in a grid's head of its first full row of numbers, if it has any."""
    rows = [row[:20] + row[20:][-20:] for _, row in grid.head]  # their ends show enough
    counts = [sum(map(is_number, row)) * (at >= grid.n_titles) for at, row in enumerate(rows)]
    if not any(counts):
        return None
    usual = np.median([count for count in counts if count])
    start = next(at for at, count in enumerate(counts) if 2 * count > usual)
    numeric = [at for at, cell in enumerate(rows[start]) if is_number(cell)]
    while start > grid.n_titles and len(rows[start - 1]) >= len(rows[start]):
        cells = {rows[start - 1][at] for at in numeric}
        if any(map(_is_word, cells)) or cells <= {"", "-"}:
            break
        start -= 1  # a first frame may be mostly empty
    return start


def counts(values: np.ndarray) -> bool:
    """Whether values are 0, 1, 2 and so on, or 1, 2, 3."""
    return bool(len(values) and values[0] in (0, 1) and (np.diff(values) == 1).all())


def starts_with_numbering(values: np.ndarray, place: str, line: str) -> bool:
    """Whether the first frame of (frame, cell) values only counts the cells, as pandas does.

    Other numbers that could be the cells' ids are refused. `line` is `row` or `column`.
    """
    has_value = np.isfinite(values[0])
    first, rest = values[0, has_value], values[1:1001, has_value]
    rest = rest[np.nan_to_num(rest).any(axis=1)]
    if not (len(first) and len(rest) > 1 and (first >= 0).all() and _are_ids(first)):
        return False
    is_only_whole = np.nan_to_num(rest % 1).any(axis=1).all()
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    is_outside = np.abs(first - np.clip(first, low, high)) > np.maximum((high - low) / 10, 1)
    is_rising = (np.diff(first) > 0).all()
    is_unlike_a_frame = is_only_whole or (is_rising and is_outside.mean() > 0.5)
    if len(first) == 1:
        is_doubtful = is_only_whole and counts(first)
    elif counts(values[0]) and (is_unlike_a_frame or len(first) > 5):
        return True
    else:
        is_doubtful = is_unlike_a_frame or counts(first)
    if is_doubtful:
        shown = ", ".join(f"{value:g}" for value in first[:8])
        raise InputError(
            f"{place}: its first {line}, {shown}, could be a header or a frame. Give the cells "
            f"names such as `cell1`: in place of that {line} if it is a header, or else before it."
        )
    return False


def _are_ids(values: np.ndarray) -> bool:
    return bool((values == values.round()).all()) and len(np.unique(values)) == len(values)


def _is_value(cell: str) -> bool:
    return is_number(cell) and cell.lower() not in MISSING


def _is_word(cell: str) -> bool:
    return not (is_number(cell) or cell.lower() in MISSING or re.match(r"#[A-Z/0]+[!?]", cell))


def _header(rows: list[list[str]], width: int, *, has_titles: bool) -> list[list[str]]:
    """The rows that span the numbers just above the last one, which is the first of numbers."""
    *above, first = rows
    if not has_titles and width > 2 and (_is_word(first[0]) or first[0] in ("0", "1")):
        above = [[""] * (len(row) == width - 1) + row for row in above]  # R's row names have none
    numeric = [at for at, cell in enumerate(first[:width]) if not _is_word(cell)]

    def spans(row: list[str]) -> bool:
        return len(row) >= width and 2 * sum(bool(row[at]) for at in numeric) >= len(numeric)

    header = [row[:width] for row in takewhile(spans, reversed(above))][::-1]
    return [row for row in header[:-1] if sum(map(bool, row)) > 1] + header[-1:]


def _is_header_of_numbers(
    rows: list[list[str]], has_header: bool, is_title: Callable[[str], bool]
) -> bool:
    """Whether the first of these rows is a header, as `time,0,1,2` and `,0,1,2` are."""
    if len(rows) < 2:
        return False
    has_corner = rows[0][0].lower() in MISSING
    ids = _plain_numbers(rows[0][has_corner:])
    if not (len(ids) and (_are_ids(ids) or (np.diff(ids) > 0).all())):
        return False
    words = [pair for pair in zip(*rows[:2], strict=False) if _is_word(pair[0])]
    if any(is_title(word) or (is_number(below) and not has_header) for word, below in words):
        return not has_header or counts(ids)
    # The corner is empty above an index, whose values rise unless they are text.
    index = _plain_numbers([row[0] for row in rows[1:]])
    has_index = (np.diff(index) > 0).all() and (len(index) > 1 or _is_word(rows[1][0]))
    return has_corner and not has_header and bool(counts(ids) or has_index)


def _plain_numbers(cells: list[str]) -> np.ndarray:
    values = pd.to_numeric(pd.Series([cell.replace(",", ".") for cell in cells]), errors="coerce")
    return values.dropna().to_numpy(float)


def _check_widths(cells: Cells, width: int, place: str) -> None:
    if (is_short := cells.widths < width).any():
        raise InputError(
            f"{place}: line {cells.lines[is_short][0]} has {cells.widths[is_short][0]} cells, and "
            f"others have {width}. Complete it, or delete it."
        )
    for at in range(width, cells.widths.max()):
        if any(beyond := cells.block([at]).to_pylist()):
            raise InputError(
                f"{place}: line {cells.lines[np.flatnonzero(beyond)[0]]} has a value beyond column "
                f"{width}, where the first rows have none. Name that column, or delete the value."
            )
