"""Whether the fit finds a known answer: python benchmarks/recovery.py [cache folder].

Each data set has 6 simulated mice with one 250-neuron field. It takes about 30 minutes of CPU time;
with a folder, searches are kept there and an interrupted run resumes.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import sys
import tempfile
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import pandas as pd

import corrnet
from corrnet._seeds import generator
from corrnet.fit.run import assemble_fit, search_study
from corrnet.models.linear import Linear
from corrnet.results.tables import read_tables, write_tables
from corrnet.settings import Settings

N_EACH, N_MICE = 12, 6
RANGES = {
    "input_drift": (0.2, 0.8),
    "network_drift": (0.2, 0.8),
    "hebbian_rate": (0.1, 0.5),
    "fluctuation": (0.3, 1.5),
    "excitability": (0.2, 0.6),
}
# Learning off after burn-in is a control, not a mechanism: it competes but makes no data.
TRUTHS = {each.name: each for each in Linear.scenarios if not each.name.startswith("learning off")}
SYNTHETIC = {"synthetic, no pull": 0, "synthetic, the demo's pull": 0.3}


def recover(folder: Path, job: tuple[str, int]) -> dict:
    """Simulate one data set and fit the linear model's scenarios to it."""
    truth, index = job
    rng, settings = generator(0, "recovery", truth, index), Settings(center="median", seed=index)
    seeds = rng.integers(2**31, size=N_MICE).tolist()
    drawn = (
        {name: rng.uniform(*RANGES[name]) for name in TRUTHS[truth].free} if truth in TRUTHS else {}
    )
    if truth in TRUTHS:
        make = partial(corrnet.simulate, "linear", **TRUTHS[truth].fixed, **drawn)
    else:
        make = partial(corrnet.synthetic.responses, n_neurons=250, pull=SYNTHETIC[truth])
    study = corrnet.Study.from_responses({(f"mouse {n}", "f"): make(seed=n) for n in seeds})
    if not (path := folder / f"{truth} {index}.json").exists():
        write_tables(search_study(Linear(), study, settings), path)
    fit = assemble_fit([read_tables(path)], study, settings)
    own = fit.regions[fit.regions["scenario"] == truth].set_index("parameter")
    inside = [own.low[name] <= value <= own.high[name] for name, value in drawn.items()]
    return {
        "truth": truth,
        "first": fit.ranking["class"].iloc[0].split(", or ")[0],
        "conclusion": fit.conclusions["all"],
        "covered": all(inside) if drawn else None,
        "true one fits": fit.ranking.set_index("scenario")["fits"].get(truth),
    } | {name: abs(own.best[name] - value) for name, value in drawn.items()}


def markdown(table: pd.DataFrame) -> str:
    """A table of counts, with its index as the first column."""
    rows = [["truth", *table.columns], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *(count or "" for count in row)] for name, row in table.iterrows()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows) + "\n"


def main(folder: Path) -> None:
    """Print the confusion matrix, the conclusions, coverage and parameter errors."""
    truths = [*TRUTHS, *SYNTHETIC]
    jobs = [(truth, index) for index in range(N_EACH) for truth in truths]
    with Pool() as workers:
        results = pd.DataFrame(workers.imap(partial(recover, folder), jobs))
    confusion = pd.crosstab(results["truth"], results["first"])
    classes = [each.name for each in Linear.scenarios]
    print(markdown(confusion.reindex(truths, columns=classes, fill_value=0)))
    print(markdown(pd.crosstab(results["truth"], results["conclusion"]).reindex(truths)))
    known = results[results["truth"].isin(TRUTHS)]
    print(
        f"The right class is first in {(known['truth'] == known['first']).sum()} of {len(known)}."
    )
    for name in ("covered", "true one fits"):
        print(f"{name}: {known[name].dropna().astype(int).sum()} of {known[name].count()}")
    print("Median absolute errors:", known[list(RANGES)].median().round(3).to_dict())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
