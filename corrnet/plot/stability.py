"""How well one correlation keeps its order across an interval, by the other's bin."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._pair_bins import density, pair_cells
from corrnet.plot._plan import (
    Colors,
    Look,
    Panel,
    Plan,
    Size,
    grid,
    render,
)
from corrnet.plot._published import (
    CONTROL,
    PUBLISHED,
    TOO_FEW,
    WHAT_CONTROL,
    Direction,
    Quantity,
    in_first_period,
    periods_of,
)
from corrnet.presenting.rows import where
from corrnet.presenting.words import counted
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS

CLOUDS = (
    "One correlation measured twice, where the other is low or high (first "
    "interval; darker is more pairs)."
)
BY_BIN = Quantity(
    "stability_spearman", "Stability (Spearman)", "Stability: how well pairs keep their order."
)
SLOPE = Quantity("stability_slope", "Slope of stability", "Its slope over bins.")
SLOPE_BINS = {"all": "All bins", "non-negative": "Non-negative"}
EXCESS = "The excess (black) is the slope across days minus the slope within a day."


def stability(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw Fig. 4 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first period is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """Clouds of pairs, stability in each bin, and each mouse's slope."""
    periods = periods_of(analysis)
    rows: list[list[Panel | None]] = [[], [], [], []]
    for name in DIRECTIONS:
        own = Direction(analysis, name, periods[:1])
        cells = pair_cells(analysis, "scatter", name, control=False)
        control = where(pair_cells(analysis, "scatter", name, control=True), target="same_day")
        sizes = cells.groupby("predictor_bin")["count"].sum()
        filled = [each for each in own.bins if sizes.get(each, 0) >= analysis.settings.min_pairs]
        for row, shown in zip(rows, (filled[:1], filled[1:][-1:]), strict=False):
            row += [
                _cloud(own, each[each["predictor_bin"].isin(shown)]) for each in (cells, control)
            ]
        rows[2] += own.by_bin(BY_BIN, own.predictor)
        rows[3] += own.overall(SLOPE, "bin", SLOPE_BINS)
    notes = [f"{WHAT_CONTROL} {EXCESS}" if any(rows[3][1::2]) else "", in_first_period(periods)]
    return grid(rows, TOO_FEW, " ".join(filter(None, notes)), height=1.85)


def _cloud(own: Direction, cells: pd.DataFrame) -> Panel | None:
    if cells.empty:
        return None
    first = cells.iloc[0]
    if "target" in cells:
        kind, times = CONTROL, ["start", "same day"]
    else:
        kind, times = PUBLISHED, [f"day {first[name]:g}" for name in ("day", "next_day")]

    def draw(axes: Axes, look: Look) -> None:
        density(axes, look, cells, "now", "later", bar=False)
        axes.plot([-1, 1], [-1, 1], color=look["control"], linewidth=0.5, linestyle=":")
        pairs = counted(int(cells["count"].sum()), "pair")
        axes.set_title(own.title(kind, f"{own.predictor} in {first['predictor_bin']}"))
        axes.text(0.04, 0.99, pairs, transform=axes.transAxes, va="top", size=6)
        axes.set(xlabel=f"{own.target}, {times[0]}", ylabel=f"{own.target}, {times[1]}")

    return Panel(cells, draw, CLOUDS)
