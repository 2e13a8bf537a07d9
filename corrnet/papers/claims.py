"""What a paper says, beside what we find."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corrnet.stats.inference import Test

Outcome = Literal["reproduced", "not reproduced", "not testable"]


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
    """

    claim: str
    measure: str
    value: str
    outcome: Outcome


def judged(claim: str, measure: str, values: ArrayLike, holds: object, text: str = "") -> Claim:
    """A claim that is reproduced if `holds`, and cannot be tested if any of `values` is undefined.

    The table shows `text`, or else the values.

    Examples
    --------
    >>> judged("It rises", "slope above 0", [0.25, -1], False)[2:]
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
