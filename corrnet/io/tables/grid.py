"""The raw cells of a text file or worksheet, before any row is taken as the header."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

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
    def of(cls, rows: pa.Array, lines: Iterable[int]) -> "Cells":
        """The cells in an array that has a list of trimmed text for each row."""
        text, bounds = rows.flatten(), rows.offsets.to_numpy()
        cells = cls(text, bounds[:-1], np.diff(bounds), np.asarray(lines))
        is_filled = np.diff(_ends(text)[bounds]) > 0
        return cells if is_filled.all() else cells.take(is_filled)

    @classmethod
    def of_columns(cls, text: pa.Array, width: int, first_line: int = 1) -> "Cells":
        """The cells of an array of trimmed text, which holds one column after another."""
        rows = np.arange(len(text) // width)
        cells = cls(text, rows, np.full(len(rows), width), rows + first_line, len(rows))
        ends = _ends(text)
        is_filled = np.logical_or.reduce((ends[1:] > ends[:-1]).reshape(width, -1))
        return cells if is_filled.all() else cells.take(is_filled)

    @classmethod
    def of_rows(cls, rows: Rows) -> "Cells":
        """The cells of rows that a library has already split."""
        lists = pa.array([cells for _, cells in rows], pa.large_list(pa.large_string()))
        return cls.of(lists, [line for line, _ in rows])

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
        columns, starts = np.asarray(columns, int), self.starts
        if not len(starts) or columns.max() >= self.widths.min():
            places = (starts[:, None] + self.stride * columns).ravel(order)
            is_absent = (columns >= self.widths[:, None]).ravel(order)
            return self.text.take(pa.array(places, mask=is_absent)).fill_null("")
        is_run = self.stride > 1 and starts[-1] - starts[0] == len(starts) - 1
        if is_run and (order == "F" or len(columns) == 1):  # they already lie side by side
            parts = [self.text.slice(starts[0] + self.stride * at, len(starts)) for at in columns]
            return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
        return self.text.take((starts[:, None] + self.stride * columns).ravel(order))


def _ends(text: pa.Array) -> np.ndarray:
    """The offsets at which an array's cells begin and end, without a copy."""
    if not len(text):
        return np.zeros(1, np.int64)
    return np.frombuffer(text.buffers()[1], np.int64)[text.offset : text.offset + len(text) + 1]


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
