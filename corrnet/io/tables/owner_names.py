"""How tables and their worksheets spell mice, fields and days."""

import re

import numpy as np

from corrnet.io.days import date_readings, day_number
from corrnet.io.labels import labels
from corrnet.io.recording import Owner
from corrnet.study import spelling

DAY_IN_NAME = re.compile(
    r"(?<!\d)(\d{4}[-_.]\d\d?[-_.]\d\d?|\d\d?[-.]\d\d?[-.]\d{2,4}|(19|20)\d{6})(?!\d)"
    r"|(?<![a-z])(day|d)[ _]?-?\d+(\.\d+)?|^\d+$",
    re.IGNORECASE,
)


def name_key(name: str) -> str:
    """A name without the differences of case, spaces and `7.0` for `7`."""
    return spelling(labels(np.array([name]))[0] or name)


def is_day(text: str) -> bool:
    """Whether a text is a numbered day or a date."""
    return day_number(text) is not None or bool(date_readings([text]))


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def is_slip(name: str, own: str) -> bool:
    """Whether names differ only in punctuation, or by a swapped, added or lost letter."""
    first, second = _words(name), _words(own)
    if [*filter(str.isdigit, first)] != [*filter(str.isdigit, second)]:
        return False
    short, long = sorted(("".join(first), "".join(second)), key=len)
    if short == long or sum(map(str.isalpha, long)) < 4:
        return short == long
    places = range(len(long) - 1)  # a last letter often tells two fields apart
    swapped = [long[:at] + long[at + 1] + long[at] + long[at + 2 :] for at in places]
    return short in swapped or short in [long[:at] + long[at + 1 :] for at in places]


def split_day(name: str, owner: Owner) -> tuple[str, str]:
    """A worksheet's name without its day or date, and that."""
    found = [] if roles_of(name, owner) else list(DAY_IN_NAME.finditer(name))
    if not found:
        return name, ""
    return name[: found[-1].start()] + name[found[-1].end() :], found[-1][0]


def roles_of(name: str, owner: Owner) -> set[str]:
    """Whether a name is that of the owner's mouse, of its field, or of both."""
    mouse, field = (
        [_words(f"{prefix} {own}") for prefix in ("", *prefixes)]
        for own, prefixes in ((owner.mouse, ("mouse", "animal")), (owner.field, ("field", "fov")))
    )
    words = _words(name)
    if any(words == first + second for first in mouse for second in field):
        return {"mouse", "field"}
    return {role for role, own in (("mouse", mouse), ("field", field)) if words and words in own}
