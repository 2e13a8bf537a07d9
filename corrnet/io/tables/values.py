"""Cells as numbers or as labels, without a Python object for each."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrnet.errors import InputError
from corrnet.io.labels import labels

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
