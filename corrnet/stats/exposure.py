"""The exposure score: whether NC moves toward the SC of stimuli that were played between two days.

The stimuli are split into exposed ones, withheld ones and probes. Over the pairs seen on both days,

    exposure = r( NC1(probes) - NC0(probes),  SC0(exposed) - SC0(withheld) ).

The two sides come from different trials, so they share no measurement noise. Without plasticity
nothing tells the exposed stimuli from the withheld, and the mean over random assignments is 0.
NC is taken without the gain, which copies the probes' SC into it, and tuning is the mean.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from corrnet._kernels.pairs import expand
from corrnet._kernels.pearson import pair_correlations
from corrnet._threads import one_thread
from corrnet.stats._sessions import min_trials, pack
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlogram import scaled
from corrnet.stats.exposure_sets import StimulusSets, stimulus_sets
from corrnet.stats.halves import WITHOUT_GAIN
from corrnet.stats.unit import Unit, Value


def exposure_values(unit: Unit) -> Iterator[Value]:
    """A unit's score for each set of intervals; nothing without the setting `exposure`.

    Pairs are centred within each field and interval, so differences between those add nothing.
    """
    if not unit.settings.exposure:
        return
    sums_of = cache(lambda field, day: _sums(unit.fields[field].about_means, day))
    for intervals in unit.interval_sets:
        counts, products = zip(*(sums_of(*member) for member in intervals.members), strict=True)
        n_pairs = sum(counts)
        enough = n_pairs >= unit.settings.min_pairs
        score = float(scaled(np.sum(products, axis=0))[0, 1]) if enough else np.nan
        yield Value(intervals, "exposure", score, "signal_to_noise", n_pairs=n_pairs)


def _sums(field: ControlledField, day: int) -> tuple[int, np.ndarray]:
    """An interval's number of pairs, and the centred sums of products of the score's two sides."""
    sets = _recorded_sets(field, day)
    if not sets.are_enough:
        return 0, np.zeros((2, 2))
    change = _noise(field, day + 1, sets.probes) - _noise(field, day, sets.probes)
    contrast = _signal(field, day, sets.exposed) - _signal(field, day, sets.withheld)
    defined = np.isfinite(field.only_allowed(change + contrast))
    if (n_pairs := int(defined.sum())) < 2:
        return 0, np.zeros((2, 2))
    return n_pairs, n_pairs * np.cov(change[defined], contrast[defined], bias=True)


def _recorded_sets(field: ControlledField, day: int) -> StimulusSets:
    """The stimuli that have trials. A probe needs them on both days, or it would change NC."""
    settings, stimuli = field.settings, field.data["stimulus"].values
    sets = stimulus_sets(settings.exposure, stimuli, field.identity, settings.noise_stimuli)
    trials = np.isfinite(field.responses[day : day + 2]).any(axis=1).sum(axis=2)
    first, later = trials >= min_trials("none")
    return StimulusSets(sets.exposed & first, sets.withheld & first, sets.probes & first & later)


def _signal(field: ControlledField, day: int, stimuli: np.ndarray) -> np.ndarray:
    """SC from all of a day's trials of some stimuli, for all of the field's pairs."""
    session = pack(field.responses[day][:, stimuli], field.settings, "none")
    pairs = pair_correlations(session.whole().tuning, len(session.neurons))
    return expand(pairs, session.neurons, len(session.seen))


@one_thread()
def _noise(field: ControlledField, day: int, stimuli: np.ndarray) -> np.ndarray:
    """The same for NC without the gain."""
    session = field.in_time(day, stimuli, "none")
    runs = field.runs(day, session, session.quarters(1)[None] // 2)
    return expand(next(runs.pairs(0))[WITHOUT_GAIN], runs.neurons, len(session.seen))
