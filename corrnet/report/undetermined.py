"""Which mice a verdict rests on and, if there is none, why."""

from collections import Counter
from typing import Any

import pandas as pd

from corrnet.plot._table_rows import where
from corrnet.plot._words import counted, joined
from corrnet.report.findings import n_mice
from corrnet.report.recorded import intervals
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats._sessions import min_trials

MIN_TRIALS = min_trials("halves")
FEW_CELLS = 4  # fewer give too few pairs for any covariance of SC and NC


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
