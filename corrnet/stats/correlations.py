"""Signal and noise correlations.

With r(i, s, t) the response of neuron i to trial t of stimulus s, and m(i, s) its median or mean
over trials, the tuning curve:

    signal(i, j) = Pearson correlation of m(i, s) and m(j, s), over stimuli
    noise(i, j)  = Pearson correlation of r(i, s, t) - m(i, s) and r(j, s, t) - m(j, s), over trials
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Unpack

import numpy as np
import xarray as xr

from corrnet._kernels.bins import bin_names
from corrnet._kernels.pair_sums import add_moments
from corrnet._kernels.pairs import MATRIX_DIMS, count_pairs, expand, square, upper
from corrnet._kernels.pearson import MeanCorrelation
from corrnet._kernels.session import Sample, Session, shuffle_trials
from corrnet._keywords import CorrelationKeywords
from corrnet._memory import require_memory
from corrnet._seeds import generator
from corrnet._threads import one_thread
from corrnet.errors import InputError
from corrnet.settings import ESTIMATION, Settings
from corrnet.stats._pair_table import PairTable, Statistics
from corrnet.stats.controls import ControlledField, Responses, controlled_field, only
from corrnet.stats.measures import MEASURES
from corrnet.stats.periods import interval_name
from corrnet.study import label_of

THREADED_NEURONS = 1000  # with fewer, more threads can be slower than one


class Estimate(NamedTuple):
    """A correlation matrix over all of the day's neurons, as its pair values and its diagonal."""

    pairs: np.ndarray
    diagonal: np.ndarray


def correlations(
    responses: Responses,
    *,
    measures: Sequence[str] = MEASURES,
    **controls: Unpack[CorrelationKeywords],
) -> xr.Dataset:
    """Signal and noise correlations of every neuron pair on every day, in one pass.

    The signal correlation is the Pearson correlation of two tuning curves over stimuli. The noise
    correlation is that of the residuals from those curves, pooled over stimuli.

    Parameters
    ----------
    responses
        Axes `day`, `neuron`, `stimulus` and `trial`, in any order. NaN is missing: each pair uses
        what both neurons have, and nothing is imputed.
    measures
        Which of "signal" and "noise" to compute.
    **controls
        Any of these [settings](settings.md), with the same defaults:

        - `center`: "median", "mean", or "auto": the median unless it flattens over a tenth of the
          neurons.
        - `resampling`: "halves" correlates one neuron's tuning in half of the trials with the
          other's in the other half; the diagonal of `signal` is then each neuron's reliability.
          "bootstrap" draws trials with replacement and adds `signal_sd` and `noise_sd`. "none" uses
          all trials once.
        - `n_resamples`, `seed`: How many resamples are averaged, and their seed.
        - `min_active_trials`: A neuron needs this many trials on a day that differ from its
          commonest value.
        - `regress`: Covariates of the field, "population_mean" or "previous_trial", to regress out.
        - `responsive_only`: Keep the neurons whose responses differ between stimuli, judged on a
          quarter of the trials.
        - `confirmed_only`: Keep each cell only over days whose matches its noise confirms.
        - `noise_stimuli`: Take the noise correlation from these stimuli alone.
        - `zscore_noise`: Z-score each neuron's residuals within each stimulus, so that every
          stimulus counts equally.
        - `min_distance`, `pair_label`, `pair_class`: Keep only the pairs that are this far apart,
          or whose neurons have these two values of a label such as `cell_type`. The others are NaN.

    Returns
    -------
    xarray.Dataset
        float32 (day, neuron_i, neuron_j), with days in numerical order. A pair is NaN if either
        neuron is unseen, inactive or flat.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> correlations(synthetic.responses(n_neurons=20)).noise.shape
    (4, 20, 20)
    """
    if not set(measures) <= set(MEASURES) or not measures:
        raise InputError(f"options: `measures` is {measures!r}; expected a list from {MEASURES}.")
    field = controlled_field(responses, **only(CorrelationKeywords, controls))
    settings, days, ids = field.settings, field.data["day"].values, field.data["neuron"].values
    n_matrices = len(measures) * (2 if settings.resampling == "bootstrap" else 1) * (len(days) + 2)
    what = f"Correlating {len(ids):,} neurons on {len(days)} days"
    require_memory(what, 4 * n_matrices * len(ids) ** 2, "Select fewer days or neurons.")
    matrices: dict[str, np.ndarray] = {}
    for day, name, estimate in daily_estimates(field, measures):
        if name not in matrices:
            matrices[name] = np.empty((len(days), len(ids), len(ids)), np.float32)
        square(*estimate, matrices[name][day])
    attrs = label_of(field.data) | settings.model_dump(include=ESTIMATION)
    variables = {name: (MATRIX_DIMS, values, attrs) for name, values in matrices.items()}
    return xr.Dataset(variables, dict(zip(MATRIX_DIMS, (days, ids, ids), strict=True)), attrs)


