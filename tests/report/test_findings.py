"""What the report states of realistic recordings; `benchmarks/findings.py` has the full table."""

from functools import cache

import numpy as np
import pytest
from findings import rates
from small_analysis import changed

import corrnet
from corrnet.report.answer import answer
from corrnet.report.drift import drift, drift_answer
from corrnet.report.one_day import one_day, one_day_answer

from calcium import DFF
from helpers import one
from worlds import imaged

QUICK = {"n_resamples": 4, "n_halvings": 2, "progress": False}
SMALL = {"n_neurons": 50, "n_stimuli": 12, "n_trials": 16}


def analysed(*worlds, **settings):
    """One mouse for each set of options; with two kinds of them, two groups."""
    rng, kinds = np.random.default_rng(0), list(dict.fromkeys(map(str, worlds)))
    fields = {(f"m{n}", "f"): imaged(rng, **SMALL | each) for n, each in enumerate(worlds)}
    groups = {f"m{n}": "ab"[kinds.index(str(each)) % 2] for n, each in enumerate(worlds)}
    study = corrnet.Study.from_responses(fields, groups=groups if len(kinds) == 2 else None)
    return corrnet.analyze(study, **QUICK | settings)


@cache
def drifting():
    return analysed(*[{"tuning_half_life": 3, "responsive": 0.8, "evoked": 2}] * 5)


def test_a_frozen_population_seldom_drifts():
    assert rates("frozen: all nuisances", size=48, n_studies=30)["drift"] <= 0.15


def test_a_half_life_of_ten_days_is_found_and_covered():
    found = rates("drifting: a half-life of 10 days", size=36, n_studies=30)
    assert found["drift"] >= 0.8 and found["half-life covered"] >= 0.8


def test_wrong_matches_are_a_loss_between_sessions_and_no_drift():
    analysis = analysed(*[{"mismatched": 0.3}] * 6, robustness=False, remapping=True)
    rate, loss = drift_answer(analysis).findings
    assert (rate.sign, loss.sign) == (0, 1)
    assert "wrongly matched cells" in drift_answer(analysis).text
    assert "days" not in str([row[2] for b in drift(analysis) for row in getattr(b, "rows", ())])


def test_each_finding_is_its_row_of_the_tests():
    analysis = drifting()
    stated = [each for paragraph in answer(analysis) for each in paragraph.findings]
    means = {"mean_signal_correlation", "mean_noise_correlation"}
    assert {*means, "signal_noise_correlation", "drift_rate_population_vector"} == {
        each.statistic for each in stated
    }
    for each in stated:
        row = analysis.tests.iloc[each.row]
        assert (row.statistic, row.estimate, row.p_bonferroni) == (each[1], each.value, each.p)


def test_one_question_has_one_correction():
    main = "period == 'all' and bin == 'all' and control == 'none' and against == 'zero'"
    rows = drifting().tests.query(main).dropna(subset="p")
    for name, others in {
        "mean_noise_correlation": {"mean_signal_correlation", "noise_distance_slope"},
        "drift_rate_noise": {"drift_rate_tuning_curve", "decoding_decay"},
        "turnover": {"session_loss_signal", "changed_pairs_noise"},
    }.items():
        family = rows[rows.family == one(rows, statistic=name).family]
        assert others < set(family.statistic)
        assert np.allclose(family.p_bonferroni, np.minimum(family.p * len(family), 1), atol=0)


@pytest.mark.parametrize(
    ("life", "words"),
    [((4, 3, 5), "4.0 days (3.0 to 5.0)"), ((5, 4, 9), "5.0 days (4.0 to over 6)"),
     ((9, 5, 20), "5.0 days or more"), ((9, 7, 20), "over 6 days")],
)  # fmt: skip
def test_no_half_life_reaches_beyond_the_study(life, words):
    tests = drifting().tests.copy()
    tests.loc[tests.statistic == "half_life_tuning_curve", ["estimate", "ci_low", "ci_high"]] = life
    [table] = [b for b in drift(changed(drifting(), tests=tests)) if hasattr(b, "rows")]
    assert {row[0]: row[2] for row in table.rows}["Each cell's tuning"] == words


@pytest.mark.parametrize("control", ["without m3", "previous trial regressed out"])
def test_a_control_that_removes_drift_stands_in_the_sentence(control):
    tests = drifting().tests.assign(p_bonferroni=0.001)
    assert ", but" not in drift_answer(changed(drifting(), tests=tests)).text
    tests.loc[tests.control == control, "p_bonferroni"] = 0.5
    text = drift_answer(changed(drifting(), tests=tests)).text
    assert "but this is not clear" in text and ("m3" in text) == ("m3" in control)


def test_neuropil_is_named_where_it_relates_independent_cells():
    analysis = analysed(*[DFF | {"shared_noise": 0, "neuropil": 1}] * 6, robustness=False)
    assert "NC fell with the distance between two cells, as light" in next(one_day(analysis)).text
    tests = analysis.tests.copy()
    tests.loc[tests.statistic == "signal_noise_correlation", ["estimate", "p_bonferroni"]] = 0.01
    assert "neuropil" in one_day_answer(changed(analysis, tests=tests)).text


@pytest.mark.parametrize("other", [{"n_trials": 40}, {"n_neurons": 150}])
def test_groups_are_decoded_from_equally_many_trials_and_cells(other):
    usual = {"n_trials": 8, "responsive": 1}
    analysis = analysed(*[usual] * 5, *[usual | other] * 5, robustness=False)
    rows = analysis.mice.query("statistic == 'decoding_accuracy' and period == 'all'")
    means = rows.groupby(["control", "group"]).value.mean().unstack()
    gaps, key = means["b"] - means["a"], {"statistic": "decoding_accuracy", "period": "all"}
    contrast = one(analysis.tables["comparisons"], kind="groups", **key)
    assert contrast.estimate == pytest.approx(gaps["groups equalised"])
    assert abs(contrast.estimate) < gaps["none"] / 2 and contrast.p_bonferroni > 0.05


def test_a_noisier_recording_differs_only_with_a_caution():
    sides = ({"imaging_noise": noise, "n_neurons": 80} for noise in (0.1, 1))
    analysis = analysed(*(side for each in sides for side in [each] * 5), robustness=False)
    [paragraph] = [each for each in answer(analysis) if "against" in each.lead]
    clear = [each for each in paragraph.findings if each.sign]
    assert clear and all(each.caution in paragraph.text for each in clear)
    assert all(each.caution for each in clear)


def test_the_slope_against_distance_is_given_per_100_units():
    tests = drifting().tests.copy()
    numbers = ["estimate", "ci_low", "ci_high"]
    tests.loc[tests.statistic == "noise_distance_slope", numbers] = 1.3e-5, 1.1e-5, 1.5e-5
    text = next(one_day(changed(drifting(), tests=tests))).text
    assert "0.0013 (0.0011 to 0.0015" in text and "per 100 units" in text
