"""The second half of a run: the jobs that a surveyed study needs, and what each depends on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from corrnet.analysis.preflight.survey import resolve
from corrnet.analysis.sizes import equalising
from corrnet.io.levels import compared
from corrnet.io.output import file_name
from corrnet.papers.catalog import N_PARTS
from corrnet.results.folder import ResultsFolder
from corrnet.settings import MIN_MICE, Settings
from corrnet.stats.measures import DIRECTIONS
from corrnet.study import spelling
from corrnet.workflow.location import RESULTS, WHOLE_STUDY, digest, output_of, results_folder
from corrnet.workflow.steps import relevant

MOUSE_RULES = ("correlate", "summarize_mouse", "summarize_fields", "robustness")
EXPERIMENTS = RESULTS / "papers"


class Job(NamedTuple):
    """A rule, and the mouse, direction, model or paper that it runs for."""

    rule: str
    item: str = WHOLE_STUDY

    @property
    def part(self) -> str | None:
        """The part of the results folder that it writes, if any."""
        parts = {"run_tests": "tables", "rank_models": "fit", "report": "report"}
        parts |= {"correlate": f"correlations/{self.item}", "paper": f"papers/{self.item}"}
        return parts.get(self.rule)


class Graph:
    """The jobs of a study whose fields have been read."""

    def __init__(self, settings: Settings, code: dict[str, str], fields: list[dict[str, Any]]):
        self.settings = resolve(settings, [field["survey"] for field in fields])
        self.code, self.fields = code, fields
        self.folder = ResultsFolder(results_folder(settings))
        self.mice: dict[str, list[dict[str, Any]]] = {}
        for field in fields:
            self.mice.setdefault(file_name(field["row"]["mouse"]), []).append(field)
        self.unit = "mouse" if len(self.mice) >= MIN_MICE else "field"
        named = ((f["row"]["mouse"], f["row"].get("columns", {}).get("group")) for f in fields)
        groups = {mouse: spelling(group) for mouse, group in named if group}
        self.groups = equalising(groups, [field["survey"] for field in fields])
        self.models = {file_name(model): model for model in settings.models}
        self._keys: dict[Job, str] = {}

    def fields_of(self, job: Job) -> list[dict[str, Any]]:
        """The fields that a job works on."""
        return self.mice[job.item] if job.rule in MOUSE_RULES else self.fields

    def needs(self, job: Job) -> list[Job]:
        """The jobs whose results a job reads."""
        correlations = [Job("correlate", mouse) for mouse in self.mice]
        match job.rule:
            case "summarize_mouse" | "summarize_fields" | "robustness":
                return [Job("correlate", job.item)]
            case "pool_pairs":
                return correlations
            case "run_tests":
                return [*correlations, *self._summaries()]
            case "simulate_model":
                return [Job("summarize_mouse", mouse) for mouse in self.mice]
            case "rank_models":
                return [Job("simulate_model", model) for model in self.models]
            case "report":
                return [Job("run_tests"), *([Job("rank_models")] if self.models else [])]
            case "paper":
                paper, _, size = job.item.rpartition("-")
                parts = range(N_PARTS[paper][size])
                names = (f"{job.item}-seed{self.settings.seed}-{part}" for part in parts)
                return [Job("run_tests"), *(Job("experiment", name) for name in names)]
        return []

    def with_needs(self, *targets: Job) -> list[Job]:
        """These jobs, and all that they need in turn."""
        jobs = dict.fromkeys(targets)
        waiting = list(jobs)
        while waiting:
            new = [each for each in self.needs(waiting.pop()) if each not in jobs]
            jobs |= dict.fromkeys(new)
            waiting += new
        return list(jobs)

    def key(self, job: Job) -> str:
        """A hash of all that decides a job's result."""
        if job not in self._keys:
            self._keys[job] = digest(job, self.sources(job))
        return self._keys[job]

    def sources(self, job: Job) -> dict[str, Any]:
        """All that decides a job's result."""
        settings = relevant(job.rule, self.settings)
        if job.rule in ("paper", "experiment"):  # its name says the size
            del settings["paper_size"]
        sources: dict[str, Any] = {"settings": settings, "code": self.code[job.rule]}
        sources["jobs"] = {"/".join(each): self.key(each) for each in self.needs(job)}
        if job.rule in ("correlate", "simulate_model"):
            sources["recordings"] = digest([field["state"] for field in self.fields_of(job)])
        if job.rule == "simulate_model":
            sources["model"] = self.code.get(self.models[job.item])
        elif job.rule == "robustness":
            sources |= {"unit": self.unit, "groups": self.groups}
            if self.settings.compare or self.settings.trial_classes:
                rows, names = (
                    [f["row"] for f in self.fields_of(job)],
                    compared(self.settings.compare),
                )
                sources["levels"] = [[row["columns"].get(name) for name in names] for row in rows]
        if job.rule in ("run_tests", "simulate_model"):  # the groups bear on the verdict
            sources["columns"] = digest([field["row"]["columns"] for field in self.fields])
        return sources

    def output(self, job: Job) -> Path:
        """A job's output, as Snakemake sees it."""
        steps = EXPERIMENTS if job.rule == "experiment" else self.folder.root / "steps"
        is_in_place = job.part is None or self.folder.key_of(job.part) == self.key(job)
        return output_of(steps / job.rule / job.item, self.key(job), is_in_place=is_in_place)

    def _summaries(self) -> Iterator[Job]:
        settings = self.settings
        yield from (Job("summarize_mouse", mouse) for mouse in self.mice)
        for mouse, fields in self.mice.items():
            if self.unit == "field" and len(fields) > 1:
                yield Job("summarize_fields", mouse)
        splits = settings.compare or settings.trial_classes or self.groups
        if settings.robustness or settings.pair_label or settings.stimulus_subsets or splits:
            yield from (Job("robustness", mouse) for mouse in self.mice)
        yield from (Job("pool_pairs", direction) for direction in DIRECTIONS)
