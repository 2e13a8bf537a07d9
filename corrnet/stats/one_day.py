"""The correlations of a single day: their means, NC against SC, and NC against distance.

    signal_noise_correlation = the correlogram's correlation of SC with the same day's NC
    noise_correlation_sd     = the SD of NC over pairs, likewise free of measurement noise
    noise_distance_slope     = least-squares slope of NC against the distance between two neurons

These are taken about each field's own means on each day, so that a difference between fields or
days cannot pose as a relation between pairs. A period's value pools the pairs of all of its days.

Averaged over halvings, the errors of SC and NC are negatively correlated, because the residuals of
one halving are the tuning of another. Within one halving they are not, so NC's curve against SC is
taken there.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._kernels.pair_sums import distances, joint_sums, sums_in_bins
from corrnet.settings import EDGES
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import correlate, pairs_of
from corrnet.stats.correlogram import added, scaled
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import IntervalSet
from corrnet.stats.subject import Subject, Value
from corrnet.stats.verdict import is_usable

N_HALVINGS = 3  # each already gives a mean over all pairs
N_RESAMPLES = 10  # for the same reason, where the stored correlations have another centre
N_OCTAVES = 8  # of distance, down from a field's largest


def one_day_values(subject: Subject) -> Iterator[Value]:
    """A unit's values for each period and day; the main analysis also has NC's curves."""
    wanted = {member for days in subject.day_sets for member in days.members}
    sums: dict[tuple[int, int], np.ndarray] = {}
    curves: dict[tuple[int, int], dict[tuple[str, str], np.ndarray]] = {}
    for index, (field, stored) in enumerate(zip(subject.fields, subject.correlations, strict=True)):
        apart = pair_distances(field.data)
        for day in (day for own, day in sorted(wanted) if own == index):
            signal, noise = _correlations(field, stored, day)
            both = (signal, signal), (noise, noise), (apart, noise)
            sums[index, day] = np.array([joint_sums(x, y) for x, y in both])
            by_signal = _by_signal(field, day, signal, noise) if subject.identity else None
            curves[index, day] = {} if by_signal is None else dict(_curves(by_signal, noise, apart))
    for days in subject.day_sets:
        yield from _overall(days, np.sum([sums[member] for member in days.members], axis=0))
    for days in subject.period_days:
        totals: dict[tuple[str, str], np.ndarray] = {}
        for key, part in (item for member in days.members for item in curves[member].items()):
            totals[key] = totals.get(key, 0) + part
        for (name, label), (count, of_x, of_noise) in totals.items():
            if count >= subject.settings.min_pairs:
                yield Value(
                    days, f"noise_by_{name}", of_noise / count, bin=label, n_pairs=round(count)
                )
                yield Value(days, f"{name}_in_bin", of_x / count, bin=label, n_pairs=round(count))


def pair_distances(field: xr.Dataset) -> np.ndarray:
    """The distance within each pair of a field's neurons; empty if it has no positions."""
    if "position" not in field.variables:
        return np.empty(0, np.float32)
    return distances(field["position"].values.reshape(field.sizes["neuron"], -1).astype(float))


def relation_values(subject: Subject) -> Iterator[Value]:
    """The SD of NC, and its correlation with SC, which needs both to vary clearly over pairs."""
    for days in subject.day_sets:
        own = [subject.sums[field].as_recorded[day, day] for field, day in days.members]
        n_pairs, covariance, _ = added(own)
        if n_pairs:
            value, name = float(scaled(covariance)[0, 1]), "signal_noise_correlation"
            yield Value(days, name, value, n_pairs=n_pairs, usable=is_usable(own))
            spread = np.sqrt(max(covariance[1, 1], 0) / n_pairs)
            yield Value(days, "noise_correlation_sd", float(spread), n_pairs=n_pairs)


def _correlations(field: ControlledField, stored: xr.Dataset, day: int) -> list[np.ndarray]:
    """A day's SC and NC; the stored ones, if they have the centre of these statistics."""
    own, settings = field.for_own_statistics, field.settings
    if own.settings.center == settings.center:
        return [pairs_of(stored, name, day) for name in MEASURES]
    session, rng = own.session(own.responses[day], None), field.generator("one day", day)
    n_resamples = min(settings.n_resamples, N_RESAMPLES)
    found = correlate(session, settings.resampling, n_resamples, rng, spread=False)
    return [field.only_allowed(found[name].pairs) for name in MEASURES]


def _by_signal(
    field: ControlledField, day: int, signal: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Sums in bins of SC, from estimates of a day's SC and NC whose errors are independent."""
    if field.settings.resampling != "halves":
        return sums_in_bins(signal, noise, np.array(EDGES))
    own, rng = field.for_own_statistics, field.generator("one day", day)
    session, total = own.session(own.responses[day]), np.zeros((len(EDGES) - 1, 3))
    for _ in range(N_HALVINGS):
        found = correlate(session, "halves", 1, rng)
        found["signal"].pairs[np.isnan(signal + noise)] = np.nan
        total += sums_in_bins(found["signal"].pairs, found["noise"].pairs, np.array(EDGES))
    return total / N_HALVINGS


def _overall(days: IntervalSet, sums: np.ndarray) -> Iterator[Value]:
    count, total, xx, _, xy = sums.T
    with np.errstate(invalid="ignore", divide="ignore"):
        values = {
            "mean_signal_correlation": total[0] / count[0],
            "mean_noise_correlation": total[1] / count[1],
            "noise_distance_slope": xy[2] / xx[2],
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
