"""The same-day control: what a statistic gives when no time has passed.

excess = statistic(a half of a day, a half of the next) - statistic(that half, the other half)
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Unpack

import numpy as np
import xarray as xr

from corrnet._kernels.bins import MIN_PAIRS, Bins, bin_names
from corrnet._kernels.pairs import complete
from corrnet._kernels.session import Sample, Session
from corrnet._keywords import BlockKeywords
from corrnet._threads import one_thread
from corrnet.settings import EDGES, Center, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet.stats.blocks import batches, mean_of
from corrnet.stats.controls import ControlledField, Responses, controlled_days, only
from corrnet.stats.correlations import interval_coords
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.prediction import INDEX_NAMES
from corrnet.stats.published import BOTH, by_bin
from corrnet.stats.stability import STABILITY_NAMES
from corrnet.stats.subject import Subject, Value
from corrnet.study import label_of

TARGETS = ("next_day", "same_day")

# Each measure's pair values from one half of an interval's first day, from a half of the next day,
# and from the first day's other half. The last two have equally many trials of each stimulus.
Halves = tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]


def same_day_control(
    responses: Responses,
    *,
    n_halvings: int | None = None,
    n_resamples: int | None = None,
    bins: Bins = EDGES,
    min_pairs: int = MIN_PAIRS,
    center: Center = "auto",
    **controls: Unpack[BlockKeywords],
) -> xr.Dataset:
    """The published statistics from half of a day to the next day, and to its own other half.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more.
    n_halvings, n_resamples
        How often the trials are split into halves, 10 by default. Here every resample is a
        halving, so give either name.
    bins, min_pairs
        As for `prediction_index`.
    center
        As for `correlations`.
    **controls
        Those of `correlations` that choose cells, pairs and trials, and `block_size`: a larger
        field is split into equal random blocks, and neurons are paired within those.

    Returns
    -------
    xarray.Dataset
        `index` and `spearman` (target, direction, interval, bin), and `mean_index`, `slope` and
        `nonnegative_slope` without the bins. The targets are `next_day`, `same_day` and their
        difference, the `excess`, which is zero for a network that never changes.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> same_day_control(synthetic.responses(n_neurons=60)).slope.sel(target="excess").shape
    (2, 3)
    """
    field = controlled_days(
        responses,
        n_halvings,
        n_resamples,
        **only(BlockKeywords, controls),
        bins=bins,
        min_pairs=min_pairs,
        center=center,
    )
    intervals = range(len(field.days) - 1)
    dealt, by_batch = batches([field.blocks]), []
    for batch in dealt:
        blocks = [field.block(block) for _, block in batch.places]
        members = [tuple((index, day) for index in range(len(blocks))) for day in intervals]
        found = same_day_statistics(blocks, members)
        by_batch.append([found[own, direction] for direction in DIRECTIONS for own in members])
    weights = [batch.n_pairs for batch in dealt]
    averages = [mean_of(each, weights) for each in zip(*by_batch, strict=True)]
    variables = {}
    for name, statistic in (INDEX_NAMES | STABILITY_NAMES).items():
        if statistic in averages[0]["excess"]:
            values = np.array(
                [[each[kind][statistic] for each in averages] for kind in averages[0]]
            )
            values = values.reshape(3, len(DIRECTIONS), len(intervals), *values.shape[2:])
            variables[name] = ("target", "direction", "interval", "bin")[: values.ndim], values
    coords = interval_coords(field.days, intervals, range(1, len(field.days)))
    coords |= {"target": list(averages[0]), "direction": list(DIRECTIONS)}
    return xr.Dataset(
        variables, coords | {"bin": bin_names(field.settings.bins)}, label_of(field.data)
    )


def same_day_values(subject: Subject) -> Iterator[Value]:
    """A unit's statistics to the next day and within the day, and their excess."""
    bins, members = (
        bin_names(subject.settings.bins),
        [each.members for each in subject.interval_sets],
    )
    found = same_day_statistics(subject.fields, members, subject.show_halving)
    for intervals in subject.interval_sets:
        for direction in DIRECTIONS:
            for kind, result in found[intervals.members, direction].items():
                for statistic, label, value in by_bin(result, bins):
                    yield Value(intervals, f"{kind}_{statistic}", value, direction, label)


