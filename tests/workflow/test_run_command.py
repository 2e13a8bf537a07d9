"""`corrnet run`: on a stand-in workflow, and on the real one from a built wheel."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from copies import share_compiled

import corrnet
from corrnet._command.progress import Progress
from corrnet._command.study import find_study
from corrnet.errors import InputError

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

SNAKEFILE = """
import sys
PYTHON, JOB = sys.executable, workflow.basedir + "/job.py"

rule all:
    input: "results/mine/report.html"

rule eppler:
    input: "read/0"

rule read:
    output: "read/{item}"
    log: "logs/{item}.log"
    shell: "{PYTHON:q} {JOB:q} {output} {log} {workflow.cores}"

checkpoint survey:
    output: touch("survey")

def reads(wildcards):
    checkpoints.survey.get()
    if config.get("seed") == 1:
        from corrnet.errors import InputError
        raise InputError("The study is too large.")
    return expand("read/{item}", item=range(6))

rule report:
    input: reads
    output: "results/mine/report.html"
    log: "logs/report.log"
    shell: "{PYTHON:q} {JOB:q} {output} {log} {workflow.cores}"
"""
JOB = """
import os, signal, sys
from pathlib import Path

output, log = map(Path, sys.argv[1:3])
mode = os.environ["MODE"]
Path("cores").write_text(sys.argv[3])
if mode == "fail" or mode == "once" and output.name == "0" and not Path("tried").exists():
    Path("tried").touch()
    log.write_text("corrnet: a.csv has 2 problems:\\n- no rate\\n- no window\\n")
    sys.exit(1)
if mode == "slow":
    signal.signal(2, lambda *_: os._exit(1))  # which ends it quietly
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    Path(f"{os.getpid()}.pid").touch()
    signal.sigtimedwait([signal.SIGUSR1], 600)
output.write_text(
    '<p class="simulated">Simulated.</p><section><p class=""><strong>SC → NC:</strong> '
    'p &lt; 0.05.</p></section><section><p class="">Evidence.</p></section>',
    encoding="utf-8",
)
"""
LAUNCH = """
import pathlib, signal, sys
from corrnet import cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in a background shell
cli.workflow_folder = lambda: pathlib.Path(sys.argv[1])
cli.main(["run", *sys.argv[2:]])
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    path = tmp_path / "Müller {1} data"
    path.mkdir()
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def start(tmp_path, folder):
    workflow = tmp_path / "stand in"
    shutil.copytree(ROOT / "workflow/profiles", workflow / "profiles")
    (workflow / "Snakefile").write_text(SNAKEFILE, encoding="utf-8")
    (workflow / "job.py").write_text(JOB, encoding="utf-8")
    Path("config.yaml").write_text("name: mine")

    def started(*arguments, mode=""):
        command = [sys.executable, "-c", LAUNCH, str(workflow), *arguments]
        environment = os.environ | {"MODE": mode}
        return subprocess.Popen(command, env=environment, start_new_session=True, **PIPES)

    return started


def ended(process, status=0):
    output, errors = process.communicate(timeout=600)
    assert process.returncode == status, output + errors
    assert "Traceback" not in errors
    return output, errors


def test_a_run_ends_with_the_answer_even_if_nothing_had_to_be_done(start):
    output, errors = ended(start())
    report = Path("results/mine/report.html")
    assert output == f"\nSimulated.\n\nSC → NC: p < 0.05.\n\nThe report is {report}\n"
    assert "settings in config.yaml" in errors and "simulated data" in errors
    assert "of 9 steps" in errors
    assert len(errors.splitlines()) < 10
    assert int(Path("cores").read_text()) > 1 or psutil.cpu_count() == 1
    again, errors = ended(start())
    assert again == output and "Nothing had to be done" in errors


def test_options_and_a_target_come_in_any_order(start):
    output, _ = ended(start("-c7", "--config", "seed=2", "eppler", "-d", "other place"))
    assert Path("other place/cores").read_text() == "7"
    assert output.startswith(f"The results of eppler are in {Path('other place/results/mine')}")


@pytest.mark.parametrize(
    ("option", "expected"), [("-np", "dry-run"), ("--list-rules", "survey"), ("--verbose", "jobid")]
)
def test_some_options_give_snakemakes_own_output(start, option, expected):
    output, errors = ended(start(option))
    assert expected in output + errors
    assert ("The report is" in output) == (option == "--verbose")


def test_a_failure_ends_with_its_cause_once(start):
    _, errors = ended(start("--keep-going", mode="fail"), 1)
    *_, first, second, last = errors.splitlines()
    assert (first, second) == ("- no rate", "- no window") and errors.count("no rate") == 1
    assert "no rate" in Path(last.partition("log is ")[2]).read_text()


def test_a_job_that_succeeds_when_tried_again_is_no_failure(start):
    assert "The report is" in ended(start("--retries", "1", mode="once"))[0]


def test_an_error_in_planning_after_a_checkpoint_is_given_plainly(start):
    _, errors = ended(start("--config", "seed=1"), 1)
    assert errors.endswith("The study is too large.\n")


@pytest.mark.parametrize(("word", "cause"), [("--colour", "--colour"), ("epler", "produce epler")])
def test_a_mistyped_word_is_named(start, word, cause):
    _, errors = ended(start(word), 1)
    assert cause in errors and len(errors.splitlines()) < 8


