"""The tables of an NWB file: its trials, and the positions and curation of its ROIs."""

import re
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading, refuse
from corrnet.io.hdf5 import hdf5_array
from corrnet.io.labels import column_name, labels
from corrnet.io.recording import Note, Rois

INVALID = "invalid_times"
FRAME_COUNTER = re.compile("(start|stop|end)_frames?")
TILE_BYTES = 2**23
MAX_COVER = 1 / 3  # of the image; a fuller mask, as from ICA, has its mean at the image's centre
MAX_MASK_VALUES = 2**34  # 16,000 image masks of 1,024 x 1,024 pixels
# Names are in lower case without punctuation. A tool's own verdict comes before later ones.
ACCEPTING = ("iscell", "keep", "isaccepted", "validroi", "accepted", "cellstatus")
REJECTING = ("rejected", "isrejected")
EXCLUSION_LABELS = "exclusionlabels"
# Names that cause a refusal, and are never read.
LIKE_VERDICT = re.compile(r"(is)?valid|accept|reject|exclude|(is)?excluded|(roi)?status|curation")
YES, NO, UNDECIDED = 1, -1, 0
ANSWERS = {"1": YES, "true": YES, "0": NO, "false": NO, "": UNDECIDED}
STATUSES = {"accepted": YES, "rejected": NO, "undecided": UNDECIDED}
MAX_FRAMES = 10**8  # more than a day at 1,000 Hz


def text(item: h5py.HLObject, attribute: str) -> str:
    """An attribute that holds text; empty if it is missing."""
    return str(labels(np.array(item.attrs.get(attribute, "")))[0])


def column_names(table: h5py.Group) -> list[str]:
    """A table's columns, as the file spells them."""
    return [name for name in table.attrs.get("colnames", np.empty(0)).astype("T") if name in table]


def column(table: h5py.Group, name: str) -> np.ndarray | None:
    """One number or text for each row, or None if the column holds something else.

    Where a row holds a list, as under `tags`, its texts are joined by `/`.
    """
    data = table[name]
    is_plain = data.dtype.kind in "fiub" or h5py.check_string_dtype(data.dtype)
    if not is_plain or data.size != len(data) or f"{name}_index_index" in table:
        return None
    values = hdf5_array(data).read().ravel()
    if "elements" in data.attrs:  # an enumeration, whose codes can differ from file to file
        values = hdf5_array(data.file[data.attrs["elements"]]).read()[values]
    if f"{name}_index" not in table or "target" not in table[f"{name}_index"].attrs:
        return values
    ends = table[f"{name}_index"][:].astype(int)
    sizes = np.diff(ends, prepend=0)
    if (sizes == 1).all():
        return values
    if values.dtype.kind not in "fiub":
        return np.array(["/".join(each) for each in np.split(values, ends)[:-1]], str)
    if (sizes > 1).any():
        return None
    filled = np.full(len(ends), np.nan, object)
    filled[sizes == 1] = list(values)  # as objects, so that large whole numbers stay exact
    return filled


def invalid_times(file: h5py.File) -> list[tuple[float, float]]:
    """The seconds that the file marks as not to be used."""
    if (table := file.get(f"intervals/{INVALID}")) is None:
        return []
    starts, stops = table["start_time"][:], table["stop_time"][:]
    if not (np.isfinite(starts) & np.isfinite(stops) & (starts <= stops)).all():
        raise InputError(
            f"{file.filename}: a row of `{INVALID}` lacks a time, or stops before it starts. "
            "Correct it, so that it is clear which trials to leave out."
        )
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def read_intervals(path: Path, name: str | None, *, with_frames: bool = False) -> pd.DataFrame:
    """A table of intervals, with its rows numbered from 1; by default `trials`, or the only one.

    NWB defines a row's times as `start_time` and `stop_time`. A column such as `start_frame` may
    count a monitor's frames, so it is handed on only `with_frames`.
    """
    with reading(path), h5py.File(path) as file:
        tables = _interval_tables(file)
        found = np.array(list(tables), str)
        wanted = name or (str(found[0]) if len(found) == 1 else "trials")
        if wanted not in found:
            raise InputError(
                f"{path}: has no intervals named {wanted!r}; found {found.tolist() or 'none'}. Set "
                "`trials` to the name of its intervals, or to a file with a table of trials."
            )
        table = tables[wanted]
        columns = (
            _images_shown(table)
            if "data" in table and "id" not in table
            else {
                each: column(table, each)
                for each in column_names(table)
                if with_frames or not FRAME_COUNTER.fullmatch(column_name(each))
            }
        )
    frame = pd.DataFrame({each: values for each, values in columns.items() if values is not None})
    names = frame.columns.map(column_name)
    refuse(
        path,
        [
            f"the columns {list(frame.columns[names == each])} of `{wanted}` differ only in case "
            "or punctuation. Rename one, or give the trials in a table of their own."
            for each in names[names.duplicated()].unique()
        ],
    )
    frame.columns, frame.index = names, frame.index + 1
    notes = Note.listing("table", f"not used: the trials are `{wanted}`", found != wanted, found)
    frame.attrs = {"path": path, "notes": notes, "unit": "seconds"}
    return frame


