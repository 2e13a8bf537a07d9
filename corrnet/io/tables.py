"""The one reader of tables: text, workbooks, Parquet and MATLAB.

`grids` gives a file's cells as text, `read_table` finds the header among them, and `numbers`
converts a column. Cells stay in Arrow arrays, since a Python string for each would be slow.
"""

import codecs
import csv
import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain, repeat, takewhile
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from corrnet.errors import InputError, reading, refuse
from corrnet.io.containers import arrays_in, holds_arrays
from corrnet.io.labels import column_name, labels
from corrnet.io.recording import Note
from corrnet.io.stored import StoredArray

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


# Cells as numbers or as labels, without a Python object for each.


MISSING = ("", "nan", "na", "n/a", "#n/a", "none", "null", "<na>", "-")
PLAIN = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)"
NUMBER = re.compile(
    rf"[+\N{{MINUS SIGN}}-]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)(e[+-]?\d+)?|{PLAIN}", re.I
)


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, in any of the usual ways, or as NaN."""
    return NUMBER.fullmatch(cell) is not None


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as numbers, NaN where it is empty. Decimal commas are read if certain."""
    cells = table[column]
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(float, na_value=np.nan)
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).where(cells.notna(), "").astype(str)
    text = pa.array(cells, pa.large_string()).fill_null("")
    path, separator = table.attrs.get("path"), table.attrs.get("separator", "")
    return as_numbers(text, separator, lambda row: f"{path}, line {table.index[row]}: `{column}`")


def as_numbers(cells: pa.Array, separator: str, place: Callable[[int], str]) -> np.ndarray:
    """Text as numbers; `place` says where the cell at a position is, for messages."""
    if (values := _cast(cells)) is not None:
        return values
    text = pc.ascii_lower(cells)
    text = pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), "nan", text)
    if (values := _cast(text)) is not None:
        return values
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    if _has(text, " ") or _has(text, "'"):
        text = _without(text, "[ ']", r"[+-]?\d{1,3}([ ']\d{3})+([.,]\d+)?")
    if _has(text, ","):
        text = _with_points(text, separator, place)
    if (values := _cast(text)) is not None:
        return values
    text = pc.if_else(pc.equal(text, "true"), "1", pc.if_else(pc.equal(text, "false"), "0", text))
    if (row := pc.index(_matches(text, PLAIN), False).as_py()) >= 0:
        raise InputError(f"{place(row)} is {cells[row].as_py()[:80]!r}; expected a number.")
    return np.array(pc.cast(text, pa.float64()))


