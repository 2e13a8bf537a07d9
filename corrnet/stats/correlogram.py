"""The correlogram: how alike the correlations of two days are, free of measurement noise.

For two days, take four vectors over the pairs seen on both: SC and NC on the first day (S0, N0) and
on the later one (S1, N1). Each is measured in both halves of its day's trials, a and b, as `halves`
describes. Their measurement noise is independent, so it drops out of

    cov(X, Y) = [cov(Xa, Yb) + cov(Xb, Ya)] / 2.

Halves are crossed between days too, so that what happens at the same time in every session counts
as little as it does within a day. The correlogram is this 4 x 4 covariance, scaled to correlations,
against the time between the days.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.crossing import cross_days
from corrnet._keywords import BlockKeywords
from corrnet._threads import one_thread
from corrnet.stats.controls import ControlledField, Responses, controlled_days, only
from corrnet.stats.halves import NOISE, SIGNAL, WITHOUT_GAIN, Runs, halves_of, scratch_for
from corrnet.stats.periods import gaps
from corrnet.study import label_of

COLUMNS = ["measure", "shift", "correlation", "n_pairs"]
ENTRIES = ["signal", "noise", "signal_then_noise", "noise_then_signal"]


class TwoDays(NamedTuple):
    """Sums over the pairs that two days share. They add over fields."""

    n_pairs: int
    covariance: np.ndarray  # of S0, N0, S1 and N1
    measured: np.ndarray  # the same within one half of one day, and so with measurement noise


def correlogram(
    responses: Responses,
    *,
    n_halvings: int | None = None,
    n_resamples: int | None = None,
    max_lag: int = 8,
    successive_noise: bool = False,
    **controls: Unpack[BlockKeywords],
) -> xr.Dataset:
    """How alike signal (SC) and noise correlations (NC) are, against the time between two days.

    Each value is a correlation over pairs of neurons, freed of measurement noise by comparing one
    half of a day's trials with the other. So a network that never changes gives 1 at every lag. If
    neither correlation leads the other, `cross` is symmetric. The halves are runs of successive
    trials, by `trial_time` if there is one, and the tuning curve is always the mean.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more. Cells and trials may be missing, and the gaps
        between days may differ.
    n_halvings, n_resamples
        How often the trials are split into halves, 10 by default. Here every resample is a
        halving, so give either name.
    max_lag
        The most sessions between the two days.
    successive_noise
        Take NC from the differences between successive repeats of each stimulus.
    **controls
        Those of `correlations` that choose cells, pairs and trials, and `block_size`: a larger
        field is split into equal random blocks, and neurons are paired within those.

    Returns
    -------
    xarray.Dataset
        `signal` (lag) is SC with the later SC, and `noise` (lag) is NC with the later NC. `cross`
        (shift) is SC with the NC that is `shift` days later, or earlier if it is negative. Lags are
        in days, and each pools all the pairs of days that are so far apart. A value is NaN
        where the halves do not agree at all, and can exceed 1 where they hardly do.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> cross = correlogram(synthetic.responses()).cross
    >>> bool(cross.sel(shift=2) > cross.sel(shift=-2))  # in the simulation, NC follows SC
    True
    """
    field = controlled_days(
        responses,
        n_halvings,
        n_resamples,
        **only(BlockKeywords, controls),
        max_lag=max_lag,
        successive_noise=successive_noise,
        center="mean",
    )
    points = _points([FieldSums(field)])
    shifts = sorted(shift for measure, shift in points if measure == "cross")
    lags = [shift for shift in shifts if shift > 0]
    variables = {
        measure: (axis, [points[measure, shift][0] for shift in steps])
        for measure, axis, steps in (
            ("signal", "lag", lags),
            ("noise", "lag", lags),
            ("cross", "shift", shifts),
        )
    }
    return xr.Dataset(variables, {"lag": lags, "shift": shifts}, label_of(field.data))


def correlogram_table(fields: Sequence["FieldSums"]) -> pd.DataFrame:
    """The correlogram of a mouse's fields, with a row for each measure and shift."""
    rows = [(*key, *values) for key, values in sorted(_points(fields).items())]
    return pd.DataFrame(rows, columns=COLUMNS)


