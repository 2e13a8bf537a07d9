"""What a model is: a name, parameters with their ranges, and `simulate`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import numpy as np

from corrnet.errors import InputError
from corrnet.models._inputs import drifting_inputs, seeded_normal
from corrnet.settings import NonNegative, Options

LEARNING_BURN_IN = 10  # updates; a `Learning` network has settled by then
Parameters = Mapping[str, Any]


class UnstableError(InputError):
    """The network has no steady state with these parameters."""


@dataclass(frozen=True)
class Design:
    """What is simulated, whatever the model.

    Attributes
    ----------
    updates
        The update at which each day is recorded, from 0. One update is one usual interval.
    noise
        The SD of the input noise on each trial, (trial,). A fit sets the first to zero, to learn
        the noise-free tuning, so all trial noise must be scaled by it.
    burn_in
        Updates before the first day.
    normal_inputs
        Whether inputs drift as standard normal values, and not through their own quantiles.
    repeated
        Whether the same seeds will come again, as in a scan, so that noise is worth keeping.
    """

    updates: Sequence[int]
    noise: np.ndarray
    burn_in: int = 20
    normal_inputs: bool = False
    repeated: bool = False

    def inputs(self, first_day: np.ndarray, drift: float, rng: np.random.Generator) -> np.ndarray:
        """The inputs at every update, (burn-in and later updates, unit, stimulus).

        Parameters
        ----------
        first_day
            (unit, stimulus). The inputs at index `burn_in` are exactly these.
        drift
            The size of one update's Ornstein-Uhlenbeck step, in units of the inputs' SD.
        rng
            The source of the drift.
        """
        return drifting_inputs(
            first_day, drift, self.burn_in, self.updates[-1], self.normal_inputs, rng, self.repeated
        )

    def trials(self, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(unit, stimulus) inputs plus each trial's noise, float32 (unit, stimulus, trial).

        Parameters
        ----------
        inputs
            One update's inputs.
        rng
            The source of the noise, whose SD on each trial is `noise`.
        """
        # Long rows are several times faster than short ones.
        noise = self.normal((len(inputs), inputs.shape[1] * len(self.noise)), rng)
        drive = noise * np.tile(self.noise.astype(np.float32), inputs.shape[1])
        drive += np.repeat(inputs.astype(np.float32), len(self.noise), axis=1)
        return drive.reshape(*inputs.shape, -1)

    def normal(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Read-only standard normal float32 values."""
        return seeded_normal(shape, int(rng.integers(2**63)), self.repeated)


class Model(Protocol):
    """Anything with these three is a model. It may also have `scenarios` and `plastic`."""

    name: str
    parameters: Mapping[str, tuple[float, float]]

    def simulate(
        self, inputs: np.ndarray, design: Design, parameters: Parameters, rng: np.random.Generator
    ) -> Iterable[np.ndarray]:
        """Each recorded day's (unit, stimulus, trial), from the first day's (unit, stimulus)."""


class Scenario(NamedTuple):
    """A mechanism within a model: which parameters are fitted, and the values of others.

    Attributes
    ----------
    name
        Its name in the ranking.
    free
        The parameters that are fitted, each within its range in the model's `parameters`.
    plastic
        Whether the mechanism counts as plasticity in the conclusion.
    fixed
        Values of other parameters.
    twin
        The name of a rival without plasticity that no data can tell from it.
    """

    name: str
    free: Sequence[str]
    plastic: bool
    fixed: Parameters = MappingProxyType({})
    twin: str | None = None


class Learning(Options):
    """The parameters of a network that learns from each day's stimuli one by one."""

    input_drift: NonNegative = 0
    """Drift of the inputs in one update, in units of their SD."""
    network_drift: NonNegative = 0
    """The same for the network."""
    learning: bool = True
    """Whether learning goes on after the burn-in."""

    def days(
        self, design: Design, inputs: np.ndarray, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """Each update's inputs, its stimuli to learn in order, and whether it is recorded."""
        path = design.inputs(inputs, self.input_drift, rng)
        for step in range(max(design.burn_in - LEARNING_BURN_IN, 0), len(path)):
            order = np.concatenate([rng.permutation(inputs.shape[1]) for _ in range(2)])
            lessons = path[step].T[order if self.learning or step <= design.burn_in else order[:0]]
            yield path[step], lessons, step - design.burn_in in design.updates


def learning_scenarios(rule: str, free: Sequence[str]) -> list[Scenario]:
    """A rule with both drifts, and its control."""
    return [
        Scenario(f"both drifts + {rule}", free, True),
        Scenario("learning off after burn-in", free, False, {"learning": False}),
    ]


def scenarios_of(model: Model) -> Sequence[Scenario]:
    """A model's own scenarios, or else one in which every parameter is free."""
    whole = Scenario(model.name, list(model.parameters), getattr(model, "plastic", False))
    return getattr(model, "scenarios", [whole])
