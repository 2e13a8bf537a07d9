"""Whether one correlation leads the other: the answer, the section and the methods.

The section gives each step of the verdict's rule with its numbers, the mice that it rests on, and
what else could give the same result. No sentence claims more than its verdict allows.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from corrnet.analysis.control_names import SPLITS, kind_of
from corrnet.analysis.verdicts import NUMBERS, reached
from corrnet.presenting.rows import groups, main_periods, where
from corrnet.presenting.words import (
    MISSING,
    SHORT,
    confidence,
    counted,
    extent,
    in_period,
    joined,
    number,
    quoted,
)
from corrnet.report.controls import robustness
from corrnet.report.findings import (
    Block,
    Findings,
    Link,
    Paragraph,
    Table,
    has_values,
    n_mice,
    with_interval,
)
from corrnet.report.recorded import intervals, no_interval
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE, POPULATION_MEAN, PREVIOUS_TRIAL
from corrnet.stats._sessions import min_trials
from corrnet.stats.measures import ARROWS, DIRECTIONS
from corrnet.stats.verdict import ARROW_TERMS, GROWTH_CHARGE, LEADS, MARGIN

WITH_ARROW = ("asymmetric", "directional")
COVARIATES = "covariates regressed out"
THREE_DAYS = f"Showing a lead takes three successive sessions, in at least {MIN_MICE} usable mice."
SUCCESSIVE_NOISE = (
    "NC taken from the differences between successive repeats of a stimulus, so that tuning that "
    "changed slowly within a session could not pose as NC"
)

MIN_TRIALS = min_trials("halves")
FEW_CELLS = 4  # fewer give too few pairs for any covariance of SC and NC

FOUND = {
    "undetermined": "Too few mice have usable data for a verdict",
    "none": "No link above {2:g} is shown from {0} to the next session's {1}",
    "coupled": "{0} is linked to the next session's {1}, but is not shown to lead it in time",
    "asymmetric": "{0} is linked to the next session's {1} more than to the previous one's, but is "
    "not shown to lead it",
    "directional": "{0} predicts the next session's {1}",
}
REPLIES = {
    "undetermined": "Undetermined",
    "none": "Not established (“none”)",
    "coupled": "Not established (“coupled”)",
    "asymmetric": "Perhaps (“asymmetric”)",
    "directional": "Yes (“directional”)",
}
LIMITS = {
    "undetermined": "Nothing is ruled in or out.",
    "coupled": "A fixed common cause gives this result too, and learning is not excluded.",
    "asymmetric": "One disturbance that fades from SC and NC at different speeds gives this too.",
    "directional": "That is no proof of a synaptic cause.",
}
BOTH = "Does one lead the other?"


def verdict_answer(analysis: Analysis) -> Iterator[Paragraph]:
    """For the answer: each direction, with the number that decides it."""
    if not main_periods(analysis):
        text = "A verdict, like a test of mechanisms, needs two sessions of the same cells."
        yield Paragraph(text, lead=f"{BOTH} Undetermined.")
        return
    rows = _rows(analysis)
    if all(row.verdict == "undetermined" for row in rows):
        first = "" if len(main_periods(analysis)) == 1 else f"In “{rows[0].period}”: "
        text = f"{first}{why_undetermined(analysis, rows[0])} {LIMITS['undetermined']}"
        yield Paragraph(text, lead=f"{BOTH} Undetermined.")
    else:
        for direction in dict.fromkeys(row.direction for row in rows):
            own = [row for row in rows if row.direction == direction]
            numbers = [(row.period, direction, name) for row in own for name in _quoted(row)]
            yield _in_brief(analysis, own)._replace(verdicts=numbers, figure="verdict")
    yield from _other_verdicts(analysis)


def lead(analysis: Analysis) -> Iterator[Block]:
    """The section: every step of the rule. Later periods and the groups start folded."""
    if not (periods := main_periods(analysis)):
        yield Paragraph(f"This cannot be said, because {no_interval(analysis)}")
        return
    if (_shown(analysis)["verdict"] == "undetermined").all():
        for row in {row.period: row for row in _rows(analysis)}.values():
            heading = f"Undetermined{in_period(row.period)}."
            text = why_undetermined(analysis, row)
            yield Paragraph(text, lead=heading, minor=row.period != periods[0])
        return
    yield Paragraph(how_to_read(analysis))
    for group, row in ((g, row) for g in ("all", *groups(analysis)) for row in _rows(analysis, g)):
        who = "" if group == "all" else f", group “{group}”"
        heading = f"{ARROWS[row.direction]}{who}{in_period(row.period)}: {row.verdict}."
        is_minor = group != "all" or row.period != periods[0]
        yield Paragraph(" ".join(_in_full(analysis, row)), lead=heading, minor=is_minor)
    text = " ".join([robustness(analysis), *movement_remedy(analysis)])
    yield Paragraph(text, lead="Controls.", minor=True)  # the answer names any that matters
    yield from overview(analysis)


def how_to_read(analysis: Analysis) -> str:
    """What the numbers of the verdicts are, and the level of their intervals."""
    level = confidence(analysis.tables["verdicts"].query("control == 'none'")["level"].max())
    wider = (
        f" Their brackets give {level} intervals over mice, which are wider than 95% to allow for "
        "testing several periods or groups."
    )
    stops = set(_shown(analysis).query("verdict != 'undetermined'")["verdict"])
    questions = [
        "A link means that one correlation resembles the other in the next session, beyond what "
        "their resemblance within a session explains.",
        "An arrow means that the link is stronger forwards than backwards in time; two arrows "
        "each allow for one correlation leaking into the other within a day."
        * bool(stops - {"none"}),
        "A lead means that the match across sessions is better than that within one, and that a "
        "change in one correlation foretells the other's next change."
        * bool(stops & set(WITH_ARROW)),
    ]
    return (
        f"{' '.join(filter(None, questions))} All numbers are in units of correlation, without "
        "measurement noise or shared gain (all neurons scaling together). A mouse is usable if SC "
        "and NC differ between its pairs of cells by clearly more than chance."
        f"{'' if level == '95%' else wider}"
    )


def steps(analysis: Analysis, row: Any) -> Iterator[str]:
    """A sentence for each step that a verdict reached. The last is the one that decided it."""
    source, target = (SHORT[measure] for measure in DIRECTIONS[row.direction])
    stop, short = row.stopped_by, f"not clearly above {MARGIN:g}"
    link, arrows = f"The link is {values(row, 'forward')}", values(row, *ARROW_TERMS)
    if stop == "forward":
        yield f"{link}, which is {short}."
        yield f"A second measure, which steady tuning cannot hide, is {values(row, 'other_link')}."
        return
    if stop == "arrows":
        yield f"{link}."
        yield f"The arrows are {arrows}, and at least one is {short}."
        return
    yield f"{link}, and the arrows are {arrows}."
    growth = f"allowing for any growth in the spread of {target}"
    failures = {
        "growth": f"After {growth}, which a new movement can cause, the weaker arrow is "
        f"{values(row, 'charged_arrow')}, which is {short}.",
        "one interval": "With one pair of sessions left out, the weaker arrow is "
        f"{values(row, 'arrow_without_one_interval')}, which is {short}.",
    }
    if stop in failures:
        yield failures[stop]
        return
    checks = "charged_arrow", "arrow_without_one_interval"
    weakest = min(checks, key=lambda name: getattr(row, f"{name}_low"))
    left_out = ", and without any one pair of sessions" if _has_intervals(analysis, row) else ""
    yield (
        f"The arrows hold after {growth}{left_out}; at their weakest they are "
        f"{values(row, weakest)}."
    )
    yield (
        f"The lead is {values(row, *LEADS)}, over the earlier and the later session; "
        f"{'at least one is not' if stop == 'lead' else 'both are'} clearly above 0."
    )
    if lacks_days(row):
        yield THREE_DAYS
    elif stop != "lead":
        yield (
            f"A change in {source} matches the next change in {target} by "
            f"{values(row, 'change')}, which is {'not ' * (stop == 'change')}clearly above 0."
        )


def lacks_days(row: Any) -> bool:
    """Whether only the lack of a third session keeps a verdict from being `directional`."""
    return row.stopped_by == "change" and math.isnan(row.change_low)


def ruled_out(row: Any) -> Iterator[str]:
    """How large an effect a verdict of `none` or `coupled` excludes, and what it leaves open."""
    if not math.isfinite(row.rules_out):
        return
    effect, bound = "link" if row.verdict == "none" else "arrow of time", number(row.rules_out)
    one = (
        "A link" if row.verdict == "none" else "An arrow of time (a link that is stronger forwards)"
    )
    by = " by two methods" * (row.verdict == "none")
    if row.rules_out > MARGIN:
        yield f"{one} above {bound} is ruled out{by}; a smaller one is possible."
    elif row.rules_out > 0:
        yield f"{one} above {bound} is ruled out."
    else:
        yield f"A positive {effect} is ruled out; the rule gives no verdict on negative ones."


def rivals(analysis: Analysis) -> Iterator[str]:
    """What else gives an arrow of time, if any verdict in the report has one."""
    if (found := _with_arrow(analysis)).empty:
        return
    is_main = (found["group"] == "all") & (found["control"] == "none")
    what = "a lead" if is_main.any() else "the arrow of time in part of the data or under a control"
    yield (f"Not ruled out: daily changes in how reliably stimuli evoke movement can mimic {what}.")
    if len(where(found, direction="noise_to_signal")):
        yield (
            "Where NC → SC is directional or asymmetric, NC need not act on SC. The same result "
            "can arise if SC lowers NC while a fixed cause keeps the two alike."
        )


def movement_remedy(analysis: Analysis) -> Iterator[str]:
    """How far movements were controlled, if any verdict has an arrow of time."""
    if _with_arrow(analysis).empty:
        return
    if regressed := [
        name for name in analysis.settings.regress if name not in (POPULATION_MEAN, PREVIOUS_TRIAL)
    ]:
        yield (
            f"Every verdict here has {', '.join(regressed)} regressed out; check that this covers "
            "the animals' movements."
        )
    elif len(where(analysis.tables["verdicts"], control=COVARIATES)):
        yield (
            "One control regresses out your covariates; check that they cover the animals' "
            "movements."
        )
    else:
        yield (
            "No measure of movement was regressed out. Give one for each trial, such as running or "
            "face motion, and name it in the setting regress."
        )


def _with_arrow(analysis: Analysis) -> pd.DataFrame:
    table = analysis.tables["verdicts"]
    shown = table[(table["group"] == "all") | (table["control"] == "none")]
    return shown[shown["verdict"].isin(WITH_ARROW)]


def values(row: Any, *names: str) -> str:
    """These numbers of a verdict, each with its interval."""
    ends = ([getattr(row, name + end) for end in ("", "_low", "_high")] for name in names)
    return " and ".join(
        "{} ({} to {})".format(*with_interval(mean, low, high))
        if math.isfinite(low)
        else "unknown (too few mice have a value)"
        for mean, low, high in ends
    )


def _has_intervals(analysis: Analysis, row: Any) -> bool:
    """Whether a mouse behind this verdict has several intervals, so that one can be left out."""
    own = where(analysis.tables["evidence"], control="none", period=row.period, usable=True)
    if row.group != "all":
        own = own[own["mouse"].isin(where(analysis.mice, group=row.group)["mouse"])]
    return bool((own.groupby("mouse")["interval"].nunique() > 1).any())


def mice_behind(analysis: Analysis, row: Any) -> str:
    """The usable mice of a verdict, out of all that the study or group has."""
    total = len(_members(analysis, row.group))
    absent = total - row.n_mice
    text = f"{row.n_usable} of {counted(total, 'mouse')} usable"
    return f"{text}, {absent} without such an interval" if absent > 0 else text


def why_undetermined(analysis: Analysis, row: Any) -> str:
    """The cause, as the tables show it, and what would help."""
    mice = mice_behind(analysis, row)
    if row.n_mice < MIN_MICE:
        if row.group == "all" and n_mice(analysis) >= MIN_MICE:
            return (
                f"Too few mice have two sessions at the same gap ({mice}); a verdict needs "
                f"{MIN_MICE}. See the settings periods and pool_gaps."
            )
        return f"There are too few animals ({mice}); a verdict needs {MIN_MICE} usable mice."
    needed = max(MIN_MICE, -(-row.n_mice // 2))
    text = f"A verdict needs {needed} mice with usable data ({mice})."
    causes = [f"{counted(n, 'mouse')} had {cause}" for cause, n in _causes(analysis, row).items()]
    remedy = "More trials and more cells followed across days would help."
    return f"{text} {joined(causes)}. {remedy}" if causes else text


def _members(analysis: Analysis, group: str) -> set[str]:
    table = analysis.tables["fields"] if group == "all" else where(analysis.mice, group=group)
    return set(table["mouse"])


def _causes(analysis: Analysis, row: Any) -> Counter[str]:
    key = {"period": row.period, "direction": row.direction, "control": "none"}
    mice = where(analysis.mice, statistic="half_agreement", usable=False, **key)
    mice = mice[mice["mouse"].isin(_members(analysis, row.group))]
    spans = intervals(analysis, row.period)
    return Counter(
        _cause(analysis, mouse, where(spans, mouse=mouse.mouse)) for mouse in mice.itertuples()
    )


def _cause(analysis: Analysis, mouse: Any, spans: pd.DataFrame) -> str:
    if mouse.n_pairs > 0 and pd.notna(mouse.value) and spans["n_tracked"].max() >= FEW_CELLS:
        return "correlations too noisy to show how SC or NC differs between pairs of cells"
    days = where(analysis.tables["quality"], mouse=mouse.mouse)
    days = days[days["day"].isin([*spans["day"], *spans["next_day"]])]
    most = where(analysis.tables["fields"], mouse=mouse.mouse)["n_trials"].max()
    if most < MIN_TRIALS or days["most_trials"].between(1, MIN_TRIALS - 1).any():
        return f"under {MIN_TRIALS} trials of each stimulus"
    if (days["n_seen"] == 0).any():
        return "a day without any response"
    if (days["n_kept"] == 0).any():
        return "a day on which no cell had enough active trials"
    if spans["n_tracked"].max() < FEW_CELLS:
        return "too few pairs of cells followed across days"
    return "no estimate of how SC and NC vary over pairs"


def _rows(analysis: Analysis, group: str = "all") -> list[Any]:
    table = where(analysis.tables["verdicts"], group=group, control="none")
    return [
        row
        for period, direction in product(main_periods(analysis), ARROWS)
        for row in where(table, period=period, direction=direction).itertuples()
    ]


def _shown(analysis: Analysis) -> pd.DataFrame:
    """The verdicts of all mice, of each group, and of each condition or class of trial."""
    table = analysis.tables["verdicts"]
    is_part = table["control"].map(kind_of).isin(SPLITS) & (table["group"] == "all")
    return table[(table["control"] == "none") | is_part]


def _found(verdict: str, direction: str) -> str:
    return FOUND[verdict].format(*(SHORT[name] for name in DIRECTIONS[direction]), MARGIN)


def _quoted(row: Any) -> list[str]:
    """The numbers that the answer gives of a verdict, and those of the step that failed."""
    stated = {"directional": "lead_over_first_day", "asymmetric": "charged_arrow"}
    bounds = ARROW_TERMS if row.verdict == "coupled" else ()
    return [
        name
        for name in reached(row)
        if name in (stated.get(row.verdict, "forward"), *bounds)
        or NUMBERS[name].step == row.stopped_by
    ]


def _in_brief(analysis: Analysis, rows: list[Any]) -> Paragraph:
    row = rows[0]
    source, target = (SHORT[name] for name in DIRECTIONS[row.direction])
    question = f"Does {source} lead {target}"
    if len(rows) > 1:
        return Paragraph(" ".join(_by_verdict(analysis, rows)), lead=f"{question}?")
    heading = f"{question}{in_period(row.period)}? {REPLIES[row.verdict]}."
    if row.verdict == "undetermined":
        return Paragraph(why_undetermined(analysis, row), lead=heading)
    found = _found(row.verdict, row.direction)
    if row.verdict == "directional":
        found = (
            f"With shared gain (all neurons scaling together) removed, {source} matches the next "
            f"session's {target} better than the same session's, by "
            f"{values(row, 'lead_over_first_day')}"
        )
    elif row.verdict == "none":
        found = (
            f"The link (how far {source} resembles the next session's {target}, beyond their "
            f"same-day resemblance) is {values(row, 'forward')}. That is not clearly above "
            f"{MARGIN:g}, the least that counts"
        )
    elif row.verdict == "asymmetric":
        found += f": the asymmetry is {values(row, 'charged_arrow')}"
    else:
        found += f": the link is {values(row, 'forward')}"
    is_whole = row.n_usable == n_mice(analysis)
    found += "." if is_whole else f", with {mice_behind(analysis, row)}."
    if row.verdict == "coupled" and row.stopped_by != "arrows":
        found += " It is stronger forwards in time, but that fails a further check."
    if lacks_days(row):
        found += f" {THREE_DAYS}"
    sentences = [found, *ruled_out(row), LIMITS.get(row.verdict, "")]
    return Paragraph(" ".join(filter(None, sentences)), lead=heading)


def _by_verdict(analysis: Analysis, rows: list[Any]) -> Iterator[str]:
    """Several periods of one direction, with each verdict explained once."""
    for verdict in dict.fromkeys(row.verdict for row in rows):
        own = [row for row in rows if row.verdict == verdict]
        yield f"{REPLIES[verdict]} in {joined(quoted(row.period for row in own))}."
        mice = f"{extent(row.n_usable for row in own)} of {n_mice(analysis)} mice usable"
        yield f"{_found(verdict, own[0].direction)} ({mice})."
        if all(map(lacks_days, own)):
            yield THREE_DAYS
        yield from ruled_out(max(own, key=lambda row: row.rules_out))
        if verdict in LIMITS:
            yield LIMITS[verdict]


def _other_verdicts(analysis: Analysis) -> Iterator[Paragraph]:
    table = _shown(analysis)
    is_main = (table["group"] == "all") & (table["control"] == "none")
    both = table[~is_main].merge(table[is_main], on=["direction", "period"], suffixes=("", "_main"))
    differing = both[both["verdict"] != both["verdict_main"]]
    each = [
        f"{ARROWS[row.direction]} is “{row.verdict}” in {_who(row)}{in_period(row.period)}"
        for row in differing.itertuples()
    ]
    if len(differing) > 3:
        each = [f"{len(differing)} of {len(both)} verdicts differ from those above"]
    if each:
        yield Paragraph(
            f"{'; '.join(each)}. A different verdict alone does not show a real difference.",
            lead="In parts of the study:",
            links=[Link("verdicts.csv", "verdicts.csv")],
        )


def _who(row: Any) -> str:
    if row.control != "none":
        return f"“{row.control}”"
    return "all mice" if row.group == "all" else f"group “{row.group}”"


def overview(analysis: Analysis) -> Iterator[Table]:
    """A table of the verdicts, if there are more than one for each direction."""
    if len(table := _shown(analysis)) <= len(ARROWS):
        return
    rows = []
    for _, own in table.groupby(["period", "group", "control"], sort=False):
        found = {row.direction: row for row in own.itertuples()}
        first = next(iter(found.values()))
        cells = [found[d].verdict if d in found else MISSING for d in ARROWS]
        who = _who(first) + in_period(first.period)
        rows.append((who[0].upper() + who[1:], *cells, str(first.n_usable)))
    caption = (
        "Every verdict. Different verdicts do not show that two rows differ; “Comparisons” tests "
        "differences"
    )
    yield Table(caption, ("Data", *ARROWS.values(), "Usable mice"), rows, 3)


def _in_full(analysis: Analysis, row: Any) -> Iterator[str]:
    if row.verdict == "undetermined":
        yield f"{why_undetermined(analysis, row)} {LIMITS[row.verdict]}"
        return
    yield f"{_found(row.verdict, row.direction)} ({mice_behind(analysis, row)})."
    yield from steps(analysis, row)
    yield from ruled_out(row)
    if row.verdict in LIMITS:
        yield LIMITS[row.verdict]
    if row.verdict == "none":
        return
    using = "using only what two earlier sessions share"
    if row.persistent:
        yield f"The link is persistent: it holds {using}, so it is no artefact of a single day."
    elif row.group == "all":
        lasting = Findings(analysis, row.period).get("cross_lag_persistent", row.direction)
        if lasting and lasting.is_tested:
            yield f"The link is not shown {using}, so it may be an artefact of single days."
        else:
            yield (
                "An artefact of single days is not ruled out: that test needs three successive "
                f"sessions in a period, in {MIN_MICE} mice."
            )


def correlogram_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on the correlogram."""
    has_curves = analysis.tables["correlogram"].query("shift != 0")["correlation"].count()
    if has_curves:
        yield ("The correlogram correlated SC and NC over pairs, within and between days.")
    elif not has_values(analysis, "cross_lag"):
        return
    yield (
        "For this, we detrended each neuron within each half of a day's trials, and took NC from "
        "the residuals and SC between the two quarters' mean tuning. Only covariances between "
        "opposite halves were used, which removed measurement noise; we averaged over "
        f"{counted(analysis.settings.n_halvings, 'halving')}."
    )
    if analysis.settings.successive_noise:
        yield f"We did this with {SUCCESSIVE_NOISE}."
    if analysis.settings.zscore_noise:
        yield "Residuals were not z-scored within stimuli for this."
    if has_values(analysis, "cross_lag_persistent"):
        yield (
            "A link was persistent if it held using only what two earlier sessions shared, so "
            "that artefacts of a single day dropped out."
        )


