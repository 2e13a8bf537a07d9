"""One field's correlations, in the form in which they are stored."""

import json

import numpy as np
import xarray as xr

from corrnet._kernels.pairs import count_pairs, pairs_among
from corrnet.results.tables import FORMAT_VERSION
from corrnet.settings import CONTROLS, ESTIMATION, MAX_WHOLE, Settings
from corrnet.stats.blocks import IN_BLOCKS
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import daily_estimates
from corrnet.stats.measures import MEASURES
from corrnet.study import Field, label_of

Variables = dict[str, tuple[tuple[str, ...], np.ndarray]]


def correlate_field(field: Field, settings: Settings) -> xr.Dataset:
    """Each day's correlations, of the data and (`<measure>_shuffled`) with trials shuffled.

    A split field has each neuron's `block`, and `<name>_in_blocks` with one block's pairs after
    another's. Up to `MAX_WHOLE` neurons, it has all of its pairs too.
    """
    own = ControlledField(field.load(), settings, field.mouse, field.name)
    if len(own.blocks) == 1:
        return correlate_controlled(own)
    everyone, numbers = np.arange(own.data.sizes["neuron"]), np.empty(own.data.sizes["neuron"], int)
    whole = correlate_controlled(own) if len(everyone) <= MAX_WHOLE else None
    ends = np.cumsum([0, *(count_pairs(len(neurons)) for neurons in own.blocks)])
    variables: Variables = {}
    for index, neurons in enumerate(own.blocks):
        numbers[neurons] = index
        if whole is None:
            block = correlate_controlled(own.block(index))
        else:
            within = pairs_among(everyone, np.isin(everyone, neurons), None)
            block = whole.isel(neuron=neurons, pair=within)
        for name, values in block.drop_vars("position", errors="ignore").items():
            if "pair" in values.dims:
                place = _array(variables, f"{name}{IN_BLOCKS}", "block_pair", len(values), ends[-1])
                place[:, ends[index] : ends[index + 1]] = values.values
            else:
                place = _array(variables, str(name), "neuron", len(values), len(everyone))
                place[:, neurons] = values.values
    variables["block"] = ("neuron",), numbers
    return _labelled(own, variables) if whole is None else whole.assign(variables)


def correlate_controlled(field: ControlledField, *, extras: bool = True) -> xr.Dataset:
    """All pairs of a field or block; `extras` are the shuffles and the bootstrap's SD."""
    variables: Variables = {}
    for day, name, estimate in daily_estimates(field, spread=extras, shuffled=extras):
        parts = {name: ("pair", estimate.pairs)}
        if name.removesuffix("_sd") in MEASURES:
            parts[f"{name}_diagonal"] = "neuron", estimate.diagonal
        for key, (dim, values) in parts.items():
            _array(variables, key, dim, len(field.days), len(values))[day] = values
    return _labelled(field, variables)


def _array(variables: Variables, name: str, dim: str, *shape: int) -> np.ndarray:
    """The values of a variable, which are made room for at first use."""
    if name not in variables:
        variables[name] = ("day", dim), np.empty(shape, np.float32)
    return variables[name][1]


def _labelled(field: ControlledField, variables: Variables) -> xr.Dataset:
    data, settings = field.data, field.settings
    if "position" in data.variables:
        positions = data["position"].values.reshape(data.sizes["neuron"], -1).astype(float)
        variables["position"] = ("neuron", "space"), positions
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
    coords = {"day": data["day"].values, "neuron": data["neuron"].values}
    return xr.Dataset(variables, coords, attrs)
