import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from known_truths import FROZEN
from numpy.testing import assert_allclose

import corrnet
from corrnet import synthetic
from corrnet.stats._regression import regress_out
from corrnet.stats.controls import controlled_field
from corrnet.stats.correlogram import FieldSums, correlogram_table

import plain_correlogram as plain
import truths
from helpers import labelled, session


def plain_correlations(values, rng, lag):
    covariance = plain.covariances(values, rng, lag=lag, n_halvings=10)
    spread = np.sqrt(np.einsum("...ii->...i", covariance))
    return covariance / spread[..., None] / spread[..., None, :]


@pytest.mark.parametrize("ragged", [False, True])
def test_it_agrees_with_the_plain_version(rng, ragged):
    values = truths.hebb(rng)
    if ragged:
        values[rng.random(values.shape[:2]) < 0.25] = np.nan
        values[1, :, :5, 13:] = np.nan
    found = corrnet.correlogram(labelled(values, [1, 3, 5, 7]), center="mean")
    for lag in 1, 2, 3:
        expected = plain_correlations(values, rng, lag).mean(axis=0)
        ours = found.sel(lag=2 * lag, shift=[2 * lag, -2 * lag])
        assert_allclose(
            [ours.signal, ours.noise, *ours.cross], expected[[0, 1, 0, 1], [2, 3, 3, 2]], atol=0.02
        )


def test_a_network_that_never_changes_is_flat_at_one_however_noisy():
    responses = synthetic.responses(**FROZEN, noise=2, gain=0)
    found = corrnet.correlogram(responses)
    assert corrnet.volatility(corrnet.signal_correlation(responses)).max() < 0.75
    assert_allclose([found.signal, found.noise], 1, atol=0.08)
    assert np.ptp(found.cross.values) < 0.08


def test_unrelated_days_give_zero(rng):
    days = [synthetic.responses(seed=seed, days=[1]).values[0] for seed in range(3)]
    found = corrnet.correlogram(labelled(days)).drop_sel(shift=0)
    assert max(abs(each).max() for each in found.data_vars.values()) < 0.05


def test_lags_are_days_and_unequal_gaps_are_kept_apart():
    responses = synthetic.responses(n_neurons=60, days=[1, 2, 3, 10])
    found = corrnet.correlogram(responses, max_lag=2)
    assert found.lag.values.tolist() == [1, 2, 7, 8]
    assert found["shift"].values.tolist() == [-8, -7, -2, -1, 0, 1, 2, 7, 8]
    alone = corrnet.correlogram(responses.sel(day=[3, 10]))
    assert_allclose(found.noise.sel(lag=7), alone.noise.sel(lag=7), atol=1e-5)


def test_a_mouses_fields_are_added_before_scaling():
    study = synthetic.study(n_mice=1, fields_per_mouse=2, n_neurons=40, days=[1, 3])
    fields = [FieldSums(controlled_field(study[key])) for key in study]
    total = sum(each.as_recorded[0, 1].covariance for each in fields)
    table = correlogram_table(fields).set_index(["measure", "shift"])
    assert table.correlation["cross", 2] == pytest.approx(
        total[0, 3] / (total[0, 0] * total[3, 3]) ** 0.5
    )
    assert table.n_pairs["cross", 2] == sum(each.as_recorded[0, 1].n_pairs for each in fields)


@given(st.integers(0, 1000), st.floats(0, 0.3))
def test_the_trend_is_removed_as_least_squares_would(seed, missing):
    rng = np.random.default_rng(seed)
    values, time = session(rng), 1e4 + 50 * rng.random((9, 12))
    values += rng.normal(0, 0.05, (21, 1, 1)) * (time - 1e4)
    values[:, 2, :3] = np.nan
    values[..., 8:][rng.random((21, 9, 4)) < missing] = np.nan
    data = xr.Dataset(
        {"responses": labelled(values), "trial_time": (("day", "stimulus", "trial"), [time])}
    )
    field = controlled_field(data, center="mean")
    found, expected = field.detrended[0], field.session(regress_out(values, time[None]))
    for ours, theirs in zip(found.whole()[1:], expected.whole()[1:], strict=True):
        ours, theirs = (each.reshape(len(each), -1)[:, :21] for each in (ours, theirs))
        assert_allclose(ours / found.scales, theirs / expected.scales, atol=1e-4)


@pytest.mark.parametrize("shape", [(2, 1, 4, 8), (2, 4, 5, 8), (3, 30, 2, 8), (2, 30, 6, 3)])
def test_tiny_fields_give_numbers_or_nan_and_no_error(rng, shape):
    responses = labelled(rng.standard_normal(shape))
    assert corrnet.correlogram(responses).sizes["lag"] == shape[0] - 1
    assert set(corrnet.verdict([corrnet.cross_lag(responses)] * 3).values()) <= {
        "undetermined",
        "none",
    }


def test_a_day_without_cells_leaves_the_others_as_they_are():
    responses = synthetic.responses(n_neurons=40, lost=0)
    found = corrnet.correlogram(responses.where(responses.day != 7))
    expected = corrnet.correlogram(responses[:3])
    xr.testing.assert_allclose(found.sel(lag=[2, 4], shift=expected["shift"]), expected)
    assert found.signal.sel(lag=6).isnull()
    assert corrnet.cross_lag(responses.where(responses.day != 7)).evidence[:, 2].isnull().all()
