"""Whether the fit finds a known answer: python benchmarks/recovery.py STUDY [FOLDER] [SEED].

STUDY is `worlds`, `weak`, `linear`, `families` or `demo`. Each data set has 6 simulated mice, or 10
in `weak`. With a folder, each result is kept there, and an interrupted run resumes.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import json
import sys
import tempfile
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import corrnet
from corrnet._seeds import generator
from corrnet.fit.recording import mouse_tables, recordings_of
from corrnet.fit.run import assemble_fit, search_study
from corrnet.models.catalog import load_model
from corrnet.models.linear import Linear
from corrnet.settings import Settings
from corrnet.study import DIMS

import truths

N_EACH, N_MICE = {"worlds": 10, "linear": 10, "families": 5, "demo": 10, "weak": 20}, 6
FAMILIES = ("linear", "balanced", "split", "prism")
RANGES = {
    "input_drift": (0.2, 0.8),
    "network_drift": (0.2, 0.8),
    "hebbian_rate": (0.1, 0.5),
    "fluctuation": (0.3, 1.5),
    "excitability": (0.2, 0.6),
}
LEARNING_RATES = {"split": (0.005, 0.02), "prism": (0.3, 0.7)}
# Learning off after burn-in is a control, not a mechanism: it competes but makes no data.
MECHANISMS = {each.name: each for each in Linear.scenarios if "learning off" not in each.name}
# No model has a trend, a shared shock or a negative pull. In these worlds the question is only
# whether `plasticity` is concluded, which a fit cannot do unless the verdict finds an arrow.
STATIONARY_NULL = ("drift", "common_cause", "poisson", "lasting_fluctuation")
BEYOND_THE_MODELS = {*truths.NULL, "anti_hebb"} - set(STATIONARY_NULL)
DEMOS = {
    "the demo": {},
    "the demo without its pull": {"pull": 0},
    "two days that alternate": {"days": [1, 2], "n_trials": 40, "fields_per_mouse": 1},
}
WORLDS = truths.NULL | truths.PLASTIC
WEAK = {f"weak, pull {pull}": partial(truths.weak, pull=pull) for pull in (0.1, 0)}


def study_of(fields: list) -> corrnet.Study:
    """One mouse for each field."""
    return corrnet.Study.from_responses({(f"mouse {n}", "f"): x for n, x in enumerate(fields)})


def world(name: str, rng: np.random.Generator, settings: Settings) -> dict:
    """Fit the linear network to a world that no model made."""
    fields = [(WORLDS | WEAK)[name](each) for each in rng.spawn(10 if name in WEAK else N_MICE)]
    study = study_of([xr.DataArray(x, {"day": np.arange(len(x))}, DIMS) for x in fields])
    mice = (mouse_tables(own, settings) for own in study.mice.values())
    [recording] = recordings_of(study, mice, settings)
    if name in BEYOND_THE_MODELS and recording.verdict not in ("asymmetric", "directional"):
        return {"verdict": recording.verdict, "conclusion": "no arrow, so not fitted"}
    fit = assemble_fit([search_study(Linear(), [recording], settings)], study, settings)
    first = fit.ranking.iloc[0]
    return {"conclusion": fit.conclusions["all"]} | first[["verdict", "class", "misses"]].to_dict()


def linear(name: str, rng: np.random.Generator, settings: Settings) -> dict:
    """Fit the linear network's scenarios to data from one of them, at the default strength."""
    scenario = MECHANISMS[name]
    drawn = {each: rng.uniform(*RANGES[each]) for each in scenario.free if each in RANGES}
    fit = _fitted("linear", {**scenario.fixed, **drawn}, ["linear"], rng, settings)
    if fit.conclusions["all"] == "undetermined":
        return {"first": "not ranked", "conclusion": "undetermined"}
    own = fit.regions[fit.regions["scenario"] == name].set_index("parameter")
    inside = [own.low[each] <= value <= own.high[each] for each, value in drawn.items()]
    return {
        "first": fit.ranking["class"].iloc[0].split(", or ")[0],
        "conclusion": fit.conclusions["all"],
        "covered": bool(all(inside)) if drawn else None,
        **fit.ranking.set_index("scenario").loc[name, ["fits", "contender"]].astype(int).to_dict(),
    } | {each: abs(own.best[each] - value) for each, value in drawn.items()}


