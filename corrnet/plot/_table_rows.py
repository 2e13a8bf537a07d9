"""The rows of the saved tables that several figures and sections share."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from corrnet.analysis.control_names import (
    EQUALISED,
    LEFT_OUT,
    SUBSETS,
    kind_of,
)
from corrnet.analysis.design import unit_of
from corrnet.plot._labels import OVERALL, Names
from corrnet.plot._words import ALPHA, shortened, verdict_name
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RECORDS
from corrnet.stats.measures import ARROWS
from corrnet.stats.periods import gaps

MAX_LEFT_OUT = 6  # more mice share one row


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows whose columns have these values."""
    kept = np.ones(len(table), bool)
    for column, value in values.items():
        kept &= (table[column] == value).to_numpy(bool, na_value=False)
    return table.take(np.flatnonzero(kept))


def overall(table: pd.DataFrame, names: Names = OVERALL) -> pd.DataFrame:
    """The rows of these statistics, which summarise all bins."""
    keys = zip(table["statistic"], table["bin"], strict=True)
    return table.loc[[key in names for key in keys]]


def main_periods(analysis: Analysis) -> list[str]:
    """The periods that hold an interval, baseline first."""
    return list(where(analysis.tables["periods"], main=True)["label"])


def titled(analysis: Analysis, direction: str, period: str) -> str:
    """A direction's title, with the period where the study names any."""
    return ARROWS[direction] + (f", {shortened(period)}" if analysis.settings.periods else "")


def other_gaps(analysis: Analysis) -> list[str]:
    """The labels of intervals that are analysed apart because their length differs."""
    periods = analysis.tables["periods"]
    return list(periods[periods["label"] != periods["period"]]["label"])


def unit(analysis: Analysis) -> str:
    """What the tests treat as independent: `mouse` or `field`."""
    return unit_of(analysis.tables["fields"]["mouse"].nunique())


def unit_values(analysis: Analysis, control: str = "none") -> pd.DataFrame:
    """Each mouse's values, or each field's where fields are the unit; NaN where not usable."""
    table = analysis.mice if unit(analysis) == "mouse" else analysis.tables["field_values"]
    rows = where(table, control=control)
    return rows.assign(value=rows["value"].where(rows["usable"].astype(bool)))


def unit_tests(analysis: Analysis, **values: object) -> pd.DataFrame:
    """Tests over animals: of the main analysis and all animals, unless `values` say otherwise."""
    main = {"unit": unit(analysis), "control": "none", "group": "all"}
    return where(analysis.tests, **(main | values))


def starred(tests: pd.DataFrame) -> pd.Series:
    """Which tests earn a star: only those of statistics that count as evidence can."""
    own = tests["statistic"].isin([record.name for record in RECORDS if record.is_evidence])
    return own & (tests["p_bonferroni"] < ALPHA)


def groups(analysis: Analysis) -> list[str]:
    """The groups of mice, if the study has any."""
    return sorted(set(analysis.mice["group"]) - {"", "all"})


def controls(analysis: Analysis, kind: str | None = None) -> list[str]:
    """The robustness controls, mice left out last; or the names of one `kind` of `SUBSETS`."""
    tables = analysis.tables.get("field_values", analysis.mice), analysis.tables["verdicts"]
    names = dict.fromkeys(name for table in tables for name in table["control"].unique())
    if kind:
        return [name for name in names if kind_of(name) == kind]
    own = [
        name for name in names if name not in ("none", EQUALISED) and kind_of(name) not in SUBSETS
    ]
    return sorted(own, key=lambda name: kind_of(name) == LEFT_OUT)


def sharing_a_row(names: Iterable[str]) -> tuple[str, ...]:
    """Of these controls, those that leave a mouse out, if they are too many to list."""
    left_out = tuple(name for name in names if kind_of(name) == LEFT_OUT)
    return left_out if len(left_out) > MAX_LEFT_OUT else ()


def pooled_curves(analysis: Analysis, period: str) -> pd.DataFrame:
    """A period's defined pooled estimates; `marked` where the published test passes."""
    key = ["statistic", "direction", "bin"]
    tests = where(analysis.tests, unit="pair", period=period, against="label_shuffle")
    passed = set(tests[tests["p_bonferroni"] < ALPHA][key].itertuples(index=False, name=None))
    curves = where(analysis.tables["curves"], period=period).dropna(subset="value")
    return curves.assign(marked=[row in passed for row in curves[key].itertuples(False, None)])


def volatility_by_gap(analysis: Analysis) -> pd.DataFrame:
    """Mean and SEM over mice of the Spearman correlation at each gap; 0 is the noise floor."""
    rows = analysis.tables["volatility"].dropna(subset="spearman")
    rows = rows.assign(gap=gaps(rows[["day", "next_day"]]).ravel())
    mice = rows.groupby(["measure", "gap", "mouse"])["spearman"].mean()
    return mice.groupby(["measure", "gap"]).agg(["mean", "sem", "count"]).reset_index()


def tally(rows: pd.DataFrame) -> str:
    """One row's verdict, or how often each occurs among several."""
    if len(rows) == 1:
        return verdict_name(rows["verdict"].iloc[0], rows["persistent"].iloc[0])
    return ", ".join(f"{count} {name}" for name, count in Counter(rows["verdict"]).most_common())
