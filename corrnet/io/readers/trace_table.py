"""Traces as a matrix in a table: ImageJ's and Inscopix's exports, and those of pandas or NumPy."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, labels
from corrnet.io.own_rows import COLUMNS, OWNER_COLUMNS, listed, own_rows
from corrnet.io.readers.arrays import ACCEPTING
from corrnet.io.readers.matrix import (
    Matrix,
    counts,
    first_data_row,
    read_matrix,
    starts_with_numbering,
)
from corrnet.io.recording import CUTTING, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.tables.cells import Grid
from corrnet.io.tables.headers import unused
from corrnet.io.tables.kinds import grids, is_table
from corrnet.io.tables.values import is_number, numbers
from corrnet.io.trials.table import SECONDS, stated_unit, without_unit
from corrnet.study import size_problems, spelling

# ImageJ's Multi Measure puts the ROI's number, or its name in brackets, after each measure.
IMAGEJ = re.compile(
    r"(Area|Mean|StdDev|Mode|Min|Max|X|Y|XM|YM|Perim\.|BX|BY|Width|Height|Major|Minor|Angle|Circ\."
    r"|Feret|FeretX|FeretY|FeretAngle|MinFeret|IntDen|RawIntDen|Median|Skew|Kurt|%Area|Ch|Slice"
    r"|Frame|AR|Round|Solidity|MinThr|MaxThr|Length|Group|ROI_Group)(?:(\d+)|\((.+)\))"
)
INTENSITIES = ("Mean", "Median", "IntDen", "RawIntDen")
STATUSES = {"accepted", "rejected", "undecided"}  # Inscopix's
# The columns of the exports that are no matrix, and what to give in their place.
OTHER_EXPORTS = {
    ("time_s", "cell_name", "value"): (
        "is Inscopix's export of events, with a row for each event, which does not say when the "
        "frames were taken. Export the cell set's traces as CSV, and give that file as `path`."
    ),
    ("unit_id", "frame"): (
        "is Minian's long table, with a row for each `unit_id` and `frame`. Give Minian's folder "
        "of Zarr arrays as `path`, or save the traces with `C.to_netcdf('C.nc')` and give that."
    ),
}
TIMES = ("time", "times", "t", "timestamp", "timestamps", "time_stamp", "elapsed", "frame_times")
IDS = re.compile(r"(cell|roi|neuron|unit|component)s?_?(id|name|number|index)?|id|name|label|row")
# What pandas, R, MATLAB and Excel call a column that has no name, which may be a clock too.
UNNAMED = re.compile(r"(v|x|var|col|column)?_?\d*")
MIN_RISING = 12  # fewer frames can rise by chance


class _Series(NamedTuple):
    """The rows or columns that run through time."""

    values: np.ndarray  # (frame, series)
    names: list[str]  # empty where there is none
    places: list[str]  # such as `column 3`
    statuses: list[str]  # as Inscopix words them; none if the table has none
    header_times: dict[str, np.ndarray]  # a header that holds the frames' times, by its name


def is_known_export(path: Path) -> bool:
    """Whether a table is an export of ImageJ, Inscopix or Minian, which needs no `axes`."""
    return any(_tool(grid) or _other_export(grid) for grid in grids(path))


def own_part(source: Source) -> tuple[str, ...]:
    """What sets a row's traces apart from others in its file: a worksheet, a mouse or a field."""
    grid = _worksheet(source)[0]
    header = {column_name(cell) for _, row in grid.head[:10] for cell in row if not is_number(cell)}
    roles = [role for role in ("mouse", "field") if header.intersection(COLUMNS[role])]
    return grid.name, *(getattr(source.field_day, role) for role in roles)


