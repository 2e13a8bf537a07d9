"""The terms that the report uses away from where it explains them."""

import re
from collections.abc import Iterator

from corrnet.report.findings import Paragraph

TERMS = {
    "Arrow": "How much stronger a link is forwards in time than backwards.",
    "Asymmetric": "The verdict that a link is stronger forwards in time, without a clear lead.",
    "Ceiling": "The agreement between two halves of one day's trials.",
    "Clearly": "With a corrected p below 0.05 or, for a verdict, with the whole confidence "
    "interval. “Not clearly” does not mean “not at all”.",
    "Correlogram": "How alike the pairs' correlations are in two sessions, against the days "
    "between them, with measurement noise removed.",
    "Coupled": "The verdict that two correlations are linked across days, with no direction shown.",
    "Directional": "The verdict that one correlation leads the other in time.",
    "Excess": "A statistic across days minus the same statistic within a day.",
    "Half-life": "The days in which a similarity would halve, if it fell exponentially.",
    "Interval": "Two successive sessions of one field of view, unless it is a confidence interval.",
    "Link": "How much NC resembles the SC of the session before (SC → NC) or after (NC → SC), "
    "beyond the SC of its own session, once a shared gain has been removed.",
    "Match score": "The share of other cells that resemble a cell less than its match in the next "
    "session does. Chance is 0.5.",
    "Population vector": "All cells' responses to one stimulus.",
    "Reliability": "The correlation between a cell's tuning curves in two halves of the trials.",
    "Shared gain": "A factor that scales all neurons' responses together from trial to trial. It "
    "copies SC into NC.",
    "Signal strength": "How much a cell's response varies over stimuli, without measurement noise.",
    "Tuning": "A cell's typical response to each stimulus.",
    "Usable": "Said of a mouse whose SC and NC vary over pairs by over twice what chance gives.",
}


def glossary(text: str) -> Iterator[Paragraph]:
    """The terms that occur in `text`."""
    for term, meaning in TERMS.items():
        if re.search(rf"\b{term}s?\b", text, re.IGNORECASE):
            yield Paragraph(meaning, lead=f"{term}.")
