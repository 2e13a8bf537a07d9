"""When each frame was taken, and which frames a trial's window covers."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name
from corrnet.io.options import column_for
from corrnet.io.own_rows import own_rows
from corrnet.io.recording import Note, Plane, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.tables.cells import Grid
from corrnet.io.tables.headers import read_table
from corrnet.io.tables.kinds import grids, is_table
from corrnet.io.tables.values import is_number, numbers
from corrnet.io.trials.table import SECONDS, Trials, stated_unit, without_unit
from corrnet.settings import Reading

ROUNDING = 1e-6  # of a frame, so that a time on a frame counts as on it
SLOWEST_RATE = 0.5  # timestamps that are further apart are more likely milliseconds
NOMINAL = 0.05  # how far a rate that a lab quotes may be from that of the timestamps
# Names that may cause a refusal, and are never read unasked.
LIKE_TIME = re.compile(r".*(time|clock).*|(t|ts|s|sec|ms|millis|\w*seconds|minutes)(_\w+)?")


def frame_times(arrays: dict[str, StoredArray], source: Source) -> np.ndarray:
    """The times, in seconds if their name states a unit; `arrays` are those of the recording."""
    name, named = source.options.times or "", column_name(source.options.times_column or "")
    if not ((file := Path(name)).is_absolute() and file.is_file()):
        return _scaled(pick(arrays, name, source.path, "times").read(), name, source.path)
    if not named and holds_arrays(file) and len(arrays := arrays_in(file)) == 1:
        [(name, times)] = arrays.items()
        return _scaled(times.read(), name, file)
    if not named and is_table(file) and len(found := grids(file)) == 1 and _is_a_list(found[0]):
        cells = found[0].frame().stack().droplevel(1).to_frame("time")
        cells.attrs = found[0].frame().attrs
        return numbers(cells, "time")
    is_wanted = named.__eq__ if named else LIKE_TIME.fullmatch
    advice = "Name the column of times as `times_column`."
    table = read_table(file, [named or "time"], lambda row: any(map(is_wanted, row)), advice=advice)
    usual = list(filter(is_time, table := own_rows(table, source)))
    alike = [] if usual else list(filter(is_wanted, table))
    column = column_for(table, source.options, "times_column", usual, alike) or named
    return _scaled(numbers(table, column), column, file)


def _is_a_list(grid: Grid) -> bool:
    """Whether it is one row or one column of numbers, with no header."""
    first = grid.head[0][1]
    return 1 in (len(grid.head), len(first)) and all(map(is_number, first))


def is_time(column: str) -> bool:
    """Whether a column is called `time`, or `Time Stamp` as a Miniscope's is, with any unit."""
    is_named = without_unit(column).replace("_", "") in ("time", "timestamp")
    return is_named and stated_unit(column) != "frames"


def _scaled(values: np.ndarray, name: str, path: Path) -> np.ndarray:
    if values.dtype.kind not in "fiu" or sum(size > 1 for size in values.shape) > 1:
        raise InputError(
            f"{path}: `times` names {values.dtype} of the shape {values.shape}; expected one "
            "number for each frame."
        )
    # A name that is only `S` or `ms` is an array's own, not a unit.
    unit = stated_unit(name) if "_" in (name := column_name(name)) or name in SECONDS else None
    return values.ravel().astype(float) * SECONDS.get(unit or "seconds", 1)


