"""The match tables of CellReg, Inscopix, Minian and ROICaT."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import arrays_in, holds_arrays, pick
from corrnet.io.labels import column_name
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries
from corrnet.io.matching.plain import from_table, headed, own_cells, top_rows
from corrnet.io.stored import StoredArray
from corrnet.io.tables.text import read_text

# CellReg's map from cells to ROIs, which counts from 1 and has 0 where a cell is missing.

MAP = "cell_to_index_map"
# Cell arrays with an array for each session, whose first axis is the ROIs. Their number of axes:
BY_SESSION = {"centroid_locations_corrected": 2, "spatial_footprints_corrected": 3}


def _is_cellreg(path: Path, variable: str | None) -> bool:
    return (variable or MAP).endswith(MAP) and holds_arrays(path) and bool(_maps(path))


def _maps(path: Path) -> dict[str, StoredArray]:
    return {name: each for name, each in arrays_in(path, MAP).items() if name.endswith(MAP)}


def _read_cellreg(path: Path, sessions: Sequence[Session]) -> list[Matches]:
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


CELLREG = MatchFormat(
    "CellReg",
    _is_cellreg,
    _read_cellreg,
    lambda *_: {"match_variable": None, "match_base": 1, "match_among": None},
)


# Inscopix's longitudinal registration, a table with a row for each cell and session.


INSCOPIX_COLUMNS = {
    "global_cell_index": "cell",
    "local_cell_index": "roi",
    "local_cellset_index": "session",
}


def _read_inscopix(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    body = headed(own_cells(path, sessions), sessions).rename(columns=column_name)
    tables = from_table(body.rename(columns=INSCOPIX_COLUMNS), sessions)
    # An export of traces may hold only the accepted cells, but `C07` is still the cell at index 7.
    return [table._replace(base=0, among="all", name_prefix="C") for table in tables]


INSCOPIX = MatchFormat(
    "Inscopix",
    lambda path, _: any(set(INSCOPIX_COLUMNS) <= set(row) for row in top_rows(path)),
    _read_inscopix,
    lambda *_: {"match_base": 0, "match_among": "all"},
)


# Minian's `mappings` as a table: two header rows, and unit ids under each `session`.


MINIAN_HEADINGS = {"", "session", "group", "variable", "meta"}


def _is_minian_header(row: list[str]) -> bool:
    return row.count("session") > 1 and MINIAN_HEADINGS.issuperset(row)


def _read_minian(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    cells = own_cells(path, sessions)
    top = cells.head(100).map(column_name).to_numpy().tolist()
    start = next(index for index, row in enumerate(top) if _is_minian_header(row))
    kinds, names, body = top[start], cells.iloc[start + 1], cells.iloc[start + 2 :]
    header = {
        column: names[column]
        for column, kind in zip(cells, kinds, strict=True)
        if kind == "session"
    }
    for column, kind in zip(cells, kinds, strict=True):
        if (kind, names[column]) == ("meta", "animal") and len({*body[column]} - {""}) > 1:
            header[column] = "mouse"
    tables = from_table(body[[*header]].rename(columns=header), sessions)
    return [table._replace(holds_names=True) for table in tables]


MINIAN = MatchFormat(
    "Minian",
    lambda path, _: any(map(_is_minian_header, top_rows(path))),
    _read_minian,
    lambda *_: {"match_base": None},  # ids have no base, so none can be wrong
)


# ROICaT's clusters, which give each ROI of each session a number that is its cell's.


def _is_json(path: Path, _variable: str | None) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(256).decode("utf-8-sig", "replace").lstrip().startswith("{")


def _read_roicat(path: Path, _sessions: Sequence[Session]) -> list[Matches]:
    content = json.loads(read_text(path))
    if "labels_bySession" not in content:
        raise InputError(
            f"{path}: has no `labels_bySession`; expected ROICaT's results_clusters.json."
        )
    sessions = [np.array(labels, int) for labels in content["labels_bySession"]]
    ids = np.setdiff1d(np.concatenate(sessions), [-1])  # 0 is a cluster, and -1 is none
    entries = np.full((len(ids), len(sessions)), np.nan)
    for session, labels in enumerate(sessions):
        rois = np.flatnonzero(labels != -1)
        clusters, sizes = np.unique(labels[rois], return_counts=True)
        if (sizes > 1).any():
            raise InputError(
                f"{path}: cluster {clusters[sizes > 1][0]} has several ROIs in session "
                f"{session + 1}; expected one."
            )
        entries[np.searchsorted(ids, labels[rois]), session] = rois
    return [Matches(path, as_entries(entries), base=0, ids=ids, n_rois=[*map(len, sessions)])]


ROICAT = MatchFormat(
    "ROICaT",
    _is_json,
    _read_roicat,
    lambda *_: {"match_base": 0, "match_among": None},
)
