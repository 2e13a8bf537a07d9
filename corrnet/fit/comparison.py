"""Ranking scenarios on held-out mice, their plausible parameters, and whether any of them fits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from corrnet.fit._search import Box, grid, surface_of
from corrnet.fit._surface import Surface, whitener_of
from corrnet.results.tables import Tables
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test

N_BEST = 3  # scenarios whose simulation errors set the common scale
COVERAGE = 0.9
FIT_ALPHA = 0.01
RANKING_COLUMNS = [
    *("period", "model", "scenario", "class", "plastic"),
    *("score", "score_se", "gap_low", "gap_high", "contender"),
    *("misfit", "p_fit", "fits"),
    *("n_mice", "n_simulations", "n_unstable", "fit_effort"),
]


def compare(tables: Tables, recorded: pd.DataFrame) -> Tables:
    """One period's `ranking`, `regions` and `summaries`, from the tables of its searches."""
    simulations = dict(iter(tables["simulations"].groupby(["model", "scenario"])))
    rows = tables["scenarios"].to_dict("records")
    fitted = [
        _Candidate(row, surface_of(simulations[_key(row)], recorded))
        for row in rows
        if _key(row) in simulations
    ]
    ranking: list[dict[str, Any]] = []
    regions, summaries = [], []
    if fitted:
        whitener = _common_whitener(fitted, recorded)
        scores = [each.scores(whitener) for each in fitted]
        best = min(scores, key=np.mean)
        for candidate, score in zip(fitted, scores, strict=True):
            columns, region, misfit = candidate.at_best(whitener)
            names = {name: candidate.row[name] for name in ("model", "scenario")}
            ranking += _with_rival(candidate.row | _standing(score, best) | columns)
            regions += [names | extent for extent in region]
            summaries.append(_beside(recorded, misfit, whitener).assign(**names))
    for row in rows:
        if _key(row) not in simulations:
            ranking += _with_rival(row | {"contender": False, "fits": False})
    parameters = dict.fromkeys(name for row in rows for name in row["parameters"])
    table = (
        pd.DataFrame(ranking)
        .assign(n_mice=len(recorded))
        .reindex(columns=[*RANKING_COLUMNS, *parameters])
    )
    return {
        "ranking": table.sort_values(["score", "plastic"], kind="stable", ignore_index=True),
        "regions": pd.DataFrame(regions),
        "summaries": pd.concat(summaries or [pd.DataFrame()], ignore_index=True),
    }


def conclusion(ranking: pd.DataFrame) -> str:
    """What one period's ranking allows to be said.

    `plasticity` only if the best scenario fits and every scenario without plasticity is worse.
    """
    if ranking.empty or ranking["n_mice"].iloc[0] < MIN_MICE:
        return "undetermined"
    contenders = ranking[ranking["contender"].astype(bool)]
    if not contenders["fits"].any():
        return "no model fits"
    if contenders["plastic"].all():
        return "plasticity"
    return "cannot be told apart" if contenders["plastic"].any() else "no plasticity needed"


def _key(row: dict[str, Any]) -> tuple[str, str]:
    return row["model"], row["scenario"]


