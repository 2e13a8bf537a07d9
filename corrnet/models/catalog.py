"""Models by name, and running one as a user would."""

import runpy
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydantic import Field

from corrnet._seeds import generator
from corrnet._threads import one_thread
from corrnet.errors import InputError, refuse
from corrnet.models._inputs import alike
from corrnet.models.interface import Design, Model
from corrnet.settings import BUILT_IN_MODELS, MAX_SIMULATED, NonNegative, Options, Settings
from corrnet.stats import periods
from corrnet.stats._means import defined_mean
from corrnet.stats._sessions import pack
from corrnet.stats.controls import checked
from corrnet.study import DIMS, size_problems

N_UNITS = 250  # a much smaller network has absurd correlations


class Run(Options):
    """The size of a simulation."""

    n_neurons: int = Field(ge=2, le=MAX_SIMULATED)
    n_stimuli: int = Field(34, ge=2, le=10_000)
    n_trials: int = Field(20, ge=1, le=10_000)
    n_days: int = Field(4, ge=1, le=1000)
    noise: NonNegative
    burn_in: int = Field(ge=0, le=1000)
    seed: int


def load_model(model: str | Model) -> Model:
    """A model from its name, from `file.py:Name`, or as it is."""
    if isinstance(model, str) and model in BUILT_IN_MODELS:
        module, name = BUILT_IN_MODELS[model].split(":")
        return getattr(import_module(f"corrnet.models.{module}"), name)()
    found: Any = model
    if isinstance(model, str):
        file, _, name = model.rpartition(":")
        if not Path(file).is_file():
            raise InputError(
                f"Found no model {model!r}; expected one of {list(BUILT_IN_MODELS)}, "
                "or file.py:Name."
            )
        if (found := runpy.run_path(file).get(name)) is None:
            raise InputError(f"{file}: defines no `{name}`. Correct the name after the colon.")
    found = found() if isinstance(found, type) else found
    needed = "name", "parameters", "simulate"
    refuse(
        f"model {model!r}",
        (f"has no `{name}`; add it." for name in needed if not hasattr(found, name)),
    )
    if not isinstance(found.parameters, Mapping):
        raise InputError(
            f"model {model!r}: `parameters` is {found.parameters!r}; expected a dict of each "
            "parameter's range, (low, high)."
        )
    return found


def simulate(
    model: str | Model = "linear",
    *,
    inputs: xr.DataArray | xr.Dataset | None = None,
    n_neurons: int = N_UNITS,
    n_stimuli: int | None = None,
    n_trials: int | None = None,
    n_days: int | None = None,
    noise: float = 1,
    burn_in: int = 20,
    seed: int = 0,
    **parameters: Any,
) -> xr.DataArray:
    """Simulated responses (day, neuron, stimulus, trial) of a circuit model.

    Parameters
    ----------
    model
        "linear", "balanced", "split", "prism", "file.py:Name", or a model itself.
    inputs
        A recording. Its first day's tuning curves, z-scored, are the first simulated day's inputs,
        and it sets the stimuli, trials and days. Without one, inputs are standard normal.
    n_neurons
        Units in the network. A recording with more tuned neurons is sampled, and one with fewer is
        padded with units that are not returned.
    n_stimuli, n_trials, n_days
        By default 34 stimuli, 20 trials of each, and 4 days that are one update of the network
        apart. With `inputs` they are the recording's, and other numbers are refused.
    noise
        SD of the input noise on each trial.
    burn_in
        Updates before the first day.
    seed
        The same seed gives the same responses.
    **parameters
        The model's own, such as `input_drift`, `network_drift`, `hebbian_rate` and `strength`.

    Returns
    -------
    xarray.DataArray
        With a recording, it has that one's ids and days, and NaN for the trials that it lacks.

    Raises
    ------
    UnstableError
        If the network has no steady state with these parameters.

    Examples
    --------
    >>> simulate("linear", input_drift=0.6, hebbian_rate=0.3, n_days=4, seed=0).shape
    (4, 250, 34, 20)
    """
    network = load_model(model)
    sizes = {"stimulus": n_stimuli, "trial": n_trials, "day": n_days}
    given = n_neurons, *sizes.values(), noise, burn_in, seed
    named = zip(Run.model_fields, given, strict=True)
    run = Run.check({name: value for name, value in named if value is not None}, "simulate")
    rng = generator(run.seed, "simulate")
    coords: dict[str, Any] = {"day": np.arange(run.n_days), "neuron": np.arange(run.n_neurons)}
    if inputs is None:
        refuse("simulate", size_problems((run.n_days, run.n_neurons, run.n_stimuli, run.n_trials)))
        first_day = rng.standard_normal((run.n_neurons, run.n_stimuli))
        noise_by_trial = np.full(run.n_trials, run.noise)
        design = Design(range(run.n_days), noise_by_trial, run.burn_in, normal_inputs=True)
        missing = np.zeros((), bool)
    else:
        field, settings = checked(inputs)
        conflicts = (
            f"asked for {size} along `{dim}`, but `inputs` has {field.sizes[dim]} and sets the "
            "design. Leave the number out, or cut the recording with `isel`."
            for dim, size in sizes.items()
            if size not in (None, field.sizes[dim])
        )
        refuse("simulate", conflicts)
        first_day, recorded = recorded_inputs(field, settings, run.n_neurons, rng)
        noise_by_trial = np.full(recorded.sizes["trial"], run.noise)
        design = Design(updates_of([recorded["day"].values])[0], noise_by_trial, run.burn_in)
        coords = {dim: recorded[dim].values for dim in DIMS[:3]}
        missing = recorded.responses.isnull().all("neuron").values[:, None]
    values = run_model(network, first_day, design, parameters, rng)[:, : len(coords["neuron"])]
    attrs = {"simulated": network.name} | {name: str(value) for name, value in parameters.items()}
    return xr.DataArray(np.where(missing, np.nan, values), coords, DIMS, "responses", attrs)


