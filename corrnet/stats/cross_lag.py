"""Cross-lag weights: each day's correlations regressed on the day before's, free of their noise.

One half of the trials is the instrument for the other, so measurement error, which makes the
published index positive in a frozen network, drops out. All weights come from 2 x 2 sums over
pairs, indexed by (signal, noise), which add over intervals and fields.

    forward = cov(first half, second half)^-1 cov(first day, next day), standardised
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from corrnet._kernels.columns import column_variances
from corrnet._kernels.moments import add_halving
from corrnet._kernels.pearson import pair_correlations
from corrnet._kernels.session import Session
from corrnet._kernels.vectors import LANES
from corrnet.errors import InputError
from corrnet.settings import Center
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField, Responses, controlled_days
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import gaps
from corrnet.stats.unit import Unit, Value
from corrnet.study import label_of

MIN_AGREEMENT = 0.05


class Moments(NamedTuple):
    """One interval's sums over the pairs of both days."""

    n_pairs: int
    total: np.ndarray  # the first day's halves, each with itself
    early: np.ndarray  # the first day's halves with each other: covariance without noise
    late: np.ndarray  # the same for the next day
    across: np.ndarray  # the first day with the next
    before: np.ndarray  # the day before with the first day, and with the next: (2, 2, 2)
    signal_change: float  # of the log of tuning SD over noise SD, averaged over neurons


class Weights(NamedTuple):
    """Standardised weights, each indexed [from, to], and whether they can be trusted.

    The two shifts are as much as a trend across days could add to forward less backward with no
    plasticity: a trend in the signal-to-noise ratio, and one in how alike SC and NC are.
    """

    forward: np.ndarray
    backward: np.ndarray
    persistent: np.ndarray
    signal_shift: float
    alignment_shift: float
    agreement: float
    usable: bool


def cross_lag(
    responses: Responses,
    *,
    n_halvings: int | None = None,
    n_resamples: int | None = None,
    pool_gaps: bool = False,
    center: Center = "auto",
    seed: int = 0,
    min_active_trials: int = 8,
    regress: Sequence[str] = (),
    responsive_only: bool = False,
    noise_stimuli: Sequence[str] = (),
    min_distance: float = 0,
    pair_label: str | None = None,
    pair_class: tuple[str, str] | None = None,
) -> xr.Dataset:
    """The weight of one correlation on the other's next value, without measurement noise.

    The next day's (SC, NC) are regressed on this day's, over pairs and intervals, with one half of
    the trials as the instrument for the other. Each neuron's linear trend over the day is removed
    first, by `trial_time` if there is one.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more and equal gaps, unless `pool_gaps` is set.
    n_halvings, n_resamples
        How often the trials are split into halves, 10 by default. Here every resample is a
        halving, so give either name.
    pool_gaps
        Pool intervals of different lengths.
    center, seed, min_active_trials
        As for `correlations`.
    regress, responsive_only, noise_stimuli, min_distance, pair_label, pair_class
        The controls, as for `correlations`.

    Returns
    -------
    xarray.Dataset
        Standardised weights by `direction`: `forward`; `backward`, with time reversed; and
        `persistent`, with the day before as the instrument (NaN under three days). `usable` says
        whether the halves' `agreement` is enough to trust them. `signal_shift` and
        `alignment_shift` are as much as trends across days could add to forward less backward.
        `verdict` combines several mice.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> weights = cross_lag(synthetic.responses()).sel(direction="signal_to_noise")
    >>> bool(weights.forward > weights.backward)
    True
    """
    field = controlled_days(**locals())
    apart = gaps(field.days)
    if np.ptp(apart) and not field.settings.pool_gaps:
        raise InputError(
            f"responses: the days are {apart.tolist()} apart, and the weights pool intervals. "
            "Select days with equal gaps, or pass pool_gaps=True."
        )
    moments = field_moments(field, field.settings.n_halvings)
    weights = solve({(0, day): each for day, each in enumerate(moments)})._asdict()
    variables = {
        name: ("direction", value[[0, 1], [1, 0]]) if np.ndim(value) else value
        for name, value in weights.items()
    }
    return xr.Dataset(variables, {"direction": list(DIRECTIONS)}, label_of(field.data))


def cross_lag_values(unit: Unit) -> Iterator[Value]:
    """A unit's weights; `cross_lag` is forward, and its arrow is that less backward."""
    moments = [field_moments(field, unit.settings.n_halvings) for field in unit.fields]
    for intervals in unit.interval_sets:
        own = {(field, day): moments[field][day] for field, day in intervals.members}
        weights, n_pairs = solve(own), sum(each.n_pairs for each in own.values())
        for direction, cell in zip(DIRECTIONS, [(0, 1), (1, 0)], strict=True):
            values = {
                "cross_lag": weights.forward[cell],
                "cross_lag_backward": weights.backward[cell],
                "cross_lag_arrow": weights.forward[cell] - weights.backward[cell],
                "cross_lag_persistent": weights.persistent[cell],
                "signal_shift": weights.signal_shift,
                "alignment_shift": weights.alignment_shift,
                "half_agreement": weights.agreement,
            }
            for name, value in values.items():
                yield Value(
                    intervals, name, value, direction, n_pairs=n_pairs, usable=weights.usable
                )


