"""A recurrent network that learns a target under SPLiT or one of seven other rules."""

from copy import deepcopy
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from corrnet.errors import InputError
from corrnet.models.split import rules
from corrnet.models.split.dynamics import Circuit, Protocol, advance, turn
from corrnet.seeds import generator
from corrnet.settings import MAX_NEURONS, NonNegative, Options

DT = 0.001  # seconds
# Each rule's learning rate, unless one is given.
RATES = {
    "split": 0.5,
    "force": 1.0,
    "ideal_observer": 1.0,
    "olms": 0.01,
    "predictive_coding": 0.01,
    "associative_memory": 0.001,
    "bayesian": 0.001,
    "continuous": 0.5,
}


class SplitOptions(Options):
    """Options of a `SplitNetwork`. Only the time step is the paper's; the rest are ours."""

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
    """Whether recurrence and feedback lie in a manifold of `n_dimensions`."""
    n_outputs: int = Field(1, ge=1, le=MAX_NEURONS)
    """Dimensions of the target."""
    n_units: int = Field(200, ge=2, le=MAX_NEURONS)
    """Units in the network."""
    n_dimensions: int = Field(10, ge=1)
    """Dimensions of the manifold and of SPLiT's basis; at most a third of the units."""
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
    """SPLiT's Oja rate; by default 0.2 / `n_units`."""
    temperature: NonNegative = 1
    """Of the Bayesian rule's Langevin noise."""
    weight_noise: NonNegative = 0.05
    """SD of the continuous rule's noise."""
    reads_rates: bool = False
    """Whether O-LMS, the Bayesian and the continuous rule read tanh x, and not x."""
    seed: int = Field(0, ge=0)
    """The same seed gives the same network and noise under every rule."""


class Run(NamedTuple):
    """What a run measured. The means are NaN if it `diverged`, and it stopped there."""

    mse: float  # over steps and outputs, each scored before that step's update
    diverged: bool
    update_size: float  # mean norm of the change in the output weights
    drive_ratio: float  # mean norm of the feedback over that of the recurrent input
    output: np.ndarray | None  # (step, output), if recorded
    activity: np.ndarray | None  # (step, unit), if recorded


