"""The values of the columns that `compare` names. One combination of them is a level."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from corrnet.io.labels import column_name, labels
from corrnet.study import Field, field_of_view, spellings_of, two_spellings

MAX_LEVELS = 12  # which make 66 contrasts
# A level is named `column: value`, and these would read as another kind of control.
RESERVED = ("pairs", "resampling", "stimuli", "trials")
INSTEAD = {
    "day": "To compare days, name them under `periods`.",
    "mouse": "To compare mice, give them a column `group`.",
    "group": "Groups of mice are always compared; remove it from `compare`.",
}


def compared(compare: Sequence[str]) -> list[str]:
    """The compared columns as the sheet's header is spelled, in one order however they came."""
    return sorted({column_name(name) for name in compare})


def unified(cells: Sequence[str]) -> list[str]:
    """A column with one spelling of each value, and empty text where there is none."""
    texts = labels(np.array(cells, str)).tolist()
    chosen = spellings_of(texts)
    return [chosen[text] for text in texts]


def level_of(field: Field, compare: Sequence[str]) -> dict[str, str]:
    """A field's value in each compared column; `field` itself may be one."""
    columns = {"field": field_of_view(field.name)} | {
        column_name(k): v for k, v in field.columns.items()
    }
    return {name: columns.get(name, "") for name in compared(compare)}


def with_unified_levels(fields: Sequence[Field], compare: Sequence[str]) -> list[Field]:
    """The fields with one spelling of each level, so that each mouse can be analysed alone."""
    levels = [level_of(field, compare) for field in fields]
    names = [name for name in compared(compare) if name != "field"]
    columns = {name: unified([each[name] for each in levels]) for name in names}
    own = ({name: cells[index] for name, cells in columns.items()} for index in range(len(fields)))
    return [
        replace(
            field,
            columns={k: level.get(column_name(k), v) for k, v in field.columns.items()} | level,
        )
        for field, level in zip(fields, own, strict=True)
    ]


def unknown_columns(compare: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    """A problem for each compared name that is not one of the study's own columns."""
    usable = [name for name in known if name not in ("path", *INSTEAD, *RESERVED)]
    for name in compared(compare):
        if name in INSTEAD:
            yield f"`compare` names `{name}`. {INSTEAD[name]}"
        elif name in RESERVED:
            yield f"`compare` names `{name}`, a reserved name; rename the column."
        elif name not in usable:
            yield (
                f"`compare` names `{name}`; expected one of the study's own columns, {usable}. "
                "Add the column, or correct the name."
            )


def level_problems(fields: Sequence[Field], compare: Sequence[str]) -> Iterator[str]:
    """Why a study's fields cannot be compared by these columns, or cannot do without."""
    known = dict.fromkeys(["field", *(column_name(name) for f in fields for name in f.columns)])
    if problems := list(unknown_columns(compare, list(known))):
        yield from problems
        return
    for name in compared(compare):
        if mixed := next((field for field in fields if name in field.mixed_columns), None):
            yield (
                f"the rows of mouse {mixed.mouse!r}, field {mixed.name!r} differ in `{name}`, and "
                "were read as one field. Pass `compare` to `corrnet.read_study` too."
            )
            return
    if "field" in compared(compare):
        yield from two_spellings("the fields", (field_of_view(field.name) for field in fields))
    fields = with_unified_levels(fields, compare)
    levels = [level_of(field, compare) for field in fields]
    for name in compared(compare):
        yield from _column_problems(name, fields, levels)
    yield from _pooled_sites(fields, levels)
    if (count := len({tuple(level.values()) for level in levels})) > MAX_LEVELS:
        yield f"`compare` makes {count} levels; the limit is {MAX_LEVELS}. Merge some values."


def _column_problems(
    name: str, fields: Sequence[Field], levels: Sequence[Mapping[str, str]]
) -> Iterator[str]:
    values: dict[str, set[str]] = {}
    for field, level in zip(fields, levels, strict=True):
        values.setdefault(field.mouse, set()).add(level[name])
        if not level[name]:
            yield f"mouse {field.mouse!r}, field {field.name!r} has no `{name}`; fill it in."
    if all(len(own) == 1 for own in values.values()):
        yield (
            f"`compare` names `{name}`, but no mouse has two values of it, so nothing can be "
            "compared within mice. To compare different mice, rename the column to `group`."
        )


def _pooled_sites(fields: Sequence[Field], levels: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """Fields that hold the same neurons, and that `compare` does not tell apart."""
    first: dict[tuple, Field] = {}
    for field, level in zip(fields, levels, strict=True):
        other = first.setdefault((field.mouse, field_of_view(field.name), *level.values()), field)
        if other is not field:
            yield (
                f"mouse {field.mouse!r} has one field of view as {other.name!r} and as "
                f"{field.name!r}. Name each column in the brackets under `compare`."
            )
            return
