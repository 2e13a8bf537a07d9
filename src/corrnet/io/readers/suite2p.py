"""Suite2p's folders, and its `Fall.mat`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import Stored, arrays_in, pick
from corrnet.io.pickles import load_npy
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import NEUROPIL_SHARE, Note, Plane, Rois, Source, Traces
from corrnet.settings import Reading

DEFAULT_RATE = 10


def planes_in(path: Path) -> dict[int, Path]:
    """The planes of a Suite2p result, by number, from any level of its folders.

    `combined/` repeats the planes and pads them with zeros, so it is read only if it is named.
    """
    if path.name in ("F.npy", "Fall.mat") or _holds_traces(path):
        number = re.fullmatch(r"plane(\d+)", (path if path.is_dir() else path.parent).name)
        return {int(number[1]) if number else 0: path.parent if path.name == "F.npy" else path}
    folders = [each for root in (path, path / "suite2p") for each in root.glob("plane*")]
    numbered = {int(each.name[5:]): each for each in folders if each.name[5:].isdigit()}
    return {number: each for number, each in sorted(numbered.items()) if _holds_traces(each)}


def open_suite2p(planes: dict[int, Path], options: Reading) -> Traces:
    """The traces of all planes, one after another."""
    name = options.variable or "F"
    parts = [_open_plane(path, name) for path in planes.values()]

    def joined(attribute: str) -> np.ndarray | None:
        values = [getattr(part.rois, attribute) for part in parts]
        return None if any(each is None for each in values) else np.concatenate(values)

    sizes = {number: len(part.rois) for number, part in zip(planes, parts, strict=True)}
    traces = parts[0]
    traces.rois = Rois(sizes, joined("accepted"), joined("probability"), joined("position"))
    traces.planes = [part.planes[0] for part in parts]
    traces.notes = [note for part in parts for note in part.notes]
    return traces


def _holds_traces(folder: Path) -> bool:
    return (folder / "F.npy").is_file() or (folder / "Fall.mat").is_file()


def _open_plane(path: Path, name: str) -> Traces:
    notes: list[Note] = []
    if (path / "F.npy").is_file():

        def array(name: str) -> Stored:
            return arrays_in(path / f"{name}.npy")[name]

        saved = (
            _optional(path / "ops.npy", _settings, notes)
            or _optional(path / "settings.npy", _settings, notes)
            or {}
        )
        position = _optional(
            path / "stat.npy", lambda stat: np.array([roi["med"] for roi in stat], float), notes
        )
    else:
        path = path / "Fall.mat" if path.is_dir() else path
        arrays = arrays_in(path)

        def array(name: str) -> Stored:
            return pick(arrays, name, path)

        wanted = "ops.fs", "ops.neucoeff", "ops.extraction.neuropil_coefficient"
        saved = {key.split(".")[-1]: arrays[key].read().item() for key in wanted if key in arrays}
        centres = [
            each.read().ravel() for key, each in arrays.items() if re.fullmatch(r"stat.*\.med", key)
        ]
        position = np.reshape(centres, (-1, 2)).astype(float) if centres else None
    traces, labels = array(name), array("iscell").read()
    neuropil = [array("Fneu")] if name == "F" else None
    if labels.shape != (traces.shape[0], 2) or (neuropil and neuropil[0].shape != traces.shape):
        shapes = f"`{name}` is {traces.shape} and `iscell` {labels.shape}"
        shapes += f", with `Fneu` {neuropil[0].shape}" if neuropil else ""
        raise InputError(f"{path}: {shapes}; expected the same ROIs in each. Copy one run's files.")
    if position is not None and len(position) != len(labels):
        position = None
    rois = Rois({0: len(labels)}, labels[:, 0] > 0, labels[:, 1], position)
    share = saved.get("neucoeff", saved.get("neuropil_coefficient", NEUROPIL_SHARE))
    rate = saved.get("fs")
    return Traces(
        [Plane(traces, neuropil and neuropil[0], rate, rate == DEFAULT_RATE)],
        rois,
        share,
        notes=notes,
    )


def _settings(saved: np.ndarray) -> dict[str, float]:
    values = saved.item() | saved.item().get("extraction", {})
    return {
        key: float(values[key])
        for key in ("fs", "neucoeff", "neuropil_coefficient")
        if key in values
    }


def _optional(path: Path, extract: Callable[[np.ndarray], Any], notes: list[Note]) -> Any:
    """Something from a pickle that the traces can do without."""
    try:
        return extract(load_npy(path)) if path.is_file() else None
    except (InputError, KeyError, TypeError, ValueError, IndexError):
        notes.append(
            Note("file", "not read: damaged, or holds more than plain data", 1, 1, path.name)
        )
        return None


def _companions(path: Path) -> list[Path]:
    folders = "", "plane*/", "suite2p/plane*/"
    root = path.parent if path.name == "F.npy" else path
    return [
        file for each in folders for end in ("npy", "mat") for file in root.glob(f"{each}*.{end}")
    ]


def _read(source: Source) -> Traces:
    return open_suite2p(planes_in(source.path), source.options)


SUITE2P = Format(
    "Suite2p",
    lambda source: bool(planes_in(source.path)),
    _read,
    CUTTING | {"variable", "neuropil", "part"},
    _companions,
)
