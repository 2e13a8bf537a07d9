"""The readings of an inventory that fit. Where there are two, neither is chosen."""

import re
from collections.abc import Callable, Hashable, Iterable
from fnmatch import fnmatchcase

from corrnet.io.deposit.axes import possible_axes, shared_axes
from corrnet.io.deposit.candidates import Candidate, build_candidate
from corrnet.io.deposit.inventory import Array, Inventory
from corrnet.io.deposit.names import template
from corrnet.settings import Deposit, Reading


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
