"""Refusing work that cannot fit in memory, before it starts."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from corrnet.errors import InputError

GIB = 2**30
SMALL_BYTES = 2**28  # correlations of up to this size are held in memory
NEGLIGIBLE_BYTES = 2**25  # reading the limits would take a quarter of a small call's time
PROCESS = Path("/proc/self")
LIMIT_FILES = {"cgroup2": "memory.max", "cgroup": "memory.limit_in_bytes"}


def machine_memory() -> int:
    """The bytes that this process may use: the least of the machine's, container's and ulimit's."""
    return min(_limits().values())


def memory_bound() -> str:
    """What sets `machine_memory`, as the words before its size: "this machine has"."""
    limits = _limits()
    return min(limits, key=limits.__getitem__)


def require_memory(what: str, needed: float, remedy: str, limit: float | None = None) -> None:
    """Raise an error if `needed` bytes exceed a `limit` in GiB, or else `machine_memory`."""
    if needed < NEGLIGIBLE_BYTES:
        return
    available = machine_memory() if limit is None else limit * GIB
    if needed > available:
        bound = memory_bound() if limit is None else "`memory_limit` is"
        raise InputError(
            f"{what} needs about {needed / GIB:,.1f} GiB of memory, and {bound} "
            f"{available / GIB:,.1f} GiB. {remedy}"
        )


def _limits() -> dict[str, int]:
    limits = {"this machine has": psutil.virtual_memory().total}
    if groups := list(_control_group_limits()):
        limits["this container or cluster job is limited to"] = min(groups)
    if sys.platform != "win32":
        import resource

        for flag, kind in ("-v", resource.RLIMIT_AS), ("-d", resource.RLIMIT_DATA):
            if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                limits[f"`ulimit {flag}` allows"] = soft
    return limits


def _control_group_limits() -> Iterator[int]:
    """The limits of Linux's control groups, which containers and SLURM use, and their parents'."""
    groups = {}
    for line in _lines(PROCESS / "cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(group)
    for line in _lines(PROCESS / "mountinfo"):
        mount, _, system = line.partition(" - ")
        if (kind := system.partition(" ")[0]) not in groups:
            continue
        # A container may see only its own part of the tree, from `root` on.
        root, folder = mount.split(" ")[3:5]
        if groups[kind].is_relative_to(root):
            own = groups[kind].relative_to(root)
            for level in (own, *own.parents):
                values = _lines(Path(folder, level, LIMIT_FILES[kind]))
                yield from (int(value) for value in values if value.isdecimal())  # or "max"


def _lines(path: Path) -> list[str]:
    with suppress(OSError):  # other systems have no such files, and not every group has a limit
        return path.read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    return []
