"""Settings as users type them."""

from pathlib import Path
from typing import Any

import yaml

from corrnet.errors import InputError
from corrnet.io.tables.table import read_text
from corrnet.settings import Settings


def read_settings(path: Path) -> dict[str, Any]:
    """The checked options of a YAML file."""
    try:
        options = yaml.safe_load(read_text(path)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML. {error}") from None
    if not isinstance(options, dict):
        raise InputError(f"{path}: found {str(options)[:60]!r}; expected lines such as `seed: 1`.")
    Settings.check(options, str(path))
    return options
