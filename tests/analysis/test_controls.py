"""Controls, classes of pairs, groups of mice and planning."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import corrnet
from corrnet import synthetic
from corrnet.settings import Settings
from corrnet.stats.controls import ControlledField, regress_out
from corrnet.study import check_field

import reference
from helpers import EASY, labelled, one, session

QUICK = {"n_resamples": 8, "n_halvings": 3, "progress": False}
FORWARD = {"statistic": "cross_lag", "direction": "signal_to_noise", "period": "all"}


def noise_of(field, **options):
    study = corrnet.Study.from_responses({("m", "f"): field})
    options |= {"duplicate_threshold": None}  # the shared state takes some pairs above it
    analysis = corrnet.analyze(study, resampling="none", robustness=False, **QUICK, **options)
    return analysis.correlations("m", "f").noise.values[0]


@pytest.fixture(scope="module")
def field():
    design = EASY | {"pull": 0, "n_neurons": 40, "state": 1, "lost": 0, "days": [1, 3]}
    return synthetic.study(**design)["mouse01", "field1"]


def test_regression_equals_least_squares_with_stimulus_means(rng):
    values, covariates = (
        session(rng, (4, 3, 10)) + 1e4,
        rng.standard_normal((2, 3, 10)) * [[[1]], [[1e6]]],
    )
    values[1, 0, :3] = covariates[0, 2, 5] = np.nan
    design = np.hstack([covariates.reshape(2, -1).T, np.eye(3).repeat(10, axis=0)])
    for own, result in zip(values.reshape(4, -1), regress_out(values, covariates), strict=True):
        kept = np.isfinite(own + design[:, 0])
        residuals = own[kept] - design[kept] @ np.linalg.lstsq(design[kept], own[kept])[0]
        assert_allclose(
            (result - np.nanmean(result, axis=1, keepdims=True)).ravel()[kept], residuals, atol=1e-5
        )
        assert np.isnan(result.ravel()[~kept]).all()


@pytest.mark.parametrize("name", ["running", "population_mean"])
def test_regression_removes_a_brain_state(field, name):
    assert reference.upper(noise_of(field)).mean() > 0.4
    assert abs(reference.upper(noise_of(field, regress=name)).mean()) < 0.05


def test_regression_does_not_wake_silent_neurons(field):
    field = field.copy(deep=True)
    field.responses[:, :2] = 0
    field.responses[:, :2, 0, :3] = 1
    assert np.isnan(noise_of(field, regress="running")[:2]).all()


def test_close_pairs_and_other_classes_are_dropped(field):
    near = np.linalg.norm(field.position.values[:, None] - field.position.values, axis=-1) < 100
    assert (reference.upper(np.isnan(noise_of(field, min_distance=100)) == near)).all()
    mixed = field.cell_type.values[:, None] != field.cell_type.values
    kept = np.isfinite(noise_of(field, pair_label="cell_type", pair_class=["I", "E"]))
    assert reference.upper(kept == mixed).all()


def test_noise_correlations_of_a_stimulus_subset(field):
    expected = reference.noise_correlation(field.responses.values[0][:, [3, 10]].astype(float))
    assert_allclose(noise_of(field, noise_stimuli=[3, 10]), expected, atol=1e-5)


def test_responsive_neurons_are_chosen_without_the_trials_then_analysed(rng):
    values = rng.standard_normal((2000, 8, 20))
    values[:100] += 2 * rng.standard_normal((100, 8, 1))
    settings = Settings(center="mean", responsive_only=True)
    result = ControlledField(check_field(labelled(values)), settings).responses[0]
    kept = np.isfinite(result).any(axis=(1, 2))
    assert kept[:100].mean() > 0.95
    assert kept[100:].mean() == pytest.approx(0.05, abs=0.015)
    lucky = [neuron[np.isfinite(neuron)].reshape(8, 15) for neuron in result[100:][kept[100:]]]
    assert (
        stats.kstest([stats.f_oneway(*trials).pvalue for trials in lucky], "uniform").pvalue > 0.01
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regress": "pupil"}, "'pupil'; the field has.*running"),
        ({"pair_label": "layer"}, "labels are.*cell_type"),
        ({"pair_class": ["E", "I"]}, "Set `pair_label` too"),
        ({"pair_label": "cell_type", "pair_class": ["E", "PV"]}, r"names \['PV'\]"),
        ({"stimulus_subsets": {"tone": "4 kHz"}}, r"names \['4 kHz'\]"),
    ],
)
def test_a_control_that_the_data_lack_names_the_cause(field, options, message):
    with pytest.raises(corrnet.InputError, match=message):
        noise_of(field, **options)


@pytest.fixture(scope="module")
def two_groups():
    design = EASY | {"n_neurons": 90, "days": [1, 3, 5], "n_stimuli": 24, "n_trials": 12}
    fields = {
        (f"m{index}", "f"): synthetic.study(seed=index, **design | {"pull": 0.7 * (index < 4)})[
            "mouse01", "field1"
        ]
        for index in range(8)
    }
    groups = {f"m{index}": "plastic" if index < 4 else "control" for index in range(8)}
    return corrnet.Study.from_responses(fields, groups=groups | {"m0": "Plastic"})


@pytest.fixture(scope="module")
def analysis(two_groups):
    return corrnet.analyze(two_groups, pair_label="cell_type", stimulus_subsets={"cs": 3}, **QUICK)


def test_groups_get_their_own_verdicts_and_welchs_test(analysis):
    verdicts = analysis.tables["verdicts"].query(
        "control == 'none' and direction == 'signal_to_noise'"
    )
    assert one(verdicts, group="plastic").verdict == "directional"
    assert one(verdicts, group="control").verdict == "none"
    mice = analysis.mice.merge(pd.DataFrame([FORWARD | {"control": "none"}]))
    a, b = (mice.value[mice.group == name] for name in ("plastic", "control"))
    expected = stats.ttest_ind(a, b, equal_var=False)
    row = one(analysis.tables["comparisons"], against="control", control="none", **FORWARD)
    assert (row.p, row.ci_low) == pytest.approx(
        (expected.pvalue, expected.confidence_interval().low)
    )
    size = (a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2) * (1 - 3 / 23)
    assert row.g_low < row.hedges_g == pytest.approx(size)


def test_each_control_equals_the_analysis_with_that_setting(analysis, two_groups):
    key = ["mouse", "statistic", "direction", "period", "bin"]
    some = corrnet.Study(two_groups.fields[:3])
    for control, options in {
        "noise from successive repeats": {"successive_noise": True},
        "pairs at least 30 apart": {"min_distance": 30},
        "responsive neurons only": {"responsive_only": True},
        "resampling: none": {"resampling": "none"},
    }.items():
        alone = corrnet.analyze(some, robustness=False, **QUICK, **options).mice
        both = analysis.mice[analysis.mice.control == control].merge(alone, on=key)
        assert len(both) >= 6 * len(some)
        assert_allclose(both.value_x, both.value_y)


def test_classes_and_subsets_are_compared_and_each_mouse_is_left_out(analysis):
    tests = analysis.tests.merge(pd.DataFrame([FORWARD | {"group": "all"}]))
    assert one(tests, control="stimuli: cs", against="stimuli: all but cs").test == "paired t"
    assert one(tests, control="pairs: E with I", against="pairs: E with E").n == 8
    values = analysis.mice.merge(pd.DataFrame([FORWARD | {"control": "none"}])).value
    assert one(tests, control="without m0").estimate == pytest.approx(values[1:].mean())


def test_quality_finds_a_trend_in_signal_strength():
    study = synthetic.study(n_mice=4, fields_per_mouse=1, n_neurons=60, signal_growth=-0.2, **EASY)
    trends = corrnet.analyze(study, robustness=False, **QUICK).tables["trends"]
    assert one(trends, measure="signal_strength").estimate == pytest.approx(
        np.log(0.8) / 2, abs=0.02
    )
