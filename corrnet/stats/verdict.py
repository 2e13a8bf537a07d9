"""Whether one correlation leads the other: the evidence of each mouse, and the rule over mice.

From the correlogram without a shared gain, and for SC to NC, let x = r(S0, N1), y = r(N0, S1),
a = r(S0, S1), b = r(N0, N1), c = r(S, N) on each day, and s = sqrt(1 - c^2). A mouse's covariances
are added over its fields and intervals before any ratio is taken. The rule asks three questions.

    Is there a link?    forward      = (x - c1 a) / s1, which no gain can move
                        other link   = (x - c0 b) / s0
    Has it an arrow?    first arrow  = forward - (y - c0 a) / s0
                        second arrow = other link - (y - c1 b) / s1
    Does SC lead?       leads        = x - c0 and x - c1
                        change       = cov(S1 - S0, N2 - N1), in units of correlation
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from corrnet.errors import InputError
from corrnet.settings import MIN_MICE
from corrnet.stats._means import defined_mean
from corrnet.stats.correlogram import FieldSums, TwoDays, deviations, scaled
from corrnet.stats.measures import DIRECTIONS

VERDICTS = ("undetermined", "none", "coupled", "asymmetric", "directional")
MARGIN = 0.02
GROWTH_CHARGE = 2
USABLE_ERRORS = 2  # a usable mouse's variances are over so many times what chance gives
LINKS = ("forward", "other_link")
ARROW_TERMS = ("first_arrow", "second_arrow")
LEADS = ("lead_over_first_day", "lead_over_later_day")
POOLED = (*LINKS, *ARROW_TERMS, *LEADS, "change")  # of all of a mouse's intervals together
LEFT_OUT = tuple(f"{name}_without_interval" for name in ARROW_TERMS)
TERMS = (*POOLED, "growth", *LEFT_OUT)


class Estimate(NamedTuple):
    """A mean over mice, with its interval."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Judgement(NamedTuple):
    """A verdict and the numbers that decide it. Each is an array if several studies are judged."""

    verdict: np.ndarray
    stopped_by: np.ndarray  # the first step that did not hold, or "" for `directional`
    n_usable: np.ndarray
    level: float  # of the intervals
    estimates: dict[str, Estimate]


def verdict(mice: Sequence[xr.Dataset]) -> dict[str, str]:
    """What the `cross_lag` results of several mice say about each direction.

    Parameters
    ----------
    mice
        One result of `cross_lag` for each mouse. All are judged together, even if their days are
        differently far apart; `analyze` keeps unequal gaps apart.

    Returns
    -------
    dict
        For each direction, one of these. `undetermined`: under three mice, or under half, are
        usable. `none`: no link across days is shown. `coupled`: there is one, as a fixed common
        cause also gives. `asymmetric`: time has an arrow too. `directional`: the target also
        resembles the earlier predictor more than the same day's, and follows its changes, which
        takes three days. Only the last may be called prediction. The methods page has the rule.
    """
    mice = list(mice)
    if not all(map(_is_whole, mice)):
        raise InputError(
            "mice: expected a list with each mouse's whole result of `corrnet.cross_lag`, with its "
            "`evidence` and both directions. Pass the results as its defaults give them."
        )
    n_intervals = max((mouse.sizes["interval"] for mouse in mice), default=1)
    evidence = np.full((len(DIRECTIONS), len(mice), n_intervals, len(TERMS)), np.nan)
    for index, mouse in enumerate(mice):
        if mouse.usable:
            evidence[:, index, : mouse.sizes["interval"]] = mouse.evidence.values
    return dict(zip(DIRECTIONS, judge(evidence).verdict.tolist(), strict=True))


def _is_whole(mouse: object) -> bool:
    return (
        isinstance(mouse, xr.Dataset)
        and "evidence" in mouse
        and mouse.evidence.dims == ("direction", "interval", "term")
        and mouse.direction.values.tolist() == list(DIRECTIONS)
        and mouse.term.values.tolist() == list(TERMS)
    )


