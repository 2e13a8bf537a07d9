"""Real cortex in which nothing changes: python benchmarks/auditory.py FOLDER [DEALS].

FOLDER has the sheet `fields.csv` of the rat A1 sessions of Kobak et al. (2019). The trials of each
session with 100 repeats are dealt at random into four days, and the findings are counted.
"""

import timing  # isort: skip  # noqa: F401  (one thread for each process)

import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import corrnet
from corrnet._seeds import generator
from corrnet.study import DIMS

DAYS, N_REPEATS = [1, 3, 5, 7], 100
COUNTED = (
    "prediction_index",
    "stability_slope",
    "excess_prediction_index",
    "excess_stability_slope",
)


def dealt(session: xr.Dataset, rng: np.random.Generator) -> xr.Dataset:
    """One session as four days, each with its trials in the order of time."""
    responses, times = session.responses.values[0], session["trial_time"].values[0]
    stimuli = np.arange(len(times))[:, None]
    hands = np.sort(np.split(rng.random(times.shape).argsort(axis=1), len(DAYS), axis=1))
    variables = {
        "responses": (DIMS, [responses[:, stimuli, hand] for hand in hands]),
        "trial_time": (("day", *DIMS[2:]), times[stimuli, hands]),
    }
    return xr.Dataset(variables, {"day": DAYS})


def study_of(folder: Path, deal: int) -> corrnet.Study:
    """The complete sessions, dealt."""
    study = corrnet.read_study(folder / "fields.csv")
    sessions = {key: study[key] for key in study}
    return corrnet.Study.from_responses(
        {
            key: dealt(session, generator(deal, "deal", *key))
            for key, session in sessions.items()
            if session.sizes["trial"] == N_REPEATS
        }
    )


def findings(folder: Path, deal: int) -> dict[tuple[str, str], bool]:
    """Which statistics are clearly positive over rats, and whether a link is claimed."""
    analysis = corrnet.analyze(study_of(folder, deal), seed=deal, robustness=False, progress=False)
    tests = analysis.tests.query(
        "period == 'all' and bin == 'all' and against == 'zero' and unit == 'mouse'"
    )
    found = {
        (row.statistic, row.direction): row.estimate > 0 and row.p_bonferroni < 0.05
        for row in tests[tests["statistic"].isin(COUNTED)].itertuples()
    }
    return found | {
        ("a verdict other than `none`", way): word != "none"
        for way, word in analysis.verdicts.items()
    }


if __name__ == "__main__":
    deals = range(int(sys.argv[2]) if sys.argv[2:] else 20)
    with Pool() as workers:
        results = workers.map(partial(findings, Path(sys.argv[1])), deals)
    counts = pd.concat(map(pd.Series, results), axis=1).sum(axis=1)
    print(f"Of {len(deals)} deals:", counts.unstack().to_string(), sep="\n")
