"""The headline statistics again: under each control, and in each part of the data."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._seeds import generator, random_ranks
from corrnet.analysis.control_names import (
    CONFIRMED_ONLY,
    EQUALISED,
    LEVELS,
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    TRIAL_CLASSES,
    complement_of,
    control_name,
    kind_of,
)
from corrnet.analysis.correlate import correlate_controlled
from corrnet.analysis.per_mouse import as_table, evidence_table, values_of
from corrnet.analysis.sizes import Equalising, in_common, sizes_of
from corrnet.analysis.trial_classes import class_members, recorded_trials, shared_counts
from corrnet.io.labels import labels
from corrnet.io.levels import level_of
from corrnet.results.correlations import in_memory_if_small
from corrnet.results.tables import Tables, combine
from corrnet.settings import EDGES, POPULATION_MEAN, PREVIOUS_TRIAL, Settings
from corrnet.stats.blocks import IN_BLOCKS
from corrnet.stats.catalog import RECORDS, STATISTICS, Statistic
from corrnet.stats.controls import ControlledField, has_order, only_trials
from corrnet.stats.measures import MEASURES, OVERALL_BINS
from corrnet.stats.periods import interval_sets_of, period_names
from corrnet.stats.subject import Recorrelate, Subject
from corrnet.study import Field, covariates, level_name, spelling

# A mouse's recordings as each side of a contrast uses them, with equally many trials.
#
# Fewer trials make a noisier tuning curve, and so weaker correlations and faster apparent drift.
# Left unequal, the counts alone would make levels, classes of trial or groups of mice differ. A
# decoder also needs equally many cells.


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


SUCCESSIVE_TRIALS = 8  # with fewer, a half that spans the session's ends has no two differences


def variants(
    data: Sequence[xr.Dataset], settings: Settings
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each control's name, and how it changes the settings, for one mouse's fields."""
    if settings.robustness:
        yield from _controls(data, settings)
    if settings.pair_label and not settings.pair_class:
        classes = {label for each in data for label in labels(each[settings.pair_label].values)}
        for pair in combinations_with_replacement(sorted(classes - {""}), 2):
            yield control_name(PAIR_CLASSES, " with ".join(pair)), {"pair_class": pair}
    stimuli = {stimulus for each in data for stimulus in labels(each["stimulus"].values)}
    for name, chosen in settings.stimulus_subsets.items():
        yield control_name(STIMULUS_SUBSETS, name), {"noise_stimuli": chosen}
        if rest := tuple(sorted(stimuli - set(labels(np.array(chosen))))):
            yield complement_of(name), {"noise_stimuli": rest}


def _controls(data: Sequence[xr.Dataset], settings: Settings) -> Iterator[tuple[str, dict]]:
    for scheme in ("halves", "bootstrap", "none"):
        if scheme != settings.resampling:
            yield f"resampling: {scheme}", {"resampling": scheme}
    if isinstance(settings.bins, int):
        yield "fixed bins", {"bins": EDGES}
    else:
        yield "quantile bins", {"bins": len(settings.bins) - 1}
    shared = sorted(set.intersection(*(set(covariates(each)) for each in data)))
    regressions = {
        "covariates": shared,
        "population mean": [POPULATION_MEAN],
        "previous trial": [PREVIOUS_TRIAL] * all(map(has_order, data)),
    }
    for name, columns in regressions.items():
        if extra := [column for column in columns if column not in settings.regress]:
            yield f"{name} regressed out", {"regress": (*settings.regress, *extra)}
    distance = settings.robustness_distance
    if distance > settings.min_distance and all("position" in each.variables for each in data):
        yield f"pairs at least {distance:g} apart", {"min_distance": distance}
    if not settings.responsive_only:
        yield "responsive neurons only", {"responsive_only": True}
    if not settings.confirmed_only and any(each.sizes["day"] > 1 for each in data):
        yield CONFIRMED_ONLY, {"confirmed_only": True}
    if not settings.successive_noise and all(
        each.sizes["trial"] >= SUCCESSIVE_TRIALS for each in data
    ):
        yield "noise from successive repeats", {"successive_noise": True}


