"""One way to read a family of arrays, as rows of a sheet with what is open or does not fit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from corrnet.io.deposit.axes import Axes
from corrnet.io.deposit.inventory import Array
from corrnet.io.deposit.names import MOUSE, field_names, find_mice, split_days, template
from corrnet.settings import Deposit, Reading

OPEN = "?"  # a cell that the user has to fill in
Row = dict[str, str]
Files = Mapping[str, Sequence[Array]]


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
