"""A study: mice, their fields, and the checks that every field passes."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corrnet.errors import InputError, refuse
from corrnet.settings import MAX_NEURONS, Reading, Settings, Synthetic

DIMS = ("day", "neuron", "stimulus", "trial")
MAX_DAYS = 1000
MAX_VALUES = 2**31
DUPLICATE = "duplicate of neuron"  # the reason in exclusions.csv, before the partner's id


@dataclass(frozen=True)
class Field:
    """One field of view, read only when `load` is called."""

    mouse: str
    name: str
    read: Callable[[], xr.DataArray | xr.Dataset]
    files: tuple[Path, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    mixed_columns: tuple[str, ...] = ()  # those in which its rows of the sheet differ

    def load(self) -> xr.Dataset:
        """The checked field: `responses` (day, neuron, stimulus, trial), with days in order."""
        return check_field(self.read(), self)

    def without(self, duplicates: Sequence[Sequence[int]]) -> "Field":
        """The field as it is analysed: see `without_duplicates`."""
        if not duplicates:
            return self
        return replace(self, read=lambda: without_duplicates(self.load(), duplicates))

    def __str__(self) -> str:
        return (
            str(self.files[0]) if len(self.files) == 1 else f"mouse {self.mouse}, field {self.name}"
        )


class Study:
    """The fields of one or more mice, in order of their names whatever order they came in.

    Make one with `read_study`, `Study.from_responses` or `synthetic.study`. Then
    `study["mouse1", "field1"]` loads one field of view as an `xarray.Dataset`.

    Parameters
    ----------
    fields
        The fields of view.
    source
        What error messages call the study, such as the path of its sheet.
    made_with
        The options with which its files are read, or with which it is simulated.
    compare
        The columns that an analysis compares, unless it names its own.

    Examples
    --------
    >>> from corrnet import synthetic
    >>> Study.from_responses({("mouse1", "field1"): synthetic.responses(n_neurons=20)})
    Study(mice=1, fields=1)
    """

    def __init__(
        self,
        fields: Iterable[Field],
        source: object = "study",
        made_with: Reading | Synthetic | None = None,
        compare: Sequence[str] = (),
    ) -> None:
        self.made_with, self.compare = made_with, tuple(compare)
        self.fields = sorted(fields, key=lambda field: (field.mouse, field.name))
        refuse(source, _naming_problems(self.fields))

    @classmethod
    def from_responses(
        cls,
        responses: Mapping[Any, xr.DataArray | xr.Dataset],
        *,
        groups: Mapping[str, str | None] | None = None,
        compare: str | Sequence[str] = (),
    ) -> "Study":
        """A study of arrays in memory, keyed by (mouse, field).

        Parameters
        ----------
        responses
            Each field's responses, or a Dataset that holds them.
        groups
            Maps every mouse to its group, or to None if it is in none.
        compare
            Names of columns that vary within a mouse. Each key then ends with its value of each, as
            in `("m1", "f1", "before")` with `compare="condition"`.
        """
        compare, fields = Settings.check({"compare": compare}, "options").compare, []
        named_fields = _named_by_keys(list(responses), compare)
        for (mouse, name, level), data in zip(named_fields, responses.values(), strict=True):
            checked = check_field(data, f"mouse {mouse}, field {name}")
            fields.append(Field(mouse, name, partial(xr.Dataset.copy, checked), (), level))
        if groups is not None and len(groups):
            named = _groups_of([each.mouse for each in fields], groups)
            fields = [replace(f, columns={**f.columns, "group": named[f.mouse]}) for f in fields]
        return cls(fields, compare=compare)

    def require_made_with(self, settings: Settings) -> None:
        """Refuse `reading` or `synthetic` settings that come too late to change this study."""
        made_with = self.made_with
        if isinstance(made_with, Reading):
            refuse("options", _too_late(settings.reading, made_with, "reading", "read_study"))
        if isinstance(made_with, Synthetic):
            problems = _too_late(settings.synthetic, made_with, "synthetic", "synthetic.study")
            refuse("options", problems)
        elif settings.synthetic != Synthetic() and not label_of(self.fields[0].load()):
            refuse("options", ["`synthetic` is set, but this study is not simulated. Remove it."])

    @property
    def mice(self) -> dict[str, list[Field]]:
        """The fields of each mouse."""
        mice: dict[str, list[Field]] = {}
        for each in self.fields:
            mice.setdefault(each.mouse, []).append(each)
        return mice

    @property
    def groups(self) -> dict[str, str]:
        """Each mouse's `group`, where it has one; names with the same `spelling` are one."""
        named = {f.mouse: f.columns["group"] for f in self.fields if f.columns.get("group")}
        commonest_last = Counter(named.values()).most_common()[::-1]
        spellings = {spelling(name): name for name, _ in commonest_last}
        return {mouse: spellings[spelling(name)] for mouse, name in named.items()}

    @property
    def sheet(self) -> pd.DataFrame:
        """A row for each field, with the sheet's other columns."""
        return pd.DataFrame({"mouse": f.mouse, "field": f.name, **f.columns} for f in self.fields)

    def __getitem__(self, key: tuple[str, str]) -> xr.Dataset:
        return {(each.mouse, each.name): each for each in self.fields}[key].load()

    def __len__(self) -> int:
        return len(self.fields)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((each.mouse, each.name) for each in self.fields)

    def __repr__(self) -> str:
        return f"Study(mice={len(self.mice)}, fields={len(self)})"


