"""Fields that are already (day, neuron, stimulus, trial) arrays: `.npz` and NetCDF."""

import json
import zipfile
from collections.abc import Iterator

import numpy as np
import xarray as xr

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, full_name, kind_of
from corrnet.io.labels import labels
from corrnet.io.netcdf import open_netcdf
from corrnet.io.readers.arrays import curated, name_rois, own_days, says_simulated
from corrnet.io.recording import SELECTING, Day, Format, Note, Rois, Source
from corrnet.io.stored import StoredArray
from corrnet.study import DIMS, MAX_VALUES, check_field, size_problems, variables


def _recognises(source: Source) -> bool:
    if source.options.axes or (kind := kind_of(source.path)) not in ("npz", "hdf5", "netcdf"):
        return False
    arrays = arrays_in(source.path)
    if kind == "npz":
        ranks = {len(each.shape) for each in arrays.values()}  # 2 or 3 could be a single day's
        return "responses" in arrays or len(DIMS) in ranks or not ranks & {2, 3}
    named = {name: set(each.axes) for name, each in arrays.items() if each.axes}
    return "responses" in named or any(set(DIMS[1:]) <= axes for axes in named.values())


def _read(source: Source) -> xr.Dataset | Iterator[Day]:
    path = source.path
    arrays = arrays_in(path)
    name = _variable(arrays, source)
    field, notes = (_npz if kind_of(path) == "npz" else _netcdf)(arrays, name, source)
    if "day" not in field.coords:
        if source.day is None or field.sizes.get("day", 1) != 1:
            raise InputError(
                f"{path}: has no `day` coordinate; expected each day's number. Add it, as in "
                "numpy.savez(path, responses=..., day=...)."
            )
        field = field.assign_coords(day=[source.day] if "day" in field.dims else source.day)
    if "day" not in field.dims:  # one day, as xarray's `sel` leaves it
        timed = [key for key, each in field.data_vars.items() if "trial" in each.dims]
        field = field.assign(field[timed].expand_dims("day"))
    has_ids = "neuron" in field.coords
    rois, more, applied = curated(arrays, name, field.sizes.get("neuron", 0), path)
    notes += more
    if len(source.field_rows) > 1 or source.day is not None:
        field = check_field(field, path)
        chosen, unread = own_days(field["day"].values.tolist(), source)
        field, notes = field.isel(day=chosen), notes + unread
    if len(source.field_rows) > 1:
        if has_ids:
            name_rois(rois, field["neuron"].values, source)
        return _days(field, rois, notes, applied | {"variable": name})
    if rois.accepted is not None and not rois.accepted.all():
        field = check_field(field, path)  # which numbers the neurons before any is left out
        reason = f"rejected by the file's `{'`, `'.join(applied['curation'])}`"
        notes += Note.listing("ROI", reason, ~rois.accepted, field["neuron"].values)
        field = field.isel(neuron=rois.accepted)
    if notes:
        earlier = json.loads(field.attrs.get("notes", "[]"))
        field.attrs["notes"] = json.dumps(earlier + [(None, *note) for note in notes])
    return field


def _variable(arrays: dict[str, StoredArray], source: Source) -> str:
    """The array that `variable` names, or `responses`, or the only one with a field's axes."""
    name = source.options.variable or ("responses" if "responses" in arrays else None)
    fitting = {key: each for key, each in arrays.items() if len(each.shape) == len(DIMS)}
    return full_name(arrays if name else fitting or arrays, name, source.path)


