"""What the report's sections are made of: findings, paragraphs and tables.

A finding is a row of `tests.csv` that a sentence quotes, and its test decides the sentence's words.
Paragraphs and tables hold plain text, which the page's template escapes.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from corrnet.analysis.control_names import CONFIRMED_ONLY, LEFT_OUT, kind_of
from corrnet.presenting.rows import controls, unit, unit_values, where
from corrnet.presenting.words import ALPHA, MISSING, counted, number
from corrnet.results.analysis import Analysis
from corrnet.stats.decay import GAP
from corrnet.stats.periods import period_names
from corrnet.study import field_of_view

Form = Callable[[float], str]
MAX_DIGITS = 6
CONTROLS = {
    "resampling: halves": "with trials split into halves",
    "resampling: bootstrap": "with a bootstrap of trials",
    "resampling: none": "without resampling",
    "covariates regressed out": "with the recorded covariates regressed out",
    "population mean regressed out": "with the population's mean response regressed out",
    "previous trial regressed out": "with what lingers from the trial before regressed out",
    "responsive neurons only": "with only the neurons whose responses differed between stimuli",
}


def control_words(name: str) -> str:
    """How a control repeats the analysis."""
    return CONTROLS.get(name, f"with {name.replace(' apart', ' position units apart')}")


def significant(value: float, digits: int = 2) -> str:
    """A value of any size, to a few significant digits.

    Examples
    --------
    >>> significant(0.000123), significant(25.4)
    ('0.00012', '25')
    """
    exponent = math.floor(math.log10(abs(value))) if value else 0
    return number(value, max(digits - 1 - exponent, 0))


def decimal(value: float) -> str:
    """A correlation, to three decimal places."""
    return number(value)


def points(share: float) -> str:
    """A share in percentage points."""
    size = abs(share)
    return number(100 * share, 0 if size >= 0.1 else 1 if size >= 0.001 else 2)


def in_percent(share: float) -> str:
    """A share of either sign in percent."""
    return f"{points(share)}%"


def with_interval(value: float, low: float, high: float, form: Form = decimal) -> list[str]:
    """A value and its interval's ends, all to the digits that the interval's width calls for.

    Examples
    --------
    >>> with_interval(0.228, 0.224, 0.232, in_percent)
    ['22.8%', '22.4%', '23.2%']
    >>> with_interval(0.02, -0.00004, 0.04)
    ['0.020', '0.000', '0.040']
    """
    if form not in (decimal, points, in_percent) or not 0 < high - low < math.inf:
        return [MISSING if math.isnan(each) else form(each) for each in (value, low, high)]
    scale, fewest = (1, 3) if form is decimal else (100, int(max(-low, high) < 0.1))
    # The interval then spans at least three steps of the last digit.
    needed = math.ceil(-math.log10(scale * (high - low) / 3))
    digits, sign = min(max(needed, fewest), MAX_DIGITS), "%" * (form is in_percent)
    return [number(scale * each, digits) + sign for each in (value, low, high)]


class Finding(NamedTuple):
    """A row of `tests.csv`, counted from 0. Its 95% interval is NaN if there was no test."""

    row: int
    statistic: str
    value: float
    low: float
    high: float
    p: float  # corrected
    sample: str = ""  # how many animals, if not all
    caution: str = ""  # a clause that must stand in any sentence that states it

    @classmethod
    def of(cls, test: Any, sample: str = "") -> "Finding":
        """The finding in a row of `tests.csv`."""
        numbers = test.estimate, test.ci_low, test.ci_high, test.p_bonferroni
        return cls(test.Index, test.statistic, *numbers, sample)

    @property
    def is_tested(self) -> bool:
        """Whether enough animals gave a value for a test."""
        return math.isfinite(self.low + self.p)

    @property
    def sign(self) -> int:
        """1 or -1 if it is clearly above or below zero, and otherwise 0."""
        return (1 if self.value > 0 else -1) if self.is_tested and self.p < ALPHA else 0

    def text(self, form: Form = decimal, unit: str = "") -> str:
        """The value, with its interval in brackets and any caution."""
        value, low, high = with_interval(self.value, self.low, self.high, form)
        notes = [f"{low} to {high}" if self.is_tested else "untested"]
        if self.is_tested and not self.sign and self.low * self.high > 0:
            notes.append("unclear after multiple-test correction")
        brackets = "; ".join(filter(None, [*notes, self.sample]))
        return f"{value}{unit} ({brackets})" + f", but {self.caution}" * bool(self.caution)

    def choose(self, above: str, below: str, unclear: str, untested: str) -> str:
        """Pick the wording that matches the test's outcome."""
        return {1: above, -1: below, 0: unclear if self.is_tested else untested}[self.sign]