def check_field(data: xr.DataArray | xr.Dataset, source: object = "responses") -> xr.Dataset:
    """Return a field with its axes and days in order, or raise an error with every problem."""
    if isinstance(data, xr.DataArray):
        data = data.to_dataset(name="responses").assign_attrs(data.attrs)
    if not isinstance(data, xr.Dataset):
        raise InputError(
            f"{source}: found a {type(data).__name__}; expected an xarray.DataArray. "
            f"Name its axes with xarray.DataArray(values, dims={DIMS})."
        )
    if "responses" not in data:
        raise InputError(
            f"{source}: found the variables {list(data)}; expected one named `responses`."
        )
    if set(data.responses.dims) != set(DIMS):
        raise InputError(
            f"{source}: found the axes {data.responses.dims}; expected {DIMS}, in any order. "
            "Rename them, average over any other, or add a missing one with `expand_dims`."
        )
    encoded = [name for name, each in data.variables.items() if each.dtype.kind == "S"]
    data = (
        data.assign(
            {
                name: (data[name].dims, np.char.decode(data[name].values, "utf-8"))
                for name in encoded
            }
        )
        if encoded
        else data
    )
    refuse(source, _field_problems(data))
    unlabelled = {dim: np.arange(data.sizes[dim]) for dim in DIMS[:3] if dim not in data.coords}
    data = (data.assign_coords(unlabelled) if unlabelled else data).transpose(*DIMS, ...)
    return data if data.indexes["day"].is_monotonic_increasing else data.sortby("day")


def without_duplicates(data: xr.Dataset, duplicates: Sequence[Sequence[int]]) -> xr.Dataset:
    """A field without the first neuron of each pair of indices, and with a note of each."""
    if not duplicates:
        return data
    ids = data["neuron"].values
    notes = json.loads(data.attrs.get("notes", "[]")) + [
        [None, "neuron", f"{DUPLICATE} {ids[partner]}", 1, len(ids), str(ids[index])]
        for index, partner in duplicates
    ]
    kept = np.delete(np.arange(len(ids)), [index for index, _ in duplicates])
    return data.isel(neuron=kept).assign_attrs(notes=json.dumps(notes))


def spelling(name: str) -> str:
    """What is left of a name without the differences that are slips of typing or of saving.

    Examples
    --------
    >>> [spelling(name) for name in ("M 1", "7.0", "22,50", "007", "70")]
    ['m1', '7', '22.5', '007', '70']
    """
    text = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    text = re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", text)
    return re.sub(r"^(-?\d+\.\d*?)0+$", r"\1", text).rstrip(".")


