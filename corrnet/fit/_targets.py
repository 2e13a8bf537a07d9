"""A recorded field as something to simulate: its inputs, its design and its measurement."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import xarray as xr
from cachetools import LRUCache, cached

from corrnet._seeds import generator
from corrnet.fit._summaries import MATCHED, measurement, summarize
from corrnet.models.catalog import N_UNITS, recorded_inputs, run_model, updates_of
from corrnet.models.interface import SHARED_BYTES, Design, Model
from corrnet.settings import Settings
from corrnet.stats._means import defined_mean
from corrnet.stats._sessions import pack
from corrnet.stats.controls import ControlledField
from corrnet.study import Field, Study

WHITENING = "input_whitening"
MATCHING_STEPS = 3
MIN_GAIN = 0.003  # a smaller mean NC is chance, and chasing it could only add gain
MIN_NEURONS = 10
MAX_FIELDS = 4  # of one mouse; a search makes only a few simulations of each mouse
PAIR_RULES = {"min_distance": 0, "pair_label": None, "pair_class": None}
RESPONSE_CONTROLS = {"regress": (), "responsive_only": False}


class RecordedField:
    """One field in one period, cut to the neurons that a model simulates.

    A search holds every mouse's targets at once, so of the responses a target keeps only their
    summaries and one bit each.

    Attributes
    ----------
    field
        The design and the allowed pairs; its responses are blank.
    summaries
        Those of the recording.
    updates
        The update of each day. `targets_of` sets it from the whole study's usual gap.
    """

    def __init__(self, field: ControlledField, inputs: np.ndarray) -> None:
        responses = field.responses
        self.summaries = summarize(field)
        self.updates = updates_of([field.days])[0]
        self._shape, self._noise = responses.shape, _noise_ratio(responses[0])
        self._modes = _modes(inputs)
        tuned = np.array([field.session(day).tuned() for day in responses])
        self._missing = np.packbits(~(np.isfinite(responses) & tuned[..., None, None]))
        # The first day has the recorded inputs themselves; a later one is like the rest.
        self._matched_day = 1 + int(np.argmax(tuned[1:].sum(axis=1) >= MIN_NEURONS))
        blank = field.data.responses.copy(data=np.broadcast_to(np.float32(np.nan), self._shape))
        self.field = ControlledField(
            field.data.assign(responses=blank), field.settings, *field.identity
        )

    def simulate(
        self, model: Model, parameters: dict[str, Any], replicate: int
    ) -> dict[str, float]:
        """The summaries of a simulation that is measured as the recording was.

        Random numbers depend on the field and the replicate alone, so models share them.
        """
        rng = generator(self.field.settings.seed, "fit", *self.field.identity, replicate)
        parameters = dict(parameters)
        inputs = self._whitened(parameters.pop(WHITENING))
        noise = np.full(1 + self._shape[3], self._noise)
        noise[0] = 0
        values = run_model(
            model, inputs, Design(self.updates, noise, repeated=True), parameters, rng
        )
        return summarize(self.field.with_responses(self._observe(values[:, : self._shape[1]])))

    def _whitened(self, whitening: float) -> np.ndarray:
        """The inputs with their spectrum moved toward that of random ones; 0 leaves them.

        Tuning curves are a network's output. Fed in unchanged, their strongest modes would be
        amplified a second time.
        """
        left, values, right = self._modes
        flat = _random_spectrum(len(left), right.shape[1])
        inputs = (left * values * (flat / values) ** whitening) @ right
        return inputs / inputs.std(axis=1, keepdims=True)

    def _observe(self, values: np.ndarray) -> np.ndarray:
        """Scale the trial noise, and add private noise and a shared gain, to match `MATCHED`."""
        tuning = values[..., :1]
        private, gain = _imaging(self.field.settings.seed, self.field.identity, self._shape)
        missing = np.unpackbits(self._missing, count=private.size).view(bool).reshape(self._shape)
        parts = values[..., 1:] - tuning, gain * (tuning - tuning.min()), private
        variances = np.array([np.mean(part[0] ** 2) for part in parts[:2]] + [1]).clip(1e-12)
        wanted = np.nan_to_num([self.summaries[name] for name in MATCHED])

        def mixed(total: float, network: float, shared: float, days: int | slice) -> np.ndarray:
            shares = np.array([network * (1 - shared), shared, (1 - network) * (1 - shared)])
            amplitudes = np.sqrt(total * shares / variances).astype(np.float32)
            result = amplitudes[0] * parts[0][days]
            for amplitude, part in zip(amplitudes[1:], parts[1:], strict=True):
                result += amplitude * part[days]
            result += tuning[days]
            result[missing[days]] = np.nan
            return result

        total = max(float(tuning[0].var(axis=1).mean()), 1e-12) * self._noise**2
        network, shared = 1.0, 0.0
        for _ in range(MATCHING_STEPS):
            day = mixed(total, network, shared, self._matched_day)
            found = np.nan_to_num(measurement(self.field, day))
            # The odds of SC's reliability fall with the noise, and those of NC's rise with the
            # square of the noise's common share; a gain adds its share to the mean NC.
            signal, noise = _odds(found[:2]) / _odds(wanted[:2])
            total, network = total * signal, min(network / np.sqrt(noise), 1)
            if wanted[2] > MIN_GAIN:
                shared = float(np.clip(shared + wanted[2] - found[2], 0, 0.9))
        return mixed(total, network, shared, slice(None))


def _odds(reliability: np.ndarray) -> np.ndarray:
    reliability = reliability.clip(0.01, 0.999)
    return reliability / (1 - reliability)


def _noise_ratio(responses: np.ndarray) -> float:
    """A day's noise SD over its tuning SD, so that a model is driven about as hard."""
    values = np.where(np.isfinite(responses), responses, np.nan).astype(float)
    tuning = defined_mean(values, axis=2)
    ratios = np.nanvar(values - tuning[..., None], axis=(1, 2)) / np.nanvar(tuning, axis=1)
    return float(np.sqrt(np.nanmedian(ratios)).clip(0.05, 20))


