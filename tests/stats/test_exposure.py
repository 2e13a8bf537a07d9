import numpy as np
import pytest
import xarray as xr
from exposure import EXPOSURE, scores, unequal_sets

import corrnet
from corrnet import InputError, synthetic
from corrnet.analysis.survey import survey_study
from corrnet.settings import Settings
from corrnet.stats.controls import ControlledField, checked
from corrnet.stats.exposure import exposure_values
from corrnet.stats.inference import t_test
from corrnet.stats.periods import interval_sets_of
from corrnet.stats.subject import Subject
from corrnet.workflow.recordings import Recordings

from helpers import EASY
from plain_correlogram import exposure_score

LISTS = np.array(EXPOSURE["exposed"]), np.array(EXPOSURE["withheld"])


def value_of(*fields, mouse="mouse01", exposure=EXPOSURE, **options):
    options |= {"exposure": exposure, "center": "mean"}
    fields = [xr.Dataset({"responses": f}) if isinstance(f, xr.DataArray) else f for f in fields]
    # With one time for all trials no trend is removed, as in the plain version.
    fields = [
        f.assign(trial_time=xr.zeros_like(f.responses[:, 0].drop_vars("neuron"))) for f in fields
    ]
    fields = [ControlledField(*checked(field, **options), mouse) for field in fields]
    sets = interval_sets_of([field.days for field in fields], fields[0].settings)
    return next(exposure_values(Subject(fields, [], sets)))


@pytest.fixture
def two_days():
    return synthetic.responses(n_neurons=40, days=[1, 2], lost=0, exposure=EXPOSURE)


def test_the_score_is_the_plain_one(two_days):
    assert value_of(two_days).value == pytest.approx(
        exposure_score(*two_days.values, *LISTS), abs=1e-5
    )


def test_lost_cells_and_a_probe_without_trials_are_left_out_of_both_days(two_days):
    expected = exposure_score(*two_days.values[:, 2:, :-1], *LISTS)
    two_days[0, 0] = two_days[1, 1] = two_days[1, :, -1] = np.nan
    found = value_of(two_days)  # each day's gain is found among all of its cells
    assert (found.value, found.n_pairs) == (pytest.approx(expected, abs=5e-3), 38 * 37 / 2)


def test_fields_are_pooled_and_one_without_the_stimuli_adds_nothing(two_days):
    alone, short = value_of(two_days), two_days.isel(stimulus=slice(12))
    pooled = value_of(two_days, two_days, short)
    assert (pooled.value, pooled.n_pairs) == (pytest.approx(alone.value), 2 * alone.n_pairs)
    assert np.isnan(value_of(short).value)


def test_controls_choose_the_probes_and_the_pairs(two_days):
    two_days[:, 20:, 22:] = 0  # so that the other class has no part in the gain
    expected = exposure_score(*two_days.values[:, :20, :25], *LISTS)
    field = two_days.to_dataset(name="responses").assign(kind=("neuron", ["a"] * 20 + ["b"] * 20))
    options = {"noise_stimuli": [0, 22, 23, 24], "pair_label": "kind", "pair_class": ["a", "a"]}
    assert value_of(field, **options).value == pytest.approx(expected, abs=1e-5)


def test_labels_match_in_any_spelling_and_swapped_mice_change_sign(two_days):
    exposure = EXPOSURE | {"exposed": [f"{n}.0" for n in range(11)], "swapped": 7}
    expected = value_of(two_days).value
    assert value_of(two_days, exposure=exposure).value == expected
    assert value_of(two_days, exposure=exposure, mouse="7").value == pytest.approx(-expected)


@pytest.mark.parametrize("pull", [0, 0.3])
def test_a_pull_is_found_in_swapped_mice_too_and_none_without(pull):
    exposure = EXPOSURE | {"swapped": [f"mouse0{n}" for n in range(1, 5)]}
    study = synthetic.study(
        n_mice=8, fields_per_mouse=1, exposure=exposure, **EASY | {"pull": pull}
    )
    values = [value_of(f.load(), mouse=f.mouse, exposure=exposure).value for f in study.fields]
    test = t_test(np.array(values), 3)
    assert test.ci_low > 0 if pull else test.p > 0.01


def test_unequal_lists_fake_a_score_unless_half_of_the_mice_are_swapped():
    rng = np.random.default_rng(0)
    values = np.array([scores(unequal_sets(rng))[0] for _ in range(30)])
    assert t_test(values, 3).ci_low > 0
    assert t_test(values * np.resize([1, -1], len(values)), 3).p > 0.05


def test_the_simulation_changes_only_after_the_first_day_and_only_under_a_pull():
    plain, exposed = (synthetic.responses(n_neurons=9, exposure=x) for x in (None, EXPOSURE))
    assert plain[0].equals(exposed[0]) and not plain[1].equals(exposed[1])
    plain, exposed = (synthetic.responses(pull=0, exposure=x) for x in (None, EXPOSURE))
    assert plain.equals(exposed)


def test_the_workflow_simulates_what_the_setting_names():
    design = {"n_mice": 1, "fields_per_mouse": 1, "n_neurons": 9}
    [[row]] = Recordings(Settings.check({"exposure": EXPOSURE, "synthetic": design})).mice.values()
    expected = synthetic.study(exposure=EXPOSURE, **design).fields[0].load()
    assert synthetic.from_row(row).load().equals(expected)


@pytest.mark.parametrize("exposed", [[0, 1, 34], [0, 1, "tone"], [0, 1, 1.0], []])
def test_stimuli_that_cannot_be_simulated_are_refused(exposed):
    with pytest.raises(InputError, match="3 or more of the simulated stimuli, from 0 to 33"):
        synthetic.study(exposure=EXPOSURE | {"exposed": exposed})


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"exposed": [0, 1, 99]}, {}, r"exposed` names \['99'\]; expected some of"),
        ({"exposed": [0, 1, "1.0"]}, {}, "needs 3 different stimuli"),
        ({"withheld": []}, {}, "withheld` names no stimulus"),
        ({"exposed": [0, 1, 11]}, {}, r"\['11'\] as both exposed and withheld"),
        ({"withheld": list(range(11, 34))}, {}, "none is left as a probe"),
        ({"swapped": ["m9"]}, {}, r"swapped` names \['m9'\]"),
        ({"witheld": [1]}, {}, "Did you mean `withheld`"),
        ({}, {"noise_stimuli": [0, 11]}, "`noise_stimuli` has only exposed and withheld"),
    ],
)
def test_a_wrong_design_is_refused_at_the_survey(changes, options, message):
    study = synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=9)
    with pytest.raises(InputError, match=message):
        survey_study(study, Settings.check({"exposure": EXPOSURE | changes, **options}))


def test_one_field_must_have_all_three_sets(two_days):
    named = two_days.assign_coords(stimulus=range(34))
    parts = {("m", "a"): named[:, :, :11], ("m", "b"): named[:, :, 11:]}
    with pytest.raises(InputError, match="No field has 3 exposed"):
        corrnet.analyze(corrnet.Study.from_responses(parts), exposure=EXPOSURE)
