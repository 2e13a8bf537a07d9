"""A recurrent network that learns a target under SPLiT or one of seven other rules."""

from copy import deepcopy
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from corrnet._keywords import SplitKeywords
from corrnet._seeds import generator
from corrnet.errors import InputError
from corrnet.models.split._dynamics import (
    SOURCES,
    Associative,
    Circuit,
    Delta,
    LeastSquares,
    Protocol,
    Signals,
    Split,
    advance,
    turn,
)
from corrnet.models.split.options import DT, FED_BACK, RATES, RunOptions, SplitOptions


class Run(NamedTuple):
    """What a run measured. The means are NaN if it diverged.

    Attributes
    ----------
    mse
        Over steps and outputs, each scored before that step's update.
    diverged
        Whether the run stopped early, with activity or error beyond recovery.
    update_size
        The mean norm of the change in the output weights.
    drive_ratio
        The mean of the feedback's norm over that of the recurrent input.
    output, activity
        (step, output) and (step, unit), if recorded.
    """

    mse: float
    diverged: bool
    update_size: float
    drive_ratio: float
    output: np.ndarray | None
    activity: np.ndarray | None


class SplitNetwork:
    """A network with its rule. It keeps its state from one run to the next; `copy` branches it.

    The paper's equations were not available, so this is a reconstruction from its prose.

    Parameters
    ----------
    **options
        Those of `SplitOptions`, such as `rule`, `constrained`, `n_outputs` and `seed`.

    Examples
    --------
    >>> sine = np.sin(2 * np.pi * 2 * np.arange(500) / 1000)  # one cycle, a row a millisecond
    >>> network = SplitNetwork()
    >>> _ = network.run(sine, repeats=16)
    >>> network.run(sine).mse < 1e-4, network.run(sine, learn=False).mse < 1e-2
    (True, True)
    """

    def __init__(self, **options: Unpack[SplitKeywords]) -> None:
        self.options = chosen = SplitOptions.check(options, "SplitNetwork")
        if chosen.feedback_form == "decoder" and chosen.rule != "split":
            raise InputError("SplitNetwork: the `decoder` feedback needs the rule `split`.")
        if chosen.drift and not chosen.constrained:
            raise InputError("SplitNetwork: `drift` turns the manifold, so it needs `constrained`.")
        self.rng, self._setup = (generator(chosen.seed, "split", use) for use in ("noise", "setup"))
        self.circuit, x = make_circuit(chosen, self._setup)
        target, y = np.zeros(chosen.n_outputs), np.zeros(chosen.n_outputs)
        self.signals = Signals(x, x.copy(), np.tanh(x), target, y, extra=np.zeros_like(x))
        self.rule = make_rule(chosen, self.circuit.manifold, self._setup)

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
        teacher: bool | None = None,
        record: Literal["output", "activity"] | None = None,
        hold: int = 1,
        restart: bool = False,
    ) -> Run:
        """Step through a target, (step,) or (step, output), at 1 ms a step.

        Parameters
        ----------
        target
            The wanted output at each step.
        repeats
            Times to go through it. Memory does not grow with this unless something is recorded.
        learn
            False freezes all weights. Under SPLiT, "decoder" or "basis" lets only that one learn.
        teacher
            True feeds back the target, and False the network's own output. By default SPLiT and
            predictive coding get the target, FORCE its own output, and the other rules nothing.
        record
            Keep each step's "output", or its "activity" too.
        hold, restart
            Steps for each row of the target, and whether each row starts from its feedback alone.

        Returns
        -------
        Run
            The error and what was recorded. Divergence is reported there, and not raised.
        """
        given = repeats, learn, teacher, record or None, hold, restart
        run = RunOptions.check(dict(zip(RunOptions.model_fields, given, strict=True)), "run")
        targets = np.ascontiguousarray(target, float)
        targets = targets[:, None] if targets.ndim == 1 else targets
        if (
            targets.shape[1:] != (self.options.n_outputs,)
            or not np.isfinite(targets).all()
            or not len(targets)
        ):
            raise InputError(
                f"target: found the shape {np.shape(target)}; expected finite numbers, (step, "
                f"{self.options.n_outputs}). Set `n_outputs` to match."
            )
        rule, n_steps = self.rule, len(targets) * run.repeats * run.hold
        if run.learn == "decoder":
            rule = self._split._replace(basis_rate=0.0)
        elif run.learn == "basis":
            rule = self._split._replace(rate=0.0)
        usual = FED_BACK.get(self.options.rule, "nothing")
        source = {True: "target", False: "output", None: usual}[run.teacher]
        if source == "output" and self.options.feedback_form == "decoder":
            rule = rule._replace(own_output=True)
        outputs = np.full((n_steps if run.record else 0, targets.shape[1]), np.nan)
        states = np.full((n_steps if run.record == "activity" else 0, self.options.n_units), np.nan)
        protocol = Protocol(n_steps, run.hold, run.restart, bool(run.learn), SOURCES.index(source))
        done, *sums = advance(
            self.circuit, rule, self.signals, targets, protocol, outputs, states, self.rng
        )
        squares, change, ratio = (total / n_steps for total in sums)
        kept = (values if len(values) else None for values in (outputs, states))
        return Run(squares / targets.shape[1], done < n_steps, change, ratio, *kept)

    def replay(self, target: np.ndarray, **options: Any) -> Run:
        """Run frozen on the network's own output; the target only scores it.

        Parameters
        ----------
        target, **options
            As in `run`.
        """
        return self.run(target, learn=False, teacher=False, **options)

    def perturb_within(self) -> None:
        """Decode from a random rotation of the activity's coordinates.

        Under SPLiT those are in its basis. Other rules' weights are rotated within the manifold.
        """
        k = self.options.n_dimensions
        rotation = orthonormal_rows(self._setup.standard_normal((k, k)))
        if isinstance(self.rule, Split):
            self.rule.mixing[:] = rotation @ self.rule.mixing
        else:
            self._move_readout(self.circuit.manifold, rotation @ self.circuit.manifold)

    def perturb_outside(self, degrees: float) -> None:
        """Turn SPLiT's basis, or another rule's weights, out of the manifold.

        Parameters
        ----------
        degrees
            The angle, in a random direction; at 90 nothing is left inside.
        """
        inside = self.rule.basis if isinstance(self.rule, Split) else self.circuit.manifold.copy()
        turn(inside, self._orthonormal(self.circuit.manifold, inside), np.radians(degrees))
        if not isinstance(self.rule, Split):
            self._move_readout(self.circuit.manifold, inside)

    def turn_manifold(self, degrees: float) -> None:
        """Turn the manifold at once, in a new random direction.

        Parameters
        ----------
        degrees
            The angle between the old manifold and the new.
        """
        self.circuit.complement[:] = self._orthonormal(self.circuit.manifold)
        turn(self.circuit.manifold, self.circuit.complement, np.radians(degrees))

    @property
    def _split(self) -> Split:
        if not isinstance(self.rule, Split):
            raise InputError(f"Only the rule `split` has a basis; this is `{self.options.rule}`.")
        return self.rule

    def _move_readout(self, old: np.ndarray, new: np.ndarray) -> None:
        weights = self.rule.readout if self.options.rule == "ideal_observer" else self.rule.weights
        weights += weights @ old.T @ (new - old)

    def _orthonormal(self, *avoided: np.ndarray) -> np.ndarray:
        return random_rows(self.options, self._setup, *avoided)


