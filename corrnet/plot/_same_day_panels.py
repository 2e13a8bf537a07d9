"""What the same-day figures share: a statistic to the next day, within the day, and its excess."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from corrnet.analysis.histograms import SAME_DAY_TABLES
from corrnet.plot._pair_bins import bin_means
from corrnet.plot._panels import mark, star_key, zero_line
from corrnet.plot._style import COLORS, GREY, INK
from corrnet.plot._table_rows import starred, unit_tests, unit_values, where
from corrnet.plot._words import ARROWS, STAR, TARGETS
from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import PUBLISHED

KEY = ["period", "direction", "statistic", "bin"]


def same_day_comparison(analysis: Analysis, periods: list[str]) -> pd.DataFrame:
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
    """A row of `same_day_comparison` for each bin, empty where it has none."""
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


def same_day_key() -> dict[str, Line2D]:
    """The legend entries of `side_by_side` and `excess`."""
    key = {f"Next day, {ARROWS[d]}": Line2D([], [], color=c, marker="o") for d, c in COLORS.items()}
    key["Same day"] = Line2D([], [], color=GREY, marker="s")
    return key | {"Excess": Line2D([], [], color=INK, marker="D")} | star_key()


def _of_kind(table: pd.DataFrame, kind: str, periods: list[str]) -> pd.DataFrame:
    names = {f"{kind}_{name}": name for name in PUBLISHED}
    rows = table[table["statistic"].isin(names) & table["period"].isin(periods)]
    return rows.assign(statistic=rows["statistic"].astype(str).map(names))


def target_means(analysis: Analysis, direction: str, by: list[str]) -> pd.DataFrame:
    """The `bin_means` of each target, in the cells that have enough pairs."""
    cells = where(analysis.tables[SAME_DAY_TABLES["subgroups"]], direction=direction)
    sums = ["count", *cells.filter(regex="_sum$|_squares$")]
    cells = cells.groupby(["direction", "target", *by], as_index=False)[sums].sum()
    return bin_means(cells[cells["count"] >= analysis.settings.min_pairs])


def means_by_bin(means: pd.DataFrame, by: str, bins: list[str]) -> pd.DataFrame:
    """A row for each bin: the mean and SEM at the start, and at each target."""
    columns: dict[str, pd.Series] = {}
    for name, target, when in (("start", "next_day", "now"), *((t, t, "later") for t in TARGETS)):
        own = where(means, target=target).set_index(by).reindex(bins)
        columns |= {name: own[f"{when}_mean"], f"{name}_sem": own[f"{when}_sem"]}
    return pd.DataFrame(columns)