class Clock:
    """Converts seconds to frames, by timestamps or else by the rate.

    The day has the frames from `first` to just before `stop`. A table counts its frames, and its
    seconds if there are no timestamps, from the frame `origin`.
    """

    def __init__(self, plane: Plane, options: Reading, path: Path, frames: range):
        self.plane, self.options, self.path = plane, options, path
        self.first, self.stop, self.origin = frames.start, frames.stop, frames.start
        self.is_joined = len(frames) < plane.values.shape[1] - 1
        self.notes: list[Note] = []
        self.times = None if plane.times is None else self._in_seconds(plane.times)
        self.rate = options.rate or (None if plane.rate_is_default else plane.rate)
        if self.times is not None:
            self.rate = 1 / np.median(np.diff(self.times))
        elif options.rate and plane.rate and not np.isclose(options.rate, plane.rate, rtol=1e-3):
            conflict = f"the file says {plane.rate:g} Hz; the given {options.rate:g} Hz was used"
            self.notes.append(Note("rate", conflict, 1, 1))

    @property
    def applied(self) -> dict[str, Any]:
        """What this clock went by, for the provenance."""
        applied: dict[str, Any] = {"rate": float(self.rate)} if self.rate else {}
        if self.times is not None:
            applied["times"] = Path(self.options.times or "the file's own").name
        if self.is_joined:
            applied |= {"frames": [self.first, self.stop], "trials_count_from_frame": self.origin}
        return applied

    def counted(self, share_lost: Callable[["Clock"], float], what: str) -> "Clock":
        """A clock that counts from the day's or the run's first frame, as stated or as fits."""
        run = copy(self)
        run.origin = 0
        if (stated := self.options.trials_count_from) or not self.first:
            return run if stated == "run" else self
        if max(share_lost(self), share_lost(run)) <= self.options.max_lost:
            raise InputError(
                f"{self.path}: this day begins at frame {self.first} of the joined run, and {what} "
                "could count from there or from the run's first frame. Add under `reading` either "
                "`trials_count_from: session` or `trials_count_from: run`."
            )
        return min(self, run, key=share_lost)

    def compared(self, values: np.ndarray, unit: str) -> str:
        """The spans of a table's times and of the recording, and why they may not fit."""
        ends = np.array([self.first, self.stop])
        own = ends - self.origin if unit == "frames" else self.seconds(ends)
        low, high, begin, end = np.round([values.min(), values.max(), *own], 3)
        spans = f"The table runs from {low:.14g} to {high:.14g} {unit}, and the recording from "
        spans += f"{begin:.14g} to {end:.14g}."
        shift = f"if it counts from the first frame, add {begin:.14g} seconds to its times"
        if unit == "seconds" and self.times is not None and high < begin:
            return f"{spans} They are on different clocks, so change the table: {shift}."
        causes = ["it belongs to another recording, or has gaps"]
        if unit == "frames":
            causes += ["it counts another device's frames", "`axes` are in the wrong order"]
        else:
            causes += ["its times are in another unit, which a name such as `time_ms` would state"]
            causes += ["it is on another clock, on which `times` must then give each frame's time"]
            causes += [f"the `rate` of each plane is not {self.rate:g} Hz"] * (self.times is None)
        causes += ["`part` or `trials_count_from` is wrong"] * self.is_joined
        return f"{spans} Check whether {'; or '.join(causes)}."

    def frames(self, times: np.ndarray, unit: str) -> np.ndarray:
        """The first frame at or after each time; outside the recording, counted onward."""
        origin, rounding = self.origin, ROUNDING
        if unit == "seconds" and self.times is None:
            times = (times - self.plane.start) * self._required_rate
            rounding += 4 * np.spacing(abs(self.plane.start)) * self._required_rate
        elif unit == "seconds":
            stamps, frames = self._extended
            origin, times = self.first, np.interp(times, stamps, frames)
            rounding += 4 * np.spacing(abs(stamps[-1])) * self.rate  # times since 1970 are coarse
        return origin + np.ceil(times - rounding).astype(np.int64)

    def onsets(self, trials: Trials) -> np.ndarray:
        """The first frame of each trial."""
        assert trials.start is not None and trials.unit
        return self.frames(trials.start, trials.unit)

    def window(self, trials: Trials, offsets: tuple[float, float] | None) -> np.ndarray:
        """The first frame of each trial's window, and the one after its last."""
        assert trials.start is not None and trials.unit
        if offsets is None:
            return self.frames(np.array([trials.start, trials.stop]), trials.unit)
        start, unit = trials.start, self.options.window_unit or trials.unit
        doubtful = self.options.rate and not self.options.window_unit
        if unit == "frames" and (doubtful or np.any(np.mod(offsets, 1))):
            raise InputError(
                f"{self.path}: is the window {offsets} in seconds or in whole frames? Set "
                "`window_unit`."
            )
        if unit != trials.unit:
            onsets = self.onsets(trials)
            start = onsets - self.origin if unit == "frames" else self.seconds(onsets)
        return self.frames(start + np.array(offsets)[:, None], unit)

    def _in_seconds(self, times: np.ndarray) -> np.ndarray:
        n_frames, given = self.plane.values.shape[1], self.options.rate
        if len(times) not in (n_frames, self.stop - self.first) or len(times) < 2:
            raise InputError(
                f"{self.path}: has {n_frames} frames but {len(times)} timestamps; expected one for "
                "each."
            )
        times = times[self.first : self.stop] if len(times) == n_frames else times
        if not (np.diff(times := times.astype(float)) > 0).all():
            raise InputError(
                f"{self.path}: its timestamps do not rise from frame to frame. Correct them."
            )
        stated = 1 / np.median(np.diff(times))
        if given:
            for factor in 1, 1000:  # seconds or milliseconds, whichever agrees with the rate
                if np.isclose(given, stated * factor, rtol=NOMINAL):
                    return times / factor
            raise InputError(
                f"{self.path}: its timestamps run at {stated:g} Hz, and `rate` is {given:g}. "
                "Unset `rate`, or correct them."
            )
        if stated >= SLOWEST_RATE:
            return times
        raise InputError(
            f"{self.path}: its timestamps are {1 / stated:g} apart, which could be milliseconds or "
            f"seconds. Set `rate` to say which: {1000 * stated:.4g} or {stated:.4g}."
        )

    def seconds(self, frames: np.ndarray) -> np.ndarray:
        """The time at which each of these frames begins."""
        if self.times is None:
            return self.plane.start + (frames - self.origin) / self._required_rate
        return np.interp(frames - self.first, *self._extended[::-1])

    @property
    def _extended(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and their frames, with two more at each end to tell the outside from the edge."""
        assert self.times is not None
        more = np.array([1, 2]) / self._required_rate
        times = np.r_[self.times[0] - more[::-1], self.times, self.times[-1] + more]
        return times, np.arange(-2, len(self.times) + 2)

    @property
    def _required_rate(self) -> float:
        if self.rate:
            return self.rate
        said = (
            f"says {self.plane.rate:g} Hz, which is only its tool's default"
            if self.plane.rate
            else "has no frame rate"
        )
        raise InputError(f"{self.path}: {said}, and times are in seconds. Set `rate`.")


def clocks_of(traces: Traces, source: Source, trials: Trials | None = None) -> list[Clock]:
    """A clock for each plane, over the frames that belong to this row of the sheet."""
    planes, options, part = traces.planes, source.options, _part(traces, source)
    if options.times_column and not Path(options.times or "").is_file():
        raise InputError(
            f"{source.path}: `times_column` needs a file as `times`. Give or unset it."
        )
    if options.times:
        times = frame_times(traces.arrays, source)
        planes = [replace(plane, times=times) for plane in planes]
    lengths = [plane.values.shape[1] for plane in planes]
    if part is None:
        clocks = []
        for plane, length in zip(planes, lengths, strict=True):
            if options.times and len(times) in lengths:  # a last volume may lack some planes
                length = min(length, len(times))
                plane = replace(plane, times=times[:length])
            clocks.append(Clock(plane, options, source.path, range(length)))
        return clocks
    frames = range(part.start, min(part.stop, *lengths))
    clocks = [Clock(plane, options, source.path, frames) for plane in planes]
    if trials is None or (trials.unit == "seconds" and clocks[0].times is not None):
        return clocks

    def share_outside(clock: Clock) -> float:
        onsets = clock.onsets(trials)
        return float(np.mean((onsets < frames.start) | (onsets >= frames.stop)))

    origin = clocks[0].counted(share_outside, "its trials").origin
    for clock in clocks:
        clock.origin = origin
    return clocks


def _part(traces: Traces, source: Source) -> range | None:
    """A row's own frames, if a tool joined several days' recordings into one."""
    number, ends = source.options.part, np.cumsum([0, *traces.parts]).tolist()
    days = [each for each in source.sharing if each[:2] == source.field_day[:2]]
    if number is None and len(days) == len(traces.parts) > 1:
        number = days.index(source.field_day) + 1
    if number is None:
        return None
    if number > len(traces.parts):
        raise InputError(
            f"{source.path}: `part` is {number}, but its `frames_per_folder` lists "
            f"{len(traces.parts)} recordings. Correct `part`, or unset it."
        )
    return range(ends[number - 1], ends[number])
