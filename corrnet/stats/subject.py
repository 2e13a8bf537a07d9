"""What a statistic of the catalog is given, and what it gives back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from corrnet.settings import Settings
from corrnet.stats.blocks import Batch, batches, mean_of, stored_block
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.periods import IntervalSet, day_sets_of, period_names

# A block's correlations, where the stored ones (which are its second argument) may not do.
Recorrelate = Callable[[ControlledField, Any], xr.Dataset]


@dataclass(frozen=True)
class Subject:
    """What counts once in a test: a mouse with all of its fields or, with few mice, one field."""

    fields: Sequence[ControlledField]
    correlations: Sequence[xr.Dataset]  # each field's; `correlations.pairs_of` reads a day's
    interval_sets: Sequence[IntervalSet]  # a statistic gives a value for each
    identity: tuple[str, ...] = ()  # seeds the shuffles; without one, none are made
    show_halving: Callable[[list[Any]], None] | None = None  # is given one, for the figures
    recorrelate: Recorrelate | None = None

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

    def in_batches(self, *statistics: "Values") -> list[list["Value"]]:
        """The values of each statistic of pairs, which is given a batch of blocks at a time."""
        dealt = batches([field.blocks for field in self.fields])
        found = []
        for number, batch in enumerate(dealt):
            own = self._of_blocks(batch, [str(number)] * (len(dealt) > 1))
            found.append([list(statistic(own)) for statistic in statistics])
            del own  # before the next is made
        weights = [batch.n_pairs for batch in dealt]
        return [_merged(values, weights) for values in zip(*found, strict=True)]

    def _of_blocks(self, batch: Batch, name: list[str]) -> "Subject":
        blocks, correlations, indices = [], [], defaultdict(list)
        for index, (field, block) in enumerate(batch.places):
            indices[field].append(index)
            blocks.append(self.fields[field].block(block))
            stored = stored_block(self.correlations[field], block) if self.correlations else None
            if self.recorrelate:
                correlations.append(self.recorrelate(blocks[-1], stored))
            elif stored is not None:
                correlations.append(stored)
        sets = (
            each._replace(members=tuple((i, day) for f, day in each.members for i in indices[f]))
            for each in self.interval_sets
        )
        identity = (*self.identity, *name) if self.identity else ()
        return Subject(
            blocks,
            correlations,
            [each for each in sets if each.members],
            identity,
            self.show_halving,
        )


class Value(NamedTuple):
    """One of a subject's numbers, as a row of `mice.csv`."""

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


Values = Callable[[Subject], Iterable[Value]]


def _merged(found: Sequence[list[Value]], weights: list[int]) -> list[Value]:
    """Each value's mean over the batches that have it, by its own pairs where it counts them."""
    if len(found) == 1:
        return found[0]
    alike = defaultdict(list)
    for values, weight in zip(found, weights, strict=True):
        for value in values:
            key = *value.intervals[:2], value.statistic, value.direction, value.bin
            alike[key].append((value, value.n_pairs if value.n_pairs > 0 else weight))
    merged = []
    for own in alike.values():
        parts, sizes = zip(*own, strict=True)
        means: dict[str, Any] = {
            name: float(mean_of([getattr(part, name) for part in parts], sizes))
            for name in ("value", "label_shuffle", "trial_shuffle", "pairs_kept")
        }
        merged.append(parts[0]._replace(n_pairs=sum(part.n_pairs for part in parts), **means))
    return merged
