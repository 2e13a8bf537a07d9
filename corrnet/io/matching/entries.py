"""Which ROI an entry of a match table means: a position among some of the ROIs, or a name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.labels import labels
from corrnet.io.matching.matches import MISSING, Matches, Session
from corrnet.io.readers.nwb import SelectedRois
from corrnet.io.recording import Rois
from corrnet.io.tables.values import MISSING as ABSENT
from corrnet.io.tables.values import is_number, numbers


class Resolved(NamedTuple):
    """One column's entries as rows of the day's traces, and how they were read."""

    rois: np.ndarray
    applied: dict[str, Any]


def resolve(table: Matches, columns: Sequence[int], sessions: Sequence[Session]) -> list[Resolved]:
    """Each day's ROIs. Entries are positions on all days, or names on all days."""
    pairs, known = list(zip(columns, sessions, strict=True)), roi_names(sessions)
    entries = {column: _parsed(table, column, known) for column in columns}
    table = table._replace(entries=pd.DataFrame(entries, table.entries.index))
    if table.holds_names or any(_holds_names(table, *each) for each in pairs):
        return [_by_name(table, *each) for each in pairs]
    options = sessions[0].source.options
    says_positions = table.base is not None or options.match_among or options.match_threshold
    for day, source in sessions:
        if not says_positions and _has_own_numbers(day.rois):
            raise InputError(
                f"{table.path}: its entries could be the ids that {source.path} gives its ROIs, or "
                "their positions in that file. If they are positions, set `match_base` to 0 or 1 "
                "and `match_among` to `all` or `accepted`. If they are ids, set `id_column` (to "
                "`id` for NWB's own); for a table of traces, give each ROI a name such as `C7` in "
                "both files."
            )
    return [_by_position(table, *each) for each in pairs]


def names_of(rois: Rois) -> np.ndarray | None:
    """The ids that a day's file gives its ROIs, as text."""
    names = rois.ids if rois.names is None else rois.names
    return None if names is None else labels(names)


def roi_names(sessions: Sequence[Session]) -> set[str]:
    """The names that the days' files give their ROIs, apart from plain numbers."""
    by_day = (names_of(day.rois) for day, _ in sessions)
    names = {name for own in by_day if own is not None for name in own.tolist()}
    return {name for name in names if name and not is_number(name)}


def in_plane(table: Matches, session: Session) -> np.ndarray:
    """Which of a day's ROIs lie in the table's plane."""
    rois = session.day.rois
    if table.plane is None or (len(rois.planes) == 1 and not rois.has_plane_numbers):
        return np.ones(len(rois), bool)
    if not rois.has_plane_numbers and not table.n_all_rois:
        raise InputError(
            f"{table.path}: is for plane {table.plane}, but {session.source.path} does not say "
            "which of its planes that is. Name that plane alone, with `path` or `variable`."
        )
    if table.plane not in rois.planes:
        raise InputError(
            f"{table.path}: is for plane {table.plane}, which is not among those read from "
            f"{session.source.path}, {list(rois.planes)}. Name all planes' folder as `path`, or "
            "one plane's table as `match`."
        )
    return np.repeat(list(rois.planes), list(rois.planes.values())) == table.plane


def _parsed(table: Matches, column: int, names: set[str]) -> np.ndarray:
    """A column as the ROIs' names if it holds any, and otherwise as numbers."""
    cells = table.entries[column]
    if cells.isin(names).any():
        return labels(cells.mask(cells.str.lower().isin(ABSENT), "").to_numpy()).astype(object)
    title = table.header[column] if table.header else f"column {column + 1}"
    return numbers(table.entries[[column]].set_axis([title], axis=1), title)


def _holds_names(table: Matches, column: int, session: Session) -> bool:
    (rois, names), source = (session.day.rois, names_of(session.day.rois)), session.source
    if table.name_prefix and names is not None:
        return bool(pd.Series(names).str.fullmatch(rf"{table.name_prefix}\d+").all())
    if table.base is not None and "id_column" in source.typed:
        raise InputError(
            f"{table.path}: counts ROIs by their position, so `id_column` cannot apply. Unset it."
        )
    is_declared = rois.names_are_matched or (source.options.id_column and names is not None)
    return table.base is None and bool(is_declared or table.entries[column].dtype.kind != "f")


