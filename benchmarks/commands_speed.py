"""Whole analyses, commands and workflow targets: python benchmarks/commands_speed.py [INPUT ...].

Each study has three mice with one field of `sizes_speed.INPUTS`. These calls have no plain version,
so a cell is CPU time alone. Commands include the start of Python.
"""

import timing  # isort: skip

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import corrnet

from sizes_speed import INPUTS, responses_of

COMMAND = str(Path(sys.executable).with_name("corrnet"))
PLANNED = {"neurons": [10], "trials": [4]}  # a size that every pilot allows


def timed(call: Callable) -> tuple[float, object]:
    """The CPU seconds of one call, and its result."""
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def library(study: corrnet.Study, folder: Path) -> Iterator[tuple[str, float]]:
    """Each function on whole studies. This leaves the study's files in `folder`."""
    seconds, analysis = timed(lambda: corrnet.analyze(study, progress=False))
    yield "`analyze`", seconds
    seconds, fit = timed(lambda: corrnet.fit_models(study, ["linear"], progress=False))
    yield "`fit_models`, linear", seconds
    saved, sheet = folder / "saved", folder / "study/fields.csv"
    calls = {
        "`write_report`": lambda: corrnet.write_report(analysis, saved, fit),
        "`plot.correlogram`": lambda: corrnet.plot.correlogram(analysis),
        "`Analysis.pairs`": lambda: analysis.pairs("m0", "field"),
        "`Analysis.save`": lambda: analysis.save(saved),
        "`Analysis.load`": lambda: corrnet.Analysis.load(saved),
        "`load_correlations`": lambda: corrnet.load_correlations(next(saved.glob("cor*/*/*.nc"))),
        "`write_study`": lambda: corrnet.write_study(study, sheet.parent),
        "`read_study`, loading all": lambda: [f.load() for f in corrnet.read_study(sheet).fields],
        "`power`, one size": lambda: corrnet.power(study, progress=False, **PLANNED),
    }
    for name, call in calls.items():
        yield name, timed(call)[0]


def courses_of(responses: xr.DataArray) -> xr.DataArray:
    """With ten times within each trial."""
    times = xr.DataArray(np.linspace(0, 1, 10), {"time": np.linspace(0, 1, 10)})
    courses = responses * times + np.sin(3 * times + responses["neuron"])
    return courses.assign_attrs(responses.attrs)


def one_field(responses: xr.DataArray, folder: Path) -> Iterator[tuple[str, float]]:
    """The remaining functions of a single field."""
    for name in "correlogram", "cross_lag", "decode", "match_confidence":
        yield f"`{name}`", timed(partial(getattr(corrnet, name), responses))[0]
    for model in "balanced", "split", "prism":
        yield f"`simulate`, {model}", timed(partial(corrnet.simulate, model, inputs=responses))[0]
    mice = [corrnet.cross_lag(responses, n_resamples=1, seed=seed) for seed in range(10)]
    yield "`verdict`, ten mice", timed(lambda: corrnet.verdict(mice))[0]
    courses = courses_of(responses)
    seconds, flow = timed(lambda: corrnet.prism.fit_trajectories(courses))
    yield "`prism.fit_trajectories`", seconds
    yield "`write_flow`", timed(lambda: corrnet.write_flow(flow, folder / "flow"))[0]


def commands(folder: Path, papers: bool) -> Iterator[tuple[str, float]]:
    """Each command and target, on the files that `library` left."""
    run = "run {} --cores 1 --config fields=study/fields.csv models=[]".format
    lines = {
        "`corrnet init`": "init new",
        "`corrnet check`": "check study/fields.csv",
        "`corrnet inspect`": "inspect study",
        "`corrnet power`, one size": "power study/fields.csv --neurons 10 --trials 4",
        "`corrnet run`, no models": run("all"),
        "the same again": run("all"),
    }
    if papers:  # their experiments are the same for every study
        lines |= {f"the target `{paper}`": run(paper) for paper in ("eppler", "split", "prism")}
    for name, line in lines.items():
        yield name, timing.command([COMMAND, *line.split()], folder)[0]


def study_of(name: str) -> corrnet.Study:
    """Three mice."""
    mouse = partial(responses_of, name)
    return corrnet.Study.from_responses({(f"m{seed}", "field"): mouse(seed) for seed in range(3)})


def main() -> None:
    """Print a Markdown table."""
    with tempfile.TemporaryDirectory() as scratch:  # compile and import
        list(library(study_of("20 neurons"), Path(scratch)))
        list(one_field(responses_of("5% NaN"), Path(scratch)))
    table = pd.DataFrame(dtype=str)
    for name in sys.argv[1:] or INPUTS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = list(library(study_of(name), Path(scratch)))
            rows += one_field(responses_of(name), Path(scratch))
            rows += commands(Path(scratch), papers=name == "usual")
        for row, seconds in rows:
            table.loc[row, name] = timing.short(seconds)
    timing.show_table(table)


if __name__ == "__main__":
    main()
