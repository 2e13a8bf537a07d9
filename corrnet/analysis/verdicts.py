"""The verdict for each direction, period, group and control, and trends that bear on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from corrnet.analysis.tests import UnitValues
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test
from corrnet.stats.verdict import EVIDENCE, arrow_margin, verdict_of

COLUMNS = [
    "direction",
    "period",
    "group",
    "control",
    "verdict",
    "persistent",
    "margin",
    "n_usable",
    "n_mice",
]
TRENDS = ("signal_strength", "n_kept")


def verdicts(values: UnitValues, periods: list[str], leave_out: bool) -> pd.DataFrame:
    """Given mice's values; `persistent` says whether that weight's interval is above zero."""
    rows = []
    for key in values.present:
        if key.statistic == "cross_lag" and key.period in periods:
            selections = [(group, key.control, among) for group, among in values.groups.items()]
            if leave_out and key.control == "none":
                selections += [("all", *each) for each in values.without_each_mouse()]
            for group, control, among in selections:
                *columns, persistent = (
                    values.differences((key._replace(statistic=name), "value"), None, among)
                    for name in (*EVIDENCE, "cross_lag_persistent")
                )
                where = key.direction, key.period, group, control
                rows.append((*where, *_judge(np.transpose(columns), persistent)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _judge(mice: np.ndarray, persistent: np.ndarray) -> tuple[str, bool, float, int, int]:
    verdict = verdict_of(mice)
    lasting = verdict in ("coupled", "directional") and t_test(persistent, MIN_MICE).ci_low > 0
    return verdict, bool(lasting), arrow_margin(mice), int(np.isfinite(mice[:, 0]).sum()), len(mice)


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
