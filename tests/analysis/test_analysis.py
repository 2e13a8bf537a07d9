import gc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrnet
from corrnet import synthetic
from corrnet.stats.inference import jackknife_test

import reference
from helpers import one

PERIODS = {"after": (5, 7), "before": (1, 5)}
INDEX = {"statistic": "prediction_index", "direction": "signal_to_noise", "bin": "all"}


def analyze(study, **options):
    return corrnet.analyze(
        study, progress=False, **({"n_resamples": 16, "robustness": False} | options)
    )


def small(**options):
    return synthetic.study(**({"n_mice": 4, "n_neurons": 45, "n_stimuli": 16} | options))


@pytest.fixture(scope="module")
def analysis():
    return analyze(small(), periods=PERIODS)


def pooled_columns(analysis, keys, intervals):
    parts = []
    for key in keys:
        signal, noise = (
            reference.upper(analysis.correlations(*key)[m].values) for m in ("signal", "noise")
        )
        parts += [[signal[day], noise[day], noise[day + 1]] for day in intervals]
    columns = np.hstack(parts).astype(float)
    return columns[:, np.isfinite(columns).all(axis=0)]


def test_a_mouse_pools_fields_and_intervals_before_binning(analysis):
    columns = pooled_columns(analysis, [("mouse02", "field1"), ("mouse02", "field2")], [0, 1])
    row = one(analysis.mice, mouse="mouse02", period="before", **INDEX)
    assert row.value == pytest.approx(np.nanmean(reference.prediction_index(*columns)), abs=1e-6)
    assert row.pairs_kept == columns.shape[1] / (4 * 45 * 22)


def test_mice_are_tested_as_scipy_would(analysis):
    mice = analysis.mice.query("statistic == 'prediction_index' and bin == 'all'")
    mice = mice.set_index(["direction", "period", "mouse"]).sort_index()
    own = mice.loc["signal_to_noise", "after"]
    others = {
        "zero": 0,
        "trial_shuffle": own.trial_shuffle,
        "before": mice.loc["signal_to_noise", "before"].value,
        "noise_to_signal": mice.loc["noise_to_signal", "after"].value,
    }
    for against, other in others.items():
        expected = stats.ttest_1samp(own.value - other, 0)
        row = one(analysis.tests, period="after", against=against, unit="mouse", **INDEX)
        assert (row.p, row.ci_low) == pytest.approx(
            (expected.pvalue, expected.confidence_interval().low)
        )


def test_published_rows_pool_all_pairs(analysis):
    columns = pooled_columns(analysis, small(), [2])
    where = INDEX | {"statistic": "stability_slope", "unit": "pair", "against": "label_shuffle"}
    row = one(analysis.tests, period="after", **where)
    assert row.estimate == pytest.approx(reference.stability(*columns)[1], abs=1e-6)
    assert (row.n, row.test) == (columns.shape[1], "Mann-Whitney (reproduction)")


def test_nothing_averages_over_named_periods_and_families_set_bonferroni(analysis):
    tests = analysis.tests
    assert list(tests.period.unique()[:2]) == ["before", "after"]
    assert "all" not in set(tests.period)
    for _, family in tests.dropna(subset="p").groupby("family"):
        assert np.allclose(family.p_bonferroni, np.minimum(family.p * len(family), 1))


def test_saved_results_load_whole(analysis, tmp_path):
    analysis.save(tmp_path)
    loaded = corrnet.Analysis.load(tmp_path)
    loaded.save(tmp_path)  # over the files that it reads from
    assert loaded.provenance == analysis.provenance
    for name, table in analysis.tables.items():
        pd.testing.assert_frame_equal(
            loaded.tables[name], table, check_dtype=False, check_exact=True
        )
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "tests.csv"), analysis.tests, check_dtype=False
    )
    stored = corrnet.load_correlations(tmp_path / "correlations/mouse01/field2.nc")
    assert stored.equals(analysis.correlations("mouse01", "field2"))


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "analysis.json").write_text('{"format_version": 99}')
    with pytest.raises(corrnet.InputError, match=r"version 99.*upgrade"):
        corrnet.Analysis.load(tmp_path)


def test_unequal_gaps_are_kept_apart_unless_asked():
    study = small(n_mice=3, days=[1, 3, 5, 12])
    apart = analyze(study).mice
    counts = [
        one(apart, mouse="mouse01", period=p, **INDEX).n_pairs for p in ("all", "all (7-day gap)")
    ]
    together = analyze(study, pool_gaps=True).mice
    assert one(together, mouse="mouse01", period="all", **INDEX).n_pairs == sum(counts)


def test_few_mice_fall_back_to_fields_and_one_field_gets_no_p_value():
    row = one(analyze(small(n_mice=2)).tests, period="all", against="zero", **INDEX)
    assert (row.unit, row.n, row.test) == ("field", 4, "t")
    tests = analyze(small(n_mice=1, fields_per_mouse=1)).tests.query("unit != 'pair'")
    assert len(tests) > 0
    assert tests.p.isna().all()