def _npz(
    arrays: dict[str, StoredArray], name: str, source: Source
) -> tuple[xr.Dataset, list[Note]]:
    path, shape = source.path, arrays[name].shape
    with zipfile.ZipFile(path) as archive:
        _require_room(sum(entry.file_size for entry in archive.infolist()), source)
        names = [each.removesuffix(".npy") for each in archive.namelist()]
    if unread := [each for each in names if each not in arrays]:
        raise InputError(
            f"{path}: cannot be read, because {unread} hold Python objects. Save them as numbers "
            "or text only, for instance with `.astype(str)`."
        )
    if "day" not in arrays and (source.day is None or shape[:1] != (1,)):
        raise InputError(
            f"{path}: found the arrays {list(arrays)}; expected `responses` and `day`. "
            "Save them with numpy.savez(path, responses=..., day=...), or set `axes`."
        )
    if len(shape) != len(DIMS):
        raise InputError(
            f"{path}: `{name}` has the shape {shape}; expected {DIMS}. For any other array, set "
            "`axes`."
        )
    refuse(path, size_problems(shape))
    sizes = dict(zip(DIMS, shape, strict=True))
    refuse(
        path,
        (
            f"`{dim}` has {arrays[dim].size} entries, but `{name}` has the shape {shape}; "
            f"expected its axes in the order {DIMS}. Transpose it, or correct `{dim}`."
            for dim in DIMS[:3]
            if dim in arrays and arrays[dim].size != sizes[dim]
        ),
    )
    ids = {dim: arrays[dim].read().ravel() for dim in DIMS[:3] if dim in arrays}
    field = xr.Dataset({"responses": (DIMS, arrays[name].read())}, ids)
    for key in [each for each in arrays if each not in (name, "responses", *ids)]:
        own = arrays[key].shape
        for dims in ("neuron",), ("day", "stimulus", "trial"):
            if own == tuple(sizes[dim] for dim in dims):
                field[key] = dims, arrays[key].read()
        if key == "position" and len(own) == 2 and own[0] == sizes["neuron"]:
            field[key] = ("neuron", "space"), arrays[key].read()
    used = {*field.variables, name, "simulated", "iscell"} - ({"responses"} - {name})
    unused = np.array([each not in used for each in arrays])
    reason = "not used: neither the responses, nor a value for each neuron or for each trial"
    notes = Note.listing("array", reason, unused, np.array(list(arrays)))
    return field.assign_attrs({"simulated": "yes"} if says_simulated(arrays) else {}), notes


def _netcdf(
    arrays: dict[str, StoredArray], name: str, source: Source
) -> tuple[xr.Dataset, list[Note]]:
    path = source.path
    # Left undecoded, a `day` with the unit "days" stays a number.
    with open_netcdf(path, decode_times=False, decode_timedelta=False) as file:
        if name not in file:
            raise InputError(f"{path}: `{name}` is in a group; expected it at the file's top.")
        refuse(path, size_problems(tuple(file[name].sizes.get(dim, 1) for dim in DIMS)))
        others = [str(key) for key in file if key != name and set(file[key].dims) == set(DIMS)]
        wanted = file.drop_vars(others + ["responses"] * (name != "responses"), errors="ignore")
        _require_room(wanted.nbytes, source)
        field = wanted.load().rename({name: "responses"})
    if len(field) == 1 and not field.attrs:
        field.attrs = dict(field["responses"].attrs)
    unused = np.isin(list(arrays), others)
    reason = "not used: other responses, which `variable` can name"
    return field, Note.listing("array", reason, unused, np.array(list(arrays)))


def _require_room(size: int, source: Source) -> None:
    if size > 8 * MAX_VALUES:
        raise InputError(
            f"{source.path}: unpacks to {size:,} bytes; the limit is 16 GiB. Split it."
        )


def _days(field: xr.Dataset, rois: Rois, notes: list[Note], applied: dict) -> Iterator[Day]:
    """The days of a file that is only a part of its field."""
    if "position" in field.variables:
        rois.position = field["position"].transpose("neuron", ...).values.reshape(len(rois), -1)
    names = variables(field, "day", "stimulus", "trial")
    numbers = [name for name in names if field[name].dtype.kind in "fiub"]
    used = {*DIMS, *numbers, *applied.get("curation", ()), "responses", "position", "space"}
    every = np.array(list(field.variables), str)
    reason = "not used: kept only from a file that holds the whole field"
    notes = notes + Note.listing("array", reason, ~np.isin(every, list(used)), every)
    stimuli = labels(field["stimulus"].values).repeat(field.sizes["trial"])
    for index, day in enumerate(field["day"].values.tolist()):
        values = field["responses"].values[index].reshape(len(rois), -1).astype(float)
        by_trial = {name: field[name].values[index].ravel() for name in numbers}
        result = Day(day, values, stimuli, rois, by_trial, [] if index else list(notes))
        result.simulated, result.applied = "simulated" in field.attrs, dict(applied)
        yield result


READY = Format("a ready array", _recognises, _read, SELECTING | {"variable"})
