"""A PRISM network in its primal form: τ dx/dt = -x + J_base tanh x + C Wᵀψ(x) + B u."""

from copy import deepcopy
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from corrnet._keywords import PrismKeywords
from corrnet._seeds import generator
from corrnet.errors import InputError
from corrnet.models.prism._dynamics import Circuit, Features, Window, activate_rows, forward
from corrnet.settings import MAX_SIMULATED, NonNegative, Options

INSTANT = Window(np.ones(1), np.zeros(0), 0.0)


class PrismOptions(Options):
    """Options of a `PrismNetwork`; the defaults are the paper's."""

    n_base: int = Field(2, ge=1, le=MAX_SIMULATED)
    """Base units, whose activity is the state."""
    n_features: int = Field(2000, ge=1, le=10**6)
    """Presynaptic features."""
    features: Literal["rand_sig", "biased", "kwta", "tanh"] = "rand_sig"
    """The feature map."""
    gain: NonNegative = 100
    """SD of the features' fixed weights, and of their biases."""
    n_winners: int = Field(50, ge=1)
    """Active features under `kwta`."""
    feature_scale: float = Field(1, gt=0)
    """A factor on all features."""
    tau: float = Field(0.01, gt=0)
    """Time constant."""
    dt: float = Field(0.001, gt=0)
    """Time step."""
    seed: int = Field(0, ge=0)
    """Of the features' weights."""


class PrismNetwork:
    """Base units that drive random features, whose plastic outputs feed back.

    Parameters
    ----------
    projection, recurrent, output, input_weights
        J (feature, base unit), J_base, C (base unit, output) and B (base unit, input). By default
        J is random, J_base is zero, and C and B are the identity.
    **options
        Those of `PrismOptions`.

    Attributes
    ----------
    weights
        The plastic W, transposed: (output, feature). It starts at zero.

    Examples
    --------
    >>> network = PrismNetwork()
    >>> network.add_supports([[0, 1]], [[0, 1]])  # an impulse at (0, 1) makes it a fixed point
    >>> network.run(np.zeros((300, 2)), start=[0, 0.3])[-1].round(1).tolist()
    [0.0, 1.0]
    """

    def __init__(
        self,
        *,
        projection: ArrayLike | None = None,
        recurrent: ArrayLike | None = None,
        output: ArrayLike | None = None,
        input_weights: ArrayLike | None = None,
        **options: Unpack[PrismKeywords],
    ) -> None:
        self.options = chosen = PrismOptions.check(options, "PrismNetwork")
        rng, d, n = generator(chosen.seed, "prism"), chosen.n_base, chosen.n_features
        offset, squared_norm = {
            "rand_sig": (1.0, 2 * n),
            "biased": (1.0, 4 * n),
            "kwta": (0.0, chosen.n_winners),
            "tanh": (0.0, n),
        }[chosen.features]
        drawn = rng.normal(0, chosen.gain, (n, d)) if projection is None else projection
        features = Features(
            projection=matrix(drawn, (n, d), "projection").T.copy(),
            bias=rng.normal(0, chosen.gain, n) * (chosen.features == "biased"),
            offset=offset,
            scale=chosen.feature_scale / squared_norm**0.5,
            n_winners=min(chosen.n_winners, n) if chosen.features == "kwta" else 0,
        )
        base = matrix(np.zeros((d, d)) if recurrent is None else recurrent, (d, d), "recurrent")
        outputs = matrix(np.eye(d) if output is None else output, (d, None), "output")
        self.input_weights = matrix(
            np.eye(d) if input_weights is None else input_weights, (d, None), "input_weights"
        )
        self.circuit = Circuit(features, base, outputs, chosen.dt / chosen.tau, float(chosen.dt))
        self.weights = np.zeros((outputs.shape[1], n))

    def copy(self) -> "PrismNetwork":
        """An independent network with the same weights."""
        return deepcopy(self)

    def features(self, states: ArrayLike) -> np.ndarray:
        """ψ of (state, base unit), as (state, feature)."""
        features = self.circuit.features
        return activate_rows(
            features, matrix(states, (None, self.options.n_base), "states") @ features.projection
        )

    def kernel(self, states: ArrayLike, supports: ArrayLike) -> np.ndarray:
        """ψ(x)·ψ(s) for each state and support."""
        return self.features(states) @ self.features(supports).T

    def add_supports(self, states: ArrayLike, loadings: ArrayLike) -> None:
        """Add what impulses with these (support, output) loadings would at these states.

        Parameters
        ----------
        states
            (support, base unit).
        loadings
            (support, output).
        """
        features = self.features(states)
        self.weights += (
            matrix(loadings, (len(features), len(self.weights)), "loadings").T @ features
        )

    def leak(self, states: np.ndarray) -> np.ndarray:
        """The part of τ dx/dt that neither learns nor comes from outside."""
        return np.tanh(states) @ self.circuit.recurrent.T - states

    def velocity(self, states: ArrayLike) -> np.ndarray:
        """The flow field dx/dt without input, at (state, base unit)."""
        learnt = self.features(states) @ (self.circuit.output @ self.weights).T
        return (self.leak(np.asarray(states, float)) + learnt) / self.options.tau

    def run(
        self,
        inputs: ArrayLike,
        *,
        start: ArrayLike = 0,
        instruction: ArrayLike | None = None,
        window: Window = INSTANT,
    ) -> np.ndarray:
        """The states ([trial,] step, base unit) under inputs ([trial,] step, input).

        Parameters
        ----------
        inputs
            Row 0's input and instruction are ignored.
        start
            The state in row 0.
        instruction
            (step, output). With it the weights learn, one trial after another; an impulse is its
            loading / dt.
        window
            Spreads the instruction over nearby states: see `exponential_window` and
            `finite_window`.
        """
        inputs = np.asarray(inputs, float)
        if inputs.ndim < 2 or not inputs.size:
            raise InputError(
                f"`inputs` has the shape {inputs.shape}; expected ([trial,] step, input), with at "
                "least one of each."
            )
        flat = matrix(
            inputs.reshape(-1, inputs.shape[-1]), (None, self.input_weights.shape[1]), "inputs"
        )
        drives = (flat @ self.input_weights.T).reshape(-1, inputs.shape[-2], self.options.n_base)
        shape = drives.shape[1] * (instruction is not None), len(self.weights)
        signal = matrix(
            np.zeros(shape) if instruction is None else instruction, shape, "instruction"
        )
        states = np.empty_like(drives)
        states[:, 0] = spread(start, states[:, 0].shape, "start")
        for trial, drive in zip(states, drives, strict=True):
            forward(self.circuit, self.weights, trial, drive, signal, window)
        return states.reshape(*inputs.shape[:-1], -1)


