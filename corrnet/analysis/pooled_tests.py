"""The paper's tests on pooled pairs, kept as a reproduction."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from corrnet.analysis.pooled import RESULTS
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.inference import published_test
from corrnet.stats.measures import OVERALL_BINS
from corrnet.stats.periods import periods_of

KEY = ["statistic", "direction", "period", "bin"]
Pooled = dict[tuple[str, ...], dict[str, Any]]


def by_period(replicates: pd.DataFrame, periods: pd.DataFrame, settings: Settings) -> Pooled:
    """Pooled results by `KEY`; a period averages its intervals, replicate by replicate."""
    labels = periods.set_index(["period", "gap"])["label"].to_dict()
    members: dict[tuple[str, ...], list[Any]] = {}
    for row in replicates.itertuples():
        for period in periods_of(row.day, row.next_day, settings):
            members.setdefault((row.statistic, row.direction, labels[period], row.bin), []).append(
                row
            )
    return {
        key: {"n_pairs": sum(row.n_pairs for row in rows)}
        | {
            name: defined_mean(np.array([getattr(row, name) for row in rows]), 0)
            for name in RESULTS
        }
        for key, rows in members.items()
    }


def curves(pooled: Pooled) -> pd.DataFrame:
    """Each pooled estimate, with the mean and SD of its bootstraps and label shuffles."""
    rows = [(*key, result["value"], result["trial_shuffle"]) for key, result in pooled.items()]
    table = pd.DataFrame(rows, columns=[*KEY, "value", "trial_shuffle"])
    for name in ("bootstrap", "label_shuffle"):
        replicates = pd.DataFrame([result[name] for result in pooled.values()])
        table[f"{name}_mean"], table[f"{name}_sd"] = replicates.mean(axis=1), replicates.std(axis=1)
    return table


def published_tests(pooled: Pooled, periods: list[str]) -> Iterator[dict[str, Any]]:
    """Each index and slope against its shuffle, and each period against the earlier ones."""
    for key, result in pooled.items():
        if key[0] == "prediction_index" or key[0] == "stability_slope":
            replicates = result["bootstrap"], result["label_shuffle"], result["n_pairs"]
            test = published_test(result["value"], *replicates, paired=key[0] == "prediction_index")
            yield _row(key, "label_shuffle") | test._asdict()
    for earlier, later in combinations(periods, 2):
        for key, result in pooled.items():
            other = pooled.get((*key[:2], earlier, key[3]))
            if (
                other
                and key[2] == later
                and (key[0] == "prediction_index" or key[3] in OVERALL_BINS)
            ):
                replicates = result["bootstrap"], other["bootstrap"], result["n_pairs"]
                difference = result["value"] - other["value"]
                test = published_test(difference, *replicates, paired=key[0] == "prediction_index")
                if np.isfinite(test.p):
                    low, high = np.nanpercentile(replicates[0] - replicates[1], [2.5, 97.5])
                    test = test._replace(ci_low=low, ci_high=high)
                yield _row(key, earlier) | test._asdict() | {"kind": "periods"}


def _row(key: tuple[str, ...], against: str) -> dict[str, Any]:
    return dict(zip(KEY, key, strict=True), against=against, unit="pair")
