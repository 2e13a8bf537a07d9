"""Forest plots: the headline statistics under each control, or in each subset of the data."""

from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.analysis.control_names import (
    LEFT_OUT,
    PAIR_CLASSES,
    STIMULUS_SUBSETS,
    kind_of,
    subject_of,
)
from corrnet.plot._by_mouse import values_of
from corrnet.plot._panels import Drawing, letter
from corrnet.plot._plan import (
    Colors,
    Look,
    Plan,
    Size,
    UnavailableError,
    render,
)
from corrnet.plot._published import TOO_FEW, periods_of
from corrnet.plot._style import GREY
from corrnet.presenting.rows import (
    controls,
    main_periods,
    sharing_a_row,
    starred,
    tally,
    unit,
    unit_values,
    where,
)
from corrnet.presenting.rows import groups as group_names
from corrnet.presenting.words import STAR, extent, plural, shortened, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS

COLUMNS = {
    "prediction_index": "Prediction index",
    "stability_slope": "Stability slope",
    "excess_prediction_index": "Excess index",
    "cross_lag": "Forward weight",
    "cross_lag_arrow": "Arrow",
}
LABEL_WIDTH, SUBSET_WIDTH = 32, 40  # a class of pairs holds two of the user's names


class Row(NamedTuple):
    """A line of the plot; it overlays its `controls` if it has several.

    One without any is a heading.
    """

    label: str
    period: str
    controls: tuple[str, ...] = ("none",)
    group: str = "all"


def robustness(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the main statistics and the verdicts under every control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first period is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_robustness, analysis, size, colors)


def groups(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the main statistics and the verdicts in each group of mice.

    Parameters
    ----------
    analysis
        Of a study with groups, and two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_groups, analysis, size, colors)


def pair_classes(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the main statistics and the verdicts in each class of pairs.

    Parameters
    ----------
    analysis
        Made with the setting `pair_label`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_pair_classes, analysis, size, colors)


def stimulus_subsets(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw the main statistics and the verdicts for each subset of stimuli.

    Parameters
    ----------
    analysis
        Made with the setting `stimulus_subsets`.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan_stimulus_subsets, analysis, size, colors)


def plan_robustness(analysis: Analysis) -> Plan:
    """The first period under every control."""
    periods = periods_of(analysis)
    if not (names := controls(analysis)):
        raise UnavailableError("No control was run. Analyse the study with `robustness=True`.")
    shared = sharing_a_row(names)
    rows = [Row(f"main analysis ({analysis.settings.resampling})", periods[0])]
    rows += [Row(shortened(n, LABEL_WIDTH), periods[0], (n,)) for n in names if n not in shared]
    if shared:
        rows.append(Row(f"without each of {len(shared)} mice", periods[0], shared))
    words = "A place is blank where the control cannot affect the statistic."
    if shared:
        words += (
            " The last row shows the estimate without each mouse, and the span of their intervals."
        )
    return _forest(analysis, rows, words)


def plan_groups(analysis: Analysis) -> Plan:
    """Each group of mice in each period."""
    if not group_names(analysis):
        raise UnavailableError("The study has no groups of mice. Name them in a column `group`.")
    rows = [Row(group, "", group=group) for group in group_names(analysis)]
    return _forest(analysis, _in_each_period(analysis, rows))


def plan_pair_classes(analysis: Analysis) -> Plan:
    """Each class of pairs in each period."""
    return _subsets(analysis, PAIR_CLASSES, "all pairs", "`pair_label`")


def plan_stimulus_subsets(analysis: Analysis) -> Plan:
    """Each subset of stimuli in each period."""
    words = "NC comes from the named stimuli, and SC always from all."
    return _subsets(analysis, STIMULUS_SUBSETS, "main analysis", "`stimulus_subsets`", words)


def _subsets(analysis: Analysis, kind: str, whole: str, setting: str, words: str = "") -> Plan:
    names = {name: subject_of(name) for name in controls(analysis, kind)}
    if not names:
        raise UnavailableError(f"This figure needs an analysis made with the setting {setting}.")
    rows = [Row(label, "", (name,)) for name, label in ({"none": whole} | names).items()]
    return _forest(analysis, _in_each_period(analysis, rows), words)


def _in_each_period(analysis: Analysis, rows: list[Row]) -> list[Row]:
    """These rows for every period, under its name if there are several."""
    labels, repeated = told_apart([row.label for row in rows], SUBSET_WIDTH), []
    for period in periods_of(analysis):
        if len(main_periods(analysis)) > 1:
            repeated.append(Row(shortened(period, LABEL_WIDTH), period, controls=()))
        for row, label in zip(rows, labels, strict=True):
            repeated.append(row._replace(label=label, period=period))
    return repeated


