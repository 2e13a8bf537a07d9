"""The inferred sheet and the account of it, with `?` wherever the user has to decide."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from corrnet.errors import InputError
from corrnet.io.deposit.inventory import Inventory, take_inventory
from corrnet.io.deposit.layout import OPEN, Candidate, Row, infer
from corrnet.io.deposit.unpack import unpack
from corrnet.io.output import checksum, write_csv, write_text
from corrnet.io.recording import ranges
from corrnet.io.tables.headers import read_table
from corrnet.settings import Deposit, Reading

MAX_OPTIONS = 12
BLANK = dict.fromkeys(("mouse", "field", "path", "variable", "axes", "days"), OPEN)
HELP = {
    "mouse": "the mouse, which the names do not settle",
    "path": "the file",
    "variable": "the array of responses",
    "axes": "the array's axes in order, from day, neuron, stimulus, trial and time",
    "day": "the day of the recording; rows of one field share its `field`",
    "days": "the days along the day axis, such as `1 3 5 7`",
    "match": "`aligned` if rows are the same cells on every day, or else a match table",
    "stimulus": "the array that names each trial's stimulus",
    "window": "the first sample of the response and the one after its last, from 0, such as `2 4`",
}


class Draft(NamedTuple):
    """What was found, and what keeps the sheet from being used."""

    findings: list[str]
    problems: list[str]


def write_draft(
    inventory: Inventory, candidates: Sequence[Candidate], sheet: Path, layout: Path
) -> Draft:
    """Write the sheet, one more for each of several readings, and the layout with the listing."""
    _write_sheet(_common_rows(candidates), inventory.root, sheet)
    problems = list(dict.fromkeys(misfit for each in candidates for misfit in each.misfits))[:10]
    if not candidates:
        findings = ["No family of arrays has the expected sizes."]
    elif len(candidates) == 1:
        verdict = "No reading fits. The closest is" if problems else "One reading fits:"
        findings = [f"{verdict} {candidates[0]}.", *candidates[0].notes]
    else:
        findings = [
            f"{len(candidates)} readings {'come equally close' if problems else 'fit'}. Copy the "
            f"right one over {sheet.name}, or fill that in:"
        ]
        for number, candidate in enumerate(candidates[:MAX_OPTIONS], 1):
            option = sheet.with_suffix(f".option{number}.csv")
            _write_sheet(candidate.rows, inventory.root, option)
            findings.append(f"  {option.name}: {candidate}")
    problems += open_cells(sheet)
    summary = [*findings, *(f"{sheet.name}: {problem}" for problem in problems)]
    write_text("\n".join([*summary, "", f"In {inventory.root}:", *inventory.lines(), ""]), layout)
    return Draft(findings, problems)


def open_cells(sheet: Path) -> Iterator[str]:
    """For each column that still has a `?`, its lines and what belongs there."""
    table = read_table(sheet, ("mouse", "field", "path"))
    for column in table:
        if len(lines := table.index[table[column] == OPEN].to_numpy()):
            meaning = HELP.get(column, "its value, or nothing if it does not apply")
            where = f"line{'s' * (len(lines) > 1)} {', '.join(ranges(lines))}"
            yield f"on {where}, replace the `?` under `{column}` with {meaning}."


def _common_rows(candidates: Sequence[Candidate]) -> list[Row]:
    """The cells on which all readings agree."""
    if len({len(each.rows) for each in candidates}) != 1:
        return [BLANK]
    rows = []
    for versions in zip(*(each.rows for each in candidates), strict=True):
        cells = {name: {row.get(name, "") for row in versions} for one in versions for name in one}
        rows.append({name: each.pop() if len(each) == 1 else OPEN for name, each in cells.items()})
    return rows


def _write_sheet(rows: Sequence[Row], root: Path, sheet: Path) -> None:
    root, folder = root.resolve(), sheet.parent.resolve()
    # Files that were unpacked beside the sheet can move with it.
    base = root.relative_to(folder) if root.is_relative_to(folder) else root
    paths = [OPEN if row["path"] == OPEN else (base / row["path"]).as_posix() for row in rows]
    write_csv(pd.DataFrame(rows).assign(path=paths), sheet)


def inspect(path: Path, output: Path, expected: Deposit, options: Reading) -> str:
    """Write `fields.csv` and `layout.txt` into `output`, and return what to tell the user.

    If those names are taken, the files are numbered. A zip is unpacked into `output`, once.
    """
    if not path.exists() and not path.is_symlink():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    try:
        if path.suffix.lower() == ".zip" and path.is_file():
            archive, path = path, output / f"files-{checksum([path])[:12]}"
            if not path.exists():
                unpack(archive, path)
        inventory = take_inventory(path)
        sheet, layout = _free_names(output)
        draft = write_draft(inventory, infer(inventory, expected, options), sheet, layout)
    except OSError as error:
        raise InputError(f"{error}. Check the path, or choose another --output.") from None
    lines = [*inventory.lines(), "", *draft.findings]
    lines += [f"{sheet}: {problem}" for problem in draft.problems]
    if draft.problems and not (expected.days and expected.n_stimuli and expected.n_trials):
        lines.append("With --days, --stimuli and --trials, more can be inferred.")
    return "\n".join([*lines, f"Wrote {sheet} and {layout}."])


def _free_names(folder: Path) -> tuple[Path, Path]:
    taken = {path.name.partition(".")[0].lower() for path in folder.glob("*.*")}
    endings = ("" if number == 1 else f"-{number}" for number in count(1))
    ending = next(each for each in endings if not taken & {f"fields{each}", f"layout{each}"})
    return folder / f"fields{ending}.csv", folder / f"layout{ending}.txt"
