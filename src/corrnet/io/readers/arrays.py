"""Continuous traces as a plain array."""

import numpy as np

from corrnet.errors import InputError, refuse
from corrnet.io.containers import Stored, arrays_in, holds_arrays, pick
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import Plane, Rois, Source, Traces
from corrnet.study import size_problems

ORDER = ("day", "neuron", "stimulus", "trial", "time")


def with_axes(array: Stored, source: Source) -> Stored:
    """The array with as many axes as were declared; MATLAB adds and drops those of length 1."""
    axes, shape = source.options.axes, array.shape
    if len(shape) == len(axes):
        return array
    if len(shape) > len(axes):
        shape = tuple(size for size in shape if size != 1)
    elif source.path.suffix.lower() == ".mat":
        shape += (1,) * (len(axes) - len(shape))
    if len(shape) != len(axes):
        declared = f"`axes` is {' '.join(axes)}" if axes else "nothing says what its axes are"
        raise InputError(
            f"{source.path}: found the shape {array.shape}, and {declared}. Set `axes` to one "
            f"name for each, from {', '.join(ORDER)}."
        )
    return Stored.of(array.read().reshape(shape))


def _read(source: Source) -> Traces:
    path, options = source.path, source.options
    arrays = arrays_in(path)

    def oriented(name: str | None, option: str) -> Stored:
        array = with_axes(pick(arrays, name, path, option), source)
        if set(options.axes) != {"neuron", "time"} or array.dtype.kind not in "fiub":
            raise InputError(
                f"{path}: expected numbers with the `axes` neuron and time, or with a trial axis."
            )
        return array if options.axes[0] == "neuron" else array.T

    traces = oriented(options.variable, "variable")
    refuse(path, size_problems((1, traces.shape[0], 1, 1)))
    result = Traces(
        [Plane(traces)],
        Rois({0: traces.shape[0]}, position=_positions(arrays, source, traces.shape[0])),
    )
    if options.neuropil_variable:
        result.planes[0].neuropil = oriented(options.neuropil_variable, "neuropil_variable")
        if result.planes[0].neuropil.shape != traces.shape:
            raise InputError(
                f"{path}: the neuropil is {result.planes[0].neuropil.shape} and the traces "
                f"{traces.shape}; expected the same."
            )
    result.arrays = arrays
    return result


def _positions(arrays: dict[str, Stored], source: Source, n_rois: int) -> np.ndarray | None:
    if not source.options.positions:
        return None
    values = pick(arrays, source.options.positions, source.path, "positions").read().astype(float)
    if values.ndim != 2 or n_rois not in values.shape:
        raise InputError(
            f"{source.path}: `positions` has the shape {values.shape}; expected a row for each of "
            f"{n_rois} ROIs."
        )
    return values if len(values) == n_rois else values.T


def _says_simulated(arrays: dict[str, Stored]) -> bool:
    return "simulated" in arrays and any(arrays["simulated"].read().flat)


OPTIONS = CUTTING | {"variable", "axes", "neuropil", "neuropil_variable", "positions", "id_column"}
TRACES = Format("an array of traces", lambda source: holds_arrays(source.path), _read, OPTIONS)
