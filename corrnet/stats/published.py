"""The two statistics of Eppler et al. (2026) together, on pairs that are pooled over fields."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._kernels.pairs import complete
from corrnet._kernels.vectors import LANES
from corrnet._seeds import generator
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet.stats.correlations import pairs_of
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.prediction import indices
from corrnet.stats.stability import slopes
from corrnet.stats.subject import Subject, Value

BOTH = indices, slopes

# How their results are named in tables: as (statistic, bin), or with a row for each bin.
_OVERALL = {
    "mean_prediction_index": ("prediction_index", "all"),
    "stability_slope": ("stability_slope", "all"),
    "nonnegative_stability_slope": ("stability_slope", "non-negative"),
}
_BY_BIN = {"spearman": "stability_spearman"}


def published_values(subject: Subject) -> Iterator[Value]:
    """A unit's index and stability, with their two shuffles if it has an `identity`."""
    settings, bins = subject.settings, bin_names(subject.settings.bins)

    @cache  # a period of one interval is that interval
    def rows(members: tuple, direction: str) -> list[tuple]:
        origins = [(subject.correlations[field], day) for field, day in members]
        pairs, _ = pooled_pairs(origins, direction, settings)
        if not len(pairs):
            return []
        counts = len(pairs), len(pairs) / sum(each.sizes["pair"] for each, _ in origins)
        results = [pairs.estimate()]
        if subject.identity:
            days = sorted({each["day"].values[day] for each, day in origins})
            rng = generator(settings.seed, "labels", *subject.identity, direction, *days)
            shuffles = pairs.shuffle(LANES, rng)
            results.append({name: defined_mean(x, axis=0) for name, x in shuffles.items()})
            results.append(pooled_pairs(origins, direction, settings, "_shuffled")[0].estimate())
        return [
            (*observed, [*(entry[2] for entry in shuffled)] or [np.nan, np.nan], counts)
            for observed, *shuffled in zip(*(by_bin(each, bins) for each in results), strict=True)
        ]

    for intervals in subject.interval_sets:
        for direction in DIRECTIONS:
            for name, label, value, shuffles, counts in rows(intervals.members, direction):
                yield Value(intervals, name, value, direction, label, *shuffles, *counts)


def pooled_pairs(
    origins: Sequence[tuple[xr.Dataset, int]], direction: str, settings: Settings, suffix: str = ""
) -> tuple[PairTable, np.ndarray]:
    """The pairs of some (field's correlations, first day) intervals, and how many each gave."""
    predictor, target = (name + suffix for name in DIRECTIONS[direction])
    parts = (
        [pairs_of(each, *column) for column in ((predictor, day), (target, day), (target, day + 1))]
        for each, day in origins
    )
    columns, sizes = complete(parts, sum(each.sizes["pair"] for each, _ in origins))
    return PairTable(columns, settings.bins, BOTH, min_pairs=settings.min_pairs), sizes


def by_bin(statistics: Statistics, bins: list[str]) -> Iterator[tuple[str, str, Any]]:
    """The (statistic, bin, value or replicates) of each entry in a PairTable's result."""
    for name, values in statistics.items():
        if name in _OVERALL:
            yield *_OVERALL[name], values[()]
        else:
            for label, column in zip(bins, values.T, strict=True):
                yield _BY_BIN.get(name, name), label, column
