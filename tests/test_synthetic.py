from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import stats

import corrnet
from corrnet import synthetic
from corrnet.settings import Settings

import reference


def test_it_is_seeded_skewed_and_loses_cells():
    responses = synthetic.responses(lost=0.2)
    assert responses.identical(synthetic.responses(lost=0.2))
    assert not responses.equals(synthetic.responses(lost=0.2, seed=1))
    assert abs(responses.isnull().all(["stimulus", "trial"]).mean() - 0.2) < 0.05
    assert stats.skew(responses - responses.mean("trial"), axis=None, nan_policy="omit") > 0.5
    assert "simulated" in corrnet.noise_correlation(responses, n_resamples=1).attrs


def test_only_pull_aligns_noise_with_tuning():
    def alignment(pull):
        both = corrnet.correlations(synthetic.responses(pull=pull, gain=0, lost=0), n_resamples=10)
        return np.corrcoef(
            reference.upper(both.signal.values[0]), reference.upper(both.noise.values[1])
        )[0, 1]

    assert abs(alignment(0)) < 0.05
    assert alignment(0.7) > 0.15


def test_the_demo_is_as_weak_and_sparse_as_cortex():
    responses = synthetic.responses(lost=0)
    assert float((responses == 0).mean()) == pytest.approx(0.7, abs=0.01)
    assert corrnet.drift(responses).ceiling.sel(measure="tuning_curve").max() < 0.4
    assert 0.2 < corrnet.decode(responses[:1]).accuracy.item() < 0.8
    found = corrnet.correlogram(responses).sel(lag=2)
    assert found.noise < found.signal < 0.75


def test_paper_size_has_the_papers_totals():
    config = yaml.safe_load((Path(__file__).parents[1] / "config/paper-size.yaml").read_text())
    rows = list(synthetic.rows(Settings.check(config).synthetic, 0))
    assert (len({row["mouse"] for row in rows}), len(rows)) == (10, 80)
    assert sum(row["synthetic"]["n_neurons"] for row in rows) == 18_249
