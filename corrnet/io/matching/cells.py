"""Which ROI each cell is on each day."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading
from corrnet.io.labels import labels, natural_key
from corrnet.io.matching.columns import columns_of
from corrnet.io.matching.entries import in_plane, names_of, resolve
from corrnet.io.matching.matches import MISSING, Matches, MatchFormat, Session
from corrnet.io.matching.plain import PLAIN
from corrnet.io.matching.tools import CELLREG, INSCOPIX, MINIAN, ROICAT
from corrnet.io.matching.track2p import REJECTED, TRACK2P, rejected_in_export, track2p_files
from corrnet.io.recording import Day, Note, Source
from corrnet.settings import Reading

# A tool's file is also a plain table, so the tools come first: their conventions must be obeyed.
FORMATS = (TRACK2P, CELLREG, ROICAT, INSCOPIX, MINIAN, PLAIN)
PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")

Cells = tuple[np.ndarray, np.ndarray]  # each cell's id, and its ROI on each day


def format_of(options: Reading) -> MatchFormat:
    """The format of the file or folder that `match` names."""
    path = Path(str(options.match))
    with reading(path):
        status = path.stat()
        return _recognised(path, options.match_variable, status.st_size, status.st_mtime_ns)


def usable_options(options: Reading) -> frozenset[str]:
    """The options that a row's match can use. A value against the tool's convention is not one."""
    if options.match in (None, "aligned"):
        return frozenset({"match"})
    with reading(options.match):
        own = format_of(options).options(Path(str(options.match)), options)
    agreeing = {
        name
        for name, value in own.items()
        if value is None or getattr(options, name) in (None, value)
    }
    return frozenset({"match", "match_column", *agreeing})


def companions(path: Path) -> list[Path]:
    """The files that may be opened beside or under a match, or above an aligned recording."""
    return track2p_files(path)


@lru_cache(maxsize=64)  # every row of a field asks about the same file
def _recognised(path: Path, variable: str | None, *_state: int) -> MatchFormat:
    if path.is_file() and _is_pickle(path):
        raise InputError(
            f"{path}: is a pickle, which could run code if it were opened. If it is Minian's "
            f"mappings, run `pandas.read_pickle({str(path)!r}).to_csv("
            f"{str(path.with_suffix('.csv'))!r})` in the Python that made it, and set `match` to "
            "that file. Save any other matches as a table, with a column for each day."
        )
    for each in FORMATS:
        if each.recognises(path, variable):
            return each
    if path.is_dir():
        raise InputError(f"{path}: holds no Track2p result. Set `match` to the match table's file.")
    raise InputError(
        f"{path}: cannot be read as a match table. Expected a result of Track2p, CellReg or "
        "ROICaT, a NumPy or MATLAB array, or a table as UTF-8 text, a workbook or Parquet."
    )


def _is_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in PICKLE_STARTS


def match_cells(days: Sequence[Day], sources: Sequence[Source]) -> Cells:
    """Each cell's id, and its ROI on each day (cell, day), given each day's row of the sheet.

    Adds what was left out to each day's `notes`, and how it was matched to its `applied`.
    """
    sessions = [Session(*each) for each in zip(days, sources, strict=True)]
    match = sources[0].options.match
    if match and match != "aligned":
        ids, rois = _from_file(Path(match), sessions)
    else:
        has_ids = all(day.rois.ids is not None for day in days)
        ids, rois = _from_ids(sessions) if has_ids else _from_rows(sessions, bool(match))
        for day, column in zip(days, rois.T, strict=True):
            day.applied["match_format"] = "ids" if has_ids else "aligned"
            _leave_out(day, column, "rejected as a cell", _rejected(day))
    for day, column in zip(days, rois.T, strict=True):
        for reason, chosen in day.rois.left_out.items():
            _leave_out(day, column, reason, chosen)
    seen = (rois != MISSING).any(axis=1)
    return ids[seen], rois[seen]


def _from_rows(sessions: Sequence[Session], aligned: bool) -> Cells:
    """Each row is one cell, if the sheet says so or all days are cut from one array."""
    days, where = [day for day, _ in sessions], sessions[0].source.path
    # The sessions in one Minian file were segmented apart, so each counts as an array of its own.
    arrays = {
        (
            source.path,
            source.options.variable,
            *map(str, map(day.applied.get, ("worksheet", "session"))),
        )
        for day, source in sessions
    }
    orders = {tuple(names) for day in days if (names := names_of(day.rois)) is not None}
    if not aligned and max(len(arrays), len(orders)) > 1:
        raise InputError(
            f"{where}: nothing says which ROI is which cell across days. Set `match` to a match "
            "table, or to `aligned` if each row is the same cell on every day."
        )
    if len(sizes := {len(day.rois) for day in days}) > 1:
        raise InputError(
            f"{where}: `match` is `aligned`, but the days have {sorted(sizes)} ROIs. Give a "
            "match table."
        )
    if len(orders) > len(set(map(frozenset, orders))):
        raise InputError(
            f"{where}: `match` is `aligned`, but the days have the same ROI names in different "
            "orders. Put them in one order, or give a match table."
        )
    ids = np.arange(len(days[0].rois))
    rois = np.tile(ids[:, None], len(days))
    for session, column in zip(sessions, rois.T, strict=True):
        _leave_out(session.day, column, REJECTED, rejected_in_export(session))
    return ids, rois


def _from_ids(sessions: Sequence[Session]) -> Cells:
    names = [labels(np.asarray(day.rois.ids)) for day, _ in sessions]
    ids = pd.Index(sorted({name for own in names for name in own} - {"", "-1"}, key=natural_key))
    rois = np.full((len(ids), len(sessions)), MISSING)
    for column, own, (day, source) in zip(rois.T, names, sessions, strict=True):
        cells = ids.get_indexer(own)
        day.notes += Note.listing("ROI", "its id is empty or -1", cells < 0)
        cells[_left_out(day)] = -1  # a merged ROI's parts may share its id
        if len(twice := np.flatnonzero(np.bincount(cells[cells >= 0]) > 1)):
            raise InputError(
                f"{source.path}: several ROIs have the id {str(ids[twice[0]])!r}; expected one."
            )
        column[cells[cells >= 0]] = np.flatnonzero(cells >= 0)
    return ids.to_numpy(str), rois


def _from_file(path: Path, sessions: Sequence[Session]) -> Cells:
    match_format = format_of(sessions[0].source.options)
    with reading(path):
        tables = match_format.read(path, sessions)
    covered = [np.sum([in_plane(table, each) for table in tables], axis=0) for each in sessions]
    for (day, source), n_tables in zip(sessions, covered, strict=True):
        if np.max(n_tables, initial=0) > 1:
            raise InputError(
                f"{path}: has matches for {len(tables)} planes, but {source.path} does not say "
                "which plane each ROI is in. Name the folder of all planes as `path`, or one "
                "plane's table as `match`."
            )
        day.applied["match_format"] = match_format.name
        day.notes += Note.listing("ROI", "its plane has no match table", n_tables == 0)
    parts = [_from_table(table, sessions) for table in tables]
    ids, rois = (np.concatenate(each) for each in zip(*parts, strict=True))
    if not (rois != MISSING).any():
        raise InputError(f"{path}: leaves no cell on the days of the sheet. Check its columns.")
    return ids, rois


def _from_table(table: Matches, sessions: Sequence[Session]) -> Cells:
    columns = columns_of(table, sessions)
    resolved = resolve(table, columns, sessions)
    ids = _cell_ids(table, sessions[0].day)
    rois = np.column_stack([each.rois for each in resolved])
    names = np.array(table.header or range(1, table.entries.shape[1] + 1), str)
    unused = ~np.isin(np.arange(len(names)), columns)
    only_elsewhere = (rois == MISSING).all(axis=1) & unused.any()
    sessions[0].day.notes += [
        *table.notes,
        *Note.listing("match column", "no day of the sheet uses it", unused, names),
        *Note.listing("match row", "has no ROI on any day of the sheet", only_elsewhere, ids),
    ]
    for session, own, column, (_, applied) in zip(sessions, rois.T, columns, resolved, strict=True):
        session.day.applied |= {"match_column": str(names[column]), **applied}
        _curate(session, own, table)
    return ids, rois


def _curate(session: Session, column: np.ndarray, table: Matches) -> None:
    """Leave out what a person rejected after the matching, and list the day's other doubts."""
    day = session.day
    rows = np.arange(len(day.rois))
    unmatched = in_plane(table, session) & ~np.isin(rows, column) & ~_left_out(day)
    day.notes += Note.listing("ROI", "not in the match table", unmatched)
    if table.rejected is not None:
        _leave_out(day, column, REJECTED, np.isin(rows, column[table.rejected]))
    doubtful = _rejected(day) & np.isin(rows, column)
    if table.only_accepted:
        _leave_out(day, column, "rejected as a cell after it was matched", doubtful)
    else:
        reason = "kept because it is matched, though rejected as a cell"
        day.notes += Note.listing("ROI", reason, doubtful)


