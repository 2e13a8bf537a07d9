"""The workflow as users run it. Each test has its own copy of one finished project."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import psutil
import pytest
import xarray as xr
from copies import share_compiled

import corrnet
from corrnet.workflow.keys import IRRELEVANT, relevant

ROOT = Path(__file__).parents[2]
OPTIONS = {"n_resamples": 8, "n_halvings": 2, "min_pairs": 5, "seed": 3, "models": []}
SUMMARIES = {"summarize_mouse": 3, "robustness": 3, "pool_pairs": 2}
NO_CACHES = shutil.ignore_patterns("__pycache__")
SHORTCUTS = {
    # Every experiment still runs. What they find at their own size is tested in tests/papers.
    "papers/prism/scans.py": 'HOLD_FEATURES["quick"], STEP = 16, 0.2\n',
    "plot/catalog.py": 'FIGURES = [x for x in FIGURES if x.name in ("correlogram", "drift")]\n',
}
OWN_MODEL = """
from pathlib import Path
from corrnet.models.linear import Linear
with Path("loaded").open("a") as file:
    file.write(Path("data.txt").read_text())
class Mine(Linear):
    name = "mine"
"""


class Project:
    """A working folder. `home` has the recordings, and a package whose code may be edited."""

    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.sheet = folder / "{a}/my data/fields.csv"
        self.sheet.parent.mkdir(parents=True, exist_ok=True)

    def use_mice(self, *numbers, recordings=None):
        recordings = recordings or self.home / "{b} recordings"
        table = pd.read_csv(recordings / "fields.csv").replace({"mouse01": "=m {1} $x/.."})
        table["path"] = [recordings / path for path in table["path"]]
        table.iloc[[number - 1 for number in numbers]].to_csv(self.sheet, index=False)

    def start(self, *arguments, cores=2, **settings):
        config = OPTIONS | {"fields": "{a}/my data/fields.csv"} | settings
        command = [sys.executable, "-m", "snakemake", *arguments, "--cores", str(cores)]
        command += ["--snakefile", self.home / "Snakefile", "--config"]
        return subprocess.Popen(
            command + [f"{key}={value}" for key, value in config.items()],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.home)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **settings):
        """How many jobs of each rule ran, or would run."""
        process = self.start(*arguments, **settings)
        self.output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, self.output[-1500:]
        rules = re.findall(r"^(?:local)?(?:rule|checkpoint) (\S+):", self.output, re.MULTILINE)
        return {
            rule: count for rule, count in Counter(rules).items() if rule in (*IRRELEVANT, "figure")
        }

    def refusal(self, *arguments, **settings):
        process = self.start(*arguments, **settings)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 1 and "Traceback" not in output, output[-1500:]
        return output

    def result(self, name=""):
        return self.folder / "results/my_data" / name

    def files(self):
        paths = (self.folder / "results").rglob("[!.]*")
        # The manifest notes where a copy now is.
        files = (path for path in paths if path.is_file() and "manifest" not in path.name)
        return {path: path.stat().st_mtime_ns for path in files}

    @contextmanager
    def edited(self, name, change):
        path = self.home / "corrnet" / name
        text = path.read_text()
        path.write_text(change(text))
        try:
            yield
        finally:
            path.write_text(text)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("workflow")
    for name in ("corrnet", "workflow", "profiles"):
        shutil.copytree(ROOT / name, home / name, ignore=NO_CACHES)
    share_compiled(home / "corrnet")
    for name, text in SHORTCUTS.items():
        with (home / "corrnet" / name).open("a") as module:
            module.write(text)
    shutil.copy(ROOT / "Snakefile", home)
    design = {"n_mice": 4, "fields_per_mouse": 1, "n_neurons": 24, "days": [1, 3, 5]}
    corrnet.write_study(corrnet.synthetic.study(**design), home / "{b} recordings")
    (project := Project(home, home / "first")).use_mice(1, 2, 3)
    record = "\nprint('Started', flush=True, file=__import__('sys').stderr)\n"
    with (home / "corrnet/workflow/steps.py").open("a") as module:
        module.write(record)
    project.jobs = project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy without Snakemake's own memory."""
    shutil.copytree(finished.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))
    return Project(finished.home, tmp_path / "copy")


@pytest.fixture
def own_recordings(project):
    shutil.rmtree(project.result())
    folder = shutil.copytree(project.home / "{b} recordings", project.folder / "recordings")
    project.use_mice(1, 2, 3, recordings=folder)
    return folder


def test_it_gives_the_librarys_numbers_and_a_report_from_few_processes(finished):
    study = corrnet.read_study(finished.sheet)
    expected = corrnet.analyze(study, progress=False, **OPTIONS)
    loaded = corrnet.Analysis.load(finished.result())
    pd.testing.assert_frame_equal(loaded.tests, expected.tests, check_exact=True, check_dtype=False)
    assert "simulated" in finished.result("report.html").read_text().lower()
    assert sum(finished.jobs.values()) == 20 and finished.output.count("Started\n") <= 3


