"""The readings of an inventory that fit. Where there are two, neither is chosen."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from itertools import permutations, zip_longest

from corrnet.io.deposit.inventory import Array, Inventory
from corrnet.settings import Deposit, Reading

Axes = tuple[str, ...]
NAMES = ("day", "neuron", "stimulus", "trial", "time")
# From the surest to the least sure.
DAY_PATTERNS = (r"days?", r"(?<![a-z])(?:session|sess?)", r"(?<![a-z])d")
MOUSE = r"(?:mouse|mice|animal|subject|sub)s?(?:_?(?:id|name|number))?"
FIELD = r"(?:field|fov|f|plane|site|region|area)s?"
OPEN = "?"  # a cell that the user has to fill in
Row = dict[str, str]
Files = Mapping[str, Sequence[Array]]


@cache
def possible_axes(sizes: tuple[int, ...], expected: Deposit) -> frozenset[Axes]:
    """Every order of axes that an array of these sizes could have.

    Examples
    --------
    >>> expected = Deposit(days=(1, 3, 5, 7), n_stimuli=34, n_trials=20)
    >>> set(possible_axes((212, 34, 20), expected))
    {('neuron', 'stimulus', 'trial')}
    >>> len(possible_axes((20, 34, 20), expected))
    2
    """
    found = set()
    for axes in permutations(NAMES, len(sizes)) if all(sizes) else ():
        # With no stimulus axis, the trials of all stimuli lie along one.
        n_trials = expected.n_trials
        if n_trials and "stimulus" not in axes:
            n_trials *= expected.n_stimuli or 0
        wanted = {"day": len(expected.days), "stimulus": expected.n_stimuli, "trial": n_trials}
        if {"neuron", "trial"} <= set(axes) and all(
            size == (wanted.get(name) or size) for name, size in zip(axes, sizes, strict=True)
        ):
            found.add(axes)
    return frozenset(found)


def shared_axes(shapes: Sequence[tuple[int, ...]], expected: Deposit) -> list[Axes]:
    """The orders that suit all these arrays, which differ only in their neurons and trials."""
    shared = frozenset.intersection(*(possible_axes(sizes, expected) for sizes in shapes))
    return sorted(
        axes
        for axes in shared
        if all(
            name in ("neuron", "trial") or len({sizes[index] for sizes in shapes}) == 1
            for index, name in enumerate(axes)
        )
    )


def template(name: str) -> str:
    """A name without its numbers.

    Examples
    --------
    >>> template("mouse12/fov3.dff")
    'mouse#/fov#.dff'
    """
    return re.sub(r"\d+", "#", name)


def split_days(
    addresses: Sequence[str], expected: Sequence[float]
) -> tuple[list[float | None], list[str]] | None:
    """Each address's day and the address without it, if all name one.

    Consecutive numbers count sessions, and so stand for the `expected` days in order. A session
    whose day nothing tells is None.
    """
    for word in DAY_PATTERNS:
        pattern = re.compile(word + r"[ _{-]?(\d+)\}?", re.IGNORECASE)
        found = [{int(number) for number in pattern.findall(each)} for each in addresses]
        if any(len(numbers) != 1 for numbers in found):
            continue
        numbers = [each.pop() for each in found]
        distinct, rests = sorted(set(numbers)), [pattern.sub("", each) for each in addresses]
        if len(set(rests)) == len(rests) and word != DAY_PATTERNS[0]:
            continue  # no field comes back, so `D7` is more likely a mouse
        if distinct in (list(range(len(expected))), list(range(1, len(expected) + 1))):
            return [expected[distinct.index(number)] for number in numbers], rests
        known = word != DAY_PATTERNS[1] or distinct == list(expected)
        return [number if known else None for number in numbers], rests
    return None


def find_mice(
    addresses: Sequence[str], stated: Sequence[str], n_mice: int | None
) -> list[str] | None:
    """Each address's mouse, if exactly one way to group them fits.

    Parameters
    ----------
    addresses
        Without their days.
    stated
        The mouse that a variable beside each array names, or empty text.
    n_mice
        If it is known, a part of the names with that many values needs no word such as `mouse`.
    """
    named, unnamed = [list(stated)] if all(stated) else [], []
    columns = _columns(addresses)
    for index, column in enumerate(columns):
        # Mouse 4 of cage 6 is not mouse 4 of cage 7, so what comes before may be part of the name.
        ways = [list(column), _join(_varying(columns[: index + 1]) or [column])]
        varies = len(set(column)) > 1
        if _all_match(rf"{MOUSE}\d\w*", column) or (varies and _all_match(r"m\d\w*", column)):
            named += ways
        elif varies and n_mice and all(column) and not _all_match(rf"{FIELD}\d\w*", column):
            unnamed += ways
    # A named grouping of the wrong size is kept, so that the totals can say what is wrong.
    fitting = [way for way in named or unnamed if len(set(way)) == n_mice] or named
    groupings = {tuple(map(way.index, way)) for way in fitting}
    return fitting[0] if len(groupings) == 1 else None


def field_names(addresses: Sequence[str], mice: Sequence[str] | None) -> list[str]:
    """Short names that tell apart the fields of a mouse, or all fields if mice are unknown."""
    columns = [each for each in _varying(_columns(addresses)) if list(each) != mice]
    names = [name or "field" for name in _join(columns)] or ["field"] * len(addresses)
    if len(set(zip(mice or names, names, strict=True))) == len(set(addresses)):
        return names
    return list(addresses)  # they differ only in punctuation


def _columns(addresses: Sequence[str]) -> list[tuple[str, ...]]:
    """The first word of every address, the second, and so on."""
    words = []
    for address in addresses:
        text = re.sub(rf"(?i)(?<![a-z])({MOUSE}|{FIELD}|m)[ _{{-](?=\d)", r"\1", address)
        words.append(re.findall(r"[^\W_]+", re.sub(r"(?<=\d)(?=[A-Za-z]+\d)", " ", text)))
    return list(zip_longest(*words, fillvalue=""))


def _varying(columns: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [column for column in dict.fromkeys(columns) if len(set(column)) > 1]


def _join(columns: list[tuple[str, ...]]) -> list[str]:
    return ["_".join(filter(None, words)) for words in zip(*columns, strict=True)]


def _all_match(pattern: str, column: Sequence[str]) -> bool:
    return all(re.fullmatch(pattern, word, re.IGNORECASE) for word in column)


@dataclass
class Candidate:
    """A possible sheet."""

    arrays: list[Array]
    axes: Axes
    rows: list[Row]
    totals: dict[str, int] = field(default_factory=dict)
    misfits: list[str] = field(default_factory=list)  # where it contradicts what is expected
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        first = self.arrays[0]
        totals = ", ".join(f"{count:,} {name}" for name, count in self.totals.items())
        return (
            f"{len(self.arrays)} arrays like {first.variable!r} {first.shape} in {first.file!r}, "
            f"with the axes `{' '.join(self.axes)}`: {totals}"
        )

    def fill(self, column: str, cells: str | Sequence[str]) -> None:
        """Set a column, to one text or to one for each row."""
        for index, row in enumerate(self.rows):
            row[column] = cells if isinstance(cells, str) else cells[index]


def wrong_totals(totals: Mapping[str, int], expected: Deposit) -> Iterator[str]:
    """The counts of mice, fields, neurons, stimuli or trials that differ from the expected ones."""
    for name, count in totals.items():
        if (wanted := getattr(expected, f"n_{name}")) and count != wanted:
            yield f"found {count:,} {name}, and `deposit.n_{name}` is {wanted:,}."


def build_candidate(
    arrays: list[Array], axes: Axes, files: Files, expected: Deposit, options: Reading
) -> Candidate | None:
    """The sheet that reads `arrays` with these axes, or None if that makes no sense."""
    rows = [
        {"mouse": OPEN, "field": "", "path": a.file, "variable": a.variable, "axes": " ".join(axes)}
        for a in arrays
    ]
    candidate = Candidate(arrays, axes, rows)
    addresses = [array.address for array in arrays]
    if named := split_days(addresses, expected.days):
        if "day" in axes:
            return None
        addresses = named[1]
        _named_days(candidate, named[0], addresses, expected)
    elif "day" in axes:
        candidate.fill("days", " ".join(f"{day:g}" for day in expected.days) or OPEN)
        candidate.notes.append("The day axis is taken to be in the order of the days.")
    else:
        candidate.fill("day", OPEN)
        candidate.fill("match", OPEN)
        candidate.misfits.append("neither the names nor an axis give the days.")

    mice = find_mice(addresses, [_stated_mouse(array, files) for array in arrays], expected.n_mice)
    candidate.fill("field", field_names(addresses, mice))
    if mice:
        candidate.fill("mouse", mice)
        candidate.totals["mice"] = len(set(mice))
    counts = [array.sizes[axes.index("neuron")] for array in arrays]
    neurons = dict(zip(addresses, counts, strict=True))
    candidate.totals |= {"fields": len(neurons), "neurons": sum(neurons.values())}
    candidate.misfits += wrong_totals(candidate.totals, expected)
    if len(set(zip(addresses, counts, strict=True))) > len(neurons):
        candidate.fill("match", OPEN)
        candidate.misfits.append("a field's number of neurons differs between days.")

    if "stimulus" not in axes and not (options.stimulus or options.trials):
        labels = [_labels(array, axes, files, expected) for array in arrays]
        if not any(labels) and not (expected.n_stimuli and expected.n_trials):
            return None  # or every matrix would be a candidate
        candidate.fill("stimulus", [each[0] if len(each) == 1 else OPEN for each in labels])
    if "time" in axes and not options.window:
        candidate.fill("window", OPEN)
        candidate.fill("window_unit", options.window_unit or "frames")
        candidate.fill("baseline", "")
    return candidate


def _named_days(
    candidate: Candidate, days: list[float | None], addresses: list[str], expected: Deposit
) -> None:
    candidate.fill("day", [OPEN if day is None else f"{day:g}" for day in days])
    candidate.fill("match", "aligned")
    candidate.notes.append(
        "Days come from the names; consecutive numbers stand for the expected days in order. A "
        "field's arrays are taken to have the same cells in the same order on every day."
    )
    by_field: dict[str, list[float | None]] = {}
    for address, day in zip(addresses, days, strict=True):
        by_field.setdefault(address, []).append(day)
    for address, own in by_field.items():
        if expected.days and (len(own) != len(expected.days) or set(own) != set(expected.days)):
            candidate.misfits.append(f"{address!r} does not have the days of `deposit.days`.")
            break


def _beside(array: Array, files: Files) -> Iterator[Array]:
    """The arrays of its file that belong to it: `m1.labels` to `m1.f2.dff`, `b{3}` to `a{3}`."""
    numbers = re.findall(r"\d+", array.variable)
    for other in files[array.file]:
        group = other.variable[: other.variable.rfind(".") + 1]
        if other is not array and array.variable.startswith(group):
            own = re.findall(r"\d+", other.variable)
            if own == numbers[: len(own)]:
                yield other


def _stated_mouse(array: Array, files: Files) -> str:
    values = {
        other.value
        for other in _beside(array, files)
        if re.fullmatch(rf"(.*\.)?{MOUSE}(\{{#\}})*", template(other.variable), re.IGNORECASE)
    }
    return values.pop() if len(values) == 1 else ""


def _labels(array: Array, axes: Axes, files: Files, expected: Deposit) -> list[str]:
    """The variables that could name each trial's stimulus."""
    sizes = dict(zip(axes, array.sizes, strict=True))
    shapes = (sizes["trial"],), tuple(sizes[name] for name in axes if name in ("day", "trial"))
    return [
        other.variable
        for other in _beside(array, files)
        if other.sizes in shapes
        and 2 <= other.n_distinct <= sizes["trial"] / 2
        and other.n_distinct == (expected.n_stimuli or other.n_distinct)
    ]


