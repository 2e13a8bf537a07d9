"""Which ROI each cell is on each day."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.days import day_number
from corrnet.io.labels import column_name, labels, natural_key
from corrnet.io.matching.formats import Matches, read_matches
from corrnet.io.recording import Day, Note, Rois, Source
from corrnet.io.tables.table import TABLE_SUFFIXES

MISSING = -1


def match_cells(days: Sequence[Day], sources: Sequence[Source]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's id, and its ROI on each day (cell, day), given each day's row of the sheet."""
    if len(named := {source.options.match for source in sources} - {None}) > 1:
        raise InputError(
            f"Its days name different match tables: {sorted(map(str, named))}. Name one."
        )
    match = named.pop() if named else None
    if match and match != "aligned":
        ids, rois = _from_file(Path(match), days, sources)
    else:
        has_ids = all(day.rois.ids is not None for day in days)
        ids, rois = _from_ids(days, sources) if has_ids else _from_rows(days, sources, bool(match))
        for day, column in zip(days, rois.T, strict=True):
            if day.rois.accepted is not None:
                day.notes += Note.listing("ROI", "rejected as a cell", ~day.rois.accepted)
                column[~day.rois.accepted[column]] = MISSING
    seen = (rois != MISSING).any(axis=1)
    return ids[seen], rois[seen]


def _from_file(
    path: Path, days: Sequence[Day], sources: Sequence[Source]
) -> tuple[np.ndarray, np.ndarray]:
    if sources[0].path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(
            f"{sources[0].path}: a long table's `neuron` already names each cell. Give a cell one "
            "name on all days, and unset `match`."
        )
    options = next(source.options for source in sources if source.options.match)
    parts = [_from_table(table, days, sources) for table in read_matches(path, options)]
    ids, rois = (np.concatenate(each) for each in zip(*parts, strict=True))
    for day, column in zip(days, rois.T, strict=True):
        if day.rois.accepted is not None:
            rejected = (column != MISSING) & ~day.rois.accepted[column]
            day.notes += Note.listing(
                "ROI", "kept because it is matched, though rejected as a cell", rejected, column
            )
        unmatched = ~np.isin(np.arange(len(day.rois)), column)
        day.notes += Note.listing("ROI", "not in the match table", unmatched)
    return ids, rois


