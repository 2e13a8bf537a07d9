"""A finished analysis, which saves and loads."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from corrnet.analysis.fields import as_matrices, open_stored, stored_name, write_mouse
from corrnet.analysis.periods import period_names
from corrnet.analysis.tables import EXPORTS, Tables, read_tables, write_tables
from corrnet.io.output import file_name, write_csv, write_text
from corrnet.io.tables.table import read_text
from corrnet.settings import Settings
from corrnet.stats.prediction import DIRECTIONS


@dataclass(frozen=True, repr=False)
class Analysis:
    """The results of `corrnet.analyze`.

    Attributes
    ----------
    tables
        Every table by name, including those behind the figures.
    provenance
        Settings, seed, versions, input checksums, and how each field and day was read.
    """

    tables: Tables
    provenance: dict[str, Any]
    stored: Callable[[str, str], xr.Dataset]

    @property
    def tests(self) -> pd.DataFrame:
        """Every test, as in `tests.csv`."""
        return self.tables["tests"]

    @property
    def mice(self) -> pd.DataFrame:
        """Each mouse's values, as in `mice.csv`."""
        return self.tables["mice"]

    @property
    def exclusions(self) -> pd.DataFrame:
        """What was left out and why, as in `exclusions.csv`."""
        return self.tables["exclusions"]

    @property
    def verdicts(self) -> dict[str, str]:
        """Each direction's verdict for the first period; `tables["verdicts"]` has every one."""
        table = self.tables["verdicts"]
        rows = table[(table["group"] == "all") & (table["control"] == "none")]
        first = rows[rows["period"] == period_names(self.settings)[0]]
        found = dict(zip(first["direction"], first["verdict"], strict=True))
        return {direction: found.get(direction, "undetermined") for direction in DIRECTIONS}

    @property
    def settings(self) -> Settings:
        """The settings that were used, with `center` resolved."""
        # Results from before this setting existed kept every cell.
        return Settings.check({"duplicate_threshold": None} | self.provenance["settings"])

    @property
    def simulated(self) -> bool:
        """Whether any field is simulated."""
        return bool(self.tables["fields"]["simulated"].any())

    def correlations(self, mouse: str, field: str) -> xr.Dataset:
        """One field's `signal` and `noise` matrices, (day, neuron_i, neuron_j)."""
        with self.stored(mouse, field) as stored:
            return as_matrices(stored)

    def save(self, folder: str | Path) -> None:
        """Write the tables and correlations, as the workflow does."""
        for mouse, names in self.tables["fields"].groupby("mouse")["field"]:
            fields = (self.stored(mouse, name) for name in names)
            write_mouse(fields, Path(folder, "correlations", file_name(mouse)))
        self.save_tables(Path(folder))

    def save_tables(self, folder: Path) -> None:
        """Write everything but the correlations."""
        for name in EXPORTS:
            write_csv(self.tables[name], folder / f"{name}.csv")
        write_text(json.dumps(self.provenance, indent=2) + "\n", folder / "provenance.json")
        write_tables(self.tables, folder / "analysis.json")

    @classmethod
    def load(cls, folder: str | Path) -> "Analysis":
        """Open a results folder; correlations are read when they are asked for."""
        root = Path(folder).resolve()
        tables = read_tables(root / "analysis.json")
        return cls(tables, json.loads(read_text(root / "provenance.json")), reader(root))

    def __repr__(self) -> str:
        return f"Analysis(fields={len(self.tables['fields'])}, tests={len(self.tests)})"


def reader(folder: Path) -> Callable[[str, str], xr.Dataset]:
    """A function that opens the stored correlations of a mouse and field in a results folder."""
    return partial(_open_field, folder / "correlations")  # unlike a lambda, it can be pickled


def _open_field(folder: Path, mouse: str, field: str) -> xr.Dataset:
    return open_stored(folder / stored_name(mouse, field))
