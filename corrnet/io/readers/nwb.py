"""NWB 2 files, read as plain HDF5, so that a file needs none of the extensions that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from corrnet.errors import InputError, refuse
from corrnet.io.hdf5 import has_values, hdf5_array
from corrnet.io.labels import column_name, labels, natural_key
from corrnet.io.readers import caiman, suite2p
from corrnet.io.readers.nwb_tables import (
    MAX_FRAMES,
    Curation,
    centres,
    column,
    column_names,
    curation_of,
    invalid_times,
    read_intervals,
    sample_times,
    text,
)
from corrnet.io.recording import CUTTING, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.study import size_problems

PLANE = re.compile(r"[_ -]?(?:plane|depth|fov|slice)[_ -]?(\d+)", re.I)
CHANNEL = re.compile(r"ch(?:an|annel)?[_ -]?(\d+)", re.I)
OCCASION = re.compile(r"(?:day|session|run|trial|block)[_ -]?(\d+)", re.I)
MAX_PADDING = 64  # frames; the planes of one run differ by a frame for each movie file at most
# The first pattern that fits a series' name gives its signal, as the tools' own readers call it.
SIGNALS = {
    "deconv|event|spik|spks": "spks",
    r"d_?f_?(over)?_?f": "DfOverF",
    "neuropil": "Fneu",
    "denoised": "C",
    "corrected": "corrected F",
    "^fluorescence": "F",
}


class Series:
    """A `RoiResponseSeries`, or an extension's like it. Its `name` is `module/container/series`."""

    def __init__(self, name: str, group: h5py.Group, path: Path) -> None:
        self.name, self.group, self.path = name, group, path
        self.table = group["rois"].file[group["rois"].attrs["table"]]

    @cached_property
    def rows(self) -> np.ndarray:
        """Its ROIs, as positions in their table; these are not the table's ids."""
        refuse(self.path, size_problems((1, max(len(self.group["rois"]), 1), 1, 1)))
        rows, n_rows = self.group["rois"][:].astype(int), len(self.table["id"])
        if ((rows < 0) | (rows >= n_rows)).any() or len(set(rows)) < len(rows):
            raise InputError(
                f"{self.path}: `{self.name}` names the rows {rows[:8].tolist()}... of a table of "
                f"{n_rows} ROIs; expected positions from 0, each once, and not ids. Write it again."
            )
        return rows

    @property
    def kind(self) -> str:
        """Its name without the module and the plane, which the planes of one signal share."""
        return PLANE.sub("", self.name.split("/", 1)[-1]).strip("/")

    @property
    def channel(self) -> tuple[list[str], list[str]]:
        """What tells colour channels apart: a number in the name, and the emitted wavelengths."""
        members = self.table.get("imaging_plane", {}).values()
        optics = [each for each in members if isinstance(each, h5py.Group)]
        emitted = [str(each["emission_lambda"][()]) for each in optics if "emission_lambda" in each]
        return CHANNEL.findall(self.name), emitted

    @property
    def is_background(self) -> bool:
        """Whether its ROIs are components of the background, as CaImAn's, and no cells."""
        return "background" in f"{self.name} {self.table.name}".lower()

    def is_named(self, wanted: str) -> bool:
        """Whether `wanted` is any run of the parts of its path, with or without the plane."""
        names = [f"/{self.name}/", f"/{PLANE.sub('', self.name)}/", f"{self.group.name}/"]
        if PLANE.search(self.name):  # NeuroConv's `NeuropilChan1Plane0`
            names.append(CHANNEL.sub("", names[1]))
        if "*" in wanted:
            return any(fnmatchcase(name, f"*/{wanted.strip('/')}/*") for name in names)
        return any(f"/{wanted.strip('/')}/" in name for name in names)

    def shares_rois(self, other: "Series") -> bool:
        """Whether an ROI is in both."""
        return self.table == other.table and bool(np.isin(self.rows, other.rows).any())

    def values(self, time_first: bool = True) -> StoredArray:
        """(ROI, frame) in the stated unit. `time_first` decides only if the shape cannot."""
        data, n_rois = self.group.get("data"), len(self.rows)
        if not has_values(data):
            raise InputError(
                f"{self.path}: the values of `{self.name}` are not in this file. Export it again "
                "with its data, and no links."
            )
        shape = (*data.shape, 1)[:2]
        if data.ndim > 2 or n_rois not in shape or data.dtype.kind not in "fiub":
            raise InputError(
                f"{self.path}: `{self.name}` has the shape {data.shape}, but {n_rois} ROIs; "
                "expected a number for each frame and ROI. Write it again."
            )
        array = scaled_array(data)
        is_time_first = time_first if shape[0] == shape[1] else shape[1] == n_rois
        return array.T if is_time_first else array


