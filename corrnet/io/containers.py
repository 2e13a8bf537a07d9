"""Which kind of container a file is, judged by its content, and the arrays in it."""

import fnmatch
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from corrnet.errors import InputError, reading
from corrnet.io.hdf5 import hdf5_arrays, netcdf3_arrays
from corrnet.io.labels import natural_key
from corrnet.io.pickles import npy_header
from corrnet.io.stored import StoredArray

SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".nwb", ".nc", ".nc4", ".netcdf")
SMALL_FILE_BYTES = 2**22
SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "netcdf": rb"CDF[\x01\x02\x05]",
    "mat": rb".{124}(\x00\x01IM|\x01\x00MI)"
    # Version 4 has no mark. It starts with a type, a shape, a flag, and a name with its length.
    rb"|([\x00-\x34]\0\0\0.{8}[\0\x01]\0\0\0.\0\0\0|\0\0[\x03\x04].{9}\0\0\0[\0\x01]\0\0\0.)"
    rb"[A-Za-z]\w*\0",
}


def kind_of(path: Path) -> str | None:
    """`npy`, `npz`, `mat`, `hdf5` or `netcdf`. MATLAB's v7.3 and NetCDF 4 are `hdf5`."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(128)
    if head.startswith(b"PK") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        return "npz" if not names or fnmatch.filter(names, "*.npy") else None
    if h5py.is_hdf5(path):
        return "hdf5"
    return next((kind for kind, mark in SIGNATURES.items() if re.match(mark, head, re.S)), None)


def holds_arrays(path: Path) -> bool:
    """Whether a file's content is NumPy, MATLAB, HDF5 or NetCDF."""
    return kind_of(path) is not None


def is_matlab(path: Path) -> bool:
    """Whether a file's content is MATLAB's, of any version."""
    kind = kind_of(path)
    if kind != "hdf5":
        return kind == "mat"
    with path.open("rb") as raw, h5py.File(path) as file:
        # A file that another program wrote for MATLAB may have only one of the two marks.
        return raw.read(6) == b"MATLAB" or bool(
            file.visititems(lambda _, item: "MATLAB_class" in item.attrs or None)
        )


def objects_advice() -> str:
    """Why something that MATLAB shows in a file may be missing from its arrays."""
    state = "passes over any that it cannot decode" if find_spec("matio") else "is not installed"
    return (
        "MATLAB's strings, tables, categoricals and times are read by the Python package mat-io, "
        f"which {state}; other objects are never read. In MATLAB, you can convert them with "
        "`cellstr` or `table2struct` and save the file again."
    )


def arrays_in(path: Path, ending: str = "") -> dict[str, StoredArray]:
    """Every array of numbers or text in a file. Members of groups and structs are `outer.inner`.

    With an `ending`, only those members of a MATLAB or HDF5 file whose names have it.
    """
    with reading(path):
        kind, status = kind_of(path), path.stat()
        if kind is None:
            raise InputError(
                f"{path}: cannot be read, because it is not a whole NumPy, MATLAB, HDF5 or NetCDF "
                "file. Save or copy it again."
            )
        if kind == "npy":
            return {path.stem: _npy(path)}
        if kind == "npz":
            return dict(_npz(path))
        is_heavy = kind == "mat" and status.st_size > SMALL_FILE_BYTES
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        arrays = (_heavy if is_heavy else _light)(path.resolve(), kind, state)
        return {name: array for name, array in arrays.items() if name.endswith(ending)}


def _listed(path: Path, kind: str, _state: tuple[int, ...]) -> dict[str, StoredArray]:
    arrays: Iterable[tuple[str, StoredArray]]
    if kind == "netcdf":
        arrays = netcdf3_arrays(path)
    elif is_matlab(path):
        from corrnet.io import matlab  # SciPy's reader is slow to import

        read = matlab.version_7 if kind == "mat" else matlab.version_73
        if not (arrays := list(read(path))):
            raise InputError(f"{path}: found no array that can be read. {objects_advice()}")
    else:
        arrays = hdf5_arrays(path)
    return {name: array._replace(file=str(path)) for name, array in arrays}