def _read(source: Source) -> Traces:
    grid, variable, notes = _worksheet(source)
    tool, options = _tool(grid), source.options
    if problem := _other_export(grid):
        raise InputError(f"{grid.place}: {problem}")
    axes = ("time", "neuron") if tool and "axes" not in source.typed else options.axes
    if sorted(axes) != ["neuron", "time"] or (tool and axes[0] != "time"):
        expected = f"`time neuron`, as {tool} writes" if tool else "`time neuron` or `neuron time`"
        raise InputError(
            f"{grid.place}: `axes` is {' '.join(axes) or 'not set'}; for traces in a table, "
            f"expected {expected}. Set `axes`; a long table needs none, but has the columns "
            "neuron, stimulus, trial and response."
        )
    matrix = read_matrix(grid, _is_title)
    own = _own_rows(matrix, source)
    notes += own.notes
    if axes[0] == "time":
        series = _in_columns(own, None if tool == "ImageJ" else variable, options.times, notes)
    else:
        series = _in_rows(own, notes)
    names, values = series.names, series.values
    titles = [name or place for name, place in zip(names, series.places, strict=True)]
    is_clock = _clocks(series, titles, options.times)
    clocks = series.header_times | {titles[at]: values[:, at] for at in np.flatnonzero(is_clock)}
    times = _times(clocks, grid.place, is_given=bool(options.times))
    if not (is_clock.any() if axes[0] == "time" else any(names)):
        matrix.check_no_empty_rows("frame" if axes[0] == "time" else "cell")

    applied: dict[str, object] = {"axes": list(axes)} | ({"variable": variable} if variable else {})
    if (is_shared := len(own.cells.lines) < len(matrix.cells.lines)) or grid.name:
        lines = own.cells.lines[[0, -1]].tolist() if is_shared else []
        applied["recording"] = {"worksheet": grid.name, "lines": lines}
    if tool == "ImageJ":
        measure, cells = _imagej_cells(names, variable, grid.place)
        applied |= {"variable": measure, "signal": measure}
    else:
        cells = {at: names[at] for at in _cells(series, titles, is_clock, variable, grid.place)}
        is_other = ~is_clock & ~np.isin(np.arange(len(names)), list(cells))
        reason = f"not used: it is not a cell in {grid.path.name}"
        line = "column" if axes[0] == "time" else "row"
        notes += unused(line, reason, np.array(titles)[is_other].tolist(), len(names))
    refuse(grid.place, size_problems((1, len(cells), 1, 1)))
    arrays = {
        key: StoredArray.of(each)
        for name, each in clocks.items()
        for key in (name, column_name(name))
    }
    plane = Plane(StoredArray.of(values.T[list(cells)]), times=times)
    rois = _rois(cells, series.statuses, grid.place)
    return Traces([plane], rois, arrays=arrays, notes=notes, applied=applied)


def _tool(grid: Grid) -> str | None:
    for _, row in grid.head[:10]:
        if column_name(row[0]).endswith("cell_status") or _are_statuses(row[1:]):
            return "Inscopix"
        others = (name for name in row if not IMAGEJ.fullmatch(name))
        if all(name in ("", "Slice") or _is_title(name) for name in others) and any(
            (found := IMAGEJ.fullmatch(name)) and found[1] in INTENSITIES for name in row
        ):
            return "ImageJ"
    return None


def _other_export(grid: Grid) -> str | None:
    header = {column_name(cell) for cell in grid.head[0][1][:10]}
    return next((text for names, text in OTHER_EXPORTS.items() if header >= set(names)), None)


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


def _own_rows(matrix: Matrix, source: Source) -> Matrix:
    """The rows of this mouse, field and day, if the table has several."""
    names = (name if is_number(name) else column_name(name) for name in _names(matrix))
    owners = matrix.text({name: at for at, name in enumerate(names) if name in OWNER_COLUMNS})
    own = own_rows(owners, source)
    cells = matrix.cells.take(owners.index.get_indexer(own.index))
    return matrix._replace(cells=cells, notes=[*matrix.notes, *own.attrs.get("notes", ())])


def _names(matrix: Matrix) -> list[str]:
    """Each column's name. Other rows of the header hold statuses or units, or name the clock."""
    rows = [row for row in matrix.header if not _are_statuses(row[1:])]
    names = max(rows, key=lambda row: len(set(row)), default=[""] * len(matrix.is_text)).copy()
    for row in matrix.header if len(matrix.header) > 1 else ():
        for at, cell in enumerate(row):
            if not names[at] and _is_title(cell):
                names[at] = cell
            elif cell != names[at] and stated_unit(column_name(cell)) and _is_time(names[at]):
                names[at] += "" if stated_unit(_plain(names[at])) else f" ({cell})"
    return names


