"""SC→NC statistics of the reference's linear model: python benchmarks/linear_values.py.

Each is compared with what plain NumPy gave for the same design, in combined standard errors.
"""

import timing  # isort: skip  # noqa: F401  (one thread)

from itertools import islice

import numpy as np
import xarray as xr

import corrnet
from corrnet.study import DIMS

import reference

N_SEEDS = 20
NAMES = ("index", "excess", "forward", "backward", "persistent")
EXPECTED_ERRORS = np.array([0.005, 0.005, 0.015, 0.015, 0.015])
# (input drift, network drift, Hebbian rate), and the expected values.
EXPECTED = {
    "frozen, Hebb-shaped": ((0, 0, 0.3), (0.093, 0.001, 0.01, 0.01, -0.01)),
    "input drift": ((0.6, 0, 0), (0.023, -0.001, 0.00, 0.00, 0.00)),
    "network drift": ((0, 0.6, 0), (0.010, -0.017, 0.00, 0.00, 0.01)),
    "input drift + Hebb": ((0.6, 0, 0.3), (0.165, 0.076, 0.83, -0.54, 0.71)),
    "network drift + Hebb": ((0, 0.6, 0.3), (0.091, 0.000, 0.28, 0.29, 0.20)),
    "all three": ((0.6, 0.4, 0.3), (0.158, 0.063, 0.89, -0.51, 0.72)),
}


def values(rates: tuple[float, ...], seed: int) -> list[float]:
    """The statistics of one network, in the order of `NAMES`."""
    options = dict(zip(("input_drift", "network_drift", "hebbian_rate"), rates, strict=True))
    days = islice(reference.linear_model(np.random.default_rng(seed), **options), 4)
    responses = xr.DataArray(np.array(list(days)), dims=DIMS)
    both = corrnet.correlations(responses[:2], resampling="none")
    excess = corrnet.same_day_control(responses[:2]).mean_index.sel(target="excess")[0, 0]
    weights = corrnet.cross_lag(responses)
    index = corrnet.prediction_index(both.signal, both.noise).mean()
    return [float(x) for x in (index, excess, *(weights[name][0] for name in NAMES[2:]))]


if __name__ == "__main__":
    print(f"| truth | {' | '.join(NAMES)} | largest difference, in SE |\n{'|---' * 7}|")
    for truth, (rates, expected) in EXPECTED.items():
        found = np.array([values(rates, seed) for seed in range(N_SEEDS)])
        errors = np.hypot(found.std(axis=0, ddof=1) / np.sqrt(N_SEEDS), EXPECTED_ERRORS)
        cells = " | ".join(f"{mean:z.3f}" for mean in found.mean(axis=0))
        print(f"| {truth} | {cells} | {np.max(abs(found.mean(axis=0) - expected) / errors):.1f} |")
