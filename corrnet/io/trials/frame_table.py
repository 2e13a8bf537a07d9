"""The table that `frames` names, and which of its rows belong to each frame of the recording."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.options import ask, column_for, limit_loss
from corrnet.io.own_rows import own_rows
from corrnet.io.recording import Note, Source, ranges
from corrnet.io.tables.headers import read_table
from corrnet.io.tables.kinds import table_kind
from corrnet.io.tables.values import coded, numbers
from corrnet.io.trials.clock import LIKE_TIME, NOMINAL, Clock, is_time
from corrnet.io.trials.table import SECONDS, stated_unit

LIKE_COUNTER = re.compile(r"(?!.*time).*frame.*")  # may cause a refusal, and is never read unasked
LONGEST_GAP = 3  # of a log's usual steps; after a longer one, nothing is known until its next row
PAUSE = 1.5  # of the usual interval; a frame that is followed by more ends before a pause
UNSURE = 0.6  # DeepLabCut's own cutoff of the likelihood
NO_ROW, OUTSIDE, IN_PAUSE = -1, -1, -2


def read_frame_table(source: Source, wanted: str, is_wanted: Callable[[str], bool]) -> pd.DataFrame:
    """The recording's own rows of the table, whose header has a column that `is_wanted`."""
    if not (path := Path(source.options.frames or "")).is_absolute() or not path.is_file():
        raise InputError(
            f"{source.path}: `frames` is {source.options.frames!r}, but there is no such file. "
            "Name a table with a row for each frame."
        )
    advice = "Name one of its columns, or for DeepLabCut a body part's, such as `head_x`."
    table = read_table(path, [wanted], lambda row: any(map(is_wanted, row)), advice=advice)
    if (table := own_rows(table, source)).empty:
        raise InputError(f"{path}: has a header and no frames.")
    return table


def frame_note(reason: str, chosen: np.ndarray) -> list[Note]:
    """A note of the `chosen` frames, if any, as ranges counted from 0."""
    found = ranges(np.flatnonzero(chosen))
    ids = "; ".join(found[:1000] + ["..."] * (len(found) > 1000))
    return [Note("frame", reason, int(chosen.sum()), len(chosen), ids)] * bool(found)


class Placement(NamedTuple):
    """Where the rows of a log lie among a day's frames."""

    frames: np.ndarray  # for each row, its frame from the day's first, or OUTSIDE or IN_PAUSE
    rows: np.ndarray  # for each frame, the row in force at its beginning, or NO_ROW

    @classmethod
    def by_time(cls, times: np.ndarray, clock: Clock) -> "Placement":
        """Place rows by their rising times, in seconds."""
        edges = clock.seconds(np.arange(clock.first, clock.stop + 1))
        starts, lengths, steps = edges[:-1], np.diff(edges), np.diff(times, append=np.inf)
        period, step = np.median(lengths), np.median(steps[:-1][steps[:-1] > 0])
        slack = 0.499 * min(step, period)  # so that rounded times stay with their frame
        ends = np.where(lengths > PAUSE * period, starts + period, edges[1:])
        frames = np.searchsorted(starts, times + slack, "right") - 1
        frames[times + slack >= ends[frames]] = IN_PAUSE
        frames[times + slack >= edges[-1]] = OUTSIDE
        rows = np.searchsorted(times, starts + slack, "right") - 1
        lasts = np.where(steps > max(LONGEST_GAP * step, period), step, steps)
        return cls(frames, np.where(starts + slack <= (times + lasts)[rows], rows, NO_ROW))

    def at_start(self, values: np.ndarray) -> np.ndarray:
        """The rows' values at the beginning of each frame; NaN where there is no finite one."""
        return np.append(np.where(np.isfinite(values), values, np.nan), np.nan)[self.rows]

    def means(self, values: np.ndarray) -> np.ndarray:
        """Their mean over each frame, since a log may have many rows in one."""
        used = np.isfinite(values) & (self.frames >= 0)
        counts = np.bincount(self.frames[used], minlength=len(self.rows))
        sums = np.bincount(self.frames[used], values[used], len(self.rows))
        return np.where(counts > 0, sums / np.maximum(counts, 1), self.at_start(values))


