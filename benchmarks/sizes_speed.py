"""Every public statistic on small and large inputs: python benchmarks/sizes_speed.py [INPUT ...].

A cell is corrnet's time with default options, and how many times faster that is than plain NumPy.
The plain version does one resample, scaled to as many as corrnet does.
"""

import timing  # isort: skip

import sys
import warnings
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
import xarray as xr

import corrnet

import plain_statistics as plain
import reference

USUAL = {"n_neurons": 120, "n_stimuli": 30, "n_trials": 16, "days": [1, 3, 5], "lost": 0}
INPUTS = {
    "usual": {},
    "5 trials": {"n_trials": 5},
    "200 trials": {"n_trials": 200},
    "8 stimuli": {"n_stimuli": 8},
    "1,000 stimuli": {"n_stimuli": 1000},
    "20 neurons": {"n_neurons": 20},
    "500 neurons": {"n_neurons": 500},
    "3,000 neurons": {"n_neurons": 3000},
    "5% NaN": {},
}


def responses_of(name: str, seed: int = 0) -> xr.DataArray:
    """One of the `INPUTS`."""
    responses = corrnet.synthetic.responses(seed=seed, **USUAL | INPUTS[name]).astype(float)
    if "NaN" in name:
        responses = responses.where(np.random.default_rng(seed).random(responses.shape) > 0.05)
    return responses


def calls(responses: xr.DataArray) -> dict[str, tuple[Callable, Callable, int]]:
    """For each function: corrnet's call, the plain one, and how often that must be repeated."""
    days, both = responses.values, corrnet.correlations(responses, resampling="none")
    matrices = np.array([both.signal, both.noise], float)
    tables, measures = plain.intervals(reference.upper(matrices)), (both.signal, both.noise)
    index, slope, shape = reference.prediction_index, reference.stability, days.shape[1:]
    sizes = dict(zip(("n_neurons", "n_stimuli", "n_trials"), shape, strict=True))
    rates = {"input_drift": 0.6, "hebbian_rate": 0.3}
    whole = {"block_size": shape[0]}  # as the plain versions take every pair
    return {
        "`correlations`": (
            lambda: corrnet.correlations(responses),
            lambda: plain.halved(days),
            100,
        ),
        "with the bootstrap": (
            lambda: corrnet.correlations(responses, resampling="bootstrap"),
            lambda: plain.bootstrapped(days),
            100,
        ),
        "without resampling": (
            lambda: corrnet.correlations(responses, resampling="none"),
            lambda: list(map(plain.measures, days)),
            1,
        ),
        "`signal_correlation`": (
            lambda: corrnet.signal_correlation(responses),
            lambda: plain.halved(days, noise=False),
            100,
        ),
        "`noise_correlation`": (
            lambda: corrnet.noise_correlation(responses),
            lambda: plain.halved(days, signal=False),
            100,
        ),
        "`noise_floor`": (
            lambda: corrnet.noise_floor(responses, **whole),
            lambda: plain.noise_floor(days),
            10,
        ),
        "`prediction_index`": (
            lambda: corrnet.prediction_index(*measures),
            lambda: plain.estimated(index, reference.upper(matrices)),
            1,
        ),
        "`resampled_prediction_index`": (
            lambda: corrnet.resampled_prediction_index(*measures),
            lambda: plain.resampled(index, tables),
            100,
        ),
        "`stability`": (
            lambda: corrnet.stability(*measures),
            lambda: plain.resampled(slope, tables),
            100,
        ),
        "`volatility`": (
            lambda: corrnet.volatility(both.noise),
            lambda: plain.volatility(matrices[1]),
            1,
        ),
        "`same_day_control`": (
            lambda: corrnet.same_day_control(responses, **whole),
            lambda: plain.same_day_control(days),
            10,
        ),
        "`cross_lag`, weights alone": (
            lambda: corrnet.cross_lag(responses, evidence=False, **whole),
            lambda: plain.cross_lag(days, 10),
            1,
        ),
        "`drift`": (lambda: corrnet.drift(responses), lambda: plain.drift(days), 10),
        "`simulate`": (
            lambda: corrnet.simulate("linear", n_days=3, **sizes, **rates),
            lambda: list(islice(reference.linear_model(plain.rng, shape=shape, **rates), 3)),
            1,
        ),
    }


def main() -> None:
    """Print a Markdown table."""
    warnings.simplefilter("ignore", RuntimeWarning)  # the plain versions' empty bins
    for name in "20 neurons", "5% NaN":  # compile
        for ours, _, _ in calls(responses_of(name)).values():
            ours()
    table = pd.DataFrame(dtype=str)
    for name in sys.argv[1:] or INPUTS:
        for function, (ours, baseline, count) in calls(responses_of(name)).items():
            times = timing.seconds(ours, baseline, enough=1)
            ratio = count * times[1] / times[0]
            table.loc[function, name] = f"{timing.short(times[0])}, {ratio:.{ratio < 10:d}f}x"
    timing.show_table(table)


if __name__ == "__main__":
    main()
