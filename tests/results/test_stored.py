"""What earlier releases stored still opens. Each archive is a tiny simulated study's results.

That of 0.3.0 was saved without the large tables behind the figures of single cells and pairs.
"""

import re
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fit_tables import fitted
from small_analysis import small_analysis

import corrnet
from corrnet.analysis.per_mouse import describe_field
from corrnet.presenting.rows import with_fit
from corrnet.report.page import write_page

from helpers import EASY

ARCHIVES = {"0.2.0": "format-1", "0.3.0": "release-0.3.0"}
# The verdict on SC → NC, and the fit's conclusion.
STORED = {"0.2.0": ("undetermined", "cannot be told apart"), "0.3.0": ("asymmetric", "plasticity")}
ANALYSE_AGAIN, FIT_AGAIN = "Analyse the study again", "Fit the models again"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("stored")
    for release, name in ARCHIVES.items():
        with tarfile.open(Path(__file__).with_name("stored") / f"{name}.tar.xz") as archive:
            archive.extractall(root / release, filter="data")
    return {release: root / release for release in ARCHIVES}


def opened(folder):
    return corrnet.Analysis.load(folder), corrnet.Fit.load(folder / "fit")


def exports(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}


def page_of(analysis, folder):
    write_page(analysis, folder, folder / "page.html", {})
    return (folder / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("release", ARCHIVES)
def test_results_stay_as_they_were_however_often_they_are_saved(folders, release, tmp_path):
    folder = folders[release]
    for copy in tmp_path / "once", tmp_path / "twice":
        analysis, fit = opened(folder)
        assert (analysis.verdicts["signal_to_noise"], fit.conclusions["all"]) == STORED[release]
        assert f"Fit: {STORED[release][1]}." in repr(fit)
        analysis.save(copy)
        fit.save(copy / "fit")
        assert exports(copy) == exports(folders[release])
        folder = copy
    assert len(exports(folder)) == {"0.2.0": 10, "0.3.0": 15}[release]


@pytest.mark.parametrize(
    ("release", "recorded", "of_fit"),
    [
        ("0.2.0", "42 neurons in 3 fields of 3 mice", {"ranking", "summaries"}),
        (
            "0.3.0",
            "144 neurons in 6 fields of 6 mice",
            {"ranking", "summaries", "correlogram", "regions", "published"},
        ),
    ],
)
def test_a_report_has_the_numbers_and_no_methods(folders, release, recorded, of_fit, tmp_path):
    analysis, fit = opened(folders[release])
    page = corrnet.write_report(analysis, tmp_path, fit).read_text(encoding="utf-8")
    verdict, outcome = STORED[release]
    assert recorded in page and page.count(ANALYSE_AGAIN) == page.count(FIT_AGAIN) == 1
    assert f"lead NC?</strong> The stored verdict is “{verdict}”" in page
    assert f"The stored conclusion is “{outcome}”" in page and "The stored ranking" in page
    assert set(re.findall(r"figures/model_(\w+)\.pdf", page)) == of_fit
    assert 'id="figure-drift"' in page and "Tests of the published statistics" in page
    for absent in 'id="methods"', 'id="glossary"', "figure-verdict", "without measurement noise":
        assert absent not in page


@pytest.mark.parametrize("release", ARCHIVES)
def test_saving_an_analysis_where_it_was_keeps_its_fit(folders, release, tmp_path):
    folder = shutil.copytree(folders[release], tmp_path / "copy")
    corrnet.Analysis.load(folder).save(folder)
    assert exports(folder) == exports(folders[release])


def test_the_figure_of_the_verdict_refuses_a_retired_rule(folders):
    with pytest.raises(corrnet.InputError, match="retired rule"):
        corrnet.plot.verdict(corrnet.Analysis.load(folders["0.3.0"]))


def test_settings_that_came_later_keep_what_was_done_without_them(folders):
    oldest, older = (corrnet.Analysis.load(folder) for folder in folders.values())
    assert (oldest.settings.duplicate_threshold, older.settings.duplicate_threshold) == (None, 0.9)
    assert oldest.settings.block_size > older.settings.block_size == 1000
    assert older.provenance["settings"]["synthetic"]["active_share"] == 1


def test_a_current_analysis_goes_with_an_earlier_fit(folders, tmp_path):
    small_analysis().save(tmp_path / "saved")
    loaded, fit = corrnet.Analysis.load(tmp_path / "saved"), opened(folders["0.3.0"])[1]
    with pytest.raises(corrnet.InputError, match="another verdict"):
        with_fit(loaded, fit)
    tables = loaded.tables | {f"fit_{name}": table for name, table in fit.tables.items()}
    page = page_of(replace(loaded, tables=tables), tmp_path)
    assert "The stored conclusion is “plasticity”" in page and FIT_AGAIN in page
    assert "<h3>Verdict</h3>" in page and "<h3>Circuit models</h3>" not in page
    assert ANALYSE_AGAIN not in page and "fading disturbance" not in page


def test_an_earlier_analysis_goes_with_a_current_fit(folders, tmp_path):
    analysis = corrnet.Analysis.load(folders["0.3.0"])
    tables = analysis.tables | fitted(verdict="asymmetric").tables
    page = page_of(replace(analysis, tables=tables), tmp_path)
    assert "Which mechanism? Plasticity or a fading disturbance." in page
    assert ANALYSE_AGAIN in page and FIT_AGAIN not in page


def test_the_settings_of_a_stored_simulation_give_its_data_again(folders):
    provenance = corrnet.Analysis.load(folders["0.3.0"]).provenance
    study = corrnet.synthetic.study(seed=provenance["seed"], **provenance["settings"]["synthetic"])
    field = study.fields[0]
    assert describe_field(field, field.load())["sha256"][0] == provenance["inputs"][0]["sha256"]


def test_a_seed_gives_the_correlations_that_were_stored(folders):
    folder = folders["0.2.0"]
    design = {"n_neurons": 14, "n_stimuli": 8, "n_trials": 6, "days": [1, 3], "lost": 0}
    study = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, **EASY | design)
    options = corrnet.Analysis.load(folder).provenance["settings"]
    again = corrnet.analyze(study, progress=False, **options).correlations("mouse02", "field1")
    stored = corrnet.load_correlations(folder / "correlations/mouse02/field1.nc")
    np.testing.assert_allclose(again.to_dataarray(), stored.to_dataarray(), atol=1e-5)
