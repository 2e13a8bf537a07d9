"""`corrnet run` from files to the report: python benchmarks/scale.py STUDY [SETTING=VALUE ...].

Prints the run's time and memory, and each rule's beside the estimates that a cluster gets.
"""

import timing  # isort: skip

import argparse
import json
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

import corrnet
from corrnet.analysis.cost import MOUSE_STEPS, cost

COMMAND = str(Path(sys.executable).with_name("corrnet"))
PAPER = {"n_mice": 10, "fields_per_mouse": 8, "total_neurons": 18_249}
ONE_FIELD = {"n_mice": 1, "fields_per_mouse": 1, "lost": 0}  # every pair on every day
STUDIES = {
    "three-mice": {"n_mice": 3, "fields_per_mouse": 1, "n_neurons": 120},
    "demo": {},
    "paper": PAPER,
    "800-fields": {"n_mice": 100, "fields_per_mouse": 8, "total_neurons": 182_490},
    "40-days": {"days": list(range(1, 80, 2))},
    "2500-neurons": ONE_FIELD | {"n_neurons": 2500},
    "10000-neurons": ONE_FIELD | {"n_neurons": 10_000},
    "100000-neurons": ONE_FIELD | {"n_neurons": 100_000},
}


def logged_jobs(results: Path) -> pd.DataFrame:
    """The rule, CPU seconds and GiB of each job."""
    return pd.DataFrame(
        [
            (log.relative_to(results).parts[1].removesuffix(".log"), *map(float, figures))
            for log in results.glob("logs/**/*.log")
            for figures in re.findall(r"([\d.]+) s of CPU time and ([\d.]+) GiB", log.read_text())
        ],
        columns=["rule", "seconds", "memory"],
    )


def by_rule(results: Path) -> pd.DataFrame:
    """What the jobs' logs say, and what was estimated for the first mouse or for all."""
    jobs = logged_jobs(results)
    table = jobs.groupby("rule").agg(
        jobs=("rule", "size"),
        seconds=("seconds", "sum"),
        longest=("seconds", "max"),
        GiB=("memory", "max"),
    )
    fields = json.loads((results / "steps/survey.json").read_text())
    surveys = [field["survey"] for field in fields]
    first = [survey for survey in surveys if survey["mouse"] == surveys[0]["mouse"]]
    for rule in table.index.drop(["read", "survey", "figure"]):
        estimate = cost(rule, first if rule in MOUSE_STEPS else surveys, corrnet.Settings())
        table.loc[rule, ["estimated seconds", "estimated GiB"]] = (
            estimate.seconds,
            estimate.memory / 2**30,
        )
    return table.round(2)


def write(study: str, folder: Path) -> None:
    """Simulate one of the `STUDIES`."""
    corrnet.write_study(corrnet.synthetic.study(**STUDIES[study]), folder)


def run(command: str, folder: Path, options: argparse.Namespace) -> float:
    """Print the cost of one run in a new folder, and return its CPU seconds."""
    folder.mkdir()
    arguments = [command, "run", "--cores", options.cores, "--config", "fields=../study/fields.csv"]
    cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")} if options.first_run else {}
    start = time.perf_counter()
    seconds, memory = timing.command([*arguments, *options.settings], folder, **cache)
    wall = time.perf_counter() - start
    # A worker resets its peak after each job, so the system knows only that of its last.
    memory = max(memory, logged_jobs(folder / "results/study")["memory"].max())
    print(
        f"{folder.name}: {seconds:.1f} s of CPU, {wall:.1f} s in all, {memory:.2f} GiB", flush=True
    )
    return seconds


def main() -> None:
    """Write the study as files, and run the workflow on it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("settings", nargs="*", help="such as models=[]")
    parser.add_argument("--against", help="the `corrnet` command of another release, to time too")
    parser.add_argument("--first-run", action="store_true", help="compile every kernel anew")
    parser.add_argument("--cores", default="1")
    parser.add_argument("--folder", type=Path, help="keep the files and results here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        # In a process of its own, because a command's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, options.study, folder / "study").result()
        ours = run(COMMAND, folder / "this", options)
        print(by_rule(folder / "this/results/study").to_string(), flush=True)
        if options.against:
            print(f"{run(options.against, folder / 'other', options) / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
