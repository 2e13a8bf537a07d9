"""Figs. 2 to 5 of Eppler et al., with each panel beside its same-day control."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from corrnet._kernels.bins import bin_names
from corrnet.plot._by_mouse import (
    Columns,
    Curve,
    dots,
    estimates,
    how_many,
    pooled_lags,
    values_of,
)
from corrnet.plot._pair_bins import (
    VIEWS,
    bin_colors,
    density,
    filled_means,
    followed,
    pair_cells,
    share_lines,
)
from corrnet.plot.layout import (
    Panel,
    Theme,
    UnavailableError,
    UndrawnFigure,
    bin_axis,
    day_axis,
    grid,
    zero_line,
)
from corrnet.plot.registry import report_figure
from corrnet.plot.style import MARKERS
from corrnet.presenting.rows import main_periods, pooled_curves, unit, unit_tests, where
from corrnet.presenting.words import PUBLISHED_MARK, SHORT, counted, shortened, told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS, DIRECTIONS
from corrnet.stats.periods import gaps

PUBLISHED, CONTROL = "as published", "control"
CONTROL_NOTE = "Each control also measures again within the same day."
TIMES = {"same_day": "Same day", "next_day": "Next session"}
NO_INTERVAL = "This figure follows pairs across days, but no field has two sessions in one period."
TOO_FEW = "This figure needs bins with at least `min_pairs` pairs of neurons in two sessions."


class Quantity(NamedTuple):
    """A statistic, the label of its axis, and the caption's words for it."""

    statistic: str
    label: str
    words: str


def periods_of(analysis: Analysis) -> list[str]:
    """The periods with two sessions or more. Without any, the figure is unavailable."""
    if not (periods := main_periods(analysis)):
        raise UnavailableError(NO_INTERVAL)
    return periods


