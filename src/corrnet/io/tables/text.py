"""Text tables, with commas, semicolons, tabs, bars or runs of spaces between the cells."""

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

from corrnet.errors import InputError
from corrnet.io.tables.grid import HEAD_ROWS, MAX_BYTES, Cells, Grid, Rows

SEPARATORS = "\t;|,"  # the comma is last, because it may be a decimal one
HEAD_CHARACTERS = 2**19
DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)  # Excel's way to name the separator
COMMENT = re.compile(r"[#%]+ |#(?![A-Z/0]+[!?]|N/A)(?=[A-Za-z])")  # but not `#DIV/0!`
SPACED_DECIMAL_COMMAS = re.compile(r"\s*-?\d+,[\deE+-]+( +-?\d+,[\deE+-]+)+\s*")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a file that users type."""
    with _opened(path, limit) as file:
        return file.read()


def text_grid(path: Path, has_header: Callable[[Rows], bool] | None = None) -> Grid:
    """A text file split at its likeliest separator, or at the one that shows the wanted header."""
    lines: list[str] = []
    with _opened(path, MAX_BYTES) as file:
        size = 0
        for line in file:
            lines.append(line)
            size += len(line)
            if size > HEAD_CHARACTERS and (len(lines) > 7 or size > 8 * HEAD_CHARACTERS):
                break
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
        load = partial(_cells, path, separator, top)
        n_titles = len(_rows(top, separator, path))
        return Grid(path, _rows(top + body, separator, path), load, "", separator, n_titles)

    separators = [declared[1]] if declared else _ranked(body, path)
    # A header of one word says nothing for spaces, which its cells may hold.
    for separator in sorted(separators, key=" ".__eq__) if has_header else ():
        grid = split_at(separator)
        wide = [row for row in grid.head if len(row[1]) > 1]
        if has_header and has_header(grid.head if separator == separators[0] != " " else wide):
            return grid
    if has_header and has_header((grid := split_at(",")).head):
        return grid
    return split_at(separators[0])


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


def _cells(path: Path, separator: str, top: list[str]) -> Cells:
    """The whole file, with `top` in place of its first lines."""
    text = read_text(path)
    if top:
        text = "".join(top) + "".join(text.split("\n", len(top))[len(top) :])
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    cells = Cells.of(rows, np.arange(1, len(rows) + 1))
    if '"' not in text:
        return cells
    # Quotes that only wrap whole cells, as R's do, need no parser.
    bare = pc.ascii_trim(cells.text, '"')
    removed = pc.subtract(pc.binary_length(cells.text), pc.binary_length(bare)).to_numpy()
    is_wrapped = pc.and_(pc.starts_with(cells.text, '"'), pc.ends_with(cells.text, '"'))
    if removed.sum() == text.count('"') and np.array_equal(removed, 2 * np.asarray(is_wrapped)):
        return Cells.of(pa.LargeListArray.from_arrays(rows.offsets, bare), range(1, len(rows) + 1))
    parsed = _rows(io.StringIO(text).readlines(), separator, path)
    if parsed and text.count('"') % 2 and any("\n" in cell for cell in parsed[-1][1]):
        raise InputError(f"{path}: a quote is never closed, and hides the last rows. Remove it.")
    return Cells.of_rows(parsed)
