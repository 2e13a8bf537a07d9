"""Minian's results, whose axes have names and whose ROIs, called units, have ids."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.errors import InputError, reading
from corrnet.io.containers import arrays_in, kind_of
from corrnet.io.days import date_readings, day_number
from corrnet.io.labels import labels, natural_key
from corrnet.io.netcdf import open_netcdf
from corrnet.io.readers.arrays import at_frames, name_rois, split_variable
from corrnet.io.recording import CUTTING, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.trials.clock import frame_times
from corrnet.study import MAX_VALUES, spelling

STORES = ("C", "S", "YrA", "A")
AXES = {"unit_id": "neuron", "frame": "time"}
OWNERS = {"animal": "mouse", "mouse": "mouse", "field": "field"}
DISCARDED = -1
UNITS_AT_ONCE = 16  # footprints are whole images


def is_minian(path: Path) -> bool:
    """Whether a file or folder holds arrays with Minian's axes."""
    if path.is_dir():
        return bool(stores_at(path))
    return kind_of(path) in ("hdf5", "netcdf") and any(
        {"unit_id", "frame"} <= set(each.axes) for each in arrays_in(path).values()
    )


def stores_at(path: Path) -> list[Path]:
    """The Zarr stores of a folder, or a store with those beside it; the one named is first."""
    if (path / "unit_id").is_dir():
        beside = [path.with_name(f"{name}.zarr") for name in STORES] if path.stem in STORES else []
        return [path, *(each for each in beside if each != path and each.is_dir())]
    found = (sorted(folder.glob("*/unit_id/")) for folder in (path, path / "minian"))
    return [each.parent for each in next(filter(None, found), [])]


def companions(path: Path) -> list[Path]:
    """The files that reading `path` may open."""
    stores = stores_at(path) if path.is_dir() else []
    return sorted(file for store in stores for file in store.rglob("*") if file.is_file())


@contextmanager
def opened(path: Path) -> Iterator[dict[str, xr.DataArray]]:
    """Each array by name, not yet loaded. Those of different stores may have different units."""
    with reading(path):
        if path.is_file():
            with open_netcdf(path, decode_times=False, cache=False) as data:
                yield {str(name): each for name, each in data.data_vars.items()}
        else:
            stores = [_open_store(each) for each in reversed(stores_at(path))]
            yield {str(name): each for data in stores for name, each in data.data_vars.items()}


def _open_store(store: Path) -> xr.Dataset:
    # Zarr would unpickle an array whose description asks for it.
    for file in (*store.rglob(".zarray"), *store.rglob("zarr.json")):
        if "pickle" in json.dumps(json.loads(file.read_bytes())).lower():
            raise InputError(
                f"{file.parent}: is stored as a pickle, which could run code. Save it as numbers "
                "or text."
            )
    # Minian rechunks arrays after saving them, which leaves the consolidated description stale.
    return xr.open_dataset(
        store, engine="zarr", consolidated=False, decode_times=False, cache=False
    )


def _recognises(source: Source) -> bool:
    is_cut = source.path.is_file() and {"trial", "stimulus"} & set(source.options.axes)
    return not is_cut and is_minian(source.path)


def _read(source: Source) -> Traces:
    path, notes = source.path, list[Note]()
    with opened(path) as arrays:
        name = _variable(arrays, source)
        names = {str(axis): arrays[name][axis].to_numpy() for axis in arrays[name].dims}
        chosen = _own_recording(arrays[name], source, notes)
        arrays = {key: each.isel(chosen, missing_dims="ignore") for key, each in arrays.items()}
        data = arrays[name]
        _check_axes(data, source)
        data = data.transpose(*AXES)
        values = StoredArray(data.shape, data.dtype, lambda part: data[part].to_numpy()).read()
        units = data["unit_id"].to_numpy()
        rois = Rois({0: len(units)}, names=labels(units), names_are_matched=True)
        rois.position = _centres(arrays.get("A"), units)
        # Joining sessions pads each with the others' units, whose labels are arbitrary.
        is_absent = np.isnan(values).all(axis=1)
        if (curation := _of_units("unit_labels", data, arrays)) is not None:
            values = _curate(
                values, rois, units, np.where(is_absent, np.nan, curation.astype(float))
            )
        if is_absent.any():
            rois.left_out["has no trace in this session"] = is_absent
        if (column := source.options.id_column) not in (None, "unit_id"):
            if (ids := _of_units(column, data, arrays)) is None:
                raise InputError(
                    f"{path}: `id_column` is {column!r}, which gives no id for each `unit_id`. "
                    "Correct it, or unset it."
                )
            name_rois(rois, ids, source)
        others = {str(key): StoredArray.of(each.to_numpy()) for key, each in data.coords.items()}
    others = (arrays_in(path) if path.is_file() else {}) | others
    traces = _on_movie_frames(values, data["frame"].to_numpy(), others, source)
    applied: dict[str, Any] = {"variable": name, "signal": name}
    if chosen:
        applied["recording"] = {axis: str(names[axis][place]) for axis, place in chosen.items()}
    axis = next((axis for axis in chosen if axis not in OWNERS and len(names[axis]) > 1), "session")
    if axis in data.coords and data[axis].size == 1:  # the mappings name their columns by it
        applied["session"] = str(labels(data[axis].to_numpy())[0])
    # `part` has chosen the session, so the parts before it hold none of these frames.
    parts = [0] * (part - 1) + [traces.shape[1]] if (part := source.options.part) else []
    return Traces([Plane(traces)], rois, parts=parts, arrays=others, notes=notes, applied=applied)


