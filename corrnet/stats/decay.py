"""How fast something that two days share falls with the gap between them.

With y the value across two days over its same-day ceiling, and g their gap in days:

    y = a - rate * g            y = a * exp(-constant * g)            half-life = ln 2 / constant

Each field has its own a, and gap 0 is in neither fit. So what differs between any two sessions,
however close, does not count as a rate. Pairs of days are weighted by their ceiling, so nothing is
divided by a small and noisy number, and no logarithm is taken of one.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from corrnet.stats.periods import IntervalSet, period_names
from corrnet.stats.subject import Subject, Value

MIN_ERRORS = 3  # a ceiling within so many standard errors of zero has nothing to lose
MAX_FALL = np.log(1000)  # over the span of the gaps; a steeper fall cannot be told from this one
MIN_SESSIONS = 3  # of a field, to give two different gaps
GAP = "gap "  # begins the `bin` of a point of a curve


class Comparison(NamedTuple):
    """What two days of a field share, and the most that they could. All three are indices."""

    field: int
    first: int
    second: int
    across: float
    ceiling: float


def gap_bin(gap: float) -> str:
    """The `bin` of a curve's point."""
    return f"{GAP}{gap:.12g}"


def within(
    subject: Subject, days: IntervalSet, pairs: Iterable[Comparison]
) -> tuple[np.ndarray, ...]:
    """The field, gap, value across and ceiling of the comparisons within a set of days."""
    members = set(days.members)
    rows = [
        (field, subject.fields[field].days[second] - subject.fields[field].days[first], *values)
        for field, first, second, *values in pairs
        if (field, first) in members and (field, second) in members
    ]
    field, gap, across, ceiling = np.reshape(rows, (-1, 4)).T
    return field, gap.round(6), across, ceiling


def decay_values(
    subject: Subject, pairs: Sequence[Comparison], name: str, rate: str
) -> Iterator[Value]:
    """The `rate`, and the loss, curve, decay constant and half-life of `name`, in each period."""
    pairs = [each for each in pairs if np.isfinite(each.across) and each.ceiling > 0]
    successive = {each[:2]: each[3:] for each in pairs if each.second == each.first + 1}
    for intervals in subject.interval_sets:
        if intervals.period in period_names(subject.settings):
            own = [successive[each] for each in intervals.members if each in successive]
            kept = np.divide(*np.sum(own, axis=0)) if own else np.nan
            yield Value(intervals, f"session_loss_{name}", 1 - kept)
    for days in subject.period_days:
        field, gap, across, ceiling = within(subject, days, pairs)
        for each in np.unique(gap):
            kept = across[gap == each].sum() / ceiling[gap == each].sum()
            yield Value(days, f"retained_{name}", kept, bin=gap_bin(each))
        if np.bincount([index for index, _ in days.members]).max() >= MIN_SESSIONS:
            slope, constant = fit_decay(field, gap, across, ceiling)
            yield Value(days, rate, slope)
            yield Value(days, f"decay_constant_{name}", constant)
            yield Value(days, f"half_life_{name}", half_life(constant))


def fit_decay(
    field: np.ndarray, gap: np.ndarray, across: np.ndarray, ceiling: np.ndarray
) -> tuple[float, float]:
    """The rate and the decay constant, per day; NaN unless some field has two different gaps.

    The constant solves the quasi-likelihood equation of a log link: the fitted values have the
    same sum in each field, and the same mean gap, as the measured ones.
    """
    field = np.unique(field, return_inverse=True)[1]

    def mean_gap(weights: np.ndarray) -> np.ndarray:
        return (np.bincount(field, weights * gap) / np.bincount(field, weights))[field]

    centred = gap - mean_gap(ceiling) if len(gap) else gap
    if not centred.round(6).any():
        return np.nan, np.nan
    rate = -(centred @ across) / (centred**2 @ ceiling)
    # A field with nothing left at any gap says nothing of how it fell.
    left = across * (np.bincount(field, across) > 0)[field]
    if not (centred * left).round(12).any():
        return rate, np.nan

    def misfit(constant: float) -> float:
        return left @ (gap - mean_gap(ceiling * np.exp(-constant * centred)))

    limit = MAX_FALL / np.ptp(gap)
    if misfit(limit) <= 0:
        return rate, limit
    return rate, -limit if misfit(-limit) >= 0 else brentq(misfit, -limit, limit)


def half_life(constant: float) -> float:
    """In days; infinite if nothing decays. Average constants over mice, never half-lives."""
    return np.inf if constant <= 0 else np.log(2) / constant