def spellings_of(names: Iterable[str]) -> dict[str, str]:
    """For each name, the commonest of those with its `spelling`, whatever their order."""
    counts = Counter(names)
    ordered = sorted(counts, key=lambda name: (-counts[name], len(name), name), reverse=True)
    chosen = {spelling(name): name for name in ordered}
    return {name: chosen[spelling(name)] for name in ordered}


def level_name(level: Mapping[str, str]) -> str:
    """The name of some values of the compared columns, such as `area: V1, condition: drug`."""
    return ", ".join(f"{column}: {value}" for column, value in sorted(level.items()))


def split_names(keys: Sequence[tuple[str, str]], levels: Sequence[Mapping[str, str]]) -> list[str]:
    """Each (mouse, field)'s name, with its level added where the field has several.

    Examples
    --------
    >>> names = split_names([("m1", "f1")] * 2, [{"drug": "no"}, {"drug": "yes"}])
    >>> names, field_of_view(names[0])
    (['f1 [drug: no]', 'f1 [drug: yes]'], 'f1')
    """
    named = list(zip(keys, map(level_name, levels), strict=True))
    counts = Counter(key for key, _ in set(named))
    return [f"{key[1]} [{level}]" if counts[key] > 1 else key[1] for key, level in named]


def field_of_view(name: str) -> str:
    """The field of view of a field that `split_names` named. One site has one set of neurons."""
    return re.sub(r"(?s) \[[^:\]]+: .*\]$", "", name)


def two_spellings(kind: str, names: Iterable[str]) -> Iterator[str]:
    """A problem for each name that is an earlier one, spelled another way."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (other := spellings.setdefault(spelling(name), name)) != name:
            yield (
                f"{kind} {other!r} and {name!r} differ only in case, spaces or trailing zeros; use "
                "one spelling, or rename."
            )


def label_of(data: xr.Dataset | xr.DataArray) -> dict[str, str]:
    """The attribute that marks whatever is computed from simulated data."""
    return {"simulated": str(data.attrs["simulated"])} if "simulated" in data.attrs else {}


def variables(data: xr.Dataset, *dims: str) -> list[str]:
    """The names of a field's variables with just these axes, such as its labels or covariates."""
    named = data.variables.items()
    return [str(name) for name, each in named if set(each.dims) == set(dims) and name not in dims]


def covariates(data: xr.Dataset) -> list[str]:
    """The numbers that a field has for each trial, other than its time."""
    names = variables(data, "day", "stimulus", "trial")
    return [name for name in names if name != "trial_time" and data[name].dtype.kind in "fiub"]


def size_problems(shape: tuple[int, ...]) -> Iterator[str]:
    """What is empty or too large in a (day, neuron, stimulus, trial) shape."""
    for dim, size, limit in zip(DIMS, shape, (MAX_DAYS, MAX_NEURONS, None, None), strict=True):
        if not size:
            yield f"the `{dim}` axis is empty; expected at least one entry."
        elif limit and size > limit:
            yield f"found {size:,} {dim}s; the limit is {limit:,}. Check the axes, or split it."
    if np.prod(shape, dtype=float) > MAX_VALUES:
        yield f"found {shape} responses; the limit is {MAX_VALUES:,} values. Split the field."


def _too_late(
    asked: Reading | Synthetic, used: Reading | Synthetic, section: str, function: str
) -> Iterator[str]:
    # Saved settings spell out every default, so a default asks for nothing.
    names = list(asked.model_dump(exclude_defaults=True))
    for name in names:
        if name == "window_unit" and not {"window", "baseline"} & set(names):
            continue  # it describes nothing, and the starter settings have it
        if (value := getattr(asked, name)) != (actual := getattr(used, name)):
            yield (
                f"`{section}.{name}` is {value!r}, but this study was made with {actual!r}, and "
                f"that cannot be changed afterwards. Pass `{name}` to `corrnet.{function}`."
            )