class DirectionPanels:
    """Makes the panels of one direction, such as SC → NC, from its rows of the tables."""

    def __init__(self, analysis: Analysis, name: str, periods: Sequence[str]) -> None:
        self.name, self.noun = name, unit(analysis)
        self.predictor, self.target = (SHORT[measure] for measure in DIRECTIONS[name])
        self.bins = bin_names(analysis.settings.bins)
        self.pooled, self.values, self.tests = (
            rows[rows["period"].isin(periods) & (rows["direction"] == name)]
            for rows in (
                pd.concat(pooled_curves(analysis, period) for period in periods),
                values_of(analysis),
                unit_tests(analysis, against="zero"),
            )
        )

    def title(self, kind: str, detail: str) -> str:
        """A panel's title: the direction and `kind`, with `detail` on a second line."""
        return f"{ARROWS[self.name]}, {kind}\n{detail}"

    def by_bin(self, quantity: Quantity, binned: str) -> list[Panel | None]:
        """Two panels of a statistic in each bin of `binned`: as published, and its control."""
        places = {name: index for index, name in enumerate(self.bins)}
        pooled = where(self.pooled, statistic=quantity.statistic)
        pooled = pooled.assign(x=pooled["bin"].map(places)).dropna(subset="x").sort_values("x")
        values = self.values.assign(x=self.values["bin"].map(places)).dropna(subset="x")
        curves = {
            time: Curve(rows, self.noun)
            for time in TIMES
            if len(rows := where(values, statistic=f"{time}_{quantity.statistic}"))
        }

        def finish(axes: Axes, title: str) -> None:
            zero_line(axes)
            bin_axis(axes, self.bins, f"{binned} bin at the start")
            axes.set(ylabel=quantity.label, title=title)

        def published(axes: Axes, theme: Theme) -> None:
            _against_shuffles(axes, theme, pooled, self.name)
            finish(axes, self.title(PUBLISHED, "pairs pooled, ± SD"))

        def control(axes: Axes, theme: Theme) -> None:
            for time, curve in curves.items():
                curve.draw(axes, theme, *self._style(theme, time))
            finish(axes, self.title(CONTROL, [*curves.values()][-1].count))

        both = [curve.table for curve in curves.values()]
        return [
            Panel(pooled, published, quantity.words, quantity.label) if len(pooled) else None,
            Panel(pd.concat(both), control, quantity.words, quantity.label) if both else None,
        ]

    def overall(
        self, quantity: Quantity, by: str, names: dict[str, str], **only: str
    ) -> list[Panel | None]:
        """Two panels of each mouse's value: as published, and its control.

        `names` maps the values of the column `by` to their labels along the x axis, and `only`
        selects rows by other columns.
        """
        order = list(names)

        def columns(prefix: str) -> Columns:
            key = only | {"statistic": prefix + quantity.statistic}
            values, tests = where(self.values, **key), where(self.tests, **key)
            return Columns(values, tests, by, order, self.noun)

        own, excess = columns(""), columns("excess_")
        paired = pd.concat(columns(f"{time}_").values for time in TIMES)

        def finish(axes: Axes, kind: str, shown: Columns) -> None:
            title = self.title(kind, shown.count)
            axes.set(ylabel=quantity.label, title=title, xlim=(-0.5, len(order) - 0.5))
            if by == "period":
                bin_axis(axes, list(names.values()), "")
            else:
                axes.set_xticks(range(len(order)), names.values())

        def published(axes: Axes, theme: Theme) -> None:
            own.draw(axes, theme, self.name)
            finish(axes, PUBLISHED, own)

        def control(axes: Axes, theme: Theme) -> None:
            zero_line(axes)
            for x, name in enumerate(order):
                self._pairs(axes, theme, x, paired[paired[by] == name])
                each = excess.values["value"][excess.values[by] == name]
                dots(axes, theme, x + 0.17, each, "other", self.noun)
            places = (order.index(name) + 0.35 for name in excess.tests[by])
            estimates(axes, theme, places, excess.tests)
            finish(axes, CONTROL, excess)
            if len(order) == 1:
                axes.set_xticks([-0.35, -0.05, 0.27], ["Same\nday", "Next\nsession", "Excess"])

        both = Columns(pd.concat([paired, excess.values]), excess.tests, by, order, self.noun)
        return [
            Panel(listed.table, draw, quantity.words, quantity.label)
            if len(shown.values) or len(shown.tests)
            else None
            for draw, shown, listed in ((published, own, own), (control, excess, both))
        ]

    def _pairs(self, axes: Axes, theme: Theme, x: int, rows: pd.DataFrame) -> None:
        """Each unit's same-day value, joined to its value in the next session."""
        wide = rows.pivot_table("value", "unit", "statistic").sort_index(axis=1, ascending=False)
        if wide.shape[1] == len(TIMES):
            places = [x - 0.35, x - 0.05]
            axes.plot(places, wide.T.to_numpy(), color=theme["control"], linewidth=0.4)
            for time, place, (_, values) in zip(TIMES, places, wide.items(), strict=True):
                meaning, style = self._style(theme, time)
                axes.plot([place] * len(values), values, style[0], color=theme[meaning], ms=2)

    def _style(self, theme: Theme, time: str) -> tuple[str, str]:
        if time == "same_day":
            theme.key(TIMES[time], "control", marker="s")
            return "control", "s-"
        theme.key(f"{TIMES[time]}, {ARROWS[self.name]}", self.name, marker="o")
        return self.name, "o-"


def in_first_period(periods: list[str]) -> str:
    """A caption's sentence that names the period shown, if the study names any."""
    return (
        ""
        if periods[0] == "all"
        else f"Statistics are of the period “{shortened(periods[0], 40)}”."
    )


def _against_shuffles(axes: Axes, theme: Theme, rows: pd.DataFrame, direction: str) -> None:
    x, offset = rows["x"].to_numpy(float), 0.15  # so that equal values do not hide each other
    shuffled = rows["label_shuffle_mean"], rows["label_shuffle_sd"]
    axes.errorbar(x + offset, *shuffled, color=theme["control"], marker="o", mfc="white", ls=":")
    axes.errorbar(
        x, rows["bootstrap_mean"], rows["bootstrap_sd"], color=theme[direction], marker="o"
    )
    theme.key("Labels shuffled", "control", marker="o", mfc="white", linestyle=":")
    if rows["trial_shuffle"].notna().any():
        axes.plot(x - offset, rows["trial_shuffle"], "x", color=theme["control"], mew=0.7)
        theme.key("Trials shuffled", "control", marker="x", mew=0.7)
    theme.marks(axes, x[np.asarray(rows["marked"], bool)], PUBLISHED_MARK)


