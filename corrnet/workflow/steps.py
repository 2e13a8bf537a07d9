"""One function for each rule: it reads the job's inputs, calls one step, and writes its outputs.

Each imports only what it runs, because start-up is most of a short job.
"""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr

from corrnet.analysis.design import Design, design_of
from corrnet.analysis.survey import as_analysed, copies, survey_field
from corrnet.errors import InputError, refuse
from corrnet.io.netcdf import write_netcdf
from corrnet.io.output import checksum, file_name, write_text
from corrnet.io.rows import from_row
from corrnet.results.correlations import open_stored
from corrnet.results.manifest import Manifest
from corrnet.results.tables import Tables, combine, read_tables, write_tables
from corrnet.settings import Settings
from corrnet.study import Study, field_of_view, spelling
from corrnet.workflow.keys import key_of
from corrnet.workflow.recordings import Recordings, fields_of
from corrnet.workflow.workers import Job

# While these run, the folder may hold results of two analyses.
UNSETTLING = ("correlate", "run_tests", "rank_models")


@dataclass
class Files:
    """A job's files. `output` are drafts, which are moved into place once all are written."""

    job: Job
    settings: Settings
    output: list[Path]

    def input(self, name: str) -> list[Path]:
        """The input files of this name."""
        return list(map(Path, self.job.input.get(name, ())))

    def tables(self, *names: str) -> Iterator[Tables]:
        """The tables in the input files of these names."""
        return (read_tables(path) for name in names for path in self.input(name))

    @property
    def key(self) -> str:
        """A hash of all that decides the job's result."""
        return "".join(path.read_text(encoding="utf-8")[:16] for path in self.input("key"))

    @cached_property
    def fields(self) -> list[dict[str, Any]]:
        """All fields, as the survey found them."""
        return json.loads(self.input("survey")[0].read_bytes())

    @cached_property
    def design(self) -> Design:
        """What the survey decides."""
        return design_of([field["survey"] for field in self.fields], self.settings)

    @property
    def study(self) -> Study:
        """The job's own fields, without their duplicate cells."""
        fields = fields_of(self.fields, self.job.rule, self.job.item)
        return Study(as_analysed(from_row(x["row"]), x["survey"], self.settings) for x in fields)

    @property
    def stored(self) -> list[xr.Dataset]:
        """Their correlations."""
        return list(map(open_stored, self.input("correlations")))


def do(job: Job) -> None:
    """Do a job, put its outputs in place, and list them in the manifest."""
    manifest, step = Manifest(job.root), globals()[job.rule]
    if job.rule in UNSETTLING:
        manifest.mark_unfinished()
    with manifest.drafting() as draft:
        files = Files(job, Settings.check(job.settings), [draft / path for path in job.output])
        for path in files.output:
            path.parent.mkdir(parents=True, exist_ok=True)
        if (tables := step(files)) is not None:
            write_tables(tables, files.output[0])
        results = []
        for path in map(Path, job.output):
            if path.is_relative_to(job.root) and not path.is_relative_to(Path(job.root, "steps")):
                results.append(path.relative_to(job.root).as_posix())
            else:  # no user's file is among the workflow's own
                (draft / path).replace(path)
        if files.key:
            manifest.put(draft / job.root, "/".join([job.rule, *job.item]), results, key=files.key)


def fetch(files: Files) -> None:
    """The deposit keeps its own files, which all studies share; the output only says it is done."""
    deposit = Recordings(files.settings).deposit
    assert deposit
    {"fetch": deposit.fetch, "unpack": deposit.unpack, "layout": deposit.lay_out}[files.job.rule]()
    files.output[0].touch()


unpack = layout = fetch


def read(files: Files) -> None:
    """Cut and survey a mouse's fields."""
    from corrnet.io.rows import identify, simplified

    recordings, (mouse,), (draft,) = Recordings(files.settings), files.job.item, files.output
    sheet, problems, fields = recordings.sheet, list[str](), []
    state = mouse in recordings.mice and recordings.state(mouse)
    if files.key != key_of("read", files.settings, state):
        raise InputError(f"{sheet}: it or its files changed during the run. Run again.")
    rows = recordings.mice[mouse]
    if sheet:
        rows, problems = identify(rows, sheet.parent)
    own = [simplified(listed) if sheet else listed for listed in rows]
    # A field's conditions are surveyed together, and kept so that each is read once.
    split = {
        row["field"]: from_row(row) for row in own if field_of_view(row["field"]) != row["field"]
    }
    draft.mkdir()
    for listed, row in zip(rows, own, strict=True):
        try:
            field = split.get(row["field"]) or from_row(row)
            survey = survey_field(field, files.settings, list(split.values()))
            sha256 = checksum(field.files or field.load().responses.values)
            if "sessions" in row:
                name = f"{file_name(row['field'])}.nc"
                write_netcdf(field.load().assign_attrs(sources_sha256=sha256), draft / name)
                path = str(Path(files.job.output[0], name))
                row = {"mouse": row["mouse"], "field": row["field"], "file": path}
        except InputError as error:
            problems.append(str(error))
            continue
        fields.append({"listed": listed, "row": row, "survey": survey, "sha256": sha256})
    refuse(sheet or "The simulated study", problems)
    write_text(json.dumps(fields), draft / "fields.json")


