"""git-annex pointers: what a GIN repository's own archive holds in place of its data."""

from collections.abc import Sequence
from pathlib import Path

from corrnet.errors import InputError
from corrnet.io.containers import SUFFIXES

POINTER_BYTES = 1024
REMEDY = "Use the zip on the DOI's own page, not the repository's archive, or run `git annex get`."


def is_pointer(content: bytes) -> bool:
    """Whether this is a pointer file's text, or the target of a link into the annex."""
    return content.lstrip(b"./").startswith((b"annex/objects/", b"git/annex/"))


def is_pointer_file(path: Path) -> bool:
    """Whether a file stands for content that was never fetched."""
    if path.is_symlink() and not path.exists():
        return is_pointer(bytes(path.readlink()))
    return path.is_file() and path.stat().st_size <= POINTER_BYTES and is_pointer(path.read_bytes())


def refuse_pointers(source: Path, pointers: Sequence[str], names: Sequence[str]) -> None:
    """Raise if no file of arrays is real. A stray pointer among real data stops nothing."""
    real = set(names) - set(pointers)
    if pointers and not any(name.lower().endswith(SUFFIXES) for name in real):
        raise InputError(
            f"{source}: holds git-annex pointers in place of data ({len(pointers):,}, such as "
            f"{pointers[0]!r}). {REMEDY}"
        )
