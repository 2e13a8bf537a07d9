"""CellReg's map from cells to ROIs, which counts from 1 and has 0 where a cell is missing."""

import re
from collections.abc import Sequence
from pathlib import Path

import h5py

from corrnet.io.containers import StoredArray, arrays_in, holds_arrays, pick
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries

MAP = "cell_to_index_map"
# Cell arrays with an array for each session, whose first axis is the ROIs. Their number of axes:
BY_SESSION = {"centroid_locations_corrected": 2, "spatial_footprints_corrected": 3}


def _recognises(path: Path, variable: str | None) -> bool:
    return (variable or MAP).endswith(MAP) and holds_arrays(path) and bool(_maps(path))


def _maps(path: Path) -> dict[str, StoredArray]:
    return {name: each for name, each in arrays_in(path, MAP).items() if name.endswith(MAP)}


def _read(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    maps = _maps(path)
    chosen = pick(maps, sessions[0].source.options.match_variable, path, "match_variable")
    [name] = [name for name, each in maps.items() if each is chosen]
    entries = as_entries(chosen.read())
    struct = name[: name.rfind(".") + 1]
    counts = (_counts(path, struct + member, n_axes) for member, n_axes in BY_SESSION.items())
    n_rois = next((each for each in counts if len(each) == entries.shape[1]), [])
    return [Matches(path, entries, base=1, n_rois=n_rois)]


def _counts(path: Path, name: str, n_axes: int) -> list[int]:
    """The number of ROIs in each session's array, from its shape alone."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            cells = file.get(name.replace(".", "/"))
            if not isinstance(cells, h5py.Dataset) or not h5py.check_ref_dtype(cells.dtype):
                return []
            return [file[reference].shape[-1] for reference in cells[()].flat]
    arrays = arrays_in(path)
    if name in arrays:  # arrays of one shape are stacked
        shape = arrays[name].shape
        return [shape[1]] * shape[0] if len(shape) == n_axes + 1 else []
    member = re.compile(re.escape(name) + r"\{\d+\}")
    return [each.shape[0] for key, each in arrays.items() if member.fullmatch(key)]


OPTIONS = {"match_variable": None, "match_base": 1, "match_among": None}
CELLREG = MatchFormat("CellReg", _recognises, _read, lambda *_: OPTIONS)