@dataclass(kw_only=True)
class SelectedRois(Rois):
    """The ROIs of series that hold only some rows of their table, or hold them in another order."""

    table: Rois
    columns: np.ndarray  # where each of the table's rows is in the series, or -1


def _recognises(source: Source) -> bool:
    if not (source.path.is_file() and h5py.is_hdf5(source.path)):
        return False
    with h5py.File(source.path) as file:
        return isinstance(file.attrs.get("nwb_version"), str | bytes) and (
            text(file, "neurodata_type") == "NWBFile"
        )


def _read(source: Source) -> Traces:
    """The planes of one signal, in its stated unit."""
    path, options = source.path, source.options
    with h5py.File(path) as file:
        groups = dict(groups_in(file))
        found = series_in(groups, path)
        is_export = _is_suite2p_export(file)
        usual = is_export and any(each.is_named("Fluorescence") for each in found)
        chosen = planes_of(found, options.variable or ("Fluorescence" if usual else None), path)
        refuse(path, size_problems((1, sum(len(each.rows) for each in chosen), 1, 1)))
        tool = _tool(chosen[0])
        time_first = _is_time_first(chosen, source)
        planes = [_plane(each, tool, time_first) for each in chosen]
        rois, notes, applied = rois_of(chosen, found, source, from_suite2p=tool == "Suite2p")
        traces = Traces(planes, rois, invalid=invalid_times(file), arrays=dict(_vectors(groups)))
        traces.notes = notes + unused_rois(chosen, found, groups)
        with_frames = bool(options.onset) or options.unit == "frames"
        traces.read_intervals = partial(read_intervals, path, with_frames=with_frames)
        traces.series = dict(_covariates(groups, source))
        traces.applied = applied | {"variable": "; ".join(each.name for each in chosen)}
        traces.applied |= _signal(chosen[0], tool)
        _add_neuropil(traces, chosen, found, source, time_first)
        if is_export:
            _drop_padding(planes, chosen, found)
        elif tool == "CaImAn" and not options.variable:
            _add_residuals(traces, chosen)
    return traces


def groups_in(file: h5py.File) -> Iterator[tuple[str, h5py.Group]]:
    """Each group that can hold results, once, named from below `processing` or its like."""
    seen = set()

    def below(group: h5py.Group, prefix: str) -> Iterator[tuple[str, h5py.Group]]:
        for name in group:
            is_alias = isinstance(group.get(name, getlink=True), h5py.SoftLink)
            if (
                not is_alias
                and isinstance(item := group.get(name), h5py.Group)
                and item not in seen
            ):
                seen.add(item)
                yield prefix + name, item
                yield from below(item, f"{prefix}{name}/")

    for top in "processing", "acquisition", "analysis":
        if top in file:
            yield from below(file[top], "" if top == "processing" else f"{top}/")


def series_in(groups: dict[str, h5py.Group], path: Path) -> list[Series]:
    """Every series of ROIs' activity, in natural order; known by its members, not by its type."""
    found = []
    for name in sorted(groups, key=natural_key):
        rois, data = groups[name].get("rois"), groups[name].get("data")
        if rois is None or "table" not in rois.attrs:
            continue
        # The Allen Institute keeps one number for each ROI, such as `RMSE`, as a series too.
        if len(rois) and not (len(rois) > 1 and data is not None and data.shape == rois.shape):
            found.append(Series(name, groups[name], path))
    return found


def named(found: list[Series], wanted: str | None, path: Path, option: str) -> list[Series]:
    """The series that an option names, or all if it is unset; the background only if it must."""
    chosen = [each for each in found if wanted is None or each.is_named(wanted)]
    if not found:
        raise InputError(
            f"{path}: holds no `RoiResponseSeries`, in which NWB keeps the traces of ROIs. Name "
            "the file that has the segmented cells."
        )
    if not chosen:
        raise InputError(
            f"{path}: `{option}` is {wanted!r}, but it has the series {_names(found)}; set "
            f"`{option}` to one of them."
        )
    return [each for each in chosen if not each.is_background] or chosen


