"""Whether the fit tells the model families apart: python benchmarks/families.py.

Each family makes data with both drifts and learning on, and competes with that one scenario, at
half of the default effort. It takes about 15 minutes of CPU time.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

from multiprocessing import Pool

import pandas as pd

import corrnet
from corrnet._seeds import generator
from corrnet.models.catalog import load_model

from recovery import N_MICE, RANGES, markdown

FAMILIES = ("linear", "balanced", "split", "prism")
RATES = {"linear": (0.1, 0.5), "balanced": (0.1, 0.5), "split": (0.005, 0.02), "prism": (0.3, 0.7)}
# The contenders of each study, and its data sets from each.
STUDIES = {("linear", "split"): 10, FAMILIES: 4}


def first(job: tuple[tuple[str, ...], str, int]) -> tuple[str, str]:
    """The family that made a data set, and the one that the fit ranks first."""
    contenders, truth, index = job
    models = {name: load_model(name) for name in contenders}
    for model in models.values():
        model.scenarios = [each for each in model.scenarios if each.name.startswith("both drifts")]
    rng = generator(0, "families", *contenders, truth, index)
    *drifts, rate = models[truth].scenarios[0].free
    drawn = {name: rng.uniform(*RANGES[name]) for name in drifts} | {
        rate: rng.uniform(*RATES[truth])
    }
    seeds = rng.integers(2**31, size=N_MICE).tolist()
    mice = {(f"mouse {seed}", "f"): corrnet.simulate(truth, seed=seed, **drawn) for seed in seeds}
    fit = corrnet.fit_models(
        corrnet.Study.from_responses(mice), list(models.values()), fit_effort=0.5, progress=False
    )
    return truth, fit.ranking["model"].iloc[0]


if __name__ == "__main__":
    with Pool() as workers:
        for names, count in STUDIES.items():
            jobs = [(names, truth, index) for truth in names for index in range(count)]
            confusion = pd.crosstab(*map(pd.Series, zip(*workers.imap(first, jobs), strict=True)))
            print(markdown(confusion.reindex(names, columns=names, fill_value=0)), flush=True)
