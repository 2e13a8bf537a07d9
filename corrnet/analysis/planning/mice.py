"""What one mouse gives to a planned study, and the distribution from which studies draw mice.

A mouse's values are (row, interval). The rows are each direction's `TERMS`, and then the exposure
score, which is one number and stands in the first interval.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corrnet.errors import InputError
from corrnet.settings import MIN_MICE, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlogram import TwoDays
from corrnet.stats.exposure import exposure_values
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import IntervalSet, interval_sets_of, period_names
from corrnet.stats.unit import Unit
from corrnet.stats.verdict import TERMS, evidence_of, is_usable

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
    unit = Unit([field.with_settings(max_lag=1)], [], [intervals])  # no long lag is read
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