# One MATLAB file often holds every field, in structs that can only be read whole. The small files
# that are read between its fields, such as trials, must not push it out.
_heavy, _light = lru_cache(maxsize=1)(_listed), lru_cache(maxsize=8)(_listed)


def _npy(path: Path) -> StoredArray:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    reverse = not mapped.flags.c_contiguous

    def rows(part: Any) -> np.ndarray:
        # A new map for each block, so that the pages of earlier ones are let go.
        values = np.asarray(np.load(path, mmap_mode="r"))
        return (values.T if reverse else values)[part]

    return StoredArray(mapped.shape, mapped.dtype, rows, reverse, file=str(path))


def _npz(path: Path) -> Iterator[tuple[str, StoredArray]]:
    def member(name: str, part: Any) -> np.ndarray:
        with reading(path), np.load(path, allow_pickle=False) as archive:
            return archive[name][part]

    with zipfile.ZipFile(path) as archive:
        for name in fnmatch.filter(archive.namelist(), "*.npy"):
            with archive.open(name) as file:
                shape, dtype = npy_header(file)
            if not dtype.hasobject:
                rows = partial(member, name)
                yield name[:-4], StoredArray(shape, dtype, rows, chunk=0, file=str(path))


def pick(
    arrays: dict[str, StoredArray], name: str | None, path: Path, option: str = "variable"
) -> StoredArray:
    """The array of this name, or end of a name; without a name, the only one that could be data."""
    found = full_name(arrays, name, path, option)
    if found in arrays:
        return arrays[found]
    parts = [arrays[each] for each in sorted(fnmatch.filter(arrays, found), key=natural_key)]
    if len(shapes := {part.shape for part in parts}) > 1:
        raise InputError(f"{path}: the arrays `{name}` differ in shape: {sorted(shapes)}.")
    return StoredArray.stacked(parts, (len(parts), *parts[0].shape))


def full_name(
    arrays: dict[str, StoredArray], name: str | None, path: Path, option: str = "variable"
) -> str:
    """The name in the file of what `pick` gives; a pattern with a `*` stays as it is."""
    wanted = name and name.strip("/").replace("/", ".")
    if wanted and "*" in wanted and fnmatch.filter(arrays, wanted):
        return wanted
    if wanted:
        names = _matching(arrays, wanted)
    else:
        names = [key for key, each in arrays.items() if sum(size > 1 for size in each.shape) > 1]
        # Suite2p's labels are a matrix too.
        names = [each for each in names if each.split(".")[-1] != "iscell"] or list(arrays)
    if len(names) == 1:
        return names[0]
    largest = sorted(names or arrays, key=lambda each: -arrays[each].size)
    found = ", ".join(f"{each} {arrays[each].shape}" for each in largest[:12]) or "no arrays"
    problem = (
        f"`{option}` is {name!r}, which names no single array"
        if name
        else "it is unclear which array to read"
    )
    objects = f" {objects_advice()}" if not (name and names) and is_matlab(path) else ""
    raise InputError(f"{path}: {problem}; found {found}. Set `{option}` to one of them.{objects}")


def _matching(arrays: dict[str, StoredArray], wanted: str) -> list[str]:
    """The closest matches: whole names before their ends, and the same letter case before any."""
    for fold in str, str.casefold:
        whole = [each for each in arrays if fold(each) == fold(wanted)]
        ends = [each for each in arrays if fold(each).endswith(fold(f".{wanted}"))]
        # `trials.angle` is the vector of the single values `trials{1}.angle` and so on.
        vectors = [each for each in ends if "{" not in each or arrays[each].size != 1]
        if names := whole or vectors or ends:
            return names
    return []
