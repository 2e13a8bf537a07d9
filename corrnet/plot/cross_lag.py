"""Each mouse's cross-lag weights, with the interval over mice."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._by_mouse import (
    columns,
    count_of,
    table_of,
    values_of,
)
from corrnet.plot._panels import period_axis
from corrnet.plot._plan import (
    Colors,
    Look,
    Panel,
    Plan,
    Size,
    grid,
    render,
)
from corrnet.presenting.rows import main_periods, unit, unit_tests, where
from corrnet.presenting.words import WEIGHTS
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS, DIRECTIONS

WORDS = {
    "cross_lag": "The standardised weight of one correlation on the other in the next session.",
    "cross_lag_backward": "The weight with the days reversed.",
    "cross_lag_arrow": "Forward minus backward; a trend in the recording can move it.",
    "cross_lag_persistent": "The forward weight, using only what two earlier sessions share.",
}


def cross_lag(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the weight of each correlation on the other across days, in each usable mouse.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """A column for each weight, and a row for each direction."""
    periods, noun = main_periods(analysis), unit(analysis)
    values, tests = (
        where(rows[rows["period"].isin(periods)], bin="all")
        for rows in (values_of(analysis), unit_tests(analysis, against="zero"))
    )

    def panel(direction: str, statistic: str, label: str) -> Panel | None:
        own, tested = (
            where(rows, statistic=statistic, direction=direction) for rows in (values, tests)
        )

        def draw(axes: Axes, look: Look) -> None:
            columns(axes, look, (own, tested), ("period", periods), direction, noun)
            period_axis(axes, periods, 16)
            count = count_of(own, tested, "period", noun)
            axes.set(ylabel=label, title=f"{ARROWS[direction]} ({count})")

        words = WORDS.get(statistic, "")
        return Panel(table_of(own, tested, noun), draw, words, "weight") if len(own) else None

    return grid(
        [[panel(each, name, label) for (name, _), label in WEIGHTS.items()] for each in DIRECTIONS],
        "Cross-lag weights need two sessions in one period, in each of which the correlations from "
        "two halves of the trials agree. This study has none.",
        f"Each dot is a usable {noun}.",
    )
