"""The memory and time of each step, estimated from the fields' sizes before any step runs.

The coefficients are bytes or seconds for each pair or response, measured with `benchmarks/scale.py`
and rounded up.
"""

from collections.abc import Sequence
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np

from corrnet._memory import GIB, SMALL_BYTES, require_memory
from corrnet.settings import MAX_WHOLE, Settings
from corrnet.stats.blocks import count_batches
from corrnet.stats.periods import period_names

MIB = 2**20
START_BYTES, START_SECONDS = 500 * MIB, 60  # the libraries, and compiling on first use
MOUSE_STEPS = ("correlate", "summarize_mouse", "summarize_fields", "robustness")
REMEDY = (
    "Memory grows with the days and with the pairs of neurons. Use a larger machine or a cluster, "
    "analyse fewer days at a time, keep fewer neurons, or lower `block_size`."
)
FITTING = "Fitting the models"
FIT_REMEDY = "Use a larger machine, keep fewer days, stimuli or trials, or set `models: []`."
Surveys = Sequence[dict[str, Any]]


class Cost(NamedTuple):
    """A step's peak memory in bytes, and its seconds on one core of a current desktop."""

    memory: float
    seconds: float


class _Sizes:
    """Arrays with an entry for each field."""

    def __init__(self, surveys: Surveys, settings: Settings) -> None:
        self.days, self.neurons, self.stimuli, trials = np.array(
            [s["shape"] for s in surveys], float
        ).T
        self.blocks = np.array([settings.count_blocks(s["shape"][1]) for s in surveys])
        self.trials, self.pairs = self.stimuli * trials, self.neurons**2 / 2 / self.blocks
        self.responses = self.days * self.neurons * self.trials
        tracked = [np.square(survey["tracked"], dtype=float) / 2 for survey in surveys]
        self.most_tracked = np.array([each.max(initial=0) for each in tracked]) / self.blocks
        self.all_tracked = np.array([each.sum() for each in tracked]) / self.blocks
        # The pairs that are correlated at once, and those that are stored.
        is_whole = self.neurons <= MAX_WHOLE
        self.largest = np.where(is_whole, self.pairs * self.blocks, self.pairs / self.blocks)
        self.stored = self.pairs + (is_whole & (self.blocks > 1)) * self.largest
        self.in_batch = 1 / count_batches(self.blocks.max(), self.pairs.sum())  # a share of all

    @property
    def resample_seconds(self) -> float:
        """For one resample's correlations on every day."""
        products = self.days * self.pairs * (self.trials + 100)
        return float(2.5e-11 * products.sum() + 2e-9 * self.responses.sum())


def stored_bytes(surveys: Surveys, settings: Settings) -> float:
    """The size of some fields' correlations."""
    sizes = _Sizes(surveys, settings)
    return float((24 if settings.resampling == "bootstrap" else 16) * sizes.days @ sizes.stored)


def reading_cost(file_bytes: Sequence[int], simulated: dict[str, Any] | None) -> Cost:
    """What reading a mouse costs, from its files' sizes or the design of its simulated fields."""
    if simulated:
        sizes = [simulated[name] for name in ("n_neurons", "n_stimuli", "n_trials")]
        file_bytes = [8 * len(simulated["days"]) * prod(sizes)]
    # Larger files are traces, which are read in blocks.
    memory = min(8 * sum(file_bytes), 8 * GIB)
    return Cost(START_BYTES + memory, START_SECONDS + sum(file_bytes) / (10 * MIB))


