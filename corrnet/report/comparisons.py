"""Contrasts between conditions, classes of trial, groups, periods and subsets."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.analysis.control_names import SPLITS, SUBSETS
from corrnet.plot._labels import EXCESSES, OVERALL, WEIGHTS, labelled
from corrnet.plot._table_rows import starred, unit, where
from corrnet.plot._words import counted, in_period, interval, joined, number, plural
from corrnet.report.blocks import Block, Paragraph, Table
from corrnet.report.estimates import corrected, estimate_cells, in_order, label_cells
from corrnet.report.findings import Finding, decimal, in_percent, points, recorded_periods
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RECORDS

# Each kind of contrast, and the column that names its first side. The two directions are not
# compared: drift alone makes them differ, and their arrows are one arrow with two signs.
KINDS = dict.fromkeys(SPLITS, "control") | {"groups": "group", "periods": "period"}
KINDS |= dict.fromkeys(SUBSETS, "control")
MAIN = {
    "mean_noise_correlation": ("mean NC", decimal),
    "mean_signal_correlation": ("mean SC", decimal),
    "signal_noise_correlation": ("the correlation of SC with NC", decimal),
    "decoding_accuracy": ("decoding accuracy above chance, in percentage points,", points),
    "session_loss_population_vector": ("drift in one interval", in_percent),
    "cross_lag": ("the weight of SC on the next session's NC", decimal),
}
MAX_IN_ANSWER = 3
MAX_UNFOLDED = 4


def comparison_answer(analysis: Analysis) -> Iterator[Paragraph]:
    """The contrasts that the study was designed for, conditions first."""
    contrasts = [
        (kind, lead, found)
        for kind, lead, found in _contrasts(analysis)
        if kind in SPLITS or kind not in SUBSETS
    ]
    ranked = sorted(contrasts, key=lambda each: (each[0] not in SPLITS, not _clear(each[2])))
    for _, lead, found in ranked[:MAX_IN_ANSWER]:
        yield Paragraph(_in_brief(found), lead=lead)
    notes = []
    if len(ranked) > MAX_IN_ANSWER:
        notes.append(f"These are {MAX_IN_ANSWER} of the {len(ranked)} contrasts in “Comparisons”.")
    if any(kind != "periods" for kind, _, _ in contrasts):
        notes.append("The other results pool what is compared here.")
    if notes:
        yield Paragraph(" ".join(notes), "note")


def comparisons(analysis: Analysis) -> Iterator[Block]:
    """The section, which a study with nothing to compare does not have."""
    contrasts = list(_contrasts(analysis))
    if contrasts:
        yield Paragraph(
            "Each difference is the first named minus the second. Groups hold different animals; "
            "all other contrasts are made within animals. Tests are not corrected for looking at "
            "several measures, so treat a lone difference with care."
        )
    elif analysis.settings.compare or analysis.settings.trial_classes:
        yield Paragraph("Nothing could be compared: no animal has enough trials in two parts.")
    for index, (_, lead, found) in enumerate(contrasts):
        text = " ".join(_difference(name, each) for name, each in found.items())
        yield Paragraph(text, lead=lead, minor=index >= MAX_UNFOLDED)
    for kind in KINDS:
        yield from _table(analysis, kind)


def _rows(analysis: Analysis, kind: str) -> pd.DataFrame:
    """The contrasts of one kind in which nothing else is varied."""
    fixed = {n: x for n, x in {"control": "none", "group": "all"}.items() if n != KINDS[kind]}
    table = where(analysis.tables["comparisons"], kind=kind, **fixed).dropna(subset="estimate")
    return table[table["period"].isin(recorded_periods(analysis))]


def _sides(row: Any) -> str:
    noun = {"groups": "Group ", "periods": "Period "}.get(row.kind, "")
    when = "" if row.kind == "periods" else in_period(row.period)
    return f"{noun}“{getattr(row, KINDS[row.kind])}” against “{row.against}”{when}"


def _contrasts(analysis: Analysis) -> Iterator[tuple[str, str, dict[str, Finding]]]:
    """Each contrast's kind, its name and its `MAIN` findings."""
    for kind in KINDS:
        table = where(_rows(analysis, kind), bin="all")
        table = table[table["direction"] != "noise_to_signal"]
        found: dict[str, dict[str, Finding]] = {}
        for name in MAIN:
            for row in where(table, statistic=name).itertuples():
                sample = counted(int(row.n), unit(analysis))
                found.setdefault(f"{_sides(row)}.", {})[name] = Finding.of(row, sample)
        yield from ((kind, lead, own) for lead, own in found.items())


def _clear(found: dict[str, Finding]) -> list[str]:
    return [name for name, each in found.items() if each.sign]


def _difference(name: str, found: Finding) -> str:
    words, form = MAIN[name]
    how = found.choose("was higher", "was lower", "did not clearly differ", "could not be tested")
    return f"{words[0].upper()}{words[1:]} {how}: a difference of {found.text(form)}."


def _in_brief(found: dict[str, Finding]) -> str:
    first, *others = found
    also = [
        f"{MAIN[name][0].partition(',')[0]} was {'higher' if found[name].sign > 0 else 'lower'}"
        for name in others
        if found[name].sign
    ]
    return _difference(first, found[first]) + (f" Besides, {joined(also)}." if also else "")


def _table(analysis: Analysis, kind: str) -> Iterator[Table]:
    own = _rows(analysis, kind)
    names = labelled((record.name, "all") for record in RECORDS if record.is_tested)
    rows = [
        (
            ", ".join(label_cells(row)[: 1 if row.direction == "none" else 2]),
            _sides(row),
            *estimate_cells(row),
            number(row.hedges_g, 2),
            interval(row.g_low, row.g_high, 2),
            str(row.n),
            corrected(row),
        )
        for row in in_order(own.assign(starred=starred(own)), names | WEIGHTS | EXCESSES | OVERALL)
    ]
    columns = "Statistic", "Contrast", "Difference", "95% interval", "Hedges' g", "95% interval"
    if rows:
        caption = f"Comparisons between {kind}. comparisons.csv has every statistic and bin"
        units = plural(unit(analysis)).title()
        yield Table(caption, (*columns, units, "Corrected p"), rows, 2, minor=True)
