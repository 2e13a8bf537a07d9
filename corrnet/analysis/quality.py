"""Data quality for each day of a field, and the usual measures of drift."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from corrnet._kernels.session import Session
from corrnet.results.tables import Tables
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField
from corrnet.stats.drift import tuning_of
from corrnet.stats.drift_rate import is_reliable
from corrnet.stats.quality import match_check
from corrnet.stats.volatility import half_agreement

DRIFT_COLUMNS = ["measure", "day", "next_day", "gap", "correlation", "ceiling", "reliable"]


def tuning_tables(field: ControlledField) -> Tables:
    """The field's `quality`, a row a day, and its `drift`, a row for each measure and two days."""
    days = field.days
    drift = []
    for each in tuning_of(field).similarities:
        first, second = days[each.first], days[each.second]
        drift.append(
            (each.measure, first, second, second - first, *each.row[3:], is_reliable(each))
        )
    quality = pd.DataFrame([_of_day(field, day) for day in range(len(days))])
    matches = match_checks(field.data.responses.values, field.settings.min_active_trials)
    quality["match_score"], quality["match_doubtful"] = zip(*matches, (np.nan, False), strict=True)
    tables = {
        "quality": quality,
        "drift": pd.DataFrame(drift, columns=DRIFT_COLUMNS),
    }
    for table in tables.values():
        for position, name in enumerate(("mouse", "field")):
            table.insert(position, name, field.identity[position])
    return tables


def match_checks(responses: np.ndarray, min_active_trials: int) -> Iterator[tuple[float, bool]]:
    """Each interval's match score and whether it is doubtful, for the survey and for the report.

    Tuning is the mean over all trials of the active cells, before any control. So neither the seed
    nor `center` can change the answer, and it is known as soon as the field is read.
    """
    sessions = (
        Session.pack(day, center="mean", min_trials=2, min_active_trials=min_active_trials)
        for day in responses
    )
    tuning = (session.tuning_curves(session.whole()) for session in sessions)
    return (match_check(*both) for both in pairwise(tuning))


def _of_day(field: ControlledField, day: int) -> dict[str, Any]:
    session, tuning = field.session(field.responses[day]), tuning_of(field)
    trials, reliabilities = session.counts[session.counts > 0], tuning.reliability[day]
    signal_floor, noise_floor = half_agreement([(field, day)], 1)
    row = {
        "day": field.days[day],
        "n_neurons": len(session.seen),
        "n_seen": int(np.isfinite(field.data.responses.values[day]).any(axis=(1, 2)).sum()),
        "n_kept": len(session.neurons),
        "fewest_trials": int(min(trials, default=0)),
        "most_trials": int(max(trials, default=0)),
        "tuning_reliability": defined_mean(reliabilities, axis=0),
        "signal_floor": signal_floor,
        "noise_floor": noise_floor,
        "signal_strength": tuning.strength[day],
    }
    names = "n_tracked", "tracked_reliability", "lost_reliability"
    values: tuple = np.nan, np.nan, np.nan
    if day + 1 < len(field.days):
        tracked = tuning.active[day] & tuning.active[day + 1]
        means = (defined_mean(reliabilities[cells], axis=0) for cells in (tracked, ~tracked))
        values = int(tracked.sum()), *means
    return row | dict(zip(names, values, strict=True))
