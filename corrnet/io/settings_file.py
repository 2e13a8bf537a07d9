"""Settings as users type them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from corrnet.errors import InputError, refuse
from corrnet.io.output import write_text
from corrnet.io.tables.text import read_text
from corrnet.settings import BUILT_IN_MODELS, Settings

Options = dict[str, Any]

# What `corrnet init` writes.
SHEET = """\
mouse,field,day,path,trials,match
mouse1,field1,1,mouse1/day1/suite2p,mouse1/day1/trials.csv,mouse1/track2p
mouse1,field1,3,mouse1/day3/suite2p,mouse1/day3/trials.csv,mouse1/track2p
"""
SETTINGS = """\
# Check with: corrnet check
# Run with:   corrnet run
fields: fields.csv
name: mine

# Each trials.csv has the columns `stimulus` and `start_seconds`.
# A column of the sheet with one of these names overrides it for that row.
reading:
  # rate: 30             # frames a second; there is no default
  # window: [0, 1]       # the response, in seconds from onset
  # baseline: [-1, 0]    # subtracted from it
  window_unit: seconds
  dff: false             # true also divides by the baseline
  # variable: spks       # in place of F less its neuropil
  # covariates: [running]
  # stimulus_bins: 20    # for a track or movie: give the sheet `frames` in place of `trials`,
  # stimulus_range: [0, 200]  # a table with each frame's `position` or `movie_frame`
  # match_base: 0        # for a plain match table: whether it counts ROIs from 0 or 1,
  # match_among: all     # and among all of them or only those `accepted` as cells

# periods:
#   before: [1, 3]
#   after: [5, 7]
"""


class _AsTyped(yaml.SafeLoader):
    """Reads every value but null as text, for `Settings` to convert: YAML would make `010` an 8."""

    yaml_implicit_resolvers: ClassVar[dict] = {  # type: ignore[misc]
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, lines = super().compose_mapping_node(anchor), dict[str, int]()
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                where = f"line {line}" if lines[name] == line else f"lines {lines[name]} and {line}"
                raise InputError(f"`{name}` is given twice, on {where}. Merge them, or delete one.")
            lines[name] = line
        return node


def read_settings(*paths: Path, overrides: Mapping[str, Any] | None = None) -> Options:
    """The checked options of YAML files; a later file, and last `overrides`, takes precedence."""
    options: Options = {}
    for path in paths:
        text = read_text(path)
        # JSON is YAML too, but for its tabs.
        own = _parse(text.expandtabs() if text.startswith("{") else text, path) or {}
        if not isinstance(own, dict):
            raise InputError(f"{path}: found {str(own)[:60]!r}; expected lines such as `seed: 1`.")
        options = _merged(options, _with_paths_from(path, own))
    options = _merged(options, overrides or {})
    Settings.check(options, str(paths[0]) if len(paths) == 1 and not overrides else "settings")
    return options


def command_line_settings(entries: Iterable[str]) -> Options:
    """The options of `--config name=value ...`, read as those of a file are."""
    options: Options = {}
    for name, _, text in (entry.partition("=") for entry in entries):
        if name in options:
            raise InputError(f"--config: `{name}` is given twice. Merge them, or delete one.")
        text = text.strip("'\"")  # as Snakemake does
        is_nested = (text.startswith(("[", "{")) or ": " in text) and name != "fields"  # a path
        is_yaml = is_nested or text in ("", "null", "~")
        options[name] = _parse(text, f"--config {name}") if is_yaml else text
    return options


def beside(settings_file: Path, name: str) -> str:
    """A path that a settings file names: from its folder, unless only the current one has it."""
    folder, path = settings_file.absolute().parent, Path(name).expanduser()
    if folder.samefile(".") or (path.exists() and not (folder / path).exists()):
        return name
    return str(folder.resolve() / path)


def _parse(text: str, source: object) -> Any:
    try:
        return yaml.load(text, _AsTyped)
    except yaml.YAMLError as error:
        raise InputError(f"{source}: is not valid YAML. {error}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _merged(options: Options, later: Mapping[str, Any]) -> Options:
    merged = dict(options)
    for name, value in later.items():
        both = isinstance(value, Mapping) and isinstance(options.get(name), dict)
        merged[name] = _merged(options[name], value) if both else value
    return merged


def _with_paths_from(path: Path, options: Options) -> Options:
    def model(name: Any) -> Any:
        if not isinstance(name, str) or name in BUILT_IN_MODELS or ":" not in name:
            return name
        file, _, inside = name.rpartition(":")
        return f"{beside(path, file)}:{inside}"

    for block, key in (options, "fields"), (options.get("deposit"), "path"):
        if isinstance(block, dict) and isinstance(block.get(key), str):
            block[key] = beside(path, block[key])
    if models := options.get("models"):
        options["models"] = list(map(model, models)) if isinstance(models, list) else model(models)
    return options


def write_starter(folder: Path) -> list[Path]:
    """Write `fields.csv` and `config.yaml`, unless either is there."""
    files = {folder / "fields.csv": SHEET, folder / "config.yaml": SETTINGS}
    refuse(
        folder,
        (
            f"already has {path.name}; move it, or choose another folder."
            for path in files
            if path.exists()
        ),
    )
    for path, text in files.items():
        write_text(text, path)
    return list(files)
