"""A field under the controls that the settings ask for."""

import warnings
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from corrnet._kernels.pairs import pairs_among
from corrnet._kernels.session import Sample, Session
from corrnet._seeds import generator, random_ranks
from corrnet.errors import InputError, refuse
from corrnet.io.labels import labels
from corrnet.settings import POPULATION_MEAN, PREVIOUS_TRIAL, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats._sessions import count_flat, pack, sample_correlations
from corrnet.stats.blocks import Blocks, draw_blocks
from corrnet.stats.halves import Runs
from corrnet.stats.matches import confidences, confirmed_days
from corrnet.study import DIMS, check_field, covariates, variables

# Removing what covariates, or the trial before, explain of each neuron's responses.


def regress_out(responses: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Subtract each neuron's least-squares fit to (covariate, stimulus, trial) values.

    Fit and subtraction are within each stimulus, so mean tuning stays as it is. A trial without its
    covariates becomes missing.
    """
    known = np.isfinite(covariates).all(axis=0)
    covariates = np.where(known, covariates, 0).astype(np.float64)
    present = np.isfinite(responses) & known
    values = np.where(present, responses, np.float64(0)).reshape(len(responses), -1)
    designs: dict[bytes, list[int]] = {}  # neurons with the same trials share a design
    for neuron, trials in enumerate(np.packbits(present.reshape(values.shape), axis=1)):
        designs.setdefault(trials.tobytes(), []).append(neuron)
    for neurons in designs.values():
        design = _centred(covariates, present[neurons[0]])
        rows = neurons if len(designs) > 1 else slice(None)
        weights = values[rows] @ design.T @ np.linalg.pinv(design @ design.T, 1e-10, hermitian=True)
        values[rows] -= weights.dot(design)
    values[~present.reshape(values.shape)] = np.nan
    return values.reshape(responses.shape)


def previous_responses(responses: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each neuron's response on the trial before, given one day's (stimulus, trial) `times`."""
    order = times.argsort(axis=None, kind="stable")[: np.isfinite(times).sum()]
    previous = np.full((len(responses), times.size), np.nan, np.float32)
    previous[:, order[1:]] = responses.reshape(previous.shape)[:, order[:-1]]
    return np.where(np.isfinite(previous), previous, np.nan).reshape(responses.shape)


def without_previous(responses: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Subtract what lingers of each neuron's `previous` response; nothing where that is unknown.

    The slope is fitted within stimuli. It is applied to the tuning too, which holds the tuning for
    the stimulus before wherever the order of stimuli repeats.
    """
    previous = np.where(np.isfinite(responses), previous, np.nan)
    within = np.nan_to_num(previous - defined_mean(previous, axis=2)[..., None])
    spread = np.einsum("nst,nst->n", within, within)
    noise = np.nan_to_num(responses - defined_mean(responses, axis=2)[..., None])
    slopes = np.einsum("nst,nst->n", within, noise) / np.where(spread, spread, np.inf)
    level = defined_mean(previous.reshape(len(previous), -1), axis=1)
    return responses - slopes[:, None, None] * np.nan_to_num(previous - level[:, None, None])


def _centred(covariates: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each covariate about its mean within each stimulus, with unit norm and zero where missing."""
    first = np.take_along_axis(covariates, present.argmax(axis=1)[None, :, None], axis=2)
    shifted = (covariates - first) * present  # a constant becomes exactly zero
    means = shifted.sum(axis=2, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)
    design = ((shifted - means) * present).reshape(len(covariates), -1)
    norms = np.linalg.norm(design, axis=1, keepdims=True)
    return design / np.where(norms, norms, 1)


# Whether a neuron's responses differ between stimuli, by an analysis of variance.


RESPONSIVE_ALPHA = 0.05


def is_tuned(values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """For (neuron, stimulus, trial) values in the trials `used`: 1, 0, or NaN if it is unseen.

    A silent cell was seen, and is not tuned.
    """
    from scipy.special import fdtrc  # slow to import, and plain correlations need none

    used = used & np.isfinite(values)
    # About one of the neuron's own values, so that a constant becomes exactly zero.
    first = used.reshape(len(used), -1).argmax(axis=1)
    origin = np.nan_to_num(values.reshape(len(used), -1)[np.arange(len(used)), first])
    values = np.where(used, values, origin[:, None, None]) - origin[:, None, None].astype(float)
    counts, sums = np.einsum("nst->ns", used, dtype=np.int64), np.einsum("nst->ns", values)
    n_trials, n_stimuli = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    explained = (sums**2 / counts.clip(1)).sum(axis=1)
    between = explained - sums.sum(axis=1) ** 2 / n_trials.clip(1)
    within = (np.einsum("nst,nst->n", values, values) - explained).clip(0)
    freedom = n_stimuli - 1, n_trials - n_stimuli
    with np.errstate(invalid="ignore", divide="ignore"):
        p = fdtrc(*freedom, between / freedom[0] / (within / freedom[1]))
    return np.where(np.minimum(*freedom) > 0, p < RESPONSIVE_ALPHA, np.nan)


Responses = xr.DataArray | xr.Dataset
EVERY_TRIAL = "responses in every trial"  # the variable in which `only_trials` keeps them


class ControlledField:
    """A checked field's responses after its controls, and the pairs that they allow."""

    decoder_size: tuple[int, int] | None = None  # the most trials and cells that a decoder may use

    def __init__(self, data: xr.Dataset, settings: Settings, *identity: str) -> None:
        refuse(", ".join(identity) or "responses", unmet_controls(data, settings))
        self.data, self.settings, self.identity = data, settings, identity
        self.days = data["day"].values.astype(float)
        chosen = settings.noise_stimuli
        self.noise_stimuli = named(data["stimulus"], *chosen) if chosen else None

    @cached_property
    def responses(self) -> np.ndarray:
        """After the controls."""
        values, settings = self.data.responses.values, self.settings
        if not (settings.responsive_only or settings.regress or settings.confirmed_only):
            return values
        days = map(self._controlled, range(len(values)))
        precision = np.promote_types(values.dtype, np.float32)  # more would only fill the memory
        return np.fromiter(days, np.dtype((precision, values.shape[1:])), len(values))

    @cached_property
    def confidence(self) -> np.ndarray:
        """That of each match (interval, neuron), before any control."""
        return confidences(self.data.responses.values, self.settings.min_active_trials, self.blocks)

    @cached_property
    def _confirmed(self) -> np.ndarray:
        return confirmed_days(self.confidence)

    @cached_property
    def allowed(self) -> np.ndarray | None:
        """Which of the field's pairs the settings allow, unless they allow all."""
        return _allowed_pairs(self.data, self.settings)

    @cached_property
    def blocks(self) -> Blocks:
        """The neurons of each block. Whatever pairs neurons works on each `block` in turn."""
        return draw_blocks(self.data.sizes["neuron"], self.settings, self.identity)

    def block(self, index: int) -> "ControlledField":
        """A block as a field of its own, with the whole field's trials in every resample."""
        if len(self.blocks) == 1:
            return self
        data = self.data.isel(neuron=self.blocks[index])
        block = ControlledField(data, self.settings, *self.identity)
        if POPULATION_MEAN in self.settings.regress:
            block.population_mean = self.population_mean
        return block

    def each_block(self) -> Iterator["ControlledField"]:
        """Every `block`, made only when its turn comes."""
        return map(self.block, range(len(self.blocks)))

    @cached_property
    def population_mean(self) -> list[np.ndarray]:
        """Each day's mean over the whole field, (stimulus, trial)."""
        return [defined_mean(_finite(day), axis=0) for day in self.data.responses.values]

    def generator(self, purpose: str, day: int) -> np.random.Generator:
        """The random stream of one of this field's days."""
        return generator(self.settings.seed, purpose, *self.identity, self.days[day])

    def session(self, values: np.ndarray, resampling: str | None = "halves") -> Session:
        """One day's `values`, packed."""
        session = pack(values, self.settings, resampling)
        return replace(
            session, noise_stimuli=self.noise_stimuli, zscored=self.settings.zscore_noise
        )

    @cached_property
    def times(self) -> np.ndarray:
        """When each trial was, (day, stimulus, trial): its `trial_time`, or else its repeat."""
        n_days, _, *shape = self.data.responses.shape
        times = np.tile(np.arange(shape[1], dtype=float), (n_days, shape[0], 1))
        if "trial_time" in self.data.variables:
            recorded = self.data["trial_time"].values
            has_times = np.isfinite(recorded).any(axis=(1, 2))
            times[has_times] = recorded[has_times]
        return times

    def in_time(
        self, day: int, stimuli: np.ndarray | None = None, resampling: str = "halves"
    ) -> Session:
        """One day with its trials in the order of time. It lacks those that have no time."""
        values, used = self.responses[day], np.isfinite(self.times[day])
        if stimuli is not None:
            used &= stimuli[:, None]
        values = values if used.all() else np.where(used, values, np.nan)
        return self.session(values, resampling).in_time(self.times[day])

    def runs(self, day: int, session: Session, sets: np.ndarray, **options: bool) -> Runs:
        """The `Runs` of a day's session."""
        among = None
        if self.settings.regress:  # it would give a silent half the covariate's own shape
            among = Runs(session.holding(self.data.responses.values[day]), sets).neurons
        return Runs(session, sets, among=among, **options)

    @cached_property
    def about_means(self) -> "ControlledField":
        """The same field, with the mean as the tuning curve."""
        return self.with_settings(center="mean")

    @property
    def for_own_statistics(self) -> "ControlledField":
        """The same field, with the tuning curve of drift and the one-day statistics."""
        is_median = self.settings.with_center(0, 0).own_center == "median"
        return self.with_settings(center="median") if is_median else self.about_means

    def correlations(self, sample: Sample) -> list[np.ndarray]:
        """Each measure within one sample, for all of the field's pairs; NaN if not allowed."""
        return [self.only_allowed(pairs) for pairs in sample_correlations(sample)]

    def only_allowed(self, pairs: np.ndarray) -> np.ndarray:
        """Values (..., pair) with NaN for the pairs that are not allowed."""
        return pairs if self.allowed is None else np.where(self.allowed, pairs, np.float32(np.nan))

    def shared_pairs(self, session: Session, *others: Session) -> np.ndarray:
        """Which of a session's pairs are allowed, and are in the other sessions too."""
        neurons = np.concatenate([each.neurons for each in (session, *others)])
        shared = np.bincount(neurons, minlength=len(session.seen)) > len(others)
        return pairs_among(session.neurons, shared, self.allowed)

    def controlled(self) -> xr.Dataset:
        """The field, with its responses after the controls."""
        return self.data.assign(responses=self.data.responses.copy(data=self.responses))

    def with_settings(self, **changes: object) -> "ControlledField":
        """The same field, under changes to settings that leave its neurons and pairs."""
        other, settings = copy(self), self.settings.model_copy(update=changes)
        other.settings = settings
        vars(other).pop("about_means", None)
        # After a regression, which neurons count as tuned depends on the centre.
        if settings.regress and (settings.regress, settings.center) != (
            self.settings.regress,
            self.settings.center,
        ):
            vars(other).pop("responses", None)
        return other

    def _controlled(self, day: int) -> np.ndarray:
        values, names = _finite(self.data.responses.values[day]), self.settings.regress
        if self.settings.confirmed_only:
            values = np.where(self._confirmed[day, :, None, None], values, np.nan)
        if self.settings.responsive_only:
            values = _responsive(values, self.generator("responsive", day))
        if not names:
            return values
        # Regression would give a silent or untuned neuron the covariate's own shape, and any two
        # of them a correlation of ±1, so they are judged beforehand.
        values[~self.session(values, None).tuned()] = np.nan
        columns = []
        for name in names:
            if name == POPULATION_MEAN:
                columns.append(self.population_mean[day])
            elif name in covariates(self.data):
                columns.append(self.data[name].values[day])
            else:
                values = without_previous(values, _previous(self.data, day))
        return regress_out(values, np.array(columns, float)) if columns else values


def has_order(data: xr.Dataset) -> bool:
    """Whether it is known which trial came before each."""
    times = data["trial_time"].values if "trial_time" in data.variables else np.empty(0)
    return len(np.unique(times[np.isfinite(times)])) > 1


def only_trials(data: xr.Dataset, used: np.ndarray) -> xr.Dataset:
    """The field with all trials but the `used` (day, stimulus, trial) missing.

    Each keeps its place in the session, and what came before it.
    """
    kept = {"responses": (DIMS, np.where(used[:, None], data.responses.values, np.nan))}
    return data.assign(kept | {EVERY_TRIAL: data.get(EVERY_TRIAL, data.responses)})


def _previous(data: xr.Dataset, day: int) -> np.ndarray:
    responses = data.get(EVERY_TRIAL, data.responses).values[day]
    return previous_responses(responses, data["trial_time"].values[day])


def checked(responses: xr.DataArray | xr.Dataset, **options: Any) -> tuple[xr.Dataset, Settings]:
    """The checked field and options of a library call, with `center` resolved."""
    field, settings = check_field(responses), Settings.check(options, "options")
    values = field.responses.values
    if n_infinite := np.count_nonzero(np.isinf(values)):
        warnings.warn(f"{n_infinite} infinite responses are treated as missing.", stacklevel=4)
    is_open = settings.center == "auto"
    counts = count_flat(values, settings.min_active_trials) if is_open else (0, 0)
    return field, settings.with_center(*counts)


def only(keywords: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` keywords, which must be among a `TypedDict`'s; others would be ignored."""
    for name in sorted(given.keys() - keywords.__annotations__.keys()):
        raise TypeError(
            f"unexpected keyword argument {name!r}; expected {[*keywords.__annotations__]}"
        )
    return dict(given)


def controlled_field(responses: Responses, **options: Any) -> ControlledField:
    """The field of a library call, whose keywords are settings; None leaves one at its default."""
    return ControlledField(
        *checked(responses, **{k: v for k, v in options.items() if v is not None})
    )


def controlled_days(
    responses: Responses,
    n_halvings: int | None,
    n_resamples: int | None,
    least: int = 2,
    **options: Any,
) -> ControlledField:
    """The same for a statistic that halves the trials, and needs at `least` so many days."""
    if None not in (n_halvings, n_resamples) and n_halvings != n_resamples:
        raise InputError("options: `n_halvings` and `n_resamples` are the same here. Give one.")
    count = n_resamples if n_halvings is None else n_halvings
    field = controlled_field(responses, n_halvings=count, **options)
    if len(field.days) < least:
        raise InputError("responses: found one day; a change across days needs two days or more.")
    return field


def named(ids: xr.DataArray, *names: str) -> np.ndarray:
    """Which of some stimuli or labels the settings name, however either spells a number."""
    return np.isin(labels(ids.values), labels(np.array(names)))


def unmet_controls(data: xr.Dataset, settings: Settings) -> Iterator[str]:
    """What the settings ask for and the field lacks."""
    known = [*covariates(data), POPULATION_MEAN, *[PREVIOUS_TRIAL] * has_order(data)]
    for name in settings.regress:
        if name == PREVIOUS_TRIAL and name not in known:
            yield f"`regress` names {name!r}, which needs a `trial_time` for each trial. Add it."
        elif name not in known:
            yield f"`regress` names {name!r}; the field has {known}. Add it, or correct the name."
    if settings.min_distance and "position" not in data.variables:
        yield "`min_distance` needs a `position` for each neuron. Add it, or unset the setting."
    known = variables(data, "neuron")
    if settings.pair_label and settings.pair_label not in known:
        yield f"`pair_label` is {settings.pair_label!r}; the field's labels are {known}."


def _finite(responses: np.ndarray) -> np.ndarray:
    values = responses.astype(float)
    values[np.isinf(values)] = np.nan
    return values


def _allowed_pairs(data: xr.Dataset, settings: Settings) -> np.ndarray | None:
    n_neurons, rules = data.sizes["neuron"], []
    if settings.min_distance:
        axes = data["position"].values.reshape(n_neurons, -1).astype(np.float32).T.copy()
        least = settings.min_distance**2
        rules.append(lambda i: ((axes[:, i, None] - axes[:, i + 1 :]) ** 2).sum(axis=0) >= least)
    if settings.pair_label and settings.pair_class:
        first, second = (named(data[settings.pair_label], name) for name in settings.pair_class)
        rules.append(lambda i: first[i] & second[i + 1 :] | second[i] & first[i + 1 :])
    masks = [np.concatenate([rule(neuron) for neuron in range(n_neurons)]) for rule in rules]
    return np.all(masks, axis=0) if masks else None


def _responsive(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose neurons on a quarter of the trials, and hide those trials and the other neurons."""
    happened = np.isfinite(values).any(axis=0)
    quarter = np.maximum(happened.sum(axis=1, keepdims=True) // 4, 2)
    choosing = happened & (random_ranks(happened, rng) < quarter)
    return np.where((is_tuned(values, choosing) == 1)[:, None, None] & ~choosing, values, np.nan)
