"""Decoding: how well a linear readout names the stimulus, on its own day and on other days.

The decoder is trained on four fifths of one day's repeats, and tested on the remaining fifth of the
same day or of another. Two days are compared on the cells that both have. Fewer cells are shared
over a long gap, so each accuracy has a ceiling: that of the same decoder, with the same cells, on
its own day. The decay is that of (accuracy - chance) / (ceiling - chance); `_decay` has the fits.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.linalg import cho_factor, cho_solve

from corrnet._kernels.session import shuffle_trials
from corrnet._threads import one_thread
from corrnet.errors import InputError
from corrnet.stats.controls import ControlledField, Responses, controlled_field
from corrnet.stats.decay import MIN_ERRORS, Comparison, decay_values, gap_bin, within
from corrnet.stats.periods import lagged_days
from corrnet.stats.subject import Subject, Value
from corrnet.stats.turnover import MIN_TRIALS, spread_trials, uncontrolled
from corrnet.study import label_of

# The trials that a decoder is given, and the decoder: linear discriminant analysis.
#
# It predicts what scikit-learn's `LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5)` does on
# scaled responses. But a day's covariance is estimated once, and serves the cells that this day
# shares with each other day, so the matrix of days does not need a fit for each entry.


N_FOLDS = 5
SHRINKAGE = 0.5
MAX_SIZE = 3000  # the work grows with the cube of the fewer, cells or trials, so cells stop here
MAX_TESTED = 250  # trials of a day in one fold; the work grows with the square of the stimuli
SCARCE = 0.25  # of the usual trials or cells: such a day or stimulus would starve all the others


class Trials(NamedTuple):
    """Equal trials of the same stimuli, for each day that can be decoded, by the day's index."""

    values: dict[int, np.ndarray]  # float32 (stimulus, trial, cell)
    seen: dict[int, np.ndarray]  # bool (cell,), with the cells seen on the most days first

    @property
    def shape(self) -> tuple[int, ...]:
        """Of each day's values."""
        return next(iter(self.values.values())).shape

    def shuffled(self, field: ControlledField) -> "Trials":
        """With each cell's trials of each stimulus in an order of their own."""
        values = {}
        for day, own in self.values.items():
            rng = field.generator("decoding shuffle", day)
            values[day] = _cells_last(shuffle_trials(own.transpose(2, 0, 1), rng))
        return self._replace(values=values)

    def shuffled_together(self, field: ControlledField) -> "Trials":
        """With one new order for all cells, which mixes early and late trials too."""
        values = {}
        for day, own in self.values.items():
            order = field.generator("decoding order", day).random(own.shape[:2]).argsort(axis=1)
            values[day] = own[np.arange(len(own))[:, None], order]
        return self._replace(values=values)

    def folds(self, field: ControlledField) -> Iterator[tuple[np.ndarray, tuple[np.ndarray, ...]]]:
        """The training trials of each fold, and the (stimulus, trial) indices of its test.

        A fold is a run of successive repeats, so a lap's trials stay on the same side.
        """
        n_stimuli, n_trials, _ = self.shape
        rng = field.generator("decoding test", 0)
        for test in np.array_split(np.arange(n_trials), min(N_FOLDS, n_trials)):
            train = np.delete(np.arange(n_trials), test)
            chosen = rng.permutation(n_stimuli * len(test))[:MAX_TESTED]
            yield train, (chosen % n_stimuli, test[chosen // n_stimuli])


class Choice(NamedTuple):
    """What a decoder can use of a field."""

    days: np.ndarray  # their indices
    stimuli: np.ndarray  # bool (stimulus,)
    present: np.ndarray  # bool (day, stimulus, trial)
    seen: np.ndarray  # bool (day, neuron)

    @property
    def size(self) -> tuple[int, int]:
        """The trials of a stimulus, and the cells, that every day has."""
        trials = self.present[self.days][:, self.stimuli].sum(axis=2).min()
        return int(trials), int(self.seen[self.days].sum(axis=1).min())


def decodable(responses: np.ndarray) -> Choice | None:
    """None without two stimuli that have enough trials. No choice here depends on any tuning."""
    finite = np.isfinite(responses)
    present = finite.any(axis=1)
    counts = present.sum(axis=2)
    seen = 2 * finite.sum(axis=(2, 3)) > counts.sum(axis=1, keepdims=True)
    if not seen.any():
        return None
    enough = counts >= max(MIN_TRIALS, SCARCE * np.median(counts[counts > 0]))
    n_cells, n_stimuli = seen.sum(axis=1), enough.sum(axis=1)
    usable = n_cells >= SCARCE * np.median(n_cells[n_cells > 0])
    days = np.flatnonzero(usable & (n_stimuli >= max(2, np.median(n_stimuli) / 2)))
    stimuli = enough[days].all(axis=0)
    return Choice(days, stimuli, present, seen) if len(days) and stimuli.sum() > 1 else None


def equal_trials(field: ControlledField) -> Trials | None:
    """The `decodable` part of a field, within its `decoder_size`."""
    responses = uncontrolled(field)
    if (choice := decodable(responses)) is None:
        return None
    days, stimuli, present, seen = choice
    n_trials, n_cells = np.minimum(choice.size, field.decoder_size or choice.size)
    ties = field.generator("decoding cells", 0).random(seen.shape[1])
    if n_cells < choice.size[1]:  # at random: the cells seen most often are also the most active
        order = np.argsort(ties)
        seen[:, order[seen[days][:, order].cumsum(axis=1).min(axis=0) > n_cells]] = False
    cells = np.lexsort((ties, -seen[days].sum(axis=0)))[: seen[days].any(axis=0).sum()]
    wanted = np.full(stimuli.sum(), n_trials)
    if wanted.sum() > MAX_SIZE:
        cells = cells[seen[days][:, cells].cumsum(axis=1).max(axis=0) <= MAX_SIZE]

    def chosen(day: int) -> np.ndarray:  # a day at a time, since a field may fill the memory
        own = spread_trials(responses[day][cells][:, stimuli], present[day, stimuli], wanted)
        own = own.astype(float, copy=False)
        own[np.isinf(own)] = np.nan
        return own

    indices = days.tolist()
    ends = [
        (np.fmin.reduce(own, (1, 2)), np.fmax.reduce(own, (1, 2))) for own in map(chosen, indices)
    ]
    lows, highs = zip(*ends, strict=True)
    # The noise of events and spikes grows with their mean.
    transform = np.asarray if np.less(lows, 0).any() else np.sqrt
    low, high = transform(np.fmin.reduce(lows)), transform(np.fmax.reduce(highs))
    # One offset for each cell and one scale, which change no prediction, so that float32 will do.
    scale = np.fmax.reduce(high - low) or 1
    return Trials(
        {
            day: _cells_last((transform(chosen(day)) - low[:, None, None]) / scale)
            for day in indices
        },
        dict(zip(indices, seen[days][:, cells], strict=True)),
    )


def _cells_last(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values.transpose(1, 2, 0), np.float32)


class Decoder:
    """What some (stimulus, trial, cell) training values teach, for any of the cells `seen`."""

    def __init__(self, values: np.ndarray, seen: np.ndarray) -> None:
        self.seen, values = seen, values.compress(seen, axis=2)
        finite = np.isfinite(values)
        self.center = np.where(finite, values, 0).sum(axis=(0, 1))
        self.center /= finite.sum(axis=(0, 1)).clip(1)
        values = np.where(finite, values - self.center, 0)
        means = values.mean(axis=1)
        residuals = (values - means[:, None]).reshape(-1, values.shape[2])
        # A bright cell is scaled down, but a nearly silent one is not scaled up.
        variances = np.einsum("tc,tc->c", residuals, residuals) / len(residuals)
        typical = np.median(variances[variances > 0]) if variances.any() else 1
        self.scale = np.sqrt(variances + typical)
        self.means, self.variances = means / self.scale, variances / self.scale**2
        residuals /= self.scale * len(residuals) ** 0.5
        self.residuals = residuals  # whose product with themselves is the covariance

    @cached_property
    def _covariance(self) -> np.ndarray:
        return self.residuals.T @ self.residuals

    def _weights(self, own: np.ndarray, means: np.ndarray) -> np.ndarray:
        """The inverse of some cells' shrunk covariance, times their means: (cell, stimulus)."""
        ridge = SHRINKAGE / (1 - SHRINKAGE) * self.variances[own].mean() or 1
        if len(self.scale) <= len(self.residuals):
            return _solve(self._covariance.take(own, 0).take(own, 1), ridge, means.T)
        # With more cells than trials, Woodbury's identity gives the same from a smaller matrix.
        rows = self.residuals if len(own) == len(self.scale) else self.residuals.take(own, 1)
        return (means.T - rows.T @ _solve(rows @ rows.T, ridge, rows @ means.T)) / ridge

    def n_correct(self, cells: np.ndarray, tests: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """How many of each day's (day, trial, cell) `tests` these `cells` assign correctly."""
        own = np.flatnonzero(cells[self.seen])
        means = self.means.take(own, 1)
        weights = self._weights(own, means)
        values = (tests.compress(cells, axis=2) - self.center[own]) / self.scale[own]
        values[np.isnan(values)] = 0  # a missing response counts as the cell's mean in training
        scores = values @ weights - np.einsum("sc,cs->s", means, weights) / 2
        return (scores.argmax(axis=2) == stimuli).sum(axis=1)


def _solve(matrix: np.ndarray, ridge: float, right: np.ndarray) -> np.ndarray:
    """With the ridge added to a symmetric matrix, which is overwritten."""
    matrix.flat[:: len(matrix) + 1] += ridge
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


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


def decoding_values(subject: Subject) -> Iterator[Value]:
    """Accuracy above chance on each day, what shuffling adds to it, its curve and its decay."""
    daily: dict[tuple[int, int], tuple[float, float, float]] = {}
    curve, above_chance = [], []
    for index, field in enumerate(subject.fields):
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
    for each in subject.day_sets:
        if own := [daily[member] for member in each.members if member in daily]:
            accuracy, gained, level = np.mean(own, axis=0)
            yield Value(each, "decoding_accuracy", accuracy - level)
            yield Value(each, "decoding_shuffle_gain", gained)
            yield Value(each, "decoding_chance", level)
    for each in subject.period_days:
        _, gap, *columns = within(subject, each, curve)
        for name, column in zip(("decoding_by_gap", "decoding_ceiling"), columns, strict=True):
            for point in np.unique(gap):
                yield Value(each, name, column[gap == point].mean(), bin=gap_bin(point))
    yield from decay_values(subject, above_chance, "decoding", "decoding_decay")
