"""Why a verdict is what it is: the steps of the rule with their numbers, and the rival readings."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from corrnet.plot._table_rows import where
from corrnet.plot._words import SHORT, confidence, interval, number
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE, POPULATION_MEAN, PREVIOUS_TRIAL
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.verdict import ARROWS, LEADS, MARGIN

WITH_ARROW = ("asymmetric", "directional")
COVARIATES = "covariates regressed out"
THREE_DAYS = f"Showing a lead takes three successive sessions, in at least {MIN_MICE} usable mice."


def how_to_read(analysis: Analysis) -> str:
    """What the numbers of the verdicts are, and the level of their intervals."""
    level = confidence(analysis.tables["verdicts"].query("control == 'none'")["level"].max())
    wider = (
        f" Their brackets give {level} intervals over mice, which are wider than 95% to allow for "
        "testing several periods or groups."
    )
    return (
        "The verdict asks three questions of successive sessions, after removing measurement noise "
        "and any shared gain (all neurons scaling together). Is there a link: does NC resemble the "
        "other session's SC, beyond the SC of its own session? Has the link an arrow: is it "
        "stronger forwards than backwards in time? Two arrows measure this, each allowing for one "
        "correlation leaking into the other within a day. Is there a lead: is the match across "
        "sessions better than that within a session, and does a change in one correlation foretell "
        "the other's next change? All numbers are in units of correlation; link and arrows must be "
        f"clearly above {MARGIN:g}. A mouse is usable if SC and NC differ between its pairs of "
        f"cells by clearly more than chance.{'' if level == '95%' else wider}"
    )


def steps(analysis: Analysis, row: Any) -> Iterator[str]:
    """A sentence for each step that a verdict reached. The last is the one that decided it."""
    source, target = (SHORT[measure] for measure in DIRECTIONS[row.direction])
    stop, short = row.stopped_by, f"not clearly above {MARGIN:g}"
    link, arrows = f"The link is {values(row, 'forward')}", values(row, *ARROWS)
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
    """Whether all that keeps a verdict from `directional` is the want of a third session."""
    return row.stopped_by == "change" and math.isnan(row.change_low)


def ruled_out(row: Any) -> Iterator[str]:
    """How large an effect a verdict of `none` or `coupled` excludes, and what it leaves open."""
    if not math.isfinite(row.rules_out):
        return
    effect, bound = "link" if row.verdict == "none" else "arrow of time", number(row.rules_out)
    one = (
        "A link" if row.verdict == "none" else "An arrow of time (a link that is stronger forwards)"
    )
    if row.rules_out > MARGIN:
        yield f"{one} of up to {bound} remains possible; a larger one is ruled out."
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
    yield (
        "Not ruled out: movements that the stimuli evoke, reliably one day and unreliably the "
        f"next, can mimic {what}."
    )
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
        f"{number(mean)} ({interval(low, high)})"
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
