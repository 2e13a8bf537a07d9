"""The look that all figures share."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import seaborn as sns

WIDTH = 7.0  # inches: two columns of a journal
DPI = 200
# Orange and blue stay apart under every common colour blindness. A direction takes the colour of
# its predictor.
MEASURE_COLORS = {"signal": "#D55E00", "noise": "#0072B2"}
COLORS = {"signal_to_noise": MEASURE_COLORS["signal"], "noise_to_signal": MEASURE_COLORS["noise"]}
GREY, INK = "#999999", "#222222"
DENSITY_MAP = "mako_r"
MARKERS = "os^Dv"
DISTINCT = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", INK)  # Okabe-Ito
# The best few scenarios of a fit, in colours that mean no measure.
SCENARIO_STYLES: tuple[dict[str, Any], ...] = (
    {"color": "#009E73", "marker": "s", "linestyle": "-"},
    {"color": "#7B3294", "marker": "^", "linestyle": "--"},
    {"color": "#CC79A7", "marker": "v", "linestyle": ":"},
)

SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so figures match across machines
    "font.size": 7,
    "axes.labelsize": 7,
    "axes.titlesize": 7,
    "axes.titlepad": 4,
    "axes.titley": 1,  # or every pass measures all tick labels again to place the title
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "legend.fontsize": 6,
    "legend.title_fontsize": 6,
    "legend.frameon": False,
    "legend.handlelength": 1.5,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1,
    "lines.markersize": 3,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"labelsize": 6, "major.size": 2.5, "major.width": 0.6}.items()
    },
    "pdf.fonttype": 42,  # text stays editable
    "text.hinting": "no_hinting",  # so that one layout fits both the PNG and the PDF
    "text.parse_math": False,  # a user's label may hold dollar signs
}


def styled() -> AbstractContextManager[None]:
    """A context to draw and save in; the user's own settings neither leak in nor change."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return mpl.rc_context(defaults | sns.axes_style("ticks") | SETTINGS)


def sequential(count: int, palette: str = "viridis") -> list[tuple[float, float, float]]:
    """Colours for ordered things, such as bins or days."""
    return list(sns.color_palette(palette, count))