def verdict_methods(analysis: Analysis) -> Iterator[str]:
    """The methods on which mice were usable and, if they were enough, on the verdict's rule."""
    rows = where(analysis.tables["verdicts"], control="none")
    if rows.empty:
        return
    whole = where(rows, group="all")
    by_period = ", depending on the period" * (whole["n_usable"].nunique() > 1)
    mice = counted(analysis.tables["fields"]["mouse"].nunique(), "mouse")
    yield (
        "A mouse was usable if the noise-free variances of SC and NC were over twice chance "
        f"({extent(whole['n_usable'])} of {mice}{by_period}). A verdict on whether one leads the "
        f"other needed at least {MIN_MICE} usable mice, and half of those recorded."
    )
    if (rows["verdict"] == "undetermined").all():
        yield "There were too few, so the verdict was undetermined."
    else:
        yield from _rule_methods(confidence(rows["level"].max()))


def _rule_methods(level: str) -> Iterator[str]:
    allowance = "" if level == "95%" else " (95%, Bonferroni-corrected for the number of verdicts)"
    yield (
        "We removed a shared gain by projecting z-scored residuals off each stimulus's population "
        "vector, corrected by trial shuffles. For successive sessions 0 and 1, let "
        "x = r(SC₀, NC₁), y = r(NC₀, SC₁), a = r(SC₀, SC₁), b = r(NC₀, NC₁), c = r(SC, NC) and "
        "s = √(1 - c²). For SC → NC, the link was (x - c₁a)/s₁, the arrows were the link less "
        "(y - c₀a)/s₀ and (x - c₀b)/s₀ - (y - c₁b)/s₁, and the leads were x - c₀, x - c₁ and "
        "x + r(SC₁, NC₂) - r(SC₀, NC₂) - c₁. For NC → SC, the link was (y - c₀a)/s₀ and the "
        "other terms swapped roles."
    ).replace(" - ", " \N{MINUS SIGN} ")
    yield (
        f"Judged by {level} t-intervals over usable mice{allowance}, the verdict was “coupled” if "
        f"the link was above {MARGIN:g}, and otherwise “none”. It was “asymmetric” if both arrows "
        f"were too, also without any one interval and less {GROWTH_CHARGE} times any log growth of "
        "the follower's SD (its lower 95% bound). It was “directional” if all leads were also "
        "above 0."
    )
