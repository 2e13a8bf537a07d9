"""Searching one scenario's parameters, coarse to fine."""

from collections.abc import Iterator
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc

from corrnet.fit._summaries import SPREAD
from corrnet.fit._surface import Surface, n_terms, whitener_of
from corrnet.fit._targets import WHITENING, RecordedField
from corrnet.models.interface import Model, Scenario, UnstableError, scenarios_of
from corrnet.results.tables import Tables, combine
from corrnet.settings import Settings

WHITENING_RANGE = (0.0, 1.4)  # 1 is the spectrum of random inputs
WHITENING_WIDTH = 0.3
FINE_WIDTH = 0.4  # of a parameter's range
# Simulations for each coefficient of the surface.
COARSE_EFFORT, FINE_EFFORT = 1.5, 2.5


class Box(NamedTuple):
    """The part of a scenario's parameter space that one stage covers."""

    low: np.ndarray
    high: np.ndarray

    def values(self, points: np.ndarray) -> np.ndarray:
        """Parameter values, from points between -1 and 1."""
        return self.low + (points + 1) / 2 * (self.high - self.low)

    def around(self, centre: np.ndarray, width: np.ndarray) -> "Box":
        """A smaller box within this one, as nearly centred as fits."""
        low = np.clip(centre - width / 2, self.low, self.high - width)
        return Box(low, low + width)


def grid(n_parameters: int) -> np.ndarray:
    """Evenly spread points between -1 and 1, at which a surface is evaluated."""
    return 2 * qmc.Sobol(n_parameters, scramble=False).random_base2(13) - 1


def recorded_table(targets: dict[str, list[RecordedField]]) -> pd.DataFrame:
    """Each mouse's summaries, averaged over its fields; only those that every mouse has."""
    means = [pd.DataFrame([target.summaries for target in own]).mean() for own in targets.values()]
    return pd.DataFrame(means, index=list(targets)).dropna(axis=1)


def surface_of(simulations: pd.DataFrame, recorded: pd.DataFrame) -> Surface:
    """The surface through some rows of a `simulations` table."""
    summaries = pd.DataFrame(list(simulations["summaries"])).reindex(columns=recorded.columns)
    # A summary that a simulation cannot give is its scenario's usual value, or else no effect.
    simulated = summaries.fillna(summaries.mean()).fillna(0).to_numpy()
    mice = recorded.index.get_indexer(simulations["mouse"])
    points = np.array(list(simulations["point"]))
    return Surface.through(points, mice, simulated, recorded.to_numpy())


def search_model(
    model: Model, targets: dict[str, list[RecordedField]], settings: Settings
) -> Tables:
    """For each scenario, its last box in `scenarios`, and the `simulations` within it."""
    recorded = recorded_table(targets)
    return combine(
        _Search(model, scenario, targets, recorded, settings.fit_effort).run()
        for scenario in scenarios_of(model)
    )


class _Search:
    def __init__(
        self,
        model: Model,
        scenario: Scenario,
        targets: dict[str, list[RecordedField]],
        recorded: pd.DataFrame,
        effort: float,
    ) -> None:
        self.model, self.scenario, self.effort = model, scenario, effort
        self.targets, self.mice, self.recorded = targets, list(targets), recorded
        self.names = [*scenario.free, WHITENING]
        self.n_terms = n_terms(len(self.names))
        ranges = [*(model.parameters[name] for name in scenario.free), WHITENING_RANGE]
        self.limits = Box(*np.array(ranges, float).T)
        self.n_unstable = 0

    def run(self) -> Tables:
        sizes = self.limits.high - self.limits.low
        centre = self.limits.values(np.zeros(len(self.names)))
        centre[-1] = self._whitening(centre)
        coarse, fine = (1.0, COARSE_EFFORT), (FINE_WIDTH, FINE_EFFORT)
        for width, effort in [coarse, fine] if self.scenario.free else [fine]:
            box = self.limits.around(centre, np.r_[width * sizes[:-1], WHITENING_WIDTH])
            simulations = pd.DataFrame(
                self._stage(box, effort), columns=["mouse", "point", "summaries"]
            )
            if len(simulations) <= self.n_terms:  # too few were stable to draw a surface
                simulations = simulations[:0]
                break
            centre = box.values(self._best_point(simulations))
        names = {"model": self.model.name, "scenario": self.scenario.name}
        row = names | {
            "plastic": self.scenario.plastic,
            "twin": self.scenario.twin,
            "parameters": self.names,
            "low": box.low.tolist(),
            "high": box.high.tolist(),
            "n_unstable": self.n_unstable,
        }
        return {"scenarios": pd.DataFrame([row]), "simulations": simulations.assign(**names)}

    def _best_point(self, simulations: pd.DataFrame) -> np.ndarray:
        surface, points = surface_of(simulations, self.recorded), grid(len(self.names))
        whitener = whitener_of([surface], self.recorded.to_numpy())
        return points[surface.distances(points, whitener).sum(axis=1).argmin()]

    def _stage(
        self, box: Box, effort: float
    ) -> Iterator[tuple[str, list[float], dict[str, float]]]:
        """Simulations at evenly spread points, the mice taking turns."""
        n_mice = len(self.mice)
        n_turns = ceil(max(effort * self.effort * self.n_terms, self.n_terms + 4) / n_mice)
        points = 2 * qmc.Halton(len(self.names), seed=0).random(n_turns * n_mice) - 1
        # In turn order, a mouse would get the same corner of the sequence again and again.
        for index, point in enumerate(np.random.default_rng(0).permutation(points)):
            mouse = self.mice[index % n_mice]
            if summaries := self._simulate(mouse, box.values(point), index // n_mice):
                yield mouse, point.tolist(), summaries

    def _simulate(self, mouse: str, values: np.ndarray, replicate: int) -> dict[str, float] | None:
        parameters: dict[str, Any] = {
            **self.scenario.fixed,
            **dict(zip(self.names, values.tolist(), strict=True)),
        }
        fields = self.targets[mouse]
        try:
            return fields[replicate % len(fields)].simulate(self.model, parameters, replicate)
        except UnstableError:
            self.n_unstable += 1
            return None

    def _whitening(self, centre: np.ndarray) -> float:
        """Roughly the whitening at which signal correlations are as wide as the recorded ones."""
        tried, excess = [0.1, 0.6, 1.1], []
        for index, whitening in enumerate(tried):
            mouse = self.mice[index % len(self.mice)]
            summaries = self._simulate(mouse, np.r_[centre[:-1], whitening], 0)
            recorded = self.targets[mouse][0].summaries[SPREAD]
            excess.append(recorded - summaries[SPREAD] if summaries else np.nan)
        return float(np.interp(0, np.maximum.accumulate(np.nan_to_num(excess)), tried))
