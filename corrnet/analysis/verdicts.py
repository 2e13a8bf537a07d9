"""The verdict for each direction, period, group and control, and trends that bear on it."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.analysis.control_names import chances_of
from corrnet.analysis.over_mice import Key, UnitValues
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test
from corrnet.stats.verdict import ARROW_TERMS, LEADS, LINKS, MARGIN, POOLED, TERMS, VERDICTS, judge

# Each has an estimate, and `_low` and `_high` for its interval.
DECIDING = (*LINKS, *ARROW_TERMS, "charged_arrow", "arrow_without_one_interval", *LEADS, "change")
ENDS = ("", "_low", "_high")
COLUMNS = [
    *("direction", "period", "group", "control", "verdict", "persistent", "margin"),
    *("n_usable", "n_mice", "stopped_by", "rules_out", "level"),
    *(name + end for name in DECIDING for end in ENDS),
]
TRENDS = ("signal_strength", "n_kept")


class Number(NamedTuple):
    """A number of the verdict, whose interval must be above its `bound`, unless that is NaN."""

    statistic: str  # as in `tests.csv`
    label: str
    bound: float
    step: str  # of the rule, as in the column `stopped_by`


# By their columns in `verdicts.csv`, in the rule's order.
NUMBERS = {
    "forward": Number("link", "Link to the next session", MARGIN, "forward"),
    "other_link": Number("other_link", "Link, second method (only bounds it)", np.nan, "forward"),
    "first_arrow": Number("first_arrow", "Forward minus backward link, method 1", MARGIN, "arrows"),
    "second_arrow": Number(
        "second_arrow", "Forward minus backward link, method 2", MARGIN, "arrows"
    ),
    "charged_arrow": Number(
        "charged_arrow", "The smaller, allowing for growing correlations", MARGIN, "growth"
    ),
    "arrow_without_one_interval": Number(
        "arrow_without_one_interval",
        "The smaller, one pair of days left out",
        MARGIN,
        "one interval",
    ),
    "lead_over_first_day": Number(
        "lead_over_first_day", "Lead over the earlier same-day match", 0, "lead"
    ),
    "lead_over_later_day": Number(
        "lead_over_later_day", "Lead over the later same-day match", 0, "lead"
    ),
    "change": Number("successive_change", "One change predicts the next", 0, "change"),
}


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


def reached(verdict: Any) -> list[str]:
    """The `NUMBERS` that decided a row of `verdicts`: those up to the step that failed."""
    if verdict.verdict == "undetermined":
        return []
    ends = {number.step: index for index, number in enumerate(NUMBERS.values(), 1)}
    names = list(NUMBERS)[: ends.get(verdict.stopped_by)]
    # The second measure only bounds a link that is not shown.
    return [name for name in names if name != "other_link" or verdict.verdict == "none"]


def verdict_tests(
    verdicts: pd.DataFrame, evidence: pd.DataFrame, groups: dict[str, str]
) -> Iterator[dict[str, Any]]:
    """The verdicts' numbers as rows of `tests.csv`, except those that leave a mouse out.

    The rule goes by intervals, which allow for the number of verdicts, so there is no p-value.
    """
    usable, key = evidence[evidence["usable"].astype(bool)], ["control", "period", "direction"]
    has_term = usable.groupby([*key, "mouse"])[list(POOLED)].count() > 0
    by_key = {names: own.droplevel(key) for names, own in has_term.groupby(key)}
    for row in verdicts[verdicts["verdict"] != "undetermined"].to_dict("records"):
        if (mice := by_key.get(tuple(row[name] for name in key))) is None:
            continue
        counts = mice[[row["group"] in ("all", groups.get(mouse)) for mouse in mice.index]].sum()
        for name, number in NUMBERS.items():
            estimate, low, high = (row[name + end] for end in ENDS)
            if np.isfinite(estimate):
                yield {column: row[column] for column in (*key, "group")} | {
                    "statistic": number.statistic,
                    "bin": "all",
                    "against": f"bound {number.bound:g}" if number.bound >= 0 else "no bound",
                    "unit": "mouse",
                    "n": int(counts.get(name, counts[list(ARROW_TERMS)].min())),
                    "estimate": estimate,
                    "ci_low": low,
                    "ci_high": high,
                    "test": f"{100 * row['level']:.4g}% t interval" if np.isfinite(low) else "none",
                    "family": "verdict; by mouse",
                }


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
