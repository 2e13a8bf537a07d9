"""Workbooks: XLSX, XLS and ODS."""

import io
import re
import zipfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from corrnet.errors import InputError, reading
from corrnet.io.tables.grid import HEAD_ROWS, MAX_BYTES, Cells, Grid, Rows

HEAD_BYTES = 2**21
MAX_CELLS = 2**25
FORMULA = re.compile(rb"<c ([^>]*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?</c>")


def workbook_grids(path: Path) -> list[Grid]:
    """Each worksheet that is not empty."""
    with reading(path), _opening(path) as book:
        shown = {
            each.name: each.visible == SheetVisibleEnum.Visible
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
        }
        heads = {name: _rows(book, name, path, is_head=True)[:HEAD_ROWS] for name in shown}
    return [
        Grid(path, head, partial(_cells, path, name), name, is_hidden=not shown[name])
        for name, head in heads.items()
        if head
    ]


def _opening(path: Path) -> CalamineWorkbook:
    """The workbook with only the first rows of large worksheets, which would be parsed whole."""
    if not zipfile.is_zipfile(path):
        return _whole(path)
    with zipfile.ZipFile(path) as archive:
        if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_BYTES:
            raise InputError(
                f"{path}: unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}. Save the table "
                "as CSV or Parquet."
            )
        if size < HEAD_BYTES or not (worksheets := _parts(archive).values()):
            return _whole(path)
        with zipfile.ZipFile(shortened := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                with archive.open(name) as member:
                    content = member.read(HEAD_BYTES if name in worksheets else -1)
                    if b"</sheetData>" not in content and (end := content.rfind(b"</row>")) > 0:
                        content = content[:end] + b"</row></sheetData></worksheet>"
                    else:
                        content += member.read()
                copy.writestr(name, content)
    shortened.seek(0)
    return CalamineWorkbook.from_filelike(shortened)


def _whole(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file:  # given a path, the library would go by its suffix
        return CalamineWorkbook.from_filelike(file)


def _cells(path: Path, name: str) -> Cells:
    with reading(path), _whole(path) as book:
        if zipfile.is_zipfile(path):
            _check_saved_values(path, name)
        return Cells.of_rows(_rows(book, name, path))


def _rows(book: CalamineWorkbook, name: str, path: Path, *, is_head: bool = False) -> Rows:
    can_merge = not _is_open_document(path)
    sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
    if not sheet.start or not sheet.end:
        return []
    if sheet.height * sheet.width > MAX_CELLS:
        raise InputError(
            f"{path}: the worksheet {name!r} spans {sheet.height:,} rows and {sheet.width:,} "
            f"columns; the limit is {MAX_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )
    top, left = sheet.start
    values = sheet.to_python(nrows=10 * HEAD_ROWS if is_head else None, preserve_errors=True)
    rows = [list(map(_text, row)) for row in values]
    for (first, start), (last, stop) in sheet.merged_cell_ranges if can_merge else ():
        if first < top or start < left or not (merged := rows[first - top : last - top + 1]):
            continue
        if len(merged) == 1 and sum(map(bool, merged[0])) == 1:
            continue  # a title or remark, centred across the table
        columns = slice(start - left, stop - left + 1)
        for row in merged:
            row[columns] = merged[0][columns][:1] * len(row[columns])
    return [(line, cells) for line, cells in enumerate(rows, top + 1) if any(cells)]


def _text(value: object) -> str:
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
        if not part or b"<f" not in (content := archive.read(part)):
            return
        # Programs that cannot calculate save nothing or 0, and ask for a calculation on opening.
        is_pending = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    for formula in FORMULA.finditer(content):
        attributes, value = formula.groups()
        if (is_pending and value == b"0") or not (value or b't="str"' in attributes):
            cell = b"".join(re.findall(rb'\br="(\w+)"', attributes)).decode()
            raise InputError(
                f"{path}, worksheet {name!r}: the formula in cell {cell} has no saved value. Open "
                "the workbook in a spreadsheet program, recalculate it, and save it."
            )
