"""Days as people write them: numbers, `day 3`, or dates."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np
import pandas as pd
from dateutil import parser

from corrnet.errors import InputError

NUMBERED = re.compile(r"(?:d|day)?[ _]?([+-]?\d{1,5}(?:[.,]\d+)?)", re.IGNORECASE)
YEAR = re.compile(r"(19|20)\d\d|\d\d?[./-]\w+[./-]\d\d$")

Days = Mapping[str, float | None]  # each text's day, or None if it cannot be read


def day_number(text: str) -> float | None:
    """The number in `3`, `d3` or `Day 3`."""
    match = NUMBERED.fullmatch(text.strip())
    return float(match[1].replace(",", ".")) if match else None


def parse_days(cells: pd.Series, path: object, mice: pd.Series | None = None) -> np.ndarray:
    """Numbers as they are; dates as days, with each mouse's first as day 1. Empty cells are NaN."""
    texts = [text for text in cells.unique() if text]
    days = {text: day_number(text) for text in texts}
    if None not in days.values():
        return cells.map(days).to_numpy(float)
    readings = [{text: _ordinal(text, dayfirst) for text in texts} for dayfirst in (True, False)]
    possible = [dates for dates in readings if None not in dates.values()]
    if not possible:
        text = _odd_one(days, readings)
        line = cells.index[cells == text][0]
        raise InputError(
            f"{path}, line {line}: the day is {text!r}; expected all numbers, or all dates such "
            "as 2026-03-01."
        )
    if possible[0] != possible[-1]:
        text = next(text for text in texts if possible[0][text] != possible[1][text])
        line = cells.index[cells == text][0]
        raise InputError(
            f"{path}, line {line}: {text!r} could be day or month first. Write dates as 2026-03-01."
        )
    ordinals = cells.map(possible[0]).astype(float)
    first = ordinals.min() if mice is None else ordinals.groupby(mice).transform("min")
    return (ordinals - first + 1).to_numpy()


def _odd_one(numbers: Days, dates: Sequence[Days]) -> str:
    """The text that stops the way of reading that gets furthest down the column."""
    ends = [[*way.values()].index(None) for way in (numbers, *dates)]
    return list(numbers)[max(ends)]


def _ordinal(text: str, dayfirst: bool) -> int | None:
    """A date's ordinal, or None if it cannot be read in this order."""
    if not (YEAR.search(text) and re.search(r"\D|\d{8}", text)):
        return None
    # With the year first, the month always comes next.
    year_last = re.match(r"(\d\d?)[./ -]+(\d\d?)[./ -]", text)
    try:
        date = parser.parse(text, dayfirst=dayfirst and bool(year_last), default=datetime.min)
    except (ValueError, OverflowError):
        return None
    if year_last and int(year_last[1]) != (date.day if dayfirst else date.month):
        return None  # the parser swaps the two when it has to
    return date.toordinal()
