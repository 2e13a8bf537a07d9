"""Tables as people save them: any common separator or letter case, titles and empty rows."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading, refuse
from corrnet.io.labels import column_name

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
SEPARATORS = ",;\t|"
MAX_BYTES = 2**28
MISSING = ("", "nan", "na", "n/a", "#n/a", "none", "null", "<na>", "-")

Rows = list[tuple[int, list[str]]]  # each row that is not empty, with its line number


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a file that users type."""
    try:
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{path}: found {size:,} bytes; the limit is {limit:,}.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8').") from None


def read_table(
    path: Path, required: Sequence[str], fits: Callable[[list[str]], bool] | None = None
) -> pd.DataFrame:
    """Read every cell as text, with `column_name`s and with line numbers as the index.

    The header is the first row that has the `required` columns, or that `fits`.
    """
    first: list[str] = []
    for rows, separator in candidate_rows(path):
        first = first or (rows[0][1] if rows else [])
        for start, (_, cells) in enumerate(rows[:100]):
            header = [column_name(cell) for cell in cells]
            if fits(header) if fits else set(required) <= set(header):
                return as_frame(header, rows[start + 1 :], path, separator)
    found = f"The file begins {','.join(first)[:80]!r}. Add or rename them."
    raise InputError(
        f"{path}: found no header with the columns {', '.join(required)}. "
        + (found if first else "It is empty.")
    )


def candidate_rows(path: Path) -> Iterator[tuple[Rows, str]]:
    """Each sheet of a workbook, or a text file split at each separator in turn."""
    if path.suffix.lower() == ".xlsx":
        yield from ((rows, "") for rows in _worksheets(path))
        return
    text = read_text(path)
    for separator in [each for each in SEPARATORS if each in text] or ",":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise InputError(
                f"{path}, line {reader.line_num}: {error}. Check its quotes."
            ) from None
        yield [(line, cells) for line, cells in rows if any(cells)], separator


def as_frame(header: list[str], rows: Rows, path: Path, separator: str) -> pd.DataFrame:
    """The rows under a header; columns without a name are left out."""
    names, width = [name for name in header if name], len(header)
    problems = [
        f"the column `{name}` occurs {names.count(name)} times; keep one."
        for name in dict.fromkeys(names)
        if names.count(name) > 1
    ]
    problems += [
        f"line {line} has {len(cells)} cells under {width} columns; quote any that holds "
        "the separator."
        for line, cells in rows
        if any(cells[width:])
    ][:10]
    refuse(path, problems)

    def is_header(cells: list[str]) -> bool:  # pasted tables repeat it
        # The first letter is a quick test before the slow one.
        return cells[0][:1].lower() == header[0][:1] and list(map(column_name, cells)) == header

    records = {line: (cells + [""] * width)[:width] for line, cells in rows if not is_header(cells)}
    table = pd.DataFrame(list(records.values()), list(records), header, dtype=object)[names]
    table.attrs = {"path": path, "separator": separator}
    return table


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as numbers, NaN where it is empty. Decimal commas are read if certain."""
    cells, path = table[column], table.attrs.get("path")
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(float)
    text = cells.astype(str).str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(r"(?<=\d)[ '](?=\d{3}\b)", "", regex=True)
    grouped = text.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}")
    # Between semicolons, a single comma is a decimal one.
    may_be_thousands = grouped.any() and table.attrs.get("separator") != ";"
    has_point = text.str.contains(".", regex=False).any()
    if text.str.contains(r",.*[.,]").any() or (may_be_thousands and has_point):
        text = text.mask(
            text.str.fullmatch(r"[+-]?\d{1,3}(,\d{3})+(\.\d+)?"), text.str.replace(",", "")
        )
    elif may_be_thousands and grouped.equals(text.str.contains(",")):
        line = grouped.idxmax()
        raise InputError(
            f"{path}, line {line}: `{column}` is {cells[line]!r}, in which the comma could mark "
            "thousands or decimals. Write numbers with a decimal point and no grouping."
        )
    elif text.str.contains(",").any():
        text = text.mask(
            text.str.fullmatch(r"[+-]?\d{1,3}(\.\d{3})+(,\d+)?"), text.str.replace(".", "")
        )
        text = text.str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce")
    if (unread := values.isna() & ~text.str.lower().isin(MISSING)).any():
        line = unread.idxmax()
        raise InputError(f"{path}, line {line}: `{column}` is {cells[line]!r}; expected a number.")
    return values.to_numpy(float)


def _worksheets(path: Path) -> Iterator[Rows]:
    import openpyxl  # slow to import

    with reading(path):
        with zipfile.ZipFile(path) as archive:
            if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}.")
        book = openpyxl.load_workbook(path, data_only=True)
    for sheet in book.worksheets:
        rows = ([_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
        yield [(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]


def _cell_text(value: object) -> str:
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")
