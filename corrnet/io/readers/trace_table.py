"""Traces as a matrix in a table: ImageJ's and Inscopix's exports, and those of pandas or NumPy."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.containers import StoredArray
from corrnet.io.labels import column_name, labels
from corrnet.io.readers import trace_series as series
from corrnet.io.readers.array_rois import ACCEPTING
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import Note, Plane, Rois, Source, Traces
from corrnet.io.tables.cells import Grid, grids, is_table
from corrnet.io.tables.matrix import (
    Matrix,
    check_no_empty_rows,
    first_data_row,
    read_matrix,
    starts_with_ids,
)
from corrnet.io.tables.owners import COLUMNS, OWNER_COLUMNS, own_rows
from corrnet.io.tables.table import numbers, unused
from corrnet.io.tables.values import is_number
from corrnet.study import size_problems, spelling

STATUSES = {"accepted", "rejected", "undecided"}


@dataclass
class _Series:
    """The rows or columns that run through time."""

    values: np.ndarray  # (frame, series)
    names: list[str]  # empty where there is none
    statuses: list[str] = field(default_factory=list)  # as Inscopix words them
    notes: list[Note] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # the first and last, if others are not its own


def is_known_export(path: Path) -> bool:
    """Whether a table is ImageJ's or Inscopix's, whose axes are known."""
    return any(map(_tool, grids(path)))


def own_part(source: Source) -> tuple[str, ...]:
    """What sets a row's traces apart from others in its file: a worksheet, a mouse or a field."""
    grid = _worksheet(source)[0]
    header = {column_name(cell) for _, row in grid.head[:10] for cell in row if not is_number(cell)}
    roles = [role for role in ("mouse", "field") if header.intersection(COLUMNS[role])]
    return grid.name, *(getattr(source.owner, role) for role in roles)


def _tool(grid: Grid) -> str | None:
    for _, row in grid.head[:10]:
        if column_name(row[0]).endswith("cell_status") or _are_statuses(row[1:]):
            return "Inscopix"
        if series.is_imagej(row):
            return "ImageJ"
    return None


def _are_statuses(cells: list[str]) -> bool:
    return any(cells) and all(not cell or cell.lower() in STATUSES for cell in cells)


def _read(source: Source) -> Traces:
    grid, variable, notes = _worksheet(source)
    tool, axes = _tool(grid), source.options.axes
    if tool and "axes" not in source.typed:
        axes = ("time", "neuron")
    if sorted(axes) != ["neuron", "time"] or (tool and axes[0] != "time"):
        expected = f"`time neuron`, as {tool} writes" if tool else "`time neuron` or `neuron time`"
        raise InputError(
            f"{grid.place}: `axes` is {' '.join(axes) or 'not set'}; for traces in a table, "
            f"expected {expected}. Set `axes`; a long table needs none, but has the columns "
            "neuron, stimulus, trial and response."
        )
    matrix = read_matrix(grid, series.is_axis_name)
    found = (_in_columns if axes[0] == "time" else _in_rows)(matrix, grid, source)
    names, values = found.names, found.values
    applied: dict[str, object] = {"axes": list(axes)}
    if grid.name or found.lines:
        applied["recording"] = {"worksheet": grid.name, "lines": found.lines}
    is_clock = series.clocks(names, values)
    if axes[0] == "time" and not is_clock.any():
        check_no_empty_rows(grid, matrix, "frame")
    elif axes[0] == "neuron" and not any(names):
        check_no_empty_rows(grid, matrix, "cell")
    if tool == "ImageJ":
        measure, cells = series.imagej_cells(names, variable, grid.place)
        applied |= {"variable": measure, "signal": measure}
    else:
        is_empty = np.isnan(values).all(axis=0) & any(names) & (np.array(names) == "")
        is_cell = series.named_cells(names, ~is_clock & ~is_empty, variable, grid.place)
        cells = {at: names[at] for at in np.flatnonzero(is_cell).tolist()}
        applied |= {"variable": variable} if variable else {}
    if not cells:
        raise InputError(
            f"{grid.place}: found no cells among {', '.join(names[:8])}. Check `axes`; a long "
            "table needs the columns neuron, stimulus, trial and response."
        )
    refuse(grid.place, size_problems((1, len(cells), 1, 1)))
    rois = _rois(cells, found.statuses, grid.place)
    arrays = {names[at] or "time": StoredArray.of(values[:, at]) for at in np.flatnonzero(is_clock)}
    arrays |= {column_name(name): each for name, each in arrays.items()}
    times = _times(names, values, is_clock)
    others = [
        name or f"number {at + 1}"
        for at, name in enumerate(names)
        if at not in cells
        and not (is_clock[at] and (series.is_axis_name(name) if name else _counts(values[:, at])))
        and not (tool == "ImageJ" and series.IMAGEJ.fullmatch(name))
    ]
    line = "column" if axes[0] == "time" else "row"
    notes += unused(line, f"not used: it is not a cell in {grid.path.name}", others, len(names))
    plane = Plane(StoredArray.of(values.T[list(cells)]), times=times)
    notes += matrix.notes + found.notes
    return Traces([plane], rois, arrays=arrays, notes=notes, applied=applied)


