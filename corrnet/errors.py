"""The error that users can mend themselves."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, array or setting cannot be used; the message names the cause and the remedy."""


def refuse(source: object, problems: Iterable[str]) -> None:
    """Raise one error that lists every problem of `source`, if it has any."""
    found = list(problems)
    if len(found) == 1:
        raise InputError(f"{source}: {found[0]}")
    if found:
        raise InputError(f"{source} has {len(found)} problems:\n- " + "\n- ".join(found))


def tell(message: object) -> None:
    """Show the user a notice or an error; `corrnet run` passes on only lines that begin so."""
    # In one write, so that the lines of two jobs cannot run together.
    print(f"corrnet: {message}\n", end="", file=sys.stderr, flush=True)


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Report a library's failure on a damaged or foreign file as that file's problem."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # parsers raise nearly every kind
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            raise InputError(
                f"{path}: there is not enough memory to read it. Run with more memory, or raise "
                "the limit on it (`ulimit -v`, or the memory that a cluster job asks for)."
            ) from error
        raise InputError(
            f"{path}: cannot be read ({error}). Save or copy it again, with arrays of numbers or "
            "text only."
        ) from error


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with the message of an error that users can mend, and no traceback."""
    try:
        yield
    except InputError as error:
        tell(error)
        raise SystemExit(1) from None
