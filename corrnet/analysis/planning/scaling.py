"""How a mouse's values depend on its numbers of neurons, n, and of trials, t.

    mean     = m + a/n + b/t
    variance = B + c1/n + c2/n^2 + c3/t + c4/(n t) + c5/(n t)^2,    every c >= 0

B lies between mice. The rest is sampling: of neurons, of pairs, of trials, and of both at once.
A random cut of a field has on average what the whole has, so its squared distance from the whole
is the sampling variance at its own size *less* that at the whole's. Fitting this difference is
what allows for subsets of the same cells varying less than new cells would.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import digamma, polygamma

from corrnet.stats._means import defined_mean


def parts(values: np.ndarray) -> np.ndarray:
    """The mean over intervals of (..., row, interval), and the rest: (..., 2, row, interval).

    They scale differently: a day's noise enters two intervals, and largely cancels in the mean.
    """
    mean = defined_mean(values, axis=-1)[..., None] + 0 * values
    return np.stack([mean, (values - mean).round(12)], axis=-3)  # a pooled term has no rest


def mean_squares(deviations: np.ndarray) -> np.ndarray:
    """Of each of the `parts`, over intervals: (..., 2, row)."""
    return defined_mean(parts(deviations) ** 2, axis=-1)


def factors_with(variance: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Factors that are correlated as some deviations are, and whose `parts` have this variance."""
    factors = np.nan_to_num(parts(deviations))
    present = np.isfinite(deviations).any(axis=0).sum(axis=-1).clip(1)
    found = (factors**2).sum(axis=(0, -1)) / present
    scale = np.sqrt(np.nan_to_num(variance) / np.where(found > 0, found, np.inf))
    return (factors * scale[..., None]).sum(axis=1)


def steadied(total: np.ndarray, sampling: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The ratio of two variances (part, row), drawn toward the mean over rows by empirical Bayes.

    A few mice give each row's ratio only roughly, and the verdict would go by the unluckiest row.
    """
    ratio = total / np.where((sampling > 0) & (total > 0), sampling, np.nan)
    half = freedom.clip(1) / 2  # these give the mean and variance of the log of a sample variance
    logs, by_chance = np.log(ratio) - digamma(half) + np.log(half), polygamma(1, half)
    common = defined_mean(logs[:, :-1], axis=1)[:, None]
    found = defined_mean((logs - common)[:, :-1] ** 2, axis=1)[:, None]
    drawn = np.exp(logs + (common - logs) * by_chance / np.maximum(found, by_chance))
    return np.c_[drawn[:, :-1], ratio[:, -1]]  # the exposure score is tested alone


class Scaling(NamedTuple):
    """The fitted coefficients. Sizes are (..., 2), as shares of a typical field's n and t."""

    slopes: np.ndarray  # (2, row)
    variances: np.ndarray  # (5, part, row)
    examples: np.ndarray  # of sampling errors, (cut, row, interval), which give their correlations

    @classmethod
    def fit(cls, changes: np.ndarray, cuts: np.ndarray, wholes: np.ndarray) -> "Scaling":
        """From each cut's values less its whole field's, (kind of cut, cut, row, interval)."""
        shifts, growth = (terms(cuts) - terms(wholes) for terms in (_bias_terms, _variance_terms))
        # Where most cuts are not usable, the few that are do not stand for them.
        typical = np.isfinite(changes).any(axis=-1).mean(axis=1) >= 0.5
        changes = np.where(typical[:, None, :, None], changes, np.nan)
        # Each kind of cut counts by its precision, or the smallest would decide everything.
        squares = defined_mean(mean_squares(changes), axis=1)[:, None]
        weights = 1 / np.where(squares > 0, squares, np.nan)
        averages, n_rows = defined_mean(changes, axis=-1), changes.shape[2]
        slopes, variances = np.zeros((2, n_rows)), np.zeros((growth.shape[-1], 2, n_rows))
        for row in range(n_rows):
            x, y = _weighted(shifts, averages[..., row], np.sqrt(weights[..., 0, row]))
            slopes[:, row] = np.linalg.lstsq(x, y, rcond=None)[0]
        errors = changes - (shifts @ slopes)[..., None]
        # One row gives the coefficients only roughly, so the evidence's rows share proportions.
        sizes = mean_squares(errors)
        for part, rows in product(range(2), (slice(-1), slice(-1, None))):
            variances[:, part, rows] = _shared_fit(growth, sizes[..., part, rows])
        examples = errors * np.sqrt(weights[..., 0, :, None])
        return cls(slopes, variances, examples.reshape(-1, *changes.shape[2:]))

    def bias(self, sizes: np.ndarray) -> np.ndarray:
        """The part of the mean that depends on size, (..., row)."""
        return _bias_terms(sizes) @ self.slopes

    def variance(self, sizes: np.ndarray) -> np.ndarray:
        """The sampling variance, (..., part, row)."""
        return np.tensordot(_variance_terms(sizes), self.variances, 1)


def _bias_terms(sizes: np.ndarray) -> np.ndarray:
    return 1 / sizes


def _variance_terms(sizes: np.ndarray) -> np.ndarray:
    n, t = np.moveaxis(sizes, -1, 0)
    return 1 / np.stack([n, n**2, t, n * t, (n * t) ** 2], axis=-1)


def _shared_fit(growth: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Coefficients (term, row) for squares (kind of cut, cut, row); rows differ by a factor."""
    by_kind = defined_mean(squares, axis=1)
    logs = np.log(np.where(by_kind > 0, by_kind, np.nan))
    levels = defined_mean(logs, axis=0)
    expected = np.exp(defined_mean(logs - levels, axis=1))[:, None]
    pooled = defined_mean(squares / np.exp(levels), axis=2)
    x, y = _weighted(growth, pooled, np.broadcast_to(1 / expected, pooled.shape))
    return np.outer(
        nnls(x, y)[0] if len(y) else np.zeros(x.shape[1]), np.nan_to_num(np.exp(levels))
    )


def _weighted(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = np.isfinite(y * weights)
    return (x * weights[..., None])[known], (y * weights)[known]