def _worksheet(source: Source) -> tuple[Grid, str | None, list[Note]]:
    """The grid with this row's traces, and `variable` unless it named that."""
    path, variable = source.path, source.options.variable
    if not (every := grids(path)):
        raise InputError(f"{path}: is empty; expected a matrix of traces.")
    notes: list[Note] = []
    if named := [grid for grid in every if variable and spelling(grid.name) == spelling(variable)]:
        chosen, variable = named[0], None
    else:
        found = [grid for grid in every if grid.name and first_data_row(grid) is not None]
        found = found or every[:1]
        found = [grid for grid in found if not grid.is_hidden] or found
        table = pd.DataFrame({"worksheet": [grid.name for grid in found]})
        table.attrs = {"path": path}
        own = own_rows(table, source)
        chosen = found[own.index[0]]
        if len(source.sharing) > 1:  # then the others are read for other rows, or else listed
            every = [
                grid for grid in every if grid is chosen or grid.name not in set(table["worksheet"])
            ]
            notes = own.attrs["notes"]
    others = [grid.name for grid in every if grid is not chosen]
    reason = f"not used: the traces in {path.name} were read from {chosen.name!r}"
    return chosen, variable, notes + unused("worksheet", reason, others, len(every))


def _in_columns(matrix: Matrix, grid: Grid, source: Source) -> _Series:
    """A column for each cell."""
    values, titles = matrix.values, matrix.titles
    statuses = next(
        (row for row in titles if any(map(STATUSES.__contains__, map(str.lower, row)))), []
    )
    titles = [row for row in titles if row is not statuses]
    names = max(titles, key=lambda row: len(set(row)), default=[""] * values.shape[1])
    # A clock may be named in another row of the header than the cells.
    names = [
        name or next((row[at] for row in matrix.titles if series.is_axis_name(row[at])), "")
        for at, name in enumerate(names)
    ]
    beside = matrix.labels
    if not matrix.titles and (ids := _leading_ids(values, grid.place, "row")):
        names, values, beside = ids, values[1:], beside.iloc[1:]
    is_owner = np.array([column_name(name) in OWNER_COLUMNS for name in names])
    beside = beside.assign(
        **{column_name(names[at]): values[:, at] for at in np.flatnonzero(is_owner)}
    )
    rows, notes = _own(beside, grid, source)
    ignored = [name for name in beside if name not in (*OWNER_COLUMNS, "label")]
    notes += unused("column", f"not used: it is text in {grid.path.name}", ignored, len(names))
    if is_owner.any():
        values = values[:, ~is_owner]
        names, statuses = (
            [*np.array(each)[~is_owner]] if each else [] for each in (names, statuses)
        )
    return _Series(values[rows], list(map(str, names)), statuses, notes, _ends(beside, rows))


