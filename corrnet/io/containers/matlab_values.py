"""MATLAB's structs, cells and tables as named arrays, alike for every version of its files.

A file is first read as a tree. An array is a `StoredArray`, a struct or table is a dict, a cell is
a NumPy array of trees, and anything else, such as a function handle, is None. A struct array is a
dict with a cell for each member.
"""

from collections.abc import Callable, Iterator
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
import scipy  # which loads its parts on first use

from corrnet.io.containers.stored import StoredArray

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