def _has_own_numbers(rois: Rois) -> bool:
    """Whether the file numbers its ROIs in another way than by their rows."""
    if (names := names_of(rois)) is None or not (own := _as_numbers(names)).str.isdecimal().all():
        return False
    return all((own.astype(float) != np.arange(len(own)) + base).any() for base in (0, 1))


def _as_numbers(names: np.ndarray | pd.Index) -> pd.Index:
    """Names as a number would give them: `007` and `C07` are both 7."""
    return pd.Index(names).str.replace(r"^[^\d-]*0*(?=\d+$)", "", regex=True)


def _by_name(table: Matches, column: int, session: Session) -> Resolved:
    where, path = _where(table, session), session.source.path
    if (names := names_of(session.day.rois)) is None:
        raise InputError(
            f"{where}: names ROIs by their ids, but {path} gives none. Set `id_column` to the "
            "array or column that holds them."
        )
    entries = table.entries[column]
    wanted = labels(entries.to_numpy())
    known = pd.Series(np.arange(len(names)), names)[in_plane(table, session)]
    if entries.dtype.kind == "f":
        known.index = _as_numbers(known.index)
    zero_is_missing = session.source.options.match_base == 1 and "0" not in known.index
    present = ~np.isin(wanted, ["", "-1", *(["0"] if zero_is_missing else [])])
    known = known[known.index.isin(wanted[present])]
    if known.index.has_duplicates:
        raise InputError(
            f"{path}: several ROIs have the id {known.index[known.index.duplicated()][0]!r}, which "
            f"{table.path} names; expected one."
        )
    rois = known.reindex(wanted).fillna(MISSING).to_numpy(int)
    if len(unknown := np.flatnonzero(present & (rois == MISSING))):
        raise InputError(
            f"{where}: row {entries.index[unknown[0]]} names the ROI {str(wanted[unknown[0]])!r}, "
            f"which is not among the ids in {path}, such as {', '.join(names[:5])}. Check the "
            "order of days, and whether ROIs were removed after matching."
        )
    return Resolved(_each_once(rois, entries, where), {"match_entries": "ids"})


def _by_position(table: Matches, column: int, session: Session) -> Resolved:
    """In an NWB file, positions can count the rows of the ROI table or the traces of a series."""
    (day, source), where = session, _where(table, session)
    if not isinstance(rois := day.rois, SelectedRois):
        return _among_rois(table, column, session)
    if table.plane is not None and len(rois.planes) > 1:
        raise InputError(
            f"{where}: counts the ROIs of one plane, but the series of {source.path} are not the "
            "rows of its ROI table in order. Export it again with the traces of all ROIs."
        )
    try:
        rows, applied = _among_rois(table, column, Session(replace(day, rois=rois.table), source))
    except InputError:
        if (sizes := table.n_all_rois or table.n_rois) and sizes[column] == len(rois):
            return _among_rois(table, column, session)  # the tool saw just the series
        raise
    by_row = Resolved(np.where(rows == MISSING, MISSING, rois.columns[rows]), applied)
    if table.base is not None:  # the tools match the masks, which are the table's rows
        return by_row
    try:
        by_trace = _among_rois(table, column, session)
    except InputError:
        return by_row
    if np.array_equal(by_row.rois, by_trace.rois):
        return by_row
    raise InputError(
        f"{where}: its positions could count the {len(rois.table)} rows of the ROI table in "
        f"{source.path}, or the {len(rois)} traces of its series, and these are different cells. "
        "Give each ROI's `id` from that table in the match table, set `id_column` to `id`, and "
        "unset `match_among`."
    )


