"""Continuous traces as a plain array, and what all plain arrays share."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, full_name, holds_arrays, is_matlab, kind_of, pick
from corrnet.io.labels import labels
from corrnet.io.recording import CUTTING, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.study import size_problems

AXES = ("neuron", "time")
ORDER = ("day", "neuron", "stimulus", "trial", "time")
ARRAY_OPTIONS = {"variable", "axes", "neuropil", "neuropil_variable", "positions", "id_column"}
# The names under which Suite2p, CaImAn, NeuroConv and the Allen Institute keep their curation.
ACCEPTING = ("iscell", "is_cell", "accepted", "is_accepted", "keep", "valid_roi")
REJECTING = ("rejected",)
ACCEPTED_ROWS = "idx_components"


def rois_of(
    arrays: dict[str, StoredArray], variable: str, count: int, source: Source
) -> tuple[Rois, list[Note], dict[str, Any]]:
    """The `count` ROIs of a `variable`, with notes, and the curation that was applied."""
    path, options = source.path, source.options
    rois, notes, applied = curated(arrays, variable, count, path)
    if options.positions:
        values = pick(arrays, options.positions, path, "positions")
        if len(values.shape) != 2 or count not in values.shape or values.dtype.kind not in "fiu":
            raise InputError(
                f"{path}: `positions` has the shape {values.shape}; expected a row of numbers for "
                f"each of {count} ROIs."
            )
        rois.position = (values if values.shape[0] == count else values.T).read().astype(float)
    if options.id_column:
        ids = pick(arrays, options.id_column, path, "id_column")
        if ids.size != count or len(ids.sizes) > 1:
            raise InputError(
                f"{path}: `id_column` has the shape {ids.shape}; expected an id for each of "
                f"{count} ROIs."
            )
        name_rois(rois, ids.read(), source)
    return rois, notes, applied


def name_rois(rois: Rois, ids: np.ndarray, source: Source) -> None:
    """Give ROIs their ids. These match cells across days, unless a match table holds them."""
    rois.names, rois.names_are_matched = labels(ids), True
    if (source.options.match or "aligned").lower() == "aligned":
        rois.ids = rois.names


def curated(
    arrays: dict[str, StoredArray], variable: str, count: int, path: Path
) -> tuple[Rois, list[Note], dict[str, Any]]:
    """ROIs that are accepted only if every array of curation beside the `variable` accepts them."""
    rois, notes, used = Rois({0: count}), [], []
    for name, kind, array in _curation(arrays, variable, path):
        values = array.read() if array.dtype.kind in "fiub" else np.zeros(0)
        if kind == "iscell" and len(array.sizes) == 2 and 2 in array.sizes:
            columns = values.squeeze() if array.sizes[1] == 2 else values.squeeze().T
            values = columns[:, 0]
            rois.probability = columns[:, 1] if len(values) == count else None
        values = values.ravel()
        if kind == ACCEPTED_ROWS:
            fits = 0 < len(values) < count and np.isin(values, np.arange(count)).all()
            accepted, n_accepted = np.isin(np.arange(count), values), len(values)
            rois.accepted_order = values.astype(int) if fits else None
        else:
            fits = len(values) == count and np.isin(values, (0, 1)).all()
            accepted = values == (0 if kind in REJECTING else 1)
            n_accepted = int(accepted.sum())
        if fits:
            rois.accepted = accepted if rois.accepted is None else rois.accepted & accepted
            used.append(name)
        elif len(values) and n_accepted != count:  # or else only the accepted ROIs were saved
            reason = f"`{name}` {array.shape} does not label these {count} ROIs, and was not used"
            notes.append(Note("array", reason, 1, 1, name))
    return rois, notes, {"curation": used} if used else {}


def curation_files(path: Path) -> list[Path]:
    """An `.npy` holds one array, so its curation lies beside it."""
    return [file] if (file := path.with_name("iscell.npy")).is_file() else []


def beside(arrays: dict[str, StoredArray], variable: str, name: str) -> str | None:
    """The array of this name, in any letter case, in the `variable`'s struct or one around it."""
    known = {each.casefold(): each for each in arrays}
    parents = variable.casefold().split(".")[:-1]
    places = (".".join([*parents[:depth], name]) for depth in range(len(parents), -1, -1))
    return next((known[place] for place in places if place in known), None)


