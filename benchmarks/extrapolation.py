"""How well `power` predicts sizes beyond a pilot's: python benchmarks/extrapolation.py.

Pilots of six simulated mice predict the chance of `directional` with up to four times their neurons
and trials. The truth is the share of studies drawn from mice that were simulated at that size. A
pilot's luck moves its predictions at every size, so one pilot of 60 mice, which has little
luck, shows the error of the method itself.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import argparse
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

import corrnet
from corrnet._seeds import generator
from corrnet.stats.controls import controlled_field
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.cross_lag import weights_of
from corrnet.stats.verdict import evidence_of, judge
from corrnet.study import DIMS

import truths

World = Callable[[np.random.Generator, int, int], xr.DataArray]
INTERVALS = [(0, 0), (0, 1), (0, 2)]
MICE = (4, 6, 10, 15)
GROWTH = ((1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (1, 4))
SIZES = ["neurons", "trials", "mice"]


def hebb(rng: np.random.Generator, neurons: int, trials: int) -> xr.DataArray:
    """A pull of 0.1 in a world that is independent of corrnet; it has at most 120 neurons."""
    return xr.DataArray(truths.hebb(rng, trials=trials)[:, :neurons], dims=DIMS)


def synthetic(rng: np.random.Generator, neurons: int, trials: int) -> xr.DataArray:
    """The demo's world."""
    seed = int(rng.integers(2**63))
    return corrnet.synthetic.responses(seed=seed, n_neurons=neurons, n_trials=trials)


PILOTS = {hebb: (30, 20), synthetic: (30, 10)}


def true_chances(world: World, size: Sequence[int], n_pool: int, seed: int) -> pd.Series:
    """By `SIZES`, from studies of real draws: no normal distribution and no scaling."""
    rng, pool = generator(seed, "truth", *size), []
    for _ in range(n_pool):
        sums = [FieldSums(controlled_field(world(rng, *size), max_lag=1))]
        usable = weights_of(sums, INTERVALS).usable
        pool.append(np.where(usable, evidence_of(sums, INTERVALS)[0], np.nan))
    studies = np.array(pool)[rng.random((1000, n_pool)).argsort()[:, : max(MICE)]]
    found = {(*size, n): np.mean(judge(studies[:, :n]).verdict == "directional") for n in MICE}
    return pd.Series(found).rename_axis(SIZES)


def predicted_chances(
    world: World, sizes: Sequence[Sequence[int]], seed: int, n_mice: int = 6, n_cuts: int = 200
) -> pd.Series:
    """By `SIZES`, from one pilot of the first size."""
    rng = generator(seed, "pilot")
    fields = {(f"mouse{index}", "field"): world(rng, *sizes[0]) for index in range(n_mice)}
    neurons, trials = (sorted(set(each)) for each in zip(*sizes, strict=True))
    table = corrnet.power(
        corrnet.Study.from_responses(fields),
        mice=MICE,
        neurons=neurons,
        trials=trials,
        n_simulations=n_cuts,
        progress=False,
    )
    return table.query("direction == 'signal_to_noise'").set_index(SIZES)["directional"]


def main() -> None:
    """Print, in percentage points, the truth, the mean prediction and one pilot's mean error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=6)
    parser.add_argument("--pool", type=int, default=80, help="mice behind each true chance")
    parser.add_argument("--cuts", type=int, default=100, help="of each pilot")
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    for world, (neurons, trials) in PILOTS.items():
        sizes = [(n * neurons, t * trials) for n, t in GROWTH]
        truth = pd.concat(true_chances(world, size, options.pool, options.seed) for size in sizes)
        truth = truth.sort_index()
        seeds = range(options.seed, options.seed + options.pilots)
        each = [predicted_chances(world, sizes, seed, n_cuts=options.cuts) for seed in seeds]
        predicted = pd.concat(each, axis=1).loc[truth.index]
        errors = predicted.sub(truth, axis=0)
        large = predicted_chances(world, sizes, options.seed - 1, n_mice=60).loc[truth.index]
        table = 100 * pd.DataFrame(
            {
                "truth": truth,
                "predicted": predicted.mean(axis=1),
                "bias": errors.mean(axis=1),
                "error": errors.abs().mean(axis=1),
                "from 60 mice": large,
            }
        )
        print(f"\n{world.__name__}\n{table.round().unstack().to_string()}")
        beyond = errors.drop(sizes[0]).to_numpy()
        promised = predicted.drop(sizes[0]).ge(0.8).mul(truth.drop(sizes[0]), axis=0)
        kept = promised.to_numpy()[predicted.drop(sizes[0]).to_numpy() >= 0.8]
        print(
            f"Beyond the pilot: bias {beyond.mean():+.0%}, mean error {abs(beyond).mean():.0%}, "
            f"largest {abs(beyond).max():.0%}. At its own size: mean error "
            f"{errors.loc[sizes[0]].abs().to_numpy().mean():.0%}. Of {len(kept)} promises of 80%, "
            f"{np.sum(kept >= 0.7)} were truly 70% or more. From 60 mice: bias "
            f"{(off := (large - truth).drop(sizes[0])).mean():+.0%}, mean error "
            f"{off.abs().mean():.0%}.",
            flush=True,
        )


if __name__ == "__main__":
    main()
