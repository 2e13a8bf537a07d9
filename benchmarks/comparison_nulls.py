"""False positives of `compare` and `trial_classes`, where the parts differ only in their trials.

Run it as `python benchmarks/comparison_nulls.py [studies]`. All recordings are simulated.
"""

import sys

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.analysis.correlate import correlate_field
from corrnet.analysis.over_mice import UnitValues, animal_tests
from corrnet.analysis.robustness import robustness_values
from corrnet.settings import Settings
from corrnet.study import DIMS, Study

N_MICE, N_NEURONS, N_STIMULI = 4, 10, 6
CLASSES = {"running": "speed > 0.7", "still": "speed <= 0.7"}


def null_study(rng: np.random.Generator) -> Study:
    """Mice that differ from one another, with 32 trials before a sham treatment and 16 after."""
    fields = {}
    for mouse in range(N_MICE):
        tuning = 0.3 * (
            rng.normal(size=(N_NEURONS, N_STIMULI, 1)) + rng.normal(size=(N_STIMULI, 1))
        )
        shared = rng.uniform(0.2, 0.6)
        for condition, n_trials in ("before", 32), ("after", 16):
            shape = 1, N_STIMULI, n_trials
            noise = rng.normal(size=(1, N_NEURONS, *shape[1:])) + shared * rng.normal(size=shape)
            speed = ("day", "stimulus", "trial"), rng.random(shape)
            data = xr.Dataset({"responses": (DIMS, tuning + noise), "speed": speed})
            fields[f"m{mouse}", "f1", condition] = data
    return Study.from_responses(fields, compare="condition")


def contrasts(seed: int) -> pd.DataFrame:
    """One study's tests between its parts."""
    options = {"center": "mean", "n_resamples": 4, "n_halvings": 1, "robustness": False}
    settings = Settings.check(options | {"compare": "condition", "trial_classes": CLASSES})
    values = []
    for fields in null_study(np.random.default_rng(seed)).mice.values():
        stored = [correlate_field(field, settings) for field in fields]
        values.append(robustness_values(fields, stored, settings, "mouse")["values"])
    units = UnitValues(pd.concat(values), {}, "mouse", {})
    return pd.DataFrame(animal_tests(units, ["all"], False)).dropna(subset=["kind", "p"])


if __name__ == "__main__":
    tests = pd.concat(map(contrasts, range(int(sys.argv[1]) if sys.argv[1:] else 300)))
    found = (tests["p"] < 0.05).groupby([tests["kind"], tests["statistic"]])
    print(found.agg(studies="size", false_positives="mean").to_string())
