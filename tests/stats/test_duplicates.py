"""One cell or recording counts once."""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import corrnet
from corrnet import InputError, Settings, Study, synthetic
from corrnet.analysis.check import check_study
from corrnet.analysis.survey import survey_study
from corrnet.models.linear import Linear
from corrnet.report.methods import methods
from corrnet.report.quality import quality
from corrnet.stats import duplicates
from corrnet.study import DIMS

from helpers import EASY


class Drifting(Linear):
    scenarios = Linear.scenarios[:1]


QUICK = {"n_resamples": 4, "n_halvings": 2, "robustness": False, "progress": False}


def field(seed=0, **options):
    return synthetic.responses(seed=seed, **EASY | {"n_neurons": 30, "lost": 0} | options)


def surveyed(*fields, **options):
    study = Study.from_responses({(f"m{n}", "f"): each for n, each in enumerate(fields)})
    return survey_study(study, Settings(**options))


def found(values):
    return duplicates.find_duplicates(np.asarray(values), 0.9, 8)


def seen_twice(responses, cells, rng):
    """With a noisy second view of some cells, as from another plane."""
    again = responses.isel(neuron=cells)
    again = again + 0.15 * rng.standard_normal(again.shape).astype(np.float32)
    return xr.concat([responses, again.assign_coords(neuron=1000 + np.array(cells))], "neuron")


