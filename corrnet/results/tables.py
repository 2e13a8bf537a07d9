"""The small tables that pass between steps, and their lossless storage."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.output import write_text
from corrnet.io.tables.table import read_text

FORMAT_VERSION = 1
EXPORTS = ("tests", "mice", "exclusions", "verdicts", "comparisons", "quality", "drift")  # as CSV
Tables = dict[str, pd.DataFrame]

# How the statistics of a PairTable are named in tables: (statistic, bin), or one row a bin.
_OVERALL = {
    "mean_prediction_index": ("prediction_index", "all"),
    "stability_slope": ("stability_slope", "all"),
    "nonnegative_stability_slope": ("stability_slope", "non-negative"),
}
_BY_BIN = {"spearman": "stability_spearman"}
OVERALL_BINS = ("all", "non-negative")


def by_bin(statistics: dict[str, np.ndarray], bins: list[str]) -> Iterator[tuple[str, str, Any]]:
    """The (statistic, bin, value or replicates) of each entry in a PairTable's result."""
    for name, values in statistics.items():
        if name in _OVERALL:
            yield *_OVERALL[name], values[()]
        else:
            for label, column in zip(bins, values.T, strict=True):
                yield _BY_BIN.get(name, name), label, column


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
    columns = {name: table.to_dict("list") for name, table in tables.items()}
    content = {"format_version": FORMAT_VERSION, "tables": columns}
    write_text(json.dumps(content, default=lambda array: array.tolist()), path)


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
