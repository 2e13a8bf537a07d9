"""The workflow as users run it, on a copy of the package so that its code can be edited."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import corrnet

ROOT = Path(__file__).parents[1]
OPTIONS = {"n_resamples": 8, "n_halvings": 2, "models": []}


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name in ("src", "workflow", "profiles"):
            shutil.copytree(ROOT / name, folder / name, symlinks=True)
        shutil.copy(ROOT / "Snakefile", folder)
        design = {"n_mice": 4, "fields_per_mouse": 1, "n_neurons": 30, "days": [1, 3, 5]}
        self.sheet = corrnet.write_study(corrnet.synthetic.study(**design), folder / "my data")
        self.lines = self.sheet.read_text().replace("\nmouse01,", "\n=m {1} $x/..,").splitlines()
        self.use_mice(3)

    def use_mice(self, count):
        self.sheet.write_text("\n".join(self.lines[: count + 1]))

    def start(self, *arguments, cores=2, **settings):
        config = OPTIONS | {"fields": "my data/fields.csv"} | settings
        command = [sys.executable, "-m", "snakemake", "--cores", str(cores), *arguments, "--config"]
        return subprocess.Popen(
            command + [f"{key}={value}" for key, value in config.items()],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder / "src")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **settings):
        """How many jobs of each rule ran, or would run."""
        process = self.start(*arguments, **settings)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, output
        rules = Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))
        return {rule: count for rule, count in rules.items() if rule not in ("all", "default")}

    def result(self, name, study="my_data"):
        return self.folder / "results" / study / name


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workflow"))
    project.run()
    return project


LAST = {"test": 1, "figures": 1, "report": 1}


def test_it_gives_the_librarys_numbers_and_a_report(project):
    expected = corrnet.analyze(corrnet.read_study(project.sheet), progress=False, **OPTIONS)
    loaded = corrnet.Analysis.load(project.result(""))
    pd.testing.assert_frame_equal(loaded.tests, expected.tests, check_exact=True, check_dtype=False)
    assert "simulated" in project.result("report.html").read_text().lower()


def test_a_second_run_on_other_cores_does_nothing(project):
    assert project.run(cores=1) == {}


def test_a_killed_run_resumes_and_one_core_gives_the_same_numbers(project):
    process = project.start("--until", "test", cores=1, name="killed")
    for line in process.stdout:
        if "rule summarize_mouse" in line:
            break
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert project.run("--until", "test", cores=1, name="killed").get("correlate", 0) < 3
    for name in ("tests.csv", "mice.csv"):
        assert project.result(name, "killed").read_bytes() == project.result(name).read_bytes()


def test_a_changed_setting_reruns_what_it_affects(project):
    assert project.run("--dry-run", max_lag=1) == {"summarize_mouse": 3} | LAST
    assert project.run("--dry-run", bins=4) == {"summarize_mouse": 3, "vary": 3, "pool": 2} | LAST
    assert project.run("--dry-run", pair_label="cell_type") == {"vary": 3} | LAST
    assert project.run("--dry-run", center="mean")["correlate"] == 3


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("report/page.html", {"report": 1}),
        ("stats/inference.py", LAST),
        ("stats/draws.py", {"summarize_mouse": 3, "vary": 3, "pool": 2} | LAST),
        ("stats/pearson.py", {"correlate": 3, "summarize_mouse": 3, "vary": 3, "pool": 2} | LAST),
    ],
)
def test_changed_code_reruns_what_it_affects(project, module, expected):
    path = project.folder / "src/corrnet" / module
    backup = shutil.copy2(path, project.folder / "backup")
    path.write_text(path.read_text() + "\n")
    try:
        assert project.run("--dry-run") == expected
    finally:
        shutil.copy2(backup, path)


def test_an_input_replaced_by_an_older_file_is_noticed(project):
    path = project.sheet.parent / "mouse02/field1.nc"
    before = path.stat()
    os.utime(path, ns=(0, 0))
    try:
        assert project.run("--dry-run")["correlate"] == 1
    finally:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_mistyped_setting_stops_at_once_without_a_traceback(project):
    process = project.start(n_resampels=3)
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert "Did you mean `n_resamples`?" in output
    assert "Traceback" not in output


def test_a_study_that_cannot_fit_stops_before_the_first_job(project):
    process = project.start(memory_limit=0.1, name="large")
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert re.search(r"needs about 0.\d GiB of memory, and `memory_limit` is 0.1 GiB", output)
    assert "Traceback" not in output
    assert not project.result("correlations", "large").exists()


def test_local_jobs_take_turns_if_they_do_not_fit_together(project):
    output = project.start("--until", "correlate", memory_limit=0.8, name="turns").communicate()[0]
    assert re.findall(r"^Execute (\d+) jobs", output, re.MULTILINE) == ["1"] * 3
    assert project.run("--dry-run", memory_limit=1) == {}


def test_snakemakes_own_report_holds_the_results(project):
    project.run("--report", "run.zip")
    names = {Path(name).name for name in ZipFile(project.folder / "run.zip").namelist()}
    assert {"tests.csv", *(path.name for path in project.result("figures").glob("*.png"))} <= names


def test_a_new_mouse_reruns_that_mouse_and_the_pooled_steps(project):
    before = pd.read_csv(project.result("mice.csv"))
    project.use_mice(4)
    expected = {"correlate": 1, "summarize_mouse": 1, "vary": 1, "pool": 2, "test": 1}
    assert project.run("--until", "test") == expected
    after = pd.read_csv(project.result("mice.csv")).query("mouse != 'mouse04'")
    pd.testing.assert_frame_equal(after.reset_index(drop=True), before, check_exact=True)
