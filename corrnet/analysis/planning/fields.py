"""A pilot's fields: their sizes, which of them a plan can use, and random cuts of them."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from corrnet._seeds import random_ranks
from corrnet.analysis.planning.mice import planned_intervals
from corrnet.errors import InputError, tell
from corrnet.settings import Settings
from corrnet.stats.controls import only_trials
from corrnet.stats.periods import IntervalSet
from corrnet.study import Study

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
