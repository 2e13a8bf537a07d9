"""What the same-day figures share: a statistic to the next day, within the day, and its excess."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet.plot._panels import mark, star_key, zero_line
from corrnet.plot._style import COLORS, GREY, INK
from corrnet.plot._table_rows import starred, unit_tests, unit_values, where
from corrnet.plot._words import ARROWS, STAR, TARGETS
from corrnet.results.analysis import Analysis

KEY = ["period", "direction", "statistic", "bin"]


def twin_values(analysis: Analysis, periods: list[str]) -> pd.DataFrame:
    """For each of `KEY`, the mean and SEM over animals of both `TARGETS`, and the excess's test."""
    values, tests = unit_values(analysis), unit_tests(analysis, against="zero")
    tests = _of_kind(tests.assign(starred=starred(tests)), "excess", periods).set_index(KEY)
    parts = [
        _of_kind(values.dropna(subset="value"), target, periods)
        .groupby(KEY)["value"]
        .agg(**{target: "mean", f"{target}_sem": "sem"})
        for target in TARGETS
    ]
    excess = tests[["n", "estimate", "ci_low", "ci_high", "p_bonferroni", "starred"]]
    return parts[0].join([parts[1], excess.rename(columns={"estimate": "excess"})]).reset_index()


def in_bins(rows: pd.DataFrame, bins: list[str], **values: str) -> pd.DataFrame:
    """A row of `twin_values` for each bin, empty where it has none."""
    return where(rows, **values).set_index("bin").reindex(bins)


def side_by_side(
    axes: Axes, x: np.ndarray, rows: pd.DataFrame, color: str, line: str = "-"
) -> None:
    """Next-day values in colour, and same-day ones beside them in grey."""
    for target, shade, marker, shift in zip(TARGETS, (color, GREY), "os", (-0.1, 0.1), strict=True):
        axes.errorbar(
            x + shift,
            rows[target],
            rows[f"{target}_sem"],
            color=shade,
            marker=marker,
            linestyle=line,
        )


def excess(axes: Axes, x: np.ndarray, rows: pd.DataFrame) -> None:
    """The excess with its interval and star."""
    zero_line(axes)
    axes.vlines(x, rows["ci_low"].astype(float), rows["ci_high"].astype(float), color=INK)
    axes.plot(x, rows["excess"], "D", color=INK)
    mark(axes, x[rows["starred"].eq(True).to_numpy()], STAR)


def all_three(axes: Axes, rows: pd.DataFrame, color: str) -> None:
    """Next day, same day and excess, side by side at each whole number."""
    x = np.arange(len(rows))
    side_by_side(axes, x - 0.12, rows, color, "")
    excess(axes, x + 0.22, rows)


def twin_key() -> dict[str, Line2D]:
    """The legend entries of `side_by_side` and `excess`."""
    key = {f"Next day, {ARROWS[d]}": Line2D([], [], color=c, marker="o") for d, c in COLORS.items()}
    key["Same day"] = Line2D([], [], color=GREY, marker="s")
    return key | {"Excess": Line2D([], [], color=INK, marker="D")} | star_key()


def _of_kind(table: pd.DataFrame, kind: str, periods: list[str]) -> pd.DataFrame:
    names = table["statistic"].astype(str)
    rows = table.assign(statistic=names.str.removeprefix(f"{kind}_"))
    return rows[names.str.startswith(f"{kind}_") & rows["period"].isin(periods)]
