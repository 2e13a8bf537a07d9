"""MATLAB files. SciPy and h5py read the arrays, and mat-io the objects such as `table`.

mat-io has no wheel for some systems. Without it, or if it fails, objects are passed over.

A file is first read as a tree. An array is a `StoredArray`, a struct or table is a dict, a cell is
a NumPy array of trees, and anything else, such as a function handle, is None. A struct array is a
dict with a cell for each member.
"""

import io
import math
import struct
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import scipy  # which loads its parts on first use

from corrnet.errors import InputError, reading
from corrnet.io.hdf5 import has_values, hdf5_array
from corrnet.io.stored import StoredArray

EMPTY = StoredArray.of(np.zeros((0, 0)))


class Sparse(StoredArray):
    """A sparse matrix, which is filled in one block of columns at a time."""

    @classmethod
    def lazily(cls, shape: tuple[int, ...], load: Callable[[], Any]) -> "Sparse":
        """The matrix that `load` will return."""

        def rows(part: Any) -> np.ndarray:
            columns = scipy.sparse.csr_array(load().T)
            block = (columns if part is ... else columns[part]).toarray()
            return block.astype(float, casting="safe", copy=False)

        return cls(shape, np.dtype(float), rows, reversed=True)


def tree_of(value: Any) -> Any:
    """The tree of a value that SciPy or mat-io has loaded."""
    if scipy.sparse.issparse(value):
        matrix = scipy.sparse.csc_array(value)
        return Sparse.lazily(matrix.shape, lambda: matrix)
    if isinstance(value, pd.DataFrame):
        table = value if isinstance(value.index, pd.RangeIndex) else value.reset_index()
        return {name: tree_of(column.array) for name, column in table.items()}
    if isinstance(value, pd.Categorical):
        return StoredArray.of(np.array([*value.categories, ""], str)[value.codes])
    if isinstance(value, pd.api.extensions.ExtensionArray):
        is_text = isinstance(value.dtype, pd.StringDtype)
        value = np.asarray(value.fillna(""), str) if is_text else np.asarray(value)
    kind = type(value).__name__  # the two libraries have their own types, with the same names
    if not isinstance(value, np.ndarray) or kind in ("MatlabFunction", "MatlabOpaque"):
        return EMPTY if kind == "MatlabCanonicalEmpty" else None
    value = np.asarray(value)
    if value.dtype.names:
        members = {name: value[name] for name in value.dtype.names}
        return {
            name: tree_of(each.item() if each.size == 1 else each) for name, each in members.items()
        }
    if value.dtype == object:
        return cell_of(value, tree_of)
    if value.dtype.kind == "T":  # a missing string is NaN
        texts = [each if isinstance(each, str) else "" for each in value.ravel().tolist()]
        value = np.array(texts, str).reshape(value.shape)
    elif value.dtype.kind == "m":
        value = value.astype("m8[ns]") / np.timedelta64(1, "s")
    # A logical is 0 or 1 in every version, so that it names the same stimulus.
    return StoredArray.of(value.view(np.uint8) if value.dtype == bool else value)


def cell_of(items: np.ndarray, read: Callable[[Any], Any]) -> np.ndarray:
    """The cell with the tree of each item."""
    cell = np.empty(items.shape, object)
    for index, item in np.ndenumerate(items):
        cell[index] = read(item)
    return cell


def flatten(name: str, tree: Any) -> Iterator[tuple[str, StoredArray]]:
    """Structs by member. A cell of equal arrays is one array; others are `name{1}` and so on."""
    if isinstance(tree, StoredArray):
        yield name, tree
    elif isinstance(tree, dict):
        for member, inner in tree.items():
            yield from flatten(f"{name}.{member}", inner)
    elif tree is None or not tree.size:
        return
    elif (joined := _single_values(tree) or _equal_arrays(tree)) is not None:
        yield name, joined
    else:
        yield from _vectors(name, tree)
        for number, inner in enumerate(tree.ravel("F"), 1):
            yield from flatten(f"{name}{{{number}}}", inner)


def _single_values(cell: np.ndarray) -> StoredArray | None:
    """A cell of single numbers or texts as an array, in which `[]` is missing."""
    items = [_unwrapped(each) for each in cell.flat]
    if not all(_is_plain(each) and each.size <= 1 for each in items):
        return None
    missing = "" if any(each.dtype.kind == "U" for each in items) else np.nan
    values = [each.read().flat[0] if each.size else missing for each in items]
    return StoredArray.of(np.atleast_1d(np.array(values).reshape(cell.shape).squeeze()))


