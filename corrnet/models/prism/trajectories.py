"""A PRISM flow field fitted to recorded trajectories, as its paper proposes."""

from collections.abc import Callable
from math import ceil

import numpy as np
import xarray as xr

from corrnet._seeds import generator
from corrnet._threads import one_thread
from corrnet.errors import InputError
from corrnet.models.prism.network import PrismNetwork
from corrnet.models.prism.supports import fit_flow
from corrnet.stats._means import defined_mean
from corrnet.study import DIMS, label_of

RIDGES = np.geomspace(1e-8, 10, 10)
N_SUPPORTS, N_FEATURES, GRID_STEPS, MAX_COMPONENTS = 100, 500, 15, 10
Flow = Callable[[np.ndarray], np.ndarray]
Motion = tuple[np.ndarray, np.ndarray]  # states and velocities, each (sample, component)


@one_thread()
def fit_trajectories(courses: xr.DataArray, *, n_components: int = 2, seed: int = 0) -> xr.Dataset:
    """Fit each day's flow field to its trial-averaged trajectories, and score it on other trials.

    Half of the trials give the leading principal components, common to all days, and the fit:
    support states along the trajectories, with a ridge chosen within that half. The other half
    scores it against a linear system. The flow has no input, so choose times during which the
    stimulus is steady.

    Parameters
    ----------
    courses
        Axes `day`, `neuron`, `stimulus`, `trial` and `time`, such as a field's `time_course`.
        Neurons that are missing on any day are left out, and stimuli need four trials.
    n_components
        Principal components, from 2 to 10.
    seed
        Of the split of trials and of the network's features.

    Returns
    -------
    xarray.Dataset
        `score` (day, system) is the R² of held-out velocities. `trajectories` are held out too,
        and `flow` (day, point, component) is the field at `points` in the first two components.
        `similarity` (day, other_day) is the cosine between one day's flow and that of the other
        half of another's trials, so that its diagonal is the same-day ceiling.
    """
    if not isinstance(courses, xr.DataArray):
        raise InputError(
            f"courses: found a {type(courses).__name__}; expected an xarray.DataArray."
        )
    if set(courses.dims) != {*DIMS, "time"} or courses.sizes["time"] < 3:
        raise InputError(
            f"courses: found the axes {dict(courses.sizes)}; expected {DIMS} and 3 times or more."
        )
    courses = (
        courses.transpose("day", "stimulus", "time", "neuron", "trial").sortby("day").sortby("time")
    )
    rng, times = generator(seed, "trajectories"), courses["time"].values.astype(float)
    if not (np.diff(times) > 0).all():
        raise InputError("courses: `time` repeats a value or is NaN; give each frame its own time.")
    quarters = _quarters(courses.values, rng)
    if not 2 <= n_components <= min(quarters.shape[-1], MAX_COMPONENTS):
        raise InputError(
            f"`n_components` is {n_components}, and {quarters.shape[-1]} neurons have four trials "
            f"on every day; expected 2 to {MAX_COMPONENTS}, and as many neurons."
        )
    quarters = _in_components(quarters, n_components)
    train, test = quarters[:2].mean(axis=0), quarters[2:].mean(axis=0)
    network = PrismNetwork(
        n_base=n_components,
        n_features=N_FEATURES,
        features="biased",
        gain=1,
        tau=np.ptp(times),
        seed=seed,
    )
    scores, flows, held_out_flows = [], [], []
    for day in range(len(train)):
        first, second, fitted, held_out = (
            _motion(each[day], times) for each in (*quarters[:2], train, test)
        )
        ridge = _best_ridge(network, first, second)
        flows.append(_prism(network, fitted, ridge))
        held_out_flows.append(_prism(network, held_out, ridge))
        scores.append([_explained(flow, held_out) for flow in (flows[-1], _linear(fitted))])
    visited = _motion(np.concatenate(train), times)[0]
    a, b = (np.array([flow(visited).ravel() for flow in each]) for each in (flows, held_out_flows))
    cosines = a @ b.T / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    steps = (np.linspace(column.min(), column.max(), GRID_STEPS) for column in visited.T[:2])
    points = np.pad(np.reshape(np.meshgrid(*steps), (2, -1)).T, ((0, 0), (0, n_components - 2)))
    variables = {
        "score": (("day", "system"), scores),
        "similarity": (("day", "other_day"), cosines),
        "trajectories": (("day", "stimulus", "time", "component"), test),
        "points": (("point", "component"), points),
        "flow": (("day", "point", "component"), [flow(points) for flow in flows]),
    }
    coords = {name: courses[name].values for name in ("day", "stimulus", "time")}
    return xr.Dataset(
        variables,
        coords | {"other_day": coords["day"], "system": ["prism", "linear"]},
        label_of(courses),
    )


