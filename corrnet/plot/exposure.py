"""The exposure experiment: each mouse's score, with the interval over mice."""

import pandas as pd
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
    UnavailableError,
    grid,
    render,
    wrapped,
)
from corrnet.presenting.rows import groups, main_periods, unit, unit_tests, where
from corrnet.presenting.words import told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import STATISTICS


def exposure(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw how far NC moved toward the SC of the exposed stimuli, in each mouse.

    Parameters
    ----------
    analysis
        Made with the setting `exposure`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def exposure_tests(analysis: Analysis) -> pd.DataFrame:
    """Each period's score against zero, in all mice and in each group."""
    tests = pd.concat(
        unit_tests(analysis, statistic="exposure", against="zero", group=group)
        for group in ("all", *groups(analysis))
    )
    return tests[tests["period"].isin(main_periods(analysis))]


def plan(analysis: Analysis) -> Plan:
    """The score by period, in a panel for all mice and one for each group."""
    if not analysis.settings.exposure:
        raise UnavailableError("This figure needs an analysis made with the setting `exposure`.")
    periods, noun, tests = main_periods(analysis), unit(analysis), exposure_tests(analysis)
    values = where(values_of(analysis), statistic="exposure")
    values = values[values["period"].isin(periods)]

    def panel(group: str, title: str) -> Panel | None:
        own = values if group == "all" else where(values, group=group)
        tested = where(tests, group=group)

        def draw(axes: Axes, look: Look) -> None:
            columns(axes, look, (own, tested), ("period", periods), "signal_to_noise", noun)
            period_axis(axes, periods, 20)
            axes.set_title(f"{title} ({count_of(own, tested, 'period', noun)})")
            axes.set_ylabel(STATISTICS["exposure"].label)

        return Panel(table_of(own, tested, noun), draw, scale="score") if len(own) else None

    names = groups(analysis)
    panels = wrapped(map(panel, ["all", *names], ["All", *told_apart(names)]))
    caption = (
        "Above zero, NC on the probe stimuli moved toward the earlier SC of the exposed stimuli, "
        f"more than toward that of the withheld ones. Each dot is a {noun}."
    )
    if len(tests) > 1 and tests["ci_low"].notna().any():
        caption += " The intervals are not corrected for their number."
    return grid(panels, "The exposure score needs two sessions in one period.", caption, height=2)
