"""Whose rows a table holds: which mouse, field and day."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.days import date_readings, day_number, parse_dates
from corrnet.io.labels import column_name, labels
from corrnet.io.recording import Note, Owner, Source
from corrnet.io.tables import coded, unused
from corrnet.study import spelling

# How tables and their worksheets spell mice, fields and days.


DAY_IN_NAME = re.compile(
    r"(?<!\d)(\d{4}[-_.]\d\d?[-_.]\d\d?|\d\d?[-.]\d\d?[-.]\d{2,4}|(19|20)\d{6})(?!\d)"
    r"|(?<![a-z])(day|d)[ _]?-?\d+(\.\d+)?|^\d+$",
    re.IGNORECASE,
)


def name_key(name: str) -> str:
    """A name without the differences of case, spaces and `7.0` for `7`."""
    return spelling(labels(np.array([name]))[0] or name)


def is_day(text: str) -> bool:
    """Whether a text is a numbered day or a date."""
    return day_number(text) is not None or bool(date_readings([text]))


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def is_slip(name: str, own: str) -> bool:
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


def split_day(name: str, owner: Owner) -> tuple[str, str]:
    """A worksheet's name without its day or date, and that."""
    found = [] if roles_of(name, owner) else list(DAY_IN_NAME.finditer(name))
    if not found:
        return name, ""
    return name[: found[-1].start()] + name[found[-1].end() :], found[-1][0]


def roles_of(name: str, owner: Owner) -> set[str]:
    """Whether a name is that of the owner's mouse, of its field, or of both."""
    mouse, field = (
        [_words(f"{prefix} {own}") for prefix in ("", *prefixes)]
        for own, prefixes in ((owner.mouse, ("mouse", "animal")), (owner.field, ("field", "fov")))
    )
    words = _words(name)
    if any(words == first + second for first in mouse for second in field):
        return {"mouse", "field"}
    return {role for role, own in (("mouse", mouse), ("field", field)) if words and words in own}


COLUMNS = {
    "mouse": (
        *("mouse", "mouse_id", "mouseid", "mouse_name", "animal", "animal_id", "animalid"),
        *("animal_name", "subject", "subject_id", "subjectid", "subject_name"),
    ),
    "field": ("field", "field_id", "field_name", "field_of_view", "fov", "fov_id", "fov_name"),
    "day": ("day", "day_id", "day_number", "imaging_day", "recording_day", "session_day"),
    "date": ("date", "session_date", "imaging_date", "recording_date", "experiment_date"),
    # Sessions are often counted 1, 2, 3 whatever their days, and a day can have several.
    "session": (
        *("session", "session_id", "sessionid", "session_number", "session_name"),
        *("recording", "recording_id", "recording_number", "recording_name"),
    ),
}
OWNER_COLUMNS = frozenset(name for names in COLUMNS.values() for name in names)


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
    choice.note_first_date()
    choice.by_name("field")
    days = choice.by_day()
    choice.check_worksheets()
    own = choice.table.assign(day=days) if is_recording else choice.table.copy(deep=False)
    own.attrs = table.attrs | {"notes": [*table.attrs.get("notes", ()), *choice.notes]}
    return own


