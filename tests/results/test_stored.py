"""What earlier releases stored still opens. Each archive is a tiny simulated study's results."""

import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrnet


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name)
def folder(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


def test_results_open_whole_and_give_a_report(folder, tmp_path):
    analysis, fit = corrnet.Analysis.load(folder), corrnet.Fit.load(folder / "fit")
    analysis.save(tmp_path / "new")
    fit.save(tmp_path / "new/fit")
    tables = [path.relative_to(folder) for path in folder.rglob("*.csv")]
    assert len(tables) == 10
    for name in tables:
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / "new" / name), pd.read_csv(folder / name)
        )
    page = corrnet.write_report(analysis, tmp_path / "new", fit).read_text(encoding="utf-8")
    assert "42 neurons in 3 fields of 3 mice" in page
    assert page.count("the rule of corrnet 0.2.0") == 1
    assert not any(word in page.lower() for word in ("correlogram", "forward link", "two arrows"))


def test_a_seed_gives_the_correlations_that_were_stored(folder):
    design = {"n_neurons": 14, "n_stimuli": 8, "n_trials": 6, "days": [1, 3], "lost": 0}
    study = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, **design)
    options = corrnet.Analysis.load(folder).provenance["settings"]
    again = corrnet.analyze(study, progress=False, **options).correlations("mouse02", "field1")
    stored = corrnet.load_correlations(folder / "correlations/mouse02/field1.nc")
    np.testing.assert_allclose(again.to_dataarray(), stored.to_dataarray(), atol=1e-5)
