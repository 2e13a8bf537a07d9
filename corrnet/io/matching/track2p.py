"""Track2p's tracks, in any of the files that it saves for each plane, with their curation.

`match_mat` counts only the ROIs that passed Track2p's filter, and the `suite2p_indices` files count
all ROIs. `track_ops.npy` holds the filter, the sessions, and the tracks rejected in its viewer.
"""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.containers import holds_arrays
from corrnet.io.labels import natural_key
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries
from corrnet.io.matching.plain import PLAIN_OPTIONS, cells_of, read_array
from corrnet.io.pickles import load_npy
from corrnet.io.tables.kinds import grids, is_table
from corrnet.io.tables.values import numbers
from corrnet.settings import Reading

REJECTED = "its track was rejected in Track2p"
NAME = re.compile(r"(?P<prefix>.*?)plane(?P<plane>\d+)_(?P<kind>suite2p_indices|match_mat).*")
INDICES = (
    "suite2p_indices_nan.npy",
    "suite2p_indices.npy",
    "suite2p_indices.mat",
    "suite2p_indices.csv",
)
FILTERED = "match_mat.npy"


class Saved(NamedTuple):
    """One plane's file of tracks."""

    path: Path
    plane: int
    kind: str  # `suite2p_indices`, `match_mat`, or `copy` for the tracks numbered in another way
    prefix: str = ""  # what a person has put before Track2p's names


def track2p_files(path: Path) -> list[Path]:
    """The Track2p files in a folder, beside a file, or above a recording that it exported."""
    if export := _export_folder(path):
        return [*export.parent.glob("track_ops.npy")]
    folders = (path, path / "track2p") if path.is_dir() else (path.parent,)
    patterns = "*track_ops.npy", "*plane*_suite2p_indices*", "*plane*_match_mat*"
    return [file for folder in folders for pattern in patterns for file in folder.glob(pattern)]


def rejected_in_export(session: Session) -> np.ndarray:
    """The rejected ROIs of a recording in `matched_suite2p`, whose rows are the complete tracks."""
    rois, path = session.day.rois, session.source.path
    if not (export := _export_folder(path)):
        return np.zeros(len(rois), bool)
    settings = _settings(export.parent)
    return np.concatenate(
        [_curation(settings, plane, size, path) for plane, size in rois.planes.items()]
    )


def _export_folder(path: Path) -> Path | None:
    return next((folder for folder in path.parents if folder.name == "matched_suite2p"), None)


def _files(path: Path) -> list[Saved]:
    """The file of each plane that a path stands for."""
    if path.is_file():
        saved = _by_name(path) or _by_content(path)
        return [saved] if saved else []
    for folder in path, path / "track2p":
        planes: dict[tuple[str, int], Saved] = {}
        for ending in (*INDICES, FILTERED):
            files = sorted(folder.glob(f"[!.]*_{ending}"), key=lambda file: natural_key(file.name))
            for saved in filter(None, map(_by_name, files)):
                planes.setdefault((saved.prefix, saved.plane), saved)
        if len({prefix for prefix, _ in planes}) > 1:
            raise InputError(f"{folder}: holds several Track2p results. Name one file as `match`.")
        if planes:
            return [planes[key] for key in sorted(planes)]
    return []


def _by_name(path: Path) -> Saved | None:
    found = NAME.fullmatch(path.name)
    return Saved(path, int(found["plane"]), found["kind"], found["prefix"]) if found else None


def _by_content(path: Path) -> Saved | None:
    """A renamed file, known by the tracks that `track_ops.npy` or the files beside it hold."""
    if not (settings := _settings(path.parent)):
        return None
    try:
        entries = _load(path)[0].to_numpy()
    except ValueError:
        return None  # another kind of table, which its own reader judges
    known = [(saved, _load(saved.path)[0].to_numpy()) for saved in _files(path.parent)]
    known += [
        (Saved(path, plane, "match_mat"), np.array(tracks, float))
        for plane, tracks in enumerate(settings.get("all_pl_match_mat", ()))
    ]
    for saved, tracks in known:
        if np.array_equal(entries, tracks, equal_nan=True):
            return saved._replace(path=path)
    same = (saved for saved, tracks in known if _are_same_tracks(entries, tracks))
    return next((saved._replace(path=path, kind="copy") for saved in same), None)


def _are_same_tracks(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two tables differ only in how many other ROIs they count between the matched ones."""
    return pd.DataFrame(first).rank().equals(pd.DataFrame(second).rank())


def _load(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The tracks, and the names of the sessions' folders if they head a text table."""
    if holds_arrays(path) or not is_table(path):
        return read_array(path, None), []
    if len(found := grids(path)) != 1:
        raise InputError(f"{path}: found {len(found)} tables; expected Track2p's one.")
    cells = cells_of(found[0])
    cells = cells.loc[((cells != "").sum(axis=1) > 1).idxmax() :]  # a title fills one cell
    cells = cells.loc[:, cells.iloc[0] != ""]  # without an index that pandas has added
    header, cells = cells.iloc[0].tolist(), cells.iloc[1:]
    cells = cells.set_axis([f"column {column + 1}" for column in cells], axis=1)
    tracks = dict(enumerate(numbers(cells, name) for name in cells))
    return pd.DataFrame(tracks, cells.index), header


def _settings(folder: Path, prefix: str = "") -> dict[str, Any]:
    paths = (folder / f"{each}track_ops.npy" for each in (prefix, ""))
    if not (path := next(filter(Path.is_file, paths), None)):
        return {}
    try:
        return dict(load_npy(path).item())
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{path}: cannot be read ({error.__cause__ or error}), so the curation of the tracks "
            "is unknown. Copy it again, or remove it if no track was rejected in Track2p."
        ) from None


