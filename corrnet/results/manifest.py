"""The list of corrnet's files in a results folder, by which it replaces only what it wrote."""

import json
import os
import secrets
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from filelock import FileLock

from corrnet.errors import InputError, refuse, tell
from corrnet.io.output import checksum, naming_locked, write_text
from corrnet.results.names import EARLIER_FILES
from corrnet.results.ownership import Identity, stored_identity

MANIFEST, UNFINISHED, SET_ASIDE = "corrnet-manifest.json", "UNFINISHED.txt", "set-aside"
UNFINISHED_STATE = (
    "These results are unfinished: corrnet is still writing them, or was stopped, so old and new "
    "files may be mixed."
)
REMEDY = "To finish them, repeat the `corrnet run` command or the call that saved them."
EARLIER = "earlier"  # the part that holds whatever was written before there was a manifest
VERSION = 1

# Files that are written together. `files` has each one's checksums: two while it is being
# replaced, and none if it cannot be verified. The other entries say what they were made from.
Part = dict[str, Any]


class Manifest:
    """A results folder as its manifest describes it. Several processes may change it at once."""

    parts: dict[str, Part]
    study: Identity

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root)
        self._read()

    @property
    def files(self) -> dict[str, list[str]]:
        """The checksums of each file that corrnet wrote, by its path within the folder."""
        return {name: own for part in self.parts.values() for name, own in part["files"].items()}

    def edited(self) -> list[str]:
        """The files that are not known to be as corrnet left them."""
        return [name for name, own in self.files.items() if _is_edited(self.root / name, own)]

    def require_owner(self, study: Identity, remedy: str) -> None:
        """Refuse another study's folder."""
        if self.study.is_continued_by(study) is False:
            raise InputError(
                f"{self.root}: holds the results of another study, {self.study}. They would be "
                f"lost to those of {study}. {remedy}"
            )

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse if a user's file has one of these names, or that of a folder above it."""
        if self.root.is_file():
            raise InputError(f"{self.root}: is a file; expected a folder for the results.")
        taken = set()
        for name in names:
            if os.path.lexists(path := self.root / name) and not self._is_ours(path, name):
                taken.add(name)
            taken |= {up.as_posix() for up in Path(name).parents if (self.root / up).is_file()}
        problem = (
            "corrnet needs the name {} for a file of its own, but did not write the one that is "
            "there. Move or rename it, or choose another folder for the results."
        )
        refuse(self.root, map(problem.format, sorted(taken)))

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield an empty folder on the same disk, for `put`."""
        self.require_free([])
        draft, existed = self.root / f".partial-{secrets.token_hex(4)}", self.root.exists()
        with naming_locked(self.root):
            draft.mkdir(parents=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if not existed:
                with suppress(OSError):  # it stays if anything was put in it
                    self.root.rmdir()

    def put(self, draft: Path, name: str, files: Collection[str], **sources: Any) -> None:
        """Make these files of a draft the part `name`, in place of its earlier ones."""
        new = {file: [checksum([draft / file])] for file in files}
        self._read()
        self.require_writable(new)
        with self._changing():
            known, earlier = self.files, self.parts.get(name, {}).get("files", {})
            for other in self.parts.values():
                if other["files"].keys() & new:  # what is left of it is no longer whole
                    other["files"] = {k: v for k, v in other["files"].items() if k not in new}
                    other.pop("key", None)
            # Recorded first, so that after a kill each file is ours in either of its states.
            either = {file: known.get(file, []) + new.get(file, []) for file in earlier | new}
            self.parts[name] = {"files": either}
            self._write()
            self._clear(either)
            for file in new:
                (self.root / file).parent.mkdir(parents=True, exist_ok=True)
                (draft / file).replace(self.root / file)
            self.parts[name] = {"files": new} | sources

    def require_writable(self, names: Collection[str]) -> None:
        """As `require_free`; also refuse a file that a program holds, as Excel does on Windows."""
        self.require_free(names)
        for path in (self.root / name for name in names):
            if path.is_file() and os.access(path, os.W_OK):
                with naming_locked(path):
                    path.open("r+b").close()

    def remove(self, parts: Collection[str]) -> None:
        """Take these parts away, and say so."""
        with self._changing():
            files = {k: v for name in parts for k, v in self.parts[name]["files"].items()}
            if deleted := self._clear(files):
                tell(f"{self.root}: removed what no longer belongs there: {_listed(deleted)}.")
            self.parts = {name: part for name, part in self.parts.items() if name not in parts}

    def set_aside(self, names: Collection[str]) -> None:
        """Move these files to `set-aside/`, so that they are made again."""
        with self._changing():
            self._clear({name: [] for name in names})
            self.parts.pop(EARLIER, None)

    def claim(self, study: Identity) -> None:
        """Record whose results these are, unless it is too early to tell."""
        if (is_same := self.study.is_continued_by(study)) is not None:
            merged = self.study.updated(study) if is_same else study
            if merged != self.study or not (self.root / MANIFEST).exists():
                with self._changing():
                    self.study = merged

    def mark_unfinished(self) -> None:
        """Keep the folder from being loaded, until `mark_finished`."""
        if not (self.root / UNFINISHED).exists():
            write_text(f"{UNFINISHED_STATE}\n{REMEDY}\n", self.root / UNFINISHED)
        elif not is_unfinished(self.root):
            self.require_free([UNFINISHED])

    def mark_finished(self) -> None:
        """Say that the files belong together."""
        if is_unfinished(self.root):
            (self.root / UNFINISHED).unlink()

    def remove_drafts(self) -> None:
        """Delete what killed processes left. No other may be writing here."""
        for draft in self.root.glob(".partial-*"):
            shutil.rmtree(draft, ignore_errors=True)

    def _read(self) -> None:
        vars(self).pop("_by_spelling", None)
        if not (path := self.root / MANIFEST).is_file():
            earlier = {name: list[str]() for name in _earlier_files(self.root)}
            self.parts = {EARLIER: {"files": earlier}} if earlier else {}
            self.study = stored_identity(self.root)
            return
        try:
            content = json.loads(path.read_bytes())
            self.parts, self.study = content["parts"], Identity(**content["study"])
            paths = map(PureWindowsPath, self.files)  # these split at either slash
            is_inside = not any(each.anchor or ".." in each.parts for each in paths)
            is_sound = is_inside and content["version"] == VERSION
        except (ValueError, KeyError, TypeError, AttributeError):
            is_sound = False
        if not is_sound:
            raise InputError(
                f"{path}: is damaged, or from a later corrnet. Delete it and try again; corrnet "
                "will then set the results aside and make them anew."
            )

    def _write(self) -> None:
        content = {"version": VERSION, "study": vars(self.study), "parts": self.parts}
        write_text(json.dumps(content) + "\n", self.root / MANIFEST)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with naming_locked(self.root), FileLock(self.root / ".corrnet-lock"):
            self._read()
            yield
            self._write()

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {name.casefold(): name for name in self.files}

    def _is_ours(self, path: Path, name: str) -> bool:
        """Windows and macOS take `M1` and `m1` for one name."""
        own = self._by_spelling.get(name.casefold())
        is_file = own and path.is_file() and (self.root / own).is_file()
        return bool(own and is_file and path.samefile(self.root / own))

    def _clear(self, files: dict[str, list[str]]) -> list[str]:
        """Delete the files that have one of their checksums, and set the others aside."""
        present = [name for name in files if (self.root / name).is_file()]
        edited = [name for name in present if _is_edited(self.root / name, files[name])]
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
        folders = (self.root / SET_ASIDE / (f"{stamp}_{n}" if n > 1 else stamp) for n in count(1))
        aside = next(folder for folder in folders if not folder.exists())
        for name in edited:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.root / name, aside / name)
        if edited:
            tell(
                f"These files were edited, or are from an earlier corrnet, so they are now in "
                f"{aside}: {_listed(edited)}."
            )
        for name in present:
            (self.root / name).unlink(missing_ok=True)
        for folder in sorted({up for name in present for up in Path(name).parents[:-1]})[::-1]:
            with suppress(OSError):  # it holds something else
                (self.root / folder).rmdir()
        return sorted(set(present) - set(edited))


def files_in(folder: Path, pattern: str = "**/*") -> list[str]:
    """The paths of a folder's files within it."""
    paths = sorted(path for path in folder.glob(pattern) if path.is_file())
    return [path.relative_to(folder).as_posix() for path in paths]


