"""Fingerprints of the package's own code: Snakemake does not notice edits to imported modules."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^\s*from corrnet\.?([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def code_hash(*modules: str) -> str:
    """A hash of some of the package's modules and of all that they import from it."""
    reached: set[Path] = set()
    waiting = [path for module in modules for path in _files(module)]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += _imports(path)
    digest = hashlib.sha256()
    for path in sorted(reached):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _files(module: str) -> list[Path]:
    """A module's source, and any templates of the same name."""
    stem = PACKAGE.joinpath(*module.split("."))
    return list(stem.parent.glob(f"{stem.name}.*")) if module else []


@cache
def _imports(path: Path) -> list[Path]:
    found = []
    for module, names in IMPORT.findall(path.read_text(encoding="utf-8")):
        submodules = (f"{module}.{name}".lstrip(".") for name in re.findall(r"\w+", names))
        found += _files(module) or [file for name in submodules for file in _files(name)]
    return found
