"""Simulated worlds without plasticity that were written to break the verdict.

Each is a function rng -> responses (day, neuron, stimulus, trial), on the cortex of `truths`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

import truths
from truths import DAY, DAYS, NEURONS, STIMULI, TRIALS, Array, by_day, common_cause, sparse


def neuropil_grows(rng: Generator, shares: tuple = (0, 0.3, 0.6, 0.9)) -> Array:
    """The focus drifts, and each cell picks up ever more of its neighbours."""
    places = rng.random((NEURONS, 2))
    near = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / 0.01) * (1 - np.eye(NEURONS))
    responses = common_cause(rng)
    mixed = np.einsum("ij,djst->dist", near / near.sum(axis=1, keepdims=True), responses)
    return responses + by_day(shares) * mixed


def gain_grows(rng: Generator) -> Array:
    """The shared gain's log SD grows from 0.1 to 0.55, and the signal fades by 15% an interval."""
    strength = 0.85 ** (DAY[:, None] - 1.5)
    return truths.record(
        rng, *truths.network(rng, common=0.4), gain=0.1 + 0.15 * DAY, strength=strength
    )


def attention_wanders(rng: Generator, sizes: tuple = (0, 0.15, 0.3, 0.45)) -> Array:
    """Each trial also evokes some of the response to other sounds, more so each day."""
    tuning, coupling = truths.network(rng, common=0.4)
    responses = truths.record(rng, tuning, coupling)
    curves = responses.mean(axis=3)
    curves -= curves.mean(axis=2, keepdims=True)
    weights = rng.standard_normal((DAYS, STIMULI, STIMULI * TRIALS)) / np.sqrt(STIMULI)
    return responses + 2 * by_day(sizes) * (curves @ weights).reshape(responses.shape)


def threshold_rises(rng: Generator) -> Array:
    """Only what passes a rising threshold is seen, so correlations come to depend on rates."""
    return np.maximum(common_cause(rng) - by_day(0.4 * DAY), 0)


def indicator_slows(rng: Generator) -> Array:
    """More of each response lingers into the next trial each day, from none to 60%."""
    responses = common_cause(rng).reshape(DAYS, NEURONS, -1)
    for day, order in enumerate(
        rng.permuted(np.tile(np.arange(STIMULI * TRIALS), (DAYS, 1)), axis=1)
    ):
        responses[day][:, order[1:]] += 0.2 * day * responses[day][:, order[:-1]]
    return responses.reshape(DAYS, NEURONS, STIMULI, TRIALS)


def tracking_decays(rng: Generator) -> Array:
    """Each day a tenth more cells are confused, the weakest tenth is lost, and sessions shorten."""
    responses, order = common_cause(rng), np.arange(NEURONS)
    for day in DAY[1:]:
        confused = rng.choice(NEURONS, NEURONS // 10, replace=False)
        order[confused] = order[np.roll(confused, 1)]
        responses[day] = responses[day, order]
        weakest = responses[day].mean(axis=2).std(axis=1).argsort()[: day * NEURONS // 10]
        responses[day, weakest] = responses[day, :, :, TRIALS - 3 * day :] = np.nan
    return responses


def habits(rng: Generator, per_day: int, size: float, evoking: float = 0.5) -> Array:
    """New movements start every day. Sounds evoke each reliably, and then half the time."""
    responses = common_cause(rng)
    for start in np.repeat(np.arange(-1, DAYS), per_day):
        chances = np.select([start == DAY, start + 1 == DAY], [0.95, 0.5])
        moved = rng.random((DAYS, 1, STIMULI, TRIALS)) < by_day(chances)
        moved &= rng.random((STIMULI, 1)) < evoking
        responses = responses + rng.normal(0, size, (NEURONS, 1, 1)) * moved
    return responses


def delayed_cause(rng: Generator) -> Array:
    """A hidden factor shapes tuning on one day and the shared noise on the next."""
    hidden = truths.wander(rng, 0.7, NEURONS, truths.FEATURES)
    coupling = 0.3 * truths.cosines(np.roll(hidden, 1, axis=0))
    tuning = truths.curves(rng, hidden)
    coupling += 0.7 * truths.turnover(rng, tuning, 0)
    return truths.record(rng, tuning[truths.BURN_IN :], coupling[truths.BURN_IN :])


def rare_bursts(rng: Generator) -> Array:
    """Weak and sparse, and on one trial in a hundred a third of the cells burst together."""
    responses = sparse(rng, truths.weak)
    bursting = (rng.random((NEURONS, 1, 1)) < 1 / 3) * rng.lognormal(1, 0.5, (NEURONS, 1, 1))
    return responses + bursting * (rng.random((DAYS, 1, STIMULI, TRIALS)) < 0.01)


def events_dwindle(rng: Generator) -> Array:
    """Events, of which 30% fewer are detected each day, as when an indicator bleaches."""
    responses = truths.events(rng, common_cause)
    return responses * (rng.random(responses.shape) < by_day(0.7**DAY))


def few_stimuli(rng: Generator) -> Array:
    """Weak and sparse, with only six stimuli."""
    return sparse(rng, truths.weak_slow_tuning, 0.3)[:, :, :6]


def cells_fall_silent(rng: Generator) -> Array:
    """Weak and sparse, and each day a quarter of the cells fall silent at some time."""
    last = rng.integers(TRIALS // 2, TRIALS, (DAYS, NEURONS, 1, 1))
    silent = (rng.random(last.shape) < 0.25) & (np.arange(TRIALS) > last)
    return np.where(silent, 0, sparse(rng, truths.weak))


def sparse_startle(rng: Generator) -> Array:
    """A startle fades while the other shared noise falls, seen as events."""
    return truths.events(rng, truths.startle_fades_calmly)


WORLDS: dict[str, Callable[[Generator], Array]] = {
    "neuropil grows": neuropil_grows,
    "gain grows while the signal fades": gain_grows,
    "attention wanders more each day": attention_wanders,
    "attention wanders less each day": partial(attention_wanders, sizes=(0.45, 0.3, 0.15, 0)),
    "a threshold rises": threshold_rises,
    "shared shocks, sparse responses": partial(sparse, world=truths.shared_shocks),
    "sparse, with rare shared bursts": rare_bursts,
    "events dwindle from day to day": events_dwindle,
    "weak and sparse, six stimuli": few_stimuli,
    "weak and sparse, cells fall silent": cells_fall_silent,
    "a startle fades calmly, as events": sparse_startle,
    "tuning lingers into the next session": truths.tuning_lingers,
    "the indicator slows": indicator_slows,
    "tracking decays and sessions shorten": tracking_decays,
    "12 movements fade": partial(
        truths.many_movements, count=12, size=0.3, chances=(0.95, 0.7, 0.45, 0.2)
    ),
    "6 movements become reliable": partial(truths.many_movements, chances=(0.2, 0.45, 0.7, 0.95)),
    "a new movement habituates every day": partial(habits, per_day=1, size=0.5),
    "4 new movements habituate every day": partial(habits, per_day=4, size=0.35),
    "a hidden cause reaches the noise a day late": delayed_cause,
}
