"""Minian's results as labelled arrays: a folder of Zarr stores, or one NetCDF file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr

from corrnet.errors import InputError, reading
from corrnet.io.containers import arrays_in, kind_of
from corrnet.io.netcdf import open_netcdf

STORES = ("C", "S", "YrA", "A")


def is_minian(path: Path) -> bool:
    """Whether a file or folder holds arrays with Minian's axes."""
    if path.is_dir():
        return bool(stores_at(path))
    return kind_of(path) in ("hdf5", "netcdf") and any(
        {"unit_id", "frame"} <= set(each.axes) for each in arrays_in(path).values()
    )


def stores_at(path: Path) -> list[Path]:
    """The Zarr stores of a folder, or a store with those beside it; the one named is first."""
    if (path / "unit_id").is_dir():
        beside = [path.with_name(f"{name}.zarr") for name in STORES] if path.stem in STORES else []
        return [path, *(each for each in beside if each != path and each.is_dir())]
    found = (sorted(folder.glob("*/unit_id/")) for folder in (path, path / "minian"))
    return [each.parent for each in next(filter(None, found), [])]


def companions(path: Path) -> list[Path]:
    """The files that reading `path` may open."""
    stores = stores_at(path) if path.is_dir() else []
    return sorted(file for store in stores for file in store.rglob("*") if file.is_file())


@contextmanager
def opened(path: Path) -> Iterator[dict[str, xr.DataArray]]:
    """Each array by name, not yet loaded. Those of different stores may have different units."""
    with reading(path):
        if path.is_file():
            with open_netcdf(path, decode_times=False, cache=False) as data:
                yield {str(name): each for name, each in data.data_vars.items()}
        else:
            stores = [_open_store(each) for each in reversed(stores_at(path))]
            yield {str(name): each for data in stores for name, each in data.data_vars.items()}


def _open_store(store: Path) -> xr.Dataset:
    # Zarr would unpickle an array whose description asks for it.
    for file in (*store.rglob(".zarray"), *store.rglob("zarr.json")):
        if "pickle" in json.dumps(json.loads(file.read_bytes())).lower():
            raise InputError(
                f"{file.parent}: is stored as a pickle, which could run code. Save it as numbers "
                "or text."
            )
    # Minian rechunks arrays after saving them, which leaves the consolidated description stale.
    return xr.open_dataset(
        store, engine="zarr", consolidated=False, decode_times=False, cache=False
    )
