"""A small seeded version of `benchmarks/calibration.py`."""

from functools import cache

import numpy as np
import pytest

import calibration


@cache
def pool(truth):
    return calibration.pool_of(truth, 12, with_missing=False)[0]


def verdicts(truth, n_mice=10):
    """(period, direction, study)."""
    return calibration.verdicts(pool(truth), n_mice, 20)


@pytest.mark.parametrize(
    "truth", ["strong_startle_fades", "many_movements", "synchrony_grows", "signal_grows"]
)
def test_trends_and_movements_earn_no_arrow_of_time(truth):
    assert np.isin(verdicts(truth), ["none", "coupled"]).mean(axis=-1).min() >= 0.95


@pytest.mark.parametrize(
    ("truth", "n_mice", "expected"),
    [
        ("hebb_under_gain", 10, "directional"),
        ("the demo", 10, "directional"),
        ("linear 0.1", 10, "asymmetric"),
        ("drift", 10, "none"),
        ("pure noise", 10, "undetermined"),
        ("the demo", 2, "undetermined"),
    ],
)
def test_a_known_truth_gets_its_verdict(truth, n_mice, expected):
    assert (verdicts(truth, n_mice)[0, 0] == expected).mean() >= 0.9


def test_periods_and_groups_give_drift_no_more_chances():
    assert calibration.any_link_in_two_groups(pool("drift"), 10) <= 0.05


def test_a_frozen_network_fools_the_published_test():
    assert calibration.published_rate("frozen, skewed", n_studies=4) >= 0.75
