"""Workbooks: XLSX, XLS and ODS."""

import io
import re
import zipfile
from functools import lru_cache, partial
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from corrnet.errors import InputError, reading
from corrnet.io.tables.cells import HEAD_ROWS, MAX_BYTES, Cells, Grid, Rows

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
