"""What readers are given, and what they hand on: a day's ROIs, traces, and trials once cut."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.io.stored import StoredArray
from corrnet.settings import Reading

NEUROPIL_SHARE = 0.7  # Suite2p's default


class FieldDay(NamedTuple):
    """Whose recording a row of the sheet is."""

    mouse: str
    field: str
    day: float | None = None
    date: int | None = None  # the ordinal of the date, if the sheet gave one and `day` is derived


class Source(NamedTuple):
    """One row of the sheet."""

    path: Path
    field_day: FieldDay
    options: Reading
    typed: Collection[str] = ()  # the options in the row's own cells, not set for all rows
    field_rows: Sequence[FieldDay] = ()  # every row of this field, this one too, in order of days
    sharing: Sequence[FieldDay] = ()  # every row that names this `path` and `variable`, likewise

    @property
    def day(self) -> float | None:
        """The row's day, if the sheet gives one."""
        return self.field_day.day


class Note(NamedTuple):
    """Something left out or doubtful, as a row of `exclusions.csv`."""

    what: str
    reason: str
    n: int
    of: int
    ids: str = ""

    @classmethod
    def listing(
        cls, what: str, reason: str, chosen: np.ndarray, ids: np.ndarray | None = None
    ) -> list["Note"]:
        """A note of the `chosen` items, if any, by id or else by their position from 0."""
        names = np.flatnonzero(chosen) if ids is None else np.asarray(ids)[chosen]
        ids_text = "; ".join(map(str, names))
        return [cls(what, reason, len(names), len(chosen), ids_text)] if len(names) else []


def ranges(numbers: np.ndarray) -> list[str]:
    """Rising whole numbers for a message, with each run shortened.

    Examples
    --------
    >>> ranges(np.array([2, 3, 4, 7]))
    ['2-4', '7']
    """
    firsts = numbers[np.diff(numbers, prepend=-np.inf) > 1].tolist()
    lasts = numbers[np.diff(numbers, append=np.inf) > 1].tolist()
    return [f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True)]


@dataclass
class Rois:
    """What a file says about its ROIs; each array has an entry for each, plane after plane."""

    planes: dict[int, int]  # the number of ROIs in each plane
    accepted: np.ndarray | None = None
    probability: np.ndarray | None = None  # only a classifier's, never a label of 0 or 1
    position: np.ndarray | None = None
    ids: np.ndarray | None = None  # the same for a cell on every day
    names: np.ndarray | None = None  # the file's own ids, by which a match table may name ROIs
    names_are_matched: bool = False  # the tool's match tables always use `names`, as Minian's do
    accepted_order: np.ndarray | None = None  # the accepted rows, if the tool lists them unsorted
    has_plane_numbers: bool = False  # the keys of `planes` are Suite2p's own
    left_out: dict[str, np.ndarray] = field(default_factory=dict)  # by reason, even if matched

    def __len__(self) -> int:
        return sum(self.planes.values())


@dataclass
class Plane:
    """The continuous activity of ROIs that share their frames."""

    values: StoredArray  # (ROI, frame)
    neuropil: StoredArray | None = None
    rate: float | None = None
    rate_is_default: bool = False  # a tool's default says nothing about the recording
    start: float = 0  # the first frame's time in seconds
    times: np.ndarray | None = None  # every frame's, if the file has them


@dataclass
class Traces:
    """A day's continuous activity."""

    planes: list[Plane]
    rois: Rois
    neuropil_share: float | None = NEUROPIL_SHARE  # None if the file should have said, and did not
    parts: Sequence[int] = ()  # the frames of each recording, if the tool joined several
    files: Sequence[int] = ()  # the frames of each movie file, likewise
    invalid: Sequence[tuple[float, float]] = ()  # seconds that the file marks as not to be used
    arrays: dict[str, StoredArray] = field(default_factory=dict)  # where `times` may name an array
    # Behaviour that `covariates` may name, such as the running speed: times in seconds, and values.
    series: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    read_intervals: Callable[[str | None], pd.DataFrame] | None = None  # the file's own trials
    notes: list[Note] = field(default_factory=list)
    # What was really used, for the provenance. Days must agree on its `signal`, such as `spks`.
    applied: dict[str, Any] = field(default_factory=dict)


@dataclass
class Day:
    """A day's responses (ROI, trial), with each trial's stimulus and other numbers."""

    day: float | None
    values: np.ndarray
    stimuli: np.ndarray  # as `labels` spells them; empty for a trial that has none
    rois: Rois
    by_trial: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    onset: dict[str, object] | None = None  # what `corrnet check` draws: the onset, or the track
    course: tuple[np.ndarray, np.ndarray] | None = None  # times, and (ROI, trial, time) values
    simulated: bool = False
    applied: dict[str, Any] = field(default_factory=dict)  # as in `Traces`
    frames: np.ndarray | None = None  # each trial's first frame and the one after its last


# Shared code applies these to every reader's trials, and to every reader's continuous traces.
SELECTING = frozenset({"stimuli", "exclude_stimuli"})
CUTTING = SELECTING | {
    *("trials", "stimulus", "onset", "covariates", "unit", "first_frame", "rate", "times"),
    *("window", "baseline", "window_unit", "dff", "frames"),
    *("times_column", "trials_count_from", "max_lost"),
}
# These say how a table of frames becomes trials, and with the others how it is read at all.
GROUPING = frozenset(
    {"stimulus_bins", "stimulus_range", "by_direction", "min_speed"}
    | {"repeat_column", "direction_column", "speed_column"}
)
OF_FRAMES = GROUPING | {"time_column", "frame_column", "min_likelihood"}


class Format(NamedTuple):
    """A format of recording."""

    name: str  # as messages and the provenance call it
    recognises: Callable[[Source], bool]  # by content, and without loading any large array
    read: Callable[[Source], Traces | Iterator[Day] | xr.Dataset]
    options: frozenset[str]  # those of `Reading` that it uses, apart from the matching of cells
    # The files that it may open beside or under a path, judged without opening any.
    companions: Callable[[Path], list[Path]] = lambda path: []
