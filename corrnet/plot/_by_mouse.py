"""How each mouse is drawn beside the mean over mice.

A study with under 3 mice shows its fields instead. "Unit" means whichever is shown, `noun` is its
name, and `meaning` is the key of a colour in the `Theme`.
"""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from corrnet.plot.layout import Theme, zero_line
from corrnet.presenting.rows import starred, unit, unit_values
from corrnet.presenting.words import counted, extent, plural, told_apart
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test
from corrnet.stats.periods import period_names

MAX_ROWS = 8  # of panels; with more, the groups of a period share a row
MAX_LAGS = 10  # more are pooled, or each mean would come from other mice than its neighbour
COLUMNS = ["mouse", "field", "group", "period", "statistic", "direction", "bin", "value", "unit"]
DAY = r"day (\S+)"  # the `period` of a value of one day


def values_of(analysis: Analysis, control: str = "none") -> pd.DataFrame:
    """Each unit's values under a control, without the missing ones."""
    return numbered(unit_values(analysis, control).dropna(subset="value"), analysis).filter(COLUMNS)


def numbered(rows: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
    """Add the columns `group`, and `unit`, which numbers the mice or fields."""
    groups = analysis.mice.drop_duplicates("mouse").set_index("mouse")["group"]
    units = rows.groupby(list({"mouse": 0, unit(analysis): 0})).ngroup()
    return rows.assign(unit=units, group=rows["mouse"].map(groups).fillna(""))


def by_day(rows: pd.DataFrame) -> pd.DataFrame:
    """The values of single days, with the day as `x`."""
    days = rows["period"].astype(str).str.extract(f"^{DAY}$")[0]
    return rows.assign(x=pd.to_numeric(days, errors="coerce")).dropna(subset="x")


def parts_of(analysis: Analysis, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split the rows by period and group. The keys label the rows of panels."""
    periods = period_names(analysis.settings)
    rows = rows[rows["period"].isin(periods)]
    if rows.groupby(["period", "group"]).ngroups > MAX_ROWS:
        rows = rows.assign(group="")
    parts = sorted(rows.groupby(["period", "group"]), key=lambda part: periods.index(part[0][0]))
    names = (", ".join(name for name in key if name not in ("", "all")) for key, _ in parts)
    return dict(zip(told_apart(list(names), 26), (own for _, own in parts), strict=True))


def group_labels(groups: Collection[object]) -> list[str]:
    """A name to put beside each group's row of panels. A study without groups needs none."""
    return told_apart([str(name or "No group" * (len(groups) > 1)) for name in groups], 24)


def how_many(counts: Collection[int], noun: str) -> str:
    """Words such as "5 mice", with a range if the counts differ."""
    return counted(1, noun) if max(counts) == 1 else f"{extent(counts)} {plural(noun)}"


def pooled_lags(shifts: pd.Series) -> pd.Series:
    """The x position at which each shift is averaged over mice.

    Many different lags are pooled into bins, which widen with the lag because the curves flatten.
    """
    lags = shifts[shifts != 0].abs().astype(float)
    if lags.nunique() <= MAX_LAGS:
        return shifts
    middles = lags.groupby(pd.cut(np.log(lags), MAX_LAGS, labels=False)).transform("mean")
    return np.sign(shifts) * middles.reindex(shifts.index, fill_value=0)


class Curve:
    """Each unit's `value` against `x`, and the mean over units.

    A mean is taken at each `x`, or over the rows that have the same entry in `places`.
    """

    def __init__(self, rows: pd.DataFrame, noun: str, places: pd.Series | None = None) -> None:
        self.rows, self.noun = rows.sort_values("x"), noun
        self.is_pooled = places is not None and places.name == "x" and not places.equals(rows["x"])
        placed = rows.assign(place=rows["x"] if places is None else places)
        each = placed.groupby(["place", "unit"])[["x", "value"]].mean()
        means = []
        for place, own in each.groupby("place"):
            test = t_test(own["value"].to_numpy(float), MIN_MICE)
            x = own["x"].mean() if isinstance(place, str) else place
            means.append((x, test.estimate, test.ci_low, test.ci_high, test.n))
        columns = ["x", "value", "ci_low", "ci_high", "n"]
        self.means = pd.DataFrame(means, columns=columns, dtype=float).sort_values("x")
        self.count = how_many(self.means["n"].astype(int), noun) if means else ""

    @property
    def table(self) -> pd.DataFrame:
        """Each unit's rows, and then the means."""
        same = {
            name: self.rows[name].iloc[0] for name in self.rows.filter(["statistic", "measure"])
        }
        rows = self.rows.drop(columns="unit").assign(row=self.noun)
        return pd.concat([rows, self.means.assign(row="mean", **same)], ignore_index=True)

    def draw(
        self, axes: Axes, theme: Theme, meaning: str, style: str = "o-", aside: float = 0
    ) -> None:
        """Draw a faint line for each unit, and the mean and interval `aside` to the right."""
        color, means = theme[meaning], self.means.assign(x=self.means["x"] + aside)
        points = self.rows[["x", "value"]].to_numpy(float)
        lines = [points[own] for own in self.rows.groupby("unit").indices.values()]
        axes.add_collection(LineCollection(lines, color=color, linewidth=0.5, alpha=0.3))
        # A mouse with one value has a point and no line.
        axes.plot(self.rows["x"], self.rows["value"], ".", color=color, markersize=2, alpha=0.3)
        axes.vlines(means["x"], means["ci_low"], means["ci_high"], color=color)
        axes.plot(means["x"], means["value"], style, color=color, linewidth=1.3)
        if len(lines) > 1:
            theme.key(f"One {self.noun}", linestyle="-", linewidth=0.5, marker=".", alpha=0.3)
            _mean_key(theme, "Mean", means, marker="o", linestyle="-")
        if self.is_pooled:
            theme.key("Means pool similar numbers of days")


def dots(axes: Axes, theme: Theme, x: float, values: pd.Series, meaning: str, noun: str) -> None:
    """A column of dots, spread evenly so that they are the same on every run."""
    spread = np.linspace(-0.12, 0.12, len(values) + 2)[1:-1]
    axes.plot(x + spread, values, "o", color=theme[meaning], markersize=2.5, mew=0, alpha=0.6)
    if len(values):
        theme.key(f"One {noun}", linestyle="-", linewidth=0.5, marker=".", alpha=0.3)


def estimates(axes: Axes, theme: Theme, x: Iterable[float], tests: pd.DataFrame) -> None:
    """Draw rows of `tests.csv` at these x positions, with their intervals and stars."""
    if tests.empty:
        return
    places = np.fromiter(x, float)
    axes.vlines(places, *tests[["ci_low", "ci_high"]].to_numpy(float).T, color=theme["other"])
    axes.plot(places, tests["estimate"], "D", color=theme["other"])
    theme.marks(axes, places[starred(tests).to_numpy(bool)])
    _mean_key(theme, "Estimate", tests, marker="D")


class Columns:
    """Each unit's value beside the estimate over units, in a column for each of `names`.

    `values` come from `values_of`, and `tests` are rows of `tests.csv`. In both, the column `by`
    holds the names.
    """

    def __init__(
        self, values: pd.DataFrame, tests: pd.DataFrame, by: str, names: list[str], noun: str
    ) -> None:
        self.values, self.tests = (rows[rows[by].isin(names)] for rows in (values, tests))
        self.by, self.names, self.noun = by, names, noun

    @property
    def count(self) -> str:
        """How many mice or fields the columns hold, in words."""
        sizes = self.values.groupby(self.by).size()
        return how_many(self.tests["n"].astype(int) if len(self.tests) else sizes, self.noun)

    @property
    def table(self) -> pd.DataFrame:
        """Each unit's rows, and then the estimates."""
        values = self.values.drop(columns="unit").assign(row=self.noun)
        parts = values, self.tests.assign(row="estimate")
        return pd.concat([part for part in parts if len(part)], ignore_index=True)

    def draw(self, axes: Axes, theme: Theme, meaning: str) -> None:
        """Draw the dots in the colour of `meaning`, with the estimates to their right."""
        zero_line(axes)
        for index, name in enumerate(self.names):
            values = self.values["value"][self.values[self.by] == name]
            dots(axes, theme, index - 0.12, values, meaning, self.noun)
        places = (self.names.index(name) + 0.15 for name in self.tests[self.by])
        estimates(axes, theme, places, self.tests)
        axes.set_xlim(-0.5, len(self.names) - 0.5)


def _mean_key(theme: Theme, name: str, rows: pd.DataFrame, **style: object) -> None:
    """Add one legend entry for all panels, which names the interval if any panel has one."""
    if rows["ci_low"].notna().any() or f"{name} and 95% interval" in theme.entries:
        theme.entries.pop(name, None)
        name += " and 95% interval"
    theme.key(name, "other", **style)