def robustness_values(
    fields: Sequence[Field],
    stored: Sequence[xr.Dataset],
    settings: Settings,
    unit: str,
    groups: Equalising | None = None,
    wanted: Sequence[Statistic] = RECORDS,
) -> Tables:
    """The `wanted` statistics of each period under every variant, for the mouse or each field."""
    data, mouse = [field.load() for field in fields], fields[0].mouse
    stored = in_memory_if_small([_unshuffled(each) for each in stored])
    members = [[index] for index in range(len(data))] if unit == "field" else [range(len(data))]
    key = "values" if unit == "mouse" else "field_values"
    parts = [
        {
            key: as_table([]).assign(
                control="", mouse="", **({} if unit == "mouse" else {"field": ""})
            )
        }
    ]

    def add(name: str, own: Subject, records: Sequence[Statistic], first: Field) -> None:
        values, where = values_of(own, records), {"control": name, "mouse": mouse}
        if name != EQUALISED:  # which stands in for the main analysis, and so keeps every row
            is_curve = values["statistic"].str.startswith("retained_") & (kind_of(name) == LEVELS)
            values = values[values["bin"].isin(OVERALL_BINS) | is_curve]
            if unit == "mouse" and STATISTICS["cross_lag"] in records:
                parts.append({"evidence": evidence_table(own).assign(**where)})
        parts.append(
            {key: values.assign(**where, **({"field": first.name} if unit == "field" else {}))}
        )

    for name, changes in variants(data, settings):
        records = [record for record in wanted if set(changes) - record.independent_of]
        # Only drift looks further than the verdict does.
        reach = {} if STATISTICS["drift_rate_tuning_curve"] in records else {"max_lag": 1}
        varied = settings.model_copy(update=changes | reach)
        for indices in members:
            prepared = [
                ControlledField(data[index], varied, mouse, fields[index].name) for index in indices
            ]
            own = _unit(
                prepared, [stored[i] for i in indices], partial(_correlations, set(changes))
            )
            add(name, own, records, fields[indices[0]])
    for split in splits(fields, data, settings, groups):
        parts.append({"trial_counts": trial_counts(split, fields, data)})
        is_equalised = split.name == EQUALISED
        only_decoding = is_equalised and groups and not groups.trials_differ
        records = [STATISTICS["decoding_accuracy"]] if only_decoding else list(wanted)
        for indices in members:
            if chosen := [index for index in indices if index in split.trials]:
                prepared = [_part(split, i, fields[i], data[i], settings) for i in chosen]
                whole = {
                    fields[i].name
                    for i, field in zip(chosen, prepared, strict=True)
                    if field.data is data[i]
                }
                recorrelate = partial(_unless_whole, whole)
                own = _unit(
                    prepared, [stored[i] for i in chosen], recorrelate, every_interval=is_equalised
                )
                add(split.name, own, records, fields[chosen[0]])
    return combine(parts)


def _unshuffled(stored: xr.Dataset) -> xr.Dataset:
    wanted = {"block", *MEASURES, *(measure + IN_BLOCKS for measure in MEASURES)}
    return stored.drop_vars(set(stored) - wanted)


def _part(
    split: Split, index: int, field: Field, data: xr.Dataset, settings: Settings
) -> ControlledField:
    """A field with only the trials that a split uses."""
    used = split.trials[index].used
    own = data if np.array_equal(used, recorded_trials(data)) else only_trials(data, used)
    part = ControlledField(own, settings, field.mouse, field.name)
    part.decoder_size = split.decoder_size
    return part


def _unless_whole(whole: set[str], field: ControlledField, stored: xr.Dataset) -> xr.Dataset:
    """The correlations of a part; the stored ones for the fields that kept all of their trials."""
    return stored if field.identity[1] in whole else correlate_controlled(field, extras=False)


def _unit(
    fields: Sequence[ControlledField],
    stored: Sequence[xr.Dataset],
    recorrelate: Recorrelate,
    *,
    every_interval: bool = False,
) -> Subject:
    """The fields under the changed settings, with their periods."""
    settings = fields[0].settings
    interval_sets = interval_sets_of([field.days for field in fields], settings)
    periods = [each for each in interval_sets if each.period in period_names(settings)]
    return Subject(
        fields, stored, interval_sets if every_interval else periods, recorrelate=recorrelate
    )


def _correlations(changed: set[str], field: ControlledField, stored: xr.Dataset) -> xr.Dataset:
    """The field's correlations under the changed settings; the stored ones if they will do."""
    if changed <= {"bins"}:
        return stored
    if changed <= {"min_distance", "pair_class"}:
        return stored.map(lambda pairs: pairs.copy(data=field.only_allowed(pairs.values)))
    return correlate_controlled(field, extras=False)
