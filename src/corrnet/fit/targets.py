"""A recorded field as something to simulate: its inputs, its design and its measurement."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from corrnet.fit.summaries import MATCHED, measurement, summarize
from corrnet.models.catalog import N_UNITS, recorded_inputs, run_model, updates_of
from corrnet.models.interface import Design, Model
from corrnet.seeds import generator
from corrnet.settings import Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import pack
from corrnet.stats.means import defined_mean
from corrnet.study import Study

WHITENING = "input_whitening"
MATCHING_STEPS = 3
MIN_GAIN = 0.003  # a smaller mean NC is chance, and chasing it could only add gain
MIN_NEURONS = 10
MAX_FIELDS = 4  # of one mouse; a search makes only a few simulations of each mouse


@dataclass
class Target:
    """One field in one period, cut to the neurons that a model simulates."""

    field: Prepared
    inputs: np.ndarray
    updates: list[int]

    @cached_property
    def summaries(self) -> dict[str, float]:
        """Those of the recording."""
        return summarize(self.field)

    def simulate(
        self, model: Model, parameters: dict[str, Any], replicate: int
    ) -> dict[str, float]:
        """The summaries of a simulation that is measured as the recording was.

        Random numbers depend on the field and the replicate alone, so models share them.
        """
        rng = generator(self.field.settings.seed, "fit", *self.field.identity, replicate)
        parameters = dict(parameters)
        inputs = self._whitened(parameters.pop(WHITENING))
        noise = np.full(1 + self.field.responses.shape[3], self._noise)
        noise[0] = 0
        values = run_model(
            model, inputs, Design(self.updates, noise, repeated=True), parameters, rng
        )
        return summarize(self.field.with_responses(self._observe(values[:, : self._shape[1]])))

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.field.responses.shape

    @cached_property
    def _noise(self) -> float:
        """The recording's noise SD over its tuning SD, so that a model is driven about as hard."""
        values = self.field.responses[0].astype(float)
        tuning = defined_mean(values, axis=2)
        ratios = np.nanvar(values - tuning[..., None], axis=(1, 2)) / np.nanvar(tuning, axis=1)
        return float(np.sqrt(np.nanmedian(ratios)).clip(0.05, 20))

    @cached_property
    def _modes(self) -> tuple[np.ndarray, ...]:
        """The inputs' singular vectors and values, and the values of as many random inputs."""
        rank = min(len(self.inputs), self.inputs.shape[1] - 1)
        left, values, right = np.linalg.svd(self.inputs, full_matrices=False)
        random = generator(0, "spectrum").standard_normal(
            (8, len(self.inputs), self.inputs.shape[1] - 1)
        )
        flat = np.linalg.svd(random, compute_uv=False).mean(axis=0)
        return left[:, :rank], np.maximum(values[:rank], 1e-6 * values[0]), right[:rank], flat

    def _whitened(self, whitening: float) -> np.ndarray:
        """The inputs with their spectrum moved toward that of random ones; 0 leaves them.

        Tuning curves are a network's output. Fed in unchanged, their strongest modes would be
        amplified a second time.
        """
        left, values, right, flat = self._modes
        inputs = (left * values * (flat / values) ** whitening) @ right
        return inputs / inputs.std(axis=1, keepdims=True)

    @cached_property
    def _imaging(self) -> tuple[np.ndarray, np.ndarray]:
        """Unit private noise, NaN where the recording has no usable response, and a trial gain."""
        rng = generator(self.field.settings.seed, "imaging", *self.field.identity)
        private = rng.standard_normal(self._shape, np.float32)
        private[~np.isfinite(self.field.responses)] = np.nan
        for day, values in zip(private, self.field.responses, strict=True):
            day[~self.field.session(values).tuned()] = np.nan
        return private, rng.standard_normal((self._shape[0], 1, *self._shape[2:]), np.float32)

    def _observe(self, values: np.ndarray) -> np.ndarray:
        """Scale the trial noise, and add private noise and a shared gain, to match `MATCHED`."""
        tuning = values[..., :1]
        private, gain = self._imaging
        parts = np.array([values[..., 1:] - tuning, gain * (tuning - tuning.min()), private])
        variances = np.array([np.mean(part[0] ** 2) for part in parts[:2]] + [1]).clip(1e-12)
        wanted = np.nan_to_num([self.summaries[name] for name in MATCHED])

        def mixed(total: float, network: float, shared: float, days: Any) -> np.ndarray:
            shares = np.array([network * (1 - shared), shared, (1 - network) * (1 - shared)])
            amplitudes = np.sqrt(total * shares / variances).astype(np.float32)
            return tuning[days] + np.tensordot(amplitudes, parts[:, days], 1)

        total = max(float(tuning[0].var(axis=1).mean()), 1e-12) * self._noise**2
        network, shared = 1.0, 0.0
        for _ in range(MATCHING_STEPS):
            # The first day has the recorded inputs themselves; the second is like the rest.
            found = np.nan_to_num(measurement(self.field, mixed(total, network, shared, 1)))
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


def targets_of(study: Study, settings: Settings, period: str) -> dict[str, list[Target]]:
    """Each mouse's fields that have two days of a period, and enough neurons on the first."""
    first, last = settings.periods.get(period, (-np.inf, np.inf))
    fields = []
    for own in study.mice.values():
        for field in own[:MAX_FIELDS]:
            data = Prepared(field.load(), settings, field.mouse, field.name).controlled()
            data = data.isel(day=(first <= data["day"].values) & (data["day"].values <= last))
            if data.sizes["day"] > 1 and _n_tuned(data, settings) >= MIN_NEURONS:
                rng = generator(settings.seed, "inputs", field.mouse, field.name)
                fields.append((field, *recorded_inputs(data, settings, N_UNITS, rng)))
    updates = updates_of([data["day"].values for *_, data in fields])
    plain = settings.model_copy(update={"regress": (), "responsive_only": False})  # already applied
    targets: dict[str, list[Target]] = {}
    for (field, inputs, data), own_updates in zip(fields, updates, strict=True):
        prepared = Prepared(data, plain, field.mouse, field.name)
        targets.setdefault(field.mouse, []).append(Target(prepared, inputs, own_updates))
    return targets


def _n_tuned(data: xr.Dataset, settings: Settings) -> int:
    return int(pack(data.responses.values[0], settings, "halves").tuned().sum())