COPIES = {
    "exact": lambda x: x,
    "other ids, in reverse": lambda x: x[:, ::-1].assign_coords(neuron=np.arange(100, 130)),
    "three cells": lambda x: x[:, [4, 9, 20]],
    "one day, renamed": lambda x: x[[2]].assign_coords(day=[40]),
    "half precision": lambda x: x.astype(np.float16).astype(float),
    "two decimals": lambda x: x.round(2),
    "stimuli in another order": lambda x: x[:, :, ::-1],
    "padded": lambda x: x.pad(trial=(0, 3)),
    "among new cells": lambda x: xr.concat([x[:, :6], field(7)[:, 6:]], "neuron"),
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("design", [{}, {"event_rate": 0.3}], ids=["dense", "counts"])
def test_a_copy_under_another_mouse_is_refused(copy, design):
    with pytest.raises(InputError, match=r"mouse m2, field f, day \d+ has .* as mouse m0, field f"):
        surveyed(field(**design), field(1, **design), copy(field(**design)))


@pytest.mark.parametrize("run", [corrnet.analyze, corrnet.fit_models, corrnet.power])
def test_two_equal_days_are_read_but_not_analysed(run):
    responses = field()
    responses[2] = responses[0].values
    study = Study.from_responses({("m", "f"): responses})
    assert study["m", "f"].sizes["day"] == 4
    with pytest.raises(InputError, match="day 5 has the same responses as mouse m, field f, day 1"):
        run(study, progress=False)


@pytest.mark.parametrize("shape", [(30, 2), (8, 4), (2, 8), (20, 30)])
@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_chance_makes_no_copy_or_duplicate_of_sparse_events(rng, shape, rate):
    values = (rng.random((3, 2, 500, *shape)) < rate).astype(float)
    values[:, :, :5], values[:, :, 5:10] = 1, np.nan
    values[:, :, 10:20] = 0
    values[:, :, 10:20, 0, 1] = 1  # one event, the same in ten cells on every day of every mouse
    _, _, surveys = surveyed(*(xr.DataArray(x, dims=DIMS) for x in values), min_active_trials=1)
    assert sum(len(survey["duplicates"]) for survey in surveys) == 0


def test_frozen_tuning_with_little_noise_is_no_copy():
    surveyed(field(tuning_drift=0, loading_drift=0, noise=0.001, gain=0))


def test_real_sparse_recordings_lose_nothing(real_data):
    study = corrnet.read_study(real_data / "hippocampus/fields.csv")
    assert [survey["duplicates"] for survey in survey_study(study, Settings())[2]] == [[]] * 6


@pytest.mark.parametrize("n_days", [1, 3])
def test_duplicates_are_those_of_a_plain_search(rng, monkeypatch, n_days):
    monkeypatch.setattr(duplicates, "BAND", 7)
    values = rng.standard_normal((n_days, 20, 10, 12))
    noise = rng.uniform(0.2, 0.6, (n_days, 20, 1, 1)) * rng.standard_normal(values.shape)
    values = np.concatenate([values, values + noise], axis=1)[:, rng.permutation(40)]
    values[rng.random(values.shape[:2]) < 0.2] = np.nan
    values[rng.random(values.shape) < 0.1] = np.nan
    tables = [pd.DataFrame(day.reshape(-1, 12)) for day in values]
    residuals = [table.sub(table.mean(axis=1), axis=0).to_numpy() for table in tables]
    lowest = np.fmin.reduce([pd.DataFrame(x.reshape(40, -1).T).corr().values for x in residuals])
    expected = [[i, j] for i, j in combinations(range(40), 2) if lowest[i, j] > 0.9]
    assert 3 < len(expected) < 20
    assert sorted(map(sorted, found(values))) == expected


def test_the_cell_seen_on_more_days_stays(rng):
    values = rng.standard_normal((4, 5, 8, 10))
    values[:, 3] = 2 * values[:, 1] + 5
    values[[0, 1], 1], values[3, 3] = np.nan, np.nan
    assert found(values) == [[1, 3]]


def test_a_chain_loses_only_its_middle(rng):
    a, b = rng.standard_normal((2, 1, 1, 30, 20))
    angles = np.array([0, 0.35, 0.7])[:, None, None]  # neighbours correlate at 0.94, ends at 0.76
    assert found(np.cos(angles) * a + np.sin(angles) * b) == [[1, 0]]


def test_one_artefact_or_few_trials_make_no_duplicate(rng):
    values = rng.standard_normal((4, 50, 8, 10))
    values[:, :, 2, 3] += 500
    assert found(values) == found(rng.standard_normal((1, 200, 3, 4))) == []


@pytest.fixture(scope="module")
def studies():
    rng, clean = np.random.default_rng(0), {(f"m{n}", "f"): field(n) for n in range(3)}
    twice = {names: seen_twice(each, [2, 11], rng) for names, each in clean.items()}
    return Study.from_responses(clean), Study.from_responses(twice)


def test_every_result_is_that_of_the_clean_study(studies):
    clean, twice = (corrnet.analyze(study, **QUICK | {"robustness": True}) for study in studies)
    pd.testing.assert_frame_equal(twice.tests, clean.tests)
    listed = twice.exclusions.query("mouse == 'm1' and day.isna()")
    assert listed[["reason", "ids"]].values.tolist() == [
        ["duplicate of neuron 2", "1002"],
        ["duplicate of neuron 11", "1011"],
    ]
    assert "which removed 6 cells" in str(list(methods(twice)))
    assert "('Neurons', 'duplicate', '6'" in str(list(quality(twice)))
    sizes = {"neurons": [30], "trials": [20], "n_simulations": 10}
    pd.testing.assert_frame_equal(*(corrnet.power(study, **sizes) for study in studies))
    fits = [corrnet.fit_models(study, Drifting(), fit_effort=0.5, **QUICK) for study in studies]
    assert fits[0].ranking.score[0] == pytest.approx(fits[1].ranking.score[0], rel=1e-3)


@pytest.mark.parametrize("threshold", [1, None])
def test_the_rule_can_be_turned_off(studies, threshold):
    analysis = corrnet.analyze(studies[1], duplicate_threshold=threshold, **QUICK)
    assert analysis.correlations("m0", "f").sizes["neuron_i"] == 32
    assert "one neuron if" not in str(list(methods(analysis)))


def test_check_and_the_workflow_list_them_with_what_was_read(studies, tmp_path):
    applied = [{"day": 1.0, "variable": "F"}]
    notes = [[None, "worksheet", "has no traces", 1, 2, "Notes"]]
    attrs = {"applied": json.dumps(applied), "notes": json.dumps(notes)}
    fields = {names: studies[1][names].assign_attrs(attrs).copy(deep=True) for names in studies[1]}
    fields["m0", "f"].responses[1, :, 4, [6, 19]] = np.nan
    sheet = corrnet.write_study(Study.from_responses(fields), tmp_path / "study")
    assert {
        "mouse m0, field f: 1 of 32 neurons: duplicate of neuron 2 (1002). This is the largest "
        "share of 6 such notes, with 6 neurons in all; a run lists each in exclusions.csv.",
        "mouse m0, field f: 1 of 2 worksheets: has no traces (Notes). This is the largest "
        "share of 3 such notes, with 3 worksheets in all; a run lists each in exclusions.csv.",
        "mouse m0, field f, day 3: 1 of 679 trials: no response from any neuron "
        "(stimulus 4 trial 6).",
    } <= set(check_study(sheet, Settings()).warnings)
    settings = sheet.with_name("config.yaml")
    settings.write_text(
        "fields: fields.csv\nname: 010\nn_resamples: 4\nn_halvings: 2\nrobustness: no\nmodels: []"
    )
    command = ["run", "--cores", "1", "tables", "--configfile", "study/config.yaml"]
    script = "from corrnet.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, *command], cwd=tmp_path, check=True)
    expected = corrnet.analyze(corrnet.read_study(sheet), **QUICK)
    made = corrnet.Analysis.load(tmp_path / "results/010")
    for name in "tests", "exclusions":
        pd.testing.assert_frame_equal(made.tables[name], expected.tables[name], check_dtype=False)
    for analysis in made, expected:
        assert analysis.provenance["inputs"][0]["reading"] == applied
