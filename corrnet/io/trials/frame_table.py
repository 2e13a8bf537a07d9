"""The table that `frames` names, and which of its rows belong to each frame of the recording."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.own_rows import own_rows
from corrnet.io.recording import Note, Source
from corrnet.io.tables import coded, numbers, read_table, table_kind
from corrnet.io.trials.clock import Clock, is_time
from corrnet.io.trials.table import SECONDS, stated_unit

FRAME_NAMES = ("frame", "frames", "frame_number", "frame_index", "frame_id", "imaging_frame")
LONGEST_GAP = 3  # of a log's usual steps; after a longer one, nothing is known until its next row
NO_ROW = -1


def read_frame_table(source: Source, wanted: str, is_wanted: Callable[[str], bool]) -> pd.DataFrame:
    """The recording's own rows of the table, whose header has a column that `is_wanted`."""
    if not (path := Path(source.options.frames or "")).is_absolute() or not path.is_file():
        raise InputError(
            f"{source.path}: `frames` is {source.options.frames!r}, but there is no such file. "
            "Name a table with a row for each frame."
        )
    table = own_rows(read_table(path, [wanted], lambda row: any(map(is_wanted, row))), source)
    if table.empty:
        raise InputError(f"{path}: has a header and no frames.")
    return table


def frame_note(reason: str, chosen: np.ndarray) -> list[Note]:
    """A note of the `chosen` frames, if any, as ranges counted from 0."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    ranges = [f"{a}-{b - 1}" if b - a > 1 else str(a) for a, b in edges[:1000].tolist()]
    ids = "; ".join(ranges + ["..."] * (len(edges) > 1000))
    return [Note("frame", reason, int(chosen.sum()), len(chosen), ids)] * bool(ranges)


class FrameTable:
    """A table's columns, with a value for each frame that a clock covers."""

    def __init__(self, table: pd.DataFrame, clock: Clock, taken: list[str]) -> None:
        """The `taken` columns have another meaning, even if one is called `frame` or `time`."""
        self.table, self.clock, self.path = table, clock, table.attrs["path"]
        self.n_frames = clock.stop - clock.first
        self.notes: list[Note] = list(table.attrs.get("notes", []))
        self.applied = {"frame_table": self.path.name, "frames_by": "row"}
        frame = next((name for name in FRAME_NAMES if name in table and name not in taken), None)
        times = [name for name in table if is_time(name) and name not in (*taken, *FRAME_NAMES)]
        # Each row's frame, and for each frame the row that was in force at its beginning.
        self.frame_of, self.rows = self._placed(frame, times)
        is_outside = (self.frame_of < 0) | (self.frame_of >= self.n_frames)
        if n_outside := int(is_outside.sum()):
            reason = f"not used: in {self.path.name}, it lies outside this recording's frames"
            self.notes.append(Note("row", reason, n_outside, len(table)))
        self.notes += frame_note(f"{self.path.name} has no row for it", self.rows == NO_ROW)

    def numbers(self, column: str) -> np.ndarray:
        """A column at the beginning of each frame; NaN where it has no finite value."""
        values = np.append(numbers(self.table, column), np.nan)[self.rows]
        return np.where(np.isfinite(values), values, np.nan)

    def means(self, column: str) -> np.ndarray:
        """A column's mean over each frame, since a log may have many rows in one."""
        values = numbers(self.table, column)
        used = np.isfinite(values) & (self.frame_of >= 0) & (self.frame_of < self.n_frames)
        counts = np.bincount(self.frame_of[used], minlength=self.n_frames)
        sums = np.bincount(self.frame_of[used], values[used], self.n_frames)
        held = np.append(np.where(np.isfinite(values), values, np.nan), np.nan)[self.rows]
        return np.where(counts > 0, sums / np.maximum(counts, 1), held)

    def labels(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's position among a column's labels, or -1 if it has none; and the labels."""
        codes, names = coded(self.table[column])
        return np.append(np.where((names == "")[codes], -1, codes), -1)[self.rows], names

    def _placed(self, frame: str | None, times: list[str]) -> tuple[np.ndarray, np.ndarray]:
        unit, surplus = self.clock.options.unit, len(self.table) - self.n_frames
        if frame and times and abs(surplus) > 1 and not unit:
            raise InputError(
                f"{self.path}: has {len(self.table)} rows for {self.n_frames} frames, and both "
                f"`{frame}` and `{times[0]}`. Set `unit` to `frames` if `{frame}` counts the "
                "microscope's frames, or else to the unit of the times."
            )
        is_timed = surplus != 0 and (self.clock.rate or abs(surplus) > 1)
        if times and is_timed and not (frame and unit in (None, "frames")):
            return self._by_time(times)
        frames = self._by_number(frame) if frame else self._by_order()
        if times and not frame:
            self._require_order(times[0])
        if frames.max() > self.n_frames:  # they count through all that a tool joined
            frames = frames - self.clock.first
        rows = np.full(self.n_frames, NO_ROW)
        distinct, first = np.unique(frames, return_index=True)
        inside = (distinct >= 0) & (distinct < self.n_frames)
        rows[distinct[inside]] = first[inside]
        return frames, rows

    def _by_order(self) -> np.ndarray:
        """Rows are frames. Rigs often log one more or fewer than the microscope saves."""
        lengths = self.n_frames, self.clock.plane.values.shape[1]
        frames, header = np.arange(len(self.table)), self.table.attrs.get("header_line")
        if len(frames) in lengths:
            return frames
        if header is not None and self.table.index.dtype.kind == "i":
            # A frame with no value at all was saved as an empty line, which the table skips.
            by_line = self.table.index.to_numpy() - header - 1
            counts = [by_line[-1] + 1]
            if table_kind(self.path) == "text":
                counts.append(len(self.path.read_bytes().splitlines()) - header)
            if any(abs(count - length) <= 1 for count in counts for length in lengths):
                return by_line
        if all(abs(len(frames) - length) > 1 for length in lengths):
            raise InputError(
                f"{self.path}: has {len(frames)} rows, and {self.clock.path} has {self.n_frames} "
                "frames; expected a row for each. Add a column `frame`, or `time_seconds` on the "
                "recording's clock, that says where each row belongs."
            )
        return frames

    def _require_order(self, column: str) -> None:
        """Times that start again in each trial repeat; those of a table sorted otherwise do not."""
        times = pd.to_numeric(self.table[column], errors="coerce").dropna()
        if times.is_unique and not times.is_monotonic_increasing:
            raise InputError(
                f"{self.path}: `{column}` does not rise, so its rows may not be in the order of "
                "the frames. Sort them, or add a column `frame`."
            )

    def _by_number(self, column: str) -> np.ndarray:
        values, total = self._complete(column), self.clock.plane.values.shape[1]
        is_back = np.diff(values, prepend=values[0]) < 0
        is_restarted = is_back.any() and len(np.unique(values)) < len(values)
        if (is_wrong := (values != values.round()) | (is_back & is_restarted)).any():
            raise InputError(
                f"{self.path}, line {self.table.index[is_wrong][0]}: `{column}` is "
                f"{values[is_wrong][0]:g}; expected whole numbers that count through the "
                "recording. If they are a movie's frames, rename the column `movie_frame`."
            )
        low, high, first = values.min(), values.max(), self.clock.options.first_frame
        if first is None and (low == 0 or (low == 1 and high in (self.n_frames, total))):
            first = int(low)
        if first is None:
            raise InputError(f"{self.path}: does `{column}` count from 0 or 1? Set `first_frame`.")
        if high - first > total or low < first:
            raise InputError(
                f"{self.path}: `{column}` runs from {low:.0f} to {high:.0f}, and {self.clock.path} "
                f"has {total} frames, counted from {first}. Check `first_frame`. If these are "
                "another camera's frames, replace the column by `time_seconds`."
            )
        self.applied["frames_by"] = column
        return values.astype(np.int64) - first

    def _by_time(self, columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
        column, clock = "time" if "time" in columns else columns[0], self.clock
        if len(columns) > 1 and column != "time":
            raise InputError(f"{self.path}: any of {columns} could be the time. Keep one.")
        unit = stated_unit(column) or clock.options.unit or "seconds"
        times = self._complete(column) * SECONDS.get(unit, 1)
        if (is_back := np.diff(times, prepend=times[0]) < 0).any() or times[0] == times[-1]:
            raise InputError(
                f"{self.path}, line {self.table.index[is_back.argmax()]}: `{column}` does not "
                "rise. Expected times that count through the recording; sort or correct them."
            )
        edges = clock.seconds(np.arange(clock.first, clock.stop + 1) - clock.origin)
        steps, period = np.diff(times, append=np.inf), np.median(np.diff(edges))
        step = np.median(steps[:-1][steps[:-1] > 0])
        slack = 0.499 * min(step, period)  # so that rounded times stay with their frame
        frames = np.searchsorted(edges, times + slack, "right") - 1
        if np.mean((frames >= 0) & (frames < self.n_frames)) < 0.5:
            raise InputError(
                f"{self.path}: `{column}` runs from {times[0]:g} to {times[-1]:g} seconds, and the "
                f"recording from {edges[0]:g} to {edges[-1]:g}. Name its unit, as in `time_ms`. If "
                "it is on another clock, give the frames' times on that clock as `times`."
            )
        rows = np.searchsorted(times, edges[:-1] + slack, "right") - 1
        lasts = np.where(steps > max(LONGEST_GAP * step, period), step, steps)
        self.applied["frames_by"] = column
        return frames, np.where(edges[:-1] + slack <= (times + lasts)[rows], rows, NO_ROW)

    def _complete(self, column: str) -> np.ndarray:
        if (is_empty := ~np.isfinite(values := numbers(self.table, column))).any():
            raise InputError(
                f"{self.path}: line {self.table.index[is_empty][0]} has no `{column}`; fill it in, "
                "or delete the line."
            )
        return values
