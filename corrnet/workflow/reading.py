"""The first half of a run: from the settings, through any deposit and the sheet, to the surveys."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from corrnet import synthetic
from corrnet.errors import InputError, refuse
from corrnet.io.levels import level_problems
from corrnet.io.netcdf import write_netcdf
from corrnet.io.output import checksum, file_name, write_text
from corrnet.settings import Settings
from corrnet.study import Field, Study, site_of
from corrnet.workflow.location import WHOLE_STUDY, digest, output_of, results_folder
from corrnet.workflow.steps import relevant

Row = dict[str, Any]
DEPOSIT_RULES = ("fetch", "unpack", "layout")


class Inputs:
    """A study as its settings and sheet describe it. Only `read` opens a recording."""

    def __init__(self, settings: Settings, code: dict[str, str]) -> None:
        self.settings, self.code = settings, code
        self.steps = results_folder(settings) / "steps"
        self.surveyed = self.steps / "surveyed.json"
        self.sheet = Path(settings.fields).expanduser() if settings.fields else None
        self.deposit = None
        if settings.deposit.model_dump(exclude_defaults=True):
            from corrnet.io.deposit.steps import DepositFolder  # other runs need none of it

            self.deposit = DepositFolder(settings.deposit, settings.reading)
            self.sheet = self.deposit.sheet

    @cached_property
    def mice(self) -> dict[str, list[Row]]:
        """Each mouse's fields, by its name in paths."""
        if self.sheet is None:
            settings = self.settings
            rows = list(synthetic.rows(settings.synthetic, settings.seed, settings.exposure))
        else:
            from corrnet.io.sheet import list_rows  # a simulated study needs no readers

            rows, problems = list_rows(self.sheet, self.settings.reading, self.settings.compare)
            refuse(self.sheet, problems)
        named = [
            Field(row["mouse"], row["field"], NotImplemented, (), row.get("columns", {}))
            for row in rows
        ]
        Study(named, self.sheet)  # which checks their names
        refuse(self.sheet or "The simulated study", level_problems(named, self.settings.compare))
        mice: dict[str, list[Row]] = {}
        for row in sorted(rows, key=lambda row: (row["mouse"], row["field"])):
            mice.setdefault(file_name(row["mouse"]), []).append(row)
        return mice

    @cached_property
    def states(self) -> dict[str, str]:
        """For each mouse, a key that changes with its lines of the sheet and with their files."""
        return {mouse: self.state(mouse) for mouse in self.mice}

    def state(self, mouse: str) -> str:
        """One of `states`. Editing a note, or moving a line, changes nothing."""
        rows = [_without(row, "columns", "mixed_columns") for row in self.mice[mouse]]
        for row in rows:
            row["sessions"] = [_without(each, "line") for each in row.get("sessions", ())]
        files = [(path, path.stat()) for path in self.files(mouse)]
        return digest(rows, [(path, each.st_size, each.st_mtime_ns) for path, each in files])

    def files(self, mouse: str) -> list[Path]:
        """Every file that a mouse may be read from."""
        if self.sheet is None:
            return []
        from corrnet.io.rows import files_of

        return sorted({path for row in self.mice[mouse] for path in files_of(row)})

    def key(self, rule: str, item: str = WHOLE_STUDY) -> str:
        """The key of a job up to the survey."""
        given: Any = None
        if rule == "read":
            given = self.states[item]
        elif rule == "survey":
            columns = [row.get("columns") for rows in self.mice.values() for row in rows]
            given = self.states, columns
        return digest(rule, relevant(rule, self.settings), self.code[rule], given)

    def output(self, rule: str, item: str = WHOLE_STUDY) -> Path:
        """The output of a job up to the survey."""
        key, is_in_place = self.key(rule, item), True
        if rule == "survey":
            is_in_place = self._surveyed().get("key") == key and all(
                self.output("read", mouse).exists() for mouse in self.mice
            )
        elif rule in DEPOSIT_RULES:
            is_in_place = self.is_done(rule)
        return output_of(self.steps / rule / item, key, is_in_place=is_in_place)

    def is_done(self, rule: str) -> bool:
        """Whether a step of the deposit is done, in this run or for any other study."""
        names = dict(zip(DEPOSIT_RULES, ("is_fetched", "is_unpacked", "is_laid_out"), strict=True))
        return getattr(self.deposit, names[rule])

    def read(self, mouse: str, output: Path, draft: Path) -> None:
        """Cut and survey a mouse's fields into `draft`, which is to become `output`."""
        from corrnet.analysis.preflight.survey import survey_field
        from corrnet.io.rows import from_row, identify, simplified

        self.states = {mouse: self.state(mouse)} if mouse in self.mice else {}
        if not (self.states and output.name.startswith(self.key("read", mouse))):
            raise InputError(f"{self.sheet}: it or its files changed during the run. Run again.")
        rows, problems, fields = self.mice[mouse], list[str](), []
        if self.sheet:
            rows, problems = identify(rows, self.sheet.parent)
        own = [simplified(listed) if self.sheet else listed for listed in rows]
        # A field's conditions are surveyed together, and kept so that each is read once.
        split = {
            row["field"]: from_row(row) for row in own if site_of(row["field"]) != row["field"]
        }
        for listed, row in zip(rows, own, strict=True):
            try:
                field = split.get(row["field"]) or from_row(row)
                survey = survey_field(field, self.settings, list(split.values()))
                sha256 = checksum(field.files or field.load().responses.values)
                if "sessions" in row:
                    name = f"{file_name(row['field'])}.nc"
                    write_netcdf(field.load().assign_attrs(sources_sha256=sha256), draft / name)
                    row = {"mouse": row["mouse"], "field": row["field"], "file": str(output / name)}
            except InputError as error:
                problems.append(str(error))
                continue
            fields.append({"listed": listed, "row": row, "survey": survey, "sha256": sha256})
        refuse(self.sheet or "The simulated study", problems)
        write_text(json.dumps(fields), draft / "fields.json")

    def survey(self) -> None:
        """Check the mice against each other, and gather what later jobs need to know of them."""
        from corrnet.analysis.preflight.copies import copies

        fields = []
        for mouse, rows in self.mice.items():
            text = (self.output("read", mouse) / "fields.json").read_text(encoding="utf-8")
            for row, field in zip(rows, json.loads(text), strict=True):
                # The sheet's own columns and the numbers of its lines may have changed since.
                field["row"] |= {"columns": row.get("columns", {})}
                for session, now in zip(
                    *(x.get("sessions", ()) for x in (field["listed"], row)), strict=True
                ):
                    session["line"] = now["line"]
                fields.append(field | {"state": self.states[mouse]})
        listed, surveys = ([field[name] for field in fields] for name in ("listed", "survey"))
        if self.sheet:
            from corrnet.io.rows import counted_twice, unused_settings

            refuse(
                self.sheet,
                [*unused_settings(listed, self.settings.reading), *counted_twice(listed)],
            )
        if self.deposit:
            refuse(self.sheet, self.deposit.misfits(surveys))
        refuse("The study", copies(surveys))
        for field in fields:
            del field["listed"], field["survey"]["fingerprints"]
        write_text(json.dumps({"key": self.key("survey"), "fields": fields}), self.surveyed)

    def fields(self) -> list[dict[str, Any]]:
        """Each field's `row`, `survey`, `state` and `sha256`, once the survey has run."""
        return self._surveyed()["fields"]

    def _surveyed(self) -> dict[str, Any]:
        exists = self.surveyed.exists()
        return json.loads(self.surveyed.read_text(encoding="utf-8")) if exists else {}


def read_run(folder: Path) -> tuple[Settings, dict[str, str]]:
    """The settings and the keys of the code with which the current run of a study began."""
    given, code = json.loads((folder / "steps" / "run.json").read_text(encoding="utf-8"))
    return Settings.check(given), code


def _without(row: Row, *names: str) -> Row:
    return {key: value for key, value in row.items() if key not in names}
