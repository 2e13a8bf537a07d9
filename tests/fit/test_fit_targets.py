import gc
import tracemalloc

import numpy as np
import pytest

import corrnet
from corrnet.fit._summaries import MATCHED
from corrnet.fit._targets import targets_of
from corrnet.models.linear import Linear
from corrnet.settings import Settings

PARAMETERS = {"input_drift": 0.5, "input_whitening": 0.5}


def targets(*fields, **options):
    study = corrnet.Study.from_responses({("m", f"f{n}"): each for n, each in enumerate(fields)})
    return targets_of(study, Settings(center="median", **options), "all").get("m", [])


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
    responses = corrnet.synthetic.responses(n_neurons=200)
    field = responses.to_dataset(name="responses")
    field["time_course"] = responses.expand_dims(time=3)
    _, held, _ = traced(lambda: targets(field))
    assert held < responses.size  # a byte for each response


def test_pair_rules_build_nothing_for_the_whole_field(rng):
    n_neurons = 5000
    responses = corrnet.synthetic.responses(
        n_neurons=n_neurons, n_stimuli=8, n_trials=5, days=[1, 2]
    )
    field = responses.to_dataset(name="responses")
    field["position"] = ("neuron", "space"), rng.uniform(0, 500, (n_neurons, 2))
    [target], _, peak = traced(lambda: targets(field, min_distance=100))
    assert peak < n_neurons**2
    assert target.field.allowed.size == 250 * 249 // 2 and 0.5 < target.field.allowed.mean() < 0.95


def test_fields_without_a_second_day_do_not_displace_usable_ones():
    good = corrnet.synthetic.responses(n_neurons=30, days=[1, 2])
    empty = good.where(good.day == 1)
    found = targets(good[:1], good[:1], empty, empty, good)
    assert [target.field.identity for target in found] == [("m", "f4")]


def test_noise_is_matched_though_the_second_day_is_missing():
    responses = corrnet.simulate(input_drift=0.5, n_neurons=100, noise=2)
    [target] = targets(responses.where(responses.day != 1))
    simulated = target.simulate(Linear(), PARAMETERS, 0)
    assert simulated[MATCHED[0]] == pytest.approx(target.summaries[MATCHED[0]], abs=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_scattered_missing_values_leave_every_summary_defined(missing, rng):
    responses = corrnet.synthetic.responses(n_neurons=60)
    [target] = targets(responses.where(rng.random(responses.shape) > 0.05, missing))
    simulated = target.simulate(Linear(), PARAMETERS, 0)
    assert np.isfinite([*simulated.values(), *target.summaries.values()]).all()
