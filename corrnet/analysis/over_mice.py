"""Tests in which the animal is the unit."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.analysis.control_names import (
    EQUALISED,
    LEFT_OUT,
    LEVELS,
    PAIR_CLASSES,
    SPLITS,
    STIMULUS_SUBSETS,
    complement_of,
    control_name,
    in_order,
    kind_of,
    subject_of,
)
from corrnet.analysis.pooled import Pooled
from corrnet.settings import MIN_MICE
from corrnet.stats._means import defined_mean
from corrnet.stats.catalog import STATISTICS
from corrnet.stats.decay import half_life
from corrnet.stats.inference import Test, effect_size, jackknife_test, t_test, welch_test
from corrnet.stats.measures import OVERALL_BINS
from corrnet.study import field_of_view

SHUFFLES = ("label_shuffle", "trial_shuffle")


class Key(NamedTuple):
    """What a value measures."""

    statistic: str
    direction: str
    period: str
    bin: str
    control: str


Term = tuple[Key, str]  # and the column that holds it


class UnitValues:
    """Each unit's own values, NaN where it has none or is not usable, and the pooled ones."""

    def __init__(
        self, values: pd.DataFrame, pooled: Pooled, unit: str, groups: dict[str, str]
    ) -> None:
        self.pooled, self.unit = pooled, unit
        self.min_units = MIN_MICE if unit == "mouse" else 2
        self.has_split_fields = False
        if unit == "field":  # a field's conditions hold the same neurons, so they are one unit
            sites = values["field"].map(
                {name: field_of_view(name) for name in set(values["field"])}
            )
            self.has_split_fields = bool((sites != values["field"]).any())
            values = values.assign(field=sites)
        by_unit = values.groupby(["mouse", "field"] if unit == "field" else ["mouse"])
        units, self.mice = by_unit.ngroup().to_numpy(), by_unit["mouse"].first().to_numpy()
        self.groups = {"all": np.ones(len(self.mice), bool)} | {
            group: np.array([groups.get(mouse) == group for mouse in self.mice], bool)
            for group in sorted(set(groups.values()))
        }
        columns = {
            n: values[n].where(values["usable"]).to_numpy(float) for n in ("value", *SHUFFLES)
        }
        self.own: dict[Term, np.ndarray] = {}
        self.present: dict[Key, np.ndarray] = {}
        for names, rows in values.groupby(list(Key._fields), sort=False).indices.items():
            key = Key(*names)
            self.present[key] = np.isin(np.arange(len(self.mice)), units[rows])
            for name, column in columns.items():
                self.own[key, name] = _unit_means(column[rows], units[rows], len(self.mice))

    def differences(self, term: Term, other: Term | None, among: np.ndarray) -> np.ndarray:
        """The value, less `other`, of the units `among` that were recorded for both."""
        present = self.present[term[0]] & self.present[(other or term)[0]]
        return (self.own[term] - (self.own[other] if other else 0))[present & among]

    def test(self, term: Term, other: Term | None, among: np.ndarray) -> Test:
        """Test a value against zero, or paired against `other`.

        Where most units have too few pairs for a value of their own, pool them and jackknife.
        """
        values = self.differences(term, other, among)
        if (
            other
            and self.unit == "field"
            and kind_of(other[0].control) == LEVELS
            and not len(values)
        ):
            return _within_mice(self.own[term][among], self.own[other][among], self.mice[among])
        own = t_test(values, self.min_units, "paired t" if other else "t")
        if own.n >= len(values) / 2 and own.n >= min(self.min_units, len(values)):
            return own
        keys = [each[0] for each in (term, other) if each]
        if (
            self.has_split_fields
            or not among.all()
            or any(k.control != "none" or k[:4] not in self.pooled for k in keys)
        ):
            return Test(own.n, own.estimate)
        estimate, left_out = self._pooled(term)
        baseline, baseline_left_out = self._pooled(other)
        return jackknife_test(estimate - baseline, left_out - baseline_left_out, self.min_units)

    def _pooled(self, term: Term | None) -> tuple[Any, Any]:
        """The pooled estimate, and the same without each unit."""
        if term is None:
            return 0, 0
        result, name = self.pooled[term[0][:4]], term[1]
        if name == "label_shuffle":  # its mean hardly depends on any one unit
            return (defined_mean(result[name], axis=0),) * 2
        return result[name], result[f"{name}_left_out"]

    def without_each_mouse(self) -> Iterator[tuple[str, np.ndarray]]:
        """The name and the units of each leave-one-out control, if enough mice remain to test."""
        if self.unit == "mouse" and len(self.mice) > MIN_MICE:
            for mouse in self.mice:
                yield control_name(LEFT_OUT, mouse), self.mice != mouse