def _interval_tables(file: h5py.File) -> dict[str, h5py.Group]:
    """Whatever could be the trials: the file's intervals, and the stimuli that it presents."""
    tables = {name: each for name, each in file.get("intervals", {}).items() if name != INVALID}
    for name, each in file.get("stimulus/presentation", {}).items():
        if isinstance(each, h5py.Group) and (
            "start_time" in each or text(each, "neurodata_type") == "IndexSeries"
        ):
            tables[f"presentation/{name}" if name in tables else name] = each
    return tables


def _images_shown(series: h5py.Group) -> dict[str, np.ndarray | None]:
    """The onsets and images of an `IndexSeries`, which does not say when an image ends."""
    times = sample_times(series, len(series["data"]))
    # The Allen Institute's -1 for a blank screen wraps around in NWB's unsigned numbers.
    images = series["data"][:].astype(np.int32)
    return {"start_time": times, "stimulus": np.where(images < 0, "", images.astype(str))}


def sample_times(series: h5py.Group, count: int) -> np.ndarray:
    """The seconds of each of the `count` values of a `TimeSeries`."""
    stamps, start = series.get("timestamps"), series.get("starting_time")
    if count <= MAX_FRAMES:
        if stamps is not None and stamps.size == count:
            return stamps[:].ravel()
        if stamps is None and start is not None and start.attrs.get("rate", 0) > 0:
            return start[()] + np.arange(count) / float(start.attrs["rate"])
    raise InputError(
        f"{series.file.filename}: `{series.name}` has {count:,} values and "
        f"{0 if stamps is None else stamps.size:,} timestamps; expected at most {MAX_FRAMES:,} "
        "values, and a rate or else timestamps, one for each. Write it again."
    )


def centres(table: h5py.Group) -> np.ndarray | None:
    """The mean position of each ROI's pixels (row, axis); NaN if the mask shows no place."""
    name = next(
        (each for each in ("pixel_mask", "image_mask", "voxel_mask") if each in table), None
    )
    if name is None:
        return None
    if np.prod(table[name].shape, dtype=float) > MAX_MASK_VALUES:
        raise InputError(
            f"{table.file.filename}: its `{name}` has the shape {table[name].shape}; the limit is "
            f"{MAX_MASK_VALUES:,} values. Write it again with pixel masks, or with fewer ROIs."
        )
    if name == "image_mask":
        totals = _image_totals(table[name])
        is_dense = totals[:, 0] > MAX_COVER * np.prod(table[name].shape[1:])
        if is_dense.all():
            return None
        totals[is_dense] = 0
    else:
        totals = _listed_totals(table[name], table[f"{name}_index"][:].astype(int))
    return totals[:, 1:] / np.where(totals[:, :1], totals[:, :1], np.nan)


def _listed_totals(masks: h5py.Dataset, ends: np.ndarray) -> np.ndarray:
    """Each ROI's number of pixels and their summed coordinates, from one list of all pixels."""
    fields = masks.dtype.names
    totals = np.zeros((len(ends), len(fields) if fields else masks.shape[1]))
    totals[:, 0] = sizes = np.diff(ends, prepend=0)
    for first, block in hdf5_array(masks).blocks():
        stops = (ends - first).clip(0, len(block))
        starts = (ends - sizes - first).clip(0, len(block))
        present = starts < stops
        *coordinates, _weight = [block[each] for each in fields] if fields else block.T
        for axis, values in enumerate(coordinates, 1):
            totals[present, axis] += np.add.reduceat(values, starts[present], dtype=float)
    return totals


def _image_totals(masks: h5py.Dataset) -> np.ndarray:
    """The same from an image for each ROI."""
    totals = np.zeros((len(masks), masks.ndim))
    for corner, tile in _tiles(masks):
        inside = tile if tile.dtype == bool else tile != 0
        # Most lines of a mask are empty, and finding the others is quicker than summing them all.
        rois, *lines = np.nonzero(inside.any(axis=-1))
        inside = inside[rois, *lines]
        counts = inside.sum(axis=1)
        sums = [counts * (line + start) for line, start in zip(lines, corner[1:-1], strict=True)]
        sums.append(inside @ np.arange(corner[-1], corner[-1] + inside.shape[1], dtype=float))
        np.add.at(totals, corner[0] + rois, np.column_stack([counts, *sums]))
    return totals