def _variable(arrays: dict[str, xr.DataArray], source: Source) -> str:
    found = [name for name, each in arrays.items() if set(AXES) <= set(each.dims)]
    default = source.path.stem if source.path.is_dir() and source.path.stem in found else "C"
    name = split_variable(source)[1] or (found[0] if len(found) == 1 else default)
    if name not in found:
        raise InputError(
            f"{source.path}: has no traces named `{name}`; found {', '.join(found) or 'none'}. Set "
            "`variable` to one of them."
        )
    return name


def _check_axes(data: xr.DataArray, source: Source) -> None:
    axes = tuple(AXES[str(axis)] for axis in data.dims)
    if "axes" in source.typed and source.options.axes != axes:
        raise InputError(
            f"{source.path}: `axes` is `{' '.join(source.options.axes)}`, but `{data.name}` has "
            f"the axes {data.dims}. Unset `axes`."
        )


def _own_recording(data: xr.DataArray, source: Source, notes: list[Note]) -> dict[str, int]:
    """The row's place along each further axis, in a file that joins animals or sessions."""
    chosen, further = {}, [str(axis) for axis in data.dims if axis not in AXES]
    sessions = [axis for axis in further if axis not in OWNERS and data.sizes[axis] > 1]
    if source.options.part and len(sessions) != 1 and "part" in source.typed:
        raise InputError(f"{source.path}: has no single axis of sessions for `part`. Unset it.")
    for axis in further:
        names = labels(data[axis].to_numpy())
        if len(names) == 1:
            chosen[axis] = 0
            continue
        own, used = _session(names, source) if axis in sessions else _owner(names, axis, source)
        if own is None or len(sessions) > 1:
            remedy = (
                f"Use one of them as the sheet's `{OWNERS[axis]}`."
                if axis in OWNERS
                else "Give each its own row and `day` in the sheet, and say which it is as `part`, "
                "counted from 1."
            )
            raise InputError(
                f"{source.path}: `{axis}` is {', '.join(names[:12])}, and it is unclear which is "
                f"this row's. {remedy}"
            )
        chosen[axis] = own
        if len(used) < len(names) and (len(used) > 1 or len(source.sharing) < len(names)):
            unused = ~np.isin(np.arange(len(names)), used)
            notes += Note.listing(axis, "in the same file, but not this row's", unused, names)
    return chosen


def _owner(names: np.ndarray, axis: str, source: Source) -> tuple[int | None, list[int]]:
    """The place of this row's mouse or field, and of all that the sheet names."""
    places = {spelling(name): place for place, name in enumerate(names)}
    own, *others = (
        places.get(spelling(getattr(each, OWNERS[axis])))
        for each in (source.field_day, *source.sharing)
    )
    return own, [each for each in {own, *others} if each is not None]


def _session(names: np.ndarray, source: Source) -> tuple[int | None, list[int]]:
    """The place of this row's session, and of all the field's: by `part`, by day, or in order."""
    if part := source.options.part:
        return (part - 1 if part <= len(names) else None), [part - 1]
    days = [each.day for each in source.sharing if each[:2] == source.field_day[:2]] or [source.day]
    numbers = [day_number(name) for name in names]
    if source.day is not None and source.field_day.date is None and set(days) <= set(numbers):
        return numbers.index(source.day), [numbers.index(day) for day in days]
    order: list[int] = []
    if len(readings := date_readings(names.tolist())) == 1:
        dates = [readings[0][name] for name in names]
        if source.field_day.date is not None:
            wanted = [each.date for each in source.sharing or [source.field_day]]
            used = [place for place, date in enumerate(dates) if date in wanted]
            return (
                dates.index(source.field_day.date)
                if dates.count(source.field_day.date) == 1
                else None
            ), used
        order = np.argsort(np.array(dates), kind="stable").tolist()
    elif is_numbered(names.tolist()):
        says_days = None not in numbers and all(name.lower().startswith("d") for name in names)
        if source.field_day.date is not None or not says_days:  # `day3` is no other day
            order = sorted(range(len(names)), key=lambda place: natural_key(names[place]))
    return (order[days.index(source.day)], order) if len(order) == len(days) else (None, [])