def _in_columns(
    matrix: Matrix, pattern: str | None, times: str | None, notes: list[Note]
) -> _Series:
    """A column for each cell. Those that cannot be cells or clocks are added to the `notes`."""
    names, columns, others = _names(matrix), [], []
    for at, name in enumerate(names):
        if column_name(name) in OWNER_COLUMNS or name == "Label":  # ImageJ's name for the movie
            continue
        is_clock = not name or _is_clock(name, times)
        if not matrix.is_text[at] and (is_clock or _matches(name, pattern or "*")):
            columns.append(at)
        else:
            others.append(name or f"column {at + 1}")
    if pattern and not any(_matches(name, pattern) for name in names):
        raise _no_match(pattern, names, matrix.grid.place)
    reason = f"not used: it is not a cell in {matrix.grid.path.name}"
    notes += unused("column", reason, others, len(names))
    values, names = matrix.numbers(np.array(columns, int)), [names[at] for at in columns]
    if not matrix.header and starts_with_numbering(values, matrix.grid.place, "row"):
        names, values = labels(values[0]).tolist(), values[1:]
    statuses = next((row for row in matrix.header if STATUSES & set(map(str.lower, row))), None)
    statuses = statuses and [statuses[at] for at in columns]
    return _Series(values, names, [f"column {at + 1}" for at in columns], statuses or [], {})


def _in_rows(matrix: Matrix, notes: list[Note]) -> _Series:
    """A row for each cell. Columns that are no frames and are not used are added to the `notes`."""
    place, header = matrix.grid.place, np.array((matrix.header or [_names(matrix)])[-1])
    # Frames are numbered, as `0`, `1` or `t0`, `t1`; any other column describes the cells.
    forms = np.array([_form(name) for name in header.tolist()])
    is_numbered = (np.char.find(forms, "*") >= 0) & ~np.char.startswith(forms, "Unnamed")
    is_frame = ~matrix.is_text & (is_numbered | (not matrix.header))
    if len(set(forms[is_frame])) != 1:
        raise InputError(
            f"{place}: its columns are named {listed(dict.fromkeys(forms))}, with `*` for a "
            "number, so it is unclear which are frames. Number all frames alike and no other "
            "column, or set `axes: time neuron` if each column is a cell."
        )
    about = {
        column_name(header[at]) or f"column {at + 1}": at
        for at in np.flatnonzero(~is_frame).tolist()
    }
    table, values = matrix.text(about), matrix.numbers(np.flatnonzero(is_frame))
    statuses, others = [], []
    for name in (name for name in about if name not in OWNER_COLUMNS):
        if name in ACCEPTING and np.isin(flags := numbers(table, name), (0, 1)).all():
            statuses = np.where(flags, "accepted", "rejected").tolist()
        elif _are_statuses(table[name].tolist()):
            statuses = table[name].tolist()
        else:
            others.append(name)
    ids = [name for name in others if IDS.fullmatch(name)]
    ids += [name for name in others if name == "column 1" or matrix.is_text[about[name]]]
    names = labels(table[ids[0]].to_numpy()).tolist() if ids else [""] * len(values)
    if not (ids or matrix.header) and starts_with_numbering(values.T, place, "column"):
        names, values = labels(values[:, 0]).tolist(), values[:, 1:]
    reason = f"not used: it is no frame in {matrix.grid.path.name}"
    notes += unused("column", reason, [name for name in others if name not in ids[:1]], len(header))
    times = {}
    if _is_time(corner := str(header[0])) and set(forms[is_frame]) == {"*"}:
        row = pd.DataFrame({corner: header[is_frame]})
        row.attrs = table.attrs
        times[corner] = numbers(row, corner)
    return _Series(values.T, names, [f"line {line}" for line in table.index], statuses, times)


