"""A results folder is never stale, mixed or lost. All data here are simulated."""

import itertools
import os
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from corrnet.results.folder import Identity, ResultsFolder

import corrnet
from corrnet import Analysis, Fit, InputError
from corrnet.plot import catalog
from corrnet.report import page
from corrnet.results import names, record

DESIGN = {"fields_per_mouse": 1, "n_neurons": 12, "n_stimuli": 8, "n_trials": 6, "days": [1, 3]}
QUICK = {"n_resamples": 4, "n_halvings": 2, "robustness": False, "progress": False}
PAGE = "<title>corrnet report</title><body>answer</body>"


def study(n_mice=2, seed=0):
    return corrnet.synthetic.study(n_mice=n_mice, seed=seed, **DESIGN)


@pytest.fixture(scope="module")
def analysis():
    return corrnet.analyze(study(), **QUICK)


@pytest.fixture(scope="module")
def fewer():
    return corrnet.analyze(study(1), **QUICK)


@pytest.fixture(scope="module")
def other():
    return corrnet.analyze(study(1, seed=1), **QUICK)


@pytest.fixture(scope="module")
def fit():
    return corrnet.fit_models(study(), [], progress=False)


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


@pytest.fixture
def quick_report(monkeypatch):
    def draw(analysis, draft, fit):
        ranking = {"figures/model_ranking.png": "ranking"} if fit else {}
        fill(draft, {"report.html": PAGE, "figures/mice.pdf": "mice", **ranking})

    monkeypatch.setattr(page, "draw_report", draw)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(root, part, files, key="key"):
    with ResultsFolder(root).writing(part, key=key) as draft:
        fill(draft, files)


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def set_aside(root):
    return {name.split("/", 1)[1]: text for name, text in snapshot(root / "set-aside").items()}


def test_the_names_are_those_that_are_written():
    assert tuple(entry.name for entry in catalog.FIGURES) == names.FIGURE_NAMES


def test_importing_the_folder_loads_no_heavy_library():
    code = "import sys, corrnet.results.folder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "pandas", "h5py"} & set(loaded)


def test_a_rerun_sets_edited_figures_aside_and_leaves_the_users_own(tmp_path, capsys):
    write(tmp_path, "report", {f"figures/{name}.pdf": "old" for name in "abcd"})
    fill(tmp_path, {"figures/a.pdf": "odd", "figures/c.pdf": "edit", "figures/mine.pdf": "mine"})
    write(tmp_path, "report", {"figures/a.pdf": "new", "figures/b.pdf": "new"})
    assert snapshot(tmp_path / "figures") == {"a.pdf": b"new", "b.pdf": b"new", "mine.pdf": b"mine"}
    assert set_aside(tmp_path) == {"figures/a.pdf": b"odd", "figures/c.pdf": b"edit"}
    assert capsys.readouterr().err.startswith("corrnet: ")


def test_finishing_removes_other_parts_and_a_key_needs_every_file(tmp_path):
    folder, mice = ResultsFolder(tmp_path), [f"correlations/m{n}" for n in range(8)]
    folder.claim(Identity("simulation"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda part: write(tmp_path, part, {f"{part}/f.nc": part}), mice))
    write(tmp_path, "fit", {"fit/ranking.csv": "ours"})
    fill(tmp_path, {"correlations/m1/notes.txt": "mine"})
    assert not folder.is_finished
    folder.finish(mice[:1])
    assert folder.is_finished and folder.parts() == mice[:1]
    assert set(snapshot(tmp_path / "correlations")) == {"m0/f.nc", "m1/notes.txt"}
    assert not (tmp_path / "fit").exists()
    assert folder.key_of(mice[0]) == "key"
    (tmp_path / "correlations/m0/f.nc").unlink()
    assert folder.key_of(mice[0]) is None


def test_a_large_unchanged_file_is_not_hashed_again(tmp_path, monkeypatch):
    write(tmp_path, "correlations/m", {"correlations/m/f.nc": "x" * 2**21})
    monkeypatch.setattr(record, "checksum", None)
    ResultsFolder(tmp_path).finish([])
    assert not (tmp_path / "correlations").exists() and not set_aside(tmp_path)


