"""Suite2p's folders and `Fall.mat`: which planes a row names, and their traces."""

import re
from itertools import groupby
from pathlib import Path

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import arrays_in, holds_arrays
from corrnet.io.labels import natural_key
from corrnet.io.readers.arrays import (
    at_frames,
    chosen_group,
    is_unrelated,
    oriented,
    split_variable,
)
from corrnet.io.readers.suite2p_results import (
    FILES,
    NEUROPILS,
    SETTINGS,
    SIGNALS,
    Result,
    apply_combined,
    curated_file,
    curated_folder,
    merged_away,
)
from corrnet.io.recording import CUTTING, NEUROPIL_SHARE, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray

DEFAULT_RATE = 10
MAX_PADDING = 1000  # frames; planes differ by at most one for each folder that was joined


def _recognises(source: Source) -> bool:
    path = source.path
    if path.is_dir():
        is_view = path.name == "combined" and planes_in(path.parent)
        return holds_traces(path) or bool(is_view or runs_under(path))
    if _is_member(path):  # an `.npy` file has no name but the file's
        return not source.options.axes or (path.parent / "iscell.npy").is_file()
    if not holds_arrays(path):
        return False
    arrays = arrays_in(path)
    counts = [max(arrays[f"{group}iscell"].shape, default=0) for group in groups_in(arrays)]
    return bool(counts) and not is_unrelated(arrays, source, SIGNALS, counts)


def _read(source: Source) -> Traces:
    name = _variable(source)
    neuropil = source.options.neuropil_variable or NEUROPILS.get(name)
    planes, notes = _planes(source, (name, neuropil) if neuropil else (name,))
    results = list(planes.values())
    rates = _for_each(results, "rate")
    traces = Traces(
        [
            Plane(*_signals(each, name, neuropil, source), rate, rate == DEFAULT_RATE)
            for each, rate in zip(results, rates, strict=True)
        ],
        _rois(planes),
        notes=notes + [note for each in results for note in each.notes],
        arrays=results[0].arrays,
        applied={"variable": name, "signal": name},
    )
    if traces.planes[0].neuropil is not None and source.options.neuropil is None:
        _set_share(traces, results)
    if results[0].is_combined:
        _drop_padding(traces, results[0])
    _set_parts(traces, results, source)
    return traces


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


def _is_member(path: Path) -> bool:
    return path.suffix == ".npy" and path.name in FILES and holds_traces(path.parent)


def _variable(source: Source) -> str:
    name, stem = split_variable(source)[1], source.path.stem
    if not _is_member(source.path) or stem == "F" or stem not in SIGNALS:
        return name or "F"
    if name and name != stem and "variable" in source.typed:
        raise InputError(
            f"{source.path}: `variable` is {name!r}, which is another file. Name the plane's "
            "folder as `path`, or unset `variable`."
        )
    return stem


def _planes(source: Source, more: tuple[str, ...]) -> tuple[dict[int, Result], list[Note]]:
    """The planes that a row names, with the decisions made in any view of them."""
    path, notes = source.path, list[Note]()
    folder = path if path.is_dir() else path.parent
    if path.is_dir() and not holds_traces(path) and path.name != "combined":
        run = _only_run(path, notes)
        folder = run / "combined"
    siblings = planes_in(folder.parent)
    is_whole = folder.name == "combined" and bool(siblings)
    own = plane_number(folder) or 0
    if path.is_file() and not _is_member(path) and not (is_whole and path.name == "Fall.mat"):
        group = chosen_group(groups_in(arrays_in(path)), source, "F")
        planes = {own: curated_file(path, group, more)}
        is_whole = False
    elif is_whole:
        planes = {number: curated_folder(each, more) for number, each in siblings.items()}
        names = np.array(sorted(each.name for each in folder.parent.glob("plane*/")))
        used = [siblings[number].name for number, each in planes.items() if len(each)]
        reason = "not read: it has no traces, or its name is not `plane` and a number"
        notes += Note.listing("plane", reason, ~np.isin(names, used), names)
    else:
        planes = {own: curated_folder(folder, more)}
    if not (wanted := [number for number, each in planes.items() if len(each)]):
        raise InputError(f"{path}: Suite2p found no ROIs. Leave this day out of the sheet.")
    combined = folder.parent / "combined"
    is_plane = siblings.get(own) == folder and (path.is_dir() or path.name in FILES)
    has_view = (is_whole or is_plane) and (combined / "iscell.npy").is_file()
    if has_view:
        planes = {
            key: planes.get(key) or curated_folder(each, ()) for key, each in siblings.items()
        }
    planes = {number: each for number, each in planes.items() if len(each)}
    for result in planes.values():
        result.place()
    if has_view:
        apply_combined(planes, combined, wanted)
    return {number: planes[number] for number in wanted}, notes


