"""What a paper says, beside what we find."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corrnet.stats.inference import Test

Outcome = Literal[
    "reproduced", "not reproduced", "depends on the seed", "its control passes too", "not testable"
]
MOST = 0.8  # the share of seeds that must agree on an outcome


class Claim(NamedTuple):
    """A row of `claims.csv`.

    Attributes
    ----------
    claim
        What the paper says, in our words.
    measure
        What we measure, and what would reproduce the claim.
    value
        What we found, or why nothing could be found.
    seeds, control_seeds
        In how many seeds the criterion holds, in the experiment and in its control.
    control
        The same experiment without the effect, where the criterion must fail.
    """

    claim: str
    measure: str
    value: str
    outcome: Outcome
    seeds: str = ""
    control: str = ""
    control_seeds: str = ""


def over_seeds(
    claim: str, measure: str, value: str, holds: ArrayLike, control: str, control_holds: ArrayLike
) -> Claim:
    """A claim about a model, from whether its criterion holds in each seed and in each control.

    It is reproduced if it holds in at least 80% of the seeds and fails in as many controls, and
    not reproduced if it fails in at least 80% of the seeds.

    Examples
    --------
    >>> over_seeds("It learns", "error under 0.01", "0.002", [True] * 5, "no learning", [False])[3:]
    ('reproduced', '5 of 5', 'no learning', '0 of 1')
    """
    held, controls = np.asarray(holds, bool), np.asarray(control_holds, bool)
    outcome: Outcome
    if (~held).mean() >= MOST:
        outcome = "not reproduced"
    elif (~controls).mean() < MOST:
        outcome = "its control passes too"
    else:
        outcome = "reproduced" if held.mean() >= MOST else "depends on the seed"
    seeds, control_seeds = (f"{each.sum()} of {each.size}" for each in (held, controls))
    return Claim(claim, measure, value, outcome, seeds, control, control_seeds)


def judged(claim: str, measure: str, values: ArrayLike, holds: object, text: str = "") -> Claim:
    """A claim that is reproduced if `holds`, and cannot be tested if any of `values` is undefined.

    The table shows `text`, or else the values.

    Examples
    --------
    >>> judged("It rises", "slope above 0", [0.25, -1], False)[2:4]
    ('0.250; −1.000', 'not reproduced')
    """  # noqa: RUF002
    numbers = np.ravel(np.asarray(values, float))
    if not numbers.size or not np.isfinite(numbers).all():
        return untestable(claim, measure, "too few values")
    outcome: Outcome = "reproduced" if holds else "not reproduced"
    return Claim(claim, measure, text or "; ".join(map(_number, numbers)), outcome)


def from_tests(claim: str, measure: str, tests: Iterable[Test], holds: object) -> Claim:
    """As `judged`, where the values are estimates with their 95% intervals."""
    values = [(test.estimate, test.ci_low, test.ci_high) for test in tests]
    text = "; ".join("{} ({} to {})".format(*map(_number, each)) for each in values)
    return judged(claim, measure, values, holds, text)


def untestable(claim: str, measure: str, reason: str) -> Claim:
    """A claim that this run can say nothing about."""
    return Claim(claim, measure, reason, "not testable")


def _number(value: float) -> str:
    # A true minus sign, because CSV text that begins with a hyphen is escaped as a formula.
    return f"{value:z.3f}".replace("-", "\N{MINUS SIGN}")
