"""Names of stimuli, cells and columns: one label has one spelling, however it was saved."""

import re
import unicodedata
from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

# What programs write where they have no value. `NA` and `None` can be real names, so they stay.
NO_VALUE = re.compile(r"[+-]?nan|nat|n/a|<na>|<missing>|<undefined>|#n/a|#[a-z/0]+[!?]", re.I)
# A leading zero marks a name, such as `007`; `1,234` could be either kind of comma.
DECIMAL = re.compile(r"[+-]?((0|[1-9]\d*)?\.\d*(e[+-]?\d+)?|(0|[1-9]\d*),\d\d?|0,\d+)", re.I)


def labels(values: np.ndarray) -> np.ndarray:
    """Stimuli or ids as flat text. A number is spelled one way, and a missing value is empty.

    Examples
    --------
    >>> labels(np.array(["22.50", "7.0", "007", "22,5", "#DIV/0!", "None"])).tolist()
    ['22.5', '7', '007', '22.5', '', 'None']
    """
    codes, distinct = pd.factorize(np.asarray(values).ravel())
    return np.array([*map(_label, distinct), ""], str)[codes]  # a missing value has the code -1


def combined(columns: list[np.ndarray]) -> np.ndarray:
    """One label from several columns' values, such as `45/0.04`; empty if all of them are."""
    parts = zip(*map(labels, columns), strict=True)
    return np.array(["/".join(each) if any(each) else "" for each in parts], str)


def column_name(text: str) -> str:
    """A header cell as the code spells it.

    Examples
    --------
    >>> column_name("Start Time (s)")
    'start_time_s'
    """
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).lower()).strip("_")


def columns_named(names: Sequence[str], header: Container[str]) -> list[str]:
    """The columns that a list names. `Direction, deg` looks like a list, and may be one column."""
    columns, whole = [column_name(name) for name in names], column_name(" ".join(names))
    return [whole] if whole in header and not all(each in header for each in columns) else columns


def natural_key(text: str) -> list:
    """A key that sorts `day2` before `day10`, and plain numbers by their value."""
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return ["", float(text), text]
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]


def _label(value: object) -> str:
    text = value.decode() if isinstance(value, bytes) else str(value)
    text = unicodedata.normalize("NFC", text).strip()
    number = text.replace("\N{MINUS SIGN}", "-")
    is_decimal = DECIMAL.fullmatch(number) and re.match(r"[+-]?\.?\d", number)
    if is_decimal or isinstance(value, float | np.floating):
        exact = float(number.replace(",", "."))
        return str(int(exact)) if exact.is_integer() else f"{exact:.12g}"
    if re.fullmatch(r"-\d+", number):
        return number
    return "" if NO_VALUE.fullmatch(text) else text