def planes_of(found: list[Series], wanted: str | None, path: Path) -> list[Series]:
    """The series that `variable` names, which must be the planes of one signal."""
    chosen = named(found, wanted, path, "variable")
    pairs = list(combinations(chosen, 2))
    if any(one.shares_rois(other) for one, other in pairs):
        raise InputError(
            f"{path}: found {_names(chosen)}, of which some have the same ROIs; set `variable` to "
            "name one signal, by its container or its series. Without a plane's number, a name "
            "stands for all planes."
        )
    if "*" not in (wanted or "") and not all(_are_planes(*pair) for pair in pairs):
        raise InputError(
            f"{path}: found {_names(chosen)}, which could be planes, or else channels or analyses "
            "of the same cells; set `variable` to name just one, or to a name with a `*` to join "
            "all that fit it as planes."
        )
    return chosen


def neuropil_of(series: Series, candidates: list[Series], time_first: bool) -> StoredArray:
    """The neuropil of a series' ROIs, from the one candidate that has them all."""
    fitting = [
        each
        for each in candidates
        if each is not series
        and each.table == series.table
        and np.isin(series.rows, each.rows).all()
    ]
    if len(fitting) != 1:
        problem = "several series" if fitting else "other ROIs than the traces', or no other series"
        raise InputError(
            f"{series.path}: the neuropil {_names(candidates)} has {problem} for `{series.name}`. "
            "Set `neuropil_variable` to the one series that has its ROIs."
        )
    values, rows = fitting[0].values(time_first), fitting[0].rows
    if not np.array_equal(rows, series.rows):
        order = rows.argsort()
        values = _of_rois(values, order[np.searchsorted(rows, series.rows, sorter=order)])
    if values.shape != (shape := series.values(time_first).shape):
        raise InputError(
            f"{series.path}: `{fitting[0].name}` has {values.shape[1]} frames and `{series.name}` "
            f"{shape[1]}; expected the same. Check `neuropil_variable`."
        )
    return values


def scaled_array(data: h5py.Dataset) -> StoredArray:
    """A series' data with two axes, and with its `conversion` and `offset` applied."""
    stored = hdf5_array(data)
    scale, offset = float(data.attrs.get("conversion", 1)), float(data.attrs.get("offset", 0))

    def rows(part: Any) -> np.ndarray:
        values = stored.rows(part)
        values = values[:, None] if values.ndim == 1 else values
        return values if (scale, offset) == (1, 0) else values.astype(float) * scale + offset

    return stored._replace(shape=(*stored.shape, 1)[:2], rows=rows)


def _of_rois(values: StoredArray, rois: np.ndarray) -> StoredArray:
    if not values.reversed:
        return StoredArray.of(values.read()[rois])
    shape = len(rois), values.shape[1]
    return values._replace(shape=shape, rows=lambda part: values.rows(part)[:, rois])


def _are_planes(one: Series, other: Series) -> bool:
    """Whether two series with different ROIs are one signal of different cells."""
    is_segmented_twice = (
        one.table != other.table
        and one.table.get("imaging_plane") == other.table.get("imaging_plane")
        and PLANE.findall(one.name + one.table.name) == PLANE.findall(other.name + other.table.name)
    )
    first, second = (
        (each.kind, each.channel, OCCASION.findall(each.name)) for each in (one, other)
    )
    return first == second and not is_segmented_twice


def _names(series: list[Series]) -> list[str]:
    return [each.name for each in series]


def _is_suite2p_export(file: h5py.File) -> bool:
    return labels(np.array(file["session_description"][()]))[0] == "suite2p_proc"


def _tool(series: Series) -> str | None:
    """The tool that found the ROIs, as its own export or NeuroConv describes them."""
    description = text(series.table, "description").lower()
    if "suite2p" in description or _is_suite2p_export(series.group.file):
        return "Suite2p"
    return "CaImAn" if re.search("caiman|cnmf_rois", description) else None


def _signal(series: Series, tool: str | None) -> dict[str, str]:
    name = series.kind.lower()
    if text(series.group.parent, "neurodata_type") == "DfOverF":
        name += "/dff"
    signal = next((each for pattern, each in SIGNALS.items() if re.search(pattern, name)), None)
    if tool == "CaImAn" and signal:
        raw = "C" if text(series.table, "description") == "CNMF_ROIs" else "C + YrA"
        signal = {"F": raw, "spks": "S", "DfOverF": "F_dff"}.get(signal, signal)
    return {"signal": signal} if signal else {}


