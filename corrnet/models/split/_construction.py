"""A new SPLiT network's random weights, and its rule's first state."""

from typing import Any

import numpy as np

from corrnet.errors import InputError
from corrnet.models.split import _rules as rules
from corrnet.models.split._dynamics import SOURCES, Circuit
from corrnet.models.split.options import DT, RATES, SplitOptions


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
        return rules.LeastSquares(
            weights=weights,
            inverse=np.eye(n_units),
            vectors=np.zeros((3, n_units)),
            rate=rate,
            delayed=name == "predictive_coding",
            readout=readout,
            injection=np.ascontiguousarray(np.linalg.pinv(readout).T),
        )
    if name == "associative_memory":
        return rules.Associative(weights, rate, np.zeros(n_units), np.zeros(n_outputs))
    decay, noise = {
        "olms": (0.0, 0.0),
        "bayesian": (rate, (2 * rate * options.temperature) ** 0.5),
        "continuous": (0.001, float(options.weight_noise)),
    }[name]
    reads_rates = name == "olms" if options.reads_rates is None else options.reads_rates
    return rules.Delta(weights, rate, name == "continuous", decay, noise, reads_rates)


def _make_split(
    options: SplitOptions, rate: float, manifold: np.ndarray, rng: np.random.Generator
) -> rules.Split:
    n_units, n_dimensions = options.n_units, options.n_dimensions
    feedback = float(options.feedback if options.feedback_form == "decoder" else 0)
    # Oja's rule is stable while its rate times ‖x‖² is under 1, and ‖x‖² grows with this number.
    n_active = n_dimensions if options.constrained else n_units
    decoder = rng.standard_normal((n_dimensions, options.n_outputs))
    return rules.Split(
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
