"""Changing the files of a results folder without losing one of the user's."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from corrnet.errors import InputError, refuse, tell
from corrnet.io.output import naming_locked
from corrnet.results.record import State, is_unedited

SET_ASIDE = "set-aside"


def refuse_foreign(root: Path, needed: Iterable[str], ours: Collection[str]) -> None:
    """Refuse if a file of the user's has a name that is needed, or that of a folder above it."""
    spellings = {name.casefold(): root / name for name in ours}
    found = set()
    for name in needed:
        path, own = root / name, spellings.get(name.casefold())
        # Windows and macOS take `M1` and `m1` for one name.
        is_ours = own and own.is_file() and path.is_file() and own.samefile(path)
        if path.is_dir() or (os.path.lexists(path) and name not in ours and not is_ours):
            found.add(name)
        found |= {above.as_posix() for above in Path(name).parents if (root / above).is_file()}
    if root.is_file():
        raise InputError(f"{root}: is a file; expected a folder for the results. Choose another.")
    remedy = "Move or rename it, or choose another folder for the results."
    problems = (f"corrnet needs the name {name} for a file of its own" for name in sorted(found))
    refuse(
        root, (f"{text}, but did not write the one that is there. {remedy}" for text in problems)
    )


def refuse_open(root: Path, names: Iterable[str]) -> None:
    """Refuse if another program holds one of these files, as Excel does on Windows."""
    for name in names:
        if (path := root / name).is_file() and os.access(path, os.W_OK):
            with naming_locked(path):
                path.open("r+b").close()


class Clearing:
    """Takes corrnet's files away: it deletes the unedited ones, and sets the others aside."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.set_aside: list[str] = []
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
        folders = (root / SET_ASIDE / (f"{stamp}_{n}" if n > 1 else stamp) for n in count(1))
        self.folder = next(folder for folder in folders if not folder.exists())

    def clear(self, name: str, states: list[State]) -> None:
        """Free one name."""
        path = self.root / name
        if not path.is_file():
            return
        with naming_locked(path):
            if is_unedited(path, states):
                path.unlink()
            else:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, self.folder / name)
                self.set_aside.append(name)

    def __enter__(self) -> "Clearing":
        return self

    def __exit__(self, *_: object) -> None:
        if names := self.set_aside:
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            tell(
                f"These files were edited, or may have been, so they are now in {self.folder}: "
                f"{', '.join(names[:5])}{more}."
            )


def remove_empty_folders(root: Path, names: Iterable[str]) -> None:
    """Remove the folders that held these files, where nothing else is in them."""
    folders = {above for name in names for above in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()