def family(name: str, rng: np.random.Generator, settings: Settings) -> dict:
    """Fit every scenario of every family to one family's data, with both drifts and learning."""
    [own] = [each for each in load_model(name).scenarios if each.name.startswith("both drifts")]
    ranges = RANGES | {"learning_rate": LEARNING_RATES.get(name)}
    drawn = {each: rng.uniform(*ranges[each]) for each in own.free if each in ranges}
    fit = _fitted(name, drawn, FAMILIES, rng, settings)
    if fit.conclusions["all"] == "undetermined":
        return {"first": "not ranked", "conclusion": "undetermined"}
    contenders = set(fit.ranking["model"][fit.ranking["contender"]])
    return {
        "first": fit.ranking["model"].iloc[0],
        "conclusion": fit.conclusions["all"],
        "contender": int(name in contenders),
        "families that contend": len(contenders),
    }


def demo(name: str, rng: np.random.Generator, settings: Settings) -> dict:
    """Fit every family to the demo, to the same without its pull, or to days that come back."""
    options = {"seed": int(rng.integers(2**31))} | DEMOS[name]
    study = corrnet.synthetic.study(**options)
    if "days" in options:  # each day's later trials are presented as if recorded two days on
        fields = [field.load().responses.values for field in study.fields]
        study = study_of(
            [xr.DataArray(np.concatenate(np.split(x, 2, axis=3)), dims=DIMS) for x in fields]
        )
    fit = corrnet.fit_models(study, progress=False, seed=settings.seed)
    return {"conclusion": fit.conclusions["all"], "verdict": fit.ranking["verdict"].iloc[0]}


def _fitted(model, parameters, models, rng, settings) -> corrnet.Fit:
    seeds = rng.integers(2**31, size=N_MICE).tolist()
    study = study_of([corrnet.simulate(model, seed=seed, **parameters) for seed in seeds])
    return corrnet.fit_models(study, models, progress=False, seed=settings.seed, center="median")


STUDIES = {
    "worlds": (world, WORLDS),
    "weak": (world, WEAK),
    "linear": (linear, MECHANISMS),
    "families": (family, FAMILIES),
    "demo": (demo, DEMOS),
}


def result(study: str, folder: Path, seed: int, job: tuple[str, int]) -> dict:
    """That of one data set."""
    truth, index = job
    if not (path := folder / f"{study} {truth} {seed} {index}.json").exists():
        rng, settings = generator(seed, study, *job), Settings(center="median", seed=index)
        path.write_text(json.dumps(STUDIES[study][0](truth, rng, settings)))
    return {"truth": truth} | json.loads(path.read_text())


def markdown(table: pd.DataFrame) -> str:
    """A table of counts, with its index as the first column."""
    rows = [["truth", *table.columns], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *(count or "" for count in row)] for name, row in table.iterrows()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows) + "\n"


def main(study: str, folder: Path, seed: int) -> None:
    """Print what came first, the conclusions, and each further count or error."""
    names = list(STUDIES[study][1])
    jobs = [(truth, index) for index in range(N_EACH[study]) for truth in names]
    with Pool() as workers:
        results = pd.DataFrame(workers.imap(partial(result, study, folder, seed), jobs))
    for column in results.columns.intersection(["first", "verdict", "conclusion"]):
        print(markdown(pd.crosstab(results["truth"], results[column]).reindex(names)))
    for column in results.columns.intersection(["covered", "fits", "contender"]):
        print(f"{column}: {results[column].dropna().sum():.0f} of {results[column].count()}")
    if len(errors := results.columns.intersection([*RANGES, "families that contend"])):
        print("Medians:", results[errors].median().round(3).to_dict())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        name, place, number = [*sys.argv[1:], *[scratch, 1][len(sys.argv) - 2 :]]
        main(name, Path(place), int(number))
