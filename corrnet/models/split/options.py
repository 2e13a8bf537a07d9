"""The options of a SPLiT network, and of one run of it."""

from typing import Literal

from pydantic import Field

from corrnet.settings import MAX_SIMULATED, NonNegative, Options

DT = 0.001  # seconds
# Each rule's learning rate, unless one is given.
RATES = {
    "split": 0.5,
    "force": 1.0,
    "ideal_observer": 1.0,
    "olms": 0.01,
    "predictive_coding": 1.0,
    "associative_memory": 0.001,
    "bayesian": 0.001,
    "continuous": 0.5,
}
# What each rule feeds back, unless a run says otherwise. The other rules feed back nothing.
FED_BACK = {"split": "target", "predictive_coding": "target", "force": "output"}


class SplitOptions(Options):
    """Options of a `SplitNetwork`. The paper gives the time step and `n_dimensions`."""

    rule: Literal[
        "split",
        "force",
        "ideal_observer",
        "olms",
        "predictive_coding",
        "associative_memory",
        "bayesian",
        "continuous",
    ] = "split"
    """The learning rule."""
    constrained: bool = True
    """Whether activity, noise included, is confined to a manifold of `n_dimensions`."""
    n_outputs: int = Field(1, ge=1, le=MAX_SIMULATED)
    """Dimensions of the target."""
    n_units: int = Field(200, ge=2, le=MAX_SIMULATED)
    """Units in the network."""
    n_dimensions: int = Field(3, ge=1)
    """Dimensions of the manifold and of SPLiT's basis; at most `n_units`."""
    gain: NonNegative = 1.5
    """Gain of the random recurrent weights."""
    tau: float = Field(0.05, ge=DT)
    """Time constant, in seconds."""
    noise: NonNegative = 0.01
    """SD of each unit's input noise."""
    feedback: NonNegative = 1
    """Amplitude of the feedback."""
    feedback_form: Literal["random", "decoder"] = "random"
    """Whether the target is fed back through fixed random weights, or through SPLiT's V and D."""
    feedback_rank: int | None = Field(None, ge=1)
    """Rank of the random feedback weights, if not full."""
    drift: NonNegative = 0
    """How fast the manifold turns, in degrees a second."""
    rate: NonNegative | None = None
    """Learning rate of the output weights; each rule has its default."""
    basis_rate: NonNegative | None = None
    """SPLiT's Oja rate; by default 0.2 / `n_dimensions` if constrained, else 0.2 / `n_units`."""
    temperature: NonNegative = 1e-4
    """Of the Bayesian rule's Langevin noise."""
    weight_noise: NonNegative = 0.05 * DT**0.5
    """SD of the continuous rule's noise in one step."""
    reads_rates: bool | None = None
    """Whether O-LMS, the Bayesian or the continuous rule reads tanh x; by default only O-LMS."""
    seed: int = Field(0, ge=0)
    """The same seed gives the same network and noise under every rule."""


class RunOptions(Options):
    """The options of `SplitNetwork.run`, which describes them."""

    repeats: int = Field(ge=1)
    learn: bool | Literal["decoder", "basis"]
    teacher: bool | None
    record: Literal["output", "activity"] | None
    hold: int = Field(ge=1)
    restart: bool