SPREAD = (
    "Pairs are binned at the start of the first interval; each line shows "
    "where a bin's pairs lie later."
)
MEANS = "Each bin's mean ± SEM over pairs. Within a day, only measurement noise moves them."
DAYS = "The distribution on each day; later days are darker."
ORDER = "How well pairs keep their order between two sessions."
CEILING = (
    "The ceiling compares two halves of one day's trials. With half the trials in each, it can be "
    "lower than an unchanged network would give."
)


@report_figure("How correlations change (Eppler et al., Fig. 2)", "published", folded=True)
def volatility(analysis: Analysis) -> UndrawnFigure:
    """Draw Fig. 2 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    if "transitions" not in analysis.tables:
        raise UnavailableError(NO_INTERVAL)
    rows: list[list[Panel | None]] = [[], [], []]
    for measure, short in SHORT.items():
        for kind in PUBLISHED, CONTROL:
            sums, cells = (
                pair_cells(analysis, name, VIEWS[measure], control=kind == CONTROL)
                for name in ("subgroups", "transitions")
            )
            means, title = filled_means(analysis, sums, ["bin"]), f"{short}, {kind}"
            cells = where(cells[cells["bin"].isin(means["bin"])], when="later")
            rows[0].append(_spread(analysis, cells, short, title))
            rows[1].append(followed(analysis, means, "bin", title, f"Mean {short}", MEANS))
        rows[2] += [_each_day(analysis, measure), _against_gap(analysis, measure)]
    if not any(rows[0]):
        raise UnavailableError(TOO_FEW)
    has_ceiling = any(each and (each.table["x"] == 0).any() for each in rows[2][1::2])
    return grid(rows, TOO_FEW, CEILING if has_ceiling else "")


def _spread(analysis: Analysis, cells: pd.DataFrame, short: str, title: str) -> Panel | None:
    if "target" in cells:
        cells = where(cells, target="same_day")

    def draw(axes: Axes, theme: Theme) -> None:
        share_lines(axes, cells, "bin", bin_colors(analysis, theme, cells["bin"]))
        when = "same day" if "target" in cells else f"day {cells['next_day'].iloc[0]:g}"
        axes.set(title=title, xlabel=f"{short}, {when}", ylabel="Share of the bin's pairs")

    return Panel(cells, draw, SPREAD, f"spread of {short}") if len(cells) else None


def _each_day(analysis: Analysis, measure: str) -> Panel | None:
    cells = where(analysis.tables["distributions"], measure=measure)
    days = sorted(cells["day"].unique())

    def draw(axes: Axes, theme: Theme) -> None:
        shades = (to_rgba(theme[measure], alpha) for alpha in np.linspace(0.25, 1, len(days)))
        share_lines(axes, cells, "day", dict(zip(days, shades, strict=True)))
        axes.set(title=f"Days {days[0]:g} to {days[-1]:g}", xlabel=SHORT[measure])
        axes.set_ylabel("Share of pairs")

    return Panel(cells, draw, DAYS) if days else None


def _against_gap(analysis: Analysis, measure: str) -> Panel | None:
    rows = where(analysis.tables["volatility"], measure=measure).dropna(subset="spearman")
    rows = rows.assign(x=gaps(rows[["day", "next_day"]]).ravel(), value=rows["spearman"])
    rows = rows.groupby(["measure", "mouse", "x"], as_index=False)[["value"]].mean()
    rows = rows.assign(unit=rows["mouse"])
    if (later := rows[rows["x"] > 0]).empty:
        return None
    curves = {measure: Curve(later, "mouse", pooled_lags(later["x"]))}
    if len(same_day := where(rows, x=0)):
        curves["control"] = Curve(same_day, "mouse")

    def draw(axes: Axes, theme: Theme) -> None:
        curves[measure].draw(axes, theme, measure)
        if ceiling := curves.get("control"):
            ceiling.draw(axes, theme, "control", "s")
            axes.axhline(ceiling.means["value"].iloc[0], color=theme["control"], ls="--", lw=0.6)
            theme.key("Same-day ceiling", "control", marker="s", linestyle="--")
        day_axis(axes, rows["x"], "Days between sessions")
        axes.set(ylabel="Spearman correlation", ylim=(min(0, axes.get_ylim()[0]), 1))
        axes.set_title(f"{SHORT[measure]} ({curves[measure].count})")

    return Panel(pd.concat(each.table for each in curves.values()), draw, ORDER, "order")


SUBGROUPS = "Pairs alike in one correlation, split by the other (mean ± SEM; first interval)."
INDEX_BY_BIN = Quantity(
    "prediction_index", "Prediction index", "The index: how far these subgroups move apart."
)
INDEX_OVERALL = Quantity("prediction_index", "Index over all bins", "Its mean over bins.")
INDEX_EXCESS = "The excess is the index across days minus the index within a day."


@report_figure("The prediction index (Eppler et al., Fig. 3)", "published")
def prediction_index(analysis: Analysis) -> UndrawnFigure:
    """Draw Fig. 3 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first period is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    periods = periods_of(analysis)
    rows: list[list[Panel | None]] = [[], [], []]
    for name in DIRECTIONS:
        own = DirectionPanels(analysis, name, periods[:1])
        rows[0] += _subgroups(analysis, own)
        rows[1] += own.by_bin(INDEX_BY_BIN, own.target)
        rows[2] += own.overall(INDEX_OVERALL, "bin", {"all": ""})
    notes = [
        f"{CONTROL_NOTE} {INDEX_EXCESS}" if any(rows[2][1::2]) else "",
        in_first_period(periods),
    ]
    return grid(rows, TOO_FEW, " ".join(filter(None, notes)), height=1.95)


