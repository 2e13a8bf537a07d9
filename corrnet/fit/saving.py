"""Where a saved fit is recorded, and what it makes out of date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corrnet.errors import tell
from corrnet.results.folder import Identity, ResultsFolder, files_in
from corrnet.results.names import LONE_FIT
from corrnet.results.origin import digest
from corrnet.results.record import Part
from corrnet.results.tables import Tables, read_tables
from corrnet.results.unrecorded import provenance_in

SAVE_AGAIN = "To finish them, call `Fit.save` again."
OTHER_FOLDER = "Choose another folder, or first save this study's analysis with `replace=True`."


@contextmanager
def saving_fit(folder: Path, tables: Tables, origin: dict[str, Any] | None) -> Iterator[Path]:
    """Yield an empty folder for a fit's files, which then go to `folder`."""
    parent = ResultsFolder(folder.absolute().parent)
    shared = folder.absolute().name == "fit" and (parent.has_record or provenance_in(parent.root))
    results, name = (parent, "fit") if shared else (ResultsFolder(folder), LONE_FIT)
    if origin:
        results.check_owner(Identity(checksums=origin["checksums"]), OTHER_FOLDER)
    stale = ["report"] if shared and _shows_another_fit(results, tables) else []
    with results.drafting() as draft:
        (inner := draft / "fit" if shared else draft).mkdir(exist_ok=True)
        yield inner
        part = Part(name, files_in(draft), sources={"origin": origin and origin["digest"]})
        results.put_alone(draft, part, SAVE_AGAIN, stale)
    if stale:
        tell(
            f"{results.root}: the report showed another fit, so it was removed. "
            "`corrnet.write_report` writes it again."
        )


def fit_digest(tables: Tables) -> str:
    """A hash that tells one fit from another."""
    return digest(tables["ranking"])


def _shows_another_fit(results: ResultsFolder, tables: Tables) -> bool:
    report = results.contents().get("report")
    if not report or not (
        report.source("fit_digest") or "figures/model_ranking.png" in report.files
    ):
        return False
    # A report that does not say which fit it shows was made from the one beside it.
    shown, stored = report.source("fit_digest"), results.root / "fit/fit.json"
    if not shown and stored.is_file():
        shown = fit_digest(read_tables(stored))
    return bool(shown and shown != fit_digest(tables))