def field_moments(field: ControlledField, n_halvings: int) -> list[Moments]:
    """The moments of each interval of a field."""
    sessions = [field.session(field.detrended(day)) for day in range(len(field.days))]
    ratios = [_log_signal_to_noise(session) for session in sessions]
    means: dict[int, np.ndarray] = {}
    halves: dict[tuple[int, int], np.ndarray] = {}
    moments = []

    def lagged(first: int, second: int, days: range) -> np.ndarray:
        others = [sessions[day] for day in days]
        a, b = (
            means[day].compress(field.shared_pairs(sessions[day], *others), axis=1).astype(float)
            for day in (first, second)
        )
        return a @ b.T - np.outer(a.sum(axis=1), b.sum(axis=1)) / max(a.shape[1], 1)

    for day, session in enumerate(sessions):
        neighbours = [other for other in (day - 1, day + 1) if 0 <= other < len(sessions)]
        masks = [field.shared_pairs(session, sessions[other]) for other in neighbours]
        means[day], sums = _halve(session, masks, n_halvings, field.generator("cross-lag", day))
        halves |= {(day, other): each for other, each in zip(neighbours, sums, strict=True)}
        if day:
            before = np.zeros((2, 2, 2))
            if day > 1:
                before[:] = [
                    lagged(day - 2, end, range(day - 2, day + 1)) for end in (day - 1, day)
                ]
            (total, early), (_, late) = halves[day - 1, day], halves[day, day - 1]
            across = lagged(day - 1, day, range(day - 1, day + 1))
            change = np.nan_to_num(defined_mean(ratios[day] - ratios[day - 1], axis=0))
            moments.append(Moments(int(masks[0].sum()), total, early, late, across, before, change))
            means.pop(day - 2, None)
    return moments


def solve(intervals: dict[tuple[int, int], Moments]) -> Weights:
    """The weights of some intervals, keyed by (field, first day).

    `persistent` uses those intervals that follow another of them.
    """
    total, early, late, across = np.sum([each[1:5] for each in intervals.values()], axis=0)
    before = np.zeros((2, 2, 2))
    sizes: dict[int, list[int]] = {}
    for (field, day), each in intervals.items():
        sizes.setdefault(field, []).append(each.n_pairs)
        before += each.before * ((field, day - 1) in intervals)
    n_pairs = sum(np.mean(counts) for counts in sizes.values())
    shared = _divide(total, early)
    agreement = np.linalg.eigvals(shared).real.min() if np.isfinite(shared).all() else np.nan
    forward, backward = _standard(early, across, early), _standard(late, across.T, late)
    usable = agreement >= max(MIN_AGREEMENT, 3 / np.sqrt(max(n_pairs, 1)))
    usable &= np.isfinite(forward + backward).all()
    persistent = _standard(before[0], before[1], early)
    shifts = _shifts(list(intervals.values()), early, late)
    usable &= np.isfinite(shifts).all()
    return Weights(forward, backward, persistent, shifts[0], shifts[1], agreement, bool(usable))


def _shifts(intervals: list[Moments], early: np.ndarray, late: np.ndarray) -> np.ndarray:
    """How large an arrow of time the recording's own trends could fake.

    As vectors over pairs, SC and NC are each a mixture of fixed patterns. Changing the patterns'
    amplitudes by a log ratio `d` turns a mixture by at most `d` radians. A turn adds itself, over
    the sine of the angle between SC and NC, to the forward weight, and takes it from the backward.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        angles = np.arccos([day[0, 1] / np.sqrt(day[0, 0] * day[1, 1]) for day in (early, late)])
        sizes = np.array([each.n_pairs for each in intervals])
        signal = sizes @ [each.signal_change for each in intervals] / sizes.sum()
        return 2 * np.array([signal, angles[0] - angles[1]]) / np.sin(angles.mean())


def _log_signal_to_noise(session: Session) -> np.ndarray:
    """For each neuron of the day's array, NaN where it is left out."""
    ratios = np.full(len(session.seen), np.nan)
    tuning, residuals = (np.sqrt(column_variances(part)) for part in session.whole())
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios[session.neurons] = np.log(tuning / residuals)[: len(session.neurons)]
    return np.where(np.isfinite(ratios), ratios, np.nan)


def _divide(instrumented: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    if np.linalg.matrix_rank(instrumented) < 2:
        return np.full((2, 2), np.nan)
    return np.linalg.solve(instrumented, outcome)


def _standard(instrumented: np.ndarray, outcome: np.ndarray, variance: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.where(np.diag(variance) > 0, np.diag(variance), np.nan))
    return _divide(instrumented, outcome) * scale[:, None] / scale


def _halve(
    session: Session, masks: list[np.ndarray], n_halvings: int, rng: np.random.Generator
) -> tuple[np.ndarray, Iterable[np.ndarray]]:
    """A day's mean (measure, pair), and within each mask its (total, agreed) sums."""
    n = len(session.neurons)
    n_pairs = n * (n - 1) // 2
    width = -(-n_pairs // LANES) * LANES
    estimates, mean = np.empty((4, width), np.float32), np.zeros((2, width), np.float32)
    weights = np.zeros((len(masks), width), np.uint8)
    weights[:, :n_pairs] = np.reshape(masks, (len(masks), n_pairs))
    blocks = [a.reshape(len(a), width // LANES, LANES) for a in (estimates, weights, mean)]
    products = np.zeros((len(masks), 4, 4))
    for first, second in session.halves(n_halvings, rng):
        estimates[:, n_pairs:] = np.nan
        for row, part in zip(estimates, (*first, *second), strict=True):
            row[:n_pairs] = pair_correlations(part, n)
        add_halving(*blocks, products)
    products /= 2 * n_halvings
    total = products[:, :2, :2] + products[:, 2:, 2:]
    agreed = products[:, :2, 2:] + products[:, 2:, :2]
    return mean[:, :n_pairs] / (2 * n_halvings), np.stack([total, agreed], axis=1)
