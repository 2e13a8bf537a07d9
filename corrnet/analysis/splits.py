"""A mouse's recordings as each side of a contrast uses them, with equally many trials.

Fewer trials make a noisier tuning curve, and so weaker correlations and faster apparent drift.
Left unequal, the counts alone would make levels, classes of trial or groups of mice differ. A
decoder also needs equally many cells.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._seeds import generator, random_ranks
from corrnet.analysis.control_names import EQUALISED, TRIAL_CLASSES, control_name
from corrnet.analysis.sizes import Equalising, in_common, sizes_of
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
    """A level, a class of trial, or a whole mouse cut to the size of the other groups."""

    name: str
    trials: dict[int, Trials]  # by the index of each field that takes part
    decoder_size: tuple[int, int] | None = None


def splits(
    fields: Sequence[Field],
    data: Sequence[xr.Dataset],
    settings: Settings,
    groups: Equalising | None,
) -> Iterator[Split]:
    """Those of one mouse."""

    def trials(name: str, index: int, available: np.ndarray, counts: np.ndarray) -> Trials:
        field = fields[index]
        rng = generator(settings.seed, "equal trials", field.mouse, field.name, spelling(name))
        return Trials(available, available & (random_ranks(available, rng) < counts[..., None]))

    if settings.compare:
        levels = [level_name(level_of(field, settings.compare)) for field in fields]
        recorded = [recorded_trials(each) for each in data]
        limits = _level_counts(levels, data, recorded)
        sides = {
            name: [index for index, level in enumerate(levels) if level == name]
            for name in sorted(set(levels))
        }
        sizes = in_common(
            [sizes_of(data[i].responses.values) for i in own] for own in sides.values()
        )
        for name, own in sides.items():
            yield Split(name, {i: trials(name, i, recorded[i], limits[i]) for i in own}, sizes[1:])
    if settings.trial_classes:
        members = [class_members(each, settings.trial_classes) for each in data]
        for name in sorted(members[0]):
            chosen = {
                index: trials(name, index, each[name], shared_counts(each))
                for index, each in enumerate(members)
            }
            yield Split(control_name(TRIAL_CLASSES, name), chosen)
    if groups:
        most = np.array(groups.sizes.trials if groups.trials_differ else np.inf)
        chosen = {i: trials(EQUALISED, i, recorded_trials(own), most) for i, own in enumerate(data)}
        yield Split(EQUALISED, chosen, groups.sizes[1:])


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