def exponential_window(steps: float) -> Window:
    """A plasticity window that decays into the past with a time constant of this many steps.

    Parameters
    ----------
    steps
        Positive, and not necessarily whole.
    """
    if not 0 < steps < np.inf:
        raise InputError(f"`steps` is {steps}; expected a positive number.")
    return INSTANT._replace(decay=float(np.exp(-1 / steps)))


def finite_window(past: ArrayLike, future: ArrayLike = ()) -> Window:
    """A window with weights from the signal's own step backward, and from the next onward.

    Parameters
    ----------
    past, future
        One weight a step. Together they are scaled to sum to 1.
    """
    before, after = np.asarray(past, float), np.asarray(future, float)
    total = before.sum() + after.sum()
    if before.ndim != 1 or after.ndim != 1 or not 0 < abs(total) < np.inf:
        raise InputError("`past` and `future` must be lists of finite weights whose sum is not 0.")
    return Window(before / total, after / total, 0.0)


def matrix(values: ArrayLike, shape: tuple[int | None, int | None], name: str) -> np.ndarray:
    """Finite values of this shape, where None is any size; compiled code checks no bounds."""
    array = np.array(values, float, order="C")
    if (
        array.ndim != 2
        or any(b not in (None, a) for a, b in zip(array.shape, shape, strict=True))
        or not np.isfinite(array).all()
    ):
        raise InputError(f"`{name}` has the shape {array.shape}; expected finite numbers, {shape}.")
    return array


def spread(values: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    """Values broadcast to this shape."""
    try:
        return np.broadcast_to(np.asarray(values, float), shape)
    except ValueError:
        raise InputError(f"`{name}` is {values!r}; expected numbers that fit {shape}.") from None
