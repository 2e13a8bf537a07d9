"""The processes that do the jobs. Each does job after job, so that the libraries load only once.

A worker is asked for a job by a line of JSON, and answers `READY` or ends. Python's own pools would
import Snakemake again in each worker, and fail every job when one is killed.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from corrnet._memory import GIB, PROCESS
from corrnet.errors import InputError
from corrnet.settings import BUILT_IN_MODELS

READY = b"corrnet-ready\n"
MOST_BYTES = 0.75 * GIB  # a larger worker ends, since only that surely gives the memory back
# Ctrl-C ends a worker at once, with nothing to say, even while it imports.
START = f"import signal as s; s.signal(s.SIGINT, s.SIG_DFL); import {__name__} as w; w.serve()"
LIBRARIES = "OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in LIBRARIES} | {"VECLIB_MAXIMUM_THREADS": "1"}


class Job(NamedTuple):
    """What a rule hands on. `item` is its wildcards, and `root` the folder of the results."""

    rule: str
    item: list[str]
    input: dict[str, list[str]]
    output: list[str]
    log: str
    root: str
    settings: dict[str, Any]
    threads: int

    def __str__(self) -> str:
        return f"the job `{self.rule}`" + (f" ({', '.join(self.item)})" if self.item else "")


class Workers:
    """Starts a worker whenever a job finds none idle. All together may take `megabytes`."""

    def __init__(self, megabytes: float) -> None:
        self._spare_megabytes = megabytes
        self._idle: list[subprocess.Popen] = []
        self._lock = threading.Lock()  # Snakemake waits for each job in a thread of its own

    def run(self, job: Job, megabytes: float, scratch: str) -> None:
        """Do a job, or raise an `InputError` with the cause that is in its log."""
        worker = self._take(megabytes)
        assert worker.stdin and worker.stdout
        with suppress(OSError):  # it has just been killed
            worker.stdin.write(f"{json.dumps([job, scratch])}\n".encode())
            worker.stdin.flush()
        if not (is_ready := any(line.endswith(READY) for line in worker.stdout)):
            worker.communicate()
        with self._lock:
            self._spare_megabytes += megabytes
            self._idle += [worker] * is_ready
        if worker.returncode:
            if not (cause := logged_cause(Path(job.log))):
                _log(job, f"corrnet: {(cause := f'{job} {_ending(worker.returncode)}')}")
            raise InputError(cause)

    def close(self) -> None:
        """End the idle workers, and wait for them."""
        with self._lock:
            while self._idle:
                self._idle.pop().communicate()

    def _take(self, megabytes: float) -> subprocess.Popen:
        with self._lock:
            self._spare_megabytes -= megabytes
            self._idle = idle = [each for each in self._idle if each.poll() is None]
            worker = idle.pop() if idle else _started()  # the latest has loaded the most
            # Snakemake counts only the memory of running jobs.
            while idle and sum(map(_megabytes, idle)) > self._spare_megabytes:
                idle.pop(0).communicate()
            return worker


def logged_cause(log: Path) -> str:
    """Why a job failed, if its log says so."""
    text = log.read_text("utf-8", "replace") if log.is_file() else ""
    return text.rpartition("corrnet: ")[2].strip() if "corrnet: " in text else ""


def serve() -> None:
    """Be a worker, for as long as the jobs leave this process fit for another."""
    # A job that reads or prints must not come between the two processes.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _end_with(int(sys.argv[1]))
    if sys.platform != "win32":  # a killed worker's children would keep the run from ending
        os.register_at_fork(after_in_child=partial(_end_with, os.getpid()))
    # Importing makes many objects and no garbage; scanning them would take a fifth of a short job.
    gc.set_threshold(500_000)
    from h5py import h5f

    from corrnet.workflow.steps import do

    sys.path.append(str(Path.cwd()))  # last, so that no file of a user's model hides a library
    for line in requests:
        values, os.environ["TMPDIR"] = json.loads(line)
        job, tempfile.tempdir, start = Job(*values), None, sum(os.times()[:4])
        try:
            do(job)
        except Exception as error:
            _log(job, _failure(error, job))
            raise SystemExit(1) from None
        seconds, peak = sum(os.times()[:4]) - start, _peak_memory()
        _log(job, f"Done in {seconds:.1f} s of CPU time and {peak / GIB:.2f} GiB.")
        gc.collect()  # which closes the job's files
        gc.freeze()  # what is left was imported, and need not be scanned again
        # A user's model can change anything, and an open HDF5 file would hide a newer one.
        is_own_model = job.rule == "simulate_model" and job.item[0] not in BUILT_IN_MODELS
        if is_own_model or peak > MOST_BYTES or h5f.get_obj_count(types=h5f.OBJ_FILE):
            return
        with suppress(OSError):
            (PROCESS / "clear_refs").write_bytes(b"5")  # Linux's code for resetting the peak
        sys.stdout.flush()
        os.write(answers, READY)


def _started() -> subprocess.Popen:
    command = [sys.executable, "-P", "-c", START, str(os.getpid())]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD)


def _end_with(parent: int) -> None:
    """End this process as soon as another has, even if that one is killed."""

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _log(job: Job, text: str) -> None:
    Path(job.log).write_text(f"{text}\n", encoding="utf-8")


def _failure(error: Exception, job: Job) -> str:
    """An error in words, after its traceback if it is not the user's to mend."""
    if isinstance(error, InputError):
        return f"corrnet: {error}"
    if isinstance(error, MemoryError):
        cause = "ran out of memory. Use fewer `--cores`, or a larger machine."
    elif isinstance(error, OSError):
        cause = f"failed: {error}. Check the disk's space and permissions."
    else:
        cause = f"failed with {type(error).__name__}: {error}"
    return f"{''.join(traceback.format_exception(error))}corrnet: {job} {cause}"


def _ending(status: int) -> str:
    """What befell a worker that could not say so itself."""
    if status == -signal.SIGINT:
        return "was interrupted."
    if os.name == "posix" and status == -signal.SIGKILL:
        return (
            "was killed, most likely for lack of memory. Run fewer steps at once (--cores 1), or "
            "on a machine with more memory."
        )
    reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"ended without giving a cause ({reason})."


def _peak_memory() -> int:
    """In bytes. Only Linux knows one job's peak; elsewhere it is the present size."""
    if sys.platform != "linux":
        return psutil.Process().memory_info().rss
    status = (PROCESS / "status").read_text(encoding="utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def _megabytes(worker: subprocess.Popen) -> float:
    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)  # under Windows, only a launcher
        return sum(each.memory_info().rss for each in (process, *process.children())) / 1e6
    return 0
