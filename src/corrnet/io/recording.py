"""What readers hand on: a day's ROIs, its traces, and its trials once they are cut."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corrnet.io.containers import Stored
from corrnet.settings import Reading

NEUROPIL_SHARE = 0.7  # Suite2p's default


class Source(NamedTuple):
    """One row of the sheet."""

    path: Path
    day: float | None
    options: Reading
    told_apart_by: Sequence[str] = ()  # the columns that a table needs if other rows name it too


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


@dataclass
class Rois:
    """What a file says about its ROIs; each array has an entry for each, plane after plane."""

    planes: dict[int, int]  # the number of ROIs in each plane
    accepted: np.ndarray | None = None
    probability: np.ndarray | None = None
    position: np.ndarray | None = None
    ids: np.ndarray | None = None  # the same for a cell on every day

    def __len__(self) -> int:
        return sum(self.planes.values())


@dataclass
class Traces:
    """A day's continuous activity: an array (ROI, frame) for each plane."""

    planes: list[Stored]
    rois: Rois
    neuropil: list[Stored] | None = None
    neuropil_share: float = NEUROPIL_SHARE
    rate: float | None = None
    rate_is_default: bool = False  # a tool's default says nothing about the recording
    start: float = 0
    times: np.ndarray | None = None
    notes: list[Note] = field(default_factory=list)


@dataclass
class Day:
    """A day's responses (ROI, trial), with each trial's stimulus and other numbers."""

    day: float | None
    values: np.ndarray
    stimuli: np.ndarray
    rois: Rois
    by_trial: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    onset: dict[str, object] | None = None  # the mean response around onset, for `corrnet check`
    course: tuple[np.ndarray, np.ndarray] | None = None  # times, and (ROI, trial, time) values
    simulated: bool = False
