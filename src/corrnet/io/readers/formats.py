"""Which reader a row of the sheet goes to."""

from collections.abc import Iterator

import numpy as np

from corrnet.errors import InputError, reading, refuse
from corrnet.io.containers import Stored, arrays_in, pick
from corrnet.io.readers.caiman import open_caiman
from corrnet.io.readers.cut import read_cut, with_axes
from corrnet.io.readers.long_table import read_long
from corrnet.io.readers.suite2p import open_suite2p, planes_in
from corrnet.io.recording import Day, Rois, Source, Traces
from corrnet.io.tables.table import TABLE_SUFFIXES
from corrnet.io.trials.alignment import align
from corrnet.io.trials.clock import frame_times
from corrnet.io.trials.table import read_trials
from corrnet.study import size_problems


def read_days(source: Source, names: dict[str, str], *, with_onset: bool) -> Iterator[Day]:
    """Each day in one row's file. `names` are its mouse and field, for a table that has others."""
    path, options = source.path, source.options
    arrays: dict[str, Stored] = {}
    if path.suffix.lower() in TABLE_SUFFIXES:
        yield from read_long(source, names)
        return
    with reading(path):
        if path.suffix.lower() == ".nwb":
            from corrnet.io.readers.nwb import open_nwb  # slow to import

            traces = open_nwb(path, options)
        elif not options.axes and (planes := planes_in(path)):
            traces = open_suite2p(planes, options)
        elif path.is_dir():
            raise InputError(
                f"{path}: holds no Suite2p plane with `F.npy`. Name a plane's folder, or a file."
            )
        elif "estimates.C" in (arrays := arrays_in(path)):
            traces = open_caiman(arrays, path, options)
        elif {"trial", "stimulus"} & set(options.axes):
            for day in read_cut(arrays, source):
                day.rois.position = _positions(arrays, source, len(day.rois))
                day.simulated = _says_simulated(arrays)
                yield day
            return
        else:
            traces = _plain_traces(arrays, source)
        if options.times:
            traces.times = frame_times(arrays, source)
        day = align(traces, read_trials(source, timed=True), source, with_onset=with_onset)
        day.simulated = _says_simulated(arrays)
        yield day


def _plain_traces(arrays: dict[str, Stored], source: Source) -> Traces:
    path, options = source.path, source.options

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
        [traces], Rois({0: traces.shape[0]}, position=_positions(arrays, source, traces.shape[0]))
    )
    if options.neuropil_variable:
        result.neuropil = [oriented(options.neuropil_variable, "neuropil_variable")]
        if result.neuropil[0].shape != traces.shape:
            raise InputError(
                f"{path}: the neuropil is {result.neuropil[0].shape} and the traces "
                f"{traces.shape}; expected the same."
            )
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