def _curation(
    arrays: dict[str, StoredArray], variable: str, path: Path
) -> Iterator[tuple[str, str, StoredArray]]:
    parent, _, leaf = variable.casefold().rpartition(".")
    _, mark, ending = leaf.partition("_")  # `iscell_day2` belongs to `F_day2`
    for kind in (*ACCEPTING, *REJECTING, ACCEPTED_ROWS):
        name = beside(arrays, variable, kind + mark + ending) or beside(arrays, variable, kind)
        inner = [  # such as `dat.stat.iscell` for `dat.F`
            each
            for each in arrays
            if each.casefold().endswith(f".{kind}")
            and each.casefold().startswith(f"{parent}." if parent else "")
            and "{" not in each[len(parent) :]
        ]
        if name := name or (inner[0] if len(inner) == 1 else None):
            yield name, kind, arrays[name]
    if kind_of(path) == "npy":
        for file in curation_files(path):
            yield file.name, "iscell", pick(arrays_in(file), None, file)


# What the readers of Suite2p, CaImAn and Minian share in handling their arrays of traces.


def split_variable(source: Source) -> tuple[str, str]:
    """The struct or group that `variable` names, with its dot, and the array's own name."""
    group, dot, name = (source.options.variable or "").strip("/").replace("/", ".").rpartition(".")
    return group + dot, name


def chosen_group(groups: list[str], source: Source, example: str) -> str:
    """Which of the results in a file the row means. Each is given by the start of its names."""
    named = split_variable(source)[0]
    found = [named] if named in groups else [each for each in groups if each.endswith(named)]
    if len(found) != 1:
        raise InputError(
            f"{source.path}: it is unclear which result to read. Set `variable` to one of "
            f"{', '.join(each + example for each in groups)}, or to an array beside it."
        )
    return found[0]


def members(arrays: dict[str, StoredArray], group: str) -> dict[str, StoredArray]:
    """The arrays of one struct or group, by their names within it."""
    return {key.removeprefix(group): each for key, each in arrays.items() if key.startswith(group)}


def is_unrelated(
    arrays: dict[str, StoredArray], source: Source, own: Collection[str], counts: Collection[int]
) -> bool:
    """Whether the row describes an array that was added to a tool's file and has other ROIs."""
    axes, variable = source.options.axes, source.options.variable
    if not (axes and variable) or split_variable(source)[1] in own:
        return False
    shape = pick(arrays, variable, source.path).shape
    return set(axes) != set(AXES) or len(shape) != 2 or shape[axes.index("neuron")] not in counts


def oriented(traces: StoredArray, source: Source, tool: str, *, is_own: bool) -> StoredArray:
    """Traces as (ROI, frame). `axes` may turn an array that the lab added, but not the tool's."""
    axes = source.options.axes
    if not is_own and axes == AXES[::-1]:
        return traces.T
    if "axes" in source.typed and axes != AXES:
        raise InputError(
            f"{source.path}: `axes` is `{' '.join(axes)}`, but {tool} saves its traces as "
            "`neuron time`. Unset `axes`."
        )
    return traces


def at_frames(traces: StoredArray, frames: np.ndarray) -> StoredArray:
    """The given frames of (ROI, frame) traces, with NaN wherever `frames` is -1."""

    def rows(part: Any) -> np.ndarray:
        block = traces.read()[part] if traces.reversed else traces.rows(part)
        return np.where(frames < 0, np.float32("nan"), block[:, frames])

    shape, dtype = (traces.shape[0], len(frames)), np.result_type(traces.dtype, np.float32)
    return StoredArray(shape, dtype, rows, chunk=0 if traces.reversed else traces.chunk)


def with_axes(array: StoredArray, source: Source) -> StoredArray:
    """The array with as many axes as were declared; MATLAB adds and drops those of length 1."""
    path, axes, shape = source.path, source.options.axes, array.shape
    if len(shape) > len(axes):
        shape = array.sizes
    elif len(shape) < len(axes) and is_matlab(path):
        shape += (1,) * (len(axes) - len(shape))
    if len(shape) != len(axes) or not axes:
        declared = f"`axes` is {' '.join(axes)}" if axes else "nothing says what its axes are"
        raise InputError(
            f"{path}: found the shape {array.shape}, and {declared}. Set `axes` to one name for "
            f"each, from {', '.join(ORDER)}."
        )
    named = zip(array.axes, axes, strict=True) if len(array.axes) == len(axes) else ()
    if any(own in axes and own != given for own, given in named):
        raise InputError(
            f"{path}: names the array's axes {' '.join(array.axes)}, but `axes` is "
            f"{' '.join(axes)}. Correct `axes`."
        )
    if array.dtype.kind not in "fiub":
        raise InputError(f"{path}: found values of type {array.dtype}; expected numbers.")
    sizes: dict[str, int] = dict(zip(axes, shape, strict=True))
    refuse(path, size_problems(tuple(sizes.get(name, 1) for name in ORDER[:4])))
    return array if shape == array.shape else StoredArray.of(array.read().reshape(shape))


