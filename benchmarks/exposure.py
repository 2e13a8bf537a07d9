"""How often the exposure experiment finds plasticity, in simulated worlds with and without it.

Run `python benchmarks/exposure.py`; it prints the tables of `docs/exposure.md`. Studies are drawn
with replacement from one pool of mice a world. A pool's own mean is never exactly 0, which moves
the rate of false positives, so the last table gives that mean, and the rate without it.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import xarray as xr

from corrnet import synthetic
from corrnet.settings import MIN_MICE
from corrnet.stats.controls import controlled_field
from corrnet.stats.exposure import exposure_values
from corrnet.stats.inference import t_test
from corrnet.stats.periods import interval_sets_of
from corrnet.stats.subject import Subject
from corrnet.study import DIMS

import truths

POOL, STUDIES, MICE, MISSING = 100, 300, (10, 4), 0.25
EXPOSURE = {
    name: list(range(truths.STIMULI)[part])
    for name, part in (("exposed", truths.EXPOSED), ("withheld", truths.WITHHELD))
}


def simulated(rng: np.random.Generator, **options: float) -> np.ndarray:
    """The package's own simulation of the experiment."""
    seed = int(rng.integers(2**32))
    return synthetic.responses(seed=seed, exposure=EXPOSURE, lost=0, **options).values


def unequal_sets(rng: np.random.Generator, growth: float = 0.4) -> np.ndarray:
    """No plasticity. The withheld stimuli drive cells a third as much, and shared noise grows."""
    tuning, coupling = truths.network(rng, common=0.4)
    tuning[..., truths.WITHHELD] /= 3
    return truths.record(rng, tuning, coupling, shared=0.2 * (1 + growth) ** (truths.DAY - 1.5))


PLASTIC = {
    "network drift + Hebb, rate 0.1": partial(truths.network_drift_hebb, exposure=True),
    "linear network, rate 0.02": partial(truths.linear_network, rate=0.02, exposure=True),
    "`synthetic`, pull 0.7": partial(simulated, pull=0.7),
}
NULL = {
    "fluctuation around a fixed cause": partial(truths.lasting_fluctuation, exposure=True),
    "the same, exposed responses adapt by 20%": partial(
        truths.lasting_fluctuation, exposure=True, adaptation=0.2
    ),
    "drift": truths.drift,
    "`synthetic`, no pull": partial(simulated, pull=0),
}
UNEQUAL = {
    "unequal sets": partial(unequal_sets, growth=0),
    "unequal sets, shared noise grows": unequal_sets,
}


def scores(responses: np.ndarray) -> list[float]:
    """One mouse's score over all of its days, and over the first interval alone."""
    field = controlled_field(xr.DataArray(responses, dims=DIMS), exposure=EXPOSURE)
    unit = Subject([field], [], interval_sets_of([field.days], field.settings)[:2])
    return [value.value for value in exposure_values(unit) if value.statistic == "exposure"]


def pool_of(world: truths.World, size: int, rng: np.random.Generator) -> np.ndarray:
    """Scores (mouse, design): four days and one interval, complete and then with cells missing."""
    pool = []
    for _ in range(size):
        responses = world(rng)
        lost = rng.random((*responses.shape[:2], 1, 1)) < MISSING
        pool.append(scores(responses) + scores(np.where(lost, np.nan, responses)))
    return np.array(pool)


def rates(pool: np.ndarray, rng: np.random.Generator, *, swap: bool = False) -> Iterator[float]:
    """For each design and number of mice, the percent of studies whose interval is above 0."""
    for values, n_mice in product(pool.T, MICE):
        studies = rng.choice(values, (STUDIES, n_mice))
        if swap:  # without plasticity, exchanging the two lists only changes a score's sign
            studies[:, ::2] *= -1
        yield 100 * np.mean([t_test(study, MIN_MICE).ci_low > 0 for study in studies])


def row(name: str, percents: list[float]) -> str:
    """A world's line of the first table."""
    cells = (f"{many:.0f} / {few:.0f}" for many, few in np.reshape(percents, (-1, len(MICE))))
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", type=int, default=POOL, help="mice a world")
    parser.add_argument("--only", default="", help="run the worlds whose names hold this text")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| world | four days | one interval | four days, cells missing | one interval, missing |")
    print("|---|---|---|---|---|")
    nulls = []
    for index, (name, world) in enumerate((PLASTIC | NULL | UNEQUAL).items()):
        if options.only not in name:
            continue
        rng = np.random.default_rng([index, options.seed])
        pool = pool_of(world, options.pool, rng)
        percents = list(rates(pool, rng))
        print(row(name, percents), flush=True)
        if name in UNEQUAL:
            print(row("the same, half of the mice swapped", list(rates(pool, rng, swap=True))))
        if name in NULL:
            mean, centred = t_test(pool[:, 0], MIN_MICE), list(rates(pool - pool.mean(0), rng))
            nulls.append(
                f"| {name} | {mean.estimate:.4f} ({mean.ci_low:.4f} to {mean.ci_high:.4f}) | "
                f"{np.mean(percents):.1f} | {np.mean(centred):.1f} |"
            )
    print("\n| world | mean score (95% interval) | as drawn | pool centred |\n|---|---|---|---|")
    print(*nulls, sep="\n")


if __name__ == "__main__":
    main()
