"""The colours, fonts and sizes that all figures share."""

from contextlib import AbstractContextManager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

WIDTH = 7.0  # inches: two columns of a journal
DPI = 200
# Each colour has one meaning in every figure. The first four are of Okabe and Ito's set, which
# stays apart under every common colour blindness.
MEASURE_COLORS = {"signal": "#D55E00", "noise": "#0072B2"}
COLORS = {"signal_to_noise": "#009E73", "noise_to_signal": "#CC79A7"}
GREY, INK = "#999999", "#222222"
MODEL_COLORS = {"first_model": "#C9A100", "second_model": "#5E2CA5", "third_model": "#17BECF"}
PALETTE = MEASURE_COLORS | COLORS | {"control": GREY, "other": INK} | MODEL_COLORS
COLOR_MAPS = {"ordered": "viridis", "amount": "Greys", "correlation": "RdBu_r"}
MARKERS = "os^DvP*"

SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so figures match across machines
    "font.size": 7,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], "0.15"
    ),
    "axes.axisbelow": True,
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
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"labelsize": 6, "major.size": 2.5, "major.width": 0.6}.items()
    },
    "pdf.fonttype": 42,  # text stays editable
    "svg.fonttype": "none",
    "text.hinting": "no_hinting",  # so that one layout fits both the PNG and the PDF
    "text.parse_math": False,  # a user's label may hold dollar signs
}


class StyledFigure(Figure):
    """A figure that keeps its fonts and editable text wherever it is later drawn or saved.

    Attributes
    ----------
    table
        The numbers that it shows.
    """

    table: pd.DataFrame

    def draw(self, renderer: RendererBase) -> None:
        """Draw in corrnet's style, since ticks are made only now."""
        with mpl.rc_context(SETTINGS):
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        """Save as `Figure.savefig` does."""
        with mpl.rc_context(SETTINGS):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        """What a notebook shows, even before pyplot is imported."""
        self.savefig(image := BytesIO(), format="png")
        return image.getvalue()


def styled() -> AbstractContextManager[None]:
    """A context to draw and save in; the user's own settings neither leak in nor change."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return mpl.rc_context(defaults | SETTINGS)


def sequential(count: int, palette: str = "viridis") -> list[tuple[float, float, float]]:
    """Colours for ordered things, such as bins or days."""
    shades = mpl.colormaps[palette](np.linspace(0, 1, count + 2)[1:-1])
    return [(red, green, blue) for red, green, blue, _ in shades]
