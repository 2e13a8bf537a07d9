"""Calcium-like recordings with a known truth, from a latent-factor model.

Each neuron has a few tuning weights, which mix stimulus patterns into a sparse tuning curve, and as
many noise loadings, which mix factors shared by all neurons into its trial noise. Both drift. The
only plasticity is `pull`, which draws the loadings toward the day before's tuning weights. In an
exposure experiment, it draws them toward the tuning for the exposed stimuli alone.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._keywords import ExposureKeywords, RecordingKeywords, SyntheticKeywords
from corrnet._memory import require_memory
from corrnet._seeds import generator
from corrnet.errors import InputError, refuse
from corrnet.settings import MIN_EXPOSURE_STIMULI, Exposure, Recording, Synthetic
from corrnet.study import DIMS, Field, Study

N_FACTORS = 6
BURN_IN = 12  # intervals before the first day, so that every day has the same statistics
MEAN_DRIVE = 0.8  # of the positive part, with a `noise` of 0.8
FIELD_WIDTH, NEUROPIL_RANGE = 400, 40  # µm

Experiment = Exposure | ExposureKeywords | None


class Cells(NamedTuple):
    """What stays the same about each neuron."""

    amplitude: np.ndarray
    shared: np.ndarray  # its share of common noise
    coupling: np.ndarray  # to the brain state
    position: np.ndarray


def responses(
    *, seed: int = 0, exposure: Experiment = None, **options: Unpack[RecordingKeywords]
) -> xr.DataArray:
    """One simulated field, (day, neuron, stimulus, trial); cells not seen on a day are NaN.

    Parameters
    ----------
    seed
        The same seed gives the same field.
    exposure
        The stimuli that are `exposed` and `withheld` between the imaging days, numbered from 0.
        From the first day on, the pull acts toward the tuning for the exposed ones alone.
    **options
        Those of `corrnet.settings.Recording`, such as `n_neurons`, `tuning_drift` and `pull`.

    Examples
    --------
    >>> responses(n_neurons=20, pull=0).shape
    (4, 20, 34, 20)
    """
    recording = Recording.check(options)
    refuse("synthetic.responses", _without_effect(recording))
    return field(recording, seed, exposure=exposure).responses


def study(
    *, seed: int = 0, exposure: Experiment = None, **options: Unpack[SyntheticKeywords]
) -> Study:
    """A simulated study, by default the demo's six mice with two fields each.

    Parameters
    ----------
    seed
        The same seed gives the same study.
    exposure
        As for `responses`. Pass the same to `analyze`, to test the experiment.
    **options
        Those of `responses`, and `n_mice`, `fields_per_mouse` and `total_neurons`. The settings
        page explains each under `synthetic`.
    """
    design = Synthetic.check(options)
    refuse("synthetic.study", _without_effect(design))
    return Study(map(from_row, rows(design, seed, exposure)), made_with=design)


def _without_effect(design: Recording) -> Iterator[str]:
    given = design.model_dump(exclude_defaults=True).keys()
    if "state_growth" in given and not design.state:
        yield "`state_growth` changes nothing while `state` is 0. Set `state` too."
    if given >= {"n_neurons", "total_neurons"}:
        yield "`n_neurons` and `total_neurons` both set the number of neurons. Keep one."


def _checked(exposure: Experiment, recording: Recording) -> Exposure:
    """The experiment, if its stimuli can be simulated. The analysis checks the rest."""
    checked = Exposure.check(dict(exposure or {}), "exposure")
    for name in ("exposed", "withheld") if checked else ():
        given = getattr(checked, name)
        numbers = set(pd.to_numeric(given, errors="coerce"))
        if len(numbers) < MIN_EXPOSURE_STIMULI or numbers - set(range(recording.n_stimuli)):
            raise InputError(
                f"`exposure.{name}` names {list(given)}; expected {MIN_EXPOSURE_STIMULI} or more "
                f"of the simulated stimuli, from 0 to {recording.n_stimuli - 1}. Correct it."
            )
    return checked


def rows(design: Synthetic, seed: int, exposure: Experiment = None) -> Iterator[dict[str, Any]]:
    """Each field of a study as plain values, from which `from_row` makes it again."""
    n_fields = design.n_mice * design.fields_per_mouse
    recording = design.model_dump(mode="json", include=set(Recording.model_fields))
    checked = _checked(exposure, design)
    experiment = {"exposure": checked.model_dump(mode="json")} if checked else {}
    for index in range(n_fields):
        if design.total_neurons:
            size = (design.total_neurons + n_fields - 1 - index) // n_fields
            recording = recording | {"n_neurons": size}
        mouse, number = divmod(index, design.fields_per_mouse)
        names = {"mouse": f"mouse{mouse + 1:02}", "field": f"field{number + 1}"}
        yield names | {"synthetic": recording, "seed": seed} | experiment


def from_row(row: dict[str, Any]) -> Field:
    """The field that one of `rows` describes."""
    names = row["mouse"], row["field"]
    recording, exposure = Recording.check(row["synthetic"]), row.get("exposure")
    return Field(*names, partial(field, recording, row["seed"], *names, exposure=exposure))


def field(
    recording: Recording, seed: int, *identity: str, exposure: Experiment = None
) -> xr.Dataset:
    """One simulated field, with `trial_time`, `running`, `position` in µm and a `cell_type`."""
    rng, n = generator(seed, "synthetic", *identity), recording.n_neurons
    patterns = rng.standard_normal((N_FACTORS, recording.n_stimuli))
    patterns /= np.linalg.norm(patterns, axis=0)
    cells = Cells(
        amplitude=rng.lognormal(0, 0.4, (n, 1)),
        shared=rng.beta(2, 2, (n, 1)),
        coupling=rng.lognormal(0, 0.5, (n, 1, 1)),
        position=rng.uniform(0, FIELD_WIDTH, (n, 2)),
    )
    played = None
    if experiment := _checked(exposure, recording):
        is_swapped = identity and identity[0] in experiment.swapped
        names = experiment.withheld if is_swapped else experiment.exposed
        played = patterns[:, sorted({int(float(name)) for name in names})]
    days = []
    for day, (weights, own, loadings) in enumerate(_latent_days(recording, played, rng)):
        strength = (1 + recording.signal_growth) ** day * rng.lognormal(
            0, recording.signal_variation, (n, 1)
        )
        tuning = cells.amplitude * strength * _sparsen(0.85 * weights @ patterns + 0.5 * own)
        loadings = np.sqrt(1 - recording.alignment**2) * loadings + recording.alignment * weights
        shape = recording.n_stimuli, recording.n_trials
        # Each repeat presents every stimulus once, in a new order.
        times = rng.random(shape).argsort(axis=0) + np.arange(shape[1]) * shape[0]
        running = rng.standard_normal(shape)
        drive = rng.lognormal(0, recording.gain, shape) * tuning[..., None]
        drive += _noise(recording, loadings, cells.shared, rng)
        if recording.state:
            drive += (
                recording.state * (1 + recording.state_growth) ** day * cells.coupling * running
            )
        days.append((_image(recording, drive, times, cells, rng), times, running))
    values, all_times, all_running = (np.array(x, np.float32) for x in zip(*days, strict=True))
    label, by_trial = {"simulated": "corrnet.synthetic"}, ("day", "stimulus", "trial")
    variables = {
        "responses": (DIMS, values, label),
        "trial_time": (by_trial, all_times),
        "running": (by_trial, all_running),
        "position": (("neuron", "space"), cells.position),
        "cell_type": ("neuron", np.where(np.arange(n) % 4 == 3, "I", "E")),  # alike in all else
    }
    return xr.Dataset(variables, {"day": list(recording.days), "neuron": np.arange(n)}, label)


def _latent_days(
    recording: Recording, played: np.ndarray | None, rng: np.random.Generator
) -> Iterator[tuple]:
    """Each day's tuning weights, private tuning and noise loadings.

    `played` holds the patterns of the exposed stimuli, if there are any.
    """
    weights, loadings = rng.standard_normal((2, recording.n_neurons, N_FACTORS))
    own = rng.standard_normal((recording.n_neurons, recording.n_stimuli))
    for step in range(BURN_IN + len(recording.days)):
        if recording.pull:
            target = weights if played is None or step <= BURN_IN else weights @ _emphasis(played)
            loadings = (1 - recording.pull) * loadings + recording.pull * target
            loadings /= np.sqrt(np.mean(loadings**2))
        loadings = _drift(loadings, recording.loading_drift, rng)
        weights, own = (_drift(part, recording.tuning_drift, rng) for part in (weights, own))
        if step >= BURN_IN:
            yield weights, own, loadings


def _emphasis(patterns: np.ndarray) -> np.ndarray:
    """The matrix that makes two neurons' weights as alike as their responses to these patterns.

    It is the square root of the patterns' covariance, at the size of the identity matrix.
    """
    axes, spread, _ = np.linalg.svd(patterns - patterns.mean(1, keepdims=True), full_matrices=False)
    return axes * (spread * np.sqrt(N_FACTORS) / np.linalg.norm(spread)) @ axes.T


def _drift(values: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """An exact Ornstein-Uhlenbeck step of standard normal values."""
    keep = np.exp(-(rate**2) / 2)
    return keep * values + np.sqrt(1 - keep**2) * rng.standard_normal(values.shape)


def _sparsen(drive: np.ndarray) -> np.ndarray:
    """A soft threshold: most stimuli give nearly nothing, and the SD is about 1."""
    return 0.6 * np.logaddexp(0, 4 * (drive - 0.5))


def _noise(
    recording: Recording, loadings: np.ndarray, shared: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One day's trial noise, (neuron, stimulus, trial)."""
    shape = recording.n_neurons, recording.n_stimuli, recording.n_trials
    directions = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    noise = np.sqrt(shared) * directions @ rng.standard_normal((N_FACTORS, shape[1] * shape[2]))
    noise += np.sqrt(1 - shared) * rng.standard_normal(noise.shape)
    if skew := recording.skew:
        noise = np.expm1(skew * noise - skew**2 / 2) / np.sqrt(np.expm1(skew**2))
    return recording.noise * noise.reshape(shape)


