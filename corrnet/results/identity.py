"""Whose results a folder holds."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Place = dict[str, str]  # a file's "absolute" path, and the one "relative" to the results folder


@dataclass(frozen=True)
class Identity:
    """What is known of a study.

    Attributes
    ----------
    source
        "sheet", "simulation" or "deposit <doi or path>"; empty if only checksums are known.
    sheet
        Its sheet.
    files
        Its recordings, if the user named the study: another sheet may then continue it.
    checksums
        Each field's `sha256`, as in provenance.json.
    """

    source: str = ""
    sheet: Path | None = None
    files: Sequence[Path] = ()
    checksums: Sequence[str] = ()

    def as_owner(self, root: Path) -> dict[str, Any]:
        """What is known, in the form that the record of the folder `root` keeps."""
        owner = {
            "source": self.source,
            "sheet": self.sheet and _place(self.sheet, root),
            "files": [_place(path, root) for path in self.files],
            "checksums": sorted(set(self.checksums)),
        }
        return {name: value for name, value in owner.items() if value}


def same_study(owner: dict[str, Any], new: dict[str, Any]) -> bool | None:
    """Whether `new` may write to `owner`'s folder, or None if that takes checksums yet unknown."""
    if not owner:
        return True
    if all("source" in each or "sheet" in each for each in (owner, new)):
        if owner.get("source", "sheet") == new.get("source") != "sheet":
            return True
        if _places(owner) & _places(new):
            return True
        # An owner that had no name, or is from 0.2.0, knows its recordings only by checksum.
        if "files" in owner or "files" not in new or "checksums" not in owner:
            return False
    if "checksums" not in new:
        return None
    return bool(set(owner.get("checksums", ())) & set(new["checksums"]))


def described(owner: dict[str, Any]) -> str:
    """A study in a few words."""
    source = owner.get("source", "sheet")
    if source != "sheet":
        return f"the {source}"
    if "sheet" in owner:
        return f"the sheet {owner['sheet']['absolute']}"
    return f"recordings whose first checksum begins with {owner['checksums'][0][:8]}"


def _place(path: Path, root: Path) -> Place:
    place = {"absolute": Path(path).resolve().as_posix()}
    with suppress(ValueError):  # no relative path leads to another drive
        place["relative"] = Path(os.path.relpath(place["absolute"], root.resolve())).as_posix()
    return place


def _places(owner: dict[str, Any]) -> set[tuple[str, str]]:
    places = [owner.get("sheet", {}), *owner.get("files", ())]
    return {item for place in places for item in place.items()}
