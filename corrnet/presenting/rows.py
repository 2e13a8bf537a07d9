"""The rows of the saved tables that several figures and sections share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrnet.analysis.control_names import (
    EQUALISED,
    LEFT_OUT,
    SUBSETS,
    kind_of,
)
from corrnet.analysis.design import unit_of
from corrnet.errors import InputError
from corrnet.fit.run import Fit
from corrnet.presenting.words import ALPHA, OVERALL, Names, shortened, verdict_name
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


# The rows of a fit's tables that its figures and sentences share.


N_SHOWN = 3
PARAMETER_NAMES = {"hebbian_rate": "Hebbian rate", "strength": "coupling strength"}
LEARNING_RATES = ("hebbian_rate", "learning_rate")


def with_fit(analysis: Analysis, fit: Fit | None) -> Analysis:
    """The analysis with the fit's tables among its own, where figures and the report find them."""
    if fit and not _belongs(fit, analysis):
        raise InputError(
            "The fit is of other recordings than the analysis, or has another verdict. Give "
            "`fit_models` the same study and settings as `analyze`."
        )
    tables = {f"fit_{name}": table for name, table in fit.tables.items()} if fit else {}
    return replace(analysis, tables=analysis.tables | tables)


def _belongs(fit: Fit, analysis: Analysis) -> bool:
    """Whether the recordings are the same, and the fit's conclusion rests on the same verdicts."""
    if fit.origin and fit.origin["checksums"] != sorted(analysis.tables["fields"]["sha256"]):
        return False
    if "verdict" not in fit.ranking:  # 0.2.0 asked for none
        return True
    main = "group == 'all' and control == 'none' and direction == 'signal_to_noise'"
    both = fit.ranking.merge(analysis.tables["verdicts"].query(main), on="period")
    return bool((both["verdict_x"] == both["verdict_y"]).all())


def rankings(analysis: Analysis) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each fitted period with its ranking, baseline first."""
    if "fit_ranking" in analysis.tables:
        yield from analysis.tables["fit_ranking"].groupby("period", sort=False)


def distinct_scenarios(ranking: pd.DataFrame) -> pd.DataFrame:
    """One row for scenarios that no data can tell apart: the one that was simulated."""
    names = zip(ranking["class"], ranking["scenario"], strict=True)
    own = ranking[[name.startswith(scenario) for name, scenario in names]]
    has_rival = own["class"] != own["scenario"]
    kind = np.where(has_rival, "Either", np.where(own["plastic"], "Plastic", "Not plastic"))
    flags = own[["contender", "fits"]].eq(True)
    return own.assign(label=own["model"] + ": " + own["class"], kind=kind, **flags)


def scored(ranking: pd.DataFrame) -> pd.DataFrame:
    """The `distinct_scenarios` that have a score, best first."""
    return distinct_scenarios(ranking).dropna(subset="score")


def scored_periods(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """The `scored` scenarios of each period that has any."""
    periods = {period: scored(ranking) for period, ranking in rankings(analysis)}
    return {period: rows for period, rows in periods.items() if len(rows)}


def fitting(scenarios: pd.DataFrame) -> pd.DataFrame:
    """The contenders that pass the test of fit."""
    return where(scenarios, contender=True, fits=True)


def best_of(scenarios: pd.DataFrame) -> Any:
    """The best scenario that fits, or the closest if none does."""
    return next(pd.concat([fitting(scenarios), scenarios]).itertuples())


def shown_scenarios(scenarios: pd.DataFrame) -> pd.DataFrame:
    """The best few, which always include the best that fits and the best without plasticity."""
    first = [fitting(scenarios)[:1], where(scenarios, kind="Not plastic")[:1], scenarios]
    labels = pd.concat(first)["label"].unique()[:N_SHOWN]
    return scenarios[scenarios["label"].isin(labels)]


def rows_of(analysis: Analysis, table: str, scenario: Any) -> pd.DataFrame:
    """One scenario's rows of one of the fit's tables, given its row of the ranking."""
    names = {name: getattr(scenario, name) for name in ("period", "model", "scenario")}
    return where(analysis.tables[f"fit_{table}"], **names)


def parameter_name(name: str) -> str:
    """A parameter in words."""
    return PARAMETER_NAMES.get(name, name.replace("_", " "))
