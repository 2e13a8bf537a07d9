"""Refusing work that cannot fit in memory, before it starts."""

import psutil

from corrnet.errors import InputError

GIB = 2**30
SMALL_BYTES = 2**28  # correlations of up to this size are held in memory


def machine_memory() -> int:
    """The bytes of memory that this machine has."""
    return psutil.virtual_memory().total


def require_memory(what: str, needed: float, remedy: str, limit: float | None = None) -> None:
    """Raise an error if `needed` bytes exceed a `limit` in GiB, or else this machine's memory."""
    available = machine_memory() if limit is None else limit * GIB
    if needed > available:
        bound = "this machine has" if limit is None else "`memory_limit` is"
        raise InputError(
            f"{what} needs about {needed / GIB:,.1f} GiB of memory, and {bound} "
            f"{available / GIB:,.1f} GiB. {remedy}"
        )
