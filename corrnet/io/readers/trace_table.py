"""Traces as a matrix in a table: ImageJ's and Inscopix's exports, and those of pandas or NumPy."""

import fnmatch
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, labels
from corrnet.io.own_rows import COLUMNS, OWNER_COLUMNS, own_rows
from corrnet.io.readers.arrays import ACCEPTING
from corrnet.io.recording import CUTTING, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.tables import (
    MISSING,
    Grid,
    as_numbers,
    grids,
    is_number,
    is_table,
    numbers,
    read_text,
    unused,
    without_footer,
    without_headers,
)
from corrnet.io.trials.table import SECONDS, stated_unit, without_unit
from corrnet.study import size_problems, spelling

# A block of numbers in a table, apart from the names and labels around it.


SAMPLED_COLUMNS = 20  # at each end; those between them are taken to hold numbers


@dataclass
class Matrix:
    """The numbers (row, column), with the text above them and beside them."""

    values: np.ndarray
    lines: np.ndarray
    titles: list[list[str]]  # the rows of the header, with a cell for each column of `values`
    labels: pd.DataFrame  # the columns of text, under their names or else their numbers
    corners: list[str]  # the first cell of each row of the header
    notes: list[Note]


def first_data_row(grid: Grid) -> int | None:
    """The position in a grid's head of the first row of numbers, if it has any."""
    return _layout(grid)[0]


def read_matrix(grid: Grid, is_name: Callable[[str], bool]) -> Matrix:
    """A grid's numbers. A first row that mixes numbers with a word that `is_name` is a header."""
    start, width, text_columns = _layout(grid)
    if start is None:
        raise InputError(f"{grid.place}: found no rows of numbers; expected a matrix of traces.")
    columns = np.setdiff1d(np.arange(width), text_columns)
    if _is_mixed_header(_padded(grid.head[start][1], width), columns, text_columns, is_name):
        start += 1
    header, above = _header(grid, start, width, columns)
    cells, notes = without_footer(grid.cells.take(slice(start, None)), grid.path)
    notes += unused(
        "row", f"not used: above the header in {grid.path.name}", above, len(cells.lines)
    )
    if header and any(cell and not is_number(cell) for cell in header[0][:2]):
        cells = without_headers(cells, header[0], grid.place)
    # A separator at the end of a line adds no cell, but a line that stops early was cut off.
    odd = cells.take(np.flatnonzero(cells.widths != np.median(cells.widths))[:1000]).rows()
    problems = [
        f"line {line} has {len(row)} cells, and others have {width}. Complete it, or delete it."
        for line, row in odd
        if len(row) < width or any(row[width:])
    ]
    refuse(grid.place, problems[:5])
    if np.median(cells.widths) > width:  # a column whose first rows are empty
        rest = cells.block(range(width, cells.widths.max()))
        if len(rest.unique()) > 1:
            raise InputError(
                f"{grid.place}: has values beyond column {width}, with no name and none in the "
                "first rows. Name those columns, or delete them."
            )

    shape = len(cells.lines), len(columns)
    order: Literal["C", "F"] = "F" if cells.stride > 1 else "C"  # as they lie, which is quicker

    def place(index: int) -> str:
        row, column = np.unravel_index(index, shape, order)
        return f"{grid.place}, line {cells.lines[row]}: column {columns[column] + 1}"

    values = as_numbers(cells.block(columns, order), grid.separator, place).reshape(
        shape, order=order
    )
    names = [_name(header, column) or str(column + 1) for column in text_columns]
    texts = {
        name: pd.arrays.ArrowStringArray(cells.block([column]))
        for name, column in zip(names, text_columns, strict=True)
    }
    titles = [[row[column] for column in columns] for row in header]
    corners = [row[0] for row in header]
    return Matrix(values, cells.lines, titles, pd.DataFrame(texts, cells.lines), corners, notes)


def check_no_empty_rows(grid: Grid, matrix: Matrix, meaning: str) -> None:
    """Refuse empty rows among rows that nothing numbers: pandas saves a row of NaN as one."""
    lines = grid.cells.lines
    above = lines[lines < matrix.lines[0]]
    first = above[-1] + 1 if matrix.titles else 1 if grid.separator and not len(above) else None
    among = np.arange(first or matrix.lines[0], matrix.lines[-1])
    empty = among[~np.isin(among, lines)].tolist()
    if empty and grid.separator:  # a line without even a separator holds no cells
        text = read_text(grid.path).split("\n")
        empty = [line for line in empty if re.fullmatch(r'[,;|\t" ]*[,;|\t"] *', text[line - 1])]
    if empty:
        raise InputError(
            f"{grid.place}: line {empty[0]} is empty, and could be a {meaning} without values or "
            "only a gap. Write NaN in its cells, or delete it."
        )


