"""Planning a study: from a simulation, and from a pilot to sizes beyond its own."""

from itertools import product

import extrapolation
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrnet
from corrnet import InputError, synthetic
from corrnet.analysis.pilot import CUTS, N_ROWS, Pilot, Scaling, large_enough
from corrnet.analysis.power import Simulation
from corrnet.cli import main
from corrnet.plot.power import conclusion
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean

from helpers import EASY

QUICK = {"n_simulations": 12, "n_studies": 100, "n_halvings": 3, "progress": False}
FORWARD = "direction == 'signal_to_noise'"


def fields_of(*neurons, **options):
    options = {"days": [1, 2], "n_stimuli": 20} | EASY | options
    return {
        (f"m{index}", "f"): synthetic.responses(seed=index, n_neurons=count, **options)
        for index, count in enumerate(neurons)
    }


def test_power_grows_with_size_and_is_absent_without_plasticity():
    options = QUICK | {"mice": [3, 15], "trials": [20]}
    chance = corrnet.power(neurons=[25, 80], **options).query(FORWARD)
    assert chance.directional.iloc[0] < 0.5 and chance.directional.iloc[-1] > 0.9
    assert not chance.extrapolated.any() and "exposure" not in chance
    null = corrnet.power(neurons=[40], synthetic={"pull": 0}, **options)
    assert null.directional.max() < 0.1


def test_more_periods_lower_the_chance():
    options = QUICK | {"synthetic": EASY, "mice": [3], "neurons": [40], "trials": [20]}
    periods = {f"period {index}": (0, 100) for index in range(4)}
    alone, among = (corrnet.power(periods=each, **options) for each in ({}, periods))
    assert among["none"].iloc[0] > alone["none"].iloc[0] + 0.2


@pytest.mark.parametrize(
    ("groups", "expected"), [("aaaa", 1), ("aabb", 3), (["a", *[None] * 3], 2)]
)
def test_groups_are_counted_as_the_analysis_counts_them(groups, expected):
    named = {f"m{index}": group for index, group in enumerate(groups)}
    study = corrnet.Study.from_responses(fields_of(10, 10, 10, 10), groups=named)
    assert Pilot(study, Settings(), 10, False).n_groups == expected


def test_the_exposure_test_has_power_only_under_plasticity():
    options = QUICK | {"mice": [2, 15], "neurons": [100], "trials": [20], "n_simulations": 30}
    options["exposure"] = {"exposed": list(range(11)), "withheld": list(range(11, 22))}
    plastic, null = (corrnet.power(synthetic=EASY | {"pull": pull}, **options) for pull in (0.4, 0))
    assert plastic.exposure[0] == 0 and plastic.exposure[1] > 0.8 and null.exposure[1] < 0.2
    assert plastic.exposure[2:].isna().all()


def test_the_scaling_recovers_the_variance_of_new_cells_from_subsets():
    # A mean over n cells and t trials, each of SD 1, has the variance 1/n + 1/(n t). Add 3/n.
    rng, n, t = np.random.default_rng(0), 30, 4
    shape = len(CUTS), 200, N_ROWS, 1, n
    values = rng.standard_normal((*shape, 1)) + rng.standard_normal((*shape, t))
    cuts = [
        own[..., :cells, :trials].mean((-1, -2)) + 3 / cells
        for own, (cells, trials) in zip(
            values, np.rint(np.multiply(CUTS, (n, t))).astype(int), strict=True
        )
    ]
    sizes = np.broadcast_to(np.array(CUTS)[:, None], (*shape[:2], 2))
    scaling = Scaling.fit(cuts - values.mean((-1, -2)) - 3 / n, sizes, np.ones_like(sizes))
    larger = np.array([4.0, 2.0])
    assert_allclose(scaling.variance(larger)[0, :-1].mean(), (1 + 0.5 / t) / (4 * n), rtol=0.2)
    assert_allclose(scaling.bias(larger).mean(), 3 / (4 * n), rtol=0.2)


