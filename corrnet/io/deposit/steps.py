"""From the `deposit` settings to a sheet, in three steps that each do only what is not yet done.

The workflow imports this while it plans, so slow libraries are imported by the step that uses them.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corrnet.errors import InputError, refuse, tell
from corrnet.io.deposit.listing import files_below
from corrnet.io.output import checksum, file_name, write_text
from corrnet.settings import Deposit, Reading

SHOWN_LINES = 20
SOURCE = {"doi", "address", "path", "sha256", "attempts", "timeout"}
AGAIN = "Then run the same command again."


class DepositFolder:
    """A deposit's own folder below `parent`: its zip, its files and its sheet.

    Each action first completes the steps before it. The `is_...` properties write nothing, contact
    nothing and open no recording.
    """

    def __init__(
        self, deposit: Deposit, options: Reading, parent: Path = Path("results/deposits")
    ) -> None:
        local = Path(deposit.path).expanduser().resolve() if deposit.path else None
        if not local and not deposit.doi:
            raise InputError("settings: `deposit` names no data. Set its `doi` or its `path`.")
        self.deposit, self.options, self.local = deposit, options, local
        # Not under the analysis's name, so that a second analysis downloads nothing.
        name = file_name(str(local)) if local else str(deposit.doi).replace("/", "_")
        self.folder = parent / name
        self.sheet = self.folder / "fields.csv"
        self.archive = local or self.folder / "deposit.zip"
        self.files = local if local and local.is_dir() else self.folder / "files"
        self._source_record = self.folder / "source.json"
        self._sheet_record = self.folder / "sheet.json"

    @property
    def is_fetched(self) -> bool:
        """Whether the zip, or what was unpacked from it, is on this disk."""
        return self.archive.is_file() or self.is_unpacked

    @property
    def is_unpacked(self) -> bool:
        """Whether `files` holds the contents of the zip that the settings ask for."""
        wanted = self.deposit.sha256
        if self.files == self.local:
            return not wanted
        found = self._unpacked_checksum()
        return bool(found) and (not wanted or wanted.lower() == found)

    @property
    def is_laid_out(self) -> bool:
        """Whether the sheet is complete, and was accepted for these files and settings."""
        accepted = _load(self._sheet_record).get("accepted")
        return self.is_unpacked and accepted == [self._sheet_checksum(), *self._given()]

    def fetch(self) -> None:
        """Download the zip, or go on with a download that was cut."""
        with self._locked():
            self._fetch()

    def unpack(self) -> None:
        """Unpack the zip. A local folder is used where it is."""
        with self._locked():
            self._unpack()

    def lay_out(self) -> None:
        """Infer the sheet, or accept the one that the user has edited.

        Raises
        ------
        InputError
            Also when the layout is not certain. The next call goes on with the edited sheet.
        """
        with self._locked():
            self._unpack()
            if not self.is_laid_out:
                self._lay_out()

    def misfits(self, surveys: Iterable[Mapping[str, Any]]) -> Iterator[str]:
        """How the fields, as they were really read, differ from the expected dimensions.

        Each survey has its field's `mouse`, `days`, `shape` (day, neuron, stimulus, trial) and
        the `duplicates` that were left out of that shape.
        """
        from corrnet.io.deposit.layout import wrong_totals

        fields, days = list(surveys), list(self.deposit.days)
        in_fields: list[str] = []
        for field in fields:
            sizes = {"stimuli": field["shape"][2], "trials": field["shape"][3]}
            in_fields += wrong_totals(sizes, self.deposit)
            if days and (found := list(field["days"])) != sorted(days):
                in_fields.append(f"found the days {found}, and `deposit.days` is {days}.")
        totals = {
            "mice": len({field["mouse"] for field in fields}),
            "fields": len(fields),
            "neurons": sum(field["shape"][1] + len(field["duplicates"]) for field in fields),
        }
        problems = [f"in some fields, {problem}" for problem in dict.fromkeys(in_fields)]
        for problem in (*problems, *wrong_totals(totals, self.deposit)):
            yield f"{problem} Correct the sheet, or the setting if the sheet is right."

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / "lock")
            try:
                held = lock.acquire(timeout=1)
            except Timeout:
                tell(f"Waiting for another run that is preparing {self.folder}.")
                held = lock.acquire()
            with held:
                for draft in self.folder.glob(".partial-*"):  # left by a killed run
                    shutil.rmtree(draft, ignore_errors=True)
                yield
        except OSError as error:
            remedy = "Check the disk's space and permissions."
            raise InputError(f"{self.folder}: {error}. {remedy}") from None

    def _fetch(self) -> str | None:
        """Return the zip's SHA-256 if it had to be downloaded."""
        from corrnet.io.deposit.unpack import require_checksum

        if self.is_fetched:
            return None
        if self.files == self.local:
            raise InputError(
                f"{self.local}: is a folder, and `deposit.sha256` is for a zip. Unset it."
            )
        if found := self._unpacked_checksum():
            require_checksum(self.archive, found, self.deposit.sha256)
        if self.local:
            raise InputError(
                f"{self.local}: there is no such zip or folder. Correct `deposit.path`."
            )
        from corrnet.io.deposit.download import download

        return download(self.deposit, self.archive)

    def _unpack(self) -> None:
        from corrnet.io.deposit.unpack import require_checksum, unpack

        if self.is_unpacked:
            return
        found = self._fetch() or self._unpacked_checksum() or checksum([self.archive])
        require_checksum(self.archive, found, self.deposit.sha256)
        if not (self.files.is_dir() and _load(self._source_record).get("sha256") == found):
            tell(f"Unpacking {self.archive} (SHA-256 {found})")
            self._source_record.unlink(missing_ok=True)
            unpack(self.archive, self.files)
        source = str(self.local or self.deposit.doi)
        record = {"source": source, "sha256": found, "state": _state(self.archive)}
        write_text(json.dumps(record), self._source_record)

    def _lay_out(self) -> None:
        from corrnet.io.deposit.draft import open_cells

        given = self._given()
        # What the user has edited is never replaced.
        if self._sheet_checksum() in (None, _load(self._sheet_record).get("draft")):
            self._infer_sheet()
        refuse(self.sheet, (f"{problem} {AGAIN}" for problem in open_cells(self.sheet)))
        record = _load(self._sheet_record) | {"accepted": [self._sheet_checksum(), *given]}
        write_text(json.dumps(record), self._sheet_record)

    def _infer_sheet(self) -> None:
        from corrnet.io.deposit.draft import write_draft
        from corrnet.io.deposit.inventory import take_inventory
        from corrnet.io.deposit.layout import infer

        for stale in self.folder.glob("fields.option*.csv"):
            stale.unlink()
        inventory, layout = take_inventory(self.files), self.folder / "layout.txt"
        candidates = infer(inventory, self.deposit, self.options)
        draft = write_draft(inventory, candidates, self.sheet, layout)
        write_text(json.dumps({"draft": self._sheet_checksum()}), self._sheet_record)
        if draft.problems:
            message = [
                f"The deposit's layout is not certain. The listing in {layout} begins:",
                *(f"  {line}" for line in inventory.lines()[:SHOWN_LINES]),
                *draft.findings,
                f"Edit {self.sheet}, or correct the `deposit` or `reading` settings:",
                *(f"- {problem}" for problem in draft.problems),
                AGAIN,
            ]
            raise InputError("\n".join(message))
        for finding in *draft.findings, f"The sheet is {self.sheet}.":
            tell(finding)

    def _unpacked_checksum(self) -> str | None:
        """The SHA-256 of the zip behind `files`, which may since be deleted but not replaced."""
        known = _load(self._source_record)
        is_same = not self.archive.exists() or known.get("state") == _state(self.archive)
        return known.get("sha256") if is_same and self.files.is_dir() else None

    def _sheet_checksum(self) -> str | None:
        return checksum([self.sheet]) if self.sheet.exists() else None

    def _given(self) -> list[Any]:
        """What the layout depends on."""
        return [
            self._listing() if self.files == self.local else self._unpacked_checksum(),
            self.deposit.model_dump(mode="json", exclude=SOURCE),
            self.options.model_dump(mode="json"),
        ]

    def _listing(self) -> str:
        """A hash of the names, sizes and times of a local folder's files."""
        files = [path for path in files_below(self.files) if path.is_file()]
        # If the analysis runs inside that folder, its own results are no change of the data.
        if self.files in (results := self.folder.resolve().parents[1]).parents:
            files = [path for path in files if not path.is_relative_to(results)]
        listing = sorted((str(path), _state(path)) for path in files)
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _state(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _load(record: Path) -> dict[str, Any]:
    return json.loads(record.read_bytes()) if record.exists() else {}
