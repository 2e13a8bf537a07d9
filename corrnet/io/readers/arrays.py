"""Continuous traces as a plain array, and what all plain arrays share."""

from corrnet.errors import InputError, refuse
from corrnet.io.containers import StoredArray, arrays_in, full_name, holds_arrays, is_matlab, pick
from corrnet.io.readers.array_rois import curation_files, rois_of
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import Plane, Source, Traces
from corrnet.study import size_problems

ORDER = ("day", "neuron", "stimulus", "trial", "time")
ARRAY_OPTIONS = {"variable", "axes", "neuropil", "neuropil_variable", "positions", "id_column"}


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
