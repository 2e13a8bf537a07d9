"""The arrays of HDF5 and NetCDF files."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from corrnet.errors import InputError, reading
from corrnet.io import stored
from corrnet.io.netcdf import is_bare_dimension
from corrnet.io.stored import StoredArray

UNWRITTEN = 9.969209968386869e36  # what NetCDF gives for a float that was never written


def hdf5_arrays(path: Path) -> Iterator[tuple[str, StoredArray]]:
    """Each dataset of numbers or text."""
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        for name in names:
            is_array = has_values(item := file[name]) and not h5py.check_ref_dtype(item.dtype)
            if is_array and not is_bare_dimension(item):
                array = hdf5_array(item)._replace(axes=_axes(item))
                yield name.replace("/", "."), _unpacked(array, item.attrs)


def has_values(item: Any) -> bool:
    """Whether this is a dataset with values of its own, not in other files that could be any."""
    is_array = isinstance(item, h5py.Dataset) and item.shape is not None
    return is_array and not (item.external or item.is_virtual)


def hdf5_array(dataset: h5py.Dataset) -> StoredArray:
    """A dataset that can still be read after its file is closed."""
    # By reference: finding the name of a MATLAB cell's content would search the whole file.
    path, reference = Path(dataset.file.filename), dataset.ref
    shape, dtype, chunks = dataset.shape, dataset.dtype, dataset.chunks
    is_text = h5py.check_string_dtype(dtype)
    is_large = dataset.nbytes > stored.BLOCK_BYTES
    is_plain = dtype.kind in "fiu" and dataset.id.get_type() == h5py.h5t.py_create(dtype)
    offset = dataset.id.get_offset() if is_plain and is_large else None
    # A block holds whole chunks, so tall ones are read along the last axis to keep it small.
    across = bool(
        chunks
        and dataset.nbytes * chunks[0] > 4 * stored.BLOCK_BYTES * shape[0]
        and chunks[-1] * shape[0] < chunks[0] * shape[-1]
    )

    def rows(part: Any) -> np.ndarray:
        with reading(path):
            if offset is not None:  # in one piece, so it can be mapped and need not be copied
                return np.asarray(np.memmap(path, dtype, "r", offset, shape))[part]
            with h5py.File(path) as file:
                item = file[reference].asstr("utf-8") if is_text else file[reference]
                values = item[..., part].T if across and part is not ... else item[part]
        values = np.array(values, str) if is_text else values
        return values.T if across and part is ... else values

    chunk = (chunks or [1])[-1 if across else 0]
    return StoredArray(
        shape, np.dtype(str) if is_text else dtype, rows, across, chunk, file=str(path)
    )


def netcdf3_arrays(path: Path) -> Iterator[tuple[str, StoredArray]]:
    """Each variable of a classic NetCDF file."""
    from scipy.io import netcdf_file  # slow to import

    def rows(name: str, part: Any) -> np.ndarray:
        # The file is mapped, and closes only once nothing refers to it, so values are copied.
        with reading(path), netcdf_file(path) as file:
            return np.array(file.variables[name].data[part], described[name][1])

    with path.open("rb") as raw:
        if raw.read(4) == b"CDF\x05":
            raise InputError(
                f"{path}: is in NetCDF's rare CDF-5 form; expected NetCDF 4 or classic NetCDF. "
                "Convert it with `nccopy -k nc4 old.nc new.nc`."
            )
    with netcdf_file(path) as file:
        described = {
            name: (each.shape, each.data.dtype.newbyteorder("="), each.dimensions, _packing(each))
            for name, each in file.variables.items()
        }
    for name, (shape, dtype, axes, packing) in described.items():
        array = StoredArray(shape, dtype, partial(rows, name), axes=axes)
        if dtype == "S1" and shape:  # text has an axis of letters
            words = np.ascontiguousarray(array.read()).view(f"S{shape[-1]}")[..., 0]
            array = StoredArray.of(np.char.decode(words, "utf-8"))
        yield name, _unpacked(array, packing)


def _packing(variable: Any) -> dict[str, Any]:
    names = "_FillValue", "missing_value", "scale_factor", "add_offset"
    return {name: getattr(variable, name) for name in names if hasattr(variable, name)}


def _axes(dataset: h5py.Dataset) -> tuple[str, ...]:
    if "DIMENSION_LIST" not in dataset.attrs or not all(map(len, dataset.dims)):
        return ()
    return tuple(dimension[0].name.split("/")[-1] for dimension in dataset.dims)


def _unpacked(array: StoredArray, attributes: Mapping[str, Any]) -> StoredArray:
    """The values as NetCDF's conventions define them: scaled, and NaN where they are missing."""
    if array.dtype.kind not in "fiu":
        return array
    marks = [attributes[name] for name in ("_FillValue", "missing_value") if name in attributes]
    if array.axes and array.dtype.kind == "f" and "_FillValue" not in attributes:
        marks.append(UNWRITTEN)
    missing = [array.dtype.type(each) for mark in marks for each in np.ravel(mark) if each == each]
    scale = np.ravel(attributes.get("scale_factor", 1))[0]
    offset = np.ravel(attributes.get("add_offset", 0))[0]
    is_scaled = scale != 1 or offset != 0
    if not (missing or is_scaled):
        return array
    dtype = array.dtype if array.dtype.kind == "f" and not is_scaled else np.dtype(float)

    def rows(part: Any) -> np.ndarray:
        packed = np.asarray(array.rows(part))
        values = np.where(np.isin(packed, missing), np.nan, packed.astype(dtype, copy=False))
        return values * scale + offset if is_scaled else values

    return array._replace(dtype=dtype, rows=rows)
