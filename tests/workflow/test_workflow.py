"""The workflow as users run it, on a copy of the package so that its code can be edited.

Runs are slow, so the tests share one project and follow its history in order.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from copies import share_compiled
from corrnet.workflow.graph import Graph, Job
from corrnet.workflow.reading import Inputs, read_run

import corrnet
from corrnet.workflow.steps import STEPS

ROOT = Path(__file__).parents[2]
OPTIONS = {"n_resamples": 8, "n_halvings": 2, "min_pairs": 5, "seed": 3, "models": []}
LAST = {"run_tests": 1, "report": 1}
SUMMARIES = {"summarize_mouse": 3, "robustness": 3, "pool_pairs": 2}
NO_CACHES = shutil.ignore_patterns("__pycache__")
SHORTCUTS = {
    # Every experiment still runs. What they find at their own size is tested in tests/papers.
    "papers/prism/scans.py": 'HOLD_FEATURES["quick"], STEP = 16, 0.2\n',
    # The first report draws every figure, so a later one need not.
    "plot/catalog.py": """
if sections := __import__("os").environ.get("ONLY_SECTIONS"):
    FIGURES = tuple(entry for entry in FIGURES if entry.section in sections.split())
""",
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name in ("corrnet", "workflow", "profiles"):
            shutil.copytree(ROOT / name, folder / name, ignore=NO_CACHES)
        share_compiled(folder / "corrnet")
        for name, text in SHORTCUTS.items():
            with (folder / "corrnet" / name).open("a") as module:
                module.write(text)
        shutil.copy(ROOT / "Snakefile", folder)
        design = {"n_mice": 4, "fields_per_mouse": 1, "n_neurons": 24, "days": [1, 3, 5]}
        self.sheet = corrnet.write_study(corrnet.synthetic.study(**design), folder / "{a}/my data")
        self.lines = self.sheet.read_text().replace("\nmouse01,", "\n=m {1} $x/..,").splitlines()
        self.use_mice(1, 2, 3)

    def use_mice(self, *numbers):
        self.sheet.write_text("\n".join(self.lines[number] for number in (0, *numbers)))

    def start(self, *arguments, cores=2, **settings):
        config = OPTIONS | {"fields": "{a}/my data/fields.csv"} | settings
        command = [sys.executable, "-m", "snakemake", *arguments, "--cores", str(cores), "--config"]
        return subprocess.Popen(
            command + [f"{key}={value}" for key, value in config.items()],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **settings):
        """How many jobs of each rule ran, or would run."""
        process = self.start(*arguments, **settings)
        self.output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, self.output
        rules = re.findall(r"^(?:local)?(?:rule|checkpoint) (\S+):", self.output, re.MULTILINE)
        return {rule: count for rule, count in Counter(rules).items() if rule in STEPS}

    def refusal(self, *arguments, **settings):
        process = self.start(*arguments, **settings)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 1 and "Traceback" not in output, output
        return output

    def result(self, name=""):
        return self.folder / "results/my_data" / name

    def files(self):
        return {path: path.stat().st_mtime_ns for path in (self.folder / "results").rglob("*")}

    @contextmanager
    def edited(self, name, change):
        path = self.folder / "corrnet" / name
        text = path.read_text()
        path.write_text(change(text))
        try:
            yield
        finally:
            path.write_text(text)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("workflow"))


def test_a_dry_run_writes_nothing_and_opens_no_recording(project):
    path = project.sheet.parent / "mouse02/field1.nc"
    content = path.read_bytes()
    path.write_bytes(b"damaged")
    assert project.run("--dry-run") == {"read": 3, "survey": 1}
    assert not (project.folder / "results").exists()

    assert "field1.nc" in project.refusal()
    causes = [log.read_text() for log in project.result("logs/read/mouse02").iterdir()]
    assert causes[0].startswith("corrnet: ") and "field1.nc" in causes[0]
    path.write_bytes(content)


def test_it_gives_the_librarys_numbers_and_a_report(project):
    project.run()
    expected = corrnet.analyze(corrnet.read_study(project.sheet), progress=False, **OPTIONS)
    loaded = corrnet.Analysis.load(project.result())
    pd.testing.assert_frame_equal(loaded.tests, expected.tests, check_exact=True, check_dtype=False)
    assert "simulated" in project.result("report.html").read_text().lower()


def test_jobs_share_workers(project):
    record = "\nprint('Started', flush=True, file=__import__('sys').stderr)\n"
    with project.edited("workflow/jobs.py", lambda text: text + record):
        ran = project.run("correlations", cores=1, name="other")
    shutil.rmtree(project.folder / "results/other")
    assert sum(ran.values()) == 7 and project.output.count("Started\n") == 1


def test_a_second_run_does_nothing_even_on_other_cores_and_without_snakemakes_memory(project):
    project.run("--report", "run.zip")
    names = {Path(name).name for name in ZipFile(project.folder / "run.zip").namelist()}
    assert {"tests.csv", *(path.name for path in project.result("figures").glob("*.png"))} <= names
    before = project.files()
    shutil.rmtree(project.folder / ".snakemake")
    assert project.run(cores=1) == {} and project.files() == before


def test_a_changed_setting_reruns_what_it_affects(project):
    assert project.run("--dry-run", bins=4) == SUMMARIES | LAST
    changed = project.run("results/my_data/tests.csv", "--dry-run", max_lag=1)
    assert changed == {"summarize_mouse": 3, "robustness": 3, "run_tests": 1}


def test_every_setting_reaches_the_tables_key_unless_it_is_declared_irrelevant(project):
    with chdir(project.folder):
        settings, code = read_run(project.result())
        fields = Inputs(settings, code).fields()
        graph, job = Graph(settings, code, fields), Job("run_tests")
        for name in set(corrnet.Settings.model_fields) - STEPS[job.rule].settings:
            assert name in graph.sources(job)["settings"]
        other = Graph(settings.model_copy(update={"center": "mean"}), code, fields)
        assert all(graph.key(each) != other.key(each) for each in graph.with_needs(job))


def test_a_new_setting_reaches_every_job_with_no_edit_of_the_workflow(project):
    def add(text):
        return text.replace("    max_lag: int", "    novelty: int = 0\n    max_lag: int")

    code = "from corrnet import Settings; from corrnet.workflow.steps import *; "
    code += "print(*(rule for rule in STEPS if 'novelty' not in relevant(rule, Settings())))"
    with project.edited("settings.py", add):
        unreached = subprocess.check_output([sys.executable, "-c", code], cwd=project.folder)
    assert unreached.split() == [b"experiment"]  # which takes nothing of a study


@pytest.mark.parametrize(
    ("module", "expected"),
    [("report/page.html", {"report": 1}), ("stats/_means.py", {"read": 3, "survey": 1})],
)
def test_changed_code_reruns_what_could_use_it(project, module, expected):
    with project.edited(module, lambda text: text + "\n"):
        assert project.run("--dry-run") == expected


def test_an_input_replaced_by_an_older_file_is_noticed(project):
    path = project.sheet.parent / "mouse02/field1.nc"
    before = path.stat()
    os.utime(path, ns=(0, 0))
    assert project.run("--dry-run") == {"read": 1, "survey": 1}
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_deleted_result_is_made_again(project):
    path = project.result("figures/drift.pdf")
    aside = path.rename(project.folder / "aside")
    assert project.run("--dry-run") == {"report": 1}
    aside.rename(path)


def test_mistakes_stop_the_run_before_anything_changes(project):
    before = project.files()
    assert "Did you mean `n_resamples`?" in project.refusal(n_resampels=3)
    assert "and `memory_limit` is 0.1 GiB" in project.refusal(memory_limit=0.1)
    design = {"n_mice": 1, "fields_per_mouse": 1, "n_neurons": 5}
    corrnet.write_study(corrnet.synthetic.study(seed=1, **design), project.folder / "b/my data")
    assert "`name`" in project.refusal(fields="b/my data/fields.csv")
    assert project.files() == before


def test_a_killed_rerun_says_so_and_resumes(project):
    path = project.result("correlations/mouse02/field1.nc")
    before = path.stat().st_mtime_ns
    process = project.start("correlations", n_resamples=6, memory_limit=0.8)
    for line in process.stdout:
        assert not re.match(r"Execute [2-9] jobs", line)  # two would not fit in that memory
        if path.stat().st_mtime_ns != before:
            break
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    with pytest.raises(corrnet.InputError, match="finish"):
        corrnet.Analysis.load(project.result())
    assert "finish" in project.result("report.html").read_text().lower()[:6000]
    assert project.run("--dry-run", n_resamples=6).get("correlate", 0) < 3


def test_a_rerun_keeps_the_users_figures_and_adds_the_fit_and_a_paper(project, monkeypatch):
    monkeypatch.setenv("ONLY_SECTIONS", "answer drift models")
    project.result("figures/mine.svg").write_text("mine")
    project.result("figures/drift.pdf").write_text("edited")
    project.run("all", "prism", models=["linear"], fit_effort=0.5, robustness=False)
    assert project.result("figures/mine.svg").read_text() == "mine"
    assert project.result("figures/drift.pdf").read_bytes().startswith(b"%PDF")
    assert [path.read_text() for path in project.result("set-aside").rglob("*.pdf")] == ["edited"]
    assert set(corrnet.Fit.load(project.result("fit")).ranking["model"]) == {"linear"}
    assert len(pd.read_csv(project.result("papers/prism-quick/claims.csv"))) > 5


def test_one_mouse_for_another_reruns_only_that_mouse_and_leaves_nothing_of_the_old(project):
    shutil.rmtree(project.folder / ".snakemake")
    before = pd.read_csv(project.result("mice.csv")).query("mouse != 'mouse03'")
    project.use_mice(1, 2, 4)
    own = dict.fromkeys(("read", "survey", "correlate", "summarize_mouse", "run_tests"), 1)
    assert project.run("tables", robustness=False) == own | {"pool_pairs": 2}
    after = pd.read_csv(project.result("mice.csv")).query("mouse != 'mouse04'")
    after, before = (table.reset_index(drop=True) for table in (after, before))
    pd.testing.assert_frame_equal(after, before, check_exact=True)
    left = [
        path.relative_to(project.result()).as_posix()
        for path in project.files()
        if project.result() in path.parents
    ]
    stale = "mouse03", "fit/", "papers/prism", "report.html", "drift.png"
    assert [path for path in left if any(name in path for name in stale)] == []
    assert len(json.loads(project.result("provenance.json").read_text())["inputs"]) == 3
