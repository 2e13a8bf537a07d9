"""The correlations of one field, as they are stored: float32 upper triangles, by day."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from corrnet.results.tables import FORMAT_VERSION, check_version
from corrnet.io.netcdf import open_plain, write_netcdf
from corrnet.io.output import file_name, replacing
from corrnet._memory import SMALL_BYTES
from corrnet.settings import CONTROLS, ESTIMATION, Settings
from corrnet.stats.controls import Prepared
from corrnet.stats.correlations import correlate
from corrnet._kernels.pairs import MATRIX_DIMS, square
from corrnet._kernels.session import shuffle_trials
from corrnet.study import Field, label_of


def correlate_field(field: Field, settings: Settings) -> xr.Dataset:
    """Each day's correlations, of the data and (`<measure>_shuffled`) with trials shuffled."""
    return correlate_prepared(Prepared(field.load(), settings, field.mouse, field.name))


def correlate_prepared(field: Prepared, *, extras: bool = True) -> xr.Dataset:
    """`correlate_field` after the controls; `extras` are the shuffles and the bootstrap's SD."""
    data, settings, days = field.data, field.settings, field.data["day"].values
    variables: dict[str, tuple[tuple[str, str], np.ndarray]] = {}

    def keep(name: str, dim: str, index: int, values: np.ndarray) -> None:
        if name not in variables:
            variables[name] = ("day", dim), np.empty((len(days), len(values)), np.float32)
        variables[name][1][index] = field.only_allowed(values) if dim == "pair" else values

    for index, values in enumerate(field.responses):
        rng = field.generator("correlations", index)
        options = settings.resampling, settings.n_resamples, rng
        for name, estimate in correlate(
            field.session(values, None), *options, spread=extras
        ).items():
            keep(name, "pair", index, estimate.pairs)
            keep(f"{name}_diagonal", "neuron", index, estimate.diagonal)
        if extras:
            shuffled = field.session(shuffle_trials(values, rng), None)
            for name, estimate in correlate(shuffled, *options, spread=False).items():
                keep(f"{name}_shuffled", "pair", index, estimate.pairs)
    attrs = {
        "format_version": FORMAT_VERSION,
        "mouse": field.identity[0],
        "field": field.identity[1],
        "controls": json.dumps(settings.model_dump(include=CONTROLS, exclude_defaults=True)),
        "pair_order": "numpy.triu_indices(number of neurons, k=1)",
        **settings.model_dump(include=ESTIMATION - {"seed"}),
        "seed": str(settings.seed),  # it may not fit a NetCDF integer
        **label_of(data),
    }
    coords = {"day": days, "neuron": data["neuron"].values}
    return xr.Dataset(variables, coords, attrs)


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


def pairs_of(stored: xr.Dataset, name: str, day: int) -> np.ndarray:
    """One day's values of a stored variable, without reading the other days."""
    return stored.variables[name][day].values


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