def is_usable(intervals: Sequence[TwoDays]) -> bool:
    """Whether a mouse's SC and NC vary over pairs by clearly more than chance gives."""
    n_pairs, crossed, measured = map(np.array, zip(*intervals, strict=True))
    variances, squares = (np.einsum("...ii->...i", each) for each in (crossed, measured))
    n_pairs = n_pairs.clip(1)[:, None]
    shared = variances[:, [1, 1, 3, 3]].clip(0) / n_pairs  # NC makes the pairs' errors alike
    errors = squares * (n_pairs**-0.5 + 2**0.5 * shared)
    return bool((variances.sum(axis=0) > USABLE_ERRORS * np.linalg.norm(errors, axis=0)).all())


def evidence_of(fields: Sequence[FieldSums], members: Sequence[tuple[int, int]]) -> np.ndarray:
    """A mouse's `TERMS` (direction, interval, term), from some (field, first day) intervals.

    Intervals are counted from each field's first, and NaN where they are not among the `members`.
    The `POOLED` terms are the same in each.
    """
    near, triples = np.zeros((max(day for _, day in members) + 1, 4, 4)), np.zeros((3, 4, 4))
    for field, day in members:
        sums = fields[field].without_gain
        near[day] += sums[day, day + 1].covariance
        if (field, day + 1) in members:
            spans = (day, day + 1), (day + 1, day + 2), (day, day + 2)
            triples += [sums[ends].covariance for ends in spans]
    return evidence_from(near, triples)


def evidence_from(near: np.ndarray, triples: np.ndarray) -> np.ndarray:
    """The same from covariances: of each interval, zero if it is absent, and of runs of three days.

    `triples` has those of the first day with the second, the second with the third, and the first
    with the third.
    """
    is_there, total = near.any(axis=(1, 2)), near.sum(axis=0)
    others = total - near * (is_there.sum() > 1)  # an only interval cannot be left out
    first, second, across = scaled(triples)
    evidence = np.full((len(DIRECTIONS), len(near), len(TERMS)), np.nan)
    for source, own in enumerate(evidence):
        terms = _terms(total, source)
        terms["change"] = (first + second - across)[source, 3 - source] - second[0, 1]
        spread = deviations(near)
        terms["growth"] = np.log(spread[:, 3 - source] / spread[:, 1 - source])
        without = _terms(others, source)
        terms |= {name: without[arrow] for name, arrow in zip(LEFT_OUT, ARROW_TERMS, strict=True)}
        for column, name in zip(own.T, TERMS, strict=True):
            column[:] = np.where(is_there, terms[name], np.nan)
    return evidence


