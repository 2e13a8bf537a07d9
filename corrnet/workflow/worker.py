"""A process that runs job after job, each asked for by a line of JSON on its standard input.

After a job it answers `READY`, or ends with the job's status if it is not fit for another.
"""

import gc
import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import psutil

from corrnet.workflow.usage import peak_memory, start_again

READY = b"corrnet-ready\n"
# A worker that has grown past this ends, since only that surely gives the memory back.
MOST_BYTES = 0.75 * 2**30
SECONDS_TO_END = 2


def serve(run: Callable[[Path, Path, Path, int], bool]) -> None:
    """Call `run` for each request, for as long as it says that the process can be used again."""
    # A job that reads or prints must not come between the two processes.
    requests, answers = _requests(os.dup(0)), os.dup(1)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        # Noted before the fork, since a child that starts late may already be an orphan.
        parent: dict[str, int] = {}
        os.register_at_fork(
            before=lambda: parent.update(pid=os.getpid()),
            after_in_child=lambda: _in_background(_end_with, parent["pid"]),
        )
    for folder, output, log, threads, scratch in requests:
        os.environ["TMPDIR"], tempfile.tempdir = scratch, None
        is_reusable = run(Path(folder), Path(output), Path(log), threads)
        if not is_reusable or (peak_memory() or psutil.Process().memory_info().rss) > MOST_BYTES:
            return
        gc.collect()  # which closes the job's files
        gc.freeze()  # what is left was imported, and need not be scanned again
        if _has_open_files():
            return
        start_again()
        sys.stdout.flush()
        os.write(answers, READY)


def _has_open_files() -> bool:
    """An open HDF5 file would be read in place of a newer one, or keep Windows from moving it."""
    from h5py import h5f

    return h5f.get_obj_count(types=h5f.OBJ_FILE) > 0


def _requests(descriptor: int) -> Iterator[list]:
    """They are read during a job too, because their end means that Snakemake has gone."""
    waiting: SimpleQueue[list | None] = SimpleQueue()

    def read() -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as lines:
            for line in lines:
                waiting.put(json.loads(line))
        waiting.put(None)
        time.sleep(SECONDS_TO_END)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(1)

    _in_background(read)
    yield from iter(waiting.get, None)


def _end_with(parent: int) -> None:
    """A killed worker's children would wait for work for ever, and keep the run from ending."""
    while os.getppid() == parent:
        time.sleep(SECONDS_TO_END)
    os._exit(1)


def _in_background(function: Callable, *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()
