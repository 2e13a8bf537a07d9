import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrnet
from corrnet.settings import Settings
from corrnet.stats.controls import ControlledField, only_trials

from worlds import imaged

REGRESSED = Settings(regress=["previous_trial"], center="mean", min_active_trials=0)


def plain(responses, times):
    """One neuron's (stimulus, trial) responses, by least squares with a level for each stimulus."""
    order = np.argsort(times, axis=None)
    values, previous = responses.ravel()[order], responses.ravel()[order[:-1]]
    stimuli = np.eye(len(responses))[order[1:] // responses.shape[1]]
    slope = np.linalg.lstsq(np.column_stack([previous, stimuli]), values[1:])[0][0]
    values[1:] -= slope * (previous - previous.mean())
    return values[np.argsort(order)].reshape(responses.shape)


@given(st.integers(0, 1000), st.sampled_from(["shuffled", "repeated", "blocked"]))
def test_it_is_the_plain_regression(seed, order):
    design = {"n_neurons": 3, "n_stimuli": 4, "n_trials": 6, "days": (1,), "order": order}
    field = imaged(np.random.default_rng(seed), imaging_noise=0.3, carry_over=0.3, **design)
    found = ControlledField(corrnet.study.check_field(field), REGRESSED).responses[0]
    expected = [plain(each, field.trial_time.values[0]) for each in field.responses.values[0]]
    assert found == pytest.approx(np.array(expected), abs=1e-4)


def relation(carry_over, shared_noise, **options):
    """The correlation of SC with NC over pairs, and the pairs' NC."""
    design = {"n_neurons": 150, "n_trials": 40, "days": (1,), "responsive": 1, "evoked": 3}
    field = imaged(
        np.random.default_rng(0), carry_over=carry_over, shared_noise=shared_noise, **design
    )
    found = corrnet.correlations(field, center="mean", n_resamples=4, **options)
    signal, noise = (found[name].values[0][np.triu_indices(150, 1)] for name in ("signal", "noise"))
    return np.corrcoef(signal, noise)[0, 1], noise


def test_it_removes_the_relation_that_carry_over_gives_independent_cells():
    before, after = relation(0.15, 0)[0], relation(0.15, 0, regress=["previous_trial"])[0]
    assert before > 0.1 and abs(after) < before / 4


def test_it_leaves_shared_noise_where_nothing_lingers():
    before, after = relation(0, 1)[1], relation(0, 1, regress=["previous_trial"])[1]
    assert after == pytest.approx(before, abs=0.03) and before.std() > 0.1


def test_a_part_of_the_trials_keeps_what_came_before_each(rng):
    field = corrnet.study.check_field(imaged(rng, n_neurons=20, carry_over=0.6, imaging_noise=0.3))
    even = only_trials(field, field.trial_time.values % 2 == 0)
    variances = (np.nanvar(ControlledField(even, s).responses) for s in (REGRESSED, Settings()))
    assert next(variances) < 0.95 * next(variances)  # equal, if the odd trials were forgotten


def test_it_is_refused_without_the_order_of_trials(rng):
    with pytest.raises(corrnet.InputError, match="needs a `trial_time`"):
        corrnet.correlations(imaged(rng, n_neurons=5).responses, regress=["previous_trial"])


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_controlled_responses_keep_the_precision_of_the_recording(precision, rng):
    field = imaged(rng, n_neurons=3, n_stimuli=4, n_trials=6, days=(1,))
    field = corrnet.study.check_field(field.assign(responses=field.responses.astype(precision)))
    assert ControlledField(field, REGRESSED).responses.dtype == precision
