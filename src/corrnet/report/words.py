"""How the figures and the report name things and write numbers."""

import math

SHORT = {"signal": "SC", "noise": "NC"}
ARROWS = {"signal_to_noise": "SC → NC", "noise_to_signal": "NC → SC"}
# The statistics that summarise all bins, by (statistic, bin).
OVERALL = {
    ("prediction_index", "all"): "Prediction index",
    ("stability_slope", "all"): "Stability slope",
    ("stability_slope", "non-negative"): "Stability slope, non-negative bins",
}
PLURALS = {"mouse": "mice", "stimulus": "stimuli"}
MISSING = "\N{EN DASH}"
PUBLISHED_MARK = "†"  # never a star: the pooled tests are not calibrated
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


def number(value: float, digits: int = 3) -> str:
    """A value with a true minus sign, or a dash where it is undefined."""
    if not math.isfinite(value):
        return MISSING
    return f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def interval(low: float, high: float) -> str:
    """The two ends of an interval, or a dash where there is none."""
    return f"{number(low)} to {number(high)}" if math.isfinite(low + high) else MISSING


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


def shortened(label: str, width: int = 16) -> str:
    """A user's label on one line, cut to fit a panel; the CSV keeps it whole."""
    label = " ".join(label.split())
    return label if len(label) <= width else f"{label[: width - 1]}…"