def signal_correlation(
    responses: Responses,
    **controls: Unpack[CorrelationKeywords],
) -> xr.DataArray:
    """How alike the tuning curves of each pair of neurons are, on each day.

    Parameters
    ----------
    responses
        One field, with the axes day, neuron, stimulus and trial.
    **controls
        As for `correlations`.

    Returns
    -------
    xarray.DataArray
        The `signal` of `correlations`, (day, neuron_i, neuron_j).
    """
    return correlations(responses, **controls, measures=["signal"]).signal


def noise_correlation(
    responses: Responses,
    **controls: Unpack[CorrelationKeywords],
) -> xr.DataArray:
    """How much each pair of neurons varies together from trial to trial, on each day.

    Parameters
    ----------
    responses
        One field, with the axes day, neuron, stimulus and trial.
    **controls
        As for `correlations`.

    Returns
    -------
    xarray.DataArray
        The `noise` of `correlations`, (day, neuron_i, neuron_j).
    """
    return correlations(responses, **controls, measures=["noise"]).noise


def daily_estimates(
    field: ControlledField,
    measures: Sequence[str] = MEASURES,
    *,
    spread: bool = True,
    shuffled: bool = False,
) -> Iterator[tuple[int, str, Estimate]]:
    """The index of each day, with the name and estimate of each measure.

    With `spread`, the bootstrap gives `<measure>_sd` too. With `shuffled` there is also
    `<measure>_shuffled`, from trials that were shuffled within each stimulus.
    """
    settings = field.settings
    for day, values in enumerate(field.responses):
        rng = field.generator("correlations", day)
        for suffix in ("", "_shuffled") if shuffled else ("",):
            session = field.session(shuffle_trials(values, rng) if suffix else values, None)
            options = settings.resampling, settings.n_resamples, rng, measures
            for name, found in correlate(session, *options, spread=spread and not suffix).items():
                yield day, name + suffix, Estimate(field.only_allowed(found.pairs), found.diagonal)


def pairs_of(stored: xr.Dataset, name: str, day: int) -> np.ndarray:
    """One day's values of a stored variable, without reading the other days."""
    return stored.variables[name][day].values


def correlate(
    session: Session,
    resampling: str,
    n_resamples: int,
    rng: np.random.Generator,
    measures: Sequence[str] = MEASURES,
    *,
    spread: bool = True,
) -> dict[str, Estimate]:
    """Each measure's mean over resamples; with `spread`, the bootstrap gives `<measure>_sd` too."""
    estimate = _bootstrap if resampling == "bootstrap" and spread else _means
    with one_thread() if len(session.neurons) < THREADED_NEURONS else nullcontext():
        estimates = estimate(session, _resamples(session, resampling, n_resamples, rng), measures)
    return {name: _among_all(session, *found) for name, found in estimates.items()}


def _resamples(
    session: Session, resampling: str, count: int, rng: np.random.Generator
) -> Iterator[tuple[Sample, ...]]:
    """Each one's two halves, or its only sample."""
    if resampling == "halves":
        return session.random_halves(count, rng)
    return zip([session.whole()] if resampling == "none" else session.bootstraps(count, rng))


