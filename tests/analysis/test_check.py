import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import corrnet
from corrnet.analysis.check import check_study
from corrnet.analysis.outlook import MIN_FIT_NEURONS
from corrnet.analysis.per_mouse import tuning_tables
from corrnet.analysis.survey import survey_study
from corrnet.fit.inputs import fields_of
from corrnet.stats.controls import ControlledField
from corrnet.study import DIMS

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


def study_of(*fields):
    return corrnet.Study.from_responses({(f"m{n}", "f"): each for n, each in enumerate(fields)})


def events(rng, shape, rate):
    """Simulated events of graded size, in the same cells' preferred stimuli for every mouse."""
    tuning = np.random.default_rng(0).exponential(size=(*shape[:2], 1))
    values = (rng.random((2, *shape)) < rate * tuning) * rng.exponential(size=(2, *shape))
    return xr.DataArray(values, dims=DIMS)


RESCALED = {
    "percent": lambda x: 100 * x,
    "halved and shifted, in single precision": lambda x: (x / 2 + 300).astype(np.float32),
    "as text": lambda x: (37 * x).round(2),
    "z-scored and reordered": lambda x: (
        (x - x.mean(["stimulus", "trial"])) / x.std(["stimulus", "trial"])
    )[:, ::-1],
}


@pytest.mark.parametrize("copy", RESCALED.values(), ids=RESCALED)
@pytest.mark.parametrize("rate", [0.1, 5])
def test_a_rescaled_copy_is_refused(copy, rate, rng, tmp_path):
    first, other = (events(rng, (20, 12, 15), rate) for _ in range(2))
    study, message = study_of(first, other, copy(first)), "has the same responses as mouse m0"
    with pytest.raises(corrnet.InputError, match=f"mouse m2.*{message}"):
        corrnet.analyze(study)
    sheet = corrnet.write_study(study, tmp_path)
    assert message in check_study(sheet, corrnet.Settings()).problems[0]


@pytest.mark.parametrize("shape", [(600, 34, 20), (600, 8, 4), (600, 60, 3), (3, 8, 10)])
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_sparse_mice_that_share_their_tuning_are_no_copies(shape, rate, rng):
    study = study_of(*(events(rng, shape, rate) for _ in range(3)))
    assert len(survey_study(study, corrnet.Settings(min_active_trials=1))[2]) == 3


def test_notes_are_summed_by_reason(rng, tmp_path):
    fields = []
    for mouse in range(4):
        reason = f"m{mouse}.csv has no row for it"
        notes = [[day, "frame", reason, 1 + mouse + day, 100, ""] for day in (0, 1)]
        responses = events(rng, (12, 6, 8), 5)
        fields.append(xr.Dataset({"responses": responses}, attrs={"notes": json.dumps(notes)}))
    sheet = corrnet.write_study(study_of(*fields), tmp_path)
    warnings = check_study(sheet, corrnet.Settings()).warnings
    assert [line for line in warnings if "frames" in line] == [
        "mouse m3, field f, day 1: 5 of 100 frames: m3.csv has no row for it. This is the largest "
        "share of 8 such notes, with 24 frames in all; a run lists each in exclusions.csv."
    ]