def survey(files: Files) -> None:
    """Check the mice against each other, and gather what later jobs need to know of them."""
    recordings, fields = Recordings(files.settings), []
    for folder in files.input("mice"):
        found = json.loads((folder / "fields.json").read_bytes())
        for row, field in zip(recordings.mice[folder.name], found, strict=True):
            # The sheet's own columns and the numbers of its lines may have changed since.
            field["row"]["columns"] = columns = row.get("columns", {})
            field["survey"]["group"] = spelling(columns.get("group", ""))
            sessions = (each.get("sessions", ()) for each in (field["listed"], row))
            for session, now in zip(*sessions, strict=True):
                session["line"] = now["line"]
        fields += found
    listed, surveys = [field.pop("listed") for field in fields], [x["survey"] for x in fields]
    if recordings.sheet:
        from corrnet.io.rows import counted_twice, unused_settings

        unused = unused_settings(listed, files.settings.reading)
        refuse(recordings.sheet, [*unused, *counted_twice(listed)])
    if recordings.deposit:
        refuse(recordings.sheet, recordings.deposit.misfits(surveys))
    refuse("The study", copies(surveys))
    for each in surveys:
        del each["fingerprints"]
    write_text(json.dumps(fields), files.output[0])


def correlate(files: Files) -> None:
    """One field's correlations."""
    from corrnet.analysis.correlate import correlate_field

    write_netcdf(correlate_field(files.study.fields[0], files.design.settings), files.output[0])


def summarize_mouse(files: Files) -> Tables:
    """One mouse's values."""
    from corrnet.analysis.per_mouse import summarize_mouse

    return summarize_mouse(files.study.fields, files.stored, files.design.settings)


def summarize_fields(files: Files) -> Tables:
    """The values of each of its fields."""
    from corrnet.analysis.per_mouse import summarize_fields

    return summarize_fields(files.study.fields, files.stored, files.design.settings)


def robustness(files: Files) -> Tables:
    """One mouse's values under each control."""
    from corrnet.analysis.robustness import robustness_values

    return robustness_values(files.study.fields, files.stored, *files.design)


def pool_pairs(files: Files) -> Tables:
    """The published tests' replicates in one direction."""
    from corrnet.analysis.pooled import pool

    return pool(files.stored, files.job.item[0], files.design.settings)


def run_tests(files: Files) -> None:
    """The tables."""
    from corrnet.analysis.assemble import assemble
    from corrnet.results.analysis import reader

    stored = reader(Path(files.job.root))
    parts = files.tables("mice", "fields", "controls", "pooled")
    analysis = assemble(files.study, parts, stored, files.design.settings)
    analysis.save_tables(files.output[0].parent)


def simulate_model(files: Files) -> Tables:
    """One model's search."""
    from corrnet.fit.recording import shared_recordings
    from corrnet.fit.run import search_study
    from corrnet.models.catalog import load_model

    settings, mice = files.design.settings, files.tables("mice")
    recordings, fields = shared_recordings(files.key, files.study, mice, settings)
    [model] = {name for name in settings.models if file_name(name) == files.job.item[0]}
    return search_study(load_model(model), recordings, settings) | {"fields": fields}


def rank_models(files: Files) -> None:
    """The fit."""
    from corrnet.fit.run import assemble_fit

    fit = assemble_fit(files.tables("searches"), files.study, files.design.settings)
    fit.write(files.output[0].parent)


def draw(files: Files) -> None:
    """Every figure that the data allow, with the captions."""
    from corrnet.plot.catalog import write_figures

    captions = write_figures(_analysis(files), files.output[0], files.job.threads)
    write_text(json.dumps(captions), files.output[0] / "captions.json")


def figure(files: Files) -> None:
    """One figure's files, copied from where they were drawn."""
    for path in files.output:
        shutil.copyfile(files.input("drawn")[0] / path.name, path)


def report(files: Files) -> None:
    """The page."""
    from corrnet.report.page import write_page

    captions = json.loads((files.input("drawn")[0] / "captions.json").read_bytes())
    write_page(_analysis(files), files.input("drawn")[0], files.output[0], captions)


def experiment(files: Files) -> Tables:
    """One part of a paper's experiments."""
    paper, size, part = files.job.item
    scans = import_module(f"corrnet.papers.{paper}.scans")
    return scans.run_part(size, int(part), files.settings.seed)


def paper(files: Files) -> None:
    """A paper's claims and figures."""
    from corrnet.papers.drawing import write_paper

    claims, drawn = files.output
    write_paper(files.job.item[0], combine(files.tables("experiments")), _analysis(files), drawn)
    (drawn / claims.name).replace(claims)


def _analysis(files: Files) -> Any:
    from corrnet.fit.run import Fit
    from corrnet.presenting.rows import with_fit
    from corrnet.results.analysis import Analysis

    fit = Fit.read(files.input("fit")[0].parent) if files.input("fit") else None
    return with_fit(Analysis.read(files.job.root), fit)
