"""Which files of a folder count as its contents."""

from collections.abc import Iterator
from pathlib import Path


def files_below(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden. Links to folders are listed and not followed."""
    try:
        members = list(folder.iterdir())
    except OSError:
        yield folder  # it is listed as something that was not read
        return
    for path in members:
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        yield from files_below(path) if path.is_dir() and not path.is_symlink() else [path]
