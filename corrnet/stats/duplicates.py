"""Cells that a field holds twice, as when one neuron shows in two planes."""

from collections.abc import Iterator

import numpy as np

from corrnet._kernels.session import find_usable
from corrnet.stats._means import defined_mean

BAND = 512  # cells that are compared with all others at once
FALSE_ALARM = 0.01  # the chance that a field of independent cells loses one
LEAST_UNSHARED = 0.01  # sparse counts can agree exactly by chance, so r = 1 is not taken as proof
FLAT = 1e-6  # residuals under this share of a neuron's spread are rounding


def trial_noise(responses: np.ndarray, min_active_trials: int) -> tuple[np.ndarray, ...]:
    """The indices of a day's active neurons, their residuals from the mean, and each one's SD.

    Residuals are (neuron, stimulus, trial) in units of that SD, and NaN where a trial is missing.
    """
    values = np.ascontiguousarray(responses, dtype=np.float64)
    neurons = np.flatnonzero(find_usable(values, min_active_trials)[1])
    values = values[neurons]
    values[np.isinf(values)] = np.nan
    spread = np.fmax.reduce(values, axis=(1, 2)) - np.fmin.reduce(values, axis=(1, 2))
    values -= defined_mean(values, axis=2)[..., None]
    values /= np.where(spread > 0, spread, 1)[:, None, None]  # squares of any unit stay finite
    deviation = np.sqrt(np.nansum(values**2, axis=(1, 2)) / np.isfinite(values).sum(axis=(1, 2)))
    noisy = deviation > FLAT
    residuals = (values[noisy] / deviation[noisy, None, None]).astype(np.float32)
    return neurons[noisy], residuals, (deviation * spread)[noisy]


class _Day:
    """One day's residuals, from which blocks of noise correlations are taken."""

    def __init__(self, responses: np.ndarray, min_active_trials: int) -> None:
        neurons, residuals, _ = trial_noise(responses, min_active_trials)
        self.row = np.full(len(responses), -1)
        self.row[neurons] = np.arange(len(neurons))
        self.active = self.row >= 0
        present = np.isfinite(residuals)
        happened = present.any(axis=0)
        self.n_means = happened.any(axis=1).sum()
        self.values = np.nan_to_num(residuals[:, happened], copy=False)
        self.present = None if present[:, happened].all() else present[:, happened]

    def correlations(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Between two lists of active neurons, over the trials that both of a pair have."""
        a, b = self.values[self.row[first]], self.values[self.row[second]]
        if self.present is None:
            return a @ b.T / np.float32(a.shape[1])
        in_a, in_b = (self.present[self.row[each]].astype(np.float32) for each in (first, second))
        with np.errstate(invalid="ignore", divide="ignore"):
            return a @ b.T / np.sqrt((a**2 @ in_b.T) * (in_a @ (b**2).T))

    def surprise(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """About minus the log of the chance that independent cells correlate as they do.

        Trials count by how evenly they carry the correlation: normal noise counts nearly all of
        them, and a single coincident event none.
        """
        a, b = self.values[self.row[first]], self.values[self.row[second]]
        with np.errstate(invalid="ignore", divide="ignore"):
            carrying = 3 * (a @ b.T) ** 2 / (a**2 @ (b**2).T)
        # Through the mean, one event moves its stimulus's other residuals too.
        free = a.shape[1] - self.n_means
        freedom = np.minimum(carrying * (free / a.shape[1]) ** 2, free) - 3
        unshared = np.maximum(1 - self.correlations(first, second) ** 2, LEAST_UNSHARED)
        return np.nan_to_num(-np.log(unshared) * freedom.clip(0) / 2)


def find_duplicates(
    responses: np.ndarray, threshold: float | None, min_active_trials: int
) -> list[list[int]]:
    """The index of each neuron to leave out, with that of the neuron which stays in its place.

    Two neurons are one if their noise correlation, about the mean and from all trials, is above
    `threshold` on every day on which both are active, and chance cannot explain it. The one seen on
    more days stays, or else the first. A neuron goes only for a partner that stays.
    """
    if threshold is None or threshold >= 1:
        return []
    days = [_Day(day, min_active_trials) for day in responses]
    n_seen = sum(np.isfinite(day).any(axis=(1, 2)) for day in responses)
    n_active = np.sum([day.active for day in days], axis=0)
    order = np.lexsort((-n_active, -n_seen))
    order = order[n_active[order] > 0]
    needed = np.log(max(len(order) * (len(order) - 1) / 2, 1) / FALSE_ALARM)
    stays, found = np.ones(len(order), bool), []
    for top in range(0, len(order), BAND):
        band, earlier = order[top : top + BAND], order[: top + BAND]
        same = np.tri(len(band), len(earlier), top - 1, dtype=bool) & stays[: len(earlier)]
        shared, surprise = np.zeros_like(same), np.zeros(same.shape, np.float32)
        for day in days:
            both = np.outer(day.active[band], day.active[earlier])
            shared |= both
            for rows, columns in _blocks(same & both):
                low = day.correlations(band[rows], earlier[columns]) <= threshold
                same[np.ix_(rows, columns)] &= ~low
        same &= shared
        for day in days if same.any() else ():
            for rows, columns in _blocks(same & np.outer(day.active[band], day.active[earlier])):
                surprise[np.ix_(rows, columns)] += day.surprise(band[rows], earlier[columns])
        same &= surprise > needed
        for row in np.flatnonzero(same.any(axis=1)):
            if len(partners := earlier[same[row] & stays[: len(earlier)]]):
                stays[top + row] = False
                found.append([int(band[row]), int(partners[0])])
    return sorted(found)


def _blocks(wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows and columns that cover the wanted pairs.

    After the first day few pairs are open, but for those of cells that it lacked: full rows, which
    are taken apart so that the others need few columns.
    """
    counts = np.count_nonzero(wanted, axis=1)
    full = counts > counts.max() / 2
    for rows in np.flatnonzero(full), np.flatnonzero(~full & (counts > 0)):
        if len(rows):
            yield rows, np.flatnonzero(wanted[rows].any(axis=0))
