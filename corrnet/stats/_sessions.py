"""One day's responses as the kernels take them, under the settings."""

from collections.abc import Iterable

import numpy as np

from corrnet._kernels.pairs import expand
from corrnet._kernels.pearson import pair_correlations
from corrnet._kernels.session import Sample, Session
from corrnet.settings import Settings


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


def sample_correlations(sample: Sample) -> list[np.ndarray]:
    """Signal and noise correlations within one sample, for all pairs of the day's array."""
    neurons, n_neurons = sample.session.neurons, len(sample.session.seen)
    return [
        expand(pair_correlations(part, len(neurons)), neurons, n_neurons)
        for part in (sample.tuning, sample.residuals())
    ]