def _equal_arrays(cell: np.ndarray) -> StoredArray | None:
    items = list(cell.flat)
    if not all(map(_is_plain, items)) or len({each.shape for each in items}) > 1:
        return None
    if cell.size == 1 and items[0].shape == items[0].sizes:
        return items[0]
    if cell.size == 1:
        return StoredArray.of(items[0].read().squeeze())
    return StoredArray.stacked(items, (*cell.squeeze().shape, *items[0].sizes))


def _vectors(name: str, cell: np.ndarray) -> Iterator[tuple[str, StoredArray]]:
    """A vector for each member that is a single value in every struct of a cell."""
    if cell.size > 1 and all(isinstance(each, dict) for each in cell.flat):
        for member in dict.fromkeys(member for each in cell.flat for member in each):
            inner = cell_of(cell, methodcaller("get", member, EMPTY))
            vector = _single_values(inner)
            label = f"{name}.{member}"
            yield from _vectors(label, inner) if vector is None else [(label, vector)]


def _unwrapped(tree: Any) -> Any:
    return _unwrapped(tree.item()) if isinstance(tree, np.ndarray) and tree.size == 1 else tree


def _is_plain(tree: Any) -> bool:
    return type(tree) is StoredArray and tree.dtype.kind in "fiubU"


NUMBERS = {"double": "f8", "single": "f4", "logical": "u1"} | {
    f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
OBJECTS = (b"string", b"table", b"timetable", b"categorical", b"duration", b"datetime")
HEADER_BYTES, PEEK_BYTES, COPY_BYTES = 128, 2**12, 2**25
FEW_VALUES, MAX_DEPTH = 256, 32


def version_7(path: Path) -> Iterator[tuple[str, StoredArray]]:
    """The arrays of versions 4 to 7. Structs and cells can only be loaded whole."""
    variables = list(_variables(path))
    plain = {name for name, _, kind, _ in variables if kind in (*NUMBERS, "sparse", "function")}
    decoded = _with_objects(path, plain)
    for name, shape, kind, load in variables:
        if kind == "sparse":
            yield name, Sparse.lazily(shape, partial(_latest, load))
        elif kind in NUMBERS and math.prod(shape) > FEW_VALUES:
            dtype = np.dtype(NUMBERS[kind])
            yield name, StoredArray(shape, dtype, partial(_columns, path, load), reversed=True)
        elif kind != "function" and name not in decoded:
            yield from flatten(name, tree_of(load()))
    for name, tree in decoded.items():
        yield from flatten(name, tree)


def _variables(path: Path) -> Iterator[tuple[str, tuple[int, ...], str, Callable[[], Any]]]:
    """Each variable's name, shape and class, and how to load it.

    SciPy is shown one variable at a time, because it cannot list a file that holds an object.
    """
    end = path.stat().st_size
    with path.open("rb") as file:
        if scipy.io.matlab.matfile_version(file)[0] == 0:
            for name, shape, kind in scipy.io.matlab.whosmat(file):
                yield name, shape, kind, partial(_load, path, name, 0, end)
            return
        header, start = file.read(HEADER_BYTES), HEADER_BYTES
        while head := file.read(PEEK_BYTES):
            size = 8 + struct.unpack_from("<I" if header.endswith(b"IM") else ">I", head, 4)[0]
            if start + size > end:
                raise InputError(f"{path}: cannot be read, because it is cut short. Copy it again.")
            try:
                listed = scipy.io.matlab.whosmat(io.BytesIO(header + head[:size]))
            except TypeError:  # an object has no shape
                listed = []
            for name, shape, kind in listed:
                if not name.startswith("_"):
                    yield name, shape, kind, partial(_load, path, name, start, size)
            start = file.seek(start + size)


def _load(path: Path, name: str, start: int, size: int) -> Any:
    with reading(path), path.open("rb") as file:
        source: Any = file
        if start and size < COPY_BYTES:  # or SciPy would unpack the start of each earlier variable
            header = file.read(HEADER_BYTES)
            file.seek(start)
            source = io.BytesIO(header + file.read(size))
        return scipy.io.matlab.loadmat(source, variable_names=[name])[name]


@lru_cache(maxsize=1)  # an array is loaded once for all its blocks, and for fields that share it
def _latest(load: Callable[[], Any]) -> Any:
    return load()


def _columns(path: Path, load: Callable[[], Any], part: Any) -> np.ndarray:
    values = _latest(load)
    if scipy.sparse.issparse(values):  # SciPy lists a sparse logical as a logical
        values = scipy.sparse.csr_array(values.T)
        return (values if part is ... else values[part]).toarray()
    if values.dtype.kind == "c":
        raise InputError(f"{path}: found complex numbers; expected real ones. Save them as such.")
    return values.T[part]


def _with_objects(path: Path, plain: set[str]) -> dict[str, Any]:
    """The trees of the variables that could hold objects, if the file has any."""
    with path.open("rb") as file:
        place = file.read(HEADER_BYTES)[116:124]  # where the objects' values are kept
        has_objects = scipy.io.matlab.matfile_version(file)[0] == 1 and place.strip(b"\0 ")
    return _decoded(path, lambda name: name not in plain) if has_objects else {}


def _decoded(path: Path, is_wanted: Callable[[str], bool]) -> dict[str, Any]:
    """The trees of some variables, as mat-io loads them; none if it is absent or fails."""
    # mat-io would set pandas' option for good.
    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", True):
        try:
            import matio

            names = list(filter(is_wanted, matio.whosmat(path)))
            loaded = matio.load_from_mat(path, variable_names=list(names)) if names else {}
        except Exception:  # an object that cannot be read must not spoil the other variables
            return {}
    return {name: tree_of(loaded[name]) for name in names if name in loaded}


def version_73(path: Path) -> Iterator[tuple[str, StoredArray]]:
    """The arrays of version 7.3, which is HDF5 with the axes reversed."""
    trees: dict[str, Any] = {}
    with_objects: set[str] = set()
    with h5py.File(path) as file:
        for name, item in _members(file).items():
            if not name.startswith("#"):
                trees[name] = _tree(item, partial(with_objects.add, name), 0)
    if with_objects:
        trees |= _decoded(path, with_objects.__contains__)
    for name, tree in trees.items():
        yield from flatten(name, tree)


def _members(group: h5py.Group) -> dict[str, Any]:
    links = {name: group.get(name, getlink=True) for name in group}
    return {name: group[name] for name, link in links.items() if isinstance(link, h5py.HardLink)}


def _tree(item: Any, on_object: Callable[[], None], depth: int) -> Any:
    attributes = item.attrs
    kind = attributes.get("MATLAB_class", b"")
    kind = kind.encode() if isinstance(kind, str) else kind
    if depth > MAX_DEPTH or kind == b"function_handle":
        return None
    if kind in OBJECTS:
        on_object()
    if kind in OBJECTS or "MATLAB_object_decode" in attributes:
        return None
    if "MATLAB_sparse" in attributes:
        shape = int(np.ravel(attributes["MATLAB_sparse"])[0]), item["jc"].size - 1
        parts = [hdf5_array(item[name]) for name in ("data", "ir", "jc") if name in item]
        return Sparse.lazily(shape, partial(_latest, partial(_sparse, shape, parts)))
    if isinstance(item, h5py.Group):  # in a struct array, each member is stored as a cell is
        return {name: _tree(each, on_object, depth + 1) for name, each in _members(item).items()}
    if not has_values(item):
        return None
    if attributes.get("MATLAB_empty"):
        return StoredArray.of(np.zeros(0, str)) if kind == b"char" else EMPTY
    if h5py.check_ref_dtype(item.dtype):
        file = item.file
        return cell_of(item[()].T, lambda each: _tree(file[each], on_object, depth + 1))
    if kind == b"char":
        letters = np.atleast_2d(item[()].T)
        code = "utf-32-le" if letters.itemsize == 4 else "utf-16-le"
        rows = letters.astype("<u4" if letters.itemsize == 4 else "<u2")
        return StoredArray.of(np.array([row.tobytes().decode(code, "replace") for row in rows]))
    is_small = item.size <= FEW_VALUES and item.dtype.kind in "fiu"
    array = StoredArray.of(np.asarray(item[()])) if is_small else hdf5_array(item)
    return array.T if kind else array  # without a class, another program added it


def _sparse(shape: tuple[int, int], parts: list[StoredArray]) -> "scipy.sparse.csc_array":
    if len(parts) < 3:  # a matrix of zeros has no values
        return scipy.sparse.csc_array(shape)
    values, rows, starts = (part.read().ravel() for part in parts)
    matrix = scipy.sparse.csc_array((values, rows.astype(int), starts.astype(int)), shape)
    matrix.check_format()  # a damaged index would be used to write outside the array
    return matrix
