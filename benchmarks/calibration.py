"""How often each verdict appears under a known truth: python benchmarks/calibration.py.

Each row draws its studies from a pool of simulated mice, with one field each. It takes about 40
minutes of CPU time; `tests/test_calibration.py` runs a small version.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

from collections import Counter
from itertools import islice
from multiprocessing import Pool
from typing import Any

import numpy as np
import xarray as xr

import corrnet
from corrnet._seeds import generator
from corrnet.settings import EDGES
from corrnet.stats._pair_table import PairTable
from corrnet.stats.inference import published_test, t_test
from corrnet.stats.prediction import indices
from corrnet.stats.verdict import verdict_of
from corrnet.study import DIMS

import reference

FROZEN = {"pull": 0, "tuning_drift": 0, "loading_drift": 0, "alignment": 0.7, "gain": 0}
LOADINGS = {"loading_drift": 0.6, "gain": 0.3}
NUISANCES: dict[str, dict[str, Any]] = {
    "drift within the day": {"within_day_drift": 1},
    "15% mismatched cells": {"mismatched": 0.15},
    "signal fading by 20%": {"signal_growth": -0.2},
    "signal-to-noise varying by day": {"signal_variation": 0.3},
    "events, excitability and gain": {"event_rate": 0.5, "excitability": 0.3, "gain": 0.3},
    "drifting loadings under a gain": LOADINGS,
    "the same with carry-over": LOADINGS | {"carry_over": 0.3},
    "the same with neuropil": LOADINGS | {"neuropil": 0.5},
    "brain state growing by 25%": {"state": 0.3, "state_growth": 0.25},
    "signal growing by 25% under a gain": {"signal_growth": 0.25, "gain": 0.3},
}
TOGETHER = {name: value for nuisance in NUISANCES.values() for name, value in nuisance.items()}
TRUTHS: dict[str, dict[str, Any]] = {
    "frozen, Gaussian": FROZEN | {"skew": 0},
    "frozen, skewed": FROZEN | {"skew": 0.8},
    "frozen, sparse events": FROZEN | {"event_rate": 0.3},
    "frozen, ragged": FROZEN | {"missing_trials": 0.2, "lost": 0.2},
    "linear, input drift": {"input_drift": 0.6, "burn_in": 0},  # stationary from the start
    "linear, network drift": {"network_drift": 0.6, "burn_in": 0},
    **{name: FROZEN | nuisance for name, nuisance in NUISANCES.items()},
    "all nuisances, signal growing": FROZEN | TOGETHER,
    "all nuisances, signal fading": FROZEN | TOGETHER | {"signal_growth": -0.2},
    "linear, input drift + Hebb": {"input_drift": 0.6, "hebbian_rate": 0.3},
    "the demo's pull": {"pull": 0.3},
    "linear, network drift + Hebb": {"network_drift": 0.6, "hebbian_rate": 0.3},
    "pure noise": {},
}
WEIGHTS = ("forward", "arrow", "signal_shift", "alignment_shift", "persistent")


def simulate(truth: str, index: int) -> xr.DataArray:
    """One mouse's responses."""
    rng = generator(0, "calibration", truth, index)
    if truth.startswith("linear"):
        days = islice(reference.linear_model(rng, **TRUTHS[truth]), 4)
        return xr.DataArray(np.array(list(days)), dims=DIMS)
    if truth == "pure noise":
        return xr.DataArray(rng.standard_normal((4, 150, 34, 20)), dims=DIMS)
    return corrnet.synthetic.responses(seed=int(rng.integers(2**63)), **TRUTHS[truth])


def measure(responses: xr.DataArray) -> tuple[np.ndarray, np.ndarray]:
    """A mouse's `WEIGHTS` in each direction, and the published index's pairs in one interval."""
    result = corrnet.cross_lag(responses)
    result["arrow"] = result.forward - result.backward
    weights = np.transpose([np.broadcast_to(result[name], 2) for name in WEIGHTS])
    both = corrnet.correlations(responses[:2], n_resamples=20)
    pairs = reference.upper(np.array([both.signal.values[0], *both.noise.values]))
    return weights if result.usable else weights * np.nan, pairs


