"""One mouse's summary: the small tables from which every test over animals is made."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.ranks import pooled_spearman
from corrnet.analysis import histograms
from corrnet.analysis.exclusions import exclusions
from corrnet.io.output import checksum
from corrnet.results.correlations import in_memory_if_small
from corrnet.results.tables import Tables, combine
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.blocks import each_stored_block, mean_of, stored_batches
from corrnet.stats.catalog import OF_WHOLE_FIELDS, RECORDS, Statistic
from corrnet.stats.cells import cell_table
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import pairs_of
from corrnet.stats.correlogram import correlogram_table, day_pair_table
from corrnet.stats.drift import is_reliable, tuning_of
from corrnet.stats.matches import most_wrong, tuning_checks
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.periods import interval_sets_of, period_names
from corrnet.stats.sessions import session_table
from corrnet.stats.subject import Subject, Value
from corrnet.stats.verdict import TERMS, evidence_of, is_usable
from corrnet.stats.volatility import Members, compared_days, half_agreement
from corrnet.study import Field, covariates

# Data quality for each day of a field, and the usual measures of drift.


DRIFT_COLUMNS = ["measure", "day", "next_day", "gap", "correlation", "ceiling", "reliable"]


def tuning_tables(field: ControlledField) -> Tables:
    """The field's `quality` on each day, its `cells`, and its `drift` between each two days."""
    days = field.days
    drift = []
    for each in tuning_of(field).similarities:
        first, second = days[each.first], days[each.second]
        drift.append(
            (each.measure, first, second, second - first, *each.row[3:], is_reliable(each))
        )
    quality = pd.DataFrame([_of_day(field, day) for day in range(len(days))])
    matches = tuning_checks(field.data.responses.values, field.settings.min_active_trials)
    quality["match_score"], quality["match_doubtful"] = zip(*matches, (np.nan, False), strict=True)
    quality["wrong_matches_at_most"] = [*map(most_wrong, field.confidence), np.nan]
    tables = {
        "quality": quality,
        "cells": cell_table(field),
        "drift": pd.DataFrame(drift, columns=DRIFT_COLUMNS),
    }
    for table in tables.values():
        for position, name in enumerate(("mouse", "field")):
            table.insert(position, name, field.identity[position])
    return tables


def _of_day(field: ControlledField, day: int) -> dict[str, Any]:
    session, tuning = field.session(field.responses[day]), tuning_of(field)
    trials, reliabilities = session.counts[session.counts > 0], tuning.reliability[day]
    signal_floor, noise_floor = half_agreement([(field, day)], 1)
    row = {
        "day": field.days[day],
        "n_neurons": len(session.seen),
        "n_seen": int(np.isfinite(field.data.responses.values[day]).any(axis=(1, 2)).sum()),
        "n_kept": len(session.neurons),
        "fewest_trials": int(min(trials, default=0)),
        "most_trials": int(max(trials, default=0)),
        "tuning_reliability": defined_mean(reliabilities, axis=0),
        "signal_floor": signal_floor,
        "noise_floor": noise_floor,
        "signal_strength": tuning.strength[day],
    }
    names = "n_tracked", "tracked_reliability", "lost_reliability"
    values: tuple = np.nan, np.nan, np.nan
    if day + 1 < len(field.days):
        tracked = tuning.active[day] & tuning.active[day + 1]
        means = (defined_mean(reliabilities[cells], axis=0) for cells in (tracked, ~tracked))
        values = int(tracked.sum()), *means
    return row | dict(zip(names, values, strict=True))


# A subject's value of every statistic in the catalog, and its evidence for the verdict.


def values_of(subject: Subject, records: Iterable[Statistic] = RECORDS) -> pd.DataFrame:
    """The values of some statistics, and of any others that their functions give."""
    functions = dict.fromkeys(record.values for record in records)
    of_pairs = [function for function in functions if function not in OF_WHOLE_FIELDS]
    found = dict(zip(of_pairs, subject.in_batches(*of_pairs) if of_pairs else [], strict=True))
    return as_table(
        value for each in functions for value in (found[each] if each in found else each(subject))
    )


def evidence_table(subject: Subject) -> pd.DataFrame:
    """What a mouse gives to each period's verdicts: a row for each direction and interval."""
    rows = []
    for intervals in subject.interval_sets:
        if intervals.period in period_names(subject.settings):
            usable = is_usable(
                [subject.sums[f].without_gain[d, d + 1] for f, d in intervals.members]
            )
            evidence = evidence_of(subject.sums, intervals.members)
            rows += [
                (intervals.period, intervals.gap, direction, interval, usable, *own[interval])
                for direction, own in zip(DIRECTIONS, evidence, strict=True)
                for interval in sorted({day for _, day in intervals.members})
            ]
    return pd.DataFrame(rows, columns=["period", "gap", "direction", "interval", "usable", *TERMS])


