"""A study's mice and files, as its settings and sheet list them. Nothing here opens a recording."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from corrnet import synthetic
from corrnet.errors import refuse
from corrnet.io.levels import level_problems
from corrnet.io.output import file_name
from corrnet.results.ownership import Identity, digest, places
from corrnet.settings import Settings
from corrnet.study import Field, Study

Row = dict[str, Any]
MOUSE_RULES = ("correlate", "summarize_mouse", "summarize_fields", "robustness")


class Recordings:
    """Those that some settings name: a sheet's, a deposit's or a simulation's."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.deposit = settings, None
        self.sheet = Path(settings.fields).expanduser() if settings.fields else None
        if settings.deposit.model_dump(exclude_defaults=True):
            from corrnet.io.deposit.steps import DepositFolder  # other runs need none of it

            self.deposit = DepositFolder(settings.deposit, settings.reading)
            self.sheet = self.deposit.sheet

    @property
    def results(self) -> Path:
        """The folder of the study's results."""
        if self.settings.name or not self.sheet:
            return Path("results", self.settings.name or "demo")
        path = self.sheet.resolve()
        name = path.parent.name if path.stem.lower() == "fields" else path.stem
        return Path("results", re.sub(r"[^\w-]+", "_", name) or "study")

    @cached_property
    def mice(self) -> dict[str, list[Row]]:
        """Each mouse's fields, by its name in paths."""
        settings = self.settings
        if self.sheet is None:
            rows = list(synthetic.rows(settings.synthetic, settings.seed, settings.exposure))
        else:
            from corrnet.io.sheet import list_rows  # a simulated study needs no readers

            rows, problems = list_rows(self.sheet, settings.reading, settings.compare)
            refuse(self.sheet, problems)
        named = [
            Field(row["mouse"], row["field"], NotImplemented, (), row.get("columns", {}))
            for row in rows
        ]
        Study(named, self.sheet)  # which checks their names
        refuse(self.sheet or "The simulated study", level_problems(named, settings.compare))
        mice: dict[str, list[Row]] = {}
        for row in sorted(rows, key=lambda row: (row["mouse"], row["field"])):
            mice.setdefault(file_name(row["mouse"]), []).append(row)
        return mice

    def files(self, mouse: str) -> list[Path]:
        """Every file that a mouse may be read from."""
        if self.sheet is None:
            return []
        from corrnet.io.rows import files_of

        return sorted({path for row in self.mice[mouse] for path in files_of(row)})

    def state(self, mouse: str) -> str:
        """A hash of a mouse's lines of the sheet and of their files' identities.

        Editing a note, or moving a line, changes nothing. Two files of one size and time that swap
        names differ in their inodes, and a file that is rewritten in its change time.
        """
        rows = [_without(row, "columns", "mixed_columns") for row in self.mice[mouse]]
        for row in rows:
            row["sessions"] = [_without(each, "line") for each in row.get("sessions", ())]
        files = [(str(path), path.stat()) for path in self.files(mouse)]
        states = [(name, x.st_size, x.st_mtime_ns, x.st_ino, x.st_ctime_ns) for name, x in files]
        return digest([rows, states])

    def identity(self) -> Identity:
        """What tells this study from another before its recordings are read."""
        if self.deposit:
            return Identity(f"deposit {self.settings.deposit.doi or self.settings.deposit.path}")
        if self.sheet is None:
            return Identity("simulation")
        # A name that the user chose stays with its recordings, whatever their sheet is called.
        mice = self.mice.values() if self.settings.name else ()
        files = [Path(each["file"]) for rows in mice for row in rows for each in row["sessions"]]
        return Identity("sheet", places([self.sheet], self.results), places(files, self.results))


def fields_of(fields: list[dict[str, Any]], rule: str, item: Sequence[str]) -> list[dict[str, Any]]:
    """The surveyed fields that a job works on: one, a mouse's, or all."""
    if rule not in (*MOUSE_RULES, "read"):
        return fields
    names = ([file_name(each["row"][name]) for name in ("mouse", "field")] for each in fields)
    return [each for each, own in zip(fields, names, strict=True) if own[: len(item)] == [*item]]


def _without(row: Row, *names: str) -> Row:
    return {key: value for key, value in row.items() if key not in names}
