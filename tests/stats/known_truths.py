"""What the tests of statistics across days share."""

from itertools import islice

import numpy as np

from corrnet._seeds import generator

import reference

FROZEN = {"pull": 0, "tuning_drift": 0, "loading_drift": 0, "alignment": 0.7}


class Streams:
    """A generator that gives the reference each day's own halvings, in the order it asks."""

    def __init__(self, purpose, days):
        streams = {day: generator(0, purpose, day) for day in days}
        self.draws = (streams[day] for day in days)

    def random(self, shape):
        return next(self.draws).random(shape)


def linear(rng, n_days=4, shape=(60, 20, 12), **rates):
    return np.array(list(islice(reference.linear_model(rng, shape=shape, **rates), n_days)))
