"""The list of figures, in the report's order.

To add one, write its public function and its plan in a file of its own. Then name it here and
in `__init__.pyi`.
"""

import gc
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import current_process, get_context
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from corrnet.plot._plan import Look, Plan, UnavailableError
from corrnet.plot._saving import save
from corrnet.plot._style import styled
from corrnet.plot.controls_and_groups import (
    groups,
    pair_classes,
    plan_groups,
    plan_pair_classes,
    plan_robustness,
    plan_stimulus_subsets,
    robustness,
    stimulus_subsets,
)
from corrnet.plot.correlogram import correlogram
from corrnet.plot.correlogram import plan as plan_recorded
from corrnet.plot.cross_lag import cross_lag
from corrnet.plot.cross_lag import plan as plan_cross_lag
from corrnet.plot.decoding import decoding
from corrnet.plot.decoding import plan as plan_decoding
from corrnet.plot.drift import drift, plan_turnover, turnover
from corrnet.plot.drift import plan as plan_drift
from corrnet.plot.example import example
from corrnet.plot.example import plan as plan_example
from corrnet.plot.exposure import exposure
from corrnet.plot.exposure import plan as plan_exposure
from corrnet.plot.model_fit import (
    model_correlogram,
    model_published,
    model_summaries,
    plan_correlogram,
    plan_published,
    plan_summaries,
)
from corrnet.plot.model_ranking import model_ranking
from corrnet.plot.model_ranking import plan as plan_model_ranking
from corrnet.plot.model_regions import model_regions
from corrnet.plot.model_regions import plan as plan_model_regions
from corrnet.plot.one_day import one_day
from corrnet.plot.one_day import plan as plan_one_day
from corrnet.plot.periods import periods
from corrnet.plot.periods import plan as plan_periods
from corrnet.plot.prediction_index import plan as plan_prediction_index
from corrnet.plot.prediction_index import prediction_index
from corrnet.plot.quality import plan as plan_quality
from corrnet.plot.quality import quality
from corrnet.plot.same_cells import plan as plan_same_cells
from corrnet.plot.same_cells import same_cells
from corrnet.plot.stability import plan as plan_stability
from corrnet.plot.stability import stability
from corrnet.plot.verdict import plan as plan_verdict
from corrnet.plot.verdict import verdict
from corrnet.plot.volatility import plan as plan_volatility
from corrnet.plot.volatility import volatility
from corrnet.plot.within_mice import levels, plan_levels, plan_trial_classes, trial_classes
from corrnet.results.analysis import Analysis


class Entry(NamedTuple):
    """A figure: its public function and plan, its title, and its place in the report."""

    function: Callable[[Analysis], Figure]
    plan: Callable[[Analysis], Plan]
    title: str
    section: str
    folded: bool = False

    @property
    def name(self) -> str:
        """That of its function and of its files."""
        return self.function.__name__


FIGURES = (
    Entry(correlogram, plan_recorded, "The correlogram", "answer"),
    Entry(same_cells, plan_same_cells, "The same cells on two days", "recorded"),
    Entry(one_day, plan_one_day, "Correlations on one day", "one_day"),
    Entry(example, plan_example, "How the two correlations are measured", "one_day", folded=True),
    Entry(drift, plan_drift, "Representational drift", "drift"),
    Entry(decoding, plan_decoding, "Decoding the stimulus", "drift"),
    Entry(turnover, plan_turnover, "Turnover of cells and pairs", "drift", folded=True),
    Entry(
        volatility,
        plan_volatility,
        "How correlations change (Eppler et al., Fig. 2)",
        "published",
        folded=True,
    ),
    Entry(
        prediction_index,
        plan_prediction_index,
        "The prediction index (Eppler et al., Fig. 3)",
        "published",
    ),
    Entry(stability, plan_stability, "Stability (Eppler et al., Fig. 4)", "published"),
    Entry(periods, plan_periods, "Each period (Eppler et al., Fig. 5)", "published", folded=True),
    Entry(verdict, plan_verdict, "The numbers that decide the verdicts", "lead"),
    Entry(exposure, plan_exposure, "The exposure experiment", "lead"),
    Entry(cross_lag, plan_cross_lag, "Cross-lag weights", "lead", folded=True),
    Entry(levels, plan_levels, "Areas and conditions within mice", "comparisons"),
    Entry(trial_classes, plan_trial_classes, "Classes of trial", "comparisons"),
    Entry(groups, plan_groups, "Groups of mice", "comparisons"),
    Entry(pair_classes, plan_pair_classes, "Classes of pairs", "comparisons", folded=True),
    Entry(
        stimulus_subsets, plan_stimulus_subsets, "Subsets of stimuli", "comparisons", folded=True
    ),
    Entry(model_correlogram, plan_correlogram, "The best models beside the correlogram", "models"),
    Entry(
        model_ranking, plan_model_ranking, "Which mechanism comes closest", "models", folded=True
    ),
    Entry(model_regions, plan_model_regions, "Plausible parameters", "models", folded=True),
    Entry(
        model_summaries,
        plan_summaries,
        "Where the best models meet and miss the data",
        "models",
        folded=True,
    ),
    Entry(
        model_published,
        plan_published,
        "The published statistics, as the best models predict them",
        "models",
        folded=True,
    ),
    Entry(robustness, plan_robustness, "The results under every control", "controls", folded=True),
    Entry(quality, plan_quality, "Quality of each field on each day", "quality", folded=True),
)


def write_figures(analysis: Analysis, folder: Path, n_processes: int = 1) -> dict[str, str]:
    """Write every figure that the data allow as PDF and PNG, with the CSV behind it.

    Parameters
    ----------
    analysis
        A finished analysis.
    folder
        An empty folder, or one that does not exist yet.
    n_processes
        How many may draw at once. One draws all, unless others can be forked from it: starting
        Python afresh would cost more than it saves.

    Returns
    -------
    dict
        The caption of each figure that was written, by its name.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if n_processes == 1 or sys.platform != "linux" or current_process().daemon:
        return _write_each(analysis, folder, FIGURES)
    shares = [FIGURES[start::n_processes] for start in range(min(n_processes, len(FIGURES)))]
    with ProcessPoolExecutor(len(shares), get_context("fork")) as pool:
        return dict(ChainMap(*pool.map(partial(_write_each, analysis, folder), shares)))


def _write_each(analysis: Analysis, folder: Path, entries: Iterable[Entry]) -> dict[str, str]:
    captions = {}
    with styled():
        for entry in entries:
            with _collecting_afterwards(), suppress(UnavailableError):
                plan = entry.plan(analysis)
                save(plan.draw(Look()), folder / entry.name, simulated=analysis.simulated)
                captions[entry.name] = plan.caption
    return captions


@contextmanager
def _collecting_afterwards() -> Iterator[None]:
    """Free a figure's many objects in one sweep, which need not visit any older object."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()
