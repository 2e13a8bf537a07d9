"""The list of figures, in the report's order.

To add one, write its `draw` function in a file of its own and give it an `Entry` here. Its name
also goes into `results.names.FIGURE_NAMES`, which guards users' own files of that name.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from corrnet.plot._panels import Drawing
from corrnet.plot._saving import save
from corrnet.plot._style import styled
from corrnet.plot.controls_and_groups import (
    draw_groups,
    draw_pair_classes,
    draw_robustness,
    draw_stimulus_subsets,
)
from corrnet.plot.correlogram import draw_correlogram
from corrnet.plot.decoding import draw_decoding
from corrnet.plot.drift_rate import draw_drift_rate, draw_turnover
from corrnet.plot.each_animal import draw_cross_lag, draw_mice
from corrnet.plot.example import draw_example, draw_joint
from corrnet.plot.exposure import draw_exposure
from corrnet.plot.model_fit import draw_fitted_correlogram, draw_published, draw_summaries
from corrnet.plot.model_ranking import draw_ranking
from corrnet.plot.model_regions import draw_regions
from corrnet.plot.one_day import draw_one_day
from corrnet.plot.prediction_index import draw_prediction
from corrnet.plot.quality_and_drift import draw_drift, draw_quality
from corrnet.plot.same_day_index import draw_same_day_index
from corrnet.plot.same_day_stability import draw_same_day_periods, draw_same_day_stability
from corrnet.plot.same_day_volatility import draw_same_day_volatility
from corrnet.plot.stability import draw_periods, draw_stability
from corrnet.plot.verdict import MAX_PERIODS, draw_verdict
from corrnet.plot.volatility import draw_volatility
from corrnet.plot.within_mice import draw_levels, draw_trial_classes
from corrnet.results.analysis import Analysis


class Entry(NamedTuple):
    """A figure: its file name, its words, and the report section that shows it.

    `draw` returns None where the data do not allow the figure.
    """

    name: str
    title: str
    text: str
    draw: Callable[[Analysis], Drawing | None]
    section: str = "lead"
    folded: bool = False

    def caption(self, analysis: Analysis) -> str:
        """The caption for this study."""
        return self.text


POOLED = (
    "Colour: mean ± SD over bootstraps of the pooled pairs, which understates the uncertainty over "
    "animals. Grey: the label shuffle, mean ± SD. Crosses: the trial shuffle. "
    "† The published test against the label shuffle has p < 0.05 after Bonferroni correction; "
    "it is a reproduction and supports no conclusion."
)
STARS = "* p < 0.05 after Bonferroni correction."
SAME_DAY = (
    "Next day and same day: mean ± SEM over mice (fields with under 3 mice). Excess: their "
    f"difference, with its 95% interval. {STARS}"
)
FOREST = (
    "Estimates and 95% intervals over mice (fields with under 3 mice), with the verdict at the "
    f"right. “No value” means too few pairs or no usable animal. {STARS} The published index and "
    "slope get no star."
)
PAIRED = (
    "Each grey line is one mouse, or one field with under three mice, and the bar is their mean. "
    "All parts use equally many trials. A star marks a difference from the first part (corrected "
    "p < 0.05)."
)
FIRST_PERIODS = "Up to four periods are shown."
FIGURES = (
    Entry(
        "correlogram",
        "The correlogram",
        "How alike the correlations of two sessions are, over pairs of neurons and free of "
        "measurement noise. (A) SC with the later SC and (B) NC with the later NC; a network that "
        "never changes gives 1. (C) SC with the NC of an earlier session (left), the same session "
        "(0) or a later one (right). Without an arrow of time this curve is symmetric; if SC leads "
        "NC, it is higher on the right. Any groups have a row each. All mice and periods are "
        "included, and an interval needs 3 mice. Noisy estimates can exceed 1 and leave the axes. "
        "The curves keep any gain that all neurons share, which the verdicts remove.",
        draw_correlogram,
        "answer",
    ),
    Entry(
        "exposure",
        "The exposure experiment",
        "The score is the correlation, over pairs, between the change of NC on the probe stimuli "
        "and the earlier session's SC on the exposed stimuli less that on the withheld ones. Above "
        "zero, NC moved toward the exposed stimuli's SC. A dot for each mouse (field with under 3 "
        "mice). The intervals are not corrected for several periods or groups.",
        draw_exposure,
        "lead",
    ),
    Entry(
        "one_day",
        "Correlations on one day",
        "The mean SC and NC over pairs on each day, and the mean NC of pairs in bins of their SC "
        "and, if there are positions, of their distance. Grey lines are single animals, and colour "
        "is their mean ± SEM.",
        draw_one_day,
        "one_day",
    ),
    Entry(
        "drift_rate",
        "The rate of drift",
        "How much of its same-day ceiling each measure retains, against the days between two "
        "sessions. The ceiling is the agreement between halves of one day's trials. Thin lines are "
        "mice, and bars are 95% intervals. Titles give the share lost each day and the half-life.",
        draw_drift_rate,
        "drift",
    ),
    Entry(
        "turnover",
        "Turnover of cells and pairs",
        "(A) The share of tuned cells that are no longer tuned in a retest on the same day, and in "
        "the next session. (B) Their difference, the turnover. (C) The share of pairs whose SC or "
        "NC changes by more than noise, less the 5% expected by chance. Grey dots are mice.",
        draw_turnover,
        "drift",
        folded=True,
    ),
    Entry(
        "decoding",
        "Decoding the stimulus",
        "(A) The accuracy of a decoder trained on one day and tested on another, and that of the "
        "same decoder and cells on the training day. (B) Accuracy above chance when it is "
        "retrained each day. (C) The change in accuracy when noise correlations are shuffled away.",
        draw_decoding,
        "drift",
    ),
    Entry(
        "verdict",
        "The numbers that decide the verdicts",
        "A number holds if its whole interval over usable mice is to the right of the dotted line. "
        "“Coupled” needs the first row, “asymmetric” the first eight, and “directional” all ten, "
        "with the other direction's two leads below 0 on average. "
        "The charge for growth allows for a pattern, such as a movement, that passes from one "
        "correlation into the other. Rows 4 and 5 show the weakest of several cases, and have no "
        "dots; with one pair of sessions they are the same. Noise modes are the strongest patterns "
        "of shared noise. A lead is the match of SC and NC across sessions less that within one. "
        f"Up to {MAX_PERIODS} periods are shown; verdicts.csv has all, and each group.",
        draw_verdict,
        "lead",
    ),
    Entry(
        "cross_lag",
        "Cross-lag weights in each animal",
        "A dot for each usable mouse (field with under 3 mice); those whose halves of the trials "
        "agree too little are neither shown nor counted. (A) The standardised weight of one "
        "correlation on the other in the next session. (B) The days reversed. (C) Their "
        "difference; a trend in the recording can move it. (D) The weight with the session "
        "before as the instrument, from which artefacts of a single day drop out. Diamonds and "
        f"bars: the mean and its 95% interval. {STARS}",
        draw_cross_lag,
        "lead",
        folded=True,
    ),
    Entry(
        "same_day_index",
        "The prediction index beside its same-day twin",
        "(A) Pairs in the highest filled NC bins, split by SC in one half of a day's trials "
        "(start) and measured again in that day's other half and in a half of the next session; "
        "mean ± SEM over pairs, from one halving of each field's first interval. (B) The index in "
        "each bin and over all, in the first period. (C) Its excess. (D-F) The roles swapped. "
        f"{SAME_DAY} The twin of Fig. 3 of Eppler et al.",
        draw_same_day_index,
        "published",
    ),
    Entry(
        "same_day_stability",
        "Stability beside its same-day twin",
        "(A) NC in one half of a day's trials (start) against NC in a half of the next session and "
        "in the same day's other half, for the lowest and highest filled SC bins, from one halving "
        "of each field's first interval. (B) Their Spearman correlation in each SC bin, in the "
        f"first period. (C) Its excess. (D) Its slope. (E-H) The roles swapped. {SAME_DAY} "
        "The twin of Fig. 4 of Eppler et al.",
        draw_same_day_stability,
        "published",
    ),
    Entry(
        "same_day_volatility",
        "Change across days beside change within a day",
        "Pairs are binned by SC in one half of a day's trials, from one halving of each field's "
        "first interval. (A) Where each bin's pairs lie in a half of the next session, and (B) in "
        "the same day's other half, where only measurement noise can move them. (C) Each bin's "
        "mean ± SEM over pairs. (D) Next day less same day; it describes the pooled pairs and is "
        "no test. (E-H) The same for NC. The twin of Fig. 2 of Eppler et al.",
        draw_same_day_volatility,
        "published",
        folded=True,
    ),
    Entry(
        "same_day_periods",
        "Each period beside its same-day twin",
        "(A) Stability of NC in each SC bin, to the next day (solid) and within the day (dashed). "
        f"(B, C) Its slope. (D) The prediction index. (E-H) The roles swapped. {SAME_DAY} "
        "Stars test each excess against zero. The twin of Fig. 5 of Eppler et al.",
        draw_same_day_periods,
        "published",
        folded=True,
    ),
    Entry(
        "robustness",
        "The results under every control",
        "The first period; the dotted line is the main analysis. A cell is blank where the control "
        "cannot affect the statistic. With many mice, one row shows the estimate without each and "
        f"the span of all their intervals, and has no star. {FOREST}",
        draw_robustness,
        "controls",
        folded=True,
    ),
    Entry("levels", "Areas and conditions within mice", PAIRED, draw_levels, "comparisons"),
    Entry("trial_classes", "Classes of trial", PAIRED, draw_trial_classes, "comparisons"),
    Entry("groups", "Groups of mice", FOREST, draw_groups, "comparisons"),
    Entry(
        "pair_classes", "Classes of pairs", FOREST, draw_pair_classes, "comparisons", folded=True
    ),
    Entry(
        "stimulus_subsets",
        "Subsets of stimuli",
        f"NC comes from the named stimuli, and SC always from all. {FOREST}",
        draw_stimulus_subsets,
        "comparisons",
        folded=True,
    ),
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
        "recorded",
        folded=True,
    ),
    Entry(
        "signal_and_noise",
        "Signal against noise correlation on one day",
        "Pairs of all fields, each field on its first day. The dotted line is equality.",
        draw_joint,
        "one_day",
        folded=True,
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
        "published",
        folded=True,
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
        "published",
        folded=True,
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
        folded=True,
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
        folded=True,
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
        folded=True,
    ),
    Entry(
        "quality",
        "Quality of each field on each day",
        "A line for each field. (A) Cells kept. (B) Those also kept in the next session. (C) The "
        "correlation between tuning curves from two halves of the trials, averaged over cells. "
        "(D) The SD of tuning without measurement noise, in the unit of the responses. (E, F) The "
        "Spearman correlation of SC and of NC between the halves. (G) Reliability of the cells "
        "that were tracked into the next session against those lost. (H) The share of other cells "
        "that resemble a cell less than its match in the next session does; near chance, cells are "
        "mismatched or tuning remapped fully.",
        draw_quality,
        "quality",
        folded=True,
    ),
    Entry(
        "drift",
        "Representational drift",
        "The correlation between halves of two sessions, of (A) each cell's tuning curve, (B) each "
        "stimulus's population vector and (C) the similarities between stimuli. The ceiling is the "
        "same between the halves of one day, with the same cells; drift is the gap below it. Mean "
        "± SEM over mice; different gaps may come from different mice.",
        draw_drift,
        "drift",
        folded=True,
    ),
    Entry(
        "model_correlogram",
        "The best models beside the recorded correlogram",
        "Faint lines are the usable mice. Bold lines are the best few scenarios, each with its "
        "background, and include the best without plasticity if one was ranked. If SC leads NC, "
        "the right panel is higher on its right. The falls from lag to lag are fitted, so a curve "
        f"can drift away from the means at long lags. {FIRST_PERIODS}",
        draw_fitted_correlogram,
        "models",
    ),
    Entry(
        "model_regions",
        "Plausible parameters",
        "Drift against learning rate, in the contenders that fit. If none has both, the panels "
        "show the two drifts, or else a scenario's first two parameters. Each dot is a fit to the "
        "data perturbed by their errors, and the box is the extent of the 90% region. Rates are "
        "in each model's own units, and cannot leave the range "
        f"searched. {FIRST_PERIODS} Each has at most eight panels, best first.",
        draw_regions,
        "models",
        folded=True,
    ),
    Entry(
        "model_ranking",
        "Which mechanism comes closest",
        "Each scenario's score, with its standard error over mice. Contenders are shaded. They are "
        "judged mouse by mouse, so bars that overlap do not make one. “Either” marks a plastic and "
        "a fixed mechanism that no data can tell apart.",
        draw_ranking,
        "models",
    ),
    Entry(
        "model_summaries",
        "Where the best models meet and miss the data",
        "The values that the scenarios are scored on, at each one's best parameters. The grey band "
        "is ± 2 standard errors, which hold an allowance for the model as well as the spread over "
        f"mice. {FIRST_PERIODS}",
        draw_summaries,
        "models",
        folded=True,
    ),
    Entry(
        "model_published",
        "The published statistics, as the best models predict them",
        "The prediction index and the stability in each bin, with the recording's own measurement "
        "noise. No parameter was fitted to them. The overall index and the slope of stability "
        f"count in the score, but not in whether a scenario fits. {FIRST_PERIODS}",
        draw_published,
        "models",
        folded=True,
    ),
)


def write_figures(analysis: Analysis, folder: Path, n_processes: int = 1) -> None:
    """Write every figure that the data allow as PDF and PNG, with the CSV behind it.

    Parameters
    ----------
    analysis
        A finished analysis.
    folder
        An empty folder, or one that does not exist yet.
    n_processes
        How many draw at once. Only on Linux can they start without importing everything again.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if n_processes == 1 or sys.platform != "linux":
        for entry in FIGURES:
            _write(analysis, folder, entry)
        return
    with ProcessPoolExecutor(n_processes, get_context("fork")) as pool:
        list(pool.map(partial(_write, analysis, folder), FIGURES))


def _write(analysis: Analysis, folder: Path, entry: Entry) -> None:
    with styled():
        if drawing := entry.draw(analysis):
            save(drawing, folder / entry.name, simulated=analysis.simulated)
