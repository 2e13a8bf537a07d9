"""What the tests of statistics across days share."""

from itertools import islice

import numpy as np
import xarray as xr

import reference
from helpers import EASY, labelled

FROZEN = EASY | {"pull": 0, "tuning_drift": 0, "loading_drift": 0, "alignment": 0.7}


class Cuts:
    """In place of a generator: it gives the reference runs of trials, cut at these shifts."""

    def __init__(self, shifts):
        self.shifts = iter(shifts)

    def random(self, shape):
        return np.broadcast_to(np.roll(np.arange(shape[-1]), -next(self.shifts)), shape)


def timeless(values):
    """A field whose trials all have one time, so that no trend is removed, as in plain versions."""
    responses = labelled(values)
    return xr.Dataset({"responses": responses, "trial_time": xr.zeros_like(responses[:, 0])})


def linear(rng, n_days=4, shape=(60, 20, 12), **rates):
    return np.array(list(islice(reference.linear_model(rng, shape=shape, **rates), n_days)))
