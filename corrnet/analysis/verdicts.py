"""The verdict for each direction, period, group and control, and trends that bear on it."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from corrnet.analysis.control_names import chances_of
from corrnet.analysis.over_mice import Key, UnitValues
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test
from corrnet.stats.verdict import ARROW_TERMS, LEADS, LINKS, MARGIN, TERMS, VERDICTS, judge

# Each has an estimate, and `_low` and `_high` for its interval.
DECIDING = (*LINKS, *ARROW_TERMS, "charged_arrow", "arrow_without_one_interval", *LEADS, "change")
ENDS = ("", "_low", "_high")
COLUMNS = [
    *("direction", "period", "group", "control", "verdict", "persistent", "margin"),
    *("n_usable", "n_mice", "stopped_by", "rules_out", "level"),
    *(name + end for name in DECIDING for end in ENDS),
]
TRENDS = ("signal_strength", "n_kept")


def verdicts(
    evidence: pd.DataFrame, values: UnitValues, periods: list[str], n_verdicts: int, leave_out: bool
) -> pd.DataFrame:
    """From all mice's `evidence_table` and values. The intervals allow for `n_verdicts`."""
    rows, evidence = [], evidence[evidence["period"].isin(periods)]
    for names, own in evidence.groupby(["control", "period", "direction"], sort=False):
        control, period, direction = names
        terms = terms_of(own, values.mice)
        recorded = np.isin(values.mice, own["mouse"])
        persistent = values.own[
            Key("cross_lag_persistent", direction, period, "all", control), "value"
        ]
        chances = n_verdicts * chances_of(control, evidence["control"].unique())
        selections = [(group, control, among) for group, among in values.groups.items()]
        if leave_out and control == "none":
            selections += [("all", *each) for each in values.without_each_mouse()]
        for group, name, among in selections:
            row = {"direction": direction, "period": period, "group": group, "control": name}
            mice = among & recorded
            rows.append(row | _judged(terms[mice], persistent[mice], chances))
    return pd.DataFrame(rows, columns=COLUMNS)


def count_verdicts(mice: Collection[str], groups: dict[str, str], n_periods: int) -> int:
    """How many chances of a verdict there are; a group that holds every mouse is no further one."""
    members = {frozenset(m for m in mice if groups.get(m) == group) for group in groups.values()}
    return n_periods * len(members | {frozenset(mice)})


def terms_of(evidence: pd.DataFrame, mice: np.ndarray) -> np.ndarray:
    """The rows of one period and direction as (mouse, interval, term), for `judge`."""
    terms = np.full((len(mice), evidence["interval"].max() + 1, len(TERMS)), np.nan)
    kept = evidence[evidence["usable"].astype(bool)]
    terms[pd.Index(mice).get_indexer(kept["mouse"]), kept["interval"]] = kept[list(TERMS)]
    return terms


def _judged(terms: np.ndarray, persistent: np.ndarray, n_verdicts: int) -> dict[str, Any]:
    found = judge(terms, n_verdicts)
    verdict, estimates = found.verdict.item(), found.estimates
    is_linked = VERDICTS.index(verdict) > VERDICTS.index("none")
    links, arrows = ([float(estimates[name].high) for name in own] for own in (LINKS, ARROW_TERMS))
    # Tuning that hardly changes hides a link from the first, whereas both arrows must hold.
    bounds = {"none": max(links), "coupled": min(arrows)}
    return {
        "verdict": verdict,
        "persistent": bool(is_linked and t_test(persistent, MIN_MICE).ci_low > 0),
        "margin": MARGIN,
        "n_usable": int(found.n_usable),
        "n_mice": len(terms),
        "stopped_by": found.stopped_by.item(),
        "rules_out": bounds.get(verdict, np.nan),
        "level": found.level,
    } | {
        name + end: float(value)
        for name in DECIDING
        for end, value in zip(ENDS, estimates[name], strict=True)
    }


def trends(quality: pd.DataFrame) -> pd.DataFrame:
    """The change a day in the log of each of `TRENDS`, tested over mice."""
    rows = []
    for measure in TRENDS:
        slopes = pd.DataFrame(_slopes(quality, measure), columns=["mouse", "slope"])
        test = t_test(slopes.groupby("mouse")["slope"].mean().to_numpy(float), MIN_MICE)
        rows.append({"measure": measure, **test._asdict()})
    return pd.DataFrame(rows)


def _slopes(quality: pd.DataFrame, measure: str) -> Iterator[tuple[str, float]]:
    for (mouse, _), days in quality[quality[measure] > 0].groupby(["mouse", "field"]):
        if len(days) > 1:
            yield mouse, np.polyfit(days["day"] - days["day"].min(), np.log(days[measure]), 1)[0]