def test_a_dry_run_writes_nothing_and_opens_no_recording(project, own_recordings):
    (own_recordings / "mouse02/field1.nc").write_bytes(b"damaged")
    assert project.run("--dry-run").items() >= {"read": 3, "correlate": 3, "report": 1}.items()
    assert not project.result().exists()
    assert "field1.nc" in project.refusal()
    assert re.match("corrnet: .*field1.nc", project.result("logs/read/mouse02.log").read_text())


def test_a_second_run_does_nothing_even_on_other_cores_and_without_snakemakes_memory(project):
    before = project.files()
    assert project.run(cores=1) == {} and project.files() == before


def test_a_changed_setting_reruns_what_it_affects_even_for_one_file(project):
    assert project.run("tables", "--dry-run", bins=4) == SUMMARIES | {"run_tests": 1}
    changed = project.run("results/my_data/tests.csv", "--dry-run", max_lag=1)
    assert changed == {"summarize_mouse": 3, "robustness": 3, "run_tests": 1}


def test_a_rule_reads_no_setting_that_a_later_one_ignores():
    def reads(rule):
        return set(relevant(rule, corrnet.Settings()))

    assert reads("read") <= reads("survey") <= reads("run_tests")
    assert reads("correlate") <= reads("summarize_mouse") & reads("pool_pairs")
    assert reads("summarize_mouse") <= reads("robustness") <= reads("run_tests")
    assert reads("robustness") | reads("rank_models") <= reads("report")


def test_a_new_setting_reaches_every_job_with_no_edit_of_the_workflow(project):
    def add(text):
        return text.replace("    max_lag: int", "    novelty: int = 0\n    max_lag: int")

    code = "from corrnet import Settings; from corrnet.workflow.keys import *; "
    code += "print(*(rule for rule in IRRELEVANT if 'novelty' not in relevant(rule, Settings())))"
    with project.edited("settings.py", add):
        unreached = subprocess.check_output([sys.executable, "-c", code], cwd=project.home)
    assert unreached.split() == [b"experiment"]  # which takes nothing of a study


@pytest.mark.parametrize(
    ("module", "first"), [("report/page.html", "draw"), ("stats/_means.py", "read")]
)
def test_changed_code_reruns_what_could_use_it(project, module, first):
    with project.edited(module, lambda text: text + "\n"):
        assert next(iter(project.run("--dry-run"))) == first


def test_recordings_of_one_size_and_time_that_swap_names_are_read_again(project, own_recordings):
    first, second = (own_recordings / f"mouse0{number}/field1.nc" for number in "23")
    assert first.stat().st_size == second.stat().st_size
    for path in first, second:
        os.utime(path, (10**9, 10**9))
    project.run("correlations")
    before = corrnet.load_correlations(project.result("correlations/mouse02/field1.nc")).load()
    spare = first.rename(own_recordings / "spare")
    second.rename(first), spare.rename(second)
    assert project.run("correlations") == {"read": 2, "survey": 1, "correlate": 2}
    after = corrnet.load_correlations(project.result("correlations/mouse03/field1.nc"))
    assert abs(after.noise - before.noise).mean() < abs(before.noise).mean() / 3


def test_an_edited_result_is_set_aside_and_enters_no_table(project):
    path, table = project.result("correlations/mouse02/field1.nc"), project.result("mice.csv")
    expected = table.read_bytes()
    edited = xr.load_dataset(path)
    edited.assign(noise=edited.noise + 0.2).to_netcdf(path)
    project.result("figures/drift.pdf").write_text("edited")
    project.result("figures/mine.svg").write_text("mine")
    before = project.files()
    project.run("--dry-run")
    assert "would set them aside" in project.output and project.files() == before
    assert "Move them away" in project.refusal("--delete-all-output")
    assert project.run(cores=1)["correlate"] == 1 and table.read_bytes() == expected
    aside = {path.name for path in project.result("set-aside").rglob("*.*")}
    assert aside == {"field1.nc", "drift.pdf"} and project.result("figures/mine.svg").exists()


def test_a_deleted_table_is_made_again_and_the_report_stays(project):
    project.result("mice.csv").unlink()
    assert project.run("tables") == {"run_tests": 1}
    assert project.result("report.html").exists() and project.result("figures/drift.png").exists()


def test_what_no_longer_belongs_is_removed_with_a_word(project):
    project.run("--until", "survey", seed=4, min_active_trials=7)
    assert corrnet.Analysis.load(project.result()).settings.seed == 3
    project.run("--until", "correlate", seed=4)
    assert re.search("removed what no longer belongs.*report.html.*tests.csv", project.output)
    assert not project.result("tests.csv").exists()


