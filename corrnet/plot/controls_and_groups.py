"""Forest plots: the headline statistics under each control, or in each subset of the data."""

from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.control_names import (
    LEFT_OUT,
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    kind_of,
    subject_of,
)
from corrnet.plot._panels import Drawing, letter, new_figure
from corrnet.plot._style import COLORS, GREY, INK
from corrnet.plot._table_rows import (
    controls,
    groups,
    main_periods,
    sharing_a_row,
    starred,
    tally,
    unit,
    unit_values,
    where,
)
from corrnet.plot._words import ARROWS, STAR, shortened
from corrnet.results.analysis import Analysis

COLUMNS = {
    "prediction_index": "Index",
    "stability_slope": "Slope",
    "excess_prediction_index": "Excess index",
    "cross_lag": "Forward weight",
    "cross_lag_arrow": "Arrow",
}
LABEL_WIDTH = 32


class Row(NamedTuple):
    """A line of the plot; it overlays its `controls` if it has several."""

    label: str
    period: str
    controls: tuple[str, ...] = ("none",)
    group: str = "all"


def draw_robustness(analysis: Analysis) -> Drawing | None:
    """The first period under every control."""
    names, periods = controls(analysis), main_periods(analysis)
    if not names or not periods:
        return None
    shared = sharing_a_row(names)
    rows = [Row(f"main analysis ({analysis.settings.resampling})", periods[0])]
    rows += [Row(shortened(n, LABEL_WIDTH), periods[0], (n,)) for n in names if n not in shared]
    if shared:
        rows.append(Row(f"without each of {len(shared)} mice", periods[0], shared))
    return _forest(analysis, rows)


def draw_groups(analysis: Analysis) -> Drawing | None:
    """Each group of mice in each period."""
    rows = [
        Row(_label(analysis, group, period), period, group=group)
        for period in main_periods(analysis)
        for group in groups(analysis)
    ]
    return _forest(analysis, rows)


def draw_pair_classes(analysis: Analysis) -> Drawing | None:
    """Each class of pairs in each period."""
    return _subsets(analysis, PAIR_CLASSES, "all pairs")


def draw_stimulus_subsets(analysis: Analysis) -> Drawing | None:
    """Each subset of stimuli in each period."""
    return _subsets(analysis, STIMULUS_SUBSETS, "main analysis")


def _subsets(analysis: Analysis, kind: str, whole: str) -> Drawing | None:
    names = {name: subject_of(name) for name in controls(analysis, kind)}
    rows = [
        Row(_label(analysis, label, period), period, (name,))
        for period in main_periods(analysis)
        for name, label in ({"none": whole} | names).items()
    ]
    return _forest(analysis, rows) if names else None


def _label(analysis: Analysis, name: str, period: str) -> str:
    start = f"{shortened(period, 10)}: " if len(main_periods(analysis)) > 1 else ""
    return start + shortened(name, LABEL_WIDTH)


def _forest(analysis: Analysis, rows: list[Row]) -> Drawing | None:
    tests = where(analysis.tests, unit=unit(analysis), against="zero", bin="all")
    tests = tests[tests["statistic"].isin(COLUMNS)]
    key = ["period", "control", "group"]
    places = pd.DataFrame(
        [(r.period, c, r.group, y) for y, r in enumerate(rows) for c in r.controls],
        columns=[*key, "row"],
    )
    if places.empty or tests.empty or (tests := tests.merge(places)).empty:
        return None
    verdicts = analysis.tables["verdicts"].merge(places)
    tests = tests.assign(
        starred=starred(tests) & tests["row"].map(lambda y: len(rows[y].controls) == 1)
    )
    computed = [_computed(analysis, row.controls[0]) for row in rows]
    figure = new_figure(1.3 + 0.3 * len(rows))
    panels = figure.subplots(len(ARROWS), len(COLUMNS))
    periods = {row.period for row in rows}
    suffix = f", {shortened(rows[0].period)}" if len(periods) == 1 and periods != {"all"} else ""
    for line, direction in zip(panels, ARROWS, strict=True):
        for axes, (statistic, label) in zip(line, COLUMNS.items(), strict=True):
            own = where(tests, direction=direction, statistic=statistic)
            _column(axes, own, COLORS[direction], reference=len(periods) == 1)
            wanted = {y for y, statistics in enumerate(computed) if statistic in statistics}
            _say_no_value(axes, sorted(wanted - set(own["row"])))
            axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5), yticks=[])
        line[0].set_yticks(range(len(rows)), [row.label for row in rows])
        line[0].tick_params(axis="y", length=0)
        line[len(line) // 2].set_title(ARROWS[direction] + suffix, weight="bold")
        for y, own in where(verdicts, direction=direction).groupby("row"):
            place = line[-1].get_yaxis_transform()
            line[-1].annotate(
                tally(own), (1, y), (8, 0), place, "offset points", va="center", size=6
            )
    letter(panels[:, 0])
    found = verdicts[[*key, "direction", "verdict", "persistent"]]
    return Drawing(figure, tests.merge(found, how="left").sort_values("row", kind="stable"))


def _computed(analysis: Analysis, control: str) -> set[str]:
    """The statistics that a control affects, so that a missing value differs from a blank."""
    values = unit_values(analysis, "none" if kind_of(control) == LEFT_OUT else control)
    return set(values["statistic"].unique())


def _say_no_value(axes: Axes, rows: list[int]) -> None:
    place = axes.get_yaxis_transform()
    for y in rows:
        axes.text(0.5, y, "no value", transform=place, ha="center", va="center", size=5, color=GREY)


def _column(axes: Axes, tests: pd.DataFrame, color: str, *, reference: bool) -> None:
    axes.spines["left"].set_visible(False)
    if tests.empty:
        axes.set_xticks([])
        return
    axes.axvline(0, color="0.75", linewidth=0.6, zorder=0)
    for value in where(tests, control="none", group="all")["estimate"] if reference else ():
        axes.axvline(value, color=INK, linewidth=0.5, linestyle=":", zorder=0)
    spans = tests.groupby("row").agg(low=("ci_low", "min"), high=("ci_high", "max")).dropna()
    axes.hlines(spans.index, spans["low"], spans["high"], color=color)
    axes.plot(tests["estimate"], tests["row"], "o", color=color)
    for y in tests[tests["starred"]]["row"]:
        axes.text(1, y + 0.15, STAR, transform=axes.get_yaxis_transform(), ha="right", va="center")
    axes.margins(x=0.2)
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(lambda x, _: f"{round(x, 9):zg}".replace("-", "\N{MINUS SIGN}"))
