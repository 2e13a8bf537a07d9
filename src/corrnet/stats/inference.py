"""Tests over animals, and the published tests over resampled pairs."""

from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.weightstats import DescrStatsW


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
