"""The files that say which ROI is which cell: CellReg, Track2p, ROICaT and plain tables."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corrnet.errors import InputError, reading
from corrnet.io.containers import arrays_in, pick
from corrnet.io.days import day_number
from corrnet.io.labels import column_name, natural_key
from corrnet.io.pickles import load_npy
from corrnet.io.tables.table import Rows, as_frame, candidate_rows, numbers, read_text
from corrnet.settings import Reading

NUMBER = re.compile(r"-?\d[\d.,]*(e\+?\d+)?")
ID_COLUMNS = ("", "cell", "cell_id", "id", "index", "neuron", "neuron_id", "roi", "track", "ucid")


class Matches(NamedTuple):
    """A table of (cell, session) entries, NaN where a cell is missing, and how it counts ROIs."""

    path: Path
    entries: np.ndarray
    base: int | None = None
    among: str | None = None  # "all", "accepted", or None where the tool does not say
    threshold: float | None = None  # it counts the ROIs whose probability is above this
    plane: int | None = None
    columns: list[str] | None = None
    ids: np.ndarray | None = None
    n_rois: list[int] | None = None  # how many ROIs the tool saw in each session


def read_matches(path: Path, options: Reading) -> list[Matches]:
    """The table in a file, or that of each plane in a Track2p folder."""
    if path.is_dir():
        for pattern in ("plane*_suite2p_indices_nan.npy", "plane*_match_mat.npy"):
            if files := [*path.glob(pattern)] or [*path.glob(f"track2p/{pattern}")]:
                return [
                    _track2p(file, options)
                    for file in sorted(files, key=lambda file: natural_key(file.name))
                ]
        raise InputError(f"{path}: holds no Track2p result. Set `match` to the match table's file.")
    if re.fullmatch(r"plane\d+_(suite2p_indices|match_mat).*", path.name):
        return [_track2p(path, options)]
    if path.suffix.lower() == ".json":
        return [_roicat(path)]
    is_cellreg = path.suffix.lower() == ".mat" and not options.match_variable
    if is_cellreg and (found := arrays_in(path, ending="cell_to_index_map")):
        return [Matches(path, pick(found, None, path).read().astype(float), base=1)]
    return [_plain(path, options)]


def _track2p(path: Path, options: Reading) -> Matches:
    plane = int(re.findall(r"\d+", path.name)[0])
    table = _plain(path, options)._replace(base=0, among="all", plane=plane, columns=None)
    if "match_mat" not in path.name:
        return table
    # These entries count the ROIs that passed its filter: on probability, not on the label.
    threshold, saved = options.match_threshold, path.with_name("track_ops.npy")
    if threshold is None:
        if not saved.is_file():
            raise InputError(
                f"{path}: needs `track_ops.npy` beside it. Copy it, or set `match_threshold`."
            )
        with reading(saved):
            threshold = load_npy(saved).item()["iscell_thr"]
    return table._replace(among="accepted", threshold=threshold)


def _roicat(path: Path) -> Matches:
    """ROICaT gives each ROI a cluster: 0 is one, and -1 is none."""
    with reading(path):
        content = json.loads(read_text(path))
        if "labels_bySession" not in content:
            raise InputError(
                f"{path}: has no `labels_bySession`; expected ROICaT's results_clusters.json."
            )
        sessions = [np.array(labels, int) for labels in content["labels_bySession"]]
    ids = np.unique([label for labels in sessions for label in labels if label >= 0])
    entries = np.full((len(ids), len(sessions)), np.nan)
    for session, labels in enumerate(sessions):
        rois = np.flatnonzero(labels >= 0)
        if len(repeated := np.flatnonzero(np.bincount(labels[rois]) > 1)):
            raise InputError(
                f"{path}: cluster {repeated[0]} has several ROIs in session {session + 1}; "
                "expected one."
            )
        entries[np.searchsorted(ids, labels[rois]), session] = rois
    return Matches(path, entries, base=0, ids=ids, n_rois=[len(labels) for labels in sessions])


def _plain(path: Path, options: Reading) -> Matches:
    if path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx"):
        return _typed(path)
    with reading(path):
        if path.suffix.lower() == ".npy":
            entries = load_npy(path).astype(float)
        else:
            stored = pick(arrays_in(path), options.match_variable, path, "match_variable")
            entries = stored.read().astype(float)
    if entries.ndim != 2:
        raise InputError(f"{path}: found the shape {entries.shape}; expected (cell, day).")
    return Matches(path, entries)


def _typed(path: Path) -> Matches:
    """A text table, with or without a header, a first column of cell ids and columns of remarks."""
    rows, separator = max(candidate_rows(path), key=lambda each: _typical_width(each[0]))
    start = next(
        (i for i, (_, cells) in enumerate(rows) if any(map(NUMBER.fullmatch, cells))), None
    )
    if start is None:
        raise InputError(
            f"{path}: found no rows of numbers; expected a row for each cell and a column for "
            "each day."
        )
    if rows[start][1][0] and column_name(rows[start][1][0]) in ID_COLUMNS:
        start += 1  # a header of plain day numbers
    titles = [[column_name(cell) for cell in cells] for _, cells in rows[:start]]
    header = max(titles, key=lambda names: sum(map(bool, names)), default=[])
    if not (has_header := sum(map(bool, header)) > 1):
        header = [f"column{number + 1}" for number in range(max(len(cells) for _, cells in rows))]
    has_ids = has_header and header[0] in ID_COLUMNS
    table = as_frame(["cell" if has_ids else header[0], *header[1:]], rows[start:], path, separator)
    ids = table.pop("cell").to_numpy(str) if has_ids else None
    days = [
        name
        for name in table
        if (day_number(name) is not None and has_header) or any(map(NUMBER.fullmatch, table[name]))
    ]
    entries = np.reshape([numbers(table, name) for name in days], (len(days), len(table))).T
    return Matches(path, entries, columns=days if has_header else None, ids=ids)


def _typical_width(rows: Rows) -> float:
    return float(np.median([len(cells) for _, cells in rows] or [0]))