def test_mistakes_stop_the_run_before_anything_changes(project):
    project.result("fit").mkdir(), project.result("fit/ranking.csv").write_text("mine")
    before = project.files()
    assert "Did you mean `n_resamples`?" in project.refusal(n_resampels=3)
    assert "and `memory_limit` is 0.1 GiB" in project.refusal(memory_limit=0.1)
    assert "needs the name fit/ranking.csv" in project.refusal(models=["linear"])
    design = {"n_mice": 1, "fields_per_mouse": 1, "n_neurons": 5}
    corrnet.write_study(corrnet.synthetic.study(seed=1, **design), project.folder / "b/my data")
    assert "`name`" in project.refusal(fields="b/my data/fields.csv")
    assert project.files() == before


def test_a_second_run_is_refused_and_a_killed_one_leaves_nothing_running_and_resumes(project):
    process = project.start(n_resamples=6, memory_limit=0.8)
    for line in process.stdout:
        if "rule pool_pairs" in line:
            break
    process.send_signal(signal.SIGSTOP)
    assert "another run is writing" in project.refusal(n_resamples=6)
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.communicate()  # which ends once no worker holds the pipe
    assert workers
    with pytest.raises(corrnet.InputError, match="finish"):
        corrnet.Analysis.load(project.result())
    project.result(".partial-left").mkdir()
    assert "correlate" not in project.run("tables", n_resamples=6)
    assert corrnet.Analysis.load(project.result()).settings.n_resamples == 6
    assert not list(project.result().rglob(".partial-*"))


def test_a_users_model_always_runs_again_and_a_paper_is_added(project):
    (project.folder / "mine.py").write_text(OWN_MODEL)
    options = {"models": ["mine.py:Mine"], "fit_effort": 0.5}
    for text, targets in ("a", ["fit", "prism"]), ("b", ["fit"]):
        (project.folder / "data.txt").write_text(text)
        jobs = project.run(*targets, **options)
    assert jobs == {"simulate_model": 1, "rank_models": 1}
    assert (project.folder / "loaded").read_text() == "ab"
    assert set(corrnet.Fit.load(project.result("fit")).ranking["model"]) == {"mine"}
    assert len(pd.read_csv(project.result("papers/prism-quick/claims.csv"))) > 5
    assert list(project.result("papers/prism-quick").glob("*.pdf"))


def test_one_mouse_for_another_reruns_only_that_mouse_and_leaves_nothing_of_the_old(project):
    before = pd.read_csv(project.result("mice.csv")).query("mouse != 'mouse03'")
    project.use_mice(1, 2, 4)
    own = "read", "survey", "correlate", "summarize_mouse", "robustness", "run_tests"
    assert project.run("tables") == dict.fromkeys(own, 1) | {"pool_pairs": 2}
    after = pd.read_csv(project.result("mice.csv")).query("mouse != 'mouse04'")
    after, before = (table.reset_index(drop=True) for table in (after, before))
    pd.testing.assert_frame_equal(after, before, check_exact=True)
    left = [path.relative_to(project.folder).as_posix() for path in project.files()]
    assert [path for path in left if re.search(r"mouse03|report\.html|drift\.png", path)] == []
    assert len(json.loads(project.result("provenance.json").read_text())["inputs"]) == 3


def test_snakemakes_own_options_see_the_results(finished, project):
    shutil.copytree(finished.folder / ".snakemake", project.folder / ".snakemake")
    results = ["tests.csv", "correlations/mouse02/field1.nc", "figures/drift.pdf", "report.html"]
    project.run("--summary")
    assert all(re.search(f"{name}\t.*\tok\tno update", project.output) for name in results), (
        project.output
    )
    project.run("--dag", "dot")
    assert all(f'label = "{rule}' in project.output for rule in ("read", "correlate", "figure"))
    forced = project.run("tables", "--dry-run", "--forcerun", "pool_pairs")
    assert forced == {"pool_pairs": 2, "run_tests": 1}
    project.run("--report", "run.zip")
    names = {Path(name).name for name in ZipFile(project.folder / "run.zip").namelist()}
    assert {"tests.csv", "drift.png", "report.html"} <= names
    project.result("figures/mine.svg").write_text("mine")
    project.run("--delete-all-output")
    assert not any(project.result(name).exists() for name in results)
    assert project.result("figures/mine.svg").exists()
    assert project.run("results/my_data/correlations/mouse02/field1.nc")["correlate"] == 1


def test_an_earlier_releases_results_are_set_aside_whole(project):
    for name in "corrnet-manifest.json", "steps/survey.json":
        project.result(name).unlink()
    project.result("notes.txt").write_text("mine")
    project.run("correlations")
    [aside] = project.result("set-aside").iterdir()
    assert len(corrnet.Analysis.load(aside).pairs("mouse02", "field1"))
    assert (aside / "report.html").exists() and project.result("notes.txt").exists()


def test_editing_a_level_reruns_only_the_comparison(project):
    table = pd.read_csv(project.sheet).assign(mouse="m", field=["a", "b", "c"])
    for areas in ["V1", "LM", "V1"], ["V1", "LM", "LM"]:
        table.assign(area=areas).to_csv(project.sheet, index=False)
        jobs = project.run("tables", compare="area", robustness=False, name="areas")
    assert jobs == {"survey": 1, "robustness": 1, "run_tests": 1}
