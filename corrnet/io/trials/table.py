"""The table of trials: what was shown, and when."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, columns_named, combined, labels
from corrnet.io.own_rows import own_rows
from corrnet.io.recording import Note, Source
from corrnet.io.tables.headers import read_table
from corrnet.io.tables.values import numbers
from corrnet.settings import Reading
from corrnet.study import spelling

SECONDS = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "minutes": 60.0}
UNITS = {
    **dict.fromkeys(("frame", "frames"), "frames"),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), "milliseconds"),
    **dict.fromkeys(("us", "μs", "microseconds"), "microseconds"),
    **dict.fromkeys(("min", "minutes"), "minutes"),
}
STARTS, STOPS = ("start", "onset"), ("stop", "end", "offset")
# Names that are only suggested in a refusal, and never read unasked.
LIKE_STIMULUS = re.compile(r"(stim|stimulus)_id|stim|condition")
LIKE_ONSET = re.compile(r"(.*_)?(on|onset|start|started)(_.*)?|time(_?stamp)?(_\w{1,2})?")
LIKE_STOP = re.compile(r".*_(off|stop|end|finish|dur).*")

ReadIntervals = Callable[[str | None], pd.DataFrame]


class Selection(NamedTuple):
    """The trials that are kept, what became of the others, and the labels that were found."""

    kept: np.ndarray
    notes: list[Note]
    applied: dict[str, list[str]]


def select(
    stimuli: np.ndarray, options: Reading, path: object, lines: np.ndarray | None = None
) -> Selection:
    """Choose among trials by their labels; `lines` name them in the notes."""
    blank, present = stimuli == "", sorted(set(stimuli.tolist()) - {""})
    if not options.stimuli and blank.mean() >= 0.5:
        first = f"line {lines[blank][0]}" if lines is not None else f"trial {blank.argmax() + 1}"
        raise InputError(
            f"{path}: {first} has no stimulus, like {blank.sum()} of its {len(blank)} trials. "
            "Label each, or list the stimuli to analyse as `stimuli`."
        )
    notes = Note.listing("trial", "it has no stimulus", blank, lines)
    kept, applied, absent = ~blank, {}, []
    for option, keep in ("stimuli", True), ("exclude_stimuli", False):
        if named := labels(np.array(getattr(options, option), str)).tolist():
            found = {name: _matching(name, present) for name in named}
            chosen = np.isin(stimuli, [label for each in found.values() for label in each])
            dropped = kept & (chosen != keep)
            reason = f"left out by `{option}`"
            ids = "; ".join(sorted(set(stimuli[dropped].tolist())))
            notes += [Note("trial", reason, int(dropped.sum()), len(kept), ids)] * any(dropped)
            kept &= ~dropped
            applied[option] = named
            absent += [name for name in named if name and not found[name]]
    if not kept.any():
        raise InputError(
            f"{path}: `stimuli` and `exclude_stimuli` leave no trial; its stimuli are "
            f"{present[:40]}. Correct them."
        )
    return Selection(kept, notes, applied | ({"stimuli_not_found": absent} if absent else {}))


def _matching(name: str, present: Sequence[str]) -> list[str]:
    if name in present:
        return [name]
    return [label for label in present if spelling(label) == spelling(name)]


def stated_unit(column: str) -> str | None:
    """The unit at the end of a column's name, if it has one."""
    return UNITS.get(column.rpartition("_")[2])


def without_unit(column: str) -> str:
    """A column's name without its unit, and without the word `time` after another."""
    name = column.rpartition("_")[0] if stated_unit(column) else column
    return name.removesuffix("_time").removesuffix("_in")


class Trials(NamedTuple):
    """Trials in the table's order. `start` and `stop` are seconds, or frames counted from 0."""

    lines: np.ndarray
    stimuli: np.ndarray
    covariates: dict[str, np.ndarray]
    notes: list[Note]
    applied: dict[str, Any]
    start: np.ndarray | None = None
    stop: np.ndarray | None = None
    unit: str | None = None
    # If trials have gaps: each unbroken piece's first frame, the one after its last, and its trial.
    pieces: np.ndarray | None = None