@pytest.mark.parametrize(("state", "cause"), [("OUT_OF_MEMORY", "memory"), ("TIMEOUT", "TIMEOUT")])
def test_a_job_that_slurm_ended_is_explained(folder, state, cause):
    message = f"SLURM-job '7' failed, SLURM status is: '{state}'."
    event = {"event": "job_error", "jobid": 1, "rule_name": "read", "log": ["read.log"]}
    (progress := Progress()).take(logging.makeLogRecord(event | {"rule_msg": message}))
    assert cause in progress.failure() and cause in Path("read.log").read_text()


@posix
@pytest.mark.parametrize("send", ["killpg", "kill"])
def test_ctrl_c_leaves_no_job_running(start, folder, send):
    process = start("--cores", "1", mode="slow")
    while not list(folder.glob("*.pid")):
        assert process.poll() is None
        time.sleep(0.05)
    jobs = [psutil.Process(int(path.stem)) for path in folder.glob("*.pid")]
    getattr(os, send)(process.pid, signal.SIGINT)
    assert "same command resumes" in ended(process, 130)[1].splitlines()[-1]
    assert not any(job.is_running() and job.status() != psutil.STATUS_ZOMBIE for job in jobs)


@posix
def test_a_run_that_is_asked_to_terminate_says_how_to_resume(start, folder):
    process = start("--cores", "1", mode="slow")
    while not (running := list(folder.glob("*.pid"))):
        assert process.poll() is None
        time.sleep(0.05)
    process.terminate()
    os.kill(int(running[0].stem), signal.SIGUSR1)  # which lets the job succeed
    assert "same command resumes" in ended(process, 130)[1].splitlines()[-1]


@pytest.mark.parametrize(
    ("saved", "typed", "expected"),
    [
        (None, {}, {"fields": "fields.csv"}),
        (None, {"fields": None}, {"fields": None}),
        ("seed: 3", {}, {"seed": "3", "fields": "fields.csv"}),
        ("synthetic: {n_mice: 3}", {}, {"synthetic": {"n_mice": "3"}}),
        ("seed: 3", {"fields": "b.csv"}, {"seed": "3", "fields": "b.csv"}),
        ("seed: 3\nfields: ./b.csv", {"fields": "b.csv"}, {"seed": "3", "fields": "b.csv"}),
        ("seed: 3\nfields: a.csv", {"fields": "b.csv"}, {"fields": "b.csv"}),
        ("synthetic: {n_mice: 3}", {"fields": "b.csv"}, {"fields": "b.csv"}),
    ],
)
def test_the_files_here_are_used_unless_they_are_another_studys(folder, saved, typed, expected):
    Path("fields.csv").touch()
    if saved:
        Path("config.yaml").write_text(saved)
    assert find_study([], typed).options == expected


def test_another_programs_settings_are_refused_with_a_remedy(folder):
    Path("config.yaml").write_text("samples: a.tsv")
    with pytest.raises(InputError, match=r"(?s)config\.yaml.*samples.*--configfile"):
        find_study([], {})


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The environment in which `corrnet` is a built wheel's."""
    site = tmp_path_factory.mktemp("wheel") / "site packages"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(site.parent)]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(site.parent.glob("*.whl"))) as archive:
        archive.extractall(site)
    share_compiled(site / "corrnet")
    return os.environ | {"PYTHONPATH": str(site)}


def test_the_wheel_runs_alone_beside_a_config_and_explains_a_failure(wheel, folder):
    def run():
        command = [sys.executable, "-c", "from corrnet.cli import main; main()", "run"]
        return subprocess.Popen(command, env=wheel, **PIPES)

    where = "from corrnet.cli import workflow_folder; print(workflow_folder())"
    found = subprocess.check_output([sys.executable, "-c", where], env=wheel, text=True)
    assert found.startswith(wheel["PYTHONPATH"])

    study = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, n_neurons=15, days=[1, 3])
    sheet = corrnet.write_study(study, Path("data"))
    Path("config.yaml").write_text(
        f"fields: {sheet.as_posix()}\nname: mine\nmodels: []\nrobustness: false\n"
        "n_resamples: 10\nn_halvings: 2\n",
        encoding="utf-8",
    )
    recording = next(Path("data").rglob("*.nc"))
    whole = recording.read_bytes()
    recording.write_bytes(whole[:100])
    _, errors = ended(run(), 1)
    assert errors.count("cannot be read") == 1 and len(errors.splitlines()) < 10
    log = Path(errors.rpartition("log is ")[2].strip())
    assert recording.name in log.read_text(encoding="utf-8")

    recording.write_bytes(whole)
    for line in (process := run()).stderr:
        if "correlate" in line:
            break
    process.kill()
    process.communicate(timeout=60)  # which ends once no job holds the pipes
    assert not Path("results/mine/tests.csv").exists()
    output, errors = ended(run())
    assert "45 neurons in 3 fields of 3 mice" in " ".join(output.split())
    assert output.endswith(f"The report is {Path('results/mine/report.html')}\n")
    assert len(errors.splitlines()) < 20 and not Path("results/demo").exists()
