"""Snakemake as a child process that leaves no jobs behind."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from corrnet._command.events import Watcher


def run_snakemake(command: list[str], watcher: Watcher | None, local: bool) -> int:
    """Run `command` and give its exit status. Without a `watcher`, its output is left as it is."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    process: subprocess.Popen = _start_watched(command) if watcher else subprocess.Popen(command)
    try:
        if watcher and process.stdout:
            for line in process.stdout:
                watcher.read(line)
        return process.wait()
    except BaseException:
        _stop(process, local)
        raise
    finally:
        if watcher:
            watcher.close()


def _start_watched(command: list[str]) -> subprocess.Popen:
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parent / "plugins")]
    added = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(
        command,
        env=os.environ | added,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def _stop(process: subprocess.Popen, local: bool) -> None:
    """Let Snakemake cancel its jobs and tidy up, and then kill whatever is left."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not cut this short
    family = _family(process)
    # Ctrl-C at a terminal has reached them all, and another would interrupt the cancelling.
    if not _ends(process, 1 if local else 10) and os.name == "posix":
        family |= _family(process)
        for member in family if local else [process]:
            with suppress(psutil.Error):
                member.send_signal(signal.SIGINT)
    _ends(process, 5 if local else 60)
    for member in family | _family(process):
        with suppress(psutil.Error):
            member.kill()
    process.wait()


def _family(process: subprocess.Popen) -> set[psutil.Process]:
    with suppress(psutil.Error):
        if process.poll() is None:
            parent = psutil.Process(process.pid)
            return {parent, *parent.children(recursive=True)}
    return set()


def _ends(process: subprocess.Popen, seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        if process.poll() is None:
            process.communicate(timeout=seconds)  # a full pipe would block it
    return process.poll() is not None