def read_trials(
    source: Source,
    *,
    timed: bool,
    intervals: ReadIntervals | None = None,
    elsewhere: Sequence[str] = (),
) -> Trials:
    """The trials of a sheet's row, from its table or else from the recording's own `intervals`.

    Without `timed`, every row is returned, with only its stimulus and covariates. The table may
    lack the covariates that are columns `elsewhere`.
    """
    options, table = source.options, own_rows(_table(source, intervals), source)
    path, notes = table.attrs["path"], list(table.attrs.get("notes", []))
    if table.empty:
        raise InputError(f"{path}: has a header and no trials.")
    named = [one_of(table, [name], "stimulus") for name in columns_named(options.stimulus, table)]
    named = named or [one_of(table, ["stimulus"], "stimulus", LIKE_STIMULUS)]
    stimuli = combined([table[name].to_numpy() for name in named])
    applied: dict[str, Any] = {"trials": Path(options.trials or path).name, "stimulus": named}
    if timed:  # before the times are checked, since other events need have none
        selection = select(stimuli, options, path, table.index.to_numpy())
        table, stimuli = table[selection.kept], stimuli[selection.kept]
        notes, applied = notes + selection.notes, applied | selection.applied
    covariates = {
        name: numbers(table, one_of(table, [column_name(name)], "covariates"))
        for name in options.covariates
        if column_name(name) in table or column_name(name) not in elsewhere
    }
    applied |= {"covariates": list(covariates)} if covariates else {}
    trials = Trials(table.index.to_numpy(), stimuli, covariates, notes, applied)
    return _with_times(trials, table, options) if timed else trials


def _table(source: Source, intervals: ReadIntervals | None) -> pd.DataFrame:
    options = source.options
    if options.trials and (path := Path(options.trials)).is_absolute() and path.is_file():
        if named := options.stimulus:
            expected = [f"`{column_name(name)}`" for name in named]
            advice = "Add or rename them, or correct `stimulus`."
            return read_table(
                path, expected, lambda row: {*columns_named(named, row)} <= {*row}, advice=advice
            )
        expected = ["`stimulus` (or set `stimulus` to its name)"]
        return read_table(
            path, expected, lambda row: "stimulus" in row or any(map(LIKE_STIMULUS.fullmatch, row))
        )
    if intervals:
        return intervals(options.trials)
    raise InputError(
        f"{source.path}: nothing says which stimulus was shown when. Give a table as `trials`, "
        "or one with a row for each frame as `frames`."
    )


def _with_times(trials: Trials, table: pd.DataFrame, options: Reading) -> Trials:
    path = table.attrs["path"]

    def unit_of(column: str) -> str | None:
        return stated_unit(column) or table.attrs.get("unit")

    def called(stems: Sequence[str], unit: str | None) -> list[str]:
        """The columns of these names; of several, those in this unit."""
        found = [name for name in table if without_unit(name) in stems]
        return [name for name in found if unit_of(name) == unit] or found or [f"{stems[0]}_seconds"]

    usual = called(STARTS, options.unit or table.attrs.get("unit"))
    onset = [column_name(options.onset)] if options.onset else usual
    columns = [one_of(table, onset, "onset", LIKE_ONSET)]
    if (unit := unit_of(columns[0]) or options.unit) is None or options.unit not in (None, unit):
        raise InputError(
            f"{path}: `{columns[0]}` and `unit` must say, alike, whether times are frames or "
            "seconds. Set `unit`, as in `unit: frames`, `unit: seconds` or `unit: milliseconds`."
        )
    if not options.window:
        own = [name for name in _stops_of(columns[0]) if name in table]
        columns.append(one_of(table, own or called(["stop"], unit), "window"))
        if not own:
            _require_no_other_stop(table, *columns)
        if unit_of(columns[1]) not in (None, unit):
            raise InputError(
                f"{path}: `{columns[0]}` is in {unit}, and `{columns[1]}` in "
                f"{unit_of(columns[1])}. Give both in one unit, or set `window`."
            )
    times = np.array([numbers(table, name) for name in columns])
    refuse(path, list(_time_problems(table, times, columns, unit, options.first_frame))[:10])
    _require_one_recording(table, times[0], trials.stimuli, columns[0])
    applied: dict[str, Any] = dict(zip(("onset", "stop"), columns, strict=False))
    applied["unit"] = unit
    if unit == "frames":
        times = times - (options.first_frame or 0)
        applied["first_frame"] = options.first_frame
    else:
        times, unit = times * SECONDS[unit], "seconds"
    stop = times[1] if len(times) > 1 else None
    return trials._replace(start=times[0], stop=stop, unit=unit, applied=trials.applied | applied)


