"""The fit of each of a model's scenarios, as tables: score, parameters, shares and misses."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from corrnet.fit.background import PART_OF, Background, curves, fitted_values
from corrnet.fit.comparison import DRIFTS
from corrnet.fit.inputs import KEY
from corrnet.fit.objective import Solutions, bounded, count_values
from corrnet.fit.recording import Recording
from corrnet.fit.search import Result, Search
from corrnet.models.interface import Model, scenarios_of
from corrnet.results.tables import Tables, combine
from corrnet.settings import Settings
from corrnet.stats.measures import DIRECTIONS

FIT_ALPHA = 0.01
COVERAGE = 0.9
N_DRAWS = 150
AT_LIMIT = 0.02  # of a parameter's range
MISSED = 3  # standard errors
# The published statistics that count in the score, each with its short name and its allowance.
RANKED = {"prediction_index": ("index", 0.025), "stability_slope": ("slope", 0.1)}
# How fast each parameter forgets, as the negative log of the share that one update keeps.
FORGETTING = {
    "input_drift": lambda drift: drift**2 / 2,
    "network_drift": lambda drift: drift**2 / 2,
    "hebbian_rate": lambda rate: -np.log1p(-rate),
}


def fit_model(model: Model, recording: Recording, settings: Settings) -> Tables:
    """Fit each of a model's scenarios to one period, unless its verdict is undetermined."""
    parts = []
    for scenario in scenarios_of(model):
        search = Search(model, scenario, recording, settings)
        result = search.run() if recording.verdict != "undetermined" else None
        columns, tables = _described(search, result) if result else ({}, {})
        fixed = {**scenario.fixed, **search.pinned}
        absent = [
            name for name in model.parameters if not np.any(fixed.get(name, name in scenario.free))
        ]
        row = {
            "plastic": scenario.plastic,
            "twin": scenario.twin,
            "has": [name for name in model.parameters if name not in absent],
            "lacks": absent,
            "verdict": recording.verdict,
            "n_mice": len(recording.mice),
            "n_simulations": len(search.points),
            "n_unstable": search.n_unstable,
            "fit_effort": settings.fit_effort,
        }
        tables["scenarios"] = pd.DataFrame([row | search.pinned | columns])
        names = {"model": model.name, "scenario": scenario.name}
        parts.append({name: _with_first(table, names) for name, table in tables.items()})
    parts.append(_recorded(recording) if recording.verdict != "undetermined" else {})
    period = {"period": recording.period}
    return {name: _with_first(table, period) for name, table in combine(parts).items()}