def _from_rows(
    days: Sequence[Day], sources: Sequence[Source], aligned: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row is one cell, if the sheet says so or all days are in one array."""
    where = sources[0].path
    if not aligned and any(source is not sources[0] for source in sources):
        raise InputError(
            f"{where}: nothing says which ROI is which cell across days. Set `match` to a match "
            "table, or to `aligned` if each row is the same cell on every day."
        )
    if len(sizes := {len(day.rois) for day in days}) > 1:
        raise InputError(
            f"{where}: `match` is `aligned`, but the days have {sorted(sizes)} ROIs. Give a "
            "match table."
        )
    ids = np.arange(len(days[0].rois))
    return ids, np.tile(ids[:, None], len(days))


def _from_ids(days: Sequence[Day], sources: Sequence[Source]) -> tuple[np.ndarray, np.ndarray]:
    names = [labels(np.asarray(day.rois.ids)) for day in days]
    ids = pd.Index(sorted({name for own in names for name in own} - {"", "-1"}, key=natural_key))
    rois = np.full((len(ids), len(days)), MISSING)
    for column, own, day, source in zip(rois.T, names, days, sources, strict=True):
        cells = ids.get_indexer(own)
        day.notes += Note.listing("ROI", "its id is empty or -1", cells < 0)
        if len(twice := np.flatnonzero(np.bincount(cells[cells >= 0]) > 1)):
            raise InputError(
                f"{source.path}: several ROIs have the id {ids[twice[0]]!r}; expected one."
            )
        column[cells[cells >= 0]] = np.flatnonzero(cells >= 0)
    return ids.to_numpy(str), rois


def _from_table(
    table: Matches, days: Sequence[Day], sources: Sequence[Source]
) -> tuple[np.ndarray, np.ndarray]:
    if (
        table.columns is None
        and len(table.entries) > 1
        and [*table.entries[0]] == [day.day for day in days]
    ):
        raise InputError(
            f"{table.path}: its first row could be the days or a cell. Name the columns day1, "
            "day3, ..."
        )
    columns = _columns(table, days, sources)
    rois = [_rois(table, *each) for each in zip(columns, days, sources, strict=True)]
    ids = np.arange(len(table.entries)) if table.ids is None else table.ids
    if table.plane is not None and len(days[0].rois.planes) > 1:
        ids = np.array([f"plane{table.plane}-{each}" for each in ids])
    return ids, np.column_stack(rois)


def _columns(table: Matches, days: Sequence[Day], sources: Sequence[Source]) -> list[int]:
    """Each day's column: as the sheet says, else by the days in the header, else in order."""
    names, n_columns = table.columns or [], table.entries.shape[1]
    if any(chosen := [source.options.match_column for source in sources]):
        known = {str(number + 1): number for number in range(n_columns)}
        known |= {name: number for number, name in enumerate(names)}
        columns = [known.get(column_name(name or ""), MISSING) for name in chosen]
        if MISSING in columns or len(set(columns)) < len(columns):
            raise InputError(
                f"{table.path}: `match_column` is {chosen}; expected a different one of "
                f"{list(known)} for each day."
            )
        return columns
    in_header = [day_number(name) for name in names]
    if all(day.day in in_header for day in days) and (
        n_columns == len(days) or in_header != list(range(1, n_columns + 1))
    ):
        return [in_header.index(day.day) for day in days]
    counts_sessions = in_header in ([*range(n_columns)], [*range(1, n_columns + 1)])
    names_other_days = bool(names) and None not in in_header and not counts_sessions
    if n_columns != len(days) or names_other_days or names != sorted(names, key=natural_key):
        raise InputError(
            f"{table.path}: has the columns {names or n_columns} for the days "
            f"{[day.day for day in days]}. "
            "Name each `day<number>`, or set `match_column` for each day."
        )
    return list(range(n_columns))


def _rois(table: Matches, column: int, day: Day, source: Source) -> np.ndarray:
    """One column's entries as rows of the day's traces."""
    base = source.options.match_base if table.base is None else table.base
    if base is None:
        raise InputError(f"{table.path}: does it count ROIs from 0 or from 1? Set `match_base`.")
    entries, counted = table.entries[:, column], _counted(table, column, day, source)
    absent = np.isnan(entries) | (entries == -1) | ((entries == 0) & (base == 1))
    present = np.flatnonzero(~absent)
    indices = entries[present] - base
    where = f"{table.path}, day {day.day:g}"
    bad = present[(indices != indices.round()) | (indices < 0) | (indices >= len(counted))]
    if len(bad):
        raise InputError(
            f"{where}: row {bad[0] + 1} names ROI {entries[bad[0]]:g}, counting from {base}, but "
            f"{source.path} has {len(counted)} to count of its {len(day.rois)} ROIs. Check the "
            "order of days, `match_base` and `match_among`, and whether ROIs were edited after "
            "matching."
        )
    if len(twice := np.flatnonzero(np.bincount(indices.astype(int)) > 1)):
        rows = " and ".join(map(str, present[indices == twice[0]] + 1))
        raise InputError(
            f"{where}: ROI {twice[0] + base} is in rows {rows}; one ROI can be only one cell."
        )
    if not len(present) and len(entries) > 10:
        raise InputError(f"{where}: its column matches no cell. Fill it in, or leave the day out.")
    rois = np.full(len(entries), MISSING)
    rois[present] = counted[indices.astype(int)]
    return rois


def _counted(table: Matches, column: int, day: Day, source: Source) -> np.ndarray:
    """The ROIs that a table's entries count."""
    rois, among = day.rois, table.among or source.options.match_among
    counted = _in_plane(table, rois, source.path)
    if among is None and table.n_rois and table.n_rois[column] == len(rois):
        among = "all"
    if among is None and rois.accepted is not None and not rois.accepted.all():
        raise InputError(
            f"{table.path}: does it count all {len(rois)} ROIs of {source.path}, or the "
            f"{rois.accepted.sum()} accepted as cells? Set `match_among` to `all` or `accepted`."
        )
    if among == "accepted":
        passed = (
            rois.accepted
            if table.threshold is None or rois.probability is None
            else rois.probability > table.threshold
        )
        if passed is None:
            raise InputError(
                f"{table.path}: counts accepted ROIs, but {source.path} does not say which those "
                "are."
            )
        counted &= passed
    if table.n_rois and table.n_rois[column] != counted.sum():
        raise InputError(
            f"{table.path}: was made from {table.n_rois[column]} ROIs on day {day.day:g}, but "
            f"{source.path} has {counted.sum()}. Check the order of days."
        )
    return np.flatnonzero(counted)


def _in_plane(table: Matches, rois: Rois, path: Path) -> np.ndarray:
    """Which ROIs lie in the table's plane. Only Suite2p's own files number their planes."""
    is_suite2p = rois.probability is not None and path.suffix.lower() != ".nwb"
    if table.plane is None or not is_suite2p:
        return np.ones(len(rois), bool)
    if table.plane not in rois.planes:
        raise InputError(
            f"{table.path}: is for plane {table.plane}, which is not among those read from "
            f"{path}, {list(rois.planes)}. Name all planes' folder as `path`, or one plane's "
            "table as `match`."
        )
    return np.repeat(list(rois.planes), list(rois.planes.values())) == table.plane