def _is_time_first(chosen: list[Series], source: Source) -> bool:
    """The standard puts time first. A row's own `axes` must fit, and decide for square data."""
    axes = source.options.axes
    if "axes" not in source.typed or not axes:
        return True
    for each in chosen:
        shape = (*each.group["data"].shape, 1)[:2]
        if set(axes) != {"neuron", "time"} or shape[axes.index("neuron")] != len(each.rows):
            raise InputError(
                f"{source.path}: `axes` is `{' '.join(axes)}`, but `{each.name}` has the shape "
                f"{shape} and {len(each.rows)} ROIs. An NWB file tells its own axes; unset `axes`."
            )
    return axes[0] == "time"


def _plane(series: Series, tool: str | None, time_first: bool) -> Plane:
    plane, group = Plane(series.values(time_first)), series.group
    if (n_frames := plane.values.shape[1]) > MAX_FRAMES:
        raise InputError(
            f"{series.path}: `{series.name}` has {n_frames:,} frames; the limit is "
            f"{MAX_FRAMES:,}. Split the recording."
        )
    default = {"Suite2p": suite2p.DEFAULT_RATE, "CaImAn": caiman.DEFAULT_RATE}.get(tool or "")
    if group.get("timestamps") is not None:
        plane.times = sample_times(group, n_frames)
        # CaImAn's export makes up its timestamps from the rate.
        if default and n_frames > 1 and np.allclose(np.diff(plane.times), 1 / default, 1e-7, 0):
            plane.rate, plane.start, plane.times = default, float(plane.times[0]), None
    elif (start := group.get("starting_time")) is not None:
        rate = float(start.attrs.get("rate", np.nan))
        plane.rate, plane.start = rate if 0 < rate < np.inf else None, float(start[()])
    plane.rate_is_default = default is not None and plane.rate == default
    return plane


def _add_neuropil(
    traces: Traces, chosen: list[Series], found: list[Series], source: Source, time_first: bool
) -> None:
    """Only if asked: no NWB file records the share, or whether it was subtracted already."""
    name = source.options.neuropil_variable
    if name:
        own = named(found, name, source.path, "neuropil_variable")
    else:
        own = [
            each
            for each in found
            if "neuropil" in each.kind.lower()
            and any(each.shares_rois(plane) and each.channel == plane.channel for plane in chosen)
        ]
        if not own or traces.applied.get("signal") != "F":
            return
        if not source.options.variable and _is_suite2p_export(chosen[0].group.file):
            traces.neuropil_share = None  # its fluorescence is raw, so the user is asked
        elif not (source.options.neuropil and _tool(chosen[0]) == "Suite2p"):
            traces.applied["neuropil_not_subtracted"] = "; ".join(each.name for each in own)
            return
    for plane, series in zip(traces.planes, chosen, strict=True):
        plane.neuropil = neuropil_of(series, own, time_first)
    traces.applied["neuropil_variable"] = "; ".join(each.name for each in own)


def _drop_padding(planes: list[Plane], chosen: list[Series], found: list[Series]) -> None:
    """Suite2p fills planes that have fewer frames with zeros, which its fluorescence never is."""
    for plane, series in zip(planes, chosen, strict=True):
        raw = [each for each in found if each.is_named("Fluorescence") and each.shares_rois(series)]
        if not raw or "voxel_mask" not in series.table:
            continue
        data, rows = raw[0].group["data"], raw[0].rows
        if PLANE.search(series.name):
            is_zero = data[-MAX_PADDING:].reshape(-1, len(rows)).T == 0
        else:  # up to version 0.11, one series holds all planes, with the ROIs first
            is_zero = data[:, -MAX_PADDING:] == 0
        is_zero = is_zero[~is_zero.all(axis=1)]  # a dead ROI says nothing
        padding = int(is_zero[:, ::-1].argmin(axis=1).max(initial=0))
        plane.values = _first_frames(plane.values, plane.values.shape[1] - padding)
        if plane.neuropil:
            plane.neuropil = _first_frames(plane.neuropil, plane.values.shape[1])


