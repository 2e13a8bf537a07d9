"""The workers of a local run, with stand-in jobs that are named after what they do."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from corrnet import InputError
from corrnet.workflow.workers import Job, Workers

linux = pytest.mark.skipif(sys.platform != "linux", reason="forks, or reads the peak memory")

# Python imports this first, so a worker finds the stand-ins in place of the rules.
JOBS = """
import json, os, sys, time
from pathlib import Path

if "w.serve()" in " ".join(sys.orig_argv):
    import h5py
    from corrnet.workflow import steps

    kept = []

    def do(job):
        print("Some output, with no end of line", sys.stdin.read(), end="")
        pids, [item] = [os.getpid()], job.item
        if "fork" in item:
            pids.append(os.fork() or time.sleep(600))
        Path(item + ".draft").write_text(json.dumps(pids))
        Path(item + ".draft").replace(item)
        assert os.environ["OPENBLAS_NUM_THREADS"] == "1" and item != "fail"
        if item.startswith("slow"):
            time.sleep(600)
        if item.startswith("killed"):
            os.kill(os.getpid(), 9)
        if item == "crash":
            os._exit(3)
        if item == "open":
            kept.append(h5py.File("open.h5", "w"))
        if item.isdecimal():
            b"1" * (int(item) * 2**20)

    steps.do = do
"""
OWNER = """
from corrnet.workflow.workers import Job, Workers
Workers(1e4).run(Job("read", ["slow-fork"], {}, [], "log", ".", {}, 1), 1, ".")
"""


@pytest.fixture
def workers(tmp_path, monkeypatch):
    folder = tmp_path / "Müller {1} data"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(JOBS)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(Path(__file__).parents[2])]))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    workers = Workers(10_000)
    yield workers
    workers.close()


def run(workers, item, rule="read", megabytes=500):
    """The process that did the job."""
    workers.run(Job(rule, [item], {}, [], f"{item}.log", ".", {}, 1), megabytes, ".")
    return processes(item)[0]


def processes(item):
    while not Path(item).exists():
        time.sleep(0.05)
    return json.loads(Path(item).read_text())


def failure(workers, item):
    with pytest.raises(InputError):
        run(workers, item)
    return Path(f"{item}.log").read_text().splitlines()[-1]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@linux
def test_a_worker_does_job_after_job_and_logs_each_ones_own_cost(workers):
    pid = run(workers, "300")
    assert run(workers, "0") == pid
    first, second = (Path(f"{item}.log").read_text().split() for item in ("300", "0"))
    assert float(first[-2]) - float(second[-2]) == pytest.approx(0.29, abs=0.03)
    assert float(second[2]) < float(first[2])  # a running total could not fall
    workers.close()
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize(
    ("item", "rule"),
    [pytest.param("800", "read", marks=linux), ("open", "read"), ("mine", "simulate_model")],
)
def test_a_worker_ends_with_a_job_that_may_leave_something_behind(workers, item, rule):
    pid = run(workers, "linear", "simulate_model")
    assert run(workers, item, rule) == pid and not is_running(pid)


def test_a_failure_is_logged_and_the_next_job_starts_afresh(workers):
    assert "failed with AssertionError" in failure(workers, "fail")
    assert "exit status 3" in failure(workers, "crash")
    idle = psutil.Process(run(workers, "first"))
    idle.kill()
    while is_running(idle.pid) or (idle.is_running() and idle.num_threads() > 1):
        time.sleep(0.05)
    assert run(workers, "second") != idle.pid


@linux
def test_a_killed_worker_fails_only_its_job_and_leaves_no_child(workers):
    with ThreadPoolExecutor() as pool:
        other = pool.submit(failure, workers, "slow")
        (pid,) = processes("slow")
        assert "lack of memory" in failure(workers, "killed-fork")
        assert is_running(pid)
        os.kill(pid, signal.SIGTERM)
        assert "Terminated" in other.result()
    while is_running(processes("killed-fork")[1]):
        time.sleep(0.05)


def test_idle_workers_make_room_for_a_large_job(workers):
    with ThreadPoolExecutor() as pool:
        pids = set(pool.map(lambda item: run(workers, item), "ab"))
    assert run(workers, "small") in pids and sum(map(is_running, pids)) == 2
    assert run(workers, "large", megabytes=9_990) in pids and sum(map(is_running, pids)) == 1


@linux
def test_a_job_ends_when_snakemake_is_killed(workers):
    owner = subprocess.Popen([sys.executable, "-c", OWNER])
    family = list(map(psutil.Process, processes("slow-fork")))
    owner.kill()
    owner.wait()
    deadline = time.monotonic() + 60
    while any(is_running(each.pid) for each in family):
        assert time.monotonic() < deadline
        time.sleep(0.05)