def test_mice_too_small_to_fill_bins_are_pooled_and_jackknifed():
    study = small(n_mice=20, fields_per_mouse=1, n_neurons=7, days=[1, 3], lost=0)
    analysis = analyze(study)
    where = INDEX | {"statistic": "stability_slope", "period": "all", "against": "zero"}
    row = one(analysis.tests, **where)
    rests = ([key for key in study if key != left_out] for left_out in study)
    left_out = [reference.stability(*pooled_columns(analysis, rest, [0]))[1] for rest in rests]
    error = np.std(left_out) * np.sqrt(19)
    assert row.test == "jackknife t"
    assert row.ci_high - row.estimate == pytest.approx(stats.t.ppf(0.975, 19) * error, rel=1e-4)


def test_the_jackknife_of_a_mean_is_the_t_test(rng):
    values = rng.standard_normal(7)
    result = jackknife_test(values.mean(), (values.sum() - values) / 6, 3)
    assert result.p == pytest.approx(stats.ttest_1samp(values, 0).pvalue)


def test_exclusions_are_listed_with_ids():
    responses = synthetic.responses(n_neurons=20, lost=0, days=[1, 3])
    responses = responses.assign_coords(neuron=[f"{number:03}" for number in range(20)])
    responses[0, 7], responses[0, 8], responses[1, :, 2, 3:] = np.nan, 0, np.nan
    responses[1, 0, 0, 0] = np.inf
    table = analyze(corrnet.Study.from_responses({("m", "f"): responses})).exclusions
    assert table[["day", "what", "reason", "n", "ids"]].to_numpy().tolist() == [
        [1, "neuron", "not seen", 1, "007"],
        [1, "neuron", "under 8 active trials", 1, "008"],
        [3, "stimulus", "under 4 trials", 1, "2"],
        [3, "response", "infinite", 1, ""],
    ]


@pytest.mark.parametrize("options", [{"days": [1]}, {"n_neurons": 1}])
def test_one_day_or_one_neuron_gives_correlations_and_no_test_of_prediction(options, tmp_path):
    analyze(small(n_mice=1, lost=0, **options)).save(tmp_path)
    analysis = corrnet.Analysis.load(tmp_path)
    assert set(analysis.tests.direction) == {"none"}
    assert np.allclose(np.diag(analysis.correlations("mouse01", "field1").noise[0]), 1)


@pytest.mark.parametrize(
    ("factor", "options", "message"),
    [
        (np.nan, {}, "Every response is NaN"),
        (0, {}, "No neuron has 8 trials"),
        (1, {"n_resample": 3}, "Did you mean `n_resamples`"),
        (1, {"bins": [0, 0.5, 0.2]}, "rising edges"),
        (1, {"center": "mode"}, "'median'"),
        (1, {"periods": {"late": (20, 30)}}, "holds no interval"),
    ],
)
def test_what_cannot_be_computed_names_the_cause(factor, options, message):
    study = corrnet.Study.from_responses({("m", "f"): synthetic.responses(n_neurons=5) * factor})
    with pytest.raises(corrnet.InputError, match=message):
        analyze(study, **options)


def test_hippocampus_gives_the_known_counts_and_indices(real_data):
    study = corrnet.read_study(real_data / "hippocampus/fields.csv")
    indices, cells = [], []
    for key in study:
        both = corrnet.correlations(study[key], resampling="none")
        index = corrnet.prediction_index(both.signal, both.noise)
        indices.append(round(float(index.mean("bin").mean()), 3))
        cells += list((1 + np.sqrt(1 + 8 * index.n_pairs.values)) / 2)
    assert indices == [0.046, 0.034, 0.032, 0.037, 0.036, 0.028]
    assert (min(cells), max(cells)) == (64, 158)


def test_a_study_that_cannot_fit_is_refused_before_any_work(monkeypatch):
    monkeypatch.delattr("corrnet.analysis.run.correlate_field")
    study = corrnet.synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=3000, n_trials=4)
    with pytest.raises(
        corrnet.InputError, match=r"mouse01 needs about 2.\d GiB.*limit` is 1.0 GiB"
    ):
        corrnet.analyze(study, memory_limit=1, block_size=3000)
    with pytest.raises(corrnet.InputError, match=r"mouse01 needs about \d.\d GiB"):
        corrnet.fit_models(study, memory_limit=1, block_size=3000)
    monkeypatch.setattr("corrnet._memory.machine_memory", lambda: 2**28)
    with pytest.raises(corrnet.InputError, match=r"3,000 neurons on 4 days needs about 0.4 GiB"):
        corrnet.correlations(study["mouse01", "field1"])


def test_large_correlations_wait_on_disk_and_give_the_same_result(monkeypatch, tmp_path):
    study = corrnet.synthetic.study(n_mice=2, n_neurons=30, days=[1, 3, 5])
    options = {"n_resamples": 4, "n_halvings": 1, "progress": False}
    expected = corrnet.analyze(study, **options)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for module in ("analysis.run", "results.correlations"):
        monkeypatch.setattr(f"corrnet.{module}.SMALL_BYTES", 0)
    analysis = corrnet.analyze(study, **options)
    assert analysis.tests.equals(expected.tests)
    names = "mouse02", "field1"
    assert analysis.correlations(*names).equals(expected.correlations(*names))
    assert len(list(tmp_path.rglob("*.nc"))) == 4
    del analysis
    gc.collect()
    assert not list(tmp_path.iterdir())
