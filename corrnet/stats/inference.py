"""Tests over animals, and the published tests over resampled pairs."""

from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW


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
    """Hedges' g with its approximate 95% interval, of paired differences or of two groups."""
    values = values[np.isfinite(values)]
    if others is None:
        correction = 1 - 3 / (4 * len(values) - 5)
        size = correction * values.mean() / values.std(ddof=1)
        variance = 1 / len(values) + size**2 / (2 * len(values))
    else:
        groups = values, others[np.isfinite(others)]
        size, variance = effectsize_smd(
            *(x for g in groups for x in (g.mean(), g.std(ddof=1), len(g)))
        )
    return size, *stats.norm.interval(0.95, size, np.sqrt(variance))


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
