"""The headline statistics again: under each control, by class of pair and by stimulus subset."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.results.correlations import correlate_prepared, in_memory_if_small
from corrnet.stats.periods import period_names, spans
from corrnet.results.tables import OVERALL_BINS, Tables, combine
from corrnet.analysis.values import as_table, cross_lag_values, excess_values, published_values
from corrnet.io.labels import labels
from corrnet.settings import EDGES, POPULATION_MEAN, Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import MEASURES
from corrnet.study import Field, covariates


def variants(
    data: Sequence[xr.Dataset], settings: Settings
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each control's name, and how it changes the settings, for one mouse's fields."""
    if settings.robustness:
        yield from _controls(data, settings)
    if settings.pair_label and not settings.pair_class:
        classes = {label for each in data for label in labels(each[settings.pair_label].values)}
        for pair in combinations_with_replacement(sorted(classes - {""}), 2):
            yield f"pairs: {pair[0]} with {pair[1]}", {"pair_class": pair}
    stimuli = {stimulus for each in data for stimulus in labels(each["stimulus"].values)}
    for name, chosen in settings.stimulus_subsets.items():
        yield f"stimuli: {name}", {"noise_stimuli": chosen}
        if rest := tuple(sorted(stimuli - set(labels(np.array(chosen))))):
            yield f"stimuli: all but {name}", {"noise_stimuli": rest}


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


def vary_mouse(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings, unit: str
) -> Tables:
    """The overall statistics of each period under every variant, for the mouse or each field."""
    data, mouse = [field.load() for field in fields], fields[0].mouse
    stored = in_memory_if_small([each[list(MEASURES)] for each in stored])
    members = [[index] for index in range(len(data))] if unit == "field" else [range(len(data))]
    tables = [as_table([]).assign(control="", mouse="", field="")]
    for name, changes in variants(data, settings):
        varied = settings.model_copy(update=changes)
        for indices in members:
            prepared = [
                Prepared(data[index], varied, mouse, fields[index].name) for index in indices
            ]
            field = fields[indices[0]].name if unit == "field" else ""
            for values in _values(prepared, [stored[index] for index in indices], set(changes)):
                overall = values[values["bin"].isin(OVERALL_BINS)]
                tables.append(overall.assign(control=name, mouse=mouse, field=field))
    if unit == "mouse":
        return combine({"values": table.drop(columns="field")} for table in tables)
    return combine({"field_values": table} for table in tables)


def _values(
    fields: list[Prepared], stored: list[xr.Dataset], changed: set[str]
) -> Iterator[pd.DataFrame]:
    """The statistics that the changed settings affect."""
    settings = fields[0].settings
    every_span = spans([field.days for field in fields], settings)
    periods = [span for span in every_span if span.period in period_names(settings)]
    yield published_values(
        list(map(partial(_correlations, changed), fields, stored)), periods, settings
    )
    if "resampling" not in changed:
        yield excess_values(fields, periods)[0]
        if "bins" not in changed:
            yield cross_lag_values(fields, periods)


def _correlations(changed: set[str], field: Prepared, stored: xr.Dataset) -> xr.Dataset:
    """The field's correlations under the changed settings; the stored ones if they will do."""
    if changed <= {"bins"}:
        return stored
    if changed <= {"min_distance", "pair_class"}:
        return stored.map(lambda pairs: pairs.copy(data=field.only_allowed(pairs.values)))
    return correlate_prepared(field, extras=False)