def infer(inventory: Inventory, expected: Deposit, options: Reading) -> list[Candidate]:
    """Every reading that fits, or else those that come closest, with their `misfits`.

    The `variable`, `axes`, `stimulus` and `window` of `options` settle what sizes cannot.
    """
    # Only small arrays can be labels or names, and a file may hold thousands of others.
    small = _group((array for array in inventory.arrays if array.n_distinct), lambda a: a.file)
    files = {array.file: small.get(array.file, []) for array in inventory.arrays}
    usable: list[Array] = []
    unusable: list[Array] = []
    for array in inventory.arrays:
        if array.dtype.kind in "fiub" and _is_wanted(array, options.variable):
            (usable if possible_axes(array.sizes, expected) else unusable).append(array)
    strays = _group(unusable, lambda array: template(array.address))
    candidates = []
    for family in _families(usable, counted=bool(expected.n_fields or expected.n_neurons)):
        templates = dict.fromkeys(template(array.address) for array in family)
        left_out = [array for name in templates for array in strays.get(name, [])]
        for axes in shared_axes([array.sizes for array in family], expected):
            if axes != (options.axes or axes):
                continue
            if candidate := build_candidate(family, axes, files, expected, options):
                candidates.append(candidate)
                if left_out:
                    candidate.misfits.append(
                        f"{len(left_out)} arrays are named alike but have other sizes, such as "
                        f"{left_out[0].address!r} {left_out[0].shape}."
                    )
    fitting = [each for each in candidates if not each.misfits]
    if not fitting:
        best = min(map(_distance, candidates), default=None)
        return [each for each in candidates if _distance(each) == best]
    # One mouse's folder is no rival to the family of all mice.
    members = [set(each.arrays) for each in fitting]
    return [
        each
        for each, own in zip(fitting, members, strict=True)
        if not any(own < other for other in members)
    ]


