"""The analysis's tables, against values that are worked out without them."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import corrnet
from corrnet import synthetic

import reference
from helpers import one

QUICK = {"n_resamples": 8, "n_halvings": 2, "progress": False}
CELLS = {"signal_to_noise": (0, 1), "noise_to_signal": (1, 0)}


@pytest.fixture(scope="module")
def analysis():
    study = synthetic.study(n_mice=4, n_neurons=60, days=[1, 3, 5], lost=0)
    return corrnet.analyze(study, robustness=False, **QUICK)


@pytest.fixture(scope="module")
def field():
    study = synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=80, days=[1, 3], lost=0)
    return study["mouse01", "field1"]


def values_of(field, **options):
    study = corrnet.Study.from_responses({("m", "f"): field})
    values = corrnet.analyze(study, **QUICK, **options).tables["field_values"]
    return values.query("period == 'all'")


@pytest.fixture(scope="module")
def controlled(field):
    return values_of(field, robustness=True)


@pytest.mark.parametrize("statistic", ["prediction_index", "stability_slope"])
@pytest.mark.parametrize("period", ["all", "day 1 to 3"])
def test_bonferroni_counts_both_directions_and_each_overall_bin(analysis, statistic, period):
    rows = analysis.tests.dropna(subset="p").query(
        "statistic == @statistic and period == @period and against == 'zero' "
        "and bin in ['all', 'non-negative']"
    )
    assert set(rows.direction) == set(CELLS)
    assert np.allclose(rows.p_bonferroni, np.minimum(rows.p * len(rows), 1), atol=0)


def test_bonferroni_counts_the_bins_that_were_tested(analysis):
    rows = analysis.tests.dropna(subset="p").query(
        "statistic == 'stability_spearman' and period == 'all' and against == 'zero'"
    )
    assert len(rows) > 4
    assert np.allclose(rows.p_bonferroni, np.minimum(rows.p * len(rows), 1), atol=0)


def test_volatility_pools_the_pairs_of_a_mouses_fields(analysis):
    fields = [analysis.correlations("mouse02", name) for name in ("field1", "field2")]
    for measure in ("signal", "noise"):
        pairs = np.hstack([reference.upper(each[measure].values) for each in fields])
        where = {"mouse": "mouse02", "measure": measure, "day": 1, "next_day": 5}
        expected = stats.spearmanr(pairs[0], pairs[2], nan_policy="omit").statistic
        row = one(analysis.tables["volatility"], **where)
        assert row.spearman == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shuffle", ["label_shuffle", "trial_shuffle"])
def test_a_shuffle_takes_away_the_index(analysis, shuffle):
    mice = analysis.mice.query(
        "statistic == 'prediction_index' and direction == 'signal_to_noise' "
        "and period == 'all' and bin == 'all'"
    )
    assert abs(mice[shuffle].mean()) < mice.value.mean() / 2


def test_each_weight_is_the_librarys_for_its_direction_and_way_in_time(field):
    weights = corrnet.cross_lag(field[["responses"]], n_halvings=QUICK["n_halvings"])
    values = values_of(field[["responses"]], robustness=False)
    for statistic, expected in {
        "cross_lag": weights["forward"],
        "cross_lag_backward": weights["backward"],
        "cross_lag_arrow": weights["forward"] - weights["backward"],
    }.items():
        for direction in CELLS:
            row = one(values, statistic=statistic, direction=direction)
            assert row.value == pytest.approx(expected.sel(direction=direction).item())


@pytest.mark.parametrize(
    ("control", "name"),
    [("covariates regressed out", "running"), ("population mean regressed out", "population_mean")],
)
def test_a_regression_control_is_the_analysis_with_that_regression(
    field, controlled, control, name
):
    alone = values_of(field, robustness=False, regress=name)
    for statistic, direction in product(("prediction_index", "cross_lag"), CELLS):
        where = {"statistic": statistic, "direction": direction, "bin": "all"}
        expected = one(alone, **where).value
        assert one(controlled, control=control, **where).value == pytest.approx(expected)
        assert one(controlled, control="none", **where).value != pytest.approx(expected)