def neuropil_of(
    arrays: dict[str, StoredArray], values: StoredArray, source: Source
) -> StoredArray | None:
    """The array that `neuropil_variable` names, which must be shaped like the `values`."""
    if not (name := source.options.neuropil_variable):
        return None
    neuropil = with_axes(pick(arrays, name, source.path, "neuropil_variable"), source)
    if neuropil.shape != values.shape:
        raise InputError(
            f"{source.path}: the neuropil is {neuropil.shape} and the traces {values.shape}; "
            "expected the same. Correct `neuropil_variable`."
        )
    return neuropil


def says_simulated(arrays: dict[str, StoredArray]) -> bool:
    """Whether a file marks its data as simulated."""
    return "simulated" in arrays and any(arrays["simulated"].read().flat)


def _read(source: Source) -> Traces:
    path, options = source.path, source.options
    arrays = arrays_in(path)
    name = full_name(arrays, options.variable, path)
    values = with_axes(pick(arrays, name, path), source)
    if set(options.axes) != {"neuron", "time"}:
        raise InputError(
            f"{path}: `axes` is {' '.join(options.axes)}; expected neuron and time, or a trial "
            "axis. Correct it."
        )
    neuropil = neuropil_of(arrays, values, source)
    if options.axes[0] == "time":
        values, neuropil = values.T, neuropil and neuropil.T
    rois, notes, applied = rois_of(arrays, name, values.shape[0], source)
    applied |= options.model_dump(mode="json", include=ARRAY_OPTIONS, exclude_defaults=True)
    applied["variable"] = name
    return Traces([Plane(values, neuropil)], rois, arrays=arrays, notes=notes, applied=applied)


def _recognises(source: Source) -> bool:
    return holds_arrays(source.path)


TRACES = Format("an array of traces", _recognises, _read, CUTTING | ARRAY_OPTIONS, curation_files)


# Which days of an array belong to a row of the sheet.


def own_days(days: Sequence[float], source: Source) -> tuple[list[int], list[Note]]:
    """The positions among a file's `days` of those that a row reads, and a note of unread ones."""
    path, day = source.path, source.day
    if day is None:
        return list(range(len(days))), []
    taken = {row.day for row in source.sharing if row[:2] == source.field_day[:2]} | {day}
    listed = ", ".join(f"{each:g}" for each in days)
    if day not in days or (len(set(days)) > 1 and len(taken) == 1):
        raise InputError(
            f"{path}: holds the day{'s' * (len(days) > 1)} {listed}, but its row of the sheet has "
            f"the `day` {day:g}. Leave that cell empty to read the file's days, or correct it."
        )
    is_first = all(day <= other for other in taken if other is not None)  # to list them once
    unread = np.array([is_first and each not in taken for each in days])
    names = np.array([f"{each:g}" for each in days])
    notes = Note.listing("day", "in the file, but in no row of the sheet", unread, names)
    return [index for index, each in enumerate(days) if each == day], notes


def days_in(arrays: dict[str, StoredArray], variable: str) -> np.ndarray | None:
    """The numbers in a file's own array `day`, if it has one."""
    name = beside(arrays, variable, "day") or beside(arrays, variable, "days")
    is_usable = name and arrays[name].dtype.kind in "fiu" and len(arrays[name].sizes) <= 1
    return arrays[name].read().ravel() if name and is_usable else None


def along_axis(
    stated: np.ndarray | None, count: int, source: Source
) -> tuple[list[float], list[Note]]:
    """The days of an array's day axis, from `days`, the file's `stated` ones, or the sheet."""
    path, given = source.path, list(source.options.days)
    own = stated.tolist() if stated is not None and len(stated) == count else []
    days = given or own or ([source.day] if count == 1 and source.day is not None else [])
    if len(days) != count:
        raise InputError(
            f"{path}: its day axis has {count} entries and `days` {len(days)}. Set `days`, or "
            "correct `axes`."
        )
    if own in ([], days):
        return days, []
    conflict = f"its array `day` is {own}, but `days` is {days}"
    if "days" not in source.typed or sorted(own) == sorted(days):
        raise InputError(
            f"{path}: {conflict}. Unset `days` to use the file's. To give the days other numbers, "
            "type `days` in this row of the sheet, in the order of the file."
        )
    return days, [Note("day", f"{conflict}; `days` was used", count, count)]


def single_day(stated: np.ndarray | None, source: Source) -> tuple[float | None, list[Note]]:
    """The day of an array without a day axis. The sheet's outranks a number in the file."""
    own = stated[0].item() if stated is not None and len(set(stated)) == 1 else None
    if source.day is None or own in (None, source.day):
        return own if source.day is None else source.day, []
    conflict = f"the file's array `day` is {own:g}; the sheet's {source.day:g} was used"
    return source.day, [Note("day", conflict, 1, 1)]
