import numpy as np
import plain_decoding
import pytest
from drift_nulls import STABLE, overall, unit_of

from corrnet import synthetic
from corrnet.errors import InputError
from corrnet.stats.decoding import decode, decoding_values

from helpers import labelled


@pytest.mark.parametrize(("event_rate", "n_neurons"), [(0, 25), (2, 25), (0, 150), (0.3, 150)])
def test_the_matrix_agrees_with_a_loop_of_fits(event_rate, n_neurons):
    """With fewer cells than trials, and with more."""
    options = {"n_stimuli": 6, "n_trials": 12, "days": [1, 2, 5], "lost": 0.2}
    responses = synthetic.responses(**options, n_neurons=n_neurons, event_rate=event_rate)
    expected = plain_decoding.accuracy(responses.values.astype(float))
    np.testing.assert_allclose(decode(responses).accuracy, expected, atol=1e-9)


def test_accuracy_is_that_of_two_known_normal_distributions(rng):
    values = rng.normal(size=(2, 1, 2, 600)) + np.array([[-1], [1]])
    values[1] *= -1
    result = decode(labelled(values))
    np.testing.assert_allclose(result.accuracy, [[0.841, 0.159], [0.159, 0.841]], atol=0.03)
    assert result.chance == 0.5


def test_shuffling_removes_the_noise_that_limits_information(rng):
    shared = rng.normal(size=(2, 100)) + np.array([[-0.5], [0.5]])
    responses = labelled(shared + 0.3 * rng.normal(size=(20, 2, 100)))
    result = decode(responses)
    assert result.shuffled > 0.95
    assert max(result.accuracy, result.shuffled_together) < 0.8
    assert overall(unit_of(responses), decoding_values)["decoding_shuffle_gain"] > 0.15


@pytest.mark.parametrize("options", [{}, {"regress": ["population_mean"]}])
def test_a_slow_change_with_unequal_trials_is_not_decoded(rng, options):
    values = rng.normal(size=(6, 80, 2, 60))
    values[:, :, 1, 20:] = np.nan
    values[:, :, 0] += np.linspace(-1, 1, 60)
    values[:, :, 1, :20] += np.linspace(-1, 1, 20)
    found = overall(unit_of(labelled(values), **options), decoding_values)
    assert abs(found["decoding_accuracy"]) < 0.1


def test_losing_cells_is_not_decay():
    options = {"n_neurons": 60, "n_stimuli": 12, "n_trials": 40, "days": range(5), "lost": 0}
    responses = synthetic.responses(**options, **STABLE)
    for day in range(5):
        responses[day, : 7 * day] = responses[day, 32 + 7 * day :] = np.nan
    result, found = decode(responses), overall(unit_of(responses), decoding_values)
    assert result.accuracy[0, 0] - result.accuracy[0, 4] > 0.1
    assert abs(found["decoding_decay"]) < 0.03
    drifting = overall(unit_of(synthetic.responses(**options)), decoding_values)
    assert drifting["decoding_decay"] > 0.06


def test_scarce_days_and_stimuli_are_left_out(rng):
    values = rng.normal(size=(4, 8, 4, 24))
    values[1, :, :, 3:] = values[:, :, 0, 5:] = values[2, :, 1, 20:] = np.nan
    values[0, 0, 2, 0] = np.inf
    with pytest.warns(UserWarning, match="infinite"):
        result = decode(labelled(values), max_lag=2)
    assert (result.chance, result.n_trials) == (1 / 3, 20)
    assert np.isfinite(result.accuracy[0]).values.tolist() == [True, False, True, False]
    with pytest.raises(InputError, match="no two stimuli"):
        decode(labelled(values[1]))


def test_silent_cells_give_chance_and_the_unit_does_not_matter():
    assert decode(labelled(np.zeros((5, 4, 10)))).accuracy == 0.25
    responses = synthetic.responses(n_neurons=10, n_stimuli=4).astype(float)
    np.testing.assert_allclose(decode(1e-30 * responses).accuracy, decode(responses).accuracy)


def test_neighbouring_repeats_do_not_leak_until_the_order_is_shuffled(rng):
    passing = rng.normal(size=(60, 8, 5)).repeat(4, axis=2)  # no tuning outlasts four repeats
    result = decode(labelled(passing + rng.normal(size=passing.shape)))
    assert result.accuracy < 0.25
    assert result.shuffled_together > 0.5
