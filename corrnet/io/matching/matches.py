"""What a file of matches says, whichever tool wrote it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.io.recording import Day, Note, Source
from corrnet.settings import Reading

MISSING = -1


class Session(NamedTuple):
    """One day of a field, with the row of the sheet that it came from."""

    day: Day
    source: Source


class Matches(NamedTuple):
    """A table with a row for each cell and a column for each session, and how it names ROIs."""

    path: Path
    entries: pd.DataFrame  # numbers or text, with columns from 0 and the file's row numbers
    base: int | None = None  # set if the tool counts ROIs by position, from this number
    among: str | None = None  # "all", "accepted", or None where the tool does not say
    threshold: float | None = None  # it counts the ROIs whose probability is above this
    holds_names: bool = False  # the tool names ROIs by their own ids, never by position
    name_prefix: str | None = None  # ROIs named with this and a number are known by that number
    plane: int | None = None
    header: Sequence[str] = ()
    header_is_days: bool = False  # it is known to give days, and not to count sessions
    folders: Sequence[str] = ()  # each session's folder, in the order that the tool was given
    ids: np.ndarray | None = None
    n_rois: Sequence[int] = ()  # how many ROIs the entries count in each session
    n_all_rois: Sequence[int] = ()  # how many the session had, counted or not
    only_accepted: bool = False  # an ROI that is rejected now was rejected after the matching
    rejected: np.ndarray | None = None  # the rows that a person marked as wrong
    notes: Sequence[Note] = ()


class MatchFormat(NamedTuple):
    """A format of match table."""

    name: str  # as the provenance calls it
    recognises: Callable[[Path, str | None], bool]  # given the path and `match_variable`
    read: Callable[[Path, Sequence[Session]], list[Matches]]  # a table for each plane
    # The options that it can use, each with the tool's own value, or None if any will do.
    options: Callable[[Path, Reading], Mapping[str, object]]


def as_entries(values: np.ndarray) -> pd.DataFrame:
    """An array (cell, session) as entries, with its rows counted from 1."""
    return pd.DataFrame(np.asarray(values, float), index=np.arange(1, len(values) + 1))