@one_thread()
def same_day_statistics(
    fields: Sequence[ControlledField],
    members: Sequence[tuple],
    show_halving: Callable[[list[Halves]], None] | None = None,
) -> dict[tuple[tuple, str], dict[str, Statistics]]:
    """`average_halvings` for each direction, and each set of (field, first day) intervals."""
    settings = fields[0].settings
    halvings: dict[tuple, list] = {(each, way): [] for each in members for way in DIRECTIONS}
    streams = [interval_halves(field, settings.n_halvings) for field in fields]
    for number in range(settings.n_halvings if members else 0):
        intervals = [next(stream) for stream in streams]
        for (own, direction), results in halvings.items():
            halves = [intervals[field][day] for field, day in own]
            results.append(both_targets(halves, direction, settings))
        if show_halving and not number:
            show_halving([each[0] for each in intervals if each])
        del intervals, halves  # before the next are made
    return {key: average_halvings(results) for key, results in halvings.items()}


def interval_halves(field: ControlledField, n_halvings: int) -> Iterator[list[Halves]]:
    """For each halving, the `Halves` of each interval."""
    sessions = list(map(field.in_time, range(len(field.days))))
    streams = zip(*(session.halvings(n_halvings) for session in sessions), strict=True)
    # The halves take turns to come first, or the predictor would never be from late in the day.
    return (_halving(field, sessions, orders, turn % 2) for turn, orders in enumerate(streams))


def _halving(
    field: ControlledField, sessions: list[Session], orders: tuple, first: int
) -> list[Halves]:
    @cache  # with equal trial counts, a day's second half serves both of its intervals
    def estimate(day: int, half: int, size: tuple) -> list[np.ndarray]:
        start = half * (sessions[day].counts - sessions[day].counts // 2)
        return field.correlations(Sample(sessions[day], orders[day], start, start + size))

    intervals = []
    for day in range(len(sessions) - 1):
        halves = np.array([sessions[day].counts, sessions[day + 1].counts]) // 2
        targets = [estimate(each, 1 - first, tuple(halves.min(axis=0))) for each in (day + 1, day)]
        intervals.append((estimate(day, first, tuple(halves[0])), targets[0], targets[1]))
    return intervals


def target_tables(
    intervals: Sequence[Halves], direction: str, settings: Settings
) -> Iterator[PairTable]:
    """The pooled pairs of some intervals, with each of `TARGETS` as their later value."""
    predictor, target = (MEASURES.index(measure) for measure in DIRECTIONS[direction])
    parts = [[halves[0][predictor], *(half[target] for half in halves)] for halves in intervals]
    (*columns, same_day), _ = complete(parts, sum(len(part[0]) for part in parts))
    table = PairTable(columns, settings.bins, BOTH, min_pairs=settings.min_pairs)
    yield table
    yield table.with_later(same_day)


def both_targets(intervals: Sequence[Halves], direction: str, settings: Settings) -> Statistics:
    """One halving's statistics, each stacked over `TARGETS`."""
    next_day, same_day = (
        table.estimate() for table in target_tables(intervals, direction, settings)
    )
    return {name: np.array([next_day[name], same_day[name]]) for name in next_day}


def average_halvings(halvings: list[Statistics]) -> dict[str, Statistics]:
    """The `next_day` and `same_day` statistics and their difference, the `excess`.

    Statistics are taken within each halving first: averaging the halves would bring back the bias
    that the control removes. A value needs half of the halvings.
    """
    result: dict[str, Statistics] = {kind: {} for kind in (*TARGETS, "excess")}
    for name in halvings[0].keys() - {"predictor_mean"}:
        values = np.array([halving[name] for halving in halvings])
        both = np.isfinite(values).all(axis=1, keepdims=True)
        enough = both.mean(axis=0) >= 0.5
        means = np.where(enough, defined_mean(np.where(both, values, np.nan), axis=0), np.nan)
        for kind, mean in zip(result, (*means, means[0] - means[1]), strict=True):
            result[kind][name] = np.asarray(mean)
    return {kind: dict(sorted(statistics.items())) for kind, statistics in result.items()}
