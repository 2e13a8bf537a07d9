"""Each animal's cross-lag weights, index and slopes, with the interval over animals."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet.plot._labels import OVERALL, WEIGHTS, Names
from corrnet.plot._panels import (
    Drawing,
    legend_below,
    letter,
    mark,
    new_figure,
    period_axis,
    say_empty,
    stack,
    star_key,
    zero_line,
)
from corrnet.plot._style import COLORS, INK
from corrnet.plot._table_rows import (
    main_periods,
    overall,
    starred,
    unit,
    unit_tests,
    unit_values,
    where,
)
from corrnet.plot._words import ARROWS, STAR, counted, extent, plural
from corrnet.results.analysis import Analysis


def draw_mice(analysis: Analysis) -> Drawing | None:
    """The published statistics of each mouse, or of each field with under 3 mice."""
    return _draw(analysis, OVERALL)


def draw_cross_lag(analysis: Analysis) -> Drawing | None:
    """The cross-lag weights of each usable mouse, or field with under 3 mice."""
    return _draw(analysis, WEIGHTS)


def _draw(analysis: Analysis, names: Names) -> Drawing | None:
    periods, name = main_periods(analysis), unit(analysis)
    values = overall(unit_values(analysis), names).dropna(subset="value")
    tests = overall(unit_tests(analysis, against="zero"), names)
    values, tests = (table[table["period"].isin(periods)] for table in (values, tests))
    if values.empty and tests.empty:
        return None
    height = 3.1 if len(periods) > 1 else 2.6  # with room for the names of periods
    figure, parts = new_figure(height), {}
    panels = figure.subplots(1, len(names))
    for axes, panel, ((statistic, bins), label) in zip(panels, "ABCD", names.items(), strict=False):
        own, estimates = (where(table, statistic=statistic, bin=bins) for table in (values, tests))
        parts[panel] = pd.concat([own.assign(row=name), estimates.assign(row="estimate")])
        axes.set_ylabel(label)
        if own.empty and estimates.empty:
            lasting = statistic == "cross_lag_persistent"
            say_empty(axes, "Needs 3 days\nin a period" if lasting else "Too few pairs")
        else:
            _panel(axes, own, estimates, periods)
    if names is WEIGHTS:
        panels[0].set_title(_usable(analysis, periods), size=6)
    letter(panels)
    dots = {
        f"{ARROWS[direction]}, one {name}": Line2D([], [], color=color, marker="o", linestyle="")
        for direction, color in COLORS.items()
    }
    summary = f"Estimate and 95% interval over {plural(name)}"
    if tests["ci_low"].isna().all():
        summary = "Estimate"
    key = dots | {summary: Line2D([], [], color=INK, marker="D")}
    legend_below(figure, key | (star_key() if names is WEIGHTS else {}))
    return Drawing(figure, stack(parts))


def _usable(analysis: Analysis, periods: list[str]) -> str:
    rows = where(unit_values(analysis), statistic="cross_lag", direction="signal_to_noise")
    counts = rows[rows["period"].isin(periods)].groupby("period")["value"].agg(["count", "size"])
    return f"{extent(counts['count'])} of {counted(counts['size'].max(), unit(analysis))} usable"


def _panel(axes: Axes, values: pd.DataFrame, tests: pd.DataFrame, periods: list[str]) -> None:
    zero_line(axes)
    offsets = dict(zip(COLORS, (-0.22, 0.22), strict=True))
    for (direction, period), own in values.groupby(["direction", "period"]):
        # An even spread, unlike random jitter, is the same on every run.
        spread = np.linspace(-0.13, 0.03, len(own) + 2)[1:-1]
        x, y = periods.index(period) + offsets[direction] + spread, own["value"].to_numpy()
        sns.scatterplot(x=x, y=y, color=COLORS[direction], s=12, linewidth=0, alpha=0.8, ax=axes)
    for row in tests.itertuples():
        middle = periods.index(row.period) + offsets[row.direction] + 0.08
        axes.plot([middle, middle], [row.ci_low, row.ci_high], color=INK)
        axes.plot(middle, row.estimate, "D", color=INK)
    if (passed := tests[starred(tests)]).size:
        places = passed["period"].map(periods.index) + passed["direction"].map(offsets) + 0.08
        mark(axes, places.to_numpy(), STAR)
    if len(periods) > 1:
        period_axis(axes, periods, 16)
    else:
        axes.set_xticks(list(offsets.values()), [ARROWS[direction] for direction in offsets])
        axes.set_xlim(-0.5, 0.5)
