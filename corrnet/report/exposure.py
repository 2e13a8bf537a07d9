"""What the report says of the exposure experiment, in the answer and in the methods."""

from collections.abc import Iterator
from typing import Any

from corrnet.plot.lead import exposure_tests
from corrnet.presenting.rows import unit, unit_tests, where
from corrnet.presenting.words import ALPHA, counted, in_period, p_value
from corrnet.report.findings import Finding, Paragraph, has_values
from corrnet.results.analysis import Analysis
from corrnet.stats.exposure_sets import is_swapped

QUESTION = "Did NC move toward the SC of the exposed stimuli?"
UNSWAPPED = (
    "one list of stimuli drove the cells more strongly and the lists were not swapped in half of "
    "the mice, so shared noise that merely grows could give it"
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
    stated = [_finding(analysis, row) for row in tests.itertuples()]
    sentences = [*map(_sentence, tests.itertuples(), stated)]
    if (n_tests := int(tests["p"].count())) > 1:
        sentences.append(f"Each p, but no interval, is corrected for these {n_tests} tests.")
    sentences.append(
        "The score is the correlation, over pairs, of the change in NC with how much more alike "
        "two cells respond to the exposed stimuli than to the withheld ones. If the stimuli were "
        "assigned at random, a score above zero shows that exposure changed NC."
    )
    yield Paragraph(" ".join(sentences), lead=QUESTION, findings=stated)


def _finding(analysis: Analysis, row: Any) -> Finding:
    """A score, with a caution if unequal lists could give it."""
    found, mice = Finding.of(row, counted(int(row.n), unit(analysis))), analysis.mice
    names = (mice if row.group == "all" else where(mice, group=row.group))["mouse"].unique()
    n_swapped = sum(is_swapped(analysis.settings.exposure, name) for name in names)
    if not found.sign or (n_swapped and abs(len(names) - 2 * n_swapped) <= 1):
        return found
    key = {"period": row.period, "group": row.group, "against": "zero"}
    imbalance = unit_tests(analysis, statistic="exposure_imbalance", **key)
    return found._replace(caution=UNSWAPPED * int((imbalance["p"] < ALPHA).any()))


def _sentence(row: Any, found: Finding) -> str:
    mice = "All mice" if row.group == "all" else f"Group “{row.group}”"
    reply = found.choose(
        "yes", "no, it moved away", "no movement is shown", "this could not be tested"
    )
    if found.is_tested:
        found = found._replace(sample=f"{found.sample}; p: {p_value(found.p)}")
    reply = "perhaps" if found.caution else reply
    return f"{mice}{in_period(row.period)}: {reply}. The score is {found.text()}."


def exposure_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on the experiment, if it gave a score."""
    if not ((exposure := analysis.settings.exposure) and has_values(analysis, "exposure")):
        return
    swapped = f" (the reverse in {', '.join(exposure.swapped)})" if exposure.swapped else ""
    yield (
        f"The stimuli {', '.join(exposure.exposed)} were played between the sessions, and "
        f"{', '.join(exposure.withheld)} were withheld{swapped}. The exposure score was the "
        "Pearson correlation, over pairs, between the change of NC from one session to the next, "
        "on the remaining stimuli, and the first session's SC over the exposed stimuli less that "
        "over the withheld. This NC was taken about the mean response, with the shared gain "
        "removed as for the verdict. Where the order of trials was known, each neuron's previous "
        "trial was regressed out. The score used all trials, with pairs centred within each field "
        "and interval and then pooled. We also tested whether tuning varied more within "
        "one list than the other."
    )
