import numpy as np
from known_truths import FROZEN, linear
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic

import reference
from helpers import labelled


def test_drift_measures_agree_with_a_loop(rng):
    days = linear(rng, 2, input_drift=0.6) + rng.normal(1e4, 3, (60, 1, 1))
    (a, b), (c, d) = np.mean(np.split(days, 2, axis=-1), -1).swapaxes(0, 1)

    def measures(x, y):
        rows = [
            np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(*z, strict=True)])
            for z in ((x, y), (x.T, y.T))
        ]
        similarities = (reference.upper(np.corrcoef(z.T)) for z in (x, y))
        others = np.corrcoef(*similarities), np.corrcoef(x.mean(axis=1), y.mean(axis=1))
        return np.array([*rows, *(each[0, 1] for each in others)])

    result = corrnet.drift(labelled(days), n_resamples=1)
    assert_allclose(result.correlation[:, 0], (measures(a, d) + measures(b, c)) / 2, atol=1e-5)
    assert_allclose(result.ceiling[:, 0], (measures(a, b) + measures(c, d)) / 2, atol=1e-5)


def test_without_drift_every_measure_stays_at_its_ceiling():
    result = corrnet.drift(synthetic.responses(**FROZEN))
    assert_allclose(result.correlation, result.ceiling, atol=0.02)
