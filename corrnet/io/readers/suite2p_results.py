"""What one plane's folder or `Fall.mat` holds, with the decisions that a person made in Suite2p.

The GUI saves labels to the `iscell.npy` of the one folder that is open, and merges to that folder's
other `.npy` files. It rewrites `Fall.mat` only when asked, and never copies from `combined/` back
to the planes. So the copies of one result need not agree.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading
from corrnet.io.containers import arrays_in, kind_of
from corrnet.io.pickles import Foreign, load_npy
from corrnet.io.readers.arrays import (
    at_frames,
    members,
)
from corrnet.io.recording import Note
from corrnet.io.stored import StoredArray

NEUROPILS = {"F": "Fneu", "F_chan2": "Fneu_chan2"}
SIGNALS = (*NEUROPILS, *NEUROPILS.values(), "spks")
SETTINGS_FILES = ("db.npy", "settings.npy", "ops.npy")  # the later overrule the earlier
FILES = (*(f"{name}.npy" for name in (*SIGNALS, "iscell", "stat")), *SETTINGS_FILES, "Fall.mat")
# Our name for each setting, by the names that Suite2p's versions and movie formats use.
SETTINGS = {
    "fs": "rate",
    "neucoeff": "share",
    "extraction.neuropil_coefficient": "share",
    "frames_per_folder": "folders",
    "frames_per_file": "files",
    "nframes_per_folder": "movies",  # despite its name, the frames of each HDF5 or sbx file
    "dy": "dy",
    "dx": "dx",
}
FILE_LISTS = ("filelist", "file_list")  # the paths of the movie files, in order
FIRST_FRAMES = 32  # enough to tell one ROI's trace from another's
THRESHOLD = 0.5  # the classifier accepts an ROI whose probability is above this


@dataclass
class Result:
    """The ROIs of one plane, or of the combined view, as one folder or file has them."""

    path: Path
    arrays: dict[str, StoredArray]
    labels: np.ndarray  # (ROI, 2): the label, and the classifier's probability or NaN
    position: np.ndarray | None = None
    merges: dict[int, np.ndarray] = field(default_factory=dict)  # each merged ROI's parts
    is_combined: bool = False
    settings: dict[str, np.ndarray] = field(default_factory=dict)
    movie_paths: np.ndarray | None = None
    lacks_settings: bool = False  # the run saved settings that we cannot see
    notes: list[Note] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def traces(self) -> StoredArray:
        """`F`, or whichever of Suite2p's signals was kept."""
        return next(self.arrays[name] for name in SIGNALS if name in self.arrays)

    @cached_property
    def start(self) -> np.ndarray:
        """Each ROI's first frames."""
        if self.traces.reversed:
            return np.array(self.traces.rows(slice(FIRST_FRAMES)).T, np.float32)
        blocks = [block[:, :FIRST_FRAMES].astype(np.float32) for _, block in self.traces.blocks()]
        return np.concatenate(blocks)

    def place(self) -> None:
        """Move a mesoscope strip's ROIs to where the strip lies. The combined view has done so."""
        if self.position is not None and not self.is_combined:
            self.position = self.position + [self.number(name) or 0 for name in ("dy", "dx")]

    def number(self, name: str) -> float | None:
        """A setting that is a single number."""
        value = self.settings.get(name)
        return float(value[0]) if value is not None and value.size == 1 else None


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
    differ = seen[:, 0] != own[shared, 0]
    if differ.any() and not (_edited(seen).any() or _edited(own).any()):
        raise InputError(
            f"{file} and the planes' own `iscell.npy` disagree on whether {differ.sum()} ROIs are "
            "cells. Each holds a classifier's labels, and either could be the later. To use the "
            "planes' labels, move `combined` away; to use its labels, copy it to another folder "
            "and name that as `path`."
        )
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


def open_folder(folder: Path, more: tuple[str, ...] = ()) -> Result:
    """A folder's `.npy` files: Suite2p's own, and any of those named in `more`."""
    files = [folder / f"{name}.npy" for name in (*SIGNALS, *more)]
    arrays = {file.stem: arrays_in(file)[file.stem] for file in files if file.is_file()}
    if not (folder / "iscell.npy").is_file():
        raise InputError(
            f"{folder}: has no `iscell.npy`, which says which ROIs are cells. Copy it there, or "
            "name the traces' file and set `axes` to read every row as it is."
        )
    result = _checked(Result(folder, arrays, read_labels(folder / "iscell.npy")))
    add_settings(result, folder)
    if (file := folder / "stat.npy").is_file():
        try:
            _add_stat(result, [dict(roi) for roi in load_npy(file)])
        except (InputError, TypeError, ValueError):
            _without_stat(result, file.name, "is damaged, or is another run's")
    return result


