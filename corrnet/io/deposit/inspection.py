"""`corrnet inspect`: list what is in a file, folder or zip, and draft its sheet."""

from itertools import count
from pathlib import Path

from corrnet.errors import InputError
from corrnet.io.deposit.draft import write_draft
from corrnet.io.deposit.inventory import take_inventory
from corrnet.io.deposit.layout import infer
from corrnet.io.deposit.unpack import unpack
from corrnet.io.output import checksum
from corrnet.settings import Deposit, Reading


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