def day_pair_table(fields: Sequence["FieldSums"]) -> pd.DataFrame:
    """The `ENTRIES` of the correlogram for each two days of a mouse, and for a day with itself.

    `noise_sd` is the SD of the first day's NC over pairs, also free of measurement noise.
    """
    rows = []
    for (day, later), sums in _by_days(fields).items():
        columns = [2, 3, 3, 2] if later > day else [0, 1, 1, 0]
        spread = deviations(sums.covariance / max(sums.n_pairs, 1))[1]
        rows.append((day, later, *scaled(sums.covariance)[[0, 1, 0, 1], columns], spread))
    return pd.DataFrame(rows, columns=["day", "later_day", *ENTRIES, "noise_sd"], dtype=float)


def scaled(covariance: np.ndarray) -> np.ndarray:
    """Covariances (..., 4, 4) as correlations; NaN where a variance is not positive."""
    spread = deviations(covariance)
    return covariance / spread[..., None] / spread[..., None, :]


def deviations(covariance: np.ndarray) -> np.ndarray:
    """The square roots of the variances; an estimate without noise can be negative, and is NaN."""
    variance = np.einsum("...ii->...i", covariance)
    return np.sqrt(np.where(variance > 0, variance, np.nan))


def added(parts: Iterable[TwoDays]) -> TwoDays:
    """The sums of several fields or intervals."""
    return TwoDays._make(map(sum, zip(*parts, strict=True)))


Sums = dict[tuple[int, int], TwoDays]  # by the indices of the two days


class FieldSums:
    """A field's `TwoDays`, of each day with itself and with later ones, added over its blocks."""

    def __init__(self, field: ControlledField) -> None:
        self.field = field

    @cached_property
    def as_recorded(self) -> Sums:
        """With any gain that the neurons share."""
        return self._with(NOISE)

    @cached_property
    def without_gain(self) -> Sums:
        """Without it, for the verdict."""
        return self._with(WITHOUT_GAIN)

    @cached_property
    def signal_to_noise(self) -> np.ndarray:
        """For each day and neuron, the log of the tuning's SD over the noise's."""
        return np.hstack([ratios for _, ratios in self._blocks])

    @cached_property
    def _blocks(self) -> list[tuple[Sums, np.ndarray]]:
        return list(map(_block_sums, self.field.about_means.each_block()))

    def _with(self, noise: int) -> Sums:
        kept = np.ix_(*[[SIGNAL, noise, 3 + SIGNAL, 3 + noise]] * 2)
        totals = {
            days: added(sums[days] for sums, _ in self._blocks) for days in self._blocks[0][0]
        }
        return {days: TwoDays(n, a[kept], b[kept]) for days, (n, a, b) in totals.items()}


@one_thread()
def _block_sums(field: ControlledField) -> tuple[Sums, np.ndarray]:
    """The sums of all three measures of `halves` on both days, and `signal_to_noise`."""
    settings, n_days = field.settings, len(field.days)
    days = [
        field.runs(
            day,
            session,
            halves_of(session, settings.n_halvings),
            differences=settings.successive_noise,
        )
        for day, session in enumerate(map(field.in_time, range(n_days)))
    ]
    places, n_pairs = _places(field, days)
    table = np.zeros((n_days, 2, 3, n_pairs + 1), np.float32)
    known = np.zeros((n_days, n_pairs + 1), np.float32)
    for row, own in zip(known, places, strict=True):
        row[own] = 1
    known, scratch = known[:, :-1].copy(), scratch_for(days)
    # The verdict and the persistent weight need two sessions.
    reach = min(max(settings.max_lag, 2), n_days - 1)
    halves = (
        runs.fill(half, places[day], table[day, half], scratch)
        for day, runs in enumerate(days)
        for half in (0, 1)
    )
    halvings: list[np.ndarray] = []
    for are_new in zip(*halves, strict=True):
        is_repeat = halvings and not any(are_new)
        halvings.append(halvings[-1] if is_repeat else cross_days(table, known, reach))
    found, is_known = np.array(halvings), known > 0
    sums = {
        (day, other): _two_days(
            int(np.count_nonzero(is_known[day] & is_known[other])),
            np.concatenate([found[:, day, other - day], found[:, other, day - other]], axis=1),
        )
        for day in range(n_days)
        for other in range(day, min(day + reach + 1, n_days))
    }
    ratios = np.full((n_days, field.data.sizes["neuron"]), np.nan)
    for row, runs in zip(ratios, days, strict=True):
        row[runs.neurons] = runs.signal_to_noise()
    return sums, ratios


