import numpy as np
import plain_decoding
import pytest
from drift_nulls import FUNCTIONS, STABLE, overall, unit_of

from corrnet import synthetic
from corrnet.stats.decay import fit_decay, half_life
from corrnet.stats.turnover import changed_pairs_values, turnover_values

from helpers import EASY, labelled


@pytest.fixture(scope="module")
def responses():
    return synthetic.responses(n_neurons=60, n_stimuli=16, lost=0.1, **EASY).astype(float)


def test_all_agree_with_the_plain_versions(responses):
    found = overall(unit_of(responses), *FUNCTIONS[:4])
    values = responses.values
    assert found["turnover"] == pytest.approx(plain_decoding.turnover(values))
    changed = found["changed_pairs_signal"], found["changed_pairs_noise"]
    np.testing.assert_allclose(changed, plain_decoding.changed_pairs(values), atol=0.002)
    names = "tuning_curve", "population_vector", "representational_similarity"
    expected = plain_decoding.drift_rates(values, responses["day"].values)
    np.testing.assert_allclose([found[f"drift_rate_{n}"] for n in names], expected, atol=1e-4)


def test_the_fits_give_each_field_its_own_level():
    field, gap = np.array([0, 0, 0, 3, 3]), np.array([1.0, 2, 4, 7, 20])
    level, ceiling = np.array([0.9, 0.9, 0.9, 0.5, 0.5]), np.linspace(0.3, 0.8, 5)
    rate, _ = fit_decay(field, gap, ceiling * (level - 0.01 * gap), ceiling)
    _, constant = fit_decay(field, gap, ceiling * level * 0.5 ** (gap / 6), ceiling)
    assert (rate, half_life(constant)) == pytest.approx((0.01, 6))
    assert np.isnan(fit_decay(field[2:4], gap[2:4], level[2:4], ceiling[2:4])).all()
    assert half_life(-0.1) == np.inf


@pytest.mark.parametrize("days_to_half", [4, np.inf])
def test_a_known_half_life_despite_daily_changes_and_growing_noise(rng, days_to_half):
    keep, tuning = 0.5 ** (1 / days_to_half), [rng.normal(size=(150, 30))]
    for _ in range(5):
        tuning.append(keep * tuning[-1] + np.sqrt(1 - keep**2) * rng.normal(size=(150, 30)))
    tuning = np.array(tuning) + 0.5 * rng.normal(size=(6, 150, 30))
    noise = np.linspace(0.5, 3, 6)[:, None, None, None] * rng.normal(size=(6, 150, 30, 8))
    found = overall(unit_of(labelled(tuning[..., None] + noise)), *FUNCTIONS[:2])
    for name in ("tuning_curve", "population_vector"):
        assert found[f"decay_constant_{name}"] == pytest.approx(-np.log(keep), abs=0.02)
        assert found[f"session_loss_{name}"] == pytest.approx(1 - 0.8 * keep, abs=0.03)
    assert found["decay_constant_signal"] == pytest.approx(-2 * np.log(keep), abs=0.05)
    assert np.isnan(found["drift_rate_noise"])  # there are no noise correlations to lose


def test_a_known_turnover_and_share_of_changed_pairs(rng):
    tuning = np.repeat(3 * rng.normal(size=(1, 200, 12, 1)), 2, axis=0)
    tuning[0, 100:] = tuning[1, :50] = tuning[1, 150:] = 0  # half of the tuned cells are replaced
    values = tuning + rng.normal(size=(2, 200, 12, 20))
    values[1, :100] += rng.normal(size=(12, 20))  # a quarter of the pairs gain shared noise
    values[1, :, :, 16:] = np.nan
    found = overall(unit_of(labelled(values)), turnover_values, changed_pairs_values)
    assert found["turnover"] == pytest.approx(0.5, abs=0.08)
    assert found["changed_pairs_noise"] == pytest.approx(0.95 * 0.25, abs=0.03)


def test_nothing_changes_in_a_stable_network_whose_trials_differ():
    responses = synthetic.responses(n_neurons=150, n_trials=24, **STABLE | {"noise": 2})
    responses[1::2, :, :, 12:] = np.nan
    found = overall(unit_of(responses), *FUNCTIONS[:4])
    for name, value in found.items():
        if name.startswith(("drift_rate", "changed_pairs")) or name == "turnover":
            assert abs(value) < 0.03, name


def test_one_day_two_days_and_unseen_days(responses):
    assert not any("loss" in name for name in overall(unit_of(responses[:1])))
    two = overall(unit_of(responses[:2]))
    assert two["session_loss_signal"] > 0
    assert "drift_rate_signal" not in two
    empty = responses.copy()
    empty[1, 1:] = np.nan
    assert overall(unit_of(empty, responses[:2, :1]))["drift_rate_signal"] > 0