def _tiles(masks: h5py.Dataset) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Blocks of whole chunks with their corners, so that no chunk is unpacked twice."""
    if not masks.chunks:  # in one piece, which is mapped and not copied
        for first, block in hdf5_array(masks).blocks():
            yield (first, *[0] * (masks.ndim - 1)), block
        return
    shape = list(masks.chunks)
    for axis in reversed(range(masks.ndim)):
        room = max(TILE_BYTES // (int(np.prod(shape)) * masks.dtype.itemsize), 1)
        shape[axis] = max(min(shape[axis] * room, masks.shape[axis]), 1)
    for corner in product(*map(range, [0] * masks.ndim, masks.shape, shape)):
        yield corner, masks[tuple(map(slice, corner, np.add(corner, shape)))]


class Curation(NamedTuple):
    """What tables of ROIs say of each of their rows."""

    columns: list[str]
    accepted: np.ndarray  # by the first column, which is the one that a match table would count
    disputed: np.ndarray  # accepted by it, and rejected by another
    undecided: np.ndarray
    probability: np.ndarray | None

    def mark(self, rois: Rois, rows: np.ndarray) -> None:
        """Give `rois`, which are these rows, their verdicts, if there are any."""
        rois.accepted = self.accepted[rows] if self.columns else None
        rois.probability = None if self.probability is None else self.probability[rows]


def curation_of(*tables: h5py.Group) -> Curation:
    """The verdicts on the rows of these tables of ROIs. A row that no column rejects is a cell."""
    names, votes, probabilities = zip(*map(_verdicts, tables), strict=True)
    accepted = np.concatenate([each[0] != NO for each in votes])
    rejected = np.concatenate([(each == NO).any(axis=0) for each in votes])
    undecided = np.concatenate([(each == UNDECIDED).all(axis=0) for each in votes])
    is_rated = all(each is not None for each in probabilities)
    probability = np.concatenate(probabilities) if is_rated else None
    columns = list(dict.fromkeys(chain(*names)))
    return Curation(columns, accepted, accepted & rejected, undecided, probability)


def _verdicts(table: h5py.Group) -> tuple[list[str], np.ndarray, np.ndarray | None]:
    """The columns that judge a table's ROIs, their votes (column, ROI), and any probabilities."""
    keys = {name: column_name(name).replace("_", "") for name in column_names(table)}
    path = table.file.filename
    if alike := [name for name in keys if LIKE_VERDICT.fullmatch(keys[name])]:
        raise InputError(
            f"{path}: the ROI table's `{alike[0]}` may say which ROIs are cells. If so, rename it "
            f"`accepted` or `rejected`, with 1 or 0 in each row; if not, `note_{alike[0]}`."
        )
    votes, used, probability = dict[str, np.ndarray](), [], None
    for key in (*ACCEPTING, *REJECTING, EXCLUSION_LABELS):
        for name in (name for name in keys if keys[name] == key):
            if key == "iscell" and table[name].size == 2 * len(table["id"]):
                values, probability = table[name][:].reshape(-1, 2).T
            else:
                values = column(table, name)
            votes[name if key in votes else key] = _votes(values, key, f"{path}: `{name}`")
            used.append(name)
    _join_lists(votes)
    return used, np.array([*votes.values()] or [np.full(len(table["id"]), YES)]), probability


def _votes(values: np.ndarray | None, key: str, where: str) -> np.ndarray:
    words = np.char.lower(labels(values)) if values is not None else np.array(["a list"])
    if key == EXCLUSION_LABELS:
        return np.where(np.isin(words, ["", "[]", "none"]), YES, NO)
    sign = -1 if key in REJECTING else 1
    known = {word: sign * vote for word, vote in ANSWERS.items()} | STATUSES
    if unknown := sorted(set(words.tolist()) - set(known)):
        raise InputError(
            f"{where}, which says whether an ROI is a cell, holds {unknown[:4]}; expected 1 or 0, "
            "true or false, or `accepted` or `rejected`. Correct the column, or rename it."
        )
    return np.array([known[word] for word in words], int)


def _join_lists(votes: dict[str, np.ndarray]) -> None:
    """`accepted` beside `rejected` are two lists of a person's decisions, and may be empty.

    CaImAn always writes both, and its `keep` counts only until someone has accepted an ROI.
    """
    for accepted, rejected in ("accepted", "rejected"), ("isaccepted", "isrejected"):
        if accepted in votes and rejected in votes:
            votes[rejected] = np.minimum(votes[rejected], UNDECIDED)
            if (votes[accepted] == YES).any():
                votes.pop("keep", None)
                continue
            del votes[accepted]
            if "keep" in votes:
                votes["keep"] = np.where(votes[rejected] == NO, NO, votes["keep"])