def _distance(candidate: Candidate) -> tuple[int, int]:
    return len(candidate.misfits), -len(candidate.arrays)


def _is_wanted(array: Array, variable: str | None) -> bool:
    name = (variable or "*").strip("/").replace("/", ".")
    # A cell's members, `dff{1}` and so on, go by its name as well.
    names = array.variable, re.sub(r"\{\d+\}", "", array.variable)
    return any(fnmatchcase(f".{each}", f"*.{name}") for each in names)


def _families(arrays: list[Array], counted: bool) -> list[list[Array]]:
    """Arrays that could be the same quantity in different fields, by ever looser likeness."""
    keys: list[Callable[[Array], Hashable]] = [
        lambda array: template(array.address),
        lambda array: (template(array.variable.rpartition(".")[2]), len(array.sizes)),
    ]
    if counted:  # mice may have names, not numbers; only the totals can vouch for these
        keys += [
            lambda array: (re.split(r"[_. /-]", template(array.address))[-1], len(array.sizes)),
            lambda array: (template(array.address).partition("/")[0], len(array.sizes)),
            lambda array: len(array.sizes),
        ]
    families = {tuple(family): None for key in keys for family in _group(arrays, key).values()}
    return [list(family) for family in families if counted or not _has_twins(family)]


def _has_twins(family: Iterable[Array]) -> bool:
    """Whether two parts have the same shapes throughout, as `raw/` and `smoothed/` would."""
    parts = _group(family, lambda array: template(array.address)).values()
    return len({tuple(array.shape for array in part) for part in parts}) < len(parts)


def _group(
    arrays: Iterable[Array], key: Callable[[Array], Hashable]
) -> dict[Hashable, list[Array]]:
    groups: dict[Hashable, list[Array]] = {}
    for array in arrays:
        groups.setdefault(key(array), []).append(array)
    return groups
