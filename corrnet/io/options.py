"""Checks of the options of reading: misspelt, unusable, missing, or at odds with another row."""

import difflib
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.labels import column_name
from corrnet.io.recording import OF_FRAMES, Day
from corrnet.settings import Reading

KNOWN_COLUMNS = (*Reading.model_fields, "day", "group", "simulated")
WORDS_OF_THEIR_OWN = ("stimulated", "mean_speed")  # near an option's name, and meant as they are
# What people add to an option's name, as in `rate_hz` or `baseline_window`.
ADDITIONS = re.compile(r"^(frame|response)_?|_(hz|s|sec|seconds|frames|window|file|path|table)$")
# These describe a field's one match table, so any of its rows may give them for all.
OF_THE_FIELD = ("match", "match_base", "match_among", "match_variable", "match_threshold")
# Days that differ in these would show a change that the neurons never made.
CUT_ALIKE = {
    "signal": "variable",
    **{name: name for name in ("window", "baseline", "dff", "neuropil", "covariates")},
    **{name: name for name in ("stimuli", "exclude_stimuli")},
    **{name: name for name in ("stimulus_bins", "by_direction", "min_speed", "min_likelihood")},
}
SAME_DURATION = 0.1  # windows may differ by this share, since frames come in whole numbers
NO_COLUMN = "none"  # as an option's value, it says that no column has that meaning