def published_fires(pairs: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the paper's test finds a positive index, at 0.05 over the two directions."""
    table, name = PairTable(pairs, EDGES, [indices]), "mean_prediction_index"
    bootstrap, shuffle = table.bootstrap(100, rng)[name], table.shuffle(100, rng)[name]
    p = published_test(0, bootstrap, shuffle, len(table), paired=True).p
    return bool(p < 0.025 and np.nanmedian(bootstrap - shuffle) > 0)


def calibrate(
    truth: str, n_pool: int = 1000, n_studies: int = 300, sizes: tuple = (10, 4)
) -> dict[int, Counter]:
    """For each number of mice, how many studies had each outcome."""
    weights, pairs = zip(*(measure(simulate(truth, index)) for index in range(n_pool)), strict=True)
    pool, rng = np.array(weights), generator(0, "studies", truth)
    outcomes = {}
    for n_mice in sizes:
        counts = outcomes[n_mice] = Counter()
        for _ in range(n_studies):
            chosen = rng.choice(n_pool, n_mice, replace=False)
            mice, reverse = pool[chosen, 0], pool[chosen, 1]
            verdict = verdict_of(mice[:, :4])
            counts[verdict] += 1
            counts["persistent"] += verdict == "coupled" and t_test(mice[:, 4], 3).ci_low > 0
            counts["fixed margin"] += verdict_of(mice[:, :4] * [1, 1, 0, 0]) == "directional"
            counts["reverse"] += verdict_of(reverse[:, :4]) == "directional"
            counts["published"] += published_fires(np.hstack([pairs[i] for i in chosen]), rng)
            for column in (0, 1, 4) if verdict != "undetermined" else ():
                test = t_test(mice[:, column], 3)
                counts["intervals"] += 1
                counts["covered"] += test.ci_low <= np.nanmean(pool[:, 0, column]) <= test.ci_high
    return outcomes


def with_duplicates(index: int, n_mice: int = 6) -> dict[str, str]:
    """The SC→NC verdicts of a study without plasticity, in which 5 of 100 cells repeat others."""
    rng, clean, twice = generator(0, "duplicates", index), {}, {}
    for mouse in range(n_mice):
        own = corrnet.synthetic.responses(seed=int(rng.integers(2**63)), n_neurons=95, pull=0)
        again = own[:, :5].assign_coords(neuron=np.arange(95, 100))
        again = again + 0.1 * rng.standard_normal(again.shape)
        clean[str(mouse), "field"] = own
        twice[str(mouse), "field"] = xr.concat([own, again], "neuron")
    runs = {"no duplicates": (clean, 0.9), "kept": (twice, None), "left out": (twice, 0.9)}
    options = {"n_resamples": 10, "robustness": False, "progress": False}
    return {
        name: corrnet.analyze(
            corrnet.Study.from_responses(fields), duplicate_threshold=threshold, **options
        ).verdicts["signal_to_noise"]
        for name, (fields, threshold) in runs.items()
    }


def main() -> None:
    """Print the table, with each cell for 10 mice and then for 4."""
    columns = {
        "undetermined": "`undetermined`",
        "coupled": "`coupled`",
        "persistent": "of those, persistent",
        "directional": "`directional`",
        "reverse": "NC→SC `directional`",
        "fixed margin": "`directional`, margin fixed at 0.02",
        "published": "published test",
    }
    print(f"| truth | {' | '.join(columns.values())} |\n{'|---' * (len(columns) + 1)}|")
    total: Counter = Counter()
    with Pool() as workers:
        for truth, outcomes in zip(TRUTHS, workers.imap(calibrate, TRUTHS), strict=True):
            cells = (" / ".join(str(each[name]) for each in outcomes.values()) for name in columns)
            print(f"| {truth} | {' | '.join(cells)} |", flush=True)
            total += sum(outcomes.values(), Counter())
    print(f"\nIntervals cover the pool's mean in {total['covered'] / total['intervals']:.1%}.")
    verdicts = Counter(each for index in range(20) for each in with_duplicates(index).items())
    print("\nOf 20 studies without plasticity, with 5 of 100 cells seen twice:")
    for (name, verdict), count in sorted(verdicts.items()):
        print(f"{name}: {count} `{verdict}`")


if __name__ == "__main__":
    main()
