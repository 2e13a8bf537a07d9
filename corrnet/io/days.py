"""Days as people write them: numbers, `day 3`, or dates."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime

import numpy as np
import pandas as pd
from dateutil import parser

from corrnet.errors import InputError

NUMBERED = re.compile(r"(?:d|day)?[ _]?([+-]?\d{1,5}(?:[.,]\d+)?)", re.IGNORECASE)
YEAR = re.compile(r"(19|20)\d\d|\d\d?[ ./-]\w+[ ./-]\d\d$")
TIME_OF_DAY = re.compile(r"[ T_,]+\d\d?[:h]\d\d.*|(?<=\d{8})([T_-]\d{4,6}|\.0)$")
SHORT = re.compile(r"(\d\d)[./-](\d\d)[./-](\d\d)")

Days = Mapping[str, float | None]  # each text's day, or None if it cannot be read


def day_number(text: str) -> float | None:
    """The number in `3`, `d3` or `Day 3`."""
    match = NUMBERED.fullmatch(text.strip())
    return float(match[1].replace(",", ".")) if match else None


def parse_days(cells: pd.Series, path: object, mice: pd.Series | None = None) -> np.ndarray:
    """Numbers as they are; dates as days, with each mouse's first as day 1. Empty cells are NaN."""
    if (dates := parse_dates(cells, path)) is None:
        return cells.map({text: day_number(text) for text in cells.unique()}).to_numpy(float)
    if mice is None:
        return dates - np.nanmin(dates) + 1
    return dates - pd.Series(dates).groupby(np.asarray(mice)).transform("min").to_numpy() + 1


def parse_dates(cells: pd.Series, path: object) -> np.ndarray | None:
    """The ordinal of each cell's date, NaN where it is empty; None if the cells are numbers."""
    texts = [text for text in cells.unique() if text]
    days = {text: day_number(text) for text in texts}
    if None not in days.values() and not (texts and all(map(_serial, texts))):
        return None
    if not (possible := date_readings(texts)):
        text = _odd_one(days, _readings(texts))
        line = cells.index[cells == text][0]
        raise InputError(
            f"{path}, line {line}: the day is {text!r}; expected all numbers, or all dates such "
            "as 2026-03-01."
        )
    if len(possible) > 1:
        text = next(text for text in texts if possible[0][text] != possible[1][text])
        line = cells.index[cells == text][0]
        raise InputError(
            f"{path}, line {line}: {text!r} could be day or month first. Write dates as 2026-03-01."
        )
    return cells.map(possible[0]).to_numpy(float)


def date_readings(texts: Sequence[str]) -> list[Days]:
    """Each way in which all of these texts are dates, as ordinals."""
    possible = [dates for dates in _readings(texts) if None not in dates.values()]
    if texts and all(SHORT.fullmatch(TIME_OF_DAY.sub("", text)) for text in texts):
        # Read with the year last, 26-03-01 and 26-03-03 would be two years apart.
        year_first = {text: _ordinal(f"20{text}", dayfirst=False) for text in texts}
        if None not in year_first.values() and all(
            _span(year_first) < 365 <= _span(dates) for dates in possible
        ):
            return [year_first]
    return possible[:1] if possible[:1] == possible[1:] else possible


def _readings(texts: Sequence[str]) -> list[Days]:
    return [{text: _ordinal(text, dayfirst) for text in texts} for dayfirst in (True, False)]


def _span(dates: Days) -> float:
    return float(np.ptp(np.array(list(dates.values()), float)))


def _odd_one(numbers: Days, dates: Sequence[Days]) -> str:
    """The text that stops the way of reading that gets furthest down the column."""
    ends = [[*way.values()].index(None) for way in (numbers, *dates)]
    return list(numbers)[max(ends)]


def _serial(text: str) -> int | None:
    """The ordinal of a date from 2000 to 2059 that Excel or MATLAB saved as a count of days."""
    if re.fullmatch(r"\d{5,6}(\.\d+)?", text):
        for offset in date(1899, 12, 30).toordinal(), -366:
            if 2000 <= date.fromordinal(max(int(float(text)) + offset, 1)).year < 2060:
                return int(float(text)) + offset
    return None


def _ordinal(text: str, dayfirst: bool) -> int | None:
    """A date's ordinal, or None if it cannot be read in this order."""
    if serial := _serial(text):
        return serial
    text = TIME_OF_DAY.sub("", text).replace("_", "-")
    if not (YEAR.search(text) and re.search(r"\D|\d{8}", text)):
        return None
    # With the year first, the month always comes next.
    year_last = re.match(r"(\d\d?)[./ -]+(\d\d?)[./ -]", text)
    try:
        read, other = (
            parser.parse(text, dayfirst=dayfirst and bool(year_last), default=default)
            for default in (datetime(1, 1, 1), datetime(2, 2, 2))
        )
    except (ValueError, OverflowError):
        return None
    if read != other or not 1900 < read.year < 2100:  # it lacks its day, month or year
        return None
    if year_last and int(year_last[1]) != (read.day if dayfirst else read.month):
        return None  # the parser swaps the two when it has to
    return read.toordinal()
