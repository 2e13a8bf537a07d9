from dataclasses import replace

import numpy as np
import pytest
from small_analysis import QUICK

import corrnet
from corrnet.plot.lead import exposure_tests
from corrnet.presenting.rows import where
from corrnet.report.answer import answer
from corrnet.report.exposure import exposure_answer
from corrnet.report.methods import methods

from helpers import EASY

LISTS = {"exposed": list(range(5)), "withheld": list(range(5, 10))}
EXPOSURE = LISTS | {"swapped": ["mouse01", "mouse03", "mouse05"]}


def text(blocks):
    return " ".join(f"{block.lead} {block.text}" for block in blocks if hasattr(block, "text"))


@pytest.fixture(scope="module")
def analysis():
    design = {
        "n_mice": 6,
        "n_neurons": 16,
        "n_stimuli": 14,
        "n_trials": 12,
        "fields_per_mouse": 1,
        "days": [1, 3, 5],
    }
    made = corrnet.synthetic.study(exposure=EXPOSURE, **design | EASY | {"pull": 0.8})
    groups = {mouse: "ab"[index // 3] for index, mouse in enumerate(made.mice)}
    study = corrnet.Study.from_responses({key: made[key] for key in made}, groups=groups)
    periods = {"early": [1, 3], "late": [3, 5]}
    return corrnet.analyze(
        study, exposure=EXPOSURE, periods=periods, bins=2, **QUICK | {"robustness": True}
    )


def test_the_score_is_tested_by_interval_period_group_and_control(analysis):
    tests = where(analysis.tests, statistic="exposure", direction="signal_to_noise")
    assert {"early", "late", "day 1 to 3"} <= set(tests["period"])
    assert {"zero", "early", "a"} == set(tests["against"])
    assert {"none", "responsive neurons only"} <= set(tests["control"])


@pytest.mark.parametrize(
    ("estimate", "p", "test", "phrase"),
    [
        (0.1, 0.049, "t", ": yes. The score is 0.100"),
        (-0.1, 0.049, "t", "no, it moved away"),
        (0.1, 0.051, "t", "no movement is shown"),
        (0.1, np.nan, "none", "could not be tested"),
    ],
)
def test_the_answer_follows_the_corrected_test(analysis, estimate, p, test, phrase):
    tests = analysis.tests.assign(estimate=estimate, p_bonferroni=p, test=test)
    assert exposure_tests(analysis)["family"].nunique() == 1
    changed = replace(analysis, tables=analysis.tables | {"tests": tests})
    assert text(exposure_answer(changed)).count(phrase) == 6


def test_the_report_asks_and_describes(analysis):
    assert "Did NC move toward" in text(answer(analysis))
    assert "were withheld (the reverse in mouse01, mouse03, mouse05)" in text(methods(analysis))


@pytest.mark.parametrize(
    ("swapped", "p", "reply"),
    [([], 0.01, "perhaps"), ([], 0.2, "yes"), (EXPOSURE["swapped"], 0.01, "yes")],
)
def test_unequal_lists_that_were_not_swapped_give_no_yes(analysis, swapped, p, reply):
    tests = analysis.tests.assign(estimate=0.1, p_bonferroni=0.01, p=p)
    settings = analysis.provenance["settings"] | {"exposure": LISTS | {"swapped": swapped}}
    changed = replace(
        analysis, tables=analysis.tables | {"tests": tests}, provenance={"settings": settings}
    )
    assert f"All mice, period “early”: {reply}." in text(exposure_answer(changed))


def test_no_experiment_gets_nothing():
    study = corrnet.synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=15, days=[1, 2], **EASY)
    plain = corrnet.analyze(study, **QUICK)
    assert not text(exposure_answer(plain))
    assert "exposure" not in set(plain.mice["statistic"])
