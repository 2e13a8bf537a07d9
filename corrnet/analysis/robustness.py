"""The headline statistics again: under each control, and in each part of the data."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import xarray as xr

from corrnet.analysis.control_names import (
    EQUALISED,
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    complement_of,
    control_name,
)
from corrnet.analysis.correlate import correlate_controlled
from corrnet.analysis.sizes import Equalising
from corrnet.analysis.splits import Split, splits, trial_counts
from corrnet.analysis.trial_classes import recorded_trials
from corrnet.analysis.values import as_table, evidence_table, values_of
from corrnet.io.labels import labels
from corrnet.results.correlations import in_memory_if_small
from corrnet.results.tables import Tables, combine
from corrnet.settings import EDGES, POPULATION_MEAN, PREVIOUS_TRIAL, Settings
from corrnet.stats.blocks import IN_BLOCKS
from corrnet.stats.catalog import RECORDS, STATISTICS, Statistic
from corrnet.stats.controls import ControlledField, has_order, only_trials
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

    def add(name: str, own: Unit, records: Sequence[Statistic], first: Field) -> None:
        values, where = values_of(own, records), {"control": name, "mouse": mouse}
        if name != EQUALISED:  # which stands in for the main analysis, and so keeps every row
            values = values[values["bin"].isin(OVERALL_BINS)]
            if unit == "mouse" and STATISTICS["cross_lag"] in records:
                parts.append({"evidence": evidence_table(own).assign(**where)})
        parts.append(
            {key: values.assign(**where, **({"field": first.name} if unit == "field" else {}))}
        )

    for name, changes in variants(data, settings):
        records = [record for record in wanted if set(changes) - record.independent_of]
        # Only drift looks further than the verdict does.
        reach = {} if STATISTICS["drift_rate_noise"] in records else {"max_lag": 1}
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
) -> Unit:
    """The fields under the changed settings, with their periods."""
    settings = fields[0].settings
    interval_sets = interval_sets_of([field.days for field in fields], settings)
    periods = [each for each in interval_sets if each.period in period_names(settings)]
    return Unit(
        fields, stored, interval_sets if every_interval else periods, recorrelate=recorrelate
    )


def _correlations(changed: set[str], field: ControlledField, stored: xr.Dataset) -> xr.Dataset:
    """The field's correlations under the changed settings; the stored ones if they will do."""
    if changed <= {"bins"}:
        return stored
    if changed <= {"min_distance", "pair_class"}:
        return stored.map(lambda pairs: pairs.copy(data=field.only_allowed(pairs.values)))
    return correlate_controlled(field, extras=False)
