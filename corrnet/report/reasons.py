"""Why a verdict is what it is: the steps of the rule with their numbers, and the rival readings."""

import math
from collections.abc import Iterator
from typing import Any

from corrnet.plot._table_rows import groups, main_periods, where
from corrnet.plot._words import SHORT, confidence, interval, number
from corrnet.results.analysis import Analysis
from corrnet.settings import POPULATION_MEAN
from corrnet.stats._noise_modes import N_MODES
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.verdict import ARROWS, LEADS, MARGIN, WITHOUT_MODES

WITH_ARROW = ("asymmetric", "directional")
COVARIATES = "covariates regressed out"
MODES = f"the {N_MODES} strongest patterns of shared noise"


def how_to_read(analysis: Analysis) -> str:
    """What the numbers of the verdicts are, and the level of their intervals."""
    level = confidence(analysis.tables["verdicts"].query("control == 'none'")["level"].max())
    several = {"periods": len(main_periods(analysis)) > 1, "groups": _has_subgroup(analysis)}
    tested = " and ".join(name for name, found in several.items() if found)
    wider = f", which are wider than 95% to allow for testing several {tested}"
    return (
        "The forward link is how much one correlation tells about the other's next value, beyond "
        "that one's present value. Two arrows measure how much stronger this is forwards than "
        f"backwards in time. Each must be clearly above {MARGIN:g}, in units of correlation. "
        f"Their brackets give {level} intervals over mice{'' if level == '95%' else wider}."
    )


def steps(analysis: Analysis, row: Any) -> Iterator[str]:
    """A sentence for each step that a verdict reached. The last is the one that decided it."""
    source, target = (SHORT[measure] for measure in DIRECTIONS[row.direction])
    stop, short = row.stopped_by, f"not clearly above {MARGIN:g}"
    link, arrows = f"The forward link is {_values(row, 'forward')}", _values(row, *ARROWS)
    if stop == "forward":
        yield f"{link}, which is {short}."
        return
    if stop == "arrows":
        yield f"{link}."
        yield f"The arrows are {arrows}, and at least one is {short}."
        return
    yield f"{link}, and the arrows are {arrows}."
    growth = f"allowing for any growth in the spread of {target}"
    failures = {
        "growth": f"After {growth}, which a new movement can cause, the weaker arrow is "
        f"{_values(row, 'charged_arrow')}, which is {short}.",
        "one interval": "With one pair of sessions left out, the weaker arrow is "
        f"{_values(row, 'arrow_without_one_interval')}, which is {short}.",
        "noise modes": f"The result does not hold without {MODES}: the link is then "
        f"{_values(row, WITHOUT_MODES[0])}, which must be clearly above 0, and the arrows are "
        f"{_values(row, *WITHOUT_MODES[1:])}, which must be clearly above {MARGIN:g}.",
    }
    if stop in failures:
        yield failures[stop]
        return
    checks = "charged_arrow", "arrow_without_one_interval", *WITHOUT_MODES[1:]
    weakest = min(checks, key=lambda name: getattr(row, f"{name}_low"))
    left_out = ", without any one pair of sessions," if _has_intervals(analysis, row) else ""
    yield (
        f"The arrows hold after {growth}{left_out} and without {MODES}; at their weakest they are "
        f"{_values(row, weakest)}."
    )
    yield (
        f"The match of {source} with the next session's {target}, less their match within the "
        f"earlier and the later session, is {_values(row, *LEADS)}; "
        f"{'at least one is not' if stop == 'lead' else 'both are'} clearly above 0."
    )
    if stop == "reverse lead":
        yield (
            f"But {target} seems to lead {source} as well, by {_values(row, 'reverse_lead')}. So "
            "their match within a session is too low, which removing a shared gain can cause."
        )


def ruled_out(row: Any) -> Iterator[str]:
    """How large an effect a verdict of `none` or `coupled` excludes."""
    if not math.isfinite(row.rules_out):
        return
    effect = "A link" if row.verdict == "none" else "An asymmetry with both arrows"
    if row.rules_out > 0:
        yield f"{effect} above {number(row.rules_out)} is ruled out."
    else:
        yield f"{effect} above 0 is ruled out; negative values get no verdict."


def rivals(analysis: Analysis) -> Iterator[str]:
    """What else gives an arrow of time, if any verdict in the report has one."""
    table = analysis.tables["verdicts"]
    shown = table[(table["group"] == "all") | (table["control"] == "none")]
    found = shown[shown["verdict"].isin(WITH_ARROW)]
    if found.empty:
        return
    if len(where(found, direction="noise_to_signal")):
        yield (
            "Where NC → SC is directional or asymmetric, NC need not act on SC. The same result "
            "can arise if SC lowers NC while a fixed cause keeps the two alike."
        )
    regressed = [name for name in analysis.settings.regress if name != POPULATION_MEAN]
    if regressed:
        remedy = f"Every verdict here has {', '.join(regressed)} regressed out; check that this "
        remedy += "covers the animals' movements."
    elif len(where(table, control=COVARIATES)):
        remedy = f"See the control “{COVARIATES}” in the evidence, and check that your covariates "
        remedy += "cover the animals' movements."
    else:
        remedy = "No measure of movement was regressed out here. Give one for each trial as a "
        remedy += "covariate, such as running or face motion, and name it in the setting regress."
    yield (
        "The hardest rival to a directional or asymmetric verdict is behaviour that the stimuli "
        f"evoke, reliably on one day and unreliably on the next. {remedy}"
    )


def _values(row: Any, *names: str) -> str:
    ends = ([getattr(row, name + end) for end in ("", "_low", "_high")] for name in names)
    return " and ".join(
        f"{number(mean)} ({interval(low, high)})"
        if math.isfinite(low)
        else "unknown (too few mice have a value)"
        for mean, low, high in ends
    )


def _has_subgroup(analysis: Analysis) -> bool:
    return bool(groups(analysis)) and analysis.mice["group"].nunique() > 1


def _has_intervals(analysis: Analysis, row: Any) -> bool:
    """Whether a mouse behind this verdict has several intervals, so that one can be left out."""
    own = where(analysis.tables["evidence"], control="none", period=row.period, usable=True)
    if row.group != "all":
        own = own[own["mouse"].isin(where(analysis.mice, group=row.group)["mouse"])]
    return bool((own.groupby("mouse")["interval"].nunique() > 1).any())
