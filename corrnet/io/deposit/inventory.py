"""What a file or folder holds: arrays with their shapes, and tables with their columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from corrnet.errors import InputError, reading
from corrnet.io.containers import SUFFIXES, arrays_in, holds_arrays
from corrnet.io.deposit.listing import files_below
from corrnet.io.labels import natural_key
from corrnet.io.stored import StoredArray
from corrnet.io.tables.kinds import grids

# A GIN repository's own archive holds git-annex pointers in place of its data.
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


TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z")
MAX_LABELS = 20_000


class Array(NamedTuple):
    """An array without its values, so that a whole deposit's fit in memory."""

    file: str  # relative to the inventory's root
    variable: str
    shape: tuple[int, ...]
    dtype: np.dtype
    n_distinct: int = 0  # counted only in arrays that are small enough to be labels
    value: str = ""  # if it has only one

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape without the axes of length 1, which MATLAB adds freely."""
        return tuple(size for size in self.shape if size != 1)

    @property
    def address(self) -> str:
        """Its folders, file and variable as one name."""
        file = PurePosixPath(self.file)
        stem = str(file.with_suffix(""))
        return stem if file.suffix.lower() == ".npy" else f"{stem}/{self.variable}"


@dataclass
class Inventory:
    """The arrays below `root`, and a line about each other file."""

    root: Path
    arrays: list[Array] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)

    def lines(self) -> list[str]:
        """One for each array and each other file."""
        lines = [f"{a.file}: {a.variable} {a.shape} {a.dtype.name}" for a in self.arrays]
        lines += [f"{file}: {about}" for file, about in self.others.items()]
        # Names come from strangers' files, and must not steer the terminal.
        return [line if line.isprintable() else repr(line) for line in lines]


def take_inventory(path: Path) -> Inventory:
    """List a file or a folder. A file that cannot be read is listed as such."""
    inventory = Inventory(path if path.is_dir() else path.parent)
    files = files_below(path) if path.is_dir() else [path]
    names = sorted((file.relative_to(inventory.root).as_posix() for file in files), key=natural_key)
    pointers = []
    for name in names:
        file = inventory.root / name
        try:
            with reading(file):
                if is_pointer_file(file):
                    pointers.append(name)
                    inventory.others[name] = f"a git-annex pointer, not data. {REMEDY}"
                elif not file.is_file():  # reading a pipe would never end
                    inventory.others[name] = "not a regular file"
                elif _is_container(file) and (arrays := arrays_in(file)):
                    ordered = sorted(arrays, key=natural_key)
                    inventory.arrays += [_describe(name, key, arrays[key]) for key in ordered]
                else:
                    inventory.others[name] = _about(file)
        except InputError as error:
            inventory.others[name] = f"unreadable: {str(error).removeprefix(f'{file}: ')}"
    refuse_pointers(path, pointers, names)
    return inventory


def _is_container(file: Path) -> bool:
    """By its name too, so that a damaged one is listed as unreadable."""
    return file.suffix.lower() in SUFFIXES or holds_arrays(file)


def _describe(file: str, variable: str, stored: StoredArray) -> Array:
    array = Array(file, variable, tuple(map(int, stored.shape)), stored.dtype)
    small = len(array.sizes) <= 2 and 0 < math.prod(array.shape) <= MAX_LABELS
    if not small or stored.dtype.kind not in "fiuUS":
        return array
    distinct = np.unique(stored.read())
    value = distinct.astype(str)[0].removesuffix(".0") if len(distinct) == 1 else ""
    return array._replace(n_distinct=len(distinct), value=value)


def _about(file: Path) -> str:
    if (suffix := file.suffix.lower()) == ".parquet":
        from pyarrow import parquet  # slow to import

        metadata = parquet.read_metadata(file)
        return _table(metadata.num_rows, metadata.schema.names)
    if suffix in TABLES:
        tables = [_table(len(grid.cells.lines) - 1, grid.head[0][1]) for grid in grids(file)]
        return "; ".join(tables) or "an empty table"
    if suffix in ARCHIVES:
        return "an archive, not opened. Unpack it, and give that folder instead."
    return "no arrays" if _is_container(file) else f"{file.stat().st_size:,} bytes, not opened"


def _table(n_rows: int, columns: list[str]) -> str:
    more = f" and {len(columns) - 40:,} more" if len(columns) > 40 else ""
    return f"a table of {n_rows:,} rows with the columns {', '.join(columns[:40])}{more}"
