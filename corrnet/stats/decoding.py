"""Decoding: how well a linear readout names the stimulus, on its own day and on other days.

The decoder is trained on four fifths of one day's repeats, and tested on the remaining fifth of the
same day or of another. Two days are compared on the cells that both have. Fewer cells are shared
over a long gap, so each accuracy has a ceiling: that of the same decoder, with the same cells, on
its own day. The decay is that of (accuracy - chance) / (ceiling - chance); `_decay` has the fits.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from corrnet._threads import one_thread
from corrnet.errors import InputError
from corrnet.stats._decay import MIN_ERRORS, Comparison, decay_values, gap_bin, within
from corrnet.stats._decoder import Decoder, Trials, equal_trials
from corrnet.stats._retest import MIN_TRIALS
from corrnet.stats.controls import ControlledField, Responses, controlled_field
from corrnet.stats.periods import lagged_days
from corrnet.stats.unit import Unit, Value
from corrnet.study import label_of


class Accuracies(NamedTuple):
    """Shares of trials named correctly; NaN where there is no decoder."""

    across: np.ndarray  # (train day, test day)
    ceiling: np.ndarray  # the same decoder and cells, tested on the training day
    retrained: np.ndarray  # (day,), with as many cells on each day
    n_tested: int  # trials behind each


def decode(responses: Responses, *, max_lag: int | None = None, seed: int = 0) -> xr.Dataset:
    """How often a decoder that is trained on one day names the stimulus on that day and on others.

    The decoder is linear discriminant analysis with shrinkage, cross-validated over five runs of
    successive repeats. Every stimulus has the same number of trials on every day, and each two
    days use the cells seen on both (at most 3,000, if a day has more trials than that). Responses
    that are never negative, such as events, are replaced by their square roots.

    Parameters
    ----------
    responses
        As for `correlations`; one day is enough. A stimulus is left out if on some day it has
        fewer than four trials, or under a quarter of the usual number. A day is NaN if it lacks
        most of the stimuli, or has under a quarter of the usual cells.
    max_lag
        The most sessions between the two days, if not any number. Others are NaN.
    seed
        Of the shuffle, and of the choice of cells and test trials where there are very many.

    Returns
    -------
    xarray.Dataset
        `accuracy` (train_day, test_day) is the share of test trials named correctly, and `chance`
        is one over the number of stimuli. `shuffled` is the accuracy without noise correlations:
        each cell's trials of each stimulus are shuffled, for training and test. That also mixes
        early and late trials, so compare it with `shuffled_together`, where all cells get
        the same new order. `n_neurons` counts the cells used. Where it varies, compare `accuracy`
        with `ceiling`, which is the accuracy of the same decoder and cells on the training day.
        `n_trials` is the number for each stimulus and day.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> result = decode(synthetic.responses(n_neurons=40))
    >>> bool(result.accuracy[0, 0] > result.accuracy[0, 1] > result.chance)
    True
    """
    field = controlled_field(responses, max_lag=max_lag, seed=seed, center="mean")
    if (trials := equal_trials(field)) is None:
        raise InputError(
            f"responses: found no two stimuli with {MIN_TRIALS} trials or more on every day, which "
            "decoding needs. Select days that share their stimuli."
        )
    days, dims = field.data["day"].values, ("train_day", "test_day")
    real, shuffled, together = (
        accuracies(field, each, max_lag or len(days), retrained=False)
        for each in (trials, trials.shuffled(field), trials.shuffled_together(field))
    )
    seen = np.zeros((len(days), trials.shape[2]), int)
    seen[list(trials.seen)] = list(trials.seen.values())
    variables = {
        "accuracy": (dims, real.across),
        "shuffled": (dims, shuffled.across),
        "shuffled_together": (dims, together.across),
        "ceiling": (dims, real.ceiling),
        "n_neurons": (dims, seen @ seen.T),
        "chance": 1 / trials.shape[0],
        "n_trials": trials.shape[1],
    }
    return xr.Dataset(variables, dict.fromkeys(dims, days), label_of(field.data))


@one_thread()
def accuracies(
    field: ControlledField, trials: Trials, max_lag: int | None, *, retrained: bool = True
) -> Accuracies:
    """For days at most `max_lag` sessions apart; with None, only the `retrained`."""
    n_days, seen = len(field.days), trials.seen
    correct = np.full((2, n_days, n_days + 1), np.nan)  # the last column is the retrained
    fewest = min(cells.sum() for cells in seen.values())
    folds = list(trials.folds(field))
    n_tested = sum(len(stimuli) for _, (stimuli, _) in folds)
    for day, values in trials.values.items():
        near = [other for other in seen if max_lag is not None and abs(other - day) <= max_lag]
        wanted = {other: seen[day] & seen[other] for other in near}
        if retrained:
            wanted[n_days] = seen[day] & (seen[day].cumsum() <= fewest)
        alike: dict[bytes, list[int]] = {}  # the same cells have the same weights
        for column, cells in wanted.items():
            if cells.any():
                alike.setdefault(cells.tobytes(), []).append(column)
                correct[:, day, column] = 0
        for train, test in folds:
            decoder = Decoder(values[:, train], seen[day])
            for columns in alike.values():
                tested = [day, *(column for column in columns if column not in (day, n_days))]
                tests = np.array([trials.values[each][test] for each in tested])
                hits = decoder.n_correct(wanted[columns[0]], tests, test[0])
                correct[0, day, columns] += hits[
                    [tested.index(c) if c < n_days else 0 for c in columns]
                ]
                correct[1, day, columns] += hits[0]
    across, ceiling = correct / n_tested
    return Accuracies(across[:, :-1], ceiling[:, :-1], across[:, -1], n_tested)


def decoding_values(unit: Unit) -> Iterator[Value]:
    """Accuracy above chance on each day, what shuffling adds to it, its curve and its decay."""
    daily: dict[tuple[int, int], tuple[float, float, float]] = {}
    curve, above_chance = [], []
    for index, field in enumerate(unit.fields):
        if (trials := equal_trials(field)) is None:
            continue
        chance, max_lag = 1 / trials.shape[0], field.settings.max_lag
        real = accuracies(field, trials, max_lag)
        gain = accuracies(field, trials.shuffled(field), None).retrained
        gain -= accuracies(field, trials.shuffled_together(field), None).retrained
        daily |= {(index, day): (real.retrained[day], gain[day], chance) for day in trials.seen}
        error = np.sqrt(chance * (1 - chance) / real.n_tested)
        across, ceiling = ((each + each.T) / 2 for each in (real.across, real.ceiling))
        for days in (*((day, day) for day in trials.seen), *lagged_days(len(across), max_lag)):
            if np.isfinite(across[days]):
                curve.append(Comparison(index, *days, across[days], ceiling[days]))
                if days[0] != days[1] and ceiling[days] - chance > MIN_ERRORS * error:
                    values = across[days] - chance, ceiling[days] - chance
                    above_chance.append(Comparison(index, *days, *values))
    if not daily:
        return
    for each in unit.day_sets:
        if own := [daily[member] for member in each.members if member in daily]:
            accuracy, gained, level = np.mean(own, axis=0)
            yield Value(each, "decoding_accuracy", accuracy - level)
            yield Value(each, "decoding_shuffle_gain", gained)
            yield Value(each, "decoding_chance", level)
    for each in unit.period_days:
        _, gap, *columns = within(unit, each, curve)
        for name, column in zip(("decoding_by_gap", "decoding_ceiling"), columns, strict=True):
            for point in np.unique(gap):
                yield Value(each, name, column[gap == point].mean(), bin=gap_bin(point))
    yield from decay_values(unit, above_chance, "decoding", "decoding_decay")
