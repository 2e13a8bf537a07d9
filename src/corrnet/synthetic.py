"""Calcium-like recordings with a known truth, from a latent-factor model.

Each neuron has a few tuning weights, which mix stimulus patterns into a sparse tuning curve, and as
many noise loadings, which mix factors shared by all neurons into its trial noise. Both drift. The
only plasticity is `pull`, which draws the loadings toward the day before's tuning weights.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from corrnet.seeds import generator
from corrnet.settings import Recording, Synthetic
from corrnet.study import DIMS, Field, Study

N_FACTORS = 6
BURN_IN = 12  # intervals before the first day, so that every day has the same statistics


def responses(*, seed: int = 0, **options: Any) -> xr.DataArray:
    """One simulated field, (day, neuron, stimulus, trial); cells not seen on a day are NaN.

    Parameters
    ----------
    seed
        The same seed gives the same field.
    **options
        Those of `corrnet.settings.Recording`, such as `n_neurons`, `tuning_drift` and `pull`.

    Examples
    --------
    >>> responses(n_neurons=20, pull=0).shape
    (4, 20, 34, 20)
    """
    return field(Recording.check(options), seed).responses


def study(*, seed: int = 0, **options: Any) -> Study:
    """A simulated study, by default the demo; `options` are in `corrnet.settings.Synthetic`."""
    return Study(from_row(row) for row in rows(Synthetic.check(options), seed))


def rows(design: Synthetic, seed: int) -> Iterator[dict[str, Any]]:
    """Each field of a study as plain values, from which `from_row` makes it again."""
    n_fields = design.n_mice * design.fields_per_mouse
    recording = design.model_dump(mode="json", include=set(Recording.model_fields))
    for index in range(n_fields):
        if design.total_neurons:
            size = (design.total_neurons + n_fields - 1 - index) // n_fields
            recording = recording | {"n_neurons": size}
        mouse, number = divmod(index, design.fields_per_mouse)
        names = {"mouse": f"mouse{mouse + 1:02}", "field": f"field{number + 1}"}
        yield names | {"synthetic": recording, "seed": seed}


def from_row(row: dict[str, Any]) -> Field:
    """The field that one of `rows` describes."""
    names = row["mouse"], row["field"]
    return Field(*names, partial(field, Recording.check(row["synthetic"]), row["seed"], *names))


def field(recording: Recording, seed: int, *identity: str) -> xr.Dataset:
    """One simulated field as a Dataset."""
    rng = generator(seed, "synthetic", *identity)
    patterns = rng.standard_normal((N_FACTORS, recording.n_stimuli))
    patterns /= np.linalg.norm(patterns, axis=0)
    amplitude = rng.lognormal(0, 0.4, (recording.n_neurons, 1))
    shared = rng.beta(2, 2, (recording.n_neurons, 1))  # each neuron's share of common noise
    days = []
    for weights, own, loadings in _latent_days(recording, rng):
        tuning = amplitude * _sparsen(0.85 * weights @ patterns + 0.5 * own)
        days.append(_record(recording, tuning, loadings, shared, rng))
    label = {"simulated": "corrnet.synthetic"}
    values = xr.DataArray(np.array(days, np.float32), dims=DIMS, attrs=label)
    coords = {"day": list(recording.days), "neuron": np.arange(recording.n_neurons)}
    return xr.Dataset({"responses": values}, coords, label)


def _latent_days(recording: Recording, rng: np.random.Generator) -> Iterator[tuple]:
    """Each day's tuning weights, private tuning and noise loadings."""
    weights, loadings = rng.standard_normal((2, recording.n_neurons, N_FACTORS))
    own = rng.standard_normal((recording.n_neurons, recording.n_stimuli))
    for step in range(BURN_IN + len(recording.days)):
        if recording.pull:
            loadings = (1 - recording.pull) * loadings + recording.pull * weights
            loadings /= np.sqrt(np.mean(loadings**2))
        loadings = _drift(loadings, recording.loading_drift, rng)
        weights, own = (_drift(part, recording.tuning_drift, rng) for part in (weights, own))
        if step >= BURN_IN:
            yield weights, own, loadings


def _drift(values: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """An exact Ornstein-Uhlenbeck step of standard normal values."""
    keep = np.exp(-(rate**2) / 2)
    return keep * values + np.sqrt(1 - keep**2) * rng.standard_normal(values.shape)


def _sparsen(drive: np.ndarray) -> np.ndarray:
    """A soft threshold: most stimuli give nearly nothing, and the SD is about 1."""
    return 0.6 * np.logaddexp(0, 4 * (drive - 0.5))


def _record(
    recording: Recording,
    tuning: np.ndarray,
    loadings: np.ndarray,
    shared: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """One day's trials, (neuron, stimulus, trial)."""
    shape = *tuning.shape, recording.n_trials
    directions = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    noise = np.sqrt(shared) * directions @ rng.standard_normal((N_FACTORS, shape[1] * shape[2]))
    noise += np.sqrt(1 - shared) * rng.standard_normal(noise.shape)
    if skew := recording.skew:
        noise = np.expm1(skew * noise - skew**2 / 2) / np.sqrt(np.expm1(skew**2))
    gain = rng.lognormal(0, recording.gain, shape[1:])
    day = gain * tuning[..., None] + recording.noise * noise.reshape(shape)
    day[rng.random(len(day)) < recording.lost] = np.nan
    return day
