"""The published statistics of simulated networks, over the grids of parameters.

Sorting is the largest cost of a scan. Each day's pairs are therefore sorted once, and that order
serves every rank correlation of the intervals before and after the day.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet._kernels.binned import replicated_spearman
from corrnet._kernels.bins import bin_names
from corrnet._kernels.ranks import Ranking, rank
from corrnet._kernels.session import Session
from corrnet._seeds import generator
from corrnet.models.catalog import N_UNITS, load_model
from corrnet.models.interface import Design, Parameters, UnstableError
from corrnet.papers.eppler.grids import RANDOM_STARTS, START_CONTROLS, Point, points
from corrnet.presenting.rows import where
from corrnet.results.tables import Tables
from corrnet.settings import EDGES
from corrnet.stats._means import defined_mean
from corrnet.stats._pair_table import PairTable
from corrnet.stats._sessions import sample_correlations
from corrnet.stats.inference import t_test
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.prediction import indices
from corrnet.stats.stability import _slope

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

FORWARD, REVERSE = "index_signal_to_noise", "index_noise_to_signal"
MIN_FILLED = 0.5  # a bin that has an index in fewer of the updates is left out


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
        The slope without the negative bin, which in a network pools the mirror image of the others.
    """

    prediction_index: np.ndarray
    slope: np.ndarray
    stability: np.ndarray
    index_by_bin: np.ndarray
    filled: np.ndarray
    nonnegative_slope: np.ndarray


class Pairs(NamedTuple):
    """One day's SC or NC of every pair, and their order."""

    values: np.ndarray
    ranking: Ranking


def measure_updates(days: Iterable[np.ndarray]) -> Iterator[Measured]:
    """The statistics of each interval, from all trials and in the published bins."""
    for today, tomorrow in pairwise(map(_correlations, days)):
        both = [_direction(today[x], today[y], tomorrow[y]) for x, y in DIRECTIONS.values()]
        index, by_bin, spearman, means = map(np.array, zip(*both, strict=True))
        with np.errstate(invalid="ignore", divide="ignore"):  # too few bins give NaN
            slope = _slope(means, spearman)
            nonnegative = _slope(means, np.where(np.array(EDGES[:-1]) >= 0, spearman, np.nan))
        stability = np.array([_stability(today[name], tomorrow[name]) for name in MEASURES])
        yield Measured(index, slope, stability, by_bin, np.isfinite(by_bin), nonnegative)


def _correlations(responses: np.ndarray) -> dict[str, Pairs]:
    # Even a silent neuron is kept; its pairs are undefined.
    session = Session.pack(responses, center="median", min_trials=2, min_active_trials=0)
    both = sample_correlations(session.whole())
    return {name: Pairs(each, rank(each)) for name, each in zip(MEASURES, both, strict=True)}


def _direction(predictor: Pairs, now: Pairs, later: Pairs) -> tuple[np.ndarray, ...]:
    """The index, and by bin the index, the target's stability and the predictor's mean."""
    table = PairTable((predictor.values, now.values, later.values), EDGES, [indices])
    found, (sizes, sums) = table.estimate(), table.observed_bins
    labels = np.full(len(now.values), table.n_bins, np.uint8)  # a last bin for undefined pairs
    labels[np.isfinite(predictor.values + now.values + later.values)] = table.labels
    spearman = _spearman(now.ranking, later.ranking, labels, sizes)
    spearman[sizes < table.min_pairs] = np.nan
    return found["mean_prediction_index"], found["prediction_index"], spearman, sums / sizes.clip(1)


def _stability(now: Pairs, later: Pairs) -> float:
    undefined = np.isnan(now.values + later.values)
    sizes = np.array([len(undefined) - np.count_nonzero(undefined)])
    return float(_spearman(now.ranking, later.ranking, undefined.view(np.uint8), sizes)[0])


def _spearman(first: Ranking, second: Ranking, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The rank correlation in each bin of `sizes` pairs. A label beyond those bins is left out."""
    return replicated_spearman(first, second, labels, None, np.append(sizes, 0))[:-1]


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


def averaged(table: pd.DataFrame, *also_by: str) -> pd.DataFrame:
    """Each network's mean and SEM over the initialisations in which it was stable."""
    groups = table.groupby([*Point._fields, *also_by], sort=False)
    values = groups[[name for name in VALUES if name in table]]
    columns = [values.mean(), values.sem().add_suffix("_sem")]
    if "unstable" in table:
        columns.append(groups["unstable"].sum().rename("n_unstable"))
    return pd.concat(columns, axis=1).reset_index()


def rows_of(table: pd.DataFrame, scan: str, scenario: str, **values: float) -> pd.DataFrame:
    """One scenario's rows of a scan, and among them those with these parameters."""
    return where(table, scan=scan, scenario=scenario, **values)


def filled_bins(bins: pd.DataFrame) -> pd.DataFrame:
    """The rows of the bins that mostly have an index, with each bin's `number`."""
    filled = bins.groupby([*Point._fields, "bin"])["filled"].transform("mean")
    rows = bins[filled >= MIN_FILLED]
    return rows.assign(number=rows["bin"].map(bin_names(EDGES).index))


def line_slope(rows: pd.DataFrame, x: str, y: str) -> float:
    """The slope of a line through the defined points; it needs three."""
    defined = rows[[x, y]].dropna().to_numpy(float)
    return np.polyfit(defined[:, 0], defined[:, 1], 1)[0] if len(defined) > 2 else np.nan