def _clocks(series: _Series, titles: list[str], times: str | None) -> np.ndarray:
    """Which series are the frames' times or numbers, or an index that has no name."""
    names, is_numbered = series.names, _are_numbered(series.names)
    is_clock = np.array([_is_clock(title, times) for title in titles], bool)
    is_clock[:1] |= any(names) and not names[0]
    for at, name in enumerate(names if len(series.values) >= MIN_RISING else ()):
        # A counter has a name of its own, or else comes first.
        if not is_numbered[at] and not (at and UNNAMED.fullmatch(column_name(name))):
            is_clock[at] |= counts(series.values[:, at])
    return is_clock


def _times(clocks: dict[str, np.ndarray], place: str, *, is_given: bool) -> np.ndarray | None:
    """Each frame's time in seconds, if a clock states it and `times` is not given."""
    found: dict[str, np.ndarray] = {}
    for name, values in clocks.items():
        steps = np.diff(values)
        if _is_clock(name, None) and (steps <= 0).any():
            raise InputError(
                f"{place}: its `{name}` repeats or starts again, as in a long table with a row for "
                "each cell and frame. Save one recording with a row for each frame and a column "
                f"for each cell. If it is that already, correct or delete `{name}`."
            )
        if _is_time(name) and len(steps) and not is_given:
            # Without a unit, steps of 1 or more could as well be frames or milliseconds.
            unit = stated_unit(_plain(name)) or ("seconds" if np.nanmedian(steps) < 1 else "")
            found |= {name: values * SECONDS[unit]} if unit in SECONDS else {}
    first = next(iter(found.values()), None)
    if any(np.abs(each - first).max() > 1e-3 for each in found.values()):
        choices = " or ".join(f"`times: {name}`" for name in found)
        raise InputError(f"{place}: has several clocks. Set {choices}, whichever the trials use.")
    for name, values in clocks.items() if first is None and not is_given else ():
        if column_name(name) == "frame" and (np.diff(values) > 1).any():
            raise InputError(
                f"{place}: its `{name}` skips numbers. Add a row of NaN for each missing frame, or "
                f"delete `{name}` if the trials count only the frames that are there."
            )
    return first


def _cells(
    series: _Series, titles: list[str], is_clock: np.ndarray, pattern: str | None, place: str
) -> list[int]:
    """The series that `pattern` names; without one, all that are left must be named alike."""
    names, has_names = series.names, any(series.names)
    cells = [
        at
        for at, name in enumerate(names)
        if not is_clock[at]
        and (name or not has_names)
        and (_matches(name, pattern) if pattern else column_name(name) != "background")
    ]
    if not cells and pattern:
        raise _no_match(pattern, titles, place)
    if not cells:
        raise InputError(
            f"{place}: found no cells among {listed(titles) or 'its columns'}. Check `axes`; a "
            "long table needs the columns neuron, stimulus, trial and response."
        )
    if rising := [titles[at] for at in _rising(series, cells, has_clock=any(is_clock))]:
        raise InputError(
            f"{place}: {rising[0]!r} keeps rising, as a clock does. If it holds the frames' times, "
            f"set `times: {rising[0]}`. If it is a cell, name all cells alike, as in `cell1` and "
            "`cell2`. Otherwise delete it."
        )
    is_stated = pattern or (series.statuses and all(series.statuses[at] for at in cells))
    if not is_stated and len({_form(names[at]) for at in cells}) > 1:
        raise _several_patterns([names[at] for at in cells], place)
    return cells


def _rising(series: _Series, cells: list[int], *, has_clock: bool) -> list[int]:
    """The supposed cells that could be clocks, by their values and for want of a cell's name."""
    values = series.values
    if len(values) < MIN_RISING:
        return []

    def rises(steps: np.ndarray) -> np.ndarray:  # a clock that was rounded repeats some values
        return ~(steps < 0).any(axis=0) & ((steps > 0).mean(axis=0) > 0.5)

    # The first value may be the corner of a header.
    suspects = np.array(cells)[~(np.diff(values[1:100, cells], axis=0) < 0).any(axis=0)]
    rising = suspects[rises(np.diff(values[1:, suspects], axis=0))]
    if len(rising) == len(cells):  # then rising tells nothing, but a clock starts at 0
        rising = rising[(np.abs(values[0, rising]) <= 1) & (not has_clock)]
    is_numbered = _are_numbered(series.names) if len(rising) else []
    return [at for at in rising.tolist() if not is_numbered[at]]


