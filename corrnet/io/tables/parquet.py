"""Parquet tables."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrnet.errors import InputError, reading
from corrnet.io.tables.cells import Cells, Grid

MAX_CELLS = 2**28
HEAD_CELLS = 2**15


def parquet_table(path: Path, *, only_head: bool = False) -> pd.DataFrame:
    """The columns under the file's own names; an index that is more than a count comes first."""
    from pyarrow import parquet  # slow to import

    with reading(path), parquet.ParquetFile(path) as file:
        n_rows, n_columns = file.metadata.num_rows, file.metadata.num_columns
        if n_rows * n_columns > MAX_CELLS:
            raise InputError(
                f"{path}: has {n_rows:,} rows and {n_columns:,} columns; the limit is "
                f"{MAX_CELLS:,} cells. Split it."
            )
        if only_head and n_rows:
            table = next(file.iter_batches(min(max(HEAD_CELLS // n_columns, 8), 99))).to_pandas()
            saved = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            for each in saved:  # a range is saved as its ends, which fit only the whole table
                if isinstance(each, dict):
                    whole = pd.RangeIndex(each["start"], each["stop"], each["step"])
                    table.index = whole[: len(table)].rename(each["name"])
        else:
            table = file.read().to_pandas()
    index = table.index
    if any(index.names) or not (isinstance(index, pd.RangeIndex) and index.start == 0):
        names = ["" if name is None else name for name in index.names]
        repeated = [name for name in names if name in table.columns]
        levels = index.to_frame(index=False).set_axis(names, axis=1).drop(columns=repeated)
        table = pd.concat([levels, table.reset_index(drop=True)], axis=1)
    return table.set_axis([str(name).strip() for name in table.columns], axis=1)


def parquet_grid(path: Path) -> Grid:
    """The names of the columns as line 0, and then the rows."""
    first = parquet_table(path, only_head=True)
    rows = [list(first), *(list(map(_cell, row)) for row in first.to_numpy(object))]
    head = [(line, cells) for line, cells in enumerate(rows) if any(cells)]
    return Grid(path, head, lambda: _cells(parquet_table(path), path), n_titles=1)


def plain_column(column: pd.Series) -> pd.Series:
    """A column with dates as text and durations as seconds."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind != "M":
        return column
    codes, dates = pd.factorize(column)
    texts = pd.Index([str(date).removesuffix(" 00:00:00") for date in dates])
    return pd.Series(pd.Categorical.from_codes(codes, texts), column.index)


def _cells(table: pd.DataFrame, path: Path) -> Cells:
    with reading(path):
        parts = [
            part
            for name, column in table.items()
            for part in (pa.array([name], pa.large_string()), _text(plain_column(column)))
        ]
    return Cells.of_columns(pa.concat_arrays(parts), table.shape[1], first_line=0)


def _text(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float if column.dtype.kind == "f" or column.hasnans else None)
        return pc.cast(pa.array(values), pa.large_string())
    return pa.array(map(_cell, column), pa.large_string())


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, pd.Timedelta):
        value = value.total_seconds()
    text = str(value).strip().removesuffix(" 00:00:00")
    return text.removesuffix(".0") if isinstance(value, float) else text
