"""Tests in which the animal is the unit."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from corrnet.analysis.published import KEY, Pooled
from corrnet.analysis.tables import OVERALL_BINS
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import Test, jackknife_test, t_test
from corrnet.stats.prediction import defined_mean

SHUFFLES = ("label_shuffle", "trial_shuffle")
Term = tuple[tuple[str, ...], str]  # a key, and the column of its values


class UnitValues:
    """Each unit's own values, with the pooled ones to fall back on."""

    def __init__(self, values: pd.DataFrame, pooled: Pooled, unit: str) -> None:
        self.pooled, self.unit = pooled, unit
        self.min_units = MIN_MICE if unit == "mouse" else 2
        units = (
            values.groupby(["mouse", "field"] if unit == "field" else "mouse").ngroup().to_numpy()
        )
        columns = {name: values[name].to_numpy(float) for name in ("value", *SHUFFLES)}
        self.own: dict[Term, np.ndarray] = {}
        self.present: dict[tuple[str, ...], set[int]] = {}
        for key, rows in values.groupby(KEY, sort=False).indices.items():
            self.present[key] = set(units[rows])
            for name, column in columns.items():
                self.own[key, name] = np.full(units.max() + 1, np.nan)
                self.own[key, name][units[rows]] = column[rows]

    def test(self, term: Term, other: Term | None = None) -> Test:
        """Test a value against zero, or paired against `other`.

        Where most units have too few pairs for a value of their own, pool them and jackknife.
        """
        values = self.own[term] - (self.own[other] if other else 0)
        own = t_test(values, self.min_units, "paired t" if other else "t")
        present = self.present[term[0]] & self.present[(other or term)[0]]
        if own.n >= len(present) / 2 and own.n >= min(self.min_units, len(present)):
            return own
        if any(each and each[0] not in self.pooled for each in (term, other)):
            return Test(own.n, own.estimate)
        (estimate, left_out), (baseline, baseline_left_out) = (
            self._pooled(term),
            self._pooled(other),
        )
        return jackknife_test(estimate - baseline, left_out - baseline_left_out, self.min_units)

    def _pooled(self, term: Term | None) -> tuple[Any, Any]:
        """The pooled estimate, and the same without each unit."""
        if term is None:
            return 0, 0
        result, name = self.pooled[term[0]], term[1]
        if name == "label_shuffle":  # its mean hardly depends on any one unit
            return (defined_mean(result[name], axis=0),) * 2
        return result[name], result[f"{name}_left_out"]


def animal_tests(values: UnitValues, periods: list[str]) -> Iterator[dict[str, Any]]:
    """Every statistic against zero, its shuffles, the other direction and earlier periods."""
    for key in values.present:
        statistic, direction, period, label = key
        if statistic == "predictor_mean":
            continue
        others: dict[str, Term | None] = {"zero": None} | {name: (key, name) for name in SHUFFLES}
        if direction == "signal_to_noise" and label in OVERALL_BINS:
            others["noise_to_signal"] = (statistic, "noise_to_signal", period, label), "value"
        for earlier, later in combinations(periods, 2):
            if later == period:
                others[earlier] = (statistic, direction, earlier, label), "value"
        for against, other in others.items():
            if other is None or other in values.own:
                row = dict(zip(KEY, key, strict=True), against=against, unit=values.unit)
                yield row | values.test((key, "value"), other)._asdict()
