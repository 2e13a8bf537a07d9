"""Which column of a match table is which day."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import PureWindowsPath

import pandas as pd

from corrnet.errors import InputError
from corrnet.io.days import date_readings, day_number
from corrnet.io.labels import column_name, natural_key
from corrnet.io.matching.matches import MISSING, Matches, Session
from corrnet.io.readers.minian import is_numbered

DAY_IN_NAME = re.compile(r"(?<![a-z])day[ _]?(-?\d{1,5}(?:\.\d+)?)(?!\d)", re.IGNORECASE)
DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")
LIKE_AN_ID = re.compile(r"(global|track|cluster)(_cell)?(_id|_index)?|ucid|id|roi|index|row")


def columns_of(table: Matches, sessions: Sequence[Session]) -> list[int]:
    """Each day's column: by `match_column`, by the columns' names, or else in order."""
    if any(source.options.match_column for _, source in sessions):
        return _chosen(table, sessions)
    own_names = [day.applied.get("session") for day, _ in sessions]
    by_session, by_folder = _places(table.header, own_names), _by_folder(table, sessions)
    # What a tool recorded outranks a name that only reads as a day.
    for columns in by_session, by_folder if table.folders else [MISSING]:
        if _is_complete(columns):
            return columns
    ways = _by_date(table, sessions), _by_day(table, sessions), by_folder
    fits = {tuple(columns) for columns in ways if _is_complete(columns)}
    if len(fits) == 1:
        return list(fits.pop())
    is_elsewhere = any(
        column not in (MISSING, place)
        for columns in (by_session, by_folder)
        for place, column in enumerate(columns)
    )
    is_unknown_to_minian = table.holds_names and None not in own_names
    if fits or is_elsewhere or is_unknown_to_minian or not _is_in_order(table, sessions):
        raise _unclear(table, sessions, "it is not certain which column is which day")
    return list(range(len(sessions)))


def day_in(name: str) -> float | None:
    """The day in a name such as `3`, `d3` or `ROI day 3`."""
    found = DAY_IN_NAME.search(name)
    return float(found[1]) if found else day_number(name)


def is_date(name: str) -> bool:
    """Whether a name holds a date, even one that could be day or month first."""
    return bool(date_readings([_date_text(name)]))


def names_a_day(name: str) -> bool:
    """Whether a name holds a day or a date."""
    return day_in(name) is not None or is_date(name)


def _chosen(table: Matches, sessions: Sequence[Session]) -> list[int]:
    chosen = [source.options.match_column or "" for _, source in sessions]
    wanted, counts = list(map(column_name, chosen)), range(1, table.entries.shape[1] + 1)
    names = list(map(column_name, table.header))
    by_name = _places(names, wanted)
    by_count = _places(list(map(str, counts)), wanted)
    by_label = _places([f"column_{count}" for count in counts], wanted)
    found = f"`match_column` is {chosen}"
    if _is_complete(by_name):
        if _is_complete(by_count) and by_count != by_name:
            raise _unclear(table, sessions, f"{found}, which could be names or count the columns")
        return by_name
    columns = [
        next((column for column in each if column != MISSING), MISSING)
        for each in zip(by_label, by_count, by_name, strict=True)
    ]
    if not _is_complete(columns):
        raise _unclear(table, sessions, f"{found}, which is not a different column for each day")
    if doubtful := _doubtful(table, max(by_count) + 1):
        raise _unclear(table, sessions, f"{found}, which may or may not count `{doubtful}`")
    return columns


def _by_folder(table: Matches, sessions: Sequence[Session]) -> list[int]:
    """The column whose folder's name is in each day's path."""
    theirs = _distinctive([PureWindowsPath(name).parts for name in table.folders or table.header])
    paths = [source.path for _, source in sessions]
    ours = _distinctive(
        [(*path.parent.parts, path.stem if path.is_file() else path.name) for path in paths]
    )
    found = [[index for index, own in enumerate(theirs) if own and own in path] for path in ours]
    return [each[0] if len(each) == 1 else MISSING for each in found]


def _distinctive(paths: Sequence[Sequence[str]]) -> list[str]:
    """Each path without the folders that all of them begin and end with, between slashes."""
    for end in (0, -1):
        while len(paths) > 1 and all(paths) and len({parts[end] for parts in paths}) == 1:
            paths = [parts[:-1] if end else parts[1:] for parts in paths]
    return [f"/{'/'.join(parts)}/".casefold() if parts else "" for parts in paths]


def _by_date(table: Matches, sessions: Sequence[Session]) -> list[int]:
    wanted = [source.field_day.date for _, source in sessions]
    # The sheet's dates can settle whether the header has the day or the month first.
    ways = [_places(dates, wanted) for dates in _dates(table.header)]
    fits = {tuple(columns) for columns in ways if _is_complete(columns)}
    return list(fits.pop()) if len(fits) == 1 else [MISSING]


def _dates(names: Sequence[str]) -> list[list[float | None]]:
    """The ordinal of each name's date, for each way in which the dates can be read."""
    texts = list(map(_date_text, names))
    return [list(map(way.get, texts)) for way in date_readings(list(filter(is_date, texts)))]