def misspelt_columns(columns: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The sheet's own columns that look like an option, by their name and by their cells."""
    absent = [name for name in KNOWN_COLUMNS if name not in columns]
    for name, cells in columns.items():
        if name in (*KNOWN_COLUMNS, *WORDS_OF_THEIR_OWN, "mouse", "field", "path"):
            continue
        meant = [option for option in absent if _is_near(name, option)]
        meant = [option for option in meant if any(_suits(option, cell) for cell in set(cells))]
        if meant:
            yield (
                f"the column `{name}` is not an option, and would be ignored. Did you mean "
                f"`{difflib.get_close_matches(name, meant, 1, 0)[0]}`? If it is a note of your "
                f"own, rename it, for instance to `note_{name}`."
            )


def unusable(names: Collection[str], options: Reading, user: str) -> Iterator[str]:
    """A problem for each option that was given and that `user`, in words, cannot use."""
    for name in sorted(names):
        value = options.model_dump(mode="json")[name]
        cause = "`match`" if name.startswith("match_") else "`path` and `axes`"
        cause = "`neuropil_variable`" if name == "neuropil" else cause
        cause = "`frames`" if name in OF_FRAMES else cause
        yield f"`{name}` is {value!r}, which {user} cannot use. Unset it, or check {cause}."


def ask(table: pd.DataFrame, question: str, answers: Mapping[str, str]) -> InputError:
    """A refusal that shows a table's columns, and the line to add for each possible meaning."""
    lines = "".join(f"\n  if {meaning}: {line}" for meaning, line in answers.items())
    return InputError(
        f"{table.attrs['path']}: {question} Its columns are {list(table)}. Add under `reading`, "
        f"or as a column of the sheet,{lines}"
    )


def column_for(
    table: pd.DataFrame,
    options: Reading,
    option: str,
    usual: Sequence[str],
    alike: Sequence[str] = (),
) -> str | None:
    """The column that an option names, or else the one with a `usual` name, if there is one.

    Columns whose names are only `alike` are never taken; the user is asked about them.
    """
    if given := column_name(getattr(options, option) or ""):
        if given not in (*table, NO_COLUMN):
            raise InputError(
                f"{table.attrs['path']}: `{option}` is `{given}`, but its columns are "
                f"{list(table)}. Correct `{option}`."
            )
        return given if given in table else None
    if alike or len(usual) > 1:
        answers = {f"it is `{name}`": f"`{option}: {name}`" for name in (*usual, *alike)}
        if option != "times_column":  # that file is of no use without one
            answers["there is none"] = f"`{option}: {NO_COLUMN}`"
        raise ask(table, f"which column holds the {option.removesuffix('_column')}?", answers)
    return usual[0] if usual else None


def limit_loss(is_lost: np.ndarray, options: Reading, path: object, what: str, why: str) -> None:
    """Refuse a loss of over `max_lost`; `what` was lost follows its count, and then comes `why`."""
    if (share := is_lost.mean()) > options.max_lost:
        remedy = (
            " Only if none of this is so, and the loss is real, add "
            f"`max_lost: {math.ceil(100 * share) / 100:g}` under `reading`."
        )
        raise InputError(
            f"{path}: {is_lost.sum()} of {len(is_lost)} {what}. {why}{remedy if share < 1 else ''}"
        )


def of_the_field(typed: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The options of the match table, from whichever of a field's rows give them."""
    shared: dict[str, Any] = {}
    for name in OF_THE_FIELD:
        values = list(dict.fromkeys(row[name] for row in typed if name in row))
        if len(values) > 1:
            raise InputError(f"its rows give `{name}` as {values}; expected one for all days.")
        shared |= {name: values[0]} if values else {}
    return shared


def cut_differently(days: Sequence[Day]) -> Iterator[str]:
    """Each way in which a field's days were not cut alike."""
    for key, option in CUT_ALIKE.items():
        # Only a known tool says what its signal is; elsewhere each day's array has its own name.
        known = [day for day in days if key != "signal" or key in day.applied]
        if other := next((day for day in known if not _alike(key, known[0], day)), None):
            first, second = (
                f"{_described(key, day)} on day {day.day:g}" for day in (known[0], other)
            )
            yield (
                f"`{option}` is {first}, but {second}. Days that are cut differently cannot be "
                f"compared: give every row the same `{option}`, or set it once under `reading`."
            )
    if any(day.applied.get("positions") for day in days) and any(
        day.rois.position is None for day in days
    ):
        yield "`positions` is set on some of its rows only. Set it on all of them."


def _alike(key: str, day: Day, other: Day) -> bool:
    mine, theirs = day.applied.get(key), other.applied.get(key)
    if not (mine and theirs):
        return not (mine or theirs)
    if key == "neuropil":
        return bool(np.isclose(mine, theirs))
    if key in ("window", "baseline"):
        rates = [_steps_a_second(each) for each in (day, other)]
        if None in rates or np.isclose(rates[0] or 0, rates[1] or 0, rtol=SAME_DURATION):
            units = {each.applied.get("window_unit") for each in (day, other)}
            return len(units) == 1 and list(mine) == list(theirs)
        seconds = np.array([mine, theirs]) / np.array(rates)[:, None]
        return np.allclose(seconds[0], seconds[1], rtol=0, atol=SAME_DURATION * np.ptp(seconds[0]))
    return set(mine) == set(theirs) if isinstance(mine, list | tuple) else mine == theirs


def _steps_a_second(day: Day) -> float | None:
    """How many units of the day's window make a second, if that is known."""
    return day.applied.get("rate") if day.applied.get("window_unit") == "frames" else 1


def _described(key: str, day: Day) -> str:
    value, unit = day.applied.get(key), day.applied.get("window_unit")
    if not value:
        return "not set"
    if key not in ("window", "baseline"):
        return str(value)
    rate = f" at {day.applied['rate']:g} Hz" if unit == "frames" and day.applied.get("rate") else ""
    return f"{value[0]:g} to {value[1]:g} {unit}{rate}"


def _is_near(name: str, option: str) -> bool:
    if option.replace("_", "") in (name.replace("_", ""), ADDITIONS.sub("", name)):
        return True
    if name[0] != option[0]:  # `batch` is not `match`, nor `date` `rate`
        return False
    changed = sum(a != b for a, b in zip(name, option, strict=False))
    is_slip = len(name) == len(option) > 3 and (changed == 1 or sorted(name) == sorted(option))
    return is_slip or difflib.SequenceMatcher(None, name, option).ratio() >= 0.8


def _suits(option: str, cell: str) -> bool:
    """Whether a cell could be that option's value; a `time` of 14:30 names no file of `times`."""
    if not cell or option not in Reading.model_fields:
        return bool(cell)
    if option in ("trials", "frames", "match"):
        return cell.lower() == "aligned" or bool(re.search(r"[^\W\d]", cell) and len(cell) > 5)
    if option in ("times", "positions", "onset", "variable") and not re.search(r"[^\W\d]", cell):
        return False
    try:
        Reading.check({option: cell})
    except InputError:
        return False
    return True
