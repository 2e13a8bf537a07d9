"""The analysis of Eppler et al. in the report: the section and the methods.

Each statistic stands beside its same-day control.
"""

from collections.abc import Iterator
from itertools import product

from corrnet.presenting.rows import main_periods, volatility_by_gap, where
from corrnet.presenting.words import (
    MISSING,
    SHORT,
    counted,
    in_days,
    in_period,
    joined,
    number,
)
from corrnet.report.estimates import pooled_tests
from corrnet.report.findings import (
    Block,
    Findings,
    Paragraph,
    Table,
    folded,
    has_values,
    period_lead,
)
from corrnet.report.recorded import no_interval
from corrnet.report.references import EPPLER
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS

STATISTICS = {"prediction_index": "index", "stability_slope": "slope"}
INTRODUCTION = (
    "Eppler et al. (2026) asked two questions, written SC → NC. Among pairs of similar NC, do "
    "those with higher SC gain more NC by the next session (the prediction index)? Is NC more "
    "stable where SC is higher (the stability slope)? Both, and the paper's own test (†), can be "
    "positive when nothing changes, so a positive value does not show prediction. We test the "
    "excess: the value across days minus that within a day. It cannot see learning that exactly "
    "offsets random change."
)
EXCESS = {
    1: "The excess is clearly above zero for {}: more than measurement noise gives, but on its own "
    "no proof that one correlation leads.",
    -1: "The excess is clearly below zero for {}. Random drift can do this, by wearing away the "
    "link that exists within a day, so it does not show that one correlation lowers the other.",
}


def published(analysis: Analysis) -> Iterator[Block]:
    """The section; later periods and the paper's own tests start folded."""
    if not main_periods(analysis):
        yield Paragraph(f"It cannot be done, because {no_interval(analysis)}")
        return
    periods = (Findings(analysis, period) for period in main_periods(analysis))
    tables = [(found, table) for found in periods if (table := _table(found)).rows]
    if tables:
        yield Paragraph(INTRODUCTION)
    else:
        yield Paragraph(
            "There is no prediction index or stability slope: too few pairs of neurons had "
            "correlations in two successive sessions. More cells or trials would help."
        )
    for index, (found, table) in enumerate(tables):
        text = Paragraph(" ".join(_excesses(found)), lead=period_lead(found.period))
        yield from folded([text, table], index > 0)
    if sentences := list(_volatility(analysis)):
        yield Paragraph(" ".join(sentences), lead="Volatility.", minor=True)
    yield from folded(pooled_tests(analysis))


def _table(found: Findings) -> Table:
    rows = []
    for name, direction in product(STATISTICS, ARROWS):
        both = [found.get(prefix + name, direction) for prefix in ("", "excess_")]
        if any(both):
            label = f"{name.replace('_', ' ').capitalize()}, {ARROWS[direction]}"
            rows.append((label, *(each.text() if each else MISSING for each in both)))
    caption = f"The published statistics and their excess{in_period(found.period)}"
    return Table(caption, ("Statistic", "Published definition", "Excess"), rows)


def _excesses(found: Findings) -> Iterator[str]:
    tested = {
        f"the {ARROWS[direction]} {word}": excess.sign
        for (name, word), direction in product(STATISTICS.items(), ARROWS)
        if (excess := found.get(f"excess_{name}", direction)) and excess.is_tested
    }
    if not tested:
        yield "No excess could be tested: too few animals have one."
    elif not any(tested.values()):
        yield "No excess that could be tested differs clearly from zero."
    for sign, sentence in EXCESS.items():
        if names := [name for name, own in tested.items() if own == sign]:
            yield sentence.format(joined(names))


def _volatility(analysis: Analysis) -> Iterator[str]:
    table, has_ceiling = volatility_by_gap(analysis), False
    for measure, short in SHORT.items():
        means = where(table, measure=measure).set_index("gap")["mean"]
        if len(across := means[means.index > 0]):
            ends = [
                f"{number(across[gap], 2)} after {in_days(gap)}"
                for gap in dict.fromkeys(across.index[[0, -1]])
            ]
            within = f", against {number(means[0], 2)} within a day" if 0 in means.index else ""
            has_ceiling |= bool(within)
            yield f"The rank correlation of the pairs' {short} was {joined(ends)}{within}."
    if has_ceiling:
        yield (
            "The value within a day rests on half the trials, so only a value well below it shows "
            "change."
        )


def published_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on the prediction index, the stability slope and their controls."""
    settings = analysis.settings
    if not has_values(analysis, "prediction_index", "stability_spearman"):
        return
    bins = (
        f"into {settings.bins} quantile bins"
        if isinstance(settings.bins, int)
        else "at the edges " + ", ".join(f"{edge:g}" for edge in settings.bins)
    ).replace("-", "\N{MINUS SIGN}")
    yield f"Pairs were binned by their correlations in an interval's first session, {bins}."
    if has_values(analysis, "prediction_index"):
        yield (
            "The prediction index was the change in the NC difference between the highest and "
            f"lowest SC subgroups (at least {settings.min_pairs} pairs), averaged over NC bins."
        )
    if has_values(analysis, "stability_spearman"):
        slope = ", and its slope was taken over SC bins" * has_values(analysis, "stability_slope")
        yield f"Stability, like volatility, was a Spearman correlation between sessions{slope}."
    yield f"We also swapped SC and NC, and shuffled labels ({EPPLER}) and trials."
    if has_values(analysis, "excess_prediction_index", "excess_stability_spearman"):
        yield (
            "The excess was each statistic across days minus that within a day, over "
            f"{counted(settings.n_halvings, 'halving')} of the trials."
        )
