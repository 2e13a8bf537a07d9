"""False positives of drift and decoding, in simulated studies: python benchmarks/drift_nulls.py."""

import timing  # noqa: F401  # isort: skip

import sys

import numpy as np
import pandas as pd

from corrnet import synthetic
from corrnet.stats.controls import controlled_field
from corrnet.stats.decoding import decoding_values
from corrnet.stats.drift import correlation_drift_values, drift_rate_values
from corrnet.stats.inference import t_test
from corrnet.stats.periods import interval_sets_of
from corrnet.stats.subject import Subject
from corrnet.stats.turnover import changed_pairs_values, turnover_values

FUNCTIONS = (
    drift_rate_values,
    correlation_drift_values,
    turnover_values,
    changed_pairs_values,
    decoding_values,
)
TESTED = "drift_rate", "session_loss", "changed_pairs", "decoding_decay"
STABLE = {"tuning_drift": 0, "loading_drift": 0, "pull": 0, "noise": 0.8, "active_share": 1}
SMALL = {"n_neurons": 20, "n_stimuli": 6, "n_trials": 16, "days": (1, 3, 5)}
N_MICE = 5


def unit_of(*responses, **options):
    """A mouse with these fields."""
    fields = [controlled_field(each, **{"center": "mean"} | options) for each in responses]
    return Subject(fields, [], interval_sets_of([each.days for each in fields], fields[0].settings))


def overall(unit, *functions):
    """The values of the period `all`, by statistic."""
    values = (value for function in functions or FUNCTIONS for value in function(unit))
    return {v.statistic: v.value for v in values if (v.intervals.period, v.bin) == ("all", "all")}


def null_mouse(seed):
    """Values that should be zero: of a network that never changes, and of one without tuning."""
    responses = synthetic.responses(seed=seed, **SMALL, **STABLE)
    values = overall(unit_of(responses, seed=seed, n_halvings=2))
    values = {k: v for k, v in values.items() if k.startswith(TESTED) or k == "turnover"}
    # Private noise, and a slow trend that must not pass for tuning.
    rng, day = np.random.default_rng(seed), responses[:1]
    trend = rng.normal(size=(day.shape[1], 1, 1)) * np.linspace(-1, 1, day.shape[3])
    noise = rng.normal(size=day.shape)
    untuned, independent = (
        overall(unit_of(day.copy(data=noise + rest), seed=seed), decoding_values)
        for rest in (trend, 0.4 * rng.normal(size=(*day.shape[:3], 1)))
    )
    values["decoding_accuracy"] = untuned["decoding_accuracy"]
    return values | {"decoding_shuffle_gain": independent["decoding_shuffle_gain"]}


if __name__ == "__main__":
    n_studies = int(sys.argv[1]) if sys.argv[1:] else 300
    mice = pd.DataFrame(map(null_mouse, range(n_studies * N_MICE)))
    p = mice.groupby(mice.index // N_MICE).agg(lambda own: t_test(own.to_numpy(), 3).p)
    table = {"false positives": (p < 0.05).sum() / p.count(), "studies": p.count()}
    print(pd.DataFrame(table | {"mean": mice.mean(), "error": mice.sem()}).round(4).to_string())
