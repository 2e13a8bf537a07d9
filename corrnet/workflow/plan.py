"""What the Snakefile asks: each job's inputs and resources, and how a run begins and ends.

Until `start`, nothing here writes a file, opens a recording or contacts a server.
"""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corrnet._memory import GIB, machine_memory
from corrnet.analysis.preflight.cost import Cost, cost, reading_cost, require_room
from corrnet.analysis.preflight.survey import doubts
from corrnet.errors import InputError, plain_errors, refuse, tell
from corrnet.io.output import write_text
from corrnet.io.settings_file import command_line_settings, read_settings
from corrnet.papers.catalog import N_PARTS
from corrnet.results.folder import Identity, ResultsFolder
from corrnet.settings import BUILT_IN_MODELS, Settings
from corrnet.workflow.graph import Graph, Job
from corrnet.workflow.location import WHOLE_STUDY, remove_outdated, results_folder
from corrnet.workflow.reading import DEPOSIT_RULES, Inputs, read_run
from corrnet.workflow.steps import code_keys

SLOW_NODE = 4  # how much longer than estimated a job may take
EXPERIMENT_COSTS = {"quick": Cost(2 * GIB, 180), "full": Cost(2 * GIB, 480)}
DEPOSIT_COST = Cost(4 * GIB, 3600)  # its size is unknown until it has been fetched
SURVEY_COST = Cost(GIB, 120)
TARGETS = {"all": "report", "tables": "run_tests", "fit": "rank_models"}


def settings_given(given: Any) -> dict[str, Any]:
    """The options behind Snakemake's `ConfigSettings`, read again as they were typed."""
    typed = command_line_settings(given.config_args)
    unset = {name: None for name, value in given.config.items() if value is None}
    return read_settings(*given.configfiles, overrides=typed | unset)


