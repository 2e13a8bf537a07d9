"""Finding an array by what a user calls it."""

import fnmatch
from pathlib import Path

from corrnet.errors import InputError
from corrnet.io.containers.files import is_matlab, objects_advice
from corrnet.io.containers.stored import StoredArray
from corrnet.io.labels import natural_key


def pick(
    arrays: dict[str, StoredArray], name: str | None, path: Path, option: str = "variable"
) -> StoredArray:
    """The array of this name, or end of a name; without a name, the only one that could be data."""
    found = full_name(arrays, name, path, option)
    if found in arrays:
        return arrays[found]
    parts = [arrays[each] for each in sorted(fnmatch.filter(arrays, found), key=natural_key)]
    if len(shapes := {part.shape for part in parts}) > 1:
        raise InputError(f"{path}: the arrays `{name}` differ in shape: {sorted(shapes)}.")
    return StoredArray.stacked(parts, (len(parts), *parts[0].shape))


def full_name(
    arrays: dict[str, StoredArray], name: str | None, path: Path, option: str = "variable"
) -> str:
    """The name in the file of what `pick` gives; a pattern with a `*` stays as it is."""
    wanted = name and name.strip("/").replace("/", ".")
    if wanted and "*" in wanted and fnmatch.filter(arrays, wanted):
        return wanted
    if wanted:
        names = _matching(arrays, wanted)
    else:
        names = [key for key, each in arrays.items() if sum(size > 1 for size in each.shape) > 1]
        # Suite2p's labels are a matrix too.
        names = [each for each in names if each.split(".")[-1] != "iscell"] or list(arrays)
    if len(names) == 1:
        return names[0]
    largest = sorted(names or arrays, key=lambda each: -arrays[each].size)
    found = ", ".join(f"{each} {arrays[each].shape}" for each in largest[:12]) or "no arrays"
    problem = (
        f"`{option}` is {name!r}, which names no single array"
        if name
        else "it is unclear which array to read"
    )
    objects = f" {objects_advice()}" if not (name and names) and is_matlab(path) else ""
    raise InputError(f"{path}: {problem}; found {found}. Set `{option}` to one of them.{objects}")


def _matching(arrays: dict[str, StoredArray], wanted: str) -> list[str]:
    """The closest matches: whole names before their ends, and the same letter case before any."""
    for fold in str, str.casefold:
        whole = [each for each in arrays if fold(each) == fold(wanted)]
        ends = [each for each in arrays if fold(each).endswith(fold(f".{wanted}"))]
        # `trials.angle` is the vector of the single values `trials{1}.angle` and so on.
        vectors = [each for each in ends if "{" not in each or arrays[each].size != 1]
        if names := whole or vectors or ends:
            return names
    return []
