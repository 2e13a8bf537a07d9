import numpy as np
import pytest
import xarray as xr
from known_truths import linear, timeless
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic

import plain_correlogram as plain
from helpers import labelled


@pytest.mark.parametrize("n_days", [2, 4])
def test_the_weights_are_regressions_on_the_plain_correlogram(rng, n_days):
    days = linear(rng, n_days, (40, 20, 11), input_drift=0.6, hebbian_rate=0.3, burn_in=3)
    near, far = (plain.covariances(days, lag=lag) for lag in (1, 2))
    total, result = near.sum(axis=0), corrnet.cross_lag(timeless(days), n_halvings=5)
    early, late, across = total[:2, :2], total[2:, 2:], total[:2, 2:]
    cases = {"forward": (early, across, early), "backward": (late, across.T, late)}
    if n_days > 2:
        cases["persistent"] = near[:-1, :2, 2:].sum(axis=0), far[:, :2, 2:].sum(axis=0), early
    for name, (predictor, outcome, variance) in cases.items():
        spread = np.sqrt(np.diag(variance))
        weights = np.linalg.solve(predictor, outcome) * spread[:, None] / spread
        assert_allclose(result[name], weights[[0, 1], [1, 0]], atol=1e-3)
    assert result.persistent.isnull().all() == (n_days == 2)


def test_cross_lag_uses_the_cells_of_both_days(rng):
    days = linear(rng, 2, input_drift=0.6, hebbian_rate=0.3)
    ragged = days.copy()
    ragged[0, :7] = ragged[1, 50:] = np.nan
    # A gain is judged from all of a day's cells, so `evidence` differs.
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


def test_the_hippocampus_is_usable_and_shows_no_link(real_data):
    study = corrnet.read_study(real_data / "hippocampus/fields.csv")
    mice = [corrnet.cross_lag(study[key]) for key in study]
    assert set(corrnet.verdict(mice).values()) == {"none"}
    assert all(mouse.usable for mouse in mice)