def make_circuit(options: SplitOptions, rng: np.random.Generator) -> tuple[Circuit, np.ndarray]:
    """The fixed weights, and the units' first activity."""
    n_units, n_outputs = options.n_units, options.n_outputs
    manifold = random_rows(options, rng)
    recurrent = rng.normal(0, options.gain / np.sqrt(n_units), (n_units, n_units))
    feedback = rng.standard_normal((n_units, n_outputs))
    x = rng.normal(0, 0.5, n_units)
    if options.feedback_rank:
        left, values, right = np.linalg.svd(feedback, full_matrices=False)
        values[options.feedback_rank :] = 0
        feedback = left * values @ right
    if options.constrained:
        recurrent = manifold @ recurrent @ manifold.T
        feedback = manifold @ feedback
        x = manifold @ x @ manifold
    feedback *= options.feedback if options.feedback_form == "random" else 0
    circuit = Circuit(
        constrained=options.constrained,
        recurrent=recurrent,
        feedback=feedback,
        manifold=manifold,
        complement=random_rows(options, rng, manifold) if options.drift else 0 * manifold,
        turn=float(np.radians(options.drift) * DT),
        leak=DT / options.tau,
        noise=float(options.noise),
        last=np.zeros((len(SOURCES), n_outputs)),
    )
    return circuit, x


