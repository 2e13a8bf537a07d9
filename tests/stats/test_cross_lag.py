import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from known_truths import Streams, linear
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic

import reference
from helpers import labelled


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
    # A gain and the noise's modes are judged from all of a day's cells, so `evidence` differs.
    found, expected = (
        corrnet.cross_lag(labelled(each)).drop_vars("evidence") for each in (ragged, days[:, 7:50])
    )
    xr.testing.assert_allclose(found, expected, atol=2e-3)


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


def test_the_hippocampal_link_goes_with_the_shared_gain(real_data):
    study = corrnet.read_study(real_data / "hippocampus/fields.csv")
    mice = [corrnet.cross_lag(study[key]) for key in study]
    assert set(corrnet.verdict(mice).values()) == {"none"}
    assert np.mean([mouse.forward[0] for mouse in mice]) == pytest.approx(0.11, abs=0.02)
