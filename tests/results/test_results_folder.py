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

import corrnet
from corrnet import Analysis, Fit, InputError
from corrnet.cli import main
from corrnet.report import page
from corrnet.results import names
from corrnet.results.manifest import MANIFEST, Manifest, files_in
from corrnet.results.ownership import Identity, places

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
    def draw(analysis, draft, fit, absent):
        ranking = {"figures/model_ranking.png": "ranking"} if fit else {}
        fill(draft, {"report.html": PAGE, "figures/mice.pdf": "mice", **ranking})

    monkeypatch.setattr(page, "draw_report", draw)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(root, part, files):
    with (manifest := Manifest(root)).drafting() as draft:
        fill(draft, files)
        manifest.put(draft, part, files_in(draft))


def sheet(path, root, *recordings, checksums=()):
    return Identity("sheet", places([path], root), places(recordings, root), list(checksums))


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def set_aside(root):
    return {name.split("/", 1)[1]: text for name, text in snapshot(root / "set-aside").items()}


def test_importing_the_folder_loads_no_heavy_library():
    code = "import sys, corrnet.results.manifest; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "pandas", "h5py"} & set(loaded)


def test_a_rerun_sets_edited_figures_aside_and_leaves_the_users_own(tmp_path, capsys):
    write(tmp_path, "report", {f"figures/{name}.pdf": "old" for name in "abcd"})
    fill(tmp_path, {"figures/a.pdf": "odd", "figures/c.pdf": "edit", "figures/mine.pdf": "mine"})
    write(tmp_path, "report", {"figures/a.pdf": "new", "figures/b.pdf": "new"})
    assert snapshot(tmp_path / "figures") == {"a.pdf": b"new", "b.pdf": b"new", "mine.pdf": b"mine"}
    assert set_aside(tmp_path) == {"figures/a.pdf": b"odd", "figures/c.pdf": b"edit"}
    assert capsys.readouterr().err.startswith("corrnet: ")


def test_parts_are_written_at_once_and_removed_without_the_users_files(tmp_path):
    mice = [f"correlations/m{n}" for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda part: write(tmp_path, part, {f"{part}/f.nc": part}), mice))
    fill(tmp_path, {"correlations/m1/notes.txt": "mine"})
    Manifest(tmp_path).remove(mice[1:])
    assert list(Manifest(tmp_path).parts) == mice[:1]
    assert set(snapshot(tmp_path / "correlations")) == {"m0/f.nc", "m1/notes.txt"}


def test_a_kill_at_any_point_is_visible_and_mended_by_a_rerun(tmp_path, monkeypatch):
    def run(root, text):
        Manifest(root).mark_unfinished()
        write(root, "tables", {"tests.csv": text, f"{text}.csv": text})
        Manifest(root).mark_finished()

    def failing(function):
        def call(*arguments, **options):
            if "lock" not in str(arguments[0]) and next(calls) >= last:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return call

    for last in itertools.count():
        run(root := tmp_path / str(last), "old")
        calls = itertools.count()
        try:
            with monkeypatch.context() as patch:
                for name in ("replace", "rename", "unlink"):
                    patch.setattr(os, name, failing(getattr(os, name)))
                run(root, "new")
            break
        except KeyboardInterrupt:
            now = snapshot(root)
        assert now.get("tests.csv") == b"old" or "UNFINISHED.txt" in now
        run(root, "third")
        assert {path.name for path in root.glob("[!.]*")} == {MANIFEST, "tests.csv", "third.csv"}
    assert last > 6


def test_another_studys_folder_is_refused_but_a_copied_project_is_itself(tmp_path):
    root, copy = tmp_path / "p/results/data", tmp_path / "q/results/data"
    first, second = (tmp_path / f"p/{name}/data/fields.csv" for name in "ab")
    Manifest(root).claim(sheet(first, root))
    for stranger in (sheet(second, root), Identity("simulation")):
        with pytest.raises(InputError, match=r"another study.*a/data/fields\.csv"):
            Manifest(root).require_owner(stranger, "")
    shutil.copytree(tmp_path / "p", tmp_path / "q")
    for path in first, tmp_path / "q/a/data/fields.csv":
        Manifest(copy).require_owner(sheet(path, copy), "")


