import numpy as np
from known_truths import FROZEN, Cuts, linear
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic
from corrnet.settings import Settings
from corrnet.stats import same_day
from corrnet.stats.controls import ControlledField
from corrnet.study import check_field

import reference
from helpers import labelled, session


def test_same_day_control_equals_the_reference_on_the_same_halvings(rng):
    days = linear(rng, 2, input_drift=0.6, hebbian_rate=0.3)
    streams = Cuts(
        np.repeat([0, 1 + 6, 3, 4 + 6], 2)
    )  # of 12 trials; every other one swaps the halves
    expected = np.mean([reference.same_day_control(*days, streams) for _ in range(4)], axis=0)
    result = corrnet.same_day_control(labelled(days), n_resamples=4).isel(direction=0, interval=0)
    assert_allclose(
        result.mean_index, [*expected[:, 0], expected[0, 0] - expected[1, 0]], atol=1e-4
    )
    assert_allclose(result.slope[:2], expected[:, 1], atol=1e-4)


def test_a_frozen_network_has_an_index_but_no_excess_even_with_unequal_trials():
    results = []
    for seed in range(6):
        responses = synthetic.responses(
            seed=seed, days=[1, 2], n_trials=16, **FROZEN | {"noise": 1.5}
        )
        responses[0, :, :, 6:] = np.nan
        results.append(corrnet.same_day_control(responses).mean_index.values[:, 0, 0])
    next_day, _, excess = np.mean(results, axis=0)
    assert next_day > 0.04
    assert abs(excess) < 0.01


def test_both_targets_have_equally_many_trials(rng, monkeypatch):
    days = np.array([session(rng, (5, 3, 20)) for _ in range(2)])
    days[0, :, 0, 9:] = days[1, :, 1, 6:] = np.nan
    field = ControlledField(check_field(labelled(days)), Settings(center="mean"))
    monkeypatch.setattr(field, "correlations", lambda sample: len(sample.residuals()))
    assert next(same_day.interval_halves(field, 1)) == [(24, 17, 17)]