def open_file(path: Path, group: str = "") -> Result:
    """A `Fall.mat`, or any file with the same arrays."""
    arrays = members(arrays_in(path), group)
    result = _checked(Result(path, arrays, _labels(arrays["iscell"].read())))
    wanted = {*SETTINGS, *FILE_LISTS, "settings_path"}
    _take_settings(
        result, {key: each.read() for key, each in members(arrays, "ops.").items() if key in wanted}
    )
    stat: dict[int, dict[str, np.ndarray]] = {}
    for key, each in arrays.items():
        # A cell of structs gives `stat{1}.med`, and a struct array `stat.med` or `stat.med{1}`.
        if found := re.fullmatch(r"stat(?:{(\d+)})?\.(med|imerge|iplane)(?:{(\d+)})?", key):
            values = each.read()
            number = found[1] or found[3] or (1 if len(result) == 1 else None)
            for row, value in [(int(number) - 1, values)] if number else enumerate(values):
                stat.setdefault(row, {})[found[2]] = value
    if stat:
        _add_stat(result, [stat.get(row, {}) for row in range(max(stat) + 1)])
    return result


def read_labels(file: Path) -> np.ndarray:
    """An `iscell.npy`."""
    return _labels(load_npy(file))


def add_settings(result: Result, folder: Path) -> None:
    """Take the settings from a folder's pickles. The traces can do without them."""
    for file in (folder / name for name in SETTINGS_FILES if (folder / name).is_file()):
        try:
            saved = dict(load_npy(file).item())
            saved |= {
                f"extraction.{key}": each for key, each in saved.get("extraction", {}).items()
            }
        except (InputError, AttributeError, TypeError, ValueError):
            unread, result.lacks_settings = True, True
        else:
            foreign = {
                name for key, name in SETTINGS.items() if isinstance(saved.get(key), Foreign)
            }
            result.lacks_settings |= "share" in foreign
            unread = bool(foreign)
            _take_settings(result, saved)
        if unread:
            reason = "some settings were not read: it is damaged, or they are not plain numbers"
            result.notes.append(Note("file", reason, 1, 1, file.name))


def _take_settings(result: Result, saved: dict[str, Any]) -> None:
    result.lacks_settings |= "settings_path" in saved  # since 1.0, they have a file of their own
    for key, name in SETTINGS.items():
        value = np.ravel(saved.get(key, []))
        if value.size and value.dtype.kind in "fiu":
            result.settings[name] = value
    for key in FILE_LISTS:
        if (files := np.ravel(saved.get(key, []))).size and isinstance(files[0], str):
            result.movie_paths = files


def _labels(values: np.ndarray) -> np.ndarray:
    values = np.array(values, float)
    if values.ndim != 2 or values.shape[1] != 2:  # only the labels were kept
        values = np.c_[values.ravel(), np.full(values.size, np.nan)]
    values[:, 0] = values[:, 0] > 0
    return values


def _checked(result: Result) -> Result:
    if len(result) and (result.traces.shape[0] != len(result) or len(result.traces.shape) != 2):
        raise InputError(
            f"{result.path}: the traces are {result.traces.shape} and `iscell` has {len(result)} "
            "rows; expected the same ROIs in each. Copy one run's files."
        )
    folder = result.path if result.path.is_dir() else result.path.parent
    result.is_combined = folder.name == "combined"
    return result


def _add_stat(result: Result, stat: list[dict[str, Any]]) -> None:
    if len(stat) != len(result):
        _without_stat(result, "stat", f"describes {len(stat)} ROIs, not {len(result)}")
        return
    for row, roi in enumerate(stat):
        parts = np.ravel(roi.get("imerge", [])).astype(float)
        if (parts := parts[parts >= 0].astype(int)).size:
            result.merges[row] = _moved(parts, row, result.start)
    result.is_combined |= len({np.nansum(roi.get("iplane", 0)) for roi in stat}) > 1
    if all("med" in roi for roi in stat):
        result.position = np.array([np.ravel(roi["med"])[-2:] for roi in stat], float)


def _without_stat(result: Result, name: str, fault: str) -> None:
    """Positions can be spared, but a merged ROI would be analysed beside its parts."""
    if len(result) > 2 and _ends_with_merge(result.traces):
        raise InputError(
            f"{result.path}: `{name}` {fault}. The last ROI looks like a merge of others, and "
            "only that file says of which. Restore it; or reject the parts of each merge in "
            "`iscell` and remove it."
        )
    result.notes.append(Note("file", f"{fault}, so the ROIs' positions are unknown", 1, 1, name))


def _ends_with_merge(traces: StoredArray) -> bool:
    """Whether the last trace is a mean of others, as the GUI appends for each merge."""
    frames = np.arange(min(traces.shape[1], traces.shape[0] + 4 * FIRST_FRAMES))
    values = np.nan_to_num(at_frames(traces, frames).read().astype(float))
    others, last = values[:-1], values[-1]
    error = 1e-6 * np.abs(last).max()  # of single precision
    if not np.ptp(last) or (np.abs(last - last.clip(others.min(0), others.max(0))) > error).any():
        return False
    return bool((others.T @ np.linalg.lstsq(others.T, last)[0] - last).std() <= error)


def _moved(parts: np.ndarray, merged: int, start: np.ndarray) -> np.ndarray:
    """Where a merged ROI's parts are now; its trace is their mean.

    Drawing ROIs and combining planes both put rows in front, and leave `imerge` as it was.
    """
    for shift in range(merged - parts.max()):
        if np.allclose(start[parts + shift].mean(axis=0), start[merged], rtol=1e-4):
            return parts + shift
    return parts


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
        movie_paths=file.movie_paths if folder.movie_paths is None else folder.movie_paths,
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
