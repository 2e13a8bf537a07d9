"""The same-day control, cross-lag weights and drift measures of one field."""

from itertools import islice

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic
from corrnet._seeds import generator
from corrnet.settings import Settings
from corrnet.stats import same_day
from corrnet.stats.controls import ControlledField
from corrnet.stats.quality import match_check
from corrnet.study import check_field

import reference
from helpers import labelled, session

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


@given(st.integers(2, 4), st.integers(20, 50), st.sampled_from([8, 11]), st.integers(0, 100))
def test_cross_lag_equals_the_reference_on_the_same_halvings(n_days, n, n_trials, seed):
    rates = {"input_drift": 0.6, "hebbian_rate": 0.3, "burn_in": 3}
    days = linear(np.random.default_rng(seed), n_days, (n, 20, n_trials), **rates)
    expected = reference.cross_lag(days, 3, Streams("cross-lag", np.repeat(range(n_days), 3)))
    result = corrnet.cross_lag(labelled(days), n_resamples=3)
    assert result.usable == expected.pop("usable")
    for name, weights in expected.items():
        assert_allclose(result[name], weights[[0, 1], [1, 0]], rtol=1e-3, atol=1e-4)
    assert result.persistent.isnull().all() == (n_days == 2)


def test_cross_lag_uses_the_cells_of_both_days(rng):
    days = linear(rng, 2, input_drift=0.6, hebbian_rate=0.3)
    ragged = days.copy()
    ragged[0, :7] = ragged[1, 50:] = np.nan
    expected = corrnet.cross_lag(labelled(days[:, 7:50]))
    xr.testing.assert_allclose(corrnet.cross_lag(labelled(ragged)), expected, atol=1e-4)


def test_a_trend_over_the_day_is_removed_by_trial_time(rng):
    field = synthetic.study(n_neurons=50)["mouse01", "field1"]
    trend = xr.DataArray(rng.standard_normal(50) / 100, dims="neuron") * field.trial_time
    trend -= trend.mean("trial")
    drifting = field.assign(responses=field.responses + trend)
    xr.testing.assert_allclose(corrnet.cross_lag(drifting), corrnet.cross_lag(field), atol=1e-3)


def test_unequal_gaps_are_not_pooled_unasked():
    responses = synthetic.responses(n_neurons=30, days=[1, 2, 9])
    with pytest.raises(corrnet.InputError, match="pool_gaps"):
        corrnet.cross_lag(responses)
    assert corrnet.cross_lag(responses, pool_gaps=True).forward.notnull().all()


@pytest.mark.parametrize(
    "values", [np.full((2, 5, 4, 8), np.nan), np.arange(64.0).reshape(2, 1, 4, 8)]
)
def test_no_pairs_gives_nan_and_no_verdict(values):
    responses = labelled(values)
    assert corrnet.verdict([corrnet.cross_lag(responses)] * 3)["signal_to_noise"] == "undetermined"
    assert corrnet.same_day_control(responses).slope.isnull().all()
    assert corrnet.drift(responses).correlation.isnull().all()


def test_same_day_control_equals_the_reference_on_the_same_halvings(rng):
    days = linear(rng, 2, input_drift=0.6, hebbian_rate=0.3)
    streams = Streams("same day", [0, 1] * 4)
    expected = np.mean([reference.same_day_control(*days, streams) for _ in range(4)], axis=0)
    result = corrnet.same_day_control(labelled(days), n_resamples=4).isel(direction=0, interval=0)
    assert_allclose(
        result.mean_index, [*expected[:, 0], expected[0, 0] - expected[1, 0]], atol=1e-4
    )
    assert_allclose(result.slope[:2], expected[:, 1], atol=1e-4)


def test_a_frozen_network_has_an_index_but_no_excess_even_with_unequal_trials():
    results = []
    for seed in range(6):
        responses = synthetic.responses(seed=seed, days=[1, 2], noise=1.5, n_trials=16, **FROZEN)
        responses[0, :, :, 6:] = np.nan
        results.append(corrnet.same_day_control(responses).mean_index.values[:, 0, 0])
    next_day, _, excess = np.mean(results, axis=0)
    assert next_day > 0.04
    assert abs(excess) < 0.01


def test_both_targets_have_equally_many_trials(rng, monkeypatch):
    days = np.array([session(rng, (5, 3, 20)) for _ in range(2)])
    days[0, :, 0, 9:] = days[1, :, 1, 6:] = np.nan
    field = ControlledField(check_field(labelled(days)), Settings(center="mean"))
    monkeypatch.setattr(field, "correlations", lambda _, sample: len(sample.residuals))
    assert next(same_day.interval_halves(field, 1)) == [(24, 18, 18)]


def test_drift_measures_agree_with_a_loop(rng):
    days = linear(rng, 2, input_drift=0.6) + rng.normal(1e4, 3, (60, 1, 1))
    (a, b), (c, d) = (
        [np.median(half, -1) for half in reference.halves(day, generator(0, "tuning", index))]
        for index, day in enumerate(days)
    )

    def measures(x, y):
        rows = [
            np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(*z, strict=True)])
            for z in ((x, y), (x.T, y.T))
        ]
        return np.array(
            [*rows, np.corrcoef(*(reference.upper(np.corrcoef(z.T)) for z in (x, y)))[0, 1]]
        )

    result = corrnet.drift(labelled(days), n_resamples=1)
    assert_allclose(result.correlation[:, 0], (measures(a, d) + measures(b, c)) / 2, atol=1e-5)
    assert_allclose(result.ceiling[:, 0], (measures(a, b) + measures(c, d)) / 2, atol=1e-5)


def test_without_drift_every_measure_stays_at_its_ceiling():
    result = corrnet.drift(synthetic.responses(**FROZEN))
    assert_allclose(result.correlation, result.ceiling, atol=0.02)


def test_a_match_table_shifted_by_one_row_is_flagged():
    today, tomorrow = synthetic.responses(lost=0).mean("trial").values[:2]
    score, doubtful = match_check(today, tomorrow)
    assert score > 0.9 and not doubtful
    score, doubtful = match_check(today, np.roll(tomorrow, 1, axis=0))
    assert abs(score - 0.5) < 0.07 and doubtful


def test_hippocampus_is_coupled_with_no_arrow_of_time(real_data):
    study = corrnet.read_study(real_data / "hippocampus/fields.csv")
    mice = [corrnet.cross_lag(study[key]) for key in study]
    assert corrnet.verdict(mice)["signal_to_noise"] == "coupled"
    assert np.mean([mouse.forward[0] for mouse in mice]) == pytest.approx(0.11, abs=0.02)
