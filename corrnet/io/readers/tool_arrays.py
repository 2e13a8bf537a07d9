"""What the readers of Suite2p, CaImAn and Minian share in handling their arrays of traces."""

from collections.abc import Collection
from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray, pick
from corrnet.io.recording import Source

AXES = ("neuron", "time")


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