def _quarters(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Means of four random parts of the trials, (part, day, stimulus, time, neuron)."""
    happened = np.isfinite(values).any(axis=(2, 3))
    order = (rng.random(happened.shape) + ~happened).argsort(axis=-1)[:, :, None, None]
    values = np.take_along_axis(np.where(np.isfinite(values), values, np.nan), order, axis=-1)
    quarters = np.array([defined_mean(values[..., part::4], axis=-1) for part in range(4)])
    enough = happened.sum(axis=-1) >= 4
    quarters[:, ~enough] = np.nan
    complete = np.isfinite(quarters[:, enough]).all(axis=(0, 1, 2)) & enough.any(axis=1).all()
    return quarters[..., complete]


def _in_components(quarters: np.ndarray, n_components: int) -> np.ndarray:
    """The training half's leading principal components, in units of the first one's SD."""
    training = quarters[:2].mean(axis=0).reshape(-1, quarters.shape[-1])
    training = training[np.isfinite(training).all(axis=1)]
    mean = training.mean(axis=0)
    _, values, axes = np.linalg.svd(training - mean, full_matrices=False)
    if len(axes) < n_components or not values[0]:
        raise InputError(
            f"courses: they do not vary in {n_components} directions. Check that they are not "
            "constant, or lower `n_components`."
        )
    return (quarters - mean) @ axes[:n_components].T / (values[0] / len(training) ** 0.5)


def _best_ridge(network: PrismNetwork, first: Motion, second: Motion) -> float:
    """The ridge with which each of two sets of trials best predicts the other."""

    def explained(ridge: float) -> float:
        forth, back = _prism(network, first, ridge), _prism(network, second, ridge)
        return _explained(forth, second) + _explained(back, first)

    return float(max(RIDGES, key=explained))


def _motion(trajectories: np.ndarray, times: np.ndarray) -> Motion:
    """Each step's midpoint and velocity; its start would share noise with the velocity."""
    kept = trajectories[np.isfinite(trajectories).all(axis=(1, 2))]
    middles = (kept[:, 1:] + kept[:, :-1]) / 2
    velocities = np.diff(kept, axis=1) / np.diff(times)[:, None]
    return np.concatenate(middles), np.concatenate(velocities)


def _prism(network: PrismNetwork, motion: Motion, ridge: float) -> Flow:
    fitted, states = network.copy(), motion[0]
    supports = states[:: ceil(len(states) / N_SUPPORTS)]
    fitted.add_supports(*fit_flow(network, *motion, supports, ridge=ridge))
    return fitted.velocity


def _linear(motion: Motion) -> Flow:
    weights = np.linalg.lstsq(np.pad(motion[0], ((0, 0), (0, 1)), constant_values=1), motion[1])[0]
    return lambda states: states @ weights[:-1] + weights[-1]


def _explained(flow: Flow, motion: Motion) -> float:
    states, velocities = motion
    unexplained = np.sum((flow(states) - velocities) ** 2)
    return float(1 - unexplained / np.sum((velocities - velocities.mean(axis=0)) ** 2))
