"""Every simulated truth on which the verdict is calibrated, as a function rng -> responses."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import xarray as xr

import corrnet
from corrnet.study import DIMS

import calcium
import reference
import rival_worlds
import truths

World = Callable[[np.random.Generator], Any]

STRONG = {"noise": 0.8, "active_share": 1, "pull": 0.3}
FROZEN = STRONG | {"pull": 0, "tuning_drift": 0, "loading_drift": 0, "alignment": 0.7, "gain": 0}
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


def synthetic(**options: Any) -> World:
    """One of corrnet's own simulations."""
    return lambda rng: corrnet.synthetic.responses(seed=int(rng.integers(2**63)), **options)


def imaged(rng: np.random.Generator, **options: Any) -> xr.Dataset:
    """A field of `calcium`, with all that a lab would know of it."""
    made, by_trial = calcium.recording(int(rng.integers(2**63)), **options), ("day", *DIMS[2:])
    variables = {
        "responses": (DIMS, made.responses),
        "trial_time": (by_trial, made.trial_time),
        "position": (("neuron", "space"), made.position),
    }
    return xr.Dataset(variables, {"day": made.days}, {"simulated": "calcium"})


def linear(**rates: float) -> World:
    """The plain linear network of 250 neurons."""
    return lambda rng: np.array(list(islice(reference.linear_model(rng, **rates), 4)))


OWN_NULL: dict[str, World] = {
    "frozen, Gaussian": synthetic(**FROZEN, skew=0),
    "frozen, skewed": synthetic(**FROZEN, skew=0.8),
    "frozen, sparse events": synthetic(**FROZEN, event_rate=0.3),
    "frozen, ragged": synthetic(**FROZEN, missing_trials=0.2, lost=0.2),
    "linear, input drift": linear(input_drift=0.6, burn_in=0),  # stationary from the start
    "linear, network drift": linear(network_drift=0.6, burn_in=0),
    **{name: synthetic(**FROZEN | nuisance) for name, nuisance in NUISANCES.items()},
    "all nuisances, signal growing": synthetic(**FROZEN | TOGETHER),
    "all nuisances, signal fading": synthetic(**FROZEN | TOGETHER | {"signal_growth": -0.2}),
    "the demo without its pull": synthetic(pull=0),
    "pure noise": lambda rng: rng.standard_normal((4, 150, 34, 20)),
}
DRIFTING = {"tuning_half_life": 10, "noise_half_life": 10}
# As weak or as sparse as real recordings. SC and NC are independent, so the verdict is `none`.
INDEPENDENT: dict[str, World] = truths.HARD_NULL | {
    f"imaging, {change}, {signal}": partial(imaged, **calcium.MESSY, **drift, **measured)
    for change, drift in {"frozen": {}, "drifting": DRIFTING}.items()
    for signal, measured in {"events": {}, "ΔF/F": calcium.DFF}.items()
}
NULL: dict[str, World] = INDEPENDENT | truths.NULL | OWN_NULL | rival_worlds.WORLDS
PLASTIC: dict[str, World] = (
    truths.PLASTIC
    | truths.HARD_PLASTIC
    | {
        "hebb 0.1, signal growing by 10%": partial(truths.hebb, trend=0.1),
        "hebb 0.1, signal fading by 10%": partial(truths.hebb, trend=-0.1),
        "hebb 0.1, daily jitter of 15%": partial(truths.hebb, jitter=0.15),
        "one field of the demo": synthetic(),
        "the same with a strong signal": synthetic(**STRONG),
        "linear, input drift + Hebb": linear(input_drift=0.6, hebbian_rate=0.3),
        "linear, network drift + Hebb": linear(network_drift=0.6, hebbian_rate=0.3),
    }
)
WORLDS = NULL | PLASTIC
