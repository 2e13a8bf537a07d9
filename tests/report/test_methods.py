import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_analysis import QUICK, changed

import corrnet
from corrnet.report.methods import methods

from helpers import EASY

SMALL = {"fields_per_mouse": 1, "n_neurons": 20, "n_stimuli": 8, "n_trials": 12}


def paragraphs(analysis):
    return {each.lead: each.text for each in methods(analysis)}


@pytest.fixture(scope="module")
def study():
    return corrnet.synthetic.study(n_mice=3, days=[1, 3], lost=0.2, **SMALL, **EASY)


@pytest.fixture(scope="module")
def analysis(study):
    return corrnet.analyze(study, **QUICK)


def read_as(analysis, *readings):
    inputs = [
        each | {"reading": [reading] * 2}
        for each, reading in zip(analysis.provenance["inputs"], readings, strict=True)
    ]
    return paragraphs(replace(analysis, provenance=analysis.provenance | {"inputs": inputs}))


def test_counts_are_those_of_the_data(study, analysis):
    seen = np.array([study[key].responses.notnull().any(["stimulus", "trial"]) for key in study])
    tracked, found = seen.all(axis=1).sum(axis=1), paragraphs(analysis)
    assert "60 neurons in 3 fields of 3 mice" in found["Data and software"]
    text, (fewest, most) = found["Cells and pairs"], sorted(seen.sum(axis=(0, 2)))
    assert f"Of {fewest} to {most} neurons seen on a day" in text
    assert f"used the {tracked.sum()} neurons kept in both" in text
    assert f"3 intervals, with {(tracked * (tracked - 1) // 2).sum()} pairs in all" in text


def test_the_references_are_the_papers_cited(analysis):
    heading, *others = [each for each in methods(analysis) if "(20" in each.text]
    assert heading.lead == "References" and heading.text.startswith("Eppler J-B") and not others


def test_the_covariates_are_named(study, rng):
    fields = {key: study[key][["responses"]] for key in study}
    for data in fields.values():
        trials = data.responses.isel(neuron=0, drop=True)
        data["pupil"] = data["whisking"] = trials.dims, rng.normal(size=trials.shape)
    own = corrnet.analyze(corrnet.Study.from_responses(fields), **QUICK | {"robustness": True})
    assert re.search(r"with pupil[\w, ]* and whisking regressed out", paragraphs(own)["Controls"])


def test_only_what_was_run_is_described(analysis):
    found = paragraphs(analysis)
    assert {"Drift", "Decoding", "Verdict", "Statistical inference"} <= set(found)
    assert not {"Comparisons", "Controls", "Circuit models", "Exposure experiment"} & set(found)
    text = " ".join(found.values())
    for absent in "drift rate", "half-life", "Persistent", "Welch", "neuropil", "[", "Hedges":
        assert absent not in text


def test_one_day_of_one_mouse_has_nothing_across_days_and_no_tests():
    study = corrnet.synthetic.study(n_mice=1, days=[1], **SMALL, **EASY)
    found = paragraphs(corrnet.analyze(study, **QUICK))
    text = " ".join(words for heading, words in found.items() if heading != "References")
    assert "signal correlation (SC)" in text and "we give estimates" in text
    for absent in "interval", "matched", "verdict", "t-test", "prediction index", "drift":
        assert absent not in text


def test_steps_that_differ_between_mice_say_where_they_hold(analysis):
    traces = {"format": "Suite2p", "signal": "F", "rate": 30.0, "neuropil": 0.7, "dff": True}
    traces |= {"window": [0, 1], "baseline": [-1, 0], "window_unit": "seconds"}
    traces |= {"match_format": "Track2p"}
    laps = traces | {"signal": "spks", "neuropil": 0, "window": None, "baseline": None}
    laps |= {"frame_table": "a.csv", "stimulus": ["position"], "stimulus_bins": [0, 50, 100]}
    found = read_as(analysis, traces, traces, laps)
    for sentence in (
        "In mice mouse01 and mouse02, we subtracted 0.7 times",
        "from \N{MINUS SIGN}1 up to 0 s relative to onset, and divided by it to give ΔF/F.",
        "In mouse mouse03, we took the deconvolved activity",
        "In mouse mouse03, frames were grouped by position, with 2 equal bins from 0 to 100",
        "each lap (one pass from one end of this range to the other, found from the position)",
        "In mouse mouse03, we subtracted no baseline.",
        ". The frame rate was 30 Hz.",
    ):
        assert sentence in found["Data and software"]
    assert found["Cells and pairs"].startswith("Cells were matched across days with Track2p.")


def test_successive_repeats_are_described_where_they_were_used(analysis):
    words, verdicts = "differences between successive repeats", analysis.tables["verdicts"]
    control = verdicts.assign(control="noise from successive repeats")
    settings = analysis.provenance["settings"] | {"successive_noise": True}
    as_control = paragraphs(changed(analysis, verdicts=pd.concat([verdicts, control])))
    as_main = paragraphs(replace(analysis, provenance=analysis.provenance | {"settings": settings}))
    assert words in as_control["Controls"] and "main statistics" not in as_control["Controls"]
    assert words in as_main["Correlations across days"]
    assert words not in as_control["Correlations across days"]


def test_a_doubt_is_not_counted_as_an_exclusion(analysis):
    reasons = ["rejected as a cell", "rejected as a cell", "kept because it is matched"]
    table = pd.DataFrame({"what": "ROI", "reason": reasons, "n": [3, 4, 2]})
    found = paragraphs(replace(analysis, tables=analysis.tables | {"exclusions": table}))
    assert "left out 7 (rejected as a cell)." in found["Cells and pairs"]
    assert "kept 2 (because it is matched)." in found["Cells and pairs"]
