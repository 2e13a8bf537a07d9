"""SC and NC within each half of a day, such that neither holds the other's measurement noise.

The halves are the runs of trials of `Session.quarters`. Within one half:

    SC    correlates one neuron's tuning in the first quarter with the other's in the second. A
          tuning curve holds the mean of its trials' noise, which two neurons share as they do NC.
    NC    is that of the residuals from each stimulus's mean and each neuron's line over time.
    NC without the gain
          has each trial projected off its stimulus's population vector. That alone would make
          independent neurons anticorrelated, so what shuffled trials would lose is put back.

From one halving to the next, only a few trials change sides. So a half's products are kept, and
updated by those trials. The means and the gain are corrections with a rank for each stimulus.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.linalg.blas import ssyr2k, ssyrk

from corrnet._kernels import crossing
from corrnet._kernels.pairs import pairs_among
from corrnet._kernels.session import Session
from corrnet._kernels.vectors import LANES, count_vectors
from corrnet.stats._means import defined_mean

SIGNAL, NOISE, WITHOUT_GAIN = range(3)  # the rows of a half's pair values
# BLAS counts by columns, so the lower triangle of a transpose is the upper one of the matrix.
IN_PLACE = {"lower": 1, "overwrite_c": 1}


class Runs:
    """A day's trials in the order of time, for the `neurons` that vary in every one of some sets.

    A set of trials is (stimulus, trial), with 0 or 1 for the quarter of each of its own.
    """

    def __init__(
        self,
        session: Session,
        sets: np.ndarray,
        *,
        among: np.ndarray | None = None,
        differences: bool = False,
    ) -> None:
        stimuli = np.flatnonzero(session.counts)
        self.sets, self.differences = sets.take(stimuli, axis=-2), differences
        self.chosen = (self.sets == 0) | (self.sets == 1)
        shape = *session.values.shape[:2], session.offsets[0].size
        values = session.values.reshape(shape)[stimuli[:, None], session.order[stimuli]]
        present = np.arange(values.shape[1]) < session.counts[stimuli, None]
        values[~present] = np.nan
        varies = [crossing.varies(values, own) for row in self.chosen for own in row]
        kept = np.flatnonzero(np.all(varies, axis=0)[: len(session.neurons)])
        kept = kept if among is None else kept[np.isin(session.neurons[kept], among)]
        self.neurons = session.neurons[kept]
        columns = np.resize(kept, count_vectors(len(kept)) * LANES)
        values, offsets = values.take(columns, axis=2), session.offsets.reshape(shape[::2])
        means = defined_mean(values, axis=1).astype(np.float32)
        levels = offsets[np.ix_(stimuli, columns)] + means
        self.levels = (levels - defined_mean(levels, axis=0)).astype(np.float32, order="C")
        self.values = values - means[:, None]
        self.values[..., len(kept) :], self.levels[:, len(kept) :] = 0, 0
        self.times = _centred(np.take_along_axis(session.times, session.order, 1)[stimuli], present)
        self.noisy = present  # the trials that NC may use
        if session.noise_stimuli is not None:
            self.noisy = present & session.noise_stimuli[stimuli, None]
        noise = self.values
        if differences:  # of successive repeats, in which a slow change of tuning cancels
            noise, self.noisy = np.diff(noise, axis=1), self.noisy[:, 1:]
        self.known = np.isfinite(noise)
        self.has_gaps = not self.known[self.noisy].all()
        self.noise = np.where(self.known, noise, np.float32(0)) if self.has_gaps else noise

    def fill(
        self, index: int, places: np.ndarray, out: np.ndarray, scratch: np.ndarray
    ) -> Iterator[bool]:
        """For each set in one row of `sets`, put the pairs at their `places` in `out`.

        That is (measure, place). Each step says whether anything changed, since few trials have
        few cuts. The `scratch` is from `scratch_for`, and may be used by others between steps.
        """
        n_neurons, width = len(self.neurons), self.values.shape[2]
        whole = np.zeros((width, width), np.float32)
        overlaps = np.zeros_like(whole) if self.has_gaps else None
        corrections = scratch[: 3 * whole.size].reshape(3, *whole.shape)
        last, before = np.empty(0), np.zeros_like(self.noisy)
        for quarters, chosen in zip(self.sets[index], self.chosen[index], strict=True):
            if is_new := n_neurons > 1 and not np.array_equal(quarters, last):
                used = self.noisy & (chosen[:, 1:] & chosen[:, :-1] if self.differences else chosen)
                _update(whole, self.noise, used, before)
                if overlaps is not None:
                    _update(overlaps, self.known, used, before)
                scales = self._correct(corrections, quarters, used)[:n_neurons]
                crossing.place_pairs(whole, corrections, overlaps, scales, places, out)
                last, before = quarters, used
            yield is_new

    def first_pairs(self, n_neurons: int) -> np.ndarray:
        """The (row, measure, pair) of each row's first set, among all of the day's neurons."""
        is_own = self.pairs_among(n_neurons)
        places, scratch = np.flatnonzero(is_own).astype(np.uint32), scratch_for([self])
        rows = np.full((len(self.sets), 3, len(is_own)), np.nan, np.float32)
        for index, out in enumerate(rows):
            next(self.fill(index, places, out, scratch))
        return rows

    def pairs_among(self, n_neurons: int) -> np.ndarray:
        """Which pairs of all of the day's neurons are those of the `neurons`."""
        everyone = np.arange(n_neurons)
        return pairs_among(everyone, np.isin(everyone, self.neurons), None)

    def _correct(
        self, corrections: np.ndarray, quarters: np.ndarray, used: np.ndarray
    ) -> np.ndarray:
        """Fill the `corrections` of `place_pairs` for the `used` trials, and give its `scales`."""
        times = np.zeros(used.shape, np.float32) if self.differences else self.times
        residuals, slopes, removed = crossing.residuals_of(self.noise, times, used)
        first, second, both = crossing.tuning_of(
            self.values, self.levels, self.times, quarters, slopes
        )
        scales, axes, loads = crossing.gain_of(residuals, removed, both, used)
        ssyrk(1, removed.T, c=corrections[0].T, **IN_PLACE)
        ssyr2k(1, axes.T, loads.T, c=corrections[1].T, **IN_PLACE)
        ssyr2k(0.5, first.T, second.T, c=corrections[2].T, **IN_PLACE)
        return scales

    def signal_to_noise(self) -> np.ndarray:
        """For each neuron, the log of the SD of its tuning over that of its noise."""
        filled, every = np.nan_to_num(self.values), self.chosen.any(axis=(0, 1))
        residuals = crossing.residuals_of(filled, self.times, every)[0]
        tuning, noise = (defined_mean(each**2, axis=0) for each in (self.levels, residuals))
        return np.log(np.where(tuning * noise > 0, tuning, np.nan) / noise)[: len(self.neurons)] / 2


def scratch_for(days: Iterable[Runs]) -> np.ndarray:
    """Working memory that all of them share, so that it stays in the cache."""
    return np.zeros(3 * max(runs.values.shape[2] for runs in days) ** 2, np.float32)


def halves_of(session: Session, n_halvings: int) -> np.ndarray:
    """The sets of trials (half, halving, stimulus, trial) of a day's halvings."""
    quarters = session.quarters(n_halvings)
    return np.array([quarters, quarters - 2])


def _update(products: np.ndarray, rows: np.ndarray, now: np.ndarray, before: np.ndarray) -> None:
    """Turn the products of the `rows` of one set of trials into those of another."""
    for sign, moved in (1, now > before), (-1, now < before):
        if moved.any():
            ssyrk(sign, rows[moved].T, 1, products.T, **IN_PLACE)


def _centred(times: np.ndarray, present: np.ndarray) -> np.ndarray:
    """About each stimulus's mean and at a size of 1, so that float32 can hold them."""
    times = np.where(present, times - times[:, :1], np.nan)
    times = np.nan_to_num(times - defined_mean(times, axis=1)[:, None])
    return (times / (np.abs(times).max(initial=0) or 1)).astype(np.float32, order="C")