def test_a_pilot_predicts_the_mice_of_a_larger_study():
    # Chances swing with a pilot's luck, so this compares what they are made from.
    study = synthetic.study(seed=7, n_mice=60, fields_per_mouse=1, n_neurons=30, **EASY)
    pilot, simulation = (
        Pilot(study, Settings(), 60, False),
        Simulation(Settings(synthetic=EASY), 25),
    )
    populations = pilot.population(30, 20), pilot.population(90, 40), simulation.population(90, 40)
    rng = np.random.default_rng(0)
    own, predicted, true = (
        defined_mean(each.draw(1, 1000, rng)[0, :, :-1], axis=-1) for each in populations
    )
    assert np.abs(np.nanmean(predicted, axis=0) - np.nanmean(true, axis=0)).mean() < 0.02
    spread = [np.nanstd(each, axis=0).mean() for each in (own, predicted, true)]
    assert 2 / 3 < spread[1] / spread[2] < 3 / 2 < spread[0] / spread[2]


def test_a_pilot_does_not_promise_more_than_a_larger_study_gives():
    world, sizes = extrapolation.synthetic, [(30, 20), (60, 20)]
    truth = extrapolation.true_chances(world, sizes[1], 30, seed=7)
    predicted = extrapolation.predicted_chances(world, sizes, seed=7, n_mice=12, n_cuts=50)
    assert (predicted[truth.index] - truth).max() < 0.2
    assert predicted[(*sizes[1], 15)] > predicted[(*sizes[0], 15)]


def test_a_tiny_field_is_left_out_and_named(capsys):
    options = QUICK | {"mice": [6], "trials": [20]}
    clean, mixed = (
        corrnet.power(corrnet.Study.from_responses(fields_of(*counts)), **options)
        for counts in ([30] * 3, [30] * 3 + [3])
    )
    pd.testing.assert_frame_equal(clean, mixed)
    assert "mouse m3, field f has only 3 neurons" in capsys.readouterr().err
    marks = mixed.query(FORWARD)[["neurons", "extrapolated"]].values.tolist()
    assert marks == [[30, False], [60, True], [120, True]]
    with pytest.raises(InputError, match="no field of the pilot"):
        corrnet.power(corrnet.Study.from_responses(fields_of(3, 3)))


def test_a_cut_keeps_the_same_share_of_ragged_trials():
    fields = fields_of(12)
    fields["m0", "f"][0, :, :, 12:] = fields["m0", "f"][:, 0] = np.nan
    [field] = large_enough(corrnet.Study.from_responses(fields), Settings())
    assert field.size.tolist() == [11, 16]
    counts = field.cut(9, 8, np.random.default_rng(0)).responses.count("trial")
    most = counts.max("neuron")
    assert counts.shape[1] == 9 and (most[0] == 6).all() and (most[1] == 10).all()


def test_the_conclusion_names_the_smallest_sizes_or_the_obstacle():
    table = pd.DataFrame(product([4, 8], [50, 100], [20]), columns=["mice", "neurons", "trials"])
    table = table.assign(direction="signal_to_noise", extrapolated=table.neurons > 50)
    assert conclusion(table.assign(directional=[0.1, 0.8, 0.9, 1])).endswith(
        "are 8 mice with 50 neurons and 20 trials; "
        "or 4 mice with 100 neurons and 20 trials (extrapolated)."
    )
    weak = table.assign(directional=0.1)
    assert "More mice would reach" in conclusion(weak.assign(with_many_mice="directional"))
    assert "would not reach it" in conclusion(weak.assign(with_many_mice="none"))


def test_the_power_command_plans_from_a_pilot(tmp_path, capsys):
    study = synthetic.study(n_mice=3, fields_per_mouse=1, n_neurons=60)
    command = ["power", str(corrnet.write_study(study, tmp_path / "pilot")), "--simulations", "10"]
    main([*command, "--neurons", "15", "120", "--trials", "20", "--output", str(tmp_path / "out")])
    assert pd.read_csv(tmp_path / "out/power.csv").directional.max() > 0.8
    assert (tmp_path / "out/power.png").exists()
    *_, caveat, answer = capsys.readouterr().out.splitlines()
    assert "taken as true" in caveat and "120 neurons and 20 trials (extrapolated)" in answer
    with pytest.raises(SystemExit):
        main([*command, "--neurons", "500"])
    assert "this pilot allows 300" in capsys.readouterr().err
