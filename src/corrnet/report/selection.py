"""The rows of the saved tables that several figures and sections share."""

import pandas as pd

from corrnet.analysis.pooled import unit_of
from corrnet.analysis.result import Analysis
from corrnet.report.words import ALPHA, OVERALL


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows whose columns have these values."""
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that summarise all bins."""
    keys = zip(table["statistic"], table["bin"], strict=True)
    return table.loc[[key in OVERALL for key in keys]]


def main_periods(analysis: Analysis) -> list[str]:
    """The periods that hold an interval, baseline first."""
    return list(where(analysis.tables["periods"], main=True)["label"])


def other_gaps(analysis: Analysis) -> list[str]:
    """The labels of intervals that are analysed apart because their length differs."""
    periods = analysis.tables["periods"]
    return list(periods[periods["label"] != periods["period"]]["label"])


def unit(analysis: Analysis) -> str:
    """What the tests treat as independent: `mouse` or `field`."""
    return unit_of(analysis.tables["fields"]["mouse"].nunique())


def unit_values(analysis: Analysis) -> pd.DataFrame:
    """Each mouse's values, or each field's where fields are the unit."""
    return analysis.mice if unit(analysis) == "mouse" else analysis.tables["field_values"]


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
    rows = rows.assign(gap=rows["gap"].round(6))
    mice = rows.groupby(["measure", "gap", "mouse"])["spearman"].mean()
    return mice.groupby(["measure", "gap"]).agg(["mean", "sem", "count"]).reset_index()
