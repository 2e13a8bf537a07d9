"""How a folder says that it is unfinished: in a text file, and at the top of its report."""

from pathlib import Path

from corrnet.errors import InputError
from corrnet.io.output import replacing, write_text
from corrnet.results.names import REPORT

MARKER = "UNFINISHED.txt"
STATE = (
    "These results are unfinished: corrnet is still writing them, or was stopped, so old and new "
    "files may be mixed."
)
RUN_AGAIN = "To finish them, repeat the `corrnet run` command or the call of `Analysis.save`."
BODY = b"<body>"
BANNER = (
    '<p class="caution" role="alert"><strong>This report may be out of date.</strong> '
    f"{STATE} The file {MARKER} in this folder says how to finish them.</p>"
).encode()
HEAD_BYTES = 2**14  # the report's body begins within these


def remedy_of(root: Path) -> str | None:
    """How to finish a folder, or None if it is finished."""
    path = root / MARKER
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return text.removeprefix(STATE).strip() if text.startswith(STATE) else None


def require_finished(root: Path) -> None:
    """Refuse to load from a folder whose files may not belong together."""
    if (remedy := remedy_of(root)) is not None:
        raise InputError(f"{root}: {STATE} {remedy}")


def mark(root: Path, remedy: str) -> None:
    """Say that a folder is unfinished. A remedy for one part never replaces an earlier one."""
    found = remedy_of(root)
    if found is None or found != remedy == RUN_AGAIN:
        write_text(f"{STATE}\n{remedy}\n", root / MARKER)


def has_banner(root: Path) -> bool:
    """Whether the report says that its folder is unfinished."""
    with (root / REPORT).open("rb") as file:
        return BANNER in file.read(HEAD_BYTES)


def set_banner(root: Path, *, shown: bool) -> None:
    """Add the warning to the report, or take it out. Several jobs may do so at once."""
    path = root / REPORT
    if path.is_file() and has_banner(root) != shown:
        page = path.read_bytes().replace(BANNER, b"")
        with replacing(path) as draft:
            draft.write_bytes(page.replace(BODY, BODY + BANNER, 1) if shown else page)
