"""Statistics across days of labelled correlation matrices."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from corrnet.errors import InputError
from corrnet._seeds import generator
from corrnet.settings import EDGES, Settings
from corrnet._kernels.bins import MIN_PAIRS, Bins, bin_names
from corrnet._kernels.pairs import MATRIX_DIMS, upper
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet._kernels.ranks import spearman
from corrnet.stats.volatility import lagged_days

# The library's names for the statistics of a PairTable.
INDEX_NAMES = {"index": "prediction_index", "mean_index": "mean_prediction_index"}
STABILITY_NAMES = {
    "spearman": "spearman",
    "predictor_mean": "predictor_mean",
    "slope": "stability_slope",
    "nonnegative_slope": "nonnegative_stability_slope",
}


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
    result = _by_interval(predictor, target, INDEX_NAMES, 0, 0, options)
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
    """`prediction_index` as `index`, its `mean_index`, and replicates as in `stability`."""
    options = {"bins": bins, "min_pairs": min_pairs}
    return _by_interval(predictor, target, INDEX_NAMES, n_resamples, seed, options)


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

    The arguments are those of `prediction_index`; `n_resamples=0` gives the estimates alone.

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
    return _by_interval(predictor, target, STABILITY_NAMES, n_resamples, seed, options)


def volatility(correlation: xr.DataArray, *, max_lag: int = 8) -> xr.DataArray:
    """Spearman correlation, over pairs, between every two days up to `max_lag` sessions apart.

    Returns (interval,), with the coordinates `day`, `next_day`, `gap` in days and `lag` in
    sessions. Compare it with `noise_floor`.

    Examples
    --------
    >>> import corrnet
    >>> volatility(corrnet.noise_correlation(corrnet.synthetic.responses())).lag.values.tolist()
    [1, 1, 1, 2, 2, 3]
    """
    max_lag = Settings.check({"max_lag": max_lag}, "options").max_lag
    matrices = _in_order(correlation, "correlation")
    pairs = [upper(matrix) for matrix in matrices.values]
    first, second = np.array(list(lagged_days(len(pairs), max_lag))).T
    coords = interval_coords(matrices["day"].values, first, second)
    values = [spearman(pairs[a], pairs[b]) for a, b in zip(first, second, strict=True)]
    coords["lag"] = "interval", second - first
    return xr.DataArray(values, coords, ["interval"], "spearman", correlation.attrs)


def _by_interval(
    predictor: xr.DataArray,
    target: xr.DataArray,
    names: dict[str, str],
    n_resamples: int,
    seed: int,
    options: dict[str, Any],
) -> xr.Dataset:
    settings = Settings.check(options | {"seed": seed, "n_resamples": n_resamples or 1}, "options")
    predictor, target = _matched(predictor, target)
    days, index = target["day"].values, names is INDEX_NAMES
    results: dict[str, list[Statistics]] = {}
    n_pairs = []
    for day, columns in zip(days, _columns(predictor, target), strict=False):
        table = PairTable(
            columns, settings.bins, min_pairs=settings.min_pairs, index=index, stability=not index
        )
        n_pairs.append(len(table))
        results.setdefault("", []).append(table.estimate())
        if n_resamples:
            rng = generator(seed, "pairs", day)
            results.setdefault("_bootstrap", []).append(table.bootstrap(settings.n_resamples, rng))
            results.setdefault("_shuffle", []).append(table.shuffle(settings.n_resamples, rng))
    variables = {}
    for suffix, intervals in results.items():
        dims = ["interval", "resample", "bin"] if suffix else ["interval", "bin"]
        for name, statistic in names.items():
            values = np.array([interval[statistic] for interval in intervals])
            variables[name + suffix] = dims[: values.ndim], values, target.attrs
    coords = interval_coords(days, range(len(days) - 1), range(1, len(days)))
    coords |= {"bin": bin_names(settings.bins), "n_pairs": ("interval", n_pairs)}
    return xr.Dataset(variables, coords, target.attrs)


def _columns(predictor: xr.DataArray, target: xr.DataArray) -> Iterator[tuple[np.ndarray, ...]]:
    now = upper(target.values[0])
    for today, tomorrow in zip(predictor.values, target.values[1:], strict=False):
        later = upper(tomorrow)
        yield upper(today), now, later
        now = later


def interval_coords(days: np.ndarray, first: Sequence[int], second: Sequence[int]) -> dict:
    """The coordinates of an `interval` axis, from the indices of each one's two days."""
    start, stop = days[list(first)], days[list(second)]
    names = [interval_name(*ends) for ends in zip(start, stop, strict=True)]
    columns = {"interval": names, "day": start, "next_day": stop, "gap": stop - start}
    return {name: ("interval", values) for name, values in columns.items()}


def interval_name(day: float, next_day: float) -> str:
    """An interval's label; `1-3` would turn into a date in a spreadsheet."""
    return f"day {day:.12g} to {next_day:.12g}"


def _in_order(matrices: xr.DataArray, role: str) -> xr.DataArray:
    if not isinstance(matrices, xr.DataArray) or set(matrices.dims) != set(MATRIX_DIMS):
        found = getattr(matrices, "dims", type(matrices).__name__)
        raise InputError(f"{role}: found {found}; expected a DataArray with axes {MATRIX_DIMS}.")
    if matrices.sizes["day"] < 2:
        raise InputError(f"{role}: found one day; a change across days needs two days or more.")
    if not np.array_equal(matrices["neuron_i"].values, matrices["neuron_j"].values):
        raise InputError(f"{role}: `neuron_i` and `neuron_j` differ; select the same in both.")
    matrices = matrices.transpose(*MATRIX_DIMS)
    return matrices if (np.diff(matrices["day"].values) > 0).all() else matrices.sortby("day")


def _matched(predictor: xr.DataArray, target: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """Both with the same days and neurons in the same order: ids decide, not positions."""
    predictor, target = _in_order(predictor, "predictor"), _in_order(target, "target")
    for dim in MATRIX_DIMS:
        ours, theirs = predictor[dim].values, target[dim].values
        if set(ours) != set(theirs):
            raise InputError(f"predictor and target differ in `{dim}`; select the same in both.")
        if not np.array_equal(ours, theirs):
            predictor = predictor.sel({dim: theirs})
    return predictor, target
