"""A unit's value of every statistic in the catalog, as a table."""

from collections.abc import Collection, Iterable

import pandas as pd

from corrnet.stats.catalog import RECORDS
from corrnet.stats.unit import Unit, Value


def values_of(unit: Unit, changed: Collection[str] = ()) -> pd.DataFrame:
    """All statistics; under a control, those that depend on the settings which it has `changed`."""
    functions = dict.fromkeys(
        record.values for record in RECORDS if not changed or set(changed) - record.independent_of
    )
    return as_table(value for function in functions for value in function(unit))


def as_table(values: Iterable[Value]) -> pd.DataFrame:
    """A row for each value, with the `period` and `gap` of its intervals."""
    rows = [(value.intervals.period, value.intervals.gap, *value[1:]) for value in values]
    return pd.DataFrame(rows, columns=["period", "gap", *Value._fields[1:]])