def _modes(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The singular value decomposition, without the mode that z-scoring removed."""
    rank = min(len(inputs), inputs.shape[1] - 1)
    left, values, right = np.linalg.svd(inputs, full_matrices=False)
    return left[:, :rank], np.maximum(values[:rank], 1e-6 * values[0]), right[:rank]


@lru_cache
def _random_spectrum(n_units: int, n_stimuli: int) -> np.ndarray:
    """The mean singular values of random z-scored inputs."""
    random = generator(0, "spectrum").standard_normal((8, n_units, n_stimuli - 1))
    return np.linalg.svd(random, compute_uv=False).mean(axis=0)


@cached(LRUCache(SHARED_BYTES, getsizeof=lambda arrays: arrays[0].nbytes + arrays[1].nbytes))
def _imaging(
    seed: int, identity: tuple[str, ...], shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """A field's unit private noise and trial gain, the same in all of its simulations."""
    rng = generator(seed, "imaging", *identity)
    private = rng.standard_normal(shape, np.float32)
    return private, rng.standard_normal((shape[0], 1, *shape[2:]), np.float32)


def targets_of(study: Study, settings: Settings, period: str) -> dict[str, list[RecordedField]]:
    """Each mouse's first few fields with enough neurons on a period's first day and a later one."""
    targets = {
        mouse: own
        for mouse, fields in study.mice.items()
        if (own := list(islice(_usable(fields, settings, period), MAX_FIELDS)))
    }
    every = [target for own in targets.values() for target in own]
    for target, updates in zip(every, updates_of([t.field.days for t in every]), strict=True):
        target.updates = updates
    return targets


def _usable(fields: list[Field], settings: Settings, period: str) -> Iterator[RecordedField]:
    first, last = settings.periods.get(period, (-np.inf, np.inf))
    # Pair rules wait for the sample of neurons: for a whole field they would fill a huge matrix.
    whole, sampled = (settings.model_copy(update=off) for off in (PAIR_RULES, RESPONSE_CONTROLS))
    for field in fields:
        data = _without_time_courses(field.load())
        data = data.isel(day=(first <= data["day"].values) & (data["day"].values <= last))
        if data.sizes["day"] < 2:
            continue
        data = ControlledField(data, whole, field.mouse, field.name).controlled()
        if not _has_neurons(data.responses.values[0], settings):
            continue
        rng = generator(settings.seed, "inputs", field.mouse, field.name)
        inputs, data = recorded_inputs(data, settings, N_UNITS, rng)
        if any(_has_neurons(day, settings) for day in data.responses.values[1:]):
            yield RecordedField(ControlledField(data, sampled, field.mouse, field.name), inputs)


def _without_time_courses(data: xr.Dataset) -> xr.Dataset:
    """The field without whatever else is as large as its responses."""
    large = [name for name in data.data_vars if {"neuron", "trial"} <= set(data[name].dims)]
    return data.drop_vars([name for name in large if name != "responses"])


def _has_neurons(responses: np.ndarray, settings: Settings) -> bool:
    return bool(pack(responses, settings, "halves").tuned().sum() >= MIN_NEURONS)