def judge(evidence: np.ndarray, n_verdicts: int = 1) -> Judgement:
    """Apply the rule to (..., mouse, interval, `TERMS`); a mouse that is not usable is NaN.

    `n_verdicts` is the number of periods and groups that are judged, which the intervals allow for.
    """
    terms = dict(zip(TERMS, np.moveaxis(evidence, -1, 0), strict=True))
    pooled = {name: defined_mean(terms[name], axis=-1) for name in POOLED}
    level, is_there = 1 - 0.05 / n_verdicts, np.isfinite(terms["forward"])
    found = {name: _over_mice(values, level) for name, values in pooled.items()}
    # A pattern that moves from the predictor into the target makes the target's spread grow.
    growth = _over_mice(np.swapaxes(terms["growth"], -1, -2), 0.95)
    charges = np.where(is_there, GROWTH_CHARGE * np.fmax(growth.low, 0)[..., None, :], np.nan)
    charge = defined_mean(charges, axis=-1)
    found["charged_arrow"] = _weakest(
        [(pooled[name] - charge)[..., None] for name in ARROW_TERMS], level
    )
    found["arrow_without_one_interval"] = _weakest(
        [
            np.where(is_there, terms[without], pooled[name][..., None]) - _without_each(charges)
            for name, without in zip(ARROW_TERMS, LEFT_OUT, strict=True)
        ],
        level,
    )
    n_usable = is_there.any(axis=-1).sum(axis=-1)

    def above(bound: float, *names: str) -> np.ndarray:
        return np.all([found[name].low > bound for name in names], axis=0)

    steps = {
        "too few usable mice": (n_usable >= max(MIN_MICE, evidence.shape[-3] / 2), "undetermined"),
        "forward": (above(MARGIN, "forward"), "none"),
        "arrows": (above(MARGIN, *ARROW_TERMS), "coupled"),
        "growth": (above(MARGIN, "charged_arrow"), "coupled"),
        "one interval": (above(MARGIN, "arrow_without_one_interval"), "coupled"),
        "lead": (above(0, *LEADS), "asymmetric"),
        # A pattern that fades from the predictor while it grows in the target makes this negative.
        "change": (above(0, "change"), "asymmetric"),
    }
    failed = [~holds for holds, _ in steps.values()]
    verdicts = np.select(failed, [otherwise for _, otherwise in steps.values()], "directional")
    return Judgement(verdicts, np.select(failed, list(steps), ""), n_usable, level, found)


def _terms(covariance: np.ndarray, source: int) -> dict[str, np.ndarray]:
    """The links, arrows and leads from covariances (..., 4, 4); `source` 0 is SC."""
    r, target = scaled(covariance), 1 - source
    ahead, behind = r[..., source, 2 + target], r[..., target, 2 + source]
    own, other = r[..., source, 2 + source], r[..., target, 2 + target]
    early, late = r[..., 0, 1], r[..., 2, 3]
    sin_early, sin_late = (np.sqrt(np.where(abs(c) < 1, 1 - c**2, np.nan)) for c in (early, late))
    # No same-day leak of the source into the target moves the first, nor the reverse the second.
    links = (ahead - late * own) / sin_late, (ahead - early * other) / sin_early
    values = (
        links[source],
        links[target],
        links[0] - (behind - early * own) / sin_early,
        links[1] - (behind - late * other) / sin_late,
        ahead - early,
        ahead - late,
    )
    return dict(zip((*LINKS, *ARROW_TERMS, *LEADS), values, strict=True))


def _over_mice(values: np.ndarray, level: float) -> Estimate:
    """Student's interval along the last axis, of the values that are not NaN."""
    n, mean = np.isfinite(values).sum(axis=-1), defined_mean(values, axis=-1)
    freedom = np.where(n >= MIN_MICE, n - 1.0, np.nan)
    error = np.sqrt(defined_mean((values - np.expand_dims(mean, -1)) ** 2, axis=-1) / freedom)
    reach = stdtrit(freedom, (1 + level) / 2) * error
    return Estimate(mean, mean - reach, mean + reach)


def _without_each(values: np.ndarray) -> np.ndarray:
    """Means over the last axis, without each of its values in turn. An only value stays."""
    known = np.isfinite(values)
    dropped = known & (known.sum(axis=-1, keepdims=True) > 1)
    total = np.nansum(values, axis=-1, keepdims=True) - np.where(dropped, values, 0)
    count = known.sum(axis=-1, keepdims=True) - dropped
    return total / np.where(count, count, np.nan)


def _weakest(candidates: list[np.ndarray], level: float) -> Estimate:
    """Of several estimates (..., mouse, candidate), that with the lowest lower end."""
    each = _over_mice(np.swapaxes(np.concatenate(candidates, axis=-1), -1, -2), level)
    lowest = np.expand_dims(np.nan_to_num(each.low, nan=-np.inf).argmin(axis=-1), -1)
    return Estimate(*(np.take_along_axis(part, lowest, -1)[..., 0] for part in each))
