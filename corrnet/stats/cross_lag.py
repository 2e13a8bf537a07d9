"""Cross-lag weights: each day's correlations regressed on the day before's, free of their noise.

They are read from the correlogram. With C the 2 x 2 covariance of (SC, NC) on the first day, and A
their covariance with the next day's, both added over intervals and fields,

    forward = C^-1 A, standardised

Backward is the same with the days reversed. Persistent uses only what the day before shares with
the first day, so that an artefact of one day drops out.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr

from corrnet._keywords import BlockKeywords
from corrnet.errors import InputError
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import Responses, controlled_days, only
from corrnet.stats.correlogram import FieldSums, added
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import gaps, interval_name
from corrnet.stats.subject import Subject, Value
from corrnet.stats.verdict import TERMS, evidence_of, is_usable
from corrnet.study import label_of


class Weights(NamedTuple):
    """Standardised weights, each indexed [from, to], and whether they can be trusted.

    The two shifts measure trends across days: in the signal-to-noise ratio, and in how alike SC and
    NC are. Each is as much as that trend could add to forward less backward.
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
    evidence: bool = True,
    successive_noise: bool = False,
    **controls: Unpack[BlockKeywords],
) -> xr.Dataset:
    """The weight of one correlation on the other's next value, without measurement noise.

    The next day's (SC, NC) are regressed on this day's, over pairs and intervals, with one half of
    the trials as the instrument for the other. The halves are those of `correlogram`.

    Parameters
    ----------
    responses
        As for `correlations`, with two days or more and equal gaps, unless `pool_gaps` is set.
    n_halvings, n_resamples
        How often the trials are split into halves, 10 by default. Here every resample is a
        halving, so give either name.
    pool_gaps
        Pool intervals of different lengths.
    evidence
        Also give what `verdict` needs.
    successive_noise
        As for `correlogram`.
    **controls
        Those of `correlations` that choose cells, pairs and trials, and `block_size`: a larger
        field is split into equal random blocks, and neurons are paired within those.

    Returns
    -------
    xarray.Dataset
        Standardised weights by `direction`: `forward`; `backward`, with time reversed; and
        `persistent`, with the day before as the instrument (NaN under three days). `usable` says
        whether SC and NC clearly exceed their measurement noise, and `agreement` is the least share
        of variance that the halves have in common. `signal_shift` and `alignment_shift` are as
        much as trends across days could add to forward less backward. `evidence` (direction,
        interval, term) is what `verdict` needs to combine several mice; a term that pools the
        intervals is repeated in each.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> weights = cross_lag(synthetic.responses()).sel(direction="signal_to_noise")
    >>> bool(weights.forward > weights.backward)
    True
    """
    field = controlled_days(
        responses,
        n_halvings,
        n_resamples,
        **only(BlockKeywords, controls),
        pool_gaps=pool_gaps,
        successive_noise=successive_noise,
        max_lag=2,
        center="mean",
    )
    apart = gaps(field.days)
    if np.ptp(apart) and not field.settings.pool_gaps:
        raise InputError(
            f"responses: the days are {apart.tolist()} apart, and the weights pool intervals. "
            "Select days with equal gaps, or pass pool_gaps=True."
        )
    sums, members = [FieldSums(field)], [(0, day) for day in range(len(apart))]
    variables = {
        name: ("direction", value[[0, 1], [1, 0]]) if np.ndim(value) else value
        for name, value in weights_of(sums, members)._asdict().items()
    }
    coords = {"direction": list(DIRECTIONS)}
    if evidence:
        variables["evidence"] = ("direction", "interval", "term"), evidence_of(sums, members)
        intervals = [interval_name(*ends) for ends in pairwise(field.days)]
        coords |= {"interval": intervals, "term": list(TERMS)}
    return xr.Dataset(variables, coords, label_of(field.data))


def cross_lag_values(subject: Subject) -> Iterator[Value]:
    """A unit's weights; `cross_lag` is forward, and its arrow is that less backward."""
    for intervals in subject.interval_sets:
        weights = weights_of(subject.sums, intervals.members)
        n_pairs = sum(subject.sums[f].as_recorded[d, d + 1].n_pairs for f, d in intervals.members)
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


def weights_of(fields: Sequence[FieldSums], members: Sequence[tuple[int, int]]) -> Weights:
    """The weights of some (field, first day) intervals.

    `persistent` uses those intervals that follow another of them.
    """
    parts = [fields[field].as_recorded[day, day + 1] for field, day in members]
    _, covariance, measured = added(parts)
    early, late, across = covariance[:2, :2], covariance[2:, 2:], covariance[:2, 2:]
    before = np.zeros((2, 2, 2))
    for field, day in members:
        if (field, day - 1) in members:
            both = [fields[field].as_recorded[day - 1, end] for end in (day, day + 1)]
            # Fewer cells are tracked over two intervals, so each is taken as a mean over pairs.
            fewest = min(each.n_pairs for each in both)
            before += [each.covariance[:2, 2:] * fewest / max(each.n_pairs, 1) for each in both]
    shared = _divide(measured[:2, :2], early)
    agreement = np.linalg.eigvals(shared).real.min() if np.isfinite(shared).all() else np.nan
    forward, backward = _standard(early, across, early), _standard(late, across.T, late)
    changes = [
        _signal_change(*fields[field].signal_to_noise[day : day + 2]) for field, day in members
    ]
    shifts = _shifts(changes, np.array([each.n_pairs for each in parts]), early, late)
    usable = is_usable([fields[field].without_gain[day, day + 1] for field, day in members])
    persistent = _standard(before[0], before[1], early)
    return Weights(forward, backward, persistent, shifts[0], shifts[1], agreement, usable)


def _signal_change(first: np.ndarray, later: np.ndarray) -> float:
    return float(np.nan_to_num(defined_mean(later - first, axis=0)))


def _shifts(
    changes: list[float], sizes: np.ndarray, early: np.ndarray, late: np.ndarray
) -> np.ndarray:
    """How large an arrow of time the recording's own trends could fake.

    As vectors over pairs, SC and NC are each a mixture of fixed patterns. Changing the patterns'
    amplitudes by a log ratio `d` turns a mixture by at most `d` radians. A turn adds itself, over
    the sine of the angle between SC and NC, to the forward weight, and takes it from the backward.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        angles = np.arccos([day[0, 1] / np.sqrt(day[0, 0] * day[1, 1]) for day in (early, late)])
        signal = sizes @ changes / sizes.sum()
        return 2 * np.array([signal, angles[0] - angles[1]]) / np.sin(angles.mean())


def _divide(instrumented: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    if np.linalg.matrix_rank(instrumented) < 2:
        return np.full((2, 2), np.nan)
    return np.linalg.solve(instrumented, outcome)


def _standard(instrumented: np.ndarray, outcome: np.ndarray, variance: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.where(np.diag(variance) > 0, np.diag(variance), np.nan))
    return _divide(instrumented, outcome) * scale[:, None] / scale
