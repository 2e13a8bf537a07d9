"""A table's cells as text. They stay in Arrow arrays, since a string for each would be slow."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

HEAD_ROWS = 100  # a header is looked for among this many
MAX_BYTES = 2**28

Rows = list[tuple[int, list[str]]]  # each row that is not empty, with its line number


class Cells(NamedTuple):
    """Rows that are not empty, as one array of text, so that no cell is a Python object."""

    text: pa.Array  # every cell, without surrounding spaces
    starts: np.ndarray  # where each row's first cell is in `text`
    widths: np.ndarray
    lines: np.ndarray
    stride: int = 1  # from a cell to the next in its row

    @classmethod
    def of(cls, text: pa.Array, widths: np.ndarray, lines: Iterable[int]) -> "Cells":
        """The cells of an array of trimmed text, which holds one row after another."""
        starts = np.cumsum(widths) - widths
        is_filled = np.logical_or.reduceat(np.asarray(pc.binary_length(text)) > 0, starts)
        return cls(text, starts, widths, np.asarray(lines)).take(is_filled)

    @classmethod
    def of_columns(cls, text: pa.Array, width: int, first_line: int) -> "Cells":
        """The cells of an array of trimmed text, which holds one column after another."""
        rows = np.arange(len(text) // width)
        is_filled = np.logical_or.reduce(np.asarray(pc.binary_length(text)).reshape(width, -1) > 0)
        cells = cls(text, rows, np.full(len(rows), width), rows + first_line, len(rows))
        return cells if is_filled.all() else cells.take(is_filled)

    @classmethod
    def of_rows(cls, rows: Rows) -> "Cells":
        """The cells of rows that a library has already split."""
        lists = pa.array([cells for _, cells in rows], pa.large_list(pa.large_string()))
        return cls.of(lists.flatten(), lists.value_lengths().to_numpy(), [at for at, _ in rows])

    def take(self, rows: np.ndarray | slice) -> "Cells":
        """Some of the rows."""
        return self._replace(
            starts=self.starts[rows], widths=self.widths[rows], lines=self.lines[rows]
        )

    def rows(self) -> Rows:
        """All rows as Python lists."""
        places = zip(self.lines.tolist(), self.starts, self.widths, strict=True)
        return [
            (line, self.text.take(start + self.stride * np.arange(width)).to_pylist())
            for line, start, width in places
        ]

    def block(self, columns: Iterable[int], order: Literal["C", "F"] = "C") -> pa.Array:
        """The cells of these columns, in NumPy's `order`; empty where a row stops short."""
        columns = np.asarray(columns, int)
        n_rows, is_by_column = len(self.starts), order == "F" or len(columns) == 1
        is_run = self.stride > 1 and n_rows and self.starts[-1] - self.starts[0] == n_rows - 1
        if is_run and is_by_column and columns.max() < self.widths[0]:  # each is in one piece
            parts = [self.text.slice(self.starts[0] + self.stride * at, n_rows) for at in columns]
            return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
        places = np.add(self.starts[:, None], self.stride * columns, order=order).ravel(order)
        if not len(places) or columns.max() < self.widths.min():
            return self.text.take(places)
        is_absent = (columns >= self.widths[:, None]).ravel(order)
        return self.text.take(pa.array(places, mask=is_absent)).fill_null("")


@dataclass
class Grid:
    """One text file, worksheet or Parquet table, with every cell as text.

    Only `head` is read at first, so that a large file in the wrong role is refused quickly. Take
    `rows` or `frame` for a small table, and `cells` for a large one. Rows may differ in length. A
    workbook's numbers are spelled `7` and `22.5`, its dates `2026-03-01`, and its errors `#DIV/0!`.
    """

    path: Path
    head: Rows  # the first rows that are not empty
    load: Callable[[], Cells]
    name: str = ""  # the worksheet's
    separator: str = ""  # a text file's; a space stands for any run of spaces
    n_titles: int = 0  # the first rows that cannot be data: `# ` lines, or Parquet's column names
    is_hidden: bool = False

    @cached_property
    def cells(self) -> Cells:
        """Every row that is not empty."""
        return self.load()

    @cached_property
    def rows(self) -> Rows:
        """The same as Python lists, each with its line number."""
        return self.cells.rows()

    def frame(self) -> pd.DataFrame:
        """The same with columns counted from 0 and lines as the index, as `numbers` takes it."""
        width = max(len(cells) for _, cells in self.rows)
        rows = [cells + [""] * (width - len(cells)) for _, cells in self.rows]
        frame = pd.DataFrame(rows, self.cells.lines, dtype=object)
        frame.attrs = {"path": self.place, "separator": self.separator}
        return frame

    @property
    def place(self) -> str:
        """The file and worksheet, for messages."""
        return f"{self.path}, worksheet {self.name!r}" if self.name else str(self.path)
