"""The sheet that lists a study's fields."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from corrnet import synthetic
from corrnet.errors import InputError, refuse
from corrnet.io.arrays import read_field
from corrnet.io.output import file_name, replacing
from corrnet.io.tables import read_table
from corrnet.study import Field, Study

COLUMNS = ("mouse", "field", "path")


def read_study(path: str | Path) -> Study:
    """Read a sheet with the columns `mouse`, `field` and `path`; fields load when they are used.

    Paths are relative to the sheet. Every cell is text, and other columns are kept.
    """
    return Study(map(from_row, read_rows(Path(path))), path)


def read_rows(path: Path) -> list[dict[str, Any]]:
    """The sheet's rows as plain values, from which `from_row` makes each field."""
    table = read_table(path, COLUMNS)
    table["file"] = [str(_locate(cell, path.parent)) for cell in table["path"]]
    refuse(path, _problems(table))
    return table.to_dict("records")


def from_row(row: dict[str, Any]) -> Field:
    """The field of one row, recorded or simulated."""
    if "file" not in row:
        return synthetic.from_row(row)
    columns = {name: cell for name, cell in row.items() if name not in ("mouse", "field", "file")}
    path = Path(row["file"])
    return Field(row["mouse"], row["field"], partial(read_field, path), path, columns)


def write_study(study: Study, folder: str | Path) -> Path:
    """Write a NetCDF file for each field and a `fields.csv` into a new folder; return the sheet."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Choose a new folder.")
    paths = [f"{file_name(mouse)}/{file_name(name)}.nc" for mouse, name in study]
    with replacing(folder) as draft:
        for field, path in zip(study.fields, paths, strict=True):
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            field.load().to_netcdf(draft / path, engine="netcdf4")
        study.sheet.assign(path=paths).to_csv(draft / "fields.csv", index=False)
    return folder / "fields.csv"


def _locate(cell: str, folder: Path) -> Path:
    return (folder / Path(cell.replace("\\", "/")).expanduser()).resolve()


def _problems(table: pd.DataFrame) -> Iterator[str]:
    first_lines: dict[str, int] = {}
    for line, row in table.iterrows():
        if empty := [name for name in COLUMNS if not row[name]]:
            yield f"line {line} has no {' or '.join(empty)}; fill it in, or delete the line."
        elif not Path(row["file"]).is_file():
            yield f"line {line} names {row['path']!r}, but there is no file {row['file']}."
        elif (first := first_lines.setdefault(row["file"], line)) != line:
            yield f"lines {first} and {line} name the same file, which would count it twice."
