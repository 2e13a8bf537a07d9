"""Levels and classes of trial side by side, with a line through the values of each mouse."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.control_names import LEVELS, TRIAL_CLASSES, in_order, subject_of
from corrnet.plot._panels import Drawing, bin_axis, letter, new_figure, zero_line
from corrnet.plot._style import COLORS, GREY, INK
from corrnet.plot._table_rows import controls, starred, unit, unit_values, where
from corrnet.plot._words import ARROWS, STAR, shortened, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import STATISTICS
from corrnet.stats.periods import period_names
from corrnet.study import site_of

SHOWN = (
    *("mean_signal_correlation", "mean_noise_correlation", "signal_noise_correlation"),
    *("noise_distance_slope", "decoding_accuracy", "decoding_decay"),
    *("drift_rate_tuning_curve", "drift_rate_population_vector", "cross_lag"),
)
PANELS_IN_A_ROW = 4


def draw_levels(analysis: Analysis) -> Drawing | None:
    """Each mouse in each level of the columns that `compare` names."""
    return _paired(analysis, LEVELS)


def draw_trial_classes(analysis: Analysis) -> Drawing | None:
    """Each mouse in each class of trial."""
    return _paired(analysis, TRIAL_CLASSES)


def _paired(analysis: Analysis, kind: str) -> Drawing | None:
    if not (names := in_order(controls(analysis, kind))):
        return None
    values = where(pd.concat(unit_values(analysis, name) for name in names), bin="all")
    periods = period_names(analysis.settings)
    values = values[values["statistic"].isin(SHOWN) & values["period"].isin(periods)]
    if (values := values.dropna(subset="value")).empty:
        return None
    sites = values["field"].map(site_of) if unit(analysis) == "field" else ""
    key = ["statistic", "direction", "period"]
    values = values.assign(field=sites)[[*key, "control", "mouse", "field", "value"]]
    panels = sorted(
        values.groupby(key), key=lambda each: (SHOWN.index(each[0][0]), periods.index(each[0][2]))
    )
    n_rows = ceil(len(panels) / PANELS_IN_A_ROW)
    figure = new_figure(0.3 + 1.9 * n_rows)
    tests = where(analysis.tests, unit=unit(analysis), group="all", bin="all")
    scales: dict[str, Axes] = {}
    for place, ((statistic, direction, period), own) in enumerate(panels, 1):
        axes = figure.add_subplot(n_rows, PANELS_IN_A_ROW, place, sharey=scales.get(statistic))
        scales[statistic] = axes
        contrasts = where(tests, statistic=statistic, direction=direction, period=period)
        _panel(axes, own, names, COLORS.get(direction, INK))
        _stars(axes, contrasts[contrasts["against"].isin(names)], names)
        title = [ARROWS.get(direction), shortened(period) if len(periods) > 1 else None]
        axes.set(ylabel=STATISTICS[statistic].label, title=", ".join(filter(None, title)))
    letter(figure.axes)
    return Drawing(figure, values.reset_index(drop=True))


def _panel(axes: Axes, values: pd.DataFrame, names: list[str], color: str) -> None:
    units = values.pivot_table("value", ["mouse", "field"], "control").reindex(columns=names)
    for row in units.to_numpy():
        axes.plot(np.flatnonzero(~np.isnan(row)), row[~np.isnan(row)], "o-", color=GREY, lw=0.5)
    axes.plot(units.mean().to_numpy(), "_", color=color, markersize=14, markeredgewidth=1.5)
    zero_line(axes)
    labels = told_apart([subject_of(name) for name in names], 24)
    bin_axis(axes, labels, "")
    axes.set_xticks(range(len(labels)), labels)  # every one, where bins would be thinned


def _stars(axes: Axes, contrasts: pd.DataFrame, names: list[str]) -> None:
    """A starred bar for each level that differs from the first."""
    axes.margins(y=0.25)
    first = where(contrasts[starred(contrasts)], against=names[0])
    for rank, name in enumerate(first["control"]):
        y, end, place = 0.97 - 0.04 * rank, names.index(name), axes.get_xaxis_transform()
        axes.plot([0, end], [y, y], color=INK, linewidth=0.5, transform=place)
        axes.text(end + 0.05, y, STAR, transform=place, va="center")
