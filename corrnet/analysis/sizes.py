"""The trials and cells to which the sides of a contrast are cut, so that like meets like."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

SCARCE = 0.25  # of its side's median: so poor a field would starve all the others


class Sizes(NamedTuple):
    """Those of a field, with 0 where it has none; or the most that some fields have in common."""

    trials: int  # of a typical stimulus on one day
    decoder_trials: int
    decoder_cells: int


class Equalising(NamedTuple):
    """The sizes to which every field is cut for the contrasts of groups."""

    sizes: Sizes
    trials_differ: bool  # otherwise only decoding needs it


def sizes_of(responses: np.ndarray) -> Sizes:
    """Those of one field's (day, neuron, stimulus, trial) responses."""
    from corrnet.stats.decoding import decodable  # a run with nothing to do needs no compiler

    counts = np.array([np.isfinite(day).any(axis=0).sum(axis=1) for day in responses])
    trials, choice = np.median(counts[counts > 0]) if counts.any() else 0, decodable(responses)
    return Sizes(int(trials), *(choice.size if choice else (0, 0)))


def in_common(sides: Iterable[Sequence[Sizes]]) -> Sizes:
    """The least that any field of any side has, apart from fields that have next to nothing."""
    found: list[list[int]] = [[] for _ in Sizes._fields]
    for fields in sides:
        for counts, own in zip(np.transpose(fields), found, strict=True):
            if len(counts := counts[counts > 0]):
                own.append(int(counts[counts >= SCARCE * np.median(counts)].min()))
    return Sizes(*(min(own, default=0) for own in found))


def equalising(groups: Mapping[str, str], surveys: Sequence[dict[str, Any]]) -> Equalising | None:
    """None if there are no groups to compare, or if all of their fields are alike already."""
    sides: dict[str, list[Sizes]] = {}
    for survey in surveys:
        if survey["mouse"] in groups:
            sides.setdefault(groups[survey["mouse"]], []).append(Sizes(*survey["sizes"]))
    fields = {sizes for own in sides.values() for sizes in own}
    if len(sides) < 2 or len(fields) < 2:
        return None
    return Equalising(in_common(sides.values()), len({each.trials for each in fields}) > 1)