def _places(field: ControlledField, days: list[Runs]) -> tuple[list[np.ndarray], int]:
    """Each day's places among the allowed pairs of all days, and their number; others go last."""
    own = [day.pairs_among(field.data.sizes["neuron"]) for day in days]
    used = np.any(own, axis=0) & (True if field.allowed is None else field.allowed)
    n_pairs = int(np.count_nonzero(used))
    places = np.where(used, used.cumsum() - 1, n_pairs).astype(np.uint32)
    return [places[each] for each in own], n_pairs


def _two_days(n_pairs: int, sums: np.ndarray) -> TwoDays:
    """From the `cross_days` of each day with the other, (halving, measure of either day, sum)."""
    one, other = np.moveaxis(sums[..., :2], 2, 0) / np.sqrt(max(n_pairs, 1))
    total, rows, signals = sums.sum(axis=0), np.arange(6), np.repeat([SIGNAL, 3 + SIGNAL], 3)
    crossed, measured = both = np.zeros((2, 6, 6))
    both[:, rows, signals] = both[:, signals, rows] = total[:, 2:4].T
    both[:, rows, rows] = total[:, 4:6].T
    crossed[:3, 3:] = total[:3, 6:] + total[3:, 6:].T
    crossed[3:, :3] = crossed[:3, 3:].T
    crossed -= one.T @ other + other.T @ one
    measured -= one.T @ one + other.T @ other
    measured[:3, 3:] = measured[3:, :3] = 0
    return TwoDays(n_pairs, crossed / 2 / len(sums), measured / 2 / len(sums))


def _by_days(fields: Sequence[FieldSums]) -> dict[tuple[float, float], TwoDays]:
    """The sums over a mouse's fields, for each two days that are at most `max_lag` apart."""
    parts: dict[tuple[float, float], list[TwoDays]] = {}
    for each in fields:
        days = each.field.days
        for (first, later), sums in each.as_recorded.items():
            if later - first <= each.field.settings.max_lag:
                parts.setdefault((days[first], days[later]), []).append(sums)
    return {days: added(own) for days, own in parts.items()}


def _points(fields: Sequence[FieldSums]) -> dict[tuple[str, float], tuple[float, float]]:
    """The correlation and the mean number of pairs by (measure, shift)."""
    by_gap: dict[float, list[TwoDays]] = {}
    for days, sums in _by_days(fields).items():
        by_gap.setdefault(gaps(days).item(), []).extend([sums] * (sums.n_pairs > 2))
    points = {}
    for gap, own in by_gap.items():
        n_pairs, covariance, _ = added(own) if own else (0, np.zeros((4, 4)), 0)
        for measure, shift, value in _entries(gap, scaled(covariance)):
            points[measure, shift] = value, n_pairs / len(own) if np.isfinite(value) else 0
    return points


def _entries(gap: float, correlations: np.ndarray) -> Iterator[tuple[str, float, float]]:
    if not gap:
        yield "cross", 0.0, correlations[0, 1]
        return
    yield from (("signal", gap, correlations[0, 2]), ("noise", gap, correlations[1, 3]))
    yield from (("cross", gap, correlations[0, 3]), ("cross", -gap, correlations[1, 2]))