def _first_frames(values: StoredArray, n_frames: int) -> StoredArray:
    def rows(part: Any) -> np.ndarray:
        if not values.reversed:
            return values.rows(part)[:, :n_frames]
        frames = range(n_frames)[slice(None) if part is ... else part]
        return values.rows(slice(frames.start, frames.stop))

    return values._replace(shape=(values.shape[0], n_frames), rows=rows)


def _add_residuals(traces: Traces, chosen: list[Series]) -> None:
    """`C + YrA`, as from CaImAn's own file: denoising alone would smooth the trial noise."""
    residuals = [each.group.parent.parent.get("residuals/data") for each in chosen]
    if any(data is None for data in residuals):
        return
    for plane, data in zip(traces.planes, residuals, strict=True):
        plane.values = _summed(plane.values, scaled_array(data).T)
    traces.applied["signal"] = "C + YrA"


def _summed(one: StoredArray, other: StoredArray) -> StoredArray:
    if (one.shape, one.reversed) != (other.shape, other.reversed):
        raise ValueError(f"its traces are {one.shape} and their residuals {other.shape}")
    return one._replace(rows=lambda part: one.rows(part) + other.rows(part))


def _covariates(
    groups: dict[str, h5py.Group], source: Source
) -> Iterator[tuple[str, tuple[np.ndarray, np.ndarray]]]:
    """The times and values of each `TimeSeries` that `covariates` names by the end of its path."""
    for wanted in source.options.covariates:
        parts = [column_name(part) for part in wanted.strip("/").split("/")]
        found = [
            group
            for group in groups.values()
            if [*map(column_name, group.name.split("/")[-len(parts) :])] == parts
            and has_values(data := group.get("data"))
            and data.dtype.kind in "fiub"
            and data.shape[1:] in ((), (1,))
        ]
        if len(found) > 1:
            raise InputError(
                f"{source.path}: the covariate `{wanted}` could be any of "
                f"{[each.name[1:] for each in found]}. Give one of these under `covariates`."
            )
        for group in found:
            times = sample_times(group, len(group["data"]))
            yield wanted, (times, scaled_array(group["data"]).read().ravel().astype(float))


def _vectors(groups: dict[str, h5py.Group]) -> Iterator[tuple[str, StoredArray]]:
    """The arrays that could be the frames' times, such as a recorded frame clock."""
    for group in groups.values():
        for member in "timestamps", "data":
            if has_values(data := group.get(member)) and data.ndim == 1:
                yield f"{group.name[1:]}/{member}".replace("/", "."), hdf5_array(data)


def rois_of(
    chosen: list[Series], found: list[Series], source: Source, *, from_suite2p: bool
) -> tuple[Rois, list[Note], dict[str, str]]:
    """The ROIs of all planes, with notes on them and the columns that were used."""
    tables = list(dict.fromkeys(each.table for each in chosen))
    rows = _rows_among(tables, chosen)
    rois = Rois({number: len(each.rows) for number, each in enumerate(chosen)})
    positions = [each for table in tables if (each := centres(table)) is not None]
    if len(positions) == len(tables) and len({each.shape[1] for each in positions}) == 1:
        rois.position = np.concatenate(_side_by_side(positions, tables))[rows]
    if from_suite2p:
        _number_planes(rois, chosen)

    name = source.options.id_column
    ids = np.concatenate([_ids(table, name or "id", source) for table in tables])[rows]
    applied = {"id_column": name} if name else {}
    if name:
        rois.ids, rois.names, rois.names_are_matched = ids, ids, True
    elif len(set(ids)) == len(ids):  # each table counts for itself
        rois.names = ids

    curation = curation_of(*tables)
    rois = _with_table(rois, rows, found, tables, curation)
    if not (columns := ", ".join(curation.columns)):
        return rois, [], applied
    curation.mark(rois, rows)
    if (disputed := curation.disputed[rows]).any():
        if source.options.match_among == "accepted":
            raise InputError(
                f"{source.path}: its columns {columns} disagree on which ROIs are cells, so it is "
                "unclear which the match table counts. Make the table count all ROIs."
            )
        rois.left_out[f"the columns {columns} disagree on whether it is a cell"] = disputed
    undecided = curation.undecided[rows]
    notes = Note.listing("ROI", "kept, though neither accepted nor rejected as a cell", undecided)
    return rois, notes, applied | {"curation": columns}