class _Choice:
    """A table as it is narrowed down to one owner's rows."""

    def __init__(self, table: pd.DataFrame, source: Source, is_recording: bool) -> None:
        self.table, self.owner, self.is_recording = table, source.owner, is_recording
        self.path, self.n_rows = table.attrs.get("path", source.path), len(table)
        self.sharing = (is_recording and source.sharing) or [source.owner]
        self.field_rows = source.field_rows or [source.owner]
        self.notes: list[Note] = []
        self.first_date: float | None = None
        self.named_by_worksheet: set[str] = set()
        self.worksheet_days: dict[str, str] = {}
        options = source.options
        used = *options.stimulus, *options.covariates, options.onset, options.variable
        taken = {column_name(name) for name in used if name}  # a stimulus may be an `animal`
        self.columns = {
            role: found[0]
            for role, names in COLUMNS.items()
            if (found := [name for name in names if name in table and name not in taken])
        }
        for role, column in list(self.columns.items()):
            if not any(coded(table[column].iloc[:1000])[1]) and not any(coded(table[column])[1]):
                del self.columns[role]

    def by_worksheet(self) -> None:
        """Keep the worksheets that are named for this mouse or field, and note their days."""
        if "worksheet" not in self.table:
            name = self.table.attrs.get("worksheet", "")
            if not name.isdigit() and (day := split_day(name, self.owner)[1]):
                self.worksheet_days = {name: day}
            self._check_skipped(name)
            return
        codes, names = coded(self.table["worksheet"])
        parts = [split_day(name, self.owner) for name in names]
        self.worksheet_days = {name: day for name, (_, day) in zip(names, parts, strict=True)}
        roles = [roles_of(rest, self.owner) for rest, _ in parts]
        if any(roles):
            if any(name.isdigit() for name in names[[bool(each) for each in roles]]) and all(
                day_number(name) in [row.day for row in self.field_rows] for name in names
            ):
                raise InputError(
                    f"{self.path}: the worksheets {_some(names)} could be named for days, mice or "
                    "fields. Rename them, as in `day 1` or `mouse 1`."
                )
            claimed = [any(roles_of(rest, row) for row in self.sharing) for rest, _ in parts]
            best = max(map(len, roles))
            self.named_by_worksheet = set.intersection(*(r for r in roles if len(r) == best))
            is_own = np.array([len(each) == best for each in roles])
            self._keep(codes, names, is_own, claimed, "worksheet", self.sharing[0] == self.owner)

    def by_name(self, role: str) -> None:
        """Keep the rows of this mouse, or of this field."""
        own = getattr(self.owner, role)
        peers = [row for row in self.sharing if role == "mouse" or row.mouse == self.owner.mouse]
        claims = {name_key(getattr(row, role)) for row in peers}
        if not (column := self.columns.get(role)):
            if len(claims) > 1 and role not in self.named_by_worksheet:
                raise self._shared(role)
            return
        codes, names = self._values(column)
        keys = np.array([name_key(name) for name in names])
        # The sheet tells `1.1` from `1.10`, so the table must too.
        if len({spelling(getattr(row, role)) for row in peers}) > len(claims):
            codes, names = pd.factorize(self.table[column].astype(str))
            names, keys = np.array(names, str), np.array([spelling(name) for name in names])
            claims = {spelling(getattr(row, role)) for row in peers}
            is_own = keys == spelling(own)
        else:
            is_own = keys == name_key(own)
        if not is_own.any():
            # A rig's own id for the animal need not be the sheet's, but `m2` is not `m1`.
            is_alike = re.sub(r"\d+", "0", keys[0]) == re.sub(r"\d+", "0", name_key(own))
            if len(names) == len(claims) == 1 and column != role and not is_alike:
                return
            raise InputError(
                f"{self.path}: has no rows for the {role} {own!r}; its `{column}` holds "
                f"{_some(names)}. Check the spelling, or rename the column if it means something "
                "else."
            )
        for name, key in zip(names, keys, strict=True):
            if key not in claims and is_slip(name, own):
                raise InputError(
                    f"{self.path}: `{column}` holds both {own!r} and {str(name)!r}, which looks "
                    "like a misspelling. Use one spelling, or names that differ more."
                )
        claimed = [key in claims for key in keys]
        self._keep(codes, names, is_own, claimed, column, peers[0] == self.owner)

    def note_first_date(self) -> None:
        """Dates count from the mouse's first, whichever field that was."""
        if (days := self._days(strict=False)) and len(readings := date_readings(days[2])) == 1:
            self.first_date = min(each or 0 for each in readings[0].values())

    def by_day(self) -> np.ndarray | float:
        """Keep the rows of this day, and give the day of each."""
        owner = self.owner
        only_day = 1 if owner.day is None else owner.day
        peers = [row for row in self.sharing if row[:2] == owner[:2]]
        if not (found := self._days()):
            if len(peers) > 1:
                raise self._shared("day")
            return only_day
        column, codes, texts = found
        has_all_days = self.is_recording and owner.day is None
        is_own_count = column in COLUMNS["session"] and all(
            re.fullmatch(r"\d{1,7}", text) for text in texts
        )
        is_only_a_name = is_own_count or not is_day(texts[0])
        if len(texts) == len(peers) == 1 and is_only_a_name:
            return only_day
        if column in COLUMNS["session"] and not all(map(is_day, texts)):
            raise self._unassigned(column, texts)
        values, are_dates = self._parsed(codes, texts)
        if has_all_days:
            if is_own_count:
                raise self._unassigned(column, texts)
            return (values - (self.first_date or values.min()) + 1 if are_dates else values)[codes]
        distinct = np.unique(values)
        if len(distinct) == len(peers) == 1 and not (are_dates and owner.date):
            others = [row.day for row in self.field_rows if row.day != owner.day]
            if are_dates or distinct[0] not in others:
                return only_day
        elif owner.day is None:
            raise self._unassigned(column, texts)
        days = self._as_the_sheet_counts(values, are_dates, is_own_count)
        if days is None:
            raise self._unassigned(column, texts)
        if not (is_own := days == owner.day).any():
            asked = date.fromordinal(owner.date) if owner.date else f"{owner.day:g}"
            raise InputError(
                f"{self.path}: its `{column}` holds {_some(texts)}, and the sheet asks for "
                f"{asked}. Check that this is the right file, and correct the one or the other."
            )
        claims = [row.day for row in (peers if self.is_recording else self.field_rows)]
        claimed = [day in claims for day in days]
        self._keep(codes, np.array(texts), is_own, claimed, column, peers[0] == owner)
        return only_day

    def check_worksheets(self) -> None:
        """One recording's trials, times or traces cannot come from several places."""
        if self.is_recording:  # its rows name their cell and trial, and a repeat is refused
            return
        if "worksheet" in self.table and len(names := coded(self.table["worksheet"])[1]) > 1:
            raise InputError(
                f"{self.path}: the worksheets {_some(names)} all hold such a table, and nothing "
                "says which is meant. Name each for its day, date, mouse or field, as in `day 3`, "
                "or keep only one. For traces, `variable` can name one."
            )
        column = self.columns.get("session")
        if column and len(names := coded(self.table[column])[1]) > 1:
            raise self._unassigned(column, list(names))

    def _check_skipped(self, used: str) -> None:
        """Another mouse's worksheet must not stand in for one that could not be read."""

        def roles(name: str) -> set[str]:
            return roles_of(split_day(name, self.owner)[0], self.owner) - set(self.columns)

        notes = [note for note in self.table.attrs.get("notes", ()) if note.what == "worksheet"]
        for name in (name for note in notes for name in note.ids.split("; ")):
            if roles(name) - roles(used):
                raise InputError(
                    f"{self.path}: the worksheet {name!r} is hidden, is empty or lacks columns "
                    f"that {used!r} has. Complete it, or rename it if {used!r} is meant."
                )

    def _days(self, *, strict: bool = True) -> tuple[str, np.ndarray, list[str]] | None:
        """The column that tells days apart, each row's position among its values, and those."""
        for role in ("date", "day") if self.owner.date else ("day", "date"):
            if column := self.columns.get(role):
                codes, texts = self._values(column) if strict else coded(self.table[column])
                return column, codes, [text for text in texts.tolist() if text]
        if any(self.worksheet_days.values()) and "worksheet" not in self.table:
            return "worksheet", np.zeros(len(self.table), int), [*self.worksheet_days.values()]
        if any(self.worksheet_days.values()):
            codes, names = coded(self.table["worksheet"])
            is_dated = np.array([bool(self.worksheet_days[name]) for name in names])
            if is_dated.any():
                if strict:
                    self._keep(codes, names, is_dated, is_dated, "worksheet", True)
                    codes, names = coded(self.table["worksheet"])
                days = [self.worksheet_days[name] for name in names]
                return "worksheet", codes, [day for day in days if day]
        if column := self.columns.get("session"):
            codes, texts = self._values(column) if strict else coded(self.table[column])
            return column, codes, [text for text in texts.tolist() if text]
        return None

    def _parsed(self, codes: np.ndarray, texts: list[str]) -> tuple[np.ndarray, bool]:
        """Each text's number or ordinal, and whether they are dates."""
        readings = date_readings(texts)
        known = {row.date for row in self.field_rows}
        likely = [each for each in readings if self.owner.date and known <= set(each.values())]
        likely = likely or [each for each in readings if self.owner.date in each.values()]
        if len(likely) == 1 or (len(texts) == 1 and readings and self.owner.day is not None):
            return np.array([(likely or readings)[0][text] for text in texts], float), True
        lines = self.table.index[pd.Series(codes).drop_duplicates().index]
        if (dates := parse_dates(pd.Series(texts, lines), self.path)) is not None:
            return dates, True
        return np.array([day_number(text) for text in texts], float), False

    def _as_the_sheet_counts(
        self, values: np.ndarray, are_dates: bool, is_own_count: bool
    ) -> np.ndarray | None:
        """The table's days in the sheet's numbers, or None if they could be mistaken."""
        owner, distinct = self.owner, np.unique(values)
        listed = np.unique(np.array([row.day for row in self.field_rows], float))
        if are_dates and owner.date:
            return values - owner.date + (owner.day or 0)
        if are_dates:
            if np.array_equal(np.diff(distinct), np.diff(listed)):
                return values - distinct[0] + listed[0]
            return values - (self.first_date or distinct[0]) + 1 if self.is_recording else None
        is_certain = np.array_equal(distinct, listed) or not (owner.date or is_own_count)
        return values if is_certain or len(distinct) == 1 else None

    def _values(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        codes, names = coded(self.table[column])
        if "" not in names:
            return codes, names
        is_empty = (names == "")[codes]
        if not is_empty[0] and is_empty[1:].all():  # typed once, for the whole table
            return np.zeros_like(codes), names[:1]
        raise InputError(
            f"{self.path}: line {self.table.index[is_empty][0]} lacks its `{column}`, so nothing "
            "says whose row it is. Fill it in, or delete the line."
        )

    def _keep(
        self,
        codes: np.ndarray,
        names: np.ndarray,
        is_own: np.ndarray,
        claimed: Sequence[bool] | np.ndarray,
        column: str,
        is_first: bool,
    ) -> None:
        is_stray = ~is_own & ~np.array(claimed, bool)
        if is_first and is_stray.any():
            reason = f"not used: in {self.path.name}, their `{column}` is not that of this field"
            reason += "" if self.is_recording else " and day"
            (note,) = unused("row", reason, names[is_stray].tolist(), self.n_rows)
            self.notes.append(note._replace(n=int(is_stray[codes].sum())))
        if not is_own.all():
            self.table = self.table[is_own[codes]]

    def _shared(self, role: str) -> InputError:
        return InputError(
            f"{self.path}: several rows of the sheet name this table, but found no header with the "
            f"columns that say whose each row is. Add `{role}`, or give each row its own file."
        )

    def _unassigned(self, column: str, texts: list[str]) -> InputError:
        rows = [row for row in self.field_rows if row.day is not None]
        listed = [str(date.fromordinal(row.date)) if row.date else f"{row.day:g}" for row in rows]
        return InputError(
            f"{self.path}: its `{column}` holds {_some(texts)}, and the sheet gives this field "
            f"{'the days ' + ', '.join(listed) if listed else 'no `day`'}, so it is unclear whose "
            "each row is. Give the table a column `day`, written as in the sheet, or rename "
            f"`{column}` if all rows are of one recording."
        )


def _some(names: Sequence[str] | np.ndarray) -> str:
    return ", ".join(repr(str(name)) for name in names[:8]) + (" and more" * (len(names) > 8))
