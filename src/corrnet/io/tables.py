"""Tables as people save them: any common separator or letter case, titles and empty rows."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from corrnet.errors import InputError, refuse

SEPARATORS = ",;\t|"
MAX_BYTES = 2**28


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


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """Read every cell as text, with lower-case column names and line numbers as the index.

    The header is the first row that has all of the `required` columns.
    """
    text = read_text(path)
    for separator in SEPARATORS:
        rows = _rows(text, separator, path)
        for start, (_, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if set(required) <= set(header):
                return _frame(header, rows[start + 1 :], path)
    first = next(filter(str.strip, text.splitlines()), "")
    raise InputError(
        f"{path}: found no header with the columns {', '.join(required)}. "
        + (f"The file begins {first[:80]!r}. Add or rename them." if first else "It is empty.")
    )


def _rows(text: str, separator: str, path: Path) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _frame(header: list[str], rows: list[tuple[int, list[str]]], path: Path) -> pd.DataFrame:
    names = [name for name in header if name]
    problems = [
        f"the column `{name}` occurs {names.count(name)} times; keep one."
        for name in dict.fromkeys(names)
        if names.count(name) > 1
    ]
    problems += [
        f"line {line} has {len(cells)} cells under {len(header)} columns; quote any that holds "
        "the separator."
        for line, cells in rows
        if any(cells[len(header) :])
    ]
    refuse(path, problems)
    records = {
        line: {name: cell for name, cell in zip(header, cells, strict=False) if name}
        for line, cells in rows
        if [cell.lower() for cell in cells] != header  # pasted-together tables repeat it
    }
    return pd.DataFrame(list(records.values()), list(records), names, dtype=object).fillna("")
