"""The processes that run a local run's jobs, as Snakemake's process sees them.

Importing the libraries and loading the kernels takes longer than most jobs, so a worker does job
after job. Python's own pools would import Snakemake again in each worker, and fail every job when
one is killed.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from corrnet.errors import tell
from corrnet.io.output import write_text
from corrnet.workflow.worker import READY

LIBRARIES = "OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in LIBRARIES} | {"VECLIB_MAXIMUM_THREADS": "1"}


class Workers:
    """Starts a worker whenever a job finds none idle. All together may take `megabytes`."""

    def __init__(self, folder: Path, megabytes: float) -> None:
        self.folder, self._spare_megabytes = folder, megabytes
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()  # Snakemake waits for each job in a thread of its own

    def run(self, output: str, log: str, threads: int, megabytes: float, scratch: str) -> None:
        """Run the job whose output this is, and fail as a shell command would."""
        worker = self._take(megabytes)
        status = worker.do([str(self.folder), output, log, threads, scratch])
        with self._lock:
            self._spare_megabytes += megabytes
            if status is None:
                self._idle.append(worker)
        if status:
            _explain(status, Path(output), Path(log))
            raise subprocess.CalledProcessError(status, output)

    def close(self) -> None:
        """End the idle workers, and wait for them."""
        with self._lock:
            while self._idle:
                self._idle.pop().end()

    def _take(self, megabytes: float) -> "_Worker":
        with self._lock:
            self._spare_megabytes -= megabytes
            self._idle = idle = [each for each in self._idle if each.process.poll() is None]
            worker = idle.pop() if idle else _Worker()  # the latest has loaded the most
            # Snakemake counts only the memory of running jobs.
            while idle and sum(each.megabytes for each in idle) > self._spare_megabytes:
                idle.pop(0).end()
            return worker


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "corrnet.workflow"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
        )

    @property
    def megabytes(self) -> float:
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)  # under Windows, only a launcher
            return sum(each.memory_info().rss for each in (process, *process.children())) / 1e6
        return 0

    def do(self, request: list) -> int | None:
        """None if it is ready for another job, and otherwise the status with which it ended."""
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):  # it has just been killed
            self.process.stdin.write(f"{json.dumps(request)}\n".encode())
            self.process.stdin.flush()
        return None if any(line.endswith(READY) for line in self.process.stdout) else self.end()

    def end(self) -> int:
        self.process.communicate()
        return self.process.returncode


def _explain(status: int, output: Path, log: Path) -> None:
    """Give the cause of a failure for a worker that could not."""
    if log.is_file() and b"corrnet: " in log.read_bytes():
        return
    if os.name == "posix" and status == -signal.SIGKILL:
        end = (
            "was killed, most likely for lack of memory. Run fewer steps at once (--cores 1), or "
            "on a machine with more memory."
        )
    else:
        reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        end = f"ended without giving a cause ({reason})."
    rule, item = output.parts[-3:-1]
    cause = f"the job `{rule}` ({item}) {end}"
    write_text(f"corrnet: {cause}\n", log)
    tell(cause)