class Plan:
    """A study's run. `checkpoints` is Snakemake's; `is_submitted` holds inside a cluster's job."""

    def __init__(
        self, config: dict[str, Any], checkpoints: Any, *, is_local: bool, is_submitted: bool
    ) -> None:
        self.settings = settings = Settings.check(config)
        settings.require_one_study()
        refuse("settings", _model_problems(settings.models))
        self.checkpoints, self.is_local, self.is_submitted = checkpoints, is_local, is_submitted
        self.folder = ResultsFolder(results_folder(settings))
        # A cluster's job goes by the keys that the run began with.
        self.code = read_run(self.folder.root)[1] if is_submitted else code_keys(settings)
        self.study = Inputs(settings, self.code)
        self._lock = FileLock(self.study.steps / "lock")
        if not is_submitted:
            if not self.study.deposit:
                _ = self.study.mice  # so that a faulty sheet stops the run before it begins
            self.folder.check(self._identity())

    def inputs(self, rule: str) -> Callable[[Any], list[str]]:
        """A rule's `input`."""
        return _plainly(lambda wildcards: self._inputs(Job(rule, wildcards.item)))

    def target(self, name: str) -> Callable[[Any], list[str]]:
        """The `input` of a target: one of `TARGETS`, `correlations`, or a paper."""
        return _plainly(lambda _: self._target(name))

    def target_for(self, path: str) -> str | None:
        """The target that makes a file of the results, if `path` is one."""
        if not (file := Path(path).resolve()).is_relative_to(root := self.folder.root.resolve()):
            return None
        first, second, *_ = *file.relative_to(root).parts, "", ""
        if first == "papers":
            return paper if (paper := second.partition("-")[0]) in N_PARTS else None
        named = {"report.html": "all", "figures": "all", "fit": "fit", "correlations": first}
        return named.get(first, "tables" if first.endswith((".csv", ".json")) else None)

    def memory(self, wildcards: Any, attempt: int, rulename: str) -> int:
        """A job's `mem_mb`. Each retry asks for half as much again."""
        return ceil(self._cost(Job(rulename, wildcards.item)).memory / 1e6 * 1.5 ** (attempt - 1))

    def runtime(self, wildcards: Any, attempt: int, rulename: str) -> int:
        """A job's `runtime` in minutes. Each retry asks for twice as long."""
        seconds = self._cost(Job(rulename, wildcards.item)).seconds
        return ceil(seconds / 60 * SLOW_NODE * 2 ** (attempt - 1))

    @property
    def local_megabytes(self) -> int:
        """The memory that the jobs of a local run may take together."""
        limit = self.settings.memory_limit
        return ceil((limit * GIB if limit else machine_memory()) / 1e6)

    def start(self) -> None:
        """Keep a second run out, and leave the settings where the jobs find them."""
        self.study.steps.mkdir(parents=True, exist_ok=True)
        try:  # unlike Snakemake's own lock, this one ends with a killed run
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{self.folder.root}: another run is writing here. Let it end."
            ) from None
        self.folder.claim(self._identity())
        given = self.settings.model_dump(mode="json", exclude_unset=True)
        write_text(json.dumps([given, self.code], indent=2), self.study.steps / "run.json")

    def finish(self) -> None:
        """Remove whatever no longer belongs to these settings, and mark the folder as finished."""
        if "graph" not in vars(self):  # the run was asked to stop before any result
            return
        graph = self.graph
        self.folder.claim(self._identity(graph))
        papers = [Job("paper", f"{paper}-{size}") for paper in N_PARTS for size in N_PARTS[paper]]
        keys = {job: graph.key(job) for job in graph.with_needs(Job("report"), *papers)}
        written = {job.part: key for job, key in keys.items() if job.part}
        self.folder.finish([part for part in written if self.folder.key_of(part) == written[part]])
        early = [
            *(Job("read", mouse) for mouse in graph.mice),
            *map(Job, (*DEPOSIT_RULES, "survey")),
        ]
        current = {*keys.values(), *(self.study.key(*job) for job in early)}
        for name in "steps", "logs":
            remove_outdated(self.folder.root / name, current)

    @cached_property
    def graph(self) -> Graph:
        """The jobs after the survey, if the study can be analysed."""
        graph = Graph(self.settings, self.code, self.study.fields())
        if not self.is_submitted:
            self.folder.check(self._identity(graph))
            surveys = [field["survey"] for field in graph.fields]
            if self.is_local or self.settings.memory_limit:  # this machine is not the cluster's
                require_room(surveys, graph.settings)
            for doubt in (text for survey in surveys for text in doubts(survey)):
                tell(doubt)
        return graph

    def _target(self, name: str) -> list[Path]:
        """Every job that writes a part, since Snakemake stops at an output that exists."""
        graph = self._surveyed()
        if name == "correlations":
            jobs = [Job("correlate", mouse) for mouse in graph.mice]
        elif name in N_PARTS:
            jobs = [Job("paper", f"{name}-{self.settings.paper_size}")]
        elif name == "fit" and not graph.models:
            raise InputError("settings: `models` is empty, so there is nothing to fit. Name some.")
        else:
            jobs = [Job(TARGETS[name])]
        outputs = [graph.output(job) for job in graph.with_needs(*jobs) if job.part]
        # A run that was killed after its last job has only `finish` left to do.
        return outputs if self.folder.is_finished else [*outputs, self.study.steps / "resumed"]

    def _surveyed(self) -> Graph:
        """The graph; until a checkpoint has run, Snakemake's `get` raises to ask for it."""
        if "graph" not in vars(self):
            self._await("layout") if self.study.deposit else None
            self._await("survey")
        return self.graph

    def _await(self, rule: str) -> None:
        getattr(self.checkpoints, rule).get(item=WHOLE_STUDY, key=self.study.output(rule).name)

    def _inputs(self, job: Job) -> list[Path]:
        if job.rule == "survey":
            return [self.study.output("read", mouse) for mouse in self.study.mice]
        if job.rule in DEPOSIT_RULES:
            earlier = DEPOSIT_RULES[: DEPOSIT_RULES.index(job.rule)][-1:]
            return [self.study.output(rule) for rule in earlier if not self.study.is_done(rule)]
        if job.rule in ("read", "experiment"):
            return []
        return list(map(self.graph.output, self.graph.needs(job)))

    def _cost(self, job: Job) -> Cost:
        if job.rule in (*DEPOSIT_RULES, "survey"):
            return SURVEY_COST if job.rule == "survey" else DEPOSIT_COST
        if job.rule == "experiment":
            return EXPERIMENT_COSTS[self.settings.paper_size]
        if job.rule == "read":
            sizes = [path.stat().st_size for path in self.study.files(job.item)]
            return reading_cost(sizes, self.study.mice[job.item][0].get("synthetic"))
        surveys = [field["survey"] for field in self.graph.fields_of(job)]
        return cost(job.rule, surveys, self.graph.settings)

    def _identity(self, graph: Graph | None = None) -> Identity:
        checksums = [field["sha256"] for field in graph.fields] if graph else []
        if self.study.deposit:
            source = f"deposit {self.settings.deposit.doi or self.settings.deposit.path}"
            return Identity(source, checksums=checksums)
        if self.study.sheet is None:
            return Identity("simulation", checksums=checksums)
        # A name that the user chose stays with its recordings, whatever their sheet is called.
        mice = self.study.mice.values() if self.settings.name else ()
        files = [Path(each["file"]) for rows in mice for row in rows for each in row["sessions"]]
        return Identity("sheet", self.study.sheet, files, checksums)


def _plainly(paths: Callable[[Any], list[Path]]) -> Callable[[Any], list[str]]:
    """An input function whose errors end the run with their message, and no traceback."""

    def input_function(wildcards: Any) -> list[str]:
        with plain_errors():
            return [path.as_posix() for path in paths(wildcards)]

    return input_function


def _model_problems(models: tuple[str, ...]) -> Iterator[str]:
    for model in models:
        if model not in BUILT_IN_MODELS and not Path(model.rpartition(":")[0]).is_file():
            yield f"`models` names {model!r}; expected {list(BUILT_IN_MODELS)}, or file.py:Name."