def _several_patterns(names: list[str], place: str) -> InputError:
    """A refusal that offers, for each kind of name, a `variable` that takes only that kind."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        kinds.setdefault(_form(name), []).append(name)
    choices = []
    for form, own in sorted(kinds.items(), key=lambda kind: -len(kind[1]))[:5]:
        for pattern in (form.replace("*", number) for number in ("*", "[0-9]*", "*[0-9]")):
            if "*" in form and [name for name in names if _matches(name, pattern)] == own:
                choices.append(f"`variable: {pattern}` for the {len(own)} like {own[0]!r}")
                break
    return InputError(
        f"{place}: has names of several kinds, {listed(own[0] for own in kinds.values())}, so it "
        f"is unclear which are cells. Set {', or '.join([*choices, '`variable: *`'])} only if "
        "every one is a cell. Or delete those that are not."
    )


def _no_match(pattern: str, names: list[str], place: str) -> InputError:
    return InputError(
        f"{place}: `variable` is {pattern!r}, which names no worksheet and no cell among "
        f"{listed(names)}. Correct it, or unset it."
    )


def _imagej_cells(names: list[str], variable: str | None, place: str) -> tuple[str, dict[int, str]]:
    """The measure to read, and the ROI in each of its columns."""
    columns: dict[str, dict[int, str]] = {}
    for at, name in enumerate(names):
        if found := IMAGEJ.fullmatch(name):
            columns.setdefault(found[1], {})[at] = found[2] or found[3]
    if variable:
        chosen = [each for each in columns if each.lower() == variable.lower()]
    else:
        chosen = (
            ["Mean"] if "Mean" in columns else [each for each in INTENSITIES if each in columns]
        )
    if len(chosen) != 1:
        problem = f"`variable` is {variable!r}" if variable else "none is `Mean`"
        raise InputError(
            f"{place}: has ImageJ's measures {', '.join(columns)}, and {problem}. Set `variable` "
            "to one of them."
        )
    return chosen[0], columns[chosen[0]]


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


def _form(name: str) -> str:
    """A name with `*` for each of its numbers."""
    return "*" if is_number(name) else re.sub(r"\d+", "*", name)


def _are_numbered(names: list[str]) -> list[bool]:
    """Which names someone gave to several series alike, as `C00` and `C01`."""
    forms = [_form(name) for name in names]
    sizes = Counter(form for form in forms if "*" in form)
    unnamed = {form for form in sizes if UNNAMED.fullmatch(column_name(form))}
    return [sizes[form] > 1 and form not in unnamed for form in forms]


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower())


def _are_statuses(cells: list[str]) -> bool:
    return any(cells) and all(not cell or cell.lower() in STATUSES for cell in cells)


def _plain(cell: str) -> str:
    return column_name(cell).removesuffix("_cell_status")  # Inscopix's `Time(s)/Cell Status`


def _is_time(cell: str) -> bool:
    name = _plain(cell)
    return without_unit(name) in TIMES or name in ("frame_time", "sec", "ms", *SECONDS)


def _is_clock(cell: str, times: str | None) -> bool:
    """Whether a name is that of the frames' times or numbers, or is the option `times`."""
    return _is_time(cell) or column_name(cell) in ("frame", times and column_name(times))


def _is_title(cell: str) -> bool:
    """Whether a word heads the frames' times or numbers, the cells' names, or whose they are."""
    name = column_name(cell)
    return _is_clock(cell, None) or name in OWNER_COLUMNS or bool(IDS.fullmatch(name))


def _recognises(source: Source) -> bool:
    return is_table(source.path)


TRACE_TABLE = Format("a table of traces", _recognises, _read, CUTTING | {"axes", "variable"})
