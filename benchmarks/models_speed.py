"""The models against plain NumPy: python benchmarks/models_speed.py."""

import timing  # isort: skip

from itertools import islice, pairwise

import numpy as np

from corrnet.models import balanced
from corrnet.papers.eppler.scans import run_network

import reference

RATES = {"input_drift": 0.6, "network_drift": 0.4, "hebbian_rate": 0.3}
N_DAYS, N_REFERENCE_DAYS = 100, 10
rng = np.random.default_rng(0)


def reference_days() -> None:
    """The reference's model, correlations, and index and slope in both directions."""
    sessions = islice(reference.linear_model(rng, burn_in=0, **RATES), N_REFERENCE_DAYS + 1)
    measures = reference.signal_correlation, reference.noise_correlation
    days = ([reference.upper(measure(session)) for measure in measures] for session in sessions)
    for today, tomorrow in pairwise(days):
        for predictor, target in (0, 1), (1, 0):
            reference.prediction_index(today[predictor], today[target], tomorrow[target])
            reference.stability(today[predictor], today[target], tomorrow[target])


def damped(weights: np.ndarray, drive: np.ndarray) -> None:
    """Plain damped iteration, to the solver's residual."""
    rates = np.zeros_like(drive)
    while abs(change := np.maximum(weights @ rates + drive, 0) - rates).max() > balanced.TOLERANCE:
        rates += 0.08 * change


if __name__ == "__main__":
    print(timing.HEADER)
    ours, baseline = timing.seconds(
        lambda: run_network("linear", RATES, N_DAYS), reference_days, repeats=3
    )
    timing.show(
        "a simulated day with its statistics, in a scan",
        ours / N_DAYS,
        baseline / N_REFERENCE_DAYS,
        "8x",
    )
    latent = reference.symmetric_noise(250, rng).astype(np.float32)
    weights = balanced.connect(latent, rng.normal(1, 0.1, (312, 312)).astype(np.float32), 0.85)
    drive = 1 + rng.standard_normal((312, 680)) * np.where(np.arange(312) < 250, 2**0.5, 1)[:, None]
    times = timing.seconds(
        lambda: balanced.steady_state(weights, drive.astype(np.float32), 250),
        lambda: damped(weights.astype(float), drive),
        repeats=2,
    )
    timing.show("the balanced steady state, 312 units x 680 trials", *times, "10x")
