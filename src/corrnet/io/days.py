"""Days as people write them: numbers, `day 3`, or dates."""

import re

import numpy as np
import pandas as pd
from dateutil import parser

from corrnet.errors import InputError

NUMBERED = re.compile(r"(?:d|day)?[ _]?([+-]?\d{1,5}(?:[.,]\d+)?)", re.IGNORECASE)
YEAR = re.compile(r"(19|20)\d\d|\d\d?[./-]\w+[./-]\d\d$")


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
    readings = [_dates(texts, dayfirst) for dayfirst in (True, False)]
    possible = [dates for dates in readings if None not in dates.values()]
    if not possible:
        text = next(text for text in texts if days[text] is None or readings[0][text] is None)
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
    return (
        ordinals - (ordinals.min() if mice is None else ordinals.groupby(mice).transform("min")) + 1
    ).to_numpy()


def _dates(texts: list[str], dayfirst: bool) -> dict[str, int | None]:
    """Each date's ordinal, or None if it cannot be read in this order."""
    dates: dict[str, int | None] = {}
    for text in texts:
        # With the year first, the month always comes next.
        in_order = re.match(r"(\d\d?)[./ -]+(\d\d?)[./ -]", text)
        try:
            date = parser.parse(
                text,
                dayfirst=dayfirst and bool(in_order),
                default=pd.Timestamp(1, 1, 1).to_pydatetime(),
            )
        except (ValueError, OverflowError):
            dates[text] = None
        else:
            obeyed = not in_order or int(in_order[1]) == (date.day if dayfirst else date.month)
            dates[text] = (
                date.toordinal()
                if obeyed and YEAR.search(text) and re.search(r"\D|\d{8}", text)
                else None
            )
    return dates
