"""The published analysis, on the pairs of all fields pooled, one interval at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._seeds import generator
from corrnet.analysis import histograms
from corrnet.analysis.design import unit_of
from corrnet.results.tables import Tables, combine
from corrnet.settings import Settings
from corrnet.stats.blocks import mean_of, stored_batches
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
