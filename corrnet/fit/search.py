"""The search for a scenario's best parameters, with as few simulations as possible.

The model is first simulated over the whole range of its parameters. A few rounds then add
simulations where the fit is good, and the best point is finally run on several fields.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc

from corrnet._seeds import generator
from corrnet.fit.background import fitted_values
from corrnet.fit.inputs import N_FIELDS, N_MEASURED
from corrnet.fit.objective import Objective, Solutions, Surface, count_values, flattened
from corrnet.fit.recording import Recording
from corrnet.fit.simulation import WHITENING, Simulation, simulate
from corrnet.models.interface import Model, Scenario, UnstableError
from corrnet.settings import Settings

WHITENING_RANGE = (0.0, 1.3)  # 1 is the spectrum of random inputs
# Simulations for each parameter: over the whole range, and in each later round.
WIDE_EFFORT, NEAR_EFFORT, N_ROUNDS = 4, 1.5, 3
MOST_SIMULATIONS = 400  # the surface's cost grows with their cube, and more would not improve it
HOPELESS = 7  # a score of so many for each value, times the widening, is not worth refining
LAST_REACH = 0.05  # of a parameter's range


class Result(NamedTuple):
    """What a search found.

    Attributes
    ----------
    best
        The solution at which the model was run last.
    found
        The best solution for each choice of background.
    variance
        The variance of each recorded value less the model's, due to the mice and to the runs.
    misses
        The model's published statistics less the recorded ones, averaged over fields.
    """

    objective: Objective
    best: Solutions
    found: Solutions
    variance: np.ndarray
    misses: pd.Series


class Search:
    """The simulations of one scenario. A point is a value for each parameter, from 0 to 1."""

    def __init__(
        self, model: Model, scenario: Scenario, recording: Recording, settings: Settings
    ) -> None:
        self.model, self.scenario, self.recording = model, scenario, recording
        self.seed, self.effort = settings.seed, settings.fit_effort
        ranges = {name: model.parameters[name] for name in scenario.free} | {
            WHITENING: WHITENING_RANGE
        }
        self.pinned = {name: low for name, (low, high) in ranges.items() if low == high}
        self.names = [name for name in ranges if name not in self.pinned]
        self.low, self.high = np.array([ranges[name] for name in self.names], float).T
        self.rng = generator(self.seed, "search")
        self.points: list[np.ndarray] = []
        self.results: list[np.ndarray] = []
        self.n_unstable = 0

    def parameters(self, points: np.ndarray) -> np.ndarray:
        """The parameters at some points in their own units, in the order of `names`."""
        values = self.low + points * (self.high - self.low)
        if "strength" in self.names and self.high[index := self.names.index("strength")] < 1:
            # A network amplifies by 1 / (1 - strength), so all that happens is close to 1.
            most, least = 1 - self.low[index], 1 - self.high[index]
            values[..., index] = 1 - most * (least / most) ** points[..., index]
        return values

    def run(self) -> Result | None:
        """Search for the best parameters.

        Returns None if the design cannot determine them, or if too few runs were stable.
        """
        n_parameters = len(self.names)
        if n_parameters > count_values(self.recording):
            return None
        spread = qmc.Halton(n_parameters, seed=0).random(self._count(WIDE_EFFORT * n_parameters))
        # Toward the ends of each range, where a surface would otherwise have to guess.
        self._explore((1 - np.cos(np.pi * spread)) / 2)
        if len(self.points) <= n_parameters:
            return None
        objective = self._objective()
        found = objective.search()
        for widening in range(N_ROUNDS, 0, -1):  # of what is plausible, while the surface is rough
            if found.best.scores > HOPELESS * widening * count_values(self.recording):
                break
            count = self._count(NEAR_EFFORT * n_parameters)
            self._explore(objective.draws(found, self.recording.variance, count, widening).circuit)
            objective = self._objective(objective.surface if widening > 1 else None)
            found = objective.search(found)
        return self._confirmed(objective, found)

    def _confirmed(self, objective: Objective, found: Solutions) -> Result | None:
        """Run the best point on several fields, so that no result rests on the surface alone."""
        count, lags = ceil(N_MEASURED * self.effort), self.recording.lags
        point = found.best.circuit
        nearest = min(self.points, key=lambda other: float(np.linalg.norm(other - point)))
        for tried in point, (point + nearest) / 2, nearest:
            runs = {turn: run for turn in range(count) if (run := self._simulate(tried, turn))}
            if len(runs) > 1:
                break
        else:
            return None
        found.best.circuit[:] = tried
        objective = self._objective(objective.surface)
        best = objective.search(found, LAST_REACH).best
        background, misses = best.background, []
        for turn, run in runs.items():
            field = self.recording.fields[turn % len(self.recording.fields)]
            if field.measurement:
                places = [interval.pairs for interval in field.measurement.intervals]
                rng = generator(self.seed, "background", turn)
                pairs = run.with_background(background, lags, places, rng)
                misses.append(field.measurement.misses(pairs))
        values = [fitted_values(background.apply(run.correlogram, lags)) for run in runs.values()]
        variance = self.recording.variance + np.var(values, axis=0, ddof=1) / len(runs)
        mean_misses = pd.concat(misses, axis=1).mean(axis=1)
        return Result(objective, best, objective.search(found), variance, mean_misses)

    def _count(self, usual: float) -> int:
        return ceil(usual * min(self.effort, MOST_SIMULATIONS / WIDE_EFFORT / len(self.names)))

    def _objective(self, earlier: Surface | None = None) -> Objective:
        surface = Surface(np.array(self.points), np.array(self.results), earlier)
        return Objective(surface, self.recording, self.rng)

    def _explore(self, points: np.ndarray) -> None:
        # In order, a field would get the same corner of the sequence again and again.
        for point in self.rng.permutation(points):
            self._simulate(
                point, (len(self.points) + self.n_unstable) % ceil(N_FIELDS * self.effort)
            )

    def _simulate(self, point: np.ndarray, turn: int) -> Simulation | None:
        """Run the model at a point and keep the result; None if the network is unstable.

        `turn` picks the field and the random numbers, so that all scenarios meet the same ones.
        """
        field = self.recording.fields[turn % len(self.recording.fields)]
        values = dict(zip(self.names, self.parameters(point).tolist(), strict=True))
        parameters: dict[str, Any] = {**self.scenario.fixed, **self.pinned, **values}
        rng = generator(self.seed, "fit", *field.identity, turn)
        try:
            run = simulate(self.model, field, self.recording.lags, parameters, rng)
        except UnstableError:
            self.n_unstable += 1
            return None
        self.points.append(point.copy())
        self.results.append(flattened(run))
        return run
