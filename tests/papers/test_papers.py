import numpy as np
import pandas as pd
import pytest

from corrnet.papers.folder import write_paper
from corrnet.papers.points import DIVERGED, Point, as_table, medians
from corrnet.papers.split import claims, scans, targets


@pytest.fixture(scope="module")
def split():
    return scans.run_part("quick", 0, 0)


def outcome(table, words):
    [row] = [
        claim for claim in table if claim.claim.startswith(words) and "second" not in claim.claim
    ]
    return row.outcome


def test_a_diverged_run_counts_as_the_worst_and_stops_nothing(split):
    table = as_table(Point("f", "p", "s", 1, value) for value in (np.nan, np.inf, 0.1))
    assert medians(table, "f", "p", "s")[1] == DIVERGED
    rules = split["points"].query("figure == 'rules' and reading == 'first'")
    assert (
        set(rules[rules.diverged].series) >= {"olms"}
        and not rules[rules.series == "split"].diverged.any()
    )


def test_every_online_error_has_its_frozen_counterpart(split):
    keys = ["figure", "panel", "series", "x", "reading"]
    online, frozen = (
        {*split["points"].query(f"variant == {name!r}")[keys].itertuples(False)}
        for name in ("online", "frozen")
    )
    assert len(online) > 300 and online <= frozen


def test_claims_follow_the_numbers(split):
    assert outcome(claims.judge(split), "Both networks learn") == "reproduced"
    worse = split["points"].assign(value=split["points"].value + 0.1)
    assert outcome(claims.judge({"points": worse}), "Both networks learn") == "not reproduced"


def test_split_writes_its_figures_and_claims(split, tmp_path):
    write_paper(
        "split", {"points": split["points"].query("reading == 'first'")}, None, tmp_path / "out"
    )
    assert len(list((tmp_path / "out").glob("*.pdf"))) == 11
    assert len(pd.read_csv(tmp_path / "out/claims.csv")) == 40


def test_a_digit_is_a_continuous_pen_path():
    path = targets.digits(0, 1)
    assert path.shape == (1000, 2) and np.ptp(path[:, 1]) > 1
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.03
