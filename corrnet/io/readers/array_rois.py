"""What the other arrays of a plain file say about its ROIs: curation, ids and positions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray, arrays_in, kind_of, pick
from corrnet.io.labels import labels
from corrnet.io.recording import Note, Rois, Source

# The names under which Suite2p, CaImAn, NeuroConv and the Allen Institute keep their curation.
ACCEPTING = ("iscell", "is_cell", "accepted", "is_accepted", "keep", "valid_roi")
REJECTING = ("rejected",)
ACCEPTED_ROWS = "idx_components"


def rois_of(
    arrays: dict[str, StoredArray], variable: str, count: int, source: Source
) -> tuple[Rois, list[Note], dict[str, Any]]:
    """The `count` ROIs of a `variable`, with notes, and the curation that was applied."""
    path, options = source.path, source.options
    rois, notes, applied = curated(arrays, variable, count, path)
    if options.positions:
        values = pick(arrays, options.positions, path, "positions")
        if len(values.shape) != 2 or count not in values.shape or values.dtype.kind not in "fiu":
            raise InputError(
                f"{path}: `positions` has the shape {values.shape}; expected a row of numbers for "
                f"each of {count} ROIs."
            )
        rois.position = (values if values.shape[0] == count else values.T).read().astype(float)
    if options.id_column:
        ids = pick(arrays, options.id_column, path, "id_column")
        if ids.size != count or len(ids.sizes) > 1:
            raise InputError(
                f"{path}: `id_column` has the shape {ids.shape}; expected an id for each of "
                f"{count} ROIs."
            )
        name_rois(rois, ids.read(), source)
    return rois, notes, applied


def name_rois(rois: Rois, ids: np.ndarray, source: Source) -> None:
    """Give ROIs their ids. These match cells across days, unless a match table holds them."""
    rois.names, rois.names_are_matched = labels(ids), True
    if (source.options.match or "aligned").lower() == "aligned":
        rois.ids = rois.names


def curated(
    arrays: dict[str, StoredArray], variable: str, count: int, path: Path
) -> tuple[Rois, list[Note], dict[str, Any]]:
    """ROIs that are accepted only if every array of curation beside the `variable` accepts them."""
    rois, notes, used = Rois({0: count}), [], []
    for name, kind, array in _curation(arrays, variable, path):
        values = array.read() if array.dtype.kind in "fiub" else np.zeros(0)
        if kind == "iscell" and len(array.sizes) == 2 and 2 in array.sizes:
            columns = values.squeeze() if array.sizes[1] == 2 else values.squeeze().T
            values = columns[:, 0]
            rois.probability = columns[:, 1] if len(values) == count else None
        values = values.ravel()
        if kind == ACCEPTED_ROWS:
            fits = 0 < len(values) < count and np.isin(values, np.arange(count)).all()
            accepted, n_accepted = np.isin(np.arange(count), values), len(values)
            rois.accepted_order = values.astype(int) if fits else None
        else:
            fits = len(values) == count and np.isin(values, (0, 1)).all()
            accepted = values == (0 if kind in REJECTING else 1)
            n_accepted = int(accepted.sum())
        if fits:
            rois.accepted = accepted if rois.accepted is None else rois.accepted & accepted
            used.append(name)
        elif len(values) and n_accepted != count:  # or else only the accepted ROIs were saved
            reason = f"`{name}` {array.shape} does not label these {count} ROIs, and was not used"
            notes.append(Note("array", reason, 1, 1, name))
    return rois, notes, {"curation": used} if used else {}


def curation_files(path: Path) -> list[Path]:
    """An `.npy` holds one array, so its curation lies beside it."""
    return [file] if (file := path.with_name("iscell.npy")).is_file() else []


def beside(arrays: dict[str, StoredArray], variable: str, name: str) -> str | None:
    """The array of this name, in any letter case, in the `variable`'s struct or one around it."""
    known = {each.casefold(): each for each in arrays}
    parents = variable.casefold().split(".")[:-1]
    places = (".".join([*parents[:depth], name]) for depth in range(len(parents), -1, -1))
    return next((known[place] for place in places if place in known), None)


def _curation(
    arrays: dict[str, StoredArray], variable: str, path: Path
) -> Iterator[tuple[str, str, StoredArray]]:
    parent, _, leaf = variable.casefold().rpartition(".")
    _, mark, ending = leaf.partition("_")  # `iscell_day2` belongs to `F_day2`
    for kind in (*ACCEPTING, *REJECTING, ACCEPTED_ROWS):
        name = beside(arrays, variable, kind + mark + ending) or beside(arrays, variable, kind)
        inner = [  # such as `dat.stat.iscell` for `dat.F`
            each
            for each in arrays
            if each.casefold().endswith(f".{kind}")
            and each.casefold().startswith(f"{parent}." if parent else "")
            and "{" not in each[len(parent) :]
        ]
        if name := name or (inner[0] if len(inner) == 1 else None):
            yield name, kind, arrays[name]
    if kind_of(path) == "npy":
        for file in curation_files(path):
            yield file.name, "iscell", pick(arrays_in(file), None, file)
