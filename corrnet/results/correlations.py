"""The correlations of one field, as they are stored: float32 upper triangles, by day."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from corrnet._kernels.pairs import MATRIX_DIMS, square
from corrnet._memory import SMALL_BYTES, require_memory
from corrnet.errors import InputError
from corrnet.io.netcdf import open_plain, write_netcdf
from corrnet.io.output import file_name, replacing
from corrnet.results.earlier import correlations_path
from corrnet.results.tables import check_version
from corrnet.stats.blocks import in_blocks_only, stored_block, stored_blocks
from corrnet.stats.measures import MEASURES
from corrnet.stats.one_day import pair_distances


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
    stored = open_plain(correlations_path(path))
    check_version(stored.attrs.get("format_version"), path)
    return stored


def in_memory_if_small(stored: Sequence[xr.Dataset]) -> Sequence[xr.Dataset]:
    """Fields that will be read again and again; small reads cost far more than their size."""
    stored = [in_blocks_only(each) for each in stored]
    small = sum(each.nbytes for each in stored) < SMALL_BYTES
    return [each.compute() for each in stored] if small else stored


def load_correlations(path: str | Path, block: int | None = None) -> xr.Dataset:
    """Read one file of `correlations/` as square matrices, (day, neuron_i, neuron_j).

    Parameters
    ----------
    path
        Such as `results/demo/correlations/mouse01/field1.nc`.
    block
        For a field that was split into blocks, the one to read, counted from 0. A field of over
        5,000 neurons needs it, since only its blocks are stored.
    """
    with open_stored(Path(path)) as stored:
        return as_matrices(chosen_pairs(stored, block))


def chosen_pairs(stored: xr.Dataset, block: int | None) -> xr.Dataset:
    """The correlations of the block that a user asks for, or of the whole field."""
    name, count = (
        "mouse {mouse}, field {field}".format_map(stored.attrs),
        len(stored_blocks(stored)),
    )
    if block is None and "pair" not in stored.dims:
        raise InputError(
            f"{name}: its {stored.sizes['neuron']:,} neurons were paired within {count} blocks. "
            f"Pass `block`, from 0 to {count - 1}. For all pairs, use `corrnet.correlations`, or "
            "analyse it with a `block_size` as large as the field."
        )
    if block is not None and not (isinstance(block, int | np.integer) and 0 <= block < count):
        raise InputError(f"{name}: `block` is {block!r}; expected a number from 0 to {count - 1}.")
    return stored if block is None else stored_block(stored, block)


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


def as_pairs(stored: xr.Dataset) -> pd.DataFrame:
    """Stored triangles as a row for each pair and day."""
    days, ids = stored["day"].values, stored["neuron"].values
    what = f"Listing the pairs of {len(ids):,} neurons on {len(days)} days"
    require_memory(what, 100 * stored["signal"].size, "Use `correlations` for so large a field.")
    values = {name: stored[name].values for name in MEASURES}
    day, pair = np.nonzero(np.isfinite(values["signal"]) | np.isfinite(values["noise"]))
    first, second = np.triu_indices(len(ids), 1)
    apart = pair_distances(stored)
    return pd.DataFrame(
        {"day": days[day], "neuron_i": ids[first[pair]], "neuron_j": ids[second[pair]]}
        | {name: own[day, pair] for name, own in values.items()}
        | {"distance": apart[pair] if len(apart) else np.float32(np.nan)}
    )
