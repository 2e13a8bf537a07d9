"""A results folder, in which corrnet replaces and removes only its own files."""

import secrets
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from corrnet.errors import InputError
from corrnet.io.output import naming_locked
from corrnet.results import unfinished, unrecorded
from corrnet.results.files import (
    Clearing,
    refuse_foreign,
    refuse_open,
    remove_empty_folders,
)
from corrnet.results.identity import Identity, described, same_study
from corrnet.results.names import FIXED_NAMES, REPORT
from corrnet.results.record import (
    STUDY,
    Part,
    entry_name,
    read_entry,
    read_part,
    read_parts,
    state_of,
    write_entry,
    write_part,
)

__all__ = ["Identity", "ResultsFolder"]

DRAFT = ".corrnet-draft-"
OTHER_NAME = (
    "Give this study a `name` of its own in the settings (`--config name=...`), or move that "
    "folder away."
)


class ResultsFolder:
    """One study's results, in parts that are each written whole.

    The parts are `correlations/<mouse>`, `tables`, `fit`, `report` and `papers/<paper>-<size>`.
    Several processes may write different parts at once.
    """

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root)

    @property
    def is_finished(self) -> bool:
        """Whether no writing has begun that `finish` has not ended."""
        return unfinished.remedy_of(self.root) is None

    @property
    def has_record(self) -> bool:
        """Whether the folder keeps a record; one that 0.2.0 wrote does not."""
        return read_entry(self.root, STUDY) is not None

    def parts(self) -> list[str]:
        """The names of the recorded parts, finished or not."""
        return list(read_parts(self.root))

    def contents(self) -> dict[str, Part]:
        """The parts that corrnet wrote, even where there is no record yet. It changes nothing."""
        if self.has_record:
            return read_parts(self.root)
        return read_parts(self.root) | unrecorded.parts_in(self.root, verify=False)

    def key_of(self, part: str) -> str | None:
        """A part's key, if the part was finished and all its files are still there."""
        found = read_part(self.root, part)
        if not (found and found.finished and all((self.root / n).is_file() for n in found.files)):
            return None
        return None if REPORT in found.files and unfinished.has_banner(self.root) else found.key

    def check(self, identity: Identity) -> None:
        """Refuse another study's folder, or a user's file under one of corrnet's fixed names."""
        self.check_owner(identity, OTHER_NAME)
        self._refuse_foreign(FIXED_NAMES, ["tables", "fit", "report"], self.contents().values())

    def check_owner(self, identity: Identity, remedy: str) -> None:
        """Refuse another study's folder."""
        owner, new = self._owner(), identity.as_owner(self.root)
        if same_study(owner, new) is False:
            raise InputError(
                f"{self.root}: holds the results of another study, {described(owner)}. They would "
                f"be lost to those of {described(new)}. {remedy}"
            )

    def claim(self, identity: Identity) -> None:
        """Check the folder, take it over if it has no record, and record whose it is."""
        self.check(identity)
        self.record_owner(identity)

    def record_owner(self, identity: Identity) -> None:
        """Make the folder this study's, unless it is too early to tell whose it is."""
        self._take_over()
        owner, new = self._owner(), identity.as_owner(self.root)
        if (same := same_study(owner, new)) is None:
            return
        if same and not identity.source and not identity.sheet:
            new = owner | new  # the library does not know the sheet
        elif same and "checksums" in owner:
            new = {"checksums": owner["checksums"]} | new
        if new != read_entry(self.root, STUDY):
            write_entry(self.root, STUDY, new)

    @contextmanager
    def writing(self, part: str, *, key: str | None = None, sources: Any = None) -> Iterator[Path]:
        """Yield an empty folder that mirrors the root, whose files then become the part.

        The results are unfinished from then until `finish`. If the block fails, nothing changes.
        """
        with self.drafting() as draft:
            yield draft
            if self.is_finished and not part.startswith(("report", "papers/")):
                # Later jobs will replace these, and by then other files would have changed.
                names = (name for each in self.contents().values() for name in each.files)
                refuse_open(self.root, (name for name in names if name.endswith(".csv")))
            self.put(draft, [Part(part, files_in(draft), key=key, sources=sources)])

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield an empty folder on the same disk, for `put`."""
        refuse_foreign(self.root, [], [])
        draft, existed = self.root / f"{DRAFT}{secrets.token_hex(4)}", self.root.exists()
        with naming_locked(self.root):
            draft.mkdir(parents=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if not existed:
                with suppress(OSError):  # it stays if anything was put in it
                    self.root.rmdir()

    def put(
        self,
        draft: Path,
        parts: Sequence[Part],
        *,
        remove: Collection[str] = (),
        owner: Identity | None = None,
        remedy: str = unfinished.RUN_AGAIN,
    ) -> None:
        """Move parts from a draft into place and remove others, after every check has passed.

        `remedy` tells the user how to finish the folder, should this be the last that is done.
        """
        written = [part.name for part in parts]
        # A job reads only its own part's record: there may be hundreds.
        known = {} if self.has_record else self.contents()
        earlier = [
            found
            for name in (*written, *remove)
            if (found := known.get(name) or read_part(self.root, name))
        ]
        self._refuse_foreign([name for part in parts for name in part.files], written, earlier)
        refuse_open(self.root, (name for part in earlier for name in part.files))
        with naming_locked(self.root), Clearing(self.root) as clearing:
            self._take_over()
            unfinished.mark(self.root, remedy)
            # The report shows nothing of the papers, which may be written after it.
            if not all(name.startswith("papers/") for name in (*written, *remove)):
                self.warn_in_report(shown=True)
            if owner:
                self.record_owner(owner)
            for name in remove:
                self._remove(name, clearing)
            for part in parts:
                self._replace(part, draft, clearing)

    def put_alone(self, draft: Path, part: Part, remedy: str, remove: Collection[str] = ()) -> None:
        """Put one part beside the others. A folder that something else left unfinished stays so."""
        self.put(draft, [part], remove=remove, remedy=remedy)
        if unfinished.remedy_of(self.root) == remedy:
            self.finish(self.parts())
        else:
            self.warn_in_report(shown=True)

    def finish(self, keep: Collection[str]) -> None:
        """Remove every part but these, which the caller knows to be current, and mark the end."""
        if others := [name for name in self.parts() if name not in keep]:
            self.put(self.root, [], remove=others)
        for draft in self.root.glob(f"{DRAFT}*"):  # left by killed jobs
            shutil.rmtree(draft, ignore_errors=True)
        with naming_locked(self.root):
            self.warn_in_report(shown=False)
            if not self.is_finished:
                (self.root / unfinished.MARKER).unlink()

    def warn_in_report(self, *, shown: bool) -> None:
        """Add or lift the warning at the top of report.html, if that file is corrnet's."""
        if (report := read_part(self.root, "report")) and REPORT in report.files:
            unfinished.set_banner(self.root, shown=shown)

    def _owner(self) -> dict[str, Any]:
        stored = unrecorded.identity_in(self.root).as_owner(self.root)
        if not (owner := read_entry(self.root, STUDY)):
            return stored
        # A workflow claims the folder before it knows the checksums.
        if checksums := {*owner.get("checksums", ()), *stored.get("checksums", ())}:
            owner["checksums"] = sorted(checksums)
        return owner

    def _take_over(self) -> None:
        if self.has_record:
            return
        with naming_locked(self.root):
            for part in unrecorded.parts_in(self.root).values():
                if not read_part(self.root, part.name):
                    write_part(self.root, part)
            write_entry(self.root, STUDY, self._owner())
            unrecorded.remove_leftovers(self.root)

    def _refuse_foreign(
        self, names: Collection[str], parts: Collection[str], earlier: Collection[Part]
    ) -> None:
        entries = [name for name in (STUDY, *parts) if read_entry(self.root, name) is None]
        # Asked in this order, because another job may write the marker in between.
        if (self.root / unfinished.MARKER).exists() and self.is_finished:
            names = [*names, unfinished.MARKER]
        ours = {name for part in earlier for name in part.files}
        refuse_foreign(self.root, [*names, *map(entry_name, entries)], ours)

    def _replace(self, part: Part, draft: Path, clearing: Clearing) -> None:
        earlier = found.files if (found := read_part(self.root, part.name)) else {}
        new = {name: [state_of(draft / name)] for name in part.files}
        # Recorded first, so that after a kill each file is ours in either of its states.
        either = {name: earlier.get(name, []) + new.get(name, []) for name in earlier | new}
        write_part(self.root, Part(part.name, either, finished=False))
        gone = [name for name in earlier if name not in new]
        for name in gone:
            clearing.clear(name, earlier[name])
        for name in new:
            clearing.clear(name, either[name])
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(draft / name, self.root / name)
        remove_empty_folders(self.root, gone)
        write_part(self.root, replace(part, files=new))

    def _remove(self, name: str, clearing: Clearing) -> None:
        if part := read_part(self.root, name):
            write_part(self.root, replace(part, finished=False))
            for file, states in part.files.items():
                clearing.clear(file, states)
            (self.root / entry_name(name)).unlink()
            remove_empty_folders(self.root, [*part.files, entry_name(name)])


def files_in(draft: Path, pattern: str = "**/*") -> dict[str, list[Any]]:
    """The files of a draft, as a `Part` lists them before they are recorded."""
    paths = sorted(path for path in draft.glob(pattern) if path.is_file())
    return {path.relative_to(draft).as_posix(): [] for path in paths}
