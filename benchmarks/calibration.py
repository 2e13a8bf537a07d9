"""How often each verdict appears under a known truth: python benchmarks/calibration.py FOLDER.

Each row draws its studies from a pool of simulated mice, with one field each. It takes about a
quarter of an hour of CPU time; `tests/stats/test_calibration.py` runs a small version.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import xarray as xr

import corrnet
from corrnet._seeds import generator
from corrnet.io.output import file_name
from corrnet.settings import EDGES
from corrnet.stats._pair_table import PairTable
from corrnet.stats.controls import controlled_field
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.inference import published_test
from corrnet.stats.prediction import indices
from corrnet.stats.verdict import TERMS, evidence_of, is_usable, judge
from corrnet.study import DIMS

import reference
from worlds import INDEPENDENT, NULL, PLASTIC, WORLDS

N_STUDIES, SIZES, MISSING_SHARE = 300, (10, 4), 0.25
INTERVALS = [0, 1, 2]
PERIODS = [INTERVALS, *([each] for each in INTERVALS)]  # all four days, then each interval alone
LINKED = ("coupled", "asymmetric", "directional")


def simulate(truth: str, rng: np.random.Generator) -> xr.Dataset:
    """One mouse's field."""
    field = WORLDS[truth](rng)
    return (
        field
        if isinstance(field, xr.Dataset)
        else xr.Dataset({"responses": (DIMS, np.asarray(field))})
    )


def measure(*fields: xr.Dataset, **options: bool) -> np.ndarray:
    """A mouse's evidence (period, direction, interval, term); NaN where it has none to use."""
    sums = [
        FieldSums(controlled_field(each, center="mean", max_lag=2, **options)) for each in fields
    ]
    found = np.full((len(PERIODS), 2, len(INTERVALS), len(TERMS)), np.nan)
    for own, days in zip(found, PERIODS, strict=True):
        members = list(product(range(len(fields)), days))
        if is_usable([sums[field].without_gain[day, day + 1] for field, day in members]):
            own[:, : days[-1] + 1] = evidence_of(sums, members)
    return found


def pool_of(truth: str, n_mice: int, seed: int = 0, *, with_missing: bool = True) -> np.ndarray:
    """`measure` for (complete, and then with a quarter of the cells missing each day; mouse)."""
    mice = []
    for index in range(n_mice):
        field = simulate(truth, rng := generator(seed, "calibration", truth, index))
        seen = xr.DataArray(rng.random(field.responses.shape[:2]) >= MISSING_SHARE, dims=DIMS[:2])
        both = field, field.assign(responses=field.responses.where(seen))
        mice.append(list(map(measure, both[: 1 + with_missing])))
    return np.swapaxes(mice, 0, 1)


def drawn(size: int, n_mice: int, n_studies: int) -> np.ndarray:
    """The mice (study, mouse) that studies draw from a pool of this size."""
    return generator(0, "studies", n_mice).random((n_studies, size)).argsort()[:, :n_mice]


def studies(pool: np.ndarray, n_mice: int, n_studies: int = N_STUDIES) -> np.ndarray:
    """The evidence (period, direction, study, mouse, interval, term) of mice drawn from a pool."""
    return np.moveaxis(pool[drawn(len(pool), n_mice, n_studies)], (2, 3), (0, 1))


def verdicts(pool: np.ndarray, n_mice: int, n_studies: int = N_STUDIES) -> np.ndarray:
    """The verdicts (period, direction, study)."""
    return judge(studies(pool, n_mice, n_studies)).verdict


def any_link_in_two_groups(pool: np.ndarray, n_mice: int) -> float:
    """The share of studies with any verdict above `none`, over two periods and two groups."""
    two_periods, half = studies(pool, n_mice)[[1, 3]], n_mice // 2
    groups = slice(None), slice(half), slice(half, None)
    found = [judge(two_periods[..., mice, :, :], 2 * len(groups)).verdict for mice in groups]
    return float(np.isin(found, LINKED).any(axis=(0, 1, 2)).mean())


