"""One mouse's summary: the small tables from which every test over animals is made."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.analysis import views
from corrnet.analysis.exclusions import exclusions
from corrnet.analysis.periods import spans
from corrnet.analysis.tables import Tables, by_bin, combine
from corrnet.io.output import checksum
from corrnet.seeds import generator
from corrnet.settings import Settings
from corrnet.stats.binned import spearman
from corrnet.stats.bins import bin_names
from corrnet.stats.correlations import MEASURES, pack
from corrnet.stats.prediction import DIRECTIONS, PairTable, defined_mean
from corrnet.stats.vectors import LANES
from corrnet.stats.volatility import half_agreement, lagged_days
from corrnet.study import Field

FLOOR_HALVINGS = 3  # a day's floor is a correlation over thousands of pairs, so few are enough
VALUE_COLUMNS = [
    *("period", "gap", "direction", "n_pairs", "pairs_kept", "statistic", "bin"),
    *("value", "label_shuffle", "trial_shuffle"),
]


def summarize_mouse(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings
) -> Tables:
    """The tables of one mouse, with pairs pooled over its fields."""
    data, stored = [field.load() for field in fields], [each.compute() for each in stored]
    own = {
        "values": unit_values(stored, settings, fields[0].mouse),
        "volatility": _volatility(fields, data, stored, settings),
    }
    own = {name: table.assign(mouse=fields[0].mouse) for name, table in own.items()}
    by_field = (
        {
            "fields": _description(field, field_data),
            "exclusions": exclusions(field_data, field_stored, settings),
            **views.day_histograms(field_stored),
        }
        for field, field_data, field_stored in zip(fields, data, stored, strict=True)
    )
    return own | views.add_up(combine(by_field))


def summarize_fields(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings
) -> Tables:
    """Each field's own values, for studies with too few mice to test over mice."""
    values = [
        unit_values([each.compute()], settings, field.mouse, field.name).assign(
            mouse=field.mouse, field=field.name
        )
        for field, each in zip(fields, stored, strict=True)
    ]
    return combine({"field_values": table} for table in values)


def unit_values(stored: Sequence[xr.Dataset], settings: Settings, *identity: str) -> pd.DataFrame:
    """The published statistics of some fields' pooled pairs, and their two shuffled controls."""
    bins = bin_names(settings.bins)

    def table(members: tuple, direction: str, suffix: str = "") -> PairTable:
        predictor, target = DIRECTIONS[direction]
        columns = (
            np.concatenate(
                [stored[field][name + suffix].values[day + lag] for field, day in members]
            )
            for name, lag in ((predictor, 0), (target, 0), (target, 1))
        )
        return PairTable(columns, settings.bins, min_pairs=settings.min_pairs)

    @cache  # a period of one interval is that interval
    def rows(members: tuple, direction: str) -> list[tuple]:
        pairs = table(members, direction)
        if not len(pairs):
            return []
        days = sorted({stored[field]["day"].values[day] for field, day in members})
        rng = generator(settings.seed, "label shuffle", *identity, direction, *days)
        shuffled = {name: defined_mean(x, axis=0) for name, x in pairs.shuffle(LANES, rng).items()}
        results = pairs.estimate(), shuffled, table(members, direction, "_shuffled").estimate()
        return [
            (len(pairs), pairs.kept.mean(), *observed, label[2], trial[2])
            for observed, label, trial in zip(*(by_bin(r, bins) for r in results), strict=True)
        ]

    records = [
        (span.period, span.gap, direction, *row)
        for span in spans([each["day"].values for each in stored], settings)
        for direction in DIRECTIONS
        for row in rows(span.members, direction)
    ]
    return pd.DataFrame(records, columns=VALUE_COLUMNS)


def _volatility(
    fields: Sequence[Field], data: list[xr.Dataset], stored: list[xr.Dataset], settings: Settings
) -> pd.DataFrame:
    """Spearman correlations between days; where both days are the same, the noise floor."""
    members: dict[tuple[float, float], list[tuple[int, int, int]]] = {}
    for field, each in enumerate(stored):
        days = each["day"].values.astype(float)
        same_day = ((index, index) for index in range(len(days)))
        for first, second in (*same_day, *lagged_days(len(days), settings.max_lag)):
            members.setdefault((days[first], days[second]), []).append((field, first, second))

    def agreement(day: float, group: list[tuple[int, int, int]]) -> Iterator[float]:
        if group[0][1] == group[0][2]:
            sessions = [pack(data[f].responses.values[d], settings, "halves") for f, d, _ in group]
            names = ((fields[field].mouse, fields[field].name) for field, _, _ in group)
            generators = [generator(settings.seed, "floor", *name, day) for name in names]
            yield from half_agreement(sessions, FLOOR_HALVINGS, generators)
        else:
            for measure in MEASURES:
                pairs = [stored[field][measure].values[both] for field, *both in group]
                yield spearman(*np.concatenate(pairs, axis=1))

    rows = [
        (measure, day, later, later - day, value)
        for (day, later), group in members.items()
        for measure, value in zip(MEASURES, agreement(day, group), strict=True)
    ]
    return pd.DataFrame(rows, columns=["measure", "day", "next_day", "gap", "spearman"])


def _description(field: Field, data: xr.Dataset) -> pd.DataFrame:
    row = {
        "mouse": field.mouse,
        "field": field.name,
        "n_neurons": data.sizes["neuron"],
        "n_stimuli": data.sizes["stimulus"],
        "n_trials": data.sizes["trial"],
        "days": data["day"].values.astype(float).tolist(),
        "simulated": "simulated" in data.attrs,
        "sha256": checksum(field.path or data.responses.values),
    }
    return pd.DataFrame([row])
