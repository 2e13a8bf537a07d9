"""A field from a lab's own files: read each day, match the cells, and line up the trials."""

import json
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.errors import InputError, refuse
from corrnet.io.labels import natural_key
from corrnet.io.matching.cells import MISSING, match_cells
from corrnet.io.readers.formats import read_days
from corrnet.io.recording import Day, Source
from corrnet.study import DIMS, size_problems, spelling


def read_sessions(
    sources: Sequence[Source], mouse: str, field: str, *, with_onset: bool = False
) -> xr.Dataset:
    """One field from its rows of the sheet. Its `notes` say what was left out or is doubtful."""
    name, names = f"mouse {mouse}, field {field}", {"mouse": mouse, "field": field}
    days, problems = [], []
    for source in sources:
        try:
            days += [(day, source) for day in read_days(source, names, with_onset=with_onset)]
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
        samples = _lined_up([values for _, values in courses], places, rois, shape)
        field["time_course"] = (*DIMS, "time"), samples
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
