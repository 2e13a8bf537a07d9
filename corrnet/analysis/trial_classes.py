"""Kinds of trial, each chosen by a condition on the covariates, such as `speed > 2`.

A condition is the user's text. It is parsed into a tree of which only comparisons, `and`, `or`,
`not` and `abs` are followed; it is never run as code.
"""

import ast
import json
import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from corrnet.errors import InputError
from corrnet.io.labels import column_name
from corrnet.study import Field, covariates

MAX_LENGTH = 200
COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
EXPECTED = (
    "expected a covariate compared with a number by <, <=, >, >=, == or !=, such as `speed > 2`. "
    "Join several with `and` or `or`."
)


def class_members(data: xr.Dataset, classes: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Which recorded trials (day, stimulus, trial) each class has. A lone class gets its opposite.

    A trial that lacks a covariate is in no class whose condition names that covariate.
    """
    recorded, members = recorded_trials(data), {}
    for name, text in classes.items():
        condition = _Condition(f"`trial_classes.{name}` is {text[:MAX_LENGTH]!r}", data)
        holds = condition.holds(text)
        members[name] = holds & condition.known & recorded
        if len(classes) == 1:
            members[f"not {name}"] = ~holds & condition.known & recorded
    return members


def with_kept_trials(field: Field, text: str | None) -> Field:
    """A field without the trials that fail a condition, and with a note of them for each day."""
    if not text:
        return field

    def read() -> xr.Dataset:
        from corrnet.stats.controls import only_trials  # a run with nothing to do needs no compiler

        data = field.load()
        condition = _Condition(f"{field}: `keep_trials` is {text[:MAX_LENGTH]!r}", data)
        recorded, notes = recorded_trials(data), json.loads(data.attrs.get("notes", "[]"))
        if not (kept := condition.holds(text) & condition.known & recorded).any():
            raise InputError(
                f"{condition.where}, which no trial meets. Check the covariate's unit."
            )
        for day, own, lost in zip(data["day"].values, recorded, recorded & ~kept, strict=True):
            places = [
                f"stimulus {data['stimulus'].values[s]} trial {t}" for s, t in np.argwhere(lost)
            ]
            note = (
                "trial",
                f"`keep_trials` is {text}",
                len(places),
                int(own.sum()),
                "; ".join(places),
            )
            notes += [[float(day), *note]] * bool(places)
        return only_trials(data, kept).assign_attrs(notes=json.dumps(notes))

    return replace(field, read=read)


def recorded_trials(data: xr.Dataset) -> np.ndarray:
    """The trials (day, stimulus, trial) in which any neuron has a response."""
    return np.array([np.isfinite(day).any(axis=0) for day in data.responses.values])


def shared_counts(members: Mapping[str, np.ndarray]) -> np.ndarray:
    """How many trials (day, stimulus) every class can give."""
    return np.min([each.sum(axis=2) for each in members.values()], axis=0)


class _Condition:
    """Follows one condition, and notes in `known` which trials have all of its covariates."""

    def __init__(self, where: str, data: xr.Dataset) -> None:
        names = [*covariates(data), *({"trial_time"} & set(data.variables))]
        self.where, self.columns = where, {column_name(name): data[name].values for name in names}
        self.known: Any = True

    def holds(self, text: str) -> np.ndarray:
        if len(text) > MAX_LENGTH:
            raise InputError(f"{self.where}...; the limit is {MAX_LENGTH} characters.")
        try:
            tree = ast.parse(" ".join(text.lower().split()), mode="eval")
        except (SyntaxError, ValueError):
            raise self._unreadable() from None
        result = self._truth(tree.body)
        if self.known is True:  # it names no covariate
            raise self._unreadable()
        return result

    def _truth(self, node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(op, values):
                join = np.logical_and if isinstance(op, ast.And) else np.logical_or
                return reduce(join, map(self._truth, values))
            case ast.UnaryOp(ast.Not(), operand):
                return np.logical_not(self._truth(operand))
            case ast.Compare(left, ops, others) if all(type(op) in COMPARISONS for op in ops):
                sides = pairwise(map(self._number, [left, *others]))
                results = (COMPARISONS[type(op)](*two) for op, two in zip(ops, sides, strict=True))
                return reduce(np.logical_and, results)
            case ast.Name():  # alone, it must already be a yes or a no
                values = self._number(node)
                if np.isin(values[np.isfinite(values)], (0, 1)).all():
                    return values == 1
        raise self._unreadable()

    def _number(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._number(operand)
            case ast.Call(ast.Name("abs"), [argument], []):
                return abs(self._number(argument))
            case ast.Name("true" | "false" as word):
                return float(word == "true")
            case ast.Name(name):
                return self._covariate(column_name(name))
        raise self._unreadable()

    def _covariate(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise InputError(
                f"{self.where}, but the field has no covariate `{name}`; it has "
                f"{sorted(self.columns)}. List it under `reading.covariates`, or correct the name."
            )
        values = self.columns[name]
        self.known = self.known & np.isfinite(values)
        return values if values.dtype.kind == "f" else values.astype(float)

    def _unreadable(self) -> InputError:
        return InputError(f"{self.where}; {EXPECTED}")
