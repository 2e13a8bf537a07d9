"""The rate of drift: the share of its same-day ceiling that a measure loses in a day.

The measures are those of `drift`, and SC and NC from the correlogram. The ceiling of two days is
the geometric mean of theirs, which is what two days without drift reach even if one is noisier.
`_decay` has the fits.
"""

from collections.abc import Iterator

import numpy as np

from corrnet.stats._decay import MIN_ERRORS, Comparison, decay_values
from corrnet.stats.correlogram import FieldSums
from corrnet.stats.drift import Similarity, tuning_of
from corrnet.stats.measures import MEASURES
from corrnet.stats.unit import Unit, Value

DRIFTING = {
    "tuning_curve": "tuning curves",
    "population_vector": "population vectors",
    "representational_similarity": "representational similarity",
    "signal": "signal correlations",
    "noise": "noise correlations",
}


def drift_rate_values(unit: Unit) -> Iterator[Value]:
    """Each measure's rate, half-life, curve and loss between successive sessions."""
    pairs: dict[str, list[Comparison]] = {measure: [] for measure in DRIFTING}
    for index, (field, sums) in enumerate(zip(unit.fields, unit.sums, strict=True)):
        for each in (*tuning_of(field).similarities, *_of_correlations(sums)):
            if is_reliable(each):
                ceiling = np.sqrt(np.prod(each.ceilings))
                pairs[each.measure].append(Comparison(index, *each[1:4], ceiling))
    for measure, own in pairs.items():
        yield from decay_values(unit, own, measure, f"drift_rate_{measure}")


def is_reliable(similarity: Similarity) -> bool:
    """Whether both days have a ceiling that is clearly above zero, and so something to lose."""
    least = np.tanh(MIN_ERRORS / np.sqrt(similarity.n_values or 1))
    return all(ceiling > least for ceiling in similarity.ceilings)


def _of_correlations(sums: FieldSums) -> Iterator[Similarity]:
    """SC and NC as correlations between halves, like the other measures."""
    recorded = sums.as_recorded
    for (first, second), both in recorded.items():
        if not (0 < second - first <= sums.field.settings.max_lag and both.n_pairs):
            continue
        for index, measure in enumerate(MEASURES):
            measured = both.measured.diagonal()[index::2] / both.n_pairs
            if (measured > 0).all():
                covariance = both.covariance[index::2, index::2] / both.n_pairs
                scaled = covariance / np.sqrt(np.outer(measured, measured))
                ceilings = tuple(scaled.diagonal())
                yield Similarity(measure, first, second, scaled[0, 1], ceilings, both.n_pairs)