def _means(
    session: Session, resamples: Iterator[tuple[Sample, ...]], measures: Sequence[str]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    means = {measure: MeanCorrelation(len(session.neurons)) for measure in measures}
    for samples in resamples:
        if "signal" in means:
            # Across any halves, so that shared noise cannot pose as shared tuning.
            means["signal"].add(*(sample.tuning for sample in samples))
        for sample in samples if "noise" in means else ():
            means["noise"].add(sample.residuals())
    return {measure: mean.result() for measure, mean in means.items()}


def _bootstrap(
    session: Session, resamples: Iterator[tuple[Sample, ...]], measures: Sequence[str]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    n_neurons, n_resamples = len(session.neurons), 0
    sizes = count_pairs(n_neurons), n_neurons
    moments = {measure: [np.zeros((3, size), np.float32) for size in sizes] for measure in measures}
    for [sample] in resamples:
        n_resamples += 1
        for measure, running in moments.items():
            correlation = MeanCorrelation(n_neurons, stacking=False)
            correlation.add(sample.tuning if measure == "signal" else sample.residuals())
            for values, own in zip(correlation.result(), running, strict=True):
                add_moments(values, *own)
    estimates = {}
    for measure, running in moments.items():
        results = (_mean_and_spread(own, n_resamples) for own in running)
        estimates[measure], estimates[f"{measure}_sd"] = zip(*results, strict=True)
    return estimates


def _mean_and_spread(moments: np.ndarray, n_resamples: int) -> tuple[np.ndarray, np.ndarray]:
    count, mean, squares = moments
    enough = count >= n_resamples / 2
    freedom = np.where(enough & (count > 1), count - 1, np.float32(np.nan))
    return np.where(enough, mean, np.float32(np.nan)), np.sqrt(squares / freedom)


def _among_all(session: Session, pairs: np.ndarray, diagonal: np.ndarray) -> Estimate:
    n_neurons = len(session.seen)
    full = np.full(n_neurons, np.nan, np.float32)
    full[session.neurons] = diagonal
    return Estimate(expand(pairs, session.neurons, n_neurons), full)


# Labelled correlation matrices as the input of a statistic across days.


def by_interval(
    predictor: xr.DataArray,
    target: xr.DataArray,
    statistic: Callable[..., Statistics],
    names: dict[str, str],
    n_resamples: int,
    seed: int,
    options: dict[str, Any],
) -> xr.Dataset:
    """A statistic of a `PairTable` in each interval, under the library's `names` for it."""
    settings = Settings.check(options | {"seed": seed, "n_resamples": n_resamples or 1}, "options")
    predictor, target = _matched(predictor, target)
    days = target["day"].values
    results: dict[str, list[Statistics]] = {}
    n_pairs = []
    for day, columns in zip(days, _columns(predictor, target), strict=False):
        table = PairTable(columns, settings.bins, [statistic], min_pairs=settings.min_pairs)
        n_pairs.append(len(table))
        results.setdefault("", []).append(table.estimate())
        if n_resamples:
            rng = generator(seed, "pairs", day)
            results.setdefault("_bootstrap", []).append(table.bootstrap(settings.n_resamples, rng))
            results.setdefault("_shuffle", []).append(table.shuffle(settings.n_resamples, rng))
    variables = {}
    for suffix, intervals in results.items():
        dims = ["interval", "resample", "bin"] if suffix else ["interval", "bin"]
        for name, key in names.items():
            values = np.array([interval[key] for interval in intervals])
            variables[name + suffix] = dims[: values.ndim], values, target.attrs
    coords = interval_coords(days, range(len(days) - 1), range(1, len(days)))
    coords |= {"bin": bin_names(settings.bins), "n_pairs": ("interval", n_pairs)}
    return xr.Dataset(variables, coords, target.attrs)


def _columns(predictor: xr.DataArray, target: xr.DataArray) -> Iterator[tuple[np.ndarray, ...]]:
    now = upper(target.values[0])
    for today, tomorrow in zip(predictor.values, target.values[1:], strict=False):
        later = upper(tomorrow)
        yield upper(today), now, later
        now = later


def interval_coords(days: np.ndarray, first: Sequence[int], second: Sequence[int]) -> dict:
    """The coordinates of an `interval` axis, from the indices of each one's two days."""
    start, stop = days[list(first)], days[list(second)]
    names = [interval_name(*ends) for ends in zip(start, stop, strict=True)]
    columns = {"interval": names, "day": start, "next_day": stop, "gap": stop - start}
    return {name: ("interval", values) for name, values in columns.items()}


def in_order(matrices: xr.DataArray, role: str) -> xr.DataArray:
    """Checked matrices of two days or more, with their axes and days in order."""
    if not isinstance(matrices, xr.DataArray) or set(matrices.dims) != set(MATRIX_DIMS):
        found = getattr(matrices, "dims", type(matrices).__name__)
        raise InputError(f"{role}: found {found}; expected a DataArray with axes {MATRIX_DIMS}.")
    if matrices.sizes["day"] < 2:
        raise InputError(f"{role}: found one day; a change across days needs two days or more.")
    if not np.array_equal(matrices["neuron_i"].values, matrices["neuron_j"].values):
        raise InputError(f"{role}: `neuron_i` and `neuron_j` differ; select the same in both.")
    matrices = matrices.transpose(*MATRIX_DIMS)
    return matrices if (np.diff(matrices["day"].values) > 0).all() else matrices.sortby("day")


def _matched(predictor: xr.DataArray, target: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """Both with the same days and neurons in the same order: ids decide, not positions."""
    predictor, target = in_order(predictor, "predictor"), in_order(target, "target")
    for dim in MATRIX_DIMS:
        ours, theirs = predictor[dim].values, target[dim].values
        if set(ours) != set(theirs):
            raise InputError(f"predictor and target differ in `{dim}`; select the same in both.")
        if not np.array_equal(ours, theirs):
            predictor = predictor.sel({dim: theirs})
    return predictor, target
