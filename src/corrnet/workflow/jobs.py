"""One function for each rule. Each imports only what it runs, because start-up is most of a job."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr

from corrnet.analysis.fields import correlate_field, open_stored, stored_name, write_mouse
from corrnet.analysis.tables import combine, read_tables, write_tables
from corrnet.errors import plain_errors
from corrnet.io.output import write_text
from corrnet.io.rows import from_row
from corrnet.settings import Settings
from corrnet.study import Study


@dataclass(frozen=True)
class Job:
    """What a rule passes to its function."""

    folder: Path
    settings: Settings
    rows: list[dict[str, Any]]
    wildcards: dict[str, str]
    tables: Sequence[str]
    output: Path
    params: dict[str, Any]
    threads: int

    @property
    def study(self) -> Study:
        """The job's own fields, without their duplicate cells."""
        return Study(from_row(row).without(row.get("duplicates", ())) for row in self.rows)

    @property
    def stored(self) -> list[xr.Dataset]:
        """Their correlations."""
        return [
            open_stored(self.folder / "correlations" / stored_name(*names)) for names in self.study
        ]


def run(snakemake: Any) -> None:
    """Run the job that Snakemake describes."""
    params = json.loads(snakemake.params.job)
    job = Job(
        Path(params["folder"]),
        Settings.check(params["settings"]),
        params.get("rows", []),
        dict(snakemake.wildcards.items()),
        snakemake.input.get("tables", []),
        Path(snakemake.output[0]),
        params,
        snakemake.threads,
    )
    with plain_errors():
        RULES[snakemake.rule](job)
    write_text(f"Done in {_usage()}.\n", Path(snakemake.log[0]))


def _usage() -> str:
    times = os.times()
    seconds = f"{times.user + times.system + times.children_user:.1f} s of CPU time"
    if sys.platform != "linux":
        return seconds
    # Not from `resource`, whose peak starts at that of the Snakemake that launched the job.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return f"{seconds} and {int(peak) / 2**20:.2f} GiB"


def _correlate(job: Job) -> None:
    write_mouse((correlate_field(field, job.settings) for field in job.study.fields), job.output)


def _summarize_mouse(job: Job) -> None:
    from corrnet.analysis.mouse import summarize_mouse

    write_tables(summarize_mouse(job.study.fields, job.stored, job.settings), job.output)


def _summarize_fields(job: Job) -> None:
    from corrnet.analysis.mouse import summarize_fields

    write_tables(summarize_fields(job.study.fields, job.stored, job.settings), job.output)


def _vary(job: Job) -> None:
    from corrnet.analysis.robustness import vary_mouse

    tables = vary_mouse(job.study.fields, job.stored, job.settings, job.wildcards["unit"])
    write_tables(tables, job.output)


def _pool(job: Job) -> None:
    from corrnet.analysis.pooled import pool

    write_tables(pool(job.stored, job.wildcards["direction"], job.settings), job.output)


def _test(job: Job) -> None:
    from corrnet.analysis.assemble import assemble
    from corrnet.analysis.result import reader

    parts = (read_tables(Path(path)) for path in job.tables)
    assemble(job.study, parts, reader(job.folder), job.settings).save_tables(job.folder)


def _search(job: Job) -> None:
    from corrnet.fit.run import search_study
    from corrnet.models.catalog import load_model

    write_tables(search_study(load_model(job.params["model"]), job.study, job.settings), job.output)


def _compare(job: Job) -> None:
    from corrnet.fit.run import assemble_fit

    assemble_fit((read_tables(Path(path)) for path in job.tables), job.settings).save(
        job.output.parent
    )


def _figures(job: Job) -> None:
    from corrnet.report.figures import write_figures

    write_figures(_results(job), job.output, job.threads)


def _report(job: Job) -> None:
    from corrnet.report.page import write_page

    write_page(_results(job), job.folder / "figures", job.output)


def _experiment(job: Job) -> None:
    scans = import_module(f"corrnet.papers.{job.wildcards['paper']}.scans")
    tables = scans.run_part(job.settings.paper_size, int(job.wildcards["part"]), job.settings.seed)
    write_tables(tables, job.output)


def _paper(job: Job) -> None:
    from corrnet.analysis.result import Analysis
    from corrnet.report.papers.folder import write_paper

    tables = combine(read_tables(Path(path)) for path in job.tables)
    write_paper(job.wildcards["paper"], tables, Analysis.load(job.folder), job.output)


def _results(job: Job) -> Any:
    """The saved analysis, with the fit if this run has one."""
    from corrnet.analysis.result import Analysis
    from corrnet.fit.run import Fit
    from corrnet.report.fit import with_fit

    fit = Fit.load(job.folder / "fit") if job.params["fitted"] else None
    return with_fit(Analysis.load(job.folder), fit)


RULES = {
    "correlate": _correlate,
    "summarize_mouse": _summarize_mouse,
    "summarize_fields": _summarize_fields,
    "vary": _vary,
    "pool": _pool,
    "test": _test,
    "search": _search,
    "compare": _compare,
    "figures": _figures,
    "report": _report,
    "experiment": _experiment,
    "paper": _paper,
}
