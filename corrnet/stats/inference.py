"""Tests over animals, and the published tests over resampled pairs."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

GRID_POINTS = 2**14  # which put each tail of an effect size's interval within 0.1% of its 2.5%


class Test(NamedTuple):
    """An estimate with its 95% interval and two-sided p-value; NaN where there is none."""

    n: int
    estimate: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    test: str = "none"
    p: float = np.nan


def t_test(values: np.ndarray, min_units: int, name: str = "t") -> Test:
    """Test the mean of the units' defined values against zero."""
    values = values[np.isfinite(values)]
    if len(values) < min_units or not np.ptp(values):
        return Test(len(values), values.mean() if len(values) else np.nan)
    sample = DescrStatsW(values)
    low, high = sample.tconfint_mean()
    return Test(len(values), sample.mean, low, high, name, sample.ttest_mean()[1])


def welch_test(values: np.ndarray, others: np.ndarray, min_units: int) -> Test:
    """Test the difference between the means of two groups of units."""
    groups = [each[np.isfinite(each)] for each in (values, others)]
    n = sum(map(len, groups))
    if not all(map(len, groups)):
        return Test(n, np.nan)
    difference = groups[0].mean() - groups[1].mean()
    if min(map(len, groups)) < min_units or not any(map(np.ptp, groups)):
        return Test(n, difference)
    comparison = CompareMeans.from_data(*groups)
    low, high = comparison.tconfint_diff(usevar="unequal")
    return Test(n, difference, low, high, "Welch", comparison.ttest_ind(usevar="unequal")[1])


def effect_size(values: np.ndarray, others: np.ndarray | None = None) -> tuple[float, ...]:
    """Hedges' g with its 95% interval, of paired differences or of two groups.

    The true effect is the mean over the SD; for two groups, the difference of their means over the
    root of their variances, pooled by degrees of freedom. Those variances may differ.

    The interval is that of a generalised pivot (Weerahandi 1993): each true SD is the measured one
    over a chi variable, and each true mean the measured one plus a normal error. For paired
    differences this is the exact interval of the noncentral t. For two groups none is exact, and
    this one errs on the wide side.
    """
    groups = [each[np.isfinite(each)] for each in (values, others) if each is not None]
    sizes = np.array([len(group) for group in groups])
    variances = np.array([group.var(ddof=1) for group in groups])
    difference = groups[0].mean() - sum(group.mean() for group in groups[1:])
    freedom = (sizes - 1).sum()
    weights = (sizes - 1) / freedom
    size = (1 - 3 / (4 * freedom - 1)) * difference / np.sqrt(weights @ variances)
    possible = variances[:, None] / [_variance_ratios(n - 1, axis) for axis, n in enumerate(sizes)]
    error = special.ndtri(_grid()[-1]) * np.sqrt((1 / sizes) @ possible)
    return size, *np.quantile((difference + error) / np.sqrt(weights @ possible), [0.025, 0.975])


@cache
def _grid() -> np.ndarray:
    """Fixed points (axis, point) that fill the unit cube evenly, to integrate over."""
    return stats.qmc.Sobol(3, scramble=False).random(GRID_POINTS).T + 0.5 / GRID_POINTS


@cache
def _variance_ratios(freedom: int, axis: int) -> np.ndarray:
    """A measured variance over the true one, along one axis of the grid."""
    return stats.chi2.ppf(_grid()[axis], freedom) / freedom


def jackknife_test(estimate: float, left_out: np.ndarray, min_units: int) -> Test:
    """Test a pooled estimate, given its value without each unit in turn.

    Units whose absence changes nothing gave no pairs and add no degrees of freedom. If one unit's
    absence leaves the estimate undefined, it rests on that unit and gets no test.
    """
    left_out = left_out[~np.isclose(left_out, estimate, rtol=0, atol=1e-12)]
    if len(left_out) < min_units or not np.isfinite(left_out).all():
        return Test(len(left_out), estimate)
    pseudo_values = estimate + (len(left_out) - 1) * (left_out.mean() - left_out)
    return t_test(pseudo_values, min_units, "jackknife t")


def published_test(
    estimate: float, bootstrap: np.ndarray, other: np.ndarray, n_pairs: int, *, paired: bool
) -> Test:
    """Bootstraps against shuffles or other bootstraps: Wilcoxon if `paired`, else Mann-Whitney.

    Replicates are not samples, so this reproduces the paper and supports no conclusion. The
    interval is that of the bootstraps.
    """
    both = np.isfinite(bootstrap - other)
    if both.sum() < max(2, len(both) / 2) or (bootstrap == other).all():
        return Test(n_pairs, estimate)
    name, test = ("Wilcoxon", stats.wilcoxon) if paired else ("Mann-Whitney", stats.mannwhitneyu)
    low, high = np.nanpercentile(bootstrap, [2.5, 97.5])
    p = test(bootstrap[both], other[both]).pvalue
    return Test(n_pairs, estimate, low, high, f"{name} (reproduction)", p)
