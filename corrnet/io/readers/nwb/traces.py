"""The traces of an NWB file: each plane with its clock and its neuropil."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import h5py
import numpy as np

from corrnet.errors import InputError, refuse
from corrnet.io.containers import StoredArray
from corrnet.io.containers.hdf5 import has_values, hdf5_array
from corrnet.io.labels import labels
from corrnet.io.readers import caiman, suite2p
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.readers.nwb.rois import rois_of, unused_rois
from corrnet.io.readers.nwb.series import (
    PLANE,
    Series,
    groups_in,
    named,
    neuropil_of,
    planes_of,
    scaled_array,
    series_in,
)
from corrnet.io.readers.nwb.tables import invalid_times, read_intervals, text
from corrnet.io.recording import Plane, Source, Traces
from corrnet.study import size_problems

MAX_FRAMES = 10**8  # more than a day at 1,000 Hz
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
        traces.read_intervals = partial(read_intervals, path)
        traces.applied = applied | {"variable": "; ".join(each.name for each in chosen)}
        traces.applied |= _signal(chosen[0], tool)
        _add_neuropil(traces, chosen, found, source, time_first)
        if is_export:
            _drop_padding(planes, chosen, found)
        elif tool == "CaImAn" and not options.variable:
            _add_residuals(traces, chosen)
    return traces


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
    if (times := group.get("timestamps")) is not None:
        if times.size != n_frames:
            raise InputError(
                f"{series.path}: `{series.name}` has {n_frames} frames but {times.size} "
                "timestamps; expected one for each. Write it again."
            )
        plane.times = times[:].ravel()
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


def _vectors(groups: dict[str, h5py.Group]) -> Iterator[tuple[str, StoredArray]]:
    """The arrays that could be the frames' times, such as a recorded frame clock."""
    for group in groups.values():
        for member in "timestamps", "data":
            if has_values(data := group.get(member)) and data.ndim == 1:
                yield f"{group.name[1:]}/{member}".replace("/", "."), hdf5_array(data)


OPTIONS = CUTTING | {"variable", "axes", "neuropil", "neuropil_variable", "id_column"}
NWB = Format("NWB", _recognises, _read, OPTIONS)
