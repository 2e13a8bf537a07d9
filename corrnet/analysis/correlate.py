"""One field's correlations, in the form in which they are stored."""

import json

import numpy as np
import xarray as xr

from corrnet.results.tables import FORMAT_VERSION
from corrnet.settings import CONTROLS, ESTIMATION, Settings
from corrnet.stats.controls import ControlledField
from corrnet.stats.correlations import daily_estimates
from corrnet.stats.measures import MEASURES
from corrnet.study import Field, label_of


def correlate_field(field: Field, settings: Settings) -> xr.Dataset:
    """Each day's correlations, of the data and (`<measure>_shuffled`) with trials shuffled."""
    return correlate_controlled(ControlledField(field.load(), settings, field.mouse, field.name))


def correlate_controlled(field: ControlledField, *, extras: bool = True) -> xr.Dataset:
    """`correlate_field` after the controls; `extras` are the shuffles and the bootstrap's SD."""
    data, settings, days = field.data, field.settings, field.data["day"].values
    variables: dict[str, tuple[tuple[str, str], np.ndarray]] = {}
    for day, name, estimate in daily_estimates(field, spread=extras, shuffled=extras):
        parts = {name: ("pair", estimate.pairs)}
        if name.removesuffix("_sd") in MEASURES:
            parts[f"{name}_diagonal"] = "neuron", estimate.diagonal
        for key, (dim, values) in parts.items():
            if key not in variables:
                variables[key] = ("day", dim), np.empty((len(days), len(values)), np.float32)
            variables[key][1][day] = values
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
    coords = {"day": days, "neuron": data["neuron"].values}
    return xr.Dataset(variables, coords, attrs)
