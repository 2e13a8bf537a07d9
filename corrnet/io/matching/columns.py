"""Which column of a match table is which day."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from corrnet.errors import InputError
from corrnet.io.days import date_readings, day_number
from corrnet.io.labels import column_name, natural_key
from corrnet.io.matching.matches import MISSING, Matches, Session

DAY_IN_NAME = re.compile(r"(?<![a-z])day[ _]?(-?\d{1,5}(?:\.\d+)?)(?!\d)", re.IGNORECASE)
DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")


def columns_of(table: Matches, sessions: Sequence[Session]) -> list[int]:
    """Each day's column: as the sheet says, by its folder, date or day, or else in order."""
    if any(source.options.match_column for _, source in sessions):
        return _chosen(table, sessions)
    by_folder = _by_folder(table.folders or table.header, sessions)
    ways = [_by_date(table, sessions), _by_day(table, sessions)]
    # A tool records folders, while a person who heads a column `day3` means the day.
    for columns in [by_folder, *ways] if table.folders else [*ways, by_folder]:
        if MISSING not in columns and len(set(columns)) == len(sessions):
            return columns
    in_order = [*range(len(sessions))]
    has_other_folders = table.folders and any(
        column not in (MISSING, index) for index, column in enumerate(by_folder)
    )
    if (
        table.entries.shape[1] != len(sessions)
        or has_other_folders
        or _denies_order(table, sessions)
    ):
        are_derived = sessions[0].source.owner.date is not None
        raise InputError(
            f"{table.path}: has the columns {list(table.header) or table.entries.shape[1]} for the "
            f"days {[day.day for day, _ in sessions]}"
            + (", which are counted from the sheet's first date. " if are_derived else ". ")
            + f"Name each {'by its date' if are_derived else '`day<number>`'}, or set "
            "`match_column` for each day."
        )
    return in_order


def day_in(name: str) -> float | None:
    """The day in a name such as `3`, `d3` or `ROI day 3`."""
    found = DAY_IN_NAME.search(name)
    return float(found[1]) if found else day_number(name)


def dates_in(names: Sequence[str]) -> list[float | None]:
    """The ordinal of the date in each name, such as `2026-03-01_a`, if it is certain."""
    texts = [found[0] if (found := DATE_IN_NAME.search(name)) else name for name in names]
    readings = date_readings([text for text in texts if date_readings([text])])
    dates = readings[0] if len(readings) == 1 else {}
    return [dates.get(text) for text in texts]


def is_date(name: str) -> bool:
    """Whether a name holds a date, even one that could be day or month first."""
    return bool(date_readings([name]) or dates_in([name])[0])


def _chosen(table: Matches, sessions: Sequence[Session]) -> list[int]:
    chosen = [source.options.match_column for _, source in sessions]
    by_number = {str(number + 1): number for number in range(table.entries.shape[1])}
    by_name = {column_name(name): number for number, name in enumerate(table.header)}
    # A header of numbers that no person chose, such as pandas' 0, 1, 2, yields to the count from 1.
    known = by_name | by_number if table.folders or _is_unnamed(table) else by_number | by_name
    if not {column_name(name or "") for name in chosen} <= set(by_number):
        known = by_number | by_name
    columns = [known.get(column_name(name or ""), MISSING) for name in chosen]
    if MISSING in columns or len(set(columns)) < len(columns):
        raise InputError(
            f"{table.path}: `match_column` is {chosen}; expected a different one of "
            f"{list(known)} for each day."
        )
    return columns


def _by_folder(folders: Sequence[str], sessions: Sequence[Session]) -> list[int]:
    """The column whose folder's name is in each day's path."""
    theirs = _distinctive([PureWindowsPath(folder).parts for folder in folders])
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
    wanted = [source.owner.date for _, source in sessions]
    # The sheet's dates can settle whether the header has the day or the month first.
    readings = date_readings([*filter(is_date, table.header)])
    ways = [dates_in(table.header), *([*map(each.get, table.header)] for each in readings)]
    fits = {columns for dates in ways if MISSING not in (columns := tuple(_places(dates, wanted)))}
    return [*fits.pop()] if len(fits) == 1 else [MISSING] * len(sessions)


def _by_day(table: Matches, sessions: Sequence[Session]) -> list[int]:
    """The columns that are named after the days, unless their numbers could mean something else."""
    numbers = [day_in(name) for name in table.header]
    days = [float(day.day or 0) for day, _ in sessions]
    unknown = [MISSING] * len(days)
    is_subset = len(numbers) != len(days)
    could_count = _counts_sessions(numbers) and not table.header_is_days
    if sessions[0].source.owner.date is not None:
        # These days count from the sheet's first date, which need not be the table's first day.
        # So only the gaps between them can be trusted, and only if they fit in one way.
        shifts = {number - days[0] for number in numbers if number is not None}
        fits = [_places(numbers, [day + shift for day in days]) for shift in shifts]
        fits = [columns for columns in fits if MISSING not in columns]
        return fits[0] if len(fits) == 1 and not (could_count and is_subset) else unknown
    columns = _places(numbers, days)
    could_mislead = could_count and is_subset and (numbers[:1] == [1] or _is_unnamed(table))
    return unknown if could_mislead and columns != [*range(len(days))] else columns


def _places(found: Sequence[float | None], wanted: Sequence[float | None]) -> list[int]:
    return [
        found.index(each) if each is not None and found.count(each) == 1 else MISSING
        for each in wanted
    ]


def _denies_order(table: Matches, sessions: Sequence[Session]) -> bool:
    """Whether the header speaks against columns that follow the order of the sheet's days."""
    names = list(table.header)
    if names and all(map(is_date, names)):
        sheet_has_dates, dates = sessions[0].source.owner.date is not None, dates_in(names)
        return sheet_has_dates or dates != sorted(filter(None, dates))
    numbers = [day_in(name) for name in names]
    if names and None not in numbers:
        if table.folders or all(re.fullmatch(r"0\d+", name) for name in names):
            return numbers != sorted(each for each in numbers if each is not None)
        return table.header_is_days or not _counts_sessions(numbers)
    return not table.folders and names != sorted(names, key=natural_key)


def _counts_sessions(numbers: list[float | None]) -> bool:
    return numbers in ([*range(len(numbers))], [*range(1, len(numbers) + 1)])


def _is_unnamed(table: Matches) -> bool:
    return list(table.header) == [str(number) for number in range(table.entries.shape[1])]
