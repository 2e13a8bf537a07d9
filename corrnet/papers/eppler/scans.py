"""The published statistics of simulated networks, over the grids of parameters."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from corrnet._kernels.bins import bin_names
from corrnet._seeds import generator
from corrnet.models.catalog import N_UNITS, load_model
from corrnet.models.interface import Design, Parameters, UnstableError
from corrnet.papers.eppler.grids import RANDOM_STARTS, START_CONTROLS, Point, points
from corrnet.papers.eppler.measuring import Measured, measure_updates
from corrnet.results.tables import Tables
from corrnet.settings import EDGES
from corrnet.stats._means import defined_mean
from corrnet.stats.inference import t_test
from corrnet.stats.measures import DIRECTIONS, MEASURES

N_STIMULI, N_TRIALS = 34, 20
N_UPDATES = {"quick": 4, "full": 100}
MIN_START_UPDATES = 30  # a random start needs this many to settle, at any size
STATISTICS = ("index", "slope", "nonnegative_slope")
VALUES = (
    *(f"{name}_{direction}" for name in STATISTICS for direction in DIRECTIONS),
    *(f"stability_{measure}" for measure in MEASURES),
)
# The lower end of the 95% interval, over updates, of the SC→NC slope without the negative bin.
LOWEST_SLOPE = "nonnegative_slope_signal_to_noise_low"


def run_network(
    model_name: str, parameters: Parameters, n_updates: int, *, seed: int = 0, part: int = 0
) -> Measured:
    """One network's mean statistics over its updates, after a burn-in.

    Parameters
    ----------
    model_name, parameters
        As for `corrnet.simulate`.
    n_updates
        Intervals to measure. Only two days are held at a time.
    seed, part
        Together they name an initialisation. All parameters share its inputs and its noise, so
        that the noise is drawn once and neighbours on a grid differ by their parameters alone.

    Raises
    ------
    UnstableError
        If the network has no steady state on some day.
    """
    return _mean(measure_updates(simulate_days(model_name, parameters, n_updates, seed, part)))


def simulate_days(
    model_name: str,
    parameters: Parameters,
    n_updates: int,
    seed: int = 0,
    part: int = 0,
    burn_in: int = Design.burn_in,
) -> Iterable[np.ndarray]:
    """Each day's responses, (neuron, stimulus, trial), in the paper's design."""
    rng = generator(seed, "eppler", part)
    inputs = rng.standard_normal((N_UNITS, N_STIMULI))
    design = Design(
        range(n_updates + 1), np.ones(N_TRIALS), burn_in, normal_inputs=True, repeated=True
    )
    return load_model(model_name).simulate(inputs, design, parameters, rng)


def run_part(size: str, part: int, seed: int) -> Tables:
    """Every scan, for one initialisation.

    Returns
    -------
    Tables
        `points` has each network's `VALUES` and `LOWEST_SLOPE`, undefined where it is `unstable`.
        `bins` has the sparse scan's index by bin, and `updates` each update after a random start.
    """
    rows: dict[str, list[dict[str, Any]]] = {"points": [], "bins": [], "updates": []}

    @cache  # some networks belong to several scans
    def run(model_name: str, **parameters: Any) -> list[Measured]:
        days = simulate_days(model_name, parameters, N_UPDATES[size], seed, part)
        return list(measure_updates(days))

    for point in points():
        try:
            updates = run(point.model, **point.parameters)
        except UnstableError:
            undefined = dict.fromkeys([*VALUES, LOWEST_SLOPE], np.nan)
            rows["points"].append(point._asdict() | undefined | {"unstable": True})
            continue
        mean, slopes = _mean(updates), np.array([each.nonnegative_slope[0] for each in updates])
        lowest = t_test(slopes, min_units=2).ci_low
        rows["points"].append(_row(point, mean) | {LOWEST_SLOPE: lowest, "unstable": False})
        if point.scan == "sparse":
            rows["bins"] += [
                point._asdict() | {"bin": name, "index_signal_to_noise": index, "filled": filled}
                for name, index, filled in zip(
                    bin_names(EDGES), mean.index_by_bin[0], mean.filled[0], strict=True
                )
            ]
    n_updates = max(N_UPDATES[size], MIN_START_UPDATES)
    for point in (*RANDOM_STARTS, *START_CONTROLS):
        days = simulate_days(point.model, point.parameters, n_updates, seed, part, burn_in=0)
        for update, measured in enumerate(measure_updates(days), 1):
            rows["updates"].append(_row(point, measured) | {"update": update})
    return {name: pd.DataFrame(each).assign(part=part) for name, each in rows.items()}


def _mean(updates: Iterable[Measured]) -> Measured:
    return Measured(*(defined_mean(np.array(each), axis=0) for each in zip(*updates, strict=True)))


def _row(point: Point, measured: Measured) -> dict[str, Any]:
    values = np.concatenate(
        [measured.prediction_index, measured.slope, measured.nonnegative_slope, measured.stability]
    )
    return point._asdict() | dict(zip(VALUES, values, strict=True))