def published_fires(pairs: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the paper's test finds a positive index, at 0.05 over the two directions."""
    table, name = PairTable(pairs, EDGES, [indices]), "mean_prediction_index"
    bootstrap, shuffle = table.bootstrap(100, rng)[name], table.shuffle(100, rng)[name]
    p = published_test(0, bootstrap, shuffle, len(table), paired=True).p
    return bool(p < 0.025 and np.nanmedian(bootstrap - shuffle) > 0)


def published_rate(truth: str, n_studies: int = 20, n_mice: int = 4) -> float:
    """The share of studies whose first interval passes the paper's test."""
    rng, fired = generator(0, "published", truth), 0
    for _ in range(n_studies):
        mice = [
            corrnet.correlations(simulate(truth, rng).responses[:2], n_resamples=20)
            for _ in range(n_mice)
        ]
        pairs = [reference.upper(np.array([m.signal.values[0], *m.noise.values])) for m in mice]
        fired += published_fires(np.hstack(pairs), rng)
    return fired / n_studies


def row(truth: str, pools: np.ndarray) -> str:
    """A truth's percentages, each for 10 mice / 4 mice. Of single intervals it gives the worst."""
    found = np.array([[verdicts(pool, n_mice) for n_mice in SIZES] for pool in pools])
    is_null = truth in NULL

    def cells(*names: str, missing: int = 0, single: bool = False) -> str:
        share = np.isin(found[missing], names).mean(axis=-1)  # (size, period, direction)
        share = share.max(axis=2) if is_null else share[..., 0]
        share = (np.max if is_null else np.min)(share[:, 1:], axis=1) if single else share[:, 0]
        return " / ".join(f"{100 * each:.0f}" for each in share)

    columns = [cells("coupled")]
    for single in False, True:
        for missing in 0, 1:
            columns += [cells(name, missing=missing, single=single) for name in LINKED[1:]]
    if not is_null:
        reverse = (found[0, :, 0, 1] == "directional").mean(axis=-1)
        columns.append(" / ".join(f"{100 * each:.0f}" for each in reverse))
    return f"| {truth} | {' | '.join(columns)} |"


def _kept_pool(folder: Path, n_mice: int, seed: int, truth: str) -> np.ndarray:
    if not (path := folder / f"{seed}-{n_mice}-{file_name(truth)}.npy").exists():
        np.save(path, pool_of(truth, n_mice, seed))
    return np.load(path)


def _tables(pools: dict[str, np.ndarray]) -> Iterator[str]:
    yield "| truth | usable mice | `none`, SC → NC | `none`, NC → SC |\n|---|---|---|---|"
    for truth in INDEPENDENT:
        usable = np.isfinite(pools[truth][0, :, 0, 0, 0, 0]).mean()
        shares = usable, *(verdicts(pools[truth][0], SIZES[0])[0] == "none").mean(axis=-1)
        yield f"| {truth} | {' | '.join(f'{100 * share:.0f}' for share in shares)} |"
    columns = ["`coupled`"] + [
        f"{days}{cells}: `{name}`"
        for days in ("4 days", "1 interval")
        for cells in ("", ", cells missing")
        for name in LINKED[1:]
    ]
    for truths, more in (NULL, []), (PLASTIC, ["NC→SC `directional`"]):
        yield f"\n| truth | {' | '.join(columns + more)} |\n{'|---' * (len(columns + more) + 1)}|"
        yield from (row(truth, pools[truth]) for truth in truths)
    for n_mice in 10, 20:
        shares = [f"{any_link_in_two_groups(pool, n_mice):.1%}" for pool in pools["drift"]]
        yield f"Drift, two periods, two groups, {n_mice} mice: any link in {' and '.join(shares)}."


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the pools; empty it if the code changes")
    parser.add_argument("--pool", type=int, default=60, help="mice of each truth")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    kept_pool = partial(_kept_pool, options.folder, options.pool, options.seed)
    fooled = "frozen, skewed", "drift", "pure noise"
    with Pool() as workers:
        pools = dict(zip(WORLDS, workers.imap(kept_pool, WORLDS), strict=True))
        print(*_tables(pools), sep="\n", flush=True)
        for truth, rate in zip(fooled, workers.map(published_rate, fooled), strict=True):
            print(f"The published test fires on `{truth}` in {rate:.0%}.")


if __name__ == "__main__":
    main()
