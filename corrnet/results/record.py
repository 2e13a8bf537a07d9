"""The files of `record/`: one for the study, and one for each part, so that jobs need no lock."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from corrnet.errors import InputError
from corrnet.io.output import checksum, write_text
from corrnet.results.names import LONE_FIT, REPORT
from corrnet.results.unfinished import BANNER

RECORD = "record"
STUDY = "study"
STAMP, VERSION = "corrnet_record", 1
LARGE_BYTES = 2**20  # a larger file is hashed again only if its size or time has changed
State = dict[str, Any]


@dataclass(frozen=True)
class Part:
    """Files that are written together.

    Attributes
    ----------
    files
        For each path in the folder, the states in which corrnet left it. There are two while it
        is being replaced, and none if it cannot be verified.
    sources
        What the part was made from.
    """

    name: str
    files: dict[str, list[State]] = field(default_factory=dict)
    finished: bool = True
    key: str | None = None
    sources: Any = None

    def source(self, name: str) -> Any:
        """One of the sources, or None if it is not known."""
        return self.sources.get(name) if isinstance(self.sources, dict) else None


def state_of(path: Path) -> State:
    """A file's checksum, size and time. A report's warning is no edit, so it is left out."""
    status = path.stat()
    if path.name == REPORT:
        digest = hashlib.sha256(path.read_bytes().replace(BANNER, b"")).hexdigest()
    else:
        digest = checksum([path])
    return {"sha256": digest, "size": status.st_size, "time_ns": status.st_mtime_ns}


def is_unedited(path: Path, states: list[State]) -> bool:
    """Whether a file is as corrnet left it."""
    status = path.stat()
    known = {(state["size"], state["time_ns"]) for state in states}
    if status.st_size > LARGE_BYTES and (status.st_size, status.st_mtime_ns) in known:
        return True
    return bool(states) and state_of(path)["sha256"] in {state["sha256"] for state in states}


def entry_name(name: str) -> str:
    """Where the record of a part, or of the study, is in the folder."""
    return f"{RECORD}/{name}.json"


def read_entry(root: Path, name: str) -> dict[str, Any] | None:
    """One file of the record, or None if it is missing or is not corrnet's."""
    path = root / entry_name(name)
    if not path.is_file() or f'"{STAMP}"'.encode() not in (text := path.read_bytes()):
        return None
    try:
        content: dict[str, Any] = json.loads(text)
    except ValueError:
        raise _damaged(root, name) from None
    if (version := content.pop(STAMP)) != VERSION:
        raise InputError(f"{path}: found version {version}; expected {VERSION}. Upgrade corrnet.")
    return content


def write_entry(root: Path, name: str, content: dict[str, Any]) -> None:
    """Write one file of the record, whole."""
    text = json.dumps({STAMP: VERSION} | content, indent=1, default=str)
    write_text(text + "\n", root / entry_name(name))


def read_part(root: Path, name: str) -> Part | None:
    """The record of one part, if there is one."""
    if (content := read_entry(root, name)) is None:
        return None
    try:
        part = Part(**content)
    except TypeError:
        raise _damaged(root, name) from None
    paths = map(PureWindowsPath, [part.name, *part.files])  # these split at either slash
    if any(path.anchor or ".." in path.parts for path in paths):
        raise _damaged(root, name)
    return part


def read_parts(root: Path) -> dict[str, Part]:
    """The record of every part."""
    names = ["tables", "fit", LONE_FIT, "report"]
    for kind in ("correlations", "papers"):
        names += sorted(f"{kind}/{path.stem}" for path in (root / RECORD / kind).glob("*.json"))
    return {part.name: part for name in names if (part := read_part(root, name))}


def write_part(root: Path, part: Part) -> None:
    """Write the record of one part."""
    write_entry(root, part.name, asdict(part))


def _damaged(root: Path, name: str) -> InputError:
    return InputError(
        f"{root / entry_name(name)}: is damaged. Delete corrnet's files in {root / RECORD} and "
        "try again; corrnet will then set aside every result that it cannot verify."
    )