def _stops_of(onset: str) -> list[str]:
    """The names that pair with an onset's: `stim_on` ends at `stim_off`, not at the trial's end."""
    pairs = [("on", "off"), ("started", "stopped"), *product(STARTS, STOPS)]
    names = [re.sub(rf"{start}(?=_|time|frame|$)", stop, onset) for start, stop in pairs]
    return [name for name in names if name != onset]


def _require_no_other_stop(table: pd.DataFrame, onset: str, stop: str) -> None:
    """The table's `stop` may end the whole trial, if the onset's event seems to have its own."""
    for name in filter(LIKE_STOP.fullmatch, table):
        if name != onset and name.split("_")[0] == onset.split("_")[0]:
            raise InputError(
                f"{table.attrs['path']}: what begins at `{onset}` could end by `{name}` or by "
                f"`{stop}`. Set `window`, or keep only the column of its end, named `{stop}`."
            )


def one_of(
    table: pd.DataFrame, names: Sequence[str], option: str, alike: re.Pattern | None = None
) -> str:
    """The one of these columns that the table has; a refusal suggests those that look `alike`."""
    if len(found := [name for name in names if name in table]) == 1:
        return found[0]
    suggested = (found or list(filter(alike.fullmatch, table))) if alike else []
    lines = " or ".join(f"`{option}: {name}`" for name in suggested)
    if option == "onset" and not (table.attrs.get("unit") or all(map(stated_unit, suggested))):
        lines += ", with its `unit`, such as `unit: seconds`"
    raise InputError(
        f"{table.attrs['path']}: has the columns {list(table)}; expected just one of "
        f"{list(found or names)}. Rename it, or set `{option}`{lines and f', as in {lines}'}."
    )


def _require_one_recording(
    table: pd.DataFrame, start: np.ndarray, stimuli: np.ndarray, column: str
) -> None:
    """Refuse onsets that start again, unless the rows are just shuffled or sorted by stimulus."""
    is_back = np.diff(start, prepend=start[0]) < 0
    stretch = np.cumsum(is_back)
    if not 0 < stretch[-1] < len(start) // 4:
        return
    is_shared = pd.Series(stretch).groupby(stimuli).nunique().max() > 1
    if is_shared and (np.diff(stretch[start.argsort()]) != 0).sum() > stretch[-1]:
        raise InputError(
            f"{table.attrs['path']}, line {table.index[is_back][0]}: `{column}` starts again, as "
            "if the table held several recordings. If so, give each its own table, or count all "
            "from the first frame of the traces. If it is one recording, sort the rows by time."
        )


def _time_problems(
    table: pd.DataFrame, times: np.ndarray, columns: list[str], unit: str, first_frame: int | None
) -> Iterator[str]:
    if unit == "frames" and first_frame is None:
        yield "counts in frames, but from 0 or from 1? Set `first_frame` to 0 or 1."
    for name, values in zip(columns, times, strict=True):
        for line in table.index[~np.isfinite(values)]:
            yield f"line {line} has no `{name}`; fill it in, or delete the line."
        fractional = np.isfinite(values) & (values != values.round())
        if unit == "frames" and fractional.any():
            yield (
                f"line {table.index[fractional][0]}: `{name}` is {values[fractional][0]:g}; "
                "expected whole frames. Is it in seconds?"
            )
    for line in table.index[times[-1] < times[0]]:
        yield f"line {line} stops before it starts."
    for line in table.index[pd.DataFrame(times.T).duplicated().to_numpy() & np.isfinite(times[0])]:
        yield (
            f"line {line} has the same times as an earlier trial, which would count it twice. If "
            "the table holds other events too, list the stimuli to analyse as `stimuli`."
        )