def _among_rois(table: Matches, column: int, session: Session) -> Resolved:
    day, source = session
    base = source.options.match_base if table.base is None else table.base
    if base is None:
        raise InputError(
            f"{table.path}: does it count ROIs from 0 or from 1? Set `match_base`: add "
            "`match_base: 0` or `match_base: 1` under `reading`."
        )
    counted, applied = _counted(table, column, session)
    entries, where = table.entries[column], _where(table, session)
    indices = (entries.mask(entries.isin([-1, base - 1])) - base).to_numpy()
    if len(
        bad := entries[(indices > np.floor(indices)) | (indices < 0) | (indices >= len(counted))]
    ):
        raise InputError(
            f"{where}: row {bad.index[0]} names ROI {bad.iloc[0]:g}, counting from {base}, but "
            f"{source.path} has {len(counted)} to count of its {len(day.rois)} ROIs. Check the "
            "order of days, `match_base` and `match_among`, and whether ROIs were edited after "
            "matching."
        )
    rois, present = np.full(len(entries), MISSING), ~np.isnan(indices)
    rois[present] = counted[indices[present].astype(int)]
    applied |= {"match_entries": "positions", "match_base": base}
    return Resolved(_each_once(rois, entries, where), applied)


def _each_once(rois: np.ndarray, entries: pd.Series, where: str) -> np.ndarray:
    present = rois != MISSING
    if len(twice := np.flatnonzero(np.bincount(rois[present]) > 1)):
        same = entries[rois == twice[0]]
        raise InputError(
            f"{where}: ROI {labels(same.to_numpy())[0]} is in rows "
            f"{' and '.join(map(str, same.index))}; one ROI can be only one cell."
        )
    if not present.any() and len(entries) > 10:
        raise InputError(f"{where}: its column matches no cell. Fill it in, or leave the day out.")
    return rois


def _counted(table: Matches, column: int, session: Session) -> tuple[np.ndarray, dict[str, Any]]:
    """The ROIs that a table's entries count, in their order."""
    (day, source), inside = session, in_plane(table, session)
    threshold = source.options.match_threshold if table.base is None else table.threshold
    among = table.among or source.options.match_among or (None if threshold is None else "accepted")
    ways = {"all": np.flatnonzero(inside)}
    if among != "all" and (accepted := _accepted(table, session, threshold)) is not None:
        ways["accepted"] = accepted[inside[accepted]]
    if among and among not in ways:
        raise InputError(
            f"{table.path}: counts accepted ROIs, but {source.path} does not say which those are."
        )
    if table.n_all_rois:
        ways |= _of_size(table.n_all_rois[column], {"all": ways["all"]}, table, session)
    ways = {among: ways[among]} if among else ways
    if table.n_rois:
        ways = _of_size(table.n_rois[column], ways, table, session)
    if len(ways) > 1 and not np.array_equal(ways["all"], ways["accepted"]):
        raise InputError(
            f"{table.path}: does it count all {len(day.rois)} ROIs of {source.path}, or the "
            f"{len(ways['accepted'])} accepted as cells? Set `match_among` to `all` or `accepted`."
        )
    among, counted = next(iter(ways.items()))
    used = {"match_threshold": threshold} if among == "accepted" and threshold is not None else {}
    return counted, {"match_among": among, **used}


def _accepted(table: Matches, session: Session, threshold: float | None) -> np.ndarray | None:
    rois = session.day.rois
    if threshold is None:
        if rois.accepted_order is not None or rois.accepted is None:
            return rois.accepted_order
        return np.flatnonzero(rois.accepted)
    if rois.probability is None:
        raise InputError(
            f"{table.path}: counts the ROIs whose probability of being a cell is above "
            f"{threshold:g}, but {session.source.path} holds no probabilities. Put Track2p's "
            "`plane0_suite2p_indices_nan.npy` beside it, or name Suite2p's folder as `path`."
        )
    return np.flatnonzero(rois.probability > threshold)


def _of_size(
    size: int, ways: dict[str, np.ndarray], table: Matches, session: Session
) -> dict[str, np.ndarray]:
    """The ways of counting that give as many ROIs as the tool saw."""
    if fitting := {among: rois for among, rois in ways.items() if len(rois) == size}:
        return fitting
    found = " and ".join(
        f"{len(rois)} {'in all' if among == 'all' else among}" for among, rois in ways.items()
    )
    raise InputError(
        f"{table.path}: was made from {size} ROIs on day {session.day.day:g}, but "
        f"{session.source.path} has {found}. Check the order of days and `match_among`. If ROIs "
        "were edited after matching, match them again."
    )


def _where(table: Matches, session: Session) -> str:
    return f"{table.path}, day {session.day.day:g}"