def _unit_means(values: np.ndarray, units: np.ndarray, n_units: int) -> np.ndarray:
    """The mean of each unit's values. It has several only if it is a field with conditions."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(units[known], values[known], n_units) / np.bincount(
            units[known], minlength=n_units
        )


def _within_mice(values: np.ndarray, others: np.ndarray, mice: np.ndarray) -> Test:
    """Two levels that lie in different fields, compared with an offset for each mouse.

    With one field of each level in each mouse, this is the paired t test over mice.
    """
    from statsmodels.regression.linear_model import OLS  # slow to import, and rarely needed

    has, has_other = np.isfinite(values), np.isfinite(others)
    both = np.intersect1d(mice[has], mice[has_other])
    kept = (has | has_other) & np.isin(mice, both)
    if not kept.any():
        return Test(0, np.nan)
    design = np.c_[has[kept], mice[kept, None] == both].astype(float)
    fit = OLS(np.where(has, values, others)[kept], design).fit()
    if not fit.df_resid or np.allclose(fit.resid, 0, atol=1e-12):
        return Test(len(design), fit.params[0])
    low, high = fit.conf_int()[0]
    return Test(len(design), fit.params[0], low, high, "t within mice", fit.pvalues[0])


def animal_tests(
    values: UnitValues, periods: list[str], leave_out: bool
) -> Iterator[dict[str, Any]]:
    """Every test over animals. Contrasts also get a standardised `effect`."""
    controls = list(dict.fromkeys(key.control for key in values.present))
    equalised = {key.statistic for key in values.present if key.control == EQUALISED}
    for key in (key for key in values.present if key.control != EQUALISED):
        row, term = key._asdict() | {"unit": values.unit}, (key, "value")
        if STATISTICS[key.statistic].half_life_of:
            yield from (row | each for each in _half_lives(values, key))
        if not STATISTICS[key.statistic].is_tested:
            continue
        for against, kind, other in _comparisons(key, periods, controls):
            if other is None or other in values.own:
                for group, among in values.groups.items():
                    test = values.test(term, other, among)
                    more: dict[str, Any] = {"group": group, "against": against, "kind": kind}
                    if kind and test.test == "paired t" and test.n > 2:
                        more["effect"] = effect_size(values.differences(term, other, among))
                    yield row | test._asdict() | more
        if key.statistic not in equalised:
            yield from (row | each for each in _between_groups(values, term))
        elif key.control == "none" and (equal := key._replace(control=EQUALISED)) in values.present:
            yield from (row | each for each in _between_groups(values, (equal, "value")))
        if leave_out and key.control == "none" and key.period in periods and key.bin == "all":
            for control, among in values.without_each_mouse():
                test = values.test(term, None, among)
                yield row | test._asdict() | {"control": control, "against": "zero"}


def _between_groups(values: UnitValues, term: Term) -> Iterator[dict[str, Any]]:
    for first, second in combinations(list(values.groups)[1:], 2):
        groups = [values.own[term][values.groups[name]] for name in (second, first)]
        test = welch_test(groups[0], groups[1], values.min_units)
        effect = {"effect": effect_size(*groups)} if np.isfinite(test.p) else {}
        yield test._asdict() | {"group": second, "against": first, "kind": "groups"} | effect


def _half_lives(values: UnitValues, key: Key) -> Iterator[dict[str, Any]]:
    """Each group's, from its mean decay constant. The rate has the test, so these have no p."""
    constant = key._replace(statistic=STATISTICS[key.statistic].half_life_of), "value"
    for group, among in values.groups.items():
        n, mean, low, high, *_ = values.test(constant, None, among)
        test = Test(n, half_life(mean), half_life(high), half_life(low))
        yield test._asdict() | {"group": group, "against": "zero"}


def _comparisons(
    key: Key, periods: list[str], controls: list[str]
) -> Iterator[tuple[str, str | None, Term | None]]:
    """What a value is tested against within animals: its name, the kind of contrast, and where."""
    yield "zero", None, None
    if STATISTICS[key.statistic].has_shuffles and key.control == "none":
        for name in SHUFFLES:
            yield name, None, (key, name)
    if key.direction == "signal_to_noise" and key.bin in OVERALL_BINS:
        yield "noise_to_signal", "directions", (key._replace(direction="noise_to_signal"), "value")
    if key.period in periods:
        for earlier in periods[: periods.index(key.period)]:
            yield earlier, "periods", (key._replace(period=earlier), "value")
    if (kind := kind_of(key.control)) in SPLITS:
        peers = in_order(control for control in controls if kind_of(control) == kind)
        for control in peers[: peers.index(key.control)]:
            yield control, kind, (key._replace(control=control), "value")
    for control in controls:
        classes = kind_of(key.control) == kind_of(control) == PAIR_CLASSES
        if classes and control < key.control:
            yield control, PAIR_CLASSES, (key._replace(control=control), "value")
        is_subset = kind_of(key.control) == STIMULUS_SUBSETS
        if is_subset and control == complement_of(subject_of(key.control)):
            yield control, STIMULUS_SUBSETS, (key._replace(control=control), "value")
