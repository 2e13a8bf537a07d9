"""Whether one correlation leads the other: the evidence of each mouse, and the rule over mice.

From the correlogram of successive days without a shared gain, and for SC to NC, let
x = r(S0, N1), y = r(N0, S1), a = r(S0, S1), b = r(N0, N1), c = r(S, N) on each day, and
s = sqrt(1 - c^2). Then

    forward      = (x - c0 b) / s0^2
    first arrow  = (x - c1 a) / s1 - (y - c0 a) / s0    no same-day leak of SC into NC moves it
    second arrow = (x - c0 b) / s0 - (y - c1 b) / s1    nor this one, a leak of NC into SC
    leads        = x - c0 and x - c1
    reverse lead = the mean of y - c0 and y - c1
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from corrnet.errors import InputError
from corrnet.settings import MIN_MICE
from corrnet.stats._means import defined_mean
from corrnet.stats.correlogram import FieldSums, added, deviations, scaled
from corrnet.stats.measures import DIRECTIONS

VERDICTS = ("undetermined", "none", "coupled", "asymmetric", "directional")
MARGIN = 0.02
GROWTH_CHARGE = 2
ARROWS = ("first_arrow", "second_arrow")
LEADS = ("lead_over_first_day", "lead_over_later_day")
WITHOUT_MODES = tuple(f"{name}_without_modes" for name in ("forward", *ARROWS))
TERMS = ("forward", *ARROWS, *LEADS, "growth", *WITHOUT_MODES, "reverse_lead")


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
        resembles the earlier predictor more than the same day's. Only the last may be called
        prediction. The methods page has the rule.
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
    )


def evidence_of(fields: Sequence[FieldSums], members: Sequence[tuple[int, int]]) -> np.ndarray:
    """A mouse's `TERMS` (direction, interval, term), from some (field, first day) intervals.

    Intervals are counted from each field's first, and NaN where they are not among the `members`.
    """
    covariances = np.full((3, max(day for _, day in members) + 1, 4, 4), np.nan)
    for interval in {day for _, day in members}:
        own = [fields[field].for_verdict for field, day in members if day == interval]
        for index, kind in enumerate(zip(*own, strict=True)):
            sums = added(each[interval, interval + 1] for each in kind)
            covariances[index, interval] = sums.covariance
    main, restored, reduced = np.stack([_terms(covariances, source) for source in (0, 1)], axis=1)
    # Removing the gain fakes a lead in a field of few neurons. It may add no more than the margin.
    leads = [TERMS.index(name) for name in LEADS]
    main[..., leads] = np.minimum(main[..., leads], restored[..., leads] + MARGIN)
    reverse = main[::-1][..., leads].mean(axis=-1, keepdims=True)
    return np.concatenate([main, reduced[..., : len(WITHOUT_MODES)], reverse], axis=-1)


def judge(evidence: np.ndarray, n_verdicts: int = 1) -> Judgement:
    """Apply the rule to (..., mouse, interval, `TERMS`); a mouse that is not usable is NaN.

    `n_verdicts` is the number of periods and groups that are judged, which the intervals allow for.
    """
    terms, level = (
        dict(zip(TERMS, np.moveaxis(evidence, -1, 0), strict=True)),
        1 - 0.05 / n_verdicts,
    )
    found = {name: _over_mice(defined_mean(terms[name], axis=-1), level) for name in TERMS}
    # A pattern that moves from the predictor into the target makes the target's spread grow.
    growth = _over_mice(np.swapaxes(terms["growth"], -1, -2), 0.95)
    # A lone interval cannot be left out, so it is charged the growth's mean, not its lower end.
    is_alone = np.isfinite(terms["growth"]).sum(axis=-1).max(axis=-1, initial=0)[..., None] == 1
    surest = np.where(is_alone | np.isnan(growth.low), growth.mean, growth.low)
    charge = GROWTH_CHARGE * np.fmax(surest, 0)
    charged = [terms[name] - charge[..., None, :] for name in ARROWS]
    found["charged_arrow"] = _weakest(
        [defined_mean(each, axis=-1)[..., None, :] for each in charged], level
    )
    found["arrow_without_one_interval"] = _weakest(list(map(_without_each, charged)), level)
    n_usable = np.isfinite(terms["forward"]).any(axis=-1).sum(axis=-1)

    def above(bound: float, *names: str) -> np.ndarray:
        return np.all([found[name].low > bound for name in names], axis=0)

    steps = {
        "too few usable mice": (n_usable >= max(MIN_MICE, evidence.shape[-3] / 2), "undetermined"),
        "forward": (above(MARGIN, "forward"), "none"),
        "arrows": (above(MARGIN, *ARROWS), "coupled"),
        "growth": (above(MARGIN, "charged_arrow"), "coupled"),
        "one interval": (above(MARGIN, "arrow_without_one_interval"), "coupled"),
        "noise modes": (above(0, WITHOUT_MODES[0]) & above(MARGIN, *WITHOUT_MODES[1:]), "coupled"),
        "lead": (above(0, *LEADS), "asymmetric"),
        # If each seems to lead the other, the same day's match is too low, and shows no lead.
        "reverse lead": (found["reverse_lead"].mean < 0, "asymmetric"),
    }
    failed = [~holds for holds, _ in steps.values()]
    verdicts = np.select(failed, [otherwise for _, otherwise in steps.values()], "directional")
    return Judgement(verdicts, np.select(failed, list(steps), ""), n_usable, level, found)


def _terms(covariance: np.ndarray, source: int) -> np.ndarray:
    """The first six `TERMS`, on a last axis, from covariances (..., 4, 4); `source` 0 is SC."""
    r, spread = scaled(covariance), deviations(covariance)
    predictor, target = source, 1 - source
    ahead, behind = r[..., predictor, 2 + target], r[..., target, 2 + predictor]
    own, other = r[..., predictor, 2 + predictor], r[..., target, 2 + target]
    early, late = r[..., 0, 1], r[..., 2, 3]
    sin_early, sin_late = (np.sqrt(np.where(abs(c) < 1, 1 - c**2, np.nan)) for c in (early, late))
    terms = [
        (ahead - early * other) / sin_early**2,
        (ahead - late * own) / sin_late - (behind - early * own) / sin_early,
        (ahead - early * other) / sin_early - (behind - late * other) / sin_late,
        ahead - early,
        ahead - late,
        np.log(spread[..., 2 + target] / spread[..., target]),
    ]
    return np.stack(terms, axis=-1)


def _over_mice(values: np.ndarray, level: float) -> Estimate:
    """Student's interval along the last axis, of the values that are not NaN."""
    n, mean = np.isfinite(values).sum(axis=-1), defined_mean(values, axis=-1)
    freedom = np.where(n >= MIN_MICE, n - 1.0, np.nan)
    error = np.sqrt(defined_mean((values - np.expand_dims(mean, -1)) ** 2, axis=-1) / freedom)
    reach = stdtrit(freedom, (1 + level) / 2) * error
    return Estimate(mean, mean - reach, mean + reach)


def _without_each(values: np.ndarray) -> np.ndarray:
    """Means (..., interval left out, mouse) of (..., mouse, interval). An only interval stays."""
    known = np.isfinite(values)
    dropped = known & (known.sum(axis=-1, keepdims=True) > 1)
    total = np.nansum(values, axis=-1, keepdims=True) - np.where(dropped, values, 0)
    count = known.sum(axis=-1, keepdims=True) - dropped
    return np.swapaxes(total / np.where(count, count, np.nan), -1, -2)


def _weakest(candidates: list[np.ndarray], level: float) -> Estimate:
    """Of several estimates (..., candidate, mouse), that with the lowest lower end."""
    each = _over_mice(np.concatenate(candidates, axis=-2), level)
    lowest = np.expand_dims(np.nan_to_num(each.low, nan=-np.inf).argmin(axis=-1), -1)
    return Estimate(*(np.take_along_axis(part, lowest, -1)[..., 0] for part in each))
