"""What a field has to offer an analysis: its usable sessions, cells and pairs."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from corrnet._kernels.pairs import pairs_among
from corrnet.analysis.trial_classes import class_members, shared_counts
from corrnet.settings import Settings
from corrnet.stats._decoder import decodable
from corrnet.stats._sessions import min_trials
from corrnet.stats.controls import ControlledField
from corrnet.stats.periods import lagged_days
from corrnet.study import Field


class FieldDesign(NamedTuple):
    """Counts that are known before any correlation is."""

    mouse: str
    name: str
    days: list[float]
    n_pairs: list[int]  # on each day, with the trials that `resampling` needs
    n_stimuli: list[int]  # likewise
    n_halved: list[int]  # the stimuli of each day whose trials can be split into halves
    n_active: list[int]  # the cells of each day
    n_tracked: list[int]  # the cells of each interval
    shared_pairs: dict[tuple[int, int], int]  # of two days, by their indices; 0 without halves
    is_decodable: bool
    has_trial_classes: bool


def design_of(field: Field, data: xr.Dataset, settings: Settings) -> FieldDesign:
    """Count by the rules that the analysis itself applies."""
    controlled = ControlledField(data, settings, field.mouse, field.name)
    n_stimuli, n_halved, active = [], [], []
    for values in controlled.responses:
        session = controlled.session(values, None)
        n_stimuli.append(int(np.count_nonzero(session.counts)))
        n_halved.append(int(np.sum(session.counts >= min_trials("halves"))))
        active.append(np.isin(np.arange(len(values)), session.neurons))
    lagged = list(lagged_days(len(active), settings.max_lag))
    choices = [cells & (count > 0) for cells, count in zip(active, n_stimuli, strict=True)]
    choices += [active[a] & active[b] & (min(n_halved[a], n_halved[b]) > 0) for a, b in lagged]
    counts = _count_pairs(controlled, choices).tolist()
    n_pairs, shared = counts[: len(active)], dict(zip(lagged, counts[len(active) :], strict=True))
    classes = settings.trial_classes
    least = min_trials(settings.resampling)
    return FieldDesign(
        field.mouse,
        field.name,
        controlled.days.tolist(),
        n_pairs,
        n_stimuli,
        n_halved,
        np.sum(active, axis=1).tolist(),
        np.sum(np.array(active)[:-1] & np.array(active)[1:], axis=1).tolist(),
        shared,
        decodable(data.responses.values) is not None,
        bool(classes and (shared_counts(class_members(data, classes)) >= least).any()),
    )


def _count_pairs(field: ControlledField, choices: list[np.ndarray]) -> np.ndarray:
    """For each choice of cells, the pairs that the blocks and the settings allow."""
    counts = np.zeros(len(choices), int)
    for neurons, block in zip(field.blocks, field.each_block(), strict=True):
        for index, cells in enumerate(choices):
            counts[index] += pairs_among(
                np.arange(len(neurons)), cells[neurons], block.allowed
            ).sum()
    return counts
