"""A person's decisions in Suite2p, which its copies of one result need not share.

The GUI saves labels to the `iscell.npy` of the one folder that is open, and merges to that folder's
other `.npy` files. It rewrites `Fall.mat` only when asked, and never copies from `combined/` back
to the planes.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading
from corrnet.io.containers import StoredArray, arrays_in, kind_of
from corrnet.io.readers.suite2p_files import (
    SIGNALS,
    Result,
    add_settings,
    open_file,
    open_folder,
    read_labels,
)
from corrnet.io.recording import Note

THRESHOLD = 0.5  # the classifier accepts an ROI whose probability is above this


def curated_folder(folder: Path, more: tuple[str, ...]) -> Result:
    """A folder's result, with any decisions that only its `Fall.mat` has."""
    file = folder / "Fall.mat"
    if not _has_arrays(folder):
        return curated_file(file, "", more)
    result = open_folder(folder, more)
    if not file.is_file():
        return result
    try:
        if kind_of(file) == "mat" and np.array_equal(_labels_in(file), result.labels):
            return result
        copy = open_file(file)
    except (InputError, KeyError):
        result.notes.append(
            Note("file", "damaged, so its labels were not compared", 1, 1, file.name)
        )
        return result
    return _reconciled(result, copy, named=result)


def curated_file(path: Path, group: str, more: tuple[str, ...]) -> Result:
    """A `Fall.mat` by any name, with the decisions in the files beside it if those are its own."""
    result, folder = open_file(path, group), path.parent
    if not (file := folder / "iscell.npy").is_file():
        return result
    if _has_arrays(folder):
        return _reconciled(open_folder(folder, more), result, named=result)
    labels = read_labels(file)
    if path.name == "Fall.mat" and len(labels) != len(result):
        raise InputError(
            f"{path}: has {len(result)} ROIs, but the `iscell.npy` beside it has {len(labels)}. "
            "Save Fall.mat again from Suite2p, or move `iscell.npy` away if it is another run's."
        )
    if path.name == "Fall.mat" or _same_probabilities(labels, result.labels):
        result.labels = _later(labels, result.labels, file, path)
        add_settings(result, folder)
    return result


def apply_combined(planes: dict[int, Result], folder: Path, wanted: list[int]) -> None:
    """Give the planes the labels and merges that were made in the combined view."""
    file, results = folder / "iscell.npy", list(planes.values())
    labels, own = read_labels(file), np.concatenate([each.labels for each in results])
    edges = np.cumsum([0, *map(len, results)])
    view, rows = None, np.arange(len(own))
    if _has_arrays(folder) and arrays_in(_signal_file(folder)).popitem()[1].shape[0] == len(labels):
        view = curated_folder(folder, ())
        labels = view.labels
        if not _same_probabilities(labels, own):
            rows = _rows_in(view.start, [each.start for each in results])
    elif len(labels) != len(own):
        rows = np.full(len(own), -1)
    shared, added = rows >= 0, np.setdiff1d(np.arange(len(labels)), rows)
    merges = {row: view.merges[row] for row in added if row in view.merges} if view else {}
    if len(merges) < len(added):  # not these planes' ROIs, or some were drawn by hand
        disagrees = len(labels) == len(own) and (labels[:, 0] != own[:, 0]).any()
        if _edited(labels).any() or merges or shared.all() or disagrees:
            raise InputError(
                f"{folder}: seems edited, but its {len(labels)} ROIs are not those of the planes. "
                "To use the planes' own ROIs, move `combined` away; to use its ROIs, copy it to "
                "another folder and name that as `path`."
            )
        planes[wanted[0]].notes.append(Note("folder", "is from an earlier run", 1, 1, folder.name))
        return
    seen = labels[rows[shared]]
    differ = np.flatnonzero(shared)[seen[:, 0] != own[shared, 0]]
    if not (_edited(seen).any() or _edited(own).any()):
        _refuse_if_newer([results[each] for each in edges.searchsorted(differ, "right") - 1], file)
    own[shared] = _later(seen, own[shared], file, "the planes' own `iscell.npy`")
    for result, first in zip(results, edges, strict=False):
        result.labels = own[first : first + len(result)]
    if view and merges:
        _append_merges(planes, view, merges, rows, wanted)


def merged_away(merges: dict[int, np.ndarray], accepted: np.ndarray) -> np.ndarray:
    """The parts of each accepted merge, and any earlier merge that it took in."""
    gone = np.zeros(len(accepted), bool)
    for row, parts in merges.items():
        if accepted[row]:
            gone[parts] = True
            gone[[each for each in merges if each < row and {*merges[each]} <= {*parts}]] = True
    return gone


def _labels_in(file: Path) -> np.ndarray:
    """Only `iscell`, because listing all of a `Fall.mat` takes seconds."""
    from scipy.io import loadmat  # slow to import

    with reading(file):
        return loadmat(file, variable_names=["iscell"])["iscell"]