def starts_with_ids(values: np.ndarray, place: str, line: str) -> bool:
    """Whether the first frame of (frame, cell) values is really the cells' numbers.

    `line` is what the file calls a frame: a row or a column.
    """
    first, rest = values[0], values[1:1001]
    is_whole = np.isfinite(first).all() and (first == first.round()).all() and first.min() >= 0
    if not (is_whole and len(np.unique(first)) == len(first) and len(rest) > 1):
        return False
    rest = rest[:, has_values := np.isfinite(rest).any(axis=0)]
    is_count = first[0] <= 1 and (np.diff(first) == 1).all()
    if not ((rest == rest.round()) | np.isnan(rest)).all(axis=1)[(rest != 0).any(axis=1)].any():
        # No other frame is whole numbers, so this one hardly is by chance.
        if len(first) > 2 or (is_count and len(first) == 2):
            return True
        if len(first) == 1 and not is_count:
            return False
    else:
        low, high, own = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0), first[has_values]
        margin = np.maximum((high - low) / 2, 1)
        is_outside = (own < low - margin) | (own > high + margin)
        stands_out = 2 * is_outside.sum() > len(own) and (np.diff(first) > 0).all()
        if not (is_count or stands_out) or len(first) == 1:
            return False
        if len(first) > 5 or (is_count and stands_out):
            return True
    shown = ", ".join(f"{value:g}" for value in first)
    raise InputError(
        f"{place}: its first {line}, {shown}, could be a header or a frame. Give the cells names "
        f"such as `cell1`, in place of that {line} or before it."
    )


def _is_text(cell: str) -> bool:
    return not (is_number(cell) or cell.lower() in MISSING or re.match(r"#[A-Z/0]+[!?]", cell))


def _padded(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))


def _filled_width(row: list[str]) -> int:
    return len(row) - next(at for at, cell in enumerate(reversed(row)) if cell)


def _sample(width: int) -> list[int]:
    every = range(width)
    return sorted({*every[:SAMPLED_COLUMNS], *every[-SAMPLED_COLUMNS:]})


