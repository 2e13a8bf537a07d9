"""What the rules ask of a run: whether a job is up to date, what it may use, and how it is done.

Every job has a small file among its inputs that holds its key. If the manifest has another key for
the job's results, that file is written anew, and Snakemake reruns the job and all that follow it.
"""

import atexit
import json
import os
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from corrnet._memory import GIB, machine_memory
from corrnet.analysis.cost import Cost, cost, reading_cost, require_room
from corrnet.analysis.design import Design, design_of
from corrnet.analysis.survey import doubts
from corrnet.errors import InputError, refuse, tell
from corrnet.io.levels import compared
from corrnet.io.output import file_name
from corrnet.io.settings_file import command_line_settings, read_settings
from corrnet.results.manifest import Manifest, is_unfinished
from corrnet.results.names import FIT_FILES, REPORT, TABLE_FILES
from corrnet.settings import BUILT_IN_MODELS, Settings
from corrnet.workflow.keys import IRRELEVANT, key_of
from corrnet.workflow.recordings import MOUSE_RULES, Recordings, fields_of
from corrnet.workflow.workers import Job, Workers

SLOW_NODE = 4  # how much longer than estimated a job may take
DEPOSIT_STATES = {"fetch": "is_fetched", "unpack": "is_unpacked", "layout": "is_laid_out"}
# The size of a deposit is unknown until it has been fetched.
COSTS = dict.fromkeys(DEPOSIT_STATES, Cost(4 * GIB, 3600)) | {"experiment": Cost(2 * GIB, 480)}
SMALL = Cost(GIB // 2, 120)
OTHER_NAME = (
    "Give this study a `name` of its own in the settings (`--config name=...`), or move that "
    "folder away."
)


class Run:
    """One run of Snakemake's `workflow`. It writes nothing unless jobs are really to be run."""

    def __init__(self, config: dict[str, Any], workflow: Any) -> None:
        # Snakemake has turned the text into values by its own rules, so it is read again.
        given = workflow.config_settings
        typed = command_line_settings(given.config_args)
        typed |= {name: None for name, value in given.config.items() if value is None}
        self.settings = Settings.check(config | read_settings(*given.configfiles, overrides=typed))
        self.settings.require_one_study()
        for model in set(self.settings.models) - set(BUILT_IN_MODELS):
            if not Path(model.rpartition(":")[0]).is_file():
                expected = f"expected {list(BUILT_IN_MODELS)}, or file.py:Name."
                raise InputError(f"settings: `models` names {model!r}; {expected}")
        self.workflow, self.recordings = workflow, Recordings(self.settings)
        self.models = {file_name(model): model for model in self.settings.models}
        self.root, self.is_local = self.recordings.results, not workflow.nodes
        self.steps, self.manifest = self.root / "steps", Manifest(self.root)
        self._state, self._key_files = cache(self.recordings.state), dict[str, str]()
        self._parts_before = self.manifest.parts
        if workflow.is_main_process:  # a cluster's job reads the Snakefile again
            if not self.recordings.deposit:
                _ = self.recordings.mice  # so that a faulty sheet stops the run before it begins
            self.manifest.require_owner(self.recordings.identity(), OTHER_NAME)
            fit = [f"fit/{name}" for name in FIT_FILES if self.models]
            self.manifest.require_free([*TABLE_FILES, *fit, REPORT])
            # Large jobs on one machine take turns.
            if self.is_local and "mem_mb" not in workflow.global_resources:
                workflow.register_resource("mem_mb", self._megabytes)

    @cached_property
    def is_writing(self) -> bool:
        """Whether this run does jobs. Asking begins it; Snakemake knows only once it plans them."""
        workflow = self.workflow
        if not workflow.is_main_process:
            return False
        if workflow.executor_plugin is None or workflow.dryrun or workflow.touch:
            self._report_edits()
            return False
        # Unlike Snakemake's own lock, this one ends with a killed run.
        self._lock = FileLock(Path(".snakemake", "corrnet", f"{self.root.name}.lock"))
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"{self.root}: another run is writing here. Let it end.") from None
        self.manifest.remove_drafts()
        if edited := self.manifest.edited():  # now, as Snakemake deletes a job's outputs first
            self.manifest.set_aside(edited)
        self.manifest.claim(self.recordings.identity())
        if self.is_local:  # with any limit, each finished job adds a poll every second, for good
            workflow.scheduling_settings.max_jobs_per_timespan = None
        return True

    @cached_property
    def fields(self) -> list[dict[str, Any]]:
        """Each field's `row`, `survey` and `sha256`, once the checkpoint `survey` has run."""
        return json.loads((self.steps / "survey.json").read_bytes())

    @cached_property
    def design(self) -> Design:
        """What the survey decides, if the study can be analysed here."""
        design = design_of(surveys := [field["survey"] for field in self.fields], self.settings)
        if self.workflow.is_main_process:
            checksums = sorted({field["sha256"] for field in self.fields})
            study = replace(self.recordings.identity(), checksums=checksums)
            self.manifest.require_owner(study, OTHER_NAME)
            if self.is_local or self.settings.memory_limit:  # this machine is not the cluster's
                require_room(surveys, design.settings)
            for doubt in (text for survey in surveys for text in doubts(survey)):
                tell(doubt)
            if self.is_writing:
                self.manifest.claim(study)
        vars(self)["design"] = design  # which the keys need
        self._resume()
        return design

    def key(self, rule: str, *item: str) -> str:
        """A hash of all that decides a job's result. `item` is its wildcards."""
        mice = self.recordings.mice if rule not in DEPOSIT_STATES else {}
        if rule in DEPOSIT_STATES or rule == "read":
            return key_of(rule, self.settings, *map(self._state, item))
        if rule == "figure":
            return self.key("draw" if item[0] == "figures" else "paper")
        names = [item[0]] if rule in MOUSE_RULES else list(mice)
        data: list[object] = [self._state(mouse) for mouse in names]
        columns = [row.get("columns", {}) for mouse in names for row in mice[mouse]]
        if rule == "survey":
            return key_of(rule, self.settings, data, columns)
        if rule == "robustness":
            levels = compared(self.settings.compare)
            data += [self.design[1:], [[each.get(name) for name in levels] for each in columns]]
        elif rule not in (*MOUSE_RULES, "pool_pairs"):  # the groups bear on the verdict
            data += columns
        return key_of(rule, self.design.settings, data)

    def key_file(self, rule: str, *item: str) -> str:
        """The input through which Snakemake learns that a job is out of date."""
        if (part := "/".join([rule, *item])) not in self._key_files:
            path = self.steps / "keys" / f"{part}.txt"
            self._key_files[part] = self._written(path, rule, *item).as_posix()
        return self._key_files[part]

    def guard(self, names: list[str]) -> None:
        """Refuse a user's file where a job's output goes, which Snakemake would delete."""
        if self.workflow.is_main_process and any((self.root / name).exists() for name in names):
            with suppress(InputError):
                return self.manifest.require_free(names)
            Manifest(self.root).require_free(names)  # a job of this run may have written it

    def cost(self, rule: str, *item: str) -> Cost:
        """A job's memory and time, from the size of its own input."""
        if rule == "read":
            sizes = [path.stat().st_size for path in self.recordings.files(item[0])]
            return reading_cost(sizes, self.recordings.mice[item[0]][0].get("synthetic"))
        if rule in (*COSTS, "survey", "figure") or "design" not in vars(self):
            return COSTS.get(rule, SMALL)
        surveys = [each["survey"] for each in fields_of(self.fields, rule, item)]
        return cost(rule, surveys, self.design.settings)

    def call(
        self, rule: str, wildcards: Any, inputs: Any, outputs: Any, log: Any, needs: Any
    ) -> None:
        """Have a worker do a job; the arguments are Snakemake's, and `needs` its resources."""
        named = {k: list(map(str, [v] if isinstance(v, str) else v)) for k, v in inputs.items()}
        given = self.settings.model_dump(mode="json", exclude_unset=True)
        files = named, list(map(str, outputs)), str(log)
        job = Job(rule, item_of(wildcards), *files, str(self.root), given, needs["_cores"])
        self._workers.run(job, needs.mem_mb, needs.tmpdir)

    def finish(self) -> None:
        """Remove what no longer belongs to these settings, and mark the folder as finished."""
        if not self.is_writing or "design" not in vars(self):  # it stopped before any result
            return
        self.manifest, before = Manifest(self.root), self._parts_before
        changed = (own for name, own in self.manifest.parts.items() if own != before.get(name))
        if not (is_unfinished(self.root) or any(own["files"] for own in changed)):
            return  # the earlier results still belong together
        if outdated := [name for name in self.manifest.parts if not self._is_current(name)]:
            self.manifest.remove(outdated)
        for part in (name for name in outdated if name.partition("/")[0] in IRRELEVANT):
            shutil.rmtree(self.steps / part, ignore_errors=True)
            for name in f"steps/{part}.json", f"steps/keys/{part}.txt", f"logs/{part}.log":
                (self.root / name).unlink(missing_ok=True)
                if (folder := (self.root / name).parent).is_dir() and not any(folder.iterdir()):
                    folder.rmdir()
        self.manifest.mark_finished()

    def _resume(self) -> None:
        """Finish a run that was killed after its last job; Snakemake would find nothing to do."""
        if self.is_writing and is_unfinished(self.root):
            files = (self.root / name for name in self.manifest.files)
            if all(map(self._is_current, self.manifest.parts)) and all(map(Path.is_file, files)):
                self.manifest.mark_finished()

    def _written(self, path: Path, rule: str, *item: str) -> Path:
        if not self.workflow.is_main_process:
            return path
        is_writing, key = self.is_writing, self.key(rule, *item)
        is_current = self.manifest.parts.get("/".join([rule, *item]), {}).get("key") == key
        if rule in DEPOSIT_STATES:
            is_current &= getattr(self.recordings.deposit, DEPOSIT_STATES[rule])
        # A user's own model may read anything, so it runs again whenever jobs are run.
        is_own = rule == "simulate_model" and self.models[item[0]] not in BUILT_IN_MODELS
        if is_own and self.workflow.executor_plugin:
            is_current, key = False, f"{key} {time.time()}"
        if is_current and path.is_file() and path.read_text(encoding="utf-8") == f"{key}\n":
            return path
        path = path if is_writing else Path(self._scratch.name, *path.parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{key}\n", encoding="utf-8")
        if is_current:
            os.utime(path, (10**9, 10**9))  # older than any result
        return path

    def _is_current(self, part: str) -> bool:
        rule, *item = part.split("/")
        if rule not in (*IRRELEVANT, "figure"):  # the library wrote it
            return part == "power"
        if (
            (rule in (*MOUSE_RULES, "read") and not fields_of(self.fields, rule, item))
            or (rule == "summarize_fields" and self.design.unit != "field")
            or (rule == "simulate_model" and item[0] not in self.models)
            or (rule in ("figure", "report") and self._shows_an_earlier_fit(item))
        ):
            return False
        return self.manifest.parts[part].get("key") == self.key(rule, *item)

    def _shows_an_earlier_fit(self, item: list[str]) -> bool:
        """The same key can give another fit, if the model is the user's own."""
        fit, report = (
            self._parts_before.get(name) != self.manifest.parts.get(name)
            for name in ("rank_models", "report")
        )
        is_own = set(self.models.values()) - set(BUILT_IN_MODELS)
        return bool(is_own) and fit and not report and item[:1] != ["papers"]

    def _report_edits(self) -> None:
        if edited := self.manifest.edited():
            text = f"{len(edited)} files, such as {edited[0]},"
            text += " were edited or are from an earlier corrnet."
            if "--delete-all-output" in sys.argv:
                refuse(self.root, [f"{text} Move them away, or they would be deleted."])
            tell(f"{self.root}: {text} A run would set them aside and make them again.")

    @property
    def _megabytes(self) -> int:
        limit = self.settings.memory_limit
        return ceil((limit * GIB if limit else machine_memory()) / 1e6)

    @cached_property
    def _scratch(self) -> TemporaryDirectory:
        return TemporaryDirectory(prefix="corrnet-")

    @cached_property
    def _workers(self) -> Workers:
        atexit.register((workers := Workers(self._megabytes)).close)
        return workers


def item_of(wildcards: Any) -> list[str]:
    """A job's wildcards, in the order in which its paths have them."""
    order = "folder", "figure", "mouse", "field", "direction", "model", "paper", "size", "part"
    return [wildcards[name] for name in order if name in dict(wildcards.items())]
