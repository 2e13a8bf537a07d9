"""The headline statistics again: under each control, and in each part of the data."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import xarray as xr

from corrnet.analysis.control_names import (
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    complement_of,
    control_name,
)
from corrnet.analysis.correlate import correlate_controlled
from corrnet.analysis.splits import Split, only_trials, splits, trial_counts
from corrnet.analysis.trial_classes import recorded_trials
from corrnet.analysis.values import as_table, evidence_table, values_of
from corrnet.io.labels import labels
from corrnet.results.correlations import in_memory_if_small
from corrnet.results.tables import Tables, combine
from corrnet.settings import EDGES, POPULATION_MEAN, Settings
from corrnet.stats.blocks import IN_BLOCKS
from corrnet.stats.controls import ControlledField
from corrnet.stats.measures import MEASURES, OVERALL_BINS
from corrnet.stats.periods import interval_sets_of, period_names
from corrnet.stats.unit import Recorrelate, Unit
from corrnet.study import Field, covariates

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
    for name, columns in {"covariates": shared, "population mean": [POPULATION_MEAN]}.items():
        if extra := [column for column in columns if column not in settings.regress]:
            yield f"{name} regressed out", {"regress": (*settings.regress, *extra)}
    distance = settings.robustness_distance
    if distance > settings.min_distance and all("position" in each.variables for each in data):
        yield f"pairs at least {distance:g} apart", {"min_distance": distance}
    if not settings.responsive_only:
        yield "responsive neurons only", {"responsive_only": True}
    if not settings.successive_noise and all(
        each.sizes["trial"] >= SUCCESSIVE_TRIALS for each in data
    ):
        yield "noise from successive repeats", {"successive_noise": True}


def robustness_values(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings, unit: str
) -> Tables:
    """The overall statistics of each period under every variant, for the mouse or each field."""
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

    def add(name: str, own: Unit, changed: Collection[str], first: Field) -> None:
        values, where = values_of(own, changed), {"control": name, "mouse": mouse}
        if unit == "field":
            where["field"] = first.name
        elif "cross_lag" in set(values["statistic"]):
            parts.append({"evidence": evidence_table(own).assign(**where)})
        parts.append({key: values[values["bin"].isin(OVERALL_BINS)].assign(**where)})

    for name, changes in variants(data, settings):
        # Only the correlogram's table looks further than the persistent weight does.
        varied = settings.model_copy(update=changes | {"max_lag": 1})
        for indices in members:
            prepared = [
                ControlledField(data[index], varied, mouse, fields[index].name) for index in indices
            ]
            own = _unit(
                prepared, [stored[i] for i in indices], partial(_correlations, set(changes))
            )
            add(name, own, changes, fields[indices[0]])
    for split in splits(fields, data, settings):
        parts.append({"trial_counts": trial_counts(split, fields, data)})
        for indices in members:
            if chosen := [index for index in indices if index in split.trials]:
                prepared = [_part(split, i, fields[i], data[i], settings) for i in chosen]
                whole = {
                    fields[i].name
                    for i, field in zip(chosen, prepared, strict=True)
                    if field.data is data[i]
                }
                own = _unit(prepared, [stored[i] for i in chosen], partial(_unless_whole, whole))
                add(split.name, own, {split.setting}, fields[chosen[0]])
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
    return ControlledField(own, settings, field.mouse, field.name)


def _unless_whole(whole: set[str], field: ControlledField, stored: xr.Dataset) -> xr.Dataset:
    """The correlations of a part; the stored ones for the fields that kept all of their trials."""
    return stored if field.identity[1] in whole else correlate_controlled(field, extras=False)


def _unit(
    fields: Sequence[ControlledField], stored: Sequence[xr.Dataset], recorrelate: Recorrelate
) -> Unit:
    """The fields under the changed settings, with their periods but no single intervals."""
    settings = fields[0].settings
    interval_sets = interval_sets_of([field.days for field in fields], settings)
    periods = [each for each in interval_sets if each.period in period_names(settings)]
    return Unit(fields, stored, periods, recorrelate=recorrelate)


def _correlations(changed: set[str], field: ControlledField, stored: xr.Dataset) -> xr.Dataset:
    """The field's correlations under the changed settings; the stored ones if they will do."""
    if changed <= {"bins"}:
        return stored
    if changed <= {"min_distance", "pair_class"}:
        return stored.map(lambda pairs: pairs.copy(data=field.only_allowed(pairs.values)))
    return correlate_controlled(field, extras=False)
