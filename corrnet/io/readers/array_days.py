"""Which days of an array belong to a row of the sheet."""

from collections.abc import Sequence

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray
from corrnet.io.readers.array_rois import beside
from corrnet.io.recording import Note, Source


def own_days(days: Sequence[float], source: Source) -> tuple[list[int], list[Note]]:
    """The positions among a file's `days` of those that a row reads, and a note of unread ones."""
    path, day = source.path, source.day
    if day is None:
        return list(range(len(days))), []
    taken = {row.day for row in source.sharing if row[:2] == source.owner[:2]} | {day}
    listed = ", ".join(f"{each:g}" for each in days)
    if day not in days or (len(set(days)) > 1 and len(taken) == 1):
        raise InputError(
            f"{path}: holds the day{'s' * (len(days) > 1)} {listed}, but its row of the sheet has "
            f"the `day` {day:g}. Leave that cell empty to read the file's days, or correct it."
        )
    is_first = all(day <= other for other in taken if other is not None)  # to list them once
    unread = np.array([is_first and each not in taken for each in days])
    names = np.array([f"{each:g}" for each in days])
    notes = Note.listing("day", "in the file, but in no row of the sheet", unread, names)
    return [index for index, each in enumerate(days) if each == day], notes


def days_in(arrays: dict[str, StoredArray], variable: str) -> np.ndarray | None:
    """The numbers in a file's own array `day`, if it has one."""
    name = beside(arrays, variable, "day") or beside(arrays, variable, "days")
    is_usable = name and arrays[name].dtype.kind in "fiu" and len(arrays[name].sizes) <= 1
    return arrays[name].read().ravel() if name and is_usable else None


def along_axis(
    stated: np.ndarray | None, count: int, source: Source
) -> tuple[list[float], list[Note]]:
    """The days of an array's day axis, from `days`, the file's `stated` ones, or the sheet."""
    path, given = source.path, list(source.options.days)
    own = stated.tolist() if stated is not None and len(stated) == count else []
    days = given or own or ([source.day] if count == 1 and source.day is not None else [])
    if len(days) != count:
        raise InputError(
            f"{path}: its day axis has {count} entries and `days` {len(days)}. Set `days`, or "
            "correct `axes`."
        )
    if own in ([], days):
        return days, []
    conflict = f"its array `day` is {own}, but `days` is {days}"
    if "days" not in source.typed or sorted(own) == sorted(days):
        raise InputError(
            f"{path}: {conflict}. Unset `days` to use the file's. To give the days other numbers, "
            "type `days` in this row of the sheet, in the order of the file."
        )
    return days, [Note("day", f"{conflict}; `days` was used", count, count)]


def single_day(stated: np.ndarray | None, source: Source) -> tuple[float | None, list[Note]]:
    """The day of an array without a day axis. The sheet's outranks a number in the file."""
    own = stated[0].item() if stated is not None and len(set(stated)) == 1 else None
    if source.day is None or own in (None, source.day):
        return own if source.day is None else source.day, []
    conflict = f"the file's array `day` is {own:g}; the sheet's {source.day:g} was used"
    return source.day, [Note("day", conflict, 1, 1)]