def _subgroups(analysis: Analysis, own: DirectionPanels) -> list[Panel | None]:
    """Panels of one bin's subgroups. Of the bins with the most subgroups, it is the highest."""
    means = {
        kind: filled_means(
            analysis,
            pair_cells(analysis, "subgroups", own.name, control=kind == CONTROL),
            ["bin", "predictor_bin"],
        )
        for kind in (PUBLISHED, CONTROL)
    }
    counts = means[PUBLISHED]["bin"].value_counts()
    if counts.empty or counts.max() < 2:
        return [None, None]
    shown = max(counts.index[counts == counts.max()], key=own.bins.index)
    detail, label = f"{own.target} in {shown}, by {own.predictor}", f"Mean {own.target}"
    return [
        followed(
            analysis,
            where(rows, bin=shown),
            "predictor_bin",
            own.title(kind, detail),
            label,
            SUBGROUPS,
        )
        for kind, rows in means.items()
    ]


CLOUDS = (
    "One correlation measured twice, where the other is low or high (first "
    "interval; darker is more pairs)."
)
STABILITY = Quantity(
    "stability_spearman", "Stability (Spearman)", "Stability: how well pairs keep their order."
)
SLOPE = Quantity("stability_slope", "Slope of stability", "Its slope over bins.")
SLOPE_BINS = {"all": "All bins", "non-negative": "Non-negative"}
SLOPE_EXCESS = "The excess (black) is the slope across days minus the slope within a day."


