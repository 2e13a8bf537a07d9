"""What is fitted in each period: the mice's correlograms, their verdict and their inputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from corrnet.analysis.correlate import correlate_controlled
from corrnet.analysis.per_mouse import as_table, describe_field, evidence_table
from corrnet.analysis.verdicts import count_verdicts, terms_of
from corrnet.fit.background import by_lag, fitted_values, names_of
from corrnet.fit.inputs import KEY, RecordedField, fields_of, has_inputs
from corrnet.results.tables import Tables, combine
from corrnet.settings import MIN_MICE, Settings
from corrnet.stats._means import defined_mean
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlogram import ENTRIES, day_pair_table
from corrnet.stats.periods import gaps, interval_sets_of, label_periods, period_names
from corrnet.stats.published import published_values
from corrnet.stats.subject import Subject
from corrnet.stats.verdict import judge
from corrnet.study import Field, Study

ALLOWANCE = 0.01  # no model is asked to match a value more closely, however many mice there are
ROUNDING = 0.25  # the most by which a time between days may differ from a whole number of updates


@dataclass(frozen=True)
class Recording:
    """What is fitted in one period of a study.

    Attributes
    ----------
    verdict
        The verdict on whether SC predicts NC, over all mice.
    interval
        The days that one update of a model stands for.
    lags
        The times between the days that are compared, in updates, from 0.
    mice, correlograms
        The usable mice, and their correlograms (entry, row, mouse), laid out as in `background`.
    noise_sd
        The SD of their NC over pairs, free of measurement noise.
    published
        Their index and stability: a row for each statistic, direction and bin, a column a mouse.
    fields
        The fields that models run on; none if the verdict is undetermined.
    """

    period: str
    verdict: str
    interval: float
    lags: np.ndarray
    mice: list[str]
    correlograms: np.ndarray
    noise_sd: float
    published: pd.DataFrame
    fields: list[RecordedField]

    @property
    def names(self) -> list[str]:
        """The name of each of the `values`."""
        return names_of(self.lags * self.interval)

    @cached_property
    def values(self) -> np.ndarray:
        """The values that are fitted, (mouse, value); NaN where a mouse lacks one."""
        return fitted_values(self.correlograms)

    @cached_property
    def counts(self) -> np.ndarray:
        """How many mice have each value."""
        return np.isfinite(self.values).sum(axis=0)

    @cached_property
    def mean(self) -> np.ndarray:
        """The mean of each value over mice."""
        return np.nan_to_num(defined_mean(self.values, axis=0))

    @cached_property
    def variance(self) -> np.ndarray:
        """The variance of each mean, with the `ALLOWANCE`; infinite with too few mice."""
        squares = defined_mean((self.values - self.mean) ** 2, axis=0)
        variance = squares / np.maximum(self.counts - 1, 1) + ALLOWANCE**2
        return np.where(self.counts >= MIN_MICE, variance, np.inf)


def mouse_tables(fields: Sequence[Field], settings: Settings) -> Tables:
    """The tables of one mouse that a fit reads, as `summarize_mouse` would give them."""
    own = [ControlledField(field.load(), settings, field.mouse, field.name) for field in fields]
    sets = interval_sets_of([field.days for field in own], settings)
    periods = [each for each in sets if each.period in period_names(settings)]
    unit = Subject(
        own, [], periods, recorrelate=lambda block, _: correlate_controlled(block, extras=False)
    )
    tables = {
        "values": as_table(*unit.in_batches(published_values)),
        "evidence": evidence_table(unit),
        "day_pairs": day_pair_table(unit.sums),
        "fields": pd.concat(map(describe_field, fields, (each.data for each in own))),
    }
    return {name: table.assign(mouse=fields[0].mouse) for name, table in tables.items()}


def recordings_of(study: Study, mice: Iterable[Tables], settings: Settings) -> Iterator[Recording]:
    """Each period in which a field has inputs for a model, given each mouse's tables."""
    tables = _joined(mice)
    intervals = sorted(ends for days in tables["fields"]["days"] for ends in pairwise(days))
    periods = label_periods(pd.DataFrame(intervals), settings).query("main")
    n_verdicts = count_verdicts(tables["values"]["mouse"].unique(), study.groups, len(periods))
    for period, gap in zip(periods["period"], periods["gap"], strict=True):
        evidence, values = (
            table[(table["period"] == period) & (table["gap"] == gap)]
            for table in (tables["evidence"], tables["values"])
        )
        evidence = evidence[evidence["direction"] == "signal_to_noise"]
        verdict = judge(terms_of(evidence, evidence["mouse"].unique()), n_verdicts).verdict.item()
        usable = evidence["mouse"][evidence["usable"].astype(bool)].unique().tolist()
        first, last = settings.periods.get(period, (-np.inf, np.inf))
        within = [ends for ends in intervals if first <= ends[0] and ends[1] <= last]
        interval = gap or float(np.median(gaps(within)))
        pairs = tables["day_pairs"].query("@first <= day and later_day <= @last")
        lags, correlograms = _correlograms(pairs, usable, interval, settings)
        noise_sd = pairs.query("day == later_day and mouse in @usable")["noise_sd"].mean()
        published = values.pivot_table("value", KEY, "mouse", sort=False)
        if verdict == "undetermined":
            fields, is_listed = [], has_inputs(study.fields, settings, period)
        else:
            fields = fields_of([study.mice[name] for name in usable], settings, period, interval)
            is_listed = bool(fields)
        if is_listed:
            yield Recording(
                period, verdict, interval, lags, usable, correlograms, noise_sd, published, fields
            )


@cached(LRUCache(1), key=lambda key, *_: key)
def shared_recordings(
    key: str, study: Study, mice: Iterable[Tables], settings: Settings
) -> tuple[list[Recording], pd.DataFrame]:
    """The recordings and the table `fields`, kept for the next model that this process fits.

    `key` must change whenever any of the other arguments would give another result.
    """
    tables = _joined(mice)
    return list(recordings_of(study, [tables], settings)), tables["fields"]


def _joined(mice: Iterable[Tables]) -> Tables:
    names = "values", "evidence", "day_pairs", "fields"
    return combine({name: own[name] for name in names} for own in mice)


def _correlograms(
    pairs: pd.DataFrame, mice: list[str], interval: float, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The shortest lags that enough mice have, and each mouse's correlogram at them."""
    if settings.pool_gaps:  # each session is then one update, whatever its day
        sessions = pairs.groupby("mouse")[["day", "later_day"]].rank(method="dense")
        start, end = sessions["day"], sessions["later_day"]
    else:
        start, end = pairs["day"] / interval, pairs["later_day"] / interval
    exact = end - start
    pairs = pairs.assign(lag=exact.round().astype(int), start=start)
    pairs = pairs[
        pairs["mouse"].isin(mice) & (abs(exact - pairs["lag"]) <= ROUNDING * pairs["lag"])
    ]
    counts = pairs.dropna().groupby("lag")["mouse"].nunique()
    lags = np.union1d([0, 1], counts.index[counts >= max(MIN_MICE, len(mice) / 2)])[
        : settings.max_lag + 1
    ]
    correlograms = np.empty((len(ENTRIES), len(lags) + 1, len(mice)))
    for mouse, own in pairs.groupby("mouse"):
        starts, own_lags, entries = (
            own[name].to_numpy(float) for name in ("start", "lag", ENTRIES)
        )
        correlograms[..., mice.index(mouse)] = by_lag(starts, own_lags, entries, lags)
    return lags, correlograms
