"""The correlogram: how alike the correlations of two days are, free of measurement noise.

For two days, take four vectors over the pairs seen on both: SC and NC on the first day (S0, N0) and
on the later one (S1, N1). Measurement noise is independent between days, and between the halves a
and b of one day's trials, so it drops out of

    cov(S0, N1) across days,        cov(S0, N0) = [cov(Sa, Nb) + cov(Sb, Na)] / 2 within one.

The correlogram is this 4 x 4 covariance, scaled to correlations, against the time between the days.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels import crossing
from corrnet._kernels.columns import column_variances
from corrnet._kernels.pairs import count_pairs
from corrnet._kernels.pearson import pair_correlations
from corrnet._kernels.session import Session
from corrnet.settings import BLOCK_SIZE, Center
from corrnet.stats._noise_modes import without_modes
from corrnet.stats.controls import ControlledField, Responses, controlled_days
from corrnet.stats.periods import gaps
from corrnet.study import label_of

COLUMNS = ["measure", "shift", "correlation", "n_pairs"]
ENTRIES = ["signal", "noise", "signal_then_noise", "noise_then_signal"]


class TwoDays(NamedTuple):
    """Sums over the pairs that two days share. They add over fields."""

    n_pairs: int
    covariance: np.ndarray  # of S0, N0, S1 and N1
    measured: np.ndarray  # of S0 and N0 within one half, and so with their measurement noise


def correlogram(
    responses: Responses,
    *,
    n_halvings: int | None = None,
    n_resamples: int | None = None,
    max_lag: int = 8,
    center: Center = "auto",
    seed: int = 0,
    min_active_trials: int = 8,
    regress: Sequence[str] = (),
    responsive_only: bool = False,
    noise_stimuli: Sequence[str] = (),
    min_distance: float = 0,
    pair_label: str | None = None,
    pair_class: tuple[str, str] | None = None,
    block_size: int = BLOCK_SIZE,
) -> xr.Dataset:
    """How alike signal (SC) and noise correlations (NC) are, against the time between two days.

    Each value is a correlation over pairs of neurons, freed of measurement noise by comparing one
    half of a day's trials with the other. So a network that never changes gives 1 at every lag. If
    neither correlation leads the other, `cross` is symmetric. Each neuron's linear trend over the
    day is removed first, by `trial_time` if there is one.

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
    center, seed, min_active_trials
        As for `correlations`.
    regress, responsive_only, noise_stimuli, min_distance, pair_label, pair_class
        The controls, as for `correlations`.
    block_size
        A larger field is split into equal random blocks, and neurons are paired within those.

    Returns
    -------
    xarray.Dataset
        `signal` (lag) is SC with the later SC, and `noise` (lag) is NC with the later NC. `cross`
        (shift) is SC with the NC that is `shift` days later, or earlier if it is negative. Lags are
        in days, and each is the mean over the pairs of days that are so far apart. A value is NaN
        where the halves do not agree at all, and can exceed 1 where they hardly do.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> cross = correlogram(synthetic.responses()).cross
    >>> bool(cross.sel(shift=2) > cross.sel(shift=-2))  # in the simulation, NC follows SC
    True
    """
    field = controlled_days(**locals())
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
    """A field's `TwoDays`, added over its blocks. Each kind is computed once, if asked."""

    def __init__(self, field: ControlledField) -> None:
        self.field = field

    @property
    def as_recorded(self) -> Sums:
        """Of each day with itself and with later ones."""
        return self._recorded[0]

    @property
    def signal_to_noise(self) -> np.ndarray:
        """For each day and neuron, the log of the tuning's SD over the noise's."""
        return self._recorded[1]

    @cached_property
    def for_verdict(self) -> list[Sums]:
        """Of successive days: without the gain, with its private noise, and without modes."""
        parts = [
            (own.without_gain, own.with_private_noise, own.without_modes) for own in self._blocks()
        ]
        return [_added_by_days(kind) for kind in zip(*parts, strict=True)]

    @cached_property
    def _recorded(self) -> tuple[Sums, np.ndarray]:
        parts = [(own.as_recorded, own.signal_to_noise) for own in self._blocks()]
        return _added_by_days([sums for sums, _ in parts]), np.hstack([x for _, x in parts])

    def _blocks(self) -> Iterator["_BlockSums"]:
        return map(_BlockSums, self.field.each_block())


def _added_by_days(parts: Sequence[Sums]) -> Sums:
    return {days: added(part[days] for part in parts) for days in parts[0]}


