"""Writing results whole or not at all, with users' text kept as text."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from corrnet.errors import InputError

if TYPE_CHECKING:  # planning a run imports this module, and needs neither
    import numpy as np
    import pandas as pd

# Windows takes these for devices, with any suffix too.
DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$)", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `path` if nothing fails."""
    # Not from `tempfile`, whose folders pass on their owner-only permissions under Windows.
    scratch = path.parent / f".partial-{secrets.token_hex(4)}"
    with naming_locked(path):
        scratch.mkdir(parents=True)
    try:
        draft = scratch / path.name
        yield draft
        with naming_locked(path):
            if path.is_dir() and draft.is_dir():
                _swap(draft, path, scratch / f"{path.name}.old")
            else:
                draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def naming_locked(path: Path) -> Iterator[None]:
    """Explain a refusal to write, move or delete `path`."""
    try:
        yield
    except PermissionError:
        what = "a file in it" if path.is_dir() else "it"
        raise InputError(
            f"{path}: cannot be written. If {what} is open in another program, such as Excel, "
            f"close it and try again. Otherwise, check that you may write in {path.parent}."
        ) from None


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text, with the same line endings on every system."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    """Write a table; text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: column.map(_as_text) for name, column in text.items()})
    write_text(safe.to_csv(index=False, lineterminator="\n"), path)


def file_name(name: str) -> str:
    """A user's name for a mouse or field, made safe as part of a path and still unique.

    Names that differ only in case would share a file on Windows and macOS; `Study` refuses them.

    Examples
    --------
    >>> file_name("C6_M4"), file_name("../a b"), file_name("con")
    ('C6_M4', 'a_b.2c2c791a', '_con')
    """
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", name):
        readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40] or "name"
        name = f"{readable}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return f"_{name}" if DEVICE.match(name) else name


def checksum(source: "Sequence[Path] | np.ndarray") -> str:
    """The SHA-256 of an array's values, of one file, or of several files' own in a row."""
    if not isinstance(source, Sequence):
        return hashlib.sha256(source.tobytes()).hexdigest()
    if len(source) != 1:
        return hashlib.sha256("".join(checksum([path]) for path in source).encode()).hexdigest()
    with source[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _swap(draft: Path, folder: Path, old: Path) -> None:
    """Move the old folder away in one step; deleting it could stop halfway, at an open file."""
    folder.rename(old)
    try:
        draft.rename(folder)
    except BaseException:
        old.rename(folder)
        raise


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
