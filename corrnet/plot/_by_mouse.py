"""Panels that show each mouse's values from `mice.csv`, with their mean and its 95% interval."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from corrnet.plot._panels import legend_below, letter, new_figure, say_empty, zero_line
from corrnet.plot._style import GREY, INK
from corrnet.plot._table_rows import unit, unit_values, where
from corrnet.plot._words import counted, extent, plural, shortened
from corrnet.plot.correlogram import _places
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats._decay import GAP
from corrnet.stats.inference import t_test
from corrnet.stats.periods import period_names

MAX_ROWS = 8  # of panels; with more, the groups of a period share a row


class ByMouse:
    """A figure with a row of panels for each period and group, and the table of what it shows."""

    def __init__(self, analysis: Analysis, statistics: Collection[str]) -> None:
        rows, self.noun = unit_values(analysis), unit(analysis)
        self.periods = period_names(analysis.settings)
        rows = rows[rows["statistic"].isin(statistics)].dropna(subset="value")
        units = rows.groupby(["mouse", "field"] if self.noun == "field" else "mouse").ngroup()
        self.all = rows.assign(unit=units, group=rows.get("group", ""))
        self.rows = self.all[self.all["period"].isin(self.periods)]
        self.means: list[dict] = []
        self.place: dict[str, str] = {}

    def panels(self, widths: list[float]) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
        """Make the `figure`, and give each row of panels with its values."""
        if self.rows.groupby(["period", "group"]).ngroups > MAX_ROWS:
            self.all, self.rows = self.all.assign(group="all"), self.rows.assign(group="all")
        parts = sorted(
            self.rows.groupby(["period", "group"]), key=lambda part: self.periods.index(part[0][0])
        )
        self.figure: Figure = new_figure(0.5 + 2 * len(parts))
        grid = self.figure.subplots(len(parts), len(widths), squeeze=False, width_ratios=widths)
        for panels, (names, rows) in zip(grid, parts, strict=True):
            self.place = dict(zip(("period", "group"), names, strict=True))
            yield panels, rows
            words = [shortened(name, 18) for name in names if name not in ("", "all")]
            panels[0].set_ylabel("\n".join([*words, panels[0].get_ylabel()]))
        letter(grid.ravel())

    def curve(self, axes: Axes, rows: pd.DataFrame, color: str, x: pd.Series | None = None) -> str:
        """Values against `x`, or else against their gap. Returns how many mice there are."""
        x = rows["bin"].str.removeprefix(GAP).astype(float) if x is None else x
        points = rows.assign(x=x).sort_values("x")
        lines = [own[["x", "value"]].to_numpy(float) for _, own in points.groupby("unit")]
        axes.add_collection(LineCollection(lines, color=color, linewidth=0.5, alpha=0.3))
        axes.plot(points["x"], points["value"], ".", color=color, markersize=1.5, alpha=0.3)
        # Among many gaps, each mean would come from other mice than its neighbour.
        places = _places(points["x"]) if rows["bin"].ne("all").all() else points["x"]
        means = pd.DataFrame([self._mean(own, at) for at, own in points.groupby(places)])
        axes.vlines(means["x"], means["ci_low"], means["ci_high"], color=color)
        axes.plot(means["x"], means["value"], "o-", color=color, linewidth=1.3)
        axes.locator_params(axis="x", nbins=4, integer=bool((points["x"] % 1 == 0).all()))
        return self._counted(means["n"])

    def dots(self, axes: Axes, rows: pd.DataFrame, labels: Mapping[str, str], title: str) -> None:
        """A column of dots for each statistic, which `labels` names."""
        counts = []
        for index, name in enumerate(labels):
            if len(own := where(rows, statistic=name)):
                spread = np.linspace(-0.25, 0, len(own))
                axes.plot(index + spread, own["value"], "o", color=GREY, markersize=2)
                mean = self._mean(own, np.nan)
                axes.vlines(index + 0.15, mean["ci_low"], mean["ci_high"], color=INK)
                axes.plot(index + 0.15, mean["value"], "o", color=INK)
                counts.append(mean["n"])
        axes.set_title(f"{title}\n({self._counted(counts)})" if counts else title)
        if not counts:
            say_empty(axes, "Not measurable")
            return
        zero_line(axes)
        axes.set_xticks(range(len(labels)), labels.values())
        axes.set_xlim(-0.6, len(labels) - 0.4)

    def finish(self, key: Mapping[str, Line2D] | None = None) -> tuple[Figure, pd.DataFrame]:
        """Add the legend; the table has each mouse's rows and then the means."""
        own = {
            f"One {self.noun}": Line2D([], [], color=GREY, linewidth=0.5, marker="."),
            "Mean and 95% interval": Line2D([], [], color=INK, marker="o"),
        }
        legend_below(self.figure, own | dict(key or {}))
        names = ["mouse", "field", "group", "period", "statistic", "bin", "value"]
        mice = self.all.filter(names).assign(row=self.noun)
        means = pd.DataFrame(self.means).assign(row="mean")
        return self.figure, pd.concat([mice, means], ignore_index=True)

    def _mean(self, rows: pd.DataFrame, x: float) -> dict:
        test = t_test(rows.groupby("unit")["value"].mean().to_numpy(float), MIN_MICE)
        mean = {"statistic": rows["statistic"].iloc[0], "x": x, "value": test.estimate}
        mean |= self.place | {"ci_low": test.ci_low, "ci_high": test.ci_high, "n": test.n}
        self.means.append(mean)
        return mean

    def _counted(self, counts: Collection[int]) -> str:
        return (
            counted(1, self.noun) if max(counts) == 1 else f"{extent(counts)} {plural(self.noun)}"
        )
