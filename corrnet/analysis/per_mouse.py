"""One mouse's summary: the small tables from which every test over animals is made."""

from collections.abc import Sequence

import pandas as pd
import xarray as xr

from corrnet.analysis import views
from corrnet.analysis.exclusions import exclusions
from corrnet.results.correlations import in_memory_if_small, pairs_of
from corrnet.stats.periods import spans
from corrnet.analysis.quality import tuning_tables
from corrnet.results.tables import Tables, combine
from corrnet.analysis.values import cross_lag_values, excess_values, published_values
from corrnet.io.output import checksum
from corrnet.settings import Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import MEASURES
from corrnet._kernels.ranks import pooled_spearman
from corrnet.stats.volatility import half_agreement, lagged_days
from corrnet.study import Field

FLOOR_HALVINGS = 3  # a day's floor is a correlation over thousands of pairs, so few are enough


def summarize_mouse(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings
) -> Tables:
    """The tables of one mouse, with pairs pooled over its fields."""
    prepared = [Prepared(field.load(), settings, field.mouse, field.name) for field in fields]
    stored, mouse = in_memory_if_small(stored), fields[0].mouse
    values, twins = _values(prepared, stored, mouse)
    own = {"values": values, "volatility": _volatility(prepared, stored)}
    by_field = (
        {
            "fields": describe_field(field, each.data),
            "exclusions": exclusions(each, correlations),
            **tuning_tables(each),
            **views.day_histograms(correlations),
        }
        for field, each, correlations in zip(fields, prepared, stored, strict=True)
    )
    own = {name: table.assign(mouse=mouse) for name, table in own.items()}
    return own | twins | views.add_up(combine(by_field))


def summarize_fields(
    fields: Sequence[Field], stored: Sequence[xr.Dataset], settings: Settings
) -> Tables:
    """The values of each of a mouse's several fields, if there are too few mice to test over."""
    tables = []
    for field, each in zip(fields, stored, strict=True):
        names = field.mouse, field.name
        values, _ = _values(
            [Prepared(field.load(), settings, *names)], in_memory_if_small([each]), *names
        )
        tables.append({"field_values": values.assign(mouse=field.mouse, field=field.name)})
    return combine(tables)


def _values(
    fields: list[Prepared], stored: Sequence[xr.Dataset], *identity: str
) -> tuple[pd.DataFrame, Tables]:
    settings = fields[0].settings
    every_span = spans([field.days for field in fields], settings)
    excess, twins = excess_values(fields, every_span, with_views=len(identity) == 1)
    published = published_values(stored, every_span, settings, *identity)
    parts = published, excess, cross_lag_values(fields, every_span)
    return combine({"values": part} for part in parts)["values"].assign(control="none"), twins


def _volatility(fields: list[Prepared], stored: Sequence[xr.Dataset]) -> pd.DataFrame:
    """Spearman correlations between days; where both days are the same, the noise floor."""
    members: dict[tuple[float, float], list[tuple[int, int, int]]] = {}
    for index, field in enumerate(fields):
        same_day = ((day, day) for day in range(len(field.days)))
        for first, second in (*same_day, *lagged_days(len(field.days), field.settings.max_lag)):
            key = field.days[first], field.days[second]
            members.setdefault(key, []).append((index, first, second))
    rows = []
    for (day, later), group in members.items():
        if day == later:
            values = list(half_agreement([(fields[f], d) for f, d, _ in group], FLOOR_HALVINGS))
        else:
            values = [
                pooled_spearman(
                    [[pairs_of(stored[f], name, d) for d in both] for f, *both in group]
                )
                for name in MEASURES
            ]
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
