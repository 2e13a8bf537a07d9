"""A small seeded version of `benchmarks/calibration.py`."""

from functools import cache

import pytest

import calibration


@cache
def pool(truth):
    return calibration.pool_of(truth, 12, with_missing=False)[0]


def verdicts(truth, n_mice=10):
    """(period, direction, study)."""
    return calibration.verdicts(pool(truth), n_mice, 20)


@pytest.mark.parametrize(
    "truth",
    ["strong_startle_fades", "startle_fades_calmly", "synchrony_grows", "12 movements fade"],
)
def test_trends_and_movements_are_not_called_directional(truth):
    assert (verdicts(truth) == "directional").mean(axis=-1).max() <= 0.05


@pytest.mark.parametrize("truth", ["weak and sparse", "events", "imaging, frozen, ΔF/F"])
def test_weak_and_sparse_independent_data_are_usable_and_show_no_link(truth):
    assert (verdicts(truth)[0] == "none").mean(axis=-1).min() >= 0.85


@pytest.mark.parametrize(
    ("truth", "n_mice", "expected"),
    [
        ("hebb_under_gain", 10, "directional"),
        ("weak, pull 0.05", 10, "directional"),
        ("linear 0.1", 10, "asymmetric"),
        ("drift", 10, "none"),
        ("pure noise", 10, "undetermined"),
        ("drift", 2, "undetermined"),
    ],
)
def test_a_known_truth_gets_its_verdict(truth, n_mice, expected):
    assert (verdicts(truth, n_mice)[0, 0] == expected).mean() >= 0.9


def test_periods_and_groups_give_drift_no_more_chances():
    assert calibration.any_link_in_two_groups(pool("drift"), 10) <= 0.05


def test_a_frozen_network_fools_the_published_test():
    assert calibration.published_rate("frozen, skewed", n_studies=4) >= 0.75
