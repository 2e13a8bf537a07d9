"""Planned mice from a pilot: its fields, moved to the planned size by a fitted `Scaling`."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import cycle, islice, product
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.special import digamma, polygamma
from tqdm.auto import tqdm

from corrnet._seeds import generator, random_ranks
from corrnet.analysis.survey import survey_study
from corrnet.errors import InputError, tell
from corrnet.settings import MAX_SIMULATED, MIN_MICE, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField, only_trials
from corrnet.stats.correlogram import TwoDays
from corrnet.stats.exposure import exposure_values
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import IntervalSet, interval_sets_of, period_names
from corrnet.stats.subject import Subject
from corrnet.stats.verdict import TERMS, evidence_of, is_usable
from corrnet.study import Study

# How a mouse's values depend on its numbers of neurons, n, and of trials, t.
#
#     mean     = m + a/n + b/t
#     variance = B + c1/n + c2/n^2 + c3/t + c4/(n t) + c5/(n t)^2,    every c >= 0
#
# B lies between mice. The rest is sampling: of neurons, of pairs, of trials, and of both at once.
# A random cut of a field has on average what the whole has, so its squared distance from the whole
# is the sampling variance at its own size *less* that at the whole's. Fitting this difference is
# what allows for subsets of the same cells varying less than new cells would.


def parts(values: np.ndarray) -> np.ndarray:
    """The mean over intervals of (..., row, interval), and the rest: (..., 2, row, interval).

    They scale differently: a day's noise enters two intervals, and largely cancels in the mean.
    """
    mean = defined_mean(values, axis=-1)[..., None] + 0 * values
    return np.stack([mean, (values - mean).round(12)], axis=-3)  # a pooled term has no rest


def mean_squares(deviations: np.ndarray) -> np.ndarray:
    """Of each of the `parts`, over intervals: (..., 2, row)."""
    return defined_mean(parts(deviations) ** 2, axis=-1)


def factors_with(variance: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Factors that are correlated as some deviations are, and whose `parts` have this variance."""
    factors = np.nan_to_num(parts(deviations))
    present = np.isfinite(deviations).any(axis=0).sum(axis=-1).clip(1)
    found = (factors**2).sum(axis=(0, -1)) / present
    scale = np.sqrt(np.nan_to_num(variance) / np.where(found > 0, found, np.inf))
    return (factors * scale[..., None]).sum(axis=1)