@report_figure("Stability (Eppler et al., Fig. 4)", "published")
def stability(analysis: Analysis) -> UndrawnFigure:
    """Draw Fig. 4 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first period is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    periods = periods_of(analysis)
    rows: list[list[Panel | None]] = [[], [], [], []]
    for name in DIRECTIONS:
        own = DirectionPanels(analysis, name, periods[:1])
        cells = pair_cells(analysis, "scatter", name, control=False)
        control = where(pair_cells(analysis, "scatter", name, control=True), target="same_day")
        sizes = cells.groupby("predictor_bin")["count"].sum()
        filled = [each for each in own.bins if sizes.get(each, 0) >= analysis.settings.min_pairs]
        for row, shown in zip(rows, (filled[:1], filled[1:][-1:]), strict=False):
            row += [
                _cloud(own, each[each["predictor_bin"].isin(shown)]) for each in (cells, control)
            ]
        rows[2] += own.by_bin(STABILITY, own.predictor)
        rows[3] += own.overall(SLOPE, "bin", SLOPE_BINS)
    notes = [
        f"{CONTROL_NOTE} {SLOPE_EXCESS}" if any(rows[3][1::2]) else "",
        in_first_period(periods),
    ]
    return grid(rows, TOO_FEW, " ".join(filter(None, notes)), height=1.85)


def _cloud(own: DirectionPanels, cells: pd.DataFrame) -> Panel | None:
    if cells.empty:
        return None
    first = cells.iloc[0]
    if "target" in cells:
        kind, times = CONTROL, ["start", "same day"]
    else:
        kind, times = PUBLISHED, [f"day {first[name]:g}" for name in ("day", "next_day")]

    def draw(axes: Axes, theme: Theme) -> None:
        density(axes, theme, cells, "now", "later", bar=False)
        axes.plot([-1, 1], [-1, 1], color=theme["control"], linewidth=0.5, linestyle=":")
        pairs = counted(int(cells["count"].sum()), "pair")
        axes.set_title(own.title(kind, f"{own.predictor} in {first['predictor_bin']}"))
        axes.text(0.04, 0.99, pairs, transform=axes.transAxes, va="top", size=6)
        axes.set(xlabel=f"{own.target}, {times[0]}", ylabel=f"{own.target}, {times[1]}")

    return Panel(cells, draw, CLOUDS)


PERIOD_SUMMARIES = (
    (SLOPE._replace(words="Its slope over all bins."), "all"),
    (
        SLOPE._replace(
            words="Its slope over the non-negative bins.", label="Slope, non-negative bins"
        ),
        "non-negative",
    ),
    (INDEX_OVERALL._replace(words="The prediction index."), "all"),
)
PERIOD_EXCESS = "The excess (black) is the value across days minus the value within a day."


@report_figure("Each period (Eppler et al., Fig. 5)", "published", folded=True)
def periods(analysis: Analysis) -> UndrawnFigure:
    """Draw Fig. 5 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two periods or more, each of two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    if len(names := main_periods(analysis)) < 2:
        raise UnavailableError(
            f"This figure compares periods, but the study has {len(names)} with two sessions. "
            "Name two or more with the setting `periods`."
        )
    labels = dict(zip(names, told_apart(names, 12), strict=True))
    rows: list[list[Panel | None]] = [[] for _ in range(1 + len(PERIOD_SUMMARIES))]
    for direction in DIRECTIONS:
        own = DirectionPanels(analysis, direction, names)
        pooled = where(own.pooled, statistic=STABILITY.statistic)
        pooled = pooled.assign(value=pooled["bootstrap_mean"], error=pooled["bootstrap_sd"])
        kinds = [f"{time}_{STABILITY.statistic}" for time in ("same_day", "next_day")]
        each = own.values[own.values["statistic"].isin(kinds)].groupby(
            ["period", "statistic", "bin"]
        )
        means = each["value"].agg(value="mean", error="sem", n="size").reset_index()
        rows[0] += [
            _stability_by_period(own, pooled, labels, PUBLISHED),
            _stability_by_period(own, means, labels, CONTROL),
        ]
        for row, (quantity, bins) in zip(rows[1:], PERIOD_SUMMARIES, strict=True):
            row += own.overall(quantity, "period", labels, bin=bins)
    has_excess = any(panel for row in rows[1:] for panel in row[1::2])
    return grid(rows, TOO_FEW, f"{CONTROL_NOTE} {PERIOD_EXCESS}" if has_excess else "", height=1.95)


def _stability_by_period(
    own: DirectionPanels, rows: pd.DataFrame, labels: dict[str, str], kind: str
) -> Panel | None:
    def draw(axes: Axes, theme: Theme) -> None:
        for period, color, marker in zip(labels, theme.ordered(len(labels)), cycle(MARKERS)):
            for name, curve in where(rows, period=period).groupby("statistic"):
                curve = curve.set_index("bin").reindex(own.bins)
                line = "--" if name == f"same_day_{STABILITY.statistic}" else "-"
                style = {"color": color, "marker": marker, "markersize": 2}
                axes.errorbar(range(len(curve)), curve["value"], curve["error"], ls=line, **style)
                theme.key(labels[period], "other", linestyle="-", **style)
        detail = "pairs pooled, ± SD"
        if kind == CONTROL:
            theme.key("Stability within a day", linestyle="--")
            detail = how_many(rows["n"], own.noun) + ", ± SEM" * bool(rows["n"].max() > 1)
        bin_axis(axes, own.bins, f"{own.predictor} bin at the start")
        axes.set(ylabel=STABILITY.label, title=own.title(kind, detail))

    return Panel(rows, draw, STABILITY.words, STABILITY.label) if len(rows) else None
