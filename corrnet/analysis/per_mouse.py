"""One mouse's summary: the small tables from which every test over animals is made."""

from collections.abc import Callable, Sequence

import pandas as pd
import xarray as xr

from corrnet._kernels.ranks import pooled_spearman
from corrnet.analysis import histograms
from corrnet.analysis.exclusions import exclusions
from corrnet.analysis.quality import tuning_tables
from corrnet.analysis.values import evidence_table, values_of
from corrnet.io.output import checksum
from corrnet.results.correlations import in_memory_if_small
from corrnet.results.tables import Tables, combine
from corrnet.settings import Settings
from corrnet.stats.blocks import each_stored_block, mean_of, stored_batches
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import pairs_of
from corrnet.stats.correlogram import correlogram_table, day_pair_table
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import interval_sets_of
from corrnet.stats.unit import Unit
from corrnet.stats.volatility import Members, compared_days, half_agreement
from corrnet.study import Field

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
    unit = _unit(
        prepared,
        stored,
        (mouse,),
        lambda halves: shown.extend(histograms.same_day_histograms(halves, settings)),
    )
    own = {
        "values": values_of(unit).assign(control="none"),
        "evidence": evidence_table(unit).assign(control="none"),
        "correlogram": correlogram_table(unit.sums),
        "day_pairs": day_pair_table(unit.sums),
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
        values = values_of(_unit([controlled], in_memory_if_small([each]), names)).assign(
            control="none"
        )
        tables.append({"field_values": values.assign(mouse=field.mouse, field=field.name)})
    return combine(tables)


def _unit(
    fields: list[ControlledField],
    stored: Sequence[xr.Dataset],
    identity: tuple[str, ...],
    show_halving: Callable[[list], None] | None = None,
) -> Unit:
    interval_sets = interval_sets_of([field.days for field in fields], fields[0].settings)
    return Unit(fields, stored, interval_sets, identity, show_halving)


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
    }
    return pd.DataFrame([row])
