"""The CPU time and memory of the current job, in a process that may have run others."""

import os
import sys
from contextlib import suppress

from corrnet._memory import GIB, PROCESS

_earlier_seconds = 0.0


def usage() -> str:
    """What the job has taken so far, in words."""
    seconds = f"{_seconds() - _earlier_seconds:.1f} s of CPU time"
    return f"{seconds} and {peak / GIB:.2f} GiB" if (peak := peak_memory()) else seconds


def peak_memory() -> int | None:
    """In bytes. Only Linux can tell."""
    if sys.platform != "linux":
        return None
    # Not from `resource`, whose peak starts at that of the Snakemake that launched the job.
    status = (PROCESS / "status").read_text(encoding="utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def start_again() -> None:
    """Count from here, for the next job."""
    global _earlier_seconds
    _earlier_seconds = _seconds()
    with suppress(OSError):
        (PROCESS / "clear_refs").write_bytes(b"5")  # Linux's code for resetting the peak


def _seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
