"""One function for each rule. Each imports only what it runs, because start-up is most of a job."""

import shutil
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import xarray as xr

from corrnet.analysis.correlate import correlate_field
from corrnet.errors import InputError, tell
from corrnet.io.output import replacing, write_text
from corrnet.io.rows import from_row
from corrnet.results.correlations import open_stored, stored_name, write_mouse
from corrnet.results.names import EXPORTS
from corrnet.results.tables import Tables, combine, read_tables, write_tables
from corrnet.settings import BUILT_IN_MODELS, Settings
from corrnet.study import Study
from corrnet.workflow.graph import Graph, Job
from corrnet.workflow.reading import Inputs, read_run
from corrnet.workflow.usage import usage

TABLES = "tables.json"


@dataclass(frozen=True)
class Work:
    """A job after the survey, with what it reads. `draft` becomes its output."""

    job: Job
    graph: Graph
    draft: Path
    threads: int

    @property
    def settings(self) -> Settings:
        """All of the run's settings."""
        return self.graph.settings

    @property
    def folder(self) -> Path:
        """The study's results."""
        return self.graph.folder.root

    @property
    def study(self) -> Study:
        """The job's own fields, without their duplicate cells."""
        fields = self.graph.fields_of(self.job)
        return Study(from_row(each["row"]).without(each["survey"]["duplicates"]) for each in fields)

    @property
    def stored(self) -> list[xr.Dataset]:
        """Their correlations."""
        return [
            open_stored(self.folder / "correlations" / stored_name(*names)) for names in self.study
        ]

    @property
    def tables(self) -> Iterator[Tables]:
        """The tables of the jobs that it needs."""
        needed = (job for job in self.graph.needs(self.job) if not job.part)
        return (read_tables(self.graph.output(job) / TABLES) for job in needed)

    def writing(self) -> AbstractContextManager[Path]:
        """A draft of the results folder, for the part that this job writes."""
        job, graph = self.job, self.graph
        assert job.part
        return graph.folder.writing(job.part, key=graph.key(job), sources=graph.sources(job))

    def show(self, *files: Path) -> None:
        """Copy results into the job's output, where Snakemake's own report takes them from."""
        for file in files:
            shutil.copy(file, self.draft)


def run(folder: Path, output: Path, log: Path, threads: int) -> bool:
    """Run the job whose output this is, and log its cost or the cause of its failure.

    Returns whether another job may follow in this process: a user's model can change anything.
    """
    job = Job(*output.parts[-3:-1])
    try:
        with replacing(output) as draft:
            draft.mkdir()
            _run(job, Inputs(*read_run(folder)), output, draft, threads)
    except (Exception, KeyboardInterrupt) as error:
        cause, details = _cause(error, job)
        write_text(f"{details}corrnet: {cause}\n", log)
        if not isinstance(error, KeyboardInterrupt):
            tell(cause)
        raise SystemExit(1) from None
    write_text(f"Done in {usage()}.\n", log)
    return job.rule != "simulate_model" or job.item in BUILT_IN_MODELS


def _run(job: Job, study: Inputs, output: Path, draft: Path, threads: int) -> None:
    if job.rule in RULES:
        work = Work(job, Graph(study.settings, study.code, study.fields()), draft, threads)
        if (tables := RULES[job.rule](work)) is not None:
            write_tables(tables, draft / TABLES)
    elif job.rule == "read":
        study.read(job.item, output, draft)
    elif job.rule == "survey":
        study.survey()
    else:
        getattr(study.deposit, job.rule.replace("layout", "lay_out"))()


