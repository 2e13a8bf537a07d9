"""The published analysis, on the pairs of all fields pooled, one interval at a time."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._seeds import generator
from corrnet.analysis import histograms
from corrnet.analysis.design import unit_of
from corrnet.results.tables import Tables, combine
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.blocks import mean_of, stored_batches
from corrnet.stats.inference import published_test
from corrnet.stats.measures import OVERALL_BINS
from corrnet.stats.periods import periods_of
from corrnet.stats.published import by_bin, pooled_pairs

RESULTS = [
    *("value", "bootstrap", "label_shuffle", "value_left_out"),
    *("trial_shuffle", "trial_shuffle_left_out"),
]


def pool(stored: Sequence[xr.Dataset], direction: str, settings: Settings) -> Tables:
    """Each interval's pooled statistics with their replicates, and the first one's histograms."""
    mice, units = np.unique([each.attrs["mouse"] for each in stored], return_inverse=True)
    if unit_of(len(mice)) == "field":
        units = np.arange(len(stored))
    bins, n_units, rows = bin_names(settings.bins), units.max() + 1, []
    tables: Tables = {}
    for (day, next_day), members in _intervals(stored):
        rng = generator(settings.seed, "pairs", direction, day, next_day)
        found, counts, shown = [], [], []
        for batch, blocks in stored_batches([stored[field] for field, _ in members]):
            fields, days = np.array([members[member] for member, _ in batch.places]).T
            origins, owners = list(zip(blocks, days, strict=True)), units[fields].astype(np.int32)
            pairs, sizes = pooled_pairs(origins, direction, settings)
            if not len(pairs):
                continue
            counts.append(len(pairs))
            own = [
                pairs.estimate(),
                pairs.bootstrap(settings.n_resamples, rng),
                pairs.shuffle(settings.n_resamples, rng),
                pairs.jackknife(owners.repeat(sizes), n_units),
            ]
            if not tables:
                shown.append(histograms.interval_histograms(pairs, settings.bins))
            pairs, sizes = pooled_pairs(origins, direction, settings, "_shuffled")
            found.append([*own, pairs.estimate(), pairs.jackknife(owners.repeat(sizes), n_units)])
        if not found:
            continue
        results = [mean_of(each, counts) for each in zip(*found, strict=True)]
        where = {"direction": direction, "day": day, "next_day": next_day, "n_pairs": sum(counts)}
        for name, view in combine(shown).items():
            tables[name] = (histograms.summed(view) if len(shown) > 1 else view).assign(**where)
        for entries in zip(*(by_bin(result, bins) for result in results), strict=True):
            rows.append((*where.values(), *entries[0][:2], *(entry[2] for entry in entries)))
    columns = ["direction", "day", "next_day", "n_pairs", "statistic", "bin", *RESULTS]
    return tables | {"replicates": pd.DataFrame(rows, columns=columns)}


def _intervals(stored: Sequence[xr.Dataset]) -> Iterator[tuple[tuple[float, float], list]]:
    members: dict[tuple[float, float], list[tuple[int, int]]] = {}
    for field, each in enumerate(stored):
        days = each["day"].values.astype(float).tolist()
        for index in range(len(days) - 1):
            members.setdefault((days[index], days[index + 1]), []).append((field, index))
    return iter(sorted(members.items()))


# The paper's tests on pooled pairs, kept as a reproduction.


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
