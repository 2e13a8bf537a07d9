"""Each frame's time, from the array or the file that the option `times` names."""

from pathlib import Path

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray, arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name
from corrnet.io.recording import Source
from corrnet.io.tables.cells import Grid, grids, is_table
from corrnet.io.tables.owners import own_rows
from corrnet.io.tables.table import numbers, read_table
from corrnet.io.tables.values import is_number
from corrnet.io.trials.units import SECONDS, stated_unit, without_unit

NAMES = ("time", "times", "t", "timestamp", "timestamps", "time_stamp", "frame", "frame_times")


def frame_times(arrays: dict[str, StoredArray], source: Source) -> np.ndarray:
    """The times, in seconds if their name states a unit; `arrays` are those of the recording."""
    name = source.options.times or ""
    if not ((file := Path(name)).is_absolute() and file.is_file()):
        return _scaled(pick(arrays, name, source.path, "times").read(), name, source.path)
    if holds_arrays(file) and len(arrays := arrays_in(file)) == 1:
        [(name, times)] = arrays.items()
        return _scaled(times.read(), name, file)
    if is_table(file) and len(found := grids(file)) == 1 and _is_a_list(found[0]):
        cells = found[0].frame().stack().droplevel(1).to_frame("time")
        cells.attrs = found[0].frame().attrs
        return numbers(cells, "time")
    table = read_table(file, ["time"], lambda header: any(map(is_time, header)))
    table = own_rows(table, source)
    names = ["time"] if "time" in table else list(filter(is_time, table))
    if len(names) != 1:
        raise InputError(f"{file}: any of {names} could be the frames' times. Name one `time`.")
    return _scaled(numbers(table, names[0]), names[0], file)


def _is_a_list(grid: Grid) -> bool:
    """Whether it is one row or one column of numbers, with no header."""
    first = grid.head[0][1]
    return 1 in (len(grid.head), len(first)) and all(map(is_number, first))


def is_time(column: str) -> bool:
    """`frame_time` is a time, and `frame` is a count."""
    return column != "frame" and (without_unit(column) in NAMES or column in SECONDS)


def _scaled(values: np.ndarray, name: str, path: Path) -> np.ndarray:
    if values.dtype.kind not in "fiu" or sum(size > 1 for size in values.shape) > 1:
        raise InputError(
            f"{path}: `times` names {values.dtype} of the shape {values.shape}; expected one "
            "number for each frame."
        )
    # A name that is only `S` or `ms` is an array's own, not a unit.
    unit = stated_unit(name) if "_" in (name := column_name(name)) or name in SECONDS else None
    return values.ravel().astype(float) * SECONDS.get(unit or "seconds", 1)
