"""A unit's value of every statistic in the catalog, and its evidence for the verdict."""

from collections.abc import Iterable

import pandas as pd

from corrnet.stats.catalog import OF_WHOLE_FIELDS, RECORDS, Statistic
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import period_names
from corrnet.stats.unit import Unit, Value
from corrnet.stats.verdict import TERMS, evidence_of, is_usable


def values_of(unit: Unit, records: Iterable[Statistic] = RECORDS) -> pd.DataFrame:
    """The values of some statistics, and of any others that their functions give."""
    functions = dict.fromkeys(record.values for record in records)
    of_pairs = [function for function in functions if function not in OF_WHOLE_FIELDS]
    found = dict(zip(of_pairs, unit.in_batches(*of_pairs) if of_pairs else [], strict=True))
    return as_table(
        value for each in functions for value in (found[each] if each in found else each(unit))
    )


def evidence_table(unit: Unit) -> pd.DataFrame:
    """What a mouse gives to each period's verdicts: a row for each direction and interval."""
    rows = []
    for intervals in unit.interval_sets:
        if intervals.period in period_names(unit.settings):
            usable = is_usable([unit.sums[f].without_gain[d, d + 1] for f, d in intervals.members])
            evidence = evidence_of(unit.sums, intervals.members)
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