def test_a_kill_at_any_point_is_visible_and_mended_by_a_rerun(tmp_path, monkeypatch):
    def run(root, text):
        write(root, "tables", {"tests.csv": text, f"{text}.csv": text})
        write(root, "report", {"report.html": PAGE + text})
        ResultsFolder(root).finish(["tables", "report"])

    def failing(function):
        def call(*arguments, **options):
            if next(calls) >= last:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return call

    for last in itertools.count():
        run(root := tmp_path / str(last), "old")
        before, calls = snapshot(root), itertools.count()
        try:
            with monkeypatch.context() as patch:
                for name in ("replace", "rename", "unlink"):
                    patch.setattr(os, name, failing(getattr(os, name)))
                run(root, "new")
            break
        except KeyboardInterrupt:
            now = snapshot(root)
        if now.get("tests.csv") != before["tests.csv"]:
            assert "UNFINISHED.txt" in now
            assert not now.get("report.html", b"").endswith(b"<body>answer</body>old")
        ResultsFolder(root).check(Identity("simulation"))
        run(root, "third")
        visible = {path.name for path in root.glob("[!.]*")}
        assert visible == {"record", "report.html", "tests.csv", "third.csv"}
    assert last > 10


def test_another_studys_folder_is_refused_but_a_copied_project_is_itself(tmp_path):
    first, second = (Identity("sheet", tmp_path / f"p/{n}/data/fields.csv") for n in "ab")
    folder = ResultsFolder(tmp_path / "p/results/data")
    folder.claim(first)
    for stranger in (second, Identity("simulation")):
        with pytest.raises(InputError, match=r"another study.*a/data/fields\.csv.*`name`"):
            folder.check(stranger)
    shutil.copytree(tmp_path / "p", tmp_path / "q")
    copy = ResultsFolder(tmp_path / "q/results/data")
    copy.check(first)
    copy.check(Identity("sheet", tmp_path / "q/a/data/fields.csv"))


def test_a_named_study_continues_under_another_sheet(tmp_path):
    folder = ResultsFolder(tmp_path / "results")
    folder.claim(Identity("sheet", tmp_path / "one.csv", [tmp_path / "a", tmp_path / "b"]))
    folder.check(Identity("sheet", tmp_path / "two.csv", [tmp_path / "b"]))
    with pytest.raises(InputError, match="another study"):
        folder.check(Identity("sheet", tmp_path / "two.csv", [tmp_path / "c"]))


def test_a_claim_that_cannot_tell_yet_does_not_win_the_folder(analysis, tmp_path):
    analysis.save(tmp_path)
    folder, sheet = ResultsFolder(tmp_path), tmp_path / "fields.csv"
    folder.claim(Identity("sheet", sheet))
    folder.check(Identity("sheet", sheet, checksums=[analysis.provenance["inputs"][0]["sha256"]]))
    with pytest.raises(InputError, match="another study"):
        folder.check(Identity("sheet", sheet, checksums=["other"]))


@pytest.mark.parametrize(
    "name", ["mice.csv", "correlations/mouse02/field1.nc", "correlations", "record/tables.json"]
)
def test_a_labs_own_file_is_refused_before_anything_is_written(analysis, tmp_path, name):
    fill(tmp_path, {name: "theirs"})
    with pytest.raises(InputError, match=f"needs the name {name} "):
        analysis.save(tmp_path, replace=True)
    assert snapshot(tmp_path) == {name: b"theirs"}


def test_saving_removes_what_is_gone_and_nothing_else(analysis, fewer, fit, tmp_path, quick_report):
    theirs = {"correlations/mouse01/a.txt": "a", "fit/b.txt": "b", "figures/c.pdf": "c"}
    fill(tmp_path, theirs)
    fit.save(tmp_path / "fit")
    corrnet.write_report(analysis, tmp_path, fit)
    analysis.save(tmp_path)
    Analysis.load(tmp_path).save(tmp_path)
    Fit.load(tmp_path / "fit").save(tmp_path / "fit")
    assert Fit.load(tmp_path / "fit").origin == fit.origin
    assert (tmp_path / "report.html").read_text() == PAGE
    fewer.save(tmp_path)
    left = {name for name in snapshot(tmp_path) if not name.startswith("record/")}
    assert left == {*names.TABLE_FILES, *theirs, "correlations/mouse01/field1.nc"}


def test_a_fit_with_other_settings_is_removed(analysis, tmp_path):
    corrnet.fit_models(study(), [], progress=False, min_active_trials=3).save(tmp_path / "fit")
    analysis.save(tmp_path)
    assert not (tmp_path / "fit").exists()


def test_another_study_needs_replace(analysis, other, fit, tmp_path, quick_report):
    other.save(tmp_path)
    before = snapshot(tmp_path)
    for save in (
        analysis.save,
        lambda f: fit.save(f / "fit"),
        lambda f: page.write_report(analysis, f),
    ):
        with pytest.raises(InputError, match=r"another study.*replace=True"):
            save(tmp_path)
    assert snapshot(tmp_path) == before
    analysis.save(tmp_path, replace=True)
    with pytest.raises(InputError, match="another study"):
        other.save(tmp_path)


