"""Reading and writing NetCDF files.

This goes through h5py and SciPy, because under Windows the netCDF4 package cannot open a path with
a letter such as `ü`.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr
from xarray.backends import BackendArray, CachingFileManager
from xarray.core import indexing

NO_VARIABLE = b"This is a netCDF dimension but not a netCDF variable"


def write_netcdf(data: xr.Dataset, path: Path) -> None:
    """Write a NetCDF 4 file."""
    data.to_netcdf(path, engine="h5netcdf")


def open_netcdf(path: Path, **options: Any) -> xr.Dataset:
    """Open a NetCDF 4 or classic file, with the options of `xarray.open_dataset`."""
    if h5py.is_hdf5(path):
        return xr.open_dataset(path, engine="h5netcdf", phony_dims="sort", **options)
    return xr.open_dataset(path, engine="scipy", **options)


def open_plain(path: Path) -> xr.Dataset:
    """Open a file of plain numbers that corrnet wrote; values are read when they are indexed.

    Nothing is decoded or kept, which makes opening and small reads several times faster than with
    `open_netcdf`.
    """
    manager = CachingFileManager(_File, path.absolute(), mode="r")
    variables = {}
    with manager.acquire_context() as file:
        axes = {item.id: name for name, item in file.datasets.items() if item.is_scale}
        for name, item in file.datasets.items():
            if item.id not in axes:
                dims = [axes[file[scales[0]].id] for scales in item.attrs.get("DIMENSION_LIST", ())]
                if dims:
                    lazy = indexing.LazilyIndexedArray(_Unread(manager, name, item))
                    variables[name] = xr.Variable(dims, lazy)
            elif not is_bare_dimension(item):
                is_text = h5py.check_string_dtype(item.dtype)
                labels = item.asstr("utf-8")[()].astype(str) if is_text else item[()]
                variables[name] = xr.Variable(name, labels)
        attrs = {name: _attribute(file.attrs[name]) for name in file.attrs if name[0] != "_"}
    data = xr.Dataset(variables, attrs=attrs)
    data.set_close(manager.close)
    return data


def is_bare_dimension(item: h5py.Dataset) -> bool:
    """Whether NetCDF made this dataset only to name an axis."""
    mark = item.attrs.get("NAME")
    return isinstance(mark, bytes) and mark.startswith(NO_VARIABLE)


class _File(h5py.File):
    @cached_property
    def datasets(self) -> dict[str, h5py.Dataset]:
        """Looked up once, since that takes longer than a small read."""
        return {name: item for name, item in self.items() if isinstance(item, h5py.Dataset)}


class _Unread(BackendArray):
    def __init__(self, manager: CachingFileManager, name: str, item: h5py.Dataset) -> None:
        self.manager, self.name, self.shape, self.dtype = manager, name, item.shape, item.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        support = indexing.IndexingSupport.OUTER_1VECTOR
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        return np.asarray(self.manager.acquire().datasets[self.name][key])


def _attribute(value: Any) -> Any:
    """NetCDF stores a number as a list of one, and text as bytes."""
    if isinstance(value, h5py.Empty):
        return ""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.flat[0]
    return value.decode() if isinstance(value, bytes) else value
