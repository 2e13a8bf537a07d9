"""What a statistic of the catalog is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from corrnet.settings import Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.periods import IntervalSet, day_sets_of, period_names


@dataclass(frozen=True)
class Unit:
    """What counts once in a test: a mouse with all of its fields or, with few mice, one field."""

    fields: Sequence[ControlledField]
    correlations: Sequence[xr.Dataset]  # each field's; `correlations.pairs_of` reads a day's
    interval_sets: Sequence[IntervalSet]  # a statistic gives a value for each
    identity: tuple[str, ...] = ()  # seeds the shuffles; without one, none are made
    show_halving: Callable[[list[Any]], None] | None = None  # is given one, for the figures

    @property
    def settings(self) -> Settings:
        """The settings, with those of any control that is being tried."""
        return self.fields[0].settings

    @cached_property
    def period_days(self) -> list[IntervalSet]:
        """All days of each period, whatever their gaps."""
        return [each for each in self._day_sets if each.period in period_names(self.settings)]

    @property
    def day_sets(self) -> list[IntervalSet]:
        """The `period_days`, and in the main analysis each single day too."""
        return self._day_sets if self.identity else self.period_days

    @cached_property
    def _day_sets(self) -> list[IntervalSet]:
        return day_sets_of([field.days for field in self.fields], self.settings)

    @cached_property
    def sums(self) -> list[FieldSums]:
        """Each field's correlogram, which is computed once for all that read it."""
        return [FieldSums(field) for field in self.fields]


class Value(NamedTuple):
    """One of a unit's numbers, as a row of `mice.csv`."""

    intervals: IntervalSet
    statistic: str
    value: float
    direction: str = "none"
    bin: str = "all"
    label_shuffle: float = np.nan
    trial_shuffle: float = np.nan
    n_pairs: float = np.nan
    pairs_kept: float = np.nan
    usable: bool = True
