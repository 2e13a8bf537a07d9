"""Figures of the recordings themselves: their quality on each day, and their drift."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from corrnet.plot._panels import Drawing, legend_below, letter, new_figure, say_empty, zero_line
from corrnet.plot._style import DISTINCT, GREY, INK
from corrnet.plot._table_rows import where
from corrnet.plot._words import told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.periods import gaps

BY_DAY = {
    "n_kept": "Cells kept",
    "n_tracked": "Cells tracked",
    "tuning_reliability": "Tuning reliability",
    "signal_strength": "Signal strength",
    "signal_floor": "Reliability of SC",
    "noise_floor": "Reliability of NC",
    "match_score": "Match score",
}
DRIFT = {
    "tuning_curve": "Tuning curves",
    "population_vector": "Population vectors",
    "representational_similarity": "Representational similarity",
}
CHANCE = 0.5
MAX_OPAQUE = 24  # fields


def draw_quality(analysis: Analysis) -> Drawing | None:
    """A line for each field over its days, coloured by mouse where the mice are few."""
    table = analysis.tables["quality"]
    if table.empty:
        return None
    mice = list(table["mouse"].unique())
    colors = dict(zip(mice, DISTINCT, strict=False)) if len(mice) <= len(DISTINCT) else {}
    table = table.assign(color=[colors.get(mouse, DISTINCT[0]) for mouse in table["mouse"]])
    figure = new_figure(3.9)
    panels = figure.subplots(2, 4).ravel()
    for axes, (name, label) in zip([*panels[:6], panels[7]], BY_DAY.items(), strict=True):
        axes.set(xlabel="Day", ylabel=label)
        _by_day(axes, table.dropna(subset=name), name)
    _tracked(panels[6], table.dropna(subset=["tracked_reliability", "lost_reliability"]))
    # A leading space keeps matplotlib from hiding a name that starts with an underscore.
    names = zip(told_apart(list(colors)), colors.values(), strict=True)
    key = {f" {name}": Line2D([], [], color=color, marker="o") for name, color in names}
    if table["match_score"].notna().any():
        panels[7].axhline(CHANCE, color=INK, linestyle="--", linewidth=0.6)
        panels[7].set_ylim(min(0.4, table["match_score"].min() - 0.05), 1.03)
        doubtful = where(table, match_doubtful=True)
        panels[7].plot(doubtful["day"], doubtful["match_score"], "x", color=INK, markersize=4)
        key["Chance"] = Line2D([], [], color=INK, linestyle="--", linewidth=0.6)
        key["Doubtful match"] = Line2D([], [], color=INK, marker="x", linestyle="")
    letter(panels)
    if key:
        legend_below(figure, key)
    return Drawing(figure, table.drop(columns="color"))


def draw_drift(analysis: Analysis) -> Drawing | None:
    """Three measures of drift against the days between sessions, each under its ceiling."""
    rows = analysis.tables["drift"].dropna(subset=["correlation", "ceiling"])
    rows = rows[rows["gap"] > 0]
    if rows.empty:
        return None
    key = ["measure", "gap"]
    rows = rows.assign(gap=gaps(rows[["day", "next_day"]]).ravel())
    mice = rows.groupby([*key, "mouse"])[["correlation", "ceiling"]].mean()
    by_gap = mice.groupby(key)
    table = (
        by_gap.mean()
        .join(by_gap.sem().add_suffix("_sem"))
        .assign(n_mice=by_gap.size())
        .reset_index()
    )
    figure = new_figure(2.4)
    panels = figure.subplots(1, len(DRIFT), sharey=True)
    styles = {
        "ceiling": (GREY, "s", "Same-day ceiling"),
        "correlation": (DISTINCT[0], "o", "Across days"),
    }
    for axes, (measure, title) in zip(panels, DRIFT.items(), strict=True):
        own = where(table, measure=measure)
        zero_line(axes)
        for name, (color, marker, _) in styles.items():
            axes.errorbar(own["gap"], own[name], own[f"{name}_sem"], color=color, marker=marker)
        axes.set(title=title, xlabel="Days between sessions", xlim=(0, 1.08 * table["gap"].max()))
        axes.locator_params(axis="x", integer=True, nbins=5)
    panels[0].set(ylabel="Correlation", ylim=(min(-0.03, panels[0].get_ylim()[0]), 1.03))
    letter(panels)
    legend_below(figure, {n: Line2D([], [], color=c, marker=m) for c, m, n in styles.values()})
    return Drawing(figure, table)


def _by_day(axes: Axes, rows: pd.DataFrame, name: str) -> None:
    if rows.empty:
        say_empty(axes, "Not measurable")
        return
    points, colors = rows[["day", name]].to_numpy(float), rows["color"].to_numpy()
    fields = rows.groupby(["mouse", "field"]).indices.values()
    opacity = _opacity(len(fields))
    lines = LineCollection(
        [points[own] for own in fields],
        colors=[colors[own[0]] for own in fields],
        linewidths=0.6,
        alpha=opacity,
    )
    axes.add_collection(lines)
    axes.scatter(points[:, 0], points[:, 1], 6, list(colors), linewidths=0, alpha=opacity)
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.08 * max(rows[name].max(), 0) or 1)
    axes.locator_params(axis="x", integer=True, nbins=4, min_n_ticks=1)


def _opacity(n_fields: int) -> float:
    """Many fields fade, so that their density shows, but never so far that an outlier is lost."""
    return max(0.12, min(1, MAX_OPAQUE / n_fields))


def _tracked(axes: Axes, rows: pd.DataFrame) -> None:
    axes.set(xlabel="Reliability, lost cells", ylabel="Reliability, tracked cells")
    if rows.empty:
        say_empty(axes, "No lost cells\nto compare")
        return
    both = rows[["lost_reliability", "tracked_reliability"]].to_numpy()
    axes.plot(*[[both.min(), both.max()]] * 2, color=GREY, linewidth=0.5, linestyle=":")
    opacity = _opacity(rows.groupby(["mouse", "field"]).ngroups)
    axes.scatter(both[:, 0], both[:, 1], 6, list(rows["color"]), linewidths=0, alpha=opacity)
    axes.locator_params(nbins=4)
