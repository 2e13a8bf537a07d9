"""Fields that are already (day, neuron, stimulus, trial) arrays: `.npz` and NetCDF."""

import zipfile
from pathlib import Path

import numpy as np
import xarray as xr

from corrnet.errors import InputError, reading, refuse
from corrnet.io.containers import arrays_in, kind_of
from corrnet.io.readers.format import SELECTING, Format
from corrnet.io.recording import Source
from corrnet.study import DIMS, MAX_VALUES


def read_field(path: Path) -> xr.Dataset | xr.DataArray:
    """Read one field, by the file's extension."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: found a {path.suffix!r} file; expected {', '.join(READERS)}.")
    with reading(path):
        return reader(path)


def _read_npz(path: Path) -> xr.Dataset:
    with zipfile.ZipFile(path) as listing:
        size = sum(entry.file_size for entry in listing.infolist())
    if size > 8 * MAX_VALUES:
        raise InputError(f"{path}: unpacks to {size:,} bytes; the limit is 16 GiB. Split it.")
    with np.load(path, allow_pickle=False) as archive:
        arrays = {name: np.asarray(archive[name]) for name in archive}
    if not {"responses", "day"} <= set(arrays):
        raise InputError(
            f"{path}: found the arrays {list(arrays)}; expected `responses` and `day`. "
            "Save them with numpy.savez(path, responses=..., day=...)."
        )
    responses = arrays.pop("responses")
    if responses.ndim != len(DIMS):
        raise InputError(f"{path}: `responses` has the shape {responses.shape}; expected {DIMS}.")
    sizes = dict(zip(DIMS, responses.shape, strict=True))
    ids = {dim: arrays.pop(dim).ravel() for dim in DIMS[:3] if dim in arrays}
    refuse(
        path,
        (
            f"`{dim}` has {len(values)} entries, but `responses` has the shape {responses.shape}; "
            f"expected its axes in the order {DIMS}. Transpose it, or correct `{dim}`."
            for dim, values in ids.items()
            if len(values) != sizes[dim]
        ),
    )
    field = xr.Dataset({"responses": (DIMS, responses)}, ids)
    for name, values in arrays.items():
        for dims in ("neuron",), ("day", "stimulus", "trial"):
            if values.shape == tuple(sizes[dim] for dim in dims):
                field[name] = dims, values
        if name == "position" and values.ndim == 2 and len(values) == sizes["neuron"]:
            field[name] = ("neuron", "space"), values
    return field.assign_attrs({"simulated": "yes"} if np.any(arrays.get("simulated", 0)) else {})


def _read_netcdf(path: Path) -> xr.Dataset | xr.DataArray:
    # Left undecoded, a `day` with the unit "days" stays a number.
    with xr.open_dataset(
        path, engine="netcdf4", decode_times=False, decode_timedelta=False
    ) as file:
        if file.nbytes > 8 * MAX_VALUES:
            raise InputError(f"{path}: holds {file.nbytes:,} bytes; the limit is 16 GiB. Split it.")
        field = file.load()
    if "day" in field.dims and "day" not in field.coords:
        raise InputError(f"{path}: has no `day` coordinate; expected each day's number. Add it.")
    return field[next(iter(field))] if len(field) == 1 and not field.attrs else field


READERS = {".npz": _read_npz, ".nc": _read_netcdf, ".nc4": _read_netcdf, ".netcdf": _read_netcdf}


def _recognises(source: Source) -> bool:
    if source.options.axes or kind_of(source.path) not in ("npz", "hdf5", "netcdf"):
        return False
    return "responses" in arrays_in(source.path)


def _read(source: Source) -> xr.Dataset:
    field = (_read_npz if kind_of(source.path) == "npz" else _read_netcdf)(source.path)
    return field if isinstance(field, xr.Dataset) else field.to_dataset(name="responses")


READY = Format("a ready array", _recognises, _read, SELECTING | {"variable"})
