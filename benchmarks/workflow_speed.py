"""A paper-size study through Snakemake, from files: python benchmarks/workflow_speed.py."""

import timing  # isort: skip

import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

import corrnet

import reference

ROOT = Path(__file__).parents[1]
rng = np.random.default_rng(0)


def reference_total(analysis: corrnet.Analysis, study: corrnet.Study) -> float:
    """One field's day and one replicate of each pooled test, scaled to the whole study.

    corrnet also computes trial shuffles, each mouse's values, the same-day control, cross-lag
    weights and data quality in its time.
    """
    session = study[next(iter(study))].responses[0].dropna("neuron").values.astype(float)
    parts = []
    for key in study:
        both = analysis.correlations(*key)
        parts.append(reference.upper(np.array([both.signal[0], both.noise[0], both.noise[1]])))
    columns = np.hstack(parts).astype(float)
    columns = columns[:, np.isfinite(columns).all(axis=0)]

    def replicate() -> None:
        drawn = columns[:, rng.integers(columns.shape[1], size=columns.shape[1])]
        for table in drawn, (rng.permutation(columns[0]), *columns[1:]):
            reference.prediction_index(*table)
            reference.stability(*table)

    day, pairs = timing.seconds(
        lambda: reference.crossvalidated_correlations(session, 100, rng), replicate, repeats=2
    )
    n_days, n_directions = 4, 2
    return day * len(study) * n_days + pairs * 100 * (n_days - 1) * n_directions


def main() -> None:
    """Write the study, run the workflow as far as its tests, and time the reference."""
    design = yaml.safe_load((ROOT / "config/paper-size.yaml").read_text())["synthetic"]
    corrnet.analyze(corrnet.synthetic.study(n_mice=3, n_neurons=30), progress=False)  # compile
    with tempfile.TemporaryDirectory() as scratch:
        sheet = corrnet.write_study(corrnet.synthetic.study(**design), Path(scratch, "study"))
        run = [sys.executable, "-m", "snakemake", "-s", str(ROOT / "workflow/Snakefile"), "-c1"]
        run += ["tables", "--config", f"fields={sheet}", "robustness=False"]
        ours, memory = timing.command(run, Path(scratch))
        results = Path(scratch, "results/study")
        by_rule: dict[str, float] = {}
        for log in sorted(results.glob("logs/**/*.log")):
            rule = log.relative_to(results / "logs").parts[0].removesuffix(".log")
            by_rule[rule] = by_rule.get(rule, 0) + float(log.read_text().split()[2])
        baseline = reference_total(corrnet.Analysis.load(results), corrnet.read_study(sheet))
    print(timing.HEADER)
    timing.show("paper-size statistics through Snakemake", ours, baseline, "20x")
    print(f"\nLargest job: {memory:.2f} GiB. CPU seconds by rule:", end=" ")
    print(", ".join(f"{rule} {time:.1f}" for rule, time in by_rule.items()))


if __name__ == "__main__":
    main()
