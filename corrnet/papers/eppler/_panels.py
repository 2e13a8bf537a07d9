"""What the figures of the scans share."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from corrnet.papers.eppler.agreement import Observed, observe
from corrnet.plot._panels import zero_line
from corrnet.plot._style import COLORS, GREY
from corrnet.plot._table_rows import main_periods
from corrnet.plot._words import counted, in_period, shortened
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

LABELS = {
    "input_drift": "Input drift",
    "network_drift": "Network drift",
    "hebbian_rate": "Hebbian rate",
    "strength": "Connection strength",
    "index": "Prediction index",
    "nonnegative_slope": "Stability slope (bins ≥ 0)",
}
NOTE_WIDTH = 150  # characters


def sentence_case(name: str) -> str:
    """A scenario's name as a title; `str.capitalize` would lower Hebb's."""
    return name[0].upper() + name[1:]


def curve(axes: Axes, rows: pd.DataFrame, x: str, y: str, color: object, line: str = "-") -> None:
    """Mean ± SEM over initialisations; a long curve has no markers."""
    mean, error = rows[y], rows[f"{y}_sem"]
    axes.plot(rows[x], mean, line, color=color, marker="o" if len(rows) < 20 else "", markersize=2)
    axes.fill_between(rows[x], mean - error, mean + error, color=color, alpha=0.3, linewidth=0)


def both_directions(
    axes: Axes, rows: pd.DataFrame, x: str, statistic: str, line: str = "-"
) -> None:
    """A curve for each direction, and a cross under each network that was ever unstable."""
    zero_line(axes)
    for direction, color in COLORS.items():
        curve(axes, rows, x, f"{statistic}_{direction}", color, line)
    if "n_unstable" in rows and len(unstable := rows[x][rows["n_unstable"] > 0]):
        along_bottom = axes.get_xaxis_transform()
        axes.plot(unstable, np.full(len(unstable), 0.04), "kx", transform=along_bottom)


def study_bands(axes: Axes, observed: Observed, statistic: str) -> None:
    """The study's 95% interval in each direction, where it can be compared."""
    for direction, color in COLORS.items():
        test = observed.tests[f"{statistic}_{direction}"]
        if not observed.obstacle and np.isfinite(test.ci_low):
            axes.axhspan(test.ci_low, test.ci_high, color=color, alpha=0.08, linewidth=0)
            # Where two bands overlap, their ends tell which is which.
            for end in (test.ci_low, test.ci_high):
                axes.axhline(end, color=color, linestyle=":", linewidth=0.6)


def study_key(observed: Observed) -> dict[str, Line2D]:
    """The legend entry of `study_bands`."""
    ends = Line2D([], [], color=GREY, linestyle=":")
    return {} if observed.obstacle else {"The study's 95% interval": ends}


def footnote(
    figure: Figure, tables: Tables, analysis: Analysis, mark: str, agreeing: dict[str, bool]
) -> None:
    """Say what was averaged, and in which panels no `mark` shows agreement with the study."""
    observed, without = observe(analysis), [name for name in agreeing if not agreeing[name]]
    parts = counted(tables["points"]["part"].nunique(), "initialisation")
    period = in_period(shortened(next(iter(main_periods(analysis)), "all")))
    agreement = f"both indices inside the study's 95% intervals over mice{period}"
    if observed.obstacle:
        comparison = f"Nothing is compared with the study, because {observed.obstacle}."
    elif any(agreeing.values()):
        exceptions = f"; none in {', '.join(without)}" if without else ""
        comparison = f"{mark}: {agreement}{exceptions}."
    else:
        comparison = f"No network here has {agreement}."
    source = f"The study is {'itself' if analysis.simulated else 'not'} simulated."
    note = f"Means over {parts}, with the SEM around curves. {comparison} {source}"
    figure.supxlabel(textwrap.fill(note, NOTE_WIDTH), size=6)
