"""A field from a lab's own files: read each day, match the cells, and line up the trials."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.errors import InputError, reading, refuse
from corrnet.io import long_table
from corrnet.io.alignment import align, frame_times
from corrnet.io.caiman import open_caiman
from corrnet.io.containers import Stored, arrays_in, pick
from corrnet.io.cut import read_cut, with_axes
from corrnet.io.matching import MISSING, match_cells
from corrnet.io.recording import Day, Rois, Source, Traces
from corrnet.io.suite2p import open_suite2p, planes_in
from corrnet.io.tables import TABLE_SUFFIXES, natural_key
from corrnet.io.trials import read_trials
from corrnet.study import DIMS, size_problems, spelling


def read_sessions(
    sources: Sequence[Source], mouse: str, field: str, *, with_onset: bool = False
) -> xr.Dataset:
    """One field from its rows of the sheet. Its `notes` say what was left out or is doubtful."""
    name, days, problems = f"mouse {mouse}, field {field}", [], []
    for source in sources:
        try:
            days += [
                (day, source) for day in _read(source, {"mouse": mouse, "field": field}, with_onset)
            ]
        except InputError as error:
            problems.append(str(error))
    refuse(name, problems if problems or days else ["found no days."])
    if len(days) == 1 and days[0][0].day is None:
        days[0][0].day = 1
    if any(day.day is None for day, _ in days):
        raise InputError(
            f"{name}: has several files, and the sheet gives no `day` for each. Add them."
        )
    days.sort(key=lambda each: each[0].day or 0)
    ordered = [day for day, _ in days]
    return _assemble(ordered, *match_cells(ordered, [source for _, source in days]), name)


def _read(source: Source, names: dict[str, str], with_onset: bool) -> Iterator[Day]:
    path, options = source.path, source.options
    arrays: dict[str, Stored] = {}
    if path.suffix.lower() in TABLE_SUFFIXES:
        yield from long_table.read_long(source, names)
        return
    with reading(path):
        if path.suffix.lower() == ".nwb":
            from corrnet.io.nwb import open_nwb  # slow to import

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


def _says_simulated(arrays: dict[str, Stored]) -> bool:
    return "simulated" in arrays and any(arrays["simulated"].read().flat)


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


def _assemble(days: list[Day], ids: np.ndarray, rois: np.ndarray, name: str) -> xr.Dataset:
    stimuli = _stimuli(days, name)
    places = []
    for day in days:
        stimulus = stimuli.get_indexer(day.stimuli)
        places.append((stimulus, pd.Series(stimulus).groupby(stimulus).cumcount().to_numpy()))
    shape = len(days), len(ids), len(stimuli), max(int(trial.max()) + 1 for _, trial in places)
    refuse(name, size_problems(shape))
    responses = _lined_up([day.values for day in days], places, rois, shape)
    names = dict.fromkeys(each for day in days for each in day.by_trial)
    by_trial = {each: np.full((shape[0], *shape[2:]), np.nan) for each in names}
    for index, (day, place) in enumerate(zip(days, places, strict=True)):
        for each, values in day.by_trial.items():
            by_trial[each][index][place] = values
    variables = {each: (("day", "stimulus", "trial"), values) for each, values in by_trial.items()}
    coords = {"day": [day.day for day in days], "neuron": ids, "stimulus": stimuli.to_numpy(str)}
    field = xr.Dataset({"responses": (DIMS, responses), **variables}, coords)
    if courses := [day.course for day in days if day.course]:
        times = courses[0][0]
        if len(courses) < len(days) or any(not np.array_equal(own, times) for own, _ in courses):
            raise InputError(f"{name}: `time_course` needs the same times on every day.")
        field["time_course"] = (
            (*DIMS, "time"),
            _lined_up([values for _, values in courses], places, rois, shape),
        )
        field["time"] = times
    if all(day.rois.position is not None for day in days):
        first = (rois != MISSING).argmax(axis=1)  # each cell where it was first seen
        places_seen = [
            np.asarray(days[day].rois.position)[roi[day]]
            for day, roi in zip(first, rois, strict=True)
        ]
        field["position"] = ("neuron", "space"), np.array(places_seen)
    field.attrs["notes"] = json.dumps([(day.day, *note) for day in days for note in day.notes])
    field.attrs["onsets"] = json.dumps([day.onset | {"day": day.day} for day in days if day.onset])
    return field.assign_attrs({"simulated": "yes"} if any(day.simulated for day in days) else {})


def _lined_up(days: list[np.ndarray], places: list, rois: np.ndarray, shape: tuple) -> np.ndarray:
    """Each day's (ROI, trial, ...) values as (day, cell, stimulus, repeat, ...)."""
    lined = np.full((*shape, *days[0].shape[2:]), np.nan)
    for out, values, place, column in zip(lined, days, places, rois.T, strict=True):
        cells = np.flatnonzero(column != MISSING)
        out[cells[:, None], *place] = values[column[cells]]
    return lined


def _stimuli(days: list[Day], name: str) -> pd.Index:
    """Every stimulus, in natural order. Two spellings of one would silently halve its trials."""
    for day in days:  # a spreadsheet writes 45 as 45.0, or 22.5 as 22,5
        plain = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", label) for label in day.stimuli]
        day.stimuli = np.array([re.sub(r"^(-?\d+),(\d{1,2})$", r"\1.\2", label) for label in plain])
    stimuli = sorted({str(label) for day in days for label in day.stimuli}, key=natural_key)
    spellings: dict[str, str] = {}
    for label in stimuli:
        if (other := spellings.setdefault(spelling(label), label)) != label:
            raise InputError(
                f"{name}: the stimuli {other!r} and {label!r} differ only in case or spaces. Use "
                "one spelling, or rename one."
            )
    if "" in stimuli:
        raise InputError(f"{name}: some trials have no stimulus. Label them, or remove them.")
    if len(days) > 1 and not any(set(days[0].stimuli) & set(day.stimuli) for day in days[1:]):
        raise InputError(
            f"{name}: its first day shares no stimulus with the others: {stimuli[:8]}. Name them "
            "alike."
        )
    return pd.Index(stimuli)