class SplitNetwork:
    """A network with its rule. It keeps its state from one run to the next; `copy` branches it.

    The options are those of `SplitOptions`. The paper's equations were not available, so this is a
    reconstruction from its prose.

    Examples
    --------
    >>> sine = np.sin(2 * np.pi * 2 * np.arange(500) / 1000)  # one cycle, a row a millisecond
    >>> network = SplitNetwork()
    >>> _ = network.run(sine, repeats=16)
    >>> network.run(sine).mse < 1e-4, network.run(sine, learn=False).mse < 1e-2
    (True, True)
    """

    def __init__(self, **options: Any) -> None:
        self.options = chosen = SplitOptions.check(options, "SplitNetwork")
        n, k, m = chosen.n_units, chosen.n_dimensions, chosen.n_outputs
        if 3 * k > n or (chosen.feedback_form == "decoder" and chosen.rule != "split"):
            raise InputError(
                "SplitNetwork: `n_dimensions` must be at most a third of `n_units`, and the "
                "`decoder` feedback needs the rule `split`."
            )
        if chosen.drift and not chosen.constrained:
            raise InputError("SplitNetwork: `drift` turns the manifold, so it needs `constrained`.")
        self.rng, self._setup = (generator(chosen.seed, "split", use) for use in ("noise", "setup"))
        manifold = self._orthonormal()
        recurrent = self._setup.normal(0, chosen.gain / np.sqrt(n), (n, n))
        feedback, x = self._setup.standard_normal((n, m)), self._setup.normal(0, 0.5, n)
        if chosen.feedback_rank:
            left, values, right = np.linalg.svd(feedback, full_matrices=False)
            values[chosen.feedback_rank :] = 0
            feedback = left * values @ right
        if chosen.constrained:
            recurrent, feedback, x = (
                manifold @ recurrent @ manifold.T,
                manifold @ feedback,
                manifold @ x @ manifold,
            )
        feedback *= chosen.feedback * (chosen.feedback_form == "random")
        motion = self._orthonormal(manifold), float(np.radians(chosen.drift) * DT)
        self.circuit = Circuit(
            chosen.constrained,
            recurrent,
            feedback,
            manifold,
            *motion,
            DT / chosen.tau,
            float(chosen.noise),
            np.zeros((2, m)),
        )
        self.signals = rules.Signals(x, x.copy(), np.tanh(x), np.zeros(m), np.zeros(m), np.zeros(n))
        self.rule = self._make_rule()

    @property
    def state(self) -> np.ndarray:
        """The units' activity x."""
        return self.signals.x.copy()

    @state.setter
    def state(self, x: np.ndarray) -> None:
        self.signals.x[:], self.signals.rates[:] = x, np.tanh(x)

    @property
    def manifold(self) -> np.ndarray:
        """The manifold's orthonormal basis U, (unit, dimension)."""
        return self.circuit.manifold.T.copy()

    @property
    def basis(self) -> np.ndarray:
        """SPLiT's learned orthonormal basis V, (unit, dimension)."""
        return self._split.basis.T.copy()

    def copy(self) -> "SplitNetwork":
        """An independent network in the same state, which will see the same noise."""
        return deepcopy(self)

    def run(
        self,
        target: np.ndarray,
        *,
        repeats: int = 1,
        learn: bool | Literal["decoder", "basis"] = True,
        teacher: bool = True,
        record: Literal["output", "activity"] | None = None,
        hold: int = 1,
        restart: bool = False,
    ) -> Run:
        """Step through a target, (step,) or (step, output), at 1 ms a step.

        Parameters
        ----------
        repeats
            Times to go through it. Memory does not grow with this unless something is recorded.
        learn
            False freezes all weights. Under SPLiT, "decoder" or "basis" lets only that one learn.
        teacher
            Feed back the target. False feeds back the network's own output, as in classic FORCE.
        record
            Keep each step's "output", or its "activity" too.
        hold, restart
            Steps for each row of the target, and whether each row starts from its feedback alone.
        """
        targets = np.ascontiguousarray(target, float)
        targets = targets[:, None] if targets.ndim == 1 else targets
        if (
            targets.shape[1:] != (self.options.n_outputs,)
            or not np.isfinite(targets).all()
            or min(len(targets), repeats, hold) < 1
        ):
            raise InputError(
                f"target: found the shape {np.shape(target)}; expected finite numbers, (step, "
                f"{self.options.n_outputs}), run at least once. Set `n_outputs` to match."
            )
        rule, n_steps = self.rule, len(targets) * repeats * hold
        if isinstance(learn, str):
            frozen: dict[str, Any] = {{"decoder": "basis_rate", "basis": "rate"}[learn]: 0.0}
            rule = self._split._replace(**frozen)
        if not teacher and self.options.feedback_form == "decoder":
            rule = rule._replace(own_output=True)
        outputs = np.full((n_steps * bool(record), targets.shape[1]), np.nan)
        states = np.full((n_steps * (record == "activity"), self.options.n_units), np.nan)
        protocol = Protocol(n_steps, hold, restart, bool(learn), teacher)
        done, *sums = advance(
            self.circuit, rule, self.signals, targets, protocol, outputs, states, self.rng
        )
        squares, change, ratio = (total / n_steps for total in sums)
        kept = (values if len(values) else None for values in (outputs, states))
        return Run(squares / targets.shape[1], done < n_steps, change, ratio, *kept)

    def replay(self, target: np.ndarray, **options: Any) -> Run:
        """Run frozen on the network's own output; the target only scores it."""
        return self.run(target, learn=False, teacher=False, **options)

    def perturb_within(self) -> None:
        """Decode from a random rotation of the activity's coordinates.

        Under SPLiT those are in its basis. Other rules' weights are rotated within the manifold.
        """
        k = self.options.n_dimensions
        rotation = _orthonormal_rows(self._setup.standard_normal((k, k)))
        if isinstance(self.rule, rules.Split):
            self.rule.mixing[:] = rotation @ self.rule.mixing
        else:
            self._move_readout(self.circuit.manifold, rotation @ self.circuit.manifold)

    def perturb_outside(self, degrees: float) -> None:
        """Turn SPLiT's basis, or another rule's weights, out of the manifold."""
        inside = (
            self.rule.basis if isinstance(self.rule, rules.Split) else self.circuit.manifold.copy()
        )
        turn(inside, self._orthonormal(self.circuit.manifold, inside), np.radians(degrees))
        if not isinstance(self.rule, rules.Split):
            self._move_readout(self.circuit.manifold, inside)

    def turn_manifold(self, degrees: float) -> None:
        """Turn the manifold at once, in a new random direction."""
        self.circuit.complement[:] = self._orthonormal(self.circuit.manifold)
        turn(self.circuit.manifold, self.circuit.complement, np.radians(degrees))

    @property
    def _split(self) -> rules.Split:
        if not isinstance(self.rule, rules.Split):
            raise InputError(f"Only the rule `split` has a basis; this is `{self.options.rule}`.")
        return self.rule

    def _move_readout(self, old: np.ndarray, new: np.ndarray) -> None:
        weights = self.rule.readout if self.options.rule == "ideal_observer" else self.rule.weights
        weights += weights @ old.T @ (new - old)

    def _orthonormal(self, *avoided: np.ndarray) -> np.ndarray:
        """Random orthonormal rows, orthogonal to the avoided ones."""
        rows = self._setup.standard_normal((self.options.n_dimensions, self.options.n_units))
        return _orthonormal_rows(np.vstack([*avoided, rows]))[-len(rows) :].copy()

    def _make_rule(self) -> Any:
        chosen = self.options
        n, k, m, name = chosen.n_units, chosen.n_dimensions, chosen.n_outputs, chosen.rule
        rate, weights = float(RATES[name] if chosen.rate is None else chosen.rate), np.zeros((m, n))
        if name == "split":
            through = float(chosen.feedback * (chosen.feedback_form == "decoder"))
            basis = self._orthonormal()
            decoder = self._setup.standard_normal((k, m)) * bool(
                through
            )  # zero would feed nothing back
            basis_rate = float(0.2 / n if chosen.basis_rate is None else chosen.basis_rate)
            return rules.Split(
                decoder,
                basis,
                np.eye(k),
                rate,
                basis_rate,
                through,
                False,
                np.zeros((2, k)),
                np.zeros((2, n)),
                np.zeros(m),
            )
        if name in ("force", "predictive_coding", "ideal_observer"):
            readout = self._setup.normal(0, n**-0.5, (m * (name == "ideal_observer"), n))
            injection = np.ascontiguousarray(np.linalg.pinv(readout).T)
            return rules.LeastSquares(
                weights,
                np.eye(n),
                np.zeros((3, n)),
                rate,
                name == "predictive_coding",
                readout,
                injection,
            )
        if name == "associative_memory":
            return rules.Associative(weights, rate, np.zeros(n), np.zeros(m))
        decay, noise = {
            "olms": (0.0, 0.0),
            "bayesian": (rate, (2 * rate * chosen.temperature) ** 0.5),
            "continuous": (0.001, float(chosen.weight_noise)),
        }[name]
        return rules.Delta(weights, rate, name == "continuous", decay, noise, chosen.reads_rates)


def _orthonormal_rows(rows: np.ndarray) -> np.ndarray:
    basis, triangle = np.linalg.qr(rows.T)
    return (basis * np.where(np.diag(triangle) < 0, -1, 1)).T
