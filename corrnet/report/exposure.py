"""What the report says of the exposure experiment, in the answer and in the methods."""

from collections.abc import Iterator
from typing import Any

from corrnet.plot._table_rows import unit
from corrnet.plot._words import ALPHA, counted, in_period, interval, number, p_value
from corrnet.plot.exposure import exposure_tests
from corrnet.report.blocks import Paragraph
from corrnet.results.analysis import Analysis
from corrnet.settings import Exposure

QUESTION = "Did NC move toward the SC of the exposed stimuli?"
UNSWAPPED = (
    "All mice had the same two lists of stimuli. If one list drives the cells more strongly, a "
    "trend in the shared noise gives a score with no plasticity. Swap the lists in half of the "
    "mice, and name those in the setting exposure.swapped."
)


def exposure_answer(analysis: Analysis) -> Iterator[Paragraph]:
    """The experiment's result in each period and group, if there was one."""
    if not analysis.settings.exposure:
        return
    if (tests := exposure_tests(analysis)).empty:
        yield Paragraph(
            "This could not be measured: too few pairs of cells respond to the exposed stimuli, "
            "the withheld ones and the probes.",
            lead=QUESTION,
        )
        return
    n_tests = int(tests["p"].count())
    sentences = [_finding(row, n_tests, unit(analysis)) for row in tests.itertuples()]
    if n_tests > 1:
        sentences.append(f"Each p, but no interval, is corrected for these {n_tests} tests.")
    sentences.append(
        "The score is the correlation, over pairs, of the change in NC with how much more alike "
        "two cells respond to the exposed stimuli than to the withheld ones. If the stimuli were "
        "assigned at random, a score above zero shows that exposure changed NC."
    )
    yield Paragraph(" ".join(sentences), lead=QUESTION)
    if caution := _imbalance(analysis):
        yield Paragraph(caution, "caution")


def _finding(row: Any, n_tests: int, name: str) -> str:
    mice = "All mice" if row.group == "all" else f"Group “{row.group}”"
    score, sample = f"score {number(row.estimate)}", counted(int(row.n), name)
    if row.test == "none":
        return f"{mice}{in_period(row.period)}: this could not be tested ({score}; {sample})."
    numbers = f"{score}, 95% interval {interval(row.ci_low, row.ci_high)}; {sample}"
    p = min(row.p * n_tests, 1)
    moved = "yes" if row.estimate > 0 else "no, it moved away"
    found = moved if p < ALPHA else "no movement is shown"
    return f"{mice}{in_period(row.period)}: {found} ({numbers}; p: {p_value(p)})."


def _imbalance(analysis: Analysis) -> str:
    """A caution, unless about half of the mice had the lists swapped."""
    n_swapped = len(set(analysis.settings.exposure.swapped))
    n_mice = analysis.tables["fields"]["mouse"].nunique()
    if n_swapped in (0, n_mice):
        return UNSWAPPED
    if abs(n_mice - 2 * n_swapped) > 1:
        return (
            f"The lists of stimuli were swapped in {n_swapped} of {n_mice} mice. A difference "
            "between the lists themselves cancels fully only if they are swapped in half."
        )
    return ""


def exposure_methods(exposure: Exposure) -> str:
    """The experiment's sentences, without the last full stop."""
    swapped = f" (the reverse in {', '.join(exposure.swapped)})" if exposure.swapped else ""
    return (
        f"The stimuli {', '.join(exposure.exposed)} were played between the sessions, and "
        f"{', '.join(exposure.withheld)} were withheld{swapped}. The exposure score was the "
        "Pearson correlation, over pairs, between the change of NC from one session to the next, "
        "on the remaining stimuli, and the first session's SC over the exposed stimuli less that "
        "over the withheld. This NC was taken about the mean response, with the shared gain "
        "removed as for the verdict. The score used all trials, with pairs centred within each "
        "field and interval and then pooled"
    )