def as_table(values: Iterable[Value]) -> pd.DataFrame:
    """A row for each value, with the `period` and `gap` of its intervals."""
    rows = [(value.intervals.period, value.intervals.gap, *value[1:]) for value in values]
    return pd.DataFrame(rows, columns=["period", "gap", *Value._fields[1:]])


FLOOR_HALVINGS = 3  # a day's floor is a correlation over thousands of pairs, so few are enough


def summarize_mouse(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings
) -> Tables:
    """The tables of one mouse, with pairs pooled over its fields."""
    prepared = [
        ControlledField(field.load(), settings, field.mouse, field.name) for field in fields
    ]
    stored, mouse = in_memory_if_small(stored), fields[0].mouse
    shown: list[Tables] = []
    subject = _subject(
        prepared,
        stored,
        (mouse,),
        lambda halves: shown.extend(histograms.same_day_histograms(halves, settings)),
    )
    own = {
        "values": values_of(subject).assign(control="none"),
        "evidence": evidence_table(subject).assign(control="none"),
        "correlogram": correlogram_table(subject.sums),
        "day_pairs": day_pair_table(subject.sums),
        "sessions": session_table(prepared),
        "volatility": _volatility(prepared, stored),
    }
    by_field = []
    for field, each, correlations in zip(fields, prepared, stored, strict=True):
        described = describe_field(field, each.data)
        by_field.append({"fields": described, "exclusions": exclusions(each, correlations)})
        by_field += [
            tuning_tables(each),
            *map(histograms.day_histograms, each_stored_block(correlations)),
        ]
    own = {name: table.assign(mouse=mouse) for name, table in own.items()}
    return own | histograms.add_up(combine([*shown, *by_field]))


def summarize_fields(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings
) -> Tables:
    """The values of each of a mouse's several fields, if there are too few mice to test over."""
    tables = []
    for field, each in zip(fields, stored, strict=True):
        names = field.mouse, field.name
        controlled = ControlledField(field.load(), settings, *names)
        values = values_of(_subject([controlled], in_memory_if_small([each]), names)).assign(
            control="none"
        )
        tables.append({"field_values": values.assign(mouse=field.mouse, field=field.name)})
    return combine(tables)


def _subject(
    fields: list[ControlledField],
    stored: Sequence[xr.Dataset],
    identity: tuple[str, ...],
    show_halving: Callable[[list], None] | None = None,
) -> Subject:
    interval_sets = interval_sets_of([field.days for field in fields], fields[0].settings)
    return Subject(fields, stored, interval_sets, identity, show_halving)


def _volatility(fields: list[ControlledField], stored: Sequence[xr.Dataset]) -> pd.DataFrame:
    """Spearman correlations between days; where both days are the same, the noise floor."""
    dealt = list(stored_batches(stored))

    def across(group: Members, measure: str) -> float:
        days, values, weights = {field: both for field, *both in group}, [], []
        for batch, blocks in dealt:
            own = zip(batch.places, blocks, strict=True)
            parts = [
                [pairs_of(block, measure, day) for day in days[field]]
                for (field, _), block in own
                if field in days
            ]
            if parts:
                values.append(pooled_spearman(parts))
                weights.append(batch.n_pairs)
        return float(mean_of(values, weights))

    rows = []
    members = compared_days([field.days for field in fields], fields[0].settings.max_lag)
    for (day, later), group in members.items():
        if day == later:
            values = list(half_agreement([(fields[f], d) for f, d, _ in group], FLOOR_HALVINGS))
        else:
            values = [across(group, measure) for measure in MEASURES]
        rows += [
            (name, day, later, later - day, x) for name, x in zip(MEASURES, values, strict=True)
        ]
    return pd.DataFrame(rows, columns=["measure", "day", "next_day", "gap", "spearman"])


def describe_field(field: Field, data: xr.Dataset) -> pd.DataFrame:
    """A field's row of the table `fields`: its size, its checksum and how it was read."""
    row = {
        "mouse": field.mouse,
        "field": field.name,
        "n_neurons": data.sizes["neuron"],
        "n_stimuli": data.sizes["stimulus"],
        "n_trials": data.sizes["trial"],
        "days": data["day"].values.astype(float).tolist(),
        "simulated": "simulated" in data.attrs,
        "sha256": data.attrs.get("sources_sha256")
        or checksum(field.files or data.responses.values),
        "reading": data.attrs.get("applied", "[]"),
        "covariates": json.dumps(covariates(data)),
    }
    return pd.DataFrame([row])