def test_an_unfinished_folder_says_so_until_it_is_saved_whole(
    analysis, fit, tmp_path, quick_report
):
    analysis.save(tmp_path)
    corrnet.write_report(analysis, tmp_path)
    write(tmp_path, "correlations/mouse01", {"correlations/mouse01/field1.nc": "new"})
    assert "unfinished" in (tmp_path / "report.html").read_text()
    fit.save(tmp_path / "fit")
    assert "unfinished" in corrnet.write_report(analysis, tmp_path).read_text()
    for load, folder in ((Analysis.load, tmp_path), (Fit.load, tmp_path / "fit")):
        with pytest.raises(InputError, match=r"unfinished.*corrnet run"):
            load(folder)
    analysis.save(tmp_path)
    assert Analysis.load(tmp_path).provenance == analysis.provenance
    assert (tmp_path / "report.html").read_text() == PAGE and not set_aside(tmp_path)


def test_a_file_open_in_excel_is_named_before_any_change(analysis, fewer, tmp_path, monkeypatch):
    analysis.save(tmp_path)
    before, opened = snapshot(tmp_path), Path.open

    def locked(path, mode="r", *arguments, **options):
        if path == tmp_path / "verdicts.csv" and mode == "r+b":
            raise PermissionError
        return opened(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(InputError, match=r"verdicts\.csv.*close it"):
        fewer.save(tmp_path)
    with pytest.raises(InputError, match=r"verdicts\.csv.*close it"):
        write(tmp_path, "correlations/mouse01", {"correlations/mouse01/field1.nc": "new"})
    assert snapshot(tmp_path) == before


def test_an_earlier_releases_folder_is_taken_over(old, other):
    shutil.copy(old / "correlations/mouse01/field1.nc", old / "correlations/mouse01/copy.nc")
    fill(old, {"mice.csv": "edited", "report.html": PAGE, "logs/mine.log": ""})
    fill(old, {"steps/survey.json": "{}", "steps/mice/mouse01.json": "{}", "logs/test.log": ""})
    before = snapshot(old)
    with pytest.raises(InputError, match="another study"):
        other.save(old)
    loaded = Analysis.load(old)
    assert snapshot(old) == before
    loaded.save(old)
    assert set_aside(old) == {"mice.csv": b"edited"}
    assert {"fit/fit.json", "report.html"} <= set(snapshot(old))
    other.save(old, replace=True)
    assert set(set_aside(old)) == {"mice.csv", "report.html"}
    left = {name for name in snapshot(old) if not name.startswith(("record/", "set-aside/"))}
    nested = {"logs/mine.log", "correlations/mouse01/copy.nc", "correlations/mouse01/field1.nc"}
    assert left == {*names.TABLE_FILES, *nested}


def test_an_earlier_releases_folder_gains_a_correlogram_only_with_a_new_analysis(old, other):
    Analysis.load(old).save(old)
    assert not (old / "correlogram.csv").exists()
    other.save(old, replace=True)
    assert (old / "correlogram.csv").exists() and not set_aside(old)


def test_an_earlier_releases_lone_fit_is_replaced_with_the_report_that_showed_it(
    old, fit, analysis, tmp_path, quick_report
):
    lone = shutil.move(old / "fit", tmp_path / "lone")
    earlier = Fit.load(lone)
    fit.save(lone)
    assert Fit.load(lone).ranking.empty and not set_aside(lone)
    corrnet.write_report(analysis, tmp_path / "new", earlier)
    earlier.save(tmp_path / "new/fit")
    assert (tmp_path / "new/report.html").exists()
    fit.save(tmp_path / "new/fit")
    assert not (tmp_path / "new/report.html").exists()


def test_files_are_recognised_again_when_the_record_is_deleted(tmp_path):
    named = corrnet.Study.from_responses({("Müller 1", "con"): study(1).fields[0].load()})
    analysis = corrnet.analyze(named, **QUICK)
    analysis.save(tmp_path)
    shutil.rmtree(tmp_path / "record")
    analysis.save(tmp_path)
    assert not set_aside(tmp_path)


def test_a_users_file_with_the_name_of_a_newer_table_is_not_lost(old, other):
    fill(old, {"correlogram.csv": "mine"})
    other.save(old, replace=True)
    assert set_aside(old) == {"correlogram.csv": b"mine"}
