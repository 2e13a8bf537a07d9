"""The small tables that pass between steps, and their lossless storage."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from corrnet.errors import InputError
from corrnet.io.output import write_text
from corrnet.io.tables.text import read_text

FORMAT_VERSION = 1
Tables = dict[str, pd.DataFrame]


def combine(parts: Iterable[Tables]) -> Tables:
    """Stack the tables of the same name."""
    named: dict[str, list[pd.DataFrame]] = {}
    for part in parts:
        for name, table in part.items():
            named.setdefault(name, []).append(table)
    return {
        name: pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
        for name, tables in named.items()
    }


def write_tables(tables: Tables, path: Path) -> None:
    """Store tables as JSON, which unlike CSV keeps an id such as `007` or `NA` as text."""
    columns = {  # several times faster than `to_dict`, which takes one value at a time
        name: {label: column.to_numpy(object).tolist() for label, column in table.items()}
        for name, table in tables.items()
    }
    content = {"format_version": FORMAT_VERSION, "tables": columns}
    write_text(json.dumps(content, default=lambda x: None if x is pd.NA else x.tolist()), path)


def read_tables(path: Path) -> Tables:
    """Read what `write_tables` stored."""
    try:
        content = json.loads(read_text(path, limit=2**33))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: is damaged ({error}). Delete it and run again.") from None
    check_version(content.get("format_version"), path)
    return {name: pd.DataFrame(columns) for name, columns in content["tables"].items()}


def check_version(version: object, path: Path) -> None:
    """Refuse a stored result that this release cannot know."""
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: found format version {version}; expected {FORMAT_VERSION}. "
            "If corrnet wrote it, upgrade corrnet."
        )
