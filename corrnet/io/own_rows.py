"""Which rows of a shared table belong to a row of the sheet: to its mouse, field and day."""

import re
from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.days import date_readings, day_number, parse_dates
from corrnet.io.labels import column_name
from corrnet.io.recording import FieldDay, Note, Source
from corrnet.io.tables.headers import unused
from corrnet.io.tables.values import coded
from corrnet.study import spelling

# Only these columns choose rows.
NAMES = {
    "mouse": ("mouse", "animal", "subject"),
    "field": ("field", "fov"),
    "day": ("day",),
    "date": ("date",),
    "session": ("session", "recording"),
}
# A column that only looks like one, such as `mouse_id`, is refused if it holds several values.
PREFIXES = ("", "imaging_", "recording_", "session_", "experiment_")
SUFFIXES = ("", "_id", "id", "_name", "_number", "_of_view")
COLUMNS = {
    role: [prefix + name + suffix for prefix in PREFIXES for suffix in SUFFIXES for name in names]
    for role, names in NAMES.items()
}
OWNER_COLUMNS = frozenset(name for names in COLUMNS.values() for name in names)
DAY_IN_NAME = re.compile(
    r"(?<!\d)(\d{4}[-_.]\d\d?[-_.]\d\d?|\d\d?[-.]\d\d?[-.]\d{2,4}|(19|20)\d{6})(?!\d)"
    r"|(?<![a-z])(day|d)[ _]?-?\d+(\.\d+)?",
    re.IGNORECASE,
)


def own_rows(table: pd.DataFrame, source: Source, *, is_recording: bool = False) -> pd.DataFrame:
    """The rows of a table that belong to a row of the sheet, by its columns and worksheets.

    Rows that no row of the sheet is known to claim are added to `attrs["notes"]`. A table that
    `is_recording` is the row's `path`: it must tell apart the rows of the sheet that share it, may
    hold all days of a field, and comes back with their numbers as its column `day`.
    """
    if table.empty:
        return table
    choice = _Choice(table, source, is_recording)
    choice.by_worksheet()
    choice.by_name("mouse")
    of_mouse = choice.table
    choice.by_name("field")
    if is_recording and source.day is None:
        own = choice.table.assign(day=choice.all_days(of_mouse))
    else:
        choice.by_day()
        own = choice.table.assign(day=source.day) if is_recording else choice.one_recording()
    own.attrs = table.attrs | {"notes": [*table.attrs.get("notes", ()), *choice.notes]}
    return own