def _date_text(name: str) -> str:
    return found[0] if (found := DATE_IN_NAME.search(name)) else name


def _by_day(table: Matches, sessions: Sequence[Session]) -> list[int]:
    """The columns that are named after the days, unless their numbers could mean something else."""
    numbers = list(map(day_in, table.header))
    known = [number for number in numbers if number is not None]
    days = [float(day.day or 0) for day, _ in sessions]
    if sessions[0].source.field_day.date is not None:
        # Such days count from the sheet's first date, which need not be the table's first day.
        if len(known) != len(days):
            return [MISSING]
        return _places(numbers, [day - days[0] + min(known) for day in days])
    # `day1, day2, day3` may count the sessions of days 1, 3 and 5.
    may_count = _is_a_count(known, 1) and not table.header_is_days
    return [MISSING] if may_count and not _is_a_count(days, 1) else _places(numbers, days)


def _is_in_order(table: Matches, sessions: Sequence[Session]) -> bool:
    """Whether there is a column for each day, and nothing speaks against their order."""
    names, has_dates = list(table.header), sessions[0].source.field_day.date is not None
    if table.entries.shape[1] != len(sessions) or _doubtful(table, len(sessions)):
        return False
    if any(map(is_date, names)):
        rise = (
            None not in dates and pd.Index(dates).is_monotonic_increasing for dates in _dates(names)
        )
        return not has_dates and set(rise) == {True}
    numbers = [number for number in map(day_in, names) if number is not None]
    if table.folders:  # the tool was given the sessions in this order
        return numbers == sorted(numbers)
    if numbers:  # they are not the sheet's days, so they can only be a count
        may_count = not table.header_is_days and (has_dates or all(map(str.isdecimal, names)))
        return may_count and (_is_a_count(numbers, 0) or _is_a_count(numbers, 1))
    return names == sorted(names, key=natural_key) and is_numbered(names)


def _is_a_count(numbers: list[float], first: int) -> bool:
    return numbers == list(range(first, first + len(numbers)))


def _doubtful(table: Matches, n_columns: int) -> str | None:
    """One of the first columns of a typed table that may hold ids or scores, or is empty."""
    for column, label in enumerate(_labels(table)[:n_columns]):
        cells = table.entries[column]
        if cells.dtype.kind == "f" or names_a_day(label):
            continue
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
        if (
            LIKE_AN_ID.fullmatch(column_name(label))
            or (numbers % 1 > 0).any()
            or (cells == "").all()
        ):
            return label
    return None


def _labels(table: Matches) -> list[str]:
    """For each column, a value of `match_column` that can mean no other."""
    names = list(table.header) or [""] * table.entries.shape[1]
    return [
        name if names.count(name) == 1 and name and not name.isdecimal() else f"column {count}"
        for count, name in enumerate(names, 1)
    ]


def _unclear(table: Matches, sessions: Sequence[Session], problem: str) -> InputError:
    days = [
        str(date.fromordinal(source.field_day.date)) if source.field_day.date else f"day{day.day:g}"
        for day, source in sessions
    ]
    return InputError(
        f"{table.path}: has {table.entries.shape[1]} columns "
        f"({', '.join(table.header) or 'without names'}) for {', '.join(days)}, and {problem}. "
        "Give the sheet a column `match_column`, and in each day's row write the one of "
        f"{', '.join(f'`{label}`' for label in _labels(table))} that holds that day's ROIs."
    )


def _places(found: Sequence[object], wanted: Sequence[object]) -> list[int]:
    return [
        found.index(each) if each is not None and found.count(each) == 1 else MISSING
        for each in wanted
    ]


def _is_complete(columns: list[int]) -> bool:
    return MISSING not in columns and len(set(columns)) == len(columns)
