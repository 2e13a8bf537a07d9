import gc
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import corrnet
from corrnet.fit.inputs import N_FIELDS, fields_of
from corrnet.settings import Settings


def targets(*fields, **options):
    study = corrnet.Study.from_responses({("m", f"f{n}"): each for n, each in enumerate(fields)})
    settings = Settings(center="median", n_resamples=4, **options)
    return fields_of(list(study.mice.values()), settings, "all", 1)


def traced(call):
    """The result, the bytes that are still held, and the most that ever were."""
    call()  # compiling takes memory too
    tracemalloc.start()
    try:
        result = call()
        gc.collect()
        return result, *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def test_a_target_holds_neither_responses_nor_time_courses():
    responses = corrnet.synthetic.responses(n_neurons=200, days=[1, 2])
    field = responses.to_dataset(name="responses")
    field["time_course"] = responses.expand_dims(time=3)
    _, held, _ = traced(lambda: targets(field))
    assert held < field["time_course"].nbytes / 2


def test_pair_rules_build_nothing_for_the_whole_field(rng):
    n_neurons = 5000
    responses = corrnet.synthetic.responses(
        n_neurons=n_neurons, n_stimuli=8, n_trials=5, days=[1, 2]
    )
    field = responses.to_dataset(name="responses")
    field["position"] = ("neuron", "space"), rng.uniform(0, 500, (n_neurons, 2))
    [target], _, peak = traced(lambda: targets(field, min_distance=100))
    assert peak < n_neurons**2
    assert 0.5 < len(target.measurement.intervals[0].pairs) / (250 * 249 // 2) < 0.95


def test_fields_without_a_second_day_do_not_displace_usable_ones():
    good = corrnet.synthetic.responses(n_neurons=30, days=[1, 2])
    empty = good.where(good.day == 1)
    found = targets(good[:1], good[:1], empty, empty, good)
    assert [target.identity for target in found] == [("m", "f4")]


def test_every_mouse_has_a_turn_before_any_has_two():
    field = corrnet.synthetic.responses(n_neurons=15, n_trials=6, days=[1, 2])
    study = corrnet.Study.from_responses(
        {(f"m{m}", f"f{f}"): field for m in range(7) for f in range(3)}
    )
    found = fields_of(list(study.mice.values()), Settings(center="mean", n_resamples=2), "all", 1)
    assert len(found) == N_FIELDS and len({each.identity[0] for each in found[:7]}) == 7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_scattered_missing_values_leave_the_measurement_defined(missing, rng):
    responses = corrnet.synthetic.responses(n_neurons=60, days=[1, 2])
    [target] = targets(responses.where(rng.random(responses.shape) > 0.05, missing))
    assert np.isfinite(target.inputs(0.5)).all()
    assert np.isfinite(target.measurement.intervals[0].amplitudes).all()


def test_a_model_that_is_the_truth_predicts_the_published_statistics(rng):
    responses = corrnet.simulate(input_drift=0.6, hebbian_rate=0.3, n_days=2, n_trials=400)
    measured = responses[..., :20] + 2 * rng.standard_normal(responses[..., :20].shape)
    [target] = targets(measured, resampling="none")
    true = corrnet.correlations(responses, resampling="none", center="mean")
    first, second = np.triu_indices(250, 1)
    pairs = np.array([true[name][day].values[first, second] for day in (0, 1) for name in true])
    pairs = stats.zscore(pairs, axis=1)
    index = "prediction_index", "signal_to_noise", "all"
    assert abs(target.measurement.misses([pairs])[index]) < 0.015
    unrelated = target.measurement.misses([rng.permuted(pairs, axis=1)])[index]
    assert unrelated == pytest.approx(-target.measurement.recorded[index], abs=0.02)
    assert unrelated < -0.04
