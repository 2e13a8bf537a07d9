"""The exposure experiment: each animal's score, with the interval over animals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet.plot._panels import (
    Drawing,
    legend_below,
    letter,
    new_figure,
    period_axis,
    stack,
    zero_line,
)
from corrnet.plot._style import COLORS, INK, WIDTH
from corrnet.plot._table_rows import groups, main_periods, unit, unit_tests, unit_values, where
from corrnet.plot._words import plural, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import STATISTICS

COLOR = COLORS["signal_to_noise"]
MAX_COLUMNS = 4


def exposure_tests(analysis: Analysis) -> pd.DataFrame:
    """Each period's score against zero, in all mice and in each group."""
    tests = pd.concat(
        unit_tests(analysis, statistic="exposure", against="zero", group=group)
        for group in ("all", *groups(analysis))
    )
    return tests[tests["period"].isin(main_periods(analysis))]


def draw_exposure(analysis: Analysis) -> Drawing | None:
    """The score by period, in a panel for all mice and one for each group."""
    if not analysis.settings.exposure or (tests := exposure_tests(analysis)).empty:
        return None
    periods, name, shown = main_periods(analysis), unit(analysis), ["all", *groups(analysis)]
    values = where(unit_values(analysis), statistic="exposure").dropna(subset="value")
    values = values[values["period"].isin(periods)]
    n_rows, n_columns = -(-len(shown) // MAX_COLUMNS), min(len(shown), MAX_COLUMNS)
    figure, parts = new_figure(0.4 + 2.2 * n_rows, min(WIDTH, 2 + 1.7 * n_columns)), {}
    panels = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False).ravel()
    titles = ["All mice", *told_apart(shown[1:])]
    for axes, group, title in zip(panels, shown, titles, strict=False):
        mice = analysis.mice if group == "all" else where(analysis.mice, group=group)
        own, estimates = values[values["mouse"].isin(mice["mouse"])], where(tests, group=group)
        _panel(axes, own, estimates, periods)
        axes.set_title(title)
        parts[title] = pd.concat([own.assign(row=name), estimates.assign(row="estimate")])
    for axes in panels[::n_columns]:
        axes.set_ylabel(STATISTICS["exposure"].label)
    for axes in panels[len(shown) :]:
        axes.remove()
    if len(shown) > 1:
        letter(panels[: len(shown)])
    has_interval = tests["ci_low"].notna().any()
    summary = f"Mean and 95% interval over {plural(name)}" if has_interval else "Mean"
    dot = Line2D([], [], color=COLOR, marker="o", linestyle="")
    legend_below(figure, {f"One {name}": dot, summary: Line2D([], [], color=INK, marker="D")})
    return Drawing(figure, stack(parts))


def _panel(axes: Axes, values: pd.DataFrame, tests: pd.DataFrame, periods: list[str]) -> None:
    zero_line(axes)
    for period, own in values.groupby("period"):
        x = periods.index(period) + np.linspace(-0.25, 0.05, len(own) + 2)[1:-1]
        axes.scatter(x, own["value"], color=COLOR, s=12, linewidth=0, alpha=0.8)
    for row in tests.itertuples():
        place = periods.index(row.period) + 0.15
        axes.plot([place, place], [row.ci_low, row.ci_high], color=INK)
        axes.plot(place, row.estimate, "D", color=INK)
    period_axis(axes, periods, 16)
    if periods == ["all"]:
        axes.set_xticks([])