def is_unfinished(root: Path) -> bool:
    """Whether writing has begun in a folder, and has not ended."""
    return UNFINISHED_STATE.encode() in _beginning(root / UNFINISHED)


def require_finished(root: Path) -> None:
    """Refuse to load from a folder whose files may not belong together."""
    if is_unfinished(root):
        raise InputError(f"{root}: {UNFINISHED_STATE} {REMEDY}")


def _earlier_files(root: Path) -> Iterator[str]:
    """Whatever lies under corrnet's names, where a file shows that corrnet wrote here."""
    for sign, (text, names) in EARLIER_FILES.items():
        if text in _beginning(root / sign):
            for name in names:
                yield from files_in(root, f"{name}/**/*" if (root / name).is_dir() else name)


def _beginning(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(2**13)
    return b""


def _is_edited(path: Path, checksums: list[str]) -> bool:
    return path.is_file() and not (checksums and checksum([path]) in checksums)


def _listed(names: list[str]) -> str:
    """Files by name, with many of one folder as that folder."""
    folders = [name.partition("/")[0] for name in names]
    counts, pairs = Counter(folders), zip(names, folders, strict=True)
    shown = list(dict.fromkeys(f"{top}/" if counts[top] > 3 else name for name, top in pairs))
    shown.sort(key=lambda name: name.count("/"))
    return ", ".join(shown[:20]) + (f" and {len(shown) - 20} more" if len(shown) > 20 else "")
