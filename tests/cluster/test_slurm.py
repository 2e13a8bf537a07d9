"""The workflow on a real SLURM, from a read-only install and with nothing compiled yet."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrnet

pytestmark = pytest.mark.skipif(
    "CORRNET_TEST_CLUSTER" not in os.environ, reason="`make test-cluster` starts the cluster"
)

RUN = [str(Path(sys.executable).with_name("corrnet")), "run"]
# This cluster keeps no accounts, and its jobs start at once.
SLURM = [
    *("--slurm", "--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]
SETTINGS = ["--config", "fields=study/fields.csv", "n_resamples=8", "n_halvings=2"]
SETTINGS += ["models=[linear]", "fit_effort=0.5"]
WATCH = """
import os, sys

def note(event, arguments):
    if event == "open" and str(arguments[0]).endswith((".npy", "trials.csv")):
        with open({log!r}, "a") as file:
            print(os.environ.get("SLURM_JOB_ID", "submitter"), file=file)

sys.addaudithook(note)
"""


def submitted(states="all"):
    """The (id, rule and wildcards, megabytes, time limit) of each job, oldest first."""
    command = ["squeue", "--noheader", "--sort=i", "--format=%i %k %m %l", f"--states={states}"]
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()]


def megabytes(job):
    return int(job[2].removesuffix("M"))


def write_traces(study, folder):
    """Each day as raw traces, in which a trial is two frames, with its table of trials."""
    folder.mkdir()
    rows = []
    for mouse, field in study:
        for day, responses in study[mouse, field].responses.groupby("day"):
            values = responses.values[0].swapaxes(1, 2)
            np.save(folder / f"{mouse}-{day:g}.npy", values.reshape(len(values), -1).repeat(2, 1))
            rows.append(
                {"mouse": mouse, "field": field, "day": day, "path": f"{mouse}-{day:g}.npy"}
            )
    start = 2 * np.arange(values[0].size)
    trials = {
        "stimulus": start // 2 % values.shape[2],
        "start_frame": start,
        "stop_frame": start + 2,
    }
    pd.DataFrame(trials).to_csv(folder / "trials.csv", index=False)
    options = {"trials": "trials.csv", "match": "aligned", "axes": "neuron time", "first_frame": 0}
    pd.DataFrame(rows).assign(**options).to_csv(folder / "fields.csv", index=False)


def watching(folder):
    """An environment in which Python notes the SLURM job of each process that opens the traces."""
    (folder / "watch").mkdir()
    (folder / "watch/sitecustomize.py").write_text(WATCH.format(log=str(folder / "opened")))
    return os.environ | {"PYTHONPATH": str(folder / "watch")}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The folder of a cluster run, and the job that was cancelled in it."""
    folder = tmp_path_factory.mktemp("cluster")
    study = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, n_neurons=40, days=[1, 3, 5])
    write_traces(study, folder / "study")
    command = [*RUN, *SLURM, *SETTINGS, "name=cluster"]
    with subprocess.Popen(command, cwd=folder, env=watching(folder)) as process:
        try:
            while not (running := submitted("running")):
                assert process.poll() is None
                time.sleep(0.2)
            subprocess.run(["scancel", running[0][0]], check=True)
            assert process.wait(timeout=1500) == 0
        finally:
            process.kill()
    return folder, running[0]


def test_results_equal_a_local_runs(run):
    folder, _ = run
    subprocess.run([*RUN, "--cores", "2", *SETTINGS, "name=local"], cwd=folder, check=True)
    for name in ("tests.csv", "mice.csv", "verdicts.csv", "exclusions.csv", "fit/ranking.csv"):
        cluster, local = (folder / "results" / where / name for where in ("cluster", "local"))
        assert cluster.read_bytes() == local.read_bytes()
    assert (folder / "results/cluster/report.html").is_file()


def test_a_cancelled_job_is_retried_with_more_memory_and_time(run):
    _, cancelled = run
    first, second = (job for job in submitted() if job[1] == cancelled[1])
    assert submitted("cancelled") == [first]
    assert megabytes(second) == pytest.approx(1.5 * megabytes(first), abs=2)
    assert second[3] != first[3]


def test_a_mouse_takes_four_submissions(run):
    pooled_steps = 7  # the pairs twice, the tests, the model, the ranking, the figures, the report
    assert len(submitted("completed")) == 3 * 4 + pooled_steps


def test_only_the_clusters_jobs_open_the_traces(run):
    readers = set((run[0] / "opened").read_text().split())
    assert len(readers) >= 3 and "submitter" not in readers


def test_the_install_was_read_only_and_kernels_went_to_the_users_cache(run):
    assert not os.access(Path(corrnet.__file__).parent, os.W_OK)
    assert list(Path.home().glob("numba/*/*.nbc"))
