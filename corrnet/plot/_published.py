"""The panels of Eppler et al.'s statistics, each as published and with its same-day control."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corrnet._kernels.bins import bin_names
from corrnet.plot._by_mouse import Curve, columns, count_of, dots, estimates, table_of, values_of
from corrnet.plot._panels import bin_axis, zero_line
from corrnet.plot._plan import Look, Panel, UnavailableError
from corrnet.presenting.rows import main_periods, pooled_curves, unit, unit_tests, where
from corrnet.presenting.words import PUBLISHED_MARK, SHORT, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS, DIRECTIONS

PUBLISHED, CONTROL = "as published", "control"
WHAT_CONTROL = "Each control also measures again within the same day."
TIMES = {"same_day": "Same day", "next_day": "Next session"}
NO_INTERVAL = "This figure follows pairs across days, but no field has two sessions in one period."
TOO_FEW = "This figure needs bins with at least `min_pairs` pairs of neurons in two sessions."


class Quantity(NamedTuple):
    """A statistic, the label of its axis, and the caption's words for it."""

    statistic: str
    label: str
    words: str


def periods_of(analysis: Analysis) -> list[str]:
    """The periods that hold an interval, of which there must be one."""
    if not (periods := main_periods(analysis)):
        raise UnavailableError(NO_INTERVAL)
    return periods


class Direction:
    """One direction's rows of the tables, and the panels that are made of them."""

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
        """Two lines above a panel."""
        return f"{ARROWS[self.name]}, {kind}\n{detail}"

    def by_bin(self, quantity: Quantity, binned: str) -> list[Panel | None]:
        """A statistic in each bin of the measure `binned`: as published, and its control."""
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

        def published(axes: Axes, look: Look) -> None:
            _against_shuffles(axes, look, pooled, self.name)
            finish(axes, self.title(PUBLISHED, "pairs pooled, ± SD"))

        def control(axes: Axes, look: Look) -> None:
            for time, curve in curves.items():
                curve.draw(axes, look, *self._style(look, time))
            finish(axes, self.title(CONTROL, [*curves.values()][-1].count))

        both = [curve.table for curve in curves.values()]
        return [
            Panel(pooled, published, quantity.words, quantity.label) if len(pooled) else None,
            Panel(pd.concat(both), control, quantity.words, quantity.label) if both else None,
        ]

    def overall(
        self, quantity: Quantity, by: str, names: dict[str, str], **only: str
    ) -> list[Panel | None]:
        """Each mouse's value, for each of `names` in the column `by`; then its control."""
        order = list(names)

        def rows(table: pd.DataFrame, kind: str = "") -> pd.DataFrame:
            table = where(table, statistic=kind + quantity.statistic, **only)
            return table[table[by].isin(order)]

        own = rows(self.values), rows(self.tests)
        paired = pd.concat(rows(self.values, f"{time}_") for time in TIMES)
        excess = rows(self.values, "excess_"), rows(self.tests, "excess_")

        def finish(axes: Axes, kind: str, shown: tuple[pd.DataFrame, pd.DataFrame]) -> None:
            title = self.title(kind, count_of(*shown, by, self.noun))
            axes.set(ylabel=quantity.label, title=title, xlim=(-0.5, len(order) - 0.5))
            if by == "period":
                bin_axis(axes, list(names.values()), "")
            else:
                axes.set_xticks(range(len(order)), names.values())

        def published(axes: Axes, look: Look) -> None:
            columns(axes, look, own, (by, order), self.name, self.noun)
            finish(axes, PUBLISHED, own)

        def control(axes: Axes, look: Look) -> None:
            zero_line(axes)
            for x, name in enumerate(order):
                self._pairs(axes, look, x, paired[paired[by] == name])
                each = excess[0]["value"][excess[0][by] == name]
                dots(axes, look, x + 0.17, each, "other", self.noun)
            estimates(axes, look, (order.index(name) + 0.35 for name in excess[1][by]), excess[1])
            finish(axes, CONTROL, excess)
            if len(order) == 1:
                axes.set_xticks([-0.35, -0.05, 0.27], ["Same\nday", "Next\nsession", "Excess"])

        shown = (published, own, own[0]), (control, excess, pd.concat([paired, excess[0]]))
        return [
            Panel(table_of(values, part[1], self.noun), draw, quantity.words, quantity.label)
            if any(map(len, part))
            else None
            for draw, part, values in shown
        ]

    def _pairs(self, axes: Axes, look: Look, x: int, rows: pd.DataFrame) -> None:
        """Each unit's same-day value, joined to its value in the next session."""
        wide = rows.pivot_table("value", "unit", "statistic").sort_index(axis=1, ascending=False)
        if wide.shape[1] == len(TIMES):
            places = [x - 0.35, x - 0.05]
            axes.plot(places, wide.T.to_numpy(), color=look["control"], linewidth=0.4)
            for time, place, (_, values) in zip(TIMES, places, wide.items(), strict=True):
                meaning, style = self._style(look, time)
                axes.plot([place] * len(values), values, style[0], color=look[meaning], ms=2)

    def _style(self, look: Look, time: str) -> tuple[str, str]:
        if time == "same_day":
            look.key(TIMES[time], "control", marker="s")
            return "control", "s-"
        look.key(f"{TIMES[time]}, {ARROWS[self.name]}", self.name, marker="o")
        return self.name, "o-"


def in_first_period(periods: list[str]) -> str:
    """A caption's sentence that names the period shown, if the study names any."""
    return (
        ""
        if periods[0] == "all"
        else f"Statistics are of the period “{shortened(periods[0], 40)}”."
    )


def _against_shuffles(axes: Axes, look: Look, rows: pd.DataFrame, direction: str) -> None:
    x, offset = rows["x"].to_numpy(float), 0.15  # so that equal values do not hide each other
    shuffled = rows["label_shuffle_mean"], rows["label_shuffle_sd"]
    axes.errorbar(x + offset, *shuffled, color=look["control"], marker="o", mfc="white", ls=":")
    axes.errorbar(
        x, rows["bootstrap_mean"], rows["bootstrap_sd"], color=look[direction], marker="o"
    )
    look.key("Labels shuffled", "control", marker="o", mfc="white", linestyle=":")
    if rows["trial_shuffle"].notna().any():
        axes.plot(x - offset, rows["trial_shuffle"], "x", color=look["control"], mew=0.7)
        look.key("Trials shuffled", "control", marker="x", mew=0.7)
    look.marks(axes, x[np.asarray(rows["marked"], bool)], PUBLISHED_MARK)