@one_thread()
def run_model(
    model: Model,
    inputs: np.ndarray,
    design: Design,
    parameters: dict[str, Any],
    rng: np.random.Generator,
) -> np.ndarray:
    """A model's responses as one array, with their shape checked."""
    shape, n_days = (*inputs.shape, len(design.noise)), len(design.updates)
    days = model.simulate(inputs, design, parameters, rng)
    # Each day is copied as it comes, since a model may yield one array again and again.
    values = [np.array(day, np.float32) for day in (() if days is None else days)]
    shapes = sorted({day.shape for day in values})
    if len(values) != n_days or shapes != [shape]:
        raise InputError(
            f"Model `{model.name}` gave {len(values)} days with the shapes {shapes}; expected "
            f"{n_days}, each {shape}: {DIMS[1:]}."
        )
    return np.array(values)


def recorded_inputs(
    field: xr.Dataset, settings: Settings, n_units: int, rng: np.random.Generator
) -> tuple[np.ndarray, xr.Dataset]:
    """A field's inputs (unit, stimulus), and the field cut to the neurons and stimuli they are of.

    The inputs are the first day's z-scored tuning curves; those of the recorded neurons come first,
    and each padding unit has a recorded curve with its stimuli reordered. The order is that of a
    random mixture of the curves, so that stimuli which are alike for the cells are so for it too.
    """
    session = pack(field.responses.values[0], settings, "none")
    neurons, stimuli = np.flatnonzero(session.tuned()), np.flatnonzero(session.counts)
    if len(neurons) < 2:
        raise InputError("Under two neurons are tuned on the first day, so a model has no inputs.")
    if len(neurons) > n_units:
        neurons = np.sort(rng.choice(neurons, n_units, replace=False))
    curves = session.tuning_curves(session.whole())[np.ix_(neurons, stimuli)]
    curves = np.nan_to_num(curves - defined_mean(curves, axis=1)[:, None])
    curves /= curves.std(axis=1, keepdims=True)
    padding = np.sort(rng.choice(curves, n_units - len(neurons)))
    mixtures = alike(rng.standard_normal(padding.shape), curves)
    padding = np.take_along_axis(padding, mixtures.argsort().argsort(), axis=1)
    return np.vstack([curves, padding]), field.isel(neuron=neurons, stimulus=stimuli)


def updates_of(days: Sequence[np.ndarray]) -> list[list[int]]:
    """The update of each day of each field; one update is the commonest gap among them all."""
    gaps = [periods.gaps(own) for own in days]
    lengths, counts = np.unique([gap for own in gaps for gap in own], return_counts=True)
    usual = lengths[counts.argmax()] if len(lengths) else 1
    return [[0, *np.round(own / usual).clip(1).cumsum().astype(int).tolist()] for own in gaps]
