"""The statistics against `reference.py`: python benchmarks/statistics_speed.py."""

import timing  # isort: skip

import sys
from itertools import product

import numpy as np
import xarray as xr

import corrnet
from corrnet.settings import EDGES
from corrnet.stats._pair_table import PairTable
from corrnet.stats.prediction import indices
from corrnet.stats.stability import slopes
from corrnet.study import DIMS

import plain_correlogram
import reference

rng = np.random.default_rng(0)


def correlations() -> None:
    """One day of a paper-size field, complete and ragged, through the public function."""
    complete = corrnet.synthetic.responses(n_neurons=228, days=[1], lost=0).values.astype(float)
    ragged, scattered = complete.copy(), complete.copy()
    ragged[0, :, np.arange(20) >= rng.integers(15, 21, (34, 1))] = np.nan
    ragged[0, rng.choice(228, 12, replace=False)] = np.nan
    scattered[rng.random(scattered.shape) < 0.05] = np.nan

    def ours(values: np.ndarray, center: str = "auto"):
        return lambda: corrnet.correlations(xr.DataArray(values, dims=DIMS), center=center)

    baseline, plain, *others = timing.seconds(
        lambda: reference.crossvalidated_correlations(complete[0], 100, rng),
        *(ours(complete), ours(ragged), ours(complete, "mean"), ours(scattered)),
        repeats=8,
    )
    timing.show("SC and NC, 100 halvings, 228 x 34 x 20", plain, baseline, "20x")
    names = "unequal trials and missing cells", "the mean", "5% scattered NaN"
    for name, time, limit in zip(names, others, (1.5, 1.5, 4), strict=True):
        print(f"| the same with {name} | {time:.3g} s | | {time / plain:.2f} of that | {limit} |")


def across_days() -> None:
    """Four days of a paper-size field, with 10 halvings on both sides."""
    responses = corrnet.synthetic.responses(n_neurons=228, lost=0).astype(float)
    values = responses.values

    every_lag, correlogram, baseline, cross_lag = timing.seconds(
        lambda: [plain_correlogram.covariances(values, lag=n, n_halvings=10) for n in (1, 2, 3)],
        lambda: corrnet.correlogram(responses),
        lambda: [
            plain_correlogram.covariances(values, lag=lag, n_halvings=10, without_gain=without)
            for lag, without in product((1, 2), (False, True))
        ],
        lambda: corrnet.cross_lag(responses),
    )
    timing.show("the correlogram, 4 days", correlogram, every_lag, "10x")
    timing.show("cross-lag weights with the verdict's evidence", cross_lag, baseline, "")


def pair_resampling() -> None:
    """Two million pairs. The reference does one replicate, scaled to 100."""
    predictor, now, fresh = rng.normal(0.05, 0.22, (3, 2_000_000)).clip(-1, 1).astype(np.float32)
    columns = predictor, now, 0.6 * now + 0.1 * predictor + 0.6 * fresh
    wide = [column.astype(float) for column in columns]

    def drawn() -> None:
        picks = rng.integers(len(now), size=len(now))
        reference.prediction_index(*(column[picks] for column in wide))

    cases = {
        ("pair-bootstrap slopes", "50x"): (
            lambda: PairTable(columns, EDGES, [slopes]).bootstrap(100, rng),
            lambda: reference.bootstrapped_slopes(*wide, 1, rng),
        ),
        ("shuffled slopes", ""): (
            lambda: PairTable(columns, EDGES, [slopes]).shuffle(100, rng),
            lambda: reference.stability(rng.permutation(wide[0]), *wide[1:]),
        ),
        ("bootstraps of the index", "30x"): (
            lambda: PairTable(columns, EDGES, [indices]).bootstrap(100, rng),
            drawn,
        ),
        ("shuffles of the index", "30x"): (
            lambda: PairTable(columns, EDGES, [indices]).shuffle(100, rng),
            lambda: reference.prediction_index(rng.permutation(wide[0]), *wide[1:]),
        ),
    }
    for (name, target), calls in cases.items():
        ours, one_replicate = timing.seconds(*calls, repeats=2)
        timing.show(f"100 {name}, 2 million pairs", ours, 100 * one_replicate, target)


def start_up() -> None:
    """A new process's first small result, once compiled code is cached."""
    first = "import corrnet as c; c.correlations(c.synthetic.responses(n_neurons=20))"
    ours, imports = (
        min(timing.command([sys.executable, "-c", code])[0] for _ in range(4))
        for code in (first, "import xarray, numba")
    )
    print(
        f"| a new process's first result | {ours:.3g} s | {imports:.3g} s to import xarray and",
        end=" ",
    )
    print(f"numba | {ours / imports:.2f} of that | 3 |")


if __name__ == "__main__":
    print(timing.HEADER)
    correlations()
    across_days()
    pair_resampling()
    start_up()
