"""How the figures and the report name things and write numbers."""

import math
from collections.abc import Iterable

from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RECORDS, STATISTICS
from corrnet.stats.cross_lag import cross_lag_values

SHORT = {"signal": "SC", "noise": "NC"}
TARGETS = {"next_day": "Next day", "same_day": "Same day"}
PLURALS = {"mouse": "mice", "stimulus": "stimuli"}
MISSING = "\N{EN DASH}"
PUBLISHED_MARK = "†"  # never a star: the pooled tests are not calibrated
STAR = "*"  # only for statistics that the catalog counts as evidence
ALPHA = 0.05


def plural(noun: str) -> str:
    """The plural of a noun."""
    return PLURALS.get(noun, f"{noun}s")


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    Examples
    --------
    >>> counted(1, "mouse"), counted(1200, "neuron")
    ('1 mouse', '1,200 neurons')
    """
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def extent(counts: Iterable[int]) -> str:
    """The lowest and the highest count, or the one value of them all.

    Examples
    --------
    >>> extent([3, 1200, 5]), extent([4, 4])
    ('3 to 1,200', '4')
    """
    ordered = sorted(counts)
    return " to ".join(f"{count:,}" for count in dict.fromkeys(ordered[:1] + ordered[-1:]))


def number(value: float, digits: int = 3) -> str:
    """A value with a true minus sign, or a dash where it is undefined."""
    if not math.isfinite(value):
        return MISSING
    return f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def interval(low: float, high: float, digits: int = 3) -> str:
    """The two ends of an interval, or a dash where there is none."""
    return (
        f"{number(low, digits)} to {number(high, digits)}" if math.isfinite(low + high) else MISSING
    )


def p_value(value: float) -> str:
    """A p-value to two significant digits, or a dash where there is none."""
    if not math.isfinite(value):
        return MISSING
    return "<\N{NO-BREAK SPACE}0.001" if value < 0.001 else f"{value:#.2g}"


def percent(share: float) -> str:
    """A share in percent, with more digits where it is small."""
    if not math.isfinite(share):
        return MISSING
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def confidence(level: float) -> str:
    """The level of an interval.

    Examples
    --------
    >>> confidence(0.95), confidence(1 - 0.05 / 6)
    ('95%', '99.17%')
    """
    return f"{100 * level:.4g}%"


def shortened(label: str, width: int = 16) -> str:
    """A user's label on one line, cut to fit a panel; the CSV keeps it whole.

    The middle goes, because names often differ only at their end.

    Examples
    --------
    >>> shortened("2026_cohort_A_mouse_07")
    '2026_coh…ouse_07'
    """
    label = " ".join(label.split())
    end = (width - 1) // 2
    return label if len(label) <= width else f"{label[: width - 1 - end]}…{label[-end:]}"


def told_apart(labels: list[str], width: int = 16) -> list[str]:
    """Shortened labels, numbered in order if shortening made any two the same."""
    names = [shortened(label, width) for label in labels]
    if len(set(names)) == len(names):
        return names
    return [f"{name} ({index})" for index, name in enumerate(names, 1)]


def listed(items: list[str], most: int = 5) -> str:
    """The first few items, and how many more there are.

    Examples
    --------
    >>> listed(["a", "b", "c"], 2)
    'a; b; and 1 more'
    """
    return "; ".join(items[:most] + [f"and {len(items) - most} more"] * (len(items) > most))


def joined(items: list[str]) -> str:
    """Items as a sentence lists them.

    Examples
    --------
    >>> joined(["a"]), joined(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quoted(labels: Iterable[str]) -> list[str]:
    """Users' labels in quotation marks."""
    return [f"“{label}”" for label in labels]


def in_days(days: float) -> str:
    """A time in days.

    Examples
    --------
    >>> in_days(1.0), in_days(2.5)
    ('1 day', '2.5 days')
    """
    return f"{days:g} day{'' if days == 1 else 's'}"


def in_period(period: str) -> str:
    """A period's name to append to a heading, or nothing where the study names none."""
    return "" if period == "all" else f", period “{period}”"


def verdict_name(verdict: str, persistent: bool) -> str:
    """A verdict as tables and figures give it."""
    return f"{verdict}, persistent" if persistent else verdict


# The statistics that figures and tables show together, with their labels from the catalog.


Names = dict[tuple[str, str], str]  # labels by (statistic, bin), in the order shown


def labelled(keys: Iterable[tuple[str, str]]) -> Names:
    """The label of each (statistic, bin). A stored statistic with no record keeps its name."""
    return {
        (name, bins): (STATISTICS[name].label if name in STATISTICS else name)
        + {"all": "", "non-negative": ", non-negative bins"}.get(bins, f", {bins}")
        for name, bins in keys
    }


def response_unit(analysis: Analysis) -> str:
    """The unit of the responses, which corrnet knows only if it computed ΔF/F for every day."""
    fields = [field.get("reading") or [{}] for field in analysis.provenance["inputs"]]
    return "ΔF/F" if all(day.get("dff") for days in fields for day in days) else "a.u."


# The published statistics that summarise all bins.
OVERALL = labelled(
    [("prediction_index", "all"), ("stability_slope", "all"), ("stability_slope", "non-negative")]
)
EXCESSES = labelled((f"excess_{name}", bins) for name, bins in OVERALL)
WEIGHTS = labelled(
    (each.name, "all") for each in RECORDS if each.values is cross_lag_values and each.is_tested
)
NAMES = WEIGHTS | EXCESSES | OVERALL
