"""The stability of one correlation as a function of the other (Eppler et al. 2026).

stability(bin) = Spearman correlation of the present and the later target, in a predictor's bin
slope          = least-squares slope of stability against each bin's mean predictor
"""

import numpy as np
import xarray as xr

from corrnet._kernels.binned import cell_sums, replicated_spearman
from corrnet._kernels.bins import MIN_PAIRS, Bins
from corrnet._kernels.ranks import spearman_in_bins
from corrnet._kernels.vectors import LANES
from corrnet.settings import EDGES
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet.stats.correlations import by_interval

STABILITY = ("spearman", "predictor_mean", "stability_slope", "nonnegative_stability_slope")
# The library's names for them.
STABILITY_NAMES = {
    "spearman": "spearman",
    "predictor_mean": "predictor_mean",
    "slope": "stability_slope",
    "nonnegative_slope": "nonnegative_stability_slope",
}


def stability(
    predictor: xr.DataArray,
    target: xr.DataArray,
    *,
    n_resamples: int = 100,
    seed: int = 0,
    bins: Bins = EDGES,
    min_pairs: int = MIN_PAIRS,
) -> xr.Dataset:
    """How the target's stability across an interval depends on the predictor.

    Parameters
    ----------
    predictor, target
        Correlations with the axes (day, neuron_i, neuron_j), as `correlations` gives them.
    n_resamples
        How many times pairs of neurons are drawn again with replacement (a bootstrap), and how many
        times their bins are shuffled. 0 gives the estimates alone.
    seed
        The same seed gives the same resamples.
    bins
        The edges of the correlation bins from -1 to 1, or a number of equally full bins.
    min_pairs
        A bin or subgroup with fewer pairs is left out.

    Returns
    -------
    xarray.Dataset
        `spearman` (interval, bin) is the target's rank correlation across the interval in each
        bin of the predictor, and `predictor_mean` that bin's mean. `slope` (interval) is that of
        a line through three or more of them, and `nonnegative_slope` leaves out bins below zero.
        Each has a `_bootstrap` of pairs and a `_shuffle` of bin labels, with a `resample` axis.

    Examples
    --------
    >>> import corrnet
    >>> both = corrnet.correlations(corrnet.synthetic.responses())
    >>> stability(both.signal, both.noise, n_resamples=20).slope_bootstrap.shape
    (3, 20)
    """
    options = {"bins": bins, "min_pairs": min_pairs}
    return by_interval(predictor, target, slopes, STABILITY_NAMES, n_resamples, seed, options)


def slopes(table: PairTable, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
    """The stability in each bin of the predictor, with these `labels`, and its two slopes."""
    if weights is not None:
        cells = cell_sums(table.groups, labels, weights, table.predictor, table.n_bins)
        sizes, sums = (values.sum(axis=0) for values in cells)
    elif labels.ndim == 2:  # a shuffle moves predictor values with their labels
        sizes, sums = (np.repeat(values[:, None], LANES, 1) for values in table.observed_bins)
    else:
        sizes, sums = table.observed_bins
    if sizes.ndim == 1:
        spearman = spearman_in_bins(table.now, table.later, labels, sizes)
    else:
        spearman = replicated_spearman(*table.rankings, labels, weights, sizes)
    spearman, means = (
        np.where(sizes >= table.min_pairs, x, np.nan).T for x in (spearman, sums / sizes)
    )
    nonnegative = np.where(table.edges[:-1] >= 0, spearman, np.nan)
    values = spearman, means, _slope(means, spearman), _slope(means, nonnegative)
    return dict(zip(STABILITY, values, strict=True))


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least-squares slope along the last axis, through three defined points or more."""
    defined = np.isfinite(y)
    count = defined.sum(axis=-1)
    x, y = np.where(defined, x, 0), np.where(defined, y, 0)
    x = (x - (x.sum(axis=-1) / count)[..., None]) * defined
    return np.where(count >= 3, (x * y).sum(axis=-1) / (x * x).sum(axis=-1), np.nan)