def test_a_named_study_continues_under_another_sheet(tmp_path):
    one, two, a, b, c = (tmp_path / name for name in ("one.csv", "two.csv", *"abc"))
    first = sheet(one, tmp_path, a, b)
    assert first.is_continued_by(sheet(two, tmp_path, b))
    assert first.is_continued_by(sheet(two, tmp_path, c)) is False


def test_a_claim_that_cannot_tell_yet_does_not_win_the_folder(analysis, tmp_path):
    analysis.save(tmp_path)
    path, own = tmp_path / "fields.csv", analysis.provenance["inputs"][0]["sha256"]
    Manifest(tmp_path).claim(sheet(path, tmp_path))
    Manifest(tmp_path).require_owner(sheet(path, tmp_path, checksums=[own]), "")
    with pytest.raises(InputError, match="another study"):
        Manifest(tmp_path).require_owner(sheet(path, tmp_path, checksums=["other"]), "")


@pytest.mark.parametrize(
    "text", ["{", '{"version": 1, "study": {}, "parts": {"a": {"files": {"../x": []}}}}']
)
def test_a_damaged_manifest_is_refused(analysis, tmp_path, text):
    fill(tmp_path, {MANIFEST: text})
    with pytest.raises(InputError, match="is damaged"):
        analysis.save(tmp_path)


def test_power_does_not_replace_a_users_table(tmp_path, capsys):
    fill(tmp_path, {"power.csv": "theirs"})
    with pytest.raises(SystemExit):
        main(["power", "--output", str(tmp_path)])
    assert "needs the name power.csv" in capsys.readouterr().err
    assert snapshot(tmp_path) == {"power.csv": b"theirs"}


def test_a_report_refuses_another_studys_fit(other, fit, tmp_path):
    with pytest.raises(InputError, match="fit is of other recordings"):
        corrnet.write_report(other, tmp_path / "report", fit)
    assert not (tmp_path / "report").exists()


@pytest.mark.parametrize("name", ["mice.csv", "correlations/mouse02/field1.nc", "correlations"])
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
    left = {name for name in snapshot(tmp_path) if name != MANIFEST}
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


def test_an_unfinished_folder_is_refused_until_it_is_saved_whole(analysis, fit, tmp_path):
    analysis.save(tmp_path)
    Manifest(tmp_path).mark_unfinished()
    fit.save(tmp_path / "fit")
    for load, folder in ((Analysis.load, tmp_path), (Fit.load, tmp_path / "fit")):
        with pytest.raises(InputError, match=r"unfinished.*corrnet run"):
            load(folder)
    analysis.save(tmp_path)
    assert Analysis.load(tmp_path).provenance == analysis.provenance
    assert Fit.load(tmp_path / "fit").origin == fit.origin and not set_aside(tmp_path)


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
    assert snapshot(tmp_path) == before


def test_an_earlier_releases_results_are_set_aside_whole(old, other):
    before = snapshot(old)
    fill(old, {"notes.txt": "mine"})
    with pytest.raises(InputError, match="another study"):
        other.save(old)
    assert snapshot(old) == before | {"notes.txt": b"mine"}
    other.save(old, replace=True)
    assert set_aside(old) == before and (old / "notes.txt").exists()


def test_an_earlier_releases_results_stay_beside_a_new_report(old, quick_report):
    before = snapshot(old)
    corrnet.write_report(Analysis.load(old), old)
    assert snapshot(old).items() >= before.items()
    Analysis.load(old).save(old)
    assert not (old / "correlogram.csv").exists() and (old / "report.html").exists()


def test_a_fit_replaces_an_earlier_one_and_the_report_that_showed_it(
    old, fit, analysis, tmp_path, quick_report
):
    lone = shutil.move(old / "fit", tmp_path / "lone")
    earlier, before = Fit.load(lone), snapshot(lone)
    fit.save(lone)
    assert Fit.load(lone).ranking.empty and set_aside(lone) == before
    corrnet.write_report(analysis, tmp_path / "new", earlier)
    earlier.save(tmp_path / "new/fit")
    assert (tmp_path / "new/report.html").exists()
    fit.save(tmp_path / "new/fit")
    assert not (tmp_path / "new/report.html").exists()
