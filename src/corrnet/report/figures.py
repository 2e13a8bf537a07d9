"""The list of figures, and how they are saved."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg

from corrnet.analysis.result import Analysis
from corrnet.io.output import replacing, write_csv
from corrnet.report.example import draw_example, draw_joint
from corrnet.report.mice import draw_mice
from corrnet.report.panels import Drawing
from corrnet.report.prediction import draw_prediction
from corrnet.report.stability import draw_periods, draw_stability
from corrnet.report.style import DPI, styled
from corrnet.report.volatility import draw_volatility


class Entry(NamedTuple):
    """A figure: its file name, its words, and the report section that shows it.

    `draw` returns None where the data do not allow the figure.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[Analysis], Drawing | None]
    section: str = "evidence"


POOLED = (
    "Colour: mean ± SD over bootstraps of the pooled pairs, which understates the uncertainty over "
    "animals. Grey: the label shuffle, mean ± SD. Crosses: the trial shuffle. "
    "† The published test against the label shuffle has p < 0.05 after Bonferroni correction; "
    "it is a reproduction and supports no conclusion."
)
FIGURES = (
    Entry(
        "example",
        "How the two correlations are measured",
        "The example is the most correlated pair of one field, so it is not typical. "
        "(A) Single-trial responses (black) and tuning (orange). (B) The two tuning curves. "
        "(C) One against the other, a point for each stimulus. (D) The same for the residuals, a "
        "point for each trial. The SC and NC above these panels are the analysis's estimates, "
        "with its resampling. (E) The field's most correlated neurons, up to 50, ordered by "
        "similarity of tuning. (F) Their SC and NC; grey is undefined. "
        "Compare Fig. 1 of Eppler et al.",
        draw_example,
    ),
    Entry(
        "signal_and_noise",
        "Signal against noise correlation on one day",
        "Pairs of all fields, each field on its first day. The dotted line is equality.",
        draw_joint,
    ),
    Entry(
        "volatility",
        "Correlations from day to day",
        "(A) The distribution of SC on each day. (B) Pairs binned by their SC at the start of the "
        "first interval. (C) Where each bin's pairs lie at its end. (D-F) The same for NC. "
        "(G) Each SC bin's mean ± SEM over pairs; measurement noise alone also draws these means "
        "together. (H) How well pairs keep their order between two sessions, mean ± SEM over "
        "mice. The noise floor compares two halves of one day's trials; with half the trials "
        "in each estimate, it understates what an unchanged network would give. (I, J) The same "
        "for NC. Bins with too few pairs are left out. Compare Fig. 2 of Eppler et al.",
        draw_volatility,
    ),
    Entry(
        "mice",
        "Index and slope in each animal",
        "A dot for each mouse, or each field with under 3 mice. (A) The prediction index, averaged "
        "over bins. (B) The stability slope. (C) The slope without the negative bins. Diamonds and "
        "bars: the estimate and its 95% interval. Where most have too few pairs for a value of "
        "their own, the estimate is pooled and its interval is a jackknife. Values above zero "
        "also arise when nothing changes.",
        draw_mice,
    ),
    Entry(
        "prediction_index",
        "The prediction index",
        "(A) Pairs in the highest filled NC bins, split by their SC and followed across the first "
        "interval; mean ± SEM over pairs. (B) The roles swapped. (C, D) The index in each bin over "
        "the first period: how much the gap between the highest and lowest subgroups grows. "
        f"{POOLED} Compare Fig. 3 of Eppler et al.",
        draw_prediction,
        "published",
    ),
    Entry(
        "stability",
        "The stability slope",
        "(A) NC at the two ends of the first interval, in up to four SC bins. (B) The Spearman "
        "correlation of NC across an interval in each SC bin, over the first period. (C) Its slope "
        f"against the bins' mean SC. (D-F) The roles swapped. {POOLED} "
        "Compare Fig. 4 of Eppler et al.",
        draw_stability,
        "published",
    ),
    Entry(
        "periods",
        "Stability and index by period",
        "(A) Stability of NC in each SC bin. (B, C) Its slope. (D) The prediction index, averaged "
        "over bins. (E-H) The roles swapped. Mean ± SD over bootstraps of the pooled pairs. "
        "† The published test against the first period has p < 0.05 after Bonferroni correction; "
        "it is a reproduction and supports no conclusion. Compare Fig. 5 of Eppler et al.",
        draw_periods,
        "published",
    ),
)


def write_figures(analysis: Analysis, folder: Path) -> None:
    """Write every figure that the data allow as PDF and PNG, with the CSV behind it.

    Parameters
    ----------
    analysis
        A finished analysis.
    folder
        Replaced whole, or left as it was if anything fails.
    """
    with replacing(Path(folder)) as draft, styled():
        draft.mkdir()
        for entry in FIGURES:
            if drawing := entry.draw(analysis):
                _save(drawing, draft / entry.name, simulated=analysis.simulated)


def _save(drawing: Drawing, stem: Path, *, simulated: bool) -> None:
    figure, table = drawing
    if simulated:
        figure.suptitle("Simulated data", x=0.99, ha="right", size=8, weight="bold")
        table = table.assign(simulated=True)
    # Layout is the slow part, so do it once for both formats.
    FigureCanvasAgg(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(stem.with_suffix(".png"), dpi=DPI)
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    write_csv(table, stem.with_suffix(".csv"))