class Findings:
    """One period's overall estimates in the main analysis."""

    def __init__(self, analysis: Analysis, period: str) -> None:
        self.period, self._unit = period, unit(analysis)
        self._analysis, self._values = analysis, where(unit_values(analysis), period=period)
        self._n_units = n_mice(analysis) if self._unit == "mouse" else n_sites(analysis)
        key = {"unit": self._unit, "group": "all", "against": "zero", "bin": "all"}
        rows = where(analysis.tests, period=period, **key).itertuples()
        self._tests = {(row.statistic, row.direction, row.control): row for row in rows}

    def get(self, statistic: str, direction: str = "none") -> Finding | None:
        """A statistic's finding, or None if no animal has a value."""
        if not (row := self._tests.get((statistic, direction, "none"))):
            return None
        is_part = 0 < row.n < self._n_units
        return Finding.of(row, f"{int(row.n)} of {counted(self._n_units, self._unit)}" * is_part)

    def checked(self, statistic: str) -> Finding | None:
        """Like `get`, with a caution if a clear finding is lost under some control."""
        if not ((found := self.get(statistic)) and found.sign):
            return found
        failed = []
        for control in (name for name in controls(self._analysis) if name != CONFIRMED_ONLY):
            row = self._tests.get((statistic, "none", control))
            if row is None:  # nothing was left to measure, unless the control does not cover it
                values = where(unit_values(self._analysis, control), statistic=statistic)
                failed += [control] * (len(where(values, period=self.period)) > 0)
            elif Finding.of(row).sign != found.sign:
                failed.append(control)
        left_out = [name for name in failed if kind_of(name) == LEFT_OUT]
        ways = [control_words(name) for name in failed if name not in left_out]
        ways += left_out if len(left_out) < 3 else [f"without any one of {len(left_out)} mice"]
        return found._replace(caution=f"this is not clear {', or '.join(ways)}" * bool(ways))

    def is_confirmed(self, statistics: Iterable[str]) -> bool:
        """Whether any is still above zero on confirmed cells, or that control was not run.

        It repeats a finding that has already been corrected, so its own p is not.
        """
        if CONFIRMED_ONLY not in controls(self._analysis):
            return True
        rows = (self._tests.get((name, "none", CONFIRMED_ONLY)) for name in statistics)
        return any(row and row.estimate > 0 and row.p < ALPHA for row in rows)

    def mean(self, statistic: str) -> float:
        """The mean over animals of a statistic that is not tested."""
        rows = where(self._values, statistic=statistic, bin="all")
        units = [
            rows["mouse"],
            *([rows["field"].map(field_of_view)] if self._unit == "field" else []),
        ]
        return float(rows["value"].groupby(units).mean().mean())

    def longest_gap(self, curve: str) -> float:
        """The most days between two sessions that a curve compares."""
        bins = where(self._values, statistic=curve)["bin"]
        return max((float(label.removeprefix(GAP)) for label in bins), default=0)


def n_mice(analysis: Analysis) -> int:
    """How many mice the study has."""
    return analysis.tables["fields"]["mouse"].nunique()


def n_sites(analysis: Analysis) -> int:
    """How many fields of view the study has; one recorded in several conditions counts once."""
    fields = analysis.tables["fields"]
    return len(set(zip(fields["mouse"], fields["field"].map(field_of_view), strict=True)))


def recorded_periods(analysis: Analysis) -> list[str]:
    """The periods that hold a session, baseline first. One may hold no interval."""
    days, spans = analysis.tables["quality"]["day"], analysis.settings.periods
    return [
        name
        for name in period_names(analysis.settings)
        if not spans or days.between(*spans[name]).any()
    ]


def period_lead(period: str) -> str:
    """The lead of a paragraph about one period, or nothing where the study names none."""
    return "" if period == "all" else f"Period “{period}”."


class Link(NamedTuple):
    """A link to a place on the page (`#name`), or to a file in the results folder."""

    text: str
    target: str


class Paragraph(NamedTuple):
    """Running text, with a bold `lead`. The `style` `caution` or `note` sets it apart.

    A `minor` paragraph starts folded. `findings` are those that its sentences state, and
    `verdicts` the (period, direction, column) of those from `verdicts.csv`. In the answer, the
    page links them to their rows, and to the `figure` that shows them if their own does not.
    """

    text: str
    style: str = "plain"
    lead: str = ""
    minor: bool = False
    findings: Sequence[Finding] = ()
    verdicts: Sequence[tuple[str, str, str]] = ()
    figure: str = ""
    links: Sequence[Link] = ()


class Table(NamedTuple):
    """Formatted cells; the first `n_labels` columns hold words and the rest numbers.

    A `minor` table starts folded, as a long one does. `files` hold its numbers in full, and the
    section's usual file does if none is named. `anchors` name its rows, for links.
    """

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    minor: bool = False
    files: Sequence[str] = ()
    anchors: Sequence[str] = ()

    def without_empty_columns(self) -> "Table":
        """The table with only the columns in which some row has a value."""
        kept = [i for i in range(len(self.columns)) if any(row[i] != MISSING for row in self.rows)]
        return self._replace(
            columns=[self.columns[index] for index in kept],
            rows=[[row[index] for index in kept] for row in self.rows],
            n_labels=sum(index < self.n_labels for index in kept),
        )


Block = Paragraph | Table


def folded(blocks: Iterable[Block], when: bool = True) -> Iterator[Block]:
    """The blocks, marked to start folded."""
    return (block._replace(minor=True) if when else block for block in blocks)


def has_values(analysis: Analysis, *statistics: str) -> bool:
    """Whether any mouse has a value of any of these statistics in the main analysis."""
    values = analysis.mice
    own = values[values["statistic"].isin(statistics)]
    return bool(where(own, control="none")["value"].count())
