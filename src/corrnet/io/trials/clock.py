"""When each frame was taken, and which frames a trial's window covers."""

from pathlib import Path

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import SUFFIXES, Stored, arrays_in, pick
from corrnet.io.recording import Note, Source, Traces
from corrnet.io.tables.table import numbers, read_table
from corrnet.io.trials.table import Trials
from corrnet.settings import Reading

ROUNDING = 1e-6  # of a frame, so that a time on a frame counts as on it


class Clock:
    """Converts between seconds and frames, by timestamps or else by the rate."""

    def __init__(self, traces: Traces, n_frames: int, options: Reading, path: Path) -> None:
        self.traces, self.n_frames, self.options, self.path = traces, n_frames, options, path
        self.times, self.notes = traces.times, []
        if self.times is not None:
            if len(self.times) != n_frames:
                raise InputError(
                    f"{path}: has {n_frames} frames but {len(self.times)} timestamps; expected "
                    "one for each."
                )
            if not (np.diff(self.times) > 0).all():
                raise InputError(
                    f"{path}: its timestamps do not rise from each frame to the next. Correct them."
                )
        stated = traces.rate if self.times is None else 1 / np.median(np.diff(self.times))
        if options.rate and stated and not np.isclose(options.rate, stated, rtol=1e-3):
            if self.times is None:
                conflict = f"the file says {stated:g} Hz; the given {options.rate:g} Hz was used"
                self.notes.append(Note("rate", conflict, 1, 1))
            elif not np.isclose(options.rate, stated, rtol=0.05):  # nearer is a nominal rate
                raise InputError(
                    f"{path}: its timestamps run at {stated:g} Hz, and `rate` is "
                    f"{options.rate:g}. Unset `rate`, or correct them."
                )
        self.start = traces.start if traces.times is None else traces.times[0]

    def frames(self, times: np.ndarray, unit: str) -> np.ndarray:
        """The first frame at or after each time; outside the recording, counted onward."""
        if unit == "seconds" and self.times is None:
            times = (times - self.start) * self._rate
        elif unit == "seconds":
            times = np.interp(times, *self._extended)
        return np.ceil(times - ROUNDING).astype(np.int64)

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
            start = self.frames(start, "seconds") if unit == "frames" else self._seconds(start)
        return self.frames(start + np.array(offsets)[:, None], unit)

    def _seconds(self, frames: np.ndarray) -> np.ndarray:
        if self.times is None:
            return self.start + frames / self._rate
        return np.interp(frames, *self._extended[::-1])

    @property
    def _extended(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and their frames, with two more at each end to tell the outside from the edge."""
        assert self.times is not None
        step, more = np.median(np.diff(self.times)), np.array([1, 2])
        times = np.r_[self.times[0] - step * more[::-1], self.times, self.times[-1] + step * more]
        return times, np.arange(-2, self.n_frames + 2)

    @property
    def _rate(self) -> float:
        if rate := self.options.rate or (None if self.traces.rate_is_default else self.traces.rate):
            return rate
        said = (
            f"says {self.traces.rate:g} Hz, which is only its tool's default"
            if self.traces.rate
            else "has no frame rate"
        )
        raise InputError(f"{self.path}: {said}, and times are in seconds. Set `rate`.")


def frame_times(arrays: dict[str, Stored], source: Source) -> np.ndarray:
    """What the option `times` names: one of the source's `arrays`, or a file of its own."""
    file = Path(source.options.times or "")
    if not (file.is_absolute() and file.is_file()):
        return pick(arrays, source.options.times, source.path, "times").read().ravel()
    if file.suffix.lower() in SUFFIXES:
        return pick(arrays_in(file), None, file, "times").read().ravel()
    return numbers(read_table(file, ["time"]), "time")
