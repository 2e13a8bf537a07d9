"""What limits the verdicts. Each caution is given only where the tables show its premise."""

from collections.abc import Iterator

import pandas as pd

from corrnet.plot._table_rows import main_periods, other_gaps, unit, where
from corrnet.plot._words import counted, listed, quoted
from corrnet.report.controls import changed_verdicts
from corrnet.report.findings import n_mice, n_sites
from corrnet.report.reasons import rivals
from corrnet.report.recorded import intervals
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE

MIN_SHARED_STIMULI = 3  # with fewer, two tuning curves cannot be told to match


def cautions(analysis: Analysis) -> Iterator[str]:
    """The cautions of the answer."""
    if main_periods(analysis):
        yield from rivals(analysis)
        yield from changed_verdicts(analysis)
        yield from _left_out(analysis)
        yield from _matching(analysis)
    if n_sites(analysis) == 1:
        yield "A single field gives estimates, but no interval and no p-value over animals."
    elif unit(analysis) == "field":
        animals = "this animal" if n_mice(analysis) == 1 else "these animals"
        yield (
            f"With under {MIN_MICE} mice, the tests treat fields as the unit. "
            f"They reach no further than {animals}."
        )


def _left_out(analysis: Analysis) -> Iterator[str]:
    if labels := other_gaps(analysis):
        yield (
            "Intervals of different lengths are not pooled, so the results for successive sessions "
            f"leave out {listed(quoted(labels), 3)}. The setting pool_gaps includes them."
        )
    followed = set(intervals(analysis)["mouse"])
    if absent := [m for m in analysis.tables["fields"]["mouse"].unique() if m not in followed]:
        within = " within a period" if analysis.settings.periods else ""
        yield (
            f"Results across days leave out {counted(len(absent), 'mouse')} with no two sessions "
            f"of a field{within} ({listed(absent, 3)})."
        )


def _matching(analysis: Analysis) -> Iterator[str]:
    spans = intervals(analysis)
    apart = _few_shared_stimuli(analysis, spans)
    if apart.any():
        yield (
            f"In {apart.sum()} of {counted(len(spans), 'interval')}, the two sessions have under "
            f"{MIN_SHARED_STIMULI} usable stimuli in common ({_fields(spans[apart])}), so the "
            "matching of cells cannot be checked, and SC may change with the stimuli alone."
        )
    checked = spans[~apart].dropna(subset="match_score")
    if len(doubtful := where(checked, match_doubtful=True)):
        yield (
            f"In {len(doubtful)} of {counted(len(checked), 'interval')}, cells do not clearly "
            "resemble themselves in the next session more than they resemble other cells "
            f"({_fields(doubtful)}). Cells may be mismatched, too few or too noisy to tell, or "
            "their tuning remapped fully. Each can hide a link across days."
        )


def _few_shared_stimuli(analysis: Analysis, spans: pd.DataFrame) -> pd.Series:
    """For each interval with cells on both days, whether the days' stimuli hardly overlap."""
    rows = where(analysis.exclusions, what="stimulus").dropna(subset="day")
    lost = {(r.mouse, r.field, r.day): set(str(r.ids).split("; ")) for r in rows.itertuples()}
    sizes = analysis.tables["fields"].set_index(["mouse", "field"])["n_stimuli"].to_dict()
    shared = [
        sizes[mouse, field] - len(set().union(*(lost.get((mouse, field, d), ()) for d in days)))
        for mouse, field, *days in spans[["mouse", "field", "day", "next_day"]].to_numpy()
    ]
    return (pd.Series(shared, spans.index) < MIN_SHARED_STIMULI) & (spans["n_tracked"] > 0)


def _fields(rows: pd.DataFrame) -> str:
    return listed(list(dict.fromkeys(rows["mouse"] + ", " + rows["field"])), 3)