def _cause(error: BaseException, job: Job) -> tuple[str, str]:
    """An error in words, and its traceback if it is not the user's to mend."""
    name = f"the job `{job.rule}` ({job.item})"
    if isinstance(error, InputError):
        return str(error), ""
    if isinstance(error, KeyboardInterrupt):
        return f"{name} was interrupted.", ""
    if isinstance(error, MemoryError):
        cause = f"{name} ran out of memory. Use fewer `--cores`, or a larger machine."
    elif isinstance(error, OSError):
        cause = f"{name} failed: {error}. Check the disk's space and permissions."
    else:
        cause = f"{name} failed with {type(error).__name__}: {error}"
    return cause, "".join(traceback.format_exception(error))


def _correlate(work: Work) -> None:
    fields = (correlate_field(field, work.settings) for field in work.study.fields)
    with work.writing() as draft:
        write_mouse(fields, draft / "correlations" / work.job.item)


def _summarize_mouse(work: Work) -> Tables:
    from corrnet.analysis.per_mouse import summarize_mouse

    return summarize_mouse(work.study.fields, work.stored, work.settings)


def _summarize_fields(work: Work) -> Tables:
    from corrnet.analysis.per_mouse import summarize_fields

    return summarize_fields(work.study.fields, work.stored, work.settings)


def _robustness(work: Work) -> Tables:
    from corrnet.analysis.robustness import robustness_values

    graph = work.graph
    return robustness_values(
        work.study.fields, work.stored, work.settings, graph.unit, graph.groups
    )


def _pool_pairs(work: Work) -> Tables:
    from corrnet.analysis.pooled import pool

    return pool(work.stored, work.job.item, work.settings)


def _run_tests(work: Work) -> None:
    from corrnet.analysis.assemble import assemble
    from corrnet.results.analysis import reader

    analysis = assemble(work.study, work.tables, reader(work.folder), work.settings)
    with work.writing() as draft:
        analysis.save_tables(draft)
        work.show(*(draft / f"{name}.csv" for name in EXPORTS))


def _simulate_model(work: Work) -> Tables:
    from corrnet.fit.recording import shared_recordings
    from corrnet.fit.run import search_study
    from corrnet.models.catalog import load_model

    # All that decides this job's result, but for the model, decides the recordings.
    key = repr(work.graph.sources(work.job) | {"model": None})
    recordings, fields = shared_recordings(key, work.study, work.tables, work.settings)
    model = load_model(work.graph.models[work.job.item])
    return search_study(model, recordings, work.settings) | {"fields": fields}


def _rank_models(work: Work) -> None:
    from corrnet.fit.run import assemble_fit

    fit = assemble_fit(work.tables, work.study, work.settings)
    with work.writing() as draft:
        (draft / "fit").mkdir()
        fit.write(draft / "fit")


def _report(work: Work) -> None:
    from corrnet.report.page import draw_report
    from corrnet.results.analysis import Analysis

    fit = None
    if work.graph.models:
        from corrnet.fit.run import Fit

        fit = Fit.read(work.folder / "fit")
    with work.writing() as draft:
        draw_report(Analysis.read(work.folder), draft, fit, work.threads)
        work.show(draft / "report.html", *draft.glob("figures/*.png"))


def _experiment(work: Work) -> Tables:
    paper, size, _, part = work.job.item.split("-")
    scans = import_module(f"corrnet.papers.{paper}.scans")
    return scans.run_part(size, int(part), work.settings.seed)


def _paper(work: Work) -> None:
    from corrnet.papers.folder import write_paper
    from corrnet.results.analysis import Analysis

    paper, tables = work.job.item.partition("-")[0], combine(work.tables)
    with work.writing() as draft:
        write_paper(paper, tables, Analysis.read(work.folder), draft / "papers" / work.job.item)


RULES = {
    "correlate": _correlate,
    "summarize_mouse": _summarize_mouse,
    "summarize_fields": _summarize_fields,
    "robustness": _robustness,
    "pool_pairs": _pool_pairs,
    "run_tests": _run_tests,
    "simulate_model": _simulate_model,
    "rank_models": _rank_models,
    "report": _report,
    "experiment": _experiment,
    "paper": _paper,
}
