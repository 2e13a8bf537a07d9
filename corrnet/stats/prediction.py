"""The prediction index of Eppler et al. (2026).

Pairs are binned by the target on the first day, and within each bin by the predictor. With H and L
the highest and lowest of those subgroups,

    index = (mean later target in H - in L) - (mean present target in H - in L)
"""

import numpy as np
import xarray as xr

from corrnet._kernels.binned import cell_sums
from corrnet._kernels.bins import MIN_PAIRS, Bins
from corrnet.settings import EDGES
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet.stats.correlations import by_interval

INDEX = ("prediction_index", "mean_prediction_index")
# The library's names for them.
INDEX_NAMES = {"index": "prediction_index", "mean_index": "mean_prediction_index"}


def prediction_index(
    predictor: xr.DataArray, target: xr.DataArray, *, bins: Bins = EDGES, min_pairs: int = MIN_PAIRS
) -> xr.DataArray:
    """How much the target spreads apart, by the next imaging day, along the predictor.

    Within each bin of the target, pairs are subgrouped by the predictor. The spread is the mean
    target of the highest subgroup less that of the lowest, and the index is the spread on the next
    day less that on this one. It is positive even if nothing changes; see the methods page.

    Parameters
    ----------
    predictor, target
        (day, neuron_i, neuron_j), as `correlations` gives. An interval uses the pairs that are
        defined on both of its days.
    bins
        Edges from -1 to 1, or a number of quantile bins.
    min_pairs
        The extreme subgroups are the outermost with this many pairs.

    Returns
    -------
    xarray.DataArray
        (interval, bin); NaN where a bin has under two such subgroups.

    Examples
    --------
    >>> import corrnet
    >>> both = corrnet.correlations(corrnet.synthetic.responses())
    >>> prediction_index(both.signal, both.noise).shape
    (3, 8)
    """
    options = {"bins": bins, "min_pairs": min_pairs}
    result = by_interval(predictor, target, indices, INDEX_NAMES, 0, 0, options)
    return result["index"].rename("prediction_index")


def resampled_prediction_index(
    predictor: xr.DataArray,
    target: xr.DataArray,
    *,
    n_resamples: int = 100,
    seed: int = 0,
    bins: Bins = EDGES,
    min_pairs: int = MIN_PAIRS,
) -> xr.Dataset:
    """The prediction index, with resamples that show its uncertainty and its chance level.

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
        `index` (interval, bin) is the result of `prediction_index`, and `mean_index` its mean over
        bins. Each has a `_bootstrap` and a `_shuffle`, with a `resample` axis.
    """
    options = {"bins": bins, "min_pairs": min_pairs}
    return by_interval(predictor, target, indices, INDEX_NAMES, n_resamples, seed, options)


def indices(table: PairTable, labels: np.ndarray, weights: np.ndarray | None) -> Statistics:
    """The index in each bin of the target, and its mean, with these `labels` of the predictor."""
    counts, sums = cell_sums(table.groups, labels, weights, table.later, table.n_bins, table.now)
    filled, change = counts >= table.min_pairs, sums / counts
    lowest = filled.argmax(axis=1, keepdims=True)
    highest = table.n_bins - 1 - filled[:, ::-1].argmax(axis=1, keepdims=True)
    growth = np.take_along_axis(change, highest, 1) - np.take_along_axis(change, lowest, 1)
    index = np.where(filled.sum(axis=1) >= 2, growth[:, 0], np.nan).T
    return dict(zip(INDEX, (index, defined_mean(index, axis=-1)), strict=True))