def _forest(analysis: Analysis, rows: list[Row], words: str = "") -> Plan:
    tests = where(analysis.tests, unit=unit(analysis), against="zero", bin="all")
    tests = tests[tests["statistic"].isin(COLUMNS)]
    key = ["period", "control", "group"]
    places = pd.DataFrame(
        [(r.period, c, r.group, y) for y, r in enumerate(rows) for c in r.controls],
        columns=[*key, "row"],
    )
    if places.empty or tests.empty or (tests := tests.merge(places)).empty:
        raise UnavailableError(TOO_FEW)
    verdicts = analysis.tables["verdicts"].merge(places)
    tests = tests.assign(
        starred=starred(tests) & tests["row"].map(lambda y: len(rows[y].controls) == 1)
    )
    noun = unit(analysis)
    intervals = " and 95% intervals" if tests["ci_low"].notna().any() else ""
    caption = f"Estimates{intervals} over {plural(noun)}, with the verdict at the right. {words}"
    return Plan(caption.strip(), partial(_draw, analysis, rows, tests, verdicts))


def _draw(
    analysis: Analysis, rows: list[Row], tests: pd.DataFrame, verdicts: pd.DataFrame, look: Look
) -> Drawing:
    filled = {y: row for y, row in enumerate(rows) if row.controls}
    values = {y: _values(analysis, row) for y, row in filled.items()}
    computed = {y: _computed(analysis, row.controls[0]) for y, row in filled.items()}
    shown = {name: label for name, label in COLUMNS.items() if name in set(tests["statistic"])}
    figure = look.figure(1.6 + 0.34 * len(rows))
    panels = figure.subplots(len(ARROWS), len(shown), sharex="col", squeeze=False)
    periods = {row.period for row in rows}
    suffix = f", {shortened(rows[0].period)}" if len(periods) == 1 and periods != {"all"} else ""
    for line, direction in zip(panels, ARROWS, strict=True):
        tested = where(tests, direction=direction)
        for axes, (statistic, label) in zip(line, shown.items(), strict=True):
            own = where(tested, statistic=statistic)
            for y, each in values.items():
                if len(x := where(each, direction=direction, statistic=statistic)["value"]):
                    axes.plot(x, [y - 0.28] * len(x), ".", color=look[direction], ms=2, alpha=0.5)
                    look.key(f"One {unit(analysis)}", marker=".", markersize=2, alpha=0.5)
            _column(axes, look, own, direction, reference=len(periods) == 1)
            wanted = {y for y, statistics in computed.items() if statistic in statistics}
            _say_no_value(axes, sorted(wanted - set(own["row"])))
            axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.6), yticks=[])
            axes.tick_params(labelbottom=True)
        counts = {y: f", n = {extent(n.astype(int))}" for y, n in tested.groupby("row")["n"]}
        line[0].set_yticks(
            range(len(rows)), [r.label + counts.get(y, "") for y, r in enumerate(rows)]
        )
        line[0].tick_params(axis="y", length=0)
        for row, text in zip(rows, line[0].get_yticklabels(), strict=True):
            text.set_fontweight("normal" if row.controls else "bold")
        line[len(line) // 2].set_title(ARROWS[direction] + suffix, weight="bold")
        for y, own in where(verdicts, direction=direction).groupby("row"):
            place = line[-1].get_yaxis_transform()
            line[-1].annotate(
                tally(own), (1, y), (8, 0), place, "offset points", va="center", size=6
            )
    letter(panels[:, 0])
    look.legend(figure)
    found = verdicts[["period", "control", "group", "direction", "verdict", "persistent"]]
    return Drawing(figure, tests.merge(found, how="left").sort_values("row", kind="stable"))


def _values(analysis: Analysis, row: Row) -> pd.DataFrame:
    """The units' values in a row; one that leaves a mouse out has none of its own."""
    values = where(values_of(analysis, row.controls[0]), period=row.period, bin="all")
    return values if row.group == "all" else where(values, group=row.group)


def _computed(analysis: Analysis, control: str) -> set[str]:
    """The statistics that a control affects, so that a missing value differs from a blank."""
    values = unit_values(analysis, "none" if kind_of(control) == LEFT_OUT else control)
    return set(values["statistic"].unique())


def _say_no_value(axes: Axes, rows: list[int]) -> None:
    place = axes.get_yaxis_transform()
    for y in rows:
        axes.text(
            0.5, y, "not measurable", transform=place, ha="center", va="center", size=5, color=GREY
        )


def _column(
    axes: Axes, look: Look, tests: pd.DataFrame, direction: str, *, reference: bool
) -> None:
    axes.spines["left"].set_visible(False)
    color = look[direction]
    axes.axvline(0, color="0.75", linewidth=0.6, zorder=0)
    for value in where(tests, control="none", group="all")["estimate"] if reference else ():
        axes.axvline(value, color=look["other"], linewidth=0.5, linestyle=":", zorder=0)
        look.key("Main analysis", linewidth=0.5, linestyle=":")
    spans = tests.groupby("row").agg(low=("ci_low", "min"), high=("ci_high", "max")).dropna()
    axes.hlines(spans.index, spans["low"], spans["high"], color=color)
    axes.plot(tests["estimate"], tests["row"], "o", color=color)
    for y in tests[tests["starred"]]["row"]:
        axes.text(1, y + 0.15, STAR, transform=axes.get_yaxis_transform(), ha="right", va="center")
        look.key(f"{STAR} Corrected p < 0.05")
    axes.margins(x=0.2)
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(lambda x, _: f"{round(x, 9):zg}".replace("-", "\N{MINUS SIGN}"))
