"""The correlations of a single day: their means, NC against SC, and NC against distance.

    signal_noise_correlation = Pearson correlation of SC with NC over pairs
    noise_distance_slope     = least-squares slope of NC against the distance between two neurons

Both are taken about each field's own means on each day, so that a difference between fields or days
cannot pose as a relation between pairs. A period's value pools the pairs of all of its days.

Averaged over halvings, the errors of SC and NC are negatively correlated, because the residuals of
one halving are the tuning of another. Within one halving they are not, so the covariance of SC with
NC, and NC's curve against SC, are taken there.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._kernels.joint import distances, joint_sums, sums_in_bins
from corrnet.settings import EDGES
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import correlate, pairs_of
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import IntervalSet
from corrnet.stats.unit import Unit, Value

N_HALVINGS = 3  # each already gives a mean over all pairs
N_OCTAVES = 8  # of distance, down from a field's largest


def one_day_values(unit: Unit) -> Iterator[Value]:
    """A unit's values for each period and day; the main analysis also has NC's curves."""
    wanted = {member for days in unit.day_sets for member in days.members}
    sums: dict[tuple[int, int], np.ndarray] = {}
    curves: dict[tuple[int, int], dict[tuple[str, str], np.ndarray]] = {}
    for index, (field, stored) in enumerate(zip(unit.fields, unit.correlations, strict=True)):
        apart = pair_distances(field.data)
        for day in (day for own, day in sorted(wanted) if own == index):
            signal, noise = (pairs_of(stored, name, day) for name in MEASURES)
            both = (signal, signal), (noise, noise), (signal, noise), (apart, noise)
            own = sums[index, day] = np.array([joint_sums(x, y) for x, y in both])
            joint, by_signal = np.zeros(5), np.zeros((len(EDGES) - 1, 3))
            for x, y in _unentangled(field, day, signal, noise):
                joint += joint_sums(x, y)
                by_signal += sums_in_bins(x, y, np.array(EDGES)) if unit.identity else 0
            share = own[2, 0] / max(joint[0], 1)
            own[2, 4] = share * joint[4]
            curves[index, day] = (
                dict(_curves(share * by_signal, noise, apart)) if unit.identity else {}
            )
    for days in unit.day_sets:
        yield from _overall(days, np.sum([sums[member] for member in days.members], axis=0))
    for days in unit.period_days:
        totals: dict[tuple[str, str], np.ndarray] = {}
        for key, part in (item for member in days.members for item in curves[member].items()):
            totals[key] = totals.get(key, 0) + part
        for (name, label), (count, of_x, of_noise) in totals.items():
            if count >= unit.settings.min_pairs:
                yield Value(
                    days, f"noise_by_{name}", of_noise / count, bin=label, n_pairs=round(count)
                )
                yield Value(days, f"{name}_in_bin", of_x / count, bin=label, n_pairs=round(count))


def pair_distances(field: xr.Dataset) -> np.ndarray:
    """The distance within each pair of a field's neurons; empty if it has no positions."""
    if "position" not in field.variables:
        return np.empty(0, np.float32)
    return distances(field["position"].values.reshape(field.sizes["neuron"], -1).astype(float))


def _unentangled(
    field: ControlledField, day: int, signal: np.ndarray, noise: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Estimates of a day's SC and NC whose errors are independent, for the stored pairs."""
    if field.settings.resampling != "halves":
        yield signal, noise
        return
    session, rng = field.session(field.responses[day]), field.generator("one day", day)
    is_missing = np.isnan(signal + noise)
    for _ in range(N_HALVINGS):
        found = correlate(session, "halves", 1, rng)
        found["signal"].pairs[is_missing] = np.nan
        yield found["signal"].pairs, found["noise"].pairs


def _overall(days: IntervalSet, sums: np.ndarray) -> Iterator[Value]:
    count, total, xx, yy, xy = sums.T
    with np.errstate(invalid="ignore", divide="ignore"):
        values = {
            "mean_signal_correlation": total[0] / count[0],
            "mean_noise_correlation": total[1] / count[1],
            "signal_noise_correlation": xy[2] / np.sqrt(xx[2] * yy[2]),
            "noise_distance_slope": xy[3] / xx[3],
        }
    for (name, value), n_pairs in zip(values.items(), count, strict=True):
        if np.isfinite(value):
            yield Value(days, name, value, n_pairs=n_pairs)


def _curves(
    by_signal: np.ndarray, noise: np.ndarray, apart: np.ndarray
) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    """Sums in bins that are the same for every mouse, whatever the unit of its positions."""
    for label, own in zip(bin_names(EDGES), by_signal, strict=True):
        yield ("signal", label), own
    if 0 < (largest := np.fmax.reduce(apart, initial=0)) < np.inf:
        edges = 2 ** (np.floor(np.log2(float(largest))) + np.arange(1 - N_OCTAVES, 2))
        # The first bin, which would be open, is only for the few pairs that are closer still.
        sums = sums_in_bins(apart, noise, np.r_[0, edges])[1:]
        for (low, high), own in zip(pairwise(edges), sums, strict=True):
            yield ("distance", f"[{low:g}, {high:g})"), own