def is_numbered(names: Sequence[str]) -> bool:
    """Whether names have an order, because they differ in one number and in nothing else."""
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return False
    numbers = zip(*(re.findall(r"\d+", name) for name in names), strict=True)
    return sum(len(set(each)) > 1 for each in numbers) <= 1


def _of_units(name: str, data: xr.DataArray, arrays: dict[str, xr.DataArray]) -> np.ndarray | None:
    """A value for each unit of `data`, from whichever array has it."""
    found = [each[name] for each in (data, *arrays.values()) if name in each.coords]
    for each in (*([arrays[name]] if name in arrays else []), *found):
        if each.dims == ("unit_id",):
            return each.to_series().reindex(data["unit_id"].to_numpy()).to_numpy()
    return None


def _curate(values: np.ndarray, rois: Rois, units: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Apply the viewer's `unit_labels`. Units with one label become their mean, as in Minian."""
    merged, values = np.zeros(len(units), bool), values.astype(np.result_type(values, np.float32))
    for name, rows in pd.Series(label).groupby(label).indices.items():
        if name != DISCARDED and len(rows) > 1:
            kept = rows[np.argmax(units[rows] == name)]
            merged[rows[rows != kept]] = True
            values[kept] = values[rows].mean(axis=0)
            if rois.position is not None:
                rois.position[kept] = rois.position[rows].mean(axis=0)
    reasons = {
        "discarded in Minian": label == DISCARDED,
        "merged into another ROI in Minian": merged,
    }
    rois.left_out = {reason: chosen for reason, chosen in reasons.items() if chosen.any()}
    return values


def _centres(footprints: xr.DataArray | None, units: np.ndarray) -> np.ndarray | None:
    """Each footprint's centre of mass, in the movie's pixels."""
    if footprints is None or set(footprints.dims) != {"unit_id", "height", "width"}:
        return None
    footprints = footprints.transpose("unit_id", "height", "width")
    centres = []
    for first in range(0, len(footprints), UNITS_AT_ONCE):
        block = footprints[first : first + UNITS_AT_ONCE].load()
        sums = block.sum("width"), block.sum("height")
        centres += [np.transpose([_weighted(each) for each in sums])]
    table = pd.DataFrame(np.concatenate(centres), footprints["unit_id"].to_numpy())
    return table.reindex(units).to_numpy(copy=True)


def _weighted(sums: xr.DataArray) -> np.ndarray:
    total = sums.to_numpy().sum(axis=1)
    return sums.to_numpy() @ sums[sums.dims[1]].to_numpy() / np.where(total, total, np.nan)


def _on_movie_frames(
    values: np.ndarray, frames: np.ndarray, arrays: dict[str, StoredArray], source: Source
) -> StoredArray:
    """Traces with a column for each frame of the movie, of which Minian may have kept only some."""
    options = source.options
    n_times = len(frame_times(arrays, source)) if options.times else 0
    if 0 < n_times < len(frames) and np.isnan(values[:, n_times:]).all():
        values, frames = values[:, :n_times], frames[:n_times]  # padded to a longer session
    traces = StoredArray.of(values)
    if np.array_equal(frames, np.arange(len(frames))):
        return traces
    found = f"{source.path}: its `frame` runs {', '.join(map(str, frames[:3]))} and so on"
    if n_times == len(frames):
        if options.first_frame is None and options.window_unit != "frames" and not options.frames:
            return traces  # everything is in seconds, so no frame is counted
        raise InputError(
            f"{found} to {frames[-1]}, and `times` has only the {n_times} frames that Minian kept, "
            "so frames could be counted among those or among the movie's. Give `times` for every "
            "frame of the movie, and count the movie's frames. Or give `trials` and `window` in "
            "seconds, and unset `first_frame`."
        )
    steps = np.diff(frames)
    is_count = frames.dtype.kind in "fiu" and frames.min() >= 0 and frames.max() < MAX_VALUES
    if (
        not is_count
        or np.any(frames % 1)
        or np.any(steps <= 0)
        or (steps.min() > 1 and not n_times)
    ):
        raise InputError(
            f"{found}, so frames and `rate` could be the movie's or those that Minian kept. Set "
            "`times` to the time of every frame of the movie, and count the movie's frames."
        )
    places = np.full(max(int(frames[-1] + steps.min()), n_times), -1)
    for offset in range(int(steps.min())):  # a downsampled frame stands for those until the next
        places[frames.astype(int) + offset] = np.arange(len(frames))
    return at_frames(traces, places[:n_times] if n_times > frames[-1] else places)


MINIAN = Format(
    "Minian",
    _recognises,
    _read,
    CUTTING | {"variable", "axes", "id_column", "part"},
    companions,
)