def _in_rows(matrix: Matrix, grid: Grid, source: Source) -> _Series:
    """A row for each cell."""
    values, beside, header = matrix.values, matrix.labels, (matrix.titles or [[]])[-1]
    # Frames are named alike, as `0`, `1` or `t0`, `t1`; columns named otherwise describe the cells.
    forms = ["0" if is_number(name) else re.sub(r"\d+", "0", name) for name in header]
    usual = Counter(forms).most_common(1)[0][0] if forms else ""
    is_frame = np.array([form == usual for form in forms] or [True] * values.shape[1])
    described = {column_name(header[at]) or "id": values[:, at] for at in np.flatnonzero(~is_frame)}
    beside, values = beside.assign(**described), values[:, is_frame]
    if (column := _id_column(beside)) is not None:
        names = labels(beside[column].to_numpy()).tolist()
    elif not header and (names := _leading_ids(values.T, grid.place, "column")):
        values = values[:, 1:]
    else:
        names = [""] * len(values)
    statuses, used = [], {column, *OWNER_COLUMNS}
    for name in beside:
        if name in ACCEPTING and np.isin(flags := numbers(beside, name), (0, 1)).all():
            statuses, used = np.where(flags, "accepted", "rejected").tolist(), used | {name}
        elif _are_statuses(cells := labels(beside[name].to_numpy()).tolist()):
            statuses, used = cells, used | {name}
    rows, notes = _own(beside, grid, source)
    ignored = [name for name in beside if name not in used]
    notes += unused(
        "column", f"not used: it is no frame in {grid.path.name}", ignored, len(is_frame)
    )
    names, statuses = (
        np.array(each, str)[rows].tolist() if each else [] for each in (names, statuses)
    )
    values = values[rows]
    if usual == "0" and series.is_time(corner := matrix.corners[-1]):
        times = pd.DataFrame({corner: np.array(header)[is_frame]})
        times.attrs = {"path": grid.place, "separator": grid.separator}
        values, names = np.vstack([values, numbers(times, corner)]), [*names, corner]
    return _Series(values.T, names, statuses, notes, _ends(beside, rows))


def _id_column(beside: pd.DataFrame) -> str | None:
    found = [name for name in beside if name not in OWNER_COLUMNS]
    named = [name for name in found if series.IDS.fullmatch(name)]
    first = [name for name in found[:1] if beside[name].dtype.kind != "f"]
    first = [name for name in first if not _are_statuses(beside[name].tolist())]
    # An unnamed index only counts the rows, so a column with a name of its own comes first.
    return next(iter(sorted(named, key="id".__eq__) or first), None)


def _leading_ids(values: np.ndarray, place: str, line: str) -> list[str]:
    """The first frame of (frame, series) values as names, if that is what it is."""
    # The corner above an index is empty; in a matrix of numbers, it is NaN or 0.
    has_index = len(values) > 2 and values.shape[1] > 1 and (np.diff(values[1:, 0]) > 0).all()
    if has_index and np.isnan(values[0, 0]) and np.isfinite(values[0, 1:]).all():
        return labels(values[0]).tolist()
    if has_index and values[0, 0] >= values[1, 0] and starts_with_ids(values[:, 1:], place, line):
        return ["", *labels(values[0, 1:]).tolist()]
    return labels(values[0]).tolist() if starts_with_ids(values, place, line) else []


def _own(beside: pd.DataFrame, grid: Grid, source: Source) -> tuple[np.ndarray | slice, list[Note]]:
    """The rows of this mouse, field and day, if the table has several."""
    beside.attrs = {"path": grid.path}
    own = own_rows(beside, source)
    rows = slice(None) if len(own) == len(beside) else beside.index.get_indexer(own.index)
    return rows, list(own.attrs.get("notes", ()))


def _ends(beside: pd.DataFrame, rows: np.ndarray | slice) -> list[int]:
    return [] if isinstance(rows, slice) else beside.index[rows[[0, -1]]].tolist()


def _rois(cells: dict[int, str], statuses: list[str], place: str) -> Rois:
    rois, names = Rois({0: len(cells)}), labels(np.array(list(cells.values())))
    if any(names):
        if repeated := [name for name, n in Counter(names.tolist()).items() if n > 1]:
            raise InputError(f"{place}: two cells are named {repeated[0]!r}. Rename or delete one.")
        rois.names = names
    if statuses:
        own = np.array([statuses[at].lower() for at in cells])
        # Until someone has accepted a cell, all that are not rejected count.
        rois.accepted = own == "accepted" if "accepted" in own else own != "rejected"
    return rois


def _counts(values: np.ndarray) -> bool:
    return bool((np.diff(values) == 1).all())


def _times(names: list[str], values: np.ndarray, is_clock: np.ndarray) -> np.ndarray | None:
    for at in np.flatnonzero(is_clock):
        if unit := series.seconds_in(names[at], values[:, at]):
            return values[:, at] * unit
    return None


def _recognises(source: Source) -> bool:
    return is_table(source.path)


TRACE_TABLE = Format("a table of traces", _recognises, _read, CUTTING | {"axes", "variable"})
