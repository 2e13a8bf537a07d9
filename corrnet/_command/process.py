"""Snakemake as a child process that leaves no jobs behind."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from corrnet._command.events import Watcher

LAUNCH_MARK = "corrnet-launch "
# Importing makes many objects and no garbage, so they are not scanned.
CHILD = """
import gc, json, sys
gc.disable()
try:
    from corrnet._command.launch import main
    gc.freeze()
    gc.enable()
    main(*json.loads(sys.argv[1]))
except KeyboardInterrupt:
    sys.exit(130)
"""


class Launch(NamedTuple):
    """Snakemake's arguments, the run that they describe, and what to show at its end."""

    arguments: list[str]
    folder: str
    earlier_logs: list[str]
    is_local: bool
    is_watched: bool
    report: str | None
    places: list[str]


def start(*request: object) -> tuple[subprocess.Popen, Launch]:
    """Start Snakemake through `launch.main`. Its output is piped only if it is to be watched."""
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parent / "plugins")]
    added = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "PYTHONIOENCODING": "utf-8"}
    added["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would spin; each job sets its own
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", CHILD, json.dumps(request)],
        env=os.environ | added,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    try:
        launch = _announced(process)
    except BaseException:
        process.kill()
        process.communicate()
        raise
    if launch.is_watched:
        return process, launch
    process.communicate()
    return subprocess.Popen([sys.executable, "-m", "snakemake", *launch.arguments]), launch


def follow(process: subprocess.Popen, watcher: Watcher | None, local: bool) -> int:
    """Wait for Snakemake, and give its exit status."""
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


def _announced(process: subprocess.Popen) -> Launch:
    for line in process.stdout or ():
        text, _, launch = line.partition(LAUNCH_MARK)
        print(text, end="")
        if launch:
            return Launch(*json.loads(launch))
    raise SystemExit(abs(process.wait()))  # it has said why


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
