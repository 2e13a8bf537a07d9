"""The published statistics of simulated networks, over the grids of parameters."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet._kernels.bins import bin_names
from corrnet._kernels.ranks import spearman
from corrnet._kernels.session import Session
from corrnet._seeds import generator
from corrnet.models.catalog import N_UNITS, load_model
from corrnet.models.interface import Design, Parameters, UnstableError
from corrnet.papers.eppler.grids import RANDOM_STARTS, Point, points
from corrnet.results.tables import Tables
from corrnet.settings import EDGES
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable
from corrnet.stats._sessions import sample_correlations
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.published import BOTH

N_STIMULI, N_TRIALS = 34, 20
N_UPDATES = {"quick": 4, "full": 100}
MIN_START_UPDATES = 30  # a random start needs this many to settle, at any size
VALUES = (
    *(f"{name}_{direction}" for name in ("index", "slope") for direction in DIRECTIONS),
    *(f"stability_{measure}" for measure in MEASURES),
)


class Measured(NamedTuple):
    """The statistics of one update, or their means over the updates that define them.

    Attributes
    ----------
    prediction_index, slope : (direction,)
        The prediction index over all bins and the stability slope, SC to NC first.
    stability : (measure,)
        The Spearman correlation of SC, and of NC, from one day to the next.
    index_by_bin, filled : (direction, bin)
        The index in each bin of the target, and the share of updates in which that bin has one.
    nonnegative_slope : (direction,)
        The slope without the negative bin, whose width alone raises its rank correlation.
    """

    prediction_index: np.ndarray
    slope: np.ndarray
    stability: np.ndarray
    index_by_bin: np.ndarray
    filled: np.ndarray
    nonnegative_slope: np.ndarray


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
    updates = measure_updates(simulate_days(model_name, parameters, n_updates, seed, part))
    return Measured(*(defined_mean(np.array(each), axis=0) for each in zip(*updates, strict=True)))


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


def measure_updates(days: Iterable[np.ndarray]) -> Iterator[Measured]:
    """The statistics of each interval, from all trials and in the published bins."""
    for today, tomorrow in pairwise(map(_correlations, days)):
        both = [
            PairTable((today[predictor], today[target], tomorrow[target]), EDGES, BOTH).estimate()
            for predictor, target in DIRECTIONS.values()
        ]
        found = {name: np.array([each[name] for each in both]) for name in both[0]}
        stability = np.array([spearman(today[name], tomorrow[name]) for name in MEASURES])
        yield Measured(
            found["mean_prediction_index"],
            found["stability_slope"],
            stability,
            found["prediction_index"],
            np.isfinite(found["prediction_index"]),
            found["nonnegative_stability_slope"],
        )


def run_part(size: str, part: int, seed: int) -> Tables:
    """Every scan, for one initialisation.

    Returns
    -------
    Tables
        `points` has a row of `VALUES` for each network, undefined where it is `unstable`. `bins`
        has the sparse scan's index by bin, and `updates` each update after a random start.
    """
    rows: dict[str, list[dict[str, Any]]] = {"points": [], "bins": [], "updates": []}
    for point in points():
        try:
            mean = run_network(point.model, point.parameters, N_UPDATES[size], seed=seed, part=part)
        except UnstableError:
            undefined = dict.fromkeys(VALUES, np.nan)
            rows["points"].append(point._asdict() | undefined | {"unstable": True})
            continue
        rows["points"].append(_row(point, mean) | {"unstable": False})
        if point.scan == "sparse":
            rows["bins"] += [
                point._asdict() | {"bin": name, "index_signal_to_noise": index, "filled": filled}
                for name, index, filled in zip(
                    bin_names(EDGES), mean.index_by_bin[0], mean.filled[0], strict=True
                )
            ]
    n_updates = max(N_UPDATES[size], MIN_START_UPDATES)
    for point in RANDOM_STARTS:
        days = simulate_days(point.model, point.parameters, n_updates, seed, part, burn_in=0)
        for update, measured in enumerate(measure_updates(days), 1):
            rows["updates"].append(_row(point, measured) | {"update": update})
    return {name: pd.DataFrame(each).assign(part=part) for name, each in rows.items()}


def _correlations(responses: np.ndarray) -> dict[str, np.ndarray]:
    # Even a silent neuron is kept; its pairs are undefined.
    session = Session.pack(responses, center="median", min_trials=2, min_active_trials=0)
    return dict(zip(MEASURES, sample_correlations(session, session.whole()), strict=True))


def _row(point: Point, measured: Measured) -> dict[str, Any]:
    values = np.concatenate([measured.prediction_index, measured.slope, measured.stability])
    return point._asdict() | dict(zip(VALUES, values, strict=True))
