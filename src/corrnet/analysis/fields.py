"""The correlations of one field, as they are stored: float32 upper triangles, by day."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xarray as xr

from corrnet.analysis.tables import FORMAT_VERSION, check_version
from corrnet.io.output import file_name, replacing
from corrnet.seeds import generator
from corrnet.settings import ESTIMATION, Settings
from corrnet.stats.correlations import correlate, pack
from corrnet.stats.matrices import MATRIX_DIMS
from corrnet.stats.pairs import square
from corrnet.stats.session import shuffle_trials
from corrnet.study import Field


def correlate_field(field: Field, settings: Settings) -> xr.Dataset:
    """Each day's correlations, of the data and (`<measure>_shuffled`) with trials shuffled."""
    data = field.load()
    days = data["day"].values
    variables: dict[str, tuple[tuple[str, str], np.ndarray]] = {}

    def keep(name: str, dim: str, index: int, values: np.ndarray) -> None:
        if name not in variables:
            variables[name] = ("day", dim), np.empty((len(days), len(values)), np.float32)
        variables[name][1][index] = values

    for index, values in enumerate(data.responses.values):
        rng = generator(settings.seed, "correlations", field.mouse, field.name, days[index])
        options = settings.resampling, settings.n_resamples, rng
        for name, estimate in correlate(pack(values, settings), *options).items():
            keep(name, "pair", index, estimate.pairs)
            keep(f"{name}_diagonal", "neuron", index, estimate.diagonal)
        shuffled = correlate(pack(shuffle_trials(values, rng), settings), *options)
        for name in ("signal", "noise"):
            keep(f"{name}_shuffled", "pair", index, shuffled[name].pairs)
    attrs = {
        "format_version": FORMAT_VERSION,
        "mouse": field.mouse,
        "field": field.name,
        "pair_order": "numpy.triu_indices(number of neurons, k=1)",
        **settings.model_dump(include=ESTIMATION - {"seed"}),
        "seed": str(settings.seed),  # it may not fit a NetCDF integer
        **({"simulated": str(data.attrs["simulated"])} if "simulated" in data.attrs else {}),
    }
    return xr.Dataset(variables, {"day": days, "neuron": data["neuron"].values}, attrs)


def stored_name(mouse: str, field: str) -> Path:
    """Where a field's correlations are, under `correlations/`."""
    return Path(file_name(mouse), f"{file_name(field)}.nc")


def write_mouse(fields: Iterable[xr.Dataset], folder: Path) -> None:
    """Store one mouse's correlations as its folder."""
    with replacing(folder) as draft:
        draft.mkdir()
        for stored in fields:
            name = stored_name(stored.attrs["mouse"], stored.attrs["field"]).name
            stored.to_netcdf(draft / name, engine="netcdf4")


def open_stored(path: Path) -> xr.Dataset:
    """Open a field's correlations; values are read when they are indexed, and not kept."""
    stored = xr.open_dataset(path, engine="netcdf4", cache=False, mask_and_scale=False)
    check_version(stored.attrs.get("format_version"), path)
    return stored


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
