import numpy as np
import pytest
import xarray as xr
from scipy import stats
from scipy.spatial.distance import pdist

import corrnet
from corrnet.analysis.correlate import correlate_controlled
from corrnet.settings import Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.one_day import one_day_values
from corrnet.stats.subject import Subject

from helpers import EASY, labelled, one

QUICK = {"n_resamples": 4, "n_halvings": 2, "progress": False}
NAMES = [
    *("mean_signal_correlation", "mean_noise_correlation"),
    *("signal_noise_correlation", "noise_distance_slope"),
]


def placed(values, positions):
    return xr.Dataset({"responses": labelled(values), "position": (("neuron", "space"), positions)})


def test_every_value_is_the_plain_one_of_the_listed_pairs(tmp_path):
    study = corrnet.synthetic.study(
        n_mice=1, fields_per_mouse=1, n_neurons=40, days=[1, 3], lost=0.2
    )
    corrnet.analyze(study, robustness=False, resampling="none", center="median", **QUICK).save(
        tmp_path
    )
    analysis = corrnet.Analysis.load(tmp_path)
    pairs = analysis.pairs("mouse01", "field1")
    assert list(pairs) == ["day", "neuron_i", "neuron_j", "signal", "noise", "distance"]
    row, position = pairs.iloc[-1], study["mouse01", "field1"].position
    at = {"neuron_i": int(row.neuron_i), "neuron_j": int(row.neuron_j), "day": row.day}
    assert row.noise == analysis.correlations("mouse01", "field1").noise.sel(at)
    assert row.distance == pytest.approx(pdist(position[[at["neuron_i"], at["neuron_j"]]])[0])
    day = pairs[pairs.day == 3]
    field = study["mouse01", "field1"]
    relation = corrnet.correlogram(field, n_halvings=2).cross.sel(shift=0)
    assert one(analysis.mice, statistic=NAMES[2], period="all").value == pytest.approx(relation)
    plain = [day.signal.mean(), day.noise.mean()]
    plain += [stats.linregress(day.distance, day.noise).slope]
    found = [
        one(analysis.mice, statistic=name, period="day 3").value for name in NAMES[:2] + NAMES[3:]
    ]
    assert found == pytest.approx(plain, rel=1e-4)
    near = pairs.noise[pairs.distance.between(64, 128, "left")].mean()
    assert one(
        analysis.mice, statistic="noise_by_distance", bin="[64, 128)"
    ).value == pytest.approx(near, rel=1e-4)
    with pytest.raises(corrnet.InputError, match="expected one of"):
        analysis.pairs("mouse02", "field1")


def test_mice_imaged_once_give_a_known_truth_and_print_it(rng):
    def mouse():
        positions = rng.uniform(0, 100, (30, 1))
        mixing = np.linalg.cholesky(
            np.where(np.eye(30), 1, 0.3 - 0.002 * abs(positions - positions.T))
        )
        noise = (mixing @ rng.standard_normal((30, 1000))).reshape(30, 10, 100)
        return placed(rng.standard_normal((30, 10, 1)) + noise, positions)

    study = corrnet.Study.from_responses({(f"m{n}", "f"): mouse() for n in range(5)})
    analysis = corrnet.analyze(study, center="mean", **QUICK)
    tests = analysis.tests.query("period == 'all' and control == 'none'").set_index("statistic")
    assert tests.estimate["mean_noise_correlation"] == pytest.approx(
        0.3 - 0.002 * 100 / 3, abs=0.02
    )
    assert tests.estimate["noise_distance_slope"] == pytest.approx(-0.002, rel=0.15)
    assert tests.p["noise_distance_slope"] < 0.001
    assert "Mean noise correlation (NC): 0.2" in repr(analysis)
    assert "Verdict on SC → NC: undetermined" in repr(analysis)


def test_halving_keeps_a_true_relation_of_sc_with_nc():
    study = corrnet.synthetic.study(n_mice=1, fields_per_mouse=1, n_neurons=60, days=[1], **EASY)
    analysis = corrnet.analyze(study, robustness=False, progress=False)
    pairs = analysis.pairs("mouse01", "field1")
    found = one(analysis.mice, statistic="signal_noise_correlation", period="all").value
    assert found > 0.15 and found == pytest.approx(pairs.signal.corr(pairs.noise), abs=0.02)


def test_independent_neurons_give_few_false_positives(rng):
    settings = Settings(center="median", n_resamples=8)

    def values():
        responses = rng.standard_normal((12, 34, 1)) + rng.exponential(1.5, (12, 34, 8))
        field = ControlledField(
            corrnet.study.check_field(placed(responses, rng.random((12, 2)))), settings, "m", "f"
        )
        unit = Subject([field], [correlate_controlled(field, extras=False)], [])
        return [each.value for each in one_day_values(unit)]

    mice = np.array([values() for _ in range(300)])
    studies = np.array([mice[rng.choice(300, 5, replace=False)] for _ in range(3000)])
    assert ((stats.ttest_1samp(studies, 0, axis=1).pvalue < 0.05).mean(axis=0) <= 0.07).all()


@pytest.mark.parametrize("center", ["mean", "median"])
def test_zscored_noise_weights_every_stimulus_equally(center, rng):
    values = rng.standard_normal((9, 6, 12)) + rng.standard_normal((6, 12))
    values *= rng.lognormal(0, 1, (9, 6, 1))
    values[0, 0], values[1, 2, :3] = 5, np.nan
    options = {"resampling": "none", "center": center}
    raw, found = (
        corrnet.correlations(labelled(values), zscore_noise=z, **options) for z in (False, True)
    )
    with np.errstate(invalid="ignore"):
        scores = (values - np.nanmean(values, 2, keepdims=True)) / np.nanstd(
            values, 2, keepdims=True
        )
    scores[0, 0] = 0
    plain = np.ma.corrcoef(np.ma.masked_invalid(scores.reshape(9, -1)))
    rest = np.ix_(*[[0, *range(2, 9)]] * 2)
    assert found.noise[0].values[rest] == pytest.approx(plain[rest].data, abs=1e-5)
    assert found.noise[0].notnull().all() and found.signal.equals(raw.signal)
    assert abs(found.noise - raw.noise).max() > 0.05


def test_the_visual_cortex_gives_its_one_day_results(real_data, tmp_path):
    [path] = (real_data / "visual-cortex").glob("*.mat")
    (tmp_path / "fields.csv").write_text(f"mouse,field,day,path\nm,f,1,{path}\n")
    study = corrnet.read_study(
        tmp_path / "fields.csv",
        **{"variable": "D.neuron*", "axes": "neuron trial time", "times": "t"},
        **{"stimulus": "TE.direction", "window": (0, 1)},
    )
    analysis = corrnet.analyze(study, resampling="none", center="mean", **QUICK)
    values = study["m", "f"].responses.values[0]
    residuals = (values - values.mean(axis=2, keepdims=True)).reshape(len(values), -1)
    plain = np.corrcoef(residuals)[np.triu_indices(len(values), 1)].mean()
    found = one(analysis.tests, statistic="mean_noise_correlation", period="all", control="none")
    assert found.estimate == pytest.approx(plain, abs=1e-4)