def _cell_ids(table: Matches, day: Day) -> np.ndarray:
    ids = np.arange(len(table.entries)) if table.ids is None else table.ids
    if (repeated := pd.Index(ids).duplicated()).any():
        twice = ids[repeated][0]
        rows = " and ".join(map(str, table.entries.index[ids == twice]))
        raise InputError(
            f"{table.path}: the cell {str(twice)!r} is in rows {rows}. Give each cell one row, "
            "and its own id."
        )
    if table.plane is not None and len(day.rois.planes) > 1:
        return np.array([f"plane{table.plane}-{each}" for each in ids], str)
    return ids


def _leave_out(day: Day, column: np.ndarray, reason: str, chosen: np.ndarray) -> None:
    """Take the `chosen` ROIs out of a day's column, and list them."""
    day.notes += Note.listing("ROI", reason, chosen)
    column[np.isin(column, np.flatnonzero(chosen))] = MISSING


def _left_out(day: Day) -> np.ndarray:
    return np.any([np.zeros(len(day.rois), bool), *day.rois.left_out.values()], axis=0)


def _rejected(day: Day) -> np.ndarray:
    """The ROIs that were rejected as cells, and are not left out for a reason of their own."""
    if day.rois.accepted is None:
        return np.zeros(len(day.rois), bool)
    return ~day.rois.accepted & ~_left_out(day)
