"""Labelled correlation matrices as the input of a statistic across days."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._kernels.pairs import MATRIX_DIMS, upper
from corrnet._seeds import generator
from corrnet.errors import InputError
from corrnet.settings import Settings
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet.stats.periods import interval_name


def by_interval(
    predictor: xr.DataArray,
    target: xr.DataArray,
    statistic: Callable[..., Statistics],
    names: dict[str, str],
    n_resamples: int,
    seed: int,
    options: dict[str, Any],
) -> xr.Dataset:
    """A statistic of a `PairTable` in each interval, under the library's `names` for it."""
    settings = Settings.check(options | {"seed": seed, "n_resamples": n_resamples or 1}, "options")
    predictor, target = _matched(predictor, target)
    days = target["day"].values
    results: dict[str, list[Statistics]] = {}
    n_pairs = []
    for day, columns in zip(days, _columns(predictor, target), strict=False):
        table = PairTable(columns, settings.bins, [statistic], min_pairs=settings.min_pairs)
        n_pairs.append(len(table))
        results.setdefault("", []).append(table.estimate())
        if n_resamples:
            rng = generator(seed, "pairs", day)
            results.setdefault("_bootstrap", []).append(table.bootstrap(settings.n_resamples, rng))
            results.setdefault("_shuffle", []).append(table.shuffle(settings.n_resamples, rng))
    variables = {}
    for suffix, intervals in results.items():
        dims = ["interval", "resample", "bin"] if suffix else ["interval", "bin"]
        for name, key in names.items():
            values = np.array([interval[key] for interval in intervals])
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


def in_order(matrices: xr.DataArray, role: str) -> xr.DataArray:
    """Checked matrices of two days or more, with their axes and days in order."""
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
    predictor, target = in_order(predictor, "predictor"), in_order(target, "target")
    for dim in MATRIX_DIMS:
        ours, theirs = predictor[dim].values, target[dim].values
        if set(ours) != set(theirs):
            raise InputError(f"predictor and target differ in `{dim}`; select the same in both.")
        if not np.array_equal(ours, theirs):
            predictor = predictor.sel({dim: theirs})
    return predictor, target
