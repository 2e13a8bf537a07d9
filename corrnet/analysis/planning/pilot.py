"""Planned mice from a pilot: its fields, moved to the planned size by a fitted `Scaling`."""

from collections import Counter
from functools import cached_property
from itertools import cycle, islice

import numpy as np
from tqdm.auto import tqdm

from corrnet._seeds import generator
from corrnet.analysis.planning.fields import MIN_NEURONS, MIN_TRIALS, PilotField, large_enough
from corrnet.analysis.planning.mice import Mouse, Population, measure, usable_values
from corrnet.analysis.planning.scaling import Scaling, factors_with, mean_squares, parts, steadied
from corrnet.analysis.preflight.survey import survey_study
from corrnet.errors import InputError
from corrnet.settings import MAX_SIMULATED, MIN_MICE, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField
from corrnet.study import Study

REACH = 5  # times the pilot's neurons or trials
# The shares of a field's neurons and trials from which the scaling is fitted.
CUTS = ((1 / 2, 1), (1 / 3, 1), (1, 1 / 2), (1 / 2, 1 / 2), (1 / 3, 1 / 2))
FEWEST_CUTS = 10  # of each kind


class Pilot:
    """Recordings whose effect is taken as true. Their size is that of the median field."""

    def __init__(
        self, study: Study, settings: Settings, n_simulations: int, progress: bool
    ) -> None:
        if settings.synthetic.model_dump(exclude_defaults=True):
            raise InputError("power: a pilot and `synthetic` each name a study. Keep one.")
        study.require_made_with(settings)
        study, self.settings, _ = survey_study(study, settings)
        self.n_simulations, self.progress = n_simulations, progress
        groups = Counter(study.groups.values())
        # All mice together are judged too, and one group that holds them all only repeats that.
        self.n_groups = 1 + sum(count < len(study.mice) for count in groups.values())
        self.fields = large_enough(study, self.settings)
        self.simulated = any("simulated" in field.data.attrs for field in self.fields)
        self.n_intervals = 1 + max(d for field in self.fields for _, d in field.intervals.members)
        self.size = np.median([field.size for field in self.fields], axis=0).astype(int)
        # What cannot be halved does not show how the values depend on it.
        reach = np.where(self.size >= (2 * MIN_NEURONS, 2 * MIN_TRIALS), REACH, 1)
        self.limit = np.minimum(reach * self.size, MAX_SIMULATED)
        self.neurons = sorted({min(k * self.size[0], self.limit[0]).item() for k in (1, 2, 4)})
        self.trials = sorted({min(k * self.size[1], self.limit[1]).item() for k in (1, 2, 4)})

    def check(self, neurons: int, trials: int) -> None:
        """Refuse a size that is too far from the pilot's."""
        if neurons > self.limit[0] or trials > self.limit[1]:
            raise InputError(
                f"power: asked for {neurons} neurons and {trials} trials; this pilot allows "
                f"{self.limit[0]} and {self.limit[1]}. Its median field has {self.size[0]} and "
                f"{self.size[1]}. A plan reaches {REACH} times as far, given at least "
                f"{2 * MIN_NEURONS} neurons or {2 * MIN_TRIALS} trials to start from. Ask for "
                "fewer, or plan without a pilot."
            )

    def extrapolates(self, neurons: int, trials: int) -> bool:
        """Whether a size lies beyond the pilot's."""
        return bool(neurons > self.size[0] or trials > self.size[1])

    def population(self, neurons: int, trials: int) -> Population:
        """The mice of one size."""
        planned, fields, mice = np.array([neurons, trials]), self.fields, self._wholes
        sizes = np.array([field.size for field in fields])
        if (2 * planned < self.size).any():  # below what the scaling was fitted to
            rng = generator(self.settings.seed, "power cuts", neurons, trials)
            fields = list(islice(cycle(fields), max(self.n_simulations, len(fields))))
            sizes = np.minimum([field.size for field in fields], planned)
            mice = [self._measure(*each, rng) for each in zip(fields, sizes, strict=True)]
        known = np.isfinite([mouse.values for mouse in mice])
        for own, mouse, growth in zip(known, mice, planned / sizes, strict=True):
            own[:-1] &= mouse.is_usable_with(*growth)
        names = [field.mouse for field in fields]
        return Population(*self._moved(usable_values(mice), names, sizes, planned), known)

    def _moved(
        self, values: np.ndarray, names: list[str], sizes: np.ndarray, planned: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the factors at the planned size, from values measured at other sizes."""
        scaling, sizes, planned = self._scaling, sizes / self.size, planned / self.size
        values = values + (scaling.bias(planned) - scaling.bias(sizes))[..., None]
        owners = [np.equal(names, name) for name in dict.fromkeys(names)]

        def by_mouse(each: np.ndarray) -> np.ndarray:
            return np.array([defined_mean(each[own], axis=0) for own in owners])

        means = by_mouse(values)
        mean = defined_mean(means, axis=0)
        sampling = defined_mean(by_mouse(scaling.variance(sizes)), axis=0)
        n_mice = np.isfinite(means).any(axis=-1).sum(axis=0)
        # Mice lie closer to their own mean than to the true one, by that mean's variance.
        error = defined_mean(mean_squares(means - mean), axis=0) / (n_mice - 1).clip(1)
        total = defined_mean(by_mouse(mean_squares(values - mean)), axis=0) + error
        ratio = np.nan_to_num(steadied(total, sampling, n_mice - 1), nan=1)
        # Wild values in small cuts can overstate the sampling. Whole mice show by how much.
        share = np.where(n_mice >= MIN_MICE, ratio.clip(0.5, 1), 1)
        between = np.where(sampling > 0, sampling * (ratio - 1).clip(0), total)
        factors = [
            factors_with(between, values - mean),
            factors_with(share * scaling.variance(planned), scaling.examples),
        ]
        noise = (between + share * sampling)[1] / n_mice.clip(1)
        return _without_chance_differences(mean, noise), np.concatenate(factors)

    @cached_property
    def _wholes(self) -> list[Mouse]:
        rng = generator(self.settings.seed, "power wholes")
        return [self._measure(field, field.size, rng) for field in self.fields]

    @cached_property
    def _scaling(self) -> Scaling:
        rng = generator(self.settings.seed, "power scaling")
        count = max(self.n_simulations // len(CUTS), FEWEST_CUTS)
        usable = [i for i, mouse in enumerate(self._wholes) if mouse.usable]
        chosen = np.resize(rng.permutation(usable or len(self.fields)), (len(CUTS), count))
        wholes = np.array([field.size for field in self.fields])[chosen]
        least = np.minimum(wholes, (MIN_NEURONS, MIN_TRIALS))
        cuts = np.maximum(np.round(wholes * np.array(CUTS)[:, None]).astype(int), least)
        work = list(zip(chosen.flat, cuts.reshape(-1, 2), strict=True))
        mice = [
            self._measure(self.fields[index], size, rng)
            for index, size in tqdm(work, "Cuts", delay=2, disable=not self.progress, leave=False)
        ]
        changes = usable_values(mice) - usable_values(self._wholes)[chosen.ravel()]
        changes = changes.reshape(*chosen.shape, *changes.shape[1:])
        return Scaling.fit(changes, cuts / self.size, wholes / self.size)

    def _measure(self, field: PilotField, size: np.ndarray, rng: np.random.Generator) -> Mouse:
        data = field.cut(size[0], size[1], rng)
        own = ControlledField(data, self.settings, field.mouse, field.name)
        return measure(own, field.intervals, self.n_intervals)


def _without_chance_differences(mean: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Keep the share of the differences between intervals that exceeds their `noise`, by row.

    The verdict goes by the weakest interval, so a pilot's chance differences would count against
    every planned study.
    """
    level, differences = parts(mean)
    excess = defined_mean(mean_squares(mean)[1] / np.where(noise > 0, noise, np.nan), axis=0)
    return level + differences * (1 - 1 / np.fmax(excess, 1))
