"""The statistics of Eppler et al. in each period, beside their same-day controls."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.plot._by_mouse import how_many
from corrnet.plot._panels import bin_axis
from corrnet.plot._plan import Colors, Look, Panel, Plan, Size, UnavailableError, grid, render
from corrnet.plot._published import CONTROL, PUBLISHED, TOO_FEW, WHAT_CONTROL, Direction
from corrnet.plot._style import MARKERS
from corrnet.plot.prediction_index import OVERALL
from corrnet.plot.stability import BY_BIN, SLOPE
from corrnet.presenting.rows import main_periods, where
from corrnet.presenting.words import told_apart
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS

SUMMARIES = (
    (SLOPE._replace(words="Its slope over all bins."), "all"),
    (
        SLOPE._replace(
            words="Its slope over the non-negative bins.", label="Slope, non-negative bins"
        ),
        "non-negative",
    ),
    (OVERALL._replace(words="The prediction index."), "all"),
)
EXCESS = "The excess (black) is the value across days minus the value within a day."


def periods(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw Fig. 5 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two periods or more, each of two sessions or more.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """Stability by bin, its slopes and the index in each period."""
    if len(names := main_periods(analysis)) < 2:
        raise UnavailableError(
            f"This figure compares periods, but the study has {len(names)} with two sessions. "
            "Name two or more with the setting `periods`."
        )
    labels = dict(zip(names, told_apart(names, 12), strict=True))
    rows: list[list[Panel | None]] = [[] for _ in range(1 + len(SUMMARIES))]
    for direction in DIRECTIONS:
        own = Direction(analysis, direction, names)
        pooled = where(own.pooled, statistic=BY_BIN.statistic)
        pooled = pooled.assign(value=pooled["bootstrap_mean"], error=pooled["bootstrap_sd"])
        kinds = [f"{time}_{BY_BIN.statistic}" for time in ("same_day", "next_day")]
        each = own.values[own.values["statistic"].isin(kinds)].groupby(
            ["period", "statistic", "bin"]
        )
        means = each["value"].agg(value="mean", error="sem", n="size").reset_index()
        rows[0] += [_by_bin(own, pooled, labels, PUBLISHED), _by_bin(own, means, labels, CONTROL)]
        for row, (quantity, bins) in zip(rows[1:], SUMMARIES, strict=True):
            row += own.overall(quantity, "period", labels, bin=bins)
    has_excess = any(panel for row in rows[1:] for panel in row[1::2])
    return grid(rows, TOO_FEW, f"{WHAT_CONTROL} {EXCESS}" if has_excess else "", height=1.95)


def _by_bin(own: Direction, rows: pd.DataFrame, labels: dict[str, str], kind: str) -> Panel | None:
    def draw(axes: Axes, look: Look) -> None:
        for period, color, marker in zip(labels, look.ordered(len(labels)), cycle(MARKERS)):
            for name, curve in where(rows, period=period).groupby("statistic"):
                curve = curve.set_index("bin").reindex(own.bins)
                line = "--" if name == f"same_day_{BY_BIN.statistic}" else "-"
                style = {"color": color, "marker": marker, "markersize": 2}
                axes.errorbar(range(len(curve)), curve["value"], curve["error"], ls=line, **style)
                look.key(labels[period], "other", linestyle="-", **style)
        detail = "pairs pooled, ± SD"
        if kind == CONTROL:
            look.key("Stability within a day", linestyle="--")
            detail = how_many(rows["n"], own.noun) + ", ± SEM" * bool(rows["n"].max() > 1)
        bin_axis(axes, own.bins, f"{own.predictor} bin at the start")
        axes.set(ylabel=BY_BIN.label, title=own.title(kind, detail))

    return Panel(rows, draw, BY_BIN.words, BY_BIN.label) if len(rows) else None
