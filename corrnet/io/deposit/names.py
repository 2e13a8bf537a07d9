"""What the names of folders, files and variables say about days, mice and fields."""

import re
from collections.abc import Sequence
from itertools import zip_longest

# From the surest to the least sure.
DAY_PATTERNS = (r"days?", r"(?<![a-z])(?:session|sess?)", r"(?<![a-z])d")
MOUSE = r"(?:mouse|mice|animal|subject|sub)s?(?:_?(?:id|name|number))?"
FIELD = r"(?:field|fov|f|plane|site|region|area)s?"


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