def _field_problems(data: xr.Dataset) -> Iterator[str]:
    if data.responses.dtype.kind not in "fiub":
        yield f"responses are of type {data.responses.dtype}; expected numbers, NaN if missing."
    yield from size_problems(tuple(data.sizes[dim] for dim in DIMS))
    days = data["day"].values
    if days.dtype.kind not in "fiu" or not np.isfinite(days).all():
        yield f"`day` holds {days[:4].tolist()}; expected numbers, such as days since the first."
    if "position" in data.variables:
        position = data["position"]
        if "neuron" not in position.dims or position.ndim > 2 or position.dtype.kind not in "fiu":
            yield f"`position` has the axes {position.dims}; expected numbers, (neuron, space)."
    if "trial_time" in data.variables:
        time = data["trial_time"]
        if set(time.dims) != {"day", "stimulus", "trial"} or time.dtype.kind not in "fiu":
            yield f"`trial_time` has the axes {time.dims}; expected (day, stimulus, trial)."
    for dim in DIMS[:3]:
        if dim in data.indexes and not (ids := data.indexes[dim]).is_unique:
            yield f"{dim} {ids[ids.duplicated()].tolist()[0]!r} occurs twice; give each its own id."
    yield from two_spellings("stimuli", map(str, data["stimulus"].values))


def _named_by_keys(keys: list, compare: Sequence[str]) -> list[tuple[str, str, dict[str, str]]]:
    """The mouse, the field's name and the level of each key of `from_responses`."""
    columns = [name for name in compare if name != "field"]
    for key in keys:
        if not isinstance(key, tuple) or len(key) != 2 + len(columns):
            expected = f"(mouse, field, {', '.join(columns)})" if columns else "(mouse, field) pair"
            raise InputError(
                f"Found the key {key!r}; expected a {expected}. A key has one more entry for each "
                "column that `compare` names."
            )
    texts = [
        ["" if pd.isna(value) is True else str(value).strip() for value in key[2:]] for key in keys
    ]
    chosen = [spellings_of(cells) for cells in zip(*texts, strict=True)]
    levels = [{name: chosen[i][own[i]] for i, name in enumerate(columns)} for own in texts]
    pairs = [(str(key[0]), str(key[1])) for key in keys]
    return list(zip((mouse for mouse, _ in pairs), split_names(pairs, levels), levels, strict=True))


def _groups_of(mice: list[str], groups: Mapping[str, str | None]) -> dict[str, str]:
    """Each mouse's group, whatever the type or `spelling` of the keys."""
    if not hasattr(groups, "items"):
        raise InputError(f"groups: found {groups!r}; expected a dict, such as {{'m1': 'control'}}.")
    known, named, problems = {spelling(mouse) for mouse in mice}, dict[str, str](), []
    for key, group in groups.items():
        name, text = spelling(str(key)), "" if pd.isna(group) is True else str(group)
        if name not in known:
            problems.append(f"{key!r} is not a mouse; expected one of {sorted(set(mice))[:40]}.")
        elif spelling(named.setdefault(name, text)) != spelling(text):
            problems.append(f"mouse {key!r} is in {named[name]!r} and in {text!r}; choose one.")
    if missing := sorted({mouse for mouse in mice if spelling(mouse) not in named}):
        problems.append(f"the mice {missing} are not named. Give each its group, or None.")
    refuse("groups", problems)
    return {mouse: named[spelling(mouse)] for mouse in mice}


def _naming_problems(fields: list[Field]) -> Iterator[str]:
    if not fields:
        yield "found no fields; expected at least one."
    yield from two_spellings("mice", (each.mouse for each in fields))
    groups: dict[str, str] = {}
    for each in fields:
        if group := spelling(each.columns.get("group", "")):
            if groups.setdefault(each.mouse, group) != group:
                yield f"mouse {each.mouse!r} is in {groups[each.mouse]!r} and in {group!r}."
            elif group == "all":
                yield f"mouse {each.mouse!r} is in the group 'all', a reserved name; rename it."
    counts = Counter((each.mouse, spelling(each.name)) for each in fields)
    for (mouse, name), count in counts.items():
        if count > 1:
            yield (
                f"mouse {mouse!r} has the field {name!r} {count} times; list it once, with one "
                "spelling."
            )