def _image(
    recording: Recording,
    drive: np.ndarray,
    times: np.ndarray,
    cells: Cells,
    rng: np.random.Generator,
) -> np.ndarray:
    """What imaging makes of one day's activity: every nuisance that is switched on."""
    n, values = len(drive), drive
    if recording.excitability:
        values = values * rng.lognormal(0, recording.excitability, (n, 1, 1))
    if recording.event_rate:
        values = rng.poisson(recording.event_rate * values.clip(0) / MEAN_DRIVE).astype(float)
    elif recording.active_share < 1:
        threshold = np.quantile(values, 1 - recording.active_share, (1, 2), keepdims=True)
        values = (values - threshold).clip(0)
    if recording.within_day_drift:
        values += rng.normal(0, recording.within_day_drift, (n, 1, 1)) * (times / times.size - 0.5)
    if recording.carry_over:
        in_order, trials = times.argsort(axis=None), values.reshape(n, -1)
        trials[:, in_order[1:]] += recording.carry_over * trials[:, in_order[:-1]]
    if recording.neuropil:
        require_memory(f"Mixing the neuropil of {n:,} neurons", 40 * n**2, "Simulate fewer.")
        offsets = cells.position[:, None] - cells.position
        nearness = np.exp(-np.hypot(offsets[..., 0], offsets[..., 1]) / NEUROPIL_RANGE)
        mixing = recording.neuropil * nearness / nearness.sum(axis=1, keepdims=True)
        values += np.tensordot(mixing, values, 1)
    confused = rng.choice(n, round(recording.mismatched * n), replace=False)
    values[confused] = values[np.roll(confused, 1)]
    values[rng.random(n) < recording.lost] = np.nan
    values[:, rng.random(times.shape) < recording.missing_trials] = np.nan
    return values