class _BlockSums:
    def __init__(self, field: ControlledField) -> None:
        self.field, self.sessions = field, field.detrended

    @property
    def as_recorded(self) -> Sums:
        """Of each day with itself and with later ones; the persistent weight needs two sessions."""
        return self._sums(self.sessions, range(max(self.field.settings.max_lag, 2) + 1))

    @cached_property
    def without_gain(self) -> Sums:
        """Of successive days, without a gain that all neurons share."""
        return self._sums(self._about_means, range(1, 2), without_gain=True)

    @property
    def with_private_noise(self) -> Sums:
        """The same, with the private noise put back that went out with the gain.

        Of n neurons' noise, one direction in n lies along the population vector by chance. Losing
        it takes about SC / n from the same day's NC.
        """
        sums = {}
        for days, own in self.without_gain.items():
            mixing = np.eye(4)
            mixing[[1, 3], [0, 2]] = [1 / max(len(self.sessions[day].neurons), 1) for day in days]
            sums[days] = own._replace(covariance=mixing @ own.covariance @ mixing.T)
        return sums

    @property
    def without_modes(self) -> Sums:
        """Without the gain, and without the leading modes of those two days' noise."""
        sums: Sums = {}
        for day, both in enumerate(pairwise(self._about_means)):
            sums |= self._sums(without_modes(both), range(1, 2), without_gain=True, first=day)
        return sums

    @property
    def signal_to_noise(self) -> list[np.ndarray]:
        return list(map(_log_signal_to_noise, self.sessions))

    @property
    def _about_means(self) -> list[Session]:
        """A gain scales the mean response, so it is removed about that whatever the `center`."""
        return [replace(session, median=False) for session in self.sessions]

    def _sums(
        self, sessions: list[Session], lags: range, *, without_gain: bool = False, first: int = 0
    ) -> Sums:
        """For the days that are `lags` apart, given successive sessions from the `first` on."""
        field, sums, days = self.field, {}, dict(enumerate(sessions, first))
        means: dict[int, np.ndarray] = {}
        within: dict[tuple[int, int], np.ndarray] = {}
        for day, session in days.items():
            rng = field.generator("cross-lag", day)
            moments = _pair_moments(session, field.settings.n_halvings, rng, without_gain)
            means[day] = moments[:2].copy()
            others = [other for other in days if abs(other - day) in lags]
            for other in others:  # in order, so that the day's own sums come after earlier days'
                mask = field.shared_pairs(session, days[other])
                within[day, other] = crossing.masked_sums(moments, mask)
                if other <= day:
                    earlier = field.shared_pairs(days[other], session)
                    across = crossing.products(
                        _among(means[other], earlier), _among(means[day], mask)
                    )
                    both = within[other, day], within.pop((day, other))
                    sums[other, day] = _two_days(int(np.count_nonzero(mask)), *both, across)
            means.pop(day - lags[-1], None)
            del moments  # before the next day's are made
        return sums


def _pair_moments(
    session: Session, n_halvings: int, rng: np.random.Generator, without_gain: bool
) -> np.ndarray:
    """The mean over halvings of `crossing.N_MOMENTS` for each pair of a day's active neurons."""
    n_neurons = len(session.neurons)
    moments = np.zeros((crossing.N_MOMENTS, count_pairs(n_neurons)), np.float32)
    for halves in session.halves(n_halvings, rng) if n_neurons > 1 else ():
        if without_gain:
            session.remove_gain(*halves)
        pairs = [pair_correlations(part, n_neurons) for half in halves for part in half]
        crossing.add_halving(*pairs, moments)
    moments /= 2 * n_halvings
    return moments


def _log_signal_to_noise(session: Session) -> np.ndarray:
    """For each neuron of the day's array, NaN where it is left out."""
    ratios = np.full(len(session.seen), np.nan)
    tuning, residuals = (np.sqrt(column_variances(part)) for part in session.whole())
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios[session.neurons] = np.log(tuning / residuals)[: len(session.neurons)]
    return np.where(np.isfinite(ratios), ratios, np.nan)


def _among(means: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return means if mask.all() else means.compress(mask, axis=1)


def _two_days(n_pairs: int, first: np.ndarray, later: np.ndarray, across: np.ndarray) -> TwoDays:
    """Centre the sums of each day's moments and of the products of their means."""
    crossed, measured = [[2, 3], [3, 4]], [[5, 6], [6, 7]]
    products = np.empty((4, 4))
    products[:2, :2], products[2:, 2:] = first[crossed], later[crossed]
    products[:2, 2:], products[2:, :2] = across, across.T
    totals = np.concatenate([first[:2], later[:2]])
    centring = np.outer(totals, totals) / max(n_pairs, 1)
    return TwoDays(n_pairs, products - centring, first[measured] - centring[:2, :2])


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
    """The correlation and the number of pairs by (measure, shift), as means over pairs of days."""
    found: dict[tuple[str, float], list[tuple[float, int]]] = {}
    for days, sums in _by_days(fields).items():
        for measure, shift, value in _entries(gaps(days).item(), scaled(sums.covariance)):
            own = found.setdefault((measure, shift), [])
            own += [(value, sums.n_pairs)] if np.isfinite(value) else []
    return {key: tuple(np.mean(own, axis=0)) if own else (np.nan, 0) for key, own in found.items()}


def _entries(gap: float, correlations: np.ndarray) -> Iterator[tuple[str, float, float]]:
    if not gap:
        yield "cross", 0.0, correlations[0, 1]
        return
    yield from (("signal", gap, correlations[0, 2]), ("noise", gap, correlations[1, 3]))
    yield from (("cross", gap, correlations[0, 3]), ("cross", -gap, correlations[1, 2]))