def steadied(total: np.ndarray, sampling: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The ratio of two variances (part, row), drawn toward the mean over rows by empirical Bayes.

    A few mice give each row's ratio only roughly, and the verdict would go by the unluckiest row.
    """
    ratio = total / np.where((sampling > 0) & (total > 0), sampling, np.nan)
    half = freedom.clip(1) / 2  # these give the mean and variance of the log of a sample variance
    logs, by_chance = np.log(ratio) - digamma(half) + np.log(half), polygamma(1, half)
    common = defined_mean(logs[:, :-1], axis=1)[:, None]
    found = defined_mean((logs - common)[:, :-1] ** 2, axis=1)[:, None]
    drawn = np.exp(logs + (common - logs) * by_chance / np.maximum(found, by_chance))
    return np.c_[drawn[:, :-1], ratio[:, -1]]  # the exposure score is tested alone


class Scaling(NamedTuple):
    """The fitted coefficients. Sizes are (..., 2), as shares of a typical field's n and t."""

    slopes: np.ndarray  # (2, row)
    variances: np.ndarray  # (5, part, row)
    examples: np.ndarray  # of sampling errors, (cut, row, interval), which give their correlations

    @classmethod
    def fit(cls, changes: np.ndarray, cuts: np.ndarray, wholes: np.ndarray) -> "Scaling":
        """From each cut's values less its whole field's, (kind of cut, cut, row, interval)."""
        shifts, growth = (terms(cuts) - terms(wholes) for terms in (_bias_terms, _variance_terms))
        # Where most cuts are not usable, the few that are do not stand for them.
        typical = np.isfinite(changes).any(axis=-1).mean(axis=1) >= 0.5
        changes = np.where(typical[:, None, :, None], changes, np.nan)
        # Each kind of cut counts by its precision, or the smallest would decide everything.
        squares = defined_mean(mean_squares(changes), axis=1)[:, None]
        weights = 1 / np.where(squares > 0, squares, np.nan)
        averages, n_rows = defined_mean(changes, axis=-1), changes.shape[2]
        slopes, variances = np.zeros((2, n_rows)), np.zeros((growth.shape[-1], 2, n_rows))
        for row in range(n_rows):
            x, y = _weighted(shifts, averages[..., row], np.sqrt(weights[..., 0, row]))
            slopes[:, row] = np.linalg.lstsq(x, y, rcond=None)[0]
        errors = changes - (shifts @ slopes)[..., None]
        # One row gives the coefficients only roughly, so the evidence's rows share proportions.
        sizes = mean_squares(errors)
        for part, rows in product(range(2), (slice(-1), slice(-1, None))):
            variances[:, part, rows] = _shared_fit(growth, sizes[..., part, rows])
        examples = errors * np.sqrt(weights[..., 0, :, None])
        return cls(slopes, variances, examples.reshape(-1, *changes.shape[2:]))

    def bias(self, sizes: np.ndarray) -> np.ndarray:
        """The part of the mean that depends on size, (..., row)."""
        return _bias_terms(sizes) @ self.slopes

    def variance(self, sizes: np.ndarray) -> np.ndarray:
        """The sampling variance, (..., part, row)."""
        return np.tensordot(_variance_terms(sizes), self.variances, 1)


def _bias_terms(sizes: np.ndarray) -> np.ndarray:
    return 1 / sizes


def _variance_terms(sizes: np.ndarray) -> np.ndarray:
    n, t = np.moveaxis(sizes, -1, 0)
    return 1 / np.stack([n, n**2, t, n * t, (n * t) ** 2], axis=-1)


def _shared_fit(growth: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Coefficients (term, row) for squares (kind of cut, cut, row); rows differ by a factor."""
    by_kind = defined_mean(squares, axis=1)
    logs = np.log(np.where(by_kind > 0, by_kind, np.nan))
    levels = defined_mean(logs, axis=0)
    expected = np.exp(defined_mean(logs - levels, axis=1))[:, None]
    pooled = defined_mean(squares / np.exp(levels), axis=2)
    x, y = _weighted(growth, pooled, np.broadcast_to(1 / expected, pooled.shape))
    return np.outer(
        nnls(x, y)[0] if len(y) else np.zeros(x.shape[1]), np.nan_to_num(np.exp(levels))
    )


def _weighted(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = np.isfinite(y * weights)
    return (x * weights[..., None])[known], (y * weights)[known]


# What one mouse gives to a planned study, and the distribution from which studies draw mice.
#
# A mouse's values are (row, interval). The rows are each direction's `TERMS`, and then the exposure
# score, which is one number and stands in the first interval.


N_ROWS = len(DIRECTIONS) * len(TERMS) + 1


class Mouse(NamedTuple):
    """One field's values, and what decides whether the verdict may use them."""

    values: np.ndarray
    intervals: list[TwoDays]

    @property
    def usable(self) -> bool:
        """At its own size."""
        return is_usable(self.intervals)

    def is_usable_with(self, neurons: float, trials: float) -> bool:
        """With so many times its neurons and trials; measurement noise falls as 1 / trials."""
        return is_usable(
            [
                TwoDays(
                    round(n_pairs * neurons**2),
                    true * neurons**2,
                    (true + (measured - true) / trials) * neurons**2,
                )
                for n_pairs, true, measured in self.intervals
            ]
        )


def planned_intervals(days: Sequence[ArrayLike], settings: Settings) -> list[IntervalSet | None]:
    """Each field's intervals of the first period that have the commonest gap, if it has any."""
    first, arrays = period_names(settings)[0], [np.asarray(own, float) for own in days]
    sets = [each for each in interval_sets_of(arrays, settings) if each.period == first]
    if not sets:
        raise InputError("power: found one imaging day; a plan needs two days or more.")
    main = max(sets, key=lambda each: (len(each.members), -each.gap))
    members = [
        tuple((0, day) for field, day in main.members if field == index)
        for index in range(len(days))
    ]
    return [main._replace(members=own) if own else None for own in members]


def measure(field: ControlledField, intervals: IntervalSet, n_intervals: int) -> Mouse:
    """A field's values in some of its intervals, padded with NaN to `n_intervals`."""
    unit = Subject([field.with_settings(max_lag=1)], [], [intervals])  # no long lag is read
    evidence = evidence_of(unit.sums, intervals.members)
    days = [day for _, day in intervals.members]
    values = np.full((N_ROWS, n_intervals), np.nan)
    values[:-1, days] = np.swapaxes(evidence[:, days], 1, 2).reshape(-1, len(days))
    values[-1, 0] = next((score.value for score in unit.in_batches(exposure_values)[0]), np.nan)
    return Mouse(values, [unit.sums[0].without_gain[day, day + 1] for day in days])


def usable_values(mice: Sequence[Mouse]) -> np.ndarray:
    """The values (mouse, row, interval), without the evidence of mice that are not usable."""
    values = np.array([mouse.values for mouse in mice])
    values[[not mouse.usable for mouse in mice], :-1] = np.nan
    return values


def evidence_in(values: np.ndarray) -> np.ndarray:
    """Values (..., row, interval) as (direction, ..., interval, term), as `judge` takes them."""
    rows = np.split(values[..., :-1, :], len(DIRECTIONS), axis=-2)
    return np.swapaxes(rows, -1, -2)


class Population(NamedTuple):
    """Mice of one size, as a normal distribution with gaps."""

    mean: np.ndarray  # (row, interval)
    factors: np.ndarray  # (factor, row, interval); a mouse has a standard normal amount of each
    known: np.ndarray  # (example, row, interval); a mouse has the gaps of a random example

    @classmethod
    def like(cls, mice: Sequence[Mouse]) -> "Population":
        """The distribution of many independent mice."""
        values = usable_values(mice)
        known, mean = np.isfinite(values), defined_mean(values, axis=0)
        counts = known.sum(axis=0)
        factors = np.nan_to_num(values - mean) / np.sqrt((counts - 1).clip(1))
        return cls(np.where(counts >= MIN_MICE, mean, np.nan), factors, known)

    def draw(self, n_studies: int, n_mice: int, rng: np.random.Generator) -> np.ndarray:
        """Values (study, mouse, row, interval)."""
        amounts = rng.standard_normal((n_studies, n_mice, len(self.factors)))
        known = self.known[rng.integers(len(self.known), size=(n_studies, n_mice))]
        return np.where(known, self.mean + np.tensordot(amounts, self.factors, 1), np.nan)


# A pilot's fields: their sizes, which of them a plan can use, and random cuts of them.


MIN_NEURONS, MIN_TRIALS = 8, 4
SMALLEST_SHARE = 1 / 3  # of the median field; a smaller one would add more noise than knowledge


class PilotField(NamedTuple):
    """A field. Its size is its neurons, seen on any day, and a typical stimulus's trials a day."""

    mouse: str
    name: str
    data: xr.Dataset
    intervals: IntervalSet
    size: np.ndarray
    happened: np.ndarray  # (day, stimulus, trial)

    def cut(self, neurons: int, trials: int, rng: np.random.Generator) -> xr.Dataset:
        """Random neurons, and the same random share of the trials of every stimulus and day."""
        data = self.data.isel(neuron=np.sort(rng.choice(self.size[0], neurons, replace=False)))
        if trials == self.size[1]:
            return data
        counts = np.round(self.happened.sum(axis=2, keepdims=True) * trials / self.size[1])
        # Trials are hidden and not removed, so that the others keep their place in time.
        return only_trials(data, random_ranks(self.happened, rng) < counts)


def large_enough(study: Study, settings: Settings) -> list[PilotField]:
    """The fields to plan from. The user is told of each that is left out."""
    loaded = [field.load() for field in study.fields]
    planned = planned_intervals([data["day"].values for data in loaded], settings)
    fields, reasons = [], []
    for field, data, intervals in zip(study.fields, loaded, planned, strict=True):
        if not intervals:
            reasons.append(f"{field} lacks the planned intervals")
            continue
        known = np.isfinite(data.responses.values)
        seen, happened = known.any(axis=(0, 2, 3)), known.any(axis=1)
        days = sorted({day + end for _, day in intervals.members for end in (0, 1)})
        counts = happened[days].sum(axis=2)
        size = np.array([seen.sum(), np.median(counts[counts > 0]) if counts.any() else 0], int)
        own = data if seen.all() else data.isel(neuron=seen)
        fields.append(PilotField(field.mouse, field.name, own, intervals, size, happened))
    least = np.array([MIN_NEURONS, MIN_TRIALS])
    if not (sizes := [field.size for field in fields if (field.size >= least).all()]):
        raise InputError(
            f"power: no field of the pilot has two imaging days, {MIN_NEURONS} neurons and "
            f"{MIN_TRIALS} trials of a stimulus. Give a larger pilot, or plan without one."
        )
    least = np.maximum(least, SMALLEST_SHARE * np.median(sizes, axis=0))
    reasons += [
        f"mouse {each.mouse}, field {each.name} has only {each.size[0]} neurons and "
        f"{each.size[1]} trials"
        for each in fields
        if (each.size < least).any()
    ]
    for reason in reasons:
        tell(f"{reason}, and is left out of the plan.")
    return [field for field in fields if (field.size >= least).all()]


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
