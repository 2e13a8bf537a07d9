"""The figure of the results under every control, and the forest plot that it is drawn as."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from corrnet.analysis.control_names import (
    CONFIRMED_ONLY,
    LEFT_OUT,
    kind_of,
)
from corrnet.plot._by_mouse import values_of
from corrnet.plot.layout import Drawing, Theme, UnavailableError, UndrawnFigure, letter
from corrnet.plot.published import TOO_FEW, periods_of
from corrnet.plot.registry import report_figure
from corrnet.plot.style import GREY
from corrnet.presenting.rows import (
    controls,
    sharing_a_row,
    starred,
    tally,
    unit,
    unit_values,
    where,
)
from corrnet.presenting.words import STAR, extent, plural, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS

COLUMNS = {
    "prediction_index": "Prediction index",
    "stability_slope": "Stability slope",
    "excess_prediction_index": "Excess index",
}
OF_VERDICTS = {"forward": "Link", "lead_over_first_day": "Lead"}  # columns of `verdicts.csv`
LABEL_WIDTH = 32  # characters


class Row(NamedTuple):
    """A row of a forest plot. Several `controls` are overlaid, and none makes it a heading."""

    label: str
    period: str
    controls: tuple[str, ...] = ("none",)
    group: str = "all"


@report_figure("The results under every control", "controls", folded=True)
def robustness(analysis: Analysis) -> UndrawnFigure:
    """Draw the main statistics and the verdicts under every control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first period is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    periods = periods_of(analysis)
    if not (names := [name for name in controls(analysis) if name != CONFIRMED_ONLY]):  # of drift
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
    return forest_plot(analysis, rows, words)


def forest_plot(analysis: Analysis, rows: list[Row], words: str = "") -> UndrawnFigure:
    """The estimates, intervals and verdict of each row, with `words` added to the caption."""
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
    tests = pd.concat([tests, *_verdict_numbers(verdicts)], ignore_index=True)
    tests = tests.assign(
        starred=starred(tests) & tests["row"].map(lambda y: len(rows[y].controls) == 1)
    )
    noun = unit(analysis)
    intervals = " and 95% intervals" if tests["ci_low"].notna().any() else ""
    if verdicts["level"].max() > 0.951:
        words += " The link and the lead have the verdicts' own, wider intervals."
    caption = f"Estimates{intervals} over {plural(noun)}, with the verdict at the right. {words}"
    return UndrawnFigure(caption.strip(), partial(_draw_forest, analysis, rows, tests, verdicts))


def _verdict_numbers(verdicts: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The link and the lead that the report quotes, in the form of rows of `tests.csv`."""
    for name in verdicts.columns.intersection(list(OF_VERDICTS)):
        columns = {name: "estimate", f"{name}_low": "ci_low", f"{name}_high": "ci_high"}
        columns["n_usable"] = "n"
        if len(rows := verdicts.dropna(subset=name)):
            rows = rows[["period", "control", "group", "direction", "row", *columns]]
            yield rows.rename(columns=columns).assign(statistic=name)


def _draw_forest(
    analysis: Analysis, rows: list[Row], tests: pd.DataFrame, verdicts: pd.DataFrame, theme: Theme
) -> Drawing:
    filled = {y: row for y, row in enumerate(rows) if row.controls}
    values = {y: _values(analysis, row) for y, row in filled.items()}
    computed = {y: _computed(analysis, row.controls[0]) for y, row in filled.items()}
    labels = COLUMNS | OF_VERDICTS
    shown = {name: label for name, label in labels.items() if name in set(tests["statistic"])}
    figure = theme.figure(1.6 + 0.34 * len(rows))
    panels = figure.subplots(len(ARROWS), len(shown), sharex="col", squeeze=False)
    periods = {row.period for row in rows}
    suffix = f", {shortened(rows[0].period)}" if len(periods) == 1 and periods != {"all"} else ""
    for line, direction in zip(panels, ARROWS, strict=True):
        tested = where(tests, direction=direction)
        for axes, (statistic, label) in zip(line, shown.items(), strict=True):
            own = where(tested, statistic=statistic)
            for y, each in values.items():
                if len(x := where(each, direction=direction, statistic=statistic)["value"]):
                    axes.plot(x, [y - 0.28] * len(x), ".", color=theme[direction], ms=2, alpha=0.5)
                    theme.key(f"One {unit(analysis)}", marker=".", markersize=2, alpha=0.5)
            _column(axes, theme, own, direction, reference=len(periods) == 1)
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
        line[0].set_title(ARROWS[direction] + suffix, weight="bold", loc="left")
        for y, own in where(verdicts, direction=direction).groupby("row"):
            place = line[-1].get_yaxis_transform()
            line[-1].annotate(
                tally(own), (1, y), (8, 0), place, "offset points", va="center", size=6
            )
    letter(panels[:, 0])
    theme.legend(figure)
    found = verdicts[["period", "control", "group", "direction", "verdict", "persistent"]]
    return Drawing(figure, tests.merge(found, how="left").sort_values("row", kind="stable"))


def _values(analysis: Analysis, row: Row) -> pd.DataFrame:
    """Each mouse's or field's values in a row. There are none where a mouse is left out."""
    values = where(values_of(analysis, row.controls[0]), period=row.period, bin="all")
    return values if row.group == "all" else where(values, group=row.group)


def _computed(analysis: Analysis, control: str) -> set[str]:
    """The statistics that a control affects. Only these can be marked "not measurable"."""
    values = unit_values(analysis, "none" if kind_of(control) == LEFT_OUT else control)
    return set(values["statistic"].unique())


def _say_no_value(axes: Axes, rows: list[int]) -> None:
    place = axes.get_yaxis_transform()
    for y in rows:
        axes.text(
            0.5, y, "not measurable", transform=place, ha="center", va="center", size=5, color=GREY
        )


def _column(
    axes: Axes, theme: Theme, tests: pd.DataFrame, direction: str, *, reference: bool
) -> None:
    axes.spines["left"].set_visible(False)
    color = theme[direction]
    axes.axvline(0, color="0.75", linewidth=0.6, zorder=0)
    for value in where(tests, control="none", group="all")["estimate"] if reference else ():
        axes.axvline(value, color=theme["other"], linewidth=0.5, linestyle=":", zorder=0)
        theme.key("Main analysis", linewidth=0.5, linestyle=":")
    spans = tests.groupby("row").agg(low=("ci_low", "min"), high=("ci_high", "max")).dropna()
    axes.hlines(spans.index, spans["low"], spans["high"], color=color)
    axes.plot(tests["estimate"], tests["row"], "o", color=color)
    for y in tests[tests["starred"]]["row"]:
        axes.text(1, y + 0.15, STAR, transform=axes.get_yaxis_transform(), ha="right", va="center")
        theme.key(f"{STAR} Corrected p < 0.05")
    axes.margins(x=0.2)
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(lambda x, _: f"{round(x, 9):zg}".replace("-", "\N{MINUS SIGN}"))
