"""The table of trials: what was shown, and when."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, labels
from corrnet.io.recording import Source
from corrnet.io.tables.table import numbers, read_table
from corrnet.settings import Reading

STIMULUS_NAMES = ("stimulus", "stim", "stimulus_id", "stim_id", "condition")
ENDINGS = {
    "": None,
    "_time": None,
    "_frame": "frames",
    "_frames": "frames",
    "_s": "seconds",
    "_sec": "seconds",
    "_seconds": "seconds",
    "_time_s": "seconds",
}
STARTS, STOPS = ("start", "onset"), ("stop", "end", "offset")


class Trials(NamedTuple):
    """Trials in the table's order. `start` and `stop` are seconds, or frames counted from 0."""

    lines: np.ndarray
    stimuli: np.ndarray
    covariates: dict[str, np.ndarray]
    start: np.ndarray | None = None
    stop: np.ndarray | None = None
    unit: str | None = None


def read_trials(source: Source, *, timed: bool) -> Trials:
    """The trials of a sheet's row; without `timed`, only their stimuli and covariates."""
    options, table = source.options, _table(source)
    path = table.attrs["path"]
    if table.empty:
        raise InputError(f"{path}: has a header and no trials.")
    stimuli = labels(table[_one_of(table, _stimulus_names(options), "stimulus")].to_numpy())
    refuse(
        path,
        [
            f"line {line} has no stimulus; fill it in, or delete the line."
            for line in table.index[stimuli == ""][:5]
        ],
    )
    covariates = {
        name: numbers(table, _one_of(table, [column_name(name)], "covariates"))
        for name in options.covariates
    }
    trials = Trials(table.index.to_numpy(), stimuli, covariates)
    if not timed:
        return trials
    named = (
        [column_name(options.onset)] if options.onset else [a + b for a in STARTS for b in ENDINGS]
    )
    columns = [_one_of(table, named, "onset")]
    stated = next(
        (unit for ending, unit in ENDINGS.items() if unit and columns[0].endswith(ending)), None
    )
    if not options.window:
        endings = [
            ending for ending, unit in ENDINGS.items() if unit in (None, stated or options.unit)
        ]
        columns.append(_one_of(table, [a + b for a in STOPS for b in endings], "window"))
    if (unit := stated or options.unit) is None or options.unit not in (None, unit):
        raise InputError(
            f"{path}: `{columns[0]}` and `unit` must say, alike, whether times are frames or "
            "seconds. Set `unit`."
        )
    times = np.array([numbers(table, name) for name in columns])
    refuse(path, list(_time_problems(table, times, columns, unit, options.first_frame))[:10])
    if unit == "frames":
        times -= options.first_frame or 0
    return trials._replace(start=times[0], stop=times[1] if len(times) > 1 else None, unit=unit)


def _stimulus_names(options: Reading) -> Sequence[str]:
    return [column_name(options.stimulus)] if options.stimulus else STIMULUS_NAMES


def _table(source: Source) -> pd.DataFrame:
    options = source.options
    if options.trials and Path(options.trials).is_file():
        named = _stimulus_names(options)
        expected = [f"`{named[0]}` (or set `stimulus` to its name)"]
        return read_table(
            Path(options.trials), expected, lambda header: bool(set(named) & set(header))
        )
    if source.path.suffix.lower() == ".nwb":
        from corrnet.io.readers.nwb import read_intervals  # slow to import

        return read_intervals(source.path, options.trials)
    raise InputError(
        f"{source.path}: nothing says which stimulus was shown when. Give a table as `trials`."
    )


def _one_of(table: pd.DataFrame, names: Sequence[str], option: str) -> str:
    if len(found := [name for name in names if name in table]) != 1:
        raise InputError(
            f"{table.attrs['path']}: has the columns {list(table)}; expected just one of "
            f"{list(found or names[:4])}. Rename it, or set `{option}`."
        )
    return found[0]


def _time_problems(
    table: pd.DataFrame, times: np.ndarray, columns: list[str], unit: str, first_frame: int | None
) -> Iterator[str]:
    if unit == "frames" and first_frame is None:
        yield "counts in frames, but from 0 or from 1? Set `first_frame`."
    for name, values in zip(columns, times, strict=True):
        for line in table.index[~np.isfinite(values)]:
            yield f"line {line} has no `{name}`; fill it in, or delete the line."
        fractional = np.isfinite(values) & (values != values.round())
        if unit == "frames" and fractional.any():
            line = table.index[fractional][0]
            yield (
                f"line {line}: `{name}` is {table[name][line]}; expected whole frames. Is it in "
                "seconds?"
            )
    for line in table.index[times[-1] < times[0]]:
        yield f"line {line} stops before it starts."
    for line in table.index[pd.DataFrame(times.T).duplicated() & np.isfinite(times[0])]:
        yield f"line {line} has the same times as an earlier trial, which would count it twice."
