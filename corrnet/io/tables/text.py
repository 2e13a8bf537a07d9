"""Text files, and tables with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from corrnet.errors import InputError
from corrnet.io.tables.cells import HEAD_ROWS, MAX_BYTES, Cells, Grid, Rows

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
