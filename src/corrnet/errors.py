"""The error that users can mend themselves."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file, array or setting cannot be used; the message names the cause and the remedy."""


def refuse(source: object, problems: Iterable[str]) -> None:
    """Raise one error that lists every problem of `source`, if it has any."""
    found = list(problems)
    if len(found) == 1:
        raise InputError(f"{source}: {found[0]}")
    if found:
        raise InputError(f"{source} has {len(found)} problems:\n- " + "\n- ".join(found))
