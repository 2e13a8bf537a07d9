"""Tables with a row for each neuron and trial: CSV, XLSX and Parquet."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from corrnet.errors import InputError, reading, refuse
from corrnet.io.days import parse_days
from corrnet.io.labels import column_name, labels, natural_key
from corrnet.io.recording import Day, Rois, Source
from corrnet.io.tables.table import numbers, read_table
from corrnet.study import MAX_VALUES


def read_long(source: Source, names: dict[str, str]) -> Iterator[Day]:
    """Each day of a table; if it has `mouse` or `field` columns, the rows with these `names`."""
    path, options = source.path, source.options
    response = column_name(options.variable or "response")
    stimulus = column_name(options.stimulus or "stimulus")
    extra = {name: column_name(name) for name in options.covariates}
    required = ["neuron", stimulus, "trial", response, *extra.values(), *source.told_apart_by]
    table = _read(source, required)
    for column in names:
        if column in table:
            table = table[labels(table[column].to_numpy()) == names[column]]
        if column == "mouse" and "day" in table:  # dates count from the mouse's first
            table = table.assign(
                day=parse_days(pd.Series(labels(table["day"].to_numpy()), table.index), path)
            )
    if table.empty:
        raise InputError(f"{path}: has no rows for {names}. Check the spelling.")
    extra |= {"trial_time": "trial_time"} if "trial_time" in table else {}
    text = {"neuron": "neuron", "stimulus": stimulus} | ({"day": "day"} if "day" in table else {})
    rows = pd.DataFrame(
        {name: labels(table[column].to_numpy()) for name, column in text.items()}, table.index
    )
    rows["trial"] = numbers(table, "trial")
    incomplete = rows.index[(rows.isna() | (rows == "")).any(axis=1)]
    refuse(path, [f"line {line} lacks its {', '.join(rows)}." for line in incomplete[:5]])
    is_for_one_day = source.day is not None and "day" not in source.told_apart_by
    if "day" not in rows or (is_for_one_day and rows["day"].nunique() == 1):
        rows["day"] = 1 if source.day is None else source.day
    rows["day"] = rows["day"].astype(float)
    if source.day is not None and source.day not in set(rows["day"]):
        raise InputError(
            f"{path}: has the days {sorted(set(rows['day']))}, and the sheet asks for "
            f"{source.day:g}. Leave `day` empty."
        )
    repeated = rows.index[rows.duplicated()][:5]
    refuse(path, [f"line {line} repeats a day, neuron, stimulus and trial." for line in repeated])
    rows = rows.assign(
        response=numbers(table, response),
        **{f"_{name}": numbers(table, column) for name, column in extra.items()},
    )
    for day, own in rows.groupby("day"):
        if source.day in (None, day):
            trials = own.groupby(["stimulus", "trial"])
            ids = np.array(sorted(own["neuron"].unique(), key=natural_key), str)
            if len(ids) * trials.ngroups > min(MAX_VALUES, 1000 * len(own)):
                raise InputError(
                    f"{path}: neurons share almost no trials. Number trials alike for all neurons."
                )
            values = np.full((len(ids), trials.ngroups), np.nan)
            values[pd.Index(ids).get_indexer(own["neuron"]), trials.ngroup()] = own["response"]
            first = trials.first()
            by_trial = {name: first[f"_{name}"].to_numpy() for name in extra}
            stimuli = first.index.get_level_values("stimulus").to_numpy(str)
            yield Day(day, values, stimuli, Rois({0: len(ids)}, ids=ids), by_trial)


def _read(source: Source, required: list[str]) -> pd.DataFrame:
    if source.path.suffix.lower() != ".parquet":
        return read_table(source.path, required)
    with reading(source.path):
        table = pd.read_parquet(source.path)
    table = table.reset_index() if any(table.index.names) else table
    table = table.rename(columns=lambda name: column_name(str(name)))
    if not set(required) <= set(table):
        raise InputError(
            f"{source.path}: has the columns {list(table)}; expected {required}. Rename them."
        )
    table.index, table.attrs = pd.RangeIndex(1, len(table) + 1), {"path": source.path}
    return table
