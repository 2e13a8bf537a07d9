import numpy as np
import pandas as pd
import pytest

from corrnet.papers.drawing import write_paper
from corrnet.papers.points import DIVERGED, Point, as_table
from corrnet.papers.split import claims, figures, scans
from corrnet.papers.split.bench import Control, digits
from corrnet.papers.split.claims import curves_of

CHECKS = list(claims.checks())


@pytest.fixture(scope="module")
def points():
    return scans.run_part("quick", 0, 0)["points"]


@pytest.fixture(scope="module")
def curves(points):
    return curves_of(points)


def row(points, words):
    [found] = [each for each in claims.judge({"points": points}) if each.claim.startswith(words)]
    return found


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.claim)
def test_each_control_is_run_and_fails_the_criterion(curves, check):
    [found], [control] = (check.values(curves, each) for each in (Control.NONE, check.control))
    assert not np.array_equal(found, control)
    if "rank hardly matters" in check.claim:  # the unconstrained network does without feedback
        assert check.judge(curves).outcome == "its control passes too"
    else:
        assert not check.holds(control)


def test_a_silent_output_does_not_win_over_a_replay_that_is_out_of_phase():
    [check] = [each for each in CHECKS if "degrades more slowly" in each.claim]
    assert not check.holds(np.array([1.0, 4.0])) and check.holds(np.array([0.2, 1.0]))


def test_claims_follow_the_numbers_seed_by_seed(points):
    worse = points.assign(value=points.value + 0.1, part=1)
    outcomes = {
        "reproduced": points,
        "not reproduced": worse,
        "depends on the seed": pd.concat([points, worse]),
        "its control passes too": points.query("control == ''"),
    }
    for outcome, table in outcomes.items():
        assert row(table, "Both networks learn").outcome == outcome


def test_a_diverged_run_counts_as_the_worst():
    table = as_table(Point("f", "p", "s", 1, value) for value in (np.nan, np.inf, 0.1))
    assert table["value"].median() == DIVERGED


def test_every_online_error_has_its_frozen_counterpart(points):
    keys = ["figure", "panel", "series", "x", "control"]
    online, frozen = (
        {*points.query(f"variant == {name!r}")[keys].itertuples(False)}
        for name in ("online", "frozen")
    )
    assert len(online) > 300 and online <= frozen


def test_every_panel_is_drawn_and_every_claim_written(points, tmp_path):
    panels = {(name, panel) for name, each in figures.FIGURES.items() for panel in each}
    assert {*points[["figure", "panel"]].itertuples(False)} == panels
    write_paper("split", {"points": points}, None, tmp_path / "out")
    assert {path.stem for path in (tmp_path / "out").glob("*.pdf")} == {*figures.FIGURES}
    assert len(pd.read_csv(tmp_path / "out/claims.csv")) == len(CHECKS) + 1


def test_a_digit_is_a_continuous_pen_path():
    path = digits(0, 1)
    assert path.shape == (1000, 2) and np.ptp(path[:, 1]) > 1
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.03
