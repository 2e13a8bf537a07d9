"""Tables in MATLAB, NumPy and HDF5 files: vectors of one length, side by side."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.containers import arrays_in
from corrnet.io.labels import column_name
from corrnet.io.recording import Note
from corrnet.io.stored import StoredArray

Group = tuple[str, int]  # a struct's name, empty at the top level, and its vectors' length


def vector_groups(
    arrays: dict[str, StoredArray], fits: Callable[[list[str]], bool]
) -> dict[Group, dict[str, str]]:
    """The groups of vectors that make the wanted table, each as its columns' arrays."""
    groups: dict[Group, dict[str, str]] = {}
    for name, array in arrays.items():
        if (size := math.prod(array.shape)) and size == max(array.shape, default=1):
            struct, _, last = name.rpartition(".")
            columns = groups.setdefault((struct, size), {})
            columns |= dict.fromkeys([column_name(last), column_name(name)], name)
    found = {group: columns for group, columns in groups.items() if fits(list(columns))}
    if any(size > 1 for _, size in found):  # a single value is a setting, and no table
        found = {group: columns for group, columns in found.items() if group[1] > 1}
    if len(found) > 1:
        return found
    # Other structs add their vectors of that length, under their full names.
    for group in found or dict.fromkeys(("", size) for _, size in groups):
        others = [each for (_, size), each in groups.items() if size == group[1]]
        full = {column_name(name): name for each in others for name in each.values()}
        if fits(list(columns := full | found.get(group, {}))):
            return {group: columns}
    return found


def vector_tables(
    path: Path, required: str, fits: Callable[[list[str]], bool]
) -> Iterator[tuple[str, pd.DataFrame, list[Note]]]:
    """Each struct that holds the wanted table: its name, the table, and what it does not use."""
    arrays = arrays_in(path)
    if not (groups := vector_groups(arrays, fits)):
        found = ", ".join(f"{name} {each.shape}" for name, each in list(arrays.items())[:12])
        raise InputError(
            f"{path}: found no vectors of one length named {required}. It holds "
            f"{found or 'no arrays'}. Save the columns as vectors, side by side or in one struct."
        )
    for (struct, size), columns in groups.items():
        values = {name: arrays[name].read().ravel() for name in set(columns.values())}
        table = pd.DataFrame(
            {column: _native(values[name]) for column, name in columns.items()},
            pd.RangeIndex(1, size + 1),
        )
        members = [name for name in arrays if name.rpartition(".")[0] == struct]
        is_other = [
            name not in values and 1 < math.prod(arrays[name].shape) == max(arrays[name].shape)
            for name in members
        ]
        reason = f"not used: in {path.name}, its length is not that of the table, {size}"
        notes = Note.listing("column", reason, np.array(is_other, bool), np.array(members))
        yield struct.rpartition(".")[2], table, notes


def _native(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8")
    if values.dtype.kind == "U":  # MATLAB pads the rows of a matrix of characters
        return np.char.strip(values)
    return values.astype(values.dtype.newbyteorder("="), copy=False)
