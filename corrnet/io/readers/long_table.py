"""Tables with a row for each neuron and trial."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, columns_named, combined, natural_key
from corrnet.io.own_rows import own_rows
from corrnet.io.readers.trace_table import is_known_export
from corrnet.io.recording import SELECTING, Day, Format, Note, Rois, Source
from corrnet.io.tables.headers import has_header, read_table, unused
from corrnet.io.tables.kinds import is_table
from corrnet.io.tables.values import coded, numbers
from corrnet.study import MAX_VALUES, spelling


def _is_long(header: list[str]) -> bool:
    return "neuron" in header and "trial" in header


def _recognises(source: Source) -> bool:
    path = source.path
    if not is_table(path):
        return "axes" not in source.typed and has_header(path, _is_long)
    # A table of which nothing is known gets this reader's message.
    could_be_traces = source.options.axes or source.options.trials or source.options.frames
    return has_header(path, _is_long) or not (could_be_traces or is_known_export(path))


def _read(source: Source) -> Iterator[Day]:
    path, options = source.path, source.options
    response = column_name(options.variable or "response")
    named = options.stimulus or ["stimulus"]
    extra = {name: column_name(name) for name in options.covariates}

    def required(header: list[str]) -> list[str]:
        return ["neuron", *columns_named(named, header), "trial", response, *extra.values()]

    advice = (
        "A long table needs these: add or rename them. If the file holds traces, with a row or a "
        "column for each cell, set `axes` to `neuron time` or `time neuron`."
    )
    table = read_table(path, required([]), lambda row: {*required(row)} <= {*row}, advice=advice)
    stimulus = columns_named(named, table)
    if table.empty:
        raise InputError(f"{path}: has a header and no rows.")
    table = own_rows(table, source, is_recording=True)
    extra |= {"trial_time": "trial_time"} if "trial_time" in table else {}
    cells, ids = _cells(table["neuron"])
    shown, stimuli = _stimuli(table, stimulus)
    trials, has_stimulus = numbers(table, "trial"), (stimuli != "")[shown]
    for name, is_lacking in ("neuron", (ids == "")[cells]), ("trial", ~np.isfinite(trials)):
        lines = table.index[is_lacking & has_stimulus][:5]
        refuse(
            path, (f"line {line} lacks its `{name}`; fill it in, or delete it." for line in lines)
        )
    responses = numbers(table, response)
    covariates = {name: numbers(table, column) for name, column in extra.items()}
    applied = {"variable": response, "stimulus": stimulus, "covariates": list(extra)}
    notes: list[Note] = table.attrs["notes"]
    days = table["day"].to_numpy(float)
    for day in np.sort(pd.unique(days)).tolist():
        on_day = np.flatnonzero(days == day)
        rows, blank = on_day[has_stimulus[on_day]], on_day[~has_stimulus[on_day]]
        if not len(rows):
            raise InputError(f"{path}: no row of day {day:g} has a `{stimulus[0]}`. Fill them in.")
        reason = f"not used: it has no stimulus in {path.name}"
        notes = notes + unused("row", reason, table.index[blank].tolist(), len(on_day))
        cell, own_cells = pd.factorize(cells[rows], sort=True)
        repeat, repeats = pd.factorize(trials[rows], sort=True)
        trial, own_trials = pd.factorize(shown[rows] * len(repeats) + repeat, sort=True)
        lines = table.index[rows]
        values = _filled(responses[rows], cell, trial, lines, path)
        by_trial = {
            name: _by_trial(each[rows], trial, name, lines, path)
            for name, each in covariates.items()
        }
        rois = Rois({0: len(own_cells)}, ids=ids[own_cells])
        own_stimuli = stimuli[own_trials // len(repeats)]
        yield Day(day, values, own_stimuli, rois, by_trial, notes, applied=dict(applied))
        notes = []


def _cells(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cell, and the ids in order. `Cell 1` and `cell1` are one cell."""
    codes, names = coded(column)
    first: dict[str, str] = {}
    spelled = [first.setdefault(spelling(name), name) for name in names.tolist()]
    ids = sorted(first.values(), key=natural_key)
    return pd.Index(ids).get_indexer(spelled)[codes], np.array(ids, str)


def _stimuli(table: pd.DataFrame, columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's stimulus, and their labels in order."""
    parts = [coded(table[column]) for column in columns]
    joint = np.zeros(len(table), int)
    for codes, names in parts:
        joint = pd.factorize(joint * len(names) + codes)[0]
    example = np.empty(joint.max() + 1, int)
    example[joint] = np.arange(len(joint))
    stimuli, order = np.unique(
        combined([names[codes[example]] for codes, names in parts]), return_inverse=True
    )
    return order[joint], stimuli


def _filled(
    responses: np.ndarray, cell: np.ndarray, trial: np.ndarray, lines: pd.Index, path: Path
) -> np.ndarray:
    """A day's (cell, trial) responses."""
    shape = int(cell.max()) + 1, int(trial.max()) + 1
    if shape[0] * shape[1] > min(MAX_VALUES, 1000 * len(responses)):
        raise InputError(
            f"{path}: neurons share almost no trials. Number trials alike for all neurons."
        )
    is_given = np.zeros(shape, bool)
    is_given[cell, trial] = True
    if is_given.sum() < len(responses):
        repeated = lines[pd.Index(cell * shape[1] + trial).duplicated()][:5]
        remedy = "delete it, or give it a trial of its own"
        refuse(
            path,
            (f"line {n} repeats a day, neuron, stimulus and trial; {remedy}." for n in repeated),
        )
    values = np.full(shape, np.nan)
    values[cell, trial] = responses
    return values


def _by_trial(
    values: np.ndarray, trial: np.ndarray, name: str, lines: pd.Index, path: Path
) -> np.ndarray:
    """The one value that a trial's rows give; some may leave it empty."""
    is_given, result = ~np.isnan(values), np.full(trial.max() + 1, np.nan)
    result[trial[is_given]] = values[is_given]
    if (differs := is_given & ~np.isclose(values, result[trial], rtol=1e-9, atol=0)).any():
        row = differs.argmax()
        raise InputError(
            f"{path}, line {lines[row]}: `{name}` is {values[row]:.12g}, but "
            f"{result[trial[row]]:.12g} for another neuron on the same trial; expected one value "
            "for each trial. Check that trials are numbered alike for all neurons."
        )
    return result


LONG_TABLE = Format(
    "a long table", _recognises, _read, SELECTING | {"variable", "stimulus", "covariates"}
)
