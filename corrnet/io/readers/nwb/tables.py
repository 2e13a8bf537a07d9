"""The tables of an NWB file: their columns, and the intervals that hold trials."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading, refuse
from corrnet.io.containers.hdf5 import hdf5_array
from corrnet.io.labels import column_name, labels
from corrnet.io.recording import Note

INVALID = "invalid_times"


def text(item: h5py.HLObject, attribute: str) -> str:
    """An attribute that holds text; empty if it is missing."""
    return str(labels(np.array(item.attrs.get(attribute, "")))[0])


def column_names(table: h5py.Group) -> list[str]:
    """A table's columns, as the file spells them."""
    return [name for name in table.attrs.get("colnames", np.empty(0)).astype("T") if name in table]


def column(table: h5py.Group, name: str) -> np.ndarray | None:
    """One number or text for each row, or None if the column holds something else.

    Where a row holds a list, as under `tags`, its texts are joined by `/`.
    """
    data = table[name]
    is_plain = data.dtype.kind in "fiub" or h5py.check_string_dtype(data.dtype)
    if not is_plain or data.size != len(data) or f"{name}_index_index" in table:
        return None
    values = hdf5_array(data).read().ravel()
    if "elements" in data.attrs:  # an enumeration, whose codes can differ from file to file
        values = hdf5_array(data.file[data.attrs["elements"]]).read()[values]
    if f"{name}_index" not in table or "target" not in table[f"{name}_index"].attrs:
        return values
    ends = table[f"{name}_index"][:].astype(int)
    sizes = np.diff(ends, prepend=0)
    if (sizes == 1).all():
        return values
    if values.dtype.kind not in "fiub":
        return np.array(["/".join(each) for each in np.split(values, ends)[:-1]], str)
    if (sizes > 1).any():
        return None
    filled = np.full(len(ends), np.nan, object)
    filled[sizes == 1] = list(values)  # as objects, so that large whole numbers stay exact
    return filled


def invalid_times(file: h5py.File) -> list[tuple[float, float]]:
    """The seconds that the file marks as not to be used."""
    if (table := file.get(f"intervals/{INVALID}")) is None:
        return []
    starts, stops = table["start_time"][:], table["stop_time"][:]
    if not (np.isfinite(starts) & np.isfinite(stops) & (starts <= stops)).all():
        raise InputError(
            f"{file.filename}: a row of `{INVALID}` lacks a time, or stops before it starts. "
            "Correct it, so that it is clear which trials to leave out."
        )
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def read_intervals(path: Path, name: str | None) -> pd.DataFrame:
    """A table of intervals, with its rows numbered from 1; by default `trials`, or the only one."""
    with reading(path), h5py.File(path) as file:
        found = np.array([each for each in file.get("intervals", ()) if each != INVALID], str)
        wanted = name or ("trials" if "trials" in found or len(found) != 1 else found[0])
        if wanted not in found:
            raise InputError(
                f"{path}: has no intervals named {wanted!r}; found {found.tolist() or 'none'}. Set "
                "`trials` to the name of its intervals, or to a file with a table of trials."
            )
        table = file["intervals"][wanted]
        columns = {each: column(table, each) for each in column_names(table)}
    frame = pd.DataFrame({each: values for each, values in columns.items() if values is not None})
    names = frame.columns.map(column_name)
    refuse(
        path,
        [
            f"the columns {list(frame.columns[names == each])} of `{wanted}` differ only in case "
            "or punctuation. Rename one, or give the trials in a table of their own."
            for each in names[names.duplicated()].unique()
        ],
    )
    frame.columns, frame.index = names, frame.index + 1
    notes = Note.listing("table", f"not used: the trials are `{wanted}`", found != wanted, found)
    frame.attrs = {"path": path, "notes": notes, "unit": "seconds"}
    return frame
