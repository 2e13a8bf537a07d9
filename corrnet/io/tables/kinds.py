"""Which kind of table a file is, by its content, and its raw cells."""

import codecs
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

from corrnet.io.containers import holds_arrays
from corrnet.io.tables.cells import Grid, Rows
from corrnet.io.tables.parquet import parquet_grid
from corrnet.io.tables.text import text_grid
from corrnet.io.tables.workbooks import workbook_grids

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