def cost(step: str, surveys: Surveys, settings: Settings) -> Cost:
    """What a step costs on some fields: those of one mouse for `MOUSE_STEPS`, or else all."""
    sizes = _Sizes(surveys, settings)
    if step == "correlate":
        stored = max(stored_bytes([survey], settings) for survey in surveys)
        working = (70 if settings.resampling == "bootstrap" else 36) * sizes.largest.max()
        memory = stored + working + ((8 + 32 / sizes.blocks) * sizes.responses).max()
        seconds = 2 * settings.n_resamples * sizes.resample_seconds
        seconds *= sizes.stored.sum() / sizes.pairs.sum()
    elif step in MOUSE_STEPS:
        memory, seconds = _summary(sizes, settings, step == "robustness")
    elif step == "pool_pairs":
        memory = (112 * sizes.most_tracked.sum() + 20 * sizes.pairs.max()) * sizes.in_batch
        memory += MIB * len(surveys)
        seconds = 2e-8 * (settings.n_resamples + 50) * sizes.all_tracked.sum()
    elif step == "simulate_model":
        # A model has 250 units and a few trials, whatever the field's size.
        simulated = 250 * np.minimum(sizes.days, settings.max_lag + 1) * (4 * sizes.stimuli + 128)
        memory = 512 * MIB + 45 * simulated.max()
        memory += (8 * sizes.responses + 32 * sizes.responses / sizes.days).max()
        seconds = settings.fit_effort * 1e-4 * simulated.max() * len(period_names(settings))
    else:  # the rest work on the steps' tables
        memory, seconds = 0.3 * MIB * sizes.days.sum(), 30 + 0.05 * sizes.days.sum()
        if step in ("run_tests", "paper"):  # and on an example field
            memory += 40 * ((sizes.pairs + sizes.responses) / sizes.blocks).max()
            memory += 8 * sizes.responses.max()
        if step in ("draw", "report", "paper"):
            memory += 512 * MIB
    return Cost(START_BYTES + float(memory), START_SECONDS + float(seconds))


def _summary(sizes: _Sizes, settings: Settings, varied: bool) -> tuple[float, float]:
    tracked = sizes.all_tracked.sum()
    correlogram = 90 * (sizes.days * sizes.pairs / sizes.blocks).max()
    same_day_control = (24 * (sizes.days - 1) @ sizes.pairs + 26 * tracked) * sizes.in_batch
    label_shuffle = 105 * min(tracked * sizes.in_batch, 2**23)
    one_day = (100 * (sizes.pairs / sizes.blocks).max()) + 40 * sizes.pairs.sum() * sizes.in_batch
    one_day += 8 * sizes.responses.sum() + 30 * (sizes.responses / sizes.days).max()
    stored = 16 * sizes.days @ sizes.pairs
    held = (8 + 16 * sizes.in_batch) * sizes.responses.sum()
    held += stored if stored < 2 * SMALL_BYTES else 0
    seconds = settings.n_halvings * (1e-7 * tracked + 8 * sizes.resample_seconds)
    if varied:
        n_variants = 9 * settings.robustness + 2 * len(settings.stimulus_subsets)
        n_variants += 6 * bool(settings.pair_label)
        n_variants += (
            bool(settings.compare)
            + len(settings.trial_classes)
            + (len(settings.trial_classes) == 1)
        )
        held += 8 * sizes.responses.sum() * bool(settings.compare or settings.trial_classes)
        seconds = n_variants * (seconds + settings.n_resamples * sizes.resample_seconds)
    else:
        seconds = 2 * seconds + 2e-6 * tracked
    return held + max(correlogram, same_day_control, label_shuffle, one_day), seconds


def largest_step(surveys: Surveys, settings: Settings) -> tuple[str, float]:
    """The step that needs most memory, in words, and its bytes."""
    needs = {"Pooling the pairs of all fields": cost("pool_pairs", surveys, settings).memory}
    for mouse, group in groupby(surveys, lambda survey: survey["mouse"]):
        own = list(group)
        needs[f"Analysing mouse {mouse}"] = max(cost(s, own, settings).memory for s in MOUSE_STEPS)
    if settings.models:
        needs[FITTING] = cost("simulate_model", surveys, settings).memory
    return max(needs.items(), key=lambda need: need[1])


def require_room(surveys: Surveys, settings: Settings) -> None:
    """Refuse a study with a step that cannot fit in memory."""
    what, needed = largest_step(surveys, settings)
    remedy = FIT_REMEDY if what == FITTING else REMEDY
    require_memory(what, needed, remedy, settings.memory_limit)