class FrameTable:
    """A table's columns, with a value for each frame that a clock covers."""

    def __init__(self, table: pd.DataFrame, clock: Clock, taken: list[str]) -> None:
        """The `taken` columns have another meaning, even if one is called `frame` or `time`."""
        self.table, self.path = table, table.attrs["path"]
        self.clock, self.options, self.n_frames = clock, clock.options, clock.stop - clock.first
        self.surplus = len(table) - self.n_frames
        self.applied: dict[str, Any] = {"frame_table": self.path.name, "frames_by": "row"}
        self.placement = self._placed([name for name in table if name not in taken])
        self.rows = self.placement.rows
        self.notes: list[Note] = list(table.attrs.get("notes", []))
        for mark, where in (OUTSIDE, "outside"), (IN_PAUSE, "in a pause between"):
            reason = f"not used: in {self.path.name}, it lies {where} this recording's frames"
            count = int(np.sum(self.placement.frames == mark))
            self.notes += [Note("row", reason, count, len(table))] * (count > 0)
        self.notes += frame_note(f"{self.path.name} has no row for it", self.rows == NO_ROW)

    def values(self, column: str) -> np.ndarray:
        """Each row's number, or NaN if the tracker was less sure of it than `min_likelihood`."""
        values, least = numbers(self.table, column), self.options.min_likelihood
        name = re.sub(r"(?<![^_])[xy]$|^position$", "likelihood", column)
        if name == column or name not in self.table:
            return values
        likelihood = numbers(self.table, name)
        if least is None and (n_unsure := np.sum(likelihood < UNSURE)):
            raise InputError(
                f"{self.path}: `{name}` is under {UNSURE} in {n_unsure} rows, where the tracker "
                f"may have lost the animal. To leave them out, add `min_likelihood: {UNSURE}` "
                "under `reading`."
            )
        self.applied["min_likelihood"] = least
        return np.where(likelihood < (least or 0), np.nan, values)

    def labels(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's position among a column's labels, or -1 if it has none; and the labels."""
        codes, names = coded(self.table[column])
        return np.append(np.where((names == "")[codes], -1, codes), -1)[self.rows], names

    def _placed(self, free: list[str]) -> Placement:
        """By the column that the user names, or by the one way that no column contradicts."""
        options, has_timestamps = self.options, self.clock.times is not None
        counter = column_for(self.table, options, "frame_column", ["frame"] * ("frame" in free))
        usual = list(filter(is_time, free))
        time = column_for(self.table, options, "time_column", usual if len(usual) == 1 else [])
        is_counter_named = bool(counter and options.frame_column)
        if time and options.time_column and not is_counter_named:
            return self._by_time(time)
        counters = [] if options.frame_column else self._running(free, LIKE_COUNTER)
        counters = [counter] if counter else counters
        times = [time] if time else []
        if not options.time_column:
            times = self._running(times or free, LIKE_TIME)
        if is_counter_named and not (has_timestamps or options.time_column):
            times = []  # the recording has no clock to compare them with
        is_one_each = abs(self.surplus) <= 1
        if time and not counters and self.surplus and (self.clock.rate or not is_one_each):
            return self._by_time(time)
        if counter and time and options.unit and not (is_one_each or options.trials):
            by_counter = is_counter_named or options.unit == "frames"
            return self._by_number(counter) if by_counter else self._by_time(time)
        frames = self._from_zero(counter) if counter else self._in_order(times)
        doubts = [name for name in times if self._contradicts(name, frames)]
        for name in [] if counter else counters:
            doubts += [] if is_one_each and (self._from_zero(name) == frames).all() else [name]
        if not doubts and (counter or is_one_each or not times):
            return self._by_number(counter) if counter else self._by_order()
        if time and doubts == [time] and has_timestamps and not counter:
            return self._by_time(time)
        raise self._unclear(counters, times)

    def _running(self, columns: list[str], pattern: re.Pattern) -> list[str]:
        """The columns with such a name whose numbers run through the recording."""
        found = []
        for name in columns:
            if pattern.fullmatch(name):
                try:
                    values = pd.Series(numbers(self.table, name)).dropna()
                except InputError:  # text
                    continue
                is_fine = values.nunique() > min(len(self.table), self.n_frames) / 2
                found += [name] * (is_fine and (values.is_monotonic_increasing or values.is_unique))
        return found

    def _in_order(self, times: list[str]) -> np.ndarray:
        for name in times:
            if (np.diff(self._seconds(name)) < 0).any():
                raise InputError(
                    f"{self.path}: `{name}` does not rise, so its rows may not be in the order of "
                    "the frames. Sort them. If they are in order, add `time_column: none`."
                )
        return np.arange(len(self.table))

    def _contradicts(self, column: str, frames: np.ndarray) -> bool:
        """Whether a column of times could put the rows elsewhere than on these frames."""
        clock = self.clock
        if not clock.rate:
            return abs(self.surplus) > 1
        times, own = self._seconds(column), clock.seconds(frames + clock.first)
        apart = abs(times - own) * clock.rate
        if self.surplus or clock.times is not None:
            return np.nanmax(apart) > 0.999
        # A rate is only nominal, and says nothing of times that are plainly on another clock.
        is_overlapping = np.mean((times >= own.min()) & (times <= own.max())) > 0.1
        return is_overlapping and np.nanmax(apart - NOMINAL * frames) > 1.5

    def _unclear(self, counters: list[str], times: list[str]) -> InputError:
        """Ask how the rows are placed, offering only the ways that could cover the recording."""
        no_counter = " and `frame_column: none`" * bool(self.options.frame_column)
        no_time = " and `time_column: none`" * bool(times)
        answers = {
            f"`{name}` is on the recording's clock": f"`time_column: {name}`{no_counter}"
            for name in times
        }
        for name in counters:
            n_covered = np.ptp(self._complete(name)) + 1
            if not times or n_covered >= (1 - self.options.max_lost) * self.n_frames:
                meaning = f"`{name}` counts the microscope's frames, not another camera's"
                answers[meaning] = f"`frame_column: {name}`{no_time}"
        if abs(self.surplus) <= 1 or len(self.table) == self.clock.plane.values.shape[1]:
            answers["the microscope triggered each row"] = f"`frame_column: none`{no_time}"
        question = f"has {len(self.table)} rows for {self.n_frames} frames; where does each belong?"
        return ask(self.table, question, answers)

    def _by_order(self) -> Placement:
        """Rows are frames. Rigs often log one more or fewer than the microscope saves."""
        lengths = self.n_frames, self.clock.plane.values.shape[1]
        frames, header = np.arange(len(self.table)), self.table.attrs.get("header_line")
        counts = [len(frames)]
        if len(frames) not in lengths and header is not None and self.table.index.dtype.kind == "i":
            # A frame with no value at all was saved as an empty line, which the table skips.
            by_line = self.table.index.to_numpy() - header - 1
            lines = [by_line[-1] + 1]
            if table_kind(self.path) == "text":
                lines.append(len(self.path.read_bytes().splitlines()) - header)
            if np.abs(np.subtract.outer(lines, lengths)).min() <= 1:
                frames, counts = by_line, lines
        if np.abs(np.subtract.outer(counts, lengths)).min() > 1:
            raise InputError(
                f"{self.path}: has {len(frames)} rows, and {self.clock.path} has {self.n_frames} "
                f"frames; expected a row for each. Its columns are {list(self.table)}. Name the "
                "one with the times as `time_column`, or with the microscope's frames as "
                "`frame_column`."
            )
        return self._on_frames(frames, self.clock)

    def _by_number(self, column: str) -> Placement:
        values, total = self._complete(column), self.clock.plane.values.shape[1]
        self._require_one_log(values, column)
        is_back = np.diff(values, prepend=values[0]) < 0
        is_restarted = is_back.any() and len(np.unique(values)) < len(values)
        if (is_wrong := (values != values.round()) | (is_back & is_restarted)).any():
            raise InputError(
                f"{self.path}, line {self.table.index[is_wrong][0]}: `{column}` is "
                f"{values[is_wrong][0]:g}; expected whole numbers that count through the "
                "recording. If they are a movie's frames, rename the column `movie_frame`."
            )
        first = self.options.first_frame
        if column == "frame" and "start_frame" in self.table and values[0] == 0:
            start = np.unique(numbers(self.table, "start_frame"))
            if len(start) == 1 and start[0] > 0:  # ezTrack counts from where it began to track
                values, first, column = values + start[0], 0, "start_frame + frame"
        low, high = values.min(), values.max()
        if first is None and (low == 0 or (low == 1 and high in (self.n_frames, total))):
            first = int(low)
        if high - 1 > total or (first is not None and (high - first > total or low < first)):
            raise InputError(
                f"{self.path}: `{column}` runs from {low:.0f} to {high:.0f}, and {self.clock.path} "
                f"has {total} frames. Check `first_frame`. If these are another camera's frames, "
                "name a column of times as `time_column`. If the microscope triggered each row, "
                "add `frame_column: none`."
            )
        if first is None:
            raise InputError(f"{self.path}: does `{column}` count from 0 or 1? Set `first_frame`.")
        self.applied["frames_by"] = column
        frames, clock = values.astype(np.int64) - first, self.clock
        if high - first <= self.n_frames:
            clock = self._counted(frames, "frames")
        return self._on_frames(frames, clock)

    def _on_frames(self, counted: np.ndarray, clock: Clock) -> Placement:
        # Numbers beyond the day's own frames can only count through all that a tool joined.
        frames = counted - clock.first + (0 if counted.max() > self.n_frames else clock.origin)
        frames[(frames < 0) | (frames >= self.n_frames)] = OUTSIDE
        distinct, first = np.unique(frames, return_index=True)
        rows = np.full(self.n_frames, NO_ROW)
        rows[distinct[distinct >= 0]] = first[distinct >= 0]
        if self.applied["frames_by"] != "row":  # else a missing row is an empty one
            self._limit_loss(Placement(frames, rows), clock, counted, "frames")
        return Placement(frames, rows)

    def _by_time(self, column: str) -> Placement:
        self._require_one_log(self._complete(column), column)
        times = self._seconds(column)
        if (is_back := np.diff(times, prepend=times[0]) < 0).any() or times[0] == times[-1]:
            raise InputError(
                f"{self.path}, line {self.table.index[is_back.argmax()]}: `{column}` does not "
                "rise. Expected times that count through the recording; sort or correct them."
            )
        self.applied["frames_by"] = column
        clock = self._counted(times, "seconds") if self.clock.times is None else self.clock
        placement = Placement.by_time(times, clock)
        self._limit_loss(placement, clock, times, "seconds")
        return placement

    def _require_one_log(self, moments: np.ndarray, column: str) -> None:
        """Refuse a row for each of several animals or body parts at each frame or time."""
        if (np.diff(moments) > 0).all():
            return
        is_shared = pd.Index(moments).duplicated(keep=False)
        rows, moments = self.table[is_shared][:2000], moments[is_shared][:2000]
        counts = np.unique(moments, return_counts=True)[1]
        if len(counts) < 20:  # too few to tell such a column from chance
            return
        for name, cells in rows.items():
            is_few = cells.nunique() <= 2 * counts.max()
            if is_few and not pd.MultiIndex.from_arrays([moments, cells]).has_duplicates:
                raise InputError(
                    f"{self.path}: has a row for each `{name}` at the same `{column}`, as if it "
                    f"followed several animals or body parts. Keep the rows of one `{name}`, or "
                    "delete that column if all rows are of one."
                )

    def _counted(self, values: np.ndarray, unit: str) -> Clock:
        def share_uncovered(clock: Clock) -> float:
            ends = clock.frames(np.array([values.min(), values.max()]), unit) + np.arange(2)
            return 1 - np.ptp(ends.clip(clock.first, clock.stop)) / self.n_frames

        return self.clock.counted(share_uncovered, self.path.name)

    def _limit_loss(self, placed: Placement, clock: Clock, values: np.ndarray, unit: str) -> None:
        why = clock.compared(values, unit)
        limit_loss(placed.rows == NO_ROW, self.options, self.path, "frames have no row", why)
        if not clock.is_joined:  # else the other rows may be other days'
            what = "rows lie outside the recording"
            limit_loss(placed.frames == OUTSIDE, self.options, self.path, what, why)

    def _from_zero(self, counter: str) -> np.ndarray:
        values, first = numbers(self.table, counter), self.options.first_frame
        return values - (min(np.nanmin(values), 1) if first is None else first)

    def _seconds(self, column: str) -> np.ndarray:
        unit = stated_unit(column) or self.options.unit or "seconds"
        return numbers(self.table, column) * SECONDS.get(unit, 1)

    def _complete(self, column: str) -> np.ndarray:
        if (is_empty := ~np.isfinite(values := numbers(self.table, column))).any():
            raise InputError(
                f"{self.path}: line {self.table.index[is_empty][0]} has no `{column}`; fill it in, "
                "or delete the line."
            )
        return values
