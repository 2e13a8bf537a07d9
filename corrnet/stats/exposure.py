"""The exposure score: whether NC moves toward the SC of stimuli that were played between two days.

The stimuli are split into exposed ones, withheld ones and probes. Over the pairs seen on both days,

    exposure = r( NC1(probes) - NC0(probes),  SC0(exposed) - SC0(withheld) ).

The two sides come from different trials, so they share no measurement noise. Without plasticity
nothing tells the exposed stimuli from the withheld, and the mean over random assignments is 0.
NC is taken without the gain, which copies the probes' SC into it. Tuning is the mean, and each
cell's previous trial is removed wherever the order is known.

If one list drives the cells more strongly, its SC shows the network's fixed structure more clearly,
and NC that merely grows gives a score. So `exposure_imbalance` compares the lists: it is the mean
over cells of the difference of their tuning curves' variances, over their sum.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from corrnet._kernels.pairs import expand
from corrnet._kernels.pearson import pair_correlations
from corrnet._threads import one_thread
from corrnet.settings import PREVIOUS_TRIAL
from corrnet.stats._means import defined_mean
from corrnet.stats._sessions import min_trials, pack
from corrnet.stats.controls import ControlledField, has_order
from corrnet.stats.correlogram import scaled
from corrnet.stats.exposure_sets import StimulusSets, stimulus_sets
from corrnet.stats.halves import WITHOUT_GAIN
from corrnet.stats.subject import Subject, Value


def exposure_values(subject: Subject) -> Iterator[Value]:
    """A unit's score for each set of intervals; nothing without the setting `exposure`.

    Pairs are centred within each field and interval, so differences between those add nothing.
    """
    if not subject.settings.exposure:
        return
    fields = [_prepared(field) for field in subject.fields]
    sums_of = cache(lambda member: _sums(fields[member[0]], member[1]))
    for intervals in subject.interval_sets:
        counts, products, leanings = zip(*map(sums_of, intervals.members), strict=True)
        n_pairs, enough = sum(counts), sum(counts) >= subject.settings.min_pairs
        values = {
            "exposure": scaled(np.sum(products, axis=0))[0, 1],
            "exposure_imbalance": defined_mean(np.concatenate(leanings), axis=0),
        }
        for name, value in values.items():
            yield Value(
                intervals,
                name,
                float(value) if enough else np.nan,
                "signal_to_noise",
                n_pairs=n_pairs,
            )


def _prepared(field: ControlledField) -> ControlledField:
    names = [*field.settings.regress, *[PREVIOUS_TRIAL] * has_order(field.data)]
    return field.with_settings(center="mean", regress=tuple(dict.fromkeys(names)))


def _sums(field: ControlledField, day: int) -> tuple[int, np.ndarray, np.ndarray]:
    """An interval's pairs, the centred products of the score's sides, and each cell's imbalance."""
    sets, nothing = _recorded_sets(field, day), (0, np.zeros((2, 2)), np.empty(0))
    if not sets.are_enough:
        return nothing
    change = _noise(field, day + 1, sets.probes) - _noise(field, day, sets.probes)
    (exposed, heard), (withheld, unheard) = (_signal(field, day, each) for each in sets[:2])
    defined = np.isfinite(field.only_allowed(change + exposed + withheld))
    if (n_pairs := int(defined.sum())) < 2:
        return nothing
    products = n_pairs * np.cov(change[defined], (exposed - withheld)[defined], bias=True)
    return n_pairs, products, (heard - unheard) / np.where(heard + unheard, heard + unheard, np.nan)


def _recorded_sets(field: ControlledField, day: int) -> StimulusSets:
    """The stimuli that have trials. A probe needs them on both days, or it would change NC."""
    settings, stimuli = field.settings, field.data["stimulus"].values
    sets = stimulus_sets(settings.exposure, stimuli, field.identity, settings.noise_stimuli)
    trials = np.isfinite(field.responses[day : day + 2]).any(axis=1).sum(axis=2)
    first, later = trials >= min_trials("none")
    return StimulusSets(sets.exposed & first, sets.withheld & first, sets.probes & first & later)


def _signal(field: ControlledField, day: int, stimuli: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's SC and each cell's variance of tuning, from all trials of some stimuli."""
    session = pack(field.responses[day][:, stimuli], field.settings, "none")
    curves = session.tuning_curves(whole := session.whole())
    pairs = pair_correlations(whole.tuning, len(session.neurons))
    variances = defined_mean((curves - defined_mean(curves, axis=1)[:, None]) ** 2, axis=1)
    return expand(pairs, session.neurons, len(session.seen)), variances


@one_thread()
def _noise(field: ControlledField, day: int, stimuli: np.ndarray) -> np.ndarray:
    """Each pair's NC without the gain, from the same."""
    session = field.in_time(day, stimuli, "none")
    runs = field.runs(day, session, session.quarters(1)[None] // 2)
    return runs.first_pairs(len(session.seen))[0, WITHOUT_GAIN]
