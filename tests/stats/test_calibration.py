"""A small seeded version of `benchmarks/calibration.py`."""

import numpy as np
import pytest

from corrnet.stats.verdict import verdict_of

import calibration
import reference


def outcomes(truth, n_pool=14, n_mice=6):
    return calibration.calibrate(truth, n_pool, n_studies=10, sizes=(n_mice,))[n_mice]


def test_a_frozen_network_fools_the_published_test_and_not_the_verdict():
    counts = outcomes("frozen, skewed", n_pool=30)
    assert counts["published"] >= 8
    assert counts["none"] >= 8


def test_growing_signal_would_fool_a_fixed_margin():
    counts = outcomes("signal growing by 25% under a gain")
    assert (counts["fixed margin"], counts["directional"], counts["reverse"]) == (10, 0, 0)


@pytest.mark.parametrize(
    ("truth", "n_mice", "expected"),
    [
        ("linear, input drift + Hebb", 6, "directional"),
        ("the demo's pull", 6, "directional"),
        ("linear, network drift + Hebb", 6, "persistent"),
        ("pure noise", 6, "undetermined"),
        ("the demo's pull", 2, "undetermined"),
    ],
)
def test_a_known_truth_gets_its_verdict(truth, n_mice, expected):
    assert outcomes(truth, n_pool=8, n_mice=n_mice)[expected] >= 9


def test_without_trends_the_verdict_is_the_references(rng):
    seen = set()
    for _ in range(200):
        forward, backward = rng.normal(rng.uniform(0, 0.2, (2, 1)), 0.05, (2, rng.integers(1, 9)))
        usable = rng.random(len(forward)) < 0.8
        mice = [
            {"forward": np.full((2, 2), a), "backward": np.full((2, 2), b), "usable": kept}
            for a, b, kept in zip(forward, backward, usable, strict=True)
        ]
        evidence = np.transpose([forward, forward - backward, 0 * forward, 0 * forward])
        verdict = verdict_of(np.where(usable[:, None], evidence, np.nan))
        assert verdict == reference.verdict(mice)
        seen.add(verdict)
    assert len(seen) == 4
