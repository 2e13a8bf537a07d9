"""From the `deposit` settings to a checked sheet, doing only what earlier runs have not."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corrnet.errors import InputError, refuse
from corrnet.io.deposit.candidates import wrong_totals
from corrnet.io.deposit.draft import open_cells, write_draft
from corrnet.io.deposit.inventory import take_inventory
from corrnet.io.deposit.layout import infer
from corrnet.io.deposit.unpack import require_checksum, unpack
from corrnet.io.output import checksum, file_name, write_text
from corrnet.io.sheet import read_study
from corrnet.settings import Deposit, Reading

SHOWN_LINES = 20
SOURCE = {"doi", "address", "path", "sha256", "attempts", "timeout"}
AGAIN = "Then run the same command again."


def prepare(deposit: Deposit, options: Reading, parent: Path = Path("results/deposits")) -> Path:
    """Fetch, unpack and read a deposit in a folder of its own below `parent`; return its sheet.

    Raises
    ------
    InputError
        Also when the layout is not certain. The next call goes on with the sheet as it was edited.
    """
    local = Path(deposit.path).expanduser().resolve() if deposit.path else None
    if not local and not deposit.doi:
        raise InputError("settings: `deposit` names no data. Set its `doi` or its `path`.")
    # Not under the analysis's name, so that a second analysis downloads nothing.
    folder = parent / (file_name(str(local)) if local else str(deposit.doi).replace("/", "_"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        try:
            lock.acquire(timeout=1)
        except Timeout:
            print(f"Waiting for another run that is preparing {folder}.", file=sys.stderr)
            lock.acquire()
        try:
            return _sheet(_files(deposit, local, folder), deposit, options, folder)
        finally:
            lock.release()
    except OSError as error:
        raise InputError(f"{folder}: {error}. Check the disk's space and permissions.") from None


def _files(deposit: Deposit, local: Path | None, folder: Path) -> Path:
    """The folder with the deposit's files."""
    if local and local.is_dir():
        if deposit.sha256:
            raise InputError(f"{local}: is a folder, and `deposit.sha256` is for a zip. Unset it.")
        return local
    archive = local or folder / "deposit.zip"
    files, record = folder / "files", folder / "source.json"
    known = _load(record)
    # The zip may be deleted once it is unpacked; one that was replaced is unpacked anew.
    if known and files.is_dir() and (not archive.exists() or known["state"] == _state(archive)):
        require_checksum(archive, known["sha256"], deposit.sha256)
        return files
    if archive.exists():
        found = checksum([archive])
        require_checksum(archive, found, deposit.sha256)
    elif local:
        raise InputError(f"{local}: there is no such zip or folder. Correct `deposit.path`.")
    else:
        from corrnet.io.deposit.download import download  # only this needs requests

        found = download(deposit, archive)
    if not (files.is_dir() and known.get("sha256") == found):
        print(f"Unpacking {archive} (SHA-256 {found})", file=sys.stderr)
        record.unlink(missing_ok=True)
        unpack(archive, files)
    source = str(local or deposit.doi)
    write_text(json.dumps({"source": source, "sha256": found, "state": _state(archive)}), record)
    return files


def _sheet(files: Path, deposit: Deposit, options: Reading, folder: Path) -> Path:
    sheet, layout, record = folder / "fields.csv", folder / "layout.txt", folder / "sheet.json"
    known = _load(record)
    given = [
        _load(folder / "source.json").get("sha256"),
        deposit.model_dump(mode="json", exclude=SOURCE),
        options.model_dump(mode="json"),
    ]
    current = checksum([sheet]) if sheet.exists() else None
    if known.get("checked") == [current, *given]:
        return sheet
    if current in (None, known.get("draft")):  # what the user has edited is never replaced
        for stale in folder.glob("fields.option*.csv"):
            stale.unlink()
        inventory = take_inventory(files)
        draft = write_draft(inventory, infer(inventory, deposit, options), sheet, layout)
        known = {"draft": (current := checksum([sheet]))}
        write_text(json.dumps(known), record)
        if draft.problems:
            lines = inventory.lines()
            message = [
                f"The deposit's layout is not certain. The listing in {layout} begins:",
                *(f"  {line}" for line in lines[:SHOWN_LINES]),
                *draft.findings,
                f"Edit {sheet}, or correct the `deposit` or `reading` settings:",
                *(f"- {problem}" for problem in draft.problems),
                AGAIN,
            ]
            raise InputError("\n".join(message))
        print(*draft.findings, f"The sheet is {sheet}.", sep="\n", file=sys.stderr)
    refuse(sheet, (f"{problem} {AGAIN}" for problem in open_cells(sheet)))
    remedy = "Correct the sheet, or the setting if the sheet is right."
    refuse(sheet, (f"{problem} {remedy}" for problem in _misfits(sheet, deposit, options)))
    write_text(json.dumps(known | {"checked": [current, *given]}), record)
    return sheet


def _misfits(sheet: Path, deposit: Deposit, options: Reading) -> Iterator[str]:
    """Compare the study as it is really read with the expected dimensions."""
    study = read_study(sheet, **options.model_dump(exclude_defaults=True))
    totals = {"mice": len(study.mice), "fields": len(study.fields), "neurons": 0}
    problems: dict[str, None] = {}
    for field in study.fields:
        data = field.load()
        totals["neurons"] += data.sizes["neuron"]
        sizes = {"stimuli": data.sizes["stimulus"], "trials": data.sizes["trial"]}
        problems |= dict.fromkeys(wrong_totals(sizes, deposit))
        if deposit.days and (days := data["day"].values.tolist()) != sorted(deposit.days):
            problems[f"found the days {days}, and `deposit.days` is {list(deposit.days)}."] = None
    yield from (f"in some fields, {problem}" for problem in problems)
    yield from wrong_totals(totals, deposit)


def _state(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns]


def _load(record: Path) -> dict[str, Any]:
    return json.loads(record.read_text()) if record.exists() else {}
