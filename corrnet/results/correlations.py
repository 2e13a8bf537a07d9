"""The correlations of one field, as they are stored: float32 upper triangles, by day."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from corrnet._kernels.pairs import MATRIX_DIMS, square
from corrnet._memory import SMALL_BYTES
from corrnet.io.netcdf import open_plain, write_netcdf
from corrnet.io.output import file_name, replacing
from corrnet.results.tables import check_version


def stored_name(mouse: str, field: str) -> Path:
    """Where a field's correlations are, under `correlations/`."""
    return Path(file_name(mouse), f"{file_name(field)}.nc")


def write_mouse(fields: Iterable[xr.Dataset], folder: Path) -> None:
    """Store one mouse's correlations as its folder."""
    with replacing(folder) as draft:
        draft.mkdir()
        for stored in fields:
            name = stored_name(stored.attrs["mouse"], stored.attrs["field"]).name
            write_netcdf(stored, draft / name)
            stored.close()  # Windows cannot replace the file that it was read from while it is open
            del stored  # before the next is made


def open_stored(path: Path) -> xr.Dataset:
    """Open a field's correlations; values are read when they are indexed, and not kept."""
    # Version 0.2.0 stored a name such as `CON` without the underscore that Windows needs.
    former = Path(*path.parts[:-2], *(part.removeprefix("_") for part in path.parts[-2:]))
    stored = open_plain(former if not path.exists() and former.exists() else path)
    check_version(stored.attrs.get("format_version"), path)
    return stored


def in_memory_if_small(stored: Sequence[xr.Dataset]) -> Sequence[xr.Dataset]:
    """Fields that will be read again and again; small reads cost far more than their size."""
    small = sum(each.nbytes for each in stored) < SMALL_BYTES
    return [each.compute() for each in stored] if small else stored


def load_correlations(path: str | Path) -> xr.Dataset:
    """Read one file of `correlations/` as square matrices, (day, neuron_i, neuron_j)."""
    with open_stored(Path(path)) as stored:
        return as_matrices(stored)


def as_matrices(stored: xr.Dataset) -> xr.Dataset:
    """Stored triangles in the form that `corrnet.correlations` gives."""
    days, ids = stored["day"].values, stored["neuron"].values
    variables = {}
    for name in stored:
        if f"{name}_diagonal" in stored:
            matrices = np.empty((len(days), len(ids), len(ids)), np.float32)
            for parts in zip(
                stored[name].values, stored[f"{name}_diagonal"].values, matrices, strict=True
            ):
                square(*parts)
            variables[name] = MATRIX_DIMS, matrices, stored.attrs
    return xr.Dataset(
        variables, dict(zip(MATRIX_DIMS, (days, ids, ids), strict=True)), stored.attrs
    )
