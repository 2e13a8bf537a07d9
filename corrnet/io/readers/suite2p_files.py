"""Where Suite2p keeps a result, and what one plane's folder or `Fall.mat` holds."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray, arrays_in
from corrnet.io.labels import natural_key
from corrnet.io.pickles import Foreign, load_npy
from corrnet.io.readers.tool_arrays import at_frames, members
from corrnet.io.recording import Note

NEUROPILS = {"F": "Fneu", "F_chan2": "Fneu_chan2"}
SIGNALS = (*NEUROPILS, *NEUROPILS.values(), "spks")
SETTINGS_FILES = ("db.npy", "settings.npy", "ops.npy")  # the later overrule the earlier
FILES = (*(f"{name}.npy" for name in (*SIGNALS, "iscell", "stat")), *SETTINGS_FILES, "Fall.mat")
# Our name for each setting, by the names that Suite2p's versions and movie formats use.
SETTINGS = {
    "fs": "rate",
    "neucoeff": "share",
    "extraction.neuropil_coefficient": "share",
    "nframes_per_folder": "parts",
    "frames_per_folder": "parts",
    "frames_per_file": "files",
    "dy": "dy",
    "dx": "dx",
}
FIRST_FRAMES = 32  # enough to tell one ROI's trace from another's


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


def holds_traces(folder: Path) -> bool:
    """Whether a folder is a plane with a result."""
    return any((folder / name).is_file() for name in ("F.npy", "Fall.mat")) or (
        (folder / "spks.npy").is_file() and (folder / "iscell.npy").is_file()
    )


def plane_number(folder: Path) -> int | None:
    """The number in the name of a plane's folder."""
    found = re.fullmatch(r"plane(\d+)", folder.name)
    return int(found[1]) if found else None


def planes_in(run: Path) -> dict[int, Path]:
    """A run's planes that have traces, in order."""
    numbered = [(plane_number(each), each) for each in run.glob("plane*") if holds_traces(each)]
    return dict(sorted((number, each) for number, each in numbered if number is not None))


def runs_under(folder: Path) -> list[Path]:
    """The folders of planes at or a little below a folder."""
    patterns = [up + last for up in ("", "*/", "*/suite2p/") for last in ("plane*", "combined")]
    found = {each.parent for pattern in patterns for each in folder.glob(pattern)}
    runs = [run for run in found if planes_in(run) or holds_traces(run / "combined")]
    return sorted(runs, key=lambda run: natural_key(str(run)))


def companions(path: Path) -> list[Path]:
    """The files that reading `path` may open."""
    folder = path if path.is_dir() else path.parent
    runs = runs_under(path) if path.is_dir() else []
    if plane_number(folder) is not None or folder.name == "combined":
        runs.append(folder.parent)
    folders = [each for run in runs for each in (*planes_in(run).values(), run / "combined")]
    folders += [folder] if holds_traces(folder) and (path.is_dir() or path.name in FILES) else []
    files = {file for each in folders for file in (*each.glob("*.npy"), each / "Fall.mat")}
    if path.is_file() and (folder / "iscell.npy").is_file():
        files |= {folder / name for name in FILES}
    return sorted(file for file in files if file.is_file())


def groups_in(arrays: dict[str, StoredArray]) -> list[str]:
    """The structs of a file that hold a Suite2p result; the empty name is the file itself."""
    groups = [key.removesuffix("iscell") for key in arrays if re.fullmatch(r"(.*\.)?iscell", key)]
    return [group for group in groups if any(group + name in arrays for name in SIGNALS)]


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
    wanted = {*SETTINGS, "settings_path"}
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