def _only_run(path: Path, notes: list[Note]) -> Path:
    runs = runs_under(path)
    usual = [run for run in runs if run in (path, path / "suite2p")] or runs
    names = np.array([run.relative_to(path).as_posix() for run in runs])
    if len(usual) != 1:
        raise InputError(
            f"{path}: holds {len(runs)} Suite2p runs: {', '.join(names[:12])}. Name one as `path`; "
            "if they are days, give each its own row of the sheet."
        )
    others = np.array([run not in usual for run in runs])
    notes += Note.listing("folder", "another Suite2p run, which was not read", others, names)
    return usual[0]


def _signals(
    result: Result, name: str, neuropil: str | None, source: Source
) -> tuple[StoredArray, StoredArray | None]:
    """A plane's traces and their neuropil."""

    def array(name: str, remedy: str) -> StoredArray:
        if name not in result.arrays:
            found = ", ".join(each for each in SIGNALS if each in result.arrays)
            raise InputError(f"{result.path}: has no `{name}`; found {found}. {remedy}")
        values = oriented(result.arrays[name], source, "Suite2p", is_own=name in SIGNALS)
        if len(values.shape) != 2 or values.shape[0] != len(result):
            raise InputError(
                f"{result.path}: `{name}` is {values.shape} and `iscell` has {len(result)} rows; "
                "expected the same ROIs in each. Copy one run's files."
            )
        return values

    traces = array(name, "Set `variable` to one of them.")
    if name == "spks" and not any(block.any() for _, block in traces.blocks()):
        raise InputError(
            f"{result.path}: `spks` is all zeros, because Suite2p ran without deconvolution. Run "
            "it with deconvolution, or set `variable` to `F`."
        )
    if not neuropil or (source.options.neuropil == 0 and neuropil not in result.arrays):
        return traces, None
    around = array(neuropil, "Copy it there, or set `neuropil` to 0 to subtract none.")
    if around.shape != traces.shape:
        raise InputError(
            f"{result.path}: `{name}` is {traces.shape} and `{neuropil}` {around.shape}; expected "
            "the same. Copy one run's files."
        )
    return traces, around


def _rois(planes: dict[int, Result]) -> Rois:
    results = list(planes.values())
    label, probability = np.concatenate([each.labels for each in results]).T
    positions = [each.position for each in results if each.position is not None]
    firsts = np.cumsum([0, *map(len, results)])
    merges = {
        first + row: first + parts
        for first, result in zip(firsts, results, strict=False)
        for row, parts in result.merges.items()
    }
    gone = merged_away(merges, label > 0)
    return Rois(
        {number: len(each) for number, each in planes.items()},
        accepted=label > 0,
        probability=None if np.isnan(probability).all() else probability,
        position=np.concatenate(positions) if len(positions) == len(results) else None,
        has_plane_numbers=True,
        left_out={"merged into another ROI in Suite2p": gone} if gone.any() else {},
    )


def _for_each(results: list[Result], name: str) -> list[float | None]:
    """Each plane's setting. One that lacks it takes that of the others, if they agree."""
    values = [each.number(name) for each in results]
    known = set(values) - {None}
    return [known.pop()] * len(values) if len(known) == 1 else values


def _set_share(traces: Traces, results: list[Result]) -> None:
    shares = _for_each(results, "share")
    known = [share for share in shares if share is not None]
    if len(known) < len(shares):
        is_unknown = known or any(each.lacks_settings for each in results)
        traces.neuropil_share = None if is_unknown else NEUROPIL_SHARE
        return
    traces.neuropil_share = largest = max(known)
    if len(set(known)) > 1:
        traces.applied["neuropil_by_plane"] = known
        for plane, share in zip(traces.planes, known, strict=True):
            plane.neuropil = plane.neuropil and _scaled(plane.neuropil, share / largest)


def _scaled(values: StoredArray, factor: float) -> StoredArray:
    return values._replace(rows=lambda part: factor * values.rows(part))


def _drop_padding(traces: Traces, result: Result) -> None:
    """The combined view fills up its shorter planes with zeros, which `F` is nowhere else."""
    if "F" not in result.arrays:
        return
    n_frames = result.arrays["F"].shape[1]
    end = at_frames(result.arrays["F"], np.arange(n_frames)[::-1][:MAX_PADDING])
    if padding := int((end.read() != 0).argmax(axis=1).max()):
        _keep(traces.planes[0], np.arange(n_frames - padding))
        reason = "at the end of the combined view, where a shorter plane has only zeros"
        traces.notes.append(Note("frame", reason, padding, n_frames))


