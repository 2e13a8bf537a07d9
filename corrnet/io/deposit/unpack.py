"""Unpacking a zip that nobody has vouched for."""

import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from corrnet.errors import InputError, refuse, tell
from corrnet.io.deposit.inventory import POINTER_BYTES, is_pointer, refuse_pointers
from corrnet.io.output import replacing

MAX_ENTRIES = 200_000
MAX_RATIO = 200
HARMLESS_BYTES = 2**26  # below this, no ratio matters
SPARE_BYTES = 2**27
BLOCK_BYTES = 4096  # what the smallest file takes on disk
BY_HAND = "If you trust it, unpack it yourself and give the folder instead."


def require_space(folder: Path, needed: int, purpose: str) -> None:
    """Raise unless the disk takes `needed` bytes and keeps some to spare."""
    if (free := shutil.disk_usage(folder).free) < needed + SPARE_BYTES:
        raise InputError(
            f"{folder}: has {free / 1e6:,.0f} MB free, and {(needed + SPARE_BYTES) / 1e6:,.0f} MB "
            f"are needed {purpose}. Free some space, or work on another disk."
        )


def require_checksum(source: object, found: str, expected: str | None) -> None:
    """Raise if a SHA-256 is expected and another was found."""
    if expected and found != expected.lower():
        raise InputError(
            f"{source}: its SHA-256 is {found}, and `deposit.sha256` is {expected}. The copy is "
            "damaged, or the deposit was replaced: fetch it again, or correct the setting."
        )


def unpack(path: Path, folder: Path) -> None:
    """Unpack into `folder`, whole or not at all. Links are left out."""
    try:
        with zipfile.ZipFile(path) as archive, replacing(folder) as draft:
            entries = archive.infolist()
            refuse(path, list(_problems(entries, path.stat().st_size))[:10])
            needed = sum(entry.file_size + BLOCK_BYTES for entry in entries)
            require_space(folder.parent, needed, f"to unpack {path.name}")
            files = [entry for entry in entries if not entry.filename.endswith(("/", "\\"))]
            pointers = [entry.filename for entry in files if _is_pointer(archive, entry)]
            refuse_pointers(path, pointers, [entry.filename for entry in files])
            draft.mkdir()
            for entry in files:
                _extract(archive, entry, draft)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(
            f"{path}: is cut short, damaged or not a zip ({error}). Delete it and fetch it again."
        ) from None
    except (FileExistsError, NotADirectoryError) as error:
        name = Path(error.filename).name
        raise InputError(f"{path}: uses the name {name!r} twice. {BY_HAND}") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be unpacked ({error}). Check it, and the space in {folder.parent}."
        ) from None


def _problems(entries: list[zipfile.ZipInfo], packed: int) -> Iterator[str]:
    if len(entries) > MAX_ENTRIES:
        yield f"has {len(entries):,} entries; the limit is {MAX_ENTRIES:,}. {BY_HAND}"
    if (size := sum(each.file_size for each in entries)) > max(MAX_RATIO * packed, HARMLESS_BYTES):
        yield f"would unpack to {size:,} bytes, over {MAX_RATIO} times its size. {BY_HAND}"
    for entry in entries:
        name = PureWindowsPath(entry.filename)  # which knows drives and both separators
        if name.anchor or any(part.rstrip(" ") == ".." for part in name.parts):
            yield f"{entry.filename!r} would be written outside the folder. Do not use this zip."
        elif entry.flag_bits & 1:
            yield f"{entry.filename!r} needs a password. {BY_HAND}"
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile expands the other methods in memory, with no limit.
            yield f"{entry.filename!r} is compressed by another method than deflate. {BY_HAND}"


def _is_pointer(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bool:
    if entry.file_size > POINTER_BYTES:
        return False
    with archive.open(entry) as file:
        return is_pointer(file.read(POINTER_BYTES))


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> None:
    if stat.S_ISLNK(entry.external_attr >> 16):
        tell(f"Left out the link {entry.filename!r}.")
        return
    target = folder.joinpath(*PureWindowsPath(entry.filename).parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    # zipfile stops at the declared size and then checks the CRC, so an entry cannot outgrow it.
    with archive.open(entry) as source, target.open("xb") as file:
        shutil.copyfileobj(source, file)
        if file.tell() != entry.file_size:
            raise zipfile.BadZipFile(f"{entry.filename!r} is shorter than declared")
