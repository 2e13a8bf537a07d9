"""When each frame was taken, and which frames a trial's window covers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name
from corrnet.io.own_rows import own_rows
from corrnet.io.recording import Note, Plane, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.tables import Grid, grids, is_number, is_table, numbers, read_table
from corrnet.io.trials.table import SECONDS, Trials, stated_unit, without_unit
from corrnet.settings import Reading

# Each frame's time, from the array or the file that the option `times` names.


NAMES = ("time", "times", "t", "timestamp", "timestamps", "time_stamp", "frame", "frame_times")


def frame_times(arrays: dict[str, StoredArray], source: Source) -> np.ndarray:
    """The times, in seconds if their name states a unit; `arrays` are those of the recording."""
    name = source.options.times or ""
    if not ((file := Path(name)).is_absolute() and file.is_file()):
        return _scaled(pick(arrays, name, source.path, "times").read(), name, source.path)
    if holds_arrays(file) and len(arrays := arrays_in(file)) == 1:
        [(name, times)] = arrays.items()
        return _scaled(times.read(), name, file)
    if is_table(file) and len(found := grids(file)) == 1 and _is_a_list(found[0]):
        cells = found[0].frame().stack().droplevel(1).to_frame("time")
        cells.attrs = found[0].frame().attrs
        return numbers(cells, "time")
    table = read_table(file, ["time"], lambda header: any(map(is_time, header)))
    table = own_rows(table, source)
    names = ["time"] if "time" in table else list(filter(is_time, table))
    if len(names) != 1:
        raise InputError(f"{file}: any of {names} could be the frames' times. Name one `time`.")
    return _scaled(numbers(table, names[0]), names[0], file)


def _is_a_list(grid: Grid) -> bool:
    """Whether it is one row or one column of numbers, with no header."""
    first = grid.head[0][1]
    return 1 in (len(grid.head), len(first)) and all(map(is_number, first))


def is_time(column: str) -> bool:
    """`frame_time` is a time, and `frame` is a count."""
    return column != "frame" and (without_unit(column) in NAMES or column in SECONDS)


def _scaled(values: np.ndarray, name: str, path: Path) -> np.ndarray:
    if values.dtype.kind not in "fiu" or sum(size > 1 for size in values.shape) > 1:
        raise InputError(
            f"{path}: `times` names {values.dtype} of the shape {values.shape}; expected one "
            "number for each frame."
        )
    # A name that is only `S` or `ms` is an array's own, not a unit.
    unit = stated_unit(name) if "_" in (name := column_name(name)) or name in SECONDS else None
    return values.ravel().astype(float) * SECONDS.get(unit or "seconds", 1)


ROUNDING = 1e-6  # of a frame, so that a time on a frame counts as on it
SLOWEST_RATE = 0.5  # timestamps that are further apart are more likely milliseconds
NOMINAL = 0.05  # how far a rate that a lab quotes may be from that of the timestamps


class Clock:
    """Converts seconds to frames, by timestamps or else by the rate.

    Trials may use the frames from `first` to just before `stop`, and count them from `origin`.
    """

    def __init__(self, plane: Plane, options: Reading, path: Path, frames: range, origin: int = 0):
        self.plane, self.options, self.path = plane, options, path
        self.first, self.stop, self.origin = frames.start, frames.stop, origin
        self.notes: list[Note] = []
        self.times = None if plane.times is None else self._in_seconds(plane.times)
        self.start = plane.start if self.times is None else self.times[0]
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
        if self.stop - self.first < self.plane.values.shape[1] - 1:
            applied |= {"frames": [self.first, self.stop], "trials_count_from_frame": self.origin}
        return applied

    def frames(self, times: np.ndarray, unit: str) -> np.ndarray:
        """The first frame at or after each time; outside the recording, counted onward."""
        if unit == "seconds" and self.times is None:
            times = (times - self.start) * self._required_rate
        elif unit == "seconds":
            times = np.interp(times, *self._extended)
        return self.origin + np.ceil(times - ROUNDING).astype(np.int64)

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
            start = self.onsets(trials) - self.origin if unit == "frames" else self.seconds(start)
        return self.frames(start + np.array(offsets)[:, None], unit)

    def _in_seconds(self, times: np.ndarray) -> np.ndarray:
        n_frames, given = self.plane.values.shape[1], self.options.rate
        if len(times) not in (n_frames, self.stop - self.origin) or len(times) < 2:
            raise InputError(
                f"{self.path}: has {n_frames} frames but {len(times)} timestamps; expected one for "
                "each."
            )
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
        if self.options.unit == "milliseconds":
            return times / 1000
        raise InputError(
            f"{self.path}: its timestamps are {1 / stated:g} apart, which could be milliseconds or "
            f"seconds. Set `rate` to say which: {1000 * stated:.4g} or {stated:.4g}."
        )

    def seconds(self, frames: np.ndarray) -> np.ndarray:
        """The times of frames that are counted from `origin`."""
        if self.times is None:
            return self.start + frames / self._required_rate
        return np.interp(frames, *self._extended[::-1])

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


def clocks_of(traces: Traces, trials: Trials, source: Source) -> list[Clock]:
    """A clock for each plane, over the frames that belong to this row of the sheet."""
    planes, options, part = traces.planes, source.options, _part(traces, source)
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
    origin = _origin(planes[0], frames, trials, source)
    return [Clock(plane, options, source.path, frames, origin) for plane in planes]


def _part(traces: Traces, source: Source) -> range | None:
    """A row's own frames, if a tool joined several days' recordings into one."""
    number, ends = source.options.part, np.cumsum([0, *traces.parts]).tolist()
    days = [each for each in source.sharing if each[:2] == source.owner[:2]]
    if number is None and len(days) == len(traces.parts) > 1:
        number = days.index(source.owner) + 1
    if number is None:
        return None
    if number > len(traces.parts):
        raise InputError(
            f"{source.path}: `part` is {number}, but its `frames_per_folder` lists "
            f"{len(traces.parts)} recordings. Correct `part`, or unset it."
        )
    return range(ends[number - 1], ends[number])


def _origin(plane: Plane, frames: range, trials: Trials, source: Source) -> int:
    """The frame from which a day's trials count: its own first, or that of the joined run."""
    if plane.times is not None:
        is_own = len(plane.times) == len(frames)
        if is_own or trials.unit == "seconds":
            return frames.start if is_own else 0
    onsets = Clock(plane, source.options, source.path, frames).onsets(trials)
    own, joined = (
        np.count_nonzero((onsets >= first) & (onsets < first + len(frames)))
        for first in (0, frames.start)
    )
    if frames.start and own == joined > 0 and source.options.part is None:
        raise InputError(
            f"{source.path}: day {source.day:g} begins at frame {frames.start} of the joined run "
            "(`frames_per_folder`), and its trials could count from there or from the run's first "
            "frame. Count them from the day's own first frame, and set `part`."
        )
    return frames.start if own >= joined else 0
