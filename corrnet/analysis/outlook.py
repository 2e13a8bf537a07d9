"""Which results a study's design can give, and what is missing for the others.

A "yes" promises only that the counts suffice. Whether responses are reliable enough is not known
before the run.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.pairs import pairs_among
from corrnet.analysis.design import unit_of
from corrnet.analysis.trial_classes import class_members, shared_counts
from corrnet.io.levels import level_of
from corrnet.settings import MIN_MICE, Settings
from corrnet.stats._sessions import min_trials
from corrnet.stats.catalog import DECODING, DRIFT, LEAD, NEEDS, ONE_DAY, VERDICT
from corrnet.stats.controls import ControlledField
from corrnet.stats.decoding import decodable
from corrnet.stats.periods import interval_sets_of, label_periods, lagged_days, period_names
from corrnet.study import Field, Study, field_of_view, level_name

# What a field has to offer an analysis: its usable sessions, cells and pairs.


class FieldCounts(NamedTuple):
    """Counts that are known before any correlation is."""

    mouse: str
    name: str
    days: list[float]
    n_pairs: list[int]  # on each day, with the trials that `resampling` needs
    n_stimuli: list[int]  # likewise
    n_halved: list[int]  # the stimuli of each day whose trials can be split into halves
    n_active: list[int]  # the cells of each day
    n_tracked: list[int]  # the cells of each interval
    shared_pairs: dict[tuple[int, int], int]  # of two days, by their indices; 0 without halves
    is_decodable: bool
    has_trial_classes: bool


def counts_of(field: Field, data: xr.Dataset, settings: Settings) -> FieldCounts:
    """Count by the rules that the analysis itself applies."""
    controlled = ControlledField(data, settings, field.mouse, field.name)
    n_stimuli, n_halved, active = [], [], []
    for values in controlled.responses:
        session = controlled.session(values, None)
        n_stimuli.append(int(np.count_nonzero(session.counts)))
        n_halved.append(int(np.sum(session.counts >= min_trials("halves"))))
        active.append(np.isin(np.arange(len(values)), session.neurons))
    lagged = list(lagged_days(len(active), settings.max_lag))
    choices = [cells & (count > 0) for cells, count in zip(active, n_stimuli, strict=True)]
    choices += [active[a] & active[b] & (min(n_halved[a], n_halved[b]) > 0) for a, b in lagged]
    counts = _count_pairs(controlled, choices).tolist()
    n_pairs, shared = counts[: len(active)], dict(zip(lagged, counts[len(active) :], strict=True))
    classes = settings.trial_classes
    least = min_trials(settings.resampling)
    return FieldCounts(
        field.mouse,
        field.name,
        controlled.days.tolist(),
        n_pairs,
        n_stimuli,
        n_halved,
        np.sum(active, axis=1).tolist(),
        np.sum(np.array(active)[:-1] & np.array(active)[1:], axis=1).tolist(),
        shared,
        decodable(data.responses.values) is not None,
        bool(classes and (shared_counts(class_members(data, classes)) >= least).any()),
    )


def _count_pairs(field: ControlledField, choices: list[np.ndarray]) -> np.ndarray:
    """For each choice of cells, the pairs that the blocks and the settings allow."""
    counts = np.zeros(len(choices), int)
    for neurons, block in zip(field.blocks, field.each_block(), strict=True):
        for index, cells in enumerate(choices):
            counts[index] += pairs_among(
                np.arange(len(neurons)), cells[neurons], block.allowed
            ).sum()
    return counts


MIN_FIT_NEURONS = 10  # tuned ones, for a field to give a model its inputs
HALVED = f"stimuli with {min_trials('halves')} trials each"
Members = Sequence[tuple[int, int]]  # (field, first day), as indices


class Outlook(NamedTuple):
    """Whether a result is possible: `yes`, `no` or `in part`, and what limits it."""

    result: str
    answer: str
    reason: str = ""


def outlooks(study: Study, designs: list[FieldCounts], settings: Settings) -> Iterator[Outlook]:
    """One for each result of the report, in its order."""
    counted = _Counts(designs, settings)
    yield counted.one_day()
    yield counted.by_period("drift rate", counted.drift)
    yield counted.decoding()
    verdict = counted.by_period("verdict", counted.verdict)
    if verdict.answer != "no" and (outside := counted.outside()):
        verdict = verdict._replace(reason=f"{verdict.reason} {outside}".strip())
    persistent = counted.by_period("persistent weight", counted.persistent)
    if verdict.answer != "no" and persistent.answer == "no":
        needed = f"{NEEDS[LEAD].sessions} sessions in a row"
        reason = f"It can be at most `asymmetric`, since `directional` needs {needed}."
        verdict = verdict._replace(reason=f"{verdict.reason} {reason}".strip())
    yield from (verdict, persistent)
    yield counted.by_period("model fit", counted.fit)
    yield from _comparisons(study, counted)


class _Counts:
    """A study's counts. A method that takes a period says what is missing in it, if anything."""

    def __init__(self, fields: list[FieldCounts], settings: Settings) -> None:
        self.fields, self.settings = fields, settings
        self.unit = unit_of(len({field.mouse for field in fields}))
        self.least = MIN_MICE if self.unit == "mouse" else 2
        self.units = "mice" if self.unit == "mouse" else "fields"
        intervals = sorted(ends for field in fields for ends in pairwise(field.days))
        periods = label_periods(pd.DataFrame(intervals), settings)
        main = {(row.period, row.gap) for row in periods[periods["main"]].itertuples()}
        self.intervals: dict[str, Members] = {
            each.period: each.members
            for each in interval_sets_of([np.array(field.days) for field in fields], settings)
            if (each.period, each.gap) in main
        }

    def units_of(self, fields: Iterable[FieldCounts]) -> set[tuple[str, str]]:
        """The mice, or where they are too few the fields of view, that tests count."""
        return {(f.mouse, field_of_view(f.name) if self.unit == "field" else "") for f in fields}

    def days_in(self, field: FieldCounts, period: str) -> list[int]:
        first, last = self.settings.periods.get(period, (-np.inf, np.inf))
        return [index for index, day in enumerate(field.days) if first <= day <= last]

    def by_period(self, result: str, missing: Callable[[str], str]) -> Outlook:
        names = period_names(self.settings)
        lacking: dict[str, list[str]] = defaultdict(list)
        for name in names:
            lacking[missing(name)].append(name)
        possible = lacking.pop("", [])
        reasons = [
            reason if own == names else f"In {', '.join(f'`{name}`' for name in own)}: {reason}"
            for reason, own in lacking.items()
        ]
        answer = "no" if not possible else "in part" if lacking else "yes"
        return Outlook(result, answer, " ".join(reasons))

    def one_day(self) -> Outlook:
        result, trials = "one-day statistics", min_trials(self.settings.resampling)
        if not (fields := [field for field in self.fields if any(field.n_pairs)]):
            reason = f"They need a pair of active cells, and stimuli with {trials} trials each."
            if self.settings.resampling == "halves":
                reason += f" With `resampling: none`, {min_trials('none')} trials will do."
            return Outlook(result, "no", reason)
        if max(count for field in fields for count in field.n_stimuli) < NEEDS[ONE_DAY].stimuli:
            least = NEEDS[ONE_DAY].stimuli
            reason = f"With under {least} stimuli, a signal correlation is ±1 or undefined."
            return Outlook(result, "in part", reason)
        return Outlook(result, "yes", self._reach(fields))

    def decoding(self) -> Outlook:
        if any(field.is_decodable for field in self.fields):
            return Outlook("decoding", "yes")
        reason = f"It needs {NEEDS[DECODING].stimuli} {HALVED} on every day."
        return Outlook("decoding", "no", reason)

    def drift(self, period: str) -> str:
        sessions = [self.days_in(field, period) for field in self.fields]
        if (most := max(map(len, sessions))) < (needed := NEEDS[DRIFT].sessions):
            loss = " Two give only the loss from one to the next." * (most == 2)
            return (
                f"It needs {needed} sessions of a field, and no field has more than {most}.{loss}"
            )
        for field, own in zip(self.fields, sessions, strict=True):
            apart = {
                round(field.days[second] - field.days[first], 6)
                for (first, second), count in field.shared_pairs.items()
                if count >= NEEDS[DRIFT].pairs and first in own and second in own
            }
            if len(apart) > 1:
                return ""
        if self.settings.max_lag < 2:
            return "It needs days that are further apart than one session. Raise `max_lag`."
        if not any(any(field.n_halved) for field in self.fields):
            return f"It needs {HALVED}."
        return f"It needs 3 cells that are active in {needed} sessions, and {HALVED}."

    def verdict(self, period: str) -> str:
        members = self.intervals.get(period, ())
        recorded = {self.fields[field].mouse for field, _ in members}
        if len(recorded) < MIN_MICE:
            return f"It needs {MIN_MICE} mice with 2 sessions of a field; {_have(len(recorded))}."
        needed = max(MIN_MICE, -(-len(recorded) // 2))
        halved = {self.fields[field].mouse for field, _ in self._with_stimuli(members)}
        conditions = {
            f"{NEEDS[VERDICT].stimuli} {HALVED}": halved,
            f"{NEEDS[VERDICT].pairs} pairs of active cells": self._usable(members),
        }
        for what, mice in conditions.items():
            if len(mice) < needed:
                return f"It needs {needed} mice with {what} in 2 sessions; {_have(len(mice))}."
        return ""

    def outside(self) -> str:
        """The mice that enter no verdict, if there are any."""
        inside = {self.fields[f].mouse for own in self.intervals.values() for f, _ in own}
        if not (mice := sorted({field.mouse for field in self.fields} - inside)):
            return ""
        where = " within a period" * bool(self.settings.periods)
        spacing = "" if self.settings.pool_gaps else " at the commonest gap"
        return f"It leaves out {', '.join(mice)}, for want of 2 sessions{where}{spacing}."

    def persistent(self, period: str) -> str:
        members = self.intervals.get(period, ())
        mice = {self.fields[field].mouse for field, day in members if (field, day - 1) in members}
        if len(mice) >= MIN_MICE:
            usable = mice & self._usable(members)
            return "" if len(usable) >= MIN_MICE else "Its test needs what the verdict needs."
        spacing = "" if self.settings.pool_gaps else " equally spaced"
        return (
            f"Its test needs {MIN_MICE} mice with 3{spacing} sessions of a field in a row; "
            f"{_have(len(mice))}."
        )

    def fit(self, period: str) -> str:
        if not self.settings.models:
            return "The setting `models` is empty."
        if self.verdict(period):
            return "It needs a verdict."
        for field in self.fields:
            large = [field.n_active[day] >= MIN_FIT_NEURONS for day in self.days_in(field, period)]
            if large and large[0] and any(large[1:]):
                return ""
        return f"It needs a field with {MIN_FIT_NEURONS} active cells on 2 days."

    def _with_stimuli(self, members: Members) -> Members:
        return [
            (field, day)
            for field, day in members
            if min(self.fields[field].n_halved[day : day + 2]) >= NEEDS[VERDICT].stimuli
        ]

    def _usable(self, members: Members) -> set[str]:
        """The mice with enough pairs that halves could agree as far as the verdict asks."""
        pairs: dict[str, int] = defaultdict(int)
        for field, day in self._with_stimuli(members):
            pairs[self.fields[field].mouse] += self.fields[field].shared_pairs[day, day + 1]
        return {mouse for mouse, count in pairs.items() if count >= NEEDS[VERDICT].pairs}

    def _reach(self, fields: list[FieldCounts]) -> str:
        if (count := len(self.units_of(fields))) < self.least:
            return f"There will be no tests, which need {self.least} {self.units}; {_have(count)}."
        if self.unit == "field":
            return f"With under {MIN_MICE} mice, tests are over fields, and reach no further."
        return ""


def _comparisons(study: Study, counted: _Counts) -> Iterator[Outlook]:
    """One for each comparison that the sheet or the settings ask for."""
    settings, fields = counted.settings, [field for field in counted.fields if any(field.n_pairs)]
    found = []

    def judge(name: str, counts: dict[str, int], where: str) -> None:
        """`counts` has the units behind each contrast."""
        short = {contrast: count for contrast, count in counts.items() if count < counted.least}
        answer = "yes" if not short else "no" if len(short) == len(counts) else "in part"
        lacking = "; ".join(f"{contrast} {_have(count)}" for contrast, count in short.items())
        reason = (
            f"A test needs {counted.least} {counted.units} {where}; {lacking}." if short else ""
        )
        found.append(Outlook(f"comparing {name}", answer, reason))

    def paired(parts: dict[str, list[FieldCounts]]) -> dict[str, int]:
        return {
            f"for `{first}` and `{second}`": _shared_units(counted, parts[first], parts[second])
            for first, second in combinations(parts, 2)
        }

    if len(groups := sorted(set(study.groups.values()))) > 1:
        sizes = {
            name: len(counted.units_of(f for f in fields if study.groups.get(f.mouse) == name))
            for name in groups
        }
        judge("groups", {f"in `{name}`": n for name, n in sizes.items()}, "in each group")
        if sum(size >= counted.least for size in sizes.values()) < 2:
            found[-1] = found[-1]._replace(answer="no")
    if len(settings.periods) > 1:
        units = {
            name: counted.units_of(field for field in fields if counted.days_in(field, name))
            for name in settings.periods
        }
        both = {f"for `{a}` and `{b}`": len(units[a] & units[b]) for a, b in combinations(units, 2)}
        judge("periods", both, "that were recorded in both")
    if settings.compare:
        level = {(f.mouse, f.name): level_name(level_of(f, settings.compare)) for f in study.fields}
        parts = {
            name: [field for field in fields if level[field.mouse, field.name] == name]
            for name in sorted(set(level.values()))
        }
        judge(", ".join(settings.compare), paired(parts), "that were recorded in both")
    if settings.trial_classes:
        count = len(counted.units_of(field for field in fields if field.has_trial_classes))
        judge("trial classes", {"here": count}, "with enough trials of every class")
    within = {
        "pair classes": settings.pair_label and not settings.pair_class,
        "stimulus subsets": settings.stimulus_subsets,
    }
    for name in filter(within.get, within):
        judge(name, {"here": len(counted.units_of(fields))}, "with pairs of cells")
    if settings.exposure:
        count = len(counted.units_of(field for field in fields if any(field.shared_pairs.values())))
        judge("exposed stimuli", {"here": count}, "with 2 sessions of a field")
        if not (settings.exposure.swapped or found[-1].reason):
            reason = "But no mouse has the lists swapped, so a difference between them can fake it."
            found[-1] = found[-1]._replace(reason=reason)
    reason = "None is asked for. Add a column `group`, or set `periods`, `compare` or "
    yield from found or [Outlook("comparisons", "no", f"{reason}`trial_classes`.")]


def _shared_units(counted: _Counts, first: list[FieldCounts], second: list[FieldCounts]) -> int:
    """The units behind a contrast of two levels: one more than its degrees of freedom."""
    if (both := counted.units_of(first) & counted.units_of(second)) or counted.unit == "mouse":
        return len(both)
    # The levels lie in different fields, which are compared with an offset for each mouse.
    mice = {field.mouse for field in first} & {field.mouse for field in second}
    return sum(field.mouse in mice for field in (*first, *second)) - len(mice)


def _have(count: int) -> str:
    return "there is 1" if count == 1 else f"there are {count}"
