"""Figures of drift as a result: its rate, the turnover of tuned cells and the pairs that change."""

import numpy as np
import pandas as pd

from corrnet.plot._by_mouse import ByMouse
from corrnet.plot._panels import Drawing, say_empty, zero_line
from corrnet.plot._style import GREY, INK, MEASURE_COLORS
from corrnet.plot._table_rows import where
from corrnet.plot._words import SHORT, number
from corrnet.results.analysis import Analysis
from corrnet.stats._decay import half_life

TITLES = {
    "tuning_curve": "Tuning curves",
    "population_vector": "Population vectors",
    "representational_similarity": "Stimulus similarities",
    **SHORT,
}
TURNOVER = {"turnover_same_day": "Same-day\nretest", "turnover_across_days": "Next\nsession"}
CHANGED = {f"changed_pairs_{measure}": name for measure, name in SHORT.items()}


def draw_drift_rate(analysis: Analysis) -> Drawing | None:
    """What each measure retains of its ceiling against the gap, with its rate and half-life."""
    kinds = "retained", "drift_rate", "decay_constant"
    shown = ByMouse(analysis, [f"{kind}_{measure}" for kind in kinds for measure in TITLES])
    if shown.rows.empty:
        return None
    for panels, rows in shown.panels([1] * len(TITLES)):
        for axes, (measure, title) in zip(panels, TITLES.items(), strict=True):
            own = where(rows, statistic=f"retained_{measure}")
            if own.empty:
                axes.set_title(title)
                say_empty(axes, "The halves of the\ntrials do not agree")
                continue
            n = shown.curve(axes, own, MEASURE_COLORS.get(measure, INK))
            rate = decay_words(rows, f"drift_rate_{measure}", measure)
            zero_line(axes)
            axes.axhline(1, color=GREY, linewidth=0.6, linestyle="--", zorder=0)
            low, high = np.clip(axes.get_ylim(), [-1, 1.05], [-0.05, 2])
            axes.set(title=f"{title}\n({n}){rate}", xlim=(0, None), ylim=(low, high))
            axes.set_xlabel("Gap (days)")
        panels[0].set_ylabel("Share of the ceiling")
    return Drawing(*shown.finish())


def decay_words(rows: pd.DataFrame, rate: str, name: str) -> str:
    """Lines for a title: the mean rate, and the half-life of the mean decay constant."""
    slope, constant = (
        where(rows, statistic=each)["value"].mean() for each in (rate, f"decay_constant_{name}")
    )
    words = f"\nloses {number(slope)} a day" if np.isfinite(slope) else ""
    if np.isfinite(constant):
        words += (
            f"\nhalf-life {half_life(constant):,.1f} days" if constant > 0 else "\nno half-life"
        )
    return words


def draw_turnover(analysis: Analysis) -> Drawing | None:
    """Tuned cells that are lost and pairs that change, from one session to the next."""
    shown = ByMouse(analysis, ["turnover", *TURNOVER, *CHANGED])
    if shown.rows.empty:
        return None
    for (lost, excess, pairs), rows in shown.panels([2, 1.2, 2]):
        shown.dots(lost, rows, TURNOVER, "Tuned cells that are lost")
        shown.dots(excess, rows, {"turnover": "Next session\nless retest"}, "Turnover")
        shown.dots(pairs, rows, CHANGED, "Pairs that change by more than noise")
        lost.set_ylabel("Share of tuned cells")
        excess.set_ylabel("Share of tuned cells")
        pairs.set_ylabel("Share of pairs, less 5%")
    return Drawing(*shown.finish())