def _rows_among(tables: list[h5py.Group], series: list[Series]) -> np.ndarray:
    """The series' ROIs, as positions among the rows of all these tables."""
    firsts = np.cumsum([0, *(len(table["id"]) for table in tables)])
    return np.concatenate([firsts[tables.index(each.table)] + each.rows for each in series])


def _with_table(
    rois: Rois, rows: np.ndarray, found: list[Series], tables: list[h5py.Group], curation: Curation
) -> Rois:
    """The ROIs with their tables' rows, if a match table would count those differently."""
    places = np.full(len(curation.accepted), -1)
    places[rows] = np.arange(len(rows))
    is_counted = np.ones(len(places), bool)
    for each in found:  # planes can share a table, and each is counted by itself
        if each.table in tables and PLANE.search(each.name):
            own = _rows_among(tables, [each])
            is_counted[own] &= (places[own] >= 0).any()
    if np.array_equal(columns := places[is_counted], np.arange(len(rois))):
        return rois
    table = Rois({min(rois.planes): len(columns)}, has_plane_numbers=rois.has_plane_numbers)
    curation.mark(table, is_counted)
    return SelectedRois(**vars(rois), table=table, columns=columns)


def unused_rois(
    chosen: list[Series], found: list[Series], groups: dict[str, h5py.Group]
) -> list[Note]:
    """The series that have ROIs which are not read, and the ROIs that are in no series."""

    def among(table: h5py.Group, series: list[Series]) -> np.ndarray:
        rows = [each.rows for each in series if each.table == table]
        return np.isin(np.arange(len(table["id"])), np.concatenate([[], *rows]))

    notes = Note.listing(
        "series",
        "not read: it has other ROIs than those that `variable` names",
        np.array([not among(each.table, chosen)[each.rows].all() for each in found]),
        np.array([each.name for each in found]),
    )
    for name, table in groups.items():
        if "id" in table and ("imaging_plane" in table or any(table == own.table for own in found)):
            reason = f"no series holds its trace (rows of `{name}`)"
            notes += Note.listing("ROI", reason, ~among(table, found))
    return notes


def _ids(table: h5py.Group, wanted: str, source: Source) -> np.ndarray:
    """As text, so that those of 64 bits stay exact whatever type another plane's have."""
    found = ["id", *column_names(table)]
    alike = [each for each in found if column_name(each) == column_name(wanted)]
    names = [wanted] if wanted in found else alike
    if len(names) != 1 or (values := column(table, names[0])) is None:
        raise InputError(
            f"{source.path}: the ROI table has {found}; `id_column` is {wanted!r}. Set it to a "
            "column with one id for each ROI."
        )
    return labels(values)


def _number_planes(rois: Rois, chosen: list[Series]) -> None:
    """Suite2p's plane is in a series' name, or else in the third coordinate of its masks."""
    planes = None
    if rois.position is not None and rois.position.shape[1] == 3:
        rois.position, planes = rois.position[:, :2], rois.position[:, 2]
    if all(numbers := [PLANE.findall(each.name) for each in chosen]):
        planes = np.repeat([int(each[-1]) for each in numbers], list(rois.planes.values()))
    if planes is not None and (np.diff(planes, prepend=0) >= 0).all():
        rois.planes = {int(number): len(list(own)) for number, own in groupby(planes)}
        rois.has_plane_numbers = True


def _side_by_side(positions: list[np.ndarray], tables: list[h5py.Group]) -> list[np.ndarray]:
    """Pixels counted from the first plane's corner, if the file says where each plane lies."""
    origins, spacings = (
        [table.get(f"imaging_plane/{name}") for table in tables]
        for name in ("origin_coords", "grid_spacing")
    )
    if any(each is None for each in origins + spacings):
        return positions
    units = {str(each.attrs.get("unit")) for each in origins + spacings}
    if len(units) > 1 or not all((each[:2] > 0).all() for each in spacings):
        return positions
    for own, origin, spacing in zip(positions, origins, spacings, strict=True):
        own[:, :2] = (own[:, :2] * spacing[:2] + (origin[:2] - origins[0][:2])) / spacings[0][:2]
    return positions


OPTIONS = CUTTING | {"variable", "axes", "neuropil", "neuropil_variable", "id_column"}


NWB = Format("NWB", _recognises, _read, OPTIONS)
