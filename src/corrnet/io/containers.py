"""The arrays inside a file, by name: NumPy, MATLAB, HDF5 and NetCDF.

Large ones are read only when asked for, and MATLAB's have the axes that MATLAB shows.
"""

import fnmatch
import zipfile
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from scipy import io as matlab
from scipy import sparse

from corrnet.errors import InputError, reading
from corrnet.io.labels import natural_key
from corrnet.io.pickles import npy_header
from corrnet.study import MAX_VALUES

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".nwb", ".nc", ".nc4")
SUFFIXES = (".npy", ".npz", ".mat", *HDF5_SUFFIXES)
BLOCK_BYTES = 2**24


class Stored(NamedTuple):
    """An array in a file.

    `rows(part)` reads a slice of the axis that is slowest on disk: the first, or the last if the
    array is `reversed`. `chunk` rows are stored together; 0 means all of them.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    rows: Callable[[Any], np.ndarray]
    reversed: bool = False
    chunk: int = 1

    @classmethod
    def of(cls, values: np.ndarray) -> "Stored":
        """An array that is already in memory."""
        return cls(values.shape, values.dtype, values.__getitem__)

    @property
    def T(self) -> "Stored":
        """The same with its axes in the opposite order."""
        return self._replace(shape=self.shape[::-1], reversed=not self.reversed)

    def read(self) -> np.ndarray:
        """All of it."""
        if np.prod(self.shape, dtype=float) > MAX_VALUES:
            raise InputError(
                f"Found an array of shape {self.shape}; the limit is {MAX_VALUES:,} values."
            )
        values = np.asarray(self.rows(...))
        return values.T if self.reversed else values

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each block along the slowest axis with its start, so that memory stays small."""
        shape = self.shape[::-1] if self.reversed else self.shape
        step = BLOCK_BYTES // max(int(np.prod(shape[1:])) * self.dtype.itemsize, 1)
        if not self.chunk:
            step = shape[0]
        elif self.chunk <= 16 * step:  # whole chunks, so that none is unpacked twice
            step = max(step // self.chunk, 1) * self.chunk
        for start in range(0, shape[0], max(step, 1)):
            block = self.rows(slice(start, start + max(step, 1)))
            yield start, block.T if self.reversed else block


def kind_of(path: Path) -> str | None:
    """`npy`, `npz`, `mat`, `hdf5` or `netcdf`, by content. MATLAB's v7.3 is `hdf5`."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(128)
    if head.startswith(b"\x93NUMPY"):
        return "npy"
    if head.startswith(b"PK") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return "npz" if fnmatch.filter(archive.namelist(), "*.npy") else None
    if h5py.is_hdf5(path):
        return "hdf5"
    if head[124:] in (b"\0\1IM", b"\1\0MI"):
        return "mat"
    return "netcdf" if head[:4] in (b"CDF\1", b"CDF\2", b"CDF\5") else None


def holds_arrays(path: Path) -> bool:
    """Whether a file's content is NumPy, MATLAB, HDF5 or NetCDF."""
    return kind_of(path) is not None


def is_matlab(path: Path) -> bool:
    """Whether a file's content is MATLAB's, of any version."""
    kind = kind_of(path)
    if kind != "hdf5":
        return kind == "mat"
    with h5py.File(path) as file:
        return any("MATLAB_class" in getattr(file.get(name), "attrs", ()) for name in file)


def arrays_in(path: Path, ending: str = "") -> dict[str, Stored]:
    """Every array of numbers or text in a file. Members of groups and structs are `outer.inner`.

    With an `ending`, only those members of a MATLAB or HDF5 file whose names have it.
    """
    with reading(path):
        kind = kind_of(path)
        if kind is None:
            raise InputError(f"{path}: is not a NumPy, MATLAB, HDF5 or NetCDF file.")
        if kind == "npy":
            return {path.stem: _npy(path)}
        if kind == "npz":
            return dict(_npz(path))
        status = path.stat()
        return _listed(path.resolve(), ending, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)  # one MATLAB file often holds every field, and is read whole
def _listed(path: Path, ending: str, *_state: int) -> dict[str, Stored]:
    if h5py.is_hdf5(path):
        return dict(_hdf5(path, ending))
    if is_matlab(path):
        variables = {name: each for name, each in matlab.loadmat(path).items() if name[0] != "_"}
        arrays = (array for name, each in variables.items() for array in _flatten(name, each))
        return {name: array for name, array in arrays if name.endswith(ending)}
    with matlab.netcdf_file(path, mmap=False) as classic:
        return {name: Stored.of(np.array(each.data)) for name, each in classic.variables.items()}


def pick(
    arrays: dict[str, Stored], name: str | None, path: Path, option: str = "variable"
) -> Stored:
    """The array of this name, or end of a name; without a name, the only one that could be data."""
    wanted = name and name.strip("/").replace("/", ".")
    if wanted and "*" in wanted and (names := fnmatch.filter(arrays, wanted)):
        parts = [arrays[each].read() for each in sorted(names, key=natural_key)]
        if len(shapes := {part.shape for part in parts}) > 1:
            raise InputError(f"{path}: the arrays `{name}` differ in shape: {sorted(shapes)}.")
        return Stored.of(np.array(parts))
    if wanted:
        names = (
            [wanted]
            if wanted in arrays
            else [each for each in arrays if each.endswith(f".{wanted}")]
        )
    else:
        names = [key for key, each in arrays.items() if sum(size > 1 for size in each.shape) > 1]
        names = names or list(arrays)
    if len(names) != 1:
        largest = sorted(
            names or arrays, key=lambda each: -np.prod(arrays[each].shape, dtype=float)
        )
        found = ", ".join(f"{each} {arrays[each].shape}" for each in largest[:12]) or "no arrays"
        problem = (
            f"`{option}` is {name!r}, which names no single array"
            if name
            else "it is unclear which array to read"
        )
        raise InputError(f"{path}: {problem}; found {found}. Set `{option}` to one of them.")
    return arrays[names[0]]


def _npy(path: Path) -> Stored:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    reverse = not mapped.flags.c_contiguous

    def rows(part: Any) -> np.ndarray:
        # A new map for each block, so that the pages of earlier ones are let go.
        values = np.asarray(np.load(path, mmap_mode="r"))
        return (values.T if reverse else values)[part]

    return Stored(mapped.shape, mapped.dtype, rows, reverse)


def _npz(path: Path) -> Iterator[tuple[str, Stored]]:
    def member(name: str, part: Any) -> np.ndarray:
        with reading(path), np.load(path, allow_pickle=False) as archive:
            return archive[name][part]

    with zipfile.ZipFile(path) as archive:
        for name in fnmatch.filter(archive.namelist(), "*.npy"):
            with archive.open(name) as file:
                shape, dtype = npy_header(file)
            if not dtype.hasobject:
                yield name[:-4], Stored(shape, dtype, partial(member, name), chunk=0)


def _hdf5(path: Path, ending: str) -> Iterator[tuple[str, Stored]]:
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        for name in fnmatch.filter(names, f"*{ending}"):
            item, label = file[name], name.replace("/", ".")
            if (
                isinstance(item, h5py.Dataset)
                and not name.startswith("#")
                and item.shape is not None
            ):
                if item.external or item.is_virtual:
                    continue  # its values lie in other files, which could be any on this machine
                kind = item.attrs.get("MATLAB_class")
                if kind in (b"cell", b"char") or (kind and h5py.check_ref_dtype(item.dtype)):
                    yield from _flatten(label, _matlab_value(item))
                elif not (item.attrs.get("MATLAB_empty") or item.attrs.get("MATLAB_object_decode")):
                    stored = hdf5_array(item)
                    yield label, stored.T if kind else stored


def hdf5_array(dataset: h5py.Dataset) -> Stored:
    """A dataset that can still be read after its file is closed."""
    path, name = Path(dataset.file.filename), dataset.name
    shape, dtype = dataset.shape, dataset.dtype
    is_text = h5py.check_string_dtype(dtype)
    is_plain = dtype.kind in "fiu" and dataset.id.get_type() == h5py.h5t.py_create(dtype)
    offset = dataset.id.get_offset() if is_plain and dataset.nbytes > BLOCK_BYTES else None

    def rows(part: Any) -> np.ndarray:
        if offset is not None:  # stored in one piece, so it can be mapped and need not be copied
            with reading(path):
                return np.asarray(np.memmap(path, dtype, "r", offset, shape))[part]
        with reading(path), h5py.File(path) as file:
            return np.array(file[name].asstr("utf-8")[part], str) if is_text else file[name][part]

    return Stored(
        shape, np.dtype(str) if is_text else dtype, rows, chunk=(dataset.chunks or [1])[0]
    )


def _matlab_value(item: h5py.Dataset | h5py.Group, depth: int = 0) -> Any:
    """A v7.3 cell or text as `loadmat` gives it for older files."""
    if depth > 8 or item.attrs.get("MATLAB_empty"):
        return np.zeros((0, 0))
    if isinstance(item, h5py.Group):
        return {name: _matlab_value(member, depth + 1) for name, member in item.items()}
    values = item[()].T
    if item.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)) for row in values])
    if h5py.check_ref_dtype(item.dtype):
        for index, reference in np.ndenumerate(values):
            values[index] = _matlab_value(item.file[reference], depth + 1)
    return values


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Stored]]:
    """MATLAB structs by member. A cell of equal arrays is one array; others are `name{1}`..."""
    if sparse.issparse(value):
        yield name, Stored(value.shape, value.dtype, lambda part: value.toarray()[part], chunk=0)
    elif isinstance(value, dict):
        for member, inner in value.items():
            yield from _flatten(f"{name}.{member}", inner)
    elif value.dtype.names:
        for member in value.dtype.names:
            inner = value[member]
            yield from _flatten(f"{name}.{member}", inner.item() if inner.size == 1 else inner)
    elif value.dtype != object:
        yield name, Stored.of(value)
    elif (
        all(_is_plain(cell) for cell in value.flat)
        and len({cell.shape for cell in value.flat}) == 1
    ):
        stacked = np.array([cell.squeeze() for cell in value.flat])
        yield name, Stored.of(stacked.reshape(*value.squeeze().shape, *stacked.shape[1:]))
    else:
        for number, cell in enumerate(value.ravel("F"), 1):
            if cell is not None and not isinstance(cell, bytes | str):
                yield from _flatten(f"{name}{{{number}}}", cell)


def _is_plain(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "fiubU"