def _reconciled(folder: Result, file: Result, named: Result) -> Result:
    """One result from a plane's `.npy` files and its MATLAB file, of which the row names one."""
    fewer, fuller = sorted((folder, file), key=lambda each: (len(each), each is named))
    rows = _rows_in(fuller.start, [fewer.start])
    if _same_probabilities(folder.labels, file.labels):
        rows = np.arange(len(fewer))
    if (rows < 0).any():
        if file.path.name == "Fall.mat":
            other = "Fall.mat" if named is folder else "F.npy"
            named.notes.append(Note("file", "holds other traces, so it was not used", 1, 1, other))
        return named
    if fuller is not named and (rows != np.arange(len(rows))).any():
        raise InputError(
            f"{file.path}: has {len(file)} ROIs, and `iscell.npy` and `F.npy` beside it have "
            f"{len(folder)}, in other rows. Save Fall.mat again from Suite2p, or move away the "
            "files that are out of date."
        )
    labels = fuller.labels.copy()
    saved, copy = (labels[rows], fewer.labels) if fuller is folder else (fewer.labels, labels[rows])
    labels[rows] = _later(saved, copy, folder.path / "iscell.npy", file.path)
    same = fewer if len(fewer) == len(fuller) else fuller
    return replace(
        fuller,
        labels=labels,
        arrays=same.arrays | fuller.arrays,
        merges=same.merges | fuller.merges,
        settings=fewer.settings | fuller.settings,
        lacks_settings=folder.lacks_settings or file.lacks_settings,
    )


def _later(saved: np.ndarray, copy: np.ndarray, where: Path, other: object) -> np.ndarray:
    """The labels that the GUI `saved`, unless only the other copy shows a person's decisions."""
    differ = saved[:, 0] != copy[:, 0]
    if not (_edited(copy) & differ).any():
        return saved
    if not _edited(saved).any():
        return copy
    raise InputError(
        f"{where} and {other} were both edited, and disagree on whether {differ.sum()} ROIs are "
        "cells. Make them agree, or move away the one that is out of date."
    )


def _refuse_if_newer(differing: list[Result], combined: Path) -> None:
    """If a classifier was applied again, only the files' times hint at where."""
    for result in differing:
        file = result.path / "iscell.npy"
        if file.is_file() and file.stat().st_mtime_ns > combined.stat().st_mtime_ns:
            raise InputError(
                f"{combined} and {file} disagree on which ROIs are cells, and either could be the "
                "later. Make them agree, or move `combined` away to use the planes' labels."
            )


def _append_merges(
    planes: dict[int, Result],
    view: Result,
    merges: dict[int, np.ndarray],
    rows: np.ndarray,
    wanted: list[int],
) -> None:
    """Merges follow the last plane that is read, so that no other ROI changes its row."""
    results, host = [planes[number] for number in wanted], planes[wanted[-1]]
    is_read = np.repeat([number in wanted for number in planes], [*map(len, planes.values())])
    places = pd.Series(np.flatnonzero(rows[is_read] >= 0), rows[is_read][rows[is_read] >= 0])
    merges = {row: parts for row, parts in merges.items() if parts[0] in places.index}
    parts = [places[places.index.isin(each)].to_numpy() for each in merges.values()]
    if not parts:
        return
    positions = [each.position for each in results if each.position is not None]
    if len(positions) == len(results):
        centres = [np.concatenate(positions)[each].mean(axis=0) for each in parts]
        host.position = np.vstack([positions[-1], *centres])
    before = sum(map(len, results[:-1]))
    host.merges |= {len(host) + index: each - before for index, each in enumerate(parts)}
    host.labels = np.vstack([host.labels, view.labels[list(merges)]])
    for name in host.arrays.keys() & view.arrays.keys() & set(SIGNALS):
        host.arrays[name] = _extended(host.arrays[name], view.arrays[name], list(merges))


def _extended(own: StoredArray, view: StoredArray, rows: list[int]) -> StoredArray:
    n_rois, n_frames = own.shape
    return StoredArray(
        (n_rois + len(rows), n_frames),
        own.dtype,
        lambda part: np.vstack([own.read(), view.read()[rows, :n_frames]])[part],
        chunk=0,
    )


def _rows_in(whole: np.ndarray, pieces: list[np.ndarray]) -> np.ndarray:
    """The row of `whole` that has each trace of the `pieces`, or -1. Equal traces go in order."""

    def keys(arrays: list[np.ndarray]) -> list[tuple[bytes, int]]:
        seen, found = Counter[bytes](), []
        for key in (row[:n_frames].tobytes() for each in arrays for row in each):
            seen[key] += 1
            found.append((key, seen[key]))
        return found

    n_frames = min(each.shape[1] for each in (whole, *pieces))
    places = {key: row for row, key in enumerate(keys([whole]))}
    return np.array([places.get(key, -1) for key in keys(pieces)], int)


def _edited(labels: np.ndarray) -> np.ndarray:
    """Labels that are not the classifier's. Without probabilities, a script wrote them."""
    label, probability = labels.T
    return np.isnan(probability) | ((label > 0) != (probability > THRESHOLD))


def _same_probabilities(first: np.ndarray, second: np.ndarray) -> bool:
    """A classifier's probabilities identify a run, if they are more than a copy of the labels."""
    return np.array_equal(first[:, 1], second[:, 1]) and len(set(first[:, 1])) > 2


def _signal_file(folder: Path) -> Path:
    return folder / ("F.npy" if (folder / "F.npy").is_file() else "spks.npy")


def _has_arrays(folder: Path) -> bool:
    return _signal_file(folder).is_file()
