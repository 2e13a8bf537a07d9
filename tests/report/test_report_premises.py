"""The answer names the cause that the data show, and no other. All data here are simulated."""

import numpy as np
import pytest
from small_analysis import QUICK

import corrnet
from corrnet.report.answer import answer

from helpers import EASY


def responses(seed, **design):
    design = {"n_neurons": 20, "n_stimuli": 8, "n_trials": 8, "days": [1, 2], "lost": 0} | design
    return corrnet.synthetic.responses(seed=seed, **design, **EASY)


def opening(fields, **settings):
    study = corrnet.Study.from_responses(fields, compare=settings.pop("compare", ()))
    blocks = answer(corrnet.analyze(study, **QUICK, **settings))
    return " ".join(f"{block.lead} {block.text}" for block in blocks)


@pytest.mark.parametrize(
    ("spoil", "phrase"),
    [
        (lambda x: x.isel(trial=slice(3)), "3 mice had under 4 trials"),
        (lambda x: x.where(x.day == 1), "3 mice had a day without any response"),
    ],
)
def test_missing_data_are_not_called_noisy(spoil, phrase):
    text = opening({(f"m{seed}", "f"): spoil(responses(seed)) for seed in range(3)})
    assert phrase in text and "noisy" not in text and "mismatched" not in text


def test_mice_without_tuning_or_shared_noise_are_called_noisy(rng):
    blank = responses(0)
    fields = {(f"m{n}", "f"): blank.copy(data=rng.normal(size=blank.shape)) for n in range(3)}
    assert "3 mice had correlations too noisy" in opening(fields)


def test_days_without_a_common_stimulus_are_not_called_mismatched():
    whole = responses(0)
    is_early = whole.stimulus.isin(whole.stimulus[:4])
    text = opening({("m", "f"): whole.where((whole.day == 1) == is_early)})
    assert "under 3 usable stimuli in common" in text and "mismatched" not in text


def test_a_mouse_outside_every_period_is_counted():
    fields = {(f"m{seed}", "f"): responses(seed) for seed in range(3)}
    fields["late", "f"] = responses(3, days=[8, 9])
    text = opening(fields, periods={"first": (1, 2)})
    assert "80 neurons in 4 fields of 4 mice" in text and "60 are tracked between" in text
    assert "of 4 mice usable, 1 without such an interval" in text
    assert "leave out 1 mouse with no two sessions of a field within a period (late)" in text


def test_a_drug_on_one_day_is_in_the_answer_and_its_fields_count_once():
    rng, fields = np.random.default_rng(0), {}
    for seed in range(4):
        before = responses(seed, days=[1], n_trials=16)
        shared = rng.normal(size=before.shape[2:]) * float(before.std())
        fields[f"m{seed}", "f", "before"] = before
        fields[f"m{seed}", "f", "drug"] = before.copy(data=before.values + shared)
    text = opening(fields, compare="condition")
    assert "80 neurons in 4 fields of 4 mice, on 1 day in each condition; 80 could" in text
    assert "“condition: drug” against “condition: before”. Mean NC was higher" in text
