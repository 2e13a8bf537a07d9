"""The rows of a fit's tables that its figures and sentences share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.fit.run import Fit
from corrnet.plot._table_rows import where
from corrnet.results.analysis import Analysis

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
