"""Writing results whole or not at all, with users' text kept as text."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `path` if nothing fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        if path.is_dir() and draft.is_dir():
            shutil.rmtree(path)
        draft.replace(path)


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table; text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: column.map(_as_text) for name, column in text.items()})
    write_text(safe.to_csv(index=False, lineterminator="\n"), path)


def file_name(name: str) -> str:
    """A user's name for a mouse or field, made safe as part of a path and still unique.

    Examples
    --------
    >>> file_name("C6_M4"), file_name("../a b")
    ('C6_M4', 'a_b.2c2c791a')
    """
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", name):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40] or "name"
    return f"{readable}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def checksum(source: Sequence[Path] | np.ndarray) -> str:
    """The SHA-256 of an array's values, of one file, or of several files' own in a row."""
    if isinstance(source, np.ndarray):
        return hashlib.sha256(source.tobytes()).hexdigest()
    if len(source) != 1:
        return hashlib.sha256("".join(checksum([path]) for path in source).encode()).hexdigest()
    with source[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