def _indices(saved: Saved, entries: pd.DataFrame) -> np.ndarray | None:
    """The plane's tracks in the file that counts all ROIs, if it has the same sessions."""
    folder, start = saved.path.parent, f"{saved.prefix}plane{saved.plane}_"
    path = next(filter(Path.is_file, (folder / (start + ending) for ending in INDICES)), None)
    tracks = None if path is None else _load(path)[0].to_numpy()
    return tracks if tracks is not None and tracks.shape[1] == entries.shape[1] else None


def _read(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    return [_read_plane(saved, sessions[0].source.options) for saved in _files(path)]


def _read_plane(saved: Saved, options: Reading) -> Matches:
    settings = _settings(saved.path.parent, saved.prefix)
    entries, header = _load(saved.path)
    indices, n_sessions = _indices(saved, entries), entries.shape[1]
    # Positions among all ROIs stay right when labels are edited, and need no probabilities.
    is_filtered = saved.kind == "match_mat"
    if is_filtered and indices is not None and _are_same_tracks(entries.to_numpy(), indices):
        entries, saved = as_entries(indices), saved._replace(kind="suite2p_indices")
    folders = [str(folder) for folder in settings.get("all_ds_path", ())]
    names = [PureWindowsPath(folder).name for folder in folders]
    counts = [planes[saved.plane] for planes in settings.get("all_ds_roi_counter", ())]
    if (header and header != names) or len(names) != n_sessions:  # columns were moved or removed
        folders, names, counts = header, header, []
    # The curation counts the tracks as they were saved, though rows may be sorted or deleted here.
    original = indices if indices is not None and saved.kind == "suite2p_indices" else None
    table = Matches(
        saved.path,
        entries,
        plane=saved.plane,
        header=names,
        folders=folders,
        n_all_rois=[count["len_stat_allcell"] for count in counts],
        only_accepted=settings.get("iscell_thr", 0) is None,
        rejected=_rejected(saved, settings, entries.to_numpy(), original),
    )
    if saved.kind != "match_mat":
        return table if saved.kind == "copy" else table._replace(base=0, among="all")
    if "iscell_thr" not in settings and options.match_threshold is None:
        raise InputError(
            f"{saved.path}: needs `track_ops.npy` beside it. Copy it, or set `match_threshold`."
        )
    return table._replace(
        base=0,
        among="accepted",
        threshold=settings.get("iscell_thr", options.match_threshold),  # if None, by the labels
        n_rois=[count["len_stat_iscell"] for count in counts],
    )


def _rejected(
    saved: Saved, settings: dict[str, Any], tracks: np.ndarray, original: np.ndarray | None
) -> np.ndarray:
    original = tracks if original is None else original
    complete = original[~np.isnan(original).any(axis=1)]
    wrong = complete[_curation(settings, saved.plane, len(complete), saved.path)]
    return (tracks[:, None] == wrong).all(axis=2).any(axis=1)


def _curation(settings: dict[str, Any], plane: int, n_complete: int, path: Path) -> np.ndarray:
    """Which tracks were rejected, among those that were found in every session."""
    wrong = np.asarray(settings.get(f"vector_curation_plane_{plane}", ())) == 0
    if wrong.any() and len(wrong) != n_complete:
        raise InputError(
            f"{path}: has {n_complete} tracks that were found in every session, but the curation "
            f"in `track_ops.npy` is of {len(wrong)}. Use the files of one Track2p run, unedited."
        )
    return wrong if wrong.any() else np.zeros(n_complete, bool)


def _options(path: Path, options: Reading) -> dict[str, object]:
    saved = _files(path)[0]
    if saved.kind == "copy":
        return dict(PLAIN_OPTIONS)
    is_filtered = saved.kind == "match_mat"
    own: dict[str, object] = {"match_base": 0, "match_among": "accepted" if is_filtered else "all"}
    if options.match_variable == "data":  # the one array in its MATLAB file
        own["match_variable"] = None
    # The settings hold images too, so they are opened only to judge a threshold.
    settings = {} if options.match_threshold is None else _settings(saved.path.parent, saved.prefix)
    if settings.get("iscell_thr", options.match_threshold) == options.match_threshold:
        own |= {"match_threshold": None} if is_filtered or settings else {}
    return own


TRACK2P = MatchFormat("Track2p", lambda path, _: bool(_files(path)), _read, _options)
