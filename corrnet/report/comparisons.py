"""Contrasts between conditions, classes of trial, groups, periods and subsets."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from corrnet.analysis.control_names import LEVELS, SPLITS, SUBSETS, TRIAL_CLASSES
from corrnet.presenting.rows import starred, unit, where
from corrnet.presenting.words import (
    ALPHA,
    counted,
    in_period,
    joined,
    labelled,
    listed,
    plural,
)
from corrnet.report.estimates import corrected, estimate_cells, in_order, label_cells
from corrnet.report.findings import (
    Block,
    Finding,
    Paragraph,
    Table,
    decimal,
    in_percent,
    recorded_periods,
)
from corrnet.results.analysis import Analysis

# Each kind of contrast, and the column that names its first side. The two directions are not
# compared: drift alone makes them differ, and their arrows are one arrow with two signs.
KINDS = dict.fromkeys(SPLITS, "control") | {"groups": "group", "periods": "period"}
KINDS |= dict.fromkeys(SUBSETS, "control")
MAIN = {
    "mean_noise_correlation": ("mean NC", decimal),
    "noise_correlation_sd": ("the spread of NC over pairs", decimal),
    "mean_signal_correlation": ("mean SC", decimal),
    "signal_noise_correlation": ("the correlation of SC with NC", decimal),
    "decoding_accuracy": ("decoding accuracy above chance", in_percent),
    "drift_rate_population_vector": ("the rate of drift", in_percent),
    "session_loss_population_vector": ("the loss between successive sessions", in_percent),
}
# Imaging noise and the rate of events cannot be made equal, and they move these measures.
NOISY = (
    "mean_noise_correlation",
    "noise_correlation_sd",
    "mean_signal_correlation",
    "decoding_accuracy",
)
UNLIKE = (
    "the reliability of tuning was not the same, and more imaging noise or fewer events on one "
    "side could explain both"
)
DESIGNED = {LEVELS: "areas or conditions", TRIAL_CLASSES: "classes of trial"}
DESIGNED |= {"groups": "groups", "periods": "periods"}
TEST_KEY = ["statistic", "direction", "period", "group", "bin", "control", "against", "unit"]
MAX_SPLITS = 3  # contrasts of one kind that the answer gives one by one
MAX_UNFOLDED = 3

Contrast = dict[str, Finding]  # by the statistics of `MAIN`


def comparison_answer(analysis: Analysis) -> Iterator[Paragraph]:
    """The contrasts that the study was designed for; many of one kind are summed up."""
    contrasts = {kind: _contrasts(analysis, kind) for kind in DESIGNED}
    for kind, own in contrasts.items():
        if len(own) > (MAX_SPLITS if kind in SPLITS else 1):
            stated = [found for each in own.values() for found in each.values()]
            yield Paragraph(_summed_up(own), lead=f"Between {DESIGNED[kind]}.", findings=stated)
            continue
        for name, each in own.items():
            yield Paragraph(_in_brief(each), lead=f"{name}.", findings=list(each.values()))
    if pooled := [DESIGNED[kind] for kind, own in contrasts.items() if own and kind != "periods"]:
        yield Paragraph(f"The other results pool the {joined(pooled)}.", "note")


def comparisons(analysis: Analysis) -> Iterator[Block]:
    """The section on comparisons; it is empty for a study with nothing to compare."""
    contrasts = [each for kind in KINDS for each in _contrasts(analysis, kind).items()]
    if contrasts:
        yield Paragraph(
            "Each difference is the first named minus the second. Measures that answer one "
            "question are corrected together. Areas, conditions, classes of trial and groups are "
            "compared on equally many trials, and decoded from equally many cells."
        )
    elif analysis.settings.compare or analysis.settings.trial_classes:
        yield Paragraph(
            "Nothing could be compared: that needs animals with enough trials in at least two of "
            "the areas, conditions or classes of trial."
        )
    for index, (name, found) in enumerate(contrasts):
        yield Paragraph(" ".join(_in_full(found)), lead=f"{name}.", minor=index >= MAX_UNFOLDED)
    for kind in KINDS:
        yield from _table(analysis, kind)


def _rows(analysis: Analysis, kind: str) -> pd.DataFrame:
    """The contrasts of one kind in which nothing else is varied."""
    fixed = {n: x for n, x in {"control": "none", "group": "all"}.items() if n != KINDS[kind]}
    table = where(analysis.tables["comparisons"], kind=kind, **fixed).dropna(subset="estimate")
    table = table.merge(analysis.tests[TEST_KEY].reset_index(names="row")).set_index("row")
    return table[table["period"].isin(recorded_periods(analysis))]


def _sides(row: Any) -> str:
    noun = {"groups": "Group ", "periods": "Period "}.get(row.kind, "")
    when = "" if row.kind == "periods" else in_period(row.period)
    return f"{noun}“{getattr(row, KINDS[row.kind])}” against “{row.against}”{when}"


def _contrasts(analysis: Analysis, kind: str) -> dict[str, Contrast]:
    """The contrasts of one kind, by name."""
    table = where(_rows(analysis, kind), bin="all")
    rows = list(table.itertuples())
    found: dict[str, Contrast] = {}
    reliability = {_sides(row): row for row in rows if row.statistic == "tuning_reliability"}
    for name in MAIN:
        for row in (each for each in rows if each.statistic == name):
            finding = Finding.of(row, counted(int(row.n), unit(analysis)))
            other = reliability.get(_sides(row)) if name in NOISY and finding.sign else None
            # Its test has less power than theirs, so it is enough that it points the same way.
            if other and (other.p < ALPHA or other.estimate * finding.sign > 0):
                finding = finding._replace(caution=UNLIKE)
            found.setdefault(_sides(row), {})[name] = finding
    return found


def _difference(name: str, found: Finding) -> str:
    words, form = MAIN[name]
    how = found.choose("was higher", "was lower", "did not clearly differ", "could not be tested")
    return f"{words[0].upper()}{words[1:]} {how}: a difference of {found.text(form)}."


def _direction(name: str, found: Finding) -> str:
    return f"{MAIN[name][0]} was {'higher' if found.sign > 0 else 'lower'}"


def _caution(findings: Iterable[Finding]) -> str:
    """The clause that ends a sentence which lists these findings."""
    names = [MAIN[each.statistic][0] for each in findings if each.caution]
    return f"; but for {joined(list(dict.fromkeys(names)))}, {UNLIKE}" if names else ""


def _in_brief(contrast: Contrast) -> str:
    first, *others = contrast
    also = [_direction(name, contrast[name]) for name in others if contrast[name].sign]
    rest = f"{joined(also)}{_caution(contrast[name] for name in others)}"
    rest = f" Among {counted(len(others), 'other main measure')}, {rest}." if also else ""
    return _difference(first, contrast[first]) + rest


def _in_full(contrast: Contrast) -> Iterator[str]:
    yield from (_difference(name, each) for name, each in contrast.items() if each.sign)
    for is_tested, words in (True, "No clear difference in"), (False, "Too few animals to test"):
        rest = [
            MAIN[name][0]
            for name, each in contrast.items()
            if not each.sign and each.is_tested == is_tested
        ]
        if rest:
            yield f"{words} {joined(rest)}."


def _summed_up(contrasts: dict[str, Contrast]) -> str:
    """One sentence for many contrasts. It counts the tests, since some pass by chance."""
    tests = [(sides, *each) for sides, own in contrasts.items() for each in own.items()]
    n_tested = sum(found.is_tested for _, _, found in tests)
    clear = [
        f"{_direction(name, found)} ({sides[0].lower()}{sides[1:]})"
        for sides, name, found in tests
        if found.sign
    ]
    if not n_tested:
        return "Too few animals have values for a test of differences."
    among = f"{counted(n_tested, 'test')} of the main measures"
    if not clear:
        return f"No clear difference was found in {among}."
    return (
        f"A difference was clear in {len(clear)} of {among}, where chance alone gives up to one "
        f"in 20: {listed(clear, 2)}{_caution(found for _, _, found in tests)}."
    )


def _table(analysis: Analysis, kind: str) -> Iterator[Table]:
    own = _rows(analysis, kind)
    names = labelled((name, "all") for name in (*MAIN, "tuning_reliability"))
    rows = [
        (
            label_cells(row)[0],
            _sides(row),
            *estimate_cells(row),
            str(row.n),
            corrected(row),
        )
        for row in in_order(own.assign(starred=starred(own)), names)
    ]
    columns = "Statistic", "Contrast", "Difference", "95% interval"
    if rows:
        caption = f"Comparisons between {kind}. comparisons.csv has every statistic"
        units = plural(unit(analysis)).title()
        yield Table(caption, (*columns, units, "Corrected p"), rows, 2, minor=True)
