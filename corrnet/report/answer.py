"""The report's opening, which fits one screen: what was found, and how far it can be trusted."""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from corrnet.presenting.rows import main_periods, other_gaps, unit, unit_tests, where
from corrnet.presenting.words import confidence, counted, listed, plural, quoted
from corrnet.report.comparisons import comparison_answer
from corrnet.report.controls import changed_verdicts
from corrnet.report.drift import drift_answer
from corrnet.report.exposure import exposure_answer
from corrnet.report.findings import Findings, Link, Paragraph, n_mice, n_sites, recorded_periods
from corrnet.report.fit import mechanism, without_ranking
from corrnet.report.one_day import one_day_answer
from corrnet.report.recorded import intervals, recorded_answer
from corrnet.report.verdicts import rivals, verdict_answer
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE

OF_FIT = [Link(name, name) for name in ("fit/ranking.csv", "fit/shares.csv")]
MEANS = "mean_signal_correlation", "mean_noise_correlation"
MIN_SHARED_STIMULI = 3  # with fewer, two tuning curves cannot be told to match


def answer(
    analysis: Analysis, of_fit: Callable[[Analysis], Iterable[Paragraph]] = mechanism
) -> Iterator[Paragraph]:
    """The opening section; `of_fit` words the conclusion of any fit."""
    yield recorded_answer(analysis)._replace(links=[Link("Data quality", "#in-quality")])
    yield _with_means(analysis, one_day_answer(analysis))
    yield drift_answer(analysis)
    yield from verdict_answer(analysis)
    if main_periods(analysis):
        yield from exposure_answer(analysis)
        yield from [
            each._replace(figure="model_ranking", links=OF_FIT) if each.style == "plain" else each
            for each in of_fit(analysis)
        ] or [Paragraph(without_ranking(analysis), lead="Which mechanism?")]
    yield from comparison_answer(analysis)
    changed = list(changed_verdicts(analysis))
    for text in cautions(analysis):
        yield Paragraph(
            text, "caution", links=[Link("Controls", "#in-controls")] * (text in changed)
        )
    if unit_tests(analysis)["ci_low"].notna().any():
        yield Paragraph(_brackets(analysis), "note")


def _with_means(analysis: Analysis, paragraph: Paragraph) -> Paragraph:
    """The paragraph on one day, whose findings then include the means that it quotes."""
    for period in recorded_periods(analysis):
        if means := list(filter(None, map(Findings(analysis, period).get, MEANS))):
            return paragraph._replace(findings=[*means, *paragraph.findings])
    return paragraph


def cautions(analysis: Analysis) -> Iterator[str]:
    """What limits the findings. Each caution is given only where the tables show its cause."""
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
            f"In {len(doubtful)} of {counted(len(checked), 'interval')} between sessions, tracked "
            "cells match in tuning no better than chance, within error "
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


def _brackets(analysis: Analysis) -> str:
    text = f"Brackets give 95% confidence intervals over {plural(unit(analysis))}"
    judged = where(analysis.tables["verdicts"], control="none").query("verdict != 'undetermined'")
    if len(judged) and judged["level"].max() > 0.951:
        text += f"; the verdicts use {confidence(judged['level'].max())}"
    return f"{text}."
