"""A field from a lab's own files: read each day, match the cells, and line up the trials."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.errors import InputError, reading, refuse
from corrnet.io.labels import labels, natural_key
from corrnet.io.matching.cells import match_cells
from corrnet.io.matching.matches import MISSING
from corrnet.io.options import cut_differently
from corrnet.io.recording import Day, Format, Source, Traces
from corrnet.io.trials.cutting import cut
from corrnet.io.trials.table import select
from corrnet.study import DIMS, size_problems, spelling


def read_sessions(
    sources: Sequence[Source], formats: Sequence[Format], *, with_onset: bool = False
) -> xr.Dataset:
    """One field from its rows of the sheet.

    Its `notes` say what was left out or is doubtful, and `applied` how each day was read.
    """
    name = "mouse {}, field {}".format(*sources[0].field_day)
    days, problems = [], []
    for source, found in zip(sources, formats, strict=True):
        try:
            with reading(source.path):
                content = found.read(source)
                if isinstance(content, xr.Dataset):
                    return _ready(content, source, found, is_alone=len(sources) == 1)
                for day in _days_of(content, source, with_onset):
                    day.applied = {"format": found.name, "path": source.path.name} | day.applied
                    days.append((day, source))
        except InputError as error:
            problems.append(str(error))
    refuse(name, list(dict.fromkeys(problems)) if problems or days else ["found no days."])
    if len(days) == 1 and days[0][0].day is None:
        days[0][0].day = 1
    if any(day.day is None for day, _ in days):
        raise InputError(
            f"{name}: has several files, and the sheet gives no `day` for each. Add them."
        )
    days.sort(key=lambda each: each[0].day or 0)
    ordered = [day for day, _ in days]
    refuse(name, [*cut_differently(ordered), *_counted_twice(days)])
    field = _assemble(ordered, *match_cells(ordered, [source for _, source in days]), name)
    return _recorded(field, [{"day": day.day} | day.applied for day in ordered], sources)


def _days_of(content: Traces | Iterator[Day], source: Source, with_onset: bool) -> Iterator[Day]:
    if isinstance(content, Traces):
        yield cut(content, source, with_onset=with_onset)
        return
    for day in content:
        # An array pads its shorter days with trials that have neither label nor response.
        real = np.flatnonzero((day.stimuli != "") | np.isfinite(day.values).any(axis=0))
        selection = select(day.stimuli[real], source.options, source.path, real + 1)
        kept = real[selection.kept]
        yield replace(
            day,
            values=day.values[:, kept],
            stimuli=day.stimuli[kept],
            by_trial={name: each[kept] for name, each in day.by_trial.items()},
            course=day.course and (day.course[0], day.course[1][:, kept]),
            notes=day.notes + selection.notes,
            applied=day.applied | selection.applied,
        )


def _ready(field: xr.Dataset, source: Source, found: Format, *, is_alone: bool) -> xr.Dataset:
    """A file that is a whole field already, with only the chosen stimuli."""
    if not is_alone:
        raise InputError(
            f"{source.path}: holds all days of a field, and the sheet gives that field more rows. "
            "List it once."
        )
    applied: dict[str, Any] = {"format": found.name, "path": source.path.name}
    applied |= source.options.model_dump(include={"variable"}, exclude_defaults=True)
    if source.options.stimuli or source.options.exclude_stimuli:
        selection = select(labels(field["stimulus"].values), source.options, source.path)
        notes = [(None, "stimulus", *note[1:]) for note in selection.notes]
        notes += json.loads(field.attrs.get("notes", "[]"))
        field = field.isel(stimulus=selection.kept).assign_attrs(notes=json.dumps(notes))
        applied |= selection.applied
    return _recorded(
        field, [{"day": day} | applied for day in field["day"].values.tolist()], [source]
    )


def _recorded(
    field: xr.Dataset, applied: list[dict[str, Any]], sources: Sequence[Source]
) -> xr.Dataset:
    """The field with its record of options. A label that a row names must be on one of its days."""
    absent = set.intersection(*(set(day.pop("stimuli_not_found", ())) for day in applied))
    for option in "stimuli", "exclude_stimuli":
        named = sorted(absent & set(applied[0].get(option, ())))
        if named and any(option in source.typed for source in sources):
            raise InputError(
                f"{sources[0].path}: `{option}` names {named}, which no trial has; the trials that "
                f"are kept have {labels(field['stimulus'].values).tolist()[:40]}. Correct it."
            )
    return field.assign_attrs(
        applied=json.dumps(applied), stimuli_not_found=json.dumps(sorted(absent))
    )


def _counted_twice(days: list[tuple[Day, Source]]) -> Iterator[str]:
    """Days that are one and the same, or that were cut from one stretch of a recording."""
    for (day, source), (later, other) in combinations(days, 2):
        both = f"days {day.day:g} and {later.day:g}"
        if day.day == later.day:
            yield f"{source.path} and {other.path} both hold day {day.day:g}. List it once."
        elif source is other or other.field_day not in source.sharing:
            continue
        elif day.applied.get("recording") != later.applied.get("recording"):
            continue  # one file can hold several, each with its own frames
        elif day.frames is None or later.frames is None:
            if np.array_equal(day.values, later.values, equal_nan=True):
                yield f"{both} are the same data in {source.path}, which would count it twice."
        elif (
            day.frames[0].min() < later.frames[1].max()
            and later.frames[0].min() < day.frames[1].max()
        ):
            yield (
                f"{both} would be cut from the same frames of {source.path}, which would count it "
                "twice. If Suite2p joined several recordings, say which is whose as `part`; "
                "otherwise count each day's trials from the file's first frame."
            )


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
    stimuli = sorted({str(label) for day in days for label in day.stimuli}, key=natural_key)
    spellings: dict[str, str] = {}
    for label in stimuli:
        if (other := spellings.setdefault(spelling(label), label)) != label:
            raise InputError(
                f"{name}: the stimuli {other!r} and {label!r} differ only in case or spaces. Use "
                "one spelling, or rename one."
            )
    if len(days) > 1 and not any(set(days[0].stimuli) & set(day.stimuli) for day in days[1:]):
        raise InputError(
            f"{name}: its first day shares no stimulus with the others: {stimuli[:8]}. Name them "
            "alike."
        )
    return pd.Index(stimuli)