def _set_parts(traces: Traces, results: list[Result], source: Source) -> None:
    """The recordings and files that Suite2p joined. Each plane counts its own frames in them."""

    def counts(name: str) -> list[np.ndarray]:
        """Those of each plane, if they add up. Others describe a run from which it was cut."""
        found = [each.settings.get(name, np.zeros(0)).astype(int) for each in results]
        pairs = [
            (own, plane.values.shape[1]) for own, plane in zip(found, traces.planes, strict=True)
        ]
        if unfit := [own for own, total in pairs if len(own) > 1 and own.sum() not in (0, total)]:
            key = next(key for key in SETTINGS if SETTINGS[key] == name)
            reason = f"not used: its {unfit[0].sum()} frames are not as many as the traces have"
            traces.notes.append(Note("setting", reason, len(unfit), len(found), key))
        return [own for own, total in pairs if own.sum() == total]

    folders, movies = counts("folders"), counts("movies")
    files = next(iter(counts("files") or movies), np.zeros(0, int))
    traces.files = files.tolist() if (files > 1).any() else []  # single pages are no movies
    paths = results[0].movie_paths
    parts = [_by_folder(own, paths, source) for own in folders]
    parts = [own for own in parts or [_by_recording(own, paths, source) for own in movies] if own]
    traces.parts = next(iter(parts), [])
    if len(parts) < len(results) or {*map(len, parts)} != {len(traces.parts)}:
        return
    if len(traces.parts) > 1 and any(each != traces.parts for each in parts):
        # A recording that stops within a volume leaves the later planes a frame short.
        traces.parts = np.max(parts, axis=0).tolist()
        for plane, own in zip(traces.planes, parts, strict=True):
            is_there = np.concatenate(
                [np.arange(full) < size for full, size in zip(traces.parts, own, strict=True)]
            )
            _keep(plane, np.where(is_there, is_there.cumsum() - 1, -1))


def _by_folder(frames: np.ndarray, paths: np.ndarray | None, source: Source) -> list[int]:
    """The frames of each folder of TIFFs; empty if the run does not tell them."""
    if frames.all() or frames[1:].any():
        return frames.tolist()
    # For Bruker's files, Suite2p credits every frame to the first folder. If each file is one
    # page, a folder has one for each frame, plane and channel.
    n_files = _files_by_folder(paths)
    pages, rest = divmod(n_files.sum(), frames[0])
    if len(n_files) == len(frames) and pages and not rest and not (n_files % pages).any():
        return (n_files // pages).tolist()
    return _without_parts(
        source, f"`frames_per_folder` is {frames.tolist()}, as for Bruker's files"
    )


def _by_recording(frames: np.ndarray, paths: np.ndarray | None, source: Source) -> list[int]:
    """The frames of each recording, from those of each HDF5 or sbx file; empty if unknown."""
    n_days = sum(each[:2] == source.field_day[:2] for each in source.sharing)
    if len(frames) in (1, n_days):
        return frames.tolist()
    n_files = _files_by_folder(paths)
    if len(n_files) > 1 and n_files.sum() == len(frames):
        return np.add.reduceat(frames, n_files.cumsum() - n_files).tolist()
    found = f"`nframes_per_folder` counts the frames of {len(frames)} files, not of folders"
    return _without_parts(source, found)


def _files_by_folder(paths: np.ndarray | None) -> np.ndarray:
    """How many of the movie files each folder gave, in order."""
    folders = (
        path.replace("\\", "/").rpartition("/")[0] for path in (() if paths is None else paths)
    )
    return np.array([len(list(own)) for _, own in groupby(folders)], int)


def _without_parts(source: Source, found: str) -> list[int]:
    """No recordings, unless the row asks for one."""
    if source.options.part is not None:
        raise InputError(
            f"{source.path}: `part` is {source.options.part}, but the run does not tell where each "
            f"day begins: its {found}. Unset `part`, and count every day's trials from the first "
            "frame of the whole run."
        )
    return []


def _keep(plane: Plane, frames: np.ndarray) -> None:
    plane.values = at_frames(plane.values, frames)
    plane.neuropil = plane.neuropil and at_frames(plane.neuropil, frames)


SUITE2P = Format(
    "Suite2p",
    _recognises,
    _read,
    CUTTING | {"variable", "axes", "neuropil", "neuropil_variable", "part"},
    companions,
)