class _Choice:
    """A table as it is narrowed down to one owner's rows."""

    def __init__(self, table: pd.DataFrame, source: Source, is_recording: bool) -> None:
        self.table, self.field_day, self.is_recording = table, source.field_day, is_recording
        self.path, self.n_rows = table.attrs.get("path", source.path), len(table)
        self.sharing = (is_recording and source.sharing) or [source.field_day]
        self.field_rows = source.field_rows or [source.field_day]
        self.notes: list[Note] = []
        self.named_by_worksheet: set[str] = set()
        options = source.options
        used = *options.stimulus, *options.covariates, options.onset, options.variable
        # A stimulus may be an `animal`.
        free = OWNER_COLUMNS.intersection(table) - {column_name(name) for name in used if name}
        filled = {name for name in free if any(coded(table[name].drop_duplicates())[1])}
        self.columns = {
            role: min(found, key=names.index)
            for role, names in COLUMNS.items()
            if (found := filled.intersection(names))
        }

    def by_worksheet(self) -> None:
        """Keep the worksheets that are named for this mouse or field."""
        codes, names = self._worksheets(self.table)
        roles = [_roles(name, self.field_day) for name in names]
        if len(names) == 1:
            self._check_skipped(names[0])
            return
        is_own, days = np.array([*map(bool, roles)]), [row.day for row in self.field_rows]
        numbers = [day_number(name) if name.isdigit() else None for name in names]
        could_be_days = all(each in days for each in numbers) or not is_own.any()
        if (any(numbers) and could_be_days) or len({*map(frozenset, filter(None, roles))}) > 1:
            raise InputError(
                f"{self.path}: the worksheets {listed(names)} could be named for days, mice or "
                "fields. Rename them all alike, as in `day 1`, `mouse 1` or `m1 day 1`."
            )
        if is_own.any():
            self.named_by_worksheet = roles[is_own.argmax()]
            is_claimed = [any(_roles(name, row) for row in self.sharing) for name in names]
            self._keep("worksheet", codes, names, is_own, is_claimed, self.sharing)

    def by_name(self, role: str) -> None:
        """Keep the rows of this mouse, or of this field."""
        own = getattr(self.field_day, role)
        peers = [
            row for row in self.sharing if role == "mouse" or row.mouse == self.field_day.mouse
        ]
        claims = {spelling(getattr(row, role)) for row in peers}
        if role not in self.columns:
            if len(claims) > 1 and role not in self.named_by_worksheet:
                raise self._shared(role)
            return
        column, codes, names = self._values(self.table, role)
        keys = np.array([spelling(name) for name in names])
        if not (is_own := keys == spelling(own)).any():
            # A rig's own id for the animal need not be the sheet's, but `m2` is not `m1`.
            is_alike = re.sub(r"\d+", "0", keys[0]) == re.sub(r"\d+", "0", spelling(own))
            if len(names) == len(claims) == 1 and column != role and not is_alike:
                return
            raise InputError(
                f"{self.path}: has no rows for the {role} {own!r}; its `{column}` holds "
                f"{listed(names)}. Check the spelling, or rename the column if it means something "
                "else."
            )
        is_claimed = np.isin(keys, list(claims))
        if slips := [name for name in names[~is_claimed].tolist() if _is_slip(name, own)]:
            raise InputError(
                f"{self.path}: `{column}` holds both {own!r} and {slips[0]!r}, which looks like a "
                "misspelling. Use one spelling, or names that differ more."
            )
        self._keep(column, codes, names, is_own, is_claimed, peers)

    def all_days(self, of_mouse: pd.DataFrame) -> np.ndarray | float:
        """Each row's day. Dates count from the mouse's first, whichever field that was."""
        column, codes, texts = self._days()
        if not len(texts) or (len(texts) == 1 and _is_only_a_name(column, texts[0])):
            return 1
        if column in COLUMNS["session"] and any(_is_only_a_name(column, each) for each in texts):
            raise self._unassigned(column, texts)
        values, are_dates = self._parsed(codes, texts)
        if not are_dates:
            return values[codes]
        if column == "worksheet":
            every = [_split_day(name, self.field_day)[1] for name in self._worksheets(of_mouse)[1]]
        else:
            every = coded(of_mouse[column])[1].tolist()
        readings = date_readings([text for text in every if text])
        dates = readings[0].values() if len(readings) == 1 else values
        return (values - min(filter(None, dates)) + 1)[codes]

    def by_day(self) -> None:
        """Keep the rows of this day."""
        owner, (column, codes, texts) = self.field_day, self._days()
        peers = [row for row in self.sharing if row[:2] == owner[:2]]
        if len(texts) < 2 and len(peers) > 1:
            raise self._shared("day")
        if not len(texts):
            return
        sheet_days = {row.day for row in self.field_rows}
        if len(texts) == 1:  # the sheet says whose this is, unless the table contradicts it
            is_another_day = day_number(texts[0]) in sheet_days - {owner.day}
            is_checked = is_another_day or (owner.date and date_readings([texts[0]]))
            if _is_only_a_name(column, texts[0]) or not is_checked:
                return
        elif column in COLUMNS["session"] and not all(map(_is_day, texts)):
            raise self._unassigned(column, texts)
        days, are_dates = self._parsed(codes, texts)
        # Sessions are often counted 1, 2, 3 whatever their days, and so are a dated sheet's days.
        is_own_count = owner.date or any(_is_only_a_name(column, text) for text in texts)
        if are_dates and owner.date:
            days = days - owner.date + (owner.day or 0)
        elif are_dates or owner.day is None or (is_own_count and set(days) != sheet_days):
            raise self._unassigned(column, texts)
        if not (is_own := days == owner.day).any():
            raise InputError(
                f"{self.path}: its `{column}` holds {listed(texts)}, and the sheet asks for "
                f"{_day_of(owner)}. Check that this is the right file, and correct the one or the "
                "other."
            )
        claims = [row.day for row in (peers if self.is_recording else self.field_rows)]
        self._keep(column, codes, texts, is_own, [day in claims for day in days], peers)

    def one_recording(self) -> pd.DataFrame:
        """The rows that are left, which must not come from several worksheets or sessions."""
        if len(names := self._worksheets(self.table)[1]) > 1:
            raise InputError(
                f"{self.path}: the worksheets {listed(names)} all hold such a table, and nothing "
                "says which is meant. Name each for its day, date, mouse or field, as in `day 3`, "
                "or keep only one. For traces, `variable` can name one."
            )
        column = self.columns.get("session")
        if column and len(names := coded(self.table[column])[1]) > 1:
            raise self._unassigned(column, names)
        return self.table.copy(deep=False)

    def _check_skipped(self, used: str) -> None:
        """Another mouse's worksheet must not stand in for one that could not be read."""
        notes = [note for note in self.table.attrs.get("notes", ()) if note.what == "worksheet"]
        for name in (name for note in notes for name in note.ids.split("; ")):
            if _roles(name, self.field_day) - _roles(used, self.field_day) - set(self.columns):
                raise InputError(
                    f"{self.path}: the worksheet {name!r} is hidden, is empty or lacks columns "
                    f"that {str(used)!r} has. Complete it, or rename it if the other is meant."
                )

    def _days(self) -> tuple[str, np.ndarray, np.ndarray]:
        """As `_values`, for whatever tells days apart. Worksheets without a day are left out."""
        for role in ("date", "day") if self.field_day.date else ("day", "date"):
            if role in self.columns:
                return self._values(self.table, role)
        codes, names = self._worksheets(self.table)
        days = np.array([_split_day(name, self.field_day)[1] for name in names])
        if (is_dated := days != "").any():
            self._keep("worksheet", codes, names, is_dated, is_dated, [self.field_day])
            return "worksheet", self._worksheets(self.table)[0], days[is_dated]
        if "session" in self.columns:
            return self._values(self.table, "session")
        return "", codes, days[:0]

    def _parsed(self, codes: np.ndarray, texts: np.ndarray) -> tuple[np.ndarray, bool]:
        """Each text's number or ordinal, and whether they are dates."""
        readings = date_readings(texts.tolist())
        fitting = [each for each in readings if self.field_day.date in each.values()]
        if len(fitting) == 1:  # the sheet's date says whether the day or the month comes first
            return np.array([fitting[0][text] for text in texts], float), True
        lines = self.table.index[pd.Series(codes).drop_duplicates().index]
        if (dates := parse_dates(pd.Series(texts, lines), self.path)) is not None:
            return dates, True
        return np.array([day_number(text) for text in texts], float), False

    def _values(self, table: pd.DataFrame, role: str) -> tuple[str, np.ndarray, np.ndarray]:
        """A role's column, each row's position among its distinct values, and those."""
        codes, names = coded(table[column := self.columns[role]])
        if (is_empty := (names == "")[codes]).any():
            if is_empty[0] or not is_empty[1:].all():
                raise InputError(
                    f"{self.path}: line {table.index[is_empty][0]} lacks its `{column}`, so "
                    "nothing says whose row it is. Fill it in, or delete the line."
                )
            codes, names = np.zeros_like(codes), names[:1]  # typed once, for the whole table
        if len(names) > 1 and column not in NAMES[role]:
            raise InputError(
                f"{self.path}: its `{column}` holds {listed(names)}. If that is each row's {role}, "
                f"rename the column to `{role}`; otherwise rename it to `note_{column}`."
            )
        return column, codes, names

    @staticmethod
    def _worksheets(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        if "worksheet" in table:
            return coded(table["worksheet"])
        return np.zeros(len(table), int), np.array([table.attrs.get("worksheet", "")])

    def _keep(
        self,
        column: str,
        codes: np.ndarray,
        names: np.ndarray,
        is_own: np.ndarray,
        is_claimed: Iterable[bool],
        peers: Iterable[FieldDay],
    ) -> None:
        """Keep the rows whose value `is_own`. The first of the `peers` lists the unclaimed ones."""
        is_stray = ~is_own & ~np.fromiter(is_claimed, bool)
        if next(iter(peers)) == self.field_day and is_stray.any():
            reason = f"not used: in {self.path.name}, their `{column}` is not that of this field"
            reason += "" if self.is_recording else " and day"
            (note,) = unused("row", reason, names[is_stray].tolist(), self.n_rows)
            self.notes.append(note._replace(n=int(is_stray[codes].sum())))
        if not is_own.all():
            self.table = self.table[is_own[codes]]

    def _shared(self, role: str) -> InputError:
        return InputError(
            f"{self.path}: several rows of the sheet name this table, but it does not tell them "
            f"apart. Give it a column `{role}` that holds each of them, or give each its own file."
        )

    def _unassigned(self, column: str, texts: np.ndarray) -> InputError:
        days = ", ".join(_day_of(row) for row in self.field_rows if row.day is not None)
        return InputError(
            f"{self.path}: its `{column}` holds {listed(texts)}, and the sheet gives this field "
            f"{'the days ' + days if days else 'no `day`'}, so it is unclear whose each row is. "
            "Write the days alike in a column `day` of both, or rename "
            f"`{column}` if all rows are of one recording."
        )


def listed(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    every = [repr(str(name)) for name in names]
    return ", ".join(every[:8]) + " and more" * (len(every) > 8)


def _day_of(row: FieldDay) -> str:
    return str(date.fromordinal(row.date)) if row.date else f"{row.day:g}"


def _is_day(text: str) -> bool:
    return day_number(text) is not None or bool(date_readings([text]))


def _is_only_a_name(column: str, text: str) -> bool:
    """Whether a value does not say which day it is, as a session's number does not."""
    return not _is_day(text) or (column in COLUMNS["session"] and text.isdigit() and len(text) < 8)


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def _is_slip(name: str, own: str) -> bool:
    """Whether names differ only in punctuation, or by a swapped, added or lost letter."""
    first, second = _words(name), _words(own)
    if [*filter(str.isdigit, first)] != [*filter(str.isdigit, second)]:
        return False
    short, long = sorted(("".join(first), "".join(second)), key=len)
    if short == long or sum(map(str.isalpha, long)) < 4:
        return short == long
    places = range(len(long) - 1)  # a last letter often tells two fields apart
    swapped = [long[:at] + long[at + 1] + long[at] + long[at + 2 :] for at in places]
    return short in swapped or short in [long[:at] + long[at + 1 :] for at in places]


def _split_day(worksheet: str, owner: FieldDay) -> tuple[str, str]:
    """A worksheet's name without its day or date, and that. A mouse may be called `D1`."""
    found = [] if _named(worksheet, owner) else list(DAY_IN_NAME.finditer(worksheet))
    if not found:
        return worksheet, ""
    return worksheet[: found[-1].start()] + worksheet[found[-1].end() :], found[-1][0]


def _roles(worksheet: str, owner: FieldDay) -> set[str]:
    """Which of the owner's mouse and field a worksheet is named for, whatever its day."""
    return _named(_split_day(worksheet, owner)[0], owner)


def _named(name: str, owner: FieldDay) -> set[str]:
    mouse, field = (
        [_words(f"{prefix} {getattr(owner, role)}") for prefix in ("", *NAMES[role])]
        for role in ("mouse", "field")
    )
    words = _words(name)
    if any(words == first + second for first in mouse for second in field):
        return {"mouse", "field"}
    return {role for role, own in (("mouse", mouse), ("field", field)) if words and words in own}
