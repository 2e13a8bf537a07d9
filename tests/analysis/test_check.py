import pandas as pd
import pytest

import corrnet
from corrnet.analysis.preflight.check import check_study
from corrnet.analysis.preflight.outlook import MIN_FIT_NEURONS
from corrnet.analysis.preflight.survey import survey_study
from corrnet.analysis.quality import tuning_tables
from corrnet.fit.inputs import fields_of
from corrnet.stats.controls import ControlledField

from helpers import EASY

SMALL = EASY | {"n_mice": 3, "fields_per_mouse": 1, "n_neurons": 12, "n_stimuli": 6, "n_trials": 8}
ACROSS_DAYS = {"verdict", "persistent weight", "model fit"}
TWO_PERIODS = {"periods": {"early": [1, 3], "late": [4, 4]}}


@pytest.mark.parametrize(
    ("design", "settings", "lacking", "why"),
    [
        ({}, {}, set(), ""),
        ({"days": [1]}, {}, {"drift rate", *ACROSS_DAYS}, "3 mice with 2 sessions"),
        ({"days": [1, 2, 5]}, {}, {"persistent weight"}, "3 equally spaced sessions"),
        ({"n_mice": 2}, {}, ACROSS_DAYS, "there are 2"),
        ({"n_neurons": 2}, {}, {"drift rate", *ACROSS_DAYS}, "5 pairs"),
        ({"n_trials": 3}, {"resampling": "none"}, {"drift rate", "decoding", *ACROSS_DAYS}, "4 tr"),
        ({"days": [1, 2, 3, 4]}, TWO_PERIODS, {"drift rate", *ACROSS_DAYS}, "In `late`"),
    ],
)
def test_what_a_design_can_give(design, settings, lacking, why, tmp_path):
    study = corrnet.synthetic.study(**SMALL | {"days": [1, 2, 3], "lost": 0} | design)
    sheet = corrnet.write_study(study, tmp_path)
    found = check_study(sheet, corrnet.Settings.check(settings))
    limited = {each.result: each.reason for each in found.outlooks if each.answer != "yes"}
    assert set(limited) - {"comparisons"} == lacking
    assert why in " ".join(limited.values())
    [verdict] = [each for each in found.outlooks if each.result == "verdict"]
    assert ("at most `asymmetric`" in verdict.reason) == (lacking == {"persistent weight"})
    assert ("comparisons" in limited) == ("periods" not in settings)
    assert (found.conclusion == "No problems found.") == (not lacking)


def test_a_group_that_is_too_small_to_compare_is_named(tmp_path):
    study = corrnet.synthetic.study(**SMALL | {"n_mice": 5, "days": [1, 2], "lost": 0})
    sheet = corrnet.write_study(study, tmp_path)
    pd.read_csv(sheet).assign(group=list("aaabb")).to_csv(sheet, index=False)
    found = check_study(sheet, corrnet.Settings())
    assert found.outlooks[-1].answer == "no" and "in `b` there are 2" in found.outlooks[-1].reason
    assert "read the notes" in found.conclusion


def test_the_fit_asks_for_as_many_cells_as_the_check_says():
    settings = corrnet.Settings(center="mean", n_resamples=2)
    for n_neurons, expected in (MIN_FIT_NEURONS - 1, 0), (MIN_FIT_NEURONS, 1):
        design = {"n_mice": 1, "fields_per_mouse": 1, "days": [1, 2], "lost": 0}
        study = corrnet.synthetic.study(n_neurons=n_neurons, **design)
        assert len(fields_of([study.fields], settings, "all", 1)) == expected


@pytest.mark.parametrize("settings", [{}, {"seed": 1, "center": "median"}])
def test_the_survey_flags_the_intervals_that_the_report_flags(settings):
    design = {"n_mice": 1, "n_neurons": 30, "days": range(12), "event_rate": 0.2, "mismatched": 0.3}
    study = corrnet.synthetic.study(**SMALL | design)
    study, resolved, [survey] = survey_study(study, corrnet.Settings.check(settings))
    [field] = study.fields
    quality = tuning_tables(ControlledField(field.load(), resolved, "m", "f"))["quality"]
    flagged = quality["day"][quality["match_doubtful"]].tolist()
    assert 0 < len(flagged) < 11
    assert [day for day, _ in survey["unmatched"]] == flagged
