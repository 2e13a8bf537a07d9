"""Traces, ROI tables and intervals of NWB files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading
from corrnet.io.containers import Stored, hdf5_array
from corrnet.io.labels import column_name, labels
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import Plane, Rois, Source, Traces
from corrnet.settings import Reading


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pynwb  # slow to import

    with reading(path), warnings.catch_warnings(), pynwb.NWBHDF5IO(path) as file:
        warnings.simplefilter("ignore")  # of transposed data, which are handled here
        yield file.read()


def _recognises(source: Source) -> bool:
    if not (source.path.is_file() and h5py.is_hdf5(source.path)):
        return False
    with h5py.File(source.path) as file:
        return labels(np.array([file.attrs.get("neurodata_type", "")]))[0] == "NWBFile"


def _read(source: Source) -> Traces:
    """One `RoiResponseSeries`, in its stated unit."""
    import pynwb

    path, options = source.path, source.options
    with _opened(path) as content:
        found = {
            f"{each.parent.name}/{each.name}": each
            for each in content.objects.values()
            if isinstance(each, pynwb.ophys.RoiResponseSeries)
        }
        series = _choose(found, options.variable, path, "variable")
        plane = Plane(_array(series, path), rate=series.rate, start=series.starting_time or 0)
        traces = Traces([plane], _rois(series, options, path))
        traces.read_intervals = partial(read_intervals, path)
        if series.timestamps is not None:
            plane.times = np.asarray(series.timestamps)
        if options.neuropil_variable:
            neuropil = _choose(found, options.neuropil_variable, path, "neuropil_variable")
            if not np.array_equal(neuropil.rois.data, series.rois.data):
                raise InputError(f"{path}: the neuropil's series has other ROIs than the traces'.")
            plane.neuropil = _array(neuropil, path)
        return traces


def read_intervals(path: Path, name: str | None) -> pd.DataFrame:
    """A table of intervals, with its rows numbered from 1; by default `trials`, or the only one."""
    with _opened(path) as content:
        found = dict(content.intervals)
        table = _choose(found, name or ("trials" if "trials" in found else None), path, "trials")
        plain = (each for each in table.colnames if type(table[each]).__name__ == "VectorData")
        columns = {column_name(each): np.asarray(table[each].data[:]) for each in plain}
    frame = pd.DataFrame({name: values for name, values in columns.items() if values.ndim == 1})
    frame.index, frame.attrs = frame.index + 1, {"path": path, "notes": [], "unit": "seconds"}
    return frame


def _choose(found: dict[str, Any], name: str | None, path: Path, option: str) -> Any:
    names = [each for each in found if name in (None, each, *each.split("/"))]
    if len(names) != 1:
        raise InputError(
            f"{path}: found {sorted(found) or 'nothing to read'}; set `{option}` to name just one."
        )
    return found[names[0]]


def _array(series: Any, path: Path) -> Stored:
    stored, n_rois = hdf5_array(series.data), len(series.rois.data)
    scale, offset = float(series.conversion), float(series.offset)

    def rows(part: Any) -> np.ndarray:
        values = stored.rows(part)
        values = values[:, None] if values.ndim == 1 else values
        return values if (scale, offset) == (1, 0) else values.astype(float) * scale + offset

    array = stored._replace(shape=(*stored.shape, 1)[:2], rows=rows)
    if n_rois not in array.shape:
        raise InputError(
            f"{path}: `{series.name}` has the shape {stored.shape}, but {n_rois} ROIs."
        )
    return array.T if array.shape[1] == n_rois else array  # the standard puts time first


def _rois(series: Any, options: Reading, path: Path) -> Rois:
    table, rows = series.rois.table, np.asarray(series.rois.data)  # positions, not ids
    rois = Rois({0: len(rows)})
    if "iscell" in table.colnames:
        flags = np.asarray(table["iscell"].data).reshape(len(table), -1)[rows]
        rois.accepted, rois.probability = flags[:, 0] > 0, flags[:, -1]
    if "pixel_mask" in table.colnames:
        masks = (np.array(table["pixel_mask"][row].tolist()) for row in rows)
        rois.position = np.array([mask.reshape(-1, 3)[:, :2].mean(axis=0) for mask in masks])
    elif "image_mask" in table.colnames:
        rois.position = np.array(
            [np.argwhere(table["image_mask"][row]).mean(axis=0) for row in rows]
        )
    if name := options.id_column:
        if name not in (*table.colnames, "id"):
            raise InputError(
                f"{path}: the ROI table has {table.colnames}; `id_column` is {name!r}."
            )
        rois.ids = np.asarray((table.id if name == "id" else table[name]).data[:])[rows]
    return rois


OPTIONS = CUTTING | {"variable", "axes", "neuropil", "neuropil_variable", "id_column"}
NWB = Format("NWB", _recognises, _read, OPTIONS)
