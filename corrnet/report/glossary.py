"""The terms of the report, in plain words."""

import re
from collections.abc import Iterator

from corrnet.report.findings import Paragraph

TERMS = {
    "Arrow": "How much stronger a link is forwards in time than backwards.",
    "Asymmetric": "The verdict that a link is stronger forwards in time, without a clear lead.",
    "Bin": "A range of SC or NC; the pairs within it are analysed together.",
    "Bonferroni correction": "Multiplying a p-value by the number of related tests.",
    "Bootstrap": "Repeating an estimate on samples that are drawn from the data with replacement.",
    "Burn-in": "The part of a simulation that comes before the recorded days.",
    "Ceiling": "The agreement between two halves of one day's trials, each a run of successive "
    "trials. It shows how far measurement noise alone lowers a similarity.",
    "Clearly": "For a test, with a corrected p below 0.05. For a verdict, with the whole "
    "confidence interval beyond the stated value. “Not clearly” does not mean “not at all”.",
    "Contender": "A scenario that is not clearly worse than the best.",
    "Correlogram": "How alike the pairs' correlations are in two sessions, against the days "
    "between them, with measurement noise removed.",
    "Coupled": "The verdict that two correlations are linked across days, with no direction shown.",
    "Directional": "The verdict that one correlation leads the other in time.",
    "Excess": "A statistic across days minus the same statistic within a day. It is zero if "
    "nothing changes.",
    "Fading disturbance": "A passing event, such as a startle, that moves tuning and noise "
    "together and leaves one sooner than the other. It gives an arrow of time without plasticity.",
    "Field": "One field of view in one animal. Pairs of cells are formed within it.",
    "Forward weight": "How much one correlation tells about the other's next value in the data as "
    "recorded. The backward weight reverses the days, and the persistent weight uses only what "
    "two earlier sessions share.",
    "Half-life": "The days in which a similarity would halve, if it fell exponentially.",
    "Hebbian learning": "Strengthening of the connection between neurons that are active together.",
    "Hedges' g": "A difference in units of its standard deviation over animals.",
    "Interval": "Two successive sessions of one field. A confidence interval, in contrast, is the "
    "range of values that the data allow.",
    "Label shuffle": "The same statistic after the predicting correlation is shuffled over pairs.",
    "Link": "How much NC resembles the SC of the session before (SC → NC) or after (NC → SC), "
    "beyond the SC of its own session, once a shared gain has been removed.",
    "Match score": "The share of other cells that resemble a cell less than its match in the next "
    "session does. Chance is 0.5.",
    "Noise correlation": "NC, the correlation of two neurons' trial-to-trial deviations from their "
    "usual response to each stimulus.",
    "Period": "A range of days that is analysed on its own.",
    "Population vector": "All cells' responses to one stimulus; the population's response.",
    "Prediction index": "Among pairs of similar NC, how much more NC those with high SC gain by "
    "the next session than those with low SC.",
    "Reliability": "The correlation between a cell's tuning curves in two halves of the trials.",
    "Representational similarity": "How alike the population's responses to two stimuli are.",
    "Scenario": "A simulated circuit with one combination of drift and learning.",
    "Shared gain": "A factor that scales all neurons' responses together from trial to trial. It "
    "copies SC into NC.",
    "Signal correlation": "SC, the correlation of two neurons' tuning curves.",
    "Signal strength": "How much a cell's response varies over stimuli, without measurement noise.",
    "Stability slope": "How much better pairs keep their order in NC where their SC is higher.",
    "Trial shuffle": "The same statistic after each cell's trials are shuffled within each "
    "stimulus, which keeps tuning and removes NC.",
    "Tracked": "Said of a cell that was also analysed in the next session; otherwise it is lost.",
    "Tuning": "A cell's typical response to each stimulus.",
    "Turnover": "The share of tuned cells that lose their tuning across days, beyond the share "
    "that a retest on the same day loses.",
    "Undetermined": "No verdict: too few mice have usable data.",
    "Usable": "Said of a mouse in which both SC and NC, freed of measurement noise, vary over "
    "pairs of cells by more than twice what chance would give.",
}


def glossary(text: str) -> Iterator[Paragraph]:
    """The terms that occur in `text`."""
    for term, meaning in TERMS.items():
        if re.search(rf"\b{term}s?\b", text, re.IGNORECASE):
            yield Paragraph(meaning, lead=f"{term}.")