def make_rule(options: SplitOptions, manifold: np.ndarray, rng: np.random.Generator) -> Any:
    """The state of the chosen rule, before it has learnt anything."""
    n_units, n_outputs, name = options.n_units, options.n_outputs, options.rule
    rate = float(RATES[name] if options.rate is None else options.rate)
    if name == "split":
        return _make_split(options, rate, manifold, rng)
    weights = np.zeros((n_outputs, n_units))
    if name in ("force", "predictive_coding", "ideal_observer"):
        n_fixed = n_outputs if name == "ideal_observer" else 0
        readout = rng.normal(0, n_units**-0.5, (n_fixed, n_units))
        return LeastSquares(
            weights=weights,
            inverse=np.eye(n_units),
            vectors=np.zeros((3, n_units)),
            rate=rate,
            delayed=name == "predictive_coding",
            readout=readout,
            injection=np.ascontiguousarray(np.linalg.pinv(readout).T),
        )
    if name == "associative_memory":
        return Associative(weights, rate, np.zeros(n_units), np.zeros(n_outputs))
    decay, noise = {
        "olms": (0.0, 0.0),
        "bayesian": (rate, (2 * rate * options.temperature) ** 0.5),
        "continuous": (0.001, float(options.weight_noise)),
    }[name]
    reads_rates = name == "olms" if options.reads_rates is None else options.reads_rates
    return Delta(weights, rate, name == "continuous", decay, noise, reads_rates)


def _make_split(
    options: SplitOptions, rate: float, manifold: np.ndarray, rng: np.random.Generator
) -> Split:
    n_units, n_dimensions = options.n_units, options.n_dimensions
    feedback = float(options.feedback if options.feedback_form == "decoder" else 0)
    # Oja's rule is stable while its rate times ‖x‖² is under 1, and ‖x‖² grows with this number.
    n_active = n_dimensions if options.constrained else n_units
    decoder = rng.standard_normal((n_dimensions, options.n_outputs))
    return Split(
        weights=decoder if feedback else np.zeros_like(decoder),  # zero would feed nothing back
        basis=manifold.copy(),
        mixing=np.eye(n_dimensions),
        rate=rate,
        basis_rate=float(0.2 / n_active if options.basis_rate is None else options.basis_rate),
        feedback=feedback,
        own_output=False,
        coordinates=np.zeros((2, n_dimensions)),
        vectors=np.zeros((2, n_units)),
        error=np.zeros(options.n_outputs),
    )


def random_rows(
    options: SplitOptions, rng: np.random.Generator, *avoided: np.ndarray
) -> np.ndarray:
    """Random orthonormal rows (dimension, unit), orthogonal to the avoided ones."""
    most = options.n_units // (1 + len(avoided))
    if options.n_dimensions > most:
        purpose = " to leave room for a turn out of the manifold" if avoided else ""
        raise InputError(
            f"SplitNetwork: found `n_dimensions` of {options.n_dimensions}; expected at most "
            f"{most} of the {options.n_units} units{purpose}. Lower it, or raise `n_units`."
        )
    rows = rng.standard_normal((options.n_dimensions, options.n_units))
    return orthonormal_rows(np.vstack([*avoided, rows]))[-len(rows) :].copy()


def orthonormal_rows(rows: np.ndarray) -> np.ndarray:
    """Gram-Schmidt on the rows, without the sign changes of a plain QR decomposition."""
    basis, triangle = np.linalg.qr(rows.T)
    return (basis * np.where(np.diag(triangle) < 0, -1, 1)).T
