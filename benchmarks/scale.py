"""The whole workflow on large studies: python benchmarks/scale.py STUDY [Snakemake's options].

Prints each rule's CPU time and its largest job's memory, beside the estimates that a cluster gets.
"""

import timing  # isort: skip

import argparse
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import corrnet
from corrnet.analysis.preflight.cost import MOUSE_STEPS, cost

ROOT = Path(__file__).parents[1]
PAPER = {"n_mice": 10, "fields_per_mouse": 8, "total_neurons": 18_249}
ONE_FIELD = {"n_mice": 1, "fields_per_mouse": 1, "lost": 0}  # every pair on every day
STUDIES = {
    "paper": PAPER,
    "800-fields": {"n_mice": 100, "fields_per_mouse": 8, "total_neurons": 182_490},
    "40-days": PAPER | {"days": list(range(1, 80, 2))},
    "2500-neurons": ONE_FIELD | {"n_neurons": 2500},
    "10000-neurons": ONE_FIELD | {"n_neurons": 10_000},
}


def by_rule(results: Path) -> pd.DataFrame:
    """What the jobs' logs say, and what was estimated for the first mouse or for all."""
    jobs = pd.DataFrame(
        [
            (log.relative_to(results).parts[1].removesuffix(".log"), *map(float, figures))
            for log in results.glob("logs/**/*.log")
            for figures in re.findall(r"([\d.]+) s of CPU time and ([\d.]+) GiB", log.read_text())
        ],
        columns=["rule", "seconds", "memory"],
    )
    table = jobs.groupby("rule").agg(
        jobs=("rule", "size"),
        seconds=("seconds", "sum"),
        longest=("seconds", "max"),
        GiB=("memory", "max"),
    )
    fields = json.loads((results / "steps/surveyed.json").read_text())["fields"]
    surveys = [field["survey"] for field in fields]
    first = [survey for survey in surveys if survey["mouse"] == surveys[0]["mouse"]]
    for rule in table.index.drop(["read", "survey"]):
        estimate = cost(rule, first if rule in MOUSE_STEPS else surveys, corrnet.Settings())
        table.loc[rule, ["estimated seconds", "estimated GiB"]] = (
            estimate.seconds,
            estimate.memory / 2**30,
        )
    return table.round(2)


def main() -> None:
    """Write the study as files, and run the workflow on it."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--folder", type=Path, help="keep the files and results here")
    options, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        corrnet.write_study(corrnet.synthetic.study(**STUDIES[options.study]), folder / "study")
        (folder / "config.yaml").write_text("fields: study/fields.csv")
        run = [sys.executable, "-m", "snakemake", "-s", str(ROOT / "workflow/Snakefile"), "-c1"]
        start = time.perf_counter()
        seconds, memory = timing.command([*run, "--configfile", "config.yaml", *rest], folder)
        wall = time.perf_counter() - start
        print(
            f"{options.study}: {wall:.0f} s of wall time, {seconds:.0f} s of CPU, {memory:.2f} GiB"
        )
        print(by_rule(folder / "results/study").to_string())


if __name__ == "__main__":
    main()
