"""The default BLAS threads against one: python benchmarks/threads_speed.py [INPUT ...].

A cell is the time on the clock with the default threads, as a multiple of that with one. Run it on
an idle machine, without `OPENBLAS_NUM_THREADS`.
"""

import numpy as np  # isort: skip  (before `timing`, which would set one thread)

import sys
import time
from collections.abc import Callable
from functools import partial

import pandas as pd
from commands_speed import PLANNED, courses_of, study_of
from threadpoolctl import threadpool_limits

import corrnet

import timing
from sizes_speed import calls, responses_of


def public_calls(name: str) -> dict[str, Callable]:
    """On one of `sizes_speed.INPUTS`."""
    responses, study = responses_of(name), study_of(name)
    found = {label: ours for label, (ours, _, _) in calls(responses).items()}
    for function in "correlogram", "cross_lag", "decode", "match_confidence":
        found[f"`{function}`"] = partial(getattr(corrnet, function), responses)
    for model in "balanced", "split", "prism":
        found[f"`simulate`, {model}"] = partial(corrnet.simulate, model, inputs=responses)
    return found | {
        "`fit_trajectories`": partial(corrnet.prism.fit_trajectories, courses_of(responses)),
        "`analyze`": partial(corrnet.analyze, study, progress=False),
        "`fit_models`": partial(corrnet.fit_models, study, "linear", progress=False),
        "`power`": partial(corrnet.power, study, progress=False, **PLANNED),
    }


def ratio(call: Callable) -> float:
    """Of the best times. The two take turns, for two seconds or twice."""
    best, began, rounds = np.full(2, np.inf), time.perf_counter(), 0
    while rounds < 2 or (rounds < 20 and time.perf_counter() < began + 2):
        for index, limit in enumerate((None, 1)):
            with threadpool_limits(limit, "blas"):
                start = time.perf_counter()
                call()
                best[index] = min(best[index], time.perf_counter() - start)
        rounds += 1
    return best[0] / best[1]


if __name__ == "__main__":
    inputs = sys.argv[1:] or ["usual"]
    table = {n: {k: f"{ratio(call):.2f}" for k, call in public_calls(n).items()} for n in inputs}
    timing.show_table(pd.DataFrame(table))