def _layout(grid: Grid) -> tuple[int | None, int, list[int]]:
    """The first row of numbers, the number of columns, and the columns of text."""
    rows = [row for _, row in grid.head]
    numeric = [
        row
        for row in rows[grid.n_titles :]
        if 2 * sum(is_number(row[at]) for at in _sample(len(row)))
        > sum(map(bool, row[: 2 * SAMPLED_COLUMNS])) / 2
    ]
    if not numeric:
        return None, 0, []
    later = numeric[len(numeric) // 3 :]
    typical = int(np.median([len(row) for row in later]))
    width = min(typical, max(map(_filled_width, rows)))
    later = [_padded(row, width) for row in later]
    text_columns = [
        at
        for at in _sample(width)
        if sum(_is_text(row[at]) for row in later) > sum(is_number(row[at]) for row in later)
    ]
    columns = [at for at in _sample(width) if at not in text_columns]
    usual = np.median([sum(is_number(row[at]) for at in columns) for row in later])
    start = None
    for index in range(len(rows) - 1, grid.n_titles - 1, -1):
        row = _padded(rows[index], width)
        if 2 * sum(is_number(row[at]) for at in columns) > usual:
            # A setting such as `rate, 30` above a narrow table is no frame.
            is_setting = 0 in columns and _is_text(row[0]) and sum(map(bool, row)) == 2
            follows = _padded(rows[min(index + 1, len(rows) - 1)], width)
            if not (is_setting and any(_is_text(follows[at]) for at in columns)):
                start = index
    while start and start > grid.n_titles and len(rows[start - 1]) >= width:
        row = _padded(rows[start - 1], width)  # a first frame may be mostly empty
        if any(_is_text(row[at]) for at in columns) or {row[at] for at in columns} <= {"", "-"}:
            break
        start -= 1
    return start, width, text_columns


def _is_mixed_header(
    row: list[str], columns: np.ndarray, text_columns: list[int], is_name: Callable[[str], bool]
) -> bool:
    """Whether a row of numbers is a header, as `time,0,1,2` and `,0,1,2` are."""
    words = [row[at] for at in columns if _is_text(row[at])]
    ids = [row[at] for at in columns if is_number(row[at])]
    if len(set(ids)) < len(ids):
        return False
    if words:
        is_count = ids in ([str(first + at) for at in range(len(ids))] for first in (0, 1))
        return is_count or any(map(is_name, words))
    return bool(text_columns) and all(not row[at] or is_name(row[at]) for at in text_columns)


def _header(
    grid: Grid, start: int, width: int, columns: np.ndarray
) -> tuple[list[list[str]], list[int]]:
    """The rows just above the numbers that span them, and the lines of others with numbers."""
    header: list[list[str]] = []
    has_row_names = not grid.n_titles and (0 not in columns or grid.head[start][1][0] in ("0", "1"))
    while start:
        row = grid.head[start - 1][1]
        if has_row_names and len(row) == width - 1 > 1:  # R gives them no title
            row = ["", *row]
        if len(row) < width or 2 * sum(bool(row[at]) for at in columns) < len(columns):
            break
        if header and len(columns) < 3 and sum(map(bool, row)) < 2:
            break  # a title
        header.insert(0, row[:width])
        start -= 1
    above = grid.head[grid.n_titles : start]
    return header, [line for line, row in above if sum(map(bool, row)) > 1]


def _name(header: list[list[str]], column: int) -> str:
    return next((name for row in header if (name := column_name(row[column]))), "")


# Which rows or columns of a table of traces are cells, and which are clocks or something else.


# ImageJ's Multi Measure puts the ROI's number, or its name in brackets, after each measure.
IMAGEJ = re.compile(
    r"(Area|Mean|StdDev|Mode|Min|Max|X|Y|XM|YM|Perim\.|BX|BY|Width|Height|Major|Minor|Angle|Circ\."
    r"|Feret|FeretX|FeretY|FeretAngle|MinFeret|IntDen|RawIntDen|Median|Skew|Kurt|%Area|Ch|Slice"
    r"|Frame|AR|Round|Solidity|MinThr|MaxThr|Length|Group|ROI_Group)(?:(\d+)|\((.+)\))"
)
INTENSITIES = ("Mean", "Median", "IntDen", "RawIntDen")
TIMES = ("time", "times", "t", "timestamp", "timestamps", "time_stamp", "elapsed", "frame_times")
COUNTER = re.compile(
    r"(frames?|slice|sample|index|idx|row|timepoint)(_?(number|num|no|nr|index|idx|id))?"
    r"|unnamed_0(_\d)?|level_0"
)
# What pandas, R, MATLAB and Excel call a column that has no name, which may be a clock too.
UNNAMED = re.compile(r"(v|x|var|col|column)?_?\d*")
IDS = re.compile(r"((cell|roi|neuron|unit|component)s?_?(id|name|number|index)?|id|name|label|row)")
OTHERS = re.compile(
    r"(stim|stimulus|trial|condition|response|speed|running|running_speed|velocity|position|licks?"
    r"|reward|pupil|ttl|trigger|sync|background|bg|bkg|neuropil|mean|average|avg|err|sum|total|sd"
    r"|std|sem|area|min|max|x|y|z|plane)(_[a-z_]+)?"
)


def is_time(cell: str) -> bool:
    """Whether a word heads the frames' times."""
    name = _plain(cell)
    return without_unit(name) in TIMES or name in ("frame_time", "sec", "ms", *SECONDS)


def is_axis_name(cell: str) -> bool:
    """Whether a word heads the frames' numbers or times, or the cells' names."""
    return is_time(cell) or any(each.fullmatch(column_name(cell)) for each in (COUNTER, IDS))


def is_imagej(names: Sequence[str]) -> bool:
    """Whether these are the columns of ImageJ's Multi Measure."""
    measures = [IMAGEJ.fullmatch(name) for name in names if name and name != "Label"]
    found = [each[1] for each in measures if each]
    return 2 * len(found) >= len(measures) and any(each in INTENSITIES for each in found)


def imagej_cells(names: list[str], variable: str | None, place: str) -> tuple[str, dict[int, str]]:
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


def seconds_in(name: str, values: np.ndarray) -> float | None:
    """How many seconds a unit of this series is, if it is certainly the frames' times."""
    if not is_time(name) or len(values) < 2:
        return None
    if unit := stated_unit(_plain(name)):
        return SECONDS.get(unit)
    # Steps of 1 or more could as well be frames or milliseconds.
    return 1.0 if np.nanmedian(np.diff(values)) < 1 else None


def clocks(names: list[str], values: np.ndarray) -> np.ndarray:
    """Which series of (frame, series) values count frames or time, by name or by always rising."""
    is_named = np.array([is_time(n) or bool(COUNTER.fullmatch(column_name(n))) for n in names])
    is_named[0] |= any(names) and not names[0]  # the index of pandas, R or ImageJ
    forms = ["" if UNNAMED.fullmatch(column_name(n)) else re.sub(r"\d+", "0", n) for n in names]
    counts = Counter(filter(None, forms))
    is_cell = np.array([counts[form] > 1 for form in forms])  # as `C00` is, beside `C01`
    rises = (np.diff(values[:100], axis=0) > 0).all(axis=0) & ~is_named & ~is_cell
    rises[rises] = (np.diff(values[:, rises], axis=0) > 0).all(axis=0)
    if len(values) < 12:  # a few frames can rise by chance
        return is_named
    if rises.sum() > min(2, (~is_named).sum() / 2):  # rising tells little, but a clock starts at 0
        rises &= np.abs(values[0]) <= 1
        rises &= rises.sum() < (~is_named).sum() and not is_named.any()
    return is_named | rises


def named_cells(names: list[str], among: np.ndarray, pattern: str | None, place: str) -> np.ndarray:
    """Which of the series `among` are cells, as far as their names tell."""
    if pattern:
        chosen = among & [fnmatch.fnmatchcase(name.lower(), pattern.lower()) for name in names]
        if not chosen.any():
            raise InputError(
                f"{place}: `variable` is {pattern!r}, which names no worksheet and none of "
                f"{', '.join(names[:6])}. Correct it, or unset it."
            )
        return chosen
    if not any(names):
        return among
    chosen = among & [bool(name) and not OTHERS.fullmatch(column_name(name)) for name in names]
    own = [name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen]
    forms = Counter(re.sub(r"\d+", "*", name) for name in own if re.search(r"\d", name))
    odd = [name for name in own if not re.search(r"\d", name)]
    if odd and forms.total() > len(odd):
        form = forms.most_common(1)[0][0].replace("*", "[0-9]*")
        raise InputError(
            f"{place}: most of its cells are numbered, so it is unclear whether {odd[0]!r} is a "
            f"cell. Set `variable` to the cells' names, as in `{form}`, or to `*` for all."
        )
    return chosen


def _plain(cell: str) -> str:
    return column_name(cell).removesuffix("_cell_status")  # Inscopix's `Time(s)/Cell Status`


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
        if is_imagej(row):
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
    matrix = read_matrix(grid, is_axis_name)
    found = (_in_columns if axes[0] == "time" else _in_rows)(matrix, grid, source)
    names, values = found.names, found.values
    applied: dict[str, object] = {"axes": list(axes)}
    if grid.name or found.lines:
        applied["recording"] = {"worksheet": grid.name, "lines": found.lines}
    is_clock = clocks(names, values)
    if axes[0] == "time" and not is_clock.any():
        check_no_empty_rows(grid, matrix, "frame")
    elif axes[0] == "neuron" and not any(names):
        check_no_empty_rows(grid, matrix, "cell")
    if tool == "ImageJ":
        measure, cells = imagej_cells(names, variable, grid.place)
        applied |= {"variable": measure, "signal": measure}
    else:
        is_empty = np.isnan(values).all(axis=0) & any(names) & (np.array(names) == "")
        is_cell = named_cells(names, ~is_clock & ~is_empty, variable, grid.place)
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
        and not (is_clock[at] and (is_axis_name(name) if name else _counts(values[:, at])))
        and not (tool == "ImageJ" and IMAGEJ.fullmatch(name))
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
        name or next((row[at] for row in matrix.titles if is_axis_name(row[at])), "")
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
    if usual == "0" and is_time(corner := matrix.corners[-1]):
        times = pd.DataFrame({corner: np.array(header)[is_frame]})
        times.attrs = {"path": grid.place, "separator": grid.separator}
        values, names = np.vstack([values, numbers(times, corner)]), [*names, corner]
    return _Series(values.T, names, statuses, notes, _ends(beside, rows))


def _id_column(beside: pd.DataFrame) -> str | None:
    found = [name for name in beside if name not in OWNER_COLUMNS]
    named = [name for name in found if IDS.fullmatch(name)]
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
        if unit := seconds_in(names[at], values[:, at]):
            return values[:, at] * unit
    return None


def _recognises(source: Source) -> bool:
    return is_table(source.path)


TRACE_TABLE = Format("a table of traces", _recognises, _read, CUTTING | {"axes", "variable"})
