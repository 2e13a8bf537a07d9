"""The correlogram: how alike SC and NC are, against the days between two sessions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from corrnet.plot._panels import Drawing, legend_below, letter, new_figure, say_empty, zero_line
from corrnet.plot._style import GREY, INK, MEASURE_COLORS
from corrnet.plot._words import counted, extent, plural, shortened
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test

PANELS = {"signal": "SC with SC", "noise": "NC with NC", "cross": "SC with NC"}
WIDTHS = 1, 1, 1.9
MAX_LAGS = 10  # more are pooled, or each mean would come from other mice than its neighbour
LIMITS = -1.05, 1.25  # an estimate without noise has no bounds, and one wild mouse hides the rest


def draw_correlogram(analysis: Analysis) -> Drawing | None:
    """Each mouse and the mean over mice, with a row of panels for each group."""
    if "correlogram" not in analysis.tables:
        return None
    mice = analysis.tables["correlogram"].dropna(subset="correlation")
    if not mice["shift"].any():
        return None
    places = _places(mice["shift"])
    means, by_group = means_over_mice(mice.assign(shift=places), "group"), mice.groupby("group")
    figure = new_figure(0.8 + 1.8 * len(by_group))
    panels = figure.subplots(
        len(by_group), len(PANELS), sharex="col", squeeze=False, width_ratios=WIDTHS
    )
    for row, (group, own) in zip(panels, by_group, strict=True):
        for axes, measure in zip(row, PANELS, strict=True):
            mean = means[(means["group"] == group) & (means["measure"] == measure)]
            curve_panel(axes, measure, own[own["measure"] == measure], mean)
        name = f"{shortened(group or 'No group', 24)}\n" if group or len(by_group) > 1 else ""
        row[0].set_ylabel(f"{name}Correlation over pairs")
    finish_axes(panels)
    letter(panels.ravel())
    summary = "Mean and 95% interval over mice" if means["ci_low"].notna().any() else "Mean"
    summary += "" if places.equals(mice["shift"]) else ", with similar numbers of days pooled"
    key = {"One mouse": Line2D([], [], color=GREY, linewidth=0.5)}
    legend_below(figure, key | {summary: Line2D([], [], color=INK, marker="o")})
    table = pd.concat([mice.assign(row="mouse"), means.assign(row="mean")], ignore_index=True)
    return Drawing(figure, table)


def finish_axes(panels: np.ndarray) -> None:
    """Give rows of the three `PANELS` their scales, and the last row its labels."""
    for same_scale in (panels[:, :2], panels[:, 2]):
        ends = np.clip([axes.get_ylim() for axes in same_scale.flat if axes.collections], *LIMITS)
        for axes in same_scale.flat if len(ends) else ():
            axes.set_ylim(min(ends.min(), -0.02), max(ends.max(), 0.02))
    for axes in panels[-1, :2]:
        axes.set(xlabel="Days between sessions", xlim=(0, None))
    panels[-1, 2].set_xlabel("← NC earlier      Days from SC to NC      NC later →")


def _places(shifts: pd.Series) -> pd.Series:
    """Where each shift's mean is drawn. Bins widen with the lag, as the curves flatten."""
    lags = shifts[shifts != 0].abs().astype(float)
    if lags.nunique() <= MAX_LAGS:
        return shifts
    middles = lags.groupby(pd.cut(np.log(lags), MAX_LAGS, labels=False)).transform("mean")
    return np.sign(shifts) * middles.reindex(shifts.index, fill_value=0)


def means_over_mice(mice: pd.DataFrame, by: str) -> pd.DataFrame:
    """For each value of the column `by`, over mice, each of which counts once at a shift."""
    key, rows = [by, "measure", "shift"], []
    for names, own in mice.groupby([*key, "mouse"])["correlation"].mean().groupby(key):
        test = t_test(own.to_numpy(float), MIN_MICE)
        rows.append((*names, test.estimate, test.ci_low, test.ci_high, test.n))
    return pd.DataFrame(rows, columns=[*key, "correlation", "ci_low", "ci_high", "n_mice"])


def curve_panel(
    axes: Axes, measure: str, mice: pd.DataFrame, means: pd.DataFrame, *, joined: bool = True
) -> None:
    """One measure's mice and their means, which a line joins unless models' curves will."""
    if mice.empty:
        axes.set_title(PANELS[measure])
        say_empty(axes, "The halves of the\ntrials do not agree")
        return
    counts, color = means["n_mice"], MEASURE_COLORS.get(measure, INK)
    n = counted(1, "mouse") if counts.max() == 1 else f"{extent(counts)} {plural('mouse')}"
    axes.set_title(f"{PANELS[measure]} ({n})")
    zero_line(axes)
    if measure == "cross":
        axes.axvline(0, color="0.85", linewidth=0.6, zorder=0)
    points = mice.sort_values("shift")
    lines = [own[["shift", "correlation"]].to_numpy(float) for _, own in points.groupby("mouse")]
    axes.add_collection(LineCollection(lines, color=color, linewidth=0.5, alpha=0.3))
    # A mouse with two sessions has a point and no line.
    axes.plot(points["shift"], points["correlation"], ".", color=color, markersize=1.5, alpha=0.3)
    axes.vlines(means["shift"], means["ci_low"], means["ci_high"], color=color)
    axes.plot(
        means["shift"], means["correlation"], "o-" if joined else "o", color=color, linewidth=1.3
    )
    whole_days = bool((mice["shift"] % 1 == 0).all())
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole_days))
