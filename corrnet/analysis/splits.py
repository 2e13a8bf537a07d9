"""A mouse's recordings split by `compare` or `trial_classes`, on equally many trials.

Fewer trials make a noisier tuning curve, and so weaker correlations and faster apparent drift.
Left unequal, the counts alone would make the parts differ.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._seeds import generator, random_ranks
from corrnet.analysis.control_names import TRIAL_CLASSES, control_name
from corrnet.analysis.trial_classes import class_members, recorded_trials, shared_counts
from corrnet.io.labels import labels
from corrnet.io.levels import level_of
from corrnet.settings import Settings
from corrnet.study import Field, level_name, spelling


class Trials(NamedTuple):
    """The trials (day, stimulus, trial) of a field that a split has, and those that it uses."""

    available: np.ndarray
    used: np.ndarray


class Split(NamedTuple):
    """A level or a class of trial."""

    name: str
    setting: str  # the one that asked for it
    trials: dict[int, Trials]  # by the index of each field that takes part


def splits(
    fields: Sequence[Field], data: Sequence[xr.Dataset], settings: Settings
) -> Iterator[Split]:
    """Each level and each class of trial of one mouse."""

    def trials(name: str, index: int, available: np.ndarray, counts: np.ndarray) -> Trials:
        field = fields[index]
        rng = generator(settings.seed, "equal trials", field.mouse, field.name, spelling(name))
        return Trials(available, available & (random_ranks(available, rng) < counts[..., None]))

    if settings.compare:
        levels = [level_name(level_of(field, settings.compare)) for field in fields]
        recorded = [recorded_trials(each) for each in data]
        limits = _level_counts(levels, data, recorded)
        for name in sorted(set(levels)):
            own = [index for index, level in enumerate(levels) if level == name]
            yield Split(name, "compare", {i: trials(name, i, recorded[i], limits[i]) for i in own})
    if settings.trial_classes:
        members = [class_members(each, settings.trial_classes) for each in data]
        for name in sorted(members[0]):
            chosen = {
                index: trials(name, index, each[name], shared_counts(each))
                for index, each in enumerate(members)
            }
            yield Split(control_name(TRIAL_CLASSES, name), "trial_classes", chosen)


def only_trials(data: xr.Dataset, used: np.ndarray) -> xr.Dataset:
    """The field with its other trials missing; each trial keeps its place in the session."""
    values = np.where(used[:, None], data.responses.values, np.nan)
    return data.assign(responses=data.responses.copy(data=values))


def trial_counts(split: Split, fields: Sequence[Field], data: Sequence[xr.Dataset]) -> pd.DataFrame:
    """For each field and day, how many trials a split has and how many of them it uses."""
    rows = [
        (fields[index].mouse, fields[index].name, float(day), split.name, has.sum(), uses.sum())
        for index, trials in split.trials.items()
        for day, has, uses in zip(data[index]["day"].values, *trials, strict=True)
    ]
    return pd.DataFrame(rows, columns=["mouse", "field", "day", "control", "n_trials", "n_used"])


def _level_counts(
    levels: Sequence[str], data: Sequence[xr.Dataset], recorded: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """The most trials (day, stimulus) that each field may use: as many as the poorest level has.

    Levels that were recorded on one day are matched on that day. Otherwise a level's count is the
    median over its sessions.
    """
    cells = [
        pd.MultiIndex.from_product(
            [each["day"].values.astype(float), labels(each["stimulus"].values)],
            names=["day", "stimulus"],
        )
        for each in data
    ]
    table = pd.concat(
        pd.DataFrame({"level": level, "count": own.sum(axis=2).ravel()}, index)
        for level, own, index in zip(levels, recorded, cells, strict=True)
    ).reset_index()
    table = table[table["count"] > 0]
    on_day = table.pivot_table("count", ["day", "stimulus"], "level", "median")
    on_any = table.pivot_table("count", "stimulus", "level", "median").min(axis=1)
    limits = []
    for index, own in zip(cells, recorded, strict=True):
        limit = on_day.min(axis=1, skipna=False).reindex(index).to_numpy(float)
        otherwise = on_any.reindex(index.get_level_values("stimulus")).to_numpy(float)
        limit = np.where(np.isnan(limit), otherwise, limit) if len(set(levels)) > 1 else np.inf
        limits.append(np.broadcast_to(limit, len(index)).reshape(own.shape[:2]))
    return limits
