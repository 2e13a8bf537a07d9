"""The published analysis, on the pairs of all fields pooled, one interval at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._seeds import generator
from corrnet.analysis import histograms
from corrnet.results.tables import Tables
from corrnet.settings import MIN_MICE, Settings
from corrnet.stats.published import by_bin, pooled_pairs

RESULTS = [
    *("value", "bootstrap", "label_shuffle", "value_left_out"),
    *("trial_shuffle", "trial_shuffle_left_out"),
]


def unit_of(n_mice: int) -> str:
    """What tests treat as independent."""
    return "mouse" if n_mice >= MIN_MICE else "field"


def pool(stored: Sequence[xr.Dataset], direction: str, settings: Settings) -> Tables:
    """Each interval's pooled statistics with their replicates, and the first one's histograms."""
    mice, units = np.unique([each.attrs["mouse"] for each in stored], return_inverse=True)
    if unit_of(len(mice)) == "field":
        units = np.arange(len(stored))
    bins, rows = bin_names(settings.bins), []
    tables: Tables = {}
    for (day, next_day), members in _intervals(stored):
        origins = [(stored[field], index) for field, index in members]
        owners, n_units = units[[field for field, _ in members]].astype(np.int32), units.max() + 1
        pairs, sizes = pooled_pairs(origins, direction, settings)
        if not len(pairs):
            continue
        rng = generator(settings.seed, "pairs", direction, day, next_day)
        results = [
            pairs.estimate(),
            pairs.bootstrap(settings.n_resamples, rng),
            pairs.shuffle(settings.n_resamples, rng),
            pairs.jackknife(owners.repeat(sizes), n_units),
        ]
        where = {"direction": direction, "day": day, "next_day": next_day, "n_pairs": len(pairs)}
        if not tables:
            shown = histograms.interval_histograms(pairs, settings.bins)
            tables = {name: view.assign(**where) for name, view in shown.items()}
        pairs, sizes = pooled_pairs(origins, direction, settings, "_shuffled")
        results += [pairs.estimate(), pairs.jackknife(owners.repeat(sizes), n_units)]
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
