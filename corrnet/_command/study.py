"""Which settings and sheet a command uses when it is not told."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from corrnet.errors import InputError
from corrnet.io.settings_file import Options, read_settings

STUDIES = {"fields", "deposit", "synthetic"}


class Found(NamedTuple):
    """The settings files, all options, and the sheet if it was found and not named."""

    files: list[Path]
    options: Options
    sheet: str | None


def find_study(
    given: Sequence[Path], typed: Mapping[str, Any], folder: Path = Path(), sheet: str | None = None
) -> Found:
    """Complete the files, options and sheet that were given to a command working in `folder`."""
    files = list(given) or _usual_settings({"fields": sheet} if sheet else typed, folder)
    absolute = [path.absolute() for path in files]
    with chdir(folder):
        options = read_settings(*absolute, overrides=typed)
    places = [path.parent for path in files] or [folder, Path()]
    usual = None if sheet or STUDIES & set(options) else _first("fields.csv", places)
    if usual is None:
        return Found(files, options, None)
    say(f"Using the sheet {usual}.")
    name = usual.name if usual.parent.samefile(folder) else str(usual.absolute())
    return Found(files, options | {"fields": name}, name)


def _first(name: str, folders: Sequence[Path]) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _usual_settings(typed: Mapping[str, Any], folder: Path) -> list[Path]:
    path = _first("config.yaml", [folder, Path()])
    if path is None:
        return []
    absolute = path.absolute()
    with chdir(folder):
        try:
            other = _name_different_studies(read_settings(absolute), typed)
        except InputError as error:
            raise InputError(
                f"{error}\nThat file was read because no --configfile was given. If it is not "
                "meant for corrnet, name another."
            ) from None
    if other:  # its frame rate or periods would be applied to the wrong recordings
        say(f"Not using {path}, which describes another study. To use it: --configfile {path}")
        return []
    say(f"Using the settings in {path}.")
    return [path]


def _name_different_studies(saved: Options, typed: Mapping[str, Any]) -> bool:
    first, second = ({name for name in STUDIES if each.get(name)} for each in (saved, typed))
    if first == second == {"fields"}:
        return (
            len({Path(str(each["fields"])).expanduser().resolve() for each in (saved, typed)}) > 1
        )
    return bool(first and second and first != second)


def say(text: str) -> None:
    """Tell the user something that is not the command's result."""
    print(text, file=sys.stderr, flush=True)