def coded(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The distinct `labels` in a column, and before them each row's position among those."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    merged, names = pd.factorize(labels(np.asarray(distinct)))
    return merged[codes], np.asarray(names, str)


def _with_points(text: pa.Array, separator: str, place: Callable[[int], str]) -> pa.Array:
    """Commas are dropped where they mark thousands, and else become decimal points."""
    has_point = _has(text, ".")
    if separator == ";" and not has_point:  # between semicolons, a single comma is a decimal one
        is_grouped = pc.max(pc.count_substring(text, ",")).as_py() > 1
    else:
        grouped = _matches(text, r"[+-]?[1-9]\d{0,2},\d{3}")
        may_be_grouped = separator != ";" and pc.any(grouped).as_py()
        is_grouped = (may_be_grouped and has_point) or pc.any(_matches(text, ".*,.*[.,].*")).as_py()
        if may_be_grouped and not is_grouped and grouped.equals(pc.match_substring(text, ",")):
            row = pc.index(grouped, True).as_py()
            raise InputError(
                f"{place(row)} is {text[row].as_py()!r}, in which the comma could mark thousands "
                "or decimals. Write numbers with a decimal point and no grouping."
            )
    if is_grouped:
        return _without(text, ",", r"[+-]?\d{1,3}(,\d{3})+(\.\d+)?")
    if has_point:
        text = _without(text, r"\.", r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
    return pc.replace_substring(text, ",", ".")


def _cast(text: pa.Array) -> np.ndarray | None:
    try:
        # In parts, because the library goes on slowly to the end after a failure.
        parts = [pc.cast(text[at : at + 2**16], pa.float64()) for at in range(0, len(text), 2**16)]
    except pa.ArrowInvalid:
        return None
    return np.concatenate([np.zeros(0), *map(np.asarray, parts)])


def _has(text: pa.Array, part: str) -> bool:
    return bool(pc.any(pc.match_substring(text, part)).as_py())


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def _without(text: pa.Array, mark: str, pattern: str) -> pa.Array:
    return pc.if_else(_matches(text, pattern), pc.replace_substring_regex(text, mark, ""), text)


# Tables in MATLAB, NumPy and HDF5 files: vectors of one length, side by side.


Group = tuple[str, int]  # a struct's name, empty at the top level, and its vectors' length


def vector_groups(
    arrays: dict[str, StoredArray], fits: Callable[[list[str]], bool]
) -> dict[Group, dict[str, str]]:
    """The groups of vectors that make the wanted table, each as its columns' arrays."""
    groups: dict[Group, dict[str, str]] = {}
    for name, array in arrays.items():
        if (size := math.prod(array.shape)) and size == max(array.shape, default=1):
            struct, _, last = name.rpartition(".")
            columns = groups.setdefault((struct, size), {})
            columns |= dict.fromkeys([column_name(last), column_name(name)], name)
    found = {group: columns for group, columns in groups.items() if fits(list(columns))}
    if any(size > 1 for _, size in found):  # a single value is a setting, and no table
        found = {group: columns for group, columns in found.items() if group[1] > 1}
    if len(found) > 1:
        return found
    # Other structs add their vectors of that length, under their full names.
    for group in found or dict.fromkeys(("", size) for _, size in groups):
        others = [each for (_, size), each in groups.items() if size == group[1]]
        full = {column_name(name): name for each in others for name in each.values()}
        if fits(list(columns := full | found.get(group, {}))):
            return {group: columns}
    return found


def vector_tables(
    path: Path, required: str, fits: Callable[[list[str]], bool]
) -> Iterator[tuple[str, pd.DataFrame, list[Note]]]:
    """Each struct that holds the wanted table: its name, the table, and what it does not use."""
    arrays = arrays_in(path)
    if not (groups := vector_groups(arrays, fits)):
        found = ", ".join(f"{name} {each.shape}" for name, each in list(arrays.items())[:12])
        raise InputError(
            f"{path}: found no vectors of one length named {required}. It holds "
            f"{found or 'no arrays'}. Save the columns as vectors, side by side or in one struct."
        )
    for (struct, size), columns in groups.items():
        values = {name: arrays[name].read().ravel() for name in set(columns.values())}
        table = pd.DataFrame(
            {column: _native(values[name]) for column, name in columns.items()},
            pd.RangeIndex(1, size + 1),
        )
        members = [name for name in arrays if name.rpartition(".")[0] == struct]
        is_other = [
            name not in values and 1 < math.prod(arrays[name].shape) == max(arrays[name].shape)
            for name in members
        ]
        reason = f"not used: in {path.name}, its length is not that of the table, {size}"
        notes = Note.listing("column", reason, np.array(is_other, bool), np.array(members))
        yield struct.rpartition(".")[2], table, notes


def _native(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8")
    if values.dtype.kind == "U":  # MATLAB pads the rows of a matrix of characters
        return np.char.strip(values)
    return values.astype(values.dtype.newbyteorder("="), copy=False)


# Parquet tables.


MAX_CELLS = 2**28
HEAD_CELLS = 2**15


def parquet_table(path: Path, *, only_head: bool = False) -> pd.DataFrame:
    """The columns under the file's own names; an index that is more than a count comes first."""
    from pyarrow import parquet  # slow to import

    with reading(path), parquet.ParquetFile(path) as file:
        n_rows, n_columns = file.metadata.num_rows, file.metadata.num_columns
        if n_rows * n_columns > MAX_CELLS:
            raise InputError(
                f"{path}: has {n_rows:,} rows and {n_columns:,} columns; the limit is "
                f"{MAX_CELLS:,} cells. Split it."
            )
        if only_head and n_rows:
            table = next(file.iter_batches(min(max(HEAD_CELLS // n_columns, 8), 99))).to_pandas()
            saved = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            for each in saved:  # a range is saved as its ends, which fit only the whole table
                if isinstance(each, dict):
                    whole = pd.RangeIndex(each["start"], each["stop"], each["step"])
                    table.index = whole[: len(table)].rename(each["name"])
        else:
            table = file.read().to_pandas()
    index = table.index
    if any(index.names) or not (isinstance(index, pd.RangeIndex) and index.start == 0):
        names = ["" if name is None else name for name in index.names]
        repeated = [name for name in names if name in table.columns]
        levels = index.to_frame(index=False).set_axis(names, axis=1).drop(columns=repeated)
        table = pd.concat([levels, table.reset_index(drop=True)], axis=1)
    return table.set_axis([str(name).strip() for name in table.columns], axis=1)


def parquet_grid(path: Path) -> Grid:
    """The names of the columns as line 0, and then the rows."""
    first = parquet_table(path, only_head=True)
    rows = [list(first), *(list(map(_cell, row)) for row in first.to_numpy(object))]
    head = [(line, cells) for line, cells in enumerate(rows) if any(cells)]
    return Grid(path, head, lambda: _cells(parquet_table(path), path), n_titles=1)


def plain_column(column: pd.Series) -> pd.Series:
    """A column with dates as text and durations as seconds."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind != "M":
        return column
    codes, dates = pd.factorize(column)
    texts = pd.Index([str(date).removesuffix(" 00:00:00") for date in dates])
    return pd.Series(pd.Categorical.from_codes(codes, texts), column.index)


def _cells(table: pd.DataFrame, path: Path) -> Cells:
    with reading(path):
        parts = [
            part
            for name, column in table.items()
            for part in (pa.array([name], pa.large_string()), _text(plain_column(column)))
        ]
    return Cells.of_columns(pa.concat_arrays(parts), table.shape[1], first_line=0)


def _text(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float if column.dtype.kind == "f" or column.hasnans else None)
        return pc.cast(pa.array(values), pa.large_string())
    return pa.array(map(_cell, column), pa.large_string())


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, pd.Timedelta):
        value = value.total_seconds()
    text = str(value).strip().removesuffix(" 00:00:00")
    return text.removesuffix(".0") if isinstance(value, float) else text


# Text tables, with commas, semicolons, tabs, bars or runs of spaces between the cells.


SEPARATORS = "\t;|,"  # the comma is last, because it may be a decimal one
HEAD_CHARACTERS = 2**17
MAX_PARSED_COLUMNS = 4000  # Arrow is slow with more
DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)  # Excel's way to name the separator
COMMENT = re.compile(r"[#%]+ |#(?![A-Z/0]+[!?]|N/A)(?=[A-Za-z])")  # but not `#DIV/0!`
SPACED_DECIMAL_COMMAS = re.compile(r"\s*-?\d+,[\deE+-]+( +-?\d+,[\deE+-]+)+\s*")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a file that users type."""
    with _opened(path, limit) as file:
        text = file.read()
    _check_no_nul(text, path)
    return text


def text_grid(path: Path, has_header: Callable[[Rows], bool] | None = None) -> Grid:
    """A text file split at its likeliest separator, or at the one that shows the wanted header."""
    lines: list[str] = []
    with _opened(path, MAX_BYTES) as file:
        size = 0
        for line in file:
            lines.append(line)
            size += len(line)
            is_long = size > HEAD_CHARACTERS and (len(lines) > 7 or size > 32 * HEAD_CHARACTERS)
            if is_long or len(lines) > 20 * HEAD_ROWS:
                break
    _check_no_nul("".join(lines), path)
    declared = DECLARED.fullmatch(lines[0]) if lines else None
    if declared:
        lines[0] = "\n"
    opening = list(takewhile(lambda line: line.isspace() or COMMENT.match(line), lines))
    titles = [COMMENT.sub("", line, count=1) for line in opening]
    filled = [number for number, line in enumerate(lines) if line.strip(" \n" + SEPARATORS)]
    body = lines[len(titles) : filled[HEAD_ROWS] if len(filled) > HEAD_ROWS else None]

    def split_at(separator: str) -> Grid:
        rows = _rows(body, separator, path)
        width = len(rows[-1][1]) if rows else 0
        top = [_resplit(title, separator, width) for title in titles]
        load = partial(_cells_of_text, path, separator, top)
        n_titles = len(_rows(top, separator, path))
        return Grid(path, _rows(top + body, separator, path), load, "", separator, n_titles)

    separators = [declared[1]] if declared else _ranked(body, path)
    likeliest = split_at(separators[0])
    if not has_header:
        return likeliest
    for separator in separators:
        if separator == separators[0] or any(separator in line for line in body):
            grid = likeliest if separator == separators[0] else split_at(separator)
            # A single word says nothing for spaces, or for a separator that the rows do not share.
            is_trusted = separator == separators[0] != " "
            if has_header([row for row in grid.head if is_trusted or len(row[1]) > 1]):
                return grid
    is_one_column = likeliest.separator == " " and has_header((grid := split_at(",")).head)
    return grid if is_one_column else likeliest


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[io.TextIOBase]:
    try:
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{path}: found {size:,} bytes; the limit is {limit:,}.")
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8').") from None


def _check_no_nul(text: str, path: Path) -> None:
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(
            f"{path}, line {line}: has a NUL byte; expected UTF-8 text. If the file was cut off "
            "while it was written or copied, restore it. Otherwise save it as UTF-8 ('CSV UTF-8')."
        )


def _ranked(lines: list[str], path: Path) -> list[str]:
    """The separators, with the one that splits the most rows, and the most evenly, first."""
    lines = [line for line in lines if not line.isspace()]
    if lines and SPACED_DECIMAL_COMMAS.fullmatch(lines[-1]):
        return [" ", ","]

    def score(separator: str) -> tuple[bool, int, int]:
        if not any(separator in line for line in lines):
            return False, 0, 0
        widths = [len(cells) for _, cells in _rows(lines, separator, path) if len(cells) > 1]
        if 2 * len(widths) < len(lines):
            return False, 0, 0
        return separator != " ", len(widths), max(Counter(widths).values())

    scores = {separator: score(separator) for separator in SEPARATORS + " "}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return ranked if any(scores[ranked[0]]) else [",", *ranked]  # one column


def _resplit(title: str, separator: str, width: int) -> str:
    """`numpy.savetxt` writes a header as it is given, whatever separates the numbers."""
    names = re.split(r"\s*[,;\t|]\s*" if re.search(r"[,;\t|]", title) else " +", title.strip())
    if len(names) != width or (separator != " " and separator in title):
        return title
    return separator.join(name.replace(separator, "_") for name in names) + "\n"


def _rows(lines: list[str], separator: str, path: Path) -> Rows:
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        if any('"' in line for line in lines):
            raise InputError(
                f"{path}, line {reader.line_num}: a cell has no end. Check its quotes."
            ) from None
        # A long line, and the wrong separator for it.
        rows = [(number, line.strip().split(separator)) for number, line in enumerate(lines, 1)]
    return [(line, cells) for line, cells in rows if any(cells)]


def _cells_of_text(path: Path, separator: str, top: list[str]) -> Cells:
    """The whole file, with `top` in place of its first lines."""
    text = read_text(path)
    if top:
        text = "".join(top) + "".join(text.split("\n", len(top))[len(top) :])
    if cells := _rectangle(text, separator):
        return cells
    if '"' not in text:
        return _split(text, separator)
    parsed = _rows(io.StringIO(text).readlines(), separator, path)
    if parsed and text.count('"') % 2 and any("\n" in cell for cell in parsed[-1][1]):
        raise InputError(f"{path}: a quote is never closed, and hides the last rows. Remove it.")
    return Cells.of_rows(parsed)


def _split(text: str, separator: str) -> Cells:
    """The cells of a text without quotes, however its rows differ in length."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    cells = _trimmed(rows.flatten(), text)
    return Cells.of(cells, rows.value_lengths().to_numpy(), np.arange(1, len(rows) + 1))


def _rectangle(text: str, separator: str) -> Cells | None:
    """The cells if each line has as many as the first: ten times quicker than `csv` gives them."""
    # Arrow takes a quote after a space as text.
    if separator == " " or not separator.isascii() or ('"' in text and f'{separator} "' in text):
        return None
    names = list(map(str, range(text.count(separator, 0, max(text.find("\n"), 0)) + 1)))
    if not 1 < len(names) < MAX_PARSED_COLUMNS:
        return None
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in text and len(table) != text.count("\n") + (text[-1] != "\n"):
        return None  # a cell of two lines would shift their count
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    return Cells.of_columns(_trimmed(cells, text), len(names), first_line=1)


def _trimmed(cells: pa.Array, text: str) -> pa.Array:
    has_spaces = " " in text or "\t" in text or not text.isascii()
    return pc.utf8_trim_whitespace(cells) if has_spaces else cells


# Workbooks: XLSX, XLS and ODS.


MAX_CELLS_OF_WORKBOOK = 2**25
HEAD_BYTES = 2**20  # of a worksheet's XML; the library would parse all of it for its first rows
EMPTY_VALUES = (b"<v/>", b"<v />", b"<v></v>", b"</f></c>", b"/></c>")  # as XLSX spells them


def workbook_grids(path: Path) -> list[Grid]:
    """Each worksheet that is not empty."""
    with reading(path):
        status = path.stat()
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return list(_worksheets(path, state))


@lru_cache(maxsize=2)  # a workbook is slow to parse, and is asked for several times
def _worksheets(path: Path, _state: tuple[int, ...]) -> list[Grid]:
    found = []
    # Given a path, the library would go by its suffix.
    with CalamineWorkbook.from_filelike(_shortened(path)) as book:
        for each in book.sheets_metadata:
            if each.typ != SheetTypeEnum.WorkSheet:
                continue
            if head := _rows_of_worksheet(book, each.name, path, 10 * HEAD_ROWS)[:HEAD_ROWS]:
                load = partial(_cells_of_worksheet, each.name, path)
                is_hidden = each.visible != SheetVisibleEnum.Visible
                found.append(Grid(path, head, load, each.name, is_hidden=is_hidden))
    return found


def _shortened(path: Path) -> io.BytesIO:
    """The workbook with only the first rows of large worksheets, which may never be needed."""
    if not zipfile.is_zipfile(path):
        return io.BytesIO(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_BYTES:
            raise InputError(
                f"{path}: unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}. Save the table "
                "as CSV or Parquet."
            )
        if size < HEAD_BYTES:
            return io.BytesIO(path.read_bytes())
        with zipfile.ZipFile(shortened := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                content = archive.read(name)
                # The merged cells are listed after the last row, and are kept.
                cut, last = content.find(b"</row>", HEAD_BYTES), content.rfind(b"</row>")
                copy.writestr(name, content if cut < 0 else content[:cut] + content[last:])
    shortened.seek(0)
    return shortened


def _cells_of_worksheet(name: str, path: Path) -> Cells:
    with reading(path), path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if zipfile.is_zipfile(path):
            _check_saved_values(path, name)
        return Cells.of_rows(_rows_of_worksheet(book, name, path))


def _rows_of_worksheet(
    book: CalamineWorkbook, name: str, path: Path, n_rows: int | None = None
) -> Rows:
    """The first rows, or all, with a merged cell's value in each of the cells that it covers."""
    can_merge = not _is_open_document(path)
    sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
    merges = (sheet.merged_cell_ranges or []) if can_merge else []
    if not sheet.start or not sheet.end:
        return []
    if sheet.height * sheet.width > MAX_CELLS_OF_WORKBOOK:
        raise InputError(
            f"{path}: the worksheet {sheet.name!r} spans {sheet.height:,} rows and "
            f"{sheet.width:,} columns; the limit is {MAX_CELLS_OF_WORKBOOK:,} cells. Delete stray "
            "cells, or save it as CSV."
        )
    top, left = sheet.start
    values = sheet.to_python(nrows=n_rows, preserve_errors=True)
    rows = [list(map(_text_of_value, row)) for row in values]
    for (first, start), (last, stop) in merges:
        if first < top or start < left or not (merged := rows[first - top : last - top + 1]):
            continue
        if len(merged) == 1 and sum(map(bool, merged[0])) == 1:
            continue  # a title or remark, centred across the table
        columns = slice(start - left, stop - left + 1)
        for row in merged:
            row[columns] = merged[0][columns][:1] * len(row[columns])
    return [(line, cells) for line, cells in enumerate(rows, top + 1) if any(cells)]


def _text_of_value(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, CellError):
        return value.value
    return str(value).strip().removesuffix(" 00:00:00")


def _is_open_document(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def _parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The member of an XLSX file that holds each worksheet."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _check_saved_values(path: Path, name: str) -> None:
    """Refuse the cells that the library would give as empty or zero, though they are not."""
    with zipfile.ZipFile(path) as archive:
        if _is_open_document(path):
            if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
                raise InputError(f"{path}: has merged rows. Unmerge them, or save it as XLSX.")
            return
        part = _parts(archive).get(name)
        if not part or b"</f>" not in (content := archive.read(part)):
            return
        # Programs that cannot calculate save nothing or 0, and ask for a calculation on opening.
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    is_pending = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book)
    if not (is_pending or any(mark in content for mark in EMPTY_VALUES)):
        return
    for cell in ElementTree.fromstring(content).iterfind(".//{*}c[{*}f]"):
        value = cell.findtext("{*}v")
        if (is_pending and value == "0") or not (value or cell.get("t") == "str"):
            raise InputError(
                f"{path}, worksheet {name!r}: the formula in cell {cell.get('r')} has no saved "
                "value. Open the workbook in a spreadsheet program, recalculate it, and save it."
            )


# Which kind of table a file is, by its content, and its raw cells.


OLD_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")
CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1f]")
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def table_kind(path: Path) -> str | None:
    """`text`, `workbook` or `Parquet`; None for any other file, or a folder."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
        if start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                return "workbook" if WORKBOOK_MEMBERS & set(archive.namelist()) else None
    except (OSError, zipfile.BadZipFile):
        return None
    if start.startswith(OLD_OFFICE):
        return "workbook"
    if start.startswith(b"PAR1\x15"):
        return "Parquet"
    # UTF-16 and text with stray NUL bytes count as text, so that their messages say what to do.
    if b"\0" not in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "text"
    return None if CONTROL_BYTE.search(start) or holds_arrays(path) else "text"


def is_table(path: Path) -> bool:
    """Whether a file is text of any sort, a workbook or Parquet."""
    return table_kind(path) is not None


def grids(path: Path, has_header: Callable[[Rows], bool] | None = None) -> list[Grid]:
    """The cells of a text or Parquet file, or of each worksheet; none if it is empty.

    `has_header` says whether a file's first rows hold the header that is wanted, and so helps to
    choose a text file's separator.
    """
    kind = table_kind(path)
    if kind == "workbook":
        return workbook_grids(path)
    grid = parquet_grid(path) if kind == "Parquet" else text_grid(path, has_header)
    return [grid] if grid.head else []


# Tables with a header, as people save them: with titles, totals and several worksheets.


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
