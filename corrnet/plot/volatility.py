"""How far each correlation moves between days, beside how far it moves within a day."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from corrnet.plot._by_mouse import Curve, pooled_lags
from corrnet.plot._pair_bins import (
    VIEWS,
    bin_colors,
    filled_means,
    followed,
    pair_cells,
    share_lines,
)
from corrnet.plot._panels import day_axis
from corrnet.plot._plan import Colors, Look, Panel, Plan, Size, UnavailableError, grid, render
from corrnet.plot._published import CONTROL, NO_INTERVAL, PUBLISHED, TOO_FEW
from corrnet.presenting.rows import where
from corrnet.presenting.words import SHORT
from corrnet.results.analysis import Analysis
from corrnet.stats.periods import gaps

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


def volatility(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw Fig. 2 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """Bins across the first interval, distributions by day, and agreement against the gap."""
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

    def draw(axes: Axes, look: Look) -> None:
        share_lines(axes, cells, "bin", bin_colors(analysis, look, cells["bin"]))
        when = "same day" if "target" in cells else f"day {cells['next_day'].iloc[0]:g}"
        axes.set(title=title, xlabel=f"{short}, {when}", ylabel="Share of the bin's pairs")

    return Panel(cells, draw, SPREAD, f"spread of {short}") if len(cells) else None


def _each_day(analysis: Analysis, measure: str) -> Panel | None:
    cells = where(analysis.tables["distributions"], measure=measure)
    days = sorted(cells["day"].unique())

    def draw(axes: Axes, look: Look) -> None:
        shades = (to_rgba(look[measure], alpha) for alpha in np.linspace(0.25, 1, len(days)))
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

    def draw(axes: Axes, look: Look) -> None:
        curves[measure].draw(axes, look, measure)
        if ceiling := curves.get("control"):
            ceiling.draw(axes, look, "control", "s")
            axes.axhline(ceiling.means["value"].iloc[0], color=look["control"], ls="--", lw=0.6)
            look.key("Same-day ceiling", "control", marker="s", linestyle="--")
        day_axis(axes, rows["x"], "Days between sessions")
        axes.set(ylabel="Spearman correlation", ylim=(min(0, axes.get_ylim()[0]), 1))
        axes.set_title(f"{SHORT[measure]} ({curves[measure].count})")

    return Panel(pd.concat(each.table for each in curves.values()), draw, ORDER, "order")