def _with_first(table: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    return table.assign(**columns)[[*columns, *table.columns]]


def _recorded(recording: Recording) -> Tables:
    mice = pd.Index(recording.mice, name="mouse")
    values = pd.DataFrame(recording.values, mice, recording.names).reset_index()
    days = recording.lags * recording.interval
    each = [
        _with_first(curves(recording.correlograms[..., index], days), {"mouse": mouse})
        for index, mouse in enumerate(mice)
    ]
    return {
        "recorded": values.melt("mouse", var_name="summary").dropna(),
        "recorded_curves": pd.concat(each, ignore_index=True).dropna(),
    }


def _described(search: Search, result: Result) -> tuple[dict[str, Any], Tables]:
    """A scenario's columns of the ranking, and its rows of the other tables."""
    recording, objective, best = search.recording, result.objective, result.best
    correlogram = best.background.apply(objective.circuit(best.circuit), recording.lags)
    values = fitted_values(correlogram)
    n_parameters = int(objective.n_parameters(best.present))
    freedom = count_values(recording) - n_parameters
    chi_square = np.sum(((values - recording.mean) ** 2 / result.variance)[:-1])
    published = _published(recording, result.misses)
    ranked = pd.DataFrame(_ranked(published), columns=["summary", "data", "simulated_value", "se"])
    loss = np.sum(bounded((ranked["simulated_value"] - ranked["data"]) / ranked["se"]) ** 2)
    fitted = pd.DataFrame(
        {"summary": recording.names, "data": recording.mean, "simulated_value": values}
    ).assign(se=np.sqrt(result.variance), tested=np.arange(len(values)) < len(values) - 1)
    summaries = pd.concat([fitted[np.isfinite(fitted["se"])], ranked.assign(tested=False)])
    score, p_fit = float(best.scores + loss), stats.chi2.sf(chi_square, freedom)
    columns = {
        "score": score,
        "mouse_scores": (score + _influences(recording, values)).tolist(),
        "misfit": chi_square / freedom,
        "p_fit": p_fit,
        "fits": bool(p_fit >= FIT_ALPHA),
        "misses": _misses(summaries, p_fit < FIT_ALPHA),
        "background_parts": " + ".join(dict.fromkeys(PART_OF[best.present])) or "none",
        "n_parameters": n_parameters,
    } | dict(zip(search.names, search.parameters(best.circuit).tolist(), strict=True))
    # A scenario that misfits knows its parameters less well than the errors suggest.
    variance = result.variance * max(chi_square / freedom, 1)
    draws = objective.draws(result.found, variance, N_DRAWS)
    return columns, {
        "summaries": summaries,
        "published": published,
        "curves": curves(correlogram, recording.lags * recording.interval),
        "regions": _regions(search, best, draws),
        "shares": _shares(result, draws),
        "draws": pd.DataFrame(search.parameters(draws.circuit), columns=search.names),
    }


def _influences(recording: Recording, values: np.ndarray) -> np.ndarray:
    """How much higher the score would be if every mouse were like this one, to first order."""
    weights = 2 * (recording.mean - values) / recording.variance
    deviations = np.nan_to_num(recording.values - recording.mean)
    return deviations * len(deviations) / np.maximum(recording.counts, 1) @ weights


def _published(recording: Recording, misses: pd.Series) -> pd.DataFrame:
    """Each bin's index and stability, as recorded over all mice and as the scenario predicts."""
    mice = recording.published
    table = pd.DataFrame({"data": mice.mean(axis=1), "se": mice.sem(axis=1)})
    table.insert(1, "simulated_value", table["data"] + misses.reindex(table.index))
    table = table.dropna(subset="simulated_value").rename_axis(KEY).reset_index()
    return table[table["statistic"] != "predictor_mean"]


def _ranked(published: pd.DataFrame) -> Iterator[tuple[str, float, float, float]]:
    for row in published[published["bin"] == "all"].itertuples():
        if row.statistic in RANKED and row.direction in DIRECTIONS:
            name, allowance = RANKED[row.statistic]
            error = np.hypot(np.nan_to_num(row.se), allowance)
            yield f"{name}, {row.direction}", row.data, row.simulated_value, error


def _misses(summaries: pd.DataFrame, has_failed: bool) -> str:
    """The values that are missed, worst first. A scenario that fails misses at least one."""
    sizes = (abs(summaries["simulated_value"] - summaries["data"]) / summaries["se"]).to_numpy()
    missed = sizes > MISSED
    missed[(sizes * summaries["tested"]).to_numpy().argmax()] |= has_failed
    order = np.argsort(-sizes)
    return "; ".join(summaries["summary"].to_numpy()[order][missed[order]])


def _regions(search: Search, best: Solutions, draws: Solutions) -> pd.DataFrame:
    """The circuit's parameters and then the background's, with their ranges and half-lives."""
    circuit = search.parameters(draws.circuit)
    ends = _region(circuit, circuit[:, :-1])
    rows: list[tuple] = list(zip(search.names, search.parameters(best.circuit), *ends, strict=True))
    for index in np.flatnonzero(best.present).tolist():
        drawn = np.r_[best.background[index], draws.background[index][draws.present[:, index]]]
        rows.append((Background._fields[index], best.background[index], *_interval(drawn)))
    table = _around_best(pd.DataFrame(rows, columns=["parameter", "best", "low", "high"]))
    # Where a region reaches the end of the searched range, the data set no limit on that side.
    near, own = AT_LIMIT * (search.high - search.low), table[: len(search.names)]
    table["open_low"] = (own["low"] <= search.low + near).reindex(table.index, fill_value=False)
    table["open_high"] = (own["high"] >= search.high - near).reindex(table.index, fill_value=False)
    half_lives = np.full((len(table), 3), np.nan)
    for index, name in enumerate(search.names):
        if name in FORGETTING and (search.scenario.plastic or name in DRIFTS.values()):
            with np.errstate(divide="ignore", invalid="ignore"):  # a user's range may reach 0 or 1
                rates = FORGETTING[name](table.loc[index, ["best", "high", "low"]].to_numpy(float))
                half_lives[index] = np.log(2) / rates * search.recording.interval
    table[["half_life", "half_life_low", "half_life_high"]] = half_lives
    return table


def _region(values: np.ndarray, deciding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The extent of the draws that are least extreme in all of the `deciding` columns at once."""
    ranks = stats.rankdata(deciding if deciding.size else values, axis=0)
    extremes = abs(ranks - ranks.mean()).max(axis=1)
    inside = values[extremes <= np.sort(extremes)[ceil(COVERAGE * len(values))]]
    return inside.min(axis=0), inside.max(axis=0)


def _interval(drawn: np.ndarray) -> np.ndarray:
    return np.quantile(drawn, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])


def _around_best(table: pd.DataFrame) -> pd.DataFrame:
    """Widen each interval to hold its best value, which can lie just beyond every draw."""
    return table.assign(
        low=table[["low", "best"]].min(axis=1), high=table[["high", "best"]].max(axis=1)
    )


def _shares(result: Result, draws: Solutions) -> pd.DataFrame:
    best, drawn = (
        each.background.shares(result.objective.circuit(each.circuit))
        for each in (result.best, draws)
    )
    rows = [(*names, float(share), *_interval(drawn[names])) for names, share in best.items()]
    return _around_best(pd.DataFrame(rows, columns=["measure", "part", "best", "low", "high"]))
