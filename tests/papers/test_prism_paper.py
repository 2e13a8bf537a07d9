import numpy as np
import pandas as pd
import pytest

from corrnet.models.prism.network import PrismNetwork
from corrnet.papers.points import DIVERGED
from corrnet.papers.prism import claims, figures, scans

# Whether these hold varies between draws of the features.
VARIABLE = "More supports widen", "A bistable network"


@pytest.fixture(scope="module")
def points():
    return scans.run_part("quick", 0, 0)["points"]


def finding(points, words):
    [found] = [each for each in claims.findings(points) if each.claim.startswith(words)]
    return found


def test_every_control_fails_its_criterion(points):
    found = claims.findings(points)
    assert len(found) == 19 and not points["diverged"].any()
    assert [each.claim for each in found if each.holds(each.control_values) != [False]] == []


def test_the_experiments_meet_their_criteria(points):
    failed = [each.claim for each in claims.findings(points) if each.holds(each.values) != [True]]
    assert [claim for claim in failed if not claim.startswith(VARIABLE)] == []


@pytest.mark.parametrize(
    ("words", "values", "holds"),
    [
        ("More supports widen", [0, 2, 4, 4], True),  # the authors' curves
        ("More supports widen", [0, 4, 4, 4], False),
        ("More supports widen", [0, 2, 5, 3], False),
        ("It integrates better", [6, 2, 3], True),  # no order between 11 and 21 is claimed
        ("It integrates better", [6, 5.9, 2], False),
        ("A bistable network", [1.2, 0.9], True),
        ("A bistable network", [0, 0.9], False),  # at rest, away from the origin
        ("A bistable network", [1, 0.3], False),  # a dying oscillation
        ("Neither learns", [DIVERGED, 1], False),
    ],
)
def test_criteria_ask_for_what_the_paper_claims(points, words, values, holds):
    assert finding(points, words).holds(np.array([values])) == [holds]


def test_the_leak_alone_is_not_a_stable_line(points):
    across, along = scans.pushed_off_the_line(PrismNetwork()).values()
    assert across == pytest.approx(0.9**100) and along == pytest.approx(0.9**100)
    assert finding(points, "It is stable").holds(np.array([[across, along]])) == [False]


def test_each_seed_is_judged_on_its_own(points):
    forgetful = points.assign(part=1, value=points["value"].mask(points.panel == "Stored state", 0))
    table = claims.judge({"points": pd.concat([points, forgetful, points.assign(part=2)])})
    [row] = [claim for claim in table if "one-bit memory" in claim.claim]
    assert (row.outcome, row.seeds, row.control_seeds) == (
        "depends on the seed",
        "2 of 3",
        "0 of 3",
    )


def test_every_measure_has_a_panel_and_every_panel_a_measure(points):
    panels = {(name, panel) for name, each in figures.FIGURES.items() for panel in each}
    assert set(zip(points["figure"], points["panel"], strict=True)) == panels
