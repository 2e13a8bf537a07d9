"""Signal and noise correlations of one day, under each resampling scheme."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from corrnet._kernels.compiling import kernel
from corrnet.settings import Settings
from corrnet._kernels.pairs import count_pairs, expand
from corrnet._kernels.pearson import MeanCorrelation, pair_correlations
from corrnet._kernels.session import Sample, Session

MEASURES = ("signal", "noise")  # in the order of a Sample's tuning and residuals


class Estimate(NamedTuple):
    """A correlation matrix over all of the day's neurons, as its pair values and its diagonal."""

    pairs: np.ndarray
    diagonal: np.ndarray


def min_trials(resampling: str) -> int:
    """Trials that a stimulus needs: two in every sample."""
    return 4 if resampling == "halves" else 2


def pack(responses: np.ndarray, settings: Settings, resampling: str | None = None) -> Session:
    """One day's session under the settings, whose `center` is already resolved."""
    return Session.pack(
        responses,
        center=settings.center,
        min_trials=min_trials(resampling or settings.resampling),
        min_active_trials=settings.min_active_trials,
    )


def count_flat(days: Iterable[np.ndarray], min_active_trials: int) -> tuple[int, int]:
    """How many median tuning curves are flat, and how many there are, over active neurons."""
    flat = total = 0
    for responses in days:
        session = Session.pack(
            responses, center="median", min_trials=2, min_active_trials=min_active_trials
        )
        flat += len(session.neurons) - int(session.tuned().sum())
        total += len(session.neurons)
    return flat, total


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
    if resampling == "bootstrap" and spread:
        estimates = _bootstrap(session, n_resamples, rng, measures)
    else:
        means = {measure: MeanCorrelation(len(session.neurons)) for measure in measures}
        if resampling != "halves":
            whole = resampling == "none"
            for sample in [session.whole()] if whole else session.bootstraps(n_resamples, rng):
                for measure, mean in means.items():
                    mean.add(sample[MEASURES.index(measure)])
        else:
            for first, second in session.halves(n_resamples, rng):
                if "signal" in means:
                    # Across halves, so that shared noise cannot pose as shared tuning.
                    means["signal"].add(first.tuning, second.tuning)
                if "noise" in means:
                    means["noise"].add(first.residuals)
                    means["noise"].add(second.residuals)
        estimates = {measure: mean.result() for measure, mean in means.items()}
    return {name: _among_all(session, *estimate) for name, estimate in estimates.items()}


def sample_correlations(session: Session, sample: Sample) -> list[np.ndarray]:
    """Signal and noise correlations within one sample, for all pairs of the day's array."""
    return [
        expand(pair_correlations(part, len(session.neurons)), session.neurons, len(session.seen))
        for part in sample
    ]


def _bootstrap(
    session: Session, n_resamples: int, rng: np.random.Generator, measures: Sequence[str]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    n_neurons = len(session.neurons)
    sizes = count_pairs(n_neurons), n_neurons
    moments = {measure: [np.zeros((3, size), np.float32) for size in sizes] for measure in measures}
    for sample in session.bootstraps(n_resamples, rng):
        for measure, running in moments.items():
            correlation = MeanCorrelation(n_neurons, stacked_rows=0)
            correlation.add(sample[MEASURES.index(measure)])
            for values, own in zip(correlation.result(), running, strict=True):
                _add_moments(values, *own)
    estimates = {}
    for measure, running in moments.items():
        results = (_mean_and_spread(own, n_resamples) for own in running)
        estimates[measure], estimates[f"{measure}_sd"] = zip(*results, strict=True)
    return estimates


@kernel
def _add_moments(
    values: np.ndarray, count: np.ndarray, mean: np.ndarray, squares: np.ndarray
) -> None:
    """Welford's update, which float32 can bear; NaN changes nothing."""
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(values)):
        defined = values[index] == values[index]
        seen = count[index] + (one if defined else zero)
        step = values[index] - mean[index] if defined else zero
        shift = step / max(seen, one)
        count[index] = seen
        mean[index] += shift
        squares[index] += step * (step - shift)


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
