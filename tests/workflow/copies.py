"""Copies of the package that compile nothing again."""

import os
from contextlib import suppress
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "corrnet"


def share_compiled(copy):
    """Let a copy that has no caches use, and add to, the package's kernels and bytecode.

    Both are checked against their source when loaded, so the copy may still be edited.
    """
    for path in list(copy.rglob("*.py")):
        original = PACKAGE / path.relative_to(copy)
        if path.read_bytes() == original.read_bytes():
            times = original.stat()  # by which Python knows its bytecode
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        if path.name == "__init__.py":
            with suppress(OSError):  # without the right to write or link, work is merely repeated
                cache = original.with_name("__pycache__")
                cache.mkdir(exist_ok=True)
                path.with_name("__pycache__").symlink_to(cache, target_is_directory=True)
