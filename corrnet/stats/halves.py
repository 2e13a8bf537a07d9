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

from collections.abc import Iterator

import numpy as np
from scipy.linalg.blas import ssyr2k, ssyrk

from corrnet._kernels import crossing
from corrnet._kernels.pairs import count_pairs, upper
from corrnet._kernels.session import Session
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
        self.sets, self.differences = sets[..., stimuli, :], differences
        self.chosen = (self.sets == 0) | (self.sets == 1)
        shape = *session.values.shape[:2], session.offsets[0].size
        values = session.values.reshape(shape)[stimuli[:, None], session.order[stimuli]]
        present = np.arange(values.shape[1]) < session.counts[stimuli, None]
        values[~present] = np.nan
        varies = [crossing.varies(values, own) for row in self.chosen for own in row]
        kept = np.flatnonzero(np.all(varies, axis=0)[: len(session.neurons)])
        kept = kept if among is None else kept[np.isin(session.neurons[kept], among)]
        self.neurons, values = session.neurons[kept], values.take(kept, axis=2)
        means = defined_mean(values, axis=1).astype(np.float32)
        levels = session.offsets.reshape(shape[::2])[np.ix_(stimuli, kept)] + means
        self.levels = (levels - defined_mean(levels, axis=0)).astype(np.float32, order="C")
        self.values = values - means[:, None]
        self.times = _centred(np.take_along_axis(session.times, session.order, 1)[stimuli], present)
        self.noisy = present  # the trials that NC may use
        if session.noise_stimuli is not None:
            self.noisy = present & session.noise_stimuli[stimuli, None]
        noise = self.values
        if differences:  # of successive repeats, in which a slow change of tuning cancels
            noise, self.noisy = np.diff(noise, axis=1), self.noisy[:, 1:]
        self.known = np.isfinite(noise)
        self.noise = np.where(self.known, noise, np.float32(0))

    def pairs(self, index: int) -> Iterator[np.ndarray]:
        """The (measure, pair) of each set in one row of `sets`. One array is filled each time."""
        n_neurons, has_gaps = len(self.neurons), not self.known[self.noisy].all()
        pairs = np.zeros((3, count_pairs(n_neurons)), np.float32)
        products = np.zeros((4 + has_gaps, n_neurons, n_neurons), np.float32)
        last, before = np.empty(0), np.zeros_like(self.noisy)
        for quarters, chosen in zip(self.sets[index], self.chosen[index], strict=True):
            if n_neurons > 1 and not np.array_equal(quarters, last):  # few trials have few cuts
                used = self.noisy & (chosen[:, 1:] & chosen[:, :-1] if self.differences else chosen)
                _update(products[0], self.noise, used, before)
                self._fill(pairs, products, quarters, chosen, used)
                if has_gaps:  # a pair's products come from the trials that both neurons have
                    _update(overlaps := products[4], self.known, used, before)
                    counts = np.sqrt(overlaps.diagonal())
                    pairs[NOISE:] *= upper(np.outer(counts, counts) / overlaps.clip(1))
                last, before = quarters, used
            yield pairs

    def _fill(
        self,
        pairs: np.ndarray,
        products: np.ndarray,
        quarters: np.ndarray,
        chosen: np.ndarray,
        used: np.ndarray,
    ) -> None:
        """Correct the products of the `used` trials, which come first among the `products`."""
        times = np.zeros(used.shape, np.float32) if self.differences else self.times
        residuals, slopes, removed = crossing.residuals_of(self.noise, times, used)
        (first, one), (second, other), (both, _) = (
            crossing.tuning_of(self.values, self.levels, self.times, part, slopes)
            for part in (quarters == 0, quarters == 1, chosen)
        )
        scales, axes, loads = crossing.gain_of(residuals, removed, both, used)
        ssyrk(1, removed.T, c=products[1].T, **IN_PLACE)
        ssyr2k(1, axes.T, loads.T, c=products[2].T, **IN_PLACE)
        ssyr2k(0.5, (first * one).T, (second * other).T, c=products[3].T, **IN_PLACE)
        crossing.finish_pairs(products, scales, pairs)

    def signal_to_noise(self) -> np.ndarray:
        """For each neuron, the log of the SD of its tuning over that of its noise."""
        filled, every = np.nan_to_num(self.values), self.chosen.any(axis=(0, 1))
        residuals = crossing.residuals_of(filled, self.times, every)[0]
        tuning, noise = (defined_mean(each**2, axis=0) for each in (self.levels, residuals))
        return np.log(np.where(tuning * noise > 0, tuning, np.nan) / noise) / 2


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
    return (times / (np.abs(times).max(initial=0) or 1)).astype(np.float32)
