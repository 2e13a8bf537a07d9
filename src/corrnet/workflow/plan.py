"""What is decided before the first job: settings, inputs, and what each job depends on."""

import json
import re
from collections.abc import Callable, Iterator
from math import ceil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corrnet import synthetic
from corrnet.analysis.cost import Cost, cost, require_room
from corrnet.analysis.survey import doubts, resolve
from corrnet.errors import InputError, refuse
from corrnet.io.output import file_name
from corrnet.io.rows import from_row
from corrnet.io.settings_file import command_line_settings, read_settings
from corrnet.io.sheet import read_rows
from corrnet.memory import GIB, machine_memory
from corrnet.settings import BUILT_IN_MODELS, MIN_MICE, Settings
from corrnet.study import Study
from corrnet.workflow.inputs import needed_to_load, remove_unused, state_of, survey_rows
from corrnet.workflow.sources import code_hash
from corrnet.workflow.steps import STEPS

SLOW_NODE = 4  # how much longer than estimated a job may take
EXPERIMENTS = {"quick": Cost(2 * GIB, 180), "full": Cost(2 * GIB, 480)}


def settings_given(given: Any) -> dict[str, Any]:
    """The options behind Snakemake's `ConfigSettings`, read again as they were typed."""
    typed = command_line_settings(given.config_args)
    unset = {name: None for name, value in given.config.items() if value is None}
    return read_settings(*given.configfiles, overrides=typed | unset)


class Plan:
    """A checked study and its settings, as the rules need them."""

    def __init__(self, config: dict[str, Any]) -> None:
        settings = Settings.check(config)
        settings.require_one_study()
        if settings.deposit.model_dump(exclude_defaults=True):
            from corrnet.io.deposit.prepare import prepare  # other runs need none of it

            sheet = prepare(settings.deposit, settings.reading)
            settings = settings.model_copy(update={"fields": str(sheet)})
        if settings.fields is None:
            rows = list(synthetic.rows(settings.synthetic, settings.seed))
        else:
            rows = read_rows(Path(settings.fields).expanduser(), settings.reading)
        self.rows = sorted(rows, key=lambda row: (row["mouse"], row["field"]))
        study = Study(map(from_row, self.rows), settings.fields)
        self.mice = {file_name(mouse): mouse for mouse in study.mice}
        self.few_mice = len(self.mice) < MIN_MICE
        self.mice_by_field = [
            name
            for name, mouse in self.mice.items()
            if self.few_mice and len(study.mice[mouse]) > 1
        ]
        self.varied = settings.robustness or settings.pair_label or settings.stimulus_subsets
        self.models = {file_name(model): model for model in settings.models}
        refuse("settings", _model_problems(settings.models))
        self.folder = Path("results", settings.name or _default_name(settings.fields))
        self.surveys = survey_rows(self.rows, settings, self.folder / "steps")
        self.settings = resolve(settings, self.surveys)
        self.doubts = [
            text for each in zip(study.fields, self.surveys, strict=True) for text in doubts(*each)
        ]
        self._lock = FileLock(self.folder / "steps" / "lock")

    def files(self, wildcards: Any) -> list[str]:
        """The input files of a job's mouse, or of all mice."""
        return [row["file"] for row in self._rows(wildcards) if "file" in row]

    def model_files(self, wildcards: Any) -> list[str]:
        """The file of a job's model, if it is the user's own."""
        model = self.models[wildcards.model]
        return [] if model in BUILT_IN_MODELS else [model.rpartition(":")[0]]

    def job(self, rule: str) -> Callable[[Any], str]:
        """A rule's `params`: all that decides its result, so that Snakemake sees what changed."""
        modules, names = STEPS[rule]
        names = names - ({"synthetic"} if self.settings.fields else set())
        if rule != "vary" and rule != "test" and not self.settings.pair_class:
            names = names - {"pair_label"}  # alone, it only adds analyses beside the main one
        shared = {
            "folder": str(self.folder),
            "settings": self.settings.model_dump(mode="json", include=names),
            "code": code_hash(*modules, "io.sheet"),
        }
        if rule == "search":
            return lambda wildcards: json.dumps(
                shared | {"rows": self._rows(wildcards), "model": self.models[wildcards.model]}
            )
        if rule in ("figures", "report"):  # they are made from saved results alone
            return lambda wildcards: json.dumps(shared | {"fitted": bool(self.models)})
        return lambda wildcards: json.dumps(
            shared | {"rows": self._rows(wildcards, rule == "test")}
        )

    def paper_job(self, rule: str) -> Callable[[Any], str]:
        """The `params` of a paper's rules. An experiment's hold nothing of the study."""
        folder, modules = "results/papers", ["papers.{}.scans"]
        if rule == "paper":
            folder = str(self.folder)
            modules = ["papers.{}.claims", "report.papers.{}", "report.papers.folder"]
        settings = self.settings.model_dump(include={"seed", "paper_size"})
        return lambda wildcards: json.dumps(
            {
                "folder": folder,
                "settings": settings,
                "code": code_hash(*(module.format(wildcards.paper) for module in modules)),
            }
        )

    def memory(self, rule: str) -> Callable[[Any, int], int]:
        """A rule's `mem_mb`. Each retry asks for half as much again."""
        return lambda wildcards, attempt: ceil(
            self._cost(rule, wildcards).memory / 1e6 * 1.5 ** (attempt - 1)
        )

    def runtime(self, rule: str) -> Callable[[Any, int], int]:
        """A rule's `runtime` in minutes. Each retry asks for twice as long."""
        return lambda wildcards, attempt: ceil(
            self._cost(rule, wildcards).seconds / 60 * SLOW_NODE * 2 ** (attempt - 1)
        )

    @property
    def local_megabytes(self) -> int:
        """The memory that the jobs of a local run may take together."""
        limit = self.settings.memory_limit
        return ceil((limit * GIB if limit else machine_memory()) / 1e6)

    def start(self, *, local: bool) -> None:
        """Refuse what cannot fit, and take the lock. This machine says nothing of a cluster."""
        if local or self.settings.memory_limit:
            require_room(self.surveys, self.settings)
        self._take_lock()

    def _cost(self, rule: str, wildcards: Any) -> Cost:
        if rule == "experiment":
            return EXPERIMENTS[self.settings.paper_size]
        mouse = self.mice.get(wildcards.get("mouse"))
        return cost(rule, [s for s in self.surveys if mouse in (None, s["mouse"])], self.settings)

    def _take_lock(self) -> None:
        """Keep a second run out. Unlike Snakemake's own lock, this one ends with a killed run."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"{self.folder}: another run is writing here. Let it end.") from None
        remove_unused(self.rows, self.folder / "steps")

    def _rows(self, wildcards: Any, whole: bool = False) -> list[dict[str, Any]]:
        mouse = self.mice.get(wildcards.get("mouse"))
        rows = [row for row in self.rows if mouse in (None, row["mouse"])]
        # Snakemake would miss a file that is replaced by an older one.
        return [(row if whole else needed_to_load(row)) | {"state": state_of(row)} for row in rows]


def _model_problems(models: tuple[str, ...]) -> Iterator[str]:
    for model in models:
        if model not in BUILT_IN_MODELS and not Path(model.rpartition(":")[0]).is_file():
            yield f"`models` names {model!r}; expected {list(BUILT_IN_MODELS)}, or file.py:Name."


def _default_name(sheet: str | None) -> str:
    if sheet is None:
        return "demo"
    path = Path(sheet).resolve()
    name = path.parent.name if path.stem.lower() == "fields" else path.stem
    return re.sub(r"[^\w-]+", "_", name) or "study"
