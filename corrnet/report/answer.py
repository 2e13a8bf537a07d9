"""The report's opening: the verdicts, and how far they can be trusted."""

from collections.abc import Iterator

from corrnet.plot._table_rows import (
    controls,
    groups,
    has_evidence,
    main_periods,
    other_gaps,
    unit,
    unit_tests,
    where,
)
from corrnet.plot._words import ALPHA, ARROWS, counted, in_period, listed
from corrnet.report.blocks import Block, Paragraph
from corrnet.report.exposure import exposure_answer
from corrnet.report.fit_answer import mechanism
from corrnet.report.reasons import rivals
from corrnet.report.verdicts import group_verdicts, key_to_numbers, stated_verdicts, with_interval
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE

CONTRASTED = {"cross_lag": "forward weight", "excess_prediction_index": "excess index"}


def answer(analysis: Analysis) -> Iterator[Block]:
    """The opening section, most important first."""
    yield Paragraph(
        "Does the similarity of two neurons' tuning (signal correlation, SC) on one day bear on "
        "their shared trial-to-trial fluctuation (noise correlation, NC) in the next session, or "
        f"the reverse? The data are {recordings(analysis)}."
    )
    if not main_periods(analysis):
        none = analysis.tables["periods"].empty
        why = "no field was recorded on two days" if none else "no period holds two sessions"
        yield Paragraph(
            f"Nothing can be said, because {why}.", lead="Both directions: undetermined."
        )
        return
    yield from stated_verdicts(analysis)
    yield from group_verdicts(analysis)
    yield from key_to_numbers(analysis)
    if len(main_periods(analysis)) > 1 or len(groups(analysis)) > 1:
        yield Paragraph(
            "Different verdicts do not show that periods or groups differ; the comparisons in the "
            "evidence test that."
        )
    yield Paragraph(" ".join(_directions(analysis)), lead="Does SC → NC exceed NC → SC?")
    yield Paragraph(_robustness(analysis), lead="Do the controls change a verdict?")
    yield from exposure_answer(analysis)
    yield from mechanism(analysis)
    for text in _cautions(analysis):
        yield Paragraph(text, "caution")


def recordings(analysis: Analysis) -> str:
    """How many neurons, fields, mice and days."""
    fields = analysis.tables["fields"]
    days = {day for own in fields["days"] for day in own}
    span = f" (days {min(days):g} to {max(days):g})" if len(days) > 1 else ""
    return (
        f"{counted(fields['n_neurons'].sum(), 'neuron')} in {counted(len(fields), 'field')} of "
        f"{counted(fields['mouse'].nunique(), 'mouse')}, on {counted(len(days), 'day')}{span}"
    )


def _directions(analysis: Analysis) -> Iterator[str]:
    tests = unit_tests(analysis, direction="signal_to_noise", against="noise_to_signal", bin="all")
    tests = tests.dropna(subset="p")
    tests = tests[
        tests["statistic"].isin(CONTRASTED) & tests["period"].isin(main_periods(analysis))
    ]
    if tests.empty:
        yield "This could not be tested: too few animals have values for both directions."
        return
    for period in main_periods(analysis):
        if period != "all":
            yield f"Period “{period}”:"
        for statistic, name in CONTRASTED.items():
            rows = list(where(tests, period=period, statistic=statistic).itertuples())
            if not rows:
                yield f"The {name} could not be compared."
            for row in rows:
                larger = ARROWS["signal_to_noise" if row.estimate > 0 else "noise_to_signal"]
                clear = row.p_bonferroni < ALPHA
                found = f"is larger for {larger}" if clear else "shows no clear difference"
                yield f"The {name} {found} (difference {with_interval(row)})."
    yield (
        "The forward weight describes the link as recorded, with any gain that all neurons share. "
        "The excess index is the published index less what it gives when no time passes. "
        "A difference between the directions does not by itself show that either leads."
    )


def _robustness(analysis: Analysis) -> str:
    table, key = where(analysis.tables["verdicts"], group="all"), ["direction", "period"]
    varied = table[table["control"].isin(controls(analysis))]
    if varied.empty:
        if unit(analysis) == "field":
            return f"With under {MIN_MICE} mice, no control can give a verdict."
        return "No control that could change one was run."
    both = varied.merge(where(table, control="none"), on=key, suffixes=("", "_main"))
    changed = both[both["verdict"] != both["verdict_main"]]
    if (both[["verdict", "verdict_main"]] == "undetermined").all(axis=None):
        return "There is none to change: no control gives a verdict either."
    if changed.empty:
        return (
            f"No: each is the same under all {counted(varied['control'].nunique(), 'control')} "
            "that could change it."
        )
    changes = [
        f"{ARROWS[direction]}{in_period(period)} becomes {verdict} "
        f"({listed(list(rows['control']), 3)})"
        for (direction, period, verdict), rows in changed.groupby([*key, "verdict"], sort=False)
    ]
    return f"Yes: {listed(changes, 6)}."


def _cautions(analysis: Analysis) -> Iterator[str]:
    if has_evidence(analysis):
        yield from rivals(analysis)
    if labels := other_gaps(analysis):
        quoted = [f"“{label}”" for label in labels]
        yield (
            "Intervals of different lengths are not pooled, so the verdicts leave out "
            f"{listed(quoted, 3)}, and any mouse that has only those. The setting pool_gaps "
            "includes them."
        )
    checked = analysis.tables["quality"].dropna(subset="match_score")
    if len(doubtful := where(checked, match_doubtful=True)):
        fields = [
            f"{m}, {f}"
            for m, f in dict.fromkeys(zip(doubtful["mouse"], doubtful["field"], strict=True))
        ]
        yield (
            f"In {len(doubtful)} of {counted(len(checked), 'interval')}, cells resemble themselves "
            "in the next session hardly more than they resemble other cells "
            f"({listed(fields, 3)}). Either cells are mismatched or tuning remapped fully; both "
            "can hide a link across days or give a negative weight."
        )
    if unit(analysis) == "field":
        yield _reach(analysis)


def _reach(analysis: Analysis) -> str:
    fields = analysis.tables["fields"]
    if len(fields) == 1:
        return "A single field gives estimates, but no interval and no p-value over animals."
    animals = "this animal" if fields["mouse"].nunique() == 1 else "these animals"
    return (
        f"With under {MIN_MICE} mice, the tests treat fields as the unit. "
        f"They reach no further than {animals}."
    )
