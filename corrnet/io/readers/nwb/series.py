"""The series of an NWB file: which are the planes of one signal, and what each holds."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from corrnet.errors import InputError, refuse
from corrnet.io.containers import StoredArray
from corrnet.io.containers.hdf5 import has_values, hdf5_array
from corrnet.io.labels import natural_key
from corrnet.study import size_problems

PLANE = re.compile(r"[_ -]?(?:plane|depth|fov|slice)[_ -]?(\d+)", re.I)
CHANNEL = re.compile(r"ch(?:an|annel)?[_ -]?(\d+)", re.I)
OCCASION = re.compile(r"(?:day|session|run|trial|block)[_ -]?(\d+)", re.I)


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
        name = PLANE.sub("", self.name.split("/", 1)[-1])
        return re.sub(r"[_ -]?\d+(?=/|$)", "", name).strip("/")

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
    if any(one.shares_rois(other) for one, other in combinations(chosen, 2)):
        exact = [each for each in chosen if PLANE.sub("", each.name).endswith(f"/{wanted}")]
        if exact and len(exact) < len(chosen):  # the name of a series, and of its container too
            chosen = exact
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
    others = [each for each in candidates if each is not series]
    fitting = [
        each
        for each in others
        if each.table == series.table and np.isin(series.rows, each.rows).all()
    ] or [
        each  # the neuropil's masks can have a table of their own, row for row
        for each in others
        if each.table.get("imaging_plane") == series.table.get("imaging_plane")
        and np.array_equal(each.rows, series.rows)
        and not each.is_background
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