class _Candidate:
    """A scenario whose search ended with a surface, and its row of the `scenarios` table."""

    def __init__(self, row: dict[str, Any], surface: Surface) -> None:
        self.row, self.surface = row, surface
        self.n_parameters = len(row["parameters"])
        self.points = grid(self.n_parameters)

    def distances(self, whitener: np.ndarray) -> np.ndarray:
        """(point, mouse); cheap to compute, and too large to keep for every scenario."""
        return self.surface.distances(self.points, whitener)

    def scores(self, whitener: np.ndarray) -> np.ndarray:
        """Each mouse's held-out distance per summary."""
        n_mice, n_summaries = self.surface.misfits.shape
        # Held-out mice share the inputs' error, which a spare parameter could fit: it pays as in
        # the BIC.
        price = np.log(n_mice * n_summaries) / n_mice
        return (_held_out(self.distances(whitener)) + price * self.n_parameters) / n_summaries

    def at_best(
        self, whitener: np.ndarray
    ) -> tuple[dict[str, Any], list[dict[str, Any]], np.ndarray]:
        """The best point's columns of the ranking, each parameter's region, and the mean misfit."""
        distances, surface = self.distances(whitener), self.surface
        point = self.points[[distances.sum(axis=1).argmin()]]
        misfit = surface.at(point)[0] + surface.misfits.mean(axis=0)
        goodness = _goodness(misfit @ whitener, len(surface.misfits), self.n_parameters)
        box = Box(np.array(self.row["low"]), np.array(self.row["high"]))
        values = dict(zip(self.row["parameters"], box.values(point)[0], strict=True))
        inside = _plausible(distances, self.n_parameters, goodness["misfit"])
        plausible = box.values(self.points[inside])
        region = [
            {"parameter": name, "best": value, "low": column.min(), "high": column.max()}
            for (name, value), column in zip(values.items(), plausible.T, strict=True)
        ]
        return goodness | values | {"n_simulations": len(surface.errors)}, region, misfit


def _common_whitener(candidates: list[_Candidate], recorded: pd.DataFrame) -> np.ndarray:
    """One scale for all scenarios, or one could win by being noisy.

    It is that of the best few, because the noise of scenarios far from the data says nothing about
    the data.
    """
    rough = whitener_of([each.surface for each in candidates], recorded.to_numpy())
    order = np.argsort([each.distances(rough).sum(axis=1).min() for each in candidates])
    return whitener_of([candidates[index].surface for index in order[:N_BEST]], recorded.to_numpy())


def _held_out(distances: np.ndarray) -> np.ndarray:
    """Each mouse's distance at the point that is best for the others; a lone mouse's own best."""
    n_mice = distances.shape[1]
    others = distances.sum(axis=1, keepdims=True) - (distances if n_mice > 1 else 0)
    return distances[others.argmin(axis=0), np.arange(n_mice)]


def _standing(score: np.ndarray, best: np.ndarray) -> dict[str, Any]:
    """The mean score, and the interval over mice of its gap to the best."""
    gap = t_test(score - best, MIN_MICE)
    error = score.std(ddof=1) / np.sqrt(len(score)) if len(score) > 1 else np.nan
    ends = {"gap_low": gap.ci_low, "gap_high": gap.ci_high}
    return {"score": score.mean(), "score_se": error, "contender": not gap.ci_low > 0} | ends


def _goodness(misfit: np.ndarray, n_mice: int, n_parameters: int) -> dict[str, Any]:
    """The absolute test: whether the mice's mean misfit is more than chance."""
    freedom = max(len(misfit) - n_parameters, 1)
    chi_square = n_mice * misfit @ misfit
    p = stats.chi2.sf(chi_square, freedom)
    return {"misfit": chi_square / freedom, "p_fit": p, "fits": bool(p >= FIT_ALPHA)}


def _plausible(distances: np.ndarray, n_parameters: int, misfit: float) -> np.ndarray:
    """The points of the 90% region, which widens where the scenario fits badly."""
    total, n_mice = distances.sum(axis=1), distances.shape[1]
    # F, not chi-square, because the scale is itself estimated from a few mice.
    limit = n_parameters * stats.f.ppf(COVERAGE, n_parameters, max(n_mice - 1, 1))
    return total - total.min() <= limit * max(misfit, 1)


def _with_rival(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The row, and one for the rival that is the same process under another name."""
    rival = row["twin"] if isinstance(row["twin"], str) else None
    row = row | {"class": f"{row['scenario']}, or {rival}" if rival else row["scenario"]}
    yield row
    if rival:
        yield row | {"scenario": rival, "plastic": False}


def _beside(recorded: pd.DataFrame, misfit: np.ndarray, whitener: np.ndarray) -> pd.DataFrame:
    """Each summary of the data and of the model, with the standard error of their difference."""
    error = np.sqrt(np.diag(np.linalg.inv(whitener @ whitener.T)) / len(recorded))
    data = recorded.mean().to_numpy()
    return pd.DataFrame(
        {"summary": recorded.columns, "data": data, "simulated_value": data + misfit, "se": error}
    )
